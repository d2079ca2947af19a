"""Works out the present time from the system's clock and the dates of the writes, either of which may be wrong.

Normally the present is what the clock says. If some writes are dated later than the clock, there are three cases:
- They are at most a day later, which is put down to drift or a wrong zone. The present is the latest of their dates.
- The clock is behind. That is assumed if the clock is over a day earlier than the first write, or if the later writes
  look like days of ordinary work. The present is the latest of their dates, so that no record goes out of force, and
  new records come after old ones.
- Otherwise the writes are ahead: a wrong clock dated them. They do not move the present.

A write has two times. `recorded_at` always grows from one write to the next. So if one write is dated 2036 by mistake,
the next write's `recorded_at` is in 2036 too, and its real date is kept in `dated_at`. Normally `dated_at` is NULL.
"""

from __future__ import annotations

import sqlite3

from project_memory.model import times
from project_memory.model.durations import DAY
from project_memory.model.records import WRITE_COLUMNS, Write
from project_memory.store.connection import scalar
from project_memory.store.reader import last_recorded_at

TOLERANCE = DAY  # How far after the clock a write may be dated before the clock or the date counts as wrong.
_DAYS_OF_ORDINARY_WORK = 3  # Writes must fall on at least this many days to look like ordinary work.
DATE = "coalesce(dated_at, recorded_at)"  # A write's date, in SQL.
# SQL: the write is dated after the instant ?1. The first test follows from the second, but can use an index.
_IS_DATED_LATER = f"recorded_at > ?1 AND {DATE} > ?1"


class Present:
    """The present time. `clock` is what the system says, and `now` is what the memory goes by."""

    __slots__ = ("clock", "has_writes_ahead", "is_clock_behind", "now")

    def __init__(self, db: sqlite3.Connection) -> None:
        self.clock = times.now()
        self.now = self.clock
        self.is_clock_behind = False
        self.has_writes_ahead = False
        rows = db.execute(f"SELECT {DATE} FROM writes WHERE {_IS_DATED_LATER}", (self.clock,))
        later_dates = [date for (date,) in rows]
        tolerated_dates = [date for date in later_dates if date <= self.clock + TOLERANCE]
        has_dates_beyond_tolerance = len(tolerated_dates) < len(later_dates)
        if has_dates_beyond_tolerance:
            self.is_clock_behind = _precedes_memory(db, self.clock) or _falls_among_work(later_dates, self.clock)
            self.has_writes_ahead = not self.is_clock_behind
        trusted_dates = later_dates if self.is_clock_behind else tolerated_dates
        self.now = max(trusted_dates, default=self.clock)


def _precedes_memory(db: sqlite3.Connection, clock: int) -> bool:
    """Whether the clock is more than a day earlier than the memory's first write."""
    return bool(scalar(db, "SELECT min(recorded_at) FROM writes") > clock + TOLERANCE)


def _falls_among_work(later_dates: list[int], clock: int) -> bool:
    """Whether the writes that are dated after the clock look like ordinary work, and not like one jump of a clock.

    They do if they fall on several days, and span more time than lies between the clock and the first of them.
    """
    days = {date // DAY for date in later_dates}
    gap = min(later_dates) - clock
    spread = max(later_dates) - min(later_dates)
    return len(days) >= _DAYS_OF_ORDINARY_WORK and gap < spread


def last_date(db: sqlite3.Connection) -> int:
    """Return the time that a new write must be dated after: the last write's, or the present if writes are ahead."""
    present = Present(db)
    if not present.has_writes_ahead:
        return last_recorded_at(db)
    return present.now


def last_id_at(db: sqlite3.Connection, instant: int) -> int:
    """Return the id of the last record that had been recorded by an instant, or 0 if there is none."""
    # The column `last` holds the id of a write's last record. A write's date is its `dated_at` if it has one, and
    # otherwise its `recorded_at`. Each of those two columns is searched separately, so that its index can be used.
    by_recorded_at = scalar(
        db, "SELECT last FROM writes WHERE recorded_at <= ? ORDER BY recorded_at DESC LIMIT 1", instant
    )
    by_dated_at = scalar(db, "SELECT max(last) FROM writes INDEXED BY writes_by_date WHERE dated_at <= ?", instant)
    return int(max(by_recorded_at or 0, by_dated_at or 0))


def writes_where(db: sqlite3.Connection, condition: str, *parameters: object) -> list[Write]:
    rows = db.execute(f"SELECT {', '.join(WRITE_COLUMNS)} FROM writes WHERE {condition}", parameters)
    return sorted(map(Write, rows), key=lambda write: write.id)


def writes_ahead(db: sqlite3.Connection, clock: int) -> list[Write]:
    """The writes that are dated later than the clock."""
    return writes_where(db, _IS_DATED_LATER, clock)


def writes_out_of_order(db: sqlite3.Connection) -> list[Write]:
    """Return the writes that are probably misdated, if the dates do not follow the order of recording.

    Either some writes are dated too early, or the ones before them are dated too late. The smaller group is blamed.
    """
    # A write has a `dated_at` only if its date is not later than the `recorded_at` of the write before it.
    dated_early = writes_where(db, "dated_at IS NOT NULL")
    if not dated_early:
        return []
    first_early = dated_early[0]
    # The unary + keeps SQLite off the index of ids, so that it searches by time.
    dated_late = writes_where(db, "recorded_at >= ? AND +id < ?", first_early.date, first_early.id)
    return dated_late if len(dated_late) < len(dated_early) else dated_early


class Misdating:
    """Writes whose dates disagree with the clock or with each other. `problem` and `fix` are text for the user."""

    __slots__ = ("fix", "problem", "writes")

    def __init__(self, writes: list[Write], problem: str, fix: str) -> None:
        self.writes = writes
        self.problem = problem
        self.fix = fix


def find_misdating(db: sqlite3.Connection, zone: times.Zone) -> Misdating | None:
    present = Present(db)
    clock = zone.short(present.clock)
    fix = "if the clock is wrong, set it; if it is right, the person can run: redate"
    if present.is_clock_behind:
        writes = writes_ahead(db, present.clock)
        problem = f"the clock shows {clock}, but {_describe(writes, zone)}, so new records take that date"
        return Misdating(writes, problem, fix)
    if present.has_writes_ahead:
        writes = writes_ahead(db, present.clock)
        problem = (
            f"the clock shows {clock}, but {_describe(writes, zone)}, so what was recorded then is not in force yet"
        )
        return Misdating(writes, problem, fix)
    if writes := writes_out_of_order(db):
        problem = f"{_describe(writes, zone)}, out of the order of recording, so an older value may hide a newer one"
        return Misdating(writes, problem, "the person can run: redate")
    return None


def _describe(writes: list[Write], zone: times.Zone) -> str:
    day = zone.day(writes[-1].date)
    if len(writes) == 1:
        return f"the write {writes[0].uid} is dated {day}"
    return f"the write {writes[0].uid} and {len(writes) - 1:,} more are dated up to {day}"
