"""Chooses which records the page holds, and reads them into the JSON object that its scripts know as `DATA`.

Each entity or event that the page holds gets a card, which is the JSON object that `cards.py` makes for it.
"""

from __future__ import annotations

from project_memory.model.records import Node
from project_memory.model.text import PLAIN_LETTERS
from project_memory.model.vocabulary import DEFINITION, ENTITY_TEXT, ENTRY_TYPES, FOR, MEMORY, RESOLVES, SUPERSEDES
from project_memory.query.pending import pending
from project_memory.store.definitions import high_volume_types
from project_memory.store.memory import Memory
from project_memory.store.questions import timelines
from project_memory.store.reader import last_id
from project_memory.store.snapshot import Snapshot
from project_memory.viewer import tallies
from project_memory.viewer.cards import PENDING_TYPES, Cards
from project_memory.viewer.conflicts import Conflicts
from project_memory.viewer.document_parts import DocumentParts
from project_memory.viewer.origins import Origins
from project_memory.viewer.permissions import Permissions
from project_memory.viewer.present import Present
from project_memory.viewer.spans import Spans

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

# The most records of one type that the page holds, by the kind of type. The rest are only counted.
MOST = {"entry": 2000, "entity": 1000, "event": 300, "high-volume": 25}
MOST_PENDING = 500


def page_contents(memory: Memory, snapshot: Snapshot) -> JsonObject:
    """Return the page's data for a snapshot, without keeping writers waiting while it is read.

    The data is read in many short queries, outside any transaction. It is still consistent, because records never
    change, and every query ignores the records that were added after the read began. An erasure is the exception: it
    does change records, so if one has happened meanwhile, the read starts again.
    """
    requested_last_id = snapshot.last_known_id  # With --known-at, the records after this id are to be ignored.
    while True:
        newest_id = last_id(snapshot.db)
        memory.release()  # Ends the read transaction.
        fixed_snapshot = snapshot.at(snapshot.as_of, min(requested_last_id, newest_id))
        data = _Contents(memory, fixed_snapshot).data()
        was_erased_meanwhile = snapshot.erasure_count(after=newest_id) > 0
        if not was_erased_meanwhile:
            return data
        snapshot = memory.snapshot(snapshot.as_of)


class _Contents:
    """One reading of the memory for the page."""

    def __init__(self, memory: Memory, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.spans = Spans(snapshot)
        self.origins = Origins(snapshot, is_sharing=memory.is_sharing)
        self.permissions = Permissions(snapshot, self.origins)
        self.card_maker = Cards(self.spans, self.origins, self.permissions)
        self.present = Present(memory, self.spans)  # Gives what is known only of today, such as the review queue.
        self.document_parts = DocumentParts(snapshot)
        self.high_volume_types = high_volume_types(snapshot.at(snapshot.now))
        self.pending_events = pending(snapshot)
        self.cards_by_root: dict[int, JsonObject] = {}  # The cards so far, by the id of the node's first version.
        self.held_nodes: dict[int, list[Node]] = {}  # The nodes that have a card, by their type.

    def data(self) -> JsonObject:
        snapshot = self.snapshot
        types = [type for type in snapshot.shapes.types() if type not in (MEMORY, DEFINITION)]
        event_types = [type for type in types if not snapshot.shapes.is_entity(type)]
        entity_types = [type for type in types if snapshot.shapes.is_entity(type)]
        # Events are added first, because `_choose_entities` prefers the entities that those events link to.
        summaries = {type: self._add_type(type) for type in event_types + entity_types}
        for type, summary in summaries.items():
            self._note_mentions_left_out(type, holds_every_node=summary["held"] == summary["total"])
        # Observations get no cards, but the page charts their number as if they were one more type.
        observations = {"name": "observation", "kind": "observation", "held": 0, **tallies.of_observations(self.spans)}
        lessons = self.held_nodes.get(snapshot.terms.find("lesson"), [])
        return {
            **self._heading(),
            "types": [summary for summary in [*summaries.values(), observations] if summary["total"]],
            "records": list(self.cards_by_root.values()),
            "morePending": max(0, len(self.pending_events) - MOST_PENDING),
            **self.present.review(),
            **self.present.learning([lesson.id for lesson in lessons]),
            "conflicts": Conflicts(self.spans, self.origins).all(),
            "origins": self.origins.all,
            "plainLetters": PLAIN_LETTERS,  # With these, the page's search finds "ø" by "o", as `recall` does.
        }

    def _heading(self) -> JsonObject:
        """Return the fields for the page's header and footer.

        `opening` is the moment at which the date slider starts. A `tick` is the number that the page uses for a time.
        """
        snapshot = self.snapshot
        zone = snapshot.zone
        project = snapshot.project()
        owner = snapshot.at(snapshot.now).owner()  # Today's owner, even if the page opens at an earlier date.
        return {
            "project": snapshot.name(project.id) if project else "",
            "purpose": snapshot.fact_text(project.id, ENTITY_TEXT) if project else None,
            "owner": snapshot.key(owner) if owner else None,
            "zone": zone.name or zone.local(snapshot.as_of).tzname(),
            "made": zone.short(snapshot.now),
            "opening": {"tick": self.spans.tick(snapshot.as_of), "at": zone.short(snapshot.as_of)},
        }

    def _add_type(self, type: int) -> JsonObject:
        """Add the cards of one type, and return a summary of the type. `held` counts its cards, out of `total`."""
        shapes = self.snapshot.shapes
        name = self.snapshot.terms[type]
        if shapes.is_entity(type):
            kind = "entity"
            tally = tallies.of_entities(self.spans, type)
            nodes = self._choose_entities(type)
            cards = [self.card_maker.entity(node) for node in nodes]
        else:
            kind = "entry" if name in ENTRY_TYPES else "event"
            tally = tallies.of_events(self.spans, type)
            nodes = self._choose_events(type, kind)
            cards = self.card_maker.events(nodes)
        self.held_nodes[type] = nodes
        for node, card in zip(nodes, cards):
            self.cards_by_root[node.root] = {**card, **self._feature_fields(node)}
        # Actions and questions can be pending, and so can the events of a type that has links `for` someone.
        may_be_pending = name in PENDING_TYPES or (kind == "event" and bool(shapes.of(type, FOR)))
        return {
            "name": name,
            "kind": kind,
            "held": len(nodes),
            "highVolume": type in self.high_volume_types,
            "mayWait": may_be_pending,
            **tally,
        }

    def _feature_fields(self, node: Node) -> JsonObject:
        """What citations, branches, processes and documents add to a card."""
        if node.is_entry:
            return self.present.of_entry(node, self.origins.write_of(node.id))
        if process := self.permissions.in_process(node):
            return {"process": process}
        if part := self.document_parts.kind_of(node):
            return {"documentPart": part}
        return {}

    def _choose_entities(self, type: int) -> list[Node]:
        """The entities of this type to hold: first those that the cards so far link to, and then the latest."""
        entities = timelines.latest_entities(
            self.snapshot, type, MOST["entity"], preferred=self.card_maker.link_targets
        )
        return sorted(entities, key=lambda node: node.id)

    def _choose_events(self, type: int, kind: str) -> list[Node]:
        """The events of this type to hold, oldest first: the latest up to the limit, and also the pending ones.

        For entries, those that have ended are the first to be left out.
        """
        limit = MOST[kind]
        if kind == "event" and type in self.high_volume_types:
            limit = MOST["high-volume"]
        events = timelines.latest_events(self.snapshot, type, limit, ended_last=kind == "entry")
        pending_ids = {event.id for event in self.pending_events[:MOST_PENDING] if event.type == type}
        missing_ids = pending_ids - {event.id for event in events}
        events += self.snapshot.exact_nodes(missing_ids)
        return sorted(events, key=lambda event: (event.at, event.root))

    def _note_mentions_left_out(self, type: int, *, holds_every_node: bool) -> None:
        """Mark the cards whose list "Mentioned by" lacks some nodes of this type.

        For example, if a deploy that has no card links to a service, "deploy" is added to the service's
        `mentionedBeyond`. The same goes for a deploy whose card has been cut short, and lacks that link.
        """
        # The nodes whose cards have all their links and facts.
        complete_roots = {node.root for node in self.held_nodes[type]} - self.card_maker.incomplete_roots
        if holds_every_node and len(complete_roots) == len(self.held_nodes[type]):
            return
        mentioned_roots: set[int] = set()
        for shape in self.snapshot.shapes.all:
            if shape.type != type or shape.form not in ("link", "fact"):
                continue
            # The page shows `supersedes` and `resolves` as endings, not as mentions.
            if shape.target not in self.held_nodes or shape.predicate in (SUPERSEDES, RESOLVES):
                continue
            targets = [node.root for node in self.held_nodes[shape.target]]
            mentioned_roots.update(timelines.pointed_at(self.snapshot, shape, targets, ignored_sources=complete_roots))
        for root in mentioned_roots:
            self.cards_by_root[root].setdefault("mentionedBeyond", []).append(self.snapshot.terms[type])
