"""Words a record as one line for the agent: `- KEY (DATE, MARKS) TEXT`.

Stored text is clipped and escaped, so that it cannot pose as another record or as a message from the host.
"""

from __future__ import annotations

from collections.abc import Sequence

from project_memory.model.keys import shown_key, without_digest
from project_memory.model.records import Fact, Node, Record
from project_memory.model.text import clip
from project_memory.model.vocabulary import ENTITY_TEXT, RESOLVES
from project_memory.store.questions.speakers import reporter
from project_memory.store.snapshot import Snapshot

USUAL_WIDTH = 260  # The most characters shown of a record's text. Its `why` gets half as many.
_KEY_WIDTH = 100
_QUESTION_WIDTH = 100
_MARKS_WIDTH = 240
_VALUE_WIDTH = 60
_MOST_ATTRIBUTES = 6
_MOST_LINKS = 3
_MOST_FACTS = 8


class Items:
    """Writes the lines of one memory's records."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.me = snapshot.me()  # The id of the person who works in this copy.

    def line(self, node: Node, marks: Sequence[str] = (), *, width: int = USUAL_WIDTH) -> str:
        text = clip(self._text(node), width)
        if node.why:
            text += f" Why: {clip(node.why, width // 2)}"
        short_key = without_digest(node.key)  # An imported note's `note:use-uv-3fa9c1d2` is shown as `note:use-uv`.
        return self._line(short_key, node.at, [*self.origin_marks(node), *marks], text)

    def fact_line(self, fact: Fact) -> str:
        value = clip(str(self.snapshot.json_value(fact.value)), _VALUE_WIDTH * 2)
        text = f"{self.snapshot.terms[fact.predicate]} = {value}"
        return self._line(self.snapshot.key(fact.subject), fact.at, self.origin_marks(fact), text)

    def origin_marks(self, record: Record) -> list[str]:
        """Return marks for who said so and on what evidence.

        There are none in the usual case, where the person who works in this copy said so and the evidence is sound.
        """
        marks = []
        if record.actor != self.me:
            marks.append(shown_key(clip(self.snapshot.key(record.actor), _KEY_WIDTH)))
        if typed_by := reporter(self.snapshot, record):
            marks.append(f"as reported by {shown_key(typed_by)}")
        evidence = record.evidence
        if evidence in ("unverified", "imported"):  # A person may have confirmed the record since.
            evidence = self.snapshot.evidence(record)
        if evidence == "unverified":
            marks.append("UNVERIFIED quote")
        elif evidence == "imported":
            marks.append(f"imported from {shown_key(clip(record.source or 'files', _VALUE_WIDTH))}")
        return marks

    def _line(self, key: str, at: int, marks: list[str], text: str) -> str:
        labels = ", ".join([self.snapshot.zone.day(at), *marks])
        return inert(f"- {shown_key(clip(key, _KEY_WIDTH))} ({clip(labels, _MARKS_WIDTH)}) {text}")

    def _text(self, node: Node) -> str:
        snapshot = self.snapshot
        if node.is_entity:
            return self._entity_text(node)
        if snapshot.terms[node.type] == "answer":
            links_to_questions = snapshot.links_from(node.root, RESOLVES)
            if links_to_questions:
                question = snapshot.node(links_to_questions[0].target)
                return f"Q: {clip(question.text, _QUESTION_WIDTH)} A: {node.text}"
        return node.text or self._attributes_and_links(node)

    def _attributes_and_links(self, event: Node) -> str:
        """Return the first few attributes and links as "name = value; ...", for an event that has no text."""
        snapshot = self.snapshot
        # Attributes belong to one version (`event.id`), while links belong to the whole event (`event.root`).
        attributes = list(snapshot.attributes(event.id).items())[:_MOST_ATTRIBUTES]
        pairs = [(predicate, str(snapshot.json_value(values[0]))) for predicate, values in attributes]
        pairs += [(link.predicate, snapshot.key(link.target)) for link in snapshot.links_from(event.root)[:_MOST_LINKS]]
        return "; ".join(f"{snapshot.terms[predicate]} = {clip(value, _VALUE_WIDTH)}" for predicate, value in pairs)

    def _entity_text(self, entity: Node) -> str:
        """The entity's name, its newest facts and its description."""
        snapshot = self.snapshot
        parts = [snapshot.name(entity.id)]
        newest_first = sorted(snapshot.facts_in_force(entity), key=lambda fact: fact.id, reverse=True)
        for fact in newest_first[:_MOST_FACTS]:
            part = f"{snapshot.terms[fact.predicate]} = {clip(str(snapshot.json_value(fact.value)), _VALUE_WIDTH)}"
            parts.append(f"{part} (UNVERIFIED)" if snapshot.evidence(fact) == "unverified" else part)
        parts.append(snapshot.fact_text(entity.id, ENTITY_TEXT) or "")
        return "; ".join(part for part in parts if part)


def inert(line: str) -> str:
    """Escape closing tags and `<system`. Hosts wrap a hook's text in tags, and stored text must not break out."""
    return line.replace("</", "<\\/").replace("<system", "<\\system")
