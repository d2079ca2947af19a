"""Says who holds which role.

A role is an entity of the type `role`, such as `role:reviewer`. An actor holds it through a fact, such as
`person:ana role role:reviewer`, for as long as that fact is in force.
"""

from __future__ import annotations

from collections.abc import Iterable

from project_memory.model.records import Node
from project_memory.model.text import fold
from project_memory.store.snapshot import Snapshot

ROLE = "role"


def role_key(role: str) -> str:
    """Return `role:reviewer` for "reviewer". Text with a colon is already a key, as `person:ana` is, and is kept."""
    role = role.strip()
    return role if ":" in role else f"{ROLE}:{role}"


def is_role_key(key: str) -> bool:
    prefix, _, name = key.strip().partition(":")
    return fold(prefix) == ROLE and bool(name)


def roles_of(snapshot: Snapshot, actor: Node) -> list[str]:
    """The keys of the roles that an actor holds. A retired actor holds none."""
    predicate = snapshot.terms.find(ROLE)
    if not predicate:
        return []
    facts = snapshot.facts_in_force(actor, predicate)
    if not facts or snapshot.ending(actor.root):  # An actor has an ending once they are retired.
        return []
    return [role_key(str(snapshot.json_value(fact.value))) for fact in facts]


def is_among(snapshot: Snapshot, actor: Node, parties: Iterable[str]) -> bool:
    """Whether `parties`, which are keys of actors and roles, include the actor or one of the actor's roles."""
    own_keys = {fold(key) for key in (actor.key, *roles_of(snapshot, actor))}
    return any(fold(party) in own_keys for party in parties)


def holders_of(snapshot: Snapshot, role: str) -> list[Node]:
    rows = snapshot.db.execute(
        "SELECT DISTINCT subject FROM facts WHERE predicate = ? ORDER BY subject", (snapshot.terms.find(ROLE),)
    )
    actors = [snapshot.node(subject) for (subject,) in rows.fetchall()]
    wanted = fold(role_key(role))
    return [actor for actor in actors if any(fold(held_role) == wanted for held_role in roles_of(snapshot, actor))]
