#!/usr/bin/env python3
"""Runs every check, in an environment of pinned tools that it makes under .dev/. Arguments go to pytest.

With --slow-hosts it also installs Gemini CLI, Copilot CLI and OpenCode, and runs the tests that need them.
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
SLOW_HOSTS = ("@google/gemini-cli@0.72.0", "@github/copilot@1.0.102", "opencode-ai@1.19.5")


def make_if_stale(folder: Path, pins: str, make: Callable[[], object]) -> None:
    """Empty the folder and call `make` to fill it, unless it was last filled with the versions in `pins`."""
    stamp = folder / "made-from.txt"
    if not stamp.exists() or stamp.read_text(encoding="utf-8") != pins:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        print(f"== making {folder.relative_to(ROOT)}", flush=True)
        make()
        stamp.write_text(pins, encoding="utf-8")


def install_tools() -> Path:
    """Install the pinned tools, and return the folder of their programs."""
    folder = ROOT / ".dev" / f"python-{sys.version_info.major}.{sys.version_info.minor}"
    programs = folder / ("Scripts" if os.name == "nt" else "bin")

    def make() -> None:
        venv.create(folder, with_pip=True, symlinks=os.name != "nt")
        subprocess.run([programs / "python", "-m", "pip", "install", "--quiet", "-r", REQUIREMENTS], check=True)

    make_if_stale(folder, f"{sys.base_prefix}\n{REQUIREMENTS.read_text(encoding='utf-8')}", make)
    return programs


def install_hosts(folder: Path, packages: tuple[str, ...], *options: str) -> None:
    """Install agent hosts with npm, for the tests that drive them. On Windows, or without npm, do nothing."""
    npm = shutil.which("npm")
    if npm and os.name != "nt":
        command = [npm, "install", "--prefix", str(folder), "--no-audit", "--no-fund", "--loglevel=error", *options]
        make_if_stale(folder, " ".join(packages), lambda: subprocess.run([*command, *packages], check=True))


def main() -> int:
    programs = install_tools()
    install_hosts(ROOT / ".dev" / "hosts", HOSTS)
    if "--slow-hosts" in sys.argv:
        install_hosts(ROOT / ".dev" / "more-hosts", SLOW_HOSTS, "--ignore-scripts")
    env = {**os.environ, "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}", "PYTHONPATH": str(ROOT / "scripts")}
    env.pop("PYTHONDONTWRITEBYTECODE", None)  # The tests start many processes, which would each compile the program.
    checks = [["ruff", "check"], ["ruff", "format", "--check"]]
    if sys.version_info[:2] >= (3, 11):
        checks += [["mypy"], ["lint-imports", "--no-cache"]]
    checks += [["pytest", "-q", "-n", "auto", *sys.argv[1:]]]
    versions = f"Python {sys.version.split()[0]}, SQLite {sqlite3.sqlite_version}"
    failed = []
    for program, *arguments in checks:
        print(f"== {' '.join([program, *arguments])} ({versions})", flush=True)
        result = subprocess.run([str(programs / program), *arguments], cwd=ROOT, env=env)
        if result.returncode != 0:
            failed.append(program)
    if failed:
        print(f"== failed: {', '.join(failed)}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
