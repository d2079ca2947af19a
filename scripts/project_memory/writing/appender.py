"""The append stage: it buffers the rows of one write, and inserts them in bulk.

Writes and records take their ids from one sequence. If a write has the id 40, its records have 41, 42 and so on.
The rows are tuples, in the order of the columns of their class in `model.records`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import chain

from project_memory.model.records import (
    ATTRIBUTE_COLUMNS,
    RECORD_CLASSES,
    WRITE_COLUMNS,
    Correction,
    Fact,
    Link,
    Node,
    Observation,
    Record,
)
from project_memory.model.text import fold
from project_memory.model.values import Value
from project_memory.model.vocabulary import EVIDENCE
from project_memory.recall import index
from project_memory.store import derived, lapses
from project_memory.store.reader import last_id, last_recorded_at
from project_memory.store.snapshot import Snapshot
from project_memory.writing.origin import Origin

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.records import Row

LAST_BUILT_IN_TERM = 100  # The ids of terms up to this one are reserved for built-in names.
_MOST_BUFFERED_RECORDS = 5000
_ROWS_IN_A_STATEMENT = 250
_EVIDENCE_CODES = {evidence: code for code, evidence in enumerate(EVIDENCE)}


def node_row(
    *, id: int, is_entity: bool, type: int, key: str, text: str | None, at: int, amends: int | None, origin: Origin
) -> Row:
    """Return a row for the table `nodes`. `amends` is the id of the event's first version, if this is a later one."""
    folded = fold(key)  # The form in which keys are compared, without regard to case.
    folded_if_different = None if folded == key else folded
    return (id, int(is_entity), type, key, folded_if_different, text, at, amends, *_origin_columns(origin))


def _origin_columns(origin: Origin) -> Row:
    actor, evidence, why, quote, source = origin
    return actor, _EVIDENCE_CODES[evidence], why, quote, source


class Appender:
    """Gives out ids and buffers rows, inside an open transaction.

    Call `flush` before reading the tables. The methods that add a fact, observation, link or correction return its id.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.db = snapshot.db
        self.write_id = last_id(self.db) + 1
        self.last_id = self.write_id  # The last id given out.
        self.rows: dict[type[Record], list[Row]] = {cls: [] for cls in RECORD_CLASSES}
        self.attributes: list[Row] = []
        self.buffered_nodes: dict[str, Node] = {}  # By folded key.
        self._last_flushed = self.last_id

    @property
    def is_empty(self) -> bool:
        """Whether the write has no records so far."""
        return self.last_id == self.write_id

    def next_id(self) -> int:
        self.last_id += 1
        return self.last_id

    def add_term(self, name: str) -> int:
        """Return the id of a type's or a predicate's name, and insert the name if it is new."""
        terms = self.snapshot.terms
        id = terms.find(name)
        if not id:
            id = max(LAST_BUILT_IN_TERM, *terms.names) + 1
            self.db.execute("INSERT INTO terms (id, name) VALUES (?, ?)", (id, name))
            terms.names[id] = name
            terms.ids[fold(name)] = id
        return id

    def add_node(self, row: Row) -> Node:
        """Buffer a row from `node_row`. The caller chooses its id, which may have been reserved earlier."""
        node = Node(row)
        self.rows[Node].append(row)
        self.buffered_nodes[fold(node.key)] = node
        return node

    def add_fact(
        self, *, subject: int, predicate: int, value: Value, at: int, until: int | None, origin: Origin
    ) -> int:
        id = self.next_id()
        self.rows[Fact].append((id, subject, predicate, *value, at, until, *_origin_columns(origin)))
        return id

    def add_observation(self, *, subject: int, predicate: int, value: Value, at: int, origin: Origin) -> int:
        id = self.next_id()
        self.rows[Observation].append((id, subject, predicate, *value, at, *_origin_columns(origin)))
        return id

    def add_link(self, *, event: int, predicate: int, target: int, amendment: int | None, origin: Origin) -> int:
        id = self.next_id()
        self.rows[Link].append((id, event, predicate, target, amendment, *_origin_columns(origin)))
        return id

    def add_correction(
        self,
        act: str,
        *,
        target: int,
        origin: Origin,
        through: int | None = None,
        at: int | None = None,
        field: str | None = None,
        amendment: int | None = None,
    ) -> int:
        """Buffer a correction of the record `target`. `act` says what it does, such as "void" or "close".

        With `through`, it applies to all the records from `target` up to that id.
        `at` is when a closed record ends.
        `field` limits an erasure or a confirmation to one field of the record.
        `amendment` is the id of the event's new version, if the correction is part of an amendment.
        """
        id = self.next_id()
        self.rows[Correction].append(
            (id, act, target, through or target, at, field, amendment, *_origin_columns(origin))
        )
        return id

    def add_attributes(self, owner: int, attributes: Mapping[int, Sequence[Value]]) -> None:
        """Buffer the attributes of the event or link whose id is `owner`. `attributes` has the values by predicate."""
        for attribute_index, (predicate, values) in enumerate(attributes.items()):
            for value_index, value in enumerate(values):
                # A `Value` unpacks into the three columns kind, value and spelling.
                self.attributes.append((predicate, owner, value_index, attribute_index, *value))

    def flush_if_full(self) -> None:
        if self.last_id - self._last_flushed > _MOST_BUFFERED_RECORDS:
            self.flush()

    def flush(self) -> None:
        for record_class, rows in self.rows.items():
            if rows:
                self._insert(record_class.TABLE, record_class.names(), rows)
                rows.clear()
        if self.attributes:
            self._insert("attributes", ATTRIBUTE_COLUMNS, self.attributes)
            self.attributes.clear()
        self.buffered_nodes.clear()
        self._last_flushed = self.last_id

    def _insert(self, table: str, column_names: Sequence[str], rows: list[Row]) -> None:
        # Binding None is slow, so a column that is null in every row is left out.
        cells_by_column = {}
        for name, cells in zip(column_names, zip(*rows)):
            if cells.count(None) < len(rows):
                cells_by_column[name] = cells
        rows = list(zip(*cells_by_column.values()))
        insert = f"INSERT INTO {table} ({', '.join(cells_by_column)}) VALUES "
        row_placeholders = "(" + ", ".join(["?"] * len(cells_by_column)) + ")"

        # It is faster to insert many rows with one statement. The rows that are left over are inserted one by one.
        group_size = _ROWS_IN_A_STATEMENT
        end_of_groups = len(rows) - len(rows) % group_size
        if end_of_groups:
            groups = (rows[start : start + group_size] for start in range(0, end_of_groups, group_size))
            parameter_lists = (list(chain.from_iterable(group)) for group in groups)
            self.db.executemany(insert + ", ".join([row_placeholders] * group_size), parameter_lists)
        self.db.executemany(insert + row_placeholders, rows[end_of_groups:])

    def settle(self, cause: int) -> None:
        """Make the void, retraction or amendment whose id is `cause` take effect, by updating the table `lapses`."""
        self.flush()
        lapses.settle(self.db, cause)

    def close(self, uid: str, date: int, agent: str | None, session: str | None, branch: str | None) -> None:
        """Store the write's own row. Ids given out from now on belong to the next write."""
        self.flush()
        # `date` is the instant at which the write was made, and `recorded_at` must grow from write to write.
        # A write from another copy may be older than the last one here. It is then recorded a microsecond after that
        # last write, and `dated_at` keeps its true date.
        recorded_at = max(date, last_recorded_at(self.db) + 1)
        dated_at = date if date < recorded_at else None
        self.db.execute(
            f"INSERT INTO writes ({', '.join(WRITE_COLUMNS)}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (self.write_id, self.last_id, uid, recorded_at, dated_at, agent, session, branch),
        )
        self.write_id = self.next_id()


def derive_from(
    snapshot: Snapshot, first: int, progress: Callable[[int, int], None] | None = None, *, new_index: bool = False
) -> None:
    """Bring the derived tables and the search index up to date with the writes from the id `first` on.

    With `new_index`, the search index is rebuilt whole.
    """
    last = last_id(snapshot.db)
    derived.derive(snapshot.db, first, last)
    snapshot.forget_shapes()
    if new_index or not index.is_current(snapshot.db):
        index.rebuild(snapshot, progress)
    else:
        index.add(snapshot, first, last, progress)
