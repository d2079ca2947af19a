"""Looks through the working tree for cited lines that have left their file.

A citation keeps hashes of lines, and not their text. The search finds an unchanged copy by the anchor, which is the
longest cited line. It finds an edited copy by the landmarks, which are a few lines that occurred only once in the file.
"""

from __future__ import annotations

import os
from collections import namedtuple
from itertools import islice

from project_memory.citations import locating
from project_memory.citations.citation import MOVED, Citation, Place
from project_memory.citations.listing import files_of
from project_memory.citations.source_file import SourceFile
from project_memory.citations.tree import Tree
from project_memory.files import read_bytes

Limits = namedtuple("Limits", ["files", "bytes"])  # The most files that a search lists, and the most bytes it reads.

IN_A_COMMAND = Limits(files=100_000, bytes=64 * 1024 * 1024)
IN_A_HOOK = Limits(files=3000, bytes=512 * 1024)
_LARGEST_SEARCHED = 1024 * 1024  # In bytes. A larger file is not read.
_LEAST_LANDMARKS = 3  # Edited lines are recognised in another file only if this many of their landmarks are there.
_UTF16_BYTE_ORDER_MARKS = (b"\xff\xfe", b"\xfe\xff")


def changed_at(status: os.stat_result) -> int:
    """Return when a file was last written or renamed, in nanoseconds. A rename changes ctime but not mtime."""
    return max(status.st_mtime_ns, status.st_ctime_ns)


class Search:
    """One search of the tree, which reads each file at most once for any number of citations.

    Files are read newest first, so the limits leave out the oldest.
    """

    def __init__(self, tree: Tree, limits: Limits) -> None:
        self._tree = tree
        listed = list(islice(files_of(tree), limits.files))
        self.paths = [path for path, _ in listed]
        self.newest_change = max((changed_at(status) for _, status in listed), default=0)
        self.is_complete = len(listed) < limits.files  # False once a limit has left a file out.
        # Oldest first, so that `pop` takes the newest.
        self._unread = sorted(
            (changed_at(status), status.st_size, path) for path, status in listed if status.st_size <= _LARGEST_SEARCHED
        )
        self._bytes_left = limits.bytes
        self._files_by_hash: dict[int, list[SourceFile]] = {}  # For each line's hash, the files that have the line.

    def _read_files(self, changed_since: int) -> None:
        """Read and index the files that changed at or after this time, as far as the limit allows."""
        while self._unread:
            change_time, size, path = self._unread[-1]
            if change_time < changed_since:
                return
            if size > self._bytes_left:
                self.is_complete = False
                return
            self._unread.pop()
            content = read_bytes(self._tree.absolute(path))
            if not _is_binary(content):
                self._bytes_left -= size
                file = SourceFile(path, content)
                for hash in set(file.hashes):
                    self._files_by_hash.setdefault(hash, []).append(file)

    def copies(self, citation: Citation, changed_since: int = 0) -> list[Place]:
        """Return one place for each file that has the cited lines unchanged. The file most like the cited one is first.

        This call reads only the files that changed at or after `changed_since`. It still searches any older ones that
        an earlier call has read.
        """
        self._read_files(changed_since)
        files_with_anchor = self._files_by_hash.get(citation.anchor_hash, [])
        # `starts_of` lists the places in a file at which all the cited lines occur in a row.
        files = [file for file in files_with_anchor if file.starts_of(citation)]
        files.sort(key=lambda file: _likeness(citation, file), reverse=True)
        places = [locating.unchanged_place(citation, file) for file in files]
        return [place._replace(state=MOVED) for place in places if place]

    def changed_copy(self, citation: Citation) -> Place | None:
        """Look for the cited lines in edited form, in the files read so far that have the cited file's extension."""
        files_with_a_landmark = set()
        for hash in citation.inner_landmarks.values():  # The landmarks among the cited lines, and not around them.
            files_with_a_landmark.update(self._files_by_hash.get(hash, []))
        candidates = [
            file
            for file in files_with_a_landmark
            if _extension(file.path) == _extension(citation.path)
            and len(locating.surviving_landmarks(citation, file)) >= _LEAST_LANDMARKS
        ]
        if not candidates:
            return None
        likeliest = max(candidates, key=lambda file: _likeness(citation, file))
        return locating.changed_place(citation, likeliest)


def _likeness(citation: Citation, file: SourceFile) -> tuple[bool, int, bool, str]:
    """Return a sort key that is greater the more a file resembles the cited one. The path only breaks ties."""
    has_same_extension = _extension(file.path) == _extension(citation.path)
    landmarks_in_file = [hash for hash in citation.landmarks.values() if hash in file.hashes]
    has_same_name = os.path.basename(file.path) == os.path.basename(citation.path)
    return has_same_extension, len(landmarks_in_file), has_same_name, file.path


def _extension(path: str) -> str:
    _, extension = os.path.splitext(path)
    return extension


def _is_binary(content: bytes) -> bool:
    return b"\0" in content and not content.startswith(_UTF16_BYTE_ORDER_MARKS)  # UTF-16 text has zero bytes too.
