"""The classes of stored records, one for each table. An instance is made from a row in the order of `names()`.

Records refer to each other by id: `actor`, `subject`, `event` and `target` hold the ids of other records, and `type`
and `predicate` those of terms. Times are UTC microseconds.
"""

from __future__ import annotations

from collections import namedtuple

from project_memory.model.values import Value
from project_memory.model.vocabulary import EVIDENCE, FIRST_ENTRY, LAST_ENTRY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from project_memory.model.values import Stored

    Row = tuple[Any, ...]

# A record's origin: who said so, and on what grounds. Every table of records ends with these columns.
ORIGIN_COLUMNS = ("actor", "evidence", "why", "quote", "source")
# The columns of the table `attributes`. An attribute is part of its `owner`, an event's version or a link.
ATTRIBUTE_COLUMNS = ("predicate", "owner", "item", "place", "kind", "value", "spelling")
# The columns that say where a write came from. Each may be NULL, and may be erased.
WRITE_FIELDS = ("agent", "session", "branch")
WRITE_COLUMNS = ("id", "last", "uid", "recorded_at", "dated_at", *WRITE_FIELDS)


class Record:
    """The base class of all records. `id` is the row's number in this file, and `actor` is the id of its author."""

    TABLE = ""
    NOUN = ""  # What messages and exports call one record of this class.
    COLUMNS: tuple[str, ...] = ()  # The table's columns between `id` and the ORIGIN_COLUMNS.

    id: int
    actor: int
    evidence: str
    why: str | None
    quote: str | None
    source: str | None

    def __init__(self, row: Row) -> None:
        raise NotImplementedError

    def _set_origin(self, origin: Sequence[Any]) -> None:
        self.actor, evidence_code, self.why, self.quote, self.source = origin
        self.evidence = EVIDENCE[evidence_code]

    @classmethod
    def names(cls) -> list[str]:
        """The names of all the table's columns."""
        return ["id", *cls.COLUMNS, *ORIGIN_COLUMNS]

    @classmethod
    def columns(cls, alias: str) -> str:
        """All the table's columns, for a SELECT that calls the table `alias`."""
        return ", ".join([f"{alias}.{name}" for name in cls.names()])


class Node(Record):
    """An entity, or one version of an event. `root` is the id of the first version, which links and facts point at."""

    TABLE = "nodes"
    NOUN = "node"
    COLUMNS = ("is_entity", "type", "key", "folded", "text", "at", "amends")

    type: int
    key: str
    at: int

    def __init__(self, row: Row) -> None:
        # `_folded` is the key in the form in which it is compared, which only SQL needs.
        self.id, is_entity, self.type, self.key, _folded, text, self.at, amends, *origin = row
        self.is_entity = bool(is_entity)
        self.text: str = text or ""
        self.root: int = amends or self.id  # A later version has the first version's id in `amends`.
        self._set_origin(origin)

    @property
    def is_entry(self) -> bool:
        """Whether this is an event of one of the ENTRY_TYPES, such as a decision or a lesson."""
        return FIRST_ENTRY <= self.type <= LAST_ENTRY


class Reading(Record):
    """The base class of facts and observations, which both give a subject a value. Erasing sets `value` to None."""

    subject: int
    predicate: int
    value: Value | None
    at: int

    def _set_value(self, kind: int, stored: Stored | None, spelling: str | None) -> None:
        self.value = None if stored is None else Value(kind, stored, spelling)


class Observation(Reading):
    """A value that was measured at one time. Unlike a fact, it is not replaced by a later one."""

    TABLE = "observations"
    NOUN = "observation"
    COLUMNS = ("subject", "predicate", "kind", "value", "spelling", "at")

    def __init__(self, row: Row) -> None:
        self.id, self.subject, self.predicate, kind, stored, spelling, self.at, *origin = row
        self._set_value(kind, stored, spelling)
        self._set_origin(origin)


class Fact(Reading):
    """A value that holds from `at` to `until`, unless it is closed or replaced before then."""

    TABLE = "facts"
    NOUN = "fact"
    COLUMNS = ("subject", "predicate", "kind", "value", "spelling", "at", "until")

    until: int | None

    def __init__(self, row: Row) -> None:
        self.id, self.subject, self.predicate, kind, stored, spelling, self.at, self.until, *origin = row
        self._set_value(kind, stored, spelling)
        self._set_origin(origin)


class Link(Record):
    """A named pointer from an event to a node."""

    TABLE = "links"
    NOUN = "link"
    COLUMNS = ("event", "predicate", "target", "amendment")

    event: int
    predicate: int
    target: int
    amendment: int | None  # The id of the event's later version that added the link, if an amendment did.

    def __init__(self, row: Row) -> None:
        self.id, self.event, self.predicate, self.target, self.amendment, *origin = row
        self._set_origin(origin)


class Correction(Record):
    """Closes, retires, retracts, voids, confirms or erases the records from `target` to `through`."""

    TABLE = "corrections"
    NOUN = "correction"
    COLUMNS = ("act", "target", "through", "at", "field", "amendment")

    act: str
    target: int
    through: int
    at: int | None  # When a closing or a retirement takes effect. The other acts have no time.
    field: str | None  # For an erasure of a single field, that field's name.
    # An amendment makes corrections of its own, as when it replaces a link. This is then the id of its new version.
    amendment: int | None

    def __init__(self, row: Row) -> None:
        self.id, self.act, self.target, self.through, self.at, self.field, self.amendment, *origin = row
        self._set_origin(origin)


RECORD_CLASSES = (Node, Fact, Link, Observation, Correction)


class Write:
    """One transaction. Its records have the ids after `id`, up to and including `last`.

    It is made from a row in the order of WRITE_COLUMNS.
    """

    id: int
    last: int
    uid: str  # The random id that users see, which is the same in every copy of the memory.
    # The next two times are normally equal, and the column `dated_at` is then NULL. If a wrong clock put an earlier
    # write in the future, `recorded_at` has to come after that write, and `dated_at` stores the true time for `date`.
    recorded_at: int  # The time that orders the writes: always later than that of the write before.
    date: int  # When the write was really made.
    agent: str | None
    session: str | None
    branch: str | None

    def __init__(self, row: Row) -> None:
        self.id, self.last, self.uid, self.recorded_at, dated_at, self.agent, self.session, self.branch = row
        self.date = self.recorded_at if dated_at is None else dated_at

    def fields(self) -> dict[str, str | None]:
        """The WRITE_FIELDS, by name."""
        return {"agent": self.agent, "session": self.session, "branch": self.branch}


class Ending(namedtuple("Ending", ["at", "status", "record"])):
    """How a node or a fact ended."""

    __slots__ = ()
    at: int
    status: str  # One of closed, retired, superseded and resolved.
    record: int  # The id of the correction or the event that caused the ending.
