"""Holds a file's lines in the form that citations compare, and makes a citation's fingerprint from them.

A fingerprint has three parts, which `Citation` describes in full:
- The digest is a checksum of all the cited lines.
- The anchor is the longest cited line. A search for the citation looks for this line's hash.
- The landmarks are a few lines, in or near the cited ones, that occur only once in the file.
"""

from __future__ import annotations

import os
from binascii import crc32
from bisect import bisect_left, bisect_right
from collections import Counter

from project_memory.citations.citation import Citation, Place
from project_memory.citations.tree import Tree
from project_memory.files import read_bytes
from project_memory.model.decoding import decode

LARGEST_FILE = 8 * 1024 * 1024
EDGE = 0  # The hash that stands for the start or the end of the file, as a landmark.
_HASH_MASK = 0xFFFFFF  # A line's hash is the low 24 bits of its CRC-32.
_LANDMARKS_AT_EACH_END = 3
_FURTHEST_NEIGHBOUR = 8  # How many lines before and after the cited ones are searched for a landmark.
_MOST_COMPARED = 1000  # The most places in one file that are compared with a citation. Only repetitive files have more.


class SourceFile:
    """The lines of one file.

    `lines` holds those that are not blank, stripped. An index is a position in that list, and `line_numbers[index]` is
    the same line's number in the file.
    """

    def __init__(self, path: str, content: bytes) -> None:
        self.path = path
        text, _ = decode(content)
        # The lines are kept as UTF-8, so that their hashes do not depend on the file's encoding.
        stripped = [line.strip() for line in text.encode().splitlines()]
        self.length = len(stripped)  # In lines, including the blank ones.
        self.lines = [line for line in stripped if line]
        self.line_numbers = [number for number, line in enumerate(stripped, 1) if line]
        self.hashes = [crc32(line) & _HASH_MASK for line in self.lines]
        self.hash_counts = Counter(self.hashes)

    def digest(self, start: int, count: int) -> int:
        return crc32(b"\n".join(self.lines[start : start + count]))

    def indexes_of(self, hash: int) -> list[int]:
        indexes = []
        search_from = 0
        for _ in range(self.hash_counts[hash]):
            index = self.hashes.index(hash, search_from)
            indexes.append(index)
            search_from = index + 1
        return indexes

    def starts_of(self, citation: Citation) -> list[int]:
        """Return each index at which the cited lines start, unchanged.

        If a whole file was cited, this file must have those lines and no others.
        """
        if citation.is_whole_file:
            starts = [0] if len(self.lines) == citation.count else []
        else:
            starts = [index - citation.anchor_offset for index in self.indexes_of(citation.anchor_hash)]
        starts = [start for start in starts if 0 <= start <= len(self.lines) - citation.count]
        if len(starts) > _MOST_COMPARED:
            # Keep those nearest to where the lines were cited.
            starts.sort(key=lambda start: abs(self.line_numbers[start] - citation.first))
            starts = starts[:_MOST_COMPARED]
        return [start for start in starts if self.digest(start, citation.count) == citation.digest]

    def whole_place(self, state: str) -> Place:
        return Place(self.path, first=1, last=max(self.length, 1), state=state, is_whole_file=True)

    def place(self, citation: Citation, indexes: range, state: str) -> Place:
        """Return the place of the lines at these indexes, widened by the blank lines that were cited around them."""
        first = max(self.line_numbers[indexes[0]] - citation.blank_before, 1)
        last = min(self.line_numbers[indexes[-1]] + citation.blank_after, self.length)
        return Place(self.path, first, last, state, is_whole_file=False)

    def cite(self, first: int, last: int) -> Citation:
        """Return the citation of the line numbers `first` to `last`, with its fingerprint."""
        citation = Citation(self.path, first, last)
        start = bisect_left(self.line_numbers, first)
        stop = bisect_right(self.line_numbers, last)
        if start == stop:  # All the lines are blank.
            return citation
        citation.count = stop - start
        citation.digest = self.digest(start, citation.count)
        citation.blank_before = self.line_numbers[start] - first
        citation.blank_after = last - self.line_numbers[stop - 1]
        longest = max(range(start, stop), key=lambda index: len(self.lines[index]))
        citation.anchor_offset = longest - start
        citation.anchor_hash = self.hashes[longest]
        citation.copies_in_file = len(self.starts_of(citation)) - 1  # Not counting the cited lines themselves.
        # A landmark's key is its offset from the first cited line that is not blank.
        citation.landmarks = {index - start: self._hash_at(index) for index in self._landmark_indexes(start, stop)}
        return citation

    def _landmark_indexes(self, start: int, stop: int) -> list[int]:
        """Choose the landmarks: the nearest unique line on each side, and the first and last few unique cited lines."""
        before = range(start - _FURTHEST_NEIGHBOUR, start)
        inside = range(start, stop)
        after = range(stop, stop + _FURTHEST_NEIGHBOUR)
        return [
            *self._first_unique(before[::-1], most=1),
            *self._first_unique(inside, most=_LANDMARKS_AT_EACH_END),
            *self._first_unique(inside[::-1], most=_LANDMARKS_AT_EACH_END),
            *self._first_unique(after, most=1),
        ]

    def _first_unique(self, indexes: range, most: int) -> list[int]:
        """Return the first `most` of the indexes whose line occurs only once, or that lie outside the file."""
        unique_indexes = []
        for index in indexes:
            hash = self._hash_at(index)
            if hash == EDGE or self.hash_counts[hash] == 1:
                unique_indexes.append(index)
            if len(unique_indexes) == most:
                break
        return unique_indexes

    def _hash_at(self, index: int) -> int:
        return self.hashes[index] if 0 <= index < len(self.hashes) else EDGE


def read_source(tree: Tree, path: str) -> SourceFile | None:
    """Read a file of the project. Return None if it is missing, is not an ordinary file, or is too large."""
    absolute = tree.absolute(path)
    if not os.path.isfile(absolute) or os.path.getsize(absolute) > LARGEST_FILE:
        return None
    return SourceFile(path, read_bytes(absolute))
