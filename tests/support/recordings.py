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
    def __init__(self, name, project):
        self.host = hosts.by_name(name)
        self.project = str(project)
        Path(project).mkdir(exist_ok=True)
        recorded = json.loads(self._moved_here(RECORDED / name / "session.json"))
        self.shell = recorded["shell"]
        self.payloads = recorded["payloads"]
        self.lines = self._moved_here(RECORDED / name / "transcript.jsonl").splitlines(keepends=True)
        self.session = self.event("start").session
        self.path = self.event("turn end").transcript
        self.file = Path(self.path.removesuffix(in_database("", self.session)))
        self.file.parent.mkdir(parents=True)
        self.write_transcript(self.lines)
        for path, text in recorded.get("files", {}).items():
            (Path.home() / path).write_text(text)

    def _moved_here(self, file):
        text = file.read_text(encoding="utf-8")
        text = text.replace("/home/ana/billing", json.dumps(self.project).strip('"'))
        text = text.replace("home-ana-billing", re.sub("[^A-Za-z0-9]+", "-", self.project).strip("-"))
        return text.replace("/home/ana/", f"{Path.home().as_posix()}/")

    def write_transcript(self, lines):
        if self.host.name != "opencode":
            self.file.write_bytes("".join(lines).encode())
            return
        self.file.unlink(missing_ok=True)
        with closing(sqlite3.connect(self.file)) as db, db:
            db.executescript(_OPENCODE_TABLES)
            for row in [json.loads(line) for line in lines if line.endswith("\n")]:
                table = row.pop("table")
                values = [json.dumps(value) if isinstance(value, dict) else value for value in row.values()]
                db.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", values)

    def event(self, case, **changes):
        return self.host.event(Payload({**self.payloads[case], **changes}))

    def run_hook(self, memory, line, case, **changes):
        output = memory.spawn(line, stdin=json.dumps({**self.payloads[case], **changes}))
        assert (output.exit_code, output.err) == (0, "")
        return output.out
