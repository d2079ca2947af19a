"""Decides what each column of a table is: the key, a time, a name, a link or a typed value.

Here a column's "twins" are the later columns with the same header. `options.form` says what the rows become: entities,
events, facts, observations or links. With `--each COLUMN`, several rows make one event, and each row adds a link to it.
"""

from __future__ import annotations

from collections.abc import Sequence

from project_memory.imports.tables.columns import ColumnReader, TypedColumn
from project_memory.imports.tables.options import TableOptions
from project_memory.imports.tables.references import References, has_type_prefix, type_prefix, with_type_prefix
from project_memory.imports.tables.sheet import Column, Sheet
from project_memory.model import values
from project_memory.model.drafts import Draft
from project_memory.model.errors import Invalid, suggest
from project_memory.model.text import fold
from project_memory.writing.removed import RemovedFilter
from project_memory.writing.writer import Writer

_TIME_HEADERS = ("at", "timestamp", "datetime", "date", "time", "when")
_UNDATED_WARNINGS = {
    "events": "the rows are dated now; --at-column dates them",
    "observations": "the rows are dated when the file was last changed; --at-column dates them",
}


class ColumnPlan:
    """What each column of a sheet is used for. Making a plan reads the columns that have a special use.

    Their cells go into `keys`, `names`, `texts` and `times`, which have an item for each row. The columns that are left
    over are `value_columns`, which the caller reads with `read_values`. What is wrong with a row is added to the
    sheet's problems.

    `attribution` is a draft that says who is credited with the records and definitions that the plan adds.
    """

    def __init__(self, writer: Writer, sheet: Sheet, options: TableOptions, attribution: Draft) -> None:
        self.writer = writer
        self.sheet = sheet
        self.options = options
        self._attribution = attribution
        self.reader = ColumnReader(sheet, decimal=options.decimal, date_order=options.date_order)
        self.removed = RemovedFilter(writer)
        self._references = References(writer, sheet, attribution, self.removed, create_missing=options.create_missing)
        # What --link and --column-type say, by the names of the columns.
        self._target_type_by_column = {sheet.column(name).name: type for name, type in options.links}
        self._given_kind_by_column = {sheet.column(name).name: _kind_named(kind) for name, kind in options.column_types}

        self.uses: dict[str, str] = {}  # What each column was taken to be, for the report.
        self.value_columns = list(sheet.columns)
        self.time_columns: list[Column] = []
        self.each_column = sheet.column(options.each) if options.each else None

        self.keys = self._read_keys()
        self._references.add_row_keys(self.keys)
        self.type = self._type_of_rows()
        self.names = self._read_texts("name", options.name_column, find_by_header=options.form == "entities")
        self.texts = self._read_texts("text", options.text_column, find_by_header=options.makes_nodes)
        self.times = self._read_times()
        if options.form != "links":  # A cell of a --link column may list several records, as in `pep:649;pep:749`.
            for column in self.value_columns:
                if column.name in self._target_type_by_column and column is not self.each_column:
                    self._references.split_lists(column)

    def read_values(self, column: Column, via: str | None = None) -> TypedColumn:
        """Read a column and its twins as values of the predicate that it names, and note its use for the report.

        If the predicate has no kind yet, it is given the column's. With `via`, the values are attributes of the link
        that has that name.
        """
        kind = self._known_kind(column, via)
        filled_columns = [candidate for candidate in (column, *column.twins) if any(candidate.cells)]
        columns_to_read = filled_columns or [column]
        if kind is None:
            kind = self._guess_kind(columns_to_read)
        # The first column that has any cells becomes the result, and the others become its twins.
        typed, *twins = [self._read_as(kind, column_to_read) for column_to_read in columns_to_read]
        typed.twins = twins
        if any(typed.cells):
            self._declare_kind(column, typed.kind, via)
        if twins and self.options.form in ("entities", "facts"):
            # These values become facts. Without `many`, each twin's value would replace the one before.
            self.writer.define("predicate", f"{self.type}.{column.name}", {"many": True}, self._attribution)
        self.uses[column.name] = self._describe_use(column, typed, via)
        return typed

    def _guess_kind(self, columns: list[Column]) -> int:
        """Return the kind that all these columns appear to hold, or text if they differ."""
        kinds = {values.REF if self._holds_keys(column) else self.reader.guess_kind(column) for column in columns}
        return kinds.pop() if len(kinds) == 1 else values.TEXT

    def _describe_use(self, column: Column, typed: TypedColumn, via: str | None) -> str:
        """Return the words for a column of values in the report, such as "number (in €) on each item"."""
        use = values.KINDS[typed.kind]
        if typed.twins:
            use += ", several"
        if column in self.time_columns:
            use = f"time and {use}"
        if typed.unit:
            use += f" (in {typed.unit})"
        if via:
            use += f" on each {via}"
        return use

    def _read_as(self, kind: int, column: Column) -> TypedColumn:
        return TypedColumn(kind, self.targets(column)) if kind == values.REF else self.reader.typed(column, kind)

    def is_link(self, column: Column) -> bool:
        if column.name in self._target_type_by_column:
            return True
        return column.name not in self._given_kind_by_column and self._holds_keys(column)

    def targets(self, column: Column) -> list[str | None]:
        """Return, for each row, the key of the record that its cell in this column names, or None."""
        type = self._target_type_by_column.get(column.name)
        if type is None and column is self.each_column and not self._holds_keys(column):
            type = column.name  # With `--each product`, the cell 7 means `product:7`.
        return self._references.resolve(column, self.reader.texts(column), type, may_create=True)

    def _holds_keys(self, column: Column) -> bool:
        return self._references.are_keys(self.reader.texts(column))

    def _known_kind(self, column: Column, via: str | None) -> int | None:
        """Return the kind that a flag gives the column, or else the one that its predicate has, or else None."""
        if column.name in self._given_kind_by_column:
            return self._given_kind_by_column[column.name]
        if self._target_type_by_column.get(column.name):
            return values.REF
        # With `kind=None`, `ensure_kind` sets nothing, and returns the kind that the predicate already has.
        return self.writer.ensure_kind(self.type, column.name, kind=None, via=via)

    def _declare_kind(self, column: Column, kind: int, via: str | None) -> None:
        """Tell the writer which kind the column's predicate holds. Raise if it already holds another kind."""
        actual_kind = self.writer.ensure_kind(self.type, column.name, kind, via)
        if actual_kind is not None and actual_kind != kind:
            predicate = f"{self.type}.{column.name}"
            raise Invalid(
                f"{predicate} is {values.KINDS[actual_kind]}, so {column.header} cannot be {values.KINDS[kind]}",
                f"retype it first: define predicate {predicate} --type {values.KINDS[kind]}",
            )

    def _reserve(self, column: Column, use: str) -> None:
        """Give a column a special use, so that it is not read as values."""
        if any(any(twin.cells) for twin in column.twins):
            raise Invalid(f"{len(column.twins) + 1} columns are called {column.name}, so it cannot be the {use}")
        if column in self.value_columns:
            self.value_columns.remove(column)
        self.uses[column.name] = use

    def _find_column(self, name_from_flag: str | None, usual_headers: Sequence[str]) -> Column | None:
        """Return the column that a flag names, or else an unreserved column with a usual header, or None."""
        if name_from_flag:
            return self.sheet.column(name_from_flag)
        column = self.sheet.find(*usual_headers)
        return column if column in self.value_columns else None

    def _read_keys(self) -> list[str]:
        """Return each row's key. A row whose key is missing or unknown gets "", and is noted as a problem."""
        options = self.options
        column = self.sheet.column(options.key_column or self.sheet.columns[0].header)
        self._reserve(column, "key")
        if not options.key_column:
            self._warn_of_a_likelier_key(column)
        cells: list[str] = []
        for row, cell in enumerate(column.cells):
            # With --each, a blank key continues the event of the row above.
            if not cell and self.each_column and cells:
                cell = cells[-1]
            if not cell:
                self.sheet.add_problem(row, f"{column.header} is empty", "every row needs its key")
            cells.append(cell)
        type = self._target_type_by_column.get(column.name) or options.type
        if options.makes_nodes:  # The rows are entities or events, so their keys need not exist yet.
            return [with_type_prefix(cell, type) if cell else "" for cell in cells]
        keys = self._references.resolve(column, cells, type, may_create=options.form != "links")
        return [key or "" for key in keys]

    def _warn_of_a_likelier_key(self, first: Column) -> None:
        usual_names = ["id", "key", "issue_key", f"{self.options.type}_id", f"{self.options.type}_key"]
        if first.name not in usual_names and (likelier := self.sheet.find(*usual_names)):
            self.writer.warn(
                f"took the first column, {first.name}, as the key; if it is {likelier.name}, "
                f"use --key-column {likelier.name}"
            )

    def _type_of_rows(self) -> str:
        """Return the type of the records that the keys name, or "" if there is no key to tell it from."""
        keys = [key for key in self.keys if key]
        if self.options.makes_nodes and self.options.type:
            return self.options.type
        if not keys:
            return ""
        if not self.options.makes_nodes:
            first_node = self.writer.node(keys[0])
            return self.writer.snapshot.terms[first_node.type]
        prefixes = {fold(type_prefix(key)) for key in keys}
        if len(prefixes) > 1 or not all(has_type_prefix(key) for key in keys):
            raise Invalid("the keys do not all start with one TYPE:", "say what the rows are with --type")
        return type_prefix(keys[0])

    def _read_texts(self, use: str, name_from_flag: str | None, *, find_by_header: bool) -> Sequence[str | None]:
        """Return each row's name or text. `use` is "name" or "text".

        With `find_by_header`, a column whose header is that word is taken even if no flag names it.
        """
        column = self._find_column(name_from_flag, [use] if find_by_header else [])
        if column is None:
            return self._empty_cells()
        self._reserve(column, use)
        return self.reader.texts(column)

    def _read_times(self) -> Sequence[str | None]:
        """Return each row's time.

        It comes from --at-column if that is given, or else from a pair of columns `date` and `time`, or else from a
        single column with a usual header, such as `timestamp`. Entities use only --at-column or a column `at`.
        """
        form = self.options.form
        name_from_flag = self.options.at_column
        if form == "links":
            if name_from_flag:
                raise Invalid("a link has no time of its own", "leave out --at-column")
            return self._empty_cells()
        if not name_from_flag and form != "entities":
            days = self.sheet.find("date")
            clocks = self.sheet.find("time")
            if days and clocks:
                return self._read_days_and_clocks(days, clocks)
        column = self._find_column(name_from_flag, ["at"] if form == "entities" else _TIME_HEADERS)
        if column is None:
            if form in _UNDATED_WARNINGS:
                self.writer.warn(_UNDATED_WARNINGS[form])
            return self._empty_cells()
        self.time_columns = [column]
        # If an event's time is in a column such as `date`, and no flag named that column, it is an attribute too.
        is_also_a_value = form == "events" and not name_from_flag and column.name != "at"
        if is_also_a_value:
            self.uses[column.name] = "time"
        else:
            self._reserve(column, "time")
        return self.reader.times(column)

    def _read_days_and_clocks(self, days: Column, clocks: Column) -> Sequence[str | None]:
        self.time_columns = [days, clocks]
        self._reserve(days, "time")
        self._reserve(clocks, "time")
        cells = [f"{day} {clock}".strip() for day, clock in zip(days.cells, clocks.cells)]
        return self.reader.times(Column("date and time", cells))

    def _empty_cells(self) -> Sequence[str | None]:
        return [None for _ in self.sheet.lines]


def _kind_named(name: str) -> int:
    if name not in values.KINDS:
        raise Invalid(f"unknown type of value {name!r}", suggest(name, values.KINDS))
    return values.KINDS.index(name)
