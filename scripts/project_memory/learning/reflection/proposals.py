"""What a model may propose, and how its answer is read."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import NamedTuple

from project_memory.model.errors import Invalid, join_with_or, suggest
from project_memory.model.jsonio import check_nesting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json, JsonObject

STATEMENT_KINDS = ("decision", "convention", "preference", "note")
_KINDS = (*STATEMENT_KINDS, "lesson", "skill")
_MOST_PROPOSALS = 12
_LONGEST_VALUE = 1000


class FieldType(NamedTuple):
    """A field's type in JSON Schema and in Python. For a list, `json` and `python` give the type of its items."""

    json: str
    python: type
    is_list: bool = False


_STRING = FieldType("string", str)
_STEP_NUMBERS = FieldType("integer", int, is_list=True)
_FIELDS = {
    "kind": _STRING,
    "text": _STRING,
    "quote": _STRING,
    "why": _STRING,
    "command": _STRING,
    "path": _STRING,
    "skill": _STRING,
    "confirms": _STRING,
    "supersedes": _STRING,
    "name": _STRING,
    "new": FieldType("boolean", bool),
    "steps": _STEP_NUMBERS,
    "pitfalls": _STEP_NUMBERS,
    "notes": FieldType("string", str, is_list=True),
}


@dataclass
class Proposal:
    """One thing that a model proposes to remember. `steps` are the numbers of the packet's steps that support it."""

    kind: str = "lesson"
    text: str = ""
    quote: str = ""
    why: str = ""
    steps: list[int] = field(default_factory=list)
    # The scope: the command, path or skill for which the entry is to come up.
    command: str = ""
    path: str = ""
    skill: str = ""
    # How it relates to what the memory holds.
    confirms: str = ""  # The key of an entry that says the same.
    supersedes: str = ""  # The key of an entry that it replaces.
    new: bool = False  # The model says that this is a separate entry, although it resembles an existing one.
    # Only for a skill.
    name: str = ""
    notes: list[str] = field(default_factory=list)  # A remark for each command.
    pitfalls: list[int] = field(default_factory=list)  # The numbers of failed steps to warn of.

    @property
    def wording(self) -> str:
        """All the prose that the model wrote."""
        return " ".join([self.text, self.why, *self.notes])


def read_answer(text: str) -> tuple[str | None, list[Json]]:
    """Return the packet's id, if it is given, and the unchecked proposals. The JSON may be in a Markdown code fence."""
    text = text.strip().removeprefix("```json").strip("`")
    check_nesting(text)
    format_hint = 'write {"packet": "ID", "proposals": [...]}'
    try:
        answer = json.loads(text)
    except ValueError as error:
        raise Invalid(f"the proposals are not valid JSON ({error})", format_hint) from None
    if isinstance(answer, list):
        answer = {"proposals": answer}
    if not (isinstance(answer, dict) and isinstance(answer.get("proposals"), list)):
        raise Invalid("the answer has no list of proposals", format_hint)
    if len(answer["proposals"]) > _MOST_PROPOSALS:
        raise Invalid(f"a packet takes at most {_MOST_PROPOSALS} proposals", "keep those that matter most")
    packet_id = str(answer["packet"]) if answer.get("packet") else None
    return packet_id, answer["proposals"]


def parse_proposal(fields: Json) -> Proposal:
    """Check one proposal's JSON and return it as a `Proposal`. A null field counts as left out."""
    if not isinstance(fields, dict):
        raise Invalid("a proposal is a JSON object")
    given = {name: value for name, value in fields.items() if value is not None}
    for name, value in given.items():
        _check_field(name, value)
    proposal = Proposal(**given)
    if proposal.kind not in _KINDS or not (proposal.text.strip() or proposal.confirms):
        raise Invalid(f"a proposal is of the kind {join_with_or(list(_KINDS))}, and has a text")
    return proposal


def _check_field(name: str, value: Json) -> None:
    if name not in _FIELDS:
        raise Invalid(f"a proposal has no field {name[:40]!r}", suggest(name, _FIELDS))
    expected = _FIELDS[name]
    is_list = isinstance(value, list)
    items = value if is_list else [value]
    has_wrong_item = any(type(item) is not expected.python for item in items)  # `isinstance` would pass True as an int.
    if is_list != expected.is_list or has_wrong_item:
        wording = f"{expected.json} list" if expected.is_list else expected.json
        raise Invalid(f"{name!r} must be of the type {wording}")
    if any(len(str(item)) > _LONGEST_VALUE for item in items):
        raise Invalid(f"{name!r} is over {_LONGEST_VALUE} characters", "shorten it")


def schema() -> JsonObject:
    """The answer's JSON Schema, in the strict form that hosts accept: every field is required, and may be null."""
    proposal = _strict_object({name: _nullable(field_type) for name, field_type in _FIELDS.items()})
    return _strict_object({"packet": {"type": "string"}, "proposals": {"type": "array", "items": proposal}})


def _nullable(field_type: FieldType) -> JsonObject:
    if field_type.is_list:
        return {"type": ["array", "null"], "items": {"type": field_type.json}}
    return {"type": [field_type.json, "null"]}


def _strict_object(properties: JsonObject) -> JsonObject:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
