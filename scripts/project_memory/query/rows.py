"""The rows that a question is about: builds the FROM and WHERE that `list` and `aggregate` share, and runs SQL."""

from __future__ import annotations

import json
import sqlite3

from project_memory.model import values
from project_memory.model.errors import Invalid, Refused
from project_memory.model.records import Node
from project_memory.model.text import fold
from project_memory.model.times import BEGINNING, NEVER
from project_memory.query import functions
from project_memory.query.conditions import time_span
from project_memory.query.expressions import Compiler
from project_memory.query.names import States
from project_memory.query.paths import Each, Scope
from project_memory.query.question import Question, Table
from project_memory.query.routes import ANY_KIND, Bindings, Reach, Route
from project_memory.query.syntax import Parser
from project_memory.query.tree import Expression, Path
from project_memory.store.inforce import root_of
from project_memory.store.snapshot import Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json

_NO_TYPE = 0  # Observations have no type of their own.
_MOST_CANDIDATES = 4000  # An index lookup that finds this many rows is no faster than reading the whole type.
# SQLite has no error code of its own for a statement that exceeds a limit, so these words in the message identify it.
_SQLITE_LIMIT_WORDS = ("too many", "too large", "too complex", "stack overflow", "at most", "recursion")


class Rows:
    """The rows that pass a question's `--where`, `--since` and `--until`.

    In the SQL, the row is `n`: a node of the question's type, or an observation. For `+` and CROSS JOIN, see "Reading
    the SQL" in docs/architecture.md.

    With `is_lenient`, an unknown name is a missing value and not an error.
    """

    def __init__(self, snapshot: Snapshot, question: Question, *, is_lenient: bool = False) -> None:
        functions.register(snapshot)
        self.snapshot = snapshot
        self.are_observations = fold(question.type) == "observation"
        self.type = _NO_TYPE if self.are_observations else snapshot.shapes.find_type(question.type)
        self.is_entity = not self.are_observations and bool(snapshot.shapes.is_entity(self.type))
        self.bindings = Bindings()
        self.scope = Scope(self._route_to_row(), States(snapshot), is_lenient=is_lenient)
        self.compiler = Compiler(snapshot, self.bindings, self.scope)
        self.joins: list[str] = []  # JOIN clauses that follow `n`.
        self.conditions: list[str] = []  # SQL conditions that every row must meet.
        self.identity = "n.id"  # SQL for a number that is different in each row.

        if question.each:
            self._make_a_row_of_each(question.parser(question.each).expression())
        self._add_conditions(question)
        self.first, self.last = _period(snapshot, question)  # The instants between which a row's time must lie.
        # A SELECT of candidate node ids, or None. If it is set, only those nodes are read, and not the whole type.
        self.candidate_ids_sql = self._best_index_lookup()

    @property
    def has_period(self) -> bool:
        return (self.first, self.last) != (BEGINNING, NEVER)

    @property
    def is_filtered(self) -> bool:
        return bool(self.conditions) or self.has_period

    def from_where(self, *, periods: str | None = None, in_bulk: bool = False) -> str:
        """Return the FROM and WHERE clauses.

        `periods` is SQL for a table `period` with the columns `first` and `last`. If it is given, the rows are read one
        period at a time. `in_bulk` says that all the rows will be read, and not only a page of them.
        """
        snapshot = self.snapshot
        if self.are_observations:
            table = "observations n"
            conditions = []
        elif self.candidate_ids_sql:
            # The WITH only gives the name `id` to the one column of that SELECT.
            ids = f"WITH found (id) AS ({self.candidate_ids_sql}) SELECT id FROM found"
            table = f"(SELECT DISTINCT id FROM ({ids})) candidate CROSS JOIN nodes n"
            conditions = [f"n.id = {snapshot.latest_version_id('candidate.id')}", f"+n.type = {self.type}"]
        else:
            table = "nodes n INDEXED BY nodes_by_type"
            conditions = [f"n.type = {self.type}"]
        reads_whole_type = in_bulk and not self.candidate_ids_sql
        is_counted = snapshot.is_counted("n", is_entity=self.is_entity, in_bulk=reads_whole_type)
        conditions.append(is_counted)  # The row has begun, and is not voided, erased or retired.
        conditions += self.conditions
        if self.has_period:  # A row without a time is stored at BEGINNING, and lies in no period.
            conditions.append(f"n.at BETWEEN {max(self.first, BEGINNING + 1)} AND {self.last}")
        if periods:
            table = f"{periods} CROSS JOIN {table}"
            # SQLite must search the index on `n.at` by the period's range. Other conditions limit `n.at` too, such as
            # `n.at <= AS_OF`. A + before each of those keeps SQLite from searching by it.
            other_conditions = [
                f"+{condition}" if condition.startswith("n.at") else condition for condition in conditions
            ]
            conditions = ["n.at BETWEEN period.first AND period.last", *other_conditions]
        return f"FROM {' '.join([table, *self.joins])} WHERE {' AND '.join(conditions)}"

    def run(self, sql: str) -> list[Json]:
        """Run a statement with the values that have been bound so far, and return all its rows."""
        try:
            return self.snapshot.db.execute(sql, self.bindings.values).fetchall()
        except sqlite3.OperationalError as error:
            if any(words in str(error).lower() for words in _SQLITE_LIMIT_WORDS):
                raise Invalid(f"the question is too large for SQLite ({error})", "ask it in parts") from None
            raise

    def count(self, source: str) -> int:
        """Return the number of rows in `source`, which is SQL such as "FROM nodes n WHERE ..."."""
        [(count,)] = self.run(f"SELECT count(*) {source}")
        return int(count)

    def check_single_values(self) -> None:
        """Refuse the question if a row has several values where one is needed, rather than pick one or count twice."""
        key = "(SELECT key FROM nodes WHERE id = n.subject)" if self.are_observations else "n.key"
        for reach in self.compiler.must_be_single:
            has_several = f"(SELECT count(*) FROM {reach.table_sql(reach.for_comparing)}) > 1"
            if found := self.run(f"SELECT {key} {self.from_where()} AND {has_several} LIMIT 1"):
                [(row_key,)] = found
                raise _several_values(reach, row_key)

    def table(self, columns: list[str], kinds: list[int], sql_rows: list[Json], total: int) -> Table:
        """Make a table of SQLite's rows, with each cell as JSON shows it.

        `kinds` has one kind for each column. Any further cells of a row, such as an aggregate's totals, are dropped.
        """
        cells = [[self._cell(raw, kind) for raw, kind in zip(row, kinds)] for row in sql_rows]
        table = Table(columns, cells, total)
        table.kinds = kinds
        return table

    def _cell(self, raw: Json, kind: int) -> Json:
        if raw is None:
            return None
        if isinstance(raw, bytes):  # Several values, from the SQL function `gather`.
            return [self._cell(item, kind) for item in json.loads(raw)]
        if kind == ANY_KIND:  # The column mixes kinds, so each value comes as text that starts with its kind's digit.
            kind, raw = int(raw[0]), raw[1:]
        if kind == values.NUMBER:
            return values.Number(raw)
        if kind == values.INSTANT:
            return self.snapshot.zone.iso(int(raw))
        if kind == values.BOOLEAN:
            return bool(int(raw))
        return raw

    def _route_to_row(self) -> Route:
        """Return the route from which all paths start. Its value is the id that links and facts know the row by."""
        row = Route("n.id" if self.is_entity else root_of("n"), values.REF)
        row.node = "n"
        row.types = [] if self.are_observations else [self.type]
        # `find_rows_sql` follows a route in reverse, from given values to the ids of the rows that have them. This
        # route's values are the rows' ids already, so the function returns its argument.
        row.find_rows_sql = lambda ids_sql: ids_sql
        return row

    def _make_a_row_of_each(self, expression: Expression) -> None:
        """For `--each`: join a link, or a fact or attribute that has several values, so that each makes a row."""
        routes = self.compiler.compile(expression).routes
        step = None
        if isinstance(expression, Path) and len(expression.steps) == 1:
            [step] = expression.steps
        if step is None or step.backward or len(routes) > 1:
            raise Invalid(f"--each takes the name of one link, not {expression.text!r}", "write --each item")
        [route] = routes
        self.joins += [f"CROSS JOIN {table}" for table in route.tables]
        self.conditions += [*route.conditions, f"{route.value} IS NOT NULL"]
        if route.tables:  # One node now makes several rows, so its id no longer tells them apart.
            self.identity = f"({route.identity})"

        # The link's tables are now in the FROM clause, and each row has one value of the link. So a path that names
        # the link gets a copy of the route that joins nothing, and only reads that value.
        joined = route.copy()
        joined.tables = []
        joined.conditions = []
        joined.has_several = joined.is_list = False
        self.scope.each = Each(fold(step.name), joined)

    def _add_conditions(self, question: Question) -> None:
        parsed_conditions = question.conditions(question.where)
        # For observations, a condition such as `predicate = latency_ms` decides the kind of `value`. So note the
        # predicates before any condition is compiled.
        for condition in parsed_conditions:
            if condition.subject.text == "predicate" and condition.operator in ("=", "in"):
                self.scope.observed_predicates = [self.snapshot.terms.find(name.value) for name in condition.values]
        self.conditions += [self.compiler.compile_condition(condition) for condition in parsed_conditions]

    def _best_index_lookup(self) -> str | None:
        """Return the index lookup that finds the fewest nodes, or None if reading the whole type is as fast.

        A lookup is a SELECT of the ids of the nodes that may meet a condition. The compiler has made one for each
        condition that can use an index. The choice affects only speed.
        """
        lookups = self.compiler.comparer.index_lookups
        if not lookups or self.are_observations:
            return None
        sizes = {lookup: self.count(f"FROM ({lookup} LIMIT {_MOST_CANDIDATES})") for lookup in lookups}
        best = min(lookups, key=lambda lookup: sizes[lookup])
        if sizes[best] >= _MOST_CANDIDATES:
            return None
        nodes_of_type = f"SELECT 1 FROM nodes WHERE type = {self.type} AND at BETWEEN {self.first} AND {self.last}"
        # Counting one node more than the lookup finds is enough to tell which is larger.
        type_is_larger = self.count(f"FROM ({nodes_of_type} LIMIT {sizes[best] + 1})") > sizes[best]
        return best if type_is_larger else None


def meets_conditions(snapshot: Snapshot, node: Node, text: str) -> bool:
    """Whether one node meets the conditions in `text`. An unknown name counts as a missing value."""
    rows = Rows(snapshot, Question({"type": snapshot.terms[node.type]}), is_lenient=True)
    conditions = [rows.compiler.compile_condition(condition) for condition in Parser(text).conditions()]
    return bool(rows.run(f"SELECT 1 FROM nodes n WHERE n.id = {node.id} AND {' AND '.join(conditions)}"))


def _period(snapshot: Snapshot, question: Question) -> tuple[int, int]:
    """Return the first and last instants that `--since` and `--until` allow."""
    first, last = BEGINNING, NEVER
    if question.since is not None:
        first, _ = time_span(snapshot, question.substituted(question.since))
    if question.until is not None:
        _, last = time_span(snapshot, question.substituted(question.until))
    if last < first:
        zone = snapshot.zone
        raise Invalid(f"the period ends ({zone.short(last)}) before it starts ({zone.short(first)})", "swap them")
    return first, last


def _several_values(reach: Reach, row_key: str) -> Refused:
    """Return the error for a row that has several values where one is needed."""
    first_step = reach.text.replace(":", " ").replace(".", " ").split()[0]  # `job` for `job.stage`.
    if first_step.startswith("^"):  # A step such as `^service` follows links backwards, which --each cannot do.
        advice = "ask about the type that points here"
    else:
        advice = f"add --each {first_step} for a row each"
    hint = f"{advice}, or use count(), sum(), min() or max() on it"
    return Refused(f"{reach.text} has several values for {row_key}", hint)
