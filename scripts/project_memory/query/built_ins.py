"""Compiles the built-ins: the names that a path can use on any row, such as `key`, `at` and `status`.

A `Route` is a chain of joins. Its `value` is SQL for the value that it reaches, which for a node is the node's id.
"""

from __future__ import annotations

from project_memory.model import values
from project_memory.model.times import BEGINNING
from project_memory.model.vocabulary import ALIAS, ENTITY_TEXT, EVIDENCE, NAME
from project_memory.query.routes import SQL_TRUE, Route
from project_memory.query.steps import Steps, index_lookup
from project_memory.store.inforce import root_of
from project_memory.store.snapshot import Snapshot

COMMON_BUILT_INS = ("key", "name", "type", "text", "at", "by", "status")  # Those that an error suggests.
BUILT_INS = (*COMMON_BUILT_INS, "alias", "why", "quote", "source", "evidence")
_STATUSES = ("current", "superseded", "resolved", "closed", "retired")


def built_in(steps: Steps, start: Route, name: str, at: str | None) -> list[Route]:
    """Return the routes from the node at the end of `start` to the built-in `name`.

    `at` is SQL for the moment at which facts are read, or None for the snapshot's own moment.
    """
    snapshot = steps.snapshot
    # A name, an alias and an entity's text are facts of internal predicates, which have no shapes.
    if name == "name":
        return [steps.fact(start, NAME, values.TEXT, shapes=(), at=at, many=False)]
    if name == "alias":
        return [steps.fact(start, ALIAS, values.TEXT, shapes=(), at=at, many=True)]
    if name == "text":
        return _text(steps, start, at)
    if name == "status":
        route = start.extended(snapshot.status(start.value), values.TEXT)
        route.choices = _STATUSES
        route.identity = start.value  # The node's id, which tells the equal statuses of two nodes apart.
        return [route]
    return [record_column(snapshot, steps.with_node(start), name)]


def _text(steps: Steps, start: Route, at: str | None) -> list[Route]:
    """Return the routes to `text`. An entity's text is a fact, since it can change. An event's is a column."""
    entity_types = [type for type in start.types if steps.shapes.is_entity(type)]
    routes = []
    if entity_types:
        routes.append(steps.fact(start, ENTITY_TEXT, values.TEXT, shapes=(), at=at, many=False))
    has_event_types = len(entity_types) < len(start.types)
    if has_event_types:
        routes.append(record_column(steps.snapshot, steps.with_node(start), "text"))
    return routes


def record_column(snapshot: Snapshot, start: Route, name: str) -> Route:
    """Read a built-in from the node or observation that `start` has joined."""
    record = start.node  # Its alias in the SQL.
    shapes = snapshot.shapes
    if name == "at":
        route = start.extended(f"{record}.at", values.INSTANT)
        if any(shapes.is_entity(type) for type in start.types):  # An entity with no time is stored with BEGINNING.
            route.value = f"nullif({record}.at, {BEGINNING})"
    elif name == "by":
        route = start.extended(f"{record}.actor", values.REF)
        route.types = [type for type in shapes.types() if shapes.is_entity(type)]
    elif name == "type":
        route = start.extended(f"(SELECT name FROM terms WHERE id = {record}.type)", values.TEXT)
        route.choices = [snapshot.terms[type] for type in shapes.types()]
    elif name == "evidence":
        route = start.extended(_evidence(snapshot, str(record)), values.TEXT)
        route.choices = EVIDENCE
    elif name == "key":
        route = start.extended(f"{record}.key", values.TEXT)
        route.folded = f"coalesce({record}.folded, {record}.key)"  # `folded` is NULL if it would equal the key.
        # Let a condition on the key find its rows by index. `index_lookup` appends "AND ...", so a WHERE is needed.
        all_nodes = f"SELECT {root_of('keyed')} FROM nodes keyed WHERE {SQL_TRUE}"
        route.find_rows_sql = index_lookup(start, all_nodes, value_column="coalesce(keyed.folded, keyed.key)")
    else:
        route = start.extended(f"{record}.{name}", values.TEXT)  # A plain column: text, why, quote or source.
    route.identity = f"{record}.id"  # It tells the equal values of two records apart.
    return route


def _evidence(snapshot: Snapshot, record: str) -> str:
    """Return SQL for a record's evidence as a word. If the record was confirmed, the confirmation's evidence counts."""
    # The + makes SQLite use the index on `target`.
    confirmation = (
        f"SELECT c.evidence FROM corrections c"
        f" WHERE c.target = {record}.id AND +c.act = 'confirm' AND {snapshot.live('c.id')}"
    )
    cases = " ".join(f"WHEN {code} THEN '{word}'" for code, word in enumerate(EVIDENCE))
    return f"CASE coalesce(({confirmation}), {record}.evidence) {cases} END"
