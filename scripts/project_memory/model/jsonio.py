"""JSON in and out, with numbers kept as written and limits on what is read."""

from __future__ import annotations

import json

from project_memory.model.errors import Invalid
from project_memory.model.values import Number
from project_memory.model.vocabulary import MAX_NESTING

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Json = Any
    JsonObject = dict[str, Any]


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a number")


def _unique_fields(pairs: list[tuple[str, Json]]) -> JsonObject:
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
    if text.count("{") + text.count("[") <= MAX_NESTING:
        return
    depth = 0
    for between_strings in text.replace("\\\\", "").replace('\\"', "").split('"')[::2]:
        for character in between_strings:
            depth += (character in "[{") - (character in "]}")
            if depth > MAX_NESTING:
                raise Invalid(f"the JSON is nested more than {MAX_NESTING} levels deep")


def dumps(data: Json) -> str:
    if isinstance(data, str):
        return str(data) if isinstance(data, Number) else json.encoder.encode_basestring(data)
    if isinstance(data, dict):
        return "{" + ", ".join([f"{json.encoder.encode_basestring(k)}: {dumps(v)}" for k, v in data.items()]) + "}"
    if isinstance(data, (list, tuple)):
        return "[" + ", ".join([dumps(item) for item in data]) + "]"
    return json.dumps(data)
