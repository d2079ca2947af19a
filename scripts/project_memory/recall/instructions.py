"""Tells whether an imported note still stands in the instruction file that it came from, such as CLAUDE.md."""

from __future__ import annotations

import os
import re

from project_memory import hosts
from project_memory.files import read_bytes
from project_memory.model.records import Node
from project_memory.model.text import words
from project_memory.store.location import Location

# A note's text may not stand in its file in one piece, so it is split at these separators:
# - ": ", since the import puts the heading in front of a note, as in "Testing: use pytest"
# - a line break
# - a mask such as "[redacted password]"
_PART_SEPARATORS = r": |\n|\[redacted [^\]]*\]"


class InstructionFiles:
    """The instruction files in this checkout. If a `host` is given, `is_loaded` considers only that host's files."""

    def __init__(self, location: Location, host: str = "") -> None:
        if location.checkout:
            self._root = location.checkout.root
        else:
            self._root = location.project or ""
        self._host = host
        self._words_by_file: dict[str, str] = {}  # A cache for `_words_of`.
        self._host_loads_file: dict[tuple[str, str], bool] = {}  # By file and host.

    def is_loaded(self, entry: Node) -> bool:
        """Whether the host already gives the agent this note, as part of an instruction file."""
        return self._is_from_instructions(entry, self._host) and self._is_still_in_file(entry)

    def was_deleted(self, entry: Node) -> bool:
        """Whether the note came from an instruction file, and is no longer there."""
        return self._is_from_instructions(entry) and not self._is_still_in_file(entry)

    def _is_from_instructions(self, entry: Node, host: str = "") -> bool:
        """Whether the entry's source is a file that `host` loads, or without a `host`, that any host loads."""
        source = entry.source
        if not (source and entry.is_entry and self._root):
            return False
        if (source, host) not in self._host_loads_file:
            names = [host] if host else hosts.NAMES
            self._host_loads_file[source, host] = any(
                hosts.by_name(name).loads_as_instructions(source, self._root) for name in names
            )
        return self._host_loads_file[source, host]

    def _is_still_in_file(self, entry: Node) -> bool:
        """Whether the file still has each part of the note. Only words are compared, and not wrapping or markup."""
        file_words = self._words_of(entry.source or "")
        parts = [words(part) for part in re.split(_PART_SEPARATORS, entry.text)]
        phrases = [" ".join(part) for part in parts if part]
        return all(f" {phrase} " in file_words for phrase in phrases)

    def _words_of(self, source: str) -> str:
        """Return a file's words with a space on both sides of each, so that `in` matches only whole words."""
        if source not in self._words_by_file:
            from project_memory.model.decoding import decode  # Loaded late, since most briefs read no such file.

            text, _ = decode(read_bytes(os.path.join(self._root, os.path.expanduser(source))))
            self._words_by_file[source] = f" {' '.join(words(text))} "
        return self._words_by_file[source]
