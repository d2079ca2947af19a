"""Works out who may make a move on a case, and which of the move's requirements the case does not meet.

A case is one run of a process, and a move takes it from one step to another.

A process names a party as a role (`role:clerk`), as an actor (`person:ana`), or as `{assignee}`, which stands for
whoever the case's fact `assignee` names.
"""

from __future__ import annotations

from collections.abc import Iterable

from project_memory.model.errors import join_with_or
from project_memory.model.records import Node
from project_memory.processes.definition import Move, fact_named
from project_memory.query.rows import meets_conditions
from project_memory.store.roles import holders_of, is_among, is_role_key, role_key
from project_memory.store.snapshot import Snapshot

_HOLDERS_SHOWN = 5


def party_keys(snapshot: Snapshot, case: Node, parties: Iterable[str]) -> list[str]:
    """Return the parties as keys of roles and actors.

    A party in braces, such as `{assignee}`, is replaced by each value that the case has for the fact `assignee`. If the
    case has no such fact, the party stays in braces, and so matches nobody.
    """
    keys: list[str] = []
    for party in parties:
        predicate = fact_named(party)  # "assignee" for `{assignee}`, and None for a role or an actor.
        facts = snapshot.facts_in_force(case, snapshot.terms.find(predicate)) if predicate else []
        if not facts:
            keys.append(party)
        for fact in facts:
            role_or_actor = str(snapshot.json_value(fact.value))
            keys.append(role_key(role_or_actor))  # A bare name becomes `role:NAME`, and a key stays as it is.
    return keys


def may_act(snapshot: Snapshot, case: Node, actor: Node, parties: list[str]) -> bool:
    """Whether the actor is one of the parties, or holds one of their roles. With no parties, anyone may act."""
    return not parties or is_among(snapshot, actor, party_keys(snapshot, case, parties))


def describe_parties(snapshot: Snapshot, case: Node, parties: list[str]) -> str:
    """Name the parties for a message, each role with its holders: "role:clerk (person:bo) or person:ana"."""
    descriptions = []
    for party in party_keys(snapshot, case, parties):
        if is_role_key(party):
            descriptions.append(f"{party} ({_describe_holders(snapshot, party)})")
        else:
            descriptions.append(party)
    return join_with_or(descriptions) if descriptions else "anyone"


def _describe_holders(snapshot: Snapshot, role: str) -> str:
    keys = [holder.key for holder in holders_of(snapshot, role)]
    if not keys:
        return "held by nobody"
    text = ", ".join(keys[:_HOLDERS_SHOWN])
    if len(keys) > _HOLDERS_SHOWN:
        text += f" and {len(keys) - _HOLDERS_SHOWN} more"
    return text


def unmet_requirements(snapshot: Snapshot, case: Node, move: Move) -> list[str]:
    return [requirement for requirement in move.requires if not meets_conditions(snapshot, case, requirement)]
