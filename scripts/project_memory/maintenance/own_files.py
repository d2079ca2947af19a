"""Sorts the files in the memory's folders into the program's and the user's, and searches files for erased text."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable

from project_memory.files import read_bytes
from project_memory.maintenance import copies
from project_memory.model.text import fold
from project_memory.store import removed
from project_memory.store.location import Location

_NAME_OF_A_COPY = (
    r"-\d{8}T\d{6}Z-[0-9a-f]{4}\.sqlite"  # A backup, such as x-20260615T120000Z-3fa9.sqlite. More may follow, like .gz.
    r"|\.sqlite-journal$"  # The journal of a memory.
    r"|\.partial(-journal)?$"  # A file that was left half written.
)
# An export has the first of these near its start, and the viewer's page has the second.
_MARKS_OF_COPIES = (b'{"format": "project-memory"', b'content="project-memory view"')
_START_LENGTH = 256  # How many bytes at a file's start are read to recognise its format.
_APPLICATION_ID_AT = 68  # Where an SQLite file's header has the id of its application. A memory's is "PMEM".


class FilesInReach:
    """The paths of the files in the memory's folders, in two lists.

    `program_files` are backups, scratch files and other copies. `user_files` are all the rest.
    """

    def __init__(self, location: Location) -> None:
        self.program_files: list[str] = []
        self.user_files: list[str] = []
        # The `erased.digests` files go in neither list. They tell imports what was erased, so an erasure keeps them.
        digest_files = removed.paths(location)
        for path in copies.within_reach(location):
            if copies.is_scratch(location, path) or _is_a_copy(path):
                self.program_files.append(path)
            elif path not in digest_files:
                self.user_files.append(path)


def _is_a_copy(path: str) -> bool:
    """Whether a file's name or first bytes show that the program made it as a copy of a memory."""
    if re.search(_NAME_OF_A_COPY, os.path.basename(path)):
        return True
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with open(path, "rb") as file:
        start = file.read(_START_LENGTH)
    is_memory = start.startswith(b"SQLite format 3") and start[_APPLICATION_ID_AT:].startswith(b"PMEM")
    return is_memory or any(mark in start for mark in _MARKS_OF_COPIES)


def holding(paths: Iterable[str], texts: Iterable[str]) -> list[str]:
    """Return the files that hold any of the texts, either plain or escaped as in JSON. Ignore case and spacing."""
    spellings: set[str] = set()
    for text in texts:
        json_spelling = json.dumps(text)[1:-1]  # Without the quotation marks.
        spellings.update((_comparable(text), _comparable(json_spelling)))
    return [path for path in paths if os.path.isfile(path) and _holds_any(path, spellings)]


def _holds_any(path: str, spellings: set[str]) -> bool:
    content = read_bytes(path)
    for encoding in ("utf-8", "utf-16", "cp1252"):
        text = _comparable(content.decode(encoding, "replace"))
        if any(spelling in text for spelling in spellings):
            return True
    return False


def _comparable(text: str) -> str:
    return fold(" ".join(text.split()))
