"""Works out which kind of value a column holds, and converts its cells to that kind's plain spelling.

The plain spelling is the one that the writer takes, such as `1234.5`, `2026-03-04` or `true`. A "convention" is one way
to read an ambiguous cell: a decimal point or a decimal comma for numbers, and day first or month first for dates. Each
column is read under every convention, and the one that reads the most cells wins. If two tie but give different values,
the other columns or common usage may settle it. Otherwise the import is refused, since a guess could be wrong.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from project_memory.imports.tables import spellings
from project_memory.imports.tables.sheet import Column, Sheet
from project_memory.model import values
from project_memory.model.errors import Invalid
from project_memory.model.text import clip

# Cells that stand for no value. In a column of text only _MISSING_IN_TEXT do, since "-" or "none" may be real text.
# `\N` is how database dumps write NULL. _MISSING has it as `\n`, since cells are put in lower case to compare with it.
_MISSING = ("n/a", "#n/a", "na", "null", "none", "nan", "nil", "\\n", "-", "--", "–", "—", "?", ".")
_MISSING_IN_TEXT = ("#N/A", "NULL", "\\N")
_BOOLEANS = {"true": "true", "false": "false", "yes": "true", "no": "false"}
_SHORT_BOOLEANS = {"y": "true", "n": "false", "1": "true", "0": "false"}  # Only in a column known to be boolean.
# The name of a column whose cells are labels, even if they look like numbers: `id`, `zip_code` or `phone_number`.
_IDENTIFIER = r"(?:^|_)(?:id|code|sku|zip|postcode|phone|fax|mobile|isbn|ean|version|release)(?:_number)?$"
_ISO_DAY = r"(?a)(?:19|20)\d\d-[01]\d-[0-3]\d(?:$|[T ])"  # 2026-03-04, perhaps with a time after it.
_DOTTED_DATE = r"\d+\.\s?\d+\."  # The start of 04.03.2026.
# A column holds dates or numbers if at least this share of its cells do. The other cells are reported as mistakes.
_LEAST_SHARE_OF_DATES = 0.5
_LEAST_SHARE_OF_DECIMALS = 0.5
_LEAST_SHARE_OF_INTEGERS = 0.8


class TypedColumn:
    """A column's cells in their plain spelling, with None for a missing or bad one.

    `kind` is one of the kinds in `model.values`, and `unit` is the currency or percent sign that its numbers had.
    """

    def __init__(self, kind: int, cells: Sequence[str | None], unit: str = "") -> None:
        self.kind = kind
        self.cells = cells
        self.unit = unit
        # The later columns with the same header. A table may repeat a column, such as "Labels", to give several values.
        self.twins: list[TypedColumn] = []


class _Readings:
    """What one column's cells mean under each convention.

    `read(cell, convention)` returns a cell's plain spelling, or None if that convention cannot read it.
    """

    def __init__(self, column: Column, conventions: Sequence[str], read: Callable[[str, str], str | None]) -> None:
        self.column = column
        self.distinct_cells = _distinct_values(column)
        # For each convention, the plain spelling of every cell that it can read.
        self.by_convention: dict[str, dict[str, str]] = {}
        for convention in conventions:
            self.by_convention[convention] = {
                cell: plain for cell in self.distinct_cells if (plain := read(cell, convention))
            }
        most_cells_read = max(len(reading) for reading in self.by_convention.values())
        self.best_conventions = [name for name in conventions if len(self.by_convention[name]) == most_cells_read]
        self.best_reading = self.by_convention[self.best_conventions[0]]
        self.reads_every_cell = most_cells_read == len(self.distinct_cells)

    def ambiguous_cell(self) -> str | None:
        """If the two conventions tie, return a cell that they read differently. Return None if there is none."""
        if len(self.best_conventions) == 1:
            return None
        one, other = (self.by_convention[name] for name in self.best_conventions)
        differing_cells = [cell for cell in self.distinct_cells if one.get(cell) != other.get(cell)]
        return min(differing_cells, default=None)  # `min` makes the choice the same in every run.

    def readable_share(self) -> float:
        """Return the share of the column's filled cells that some convention can read."""
        readable: set[str] = set()
        for reading in self.by_convention.values():
            readable.update(reading)
        filled_cells = [cell for cell in self.column.cells if cell in self.distinct_cells]
        readable_cells = [cell for cell in filled_cells if cell in readable]
        return len(readable_cells) / len(filled_cells)


class _Notation:
    """The conventions that the table may use for numbers, or for dates. `flags` tells the user how to choose one."""

    def __init__(self, conventions: Sequence[str], read: Callable[[str, str], str | None], flags: str) -> None:
        self.conventions = conventions
        self.read = read
        self.flags = flags
        self._cache: dict[Column, _Readings] = {}

    def readings(self, column: Column) -> _Readings:
        if column not in self._cache:
            self._cache[column] = _Readings(column, self.conventions, self.read)
        return self._cache[column]


class ColumnReader:
    """Reads a sheet's columns as values. A cell that does not fit its column becomes one of the sheet's problems."""

    def __init__(self, sheet: Sheet, *, decimal: str | None, date_order: str | None) -> None:
        self.sheet = sheet
        decimals = [decimal] if decimal else spellings.DECIMAL_MARKS
        orders = [date_order] if date_order else spellings.DATE_ORDERS
        self._numbers = _Notation(decimals, _plain_number, "--decimal point or --decimal comma")
        self._dates = _Notation(orders, spellings.read_date, "--date-order dmy or --date-order mdy")

    def texts(self, column: Column) -> list[str | None]:
        return [cell if cell and cell not in _MISSING_IN_TEXT else None for cell in column.cells]

    def times(self, column: Column) -> Sequence[str | None]:
        """Read a column that must hold times. Here a number is read as a time too, such as a Unix timestamp."""
        plain_by_cell = {cell: time for cell in _distinct_values(column) if (time := spellings.read_timestamp(cell))}
        plain_by_cell.update(self._plain_by_cell(self._dates, column))
        return self._convert(column, values.INSTANT, plain_by_cell).cells

    def typed(self, column: Column, kind: int | None) -> TypedColumn:
        """Read a column as values of this kind. If `kind` is None, guess it from the cells."""
        if kind is None:
            kind = self.guess_kind(column)
        if kind == values.NUMBER:
            numbers = self._plain_by_cell(self._numbers, column)
            units = sorted(_units(column))
            if len(units) > 1:
                raise Invalid(f"{column.header} mixes {' and '.join(units)}", f"--column-type {column.name}=text")
            return self._convert(column, kind, numbers, unit=units[0] if units else "")
        if kind == values.BOOLEAN:
            words = {**_BOOLEANS, **_SHORT_BOOLEANS}
            booleans = {cell: words[cell.lower()] for cell in _distinct_values(column) if cell.lower() in words}
            return self._convert(column, kind, booleans)
        if kind == values.DATE:
            times = self._plain_by_cell(self._dates, column)
            days = {cell: day for cell, time in times.items() if (day := _whole_day(time))}
            return self._convert(column, kind, days)
        if kind == values.INSTANT:
            return self._convert(column, kind, self._plain_by_cell(self._dates, column))
        return TypedColumn(kind, self.texts(column))

    def guess_kind(self, column: Column) -> int:
        cells = _distinct_values(column)
        if not cells:
            return values.TEXT
        # A header such as `release` suggests labels, but cells that are all ISO dates outweigh it.
        if _is_identifier(column) and not all(re.match(_ISO_DAY, cell) for cell in cells):
            return values.TEXT
        if all(cell.lower() in _BOOLEANS for cell in cells):
            return values.BOOLEAN
        dates = self._dates.readings(column)
        if dates.readable_share() >= _LEAST_SHARE_OF_DATES:
            return values.DATE if all(_whole_day(time) for time in dates.best_reading.values()) else values.INSTANT
        return values.NUMBER if self._looks_numeric(column) else values.TEXT

    def _looks_numeric(self, column: Column) -> bool:
        numbers = self._numbers.readings(column)
        are_whole = all("." not in number for number in numbers.best_reading.values())
        # `read_amount` refuses digits that a number would not keep, as in 007 or the number of a credit card.
        has_codes = any(cell.isdigit() and not spellings.read_amount(cell, "point") for cell in numbers.distinct_cells)
        are_phone_numbers = are_whole and all(cell.startswith("+") for cell in numbers.distinct_cells)
        if has_codes or are_phone_numbers:
            return False
        least_share = _LEAST_SHARE_OF_INTEGERS if are_whole else _LEAST_SHARE_OF_DECIMALS
        return numbers.readable_share() >= least_share and len(_units(column)) <= 1

    def _plain_by_cell(self, notation: _Notation, column: Column) -> dict[str, str]:
        """Return the plain spelling of each readable cell, or raise if no convention can be chosen.

        The convention is chosen by the column's own cells, or else by the other columns, or else by common usage.
        """
        readings = notation.readings(column)
        ambiguous_cell = readings.ambiguous_cell()
        if ambiguous_cell is None:
            return readings.best_reading
        conventions = self._conventions_of_clear_columns(notation)
        if not conventions:
            conventions = self._usual_conventions(notation, column, ambiguous_cell)
        # If neither convention reads every cell, the column may mix the two, and so neither is chosen.
        if len(conventions) == 1 and readings.reads_every_cell:
            return readings.by_convention[conventions.pop()]
        line = self.sheet.lines[column.cells.index(ambiguous_cell)]
        meanings = [readings.by_convention[name].get(ambiguous_cell, "nothing") for name in readings.best_conventions]
        raise Invalid(
            f"line {line}: {ambiguous_cell!r} in {column.header} could be {' or '.join(meanings)},"
            " and the file does not settle which",
            f"say which with {notation.flags}",
        )

    def _conventions_of_clear_columns(self, notation: _Notation) -> set[str]:
        """Return the conventions of the clear columns. A column is clear if just one convention reads all its cells."""
        conventions = set()
        for column in self.sheet.columns:
            if not _is_identifier(column):
                readings = notation.readings(column)
                if readings.reads_every_cell and len(readings.best_conventions) == 1:
                    conventions.update(readings.best_conventions)
        return conventions

    def _usual_conventions(self, notation: _Notation, column: Column, ambiguous_cell: str) -> set[str]:
        """Return a set of the one convention that common usage suggests, or an empty set if it suggests none.

        A file with commas between its cells has decimal points, and a date with dots has its day first. Reading "1,234"
        as thousands is risky enough to add a warning to the sheet.
        """
        if notation is self._numbers and self.sheet.delimiter == ",":
            if "," in ambiguous_cell:
                warning = f"read {ambiguous_cell} in {column.header} as thousands; if not, use --decimal comma"
                self.sheet.warnings.append(warning)
            return {"point"}
        if notation is self._dates and re.match(_DOTTED_DATE, ambiguous_cell):
            return {"dmy"}
        return set()

    def _convert(self, column: Column, kind: int, plain_by_cell: dict[str, str], unit: str = "") -> TypedColumn:
        """Return the column in plain spelling. Each filled cell that `plain_by_cell` lacks is noted as a problem."""
        noun = "time" if kind == values.INSTANT else values.KINDS[kind]
        for row, cell in enumerate(column.cells):
            if cell and cell not in plain_by_cell and cell.lower() not in _MISSING:
                problem = f"{clip(cell, 40)!r} is not a {noun} like the rest of {column.header}"
                self.sheet.add_problem(row, problem, f"correct it, or use --column-type {column.name}=text")
        return TypedColumn(kind, [plain_by_cell.get(cell) for cell in column.cells], unit)


def _distinct_values(column: Column) -> set[str]:
    """Return the column's distinct cells, leaving out empty ones and marks such as "n/a"."""
    return {cell for cell in set(column.cells) if cell and cell.lower() not in _MISSING}


def _is_identifier(column: Column) -> bool:
    return bool(re.search(_IDENTIFIER, column.name))


def _units(column: Column) -> set[str]:
    """Return the currency and percent signs that the column's numbers have."""
    units = set()
    for cell in _distinct_values(column):
        if cell.replace(".", "").isdigit():  # Most cells are bare numbers, which need not be parsed again.
            continue
        for decimal in spellings.DECIMAL_MARKS:
            amount = spellings.read_amount(cell, decimal)
            if amount and amount.unit:
                units.add(amount.unit)
    return units


def _plain_number(cell: str, decimal: str) -> str | None:
    amount = spellings.read_amount(cell, decimal)
    return amount.number if amount else None


def _whole_day(iso_time: str) -> str | None:
    """Return the day if the time is only a day, or is midnight with no zone. Otherwise return None."""
    day, _, clock = iso_time.partition("T")
    return day if clock in ("", "00:00:00") else None
