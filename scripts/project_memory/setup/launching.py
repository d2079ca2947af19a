"""The command lines by which a host's hooks, its agent and its MCP client start this program."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from project_memory import hosts, invocation
from project_memory.hosts.hook_lines import WITHOUT_SITE_PACKAGES, HookProgram, fits_in_double_quotes, portable_path
from project_memory.hosts.interface import Host
from project_memory.model.errors import Invalid
from project_memory.model.text import shell_word
from project_memory.sessions.switch import PROJECT_HOOK
from project_memory.setup import install

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject


@dataclass(frozen=True)
class Launch:
    """How each of three callers starts this program."""

    hook_program: HookProgram  # What a hook's line starts with.
    agent_command: str  # What the agent types in its shell.
    server: JsonObject  # The MCP server's `command` and `args`.


def local_launch(host: Host) -> Launch:
    """Return the command lines for this machine alone, which use absolute paths."""
    script = _script_for(host)
    # memory.py runs under any Python, so use one that will still exist if the current virtual environment is deleted.
    # Any other script may have been installed from a wheel into the current environment, so keep the current Python.
    python = install.own_python() if script.name == "memory.py" else sys.executable
    hook_command = f"{_path_word(python)} {WITHOUT_SITE_PACKAGES} {_path_word(str(script))}"
    server = {"command": python, "args": [str(script), "mcp"]}
    is_windows = os.name == "nt"  # On Windows, the line must be portable between the shells that a host may use.
    return Launch(HookProgram(hook_command, is_portable=is_windows), invocation.command(str(script)), server)


def _path_word(path: str) -> str:
    """Return a path as one word of a hook's line."""
    return portable_path(path.replace(os.sep, "/")) if os.name == "nt" else shell_word(path)


def shared_launch(host: Host, root: Path, *, tree_root: Path | None, vendored: Path | None = None) -> Launch:
    """Return command lines that can be committed, because they name no path of this machine.

    They run the script if it is inside the project, or else the skill at its usual place in the home folder.

    `root` is the project's folder. `tree_root` is the root of the Git working tree, or None outside Git. `vendored` is
    the script of the project's own copy of the program, or None if there is no such copy.
    """
    script = vendored or _script_for(host)
    python = install.portable_python() or "python3"
    if root in script.parents:
        path_in_tree = script.relative_to(tree_root or root).as_posix()
        if not fits_in_double_quotes(path_in_tree):
            raise Invalid(
                f"shells differ in how they read {path_in_tree}, so nothing was changed", "rename that folder"
            )
        # This is the shell expression by which the host's hooks find the root, wherever the project is cloned.
        root_in_shell = host.wiring().root_in_shell(in_repository=tree_root is not None)
        script_in_hook = f"{root_in_shell}/{path_in_tree}"
        agent_command = f"{python} {invocation.shell_path(os.path.relpath(script, root))}"
    else:
        path_in_home = f"{host.user_folder}/skills/{install.NAME}/scripts/memory.py"
        script_in_hook = f"$HOME/{path_in_home}"  # PowerShell has this variable too, and does not always expand ~.
        agent_command = f"{python} ~/{path_in_home}"
    # Python accepts any -X option. This one lets the program tell that it was started by a project's committed hook.
    hook_command = f'{python} {WITHOUT_SITE_PACKAGES} -X {PROJECT_HOOK} "{script_in_hook}"'
    server = {"command": "sh", "args": ["-c", f"exec {agent_command} mcp"]}
    return Launch(HookProgram(hook_command, is_portable=True), agent_command, server)


def _script_for(host: Host) -> Path:
    """Return the script that a host should run, which is normally the one that is running now.

    The exception is when the running script is one host's installed skill, and `host` has the skill installed too. For
    example, a `setup` that runs from Claude Code's skill wires Codex to Codex's own copy.
    """
    running_script = Path(invocation.script())
    is_usual_copy = any(running_script.resolve() == _usual_script(other).resolve() for other in hosts.all_hosts())
    if is_usual_copy and _usual_script(host).exists():
        return _usual_script(host)
    return running_script


def _usual_script(host: Host) -> Path:
    return install.script_in(install.usual_target(host))
