"""Keeps content that was erased or retracted from coming back when a file is imported again.

Erased content is gone, so it is recognised by its hashes, or "digests". The module `store.removed`, imported here as
`digests`, keeps and computes them. Only imports are filtered: recording the content by hand brings it back.
"""

from __future__ import annotations

from collections.abc import Mapping

from project_memory.model import values
from project_memory.model.drafts import Draft
from project_memory.model.errors import Failure
from project_memory.model.text import counted
from project_memory.model.values import Untyped
from project_memory.model.vocabulary import ENTRY_TYPES
from project_memory.store import removed as digests
from project_memory.store.questions.removals import has_erasures, retracted_facts, was_key_erased
from project_memory.writing.writer import Writer

_KINDS_BUT_REF = (values.TEXT, values.NUMBER, values.BOOLEAN, values.DATE, values.INSTANT)


class RemovedFilter:
    """The filter for one import. Pass each draft to `strip_and_admit`, and call `report` at the end."""

    def __init__(self, writer: Writer) -> None:
        self.writer = writer
        self.left_out = 0  # How many records and values have been kept out.
        snapshot = writer.snapshot
        self._removed_digests = digests.read(writer.memory.location)
        # The digests are kept in a file outside the database, so an erasure may show in only one of the two.
        self._has_erasures = bool(self._removed_digests) or has_erasures(snapshot)
        # Retracted facts are still stored, so their digests are computed here.
        for fact in retracted_facts(snapshot):
            if fact.value:
                value = digests.comparable(snapshot, fact.value)
                name = snapshot.terms[fact.predicate]
                self._removed_digests |= digests.of_removed_value(snapshot.key(fact.subject), name, value, fact.at)

    def report(self) -> None:
        """Add a warning that says how many items were left out, if any were."""
        if self.left_out:
            self.writer.warn(
                f"left out {counted(self.left_out, 'item')} that had been erased or retracted;"
                " to bring one back, record it by hand"
            )

    def count_if_removed(self, *candidate_digests: str) -> bool:
        """Return whether any of an item's digests is that of removed content. If so, count the item as left out."""
        is_removed = not self._removed_digests.isdisjoint(candidate_digests)
        if is_removed:
            self.left_out += 1
        return is_removed

    def is_erased(self, key: object) -> bool:
        """Whether this was the key of an erased record, and no other record has been given the key since."""
        if not self._has_erasures or not isinstance(key, str) or not key:
            return False
        was_erased = digests.of_key(key) in self._removed_digests or was_key_erased(self.writer.snapshot, key.strip())
        return was_erased and not self._is_key_in_use(key)

    def _is_key_in_use(self, key: str) -> bool:
        return self.writer.snapshot.node_with_key(key.strip()) is not None

    def is_erased_name(self, name: str) -> bool:
        """Whether this was the name of an entity that was erased whole."""
        return digests.of_name(name) in self._removed_digests

    def take_as_erased(self, key: str) -> None:
        """Treat a key as erased for the rest of this import, so that what refers to it is left out too."""
        self._removed_digests.add(digests.of_key(key))

    def strip_and_admit(self, draft: Draft) -> bool:
        """Return whether the draft may be added. If it may, first take any removed values out of it."""
        if not (self._removed_digests or self._has_erasures):
            return True
        if self._is_wholly_removed(draft):
            self.left_out += 1
            if draft.key:  # Other lines may refer to it.
                self.take_as_erased(draft.key)
            return False
        self._drop_removed_values(draft)
        return True

    def _is_wholly_removed(self, draft: Draft) -> bool:
        """Whether the draft is about an erased record, or is itself a record that was erased or retracted."""
        if any(self.is_erased(key) for key in (draft.key, draft.subject, draft.event, draft.ref)):
            return True
        if draft.record in ("fact", "observation"):  # `record` is the draft's form.
            return self._is_removed_value(draft.subject, draft.predicate, draft.value, draft.at)
        if draft.record == "link":
            return self._is_removed_value(draft.event, draft.predicate, draft.to, at=None)
        if draft.key and self._is_key_in_use(draft.key):  # The draft is about a record that is still there.
            return False
        text = self.writer.redact(draft.text or "")
        # A decision, for example, may come as the form "decision", or as the form "event" with the type "decision".
        if draft.record in ENTRY_TYPES or draft.type in ENTRY_TYPES:
            return digests.of_entry(text) in self._removed_digests
        if draft.record == "event" and not draft.key:
            return digests.of_event(draft.type or "", text, self._instant(draft.at)) in self._removed_digests
        return False

    def _drop_removed_values(self, draft: Draft) -> None:
        """Take out of a draft each value that was removed from its record, and count it as left out."""
        key = draft.key or draft.ref or ""

        def admit_value(name: str, value: object, at: str | None = None) -> bool:
            """Return whether a value may stay. If not, count it as left out."""
            is_removed = value is not None and self._is_removed_value(key, name, value, at)
            if is_removed:
                self.left_out += 1
            return not is_removed

        def without_removed(given: Mapping[str, object], at: str | None) -> dict[str, object]:
            fields: dict[str, object] = {}
            for name, value in given.items():
                if isinstance(value, list):
                    fields[name] = [item for item in value if admit_value(name, item, at)]
                elif admit_value(name, value, at):
                    fields[name] = value
            return fields

        # `_name`, `_text` and `_alias` are the internal predicates that store those fields of an entity.
        draft.set(
            name=draft.name if admit_value("_name", draft.name) else None,
            text=draft.text if admit_value("_text", draft.text) else None,
            alias=[alias for alias in draft.alias if admit_value("_alias", alias)],
            about=[ref for ref in draft.about if admit_value("about", ref)],
            supersedes=[ref for ref in draft.supersedes if admit_value("supersedes", ref)],
            resolves=[ref for ref in draft.resolves if admit_value("resolves", ref)],
            links=[link for link in draft.links if admit_value(link.predicate, link.to)],
            attrs=without_removed(draft.attrs, at=None),
            facts=without_removed(draft.facts, draft.at),
        )

    def _is_removed_value(self, ref: str, name: str, given: object, at: str | None) -> bool:
        """Whether `given` is an erased record's key, or a value that was removed from the field `name` of `ref`."""
        looks_like_a_key = isinstance(given, str) and ":" in given
        if looks_like_a_key and self.is_erased(given):
            return True
        key = self._key_of(ref)
        # Removing a value also leaves a digest of the key and the field's name. If that digest is missing, nothing was
        # removed from this field, and the slower test below can be skipped.
        if digests.of_field(key, name) not in self._removed_digests:
            return False
        instant = self._instant(at)
        candidates = self._possible_stored_values(given)
        return any(digests.of_value(key, name, value, instant) in self._removed_digests for value in candidates)

    def _possible_stored_values(self, given: object) -> list[object]:
        """Return what `given` would be stored as under each kind of value, since its kind is not yet known."""
        text = Untyped(self.writer.redact(str(given)))
        stored_values: list[object] = [self._key_of(text)]  # If it is a ref, its digest is made from the target's key.
        for kind in _KINDS_BUT_REF:
            try:
                if value := values.to_value(text, kind, self.writer.zone, self.writer.now):
                    stored_values.append(value.stored)
            except Failure:  # The text cannot be read as this kind.
                continue
        return stored_values

    def _key_of(self, ref: str) -> str:
        """Return the key of the entity that `ref` names. Return `ref` itself if it looks like a key, or is unknown."""
        if not ref or ":" in ref:
            return ref
        try:
            return self.writer.node(ref).key
        except Failure:  # The writer will report the unknown ref when the draft is added.
            return ref

    def _instant(self, at: str | None) -> int | None:
        return None if at is None else self.writer.span(at).first
