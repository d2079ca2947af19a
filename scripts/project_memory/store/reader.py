"""Reads records by id and by key, and says which of them are in force.

The SQL conditions, such as `self.live(...)`, are inherited from `InForce`. For `r`, `+` and CROSS JOIN, see "Reading
the SQL" in docs/architecture.md.

A write takes an id of its own. Its records have the ids that follow, up to the one in its column `last`.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Sequence

from project_memory.model.records import (
    RECORD_CLASSES,
    WRITE_COLUMNS,
    Correction,
    Ending,
    Fact,
    Link,
    Node,
    Reading,
    Record,
    Write,
)
from project_memory.model.text import fold
from project_memory.model.values import Value
from project_memory.model.vocabulary import BY_A_PERSON, EVIDENCE, RESOLVES, SUPERSEDES
from project_memory.store.connection import scalar
from project_memory.store.inforce import ERASED_SINCE, InForce

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    from project_memory.model.jsonio import Json

    R = TypeVar("R", bound=Record)

NO_LIMIT = -1  # SQLite takes a negative LIMIT to mean no limit.


class Terms:
    """The names of types and predicates, which records refer to by id. Names are looked up without regard to case."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.names: dict[int, str] = dict(db.execute("SELECT id, name FROM terms"))
        self.ids = {fold(name): id for id, name in self.names.items()}

    def __getitem__(self, id: int) -> str:
        return self.names[id]

    def find(self, name: str) -> int:
        """Return the id of a name. An unknown name gives 0, which no term has, so that a query for it finds nothing."""
        return self.ids.get(name) or self.ids.get(fold(name), 0)

    def find_all(self, names: Iterable[str]) -> list[int]:
        """Return the ids of the names, leaving out the unknown ones."""
        ids = [self.find(name) for name in names]
        return [id for id in ids if id]


def last_id(db: sqlite3.Connection) -> int:
    """The id of the last record, or 0 if there is none."""
    return int(scalar(db, "SELECT last FROM writes ORDER BY id DESC LIMIT 1") or 0)


def last_recorded_at(db: sqlite3.Connection) -> int:
    """When the last write was recorded, or 0 if there is none."""
    return int(scalar(db, "SELECT max(recorded_at) FROM writes") or 0)


def id_list(ids: Iterable[int]) -> str:
    """Join ids with commas, for use in an SQL `IN (...)`."""
    return ", ".join(map(str, ids))


class RecordReader(InForce):
    """Reads the records as they were at the time `as_of`, ignoring any that came after the id `last_known_id`.

    `Snapshot` extends this class with the methods that need definitions and shapes.
    """

    def __init__(self, db: sqlite3.Connection, as_of: int, last_known_id: int) -> None:
        super().__init__(as_of, last_known_id)
        self.db = db
        self.terms = Terms(db)
        self._key_cache: dict[int, str] = {}

    def scalar(self, sql: str, *parameters: object) -> Json:
        return scalar(self.db, sql, *parameters)

    def select(self, cls: type[R], where: str, *parameters: object) -> list[R]:
        """Return the records of one class that match an SQL condition.

        `where` calls the table `r`, and may end in ORDER BY and LIMIT.
        """
        rows = self.db.execute(f"SELECT {cls.columns('r')} FROM {cls.TABLE} r WHERE {where}", parameters)
        return [cls(row) for row in rows]

    def record(self, id: int) -> Record | None:
        for cls in RECORD_CLASSES:
            if found := self.select(cls, "r.id = ?", id):
                return found[0]
        return None

    def node(self, root: int) -> Node:
        """Return the entity with the id `root`, or the latest version of the event whose first version has that id."""
        return self.select(Node, f"r.id = {self.latest_version_id('?1')}", root)[0]

    def exact_node(self, id: int) -> Node:
        """The entity or the version of an event that has this id, whether or not it is live."""
        return self.select(Node, "r.id = ?", id)[0]

    def exact_nodes(self, ids: Iterable[int]) -> list[Node]:
        """The nodes that have these ids, in the order of recording."""
        return self.select(Node, f"r.id IN ({id_list(ids)}) ORDER BY r.id")

    def type_of(self, id: int) -> int | None:
        """Return the type of the node that has this id, or None if the id is not a node's."""
        type: int | None = self.scalar("SELECT type FROM nodes WHERE id = ?", id)
        return type

    def has_had_nodes(self, type: int) -> bool:
        """Whether a node of this type was ever recorded, even one that no longer counts."""
        return bool(self.scalar("SELECT 1 FROM tallies WHERE type = ?", type))

    def was_key_used(self, key: str) -> bool:
        """Whether a node ever had this key, even one that no longer counts."""
        # The column `folded` has the case-folded key, or NULL if that is the same as `key`.
        return bool(self.scalar("SELECT 1 FROM nodes WHERE coalesce(folded, key) = ?", fold(key)))

    def write_count(self) -> int:
        return int(self.scalar("SELECT count(*) FROM writes"))

    def erasure_count(self, *, after: int = 0) -> int:
        """How many erasures have an id above `after`."""
        return int(self.scalar("SELECT count(*) FROM corrections WHERE act = 'erase' AND +id > ?", after))

    def subject_of(self, record: Record) -> Node:
        """Return the entity or event that a record is, or is about. A correction has the subject of its target."""
        if isinstance(record, Correction):
            target = self.record(record.target)
            if target is None:
                # The target is a whole write, or a record that is private to another copy. No record here has its id,
                # so the record with the next higher id is used. For a write, that is the write's first record.
                target = self._first_record_after(record.target)
            assert target is not None
            return self.subject_of(target)
        if isinstance(record, Reading):
            return self.node(record.subject)
        if isinstance(record, Link):
            return self.node(record.event)
        assert isinstance(record, Node)
        return self.node(record.root)

    def _first_record_after(self, id: int) -> Record | None:
        first_per_table = [f"SELECT min(id) AS id FROM {cls.TABLE} WHERE id > ?1" for cls in RECORD_CLASSES]
        first_id = self.scalar(f"SELECT min(id) FROM ({' UNION ALL '.join(first_per_table)})", id)
        return self.record(first_id)

    def forget_keys(self) -> None:
        """Empty the cache that `key` keeps. Call this after keys or ids have changed, as in a merge or an erasure."""
        self._key_cache.clear()

    def node_with_key(self, key: str) -> Node | None:
        """Return the live node that has this key, or None."""
        found = self.select(Node, f"coalesce(r.folded, r.key) = ? AND {self.live('r.id')}", fold(key))
        return found[-1] if found else None

    def key(self, id: int) -> str:
        """Return the key of the node that has this id."""
        if id not in self._key_cache:
            self._key_cache[id] = self.scalar("SELECT key FROM nodes WHERE id = ?", id)
        return self._key_cache[id]

    def write_of(self, id: int) -> Write:
        """The write that stored a record."""
        sql = f"SELECT {', '.join(WRITE_COLUMNS)} FROM writes WHERE id <= ? ORDER BY id DESC LIMIT 1"
        return Write(self.db.execute(sql, (id,)).fetchone())

    def permanent_id(self, id: int) -> str:
        """The id that users see, which stays the same in every copy of the memory."""
        write = self.write_of(id)
        return f"{write.uid}.{id - write.id}"

    def is_live(self, id: int) -> bool:
        return bool(self.scalar(f"SELECT {self.live('?1')}", id))

    def ending(self, root: int, at: int | None = None) -> Ending | None:
        """The first thing that ended a node or a fact by the time `at`, which by default is the snapshot's."""
        sql = f"SELECT at, status, id FROM ({self.endings('?1', at)}) ORDER BY at, id LIMIT 1"
        row = self.db.execute(sql, (root,)).fetchone()
        return Ending(*row) if row else None

    def status_of(self, node: Node) -> str:
        """Return "current", "erased", "voided", or how the node ended. A version that was amended is "superseded"."""
        if self.is_live(node.id):
            ending = self.ending(node.root)
            return ending.status if ending else "current"
        if self.is_erased(node):
            return "erased"
        latest = self.node(node.root)
        was_amended = latest.id > node.id and self.is_live(latest.id)
        return "superseded" if was_amended else "voided"

    def is_erased(self, record: Record) -> bool:
        # A lapse's `since` is the record id from which it applies. Only an erasure gives it the value ERASED_SINCE.
        return bool(self.scalar("SELECT 1 FROM lapses WHERE record = ? AND since = ?", record.id, ERASED_SINCE))

    def evidence(self, record: Record) -> str:
        """Return the kind of evidence that a record has now.

        If a record did not come from a person but has been confirmed since, this is the confirmation's evidence.
        """
        if record.evidence in BY_A_PERSON:
            return record.evidence
        confirmation_evidence = self.scalar(
            f"SELECT c.evidence FROM corrections c WHERE c.target = ? AND +c.act = 'confirm' AND {self.live('c.id')}",
            record.id,
        )
        return record.evidence if confirmation_evidence is None else EVIDENCE[confirmation_evidence]

    def is_backed_by_a_person(self, record: Record) -> bool:
        return self.evidence(record) in BY_A_PERSON

    def unverified_changes(self) -> list[Correction | Link]:
        """Return the unverified changes to other records: corrections, and links that supersede or resolve.

        Unverified means that the quote was not found in what the person typed, and nobody has confirmed the change.
        """
        # A change that is part of an amendment has `amendment` set, and is not listed by itself.
        is_unverified = f"+r.evidence = {EVIDENCE.index('unverified')} AND r.amendment IS NULL AND {self.live('r.id')}"
        ending_links = self.select(Link, f"r.predicate IN ({SUPERSEDES}, {RESOLVES}) AND {is_unverified}")
        # A link has a quote of its own only if it was added later. Otherwise the quote is on its entry.
        added_later = [link for link in ending_links if link.quote is not None]
        made_with_entry = [link for link in ending_links if link.quote is None]
        changes: list[Correction | Link] = [
            *self.select(Correction, is_unverified),
            *added_later,
            *(link for link in made_with_entry if self._is_from_ended_unverified_entry(link)),
        ]
        return [change for change in changes if self.evidence(change) == "unverified"]

    def _is_from_ended_unverified_entry(self, link: Link) -> bool:
        """Whether the link's entry is unverified and no longer in force.

        Only such an entry's links need reporting. While an unverified entry is in force, it is reported itself.
        """
        entry = self.exact_node(link.event)
        return self.evidence(entry) == "unverified" and self.status_of(entry) != "current"

    def events_in_force(self, types: Sequence[int], where: str = "1", *parameters: object) -> list[Node]:
        """Return the events of these types that are in force, newest first. `where` is a further SQL condition."""
        return self.select(
            Node,
            f"r.type IN ({id_list(types)}) AND {where} AND {self.event_in_force('r')} ORDER BY r.at DESC, r.id DESC",
            *parameters,
        )

    def fact(self, subject: int, predicate: int) -> Fact | None:
        """The fact in force for a predicate that holds one value."""
        latest_id = self.latest_fact(subject_id="?1", predicate_id="?2")
        facts = self.select(Fact, f"r.id = {latest_id} AND {self.unended('r')}", subject, predicate)
        if not facts or facts[0].value is None:  # An erased fact has no value.
            return None
        return facts[0]

    def attributes(self, owner: int) -> dict[int, list[Value]]:
        """The values of a link's or a version's attributes, by predicate, in the order written."""
        # Joining from `terms` lets SQLite use the primary key of `attributes`, which starts with the predicate.
        # `place` is the attribute's position in the record, and `item` is a value's position in the attribute.
        rows = self.db.execute(
            "SELECT predicate, kind, value, spelling FROM terms CROSS JOIN attributes"
            " ON predicate = terms.id AND owner = ? ORDER BY place, item",
            (owner,),
        )
        found: dict[int, list[Value]] = {}
        for predicate, kind, stored, spelling in rows:
            found.setdefault(predicate, []).append(Value(kind, stored, spelling))
        return found

    def links_from(self, event: int, predicate: int | None = None) -> list[Link]:
        """An event's live links, in the order of recording."""
        where = f"r.event = ? AND {self.live('r.id')}"
        if predicate is not None:
            where += f" AND r.predicate = {predicate}"
        return self.select(Link, f"{where} ORDER BY r.id", event)

    def events_linking(self, target: int, predicate: int | None = None, limit: int = NO_LIMIT) -> list[Node]:
        """The events that have happened and point at a node, last recorded first."""
        # The index on links starts with the predicate. If none is given, listing them all lets SQLite still use it.
        predicates = "SELECT id FROM terms" if predicate is None else str(predicate)
        event_ids = (
            f"SELECT {self.latest_version_id('link.event')} FROM links link"
            f" WHERE link.predicate IN ({predicates}) AND link.target = ? AND {self.live('link.id')}"
        )
        # The + lands on `r.at`, with which `is_counted` starts. SQLite then finds the events by id, and not by time.
        where = f"r.id IN ({event_ids}) AND +{self.is_counted('r', is_entity=False)}"
        return self.select(Node, f"{where} ORDER BY r.id DESC LIMIT ?", target, limit)
