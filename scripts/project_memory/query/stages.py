"""Builds the inner stages of an `aggregate` statement. From the inside out, the statement has four:

    rows       takes the values `c0`, `c1`... from each row
    partials   groups the rows by some of those values, the keys, and works out the partial results `m0`, `m1`...
    groups     works out the values of `--group-by`, `g0`, `g1`..., from the keys
    answer     groups again, by those values, and combines the partial results (this stage is in `aggregation`)

Grouping twice is what makes `--group-by customer.country --sum total` fast. There `c0` is the customer's id, which is
cheap to group by, and `c1` is the total. `m0` is one customer's number of rows, and `m1` that customer's sum. `g0` is
the country, which is looked up only once for each customer.
"""

from __future__ import annotations

from collections.abc import Callable

from project_memory.query.routes import Reach, Route
from project_memory.query.rows import Rows

ROW_COUNT = "m0"  # The first partial result is always the number of rows.
_MOST_JOINS = 12  # SQLite limits the tables of a join, so after this many `add_reach` uses subqueries instead.
# This clause drops no rows. It keeps SQLite from merging a stage into the next, which would run a subquery once for
# each use of its result.
_KEEP_SEPARATE = "LIMIT -1 OFFSET 0"


class Stages:
    """Each `add` method adds a column to one stage, and returns the name by which the next stage knows it."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self.periods: str | None = None  # SQL for a table of periods to read the rows by. See `Rows.from_where`.
        self._row_values: list[str] = []
        self._joins: list[str] = []
        self._keys: list[str] = []
        self._partials = ["count(*)"]
        self._groups: list[str] = []

    def next_key(self) -> str:
        """Return what `add_key` will return for the next row value, so that SQL can use it before it is added."""
        return f"partial.c{len(self._row_values)}"

    def add_row_value(self, sql: str) -> str:
        self._row_values.append(sql)
        return f"c{len(self._row_values) - 1}"

    def add_reach(self, reach: Reach, form: Callable[[Route], str]) -> str:
        """Add an expression's value as a row value. `form` gives a route's SQL, such as `reach.for_comparing`.

        If the value is a column of one row in one table, that table is joined, which is faster than a subquery.
        """
        route = reach.routes[0]
        is_one_lookup = len(reach.routes) == 1 and len(route.tables) == 1 and route.is_column and not reach.has_several
        if is_one_lookup and len(self._joins) < _MOST_JOINS:
            self._joins.append(f"LEFT JOIN {route.tables[0]} ON {' AND '.join(route.conditions)}")
            return self.add_row_value(form(route))
        return self.add_row_value(reach.scalar_sql(form))

    def add_key(self, row_value: str) -> str:
        """Group the partial results by a row value."""
        self._keys.append(row_value)
        return f"partial.{row_value}"

    def add_partial(self, sql: str) -> str:
        self._partials.append(sql)
        return f"m{len(self._partials) - 1}"

    def add_group(self, sql: str) -> str:
        self._groups.append(sql)
        return f"g{len(self._groups) - 1}"

    def sql(self) -> str:
        """Return the three stages as one SELECT. Call it once, after everything has been added."""
        self.rows.joins += self._joins
        # A plain --count has no row values, but a SELECT needs a column.
        row_values = ", ".join(_named(self._row_values, "c")) or "1"
        rows = f"SELECT {row_values} {self.rows.from_where(periods=self.periods, in_bulk=True)}"
        has_subqueries = "SELECT" in row_values
        if has_subqueries:
            rows += f" {_KEEP_SEPARATE}"

        partials = f"SELECT {', '.join([*self._keys, *_named(self._partials, 'm')])} FROM ({rows})"
        if self._keys:
            partials += f" GROUP BY {', '.join(self._keys)}"

        return f"SELECT {', '.join(['*', *_named(self._groups, 'g')])} FROM ({partials}) partial {_KEEP_SEPARATE}"


def _named(columns: list[str], prefix: str) -> list[str]:
    """Give the columns numbered names: `x AS c0`, `y AS c1` and so on."""
    return [f"{sql} AS {prefix}{number}" for number, sql in enumerate(columns)]
