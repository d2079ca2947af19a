"""Stores observations."""

from __future__ import annotations

from project_memory.model.drafts import Draft
from project_memory.model.records import Observation
from project_memory.store.questions.repeats import observations_with
from project_memory.writing.outcome import Outcome
from project_memory.writing.stages import Stages


class Observations:
    """Stores the observations of one write.

    The appender buffers new rows and inserts them in batches. To find a repeat among the buffered observations, which
    a query would miss, this class keeps its own table of them.
    """

    def __init__(self, stages: Stages) -> None:
        self.stages = stages
        # Maps (subject, predicate, time, value, actor) to the ids of the buffered observations that have them.
        self._buffered_ids_by_content: dict[tuple[object, ...], list[int]] = {}

    def add(self, draft: Draft) -> Outcome:
        """Store an observation, unless one has the same time, value and actor. Without a time, it is always new."""
        stages = self.stages
        subject = stages.resolver.node(draft.subject)
        slot = stages.slots.get(subject.type, draft.predicate)
        value = slot.value(draft.value)
        at = stages.batch.at(draft)
        origin = stages.attribution.origin(draft)

        if not stages.appender.rows[Observation]:  # Nothing is buffered, so a query finds every earlier observation.
            self._buffered_ids_by_content.clear()
        content = (subject.root, slot.predicate, at, value.stored, origin.actor)
        if draft.at is not None:
            stored_ids = observations_with(stages.batch.snapshot, subject.root, slot.predicate, at, value, origin.actor)
            equal_ids = stored_ids + self._buffered_ids_by_content.get(content, [])
            # `occurrence` is normally 1, but an import numbers identical rows 1, 2, 3 and so on. The third such row is
            # a repeat only if three equal observations exist already.
            if len(equal_ids) >= draft.occurrence:
                return Outcome(subject.key, equal_ids[0], created=False)

        id = stages.appender.add_observation(
            subject=subject.root, predicate=slot.predicate, value=value, at=at, origin=origin
        )
        if draft.at is not None:
            self._buffered_ids_by_content.setdefault(content, []).append(id)
        return Outcome(subject.key, id, created=True)
