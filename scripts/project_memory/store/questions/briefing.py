"""What the brief asks. Each answer is bounded, so that the brief takes no longer in a larger memory.

In the SQL, a `+` before `event_in_force('r')` keeps SQLite from using an index on `r.at`.
"""

from __future__ import annotations

from collections.abc import Iterable

from project_memory.model.records import Fact, Node
from project_memory.model.vocabulary import LAST_INTERNAL_PREDICATE, PINNED
from project_memory.store.reader import id_list
from project_memory.store.snapshot import Snapshot

_MOST_PINS = 500
_RECENT_FACTS = 24  # How many of the last recorded facts `latest_changed_facts` considers.
# Knuth's multiplicative hash of a row's id, which spreads consecutive ids evenly. The shift drops the low 16 bits,
# which are poorly mixed.
_HASHED_ID = "((id * 2654435761) >> 16)"


def event_types_in_use(snapshot: Snapshot) -> list[int]:
    """Return the term ids of the types that any event has had."""
    # A type's nodes are either all events or all entities, so it is enough to look at one.
    sql = "SELECT id FROM terms WHERE (SELECT is_entity FROM nodes WHERE type = terms.id LIMIT 1) = 0"
    return [type for (type,) in snapshot.db.execute(sql)]


def counts_in_force(snapshot: Snapshot, types: Iterable[int]) -> dict[int, int]:
    """Return how many events of each type have happened and have not ended."""
    # Each row of `endings` has as its `target` the first version of an event that was superseded, resolved or closed.
    # `snapshot.count` includes those events, so they are counted here and then subtracted.
    latest_version_sql = snapshot.latest_version_id("ending.target")
    rows = snapshot.db.execute(
        f"""SELECT event.type, count(DISTINCT event.id)
            FROM ({snapshot.endings()}) ending CROSS JOIN nodes event ON event.id = {latest_version_sql}
            WHERE {snapshot.is_counted("event", is_entity=False)} GROUP BY event.type"""
    )
    ended_counts = dict(rows)
    return {type: snapshot.count(type, is_entity=False) - ended_counts.get(type, 0) for type in types}


def newest_in_force(snapshot: Snapshot, type: int, limit: int) -> list[Node]:
    """Return the newest events of a type that are in force."""
    # `amends` is in the ORDER BY only to match the index `nodes_by_type`, so that SQLite need not sort.
    return snapshot.select(
        Node,
        f"r.type = ? AND {snapshot.event_in_force('r')} ORDER BY r.at DESC, r.amends DESC, r.id DESC LIMIT ?",
        type,
        limit,
    )


def sample_in_force(snapshot: Snapshot, type: int, one_in: int) -> list[Node]:
    """Return an even sample of a type's events in force: with `one_in` = 10, about every tenth."""
    sampled_ids = f"SELECT id FROM nodes WHERE type = ?1 AND {_HASHED_ID} % ?2 = 0"
    return snapshot.select(Node, f"r.id IN ({sampled_ids}) AND +{snapshot.event_in_force('r')}", type, one_in)


def pinned_in_force(snapshot: Snapshot) -> list[Node]:
    """Return the pinned entries that are in force, newest first."""
    pinned_ids = (
        f"SELECT owner FROM attributes WHERE predicate = {PINNED} AND value = 1 ORDER BY owner DESC LIMIT {_MOST_PINS}"
    )
    return snapshot.select(
        Node, f"r.id IN ({pinned_ids}) AND +{snapshot.event_in_force('r')} ORDER BY r.at DESC, r.id DESC"
    )


def scoped_among(snapshot: Snapshot, ids: Iterable[int]) -> set[int]:
    """Return those of the entries' `ids` that have a scope: a skill, a command or a path that they apply to."""
    scope_predicates = id_list(snapshot.terms.find_all(("skill", "command", "path")))
    rows = snapshot.db.execute(
        f"SELECT owner FROM attributes WHERE predicate IN ({scope_predicates}) AND owner IN ({id_list(ids)})"
    )
    return {owner for (owner,) in rows}


def latest_changed_facts(snapshot: Snapshot, hidden_types: Iterable[int], limit: int) -> list[Fact]:
    """Return the most recently recorded facts in force, except those whose subject has one of `hidden_types`.

    Only the latest fact of each subject and predicate is returned, even if the predicate holds several values at once.
    """
    is_latest_sql = snapshot.holds("r", many=False)
    # Predicates up to LAST_INTERNAL_PREDICATE are the program's own, such as `_name`. An erased fact's value is NULL.
    return snapshot.select(
        Fact,
        f"r.id IN (SELECT id FROM facts WHERE id <= {snapshot.last_known_id} ORDER BY id DESC LIMIT {_RECENT_FACTS})"
        f" AND +r.predicate > {LAST_INTERNAL_PREDICATE} AND r.value IS NOT NULL"
        f" AND (SELECT type FROM nodes WHERE id = r.subject) NOT IN ({id_list(hidden_types)})"
        f" AND {is_latest_sql} ORDER BY r.id DESC LIMIT ?",
        limit,
    )
