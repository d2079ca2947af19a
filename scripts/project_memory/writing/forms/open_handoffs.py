"""Finds the handoffs in force, without reading all the ended ones again for each handoff in an import."""

from __future__ import annotations

from project_memory.model.records import Node
from project_memory.store.questions.handoffs import handoffs_of, handoffs_since
from project_memory.store.snapshot import Snapshot


class _Lookup:
    """The result of a lookup: the `ids` of the handoffs in force at the time `at`, among records up to `last_id`."""

    def __init__(self, ids: list[int], at: int, last_id: int) -> None:
        self.ids = ids
        self.at = at
        self.last_id = last_id


class OpenHandoffs:
    """Remembers the last lookup for each line of work, which is usually a branch.

    A handoff that had ended at the last lookup is still ended later, so the next lookup can skip it. Only a correction
    or an amendment can bring such a handoff back, so call `forget` after storing either.
    """

    def __init__(self) -> None:
        self._last_lookups: dict[str | None, _Lookup] = {}

    def forget(self) -> None:
        self._last_lookups.clear()

    def in_force(self, snapshot: Snapshot, line_of_work: str | None, last_id: int) -> list[Node]:
        """Return the handoffs of a line of work that are in force in the snapshot.

        Every record up to the id `last_id` must be stored already, since the next lookup takes those as seen.
        """
        previous = self._last_lookups.get(line_of_work)
        if previous is None or snapshot.as_of < previous.at:
            handoffs = handoffs_of(snapshot, line_of_work)
        else:
            newer_ids = handoffs_since(snapshot, previous.at, previous.last_id)
            handoffs = handoffs_of(snapshot, line_of_work, ids=[*previous.ids, *newer_ids])
        self._last_lookups[line_of_work] = _Lookup([handoff.id for handoff in handoffs], snapshot.as_of, last_id)
        return handoffs
