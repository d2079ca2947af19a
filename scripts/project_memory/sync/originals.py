"""Reads writes as their authors made them, whatever a merge has done to their rows since.

A line is one record as a JSON object, as in an export. Its "id" is a permanent id, `UID.PLACE`: the uid of its write,
and its place in that write. A plain `id` in the code is a row number in this copy.

A line that amends, erases or supersedes also has a "seen" list: the earlier changes to the same event that its author
knew of. That is how a merge tells concurrent changes from successive ones.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, field

from project_memory.model.records import Write
from project_memory.store import merges
from project_memory.store.questions import merging
from project_memory.store.snapshot import Snapshot
from project_memory.sync import fields
from project_memory.sync.lines import LineReader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject


@dataclass
class Original:
    """All of a write, or the part of it that a file or a copy has."""

    uid: str
    date: int
    size: int  # How many records its author made.
    about: dict[str, str | None]  # Where it came from: its agent, session and branch (WRITE_FIELDS).
    lines: dict[int, JsonObject] = field(default_factory=dict)  # By their places in the write, from 1.

    @classmethod
    def empty(cls, write: Write) -> Original:
        """Return the original of a stored write, with no lines yet."""
        # A write's records have the ids after its own, up to `last`.
        return cls(write.uid, write.date, size=write.last - write.id, about=write.fields())

    def writes_pointed_at(self) -> set[str]:
        """Return the uids of the writes whose records this write refers to."""
        ids: set[str] = set()
        for line in self.lines.values():
            ids.update(holder[name] for holder, name in references(line))
        return {uid for uid, _place in map(split, ids)}


def split(permanent_id: str) -> tuple[str, int]:
    """Split a permanent id into its write's uid and its place. Place 0 stands for the write itself."""
    uid, _, place = permanent_id.partition(".")
    return uid, int(place)


def references(line: JsonObject) -> Iterator[tuple[JsonObject, str]]:
    """Yield (holder, name) for each field that holds a record's id, so that the id is `holder[name]`.

    The holder is the line itself, or one of its attributes.
    """
    for name in fields.ID_FIELDS:
        if name in line:
            yield line, name
    for holder in (line, *line.get("attributes", ())):
        if holder.get("kind") == "ref" and "value" in holder:
            yield holder, "value"


def copy_of(line: JsonObject) -> JsonObject:
    """Return a copy of a line, in which fields and attributes can be changed without changing `line`."""
    copy = dict(line)
    if "attributes" in line:
        copy["attributes"] = [dict(attribute) for attribute in line["attributes"]]
    return copy


def is_tombstone(line: JsonObject) -> bool:
    return line.get("act") == "erase"


def names_a_range(line: JsonObject) -> bool:
    """Whether the line is a tombstone, or another correction whose "target" and "through" differ.

    Those two fields are then the ends of a range of ids, which may include private records or the id of a write.
    """
    if is_tombstone(line):
        return True
    return line["record"] == "correction" and line.get("through") != line.get("target")


def has_seen_list(line: JsonObject) -> bool:
    """Whether the line is of a sort that has a "seen" list: one that amends, supersedes or erases."""
    if is_tombstone(line):
        # An IMPLIED tombstone has no list. A merge wrote it, to erase what another copy added to an erased record.
        return line.get("source") != merges.IMPLIED
    return "amends" in line or (line["record"] == "link" and line["predicate"] == "supersedes")


class Ids:
    """Converts between this copy's row numbers and permanent ids. Make a new one once rows have moved."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._by_uid: dict[str, Write | None] = {}
        self._permanent: dict[int, str] = {}
        self._last_write: Write | None = None  # The last answer of `write_of`, which is usually the next one too.

    def write(self, uid: str) -> Write | None:
        if uid not in self._by_uid:
            self._by_uid[uid] = merging.write_with_uid(self.snapshot.db, uid)
        return self._by_uid[uid]

    def write_of(self, id: int) -> Write:
        if self._last_write is None or not self._last_write.id <= id <= self._last_write.last:
            self._last_write = self.snapshot.write_of(id)
        return self._last_write

    def permanent(self, id: int) -> str:
        if id not in self._permanent:
            write = self.write_of(id)
            self._permanent[id] = f"{write.uid}.{id - write.id}"
        return self._permanent[id]

    def find(self, permanent_id: str) -> int | None:
        """Return a permanent id's row number, or None if this copy lacks the write.

        If the copy has only part of the write, there may be no record with that number.
        """
        uid, place = split(permanent_id)
        write = self.write(uid)
        return write.id + place if write and write.id + place <= write.last else None

    def local(self, permanent_id: str) -> int:
        """Return a permanent id's row number. Raise KeyError where `find` returns None."""
        id = self.find(permanent_id)
        if id is None:
            raise KeyError(permanent_id)
        return id


def earlier_changes(snapshot: Snapshot, id: int, line: JsonObject, pointed_at: dict[str, int]) -> list[int]:
    """Return the ids of the earlier changes that the author of a line with a "seen" list could have seen.

    `id` is the line's row number. `pointed_at` gives the row numbers that the line refers to, by the name of the field,
    as in {"amends": 12}.
    """
    if is_tombstone(line):
        return merging.earlier_amendments_within(snapshot.db, pointed_at["target"], pointed_at["through"], id)
    if "amends" in line:
        return merging.earlier_amendments_and_erasures(snapshot.db, pointed_at["amends"], id)
    return merging.earlier_supersessions(snapshot.db, pointed_at["target"], id)


class Originals:
    """Reads a copy's original lines."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.ids = Ids(snapshot)
        self._reader = LineReader(snapshot.db, self.ids.permanent)
        self._cached_lines: dict[int, JsonObject | None] = {}

    def of_writes(self, writes: list[Write]) -> list[Original]:
        """Return the originals of stored writes, which must be consecutive."""
        if not writes:
            return []
        originals = {write.uid: Original.empty(write) for write in writes}
        for line in self.lines(writes[0].id, writes[-1].last).values():
            uid, place = split(line["id"])
            originals[uid].lines[place] = line
        return list(originals.values())

    def line(self, id: int) -> JsonObject | None:
        """Return one record's original line, or None if there is no such record. It is cached, so do not change it."""
        if id not in self._cached_lines:
            self._cached_lines[id] = self.lines(id, id).get(id)
        return self._cached_lines[id]

    def as_stored(self, id: int) -> JsonObject:
        """Return a record's line as it is stored, with whatever a merge changed in it."""
        return self._reader.lines(id, id)[id]

    def read_ahead(self, ids: range) -> None:
        """Read these records in bulk, so that `line` finds them in its cache."""
        self._cached_lines.update(self.lines(ids.start, ids.stop - 1))

    def lines(self, first: int, last: int) -> dict[int, JsonObject]:
        """Return {id: original line} for the records `first` to `last`.

        This undoes what merges did to the rows, and works out the "seen" lists, which rows do not store.
        """
        lines = self._reader.lines(first, last)
        for id, line in lines.items():
            if merging.SUFFIX_MARK in line.get("key", ""):
                # A merge adds a suffix to a key that clashes. The suffix comes from the uid of the node's first write.
                uid, _ = split(line.get("amends") or line["id"])
                line["key"] = line["key"].removesuffix(merging.suffix_for(uid))
            if has_seen_list(line):
                pointed_at = {name: self.ids.local(line[name]) for name in fields.ID_FIELDS if name in line}
                earlier = earlier_changes(self.snapshot, id, line, pointed_at)
                line["seen"] = sorted(map(self.ids.permanent, earlier))
        for note in merges.between(self.snapshot.db, first, last):
            if note.kind == merges.WRITTEN:  # The note has the author's values of fields that a merge changed.
                _restore_original_fields(lines[note.record], json.loads(note.detail or "{}"))
        return lines


def _reference_key(holder: JsonObject, name: str) -> str:
    """Return the key under which a WRITTEN note keeps a reference.

    For a field of the line, the key is the field's name, such as "target". For an attribute it is two numbers, such as
    "2 0": the attribute's position in its record, and the value's position in the attribute's list.
    """
    is_attribute = "place" in holder  # An attribute's "place" is its position in its record, not a place in a write.
    return f"{holder['place']} {holder['item']}" if is_attribute else name


def changed_fields(original: JsonObject, stored: JsonObject) -> JsonObject:
    """Return the original's references and "seen" list, where they differ from the stored line's.

    A merge keeps the result in a WRITTEN note, from which the original can be restored.
    """
    original_fields = {}
    for (holder, name), (stored_holder, _) in zip(references(original), references(stored)):
        if holder[name] != stored_holder[name]:
            original_fields[_reference_key(holder, name)] = holder[name]
    if original.get("seen", []) != stored.get("seen", []):
        original_fields["seen"] = original.get("seen", [])
    return original_fields


def _restore_original_fields(line: JsonObject, original_fields: JsonObject) -> None:
    for holder, name in references(line):
        holder[name] = original_fields.get(_reference_key(holder, name), holder[name])
    if "seen" in original_fields:
        line["seen"] = original_fields["seen"]
