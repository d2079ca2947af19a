"""Says which records are a person's own. An agent needs the person's words to change or end one."""

from __future__ import annotations

from project_memory.model.records import Link, Node
from project_memory.model.vocabulary import DEFINITION, FOR, MEMORY, PERSON, PERSON_ONLY_TYPES, RESOLVES, SUPERSEDES
from project_memory.store.definitions import definition_key
from project_memory.store.questions.stored_links import links_ever_from
from project_memory.store.roles import ROLE
from project_memory.store.snapshot import Snapshot
from project_memory.writing import acts
from project_memory.writing.acts import Act

PERSONAL_DEFINITIONS = ("rule", "process")  # The kinds of definition that only a person can make.


def belongs_to_a_person(snapshot: Snapshot, node: Node) -> bool:
    """Whether the node is a person's own.

    These nodes are:
    - the definition of a rule or a process
    - the entity `memory:project`
    - a decision, a convention or a preference
    - an event that resolves a person's question
    """
    if node.type == DEFINITION:
        # With an empty name, `definition_key` gives the prefix that all the keys of that kind share.
        return any(node.key.startswith(definition_key(kind, name="")) for kind in PERSONAL_DEFINITIONS)
    if node.type == MEMORY or snapshot.terms[node.type] in PERSON_ONLY_TYPES:
        return True
    if node.is_entity:
        return False
    resolved_nodes = [snapshot.node(link.target) for link in snapshot.links_from(node.root, RESOLVES)]
    return any(is_a_persons_question(snapshot, target) for target in resolved_nodes)


def act_of_linking(snapshot: Snapshot, predicate: int, target: Node) -> Act | None:
    """Return the act that a link to `target` amounts to, or None if such a link needs no person."""
    if predicate == RESOLVES and is_a_persons_question(snapshot, target):
        return acts.ANSWER.of(target.key)
    return act_of_ending(snapshot, target) if predicate in (SUPERSEDES, RESOLVES) else None


def act_of_ending(snapshot: Snapshot, node: Node) -> Act | None:
    """Return the act of ending this node, or None if ending it needs no person."""
    if belongs_to_a_person(snapshot, node) or is_a_persons_question(snapshot, node):
        return acts.END.of(node.key)
    return None


def is_a_persons_question(snapshot: Snapshot, node: Node) -> bool:
    """Whether the node is a question that only a person may answer or close.

    A question's `for` links say whom it waits on. It is a person's question if it waits on a person or a role.

    An agent must not be able to take a question over by redirecting it. So unless a person chose the present links, the
    question is also a person's if a person asked it, or if it ever waited on a person or a role.
    """
    if snapshot.terms[node.type] != "question":
        return False
    for_links = snapshot.links_from(node.root, FOR)
    party_ids = [link.target for link in for_links]  # If any of these is a person or a role, the answer is yes.
    was_directed_by_a_person = bool(for_links) and all(_is_persons_choice(snapshot, link) for link in for_links)
    if not was_directed_by_a_person:
        asker_id = snapshot.exact_node(node.root).actor
        party_ids.append(asker_id)
        party_ids += [link.target for link in links_ever_from(snapshot, node.root) if link.predicate == FOR]
    return any(_is_person_or_role(snapshot, party_id) for party_id in party_ids)


def _is_persons_choice(snapshot: Snapshot, link: Link) -> bool:
    return _is_person_or_role(snapshot, link.actor) and link.evidence != "unverified"


def _is_person_or_role(snapshot: Snapshot, id: int) -> bool:
    return snapshot.type_of(id) in (PERSON, snapshot.terms.find(ROLE))
