"""`doctor --canary`: runs the real program on a throw-away memory, to test what it promises.

That is: secrets are masked, the brief keeps to its budget, erased text is gone, and the hooks can be switched off.
"""

from __future__ import annotations

import json
import os
import secrets
import subprocess
import sys
import tempfile
from pathlib import Path

from project_memory import invocation
from project_memory.hosts import samples
from project_memory.model.errors import Failure
from project_memory.model.text import size
from project_memory.sessions.switch import OFF_SWITCH
from project_memory.setup.check import Check

_BRIEF_BUDGET = 1500  # In bytes.
_KEPT_VARIABLES = ("PATH", "SYSTEMROOT", "LD_PRELOAD", "LD_LIBRARY_PATH")  # What Python may need to start.


class Sandbox:
    """A throw-away project, with a home folder of its own. Input files are kept outside the project."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.project = home / "project"
        self.project.mkdir()
        self.environment = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
        self.environment.update(HOME=str(home), USERPROFILE=str(home), XDG_DATA_HOME=str(home))

    def run(self, *arguments: str, piped: str = "") -> str:
        """Run the program in the project, with `piped` as its standard input, and return what it printed."""
        process = subprocess.run(
            [sys.executable, invocation.script(), *arguments],
            input=piped,
            capture_output=True,
            encoding="utf-8",
            cwd=self.project,
            env=self.environment,
        )
        if process.returncode:
            raise Failure(f"the canary's {arguments[0]} failed: {process.stderr.strip()}")
        return process.stdout

    def write_input_file(self, name: str, content: str) -> str:
        path = self.home / name
        path.write_text(content, encoding="utf-8")
        return str(path)

    def injected_text(self, prompt: str) -> str:
        """Return the text that the hooks add to a new session that has this prompt."""
        session = secrets.token_hex(4)
        reminder = self.run("reminder", "--format", "text", piped=samples.hook_payload(session=session, prompt=prompt))
        brief = self.run("brief", "--format", "hook", piped=samples.hook_payload(session=session))
        return reminder + brief

    def paths(self) -> list[Path]:
        return sorted(self.project.rglob("*"))

    def files_holding(self, text: str) -> list[str]:
        wanted = text.lower().encode()
        return [path.name for path in self.paths() if path.is_file() and wanted in path.read_bytes().lower()]


def run_canary() -> list[Check]:
    with tempfile.TemporaryDirectory() as folder:
        sandbox = Sandbox(Path(folder))
        sandbox.run("init", "--name", "Canary", "--key", "person:canary")
        return [_check_secret(sandbox), _check_budget(sandbox), _check_erasure(sandbox), _check_off_switch(sandbox)]


def _check_secret(sandbox: Sandbox) -> Check:
    """Check that a made-up GitHub token is redacted, whichever way it is recorded, and is in no file or hook's text."""
    random_part = secrets.token_hex(18)  # 36 characters, as in a real token.
    secret = f"ghp_{random_part}"
    ways = _plant_secret(sandbox, secret)
    # The secret is also typed in a prompt. A prompt is not recorded, so it leaves no mark and is not among `ways`.
    sandbox.run("reminder", piped=samples.hook_payload(session="s", prompt=f"use the token {secret} to deploy"))
    leaks = sandbox.files_holding(random_part)
    if random_part in sandbox.injected_text("deploy with a token"):
        leaks.append("the injected text")
    # Each way of planting the secret should have left a mark such as "[redacted github token]".
    was_masked = sandbox.run("export").count("[redacted ") >= len(ways)
    detail = f"planted through {', '.join(ways)}, a prompt; {_found_in(leaks)}"
    return _verdict("secret", was_masked and not leaks, detail)


def _plant_secret(sandbox: Sandbox, secret: str) -> list[str]:
    """Record the secret in every way in which text can enter the memory, and return the names of those ways."""
    entity = {"record": "entity", "key": "host:a", "facts": {"login": secret}}
    table = sandbox.write_input_file("t.csv", f"key,name\nhost:b,{secret}\n")
    notes = sandbox.write_input_file(samples.INSTRUCTION_FILE, f"- Always push with {secret}\n")
    session = samples.transcript_of_a_fix(
        cwd=str(sandbox.project),
        prompt=f"Push it, with {secret}",
        failing_command="git push",
        error="fatal: Authentication failed",
        working_command=f"GITHUB_TOKEN={secret} git push",
    )
    transcript = sandbox.write_input_file("session.jsonl", session)
    tool_call = {"name": "record", "arguments": {"kind": "note", "text": f"Over MCP {secret}"}}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": tool_call}
    ways = []

    def plant(way: str, *arguments: str, piped: str = "") -> None:
        sandbox.run(*arguments, piped=piped)
        ways.append(way)

    plant("flags", "record", "decision", f"Deploy with {secret}", "--why", secret, "--quote", secret)
    plant("standard input", "record", "note", "--fields", "-", piped=f"text: Piped {secret}")
    plant("JSON Lines", "record", "--file", "-", piped=json.dumps(entity))
    plant("CSV", "import", table, "--as", "entities")
    plant("notes", "import", notes, "--as", "notes")
    plant("messages", "import", transcript, "--as", "messages")
    plant("learning", "learn", "scan", "--transcript", transcript)
    plant("MCP", "mcp", piped=json.dumps(request))
    return ways


def _check_budget(sandbox: Sandbox) -> Check:
    """Check that the brief keeps to its budget when the memory holds far more than fits."""
    sandbox.run("config", "brief.budget", str(_BRIEF_BUDGET))
    long_text = "ä" * 300  # Each letter takes two bytes, so a brief that counted letters would fail this check.
    rules = [json.dumps({"record": "convention", "text": f"Rule {number}: {long_text}"}) for number in range(50)]
    sandbox.run("record", "--file", "-", piped="\n".join(rules))
    brief_bytes = size(sandbox.run("brief"))
    return _verdict(
        "budget", 0 < brief_bytes <= _BRIEF_BUDGET, f"the brief takes {brief_bytes} of {_BRIEF_BUDGET} bytes"
    )


def _check_erasure(sandbox: Sandbox) -> Check:
    """Check that `erase` leaves no byte of a word in the memory or in its backup."""
    word = f"canary{secrets.token_hex(6)}"
    sandbox.run("record", "note", f"The door code is {word}", "--quote", word)
    sandbox.run("backup")
    was_in_memory_and_backup = len(sandbox.files_holding(word)) == 2  # The database, and the backup.
    sandbox.run("erase", "--matching", word, "--why", f"{word} is private", "--yes")
    leaks = sandbox.files_holding(word)
    detail = f"looked for in every byte of the memory and its backup; {_found_in(leaks)}"
    return _verdict("erase", was_in_memory_and_backup and not leaks, detail)


def _check_off_switch(sandbox: Sandbox) -> Check:
    """Check that the hooks add no text and write no files while they are off.

    There are two ways to switch them off: the environment variable OFF_SWITCH, and the setting `enabled`.
    """
    paths_before = sandbox.paths()
    sandbox.environment[OFF_SWITCH] = "1"
    injected = sandbox.injected_text("how do we deploy?")
    del sandbox.environment[OFF_SWITCH]
    sandbox.run("config", "enabled", "false")
    injected += sandbox.injected_text("how do we deploy?")
    detail = f"with {OFF_SWITCH}=1, and with enabled false, hooks add and keep nothing"
    has_passed = not injected and sandbox.paths() == paths_before
    return _verdict("off switch", has_passed, detail)


def _found_in(places: list[str]) -> str:
    return f"found in {', '.join(places) or 'no file and no injected text'}"


def _verdict(name: str, has_passed: bool, detail: str) -> Check:
    if has_passed:
        return Check(name, "ok", detail)
    return Check(name, "fail", detail, "this is a bug in project-memory; report it")
