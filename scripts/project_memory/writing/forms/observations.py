"""Stores observations."""

from __future__ import annotations

from project_memory.model.drafts import Draft
from project_memory.model.records import Observation
from project_memory.store.questions.repeats import observations_with
from project_memory.writing.outcome import Outcome
from project_memory.writing.stages import Stages


class Observations:
    """Stores the observations of one write, and finds repeats without flushing the appender for each."""

    def __init__(self, stages: Stages) -> None:
        self.stages = stages
        # The observations that the appender has not inserted yet, by subject, predicate, time, value and actor.
        self._buffered_ids_by_content: dict[tuple[object, ...], list[int]] = {}

    def add(self, draft: Draft) -> Outcome:
        """Store an observation, unless one has the same time, value and actor. Without a time, it is always new."""
        stages = self.stages
        subject = stages.resolver.node(draft.subject)
        slot = stages.slots.get(subject.type, draft.predicate)
        value = slot.value(draft.value)
        at = stages.batch.at(draft)
        origin = stages.attribution.origin(draft)

        if not stages.appender.rows[Observation]:  # The buffer was flushed, so the table has them all.
            self._buffered_ids_by_content.clear()
        buffered_ids: list[int] = []
        if draft.at is not None:
            stored_ids = observations_with(stages.batch.snapshot, subject.root, slot.predicate, at, value, origin.actor)
            content = (subject.root, slot.predicate, at, value.stored, origin.actor)
            buffered_ids = self._buffered_ids_by_content.setdefault(content, [])
            equal_ids = stored_ids + buffered_ids
            # `occurrence` is n for a table's nth identical row, and else 1. The row is new unless n are stored.
            if len(equal_ids) >= draft.occurrence:
                return Outcome(subject.key, equal_ids[0], created=False)

        id = stages.appender.add_observation(
            subject=subject.root, predicate=slot.predicate, value=value, at=at, origin=origin
        )
        buffered_ids.append(id)  # If the draft has a time, this list is the one in the cache.
        return Outcome(subject.key, id, created=True)
