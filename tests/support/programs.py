"""Finds the programs that only some tests need: those that `.ci/run` installs, or else this machine's own."""

import os
import shutil
import subprocess
from pathlib import Path

from support.project import ROOT, STARTING_ENVIRONMENT, need

DEV = Path(STARTING_ENVIRONMENT.get("MEMORY_DEV", ROOT / ".dev"))


def find(name):
    folders = [str(DEV / "programs" / "bin"), STARTING_ENVIRONMENT.get("PATH", "")]
    return shutil.which(name, path=os.pathsep.join(folders))


def powershell():
    program = find("pwsh")
    need(program, "PowerShell is not installed")
    return program


def use_recent_git(monkeypatch, folder):
    """Put first on PATH a Git that has reftables and relative worktrees."""
    program = find("git")
    output = subprocess.run([program, "--version"], capture_output=True, text=True, check=True).stdout
    major, minor = output.removeprefix("git version ").split(".")[:2]
    need((int(major), int(minor)) >= (2, 48), "Git is older than 2.48")
    if program != shutil.which("git"):
        # Link to Git from a folder of its own, so that the programs beside it do not get onto PATH too.
        (folder / "recent-git").mkdir()
        (folder / "recent-git" / "git").symlink_to(program)
        monkeypatch.setenv("PATH", str(folder / "recent-git"), prepend=os.pathsep)
