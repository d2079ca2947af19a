"""Answers `aggregate`.

The statement groups twice: first the rows into partial results, and then those into the groups of the answer.
`stages.py` builds the inner part, and has an example. This module builds the outer SELECT.

A measure is a column such as `sum(total)`. The SQL functions `exact_sum`, `mean`, `approximate`, `unscaled` and
`period` are defined in `functions.py`.
"""

from __future__ import annotations

from project_memory.model import values
from project_memory.model.errors import Invalid, Unknown, suggest
from project_memory.model.times import BEGINNING, period_days, period_label
from project_memory.query.question import Question, Table
from project_memory.query.routes import ANY_KIND, Reach, Route, fits_a_float, shown
from project_memory.query.rows import Rows
from project_memory.query.stages import ROW_COUNT, Stages
from project_memory.query.tree import Condition, Expression, FunctionCall, Path
from project_memory.store.reader import last_id
from project_memory.store.snapshot import Snapshot

_INTEGER_DIGITS = 18  # SQLite's integers hold any number of this many digits.


def aggregate(snapshot: Snapshot, question: Question) -> Table:
    return _Aggregation(snapshot, question).answer()


class _AnswerColumn:
    """A group or a measure. `value` is the SQL that compares and sorts it, and `printed_sql` the SQL that prints it."""

    def __init__(self, name: str, value: str, kind: int, printed_sql: str | None = None) -> None:
        self.name = name
        self.value = value
        self.kind = kind
        self.printed_sql = printed_sql or value
        self.is_period = False
        self.missing_count_sql: str | None = None  # For a measure of a path: how many of a group's rows lack a value.


class _Aggregation:
    def __init__(self, snapshot: Snapshot, question: Question) -> None:
        self.snapshot = snapshot
        self.question = question
        self.rows = Rows(snapshot, question)
        self.compiler = self.rows.compiler
        # Tell the compiler whether every row of the type will be read, or only those that an index lookup finds.
        self.compiler.steps.in_bulk = not self.rows.candidate_ids_sql
        self.stages = Stages(self.rows)
        self.notes: list[str] = []
        self.groups = [self._add_group(question.parser(text).expression()) for text in question.groups]
        self.measures = []
        for function, path in question.measures:
            if path:  # Only `--count` has none.
                self.measures.append(self._add_measure(function, question.parser(path).expression()))
            else:
                self.measures.append(_row_count())
        if not self.measures:
            self.measures.append(_row_count())

    def answer(self) -> Table:
        columns = [*self.groups, *self.measures]
        path_measures = [measure for measure in self.measures if measure.missing_count_sql]
        # Every row also carries totals over all pages: how many groups there are, and for each measure how many rows
        # had no value.
        totals = ["count(*) OVER ()"]
        totals += [f"sum({measure.missing_count_sql}) OVER ()" for measure in path_measures]
        cells = [column.printed_sql for column in columns]
        found = self.rows.run(self._statement(cells + totals))

        names = [column.name for column in columns]
        kinds = [column.kind for column in columns]
        table = self.rows.table(names, kinds, found, total=0)  # The total is set below, if there are any groups.
        table.group_column_count = len(self.groups)
        table.notes = list(dict.fromkeys(self.notes))
        if found:
            first_row = found[0]
            table.total, *missing_counts = first_row[len(columns) :]  # The `totals` follow the columns.
            table.missing_counts = {
                measure.name: count for measure, count in zip(path_measures, missing_counts) if count
            }
        return table

    def _statement(self, selected: list[str]) -> str:
        # HAVING and ORDER BY are compiled before `stages.sql` is called, since they may add measures to the stages.
        having = [self._having_sql(condition) for condition in self.question.conditions(self.question.having)]
        order = self._order_terms()
        self.rows.check_single_values()
        if having and not self.groups:
            raise Invalid("--having chooses among groups", "add --group-by, or use --where")
        sql = f"SELECT {', '.join(selected)} FROM ({self.stages.sql()})"
        if self.groups:
            sql += f" GROUP BY {', '.join(group.value for group in self.groups)}"
        if having:
            sql += f" HAVING {' AND '.join(having)}"
        if order:
            sql += f" ORDER BY {', '.join(order)}"
        return f"{sql} {self.question.page().sql}"

    def _add_group(self, expression: Expression) -> _AnswerColumn:
        """Add one `--group-by` to the stages, by a shortcut if one applies, and return its column."""
        reach = self.compiler.compile_single(expression)
        value = self._group_by_own_period(reach) or self._group_after_first_step(expression, reach)
        if value is None:
            value = self.stages.add_key(self.stages.add_reach(reach, reach.for_comparing))
        alias = self.stages.add_group(value)
        column = _AnswerColumn(reach.text, alias, reach.kind, shown(alias, reach.kind))
        column.is_period = reach.period is not None
        return column

    def _group_by_own_period(self, reach: Reach) -> str | None:
        """A shortcut for `at:month` and the like: read the rows month by month, through the index on their time.

        The label of a month is then worked out once, and not for every row.

        Return SQL for the group's value, or None if the shortcut does not apply.
        """
        unit = reach.period
        if not unit:
            return None
        # The shortcut is only for the row's own time, `n.at`, and not for a time that a path leads to.
        if reach.scalar_sql(reach.for_comparing) != f"period(n.at, '{unit}')":
            return None
        # The rows can be read in only one way. An earlier `--group-by` or an index lookup may have chosen it already.
        if self.stages.periods or self.rows.candidate_ids_sql:
            return None
        ranges = self._periods_with_rows(unit)
        if not ranges:
            return None
        # SQLite calls the columns of a VALUES list column1, column2 and so on.
        self.stages.periods = (
            f"(SELECT column1 AS first, column2 AS last, column3 AS label FROM (VALUES {', '.join(ranges)})) period"
        )
        return self.stages.add_key(self.stages.add_row_value("period.label"))

    def _periods_with_rows(self, unit: str) -> list[str]:
        """Return `(first instant, last instant, label)`, as SQL, for each period that has a row."""
        rows, zone = self.rows, self.snapshot.zone
        if rows.are_observations:
            earliest = "SELECT min(at) FROM observations WHERE at BETWEEN ? AND ?"
        else:
            earliest = f"SELECT min(at) FROM nodes WHERE type = {rows.type} AND at BETWEEN ? AND ?"
        start = max(rows.first, BEGINNING + 1)  # Skip the rows without a time, which are stored at BEGINNING.
        end = min(rows.last, self.snapshot.as_of)
        ranges = []
        # Each pass finds the earliest row that is left, and then skips to the start of the next period.
        while (first := self.snapshot.scalar(earliest, start, end)) is not None:
            day = zone.local(first).date()
            _, first_day_of_next = period_days(day, unit)
            # The `max` makes sure that the loop advances, even where the clocks were set back over midnight.
            start = max(zone.midnight(first_day_of_next), first + 1)
            ranges.append(f"({first}, {start - 1}, '{period_label(day, unit)}')")
        return ranges

    def _group_after_first_step(self, path: Expression, whole: Reach) -> str | None:
        """A shortcut for `customer.country`: group by the customer, and follow the rest once for each customer.

        Return SQL for the group's value, or None if the shortcut does not apply. `whole` is the compiled `path`.
        """
        if not isinstance(path, Path) or len(path.steps) < 2 or path.steps[0].at_row_time:
            return None
        first = Reach(text="", routes=self.compiler.paths.first_step(path.steps[0]))
        if whole.has_several or len(first.routes) > 1 or first.kind != values.REF:
            return None
        # The rest of the path, `country`, starts from the customer's id. `next_key` gives the name that the id will
        # have in the SQL. The id itself is added to the stages further down, once the rest has compiled.
        target = Route(self.stages.next_key(), values.REF)
        target.types = first.routes[0].types
        try:
            rest = Reach(text="", routes=self.compiler.paths.follow_rest(path, [target]))
        except Unknown:  # The path goes on to an attribute of the link itself, which the target does not have.
            return None
        self.stages.add_key(self.stages.add_reach(first, first.for_comparing))
        return rest.scalar_sql(rest.for_comparing)

    def _add_measure(self, function: str, of: Expression) -> _AnswerColumn:
        """Add the measure `function(of)` to the stages, and return its column."""
        stages = self.stages
        name = f"{function}({of.text})"
        needs_sum = function in ("sum", "avg")
        is_extreme = function in ("min", "max")
        reach = self.compiler.compile_single(of, numeric=needs_sum)
        adds_decimals = needs_sum and not self._sum_fits_an_integer(reach)
        compares_keys = is_extreme and reach.kind == values.REF
        # The printed form has a number's exact digits, and a ref's key in place of its id.
        form = reach.for_printing if adds_decimals or compares_keys else reach.for_comparing
        value = stages.add_reach(reach, form)
        count = self._aggregate_twice("count", value, then="sum")

        if needs_sum:
            self._note_if_repeated(reach)
            if adds_decimals:
                total = self._aggregate_twice("exact_sum", value, then="exact_sum")
            else:
                total = self._integer_sum(value, reach.decimals)
            printed_sql = total if function == "sum" else f"mean({total}, {count})"
            # The exact result is printed, but it is compared and sorted as a float.
            column = _AnswerColumn(name, f"approximate({printed_sql})", values.NUMBER, printed_sql)
        elif is_extreme:
            extreme = self._aggregate_twice(function, value, then=function)
            column = _AnswerColumn(name, extreme, values.TEXT if compares_keys else reach.kind)
        elif function == "distinct":
            stages.add_key(value)  # Distinct counts cannot be added up, so the values must reach the outer stage.
            column = _AnswerColumn(name, f"count(DISTINCT {value})", values.NUMBER)
        else:  # The function is `count`.
            column = _AnswerColumn(name, f"coalesce({count}, 0)", values.NUMBER)
        column.missing_count_sql = f"sum({ROW_COUNT}) - {count}"
        return column

    def _aggregate_twice(self, function: str, value: str, *, then: str) -> str:
        """Apply `function` to the rows of each partial result, and `then` to the partial results of each group."""
        partial = self.stages.add_partial(f"{function}({value})")
        return f"{then}({partial})"

    def _sum_fits_an_integer(self, reach: Reach) -> bool:
        """Whether the sum can be worked out in SQLite's integers, even if every record had the largest value.

        The values are stored as floats, so a float must also hold each of them exactly.
        """
        most_rows = last_id(self.snapshot.db)  # There cannot be more rows than records.
        digits_of_row_count = len(str(most_rows))
        digits_of_sum = reach.digits + reach.decimals + digits_of_row_count
        return fits_a_float(reach.digits, reach.decimals) and digits_of_sum <= _INTEGER_DIGITS

    def _integer_sum(self, value: str, decimals: int) -> str:
        """Return SQL for an exact sum, which adds whole units of the last decimal: 19.90 counts as 1990."""
        if decimals:
            value = f"CAST(round({value} * {10**decimals}) AS INTEGER)"
        return f"unscaled({self._aggregate_twice('sum', value, then='sum')}, {decimals})"

    def _note_if_repeated(self, reach: Reach) -> None:
        """Add a note if `--each` makes a total count a value several times.

        With `--each item`, an order has a row for each item, so the order's own `total` is added once for each.
        """
        each = self.rows.scope.each
        if each is None:
            return
        item_alias, _, _column = each.route.value.partition(".")  # `t1` for `t1.target`.
        reads_the_item = f"{item_alias}." in reach.scalar_sql(reach.for_comparing)
        if not reads_the_item:
            type_name = self.question.type
            self.notes.append(f"{reach.text} belongs to the whole {type_name}, so it counts once for each {each.name}")

    def _find_or_add_column(self, expression: Expression) -> _AnswerColumn:
        """Return the column that `--having` or `--sort` names. If it is a new measure, add it, but do not show it."""
        name = _normalised(expression.text)
        columns = [*self.groups, *self.measures]
        for column in columns:
            if _normalised(column.name) == name:
                return column
        abbreviated = [column for column in columns if name in _short_names(column)]
        if len(abbreviated) == 1:
            return abbreviated[0]
        if isinstance(expression, FunctionCall):
            return self._add_measure(expression.function, expression.of)
        if name == "count":
            return _row_count()
        hint = suggest(expression.text, [column.name for column in columns])
        raise Unknown(f"{expression.text!r} is not a group or measure", hint)

    def _having_sql(self, condition: Condition) -> str:
        column = self._find_or_add_column(condition.subject)
        reach = Reach(column.name, [Route(column.value, column.kind)])
        return self.compiler.comparer.condition_sql(reach, condition)

    def _order_terms(self) -> list[str]:
        """Return the terms of the ORDER BY. The groups' own values break ties."""
        terms = [self._sort_term(text) for text in self.question.sort]
        if not terms and self.groups:
            terms = self._default_order()
        for group in self.groups:  # A ref sorts by its key, as it is printed, and not by its id.
            may_be_ref = group.kind in (values.REF, ANY_KIND)
            value = group.printed_sql if may_be_ref else group.value
            terms.append(f"{value} NULLS LAST")
        return terms

    def _sort_term(self, text: str) -> str:
        order = self.question.parser(text).order()
        column = self._find_or_add_column(order.expression)
        value = column.printed_sql if column.kind == values.REF else column.value
        return f"{value} DESC NULLS LAST" if order.descending else f"{value} NULLS LAST"

    def _default_order(self) -> list[str]:
        """Periods are in time order. Other groups have the largest first. Groups without a value come last."""
        periods = [f"{group.value} NULLS LAST" for group in self.groups if group.is_period]
        without_value = [f"{group.value} IS NULL" for group in self.groups]
        if periods:
            return [*periods, *without_value]
        return [*without_value, f"{self.measures[0].value} DESC NULLS LAST"]


def _row_count() -> _AnswerColumn:
    return _AnswerColumn("count", f"coalesce(sum({ROW_COUNT}), 0)", values.NUMBER)


def _normalised(name: str) -> str:
    return "".join(name.split()).lower()


def _short_names(column: _AnswerColumn) -> list[str]:
    """Return the other names that a measure may be called by: `sum` and `total` for `sum(total)`."""
    function, _, argument = _normalised(column.name).rstrip(")").partition("(")
    return [function, argument]
