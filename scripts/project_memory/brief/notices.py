"""The lines near the top of the brief that tell of trouble. `notices` calls one function for each kind."""

from __future__ import annotations

from project_memory.brief.items import inert
from project_memory.brief.overruled import overruled_notices
from project_memory.brief.sources import Source
from project_memory.model.text import clip, counted
from project_memory.sessions.scratch import Scratch
from project_memory.store.clock import find_misdating

_MOST_FAILURES = 3


def notices(source: Source) -> list[str]:
    """One line for each notice. The most pressing come first, since a small budget cuts lines from the end."""
    found = [
        *source.memory.notices,
        *_unfinished_erasure(source),
        *_wrong_clock(source),
        *overruled_notices(source),
        *_unverified_corrections(source),
        *_team_news(source),
        *_failures(source),
    ]
    return [inert(f"Notice: {notice}") for notice in found]  # `inert` escapes tags that a host would act on.


def _unfinished_erasure(source: Source) -> list[str]:
    if source.memory.location.has_unfinished_erasure:
        return ["an erasure was interrupted; finish it with: erase --finish"]
    return []


def _wrong_clock(source: Source) -> list[str]:
    if misdating := find_misdating(source.memory.db, source.memory.zone):
        return [f"{misdating.problem}; {misdating.fix}"]
    return []


def _team_news(source: Source) -> list[str]:
    if not source.snapshot.has_merged:  # This copy has never shared records with another.
        return []
    from project_memory.brief.team import team_notices  # Imported here so that only a team's memory loads it.

    return team_notices(source)


def _unverified_corrections(source: Source) -> list[str]:
    if count := len(source.snapshot.unverified_changes()):
        return [f"{counted(count, 'correction')} with an UNVERIFIED quote took effect; see: review"]
    return []


def _failures(source: Source) -> list[str]:
    """The hooks and background jobs that have failed lately."""
    found = []
    for failure in Scratch(source.memory.location).failures()[-_MOST_FAILURES:]:
        since = f"{failure['count']} times since {source.memory.zone.day(failure['since'])}"
        found.append(f"{failure['job']} failed ({since}): {clip(failure['cause'], 160)}; see: doctor")
    return found
