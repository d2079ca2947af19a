"""Finds a decision record's labelled values, such as its status and date, in whichever layout it has them."""

from __future__ import annotations

import re

from project_memory.imports.notes.markdown import Markdown, MarkdownBlock, plain

_LABEL = r"status|date|super[sc]edes|super[sc]eded[- _]by|replaces"  # "Supercede" is a common misspelling.
# A line such as `Date: 2024-03-01`, which may be a list's item or a table's row, and may be in bold.
LABELLED_LINE = (
    r"(?i)(?:- |\| *)?"  # A bullet, or the bar that opens a row.
    rf"[*_]*(?P<label>{_LABEL})[*_]* *"
    r"[:|][*_]* *"  # A colon, or the bar between two cells.
    r"(?P<value>.*?)[ |]*$"
)
_TABLE_RULE = r"[\s|:-]+"  # The line under a table's header: `|---|:--|`.
# Matches a cell that holds a value: any digit, as in a date, or a word for a status. The `$` lets the status
# "Superseded" match, but not the label "Superseded by".
_DATE_OR_STATUS = r"(?i)\d|accepted|proposed|super[sc]eded$|deprecated|rejected"


def labels_of(markdown: Markdown, blocks: list[MarkdownBlock]) -> dict[str, str]:
    """Return the values in the front matter and in these blocks, by label. If a label is repeated, the first wins."""
    labels = {name: markdown.field(name) for name in markdown.fields if markdown.field(name)}
    for block in blocks:
        block_labels = _from_columns(block) or _from_lines(block)
        labels = {**block_labels, **labels}  # The labels found earlier override this block's.
    return labels


def _from_lines(block: MarkdownBlock) -> dict[str, str]:
    labels: dict[str, str] = {}
    for line in block.text.split("\n"):
        if found := re.match(LABELLED_LINE, line):
            labels.setdefault(found["label"].lower(), found["value"])
    return labels


def _from_columns(block: MarkdownBlock) -> dict[str, str]:
    """Return the values of a table whose header holds labels, such as `| Date | Status |`. Return {} for other blocks.

    A table with several rows tells the record's history. The date is then taken from the first row. Any other label
    gets the values of all the rows, one on each line.
    """
    if block.kind != "table":
        return {}
    lines = [line for line in block.text.split("\n") if not re.fullmatch(_TABLE_RULE, line)]
    if not lines:
        return {}
    header_cells, *rows = [line.strip().strip("|").split("|") for line in lines]
    header = [plain(cell).rstrip(":").lower() for cell in header_cells]
    column_by_label = {name: index for index, name in enumerate(header) if re.fullmatch(_LABEL, name)}

    # A table of two columns may have its labels down the first column instead. `_from_lines` reads those:
    #     | Status | Accepted   |
    #     | Date   | 2024-03-01 |
    only_first_cell_is_a_label = list(column_by_label.values()) == [0]
    if len(header) == 2 and only_first_cell_is_a_label and not _has_values_in_first_column(rows):
        return {}

    labels = {}
    for name, index in column_by_label.items():
        cells = [row[index].strip() for row in rows if index < len(row)]
        labels[name] = "\n".join(cells[:1] if name == "date" else cells)
    return labels


def _has_values_in_first_column(rows: list[list[str]]) -> bool:
    """Whether any row starts with a date or a status, as `| Accepted | Sam |` does under `| Status | Owner |`."""
    first_cells = [plain(row[0]).rstrip(":") for row in rows]
    return any(re.search(_DATE_OR_STATUS, cell) for cell in first_cells)
