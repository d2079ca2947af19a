"""One session of each host, put where the host would have it in a test's home folder.

`tests/hosts/recorded/NAME/session.json` has the variables of the agent's shell and the hooks' payloads, and
`transcript.jsonl` the lines or rows of the transcript that matter. In the session the person types three prompts; the
agent loads the skill `deploy`, runs a command that works and one that fails, and tries to edit a file.

The sessions were recorded with a scripted model, except for Cursor's, which was written from its documentation. For
Gemini CLI, Copilot CLI and OpenCode the payload of a compaction was made from another of the session's payloads.
"""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

from project_memory import hosts
from project_memory.hosts.events import Payload
from project_memory.hosts.paths import in_database
from support.project import ROOT

RECORDED = ROOT / "tests" / "hosts" / "recorded"
FIRST_PROMPT = "Deploy the billing service. Always use pnpm here, not npm."
FAILED_COMMAND = "echo building; ls dist/app.js"
_OPENCODE_TABLES = """
    CREATE TABLE session (id TEXT PRIMARY KEY, parent_id, directory, time_created);
    CREATE TABLE message (id TEXT PRIMARY KEY, session_id, time_created, data);
    CREATE TABLE part (id TEXT PRIMARY KEY, message_id, session_id, time_created, data);
"""


class Recording:
    """Installs the recorded session of the host `name`, as if it had taken place in the folder `project`.

    `payloads` has each hook's payload under the name of its case, such as "start" or "turn end".
    """

    def __init__(self, name, project):
        self.host = hosts.by_name(name)
        self.project = str(project)
        Path(project).mkdir(exist_ok=True)
        recorded = json.loads(self._read_with_local_paths(RECORDED / name / "session.json"))
        self.shell = recorded["shell"]
        self.payloads = recorded["payloads"]
        self.lines = self._read_with_local_paths(RECORDED / name / "transcript.jsonl").splitlines(keepends=True)
        self.session = self.event("start").session
        self.path = self.event("turn end").transcript
        # For a host that keeps its sessions in a database, the transcript's path is DATABASE#SESSION.
        session_suffix = in_database(database="", session=self.session)
        self.file = Path(self.path.removesuffix(session_suffix))
        self.file.parent.mkdir(parents=True)
        self.write_transcript(self.lines)
        for path, text in recorded.get("files", {}).items():
            (Path.home() / path).write_text(text)

    def _read_with_local_paths(self, file):
        """Return a recorded file's text, with this test's project and home in place of the recorded ones."""
        escaped_for_json = json.dumps(self.project).strip('"')
        as_folder_name = re.sub("[^A-Za-z0-9]+", "-", self.project).strip("-")  # Some hosts name a folder this way.
        text = file.read_text(encoding="utf-8")
        text = text.replace("/home/ana/billing", escaped_for_json)
        text = text.replace("home-ana-billing", as_folder_name)
        return text.replace("/home/ana/", f"{Path.home().as_posix()}/")

    def write_transcript(self, lines):
        """Replace the transcript. OpenCode's is a database, and there each line describes one row."""
        if self.host.name != "opencode":
            self.file.write_bytes("".join(lines).encode())
            return
        self.file.unlink(missing_ok=True)
        with closing(sqlite3.connect(self.file)) as db, db:
            db.executescript(_OPENCODE_TABLES)
            for line in lines:
                if not line.endswith("\n"):
                    continue  # A file can end in a half-written line, but a database has no half-written rows.
                row = json.loads(line)
                table = row.pop("table")
                values = [json.dumps(value) if isinstance(value, dict) else value for value in row.values()]
                columns = ", ".join(row)
                placeholders = ", ".join("?" for _ in row)
                db.execute(f"INSERT INTO {table} ({columns}) VALUES ({placeholders})", values)

    def event(self, case, **changes):
        return self.host.event(Payload({**self.payloads[case], **changes}))

    def run_hook(self, memory, line, case, **changes):
        output = memory.spawn(line, stdin=json.dumps({**self.payloads[case], **changes}))
        assert (output.exit_code, output.err) == (0, "")
        return output.out
