"""Splits delimited text into rows of clean cells, and finds the delimiter."""

from __future__ import annotations

import csv
import re
from collections import Counter, namedtuple
from collections.abc import Iterable, Iterator
from itertools import islice

from project_memory.model.decoding import TextFile
from project_memory.model.errors import Invalid, Problems
from project_memory.model.vocabulary import MAX_LINE

SAMPLE_ROWS = 200  # How many rows are looked at to find a file's delimiter, header and footer.
_SAMPLE_LINES = 2000  # How many lines are read to get those rows, since a quoted cell may span lines.
_DELIMITERS = (",", ";", "\t", "|")
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";"}
_DECLARED_DELIMITER = r'"?sep=(?P<delimiter>.)'  # Excel lets a file declare its delimiter in a first line: `sep=;`.
_PADDING = " \t\r\n\N{NO-BREAK SPACE}\N{BYTE ORDER MARK}\N{ZERO WIDTH SPACE}\x1a"  # \x1a ends a DOS file.
_FORMULA_STARTS = ("=", "+", "-", "@")


class Row(namedtuple("Row", ["line", "cells"])):
    __slots__ = ()
    line: int  # The line of the file on which the row starts.
    cells: list[str]


def choose_delimiter(file: TextFile, named: str | None) -> str:
    """Return the delimiter that the user `named` or the file declares, or else the one that splits it most evenly."""
    if named:
        delimiter = _DELIMITER_NAMES.get(named, named)
        if len(delimiter) != 1 or delimiter in '"\r\n':
            raise Invalid("--delimiter is one character, or tab")
        return delimiter
    sample = list(islice(file.lines(), _SAMPLE_LINES))
    if sample and (declared := re.match(_DECLARED_DELIMITER, sample[0])):
        return declared["delimiter"]
    return max(_DELIMITERS, key=lambda delimiter: _evenness(sample, delimiter))


def _evenness(lines: list[str], delimiter: str) -> tuple[float, float, int]:
    """Return a sort key that is greater the better a delimiter fits the lines. A row's width is its number of cells.

    What counts most is the share of rows that have more than one cell. With a wrong delimiter, `csv` misses the quote
    that opens a cell of several lines, and so reads those lines as rows of one cell each.
    """
    worst_score = (0, 0, 0)
    try:
        sample = list(islice(_Reader(lines, delimiter).csv, SAMPLE_ROWS))
    except csv.Error:
        return worst_score
    rows = [cells for cells in sample if "".join(cells).strip()]
    rows_by_width = Counter(len(cells) for cells in rows if len(cells) > 1)
    if not rows_by_width:
        return worst_score
    commonest_width = max(rows_by_width, key=lambda width: (rows_by_width[width], width))  # The wider wins a tie.
    share_split = sum(rows_by_width.values()) / len(rows)
    share_of_commonest_width = rows_by_width[commonest_width] / len(rows)
    return share_split, share_of_commonest_width, commonest_width


def read_rows(file: TextFile, delimiter: str, problems: Problems) -> Iterator[Row]:
    """Yield each row that has something in it, without its trailing empty cells."""
    reader = _Reader(file.lines(), delimiter)
    line = 1
    try:
        for raw_cells in reader.csv:
            # To finish a row, `csv` asks for a line beyond the last only if a quoted cell is still open.
            if reader.is_out_of_lines:
                problems.add(line, Invalid("a quoted cell is never closed", "add the missing quote mark"))
            cells = [_cleaned(cell) for cell in raw_cells]
            while cells and not cells[-1]:
                cells.pop()
            if cells and not _is_markup(line, cells):
                yield Row(line, cells)
            line = reader.csv.line_num + 1
    except csv.Error as error:
        problems.add(line, Invalid(f"it cannot be read as a row ({error})", "look for a quote mark left open"))


class _Reader:
    """Wraps a `csv.reader`, to notice when its input ends. NUL characters become spaces, as `csv` may refuse them."""

    def __init__(self, lines: Iterable[str], delimiter: str) -> None:
        csv.field_size_limit(MAX_LINE)
        self.is_out_of_lines = False
        self.csv = csv.reader(self._feed(lines), delimiter=delimiter, skipinitialspace=True)

    def _feed(self, lines: Iterable[str]) -> Iterator[str]:
        for line in lines:
            yield line.replace("\0", " ")
        self.is_out_of_lines = True


def _is_markup(line: int, cells: list[str]) -> bool:
    """Whether a row is the code fence around a pasted table, or the line that declares the delimiter."""
    if len(cells) == 1 and cells[0].startswith("```"):
        return True
    return line == 1 and cells[0].startswith("sep=")


def _cleaned(cell: str) -> str:
    """Remove padding, and the marks that make a spreadsheet keep a cell as text: `="007"` and `'007`."""
    cell = cell.strip(_PADDING)
    if "\r" in cell:
        cell = cell.replace("\r\n", "\n").replace("\r", "\n")
    if cell.startswith('="') and cell.endswith('"'):
        return cell[len('="') : -1]
    if cell.startswith("'"):
        rest = cell[1:]
        if rest.startswith(_FORMULA_STARTS) or rest.isdigit():
            return rest
    return cell
