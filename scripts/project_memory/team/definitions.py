"""Checks the JSON of a definition that came in a team file.

Every command reads the stored definitions, so a malformed one would break them all and must never be taken in.
"""

from __future__ import annotations

from project_memory.model import values
from project_memory.model.errors import Invalid
from project_memory.model.keys import is_name
from project_memory.processes.definition import Process
from project_memory.store.definitions import PREFIX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json, JsonObject

_LONGEST_SHOWN_KEY = 80
# For each kind of definition, the optional fields that must hold a text, and those that must hold a list of texts.
_TEXT_FIELDS = {
    "predicate": ("type", "unit"),
    "rule": ("type", "process", "owner"),
    "state": ("otherwise",),
    "process": ("owner", "description"),
}
_LIST_FIELDS = {"predicate": ("allowed",), "rule": ("predicates", "actors", "roles", "events")}


def check_definition(key: str, spec: JsonObject) -> None:
    """Refuse a malformed definition. Its key is PREFIX followed by KIND/NAME, such as "predicate/service.port"."""
    kind, _, name = key.removeprefix(PREFIX).partition("/")
    try:
        has_valid_key = key.startswith(PREFIX) and all(is_name(part) for part in name.split("."))
        is_sound = has_valid_key and _is_sound(kind, name, spec)
    except (KeyError, TypeError, ValueError, AttributeError):  # A field is missing, or has the wrong shape.
        is_sound = False
    if not is_sound:
        raise Invalid(f"its definition of {key[:_LONGEST_SHOWN_KEY]} is not sound")


def _is_sound(kind: str, name: str, spec: JsonObject) -> bool:
    for field in _TEXT_FIELDS.get(kind, ()):
        if spec.get(field) is not None and not isinstance(spec[field], str):
            return False
    for field in _LIST_FIELDS.get(kind, ()):
        if not _are_texts(spec.get(field, [])):
            return False
    if kind == "predicate":
        return spec.get("type") in (None, *values.KINDS)
    if kind == "rule":
        return isinstance(spec["type"], str)
    if kind == "state":
        names_a_type = "." in name  # A state is named TYPE.NAME.
        return names_a_type and all(_are_texts([label, condition]) for label, condition in spec["when"])
    if kind == "recipe":
        has_known_kinds = all(parameter["type"] in values.KINDS for parameter in spec["parameters"].values())
        return has_known_kinds and isinstance(spec["question"], dict)
    if kind == "process":
        return _is_sound_process(Process(name, spec))
    return True


def _is_sound_process(process: Process) -> bool:
    """Whether all the names in a process are texts, and every move leads to one of its steps."""
    moves = [process.start, *process.moves]
    lists_of_texts = [list(process.steps), *(step.waits_on for step in process.steps.values())]
    for move in moves:
        lists_of_texts += [
            [move.name],
            move.sources,
            move.roles,
            move.requires,
            move.exceptions,
            list(move.captures.keys()),
        ]
    return all(map(_are_texts, lists_of_texts)) and all(move.to in process.steps for move in moves)


def _are_texts(items: Json) -> bool:
    return isinstance(items, list) and all(isinstance(item, str) for item in items)
