"""Reads and writes the table `merge_notes`, where a merge of two copies notes what it found or changed in a record.

A merge may store a record differently from how its author wrote it, for example under another key. With the notes, the
original can be worked out again. A note has a `record`, one of the kinds below, and for some kinds the id of an `other`
record or a `detail`.
"""

from __future__ import annotations

import sqlite3
from collections import namedtuple
from collections.abc import Iterable

from project_memory.store.connection import scalar

TWIN = "twin"  # The record duplicates the earlier record `other`, which is used in its place.
SUFFIXED = "suffixed"  # The record's key was given a suffix, because `other` has the same key.
# The record's key was numbered automatically, as in `refund:1`. If another node has the same key, that is no conflict.
AUTO_NUMBERED = "counted"
LATE = "late"  # The record belongs to a node that another copy had already voided.
CONCURRENT = "concurrent"  # The record's author had not seen `other`, an earlier change to the same event.
WRITTEN = "written"  # `detail` is a JSON object of the original values of the fields that the merge changed.
MIXED = "mixed"  # The record is an entity although its type's first node is an event, or the reverse.
PARTIAL = "partial"  # `record` is a write, and `detail` is how many of its records are not in this copy.
KINDS = (TWIN, SUFFIXED, AUTO_NUMBERED, LATE, CONCURRENT, WRITTEN, MIXED, PARTIAL)

# When one copy erases a record while another adds to it, the merge erases the additions too. The tombstones of those
# additions have this text as their `source`.
IMPLIED = "implied by an erasure"
# A confirmation has this in its `field` column if a person chose to keep the record in spite of a conflict.
KEPT_IN_CONFLICT = "conflict"


class Note(namedtuple("Note", ["record", "kind", "other", "detail"])):
    __slots__ = ()
    record: int
    kind: str
    other: int  # 0 if the kind names no other record.
    detail: str | None


def add(db: sqlite3.Connection, record: int, kind: str, *, other: int = 0, detail: str | None = None) -> None:
    db.execute(
        "INSERT OR REPLACE INTO merge_notes (record, kind, other, detail) VALUES (?, ?, ?, ?)",
        (record, kind, other, detail),
    )


def remove(db: sqlite3.Connection, records: Iterable[int], kind: str) -> None:
    db.executemany("DELETE FROM merge_notes WHERE record = ? AND kind = ?", [(record, kind) for record in records])


def of_kind(db: sqlite3.Connection, kind: str) -> list[Note]:
    rows = db.execute("SELECT record, kind, other, detail FROM merge_notes WHERE kind = ? ORDER BY record", (kind,))
    return [Note(*row) for row in rows]


def between(db: sqlite3.Connection, first: int, last: int) -> list[Note]:
    """The notes on the records from `first` to `last`."""
    sql = (
        "SELECT record, kind, other, detail FROM merge_notes WHERE record BETWEEN ? AND ? ORDER BY record, kind, other"
    )
    return [Note(*row) for row in db.execute(sql, (first, last))]


def has_note(db: sqlite3.Connection, record: int, kind: str) -> bool:
    return bool(scalar(db, "SELECT 1 FROM merge_notes WHERE record = ? AND kind = ?", record, kind))


def has_notes(db: sqlite3.Connection) -> bool:
    return bool(scalar(db, "SELECT 1 FROM merge_notes LIMIT 1"))


def earlier_twin_or_self(db: sqlite3.Connection, record: int) -> int:
    """Return the id of the earlier record that `record` is a twin of, or `record` itself if it is no twin."""
    return int(scalar(db, "SELECT other FROM merge_notes WHERE record = ? AND kind = ?", record, TWIN) or record)


def twins_of(db: sqlite3.Connection, record: int) -> list[int]:
    rows = db.execute("SELECT record FROM merge_notes WHERE kind = ? AND other = ? ORDER BY record", (TWIN, record))
    return [twin for (twin,) in rows]


def is_no_twin(record: str) -> str:
    """SQL condition: the record is not a twin. `record` is an SQL expression for its id."""
    return (
        f"NOT EXISTS (SELECT 1 FROM merge_notes its_note WHERE its_note.record = {record} AND its_note.kind = '{TWIN}')"
    )
