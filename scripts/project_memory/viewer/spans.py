"""Works out each record's span: the time for which it is in force, as two numbers that the page only has to compare.

The page's slider moves by days, so the page counts time in "ticks". Day N since 1970, in the display's time zone, has
two of them:

    2N + 1   The last instant of the day, which is what `--as-of DAY` means.
    2N       The moment that the page shows first (`snapshot.as_of`), if it lies in this day. Other days do not use 2N.

A record is in force at a tick if `start <= tick < end`.
"""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date, timedelta

from project_memory.model.records import Correction, Ending, Fact, Node, Reading, Record
from project_memory.model.times import BEGINNING, NEVER
from project_memory.store.inforce import comparable_value
from project_memory.store.questions import timelines
from project_memory.store.snapshot import Snapshot

ALWAYS = -(10**7)  # A tick before any day's.
ENDLESS = 10**7  # A tick after any day's.
RAN_OUT = "ended"  # The status of a fact that has reached its `until`.
_NO_RECORD = 0  # No record has this id. An `Ending` gets it if no correction or event caused that ending.
_EPOCH = date(1970, 1, 1)


class Spans:
    """Turns instants into ticks, and finds when records begin and end."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._opening_day = snapshot.zone.local(snapshot.as_of).date()
        self.endings = timelines.first_endings(snapshot)  # By the id of the node or fact that ends.

    def tick(self, instant: int) -> int:
        """The first tick at or after an instant."""
        if instant == BEGINNING:
            return ALWAYS
        if instant == NEVER:
            return ENDLESS
        day = self.snapshot.zone.local(instant).date()
        day_number = (day - _EPOCH).days
        if day == self._opening_day and instant <= self.snapshot.as_of:
            return 2 * day_number
        return 2 * day_number + 1

    def last_instant(self, instant: int) -> int:
        """The latest instant that has the same tick as this one."""
        day = self.snapshot.zone.local(instant).date()
        if day == self._opening_day and instant <= self.snapshot.as_of:
            return self.snapshot.as_of
        end_of_day = self.snapshot.zone.midnight(day + timedelta(days=1)) - 1
        # If clocks are put back across midnight, the day's last hour repeats, so `instant` can be after `end_of_day`.
        return max(instant, end_of_day)

    def start_of(self, record: Record) -> int:
        """The tick from which a record applies. An amendment, or a record with no time, starts when it was written."""
        is_amendment = isinstance(record, Node) and record.id != record.root
        if isinstance(record, (Node, Reading, Correction)) and record.at is not None and not is_amendment:
            return self.tick(record.at)
        return self.tick(self.snapshot.write_of(record.id).date)

    def facts_with_endings(self, facts: list[Fact], many_valued: list[int]) -> Iterator[tuple[Fact, Ending | None]]:
        """Yield one subject's facts, latest first, each with the earliest thing that ends it, or with None.

        A fact ends when it is closed, when it reaches its `until`, or when the next fact in its series replaces it.
        A series is all the facts of one predicate. A predicate in `many_valued` can have several values at once, so
        there each value is a series of its own.
        """
        next_in_series: dict[object, Fact] = {}
        for fact in sorted(facts, key=lambda fact: (fact.at, fact.id), reverse=True):
            series: object = fact.predicate
            if fact.predicate in many_valued and fact.value:  # An erased fact has no value.
                series = (fact.predicate, comparable_value(fact.value))
            endings = []
            if fact.id in self.endings:
                endings.append(self.endings[fact.id])
            if fact.until is not None:
                endings.append(Ending(at=fact.until, status=RAN_OUT, record=_NO_RECORD))
            if series in next_in_series:
                endings.append(Ending(at=next_in_series[series].at, status="replaced", record=_NO_RECORD))
            next_in_series[series] = fact
            yield fact, min(endings, key=lambda ending: ending.at, default=None)
