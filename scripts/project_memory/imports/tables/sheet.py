"""Reads a CSV or TSV file as people save it: finds its header, and leaves out what is not data."""

from __future__ import annotations

import os
import re
from collections import Counter

from project_memory.imports.tables.delimited import SAMPLE_ROWS, Row, choose_delimiter, read_rows
from project_memory.model import times
from project_memory.model.decoding import TextFile
from project_memory.model.drafts import iso_instant
from project_memory.model.errors import Invalid, Problems, suggest
from project_memory.model.keys import snake_case
from project_memory.model.text import clip, fold

MAX_SHEET_BYTES = 128 * 1024 * 1024
_MOST_COLUMNS = 1000
_MOST_ROWS_ABOVE_HEADER = 30
# The label of a row of totals, in several languages: "Total:", "Grand total", "Summe".
_TOTAL = r"(?i)(?:grand |sub)?(?:totals?|sum|summe|gesamt|totale|totaal|合计|合計)(?: general)?:?"
_MOST_TOTALS_ABOVE = 2  # How many rows such as "Subtotal" may stand directly above a table's final row of totals.
_NANOSECONDS_PER_MICROSECOND = 1000


class Column:
    """One column of a table. `name` is the header in snake_case, which is also the column's predicate.

    `twins` are the later columns with exactly the same header. Jira's export, for example, repeats the column "Labels"
    once for each of an issue's labels.
    """

    def __init__(self, header: str, cells: list[str]) -> None:
        self.header = header
        self.name = snake_case(header)
        self.cells = cells
        self.twins: list[Column] = []

    @property
    def is_empty(self) -> bool:
        return not any(any(column.cells) for column in (self, *self.twins))


class Sheet:
    """A table's columns. `lines` has the line on which each data row starts, and `warnings` says what was left out."""

    def __init__(self, file: TextFile, *, delimiter: str | None = None, header_line: int | None = None) -> None:
        self.name = file.name
        self.saved_at = _saved_at(file.path)
        self.problems = Problems(file.name)
        self.warnings: list[str] = []
        self.delimiter = choose_delimiter(file, delimiter)
        rows = list(read_rows(file, self.delimiter, self.problems))
        self.problems.raise_if_any()
        if not rows:
            raise Invalid(f"{file.name} is empty", "a table needs a header line")
        header_index = _find_header(rows) if header_line is None else _index_of_line(rows, header_line)
        header = rows[header_index]
        if header_index > 0:
            self.warnings.append(f"took line {header.line} as the header, and left out what is above it")
        body = self._data_rows(header, rows[header_index + 1 :])
        self.lines = [row.line for row in body]
        self.columns = self._read_columns(header, body)

    def column(self, name: str) -> Column:
        """Return the column with this name, or raise."""
        found = self.find(name)
        if found is None:
            names = [column.name for column in self.columns]
            raise Invalid(f"{self.name} has no column {name!r}", suggest(name, names))
        return found

    def find(self, *names: str) -> Column | None:
        """Try each name in turn, and return the first column found, or None. Case and word breaks do not matter."""
        for name in names:
            letters = snake_case(name).replace("_", "")
            for column in self.columns:
                if column.name.replace("_", "") == letters:
                    return column
        return None

    def add_problem(self, row: int, message: str, hint: str) -> None:
        """Note what is wrong with the data row that has this index."""
        self.problems.add(self.lines[row], Invalid(message, hint))

    def bad_lines(self) -> set[int]:
        """Return the numbers of the lines for which a problem has been noted."""
        return {line for line, _ in self.problems.found}

    def _data_rows(self, header: Row, rows: list[Row]) -> list[Row]:
        """Leave out repeats of the header, and the totals and remarks under the table."""
        rows = [row for row in rows if row.cells != header.cells]
        if len([name for name in header.cells if name]) == 1:  # With only one column, a footer looks like data.
            return rows
        while len(rows) > 1:
            sample_size = min(SAMPLE_ROWS, len(rows) - 1)  # The sample must not include the last row itself.
            if not _is_footer(rows[-1], sample=rows[:sample_size]):
                break
            footer = rows.pop()
            self.warnings.append(f"left out line {footer.line}, under the table: {clip(' '.join(footer.cells), 60)}")
        return rows

    def _read_columns(self, header: Row, rows: list[Row]) -> list[Column]:
        """Turn the rows into columns. Raise if any row is too wide, or any name is missing or ambiguous."""
        width = len(header.cells)
        if width > _MOST_COLUMNS:
            raise Invalid(f"{self.name} has more than {_MOST_COLUMNS} columns")
        for row in rows:
            if len(row.cells) > width:
                cause = f"it has {len(row.cells)} cells, and the header {width}"
                self.problems.add(row.line, Invalid(cause, f"quote a cell that holds a {self.delimiter!r}"))
        columns: list[Column] = []
        for index, name in enumerate(header.cells):
            column = Column(name, [row.cells[index] if index < len(row.cells) else "" for row in rows])
            if first_with_this_header := next((other for other in columns if other.header == name), None):
                first_with_this_header.twins.append(column)
            elif column.name:
                columns.append(column)
            elif index == 0 and _are_row_numbers(column.cells):
                self.warnings.append("left out the first column, which only numbers the rows")
            elif any(column.cells):
                cause = f"column {index + 1} has values but no name"
                self.problems.add(header.line, Invalid(cause, "give it a header"))
        for name, count in Counter(column.name for column in columns).items():
            if count > 1:
                cause = f"{count} columns are called {name}"
                self.problems.add(header.line, Invalid(cause, "give each its own header"))
        self.problems.raise_if_any()
        if not columns:
            raise Invalid(f"{self.name} has no named columns", "a table needs a header line")
        return columns


def _saved_at(path: str) -> str | None:
    """Return when the file was last changed, in ISO form and no later than now. Return None for a pipe."""
    if not os.path.isfile(path):
        return None
    changed = os.stat(path).st_mtime_ns // _NANOSECONDS_PER_MICROSECOND
    return iso_instant(min(changed, times.now()))


def _index_of_line(rows: list[Row], line: int) -> int:
    for index, row in enumerate(rows):
        if row.line == line:
            return index
    raise Invalid(f"no row starts on line {line}")


def _find_header(rows: list[Row]) -> int:
    """Return the index of the header: the first row that names all the columns in use, and is no remark.

    If there is no such row, or it looks like data, the file's first row is taken.
    """
    for index, row in enumerate(rows[:_MOST_ROWS_ABOVE_HEADER]):
        below = rows[index + 1 : index + SAMPLE_ROWS]
        if _names_the_used_columns(row, below) and not _is_remark(row, below):
            # A row with a cell such as 2026-03-01 or 9.50 is data, but a bare number such as 2026 can name a column.
            has_a_date_or_amount = any(cell[:1].isdigit() and not cell.isdigit() for cell in row.cells)
            return 0 if has_a_date_or_amount else index
    return 0


def _names_the_used_columns(header: Row, below: list[Row]) -> bool:
    """Whether `header` has a name for each column that over a third of the rows below fill.

    The first column is exempt, since it may only number the rows.
    """
    times_filled: Counter[int] = Counter()
    for row in below:
        times_filled.update(index for index, cell in enumerate(row.cells) if cell)
    used_indexes = {index for index, count in times_filled.items() if index > 0 and count > len(below) / 3}
    named_indexes = {index for index, cell in enumerate(header.cells) if cell}
    return used_indexes.issubset(named_indexes)


def _is_remark(row: Row, below: list[Row]) -> bool:
    """Whether the row is a line such as `# export` or `Exported:, 2026-03-01`, or a title above wider rows."""
    if len(below) < 2:  # A remark would have a header and at least one data row below it.
        return False
    first = row.cells[0]
    is_label_or_comment = first.endswith(":") or (first.startswith("#") and first != "#")
    is_title = len(row.cells) == 1 and any(len(other.cells) > 1 for other in below)
    return is_label_or_comment or is_title


def _is_footer(row: Row, sample: list[Row]) -> bool:
    """Whether the table's last row is a total or a remark, rather than data like the rows in `sample`."""
    filled_cells = [cell for cell in row.cells if cell]
    label = filled_cells[0]
    if re.fullmatch(_TOTAL, label):
        # A word such as "Total" is data if the rows further up have it too. The sample's last rows are skipped,
        # since they may be totals themselves.
        data_cells: set[str] = set()
        for data_row in sample[:-_MOST_TOTALS_ABOVE]:
            data_cells.update(fold(cell) for cell in data_row.cells)
        return fold(label) not in data_cells
    is_a_lone_sentence = len(filled_cells) == 1 and " " in row.cells[0]
    if not is_a_lone_sentence:
        return False
    # A lone sentence is a remark, unless at least half of the data rows also start with several words or have one cell.
    similar_rows = [other for other in sample if " " in other.cells[0] or len(other.cells) == 1]
    return len(similar_rows) < len(sample) / 2


def _are_row_numbers(cells: list[str]) -> bool:
    """Whether the cells count up by one from 0 or from 1."""
    if not cells or cells[0] not in ("0", "1"):
        return False
    return all(cell == str(number) for number, cell in enumerate(cells, int(cells[0])))
