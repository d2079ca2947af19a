"""Counts the records that each type gains and loses over time, including those that the page has no room for.

Time is counted in the ticks that `spans.py` defines, which are roughly days.
"""

from __future__ import annotations

from collections import Counter

from project_memory.model.times import BEGINNING
from project_memory.store.questions import timelines
from project_memory.viewer.spans import Spans

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject


def of_events(spans: Spans, type: int) -> JsonObject:
    return _tally(added=_count_by_tick(spans, type), removed=Counter())


def of_observations(spans: Spans) -> JsonObject:
    return _tally(added=_count_by_tick(spans, type=None), removed=Counter())


def of_entities(spans: Spans, type: int) -> JsonObject:
    added: Counter[int] = Counter()
    removed: Counter[int] = Counter()
    for id, start in timelines.entity_starts(spans.snapshot, type):
        added[spans.tick(start)] += 1
        if ending := spans.endings.get(id):
            removed[spans.tick(max(start, ending.at))] += 1  # An entity is never removed before it is added.
    return _tally(added=added, removed=removed)


def _tally(*, added: Counter[int], removed: Counter[int]) -> JsonObject:
    """The page's fields for one type. `added` and `removed` count the records that begin and end at each tick."""
    return {"total": sum(added.values()), "added": _as_sorted_list(added), "removed": _as_sorted_list(removed)}


def _as_sorted_list(counts: Counter[int]) -> list[JsonObject]:
    return [{"tick": tick, "count": count} for tick, count in sorted(counts.items())]


def _count_by_tick(spans: Spans, type: int | None) -> Counter[int]:
    """Count the events of a type at each tick, or the observations if `type` is None.

    Each tick that has records gets a query of its own. That way no read holds the lock for long, and each day's bounds
    come from the time zone, whose offset may change.
    """
    counts: Counter[int] = Counter()
    counted_up_to = BEGINNING - 1
    while True:
        first_instant = timelines.next_time(spans.snapshot, type, after=counted_up_to)
        if first_instant is None:
            return counts
        # BEGINNING stands for an unknown time. It lies in no day, and has a tick to itself.
        last_instant = BEGINNING if first_instant == BEGINNING else spans.last_instant(first_instant)
        # The count may be 0, because `next_time` also finds records that have lapsed, such as voided ones.
        if count := timelines.count_between(spans.snapshot, type, first_instant, last_instant):
            counts[spans.tick(first_instant)] += count
        counted_up_to = last_instant
