"""The commands that install the skill, wire a project, and check both."""

from __future__ import annotations

import os
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

from project_memory import hosts, invocation
from project_memory.cli.call import Call, Reply
from project_memory.cli.usage import command
from project_memory.hosts.interface import Host
from project_memory.imports.notes.importing import find_notes
from project_memory.model.errors import Failure, join_with_or
from project_memory.model.text import one_line
from project_memory.sessions.scratch import Scratch
from project_memory.setup import install as installer
from project_memory.setup.canary import run_canary
from project_memory.setup.check import Check
from project_memory.setup.doctor import examine
from project_memory.setup.wiring import Setup

_HOST_FLAG = f"[--host {'|'.join(hosts.NAMES)}]"
_VERB_WIDTH = len("unchanged")  # The longest word for what happens to a file.


@command(f"setup {_HOST_FLAG} [--shared] [--vendor] [--mcp] [--remove] [--dry-run]")
def setup(call: Call) -> Reply:
    """Wire this project's hooks, for Claude Code, Codex and each other host on this machine, unless --host names one.

    --shared writes files to commit, with no path of this machine. With --vendor they include the program itself, as
    .memory-tool/memory.pyz, so that a fresh clone needs nothing installed. --mcp also registers the MCP server.
    --remove undoes the wiring, and keeps the memory. It changes committed files only if you add --shared.

        setup --dry-run
    """
    remove = call.has("remove")
    if call.has("vendor") and not call.has("shared"):
        raise call.command.error("--vendor goes with --shared")
    setup_run = Setup(
        call.location,
        _named_hosts(call),
        shared=call.has("shared"),
        mcp=call.has("mcp"),
        remove=remove,
        vendor=call.has("vendor"),
    )
    changes = setup_run.plan()
    if not call.has("dry-run"):
        setup_run.apply(changes)
    advice = setup_run.advice()
    if remove:
        shown_changes = [change for change in changes if change.before != change.after]
    else:
        shown_changes = changes
        for notes_path in find_notes(str(setup_run.root)):
            advice.append(
                f"There are notes to bring in: import {invocation.shell_path(notes_path)} --as notes --dry-run"
            )
    lines = [f"{change.verb:<{_VERB_WIDTH}} {change.path}" for change in shown_changes] or ["nothing was wired"]
    if call.has("dry-run"):
        lines.insert(0, "dry run, nothing changed:")
    files = [{"path": str(change.path), "change": change.verb} for change in changes]
    return Reply({"files": files, "advice": advice}, "\n".join([*lines, *advice]))


@command(f"install [--target DIR] [--project DIR] {_HOST_FLAG} [--shared] [--mcp] [--uninstall]")
def install(call: Call) -> Reply:
    """Install or update the skill, for the same hosts as `setup`, unless --target names the skill's own folder.

    --project also runs `setup` in that project, and passes on any --host, --shared and --mcp. --uninstall removes only
    what was installed.

        install --project .
    """
    if named_target := call.path("target"):
        targets = [Path(named_target)]
    else:
        targets = [installer.usual_target(host) for host in _named_hosts(call) or hosts.on_this_machine()]
    project = call.path("project")
    if project and not os.path.isdir(project):
        raise Failure(f"{project} is not a folder", "give --project the project's root")
    lines = []
    if not call.has("uninstall"):
        for target in targets:
            installer.install(target, shared=call.has("shared"))
            lines.append(f"installed {target}")
    # The installed copy runs `setup`, so this step must come after installing, but before uninstalling.
    if project and installer.script_in(targets[0]).exists():
        lines.append(_run_setup(call, targets[0], project))
    if call.has("uninstall"):
        for target in targets:
            was_installed = installer.uninstall(target)
            lines.append(f"removed {target}" if was_installed else f"nothing is installed at {target}")
    return Reply({"targets": [str(target) for target in targets]}, "\n".join(lines))


@command("doctor [--canary] [--clear]")
def doctor(call: Call) -> Reply:
    """Check the memory, the versions and the hooks, with a fix for each problem.

    --canary instead plants a made-up secret in a scratch memory, and checks the promises about privacy.
    --clear forgets the failures reported so far.

        doctor
    """
    if call.has("clear"):
        Scratch(call.location).clear_failures()
    checks = run_canary() if call.has("canary") else examine(call.location, lambda: call.memory)
    is_healthy = all(check.status != "fail" for check in checks)
    data = {"ok": is_healthy, "checks": [asdict(check) for check in checks]}
    return Reply(data, "\n".join(_check_text(check) for check in checks), exit_code=0 if is_healthy else 1)


def _named_hosts(call: Call) -> list[Host]:
    names = call.values("host")
    if any(name not in hosts.NAMES for name in names):
        raise call.command.error(f"--host is {join_with_or(hosts.NAMES)}")
    return [hosts.by_name(name) for name in names]


def _run_setup(call: Call, target: Path, project: str) -> str:
    """Have the installed copy run `setup`, so that the hooks name that copy. Return what it printed."""
    flags = [f"--host={name}" for name in call.values("host")]
    flags += [f"--{name}" for name in ("shared", "mcp") if call.has(name)]
    if call.has("uninstall"):
        flags.append("--remove")
    script = installer.script_in(target.absolute())
    process = subprocess.run(
        [sys.executable, str(script), "setup", *flags], cwd=project, capture_output=True, encoding="utf-8"
    )
    if process.returncode:
        raise Failure(f"the skill is in {target}, but setup failed:\n{process.stderr.strip()}")
    return process.stdout.rstrip()


def _check_text(check: Check) -> str:
    text = f"{check.status:<5} {check.name}: {one_line(check.detail)}"
    if check.fix:
        text += f"\n      fix: {check.fix}"  # Indented to line up with the check's name.
    return text
