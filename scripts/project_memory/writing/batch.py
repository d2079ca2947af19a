"""The state that all the records of one write share."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from project_memory.model.drafts import Draft
from project_memory.model.errors import Refused
from project_memory.model.times import BEGINNING
from project_memory.model.when import UNDATED, Span, parse_time
from project_memory.store.clock import last_date
from project_memory.store.memory import Memory
from project_memory.store.snapshot import Snapshot
from project_memory.writing.appender import Appender
from project_memory.writing.caller import Caller
from project_memory.writing.cleaner import Cleaner
from project_memory.writing.redaction import Redactor

_MOST_WARNINGS = 20


class Batch:
    """One write in progress: its time, its caller, its buffered rows and its warnings."""

    now: int  # The time at which the write is recorded.
    owner: int | None  # The id of the memory's owner.
    me: int | None  # The id of the person who uses this copy: the owner, unless the setting `me` names someone else.

    def __init__(self, memory: Memory, caller: Caller) -> None:
        self.caller = caller
        self.zone = memory.zone
        self.snapshot = memory.snapshot()  # Buffered rows are not visible in it. Call `read` to see them too.
        self.appender = Appender(self.snapshot)
        redactor = Redactor(memory.settings.text("redact.patterns")) if memory.settings.flag("redact") else None
        self.cleaner = Cleaner(redactor)
        self.warnings: list[str] = []
        self.file: str | None = None  # The name of the file being imported, if the current draft comes from one.
        self.process: str | None = None  # The name of the process, if the current draft is one of its moves.
        self.has_process_move = False  # Whether any draft so far was a move of a process.
        self.needs_new_index = False  # Whether the search index must be rebuilt when the write ends.
        self._ids_by_program: list[range] = []  # The ids of the records added inside `as_program`.
        self.refresh()

    def refresh(self) -> None:
        """Set `now`, `owner` and `me` from what is stored.

        `now` is later than the date of the last write, unless a wrong clock dated that write in the future.
        """
        snapshot = self.snapshot
        self.now = max(snapshot.now, last_date(snapshot.db) + 1)
        snapshot.now = snapshot.as_of = self.now
        self.owner = snapshot.owner()
        self.me = snapshot.me()

    def read(self) -> Snapshot:
        """Insert the buffered rows, and return the snapshot, which then has everything added so far."""
        self.appender.flush()
        return self.snapshot

    def is_from_earlier_write(self, id: int) -> bool:
        return id < self.appender.write_id

    @contextmanager
    def as_program(self) -> Iterator[None]:
        """Mark the records added inside the `with` block as the program's own work.

        The modules `reserved` and `posing`, which limit what an agent may write, do not check those records.
        """
        first = self.appender.last_id + 1
        yield
        self._ids_by_program.append(range(first, self.appender.last_id + 1))

    def is_by_program(self, id: int) -> bool:
        return any(id in ids for ids in self._ids_by_program)

    def warn(self, warning: str) -> None:
        if len(self.warnings) < _MOST_WARNINGS and warning not in self.warnings:
            self.warnings.append(warning)

    def span(self, text: str, *, ahead: bool = False) -> Span:
        """Parse a time in the memory's zone. With `ahead`, "friday" is the coming Friday and not the latest one."""
        return parse_time(text, self.zone, self.now, ahead=ahead)

    def given_time(self, draft: Draft) -> int | None:
        """Return the time that a draft gives, or None. An imported note that is marked as undated gets BEGINNING."""
        if draft.from_notes and draft.at == UNDATED:
            return BEGINNING
        return None if draft.at is None else self.span(draft.at).first

    def at(self, draft: Draft) -> int:
        """Return the time that a draft gives, or else now."""
        return self.now if draft.at is None else self.span(draft.at).first

    def time_in_order(self, draft: Draft, key: str, last: int) -> int:
        """Return the draft's time as the next event on `key`. Refuse a time in the future or before the time `last`."""
        at = self.at(draft)
        # The draft may give a period, such as "today", and then `at` is its start. If the last event was within that
        # period, say at noon today, give the new event the same time, and do not refuse it as earlier.
        if draft.at and at < last <= self.span(draft.at).last:
            return last
        if at > self.now:
            raise Refused(f"{self.zone.short(at)} is still to come", "record it when it has happened")
        if at < last:
            raise Refused(
                f"{key} last changed at {self.zone.iso(last)}, so this cannot be earlier", "give a later --at, or none"
            )
        return at
