"""A record as one line of injected text: data with its key, date and actor, which cannot pose as anything else."""

from __future__ import annotations

from project_memory.model.records import Node
from project_memory.model.text import clip
from project_memory.model.vocabulary import RESOLVES, TEXT
from project_memory.store.view import View


def item(view: View, node: Node, *marks: str, width: int = 260) -> str:
    labels = [view.zone.day(node.at), view.key(node.actor), *filter(None, marks)]
    if node.evidence == "unverified" == view.evidence(node):
        labels.append("UNVERIFIED quote")
    text = _entity(view, node) if node.is_entity else node.text or _attributes(view, node)
    if view.terms[node.type] == "answer":
        questions = [view.node(link.target).text for link in view.links_from(node.root, RESOLVES)[:1]]
        text = " ".join([*(f"Q: {clip(question, 100)} A:" for question in questions), text])
    why = f" Why: {clip(node.why, width // 2)}" if node.why else ""
    return inert(f"- {clip(node.key, 100)} ({clip(', '.join(labels), 240)}) {clip(text, width)}{why}")


def inert(line: str) -> str:
    """Hosts wrap injected text in tags, which stored text must not be able to close."""
    return line.replace("</", "<\\/").replace("<system", "<\\system")


def _attributes(view: View, node: Node) -> str:
    held = list(view.attributes(node.id).items())[:6]
    pairs = [(predicate, str(view.shown(items[0]))) for predicate, items in held]
    pairs += [(link.predicate, view.key(link.target)) for link in view.links_from(node.root)[:3]]
    return "; ".join(f"{view.terms[predicate]} = {clip(value, 40)}" for predicate, value in pairs)


def _entity(view: View, node: Node) -> str:
    facts = view.facts_in_force(node)
    shown = [
        f"{view.terms[fact.predicate]} = {clip(str(view.shown(fact.value)), 60)}"
        + " (UNVERIFIED)" * (view.evidence(fact) == "unverified")
        for fact in sorted(facts, key=lambda fact: -fact.id)[:8]
    ]
    return "; ".join(filter(None, [view.name(node.id), *shown, view.fact_text(node.id, TEXT)]))
