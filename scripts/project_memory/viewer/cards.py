"""Makes cards. A card is the JSON object from which the page's scripts draw one entity or event.

The page can show any day, so a card holds the record's whole history. The card, and each fact in it, has these fields:

    start, end   The ticks between which it is in force. Ticks are the page's units of time: see `spans.py`.
    at           Its start, as text to show.
    said         The index of its origin (who said so, and why) in `Origins.all`.
    ended        How and when it ended, if it ever does.

A card that has the field `waits` is listed as pending for as long as it is in force.
"""

from __future__ import annotations

from collections import Counter

from project_memory.citations.citation import CITED_CODE_ATTRIBUTE
from project_memory.model.records import Ending, Fact, Link, Node, Record
from project_memory.model.times import NEVER
from project_memory.model.values import REF
from project_memory.model.vocabulary import DUE, FOR, LAST_INTERNAL_PREDICATE
from project_memory.query.pending import deadline
from project_memory.store.questions import timelines
from project_memory.store.questions.scopes import is_guard
from project_memory.viewer.origins import Origins
from project_memory.viewer.permissions import Permissions
from project_memory.viewer.spans import RAN_OUT, Spans
from project_memory.viewer.texts import as_text, truncate, without_empty

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

# The limits of one card.
MOST_VALUES = 200  # Facts of one predicate.
MOST_READINGS = 60  # Observations of one predicate.
MOST_LINKS = 100

PENDING_TYPES = ("action", "question")  # An entry of these types is pending until it ends.


class Cards:
    """Makes the cards of one page, and notes what they link to and which of them are incomplete."""

    def __init__(self, spans: Spans, origins: Origins, permissions: Permissions) -> None:
        self.spans = spans
        self.snapshot = spans.snapshot
        self.origins = origins
        self.permissions = permissions
        self.link_targets: set[int] = set()  # The ids of the nodes that the cards so far link to.
        self.incomplete_roots: set[int] = set()  # The nodes whose cards lack some of their links or facts.
        self._text_only_ids: set[int] = set()  # The events that are known to have no link, fact or attribute.
        # A shape says how a type has used a predicate. Only the shape of a link's attribute has a `link_predicate`,
        # which is the predicate of that link. So this set tells which sorts of link can have attributes.
        self._link_predicates_with_attributes = {shape.link_predicate for shape in self.snapshot.shapes.all}
        # For each type, the predicates of which it has observations. The inner dictionary serves as an ordered set.
        self._observed_predicates: dict[int, dict[int, None]] = {}
        for shape in self.snapshot.shapes.all:
            if shape.form == "observation":
                self._observed_predicates.setdefault(shape.type, {})[shape.predicate] = None

    def events(self, nodes: list[Node]) -> list[JsonObject]:
        """The cards of these events."""
        # Many events are only text. Finding those in one query saves four queries for each of them.
        self._text_only_ids = {node.id for node in nodes} - timelines.with_details(self.snapshot, nodes)
        self.origins.preload_writes(nodes)
        return [self.event(node) for node in nodes]

    def event(self, node: Node) -> JsonObject:
        card = self._common_fields(node, node.at)
        card["text"] = truncate(node.text)
        if node.id != node.root:  # The event has been amended.
            card["earlier"] = self._earlier_wordings(node)
        if node.id not in self._text_only_ids:
            card.update(self._details(node))
        if card["type"] in PENDING_TYPES:
            card["waits"] = True
        return card

    def entity(self, node: Node) -> JsonObject:
        start = timelines.entity_start(self.snapshot, node.id)
        return {**self._common_fields(node, start), **without_empty(self._fact_fields(node))}

    def _common_fields(self, node: Node, start: int) -> JsonObject:
        """The fields that the cards of both entities and events have. `start` is the instant at which it begins."""
        card = {
            "key": node.key,
            "ref": self.origins.ref(node),
            "type": self.snapshot.terms[node.type],
            **self._span_fields(node, start, self.spans.endings.get(node.root)),
        }
        if node.type in self._observed_predicates:
            card["readings"] = self._readings(node)
        return card

    def _details(self, event: Node) -> JsonObject:
        """The fields for an event's attributes, links, facts and deadline. Those that are empty are left out."""
        snapshot = self.snapshot
        links = snapshot.links_from(event.root)
        self.link_targets.update(link.target for link in links[:MOST_LINKS])
        attrs = {name: as_text(value) for name, value in snapshot.attrs(event).items()}
        if event.is_entry:
            # This attribute is mostly checksums. The page gets readable citations from present.py instead.
            attrs.pop(CITED_CODE_ATTRIBUTE, None)
        # An event of a project's own type is pending if it has a link named `for`, which says who it waits for.
        is_pending = not event.is_entry and any(link.predicate == FOR for link in links)
        details = {
            "attrs": attrs,
            "links": [self._link(link) for link in links[:MOST_LINKS]],
            "waits": is_pending,
            "isGuard": is_guard(snapshot, event),
            **self._fact_fields(event),
        }
        if snapshot.terms[DUE] in attrs:
            details.update(self._due_fields(event))
        if len(links) > MOST_LINKS:
            details["moreLinks"] = len(links) - MOST_LINKS
            self.incomplete_roots.add(event.root)
        return without_empty(details)

    def _link(self, link: Link) -> JsonObject:
        snapshot = self.snapshot
        fields = {"predicate": snapshot.terms[link.predicate], "to": snapshot.key(link.target)}
        if link.predicate in self._link_predicates_with_attributes:
            fields["attrs"] = ", ".join(f"{name} {as_text(value)}" for name, value in snapshot.attrs(link).items())
        return fields

    def _span_fields(self, record: Record, start: int, ending: Ending | None) -> JsonObject:
        """The fields `start`, `end`, `at`, `said` and `ended` of a node or fact that begins at the given instant."""
        fields = {
            "start": self.spans.tick(start),
            "end": self.spans.tick(ending.at if ending else NEVER),
            "at": self.snapshot.zone.short(start),
            "said": self.origins.index_of(record),
        }
        if ending:
            fields["ended"] = self._ending_fields(ending)
        return fields

    def _ending_fields(self, ending: Ending) -> JsonObject:
        """Return the card's field `ended`.

        If an event caused the ending, `by` is that event's key. If a correction caused it, `said` is the correction's
        origin and `id` is the correction's permanent id.
        """
        zone = self.snapshot.zone
        # RAN_OUT means that a fact reached its `--until`. Then show the last day on which it held, not the day after.
        at = zone.until(ending.at) if ending.status == RAN_OUT else zone.short(ending.at)
        fields: JsonObject = {"status": ending.status, "at": at}
        cause = self.snapshot.record(ending.record) if ending.record else None
        if isinstance(cause, Node):
            fields["by"] = cause.key
        elif cause:
            fields.update(said=self.origins.index_of(cause), id=self.origins.permanent_id(cause.id))
        return fields

    def _fact_fields(self, subject: Node) -> JsonObject:
        """The fields `facts`, oldest first, and `moreFacts`, which counts the facts that were left out.

        Each predicate keeps its latest MOST_VALUES facts, and any other that is in force when the page opens.
        """
        snapshot = self.snapshot
        facts = timelines.all_facts(snapshot, subject)
        many_valued = snapshot.shapes.many_predicates(subject.type)
        count_by_predicate: Counter[int] = Counter()
        latest_first = []
        left_out_count = 0
        for fact, ending in self.spans.facts_with_endings(facts, many_valued):  # The latest fact comes first.
            count_by_predicate[fact.predicate] += 1
            ends_at = ending.at if ending else NEVER
            is_in_force = fact.at <= snapshot.as_of < ends_at
            if count_by_predicate[fact.predicate] > MOST_VALUES and not is_in_force:
                left_out_count += 1
                self.incomplete_roots.add(subject.root)
            elif fact.value:  # An erased fact has no value, and is not shown.
                latest_first.append(self._fact(subject, fact, ending))
        return {"facts": latest_first[::-1], "moreFacts": left_out_count or None}

    def _fact(self, subject: Node, fact: Fact, ending: Ending | None) -> JsonObject:
        snapshot = self.snapshot
        is_internal = fact.predicate <= LAST_INTERNAL_PREDICATE
        value_kind = None if is_internal else snapshot.shapes.kind(subject.type, fact.predicate)
        fields = {
            "id": self.origins.permanent_id(fact.id),
            "predicate": snapshot.terms[fact.predicate],
            "value": as_text(snapshot.json_value(fact.value, value_kind)),
            "unit": snapshot.shapes.spec(subject.type, fact.predicate).get("unit"),
            "isRef": fact.value is not None and fact.value.kind == REF,
            "isLocked": not self.permissions.may_change(subject.type, fact.predicate),
            **self._span_fields(fact, fact.at, ending),
        }
        return without_empty(fields)

    def _readings(self, subject: Node) -> list[JsonObject]:
        """The field `readings`: a series of the latest observations for each predicate. Its oldest point is first."""
        snapshot = self.snapshot
        series = []
        for predicate in self._observed_predicates[subject.type]:
            latest = timelines.latest_observations(snapshot, subject, predicate, MOST_READINGS)
            points = [
                {"tick": self.spans.tick(reading.at), "value": as_text(snapshot.json_value(reading.value))}
                for reading in reversed(latest)
            ]
            if points:
                total = timelines.count_observations(snapshot, subject, predicate)
                unit = snapshot.shapes.spec(subject.type, predicate).get("unit")
                series.append({"predicate": snapshot.terms[predicate], "unit": unit, "total": total, "points": points})
        return series

    def _earlier_wordings(self, node: Node) -> list[str]:
        """The distinct texts that an amended event had before its present one."""
        versions = timelines.earlier_versions(self.snapshot, node)
        texts = [truncate(version.text) for version in versions if version.text not in ("", node.text)]
        return list(dict.fromkeys(texts))

    def _due_fields(self, node: Node) -> JsonObject:
        """The fields `due` and `overdueFrom`, or none if the event's `due` attribute is not a date or a time."""
        due_values = self.snapshot.attributes(node.id).get(DUE)
        if not due_values:
            return {}
        due_at = deadline(self.snapshot, due_values[0].kind, due_values[0].stored)  # The last instant that is not late.
        if due_at is None:
            return {}
        return {
            "due": self.snapshot.zone.short(due_at),
            "overdueFrom": self.spans.tick(due_at + 1),
        }
