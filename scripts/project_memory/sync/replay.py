"""Reads an export into an empty memory, or into an older copy of the same memory.

An export starts with a header line and ends with a closing count. In between, each write has a line, which is followed
by a line for each of its records.

A record's permanent id is `UID.PLACE`: the uid of its write, and its position in that write, counted from 1.
"""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Callable, Iterator

from project_memory.model import jsonio, times
from project_memory.model.decoding import TextFile
from project_memory.model.errors import Invalid, Refused
from project_memory.model.keys import is_write_id
from project_memory.model.records import WRITE_FIELDS
from project_memory.store import merges, sharing
from project_memory.store.reader import last_id
from project_memory.store.settings import State
from project_memory.sync import fields
from project_memory.sync.export import writes_through
from project_memory.sync.lines import RowWriter
from project_memory.writing.copying import Copier

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

# What a line raises if a field is missing, or has the wrong type or an impossible value.
_MALFORMED = (KeyError, TypeError, ValueError, AttributeError, OverflowError, RecursionError, sqlite3.IntegrityError)
_LONGEST_HEADER = 200
_LONGEST_CAUSE = 80  # How much of an exception's text is quoted in a message.
_LINES_BETWEEN_PROGRESS = 5000


class Diverged(Exception):
    """The export does not simply continue this copy, so it has to be merged."""


def is_export(file: TextFile) -> bool:
    """Whether the file's first line is an export's header, and not a record that happens to name the format."""
    first_line = next((line for line in file.for_another_pass().lines() if line.strip()), "")
    names_the_format = f'"{fields.FORMAT}"' in first_line[:_LONGEST_HEADER]
    return first_line.lstrip().startswith("{") and names_the_format and '"record"' not in first_line


class _Lines:
    """Reads an export's lines one at a time, and counts them so that a failure can name its line."""

    def __init__(self, file: TextFile, progress: Callable[[int, int], None] | None) -> None:
        self.file = file
        self.progress = progress
        self.number = 0
        self._texts = self._nonblank_lines()

    def next(self) -> JsonObject:
        text = next(self._texts, None)
        if text is None:
            raise self.failure("the file ends here without its closing count, as if cut short")
        jsonio.check_nesting(text)
        line: JsonObject = json.loads(text)
        return line

    def check_ended(self) -> None:
        if next(self._texts, None) is not None:
            raise self.failure("there is more after the closing count")

    def failure(self, problem: str) -> Invalid:
        return Invalid(f"line {self.number} of {self.file.name}: {problem}, so nothing was stored", "export it again")

    def _nonblank_lines(self) -> Iterator[str]:
        for text in self.file.lines():
            self.number += 1
            if text.strip():
                yield text
            if self.progress and self.number % _LINES_BETWEEN_PROGRESS == 0:
                self.progress(self.file.position, self.file.size)


class Replay:
    """Appends the writes of an export that this copy lacks. Use it inside a transaction.

    `added` counts the records that were stored, and `repeated` those that were here already.
    """

    def __init__(self, copier: Copier, file: TextFile) -> None:
        self.copier = copier
        self.file = file
        self.added = 0
        self.repeated = 0
        self._writes_read = 0
        self._last_recorded_at = times.BEGINNING  # The `recorded_at` of the last write that was read.
        # A wrong clock may have dated a stored write in the future, and the other copy may since have mended the date
        # with `redate`. This maps the id of each such write to its date in the export.
        self._mended_dates: dict[int, int] = {}
        self._stored_writes = writes_through(copier.db, last_id(copier.db))
        # For each write, by its uid, a range of ids: the write's own, and then those of its records.
        self._ids_by_uid = {write.uid: range(write.id, write.last + 1) for write in self._stored_writes}
        text_cleaners = dict.fromkeys(("text", "why", "quote", "source", "spelling"), copier.clean)
        self._rows = RowWriter(
            copier.appender,
            local_id=self._local_id,
            term=copier.term,
            cleaners={**text_cleaners, "key": copier.key},
            text_value=copier.text_value,
        )

    def run(self, progress: Callable[[int, int], None] | None = None) -> None:
        lines = _Lines(self.file, progress)
        try:
            self._read(lines)
        except _MALFORMED as error:
            cause = f"{type(error).__name__}: {str(error)[:_LONGEST_CAUSE]}"
            raise lines.failure(f"it is not a line of an export ({cause})") from None
        self._apply_mended_dates()
        self.copier.finish()

    def _read(self, lines: _Lines) -> None:
        """Read the whole export. Raise `Diverged` unless the stored writes are its first ones, in the same order."""
        header = lines.next()
        # MERGED_VERSION is the newest version of the format. Only a memory that has been merged is exported in it.
        if header["version"] > fields.MERGED_VERSION:
            raise Refused(f"the export has version {header['version']}, from a newer release", "update project-memory")
        if self._stored_writes:
            has_either_merged = header["version"] == fields.MERGED_VERSION or merges.has_notes(self.copier.db)
            if has_either_merged:
                raise Diverged  # Even the writes that both have may be stored differently.
        while True:
            line = lines.next()
            if "end" in line:  # The closing count.
                break
            self._check_order(line)
            if self._writes_read >= len(self._stored_writes):
                self._apply_mended_dates()  # Stored writes must be redated before a new one is added.
                self._add_write(line, lines)
            elif line["write"] == self._stored_writes[self._writes_read].uid:
                self._skip_write(line, lines)
            else:
                raise Diverged
            self._writes_read += 1
        if line["writes"] != self._writes_read or line["records"] != self.added + self.repeated:
            raise lines.failure("the closing count is not what the file holds")
        self._add_notes(line.get("merge_notes", []))
        lines.check_ended()

    def _check_order(self, write: JsonObject) -> None:
        recorded_at = fields.read_time(write["recorded_at"])
        if recorded_at <= self._last_recorded_at:
            raise ValueError("a write is not later than the one before")
        self._last_recorded_at = recorded_at

    def _apply_mended_dates(self) -> None:
        if self._mended_dates:
            self.copier.redate(self._mended_dates)
            self._mended_dates = {}

    def _skip_write(self, write: JsonObject, lines: _Lines) -> None:
        """Read past a write that is stored already, and note if the export has a mended date for it."""
        stored = self._stored_writes[self._writes_read]
        was_mended = _date_of(write) <= times.now() < stored.date  # Dated in the future here, but not in the export.
        if was_mended:
            self._mended_dates[stored.id] = _date_of(write)
        for _ in range(write["records"]):
            # Any other sort of line is left uncounted, so that the check of the closing count fails.
            if "record" in lines.next():
                self.repeated += 1

    def _add_write(self, write: JsonObject, lines: _Lines) -> None:
        """Store a write, given its own line, and the records that follow that line."""
        uid = write["write"]
        count = write["records"]
        # How many of the write's records the exporting copy lacked, such as a teammate's private ones.
        absent = write.get("absent", 0)
        size = count + absent
        if not is_write_id(uid) or uid in self._ids_by_uid or count < 1:
            raise ValueError(f"the write {uid} has a bad or repeated id, or no records")
        if not 0 <= absent <= fields.MOST_RECORDS_IN_A_PART:
            raise ValueError(f"the write {uid} has an impossible number of absent records")
        appender = self.copier.appender
        write_id = appender.write_id
        self._ids_by_uid[uid] = range(write_id, write_id + size + 1)
        for _ in range(count):
            line = lines.next()
            place = appender.last_id + 1 - write_id
            permanent_id = line.pop("id", None)
            # `place` is the next free position in the write. If records are absent, the line's id may skip ahead of it.
            if absent:
                place = max(place, self._local_id(permanent_id) - write_id)
            if permanent_id != f"{uid}.{place}":
                raise lines.failure(f"the record {uid}.{place} is missing")
            self._rows.add(write_id + place, line)
        appender.last_id = write_id + size  # Absent records at the write's end use up their ids too.
        self.copier.close(uid, _date_of(write), *[write.get(name) for name in WRITE_FIELDS])
        if write.get("private"):
            sharing.mark(self.copier.db, uid, sharing.PRIVATE)
        self.added += count

    def _add_notes(self, notes: list[JsonObject]) -> None:
        """Store the notes that the other copy's merges left on records, such as a note that a record is a twin."""
        for note in notes:
            if note["kind"] not in merges.KINDS:
                raise ValueError(f"unknown kind of note {note['kind']}")
            other = self._local_id(note["other"]) if "other" in note else 0  # 0: the note names no other record.
            detail = note.get("detail")
            if detail is not None:
                json.loads(detail)  # Raises ValueError unless it is JSON.
            merges.add(self.copier.db, self._local_id(note["record"]), note["kind"], other=other, detail=detail)
            State(self.copier.db).put(sharing.TEAM, sharing.HAS_MERGED, "true")

    def _local_id(self, permanent_id: str) -> int:
        uid, _, place = permanent_id.partition(".")
        ids = self._ids_by_uid[uid]
        if not 0 <= int(place) < len(ids):
            raise ValueError(f"there is no record {permanent_id}")
        return ids[int(place)]


def _date_of(write: JsonObject) -> int:
    return fields.read_time(write.get("dated_at") or write["recorded_at"])
