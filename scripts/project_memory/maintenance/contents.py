"""Reads the content that an erasure is about to remove, while it is still there.

`digests` gives the hashes by which a later import recognises that content and leaves it out. `texts` gives the texts to
search for in other files.

A `Cut` is a range of records. Its `field` names what is erased from them, or is None if they are erased whole.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple, TypeVar

from project_memory.documents.blocks import PARAGRAPH, SECTION
from project_memory.imports.notes.entries import digest_in_key
from project_memory.maintenance.selection import Selection
from project_memory.model import values
from project_memory.model.records import RECORD_CLASSES, Fact, Link, Node, Observation, Reading, Record
from project_memory.model.text import words
from project_memory.model.values import Value
from project_memory.model.vocabulary import ENTITY_TEXT, NAME
from project_memory.store import removed
from project_memory.store.snapshot import Snapshot
from project_memory.writing.erasure import Cut

_FEWEST_WORDS_TO_DIGEST = 3  # A shorter text could be guessed from its digest.
_SHORTEST_TEXT_SOUGHT = 6  # A shorter one would be found in unrelated files.
R = TypeVar("R", bound=Record)


class _Attribute(NamedTuple):
    owner: int
    predicate: int
    value: Value


class Content:
    """Reads the records that a selection names."""

    def __init__(self, selection: Selection) -> None:
        self.snapshot = selection.snapshot
        self._cuts = list(selection.cuts())
        self._ids_erased_whole: set[int] = set()
        for cut in self._cuts:
            if cut.field is None:
                self._ids_erased_whole.update(range(cut.first, cut.last + 1))

    def is_erased_whole(self, id: int) -> bool:
        return id in self._ids_erased_whole

    def records(self, cls: type[R], field: str | None = None) -> Iterator[R]:
        """Yield the records of one class from which `field` is erased. By default, yield those erased whole."""
        for cut in self._cuts:
            if cut.field == field:
                yield from self.snapshot.select(cls, "r.id BETWEEN ? AND ?", cut.first, cut.last)

    def attributes_of_whole_records(self) -> Iterator[_Attribute]:
        """Yield the attributes of the records that are erased whole."""
        for cut in self._cuts:
            if cut.field is None:
                yield from self._attributes(cut, place=None)

    def attributes_chosen_alone(self) -> Iterator[_Attribute]:
        """Yield the attributes that are erased one by one.

        Such a cut has a field like "attr:3", which means the record's attribute at place 3.
        """
        for cut in self._cuts:
            field, _, place = (cut.field or "").partition(":")
            if field == "attr":
                yield from self._attributes(cut, int(place))

    def _attributes(self, cut: Cut, place: int | None) -> Iterator[_Attribute]:
        """Yield the attribute at `place` of each record in the cut, or all their attributes if `place` is None."""
        # The test of `predicate` is always true. It lets SQLite use the table's key, which starts with the predicate.
        rows = self.snapshot.db.execute(
            """SELECT owner, predicate, kind, value, spelling FROM attributes
               WHERE predicate IN (SELECT id FROM terms) AND owner BETWEEN ? AND ? AND place = coalesce(?, place)""",
            (cut.first, cut.last, place),
        )
        for owner, predicate, *value in rows:
            yield _Attribute(owner, predicate, Value(*value))


def digests(content: Content) -> Iterator[str]:
    """Yield the digests by which an import will recognise this content.

    A short value could be guessed from its digest. So it gets a digest only if its record has a `source`, from which
    the value could be imported again.
    """
    snapshot = content.snapshot
    for node in content.records(Node):
        yield from _digests_of_node(snapshot, node)
    for node in content.records(Node, field="text"):
        if node.source:
            yield removed.of_entry(node.text)
            # `_text` is the name under which an import checks whether a record's text was removed.
            yield from removed.of_removed_value(node.key, "_text", node.text, at=None)
    for fact in content.records(Fact):
        yield from _digests_of_description(content, fact)
    # A value or link needs a digest only if its node stays. A node that is erased whole was dealt with above.
    for cls in (Fact, Observation):
        readings: Iterator[Reading] = content.records(cls)
        for reading in readings:
            if reading.value and reading.source and not content.is_erased_whole(reading.subject):
                yield from _digests_of_value(snapshot, reading.subject, reading.predicate, reading.value, reading.at)
    for link in content.records(Link):
        if not content.is_erased_whole(link.event):
            target = Value(values.REF, link.target, spelling=None)
            yield from _digests_of_value(snapshot, link.event, link.predicate, target)
    for attribute in content.attributes_chosen_alone():
        owner = snapshot.record(attribute.owner)
        if isinstance(owner, Node) and owner.source:
            yield from _digests_of_value(snapshot, owner.root, attribute.predicate, attribute.value)


def _digests_of_node(snapshot: Snapshot, node: Node) -> Iterator[str]:
    if node.source:
        yield removed.of_key(node.key)
        if note_digest := digest_in_key(node.key):  # The key of an imported note holds a digest of the note's wording.
            yield removed.of_note(note_digest)
    if node.is_entity:  # An entity's name and text are facts, which `_digests_of_description` deals with.
        return
    if not node.source and len(words(node.text)) < _FEWEST_WORDS_TO_DIGEST:
        return
    if node.is_entry:
        yield removed.of_entry(node.text)
    else:
        yield removed.of_event(snapshot.terms[node.type], node.text, node.at)
        yield removed.of_event(snapshot.terms[node.type], node.text, at=None)  # For a line that gives no time.


def _digests_of_description(content: Content, fact: Fact) -> Iterator[str]:
    """Yield the digest of an imported entity's name, or of the text of a document's section or paragraph."""
    if not (fact.value and fact.source and fact.predicate in (NAME, ENTITY_TEXT)):
        return
    subject = content.snapshot.exact_node(fact.subject)
    is_block = content.snapshot.terms[subject.type] in (SECTION, PARAGRAPH)
    if fact.predicate == ENTITY_TEXT and is_block:
        document, _, _ = subject.key.rpartition("/")  # A block's key starts with its document's.
        yield removed.of_block(document, str(fact.value.stored))
    elif fact.predicate == NAME and not is_block and content.is_erased_whole(subject.id):
        yield removed.of_name(str(fact.value.stored))


def _digests_of_value(snapshot: Snapshot, node: int, predicate: int, value: Value, at: int | None = None) -> set[str]:
    name = snapshot.terms[predicate]
    return removed.of_removed_value(snapshot.key(node), name, removed.comparable(snapshot, value), at)


def texts(content: Content) -> set[str]:
    """Return the texts whose presence shows that another file holds this content."""
    candidates: set[str | None] = set()
    for node in content.records(Node):
        candidates.update((node.key, node.text))
    candidates.update(node.text for node in content.records(Node, "text"))
    candidates.update(node.key for node in content.records(Node, "key"))
    for cls in RECORD_CLASSES:
        for record in content.records(cls):
            candidates.update((record.why, record.quote))
            if isinstance(record, Reading):
                candidates.add(_searchable_text(record.value))
        candidates.update(record.why for record in content.records(cls, "why"))
        candidates.update(record.quote for record in content.records(cls, "quote"))
    candidates.update(_searchable_text(attribute.value) for attribute in content.attributes_chosen_alone())
    candidates.update(_searchable_text(attribute.value) for attribute in content.attributes_of_whole_records())
    return {text for text in candidates if text and len(text) >= _SHORTEST_TEXT_SOUGHT}


def _searchable_text(value: Value | None) -> str | None:
    """Return a text or number as it was written, or None for a kind such as a date, which says too little alone."""
    if value is None or value.kind not in (values.TEXT, values.NUMBER):
        return None
    return values.spelled(*value)
