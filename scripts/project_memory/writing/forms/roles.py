"""Prepares for a draft that names a role, such as `record fact person:ana role reviewer`.

A role is an entity such as `role:reviewer`, which is created on first use. The predicate `role` is also defined to hold
several values, so that a second role does not replace the first.
"""

from __future__ import annotations

from project_memory.model import values
from project_memory.model.drafts import Draft
from project_memory.model.text import fold
from project_memory.store import refs
from project_memory.store.questions.fact_versions import any_value_replaced
from project_memory.store.roles import ROLE, is_role_key, role_key
from project_memory.writing.forms.definitions import define
from project_memory.writing.outcome import Outcome
from project_memory.writing.resolver import type_name
from project_memory.writing.stages import Stages


def may_name_a_role(draft: Draft) -> bool:
    """Whether `prepare_roles` could have work to do. This test is quick, and lets most drafts skip it."""
    return bool(draft.waits_on) or draft.record == "fact" or ROLE in draft.facts


def prepare_roles(stages: Stages, draft: Draft) -> list[Outcome]:
    """Create the roles that a draft names, and replace their names in the draft with their keys.

    This may also define the predicate `role` to hold several values. Return the outcome of each such definition.

    A value of `role` that names no role, such as a job title in a table, is left as it is and becomes an ordinary fact.
    """
    resolver = stages.resolver
    definition_outcomes: list[Outcome] = []
    if draft.waits_on and is_role_key(draft.waits_on) and not resolver.keyed(draft.waits_on):
        role = resolver.actor(draft.waits_on)  # This creates the role.
        stages.batch.warn(f"nobody holds {role.key} yet; check its spelling")

    def prepare_value(type: int, value: object) -> object:
        """Return the key of the role that a value names, creating the role if need be. Return other values as is."""
        if not isinstance(value, str) or not _names_a_role(stages, type, value):
            return value
        key = role_key(value)
        if not resolver.keyed(key):
            resolver.actor(key)  # This creates the role.
        if _can_allow_several(stages, type):
            name = f"{stages.batch.snapshot.terms[type]}.{ROLE}"
            attribution = draft.with_same_speaker(record="")  # A draft of no form, which only says who speaks.
            definition_outcomes.append(define(stages, "predicate", name, {"many": True}, attribution))
        return key

    if draft.record == "fact" and fold(draft.predicate) == ROLE:
        subject = resolver.node(draft.subject)
        if subject.is_entity:
            draft.value = prepare_value(subject.type, draft.value)
    elif draft.record == "entity" and ROLE in draft.facts:
        stored = resolver.node_with_key(stages.cleaner.key(draft.key or ""))
        type = stored.type if stored else resolver.type(type_name(draft), is_entity=True)
        given = draft.facts[ROLE]
        roles = given if isinstance(given, list) else [given]
        draft.facts = {**draft.facts, ROLE: [prepare_value(type, role) for role in roles]}
    return definition_outcomes


def _names_a_role(stages: Stages, type: int, value: str) -> bool:
    """Whether a value of the predicate `role` on this type names a role.

    A key names a role if it starts with `role:`. For a bare name such as "reviewer", there are two cases:
    - The type has never used the predicate. Then a role with that name must exist.
    - The type has used it. Then all the values so far must be roles, and no other record may have that name.
    """
    if ":" in value or not value.strip():
        return is_role_key(value)
    kind = stages.slots.get(type, ROLE).kind
    if kind is None:  # The type has never used the predicate.
        # `look_ahead=False` ignores a role that only a later line of the imported file declares.
        return stages.resolver.keyed(role_key(value), look_ahead=False) is not None
    if kind != values.REF:
        return False
    snapshot = stages.batch.snapshot
    role_term = snapshot.terms.find(ROLE)  # One term names both the predicate `role` and the type `role`.
    points_only_at_roles = all(shape.target == role_term for shape in snapshot.shapes.of(type, role_term))
    return points_only_at_roles and not refs.find(stages.batch.read(), value)


def _can_allow_several(stages: Stages, type: int) -> bool:
    """Whether the predicate `role` on this type may be defined to hold several values.

    The answer is no if the predicate already has a definition. It is also no if one role has ever replaced another on
    this type, since allowing several values would bring the replaced role back into force.
    """
    predicate = stages.resolver.term(ROLE, "predicate")
    if stages.batch.snapshot.shapes.spec(type, predicate):
        return False
    return not any_value_replaced(stages.batch.read(), type, predicate)
