"""Reads the front matter of a Markdown file. It understands only the small part of YAML that notes use."""

from __future__ import annotations

import re

_FIELD = r"(?P<name>[\w-]+) *:(?: +|$)(?P<value>.*)"  # `status: accepted`, or `paths:` alone.
_FIELD_OR_COMMENT = r"[\w-]+ *:|#"  # How a line starts if it is a field or a comment.
_LIST_ITEM = r""" *("[^"]*"|'[^']*'|[^,]+)"""  # One item of `[a, "b, c"]`. Unless quoted, it ends at a comma.
_MULTILINE_MARKS = (">", "|", ">-", "|-")  # After a field's name, these say that its text is on the following lines.


def read_front_matter(lines: list[str]) -> tuple[dict[str, list[str]], int]:
    """Return each field's values, and the index of the first line after the front matter, which is 0 if there is none.

    Nested fields are flattened: `type` under `metadata` is just `type`.
    """
    opening = next((index for index, line in enumerate(lines) if line), None)  # The first line that is not blank.
    if opening is None or lines[opening] != "---":
        return {}, 0
    first = opening + 1
    closing = next((index for index in range(first, len(lines)) if lines[index] in ("---", "...")), None)
    # Front matter must be closed, and must start with a field or a comment. Otherwise the `---` is a horizontal rule.
    if closing is None or not re.match(_FIELD_OR_COMMENT, lines[first]):
        return {}, 0
    fields = _fields(lines[first:closing])
    if not fields:
        return {}, 0
    return fields, closing + 1


def _fields(lines: list[str]) -> dict[str, list[str]]:
    fields: dict[str, list[str]] = {}
    values: list[str] = []  # The current field's list in `fields`, to which later lines may add.
    is_multiline = False
    for line in lines:
        # Inside a multiline value, an indented line is text even if it looks like a field.
        field = re.match(_FIELD, line if is_multiline else line.lstrip())
        if field:
            is_multiline = field["value"] in _MULTILINE_MARKS
            values = [] if is_multiline else _values(field["value"])
            fields[field["name"].lower()] = values
        elif line.lstrip().startswith("- ") and not is_multiline:
            values.extend(_values(line.lstrip().removeprefix("- ")))
        elif line[:1].isspace():  # An indented line continues the last value.
            if values:
                values[-1] += " " + line.strip()
            else:
                values.append(line.strip())
    return fields


def _values(text: str) -> list[str]:
    """Return the items of a list such as `[a, b]`, or else the whole text as one item, without quote marks."""
    is_list = text.startswith("[") and text.endswith("]")
    items = re.findall(_LIST_ITEM, text[1:-1]) if is_list else [text]
    return [_unquoted(item.strip()) for item in items if item.strip()]


def _unquoted(text: str) -> str:
    is_quoted = text[0] in "\"'" and text.endswith(text[0])
    return text[1:-1] if is_quoted else text
