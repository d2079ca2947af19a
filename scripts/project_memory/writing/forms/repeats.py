"""Finds the stored event that a draft without a key repeats."""

from __future__ import annotations

from project_memory.model.records import Node
from project_memory.store.questions import repeats
from project_memory.writing.forms.content import (
    Attributes,
    Content,
    NewLink,
    as_new_link,
    comparable,
    differences,
    stored_attributes,
)
from project_memory.writing.forms.open_handoffs import OpenHandoffs
from project_memory.writing.stages import Stages

_MOST_CACHED_GROUPS = 50_000


class Repeats:
    """Finds the repeats in one write. It caches what it reads, to spare an import a query for each line."""

    def __init__(self, stages: Stages) -> None:
        self.stages = stages
        # A cache that only `events.py` reads. It is kept here so that `forget` empties it along with the others.
        self.open_handoffs = OpenHandoffs()
        # The ids of entries, as {type: {hash of the text: ids}}.
        self._entry_ids: dict[int, dict[int, list[int]]] = {}
        # The ids of events, as {group: {digest: ids}}. A group is (type, time, text), and a digest stands for an
        # event's attributes, links and actor.
        self._event_ids: dict[tuple[object, ...], dict[str, list[int]]] = {}

    def forget(self) -> None:
        """Empty the caches. Call this whenever a stored event, or what is in force, may have changed."""
        self.open_handoffs.forget()
        self._entry_ids.clear()
        self._event_ids.clear()

    def equal_entry(self, content: Content) -> Node | None:
        """Return a stored entry that says the same as the draft, or None.

        If the draft gives a time, the entry must have that time. Otherwise the entry must be in force.
        """
        for id in self._entry_ids_by_text_hash(content.type).get(hash(content.text), ()):
            snapshot = self.stages.batch.read()  # Inside the loop, so that rows are flushed only if a text matches.
            entry = snapshot.exact_node(id)
            # A draft that links to the entry, perhaps to supersede it, is meant as a separate entry.
            if any(link.target.root == entry.root for link in content.links):
                continue
            if content.at is None and snapshot.status_of(entry) != "current":
                continue
            if not differences(self.stages, entry, content, with_quote=False):
                return entry
        return None

    def _entry_ids_by_text_hash(self, type: int) -> dict[int, list[int]]:
        if type not in self._entry_ids:
            by_text: dict[int, list[int]] = {}
            for id, text in repeats.ids_and_texts(self.stages.batch.read(), type):
                by_text.setdefault(hash(text), []).append(id)
            self._entry_ids[type] = by_text
        return self._entry_ids[type]

    def note_entry(self, content: Content, id: int) -> None:
        """Make a new entry known to `equal_entry`."""
        if content.type in self._entry_ids:
            self._entry_ids[content.type].setdefault(hash(content.text), []).append(id)

    def equal_event_ids(self, content: Content, actor: int) -> list[int]:
        """Return the ids of the events with the same time and content, and the same actor if the draft names one.

        The list is part of the cache. A caller that then stores another such event must append its id.
        """
        group = (content.type, content.at, content.text)
        if group not in self._event_ids:
            if len(self._event_ids) > _MOST_CACHED_GROUPS:
                self.stages.appender.flush()  # Buffered events must be in the tables before the cache forgets them.
                self._event_ids.clear()
            self._event_ids[group] = self._stored_ids_by_digest(content)
        digest = _digest(content.attributes, content.links, actor if content.draft.by else None)
        return self._event_ids[group].setdefault(digest, [])

    def _stored_ids_by_digest(self, content: Content) -> dict[str, list[int]]:
        stages = self.stages
        by_digest: dict[str, list[int]] = {}
        for event in repeats.events_with(stages.batch.snapshot, content.type, content.at, content.text):
            links = self._original_links(event)
            attributes = stored_attributes(stages, event.id, event.type)
            for actor in (event.actor, None):  # None is for drafts that name no actor, which match any.
                by_digest.setdefault(_digest(attributes, links, actor), []).append(event.id)
        return by_digest

    def _original_links(self, event: Node) -> list[NewLink]:
        """Return the links that were stored with the event. Links added later do not stop a draft from repeating it."""
        batch = self.stages.batch
        links = batch.snapshot.links_from(event.root)
        if batch.is_from_earlier_write(event.id):  # An event of the current write cannot have later writes' links.
            last_id_of_its_write = batch.snapshot.write_of(event.id).last
            links = [link for link in links if link.id <= last_id_of_its_write]
        return [as_new_link(self.stages, event, link) for link in links]


def _digest(attributes: Attributes, links: list[NewLink], actor: int | None) -> str:
    """Return a text that is equal for equal attributes, links and actor, whatever their order."""
    described_links = sorted(
        f"{link.predicate} {link.target.root} {_sorted_attributes(link.attributes)}" for link in links
    )
    return f"{actor} {_sorted_attributes(attributes)} {described_links}"


def _sorted_attributes(attributes: Attributes) -> list[str]:
    return sorted(repr(value) for value in comparable(attributes))
