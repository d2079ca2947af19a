"""Answers `catalog`: describes a memory's types, predicates and saved questions, and suggests questions to ask."""

from __future__ import annotations

from collections import Counter

from project_memory.model import values
from project_memory.model.text import clip, fold, shell_word
from project_memory.model.vocabulary import DEFINITION, FIRST_ENTRY, LAST_ENTRY, MEMORY
from project_memory.query.names import state_labels
from project_memory.store.definitions import definitions, high_volume_types
from project_memory.store.shapes import Shape
from project_memory.store.snapshot import Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

# A predicate's common values come from a sample, so that the catalog costs the same at any size.
_SAMPLED_NODES = 150
_SAMPLED_VALUES = 3 * _SAMPLED_NODES  # A node may have several values.
_MOST_COMMON_VALUES = 4
_COMMON_VALUE_WIDTH = 30

_MOST_EXAMPLES = 8
_TYPES_WITH_EXAMPLES = 4


def catalog(snapshot: Snapshot, only: str | None = None) -> JsonObject:
    """Describe the memory. `only` names the one type to describe, in place of all that are in use."""
    types = _types(snapshot, only)
    recipes = definitions(snapshot, "recipe").values()
    return {
        "types": types,
        "recipes": [{"name": recipe["name"], "parameters": recipe["parameters"]} for recipe in recipes],
        "processes": [process["name"] for process in definitions(snapshot, "process").values()],
        "rules": [rule["name"] for rule in definitions(snapshot, "rule").values()],
        "examples": _examples(types),
    }


def _types(snapshot: Snapshot, only: str | None) -> list[JsonObject]:
    if only:
        type_ids = [snapshot.shapes.find_type(only)]
    else:
        type_ids = [type for type in snapshot.shapes.types() if type not in (MEMORY, DEFINITION)]
    high_volume = high_volume_types(snapshot)
    states = definitions(snapshot, "state")
    descriptions = []
    for type in sorted(type_ids, key=lambda type: snapshot.terms[type]):
        name = snapshot.terms[type]
        is_entity = bool(snapshot.shapes.is_entity(type))
        count = snapshot.count(type, is_entity=is_entity)
        if count or only or type in high_volume:
            descriptions.append(
                {
                    "name": name,
                    "kind": _kind_of_type(type, is_entity=is_entity),
                    "count": count,
                    "high_volume": type in high_volume,
                    "predicates": _predicates(snapshot, type),
                    "states": _states_of(name, states),
                }
            )
    return descriptions


def _kind_of_type(type: int, *, is_entity: bool) -> str:
    if is_entity:
        return "entity"
    return "entry" if FIRST_ENTRY <= type <= LAST_ENTRY else "event"


def _states_of(type_name: str, states: dict[str, JsonObject]) -> list[JsonObject]:
    """Describe one type's derived states.

    `states` has the definitions for all types. Its keys are case-folded names such as "invoice.overdue".
    """
    descriptions = []
    for folded_name, state in states.items():
        folded_type, _, _ = folded_name.partition(".")
        if folded_type == fold(type_name):
            _, _, state_name = state["name"].partition(".")
            distinct_labels = list(dict.fromkeys(state_labels(state)))
            descriptions.append({"name": state_name, "values": distinct_labels})
    return descriptions


def _predicates(snapshot: Snapshot, type: int) -> list[JsonObject]:
    """Describe a type's predicates.

    A predicate that points at several types has a shape for each of those. Such shapes share one description.
    """
    descriptions: dict[tuple[int, int, str], JsonObject] = {}
    for shape in snapshot.shapes.all:
        # With --known-at, leave out a shape that was first used after that moment.
        is_recorded_yet = shape.first_record_id <= snapshot.last_known_id
        if shape.type == type and is_recorded_yet and snapshot.shapes.is_used(shape):
            use = (shape.link_predicate, shape.predicate, shape.form)
            if use not in descriptions:
                descriptions[use] = _predicate(snapshot, shape)
            if shape.target:
                descriptions[use]["to"].append(snapshot.terms[shape.target])
    return list(descriptions.values())


def _predicate(snapshot: Snapshot, shape: Shape) -> JsonObject:
    spec = snapshot.shapes.spec(shape.type, shape.predicate, shape.link_predicate)
    kind = snapshot.shapes.kind(shape.type, shape.predicate, shape.link_predicate)
    return {
        "name": snapshot.terms[shape.predicate],
        "role": shape.form,  # Such as "attribute", "fact" or "link".
        # For an attribute of a link, the name of that link.
        "link": snapshot.terms[shape.link_predicate] if shape.link_predicate else None,
        "type": values.KINDS[shape.kind if kind is None else kind],
        "unit": spec.get("unit"),
        "many": bool(spec.get("many")) or shape.several,  # It is defined to hold several values, or has held several.
        "to": [],  # The types that it points at, which the caller adds.
        "allowed": spec.get("allowed", []),
        "common": _common_values(snapshot, shape) if kind == values.TEXT else [],
    }


def _common_values(snapshot: Snapshot, shape: Shape) -> list[str]:
    """Return the values that a predicate has most often among the newest nodes of its type."""
    rows = snapshot.db.execute(
        f"SELECT coalesce(r.spelling, r.value) {_sampled_records(snapshot, shape)}"
        f" AND r.value IS NOT NULL LIMIT {_SAMPLED_VALUES}"
    )
    counts = Counter(str(text) for (text,) in rows)
    return [clip(text, _COMMON_VALUE_WIDTH) for text, _count in counts.most_common(_MOST_COMMON_VALUES)]


def _sampled_records(snapshot: Snapshot, shape: Shape) -> str:
    """Return a FROM and WHERE in which `r` is each attribute, fact or observation of this shape on the newest nodes.

    The `+` before `predicate` makes SQLite start from those nodes, and not from the index on the predicate.
    """
    node_ids = (
        f"SELECT id FROM nodes WHERE type = {shape.type} AND at <= {snapshot.as_of}"
        f" ORDER BY at DESC LIMIT {_SAMPLED_NODES}"
    )
    if shape.form == "attribute":
        owner_ids = node_ids
        if shape.link_predicate:  # The attribute belongs to the nodes' links.
            owner_ids = f"SELECT id FROM links WHERE event IN ({node_ids}) AND +predicate = {shape.link_predicate}"
        is_live = snapshot.live("r.owner")
        return f"FROM attributes r WHERE r.predicate = {shape.predicate} AND r.owner IN ({owner_ids}) AND {is_live}"
    if shape.form == "fact":
        table = "facts"
        holds_many = bool(snapshot.shapes.spec(shape.type, shape.predicate).get("many"))
        is_in_force = snapshot.holds("r", many=holds_many)
    else:
        table = "observations"
        is_in_force = snapshot.live("r.id")
    return f"FROM {table} r WHERE r.subject IN ({node_ids}) AND +r.predicate = {shape.predicate} AND {is_in_force}"


def _examples(types: list[JsonObject]) -> list[str]:
    """Questions to start from, about the project's own types that have the most records."""
    types_by_name = {type["name"]: type for type in types}
    project_types = [type for type in types if type["kind"] != "entry" and not _is_internal(type)]
    project_types.sort(key=lambda type: type["count"], reverse=True)
    examples = []
    for type in project_types[:_TYPES_WITH_EXAMPLES]:
        examples += _examples_for(type, types_by_name)
    return examples[:_MOST_EXAMPLES]


def _examples_for(type: JsonObject, types_by_name: dict[str, JsonObject]) -> list[str]:
    """Return up to five command lines that ask about a type, each using the first predicate that suits it."""
    name = type["name"]
    single_valued = [predicate for predicate in type["predicates"] if _is_single_valued(predicate)]
    numbers = [predicate for predicate in single_valued if predicate["type"] == "number"]
    sum_flag = f" --sum {numbers[0]['name']}" if numbers else ""
    examples = []
    if type["kind"] == "event":
        examples.append(f"aggregate {name} --group-by at:month{sum_flag}")
    if path := _path_to_a_linked_fact(single_valued, types_by_name):
        examples.append(f"aggregate {name} --group-by {path}{sum_flag}")
    if condition := _condition_on_a_common_value(single_valued):
        examples.append(f"list {name} --where {shell_word(condition)}")
    if type["states"]:
        examples.append(f"aggregate {name} --group-by {type['states'][0]['name']}")
    for predicate in type["predicates"]:
        link = predicate["link"]
        if link and predicate["type"] == "number":
            examples.append(f"aggregate {name} --each {link} --group-by {link} --sum {predicate['name']}")
            break
    return examples


def _is_single_valued(predicate: JsonObject) -> bool:
    """Whether a row has at most one value for the predicate."""
    is_attribute_of_a_link = bool(predicate["link"])
    return not is_attribute_of_a_link and predicate["role"] != "observation" and not predicate["many"]


def _path_to_a_linked_fact(predicates: list[JsonObject], types_by_name: dict[str, JsonObject]) -> str | None:
    """Return a path of two steps, such as `service.team`.

    The first step is the first predicate that points at exactly one type. The second is a text fact of that type.
    """
    refs = [predicate for predicate in predicates if len(predicate["to"]) == 1 and predicate["to"][0] in types_by_name]
    if not refs:
        return None
    ref = refs[0]
    [target_type] = ref["to"]
    for predicate in types_by_name[target_type]["predicates"]:
        has_text_values = bool(predicate["common"])  # Common values are listed only for text.
        if has_text_values and predicate["role"] == "fact" and not predicate["many"]:
            return f"{ref['name']}.{predicate['name']}"
    return None


def _condition_on_a_common_value(predicates: list[JsonObject]) -> str | None:
    """Return a condition such as `team = payments`, with the commonest value of a text predicate."""
    for predicate in predicates:
        if predicate["common"]:
            commonest = predicate["common"][0]
            if "…" not in commonest:  # A value that was clipped would match nothing.
                return f"{predicate['name']} = {_as_literal(commonest)}"
    return None


def _as_literal(value: str) -> str:
    """Write a value for a condition, in quotes unless it is plain words."""
    if value.replace(" ", "").isalnum() and value.lower() != "null":
        return value
    return '"' + value.replace('"', '""') + '"'


def _is_internal(type: JsonObject) -> bool:
    """Whether the type is one that the program makes for processes, documents or skills."""
    return bool(type["name"].startswith(("case-", "document-", "skill_", "learned_")))
