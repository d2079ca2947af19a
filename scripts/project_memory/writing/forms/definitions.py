"""Stores definitions. A predicate's definition is also checked against the values that are stored already.

A definition is an entity of the type `definition`. Each of its versions is a fact of the internal predicate SPEC, whose
value is the definition's "spec" as JSON.
"""

from __future__ import annotations

import json

from project_memory.model import values
from project_memory.model.drafts import Draft
from project_memory.model.errors import Invalid, Refused, suggest
from project_memory.model.keys import check_name
from project_memory.model.text import clip, fold
from project_memory.model.times import BEGINNING
from project_memory.model.vocabulary import DEFINITION, ENTRY_TYPES, MEMORY, NAME, SPEC
from project_memory.store.definitions import definition_key, definitions
from project_memory.store.questions import fact_versions
from project_memory.store.questions.shape_values import keys_and_values
from project_memory.store.snapshot import Snapshot
from project_memory.writing import acts, reserved
from project_memory.writing.authority import PERSONAL_DEFINITIONS
from project_memory.writing.forms import facts
from project_memory.writing.forms.facts import NewFact, name_value, text_value
from project_memory.writing.outcome import Outcome
from project_memory.writing.stages import Stages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

_LONGEST_SPEC = 1024 * 1024
_MOST_NAME_PARTS = 3  # As in TYPE.LINK.NAME.


def define(stages: Stages, kind: str, name: str, spec: JsonObject, draft: Draft) -> Outcome:
    """Store a version of a definition. `draft` says who defines it, why, and from when."""
    reserved.check_definition(stages.batch, kind, name)
    if kind == "predicate":
        return _define_predicate(stages, name, spec, draft)
    if kind == "event-type":
        return _define_event_type(stages, name, spec, draft)
    return _store(stages, kind, name, spec, draft)


def _define_predicate(stages: Stages, name: str, changes: JsonObject, draft: Draft) -> Outcome:
    """Apply `changes` to a predicate's definition. Its other fields stay as they were."""
    if len(name.split(".")) > _MOST_NAME_PARTS:
        raise Invalid(f"{name!r} has too many parts", "write NAME, TYPE.NAME or TYPE.LINK.NAME")
    if changes.get("type") not in (None, *values.KINDS):
        raise Invalid(f"unknown type of value {changes['type']!r}", suggest(changes["type"], values.KINDS))
    for part in name.split("."):
        stages.resolver.term(part, "predicate")  # Checks the name, and stores it if it is new.
    old_spec = definitions(stages.batch.read(), "predicate").get(fold(name), {})
    merged_spec = {**old_spec, **changes}
    # An empty value unsets a field. The field "name" is not stored: `definitions` added it to `old_spec`.
    spec = {field: value for field, value in merged_spec.items() if value and field != "name"}

    many_valued_before = _many_valued_uses(stages.batch.read())
    outcome = _store(stages, "predicate", name, spec, draft)
    now_single_valued = many_valued_before - _many_valued_uses(stages.batch.read())
    if now_single_valued:  # Each subject would keep only its latest value in force, which needs a person's consent.
        acts.require_person(stages.batch.caller, acts.HIDE_VALUES.of(name), draft.quote)
    check_stored_values_fit(stages.batch.read(), name)
    return outcome


def _many_valued_uses(snapshot: Snapshot) -> set[tuple[int, int]]:
    """Return each pair of a type and a predicate that has stored facts, and may hold several values at once."""
    shapes = snapshot.shapes
    uses = {(shape.type, shape.predicate) for shape in shapes.all if shape.form == "fact"}
    return {(type, predicate) for type, predicate in uses if shapes.spec(type, predicate).get("many")}


def _define_event_type(stages: Stages, name: str, spec: JsonObject, draft: Draft) -> Outcome:
    type = stages.resolver.type(name, is_entity=False)
    if fold(name) in ENTRY_TYPES and spec.get("high_volume"):
        raise Refused(f"{name} is an entry type, which cannot be high-volume", "use a type of your own")
    outcome = _store(stages, "event-type", name, spec, draft)
    if outcome.created and stages.batch.read().has_had_nodes(type):
        # High-volume events have their own part of the search index, so this type's events may now be in the wrong one.
        stages.batch.needs_new_index = True
    return outcome


def _store(stages: Stages, kind: str, name: str, spec: JsonObject, draft: Draft) -> Outcome:
    """Store a new version of a definition, and create its entity if this is the first.

    If the draft gives no time, the new version starts when the previous one did. Questions about the past then use the
    new version too.
    """
    batch = stages.batch
    for part in name.split("."):
        check_name(part, kind)
    act = acts.DEFINE.of(kind) if kind in PERSONAL_DEFINITIONS else None  # Only a person can define these kinds.
    origin = stages.attribution.origin(draft, act)

    key = stages.cleaner.key(definition_key(kind, name))
    node = stages.resolver.node_with_key(key)
    if node is None:
        with batch.as_program():  # This lifts the checks that keep an agent from writing such records directly.
            node = stages.resolver.add_node(key, DEFINITION, is_entity=True, at=BEGINNING, origin=origin)
            entity_name = name_value(f"{kind} {stages.cleaner.text(name)}")
            facts.store_first(stages, node, NAME, entity_name, BEGINNING, origin)

    earlier_versions = fact_versions.started_by(batch.read(), node, SPEC, batch.now)
    if draft.at:
        at = batch.at(draft)
    elif earlier_versions:
        at = earlier_versions[-1].at
    else:
        at = BEGINNING
    text = spec_text(stages.cleaner.json(spec))
    if len(text) > _LONGEST_SPEC:
        raise Invalid(f"the {kind} is larger than 1 MiB")
    with batch.as_program():
        outcome = facts.store(stages, NewFact(node, SPEC, text_value(text), at), origin)
    if outcome.created and earlier_versions:
        outcome.notes.append(f"version {len(earlier_versions) + 1}")
    # Make the rest of this write follow the new definition.
    stages.slots.reload()
    stages.rules.reload()
    return outcome


def spec_text(spec: JsonObject) -> str:
    """Return a definition as it is stored."""
    return json.dumps(spec, ensure_ascii=False, sort_keys=True)


def check_stored_values_fit(snapshot: Snapshot, name: str) -> None:
    """Refuse a predicate's definition if one of its allowed or stored values cannot be read as its kind."""
    shapes = snapshot.shapes
    spec = shapes.predicates[fold(name)]
    if not spec.get("type"):  # In a predicate's spec, "type" is the kind of its values, such as "number".
        return
    kind = values.KINDS.index(spec["type"])  # The kind's code, such as `values.NUMBER`.
    if kind != values.REF:
        for choice in spec.get("allowed", ()):
            if values.to_value(values.Untyped(choice), kind, snapshot.zone, snapshot.now) is None:
                raise Invalid(f"the allowed value {choice!r} is not of the type {spec['type']}")

    predicate = snapshot.terms.find(name.split(".")[-1])
    for shape in shapes.all:
        needs_converting = shape.predicate == predicate and shape.kind != kind
        is_about_the_memory = shape.type == MEMORY  # The memory's own facts, such as its owner, are not checked.
        if not needs_converting or is_about_the_memory:
            continue
        if shapes.spec(shape.type, predicate, shape.link_predicate) is not spec:
            continue  # Another definition applies to this shape, such as that of `service.port` instead of `port`.
        for key, value in keys_and_values(snapshot, shape):
            if values.retyped(value, kind, snapshot.zone) is None:
                raise Refused(
                    f"{key} has the {values.KINDS[shape.kind]} {clip(str(snapshot.json_value(value)), 60)!r} for "
                    f"{snapshot.terms[predicate]}, which cannot be read as {spec['type']}",
                    "retract or void the values that do not fit, or use another predicate",
                )
