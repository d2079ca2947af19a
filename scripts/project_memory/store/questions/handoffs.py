"""Questions about handoffs, the entries in which a session leaves its state for the next.

A handoff belongs to a line of work, which is usually a Git branch. See `Location.line_of_work`.
"""

from __future__ import annotations

from collections.abc import Iterable

from project_memory.model.records import Link, Node
from project_memory.model.vocabulary import SUPERSEDES
from project_memory.store.reader import NO_LIMIT, id_list
from project_memory.store.snapshot import Snapshot


def handoffs_of(
    snapshot: Snapshot,
    line_of_work: str | None,
    limit: int = NO_LIMIT,
    ids: Iterable[int] | None = None,
    *,
    since: int | None = None,
) -> list[Node]:
    """Return the handoffs in force of one line of work, newest first.

    If given, `ids` limits the search to those records, and `since` to the handoffs from that time on.
    """
    type = snapshot.terms.find("handoff")
    # The `+` keeps SQLite from using the index on the type, so that it looks the records up by id.
    is_candidate = f"r.type = {type}" if ids is None else f"r.id IN ({id_list(ids)}) AND +r.type = {type}"
    if since is not None:
        is_candidate += f" AND r.at >= {since}"
    # A handoff's line of work is kept in its attribute `branch`. With IS, None matches a handoff that has none.
    branch = f"(SELECT value FROM attributes WHERE predicate = {snapshot.terms.find('branch')} AND owner = r.id)"
    return snapshot.select(
        Node,
        f"{is_candidate} AND {branch} IS ? AND {snapshot.event_in_force('r')} ORDER BY r.at DESC, r.id DESC LIMIT ?",
        line_of_work,
        limit,
    )


def handoffs_since(snapshot: Snapshot, at: int, id: int) -> list[int]:
    """Return the ids of the handoffs that have begun after the time `at`, or were recorded after the record `id`."""
    rows = snapshot.db.execute(
        """SELECT id FROM nodes WHERE type = :type AND at > :at AND at <= :now
           UNION SELECT id FROM nodes WHERE id > :id AND +type = :type""",
        {"type": snapshot.terms.find("handoff"), "at": at, "id": id, "now": snapshot.as_of},
    )
    return [id for (id,) in rows]


def supersessions_voided_by(snapshot: Snapshot, void: int) -> list[Link]:
    """Return the `supersedes` links between two handoffs that the correction with the id `void` has voided."""
    handoff_type = snapshot.terms.find("handoff")
    return snapshot.select(
        Link,
        f"""r.id IN (SELECT record FROM lapses WHERE cause = ?) AND +r.predicate = {SUPERSEDES}
            AND (SELECT type FROM nodes WHERE id = r.event) = {handoff_type}
            AND (SELECT type FROM nodes WHERE id = r.target) = {handoff_type}""",
        void,
    )
