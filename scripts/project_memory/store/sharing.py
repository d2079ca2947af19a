"""This copy's bookkeeping for sharing with a team: which writes are private or pending, and which records are shared.

A write is named here by its uid, which is the same in every copy. A record's place is its position in its write.
"""

from __future__ import annotations

import sqlite3
from collections import namedtuple
from collections.abc import Iterable

from project_memory.store.connection import scalar

# The marks that a write can have.
PRIVATE = "private"  # The write stays in this copy.
PENDING = "pending"  # The write is still to be published.

# The table `state` keeps values by area and name. TEAM is an area, and the constants below it are names in that area.
TEAM = "team"
UNATTENDED = "unattended"  # Set if hooks built this copy, and no person has joined the team in it.
HAS_MERGED = "merged"  # Set once this copy has shared records, or has merged another copy's writes.
STAMP = "stamp"  # A fingerprint of the default branch and `.memory-team/` at the last sync, to detect changes.
RETRY_AT = "retry_at"  # When to sync again, because a team file that was dated in the future can then be taken in.
NEWS = "news"  # The uids of the writes that were taken in since the last brief, separated by spaces.
ON_BRANCH = "on_branch"  # How many of the team's files are only on the branch that is checked out.
HELD_BACK = "held_back"  # How many of the team's files could not be taken in.


class KnownFile(namedtuple("KnownFile", ["name", "write", "places", "erasures"])):
    """A file of `.memory-team/` that this copy has published or taken in: a row of the table `team_files`."""

    __slots__ = ()
    name: str
    write: str  # The uid of the write whose records the file holds.
    places: frozenset[int]  # Which of that write's records it holds.
    erasures: int  # How many erasures the memory had when the file was last checked for erased content.


def mark(db: sqlite3.Connection, write: str, mark: str) -> None:
    db.execute("INSERT OR IGNORE INTO write_marks (mark, write) VALUES (?, ?)", (mark, write))


def marked(db: sqlite3.Connection, mark: str) -> set[str]:
    """Return the uids of the writes that have the mark."""
    return {write for (write,) in db.execute("SELECT write FROM write_marks WHERE mark = ?", (mark,))}


def has_pending(db: sqlite3.Connection) -> bool:
    return bool(scalar(db, "SELECT 1 FROM write_marks WHERE mark = ?", PENDING))


def clear_pending(db: sqlite3.Connection) -> None:
    db.execute("DELETE FROM write_marks WHERE mark = ?", (PENDING,))


def add_file(db: sqlite3.Connection, name: str, write: str, places: Iterable[int], erasures: int = 0) -> None:
    db.execute(
        "INSERT OR IGNORE INTO team_files (name, write, places, erasures) VALUES (?, ?, ?, ?)",
        (name, write, _format_places(places), erasures),
    )


def file_names(db: sqlite3.Connection) -> set[str]:
    return {name for (name,) in db.execute("SELECT name FROM team_files")}


def has_files(db: sqlite3.Connection) -> bool:
    return bool(scalar(db, "SELECT 1 FROM team_files LIMIT 1"))


def files_of(db: sqlite3.Connection, write: str) -> list[KnownFile]:
    return _files(db, "write = ?", write)


def files_unchecked(db: sqlite3.Connection, erasures: int) -> list[KnownFile]:
    """Return the files not checked for erased content since the last erasure. `erasures` is how many there now are."""
    return _files(db, "erasures < ?", erasures)


def note_checked(db: sqlite3.Connection, name: str, erasures: int) -> None:
    db.execute("UPDATE team_files SET erasures = ? WHERE name = ?", (erasures, name))


def _files(db: sqlite3.Connection, condition: str, parameter: object) -> list[KnownFile]:
    sql = f"SELECT name, write, places, erasures FROM team_files WHERE {condition} ORDER BY name"
    rows = db.execute(sql, (parameter,))
    return [KnownFile(name, write, _parse_places(places), erasures) for name, write, places, erasures in rows]


def _format_places(places: Iterable[int]) -> str:
    """Write places as the table stores them: 1, 2, 3 and 7 become "1-3 7-7"."""
    return " ".join(f"{run.start}-{run.stop - 1}" for run in runs(places))


def _parse_places(listed: str) -> frozenset[int]:
    places: set[int] = set()
    for run in listed.split():
        first, last = run.split("-")
        places.update(range(int(first), int(last) + 1))
    return frozenset(places)


def runs(numbers: Iterable[int]) -> list[range]:
    """Group numbers into sorted ranges of consecutive ones: 1, 2, 3 and 7 give [range(1, 4), range(7, 8)]."""
    ranges: list[range] = []
    for number in sorted(numbers):
        if ranges and ranges[-1].stop == number:
            ranges[-1] = range(ranges[-1].start, number + 1)
        else:
            ranges.append(range(number, number + 1))
    return ranges


class SharedRecords:
    """The ids of the records that are in the team's files, for tests like `id in shared`.

    Answers are cached, so make a new instance after files are added or a merge has changed ids.
    """

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self._places: dict[str, frozenset[int]] = {}

    def places(self, write: str) -> frozenset[int]:
        """Return the places of those records of a write that are in any of the team's files."""
        if write not in self._places:
            self._places[write] = frozenset().union(*(file.places for file in files_of(self.db, write)))
        return self._places[write]

    def __contains__(self, id: object) -> bool:
        """Whether the record with this id is shared. For the id of a write, whether any of its records is."""
        assert isinstance(id, int)
        # Writes and records share one sequence of ids, in which each write comes just before its records.
        write_id, uid = self.db.execute("SELECT id, uid FROM writes WHERE id <= ? ORDER BY id DESC", (id,)).fetchone()
        places = self.places(uid)
        if id == write_id:
            return bool(places)
        place = id - write_id
        return place in places
