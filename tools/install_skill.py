#!/usr/bin/env python3
"""Installs the skill for Claude Code and Codex, by running the program's `install` command. See --help."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "scripts"))
    from project_memory.cli.main import main

    sys.argv.insert(1, "install")
    main()
