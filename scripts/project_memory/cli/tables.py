"""Prints the tables of `list`, `aggregate`, `run` and `sql` as aligned text, CSV or JSON."""

from __future__ import annotations

import sys
import unicodedata

from project_memory.cli import render
from project_memory.cli.call import Call, Reply
from project_memory.model import values
from project_memory.model.text import clip, counted
from project_memory.model.values import Number
from project_memory.query.question import Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json

_WIDEST_CELL = 100  # In characters.
_LONGEST_BAR = 30  # In characters.
_EIGHTHS = " ▏▎▍▌▋▊▉"  # The last character of a bar. The one at index 3 is three eighths full.
_FORMULA_STARTS = ("=", "+", "-", "@")  # A spreadsheet takes a cell that starts with one of these for a formula.


def table_reply(call: Call, table: Table) -> Reply:
    """Return a table in the call's format. Notes go below an aligned table, but to standard error with CSV."""
    data = {"columns": table.columns, "rows": table.rows, "total": table.total, "truncated": table.truncated}
    notes = [f"{counted(count, 'row')} had no value for {name}" for name, count in table.missing_counts.items()]
    if table.truncated:
        notes.append(f"{len(table.rows):,} of {table.total:,} rows shown; --limit 0 gives all")
    notes += table.notes
    if call.format == "csv":
        call.notices += notes
        return Reply(data, lambda: as_csv(table))

    if not table.rows:
        notes.append("no rows")
    footer = [f"({note})" for note in notes]
    is_read_by_a_person = sys.stdout.isatty() and not call.agent
    data.update(missing=table.missing_counts, notes=table.notes)
    return Reply(data, lambda: "\n".join(aligned_lines(table, bars=is_read_by_a_person) + footer))


def aligned_lines(table: Table, *, bars: bool = False) -> list[str]:
    """Return the heading and the rows, in aligned columns. With `bars`, a grouped table also gets a bar chart."""
    columns = [_padded_column(table, column_index) for column_index in range(len(table.columns))]
    # A grouped table starts with the columns that name the group. Measures, such as a count, follow.
    first_measure_index = table.group_column_count
    if bars and table.group_column_count and _has_numbers(table, first_measure_index):
        columns.append(_bar_column(table, first_measure_index))
    return ["  ".join(cells).rstrip() for cells in zip(*columns)]


def _bar_column(table: Table, column_index: int) -> list[str]:
    """Return an empty heading, and a bar for each number in a column. A missing or negative number gets no bar."""
    numbers = [float(row[column_index] or 0) for row in table.rows]
    sizes = [max(number, 0) for number in numbers]
    largest = max(sizes) or 1  # Avoids dividing by zero.
    return ["", *(_bar(size / largest) for size in sizes)]


def _padded_column(table: Table, column_index: int) -> list[str]:
    """A column's heading and cells, all of one width. Numbers are aligned to the right."""
    kind = table.kinds[column_index] if table.kinds else values.TEXT
    is_group_column = column_index < table.group_column_count
    text_if_empty = "(none)" if is_group_column else "-"
    texts = [clip(table.columns[column_index], _WIDEST_CELL)]
    texts += [text_if_empty if row[column_index] is None else _cell_text(row[column_index], kind) for row in table.rows]
    width = max(map(_width, texts))
    if _has_numbers(table, column_index):
        return [" " * (width - _width(text)) + text for text in texts]
    return [text + " " * (width - _width(text)) for text in texts]


def _has_numbers(table: Table, column_index: int) -> bool:
    return any(isinstance(row[column_index], Number) for row in table.rows)


def _cell_text(cell: Json, kind: int) -> str:
    items = cell if isinstance(cell, list) else [cell]
    if kind == values.INSTANT:
        items = [render.short_time(item) for item in items]
    return clip(render.value_text(items), _WIDEST_CELL)


def _width(text: str) -> int:
    """How many columns of a terminal the text takes."""
    if text.isascii():
        return len(text)
    return sum(map(_character_width, text))


def _character_width(character: str) -> int:
    if unicodedata.combining(character):
        return 0
    is_wide = unicodedata.east_asian_width(character) in ("W", "F")  # Wide or Fullwidth.
    return 2 if is_wide else 1


def _bar(share: float) -> str:
    """Draw a bar. `share` runs from 0 for no bar to 1 for the longest."""
    eighths = round(share * _LONGEST_BAR * len(_EIGHTHS))
    if share > 0:
        eighths = max(eighths, 1)  # Even the smallest share shows.
    full_blocks, remainder = divmod(eighths, len(_EIGHTHS))
    return "█" * full_blocks + _EIGHTHS[remainder]


def as_csv(table: Table) -> str:
    lines = [",".join(map(_csv_cell, row)) for row in (table.columns, *table.rows)]
    return "\n".join(lines) + "\n"


def _csv_cell(cell: Json) -> str:
    items = cell if isinstance(cell, list) else [cell]
    text = "; ".join(item if isinstance(item, str) else render.value_text(item) for item in items)
    is_number = len(items) == 1 and isinstance(items[0], Number)
    looks_like_formula = text.lstrip().startswith(_FORMULA_STARTS) or text.startswith(("\t", "\r"))
    if looks_like_formula and not is_number:
        text = f"'{text}"  # The apostrophe keeps a spreadsheet from running it.
    # Unlike the csv module, quote semicolons and tabs too, because some spreadsheets split on them.
    if any(character in text for character in '",;\t\r\n'):
        return '"' + text.replace('"', '""') + '"'
    return text
