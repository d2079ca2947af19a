"""Stored records as readers see them."""

from __future__ import annotations

from project_memory.model.vocabulary import EVIDENCE, FIRST_ENTRY, LAST_ENTRY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from project_memory.model.values import Value

    Row = tuple[Any, ...]


class Record:
    """What every record has. `id` is its number in this file, and `actor` the number of who said so."""

    TABLE = ""
    COLUMNS = ""
    id: int
    actor: int
    why: str | None
    quote: str | None
    source: str | None

    def __init__(self, row: Row) -> None:
        self.id = row[0]
        self.actor, evidence, self.why, self.quote, self.source = row[-5:]
        self.evidence = EVIDENCE[evidence]

    @classmethod
    def names(cls) -> list[str]:
        return f"id {cls.COLUMNS} actor evidence why quote source".split()

    @classmethod
    def columns(cls, alias: str) -> str:
        return f"{alias}." + f", {alias}.".join(cls.names())


class Node(Record):
    """An entity, or one version of an event. Links and facts point at `root`, the first version."""

    TABLE = "nodes"
    COLUMNS = "is_entity type key folded text at amends"

    def __init__(self, row: Row) -> None:
        super().__init__(row)
        self.is_entity = bool(row[1])
        self.type: int = row[2]
        self.key: str = row[3]
        self.text: str = row[5] or ""
        self.at: int = row[6]
        self.root: int = row[7] or self.id

    @property
    def is_entry(self) -> bool:
        return FIRST_ENTRY <= self.type <= LAST_ENTRY


class Reading(Record):
    """What facts and observations share. An erased one has no value."""

    def __init__(self, row: Row) -> None:
        super().__init__(row)
        self.subject: int = row[1]
        self.predicate: int = row[2]
        self.value: Value | None = None if row[4] is None else (row[3], row[4], row[5])
        self.at: int = row[6]


class Observation(Reading):
    TABLE = "observations"
    COLUMNS = "subject predicate kind value spelling at"


class Fact(Reading):
    TABLE = "facts"
    COLUMNS = "subject predicate kind value spelling at until"

    def __init__(self, row: Row) -> None:
        super().__init__(row)
        self.until: int | None = row[7]


class Link(Record):
    TABLE = "links"
    COLUMNS = "event predicate target amendment"

    def __init__(self, row: Row) -> None:
        super().__init__(row)
        self.event: int = row[1]
        self.predicate: int = row[2]
        self.target: int = row[3]
        self.amendment: int | None = row[4]


class Correction(Record):
    TABLE = "corrections"
    COLUMNS = "act target through at field amendment"

    def __init__(self, row: Row) -> None:
        super().__init__(row)
        self.act: str = row[1]
        self.target: int = row[2]
        self.through: int = row[3]
        self.at: int | None = row[4]
        self.field: str | None = row[5]
        self.amendment: int | None = row[6]


class Write:
    def __init__(self, row: Row) -> None:
        self.id: int = row[0]
        self.last: int = row[1]
        self.uid: str = row[2]
        self.recorded_at: int = row[3]
        self.agent: str | None = row[4]
        self.session: str | None = row[5]
        self.branch: str | None = row[6]


RECORD_CLASSES = (Node, Fact, Link, Observation, Correction)
