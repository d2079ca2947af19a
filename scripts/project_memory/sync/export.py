"""Writes the whole history as JSON Lines, in the format that fields.py describes.

Writes and records share one sequence of ids, in which each write comes just before its records.
"""

from __future__ import annotations

import json
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator

from project_memory.model.errors import Busy
from project_memory.model.records import WRITE_COLUMNS, Write
from project_memory.store import merges, sharing
from project_memory.store.clock import writes_where
from project_memory.store.connection import RETRY_HINT
from project_memory.store.memory import Memory
from project_memory.store.reader import last_id
from project_memory.sync import fields
from project_memory.sync.lines import LineReader

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3

    from project_memory.model.jsonio import JsonObject

_IDS_IN_A_BATCH = 5000


def writes_through(db: sqlite3.Connection, last: int) -> list[Write]:
    """Return the writes up to the one whose last record has the id `last`, oldest first."""
    rows = db.execute(f"SELECT {', '.join(WRITE_COLUMNS)} FROM writes WHERE id < ? ORDER BY id", (last,))
    return [Write(row) for row in rows]


class Export:
    """Produces the export of a memory as it is now. Writes that are made meanwhile are left out.

    It reads in short batches and holds no lock between them, so a slow consumer does not block writers.
    """

    def __init__(self, memory: Memory) -> None:
        self.db = memory.db
        memory.snapshot()  # Starts a read transaction, so that the queries up to `release` see the same state.
        self.last_id = last_id(self.db)
        self.writes = writes_through(self.db, self.last_id)
        self.write_ids = [write.id for write in self.writes]
        self._reader = LineReader(self.db, self._permanent_id)
        # What merges have noted about records and writes, such as that a record is a twin.
        self._merge_notes = merges.between(self.db, first=0, last=self.last_id)
        # For each write that this copy has only in part, how many of its records are absent.
        self._absent_counts = {
            note.record: int(note.detail or 0) for note in self._merge_notes if note.kind == merges.PARTIAL
        }
        self._private_uids = sharing.marked(self.db, sharing.PRIVATE)
        memory.release()

    def chunks(self, progress: Callable[[int, int], None] | None = None) -> Iterator[bytes]:
        """Yield the export in pieces. After each batch, `progress` gets the last id written and the last of all."""
        version = fields.MERGED_VERSION if self._merge_notes else fields.VERSION
        yield _encoded([{"format": fields.FORMAT, "version": version}])
        for first in range(1, self.last_id + 1, _IDS_IN_A_BATCH):
            last = min(first + _IDS_IN_A_BATCH - 1, self.last_id)
            yield _encoded(self._lines(first, last))
            if progress:
                progress(last, self.last_id)
        yield _encoded([self._closing_line()])

    def _lines(self, first: int, last: int) -> list[JsonObject]:
        """Return the lines of the writes and records with the ids `first` to `last`, in order."""
        self.db.execute("BEGIN")
        try:
            self._check_rows_have_not_moved()
            lines = self._reader.lines(first, last)
        finally:
            self.db.execute("ROLLBACK")
        start = bisect_left(self.write_ids, first)
        stop = bisect_right(self.write_ids, last)
        for write in self.writes[start:stop]:
            lines[write.id] = self._write_line(write)
        return [lines[id] for id in sorted(lines)]

    def _check_rows_have_not_moved(self) -> None:
        """Refuse to go on if a merge has renumbered the rows. The last write would then have another id."""
        if not self.writes:
            return
        last_write = self.writes[-1]
        if not writes_where(self.db, "id = ? AND uid = ?", last_write.id, last_write.uid):
            raise Busy("a merge changed the memory while it was being exported", RETRY_HINT)

    def _write_line(self, write: Write) -> JsonObject:
        line = _basic_write_line(write)
        if absent := self._absent_counts.get(write.id):
            line["records"] -= absent  # Count only the records that this copy has.
            line["absent"] = absent
        if write.uid in self._private_uids:
            line["private"] = True
        return line

    def _closing_line(self) -> JsonObject:
        # Every id is a write's or a record's.
        record_count = self.last_id - len(self.writes) - sum(self._absent_counts.values())
        line: JsonObject = {"end": True, "writes": len(self.writes), "records": record_count}
        if self._merge_notes:
            line["merge_notes"] = [self._note_line(note) for note in self._merge_notes]
        return line

    def _note_line(self, note: merges.Note) -> JsonObject:
        line = {"record": self._permanent_id(note.record), "kind": note.kind}
        if note.other:
            line["other"] = self._permanent_id(note.other)
        if note.detail:
            line["detail"] = note.detail
        return line

    def _permanent_id(self, id: int) -> str:
        write = self.writes[bisect_right(self.write_ids, id) - 1]  # The last write that starts at or before the id.
        return f"{write.uid}.{id - write.id}"


def _basic_write_line(write: Write) -> JsonObject:
    optional_fields = {name: text for name, text in write.fields().items() if text is not None}
    if write.date != write.recorded_at:
        optional_fields["dated_at"] = fields.time_text(write.date)
    recorded_at = fields.time_text(write.recorded_at)
    return {"write": write.uid, "recorded_at": recorded_at, "records": write.last - write.id, **optional_fields}


def _encoded(lines: list[JsonObject]) -> bytes:
    encoder = json.JSONEncoder(ensure_ascii=False, check_circular=False)
    return "".join([encoder.encode(line) + "\n" for line in lines]).encode()
