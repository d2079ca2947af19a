"""The working tree that citations are checked against.

A path here is relative to the project's folder and has forward slashes, unless it is called absolute.
"""

from __future__ import annotations

import os
from binascii import crc32

from project_memory.sessions.scratch import Scratch, checksum
from project_memory.store.checkout import find_checkout
from project_memory.store.location import Location


class Tree:
    """Answers questions about the project's files, and keeps caches about them in scratch files."""

    def __init__(self, location: Location) -> None:
        self.root = _root(location)
        self.checkout = find_checkout(self.root)
        self._scratch = Scratch(location)
        self._stamps: dict[str, str] = {}

    def absolute(self, path: str) -> str:
        return os.path.join(self.root, path)

    def relative(self, absolute: str) -> str | None:
        """Return an absolute path as relative to the project, or None if it is outside the project."""
        real = os.path.realpath(absolute)
        if not _is_within(real, self.root):
            return None
        return os.path.relpath(real, self.root).replace(os.sep, "/")

    def stamp(self, path: str) -> str:
        """Return a text that differs for each version of a file, or "" if there is no such file or folder.

        Each path is looked at only once in the life of a `Tree`.
        """
        if path not in self._stamps:
            try:
                status = os.stat(self.absolute(path))
                self._stamps[path] = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
            except (OSError, ValueError):
                self._stamps[path] = ""
        return self._stamps[path]

    def has(self, path: str) -> bool:
        return bool(self.stamp(path))

    def read_cache(self, name: str) -> bytes:
        """Return a cache's content, or no bytes if the cache is missing or damaged."""
        stored_crc, _, content = self._scratch.read(self._cache_file(name)).partition(b"\n")
        return content if stored_crc == b"%x" % crc32(content) else b""

    def write_cache(self, name: str, content: bytes) -> None:
        """Store a cache, after a first line that holds its CRC-32 in hexadecimal."""
        try:
            self._scratch.write(self._cache_file(name), b"%x\n%b" % (crc32(content), content))
        except OSError:  # In a read-only folder the work is done again next time.
            return

    def keep_cache(self, name: str) -> None:
        """Touch a cache's file, so that it is not deleted with the scratch files that have gone unused."""
        try:
            os.utime(os.path.join(self._scratch.folder, self._cache_file(name)))
        except OSError:  # The folder is read-only, so nothing is deleted from it either.
            return

    def _cache_file(self, name: str) -> str:
        """Return a cache's file name.

        It depends on `root`, since linked worktrees share a memory but not their files.
        """
        return f"tree-{checksum(self.root)}.{name}"


def is_relative(path: str) -> bool:
    """Whether a path stays inside the project: it is not empty, is not absolute, and has no ".." in it."""
    return bool(path) and not os.path.isabs(path) and ".." not in path.replace("\\", "/").split("/")


def folders_of(path: str) -> list[str]:
    """Return the folders that lead to a path: ["a/", "a/b/"] for "a/b/c"."""
    return [path[: index + 1] for index, character in enumerate(path) if character == "/"]


def _root(location: Location) -> str:
    """Return the project's folder. In a linked worktree, return the folder that corresponds to it there."""
    checkout = location.checkout
    project = location.project
    if not project:
        return checkout.root if checkout else os.path.realpath(os.getcwd())
    if not checkout or _is_within(project, checkout.root):
        return project
    if _is_within(project, checkout.main):  # The project is in the main worktree, and this is a linked one.
        path_in_checkout = os.path.relpath(project, checkout.main)
        return os.path.normpath(os.path.join(checkout.root, path_in_checkout))
    return project


def _is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(os.path.join(folder, ""))
