"""Which acts need a person, and whom the stored rules allow to change a fact."""

from __future__ import annotations

from project_memory.model.errors import NotAllowed, either
from project_memory.model.records import Node
from project_memory.model.text import fold
from project_memory.model.times import BEGINNING
from project_memory.model.vocabulary import (
    DEFINITION,
    EVIDENCE,
    FOR,
    MEMORY,
    PERSON,
    PERSONAL_TYPES,
    RESOLVES,
    SUPERSEDES,
)
from project_memory.store.definitions import definition_key, definitions
from project_memory.store.roles import roles_of
from project_memory.store.view import View
from project_memory.writing.batch import Batch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.writing.batch import Origin

PERSONAL_DEFINITIONS = ("rule", "process")


def belongs_to_a_person(view: View, node: Node) -> bool:
    """Whether ending or changing this takes a person."""
    if node.type == DEFINITION:
        return node.key.startswith(tuple(definition_key(kind, "") for kind in PERSONAL_DEFINITIONS))
    if view.terms[node.type] in PERSONAL_TYPES or node.type == MEMORY:
        return True
    answered = view.links_from(node.root, RESOLVES) if not node.is_entity else []
    return any(_is_a_persons_question(view, view.node(link.target)) for link in answered)


def act_of_linking(view: View, predicate: int, target: Node) -> str | None:
    """The act that a link amounts to, if only a person can make it."""
    if predicate == RESOLVES and _is_a_persons_question(view, target):
        return f"answer {target.key}"
    if predicate in (SUPERSEDES, RESOLVES) and belongs_to_a_person(view, target):
        return f"end {target.key}"
    return None


def _is_a_persons_question(view: View, node: Node) -> bool:
    """It was put to a person or a role, or else asked by a person."""
    if view.terms[node.type] != "question":
        return False
    parties = [link.target for link in view.links_from(node.root, FOR)] or [node.actor]
    types = [view.scalar("SELECT type FROM nodes WHERE id = ?", party) for party in parties]
    return PERSON in types or view.terms.find("role") in types


class Rules:
    """A rule names a type, its guarded predicates (none means all), and who may change them.

    That is a list of actors, a list of roles, or the name of a process.
    """

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.all = list(definitions(batch.view, "rule").values())

    def reload(self) -> None:
        self.all = list(definitions(self.batch.read(), "rule").values())

    def check(self, subject: Node, predicate: int, origin: Origin, at: int | None = None) -> None:
        """Roles are judged at the time from which the change applies, and now for a mistake or a future change."""
        batch, terms = self.batch, self.batch.view.terms
        name = terms[predicate].lstrip("_")
        for rule in self.all:
            guarded = [fold(one) for one in rule.get("predicates", ())]
            if fold(rule["type"]) != fold(terms[subject.type]) or (guarded and fold(name) not in guarded):
                continue
            view = batch.read()
            actor = view.node(origin[0])
            if batch.caller.agent and actor.type == PERSON and not origin[3]:
                actor = batch.actor(batch.caller.agent)
            held = roles_of(batch.read().at(batch.now if at in (None, BEGINNING) else min(at or 0, batch.now)), actor)
            permitted = [*rule.get("actors", ()), *rule.get("roles", ())]
            if {fold(actor.key), *map(fold, held)} & set(map(fold, permitted)):
                continue
            if rule.get("process") and rule["process"] == batch.process:
                continue
            who = [*permitted, *([f"the process {rule['process']}"] if rule.get("process") else [])]
            quoted = EVIDENCE[origin[1]] == "direct" or origin[3]
            raise NotAllowed(
                f"the rule {rule['name']} lets only {either(who)} change {name} of {subject.key}, not {actor.key}",
                "use 'process advance'"
                if not permitted
                else f"record it --by one of them{'' if quoted else ', with --quote'}",
            )
