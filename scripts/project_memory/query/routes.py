"""The compiled form of an expression.

A `Route` is one chain of joins from the question's row to a value. An expression may need several: `customer.country`
has two if the country is a fact of some customers and an attribute of others. All of them together are its `Reach`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from project_memory.model import values
from project_memory.store.derived import UNBOUNDED_DECIMALS
from project_memory.store.shapes import Shape

# A value normally has one kind, such as `values.TEXT`. ANY_KIND is used when there is no single kind: the routes of a
# reach differ in kind, or a predicate has no values yet.
ANY_KIND = -1

# Conditions use 1 and 0, because SQLite 3.33 would read the word TRUE or FALSE as a column, if one had that name.
SQL_TRUE = "1"
SQL_FALSE = "0"


class CrossedLink:
    """The link by which a route arrived, so that the next step can read the link's own attributes."""

    def __init__(self, alias: str, event_types: Sequence[int], predicate: int) -> None:
        self.alias = alias
        self.event_types = event_types
        self.predicate = predicate


class Route:
    """Stands for `SELECT value FROM tables WHERE conditions`. Without tables, the value is read from the row itself."""

    def __init__(self, value: str, kind: int) -> None:
        self.tables: list[str] = []
        self.conditions: list[str] = []
        self.kind = kind

        # SQL for the value, in its several forms.
        self.value = value  # As it is compared and grouped. For a ref, this is the node's id.
        self.spelled: str | None = None  # As it was written, if that differs: 19.90, where `value` gives 19.9.
        self.folded: str | None = None  # As `=` compares it, where case does not matter.
        self.identity = value  # What tells two equal values apart, such as the id of the fact that holds each.
        self.since: str | None = None  # For a fact: the time from which it has had this value.

        # How many values one row has.
        self.has_several = False  # A row may have more than one value.
        self.is_list = False  # A row's values are shown as a list even if there is only one.
        self.is_backward = False  # A step followed a link in reverse, so the joins may meet the same value twice.

        # These apply only if the value is a ref.
        self.types: Sequence[int] = ()  # The types of the nodes that it may point at.
        self.node: str | None = None  # The table alias of the node that it points at, if that is joined already.
        self.link: CrossedLink | None = None

        # What is known about the values.
        self.digits = 0  # The most digits that a number has before the decimal point.
        self.decimals = 0  # The most digits that a number has after the decimal point.
        self.period: str | None = None  # The unit, such as "month", if the values are labels such as 2026-03.
        self.choices: Sequence[str] = ()  # Every possible value, if there is a closed set of them.
        self.shapes: Sequence[Shape] = ()  # How the values are stored.

        # For speed.
        self.is_column = False  # The value is a column of the last table, so a LEFT JOIN can fetch it.
        # A function that follows the route in reverse, or None where no index allows that. Given SQL for some values,
        # such as ":p0, :p1", it returns a SELECT of the ids of the rows that have one of them. The SELECT may find
        # other rows too, so the condition must still be tested.
        self.find_rows_sql: Callable[[str], str] | None = None

    def extended(self, value: str, kind: int) -> Route:
        """Return a route with the same joins that ends in another value."""
        route = Route(value, kind)
        route.tables = list(self.tables)
        route.conditions = list(self.conditions)
        route.has_several = self.has_several
        route.is_list = self.is_list
        route.is_backward = self.is_backward
        return route

    def copy(self) -> Route:
        route = Route(self.value, self.kind)
        vars(route).update(vars(self))
        route.tables = list(self.tables)
        route.conditions = list(self.conditions)
        return route

    def join(self, table: str, condition: str) -> None:
        self.tables.append(table)
        self.conditions.append(condition)

    @property
    def is_empty(self) -> bool:
        """Whether the route is known to have no value for any row. Such a route ends with the condition `SQL_FALSE`."""
        return bool(self.conditions) and self.conditions[-1] == SQL_FALSE

    @property
    def shown(self) -> str:
        """SQL for the value as it is printed."""
        return self.spelled or shown(self.value, self.kind)

    def select(self, columns: str, *more_conditions: str) -> str:
        where = " AND ".join([*self.conditions, *more_conditions]) or SQL_TRUE
        if not self.tables:
            return f"SELECT {columns} WHERE {where}"
        # CROSS JOIN makes SQLite join the tables in the order written.
        return f"SELECT {columns} FROM {' CROSS JOIN '.join(self.tables)} WHERE {where}"

    def scalar(self, column: str) -> str:
        """SQL for `column` at the end of the route, which is NULL for a row that does not get there."""
        if self.tables:
            return f"({self.select(column)})"
        if self.conditions:
            return f"CASE WHEN {' AND '.join(self.conditions)} THEN {column} END"
        return column

    def any_passes(self, test: str) -> str:
        """SQL for whether any of a row's values passes `test`."""
        if self.tables:
            return f"EXISTS ({self.select('1', test)})"
        return " AND ".join([*self.conditions, f"({test})"])


class Reach:
    """All the routes of one expression, and what they have in common. `text` is the expression as it was written.

    `scalar_sql` and `table_sql` write SQL for a row's values. Their argument `form` is one of the methods
    `for_comparing`, `for_sorting` and `for_printing`. For example, `reach.scalar_sql(reach.for_printing)` is SQL for
    the row's one value as it is printed.
    """

    def __init__(self, text: str, routes: list[Route]) -> None:
        self.text = text
        self.routes = [route for route in routes if not route.is_empty]
        if not self.routes:  # Keep one empty route, so that there is still SQL to write.
            self.routes = routes[:1]
        kinds = {route.kind for route in self.routes}
        self.kind = kinds.pop() if len(kinds) == 1 else ANY_KIND
        self.has_several = any(route.has_several for route in self.routes)
        self.is_list = any(route.is_list for route in self.routes)
        self.decimals = max(route.decimals for route in self.routes)
        self.digits = max(route.digits for route in self.routes)
        self.period = self.routes[0].period

    def scalar_sql(self, form: Callable[[Route], str]) -> str:
        """SQL for the value of a row that has at most one."""
        scalars = [route.scalar(form(route)) for route in self.routes]
        if len(scalars) == 1:
            return scalars[0]
        return f"coalesce({', '.join(scalars)})"

    def table_sql(self, form: Callable[[Route], str]) -> str:
        """SQL for a table of all of a row's values, in the column `v`."""
        selects = []
        for route in self.routes:
            columns = f"{form(route)} AS v, {route.identity}"
            # A backward route may meet one record twice, so DISTINCT drops the repeat. Two records with equal values
            # are both kept, because their `identity` differs.
            if route.is_backward:
                columns = f"DISTINCT {columns}"
            selects.append(route.select(columns, f"{route.value} IS NOT NULL"))
        return f"({' UNION ALL '.join(selects)})"

    def exists_sql(self) -> str:
        """SQL for whether a row has any value."""
        return any_of([route.any_passes(f"{route.value} IS NOT NULL") for route in self.routes])

    def for_comparing(self, route: Route) -> str:
        """Return SQL for a route's value as it is compared and grouped. Values of mixed kinds compare as printed."""
        return self.for_printing(route) if self.kind == ANY_KIND else route.value

    def for_sorting(self, route: Route) -> str:
        """Return SQL for a route's value as it is sorted. Refs sort by key, and not by id."""
        return route.shown if route.kind == values.REF else route.value

    def for_printing(self, route: Route) -> str:
        """Return SQL for a route's value as it is printed.

        If the routes differ in kind, each value is prefixed with its kind's code, which is one digit. `Rows.table`
        takes the digit off again, and so knows how to read the value.
        """
        if self.kind == ANY_KIND:
            return f"'{route.kind}' || {route.shown}"
        return route.shown


class Bindings:
    """The bound values and the table aliases of one statement."""

    def __init__(self) -> None:
        self.values: dict[str, object] = {}
        self._aliases = 0

    def bind(self, value: object) -> str:
        """Return the placeholder that stands for `value` in the SQL."""
        name = f"p{len(self.values)}"
        self.values[name] = value
        return f":{name}"

    def alias(self) -> str:
        self._aliases += 1
        return f"t{self._aliases}"


def shown(value: str, kind: int) -> str:
    """SQL for a value as it is printed. A ref is printed as its node's key."""
    return f"(SELECT key FROM nodes WHERE id = {value})" if kind == values.REF else value


def any_of(tests: list[str]) -> str:
    return " OR ".join(f"({test})" for test in tests)


def fits_a_float(digits: int, decimals: int) -> bool:
    """Whether floats are exact enough for numbers with this many digits before and after the decimal point.

    The total must be below `EXACT_DIGITS`, which leaves one digit spare for rounding.
    `UNBOUNDED_DECIMALS` means that the number of decimals is not known.
    """
    return decimals < UNBOUNDED_DECIMALS and digits + decimals < values.EXACT_DIGITS
