"""A role is an entity of the type `role`. An actor holds it while their fact `role` points at it."""

from __future__ import annotations

from project_memory.model.records import Fact, Node
from project_memory.store.view import View


def role_key(role: str) -> str:
    return role if ":" in role else f"role:{role}"


def roles_of(view: View, actor: Node) -> list[str]:
    """The keys of the roles that an actor holds."""
    predicate = view.terms.find("role")
    facts = view.facts_in_force(actor, predicate) if predicate else []
    return [role_key(str(view.shown(fact.value))) for fact in facts]


def holders_of(view: View, role: str) -> list[Node]:
    subjects = {fact.subject for fact in view.select(Fact, "r.predicate = ?", view.terms.find("role"))}
    wanted = role_key(role).casefold()
    actors = map(view.node, sorted(subjects))
    return [actor for actor in actors if wanted in map(str.casefold, roles_of(view, actor))]
