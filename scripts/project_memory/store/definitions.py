"""Reads what the command `define` has stored, such as the kind of value that a predicate holds.

A definition is an entity with a key like `definition:predicate/service.port`, where "predicate" is the definition's
kind. Each of its versions is a fact of the internal predicate SPEC, whose value is a JSON object.
"""

from __future__ import annotations

import json

from project_memory.model.errors import Unknown, suggest
from project_memory.model.text import fold
from project_memory.model.vocabulary import SPEC
from project_memory.store.reader import RecordReader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

PREFIX = "definition:"
_LAST_CHARACTER = "\U0010ffff"  # Every key that starts with a prefix sorts before the prefix plus this character.


def definition_key(kind: str, name: str) -> str:
    return f"{PREFIX}{kind}/{name}"


def definitions(reader: RecordReader, kind: str) -> dict[str, JsonObject]:
    """Return the definitions of one kind that are in force, by case-folded name.

    Each is the JSON object of its latest version, plus the field "name", which has the name in its original case.
    """
    prefix = definition_key(kind, name="")
    latest_spec_id_sql = reader.latest_fact("node.id", str(SPEC))
    # CROSS JOIN makes SQLite read `nodes` first. `folded` is the case-folded key, or NULL if that equals `key`.
    # `spec.value` is NULL if the fact was erased.
    rows = reader.db.execute(
        f"""SELECT node.key, spec.value FROM nodes node CROSS JOIN facts spec ON spec.id = {latest_spec_id_sql}
            WHERE coalesce(node.folded, node.key) BETWEEN ? AND ?
              AND spec.value IS NOT NULL AND {reader.unended("spec")}""",
        (prefix, prefix + _LAST_CHARACTER),
    )
    by_name = {}
    for key, spec in rows:
        name = key[len(prefix) :]
        by_name[fold(name)] = {**json.loads(spec), "name": name}
    return by_name


def definition(reader: RecordReader, kind: str, name: str) -> JsonObject:
    by_name = definitions(reader, kind)
    if fold(name) not in by_name:
        raise Unknown(f"unknown {kind} {name!r}", suggest(name, [spec["name"] for spec in by_name.values()]))
    return by_name[fold(name)]


def high_volume_types(reader: RecordReader) -> list[int]:
    """Return the term ids of the event types that are defined as high-volume."""
    names = [name for name, spec in definitions(reader, "event-type").items() if spec.get("high_volume")]
    return reader.terms.find_all(names)
