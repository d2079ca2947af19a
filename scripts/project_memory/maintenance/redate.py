"""Mends the dates of writes that were made under a wrong clock."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import groupby

from project_memory.model import times
from project_memory.model.errors import Invalid, Refused, Unknown
from project_memory.model.records import Write
from project_memory.model.text import clip
from project_memory.model.when import Span
from project_memory.store import backups, clock
from project_memory.store.copies import copy_file, fresh_name
from project_memory.store.memory import Memory
from project_memory.store.questions.given_times import given_near_date
from project_memory.store.questions.undoing import write_named
from project_memory.store.snapshot import Snapshot
from project_memory.writing.redating import move_writes

_LONGEST_SHOWN_UID = 40


@dataclass(frozen=True)
class Request:
    """Which writes to redate.

    `first` is the uid of the first write, and `through` that of the last. Without them, the writes that look misdated
    are chosen.
    """

    first: str | None = None
    through: str | None = None
    to: Span | None = None  # When the first write was really made.


@dataclass(frozen=True)
class Move:
    """A write, and the date that it is to get."""

    write: Write
    date: int


@dataclass(frozen=True)
class DoubtfulTime:
    """A time such as "tomorrow" that may have been worked out from the wrong clock. It is reported, and not moved."""

    key: str
    time: int


@dataclass
class Plan:
    moves: list[Move] = field(default_factory=list)
    doubtful: list[DoubtfulTime] = field(default_factory=list)
    backup: str | None = None  # Set once the plan has been carried out.


def plan(snapshot: Snapshot, request: Request) -> Plan:
    """Work out the new dates. Each run of misdated writes must fit between its neighbours, and before the present."""
    chosen_ids = {write.id for write in _chosen_writes(snapshot, request)}
    all_writes = clock.writes_where(snapshot.db, "TRUE")
    # Split the writes into runs. If only 3 and 4 are chosen of five writes, the runs are [1, 2], [3, 4] and [5].
    runs = [list(run) for _, run in groupby(all_writes, key=lambda write: write.id in chosen_ids)]
    moves: list[Move] = []
    to = request.to
    for index, run in enumerate(runs):
        if run[0].id not in chosen_ids:
            continue
        # The run's new dates must be later than `after` and earlier than `before`.
        after = runs[index - 1][-1].date if index > 0 else times.BEGINNING
        before = runs[index + 1][0].date if index + 1 < len(runs) else times.now()
        has_room = before - after > len(run)  # Each write needs a microsecond of its own.
        requested_date_fits = not to or (after < to.last and to.first < before)
        if not has_room or not requested_date_fits:
            raise _no_room(snapshot.zone, run[0], after, before)
        moves += _fitted(run, after, before, to)
        to = None  # The requested date applies only to the first run.
    moves = [move for move in moves if move.date != move.write.date]
    return Plan(moves, _doubtful_times(snapshot, moves))


def redate(memory: Memory, request: Request) -> Plan:
    """Carry out the plan, after a backup that keeps the old dates."""
    with memory.transaction():
        snapshot = memory.snapshot()
        result = plan(snapshot, request)
        if not result.moves:
            return result
        result.backup = fresh_name(memory.location.make_folder("backups"), "before-redating-")
        copy_file(memory.location.path, result.backup)
        move_writes(snapshot, {move.write.id: move.date for move in result.moves})
    backups.note_copy(memory, "backup", result.backup)
    return result


def _chosen_writes(snapshot: Snapshot, request: Request) -> list[Write]:
    if not request.first:
        misdating = clock.find_misdating(snapshot.db, snapshot.zone)
        # Writes that are ahead of the clock by a day or less do not count as a misdating, but can still be redated.
        return misdating.writes if misdating else clock.writes_ahead(snapshot.db, times.now())
    first = _named_write(snapshot, request.first)
    last = _named_write(snapshot, request.through or request.first)
    if last.id < first.id:
        raise Invalid(f"the write {last.uid} was made before {first.uid}", "name the earlier one first")
    return clock.writes_where(snapshot.db, "id BETWEEN ? AND ?", first.id, last.id)


def _named_write(snapshot: Snapshot, uid: str) -> Write:
    write = write_named(snapshot, uid.strip())
    if write is None:
        raise Unknown(
            f"there is no write {clip(uid, _LONGEST_SHOWN_UID)!r}", "a write's id is a record's id up to the dot"
        )
    return write


def _fitted(run: list[Write], after: int, before: int, to: Span | None) -> list[Move]:
    """Return new dates for a run of writes, strictly between `after` and `before`. Dates are in microseconds.

    All the writes are shifted by the same amount. With `to`, the first write lands at the start of that span. Without
    it, the shift is as small as it can be. Writes that still do not fit are put a microsecond apart.
    """
    if to:
        shift = to.first - run[0].date
    elif run[-1].date >= before:  # Move the run back, so that it ends just before `before`.
        shift = (before - 1) - run[-1].date
    else:  # If the run starts too early, move it forward to just after `after`.
        shift = max(0, (after + 1) - run[0].date)
    moves = []
    previous_date = after
    for index, write in enumerate(run):
        writes_left = len(run) - index
        earliest = previous_date + 1
        latest = before - writes_left  # This leaves a microsecond for each later write.
        date = min(max(write.date + shift, earliest), latest)
        moves.append(Move(write, date))
        previous_date = date
    return moves


def _no_room(zone: times.Zone, write: Write, after: int, before: int) -> Refused:
    return Refused(
        f"the write {write.uid} must come after {zone.short(after)} and before {zone.short(before)}",
        "give a --to between the two, or redate its neighbours with it, by --through",
    )


def _doubtful_times(snapshot: Snapshot, moves: list[Move]) -> list[DoubtfulTime]:
    """Return the times in the moved writes' records that may have been worked out from the wrong clock.

    If a write moves by 30 days, a time in it is doubtful if it lies within half of that, 15 days, of the wrong date.
    """
    # A time that equals one of these dates was copied from a write, and was not given by the user.
    old_dates = {move.write.date for move in moves}
    doubtful = []
    for move in moves:
        half_the_shift = abs(move.date - move.write.date) // 2
        for id, time in given_near_date(snapshot, move.write, half_the_shift):
            record = snapshot.record(id)
            if record and time not in old_dates and snapshot.is_live(id):
                doubtful.append(DoubtfulTime(snapshot.subject_of(record).key, time))
    return list(dict.fromkeys(doubtful))
