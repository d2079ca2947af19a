#!/usr/bin/env python3
"""Runs every check, in an environment of pinned tools that it makes under .dev/. Arguments go to pytest.

The tests run on the Python that runs this. mypy and import-linter need 3.11, and are left out before that.
"""

from __future__ import annotations

import os
import shutil
import sqlite3
import subprocess
import sys
import venv
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
REQUIREMENTS = ROOT / "tools" / "requirements.txt"
HOSTS = ("@anthropic-ai/claude-code@2.1.358", "@openai/codex@0.177.3")


def once(folder: Path, wanted: str, make: Callable[[], object]) -> None:
    """Make a folder unless it was made from the same pins."""
    stamp = folder / "made-from.txt"
    if not stamp.exists() or stamp.read_text(encoding="utf-8") != wanted:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        print(f"== making {folder.relative_to(ROOT)}", flush=True)
        make()
        stamp.write_text(wanted, encoding="utf-8")


def tools() -> Path:
    """The folder of the environment's programs."""
    folder = ROOT / ".dev" / f"python-{sys.version_info[0]}.{sys.version_info[1]}"
    programs = folder / ("Scripts" if os.name == "nt" else "bin")

    def make() -> None:
        venv.create(folder, with_pip=True, symlinks=os.name != "nt")
        subprocess.run([programs / "python", "-m", "pip", "install", "--quiet", "-r", REQUIREMENTS], check=True)

    once(folder, f"{sys.base_prefix}\n{REQUIREMENTS.read_text(encoding='utf-8')}", make)
    return programs


def install_hosts() -> None:
    folder, npm = ROOT / ".dev" / "hosts", shutil.which("npm")
    if npm and os.name != "nt":
        command = [npm, "install", "--prefix", str(folder), "--no-audit", "--no-fund", "--loglevel=error", *HOSTS]
        once(folder, " ".join(HOSTS), lambda: subprocess.run(command, check=True))


def main() -> int:
    programs = tools()
    install_hosts()
    env = {**os.environ, "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}", "PYTHONPATH": str(ROOT / "scripts")}
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    checks = [["ruff", "check"], ["ruff", "format", "--check"]]
    checks += [["mypy"], ["lint-imports", "--no-cache"]] if sys.version_info[:2] >= (3, 11) else []
    checks += [["pytest", "-q", "-n", "auto", *sys.argv[1:]]]
    failed = []
    for program, *arguments in checks:
        print(
            f"== {' '.join([program, *arguments])} (Python {sys.version.split()[0]}, SQLite {sqlite3.sqlite_version})",
            flush=True,
        )
        if subprocess.run([str(programs / program), *arguments], cwd=ROOT, env=env).returncode:
            failed.append(program)
    if failed:
        print(f"== failed: {', '.join(failed)}")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
