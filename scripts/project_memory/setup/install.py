"""Installs the skill as a folder that needs nothing else, and removes exactly what it installed."""

from __future__ import annotations

import compileall
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from project_memory import VERSION, invocation, resources
from project_memory.hosts.interface import Host
from project_memory.model.errors import Failure, Refused
from project_memory.store.checkout import find_checkout

NAME = "project-memory"
IN_EXAMPLES = "python3 scripts/memory.py"  # The command in the skill's documents, which installing replaces.
_SKILL_SOURCE = "skill/SKILL.md"
_WHOLE_PACKAGE = ""  # The folder name by which `resources` knows the package itself.
_LAUNCHER = '''#!/usr/bin/env python3
"""The one way into a project's memory. Run it with --help."""

from project_memory.cli.launch import launch

if __name__ == "__main__":
    launch()
'''
_PROBE_TIMEOUT_SECONDS = 20
# A Python program that fails if SQLite lacks FTS5, and prints True if Python and SQLite are new enough.
_PROBE = (
    "import sqlite3, sys; sqlite3.connect(':memory:').execute('CREATE VIRTUAL TABLE t USING fts5(x)'); "
    "print(sys.version_info >= (3, 9) and sqlite3.sqlite_version_info >= (3, 33))"
)


def usual_target(host: Host) -> Path:
    """Return the folder in which the skill is installed for a host, unless the user names another."""
    return Path(host.home(), "skills", NAME)


def script_in(target: Path) -> Path:
    """Return the path of the program's script in the skill folder `target`."""
    return target / "scripts" / "memory.py"


def _is_usable(python: str) -> bool:
    """Whether this interpreter really works: a `python3` on PATH may be a stub or too old."""
    try:
        probe = subprocess.run(
            [python, "-c", _PROBE], capture_output=True, timeout=_PROBE_TIMEOUT_SECONDS, stdin=subprocess.DEVNULL
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return probe.returncode == 0 and probe.stdout.strip() == b"True"


def own_python() -> str:
    """Return the path of the running interpreter, for commands that are stored and run later.

    A virtual environment may be deleted later. So, except on Windows, prefer the interpreter that it was made from.
    """
    base_python = sys.executable if os.name == "nt" else getattr(sys, "_base_executable", sys.executable)
    for python in (base_python, sys.executable):
        if _is_usable(python):
            return str(python)
    raise Failure(
        f"{sys.executable} lacks SQLite 3.33 or FTS5", "use a Python from python.org, Homebrew or your distribution"
    )


def portable_python() -> str | None:
    """Return `python3` or `python`, whichever is on PATH and can run this program, or None if neither is."""
    return next((name for name in ("python3", "python") if _is_usable(name)), None)


def install(target: Path, *, shared: bool = False) -> None:
    """Install or update the skill in the folder `target`. With `shared`, the folder is to be committed.

    The new folder is built beside the old one, and then swapped in. Any files that the user added are kept.
    """
    python = invocation.shell_path(portable_python() or own_python())
    command = f"{python} {_script_as_typed(Path(os.path.abspath(target)), shared=shared)}"
    folder = target.resolve()  # If the target is a symbolic link, it stays one.
    if _holds_foreign_files(folder):
        problem = f"{folder} holds files that this installer did not put there"
        raise Refused(problem, f"name the skill's own folder: …/{NAME}")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{NAME}-", dir=folder.parent) as work_folder:
        new_folder = Path(work_folder, "new")
        if folder.exists():
            shutil.copytree(folder, new_folder, symlinks=True)
            _remove_installed(new_folder)  # This leaves only the files that the user added.
        _write_skill(new_folder, command)
        _swap_in(new_folder, folder, old=Path(work_folder, "old"))


def _holds_foreign_files(folder: Path) -> bool:
    """Whether something is at this path that is neither an installed skill nor an empty folder."""
    if not folder.exists() or (folder / invocation.MANIFEST).exists():
        return False
    return folder.is_file() or any(folder.iterdir())


def _script_as_typed(target: Path, *, shared: bool) -> str:
    """Return the script's path as a shell word.

    A shared skill is committed with its project, so its path is given from the repository's root. A repository that is
    the home folder itself does not count as a project.
    """
    script = script_in(target)
    checkout = find_checkout(str(target))
    if shared and checkout and Path(checkout.root) != Path.home():
        return invocation.shell_path(os.path.relpath(script, checkout.root))
    return invocation.shell_path(str(script))


def _write_skill(folder: Path, command: str) -> None:
    """Write the skill's files, its manifest and its bytecode. `command` is how the agent is to run it."""
    files = _skill_files(command)
    manifest = {"version": VERSION, "command": command, "files": sorted(files)}
    files[invocation.MANIFEST] = json.dumps(manifest, indent=1).encode()
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    script_in(folder).chmod(0o755)
    # Compile now, because an agent in a sandbox could not write the bytecode later. quiet=2 prints nothing at all.
    compileall.compile_dir(str(folder / "scripts"), quiet=2)


def _swap_in(new: Path, folder: Path, *, old: Path) -> None:
    """Move `folder` to `old` and `new` to `folder`. If that fails, put the old one back."""
    if folder.exists():
        folder.rename(old)
    try:
        new.rename(folder)
    except BaseException:
        if old.exists():
            old.rename(folder)
        raise


def _skill_files(command: str) -> dict[str, bytes]:
    """Return each file's content by its path in the skill's folder. The examples in its documents use `command`."""
    files = {"scripts/memory.py": _LAUNCHER.encode(), "scripts/.gitignore": b"__pycache__/\n"}
    for name, content in package_files().items():
        files[f"scripts/project_memory/{name}"] = content
    for name in resources.names("skill"):
        source = resources.read("skill", name)
        # In an installed package, SKILL.md has SOURCE_SUFFIX after its name. See `package_files`.
        files[name.removesuffix(resources.SOURCE_SUFFIX)] = source.replace(IN_EXAMPLES.encode(), command.encode())
    return files


def package_files() -> dict[str, bytes]:
    """Return the content of each file of an installed package, by its path in the package.

    Unlike in a checkout, the migrations and the skill's documents are inside the package.
    """
    files = {
        name: resources.read(_WHOLE_PACKAGE, name) for name in resources.names(_WHOLE_PACKAGE) if ".pyc" not in name
    }
    for folder in resources.BUNDLED:
        for name in resources.names(folder):
            files[f"{folder}/{name}"] = resources.read(folder, name)
    if _SKILL_SOURCE in files:  # Rename this copy of SKILL.md, or a host would discover it as a second skill.
        files[_SKILL_SOURCE + resources.SOURCE_SUFFIX] = files.pop(_SKILL_SOURCE)
    return files


def uninstall(target: Path) -> bool:
    """Remove what was installed, and return whether there was anything."""
    if not (target / invocation.MANIFEST).exists():
        return False
    _remove_installed(target.resolve())
    return True


def _remove_installed(folder: Path) -> None:
    """Remove the files that the manifest lists, their bytecode, and the folders that this leaves empty."""
    manifest = folder / invocation.MANIFEST
    installed_names = json.loads(manifest.read_text(encoding="utf-8"))["files"] if manifest.exists() else []
    subfolders: set[Path] = set()
    for name in [*installed_names, invocation.MANIFEST]:
        if ".." in name or os.path.isabs(name):  # It would be outside the folder.
            continue
        (folder / name).unlink(missing_ok=True)
        subfolders.update(folder / parent for parent in Path(name).parents)
    for subfolder in sorted(subfolders, reverse=True):  # The deepest first.
        shutil.rmtree(subfolder / "__pycache__", ignore_errors=True)
        if subfolder.is_dir() and not any(subfolder.iterdir()):
            subfolder.rmdir()
