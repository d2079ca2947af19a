"""One entity or event as the page's data, with every span that the slider needs."""

from __future__ import annotations

from collections import Counter

from project_memory.model.records import Fact, Node, Observation, Record, Write
from project_memory.model.text import shell_word
from project_memory.model.times import NEVER
from project_memory.model.values import REF
from project_memory.model.vocabulary import DUE, FOR, SPEC
from project_memory.query.describe import origin
from project_memory.query.pending import Waiting
from project_memory.viewer.spans import Ending, Spans

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json, JsonObject

LONGEST_TEXT = 4000
MOST_VALUES = 200  # Of one predicate on one subject.
MOST_READINGS = 60
MOST_LINKS = 100


class Cards:
    """Most records share who said so, so a card holds only a place in `origins`."""

    def __init__(self, spans: Spans) -> None:
        self.spans = spans
        self.view = spans.view
        self.origins: list[JsonObject] = []
        self.linked: set[int] = set()  # What the cards so far point at.
        self._places: dict[tuple[object, ...], int] = {}
        self._write: Write | None = None

    def event(self, node: Node) -> JsonObject:
        view, links = self.view, self.view.links_from(node.root)
        self.linked.update(link.target for link in links[:MOST_LINKS])
        is_ask = view.terms[node.type] in ("action", "question")
        card = {
            **self._node(node, node.at),
            "text": cut(node.text),
            "attrs": {name: _spoken(value) for name, value in view.attrs(node).items()},
            "links": [
                {
                    "predicate": view.terms[link.predicate],
                    "to": view.key(link.target),
                    "attrs": ", ".join(f"{name} {_spoken(value)}" for name, value in view.attrs(link).items()),
                }
                for link in links[:MOST_LINKS]
            ],
            "moreLinks": max(0, len(links) - MOST_LINKS),
            "earlier": self._earlier_wordings(node),
            "waits": is_ask or (not node.is_entry and any(link.predicate == FOR for link in links)),
        }
        return {**card, **self._due(node)}

    def entity(self, node: Node) -> JsonObject:
        start = self.view.scalar(f"SELECT {self.spans.entity_start('n')} FROM nodes n WHERE n.id = ?", node.id)
        return self._node(node, start)

    def _node(self, node: Node, start: int) -> JsonObject:
        facts, left_out = self._facts(node)
        return {
            "key": node.key,
            "ref": node.key if is_plain(node.key) else self._id(node.root),
            "type": self.view.terms[node.type],
            **self._timed(node, start, self.spans.endings.get(node.root)),
            "facts": facts,
            "moreFacts": left_out,
            "readings": self._readings(node),
        }

    def _timed(self, record: Record, start: int, ending: Ending | None) -> JsonObject:
        timed = {"span": self.spans.span(start, ending), "at": self.view.zone.short(start), "said": self._said(record)}
        return {**timed, "ended": self._ended(ending)} if ending else timed

    def _ended(self, ending: Ending) -> JsonObject:
        zone, cause = self.view.zone, self.view.record(ending.cause) if ending.cause else None
        ended = {"status": ending.status, "at": (zone.until if ending.status == "ended" else zone.short)(ending.at)}
        if isinstance(cause, Node):
            return {**ended, "by": cause.key}
        return {**ended, "said": self._said(cause), "id": self._id(cause.id)} if cause else ended

    def _facts(self, subject: Node) -> tuple[list[JsonObject], int]:
        """Oldest first, and how many were left out. What is in force at the opening never is."""
        view, seen = self.view, Counter[int]()
        stored = view.select(Fact, f"r.subject = ? AND +r.predicate != {SPEC} AND {view.live('r.id')}", subject.root)
        kept, left_out = [], 0
        for fact, ending in self.spans.of_facts(stored, view.shapes.many_predicates(subject.type)):
            seen[fact.predicate] += 1
            if seen[fact.predicate] > MOST_VALUES and not fact.at <= view.as_of < (ending.at if ending else NEVER):
                left_out += 1
            elif fact.value:
                kept.append(self._fact(subject, fact, ending))
        return kept[::-1], left_out

    def _fact(self, subject: Node, fact: Fact, ending: Ending | None) -> JsonObject:
        view = self.view
        kind = view.shapes.kind(subject.type, fact.predicate) if fact.predicate > SPEC else None
        described = {
            "id": self._id(fact.id),
            "predicate": view.terms[fact.predicate],
            "value": _spoken(view.shown(fact.value, kind)),
            **self._timed(fact, fact.at, ending),
        }
        if unit := view.shapes.spec(subject.type, fact.predicate).get("unit"):
            described["unit"] = unit
        return {**described, "isRef": True} if fact.value and fact.value[0] == REF else described

    def _readings(self, subject: Node) -> list[JsonObject]:
        view, series = self.view, []
        shapes = (s for s in view.shapes.all if s.type == subject.type and s.role == "observation")
        for predicate in dict.fromkeys(shape.predicate for shape in shapes):
            which = f"r.subject = {subject.root} AND r.predicate = {predicate} AND {view.live('r.id')}"
            latest = view.select(Observation, f"{which} ORDER BY r.at DESC, r.id DESC LIMIT {MOST_READINGS}")
            points = [(self.spans.tick(reading.at), _spoken(view.shown(reading.value))) for reading in latest[::-1]]
            if points:
                total = view.scalar(f"SELECT count(*) FROM observations r WHERE {which}")
                unit = view.shapes.spec(subject.type, predicate).get("unit")
                series.append({"predicate": view.terms[predicate], "unit": unit, "total": total, "points": points})
        return series

    def _earlier_wordings(self, node: Node) -> list[str]:
        if node.id == node.root:
            return []
        versions = self.view.select(
            Node, "(r.id = ?1 OR r.amends = ?1) AND r.id < ?2 ORDER BY r.id", node.root, node.id
        )
        return list(dict.fromkeys(cut(version.text) for version in versions if version.text not in ("", node.text)))

    def _due(self, node: Node) -> JsonObject:
        held = self.view.attributes(node.id).get(DUE)
        if not held or isinstance(stored := held[0][1], float):
            return {}
        due = Waiting(self.view, node.id, node.root, node.type, held[0][0], stored).due
        return {} if due is None else {"due": self.view.zone.short(due), "overdue": self.spans.tick(due + 1)}

    def _said(self, record: Record) -> int:
        write = self._write_of(record.id)
        said = {name: text and cut(text) for name, text in origin(self.view, record).items()}
        place = self._places.setdefault((write.id, *said.values()), len(self.origins))
        if place == len(self.origins):
            self.origins.append({**said, "recorded": self.view.zone.short(write.recorded_at), "agent": write.agent})
        return place

    def _write_of(self, id: int) -> Write:
        if not (self._write and self._write.id <= id <= self._write.last):
            self._write = self.view.write_of(id)
        return self._write

    def _id(self, id: int) -> str:
        write = self._write_of(id)
        return f"{write.uid}.{id - write.id}"


def cut(text: str) -> str:
    if len(text) <= LONGEST_TEXT:
        return text
    return f"{text[:LONGEST_TEXT]}… (+{len(text) - LONGEST_TEXT:,} characters, which 'show' gives)"


def _spoken(value: Json) -> str:
    if isinstance(value, list):
        return cut(", ".join(map(_spoken, value)))
    return str(value).lower() if isinstance(value, bool) else cut(str(value))


def is_plain(key: str) -> bool:
    """Shells quote in different ways, so a command names any other record by its id."""
    return key[0].isalnum() and "," not in key and "%" not in key and shell_word(key) == key
