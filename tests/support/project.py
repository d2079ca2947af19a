"""Drives the real commands against a real memory in a temporary folder."""

import io
import json
import os
import shlex
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from datetime import datetime, timezone
from decimal import Decimal
from pathlib import Path
from unittest import mock

import pytest

from project_memory.cli.main import Output, execute

ROOT = Path(__file__).resolve().parents[2]
SCRIPT = ROOT / "scripts" / "memory.py"
# With these variables, a command is taken to come from an agent and not from a person.
AGENT = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "s1"}
STARTING_ENVIRONMENT = dict(os.environ)  # As it was before the fixture `home` cleared it.
_KEPT_VARIABLES = ("PATH", "LD_PRELOAD", "LD_LIBRARY_PATH", "SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP")

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell, modes or signals")


def bare_environment(home):
    """Return only the variables that programs need in order to start, with this Python first on PATH."""
    kept = {name: STARTING_ENVIRONMENT[name] for name in _KEPT_VARIABLES if name in STARTING_ENVIRONMENT}
    kept["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), kept.get("PATH", "")])
    return {
        **kept,
        "HOME": str(home),
        "USERPROFILE": str(home),
        "MEMORY_TZ": "UTC",
        "MEMORY_DEBUG": "1",  # An unexpected exception is raised, and not turned into an error message.
        "LANG": "C.UTF-8",
    }


def need(available, reason):
    """Skip the test if a tool is not available. CI sets MEMORY_REQUIRE_TOOLS, and there the test fails instead."""
    if available:
        return
    if STARTING_ENVIRONMENT.get("MEMORY_REQUIRE_TOOLS"):
        pytest.fail(reason)
    pytest.skip(reason)


def validate_skill(folder):
    """Check a skill's folder with `agentskills`, the validator in the package skills-ref."""
    if sys.version_info < (3, 11):
        pytest.skip("skills-ref needs Python 3.11")
    need(shutil.which("agentskills"), "skills-ref is not installed")
    subprocess.run(["agentskills", "validate", folder], check=True)


def public_data(name):
    path = Path(STARTING_ENVIRONMENT.get("MEMORY_SHARED", ROOT.parent / "shared"), name)
    if not path.exists():
        pytest.skip(f"the public data {name} is not beside the checkout")
    return path


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    allow_local_submodules = ["-c", "protocol.file.allow=always"]
    command = ["git", *identity, *allow_local_submodules, *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


class Clock:
    """A clock in microseconds. It moves only when it is set, and by one microsecond each time that it is read."""

    def __init__(self, start):
        self.set(start)

    def set(self, iso):
        self.instant = int(datetime.fromisoformat(iso).replace(tzinfo=timezone.utc).timestamp()) * 1_000_000

    def now(self):
        self.instant += 1
        return self.instant


class Project:
    """A folder in which commands are run. With `repository`, it is made a Git repository.

    Methods take a command as a `line`, which is split as a shell would split it, and further `arguments`, which are
    not split. For example: `project("record note --key note:a", "Text that needn't be quoted")`.
    """

    def __init__(self, root, *, repository=True):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)
        self.path = self.root / ".memory" / "memory.sqlite"
        if repository:
            git(self.root, "init", "-q", "-b", "main")

    def init(self):
        self("init --name Ana --key person:ana")
        return self

    def run(self, line, *arguments, stdin="", env=None, cwd=None):
        """Run a command in this process, and return its `Output`."""
        piped = io.TextIOWrapper(io.BytesIO(stdin if isinstance(stdin, bytes) else stdin.encode()))
        with self._inside(cwd), mock.patch.dict(os.environ, env or {}), mock.patch.object(sys, "stdin", piped):
            return execute([*shlex.split(line), *map(str, arguments)])

    def spawn(self, line, *arguments, stdin="", env=None, cwd=None, script=SCRIPT):
        """Run a command in a process of its own, and return its `Output`."""
        ran = subprocess.run(
            [sys.executable, str(script), *shlex.split(line), *map(str, arguments)],
            input=stdin if isinstance(stdin, bytes) else stdin.encode(),
            capture_output=True,
            cwd=cwd or self.root,
            env={**os.environ, **(env or {})},
            timeout=120,
        )
        return Output(ran.stdout.decode(), ran.stderr.decode(), ran.returncode)

    def __call__(self, line, *arguments, **options):
        """Run a command that must succeed, and return what it prints."""
        output = self.run(line, *arguments, **options)
        assert output.exit_code == 0, output.err
        return output.out

    def json(self, line, *arguments, **options):
        return json.loads(self(f"--json {line}", *arguments, **options), parse_float=Decimal)

    def rows(self, line, *arguments, **options):
        return self.json(line, *arguments, **options)["rows"]

    def keys(self, query, flags=""):
        """Return the keys of the records that `recall` finds, best first."""
        return [result["key"] for result in self.json(f"recall {flags} --", query)["results"]]

    def refused(self, line, *arguments, exit_code=1, **options):
        """Run a command that must fail and change nothing, and return its error message."""
        before = self.dump()
        output = self.run(line, *arguments, **options)
        assert (output.exit_code, output.out) == (exit_code, ""), output.out + output.err
        assert self.dump() == before
        return output.err

    def load(self, *records, **options):
        """Store the dictionaries as the JSON lines of one write."""
        return self.json("record --file -", stdin="\n".join(map(json.dumps, records)), **options)

    def file(self, name, content):
        """Write a file in the project, and return its path."""
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def hook(self, line, env=None, script=SCRIPT, **payload):
        """Run a hook in a process of its own, and return the text that it adds to the agent's context."""
        payload = {"session_id": "s1", "cwd": str(self.root), **payload}
        output = self.spawn(line, stdin=json.dumps(payload), env=env, script=script)
        assert (output.exit_code, output.err) == (0, "")
        return json.loads(output.out)["hookSpecificOutput"]["additionalContext"] if output.out else ""

    def prompt(self, text, **payload):
        """Send a prompt as the person, and return the reminder that the agent is given."""
        return self.hook("reminder", hook_event_name="UserPromptSubmit", prompt=text, **payload)

    def sql(self, statement, *parameters):
        with closing(sqlite3.connect(self.path, isolation_level=None)) as db:
            return db.execute(statement, parameters).fetchall()

    def dump(self):
        """Return the database's bytes, with which to tell whether a command changed it."""
        return self.path.read_bytes() if self.path.exists() else None

    def files_holding(self, text):
        """Return the files under .memory and .git/project-memory that contain the text, ignoring case."""
        folders = (self.root / ".memory", self.root / ".git" / "project-memory")
        paths = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
        return [path for path in paths if text.lower().encode() in path.read_bytes().lower()]

    @contextmanager
    def _inside(self, cwd):
        before = os.getcwd()
        os.chdir(cwd or self.root)
        try:
            yield
        finally:
            os.chdir(before)
