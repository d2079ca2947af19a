#!/usr/bin/env python3
"""Freezes a release: runs a checkout's own program, and keeps what it made and answered in tests/released/VERSION.

The commands are in tests/released/scenario/*.txt, one a line:

    [NAME=VALUE]... ARGUMENTS [<<< INPUT]    a command, with --json unless it has --format; \\n in INPUT ends a line
    @ 2025-06-15T12:00:00                    sets the clock, which otherwise moves a minute with each command

In history.txt, LAST_ID and LAST_WRITE stand for the `id` and `write` that the command before answered. Before freezing
a release, add its new records and commands there. This takes a few minutes, and needs a POSIX system.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shlex
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any, NamedTuple

RELEASES = Path(__file__).resolve().parent.parent / "tests" / "released"
SCENARIO = RELEASES / "scenario"
MEMORY = "project/.memory/memory.sqlite"
DEFAULT_TIME = "2025-06-15T12:00:00"  # The frozen MCP replies of every release depend on it.
MCP_INITIALIZE = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "frozen", "version": "1"}}

Json = Any

# Run as `python -c LAUNCHER NANOSECONDS SCRIPT ARGUMENTS...`, this runs the script with its clock stopped at that time.
# It patches only the standard library, so it works with any release's modules.
_LAUNCHER = """
import os, runpy, sys, time
_, instant, *sys.argv = sys.argv
time.time_ns = lambda: int(instant)
sys.path.insert(0, os.path.dirname(sys.argv[0]))
runpy.run_path(sys.argv[0], run_name="__main__")
"""
# The random id of a write, or that of a record, which adds a dot and a number.
_ID = re.compile(r"\b(?P<write>[0-9a-z]{16})(?:\.\d+)?\b")
# The end of a time such as 12:00:00.000002Z. The program sets writes at one instant a few microseconds apart.
_TIE_BREAK = re.compile(r"\.0000\d\dZ")
# A flag in a usage line: `--pin`, `--key KEY`, or `--link C=TYPE]...` if it can be repeated.
_FLAG = re.compile(r"(?P<name>--[a-z][a-z-]*)(?P<value> [^\s\[\]-][^\s\]]*)?(?P<repeats>\]\.\.\.)?")
# In the output of --help, an indented name of one or two words, before the capital that starts its summary.
_COMMAND_IN_HELP = re.compile(r"(?m)^  ([a-z-]+(?: [a-z-]+)?) +[A-Z]")
# The flags that many commands share. Usage lines leave them out, so each is tried on every command.
_COMMON_FLAGS = {
    **dict.fromkeys(("--db", "--tz", "--format", "--as-of", "--known-at"), "value"),
    **dict.fromkeys(("--by", "--quote", "--why", "--source", "--fields"), "value"),
    **dict.fromkeys(("--json", "--dry-run"), "switch"),
}
# The paths by which output may name Python: in a virtual environment, hook lines name the interpreter behind it.
# The longer comes first, in case it contains the shorter.
_PYTHONS = sorted({sys.executable, getattr(sys, "_base_executable", sys.executable)}, key=len, reverse=True)


class Wiring(NamedTuple):
    """One way to install the skill and run `setup`, with these `flags`."""

    skills: Sequence[str]  # Where the skill is installed. The first one runs `setup`.
    flags: Sequence[str]


_USUAL_SKILLS = ("home/.claude/skills/project-memory", "home/.codex/skills/project-memory")
WIRINGS = {
    "local": Wiring(_USUAL_SKILLS, ["--mcp"]),
    "shared": Wiring(_USUAL_SKILLS, ["--mcp", "--shared"]),
    "shared-with-skill": Wiring(["project/.claude/skills/project-memory"], ["--mcp", "--shared"]),
}


class Step(NamedTuple):
    """One command of a scenario, to be run with the clock at `at` and with the extra variables in `env`."""

    arguments: list[str]
    at: str
    env: dict[str, str]
    stdin: str


def nanoseconds(at: str) -> int:
    return int(datetime.fromisoformat(at).replace(tzinfo=timezone.utc).timestamp()) * 1_000_000_000


def with_stopped_clock(script: Path, at: str) -> list[str]:
    """The start of a command line that runs the program at a given time."""
    return [sys.executable, "-c", _LAUNCHER, str(nanoseconds(at)), str(script)]


def with_placeholders(text: str, folder: Path) -> str:
    """Replace this machine's paths with placeholders. `folder` is the one that holds `project` and `home`."""
    for python in _PYTHONS:
        text = text.replace(python, "<python>")
    return text.replace(str(folder), "<folder>")


def without_placeholders(text: str, folder: Path) -> str:
    return text.replace("<folder>", str(folder)).replace("<python>", sys.executable)


def portable(text: str, folder: Path, export: str) -> str:
    """Return output without what differs from run to run: paths, microseconds, and the ids of new writes.

    `export` is the text of the frozen export. The ids that it holds are the same in every run, and so are kept.
    """

    def id_or_placeholder(found: re.Match[str]) -> str:
        return found.group() if found["write"] in export else "<id>"

    text = _TIE_BREAK.sub("Z", with_placeholders(text, folder))
    return _ID.sub(id_or_placeholder, text)


def answer_to(step: Step, exit_code: int, out: str, err: str) -> dict[str, Json]:
    """Return the parts of a command's result that a program can rely on: its exit code, and any JSON or CSV."""
    answer: dict[str, Json] = {"exit_code": exit_code}
    if exit_code and not out:
        if "--json" in step.arguments:
            answer["stderr"] = json.loads(err)
    elif "--json" in step.arguments or "hook" in step.arguments:
        answer["stdout"] = json.loads(out) if out else None
    elif "csv" in step.arguments:
        answer["csv"] = out
    return answer


def mcp_input(method: str, all_params: Iterable[Json]) -> str:
    """Return the input of an MCP session that calls `method` once for each item of `all_params`."""
    messages: list[dict[str, Json]] = [
        {"id": 0, "method": "initialize", "params": MCP_INITIALIZE},
        {"method": "notifications/initialized"},
    ]
    messages += [{"id": id, "method": method, "params": params} for id, params in enumerate(all_params, 1)]
    return "".join(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in messages)


def mcp_replies(out: str) -> list[Json]:
    """Return an MCP session's replies, except the one to `initialize`. Any text that holds JSON is decoded."""
    _initialized, *replies = map(json.loads, out.splitlines())
    for reply in replies:
        for content in reply.get("result", {}).get("content", []):
            text = content.pop("text")
            if text.startswith("{"):
                content["json"] = json.loads(text)
            else:
                content["words"] = text
    return replies


def flag_arguments(flags: Mapping[str, str]) -> list[str]:
    """Return arguments that use each flag with dummy values. `flags` is a mapping such as `flags_of` returns."""
    arguments = []
    for name, form in flags.items():
        if form == "switch":
            arguments += [name]
        elif form == "value":
            arguments += [name, "json" if name == "--format" else "1"]
        else:
            arguments += [name, "1", name, "2"]
    return arguments


def read_steps(name: str) -> Iterator[Step]:
    clock = datetime.min  # The scenario's first `@` line sets it.
    for line in (SCENARIO / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("@"):
            clock = datetime.fromisoformat(line.removeprefix("@ "))
        elif line and not line.startswith("#"):
            yield parse_step(line, clock.isoformat())
            clock += timedelta(minutes=1)


def parse_step(line: str, at: str) -> Step:
    command, _, quoted_input = line.partition(" <<< ")
    arguments = shlex.split(command)
    env = {}
    while "=" in arguments[0]:
        name, _, value = arguments.pop(0).partition("=")
        env[name] = value
    if "--format" not in arguments:
        arguments.insert(0, "--json")
    unquoted_input = "".join(shlex.split(quoted_input))
    return Step(arguments, at, env, stdin=unquoted_input.replace("\\n", "\n"))


class Sandbox:
    """A folder with an empty repository and a home, in which a release runs."""

    def __init__(self, folder: Path, script: Path) -> None:
        self.folder = folder
        self.script = script
        self.project = folder / "project"
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder / "home"), "MEMORY_TZ": "UTC", "LANG": "C.UTF-8"}
        (folder / "home").mkdir(parents=True)
        subprocess.run(["git", "init", "-q", "-b", "main", self.project], env=self.env, check=True)

    def run(self, step: Step) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [*with_stopped_clock(self.script, step.at), *step.arguments],
            cwd=self.project,
            env={**self.env, **step.env, "PYTHONPYCACHEPREFIX": str(self.folder.parent / "bytecode")},
            input=step.stdin,
            capture_output=True,
            encoding="utf-8",
        )

    def output(self, *arguments: str, stdin: str = "") -> str:
        return self.output_of_step(Step(list(arguments), DEFAULT_TIME, env={}, stdin=stdin))

    def output_of_step(self, step: Step) -> str:
        """Run a step and return its output. If it fails, stop the whole freeze."""
        result = self.run(step)
        if result.returncode:
            sys.exit(f"error: {shlex.join(step.arguments)} failed: {result.stdout}{result.stderr}")
        return result.stdout

    def files(self) -> set[Path]:
        return {path for path in self.folder.rglob("*") if path.is_file()}

    def texts(self, paths: Iterable[Path]) -> dict[str, str]:
        """Return the files' texts, with placeholders, by their paths within the sandbox."""
        return {
            path.relative_to(self.folder).as_posix(): with_placeholders(path.read_text(encoding="utf-8"), self.folder)
            for path in sorted(paths)
        }


class Freezer:
    """Runs a checkout's program in sandboxes under `work`, and saves what is to be kept in `work`/frozen."""

    def __init__(self, checkout: Path, work: Path) -> None:
        self.checkout = checkout
        self.work = work
        self.frozen = work / "frozen"
        self.frozen.mkdir()

    def sandbox(self, name: str) -> Sandbox:
        return Sandbox(self.work / name, self.checkout / "scripts" / "memory.py")

    def save(self, name: str, content: Json) -> None:
        text = json.dumps(content, indent=1, ensure_ascii=False)
        (self.frozen / name).write_text(text + "\n", encoding="utf-8")

    def save_lines(self, name: str, lines: Iterable[Json]) -> None:
        text = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
        (self.frozen / name).write_text(text, encoding="utf-8")

    def freeze_memory(self) -> None:
        """Run history.txt, and save the memory that it makes, the files beside it, a backup and an export."""
        sandbox = self.sandbox("history")
        files_before = sandbox.files()
        shutil.copytree(SCENARIO / "inputs", sandbox.project, dirs_exist_ok=True)
        transcripts = list(sandbox.project.glob("*day.jsonl"))  # monday.jsonl and so on.
        substitutions: dict[str, str] = {}
        for step in read_steps("history"):
            # `learn prepare` passes over a transcript unless its file was written in the week before the stopped clock.
            for transcript in transcripts:
                os.utime(transcript, ns=(nanoseconds(step.at), nanoseconds(step.at)))
            arguments = [substitutions.get(word, word) for word in step.arguments]
            answer = json.loads(sandbox.output_of_step(step._replace(arguments=arguments)))
            substitutions = {"LAST_ID": answer.get("id"), "LAST_WRITE": answer.get("write")}
        shutil.copy(sandbox.folder / MEMORY, self.frozen / "memory.sqlite")
        new_files = sandbox.files() - files_before
        text_files = [path for path in new_files if path.suffix != ".sqlite" and "scratch" not in path.parts]
        self.save("files.json", sandbox.texts(text_files))
        sandbox.output("backup", "--to", str(self.frozen / "backup.sqlite"))
        (self.frozen / "export.jsonl").write_text(sandbox.output("export"), encoding="utf-8")
        for database in self.frozen.glob("*.sqlite"):
            remove_folder_from_state(database, sandbox.folder)

    def sandbox_with_memory(self, name: str) -> Sandbox:
        sandbox = self.sandbox(name)
        thaw(self.frozen, sandbox.folder)
        return sandbox

    def portable_output(self, text: str, sandbox: Sandbox) -> str:
        export = (self.frozen / "export.jsonl").read_text(encoding="utf-8")
        text = text.replace(str(self.checkout), "<checkout>")  # Hints and briefs name the program by its path.
        return portable(text, sandbox.folder, export)

    def freeze_answers(self, name: str, *, must_fail: bool = False) -> None:
        """Run the scenario NAME.txt on the frozen memory, and save each step with its answer in NAME.jsonl."""
        sandbox = self.sandbox_with_memory(name)
        lines = []
        for step in read_steps(name):
            result = sandbox.run(step)
            has_failed = result.returncode != 0
            if has_failed != must_fail:
                command = shlex.join(step.arguments)
                sys.exit(f"error: {command} exited with {result.returncode}: {result.stdout}{result.stderr}")
            out = self.portable_output(result.stdout, sandbox)
            err = self.portable_output(result.stderr, sandbox)
            lines.append({"step": step._asdict(), "answer": answer_to(step, result.returncode, out, err)})
        self.save_lines(f"{name}.jsonl", lines)

    def freeze_mcp(self) -> None:
        sandbox = self.sandbox_with_memory("mcp")
        calls = [json.loads(line) for line in (SCENARIO / "mcp.jsonl").read_text(encoding="utf-8").splitlines()]
        out = sandbox.output("mcp", stdin=mcp_input("tools/call", calls))
        replies = mcp_replies(self.portable_output(out, sandbox))
        self.save_lines("mcp.jsonl", ({"call": call, "reply": reply} for call, reply in zip(calls, replies)))

    def freeze_interface(self) -> None:
        """Save the commands with their flags, the settings, and the MCP tools with their schemas."""
        sandbox = self.sandbox("interface")
        sandbox.output("init", "--name", "Ana", "--key", "person:ana")
        names = _COMMAND_IN_HELP.findall(sandbox.output("--help"))
        (tools_reply,) = mcp_replies(sandbox.output("mcp", stdin=mcp_input("tools/list", [{}])))
        interface = {
            "commands": {name: flags_of(sandbox, name) for name in names},
            "settings": json.loads(sandbox.output("config", "--json"))["settings"],
            "tools": {tool["name"]: tool["inputSchema"] for tool in tools_reply["result"]["tools"]},
        }
        self.save("interface.json", interface)

    def freeze_wirings(self) -> None:
        """Save the files that `setup` writes, for each of WIRINGS."""
        wirings = {}
        for name, wiring in WIRINGS.items():
            sandbox = self.sandbox(name)
            for skill in wiring.skills:
                sandbox.output("install", "--target", str(sandbox.folder / skill))
            before = sandbox.files()
            sandbox.script = sandbox.folder / wiring.skills[0] / "scripts" / "memory.py"
            sandbox.output("setup", *wiring.flags)
            # setup.json is left out: it holds this machine's paths in hexadecimal, and a teammate's clone lacks it too.
            wired = [path for path in sandbox.files() - before if path.name != "setup.json"]
            wirings[name] = {"skills": wiring.skills, "files": sandbox.texts(wired)}
        self.save("wirings.json", wirings)

    def check_no_path_is_left(self) -> None:
        for file in self.frozen.iterdir():
            for path in (self.work, self.checkout, sys.prefix, sys.base_prefix, *_PYTHONS):
                if os.fsencode(path) in file.read_bytes():
                    sys.exit(f"error: {file.name} names {path}, so nothing was kept")


def flags_of(sandbox: Sandbox, command: str) -> dict[str, str]:
    """Each flag that a command takes, as `switch`, `value` or `repeated`."""
    usage, _, _ = sandbox.output("help", *command.split()).partition("\n\n")
    flags = {}
    for flag in _FLAG.finditer(usage):
        if not flag["value"]:
            flags[flag["name"]] = "switch"
        elif flag["repeats"] or flag["value"].endswith("..."):
            flags[flag["name"]] = "repeated"
        else:
            flags[flag["name"]] = "value"
    for name, form in _COMMON_FLAGS.items():
        # With --help at the end, the command parses the flag but does nothing.
        arguments = [*command.split(), *flag_arguments({name: form}), "--help"]
        result = sandbox.run(Step(arguments, DEFAULT_TIME, env={}, stdin=""))
        if result.returncode == 0 and not result.stderr:
            flags.setdefault(name, form)
    return flags


def remove_folder_from_state(database: Path, folder: Path) -> None:
    """Replace the sandbox's path in the table `state`, which names the transcripts that were read."""
    with closing(sqlite3.connect(database, isolation_level=None)) as db:
        db.execute(
            "UPDATE state SET name = replace(name, :folder, '/frozen'), value = replace(value, :folder, '/frozen')"
            " WHERE instr(name, :folder) OR instr(value, :folder)",
            {"folder": str(folder)},
        )
        db.execute("VACUUM")  # Otherwise the old values would stay in the file's free space.


def write_files(files: Mapping[str, str], folder: Path) -> None:
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(without_placeholders(text, folder).encode())


def thaw(release: Path, folder: Path) -> None:
    """Put a frozen memory, and the files that were beside it, in `folder`/project."""
    write_files(json.loads((release / "files.json").read_text(encoding="utf-8")), folder)
    shutil.copy(release / "memory.sqlite", folder / MEMORY)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path, help="a checkout of the released commit")
    checkout = parser.parse_args().checkout.resolve()
    if not (checkout / "scripts" / "memory.py").is_file():
        sys.exit(f"error: {checkout} has no scripts/memory.py")
    with tempfile.TemporaryDirectory(prefix="freeze-") as work:
        freezer = Freezer(checkout, Path(work).resolve())
        version = freezer.sandbox("version").output("--version").removeprefix("project-memory").strip()
        target = RELEASES / version
        if target.exists():
            sys.exit(f"error: {version} is frozen already, and a frozen release is never made again")
        freezer.freeze_memory()
        for name in ("reads", "local-reads", "writes"):
            freezer.freeze_answers(name)
        freezer.freeze_answers("refusals", must_fail=True)
        freezer.freeze_mcp()
        freezer.freeze_interface()
        freezer.freeze_wirings()
        freezer.check_no_path_is_left()
        shutil.copytree(freezer.frozen, target, copy_function=shutil.copyfile)
    print(f"froze {version} in {target}")


if __name__ == "__main__":
    main()
