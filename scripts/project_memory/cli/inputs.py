"""Reads a command's files and standard input as text.

The encoding is the one that --encoding names. If it has to be guessed, a warning is added to `call.warnings`.
"""

from __future__ import annotations

from project_memory.cli.call import Call
from project_memory.model.decoding import TextFile, decode
from project_memory.model.vocabulary import MAX_FILE


def open_text(call: Call, path: str, *, limit: int = MAX_FILE) -> TextFile:
    """Open a file, or standard input if `path` is "-". `limit` is the most bytes that it may have."""
    file = TextFile(path, encoding=call.text("encoding"), limit=limit)
    call.warnings += file.encoding.warnings(file.name)
    return file


def piped_text(call: Call, piped: bytes) -> str:
    """Decode what was read from standard input."""
    text, encoding = decode(piped, call.text("encoding"))
    call.warnings += encoding.warnings("standard input")
    return text
