"""Finds this project's transcripts, and remembers how far each has been read."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from hashlib import sha256

from project_memory import hosts
from project_memory.files import write_private
from project_memory.hosts.paths import file_of
from project_memory.model.errors import Busy
from project_memory.store.checkout import find_checkout
from project_memory.store.connection import is_busy
from project_memory.store.location import Location, locate
from project_memory.store.memory import Memory

_BOOKMARKS = "transcript"  # The area of `memory.state` in which the bookmarks are stored.
_KEY_LENGTH = 10


@dataclass
class Bookmark:
    """How far one transcript has been read.

    A bookmark holds offsets into the transcript, and none of its text. The next scan reads again the lines it needs.
    """

    path: str
    position: int = 0  # How far it has been scanned.
    # The offsets of earlier lines that the next scan must read again. They belong to episodes that have not ended, to
    # calls with no result yet, and to the last commands that succeeded.
    carried: list[int] = field(default_factory=list)
    reflected: int = 0  # How far it has been reflected on.
    used: list[int] = field(default_factory=list)  # The ids of the skills that the turn in progress has used.

    @property
    def key(self) -> str:
        return sha256(os.fsencode(self.path)).hexdigest()[:_KEY_LENGTH]

    def save(self, memory: Memory) -> None:
        memory.state.put(_BOOKMARKS, self.key, json.dumps(asdict(self)))


def bookmark_for(memory: Memory, path: str) -> Bookmark:
    """Return the transcript's stored bookmark, or a blank one if there is none or it is past the transcript's end."""
    blank = Bookmark(os.path.realpath(path))
    stored = bookmark_keyed(memory, blank.key)
    if stored and stored.position <= hosts.transcript_size(path):
        return stored
    return blank


def bookmark_keyed(memory: Memory, key: str) -> Bookmark | None:
    stored = memory.state.get(_BOOKMARKS, key)
    return Bookmark(**json.loads(stored)) if stored else None


@contextmanager
def exclusive(location: Location, job: str, wait: float) -> Iterator[None]:
    """Let one process at a time do a job. Raises `Busy` after `wait` seconds.

    SQLite's lock on an empty file works on every system, and ends with the process that holds it.
    """
    path = os.path.join(location.make_folder(), f"{job}.lock")
    if not os.path.exists(path):
        write_private(path, b"", append=True)  # Appending never replaces a file that another process has just locked.
    lock = sqlite3.connect(path, timeout=wait, isolation_level=None)
    try:
        try:
            lock.execute("PRAGMA journal_mode = OFF")  # Nothing is written, so no journal file is needed.
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if not is_busy(error):
                raise
            raise Busy(f"another {job} is still running", "run the command again later") from None
        yield
    finally:
        lock.close()


def backlog(location: Location) -> list[str]:
    """Return the paths of the project's past transcripts, oldest first.

    Each is followed by the transcripts of its subagents. A transcript counts as the project's if its session's working
    folder belongs to the project.
    """
    paths = hosts.possible_transcripts(_roots(location))
    transcripts = [hosts.open_transcript(path) for path in paths if os.access(file_of(path), os.R_OK)]
    ours = [transcript for transcript in transcripts if transcript.cwd and _belongs(transcript.cwd, location)]
    ours.sort(key=lambda transcript: (transcript.started, transcript.path))
    return [path for transcript in ours for path in hosts.with_subagents(transcript.path)]


def _roots(location: Location) -> list[str]:
    """The project's folder and its linked worktrees."""
    if location.project:
        main_folder = location.project
    elif location.checkout:
        main_folder = location.checkout.main
    else:
        main_folder = os.getcwd()
    checkout = location.checkout
    if not checkout or checkout.main != main_folder:  # This process may be running outside the project's repository.
        checkout = find_checkout(main_folder)
    if not checkout:
        return [main_folder]
    return [main_folder, *checkout.linked_worktrees()]


def _belongs(cwd: str, location: Location) -> bool:
    """Whether work in `cwd` is work on this project. A repository or memory nested in it is another project."""
    cwd = os.path.realpath(cwd)
    is_inside = any((cwd + os.sep).startswith(root + os.sep) for root in _roots(location))
    if not is_inside:
        return False
    if not location.project:  # The memory is in no project's folder, so a search from `cwd` might not find it.
        return True
    return locate(cwd).path == location.path  # A command run in `cwd` would use this memory, and not a nested one.
