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
        # The ids of the observations that the appender has not inserted yet, by subject, predicate, time, value, actor.
        self._buffered_ids_by_content: dict[tuple[object, ...], list[int]] = {}

    def add(self, draft: Draft) -> Outcome:
        """Store an observation, unless one has the same time, value and actor. Without a time, it is always new."""
        stages = self.stages
        subject = stages.resolver.node(draft.subject)
        slot = stages.slots.get(subject.type, draft.predicate)
        value = slot.value(draft.value)
        at = stages.batch.at(draft)
        origin = stages.attribution.origin(draft)

        if not stages.appender.rows[Observation]:  # Nothing is buffered, so the table has every earlier observation.
            self._buffered_ids_by_content.clear()
        content = (subject.root, slot.predicate, at, value.stored, origin.actor)
        if draft.at is not None:
            stored_ids = observations_with(stages.batch.snapshot, subject.root, slot.predicate, at, value, origin.actor)
            equal_ids = stored_ids + self._buffered_ids_by_content.get(content, [])
            # `occurrence` is normally 1. An imported table's third identical row has 3, and is new unless 3 are stored.
            if len(equal_ids) >= draft.occurrence:
                return Outcome(subject.key, equal_ids[0], created=False)

        id = stages.appender.add_observation(
            subject=subject.root, predicate=slot.predicate, value=value, at=at, origin=origin
        )
        if draft.at is not None:
            self._buffered_ids_by_content.setdefault(content, []).append(id)
        return Outcome(subject.key, id, created=True)
