"""Questions about records over all time, and not only at the snapshot's moment. The viewer's page is made from them.

For `r`, `+` and CROSS JOIN, see "Reading the SQL" in docs/architecture.md.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from project_memory.model.records import WRITE_COLUMNS, Correction, Ending, Fact, Node, Observation, Write
from project_memory.model.times import NEVER
from project_memory.model.values import REF
from project_memory.model.vocabulary import LAST_INTERNAL_PREDICATE, SPEC
from project_memory.store.inforce import root_of
from project_memory.store.reader import id_list
from project_memory.store.shapes import Shape
from project_memory.store.snapshot import Snapshot

_ENTITIES_PER_READ = 5000  # So that no statement holds the lock for long.
_NO_ID = 0  # No record has this id. It is added to lists for `IN (...)`, since old SQLite misreads an empty one.


def first_endings(snapshot: Snapshot) -> dict[int, Ending]:
    """The earliest ending of every node and fact that has one, by its id."""
    rows = snapshot.db.execute(f"SELECT target, at, status, id FROM ({snapshot.endings(at=NEVER)}) ORDER BY at, id")
    endings: dict[int, Ending] = {}
    for target, at, status, record in rows:
        endings.setdefault(target, Ending(at, status, record))
    return endings


def first_confirmations(snapshot: Snapshot) -> dict[int, Correction]:
    """The earliest confirmation of every record that has one, by the record's id."""
    latest_first = snapshot.select(Correction, f"r.act = 'confirm' AND {snapshot.live('r.id')} ORDER BY r.id DESC")
    # An earlier confirmation comes later in the list, and so overwrites the others.
    return {confirmation.target: confirmation for confirmation in latest_first}


def writes_of(snapshot: Snapshot, nodes: list[Node]) -> dict[int, Write]:
    """The write that stored each of these nodes, by the node's id."""
    columns = ", ".join(f"writes.{name}" for name in WRITE_COLUMNS)
    # Writes and records share one sequence of ids, in which each write comes just before its records.
    rows = snapshot.db.execute(
        f"""SELECT node.id, {columns}
            FROM nodes node CROSS JOIN writes ON writes.id = (SELECT max(id) FROM writes WHERE id <= node.id)
            WHERE node.id IN ({id_list(node.id for node in nodes)})"""
    )
    return {node_id: Write(tuple(write_row)) for node_id, *write_row in rows}


def pointed_at(snapshot: Snapshot, shape: Shape, targets: list[int], *, ignored_sources: set[int]) -> list[int]:
    """Return those of `targets` that a live link or fact of this shape points at, at any time.

    The links and facts of the nodes in `ignored_sources` are left out.
    """
    if shape.form == "link":
        pointers = "links pointer CROSS JOIN nodes source ON source.id = pointer.event"
        points_at_target = "pointer.target = candidate.id"
    else:
        pointers = "facts pointer CROSS JOIN nodes source ON source.id = pointer.subject"
        # Without the +, SQLite would convert `value` to a number for the comparison, and could not use its index.
        points_at_target = f"pointer.value = +candidate.id AND pointer.kind = {REF}"
    rows = snapshot.db.execute(
        f"""SELECT candidate.id FROM nodes candidate WHERE candidate.id IN ({id_list(targets)}) AND EXISTS (
                SELECT 1 FROM {pointers}
                WHERE {points_at_target} AND pointer.predicate = ? AND +source.type = ?
                  AND +source.id NOT IN ({id_list([_NO_ID, *ignored_sources])}) AND {snapshot.live("pointer.id")})""",
        (shape.predicate, shape.type),
    )
    return [id for (id,) in rows]


def entity_start(snapshot: Snapshot, entity: int) -> int:
    """When an entity begins: at its own time, or with its earliest fact."""
    return int(snapshot.scalar(f"SELECT {_start_sql(snapshot)} FROM nodes n WHERE n.id = ?", entity))


def entity_starts(snapshot: Snapshot, type: int) -> Iterator[tuple[int, int]]:
    """The id and the start of each entity of a type."""
    ids = [id for (id,) in snapshot.db.execute("SELECT id FROM nodes WHERE type = ? ORDER BY id", (type,))]
    for offset in range(0, len(ids), _ENTITIES_PER_READ):
        batch = ids[offset : offset + _ENTITIES_PER_READ]
        yield from snapshot.db.execute(
            f"SELECT n.id, {_start_sql(snapshot)} FROM nodes n"
            f" WHERE n.id BETWEEN ? AND ? AND +n.type = ? AND {snapshot.live('n.id')}",
            (batch[0], batch[-1], type),
        ).fetchall()


def _start_sql(snapshot: Snapshot) -> str:
    """SQL expression: when the entity `n` begins. Internal facts, such as its name, do not make it begin earlier."""
    # Internal predicates have the lowest ids.
    earliest_fact = (
        f"SELECT min(fact.at) FROM facts fact INDEXED BY facts_by_subject"
        f" WHERE fact.subject = n.id AND fact.predicate > {LAST_INTERNAL_PREDICATE} AND {snapshot.live('fact.id')}"
    )
    return f"min(n.at, coalesce(({earliest_fact}), {NEVER}))"


def latest_entities(snapshot: Snapshot, type: int, limit: int, *, preferred: Iterable[int]) -> list[Node]:
    """The entities that were recorded last, with the `preferred` ahead of all others."""
    is_preferred = f"r.id IN ({id_list([_NO_ID, *preferred])})"
    where = f"r.type = ? AND {snapshot.live('r.id')} ORDER BY {is_preferred} DESC, r.id DESC LIMIT ?"
    return snapshot.select(Node, where, type, limit)


def latest_events(snapshot: Snapshot, type: int, limit: int, *, ended_last: bool) -> list[Node]:
    """Return the newest live events of a type. With `ended_last`, those that have ended come after all the others."""
    order = "r.at DESC"
    if ended_last:
        order = f"EXISTS ({snapshot.endings(root_of('r'))}), r.at DESC"
    return snapshot.select(Node, f"r.type = ? AND {snapshot.live('r.id')} ORDER BY {order} LIMIT ?", type, limit)


def earlier_versions(snapshot: Snapshot, event: Node) -> list[Node]:
    return snapshot.select(Node, "(r.id = ?1 OR r.amends = ?1) AND r.id < ?2 ORDER BY r.id", event.root, event.id)


def all_facts(snapshot: Snapshot, subject: Node) -> list[Fact]:
    """Return a subject's live facts, past, present and future, except those that hold a definition's JSON."""
    return snapshot.select(Fact, f"r.subject = ? AND +r.predicate != {SPEC} AND {snapshot.live('r.id')}", subject.root)


def latest_observations(snapshot: Snapshot, subject: Node, predicate: int, limit: int) -> list[Observation]:
    where = f"r.subject = ? AND r.predicate = ? AND {snapshot.live('r.id')} ORDER BY r.at DESC, r.id DESC LIMIT ?"
    return snapshot.select(Observation, where, subject.root, predicate, limit)


def count_observations(snapshot: Snapshot, subject: Node, predicate: int) -> int:
    sql = f"SELECT count(*) FROM observations r WHERE r.subject = ? AND r.predicate = ? AND {snapshot.live('r.id')}"
    return int(snapshot.scalar(sql, subject.root, predicate))


def next_time(snapshot: Snapshot, type: int | None, after: int) -> int | None:
    """Return the time of the first event of this type after `after`. If `type` is None, look for an observation.

    Unlike `count_between`, this also finds records that have lapsed, such as voided ones.
    """
    at: int | None = snapshot.scalar(f"SELECT min(r.at) {_events_or_observations_sql(type)} AND r.at > ?", after)
    return at


def count_between(snapshot: Snapshot, type: int | None, first: int, last: int) -> int:
    """Count the live events of this type from the time `first` to `last`. If `type` is None, count observations."""
    sql = f"SELECT count(*) {_events_or_observations_sql(type)} AND r.at BETWEEN ? AND ? AND {snapshot.live('r.id')}"
    return int(snapshot.scalar(sql, first, last))


def _events_or_observations_sql(type: int | None) -> str:
    """Return FROM and WHERE clauses for the events of a type, or for None the observations. Callers add `AND ...`."""
    if type is None:
        return "FROM observations r WHERE TRUE"
    return f"FROM nodes r WHERE r.type = {type}"


def with_details(snapshot: Snapshot, events: list[Node]) -> set[int]:
    """Return the id of each of these events that has ever had a link, a fact or an attribute."""
    # The primary key of `attributes` starts with the predicate, so listing the predicates lets SQLite use that key.
    rows = snapshot.db.execute(
        f"""SELECT n.id FROM nodes n WHERE n.id IN ({id_list(event.id for event in events)}) AND (
                EXISTS (SELECT 1 FROM links WHERE event = {root_of("n")})
                OR EXISTS (SELECT 1 FROM facts WHERE subject = {root_of("n")})
                OR EXISTS (SELECT 1 FROM attributes WHERE owner = n.id
                           AND predicate IN (SELECT predicate FROM shapes WHERE role = 'attribute')))"""
    )
    return {id for (id,) in rows}
