"""The shells in which hosts run hook lines."""

from __future__ import annotations

import os
import shutil
from dataclasses import dataclass


@dataclass(frozen=True)
class Shell:
    title: str
    # The command to which a hook line is appended, such as ("bash", "-c"). Empty means the system's default shell.
    program: tuple[str, ...] = ()
    has_posix_syntax: bool = False


SH = Shell("sh", has_posix_syntax=True)
CMD = Shell("cmd")


def powershell() -> Shell:
    """PowerShell 7 (`pwsh`) if it is installed, or else the version 5.1 that comes with Windows."""
    program = shutil.which("pwsh") or shutil.which("powershell") or "powershell"
    return Shell("PowerShell", (program, "-NoProfile", "-NonInteractive", "-Command"))


def git_bash(configured_path: str | None) -> Shell | None:
    """The bash of Git for Windows: the one at `configured_path`, or else the one installed with `git`, or else None.

    PATH is not searched for `bash`, since on Windows that may find the program that starts WSL.
    """
    candidates = [configured_path] if configured_path else []
    if git := shutil.which("git"):
        # git.exe is in cmd/, bin/ or mingw64/bin/ of the installation, and bash.exe is in its bin/.
        for installation in ("..", "../.."):
            candidates.append(os.path.normpath(os.path.join(os.path.dirname(git), installation, "bin", "bash.exe")))
    for path in candidates:
        if os.path.isfile(path):
            return Shell("Git Bash", (path, "-c"), has_posix_syntax=True)
    return None
