"""What ranking needs to know about the records that the search index has found.

The table `tallies` has a row for each type and each period of about six days. The row holds the count of those nodes,
and their first and last ids. Shifting a time right by PERIOD_BITS gives its period.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from project_memory.model import values
from project_memory.model.records import Fact, Node
from project_memory.model.times import BEGINNING, NEVER
from project_memory.model.vocabulary import (
    ABOUT,
    ALIAS,
    DEFINITION,
    FIRST_ENTRY,
    LAST_ENTRY,
    LAST_INTERNAL_PREDICATE,
    MESSAGE,
)
from project_memory.store.inforce import PERIOD_BITS, root_of
from project_memory.store.reader import id_list
from project_memory.store.snapshot import Snapshot

_NEARBY_TURNS = 2


class SearchFilters:
    """The filters that say which records a search may return.

    `types` are term ids. If it is empty, every type passes. `about` is a node's id: only that node, and the events that
    link to it, pass. With `history`, records that were voided or amended are included.
    """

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
        """Whether the search is limited by a type, a subject or a time."""
        return bool(snapshot.is_dated or self.types or self.about or self.has_period)

    def admits_record(self, snapshot: Snapshot, record: str) -> str:
        """SQL condition: the record may be returned. `record` is an SQL expression for its id."""
        return snapshot.recorded(record) if self.history else snapshot.live(record)

    def admits_node(self, snapshot: Snapshot) -> str:
        """SQL condition: the node with the alias `n` passes the filters."""
        conditions = [snapshot.begun("n")]
        if self.types:
            conditions.append(f"+n.type IN ({id_list(self.types)})")
        if self.has_period:
            conditions.append(f"+n.at BETWEEN {self.since} AND {self.until}")
        if self.about:
            conditions.append(
                f"(n.id = {self.about} OR EXISTS (SELECT 1 FROM links link INDEXED BY links_by_event"
                f" WHERE link.event = {root_of('n')} AND link.target = {self.about} AND {snapshot.live('link.id')}))"
            )
        return " AND ".join(conditions)

    def ids(self, snapshot: Snapshot, *, of_entries: bool) -> range:
        """Return a range that holds the id of every node that can pass the filters of type and time.

        The range covers the entries if `of_entries` is true, and otherwise all the other nodes. It lets a search of the
        past skip what was recorded later.
        """
        between = "BETWEEN" if of_entries else "NOT BETWEEN"
        type_filter = f" AND type IN ({id_list(self.types)})" if self.types else ""
        first_period = self.since >> PERIOD_BITS
        last_period = min(self.until, snapshot.as_of) >> PERIOD_BITS
        first_id, last_id = snapshot.db.execute(
            f"SELECT coalesce(min(first), 0), coalesce(max(last), 0) FROM tallies WHERE period BETWEEN ? AND ?"
            f" AND type {between} {FIRST_ENTRY} AND {LAST_ENTRY}{type_filter}",
            (first_period, last_period),
        ).fetchone()
        return range(first_id, min(last_id, snapshot.last_known_id) + 1)


def nodes_within(snapshot: Snapshot, filters: SearchFilters, ids: Iterable[int]) -> list[Node]:
    """Return the nodes with these ids that pass the filters. Definitions are never found by a search."""
    rows = snapshot.db.execute(
        f"SELECT {Node.columns('n')} FROM nodes n WHERE n.id IN ({id_list(ids)}) AND +n.type != {DEFINITION}"
        f" AND {filters.admits_record(snapshot, 'n.id')} AND {filters.admits_node(snapshot)}"
    )
    return [Node(row) for row in rows]


def facts_with_ids(snapshot: Snapshot, ids: Iterable[int]) -> list[Fact]:
    """Return the facts that have these ids, except erased ones."""
    return snapshot.select(Fact, f"r.id IN ({id_list(ids)}) AND r.value IS NOT NULL")


def is_fact_in_force(snapshot: Snapshot, subject: Node, fact: Fact) -> bool:
    if fact.predicate > LAST_INTERNAL_PREDICATE:
        definition = snapshot.shapes.spec(subject.type, fact.predicate)
        holds_many = bool(definition.get("many"))
    else:
        holds_many = fact.predicate == ALIAS  # The only internal predicate that holds several values at once.
    holds = snapshot.holds("f", many=holds_many)
    return bool(snapshot.scalar(f"SELECT 1 FROM facts f WHERE f.id = ? AND {holds}", fact.id))


def events_about(snapshot: Snapshot, entities: Iterable[int], limit: int) -> list[int]:
    """Return the ids of the latest versions of the events whose `about` link points at one of the entities."""
    return _events_linking(snapshot, str(ABOUT), entities, limit)


def events_otherwise_linking(snapshot: Snapshot, entities: Iterable[int], limit: int) -> list[int]:
    """Return the ids of the latest versions of the events whose links, other than `about`, point at an entity."""
    # Listing the predicates, in place of a test with `!=`, lets SQLite use the index that starts with that column.
    return _events_linking(snapshot, f"SELECT id FROM terms WHERE id != {ABOUT}", entities, limit)


def _events_linking(snapshot: Snapshot, predicates_sql: str, entities: Iterable[int], limit: int) -> list[int]:
    # The order is that of the index `links_by_target`, so that SQLite can stop at the limit without sorting.
    rows = snapshot.db.execute(
        f"""SELECT {snapshot.latest_version_id("link.event")} FROM links link
            WHERE link.predicate IN ({predicates_sql}) AND link.target IN ({id_list(entities)})
              AND {snapshot.live("link.id")}
            ORDER BY link.predicate DESC, link.target DESC, link.event DESC LIMIT ?""",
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
    """Return the ids of the two messages before a message and the two after it, by offset: -2, -1, 1 and 2."""
    in_session = (
        f"SELECT owner FROM attributes INDEXED BY attributes_by_text"
        f" WHERE predicate = ? AND value = ? AND kind = {values.TEXT}"
    )
    parameters = (snapshot.terms.find("session"), session, message.id, _NEARBY_TURNS)
    before = snapshot.db.execute(f"{in_session} AND owner < ? ORDER BY owner DESC LIMIT ?", parameters)
    turns = {}
    for distance, (id,) in enumerate(before, start=1):
        turns[-distance] = id
    after = snapshot.db.execute(f"{in_session} AND owner > ? ORDER BY owner LIMIT ?", parameters)
    for distance, (id,) in enumerate(after, start=1):
        turns[distance] = id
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
