"""Saves an export or a digest, and logs where it went, so that `erase` can warn of that copy.

An export is the whole history as JSON Lines. A digest is a Markdown page of what is in force.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from typing import BinaryIO

from project_memory.files import read_bytes, write_private
from project_memory.store.backups import note_copy
from project_memory.store.copies import NewFile
from project_memory.store.memory import Memory
from project_memory.sync.export import Export

_LINES_SEARCHED_FOR_MARKER = 3


def save_history(memory: Memory, path: str, progress: Callable[[int, int], None] | None = None) -> None:
    """Write the whole history to a new file."""
    _write_new_file(path, Export(memory).chunks(progress))
    note_copy(memory, "export", path)


def stream_history(memory: Memory, output: BinaryIO, progress: Callable[[int, int], None] | None = None) -> None:
    output.writelines(Export(memory).chunks(progress))
    note_copy(memory, "export", "an export to standard output")  # There is no path, so these words are logged instead.


def save_digest(memory: Memory, path: str, digest: str) -> None:
    """Write a digest to a new file, or over an earlier digest. Any other existing file is refused.

    Every digest starts with the same marker line. A file counts as a digest if that line is among its first few.
    """
    content = digest.encode()
    marker = content.splitlines()[0]
    is_earlier_digest = os.path.isfile(path) and marker in read_bytes(path).splitlines()[:_LINES_SEARCHED_FOR_MARKER]
    if is_earlier_digest:
        write_private(path, content)
    else:
        _write_new_file(path, [content])
    note_copy(memory, "export", path)  # A digest is logged among the exports.


def _write_new_file(path: str, chunks: Iterable[bytes]) -> None:
    with NewFile(path) as temporary_path, open(temporary_path, "wb") as file:
        file.writelines(chunks)
