"""Checks the wired hooks, by running each line in the shell that its host would use."""

from __future__ import annotations

import json
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from project_memory import hosts
from project_memory.hosts import samples
from project_memory.hosts.hook_lines import PORTABLE_ENDING, POSIX_ENDING, without_ending
from project_memory.hosts.interface import Host
from project_memory.hosts.shells import SH, Shell
from project_memory.hosts.wiring import GIT_ROOT
from project_memory.sessions.switch import OFF_SWITCH
from project_memory.setup.check import Check
from project_memory.setup.places import project_root, wired_hooks
from project_memory.store.location import Location

_TIMEOUT_SECONDS = 15
_QUOTED_TEXT = r"'[^']*'" + "|" + r'"[^"]*"'  # In single quotes, or in double quotes.
_OPERATOR_OR_SUBSTITUTION = r"[;&|<>`\n]|\$\("  # One of ; & | < > ` or a line end, or the $( that starts a command.
_SUBSTITUTION_OR_ESCAPED_QUOTE = r'`|\$\(|\\"'  # A backtick, a $( or a double quote after a backslash.


def check_hooks(location: Location) -> list[Check]:
    checks: list[Check] = []
    for host in hosts.all_hosts():
        checks.extend(_check_host(host, location))
    if not checks:
        return [Check("hooks", "warn", "none is wired for this project (a plugin's are not seen here)", "setup")]
    return checks


def _check_host(host: Host, location: Location) -> Iterator[Check]:
    lines_by_file = wired_hooks(location, host)
    root = project_root(location)
    wiring = host.wiring()
    for path, lines in lines_by_file.items():
        yield _check_file(host, path, lines, str(root))
        for warning in wiring.warnings(path):
            yield Check(warning.name, "warn", warning.detail, warning.fix)
    has_plugin = wiring.has_plugin(root)  # The plugin brings all the hooks.
    if not lines_by_file and not has_plugin:
        return
    can_enforce_guards = has_plugin or any(wiring.can_deny(path) for path in lines_by_file)
    if not can_enforce_guards:
        detail = f"{host.title} has no hook before a tool call, so guards stop nothing there"
        yield Check("guards", "warn", detail, f"setup --host {host.name}")
    if switched_off := wiring.switched_off(root):
        yield Check(switched_off.name, "warn", switched_off.detail, switched_off.fix)
    # Hooks that are wired in several places run more than once. The hook for prompts is checked, to stand for them all.
    places = _places_of_the_prompt_hook(lines_by_file)
    if has_plugin:
        places.append("its plugin")
    if len(places) > 1:
        detail = f"{host.title} runs them more than once, which slows it: from {' and '.join(places)}"
        fix = f"keep one; to take out those that are not committed, run: setup --remove --host {host.name}"
        yield Check("hooks", "warn", detail, fix)


def _places_of_the_prompt_hook(lines_by_file: dict[Path, list[str]]) -> list[str]:
    """Return a file's path for each distinct line that runs `reminder`.

    The same line in two files counts once, because Claude Code runs it only once.
    """
    path_by_line = {}
    for path, lines in lines_by_file.items():
        for line in lines:
            if re.search(r" reminder\b", line):
                path_by_line[line] = str(path)
    return list(path_by_line.values())


def _check_file(host: Host, path: Path, lines: list[str], root: str) -> Check:
    """Check that a file's hook lines run, and that each has an ending such as `|| true` that makes it succeed.

    Without that ending, a missing script makes Python exit with 2, which a host takes as an order to block the prompt.
    """
    problem = _problem_with_file(path)
    for line in lines:
        problem = problem or _problem_with_line(line, _shell_for(line, host), host, root)
    if problem:
        return Check("hooks", "fail", f"{path}: {problem}", "install the skill again, then run: setup")
    for line in lines:
        ending = POSIX_ENDING if _shell_for(line, host).has_posix_syntax else PORTABLE_ENDING
        if ending not in line and PORTABLE_ENDING not in line:  # The portable ending works in every shell.
            detail = f"{path}: they run, but would block if the script moved"
            return Check("hooks", "warn", detail, f"run setup, or end each with {ending}")
    return Check("hooks", "ok", f"{path}: they run")


def _shell_for(line: str, host: Host) -> Shell:
    return host.wiring().shell_on_windows(line) if os.name == "nt" else SH


def _problem_with_file(path: Path) -> str | None:
    if path.suffix != ".json":
        return None
    try:
        json.loads(path.read_bytes())
    except ValueError as error:
        return f"it is not valid JSON ({error}), so the host ignores it"
    return None


def _problem_with_line(line: str, shell: Shell, host: Host, root: str) -> str | None:
    """Run a hook's line, and say what went wrong, or return None if it works.

    The line is first run without its ending, such as `|| true`, which would hide a failure. Then it is run whole, to
    show that the shell can read the ending.
    """
    command = without_ending(line)
    if _runs_other_programs(command):
        return None  # Someone has added commands of their own, which `doctor` must not run.
    texts_to_run = [line] if command == line else [command, line]
    for text in texts_to_run:
        if cause := _run_hook_line(text, shell, host, root):
            return f"{text} failed in {shell.title}: {cause}"
    return None


def _run_hook_line(line: str, shell: Shell, host: Host, root: str) -> str | None:
    """Run a line as its host would, and return why it failed, or None if it did not.

    The payload names no session, so the hook leaves no files behind.
    """
    environment = {**os.environ, OFF_SWITCH: ""}  # Test the hook even if the user has switched hooks off.
    if host.project_variable:
        environment[host.project_variable] = root
        is_powershell = bool(shell.program) and not shell.has_posix_syntax  # Only sh and cmd have no `program`.
        if is_powershell:  # The host rewrites ${NAME} as ${env:NAME} for PowerShell.
            line = line.replace("${" + host.project_variable + "}", "${env:" + host.project_variable + "}")
    try:
        process = subprocess.run(
            [*shell.program, line] if shell.program else line,
            shell=not shell.program,  # With no program, the line is for the system's own shell.
            input=samples.hook_payload(cwd=root).encode(),
            capture_output=True,
            cwd=root,
            env=environment,
            timeout=_TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return "it did not finish"
    except OSError as error:
        return f"the shell did not start ({error.strerror})"
    errors = process.stderr.decode("utf-8", "replace").strip()
    # A hook that is given a wrong flag still exits with 0, but prints an error that starts with "project-memory:".
    if process.returncode == 0 and "project-memory:" not in errors:
        return None
    return errors.splitlines()[-1] if errors else f"exit {process.returncode}"


def _runs_other_programs(command: str) -> bool:
    """Whether a command could run anything besides this program, through a shell operator or a substitution.

    The substitution with which our own lines find the Git root does not count. That is GIT_ROOT, or a host's own
    variant of it.
    """
    for host in hosts.all_hosts():
        command = command.replace(host.wiring().root_in_shell(in_repository=True), "")
    command = command.replace(GIT_ROOT, "")
    # Both kinds of quote are matched in one pass from the left, so that a ' inside "..." starts no quoted text.
    without_plain_text = re.sub(_QUOTED_TEXT, _drop_if_plain_text, command)
    return bool(re.search(_OPERATOR_OR_SUBSTITUTION, without_plain_text))


def _drop_if_plain_text(quoted: re.Match[str]) -> str:
    """Return "" in place of quoted text, unless it is in double quotes and the shell might act on what it holds."""
    text = quoted.group()
    if text.startswith('"') and re.search(_SUBSTITUTION_OR_ESCAPED_QUOTE, text):
        return text
    return ""
