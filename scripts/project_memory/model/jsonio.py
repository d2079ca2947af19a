"""JSON in and out, with numbers kept as written and limits on what is read."""

from __future__ import annotations

import json
from json.encoder import encode_basestring

from project_memory.model.errors import Invalid
from project_memory.model.values import Number
from project_memory.model.vocabulary import MAX_NESTING

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Json = Any
    JsonObject = dict[str, Any]


def _refuse_constant(name: str) -> None:
    """Refuse NaN and Infinity, which Python's parser would accept."""
    raise ValueError(f"{name} is not a number")


def _unique_fields(pairs: list[tuple[str, Json]]) -> JsonObject:
    """Build a JSON object from its fields, and refuse one that has the same field twice."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        seen: set[str] = set()
        for name, _ in pairs:
            if name in seen:
                raise ValueError(f"the field {name[:40]!r} is given twice")
            seen.add(name)
    return fields


DECODER = json.JSONDecoder(
    parse_float=Number, parse_int=Number, parse_constant=_refuse_constant, object_pairs_hook=_unique_fields
)


def loads(text: str) -> Json:
    check_nesting(text)
    try:
        return DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise Invalid(f"not valid JSON: {error.msg} at column {error.colno}") from None
    except ValueError as error:
        raise Invalid(f"not valid JSON: {error}") from None


def check_nesting(text: str) -> None:
    """Refuse JSON that is nested deeply enough to exhaust the parser's stack."""
    if text.count("{") + text.count("[") <= MAX_NESTING:
        return
    # Brackets inside strings do not count. Once the escapes \\ and \" are gone, each quote opens or closes a string,
    # so the pieces between the quotes lie alternately outside and inside strings.
    without_escapes = text.replace("\\\\", "").replace('\\"', "")
    pieces = without_escapes.split('"')
    outside_strings = "".join(pieces[::2])
    depth = 0
    for character in outside_strings:
        if character in "[{":
            depth += 1
        elif character in "]}":
            depth -= 1
        if depth > MAX_NESTING:
            raise Invalid(f"the JSON is nested more than {MAX_NESTING} levels deep")


def dumps(data: Json) -> str:
    """Serialise like `json.dumps`, but write each `Number` without quotes, exactly as it was spelled."""
    if isinstance(data, Number):
        return str(data)
    if isinstance(data, str):
        return encode_basestring(data)
    if isinstance(data, dict):
        fields = [f"{encode_basestring(name)}: {dumps(value)}" for name, value in data.items()]
        return "{" + ", ".join(fields) + "}"
    if isinstance(data, (list, tuple)):
        return "[" + ", ".join([dumps(item) for item in data]) + "]"
    return json.dumps(data)
