"""Which instruction files Claude Code reads."""

from __future__ import annotations

import os

from project_memory.files import read_bytes

OWN_INSTRUCTION_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_IMPORTS_OF_AGENTS_FILE = (b"@AGENTS.md", b"@./AGENTS.md", b"@../AGENTS.md")


def reads_agents_file(folder: str) -> bool:
    """Whether Claude Code reads the AGENTS.md in this folder.

    It does if the folder has none of Claude Code's own instruction files, or if one of those imports AGENTS.md.
    """
    paths = (os.path.join(folder, name) for name in OWN_INSTRUCTION_FILES)
    own_texts = [read_bytes(path) for path in paths if os.path.exists(path)]
    return not own_texts or any(_imports_agents_file(text) for text in own_texts)


def _imports_agents_file(text: bytes) -> bool:
    return any(spelling in text for spelling in _IMPORTS_OF_AGENTS_FILE)
