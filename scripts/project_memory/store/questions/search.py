"""What ranking needs to know about the records that the search index has found."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from project_memory.model import values
from project_memory.model.records import Fact, Node
from project_memory.model.times import BEGINNING, NEVER
from project_memory.model.vocabulary import ABOUT, ALIAS, DEFINITION, FIRST_ENTRY, LAST_ENTRY, MESSAGE, SPEC
from project_memory.store.inforce import PERIOD_BITS, root_of
from project_memory.store.snapshot import Snapshot, id_list

_NEARBY_TURNS = 2


class Scope:
    """Which records a search may return. With `history`, those that no longer count are among them."""

    def __init__(
        self,
        *,
        types: Sequence[int] = (),
        about: int | None = None,
        since: int = BEGINNING,
        until: int = NEVER,
        history: bool = False,
    ) -> None:
        self.types = types
        self.about = about
        self.since = since
        self.until = until
        self.history = history
        self.has_period = since != BEGINNING or until != NEVER

    def is_narrow(self, snapshot: Snapshot) -> bool:
        return bool(snapshot.is_dated or self.types or self.about or self.has_period)

    def admits_record(self, snapshot: Snapshot, record: str) -> str:
        """The SQL condition on a record's id."""
        return snapshot.recorded(record) if self.history else snapshot.live(record)

    def admits_node(self, snapshot: Snapshot) -> str:
        """The SQL condition on the node `n`."""
        conditions = [snapshot.begun("n")]
        if self.types:
            conditions.append(f"+n.type IN ({id_list(self.types)})")
        if self.has_period:
            conditions.append(f"+n.at BETWEEN {self.since} AND {self.until}")
        if self.about:
            conditions.append(
                f"(n.id = {self.about} OR EXISTS (SELECT 1 FROM links l INDEXED BY links_by_event"
                f" WHERE l.event = {root_of('n')} AND l.target = {self.about} AND {snapshot.live('l.id')}))"
            )
        return " AND ".join(conditions)

    def ids(self, snapshot: Snapshot, *, of_entries: bool) -> range:
        """The ids between which the scope's entries lie, or else its other events.

        A search of the past then need not read all that came later.
        """
        between = "BETWEEN" if of_entries else "NOT BETWEEN"
        of_types = f" AND type IN ({id_list(self.types)})" if self.types else ""
        first, last = snapshot.db.execute(
            f"SELECT min(first), max(last) FROM tallies WHERE period BETWEEN ? AND ?"
            f" AND type {between} {FIRST_ENTRY} AND {LAST_ENTRY}{of_types}",
            (self.since >> PERIOD_BITS, min(self.until, snapshot.as_of) >> PERIOD_BITS),
        ).fetchone()
        return range(first or 0, min(last or 0, snapshot.known) + 1)


def nodes_within(snapshot: Snapshot, scope: Scope, ids: Iterable[int]) -> list[Node]:
    """Those of these nodes that the scope admits. Definitions are never found by a search."""
    rows = snapshot.db.execute(
        f"SELECT {Node.columns('n')} FROM nodes n WHERE n.id IN ({id_list(ids)}) AND +n.type != {DEFINITION}"
        f" AND {scope.admits_record(snapshot, 'n.id')} AND {scope.admits_node(snapshot)}"
    )
    return [Node(row) for row in rows]


def facts_with_ids(snapshot: Snapshot, ids: Iterable[int]) -> list[Fact]:
    """Erased facts are left out."""
    return snapshot.select(Fact, f"r.id IN ({id_list(ids)}) AND r.value IS NOT NULL")


def is_fact_in_force(snapshot: Snapshot, subject: Node, fact: Fact) -> bool:
    if fact.predicate > SPEC:
        holds_many = bool(snapshot.shapes.spec(subject.type, fact.predicate).get("many"))
    else:
        holds_many = fact.predicate == ALIAS
    holds = snapshot.holds("f", many=holds_many)
    return bool(snapshot.scalar(f"SELECT 1 FROM facts f WHERE f.id = ? AND {holds}", fact.id))


def events_about(snapshot: Snapshot, entities: Iterable[int], limit: int) -> list[int]:
    """The latest versions of the events whose `about` link names one of these."""
    return _events_linking(snapshot, str(ABOUT), entities, limit)


def events_otherwise_linking(snapshot: Snapshot, entities: Iterable[int], limit: int) -> list[int]:
    """The same for every other kind of link."""
    return _events_linking(snapshot, f"SELECT id FROM terms WHERE id != {ABOUT}", entities, limit)


def _events_linking(snapshot: Snapshot, predicates: str, entities: Iterable[int], limit: int) -> list[int]:
    rows = snapshot.db.execute(
        f"SELECT {snapshot.version('l.event')} FROM links l WHERE l.predicate IN ({predicates})"
        f" AND l.target IN ({id_list(entities)}) AND {snapshot.live('l.id')}"
        f" ORDER BY l.predicate DESC, l.target DESC, l.event DESC LIMIT ?",
        (limit,),
    )
    return [event for (event,) in rows]


def has_messages(snapshot: Snapshot) -> bool:
    return bool(snapshot.scalar("SELECT 1 FROM tallies WHERE type = ?", MESSAGE))


def session_of(snapshot: Snapshot, message: Node) -> str:
    predicate = snapshot.terms.find("session")
    session = snapshot.scalar("SELECT value FROM attributes WHERE predicate = ? AND owner = ?", predicate, message.id)
    return str(session or "")


def turns_around(snapshot: Snapshot, message: Node, session: str) -> dict[int, int]:
    """The ids of the two turns before a message and the two after it, by their distance: -2, -1, 1 and 2."""
    in_session = (
        f"SELECT owner FROM attributes INDEXED BY attributes_by_text"
        f" WHERE predicate = ? AND value = ? AND kind = {values.TEXT}"
    )
    parameters = (snapshot.terms.find("session"), session, message.id, _NEARBY_TURNS)
    before = snapshot.db.execute(f"{in_session} AND owner < ? ORDER BY owner DESC LIMIT ?", parameters)
    turns = {-distance: id for distance, (id,) in enumerate(before, 1)}
    after = snapshot.db.execute(f"{in_session} AND owner > ? ORDER BY owner LIMIT ?", parameters)
    turns.update({distance: id for distance, (id,) in enumerate(after, 1)})
    return turns


def keywords_of(snapshot: Snapshot, node: Node) -> str:
    predicate = snapshot.terms.find("keywords")
    keywords = snapshot.scalar("SELECT value FROM attributes WHERE predicate = ? AND owner = ?", predicate, node.id)
    return str(keywords or "")


def sizes_of_types(snapshot: Snapshot, types: Iterable[int]) -> dict[int, int]:
    """How many nodes each of these types has, counting those that have ended."""
    return dict(
        snapshot.db.execute(f"SELECT type, sum(count) FROM tallies WHERE type IN ({id_list(types)}) GROUP BY type")
    )
