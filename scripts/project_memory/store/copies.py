"""Copies a memory's file, and checks the copy. An existing file is never overwritten."""

from __future__ import annotations

import os
import time
from collections.abc import Callable

from project_memory.files import private_opener, remove_file
from project_memory.model import times
from project_memory.model.durations import SECOND
from project_memory.model.errors import Damaged, Refused
from project_memory.store.connection import connect, scalar

_PAGES_PER_STEP = 4096


def fresh_name(folder: str, prefix: str) -> str:
    """Return a path for a new copy, such as FOLDER/memory-20260331T140000Z-3fa9.sqlite. The last part is random."""
    stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(times.now() // SECOND))
    return os.path.join(folder, f"{prefix}{stamp}-{os.urandom(2).hex()}.sqlite")


def copy_file(source: str, path: str, progress: Callable[[int, int], None] | None = None) -> None:
    """Copy the memory at `source` to the new file `path`, and keep the copy only if it passes SQLite's check.

    The check runs on the copy, so that the source is locked only while its pages are read. `progress` is called with
    the number of pages copied and their total.
    """
    with NewFile(path) as partial:
        copy_pages(source, partial, progress)
        copy = connect(partial)
        try:
            verdict = scalar(copy, "PRAGMA integrity_check(1)")  # Stops at the first fault.
        finally:
            copy.close()
        if verdict != "ok":
            raise Damaged(f"{source} is damaged ({' '.join(verdict.split())}), so no copy was kept")


def copy_pages(source: str, empty_file: str, progress: Callable[[int, int], None] | None = None) -> None:
    """Copy a memory into an empty file, without checking it."""

    def report(_status: int, remaining: int, total: int) -> None:
        if progress:
            progress(total - remaining, total)

    original = connect(source)
    copy = connect(empty_file)
    try:
        # A copy that is interrupted is of no use anyway, so it needs no protection against crashes.
        copy.execute("PRAGMA journal_mode = OFF")
        copy.execute("PRAGMA synchronous = OFF")
        # The SELECT is only there to take a shared lock, which the transaction then holds. Without the lock, the backup
        # would start over whenever another process wrote.
        original.execute("BEGIN")
        original.execute("SELECT count(*) FROM sqlite_master").fetchone()
        original.backup(copy, pages=_PAGES_PER_STEP, progress=report)
    finally:
        original.close()
        copy.close()


class NewFile:
    """A context manager that creates the file `path` completely or not at all, and never overwrites one.

    It gives the path of an empty temporary file, which only this user can read. If the block ends without an error,
    that file gets the name `path`.
    """

    def __init__(self, path: str) -> None:
        self.path = path
        self.partial = f"{path}.{os.getpid()}.partial"

    def __enter__(self) -> str:
        if os.path.lexists(self.path):
            raise self._already_exists()
        os.makedirs(os.path.dirname(self.path), 0o700, exist_ok=True)
        open(self.partial, "wb", opener=private_opener).close()
        return self.partial

    def __exit__(self, error_type: object, *_: object) -> None:
        try:
            if not error_type:
                with open(self.partial, "rb+") as file:
                    os.fsync(file.fileno())
                self._move_into_place()
        finally:
            remove_file(self.partial)

    def _move_into_place(self) -> None:
        try:
            # Unlike a rename, a hard link fails if the name is taken.
            os.link(self.partial, self.path)
        except OSError:  # The name is taken, or the file system has no hard links.
            if os.path.lexists(self.path):
                raise self._already_exists() from None
            os.rename(self.partial, self.path)

    def _already_exists(self) -> Refused:
        return Refused(f"{self.path} already exists, and is never overwritten", "choose another name")
