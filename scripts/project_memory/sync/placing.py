"""Stores original writes one after another, and notes where their authors acted without knowing of each other.

store/merges.py lists the kinds of note. The commonest is TWIN: a record that says the same as an earlier one from
another copy. The earlier record stands for both, so references to the twin are redirected to it.

A record arrives as a "line", which is a JSON object that refers to other records by their permanent ids. Its "place" is
its number within its write. A "row number" is a record's id in this copy: the id of its write plus its place.
"""

from __future__ import annotations

import json

from project_memory.documents.blocks import PARAGRAPH, SECTION
from project_memory.documents.comments import COMMENT, RESOLUTION
from project_memory.documents.document import REVISION
from project_memory.model.records import WRITE_FIELDS, Node
from project_memory.model.text import fold
from project_memory.processes.definition import EXCEPTION, MOVE, RULING, VERSION_PREDICATE
from project_memory.store import lapses, merges
from project_memory.store.questions import merging
from project_memory.store.snapshot import Snapshot
from project_memory.sync import fields, originals
from project_memory.sync.lines import LineReader, RowWriter
from project_memory.sync.originals import Ids, Original
from project_memory.writing.appender import Appender

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

# The types whose keys end in a running number. Each copy counts by itself, so two nodes with one key are unrelated.
_COUNTED_TYPES = (PARAGRAPH, SECTION, COMMENT, RESOLUTION, REVISION, MOVE, EXCEPTION, RULING)
# The fields that point at a record's "owners", which are the nodes that it belongs to. The record is void while one of
# its owners is void.
_OWNER_FIELDS = ("amends", "subject", "event", "target", "amendment", "value")
# The fields that must be equal for two events or links to be twins.
_COMPARED_FIELDS = ("type", "text", "why", "predicate", "target", "attributes")


class Placer:
    """Appends writes to a copy.

    `contested_keys` collects the keys that more than one node was given. The caller must settle them with
    `suffixes.assign`.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.db = snapshot.db
        self.appender = Appender(snapshot)
        self.contested_keys: set[str] = set()
        self._ids = Ids(snapshot)
        self._placed_write_ids: dict[str, int] = {}  # The ids of the writes that are placed, by uid.
        self._rows = RowWriter(self.appender, local_id=self._local_id, term=self.appender.add_term)
        twins = merges.of_kind(self.db, merges.TWIN)
        self._stand_in_by_twin = {self._ids.permanent(note.record): self._ids.permanent(note.other) for note in twins}
        self._is_void: dict[int, bool] = {}  # A cache, by row number.
        self._is_entity_type: dict[str, bool] = {}  # A cache, by the type's folded name.

    def add(self, write: Original) -> None:
        start = self.appender.write_id  # The id of the write itself. Its records follow.
        self._placed_write_ids[write.uid] = start
        lines = sorted(write.lines.items())
        # A node that is the subject of a fact about a process's version is a case of that process.
        case_ids = {
            line["subject"] for _, line in lines if line.get("predicate") == VERSION_PREDICATE and "subject" in line
        }
        # Find all the twins before storing anything, since a record may point at a later one of its own write.
        for place, line in lines:
            if line["record"] == "node" and "amends" not in line:
                self._compare_node(start + place, line, write, is_case=line["id"] in case_ids)
        for place, line in lines:
            self._add_record(start + place, line)
        if missing := write.size - len(lines):  # Some of the write's records, such as private ones, are not here.
            merges.add(self.db, start, merges.PARTIAL, detail=str(missing))
        self.appender.last_id = start + write.size  # The missing records' row numbers stay reserved.
        # Store the write's own row. WRITE_FIELDS are its agent, session and branch.
        self.appender.close(write.uid, write.date, *[write.about.get(name) for name in WRITE_FIELDS])

    def _local_id(self, permanent_id: str) -> int:
        uid, place = originals.split(permanent_id)
        if uid in self._placed_write_ids:
            return self._placed_write_ids[uid] + place
        return self._ids.local(permanent_id)

    def _compare_node(self, id: int, line: JsonObject, write: Original, *, is_case: bool) -> None:
        """Compare a new entity or event with the earlier nodes that have its key, and note if it is a twin of one."""
        self._note_mixed_type(id, line)
        others = merging.nodes_given_key(self.snapshot, line["key"])
        if not others:
            return
        self.contested_keys.add(line["key"])
        _, _, end_of_key = line["key"].rpartition(":")
        is_numbered_case = is_case and end_of_key.isdigit()  # A key such as `refund:1` has a running number too.
        if line["type"] in _COUNTED_TYPES or is_numbered_case:
            merges.add(self.db, id, merges.AUTO_NUMBERED)
            return
        for other in others:
            if not merging.is_void(self.db, other.id) and self._is_same_node(line, write, other):
                self._add_twin(id, line, other.id)
                return

    def _note_mixed_type(self, id: int, line: JsonObject) -> None:
        """Note if the node is an entity although its type's first node is an event, or the reverse."""
        name = fold(line["type"])
        if name not in self._is_entity_type:
            first_is_entity = merging.is_first_node_an_entity(self.db, self.snapshot.terms.find(name))
            self._is_entity_type[name] = line["is_entity"] if first_is_entity is None else first_is_entity
        if self._is_entity_type[name] != line["is_entity"]:
            merges.add(self.db, id, merges.MIXED)

    def _is_same_node(self, line: JsonObject, write: Original, other: Node) -> bool:
        if other.is_entity != line["is_entity"] or other.type != self.snapshot.terms.find(line["type"]):
            return False
        if other.is_entity:
            return True
        at = fields.read_time(line["at"])
        # An event that was given no time takes the date of its write.
        are_both_undated = at == write.date and other.at == self.snapshot.write_of(other.id).date
        if at != other.at and not are_both_undated:
            return False
        content = self._redirected(line)
        return any(self._says_the_same(content, version.id) for version in merging.versions_of(self.snapshot, other.id))

    def _says_the_same(self, line: JsonObject, id: int) -> bool:
        stored = LineReader(self.db, self._ids.permanent).lines(id, id)[id]
        return all(line.get(name) == stored.get(name) for name in _COMPARED_FIELDS)

    def _add_twin(self, id: int, line: JsonObject, other: int) -> None:
        merges.add(self.db, id, merges.TWIN, other=other)
        self._stand_in_by_twin[line["id"]] = self._ids.permanent(other)

    def _redirected(self, line: JsonObject) -> JsonObject:
        """Return a copy of a line in which each reference to a twin is replaced by the record that stands for it.

        The ends of a range are left alone, so that a tombstone erases exactly what it names.
        """
        copy = originals.copy_of(line)
        keeps_range = originals.names_a_range(line)
        for holder, name in originals.references(copy):
            if not (keeps_range and name in ("target", "through")):
                holder[name] = self._stand_in_by_twin.get(holder[name], holder[name])
        return copy

    def _add_record(self, id: int, original: JsonObject) -> None:
        line = self._redirected(original)
        # The row numbers that the line's own fields point at, leaving out its attributes.
        pointed_at = {name: self._local_id(line[name]) for holder, name in originals.references(line) if holder is line}
        self._add_notes(id, original, line, pointed_at)

        # A row stores neither the permanent id nor the "seen" list.
        permanent_id = line.pop("id")
        line.pop("seen", None)
        is_twin = permanent_id in self._stand_in_by_twin
        has_void_owner = self._belongs_to_a_void_node(line, pointed_at)
        erases_whole_records = originals.is_tombstone(line) and "field" not in line
        causes_lapses = "amends" in line or line.get("act") in ("void", "retract") or erases_whole_records
        self._rows.add(id, line)

        if is_twin or has_void_owner:
            self.appender.flush()  # `lapses` needs the row to be in the database.
        if is_twin:
            lapses.stop_twin(self.db, id)  # Gives the twin a lapse, so that it no longer counts.
        if has_void_owner:
            was_stopped = lapses.stop_latecomer(self.db, id)
            if was_stopped:
                merges.add(self.db, id, merges.LATE)
        if causes_lapses:
            self.appender.settle(id)  # Adds the lapses that this record causes.
            self._is_void.clear()  # Those lapses may have changed which nodes are void.

    def _add_notes(self, id: int, original: JsonObject, line: JsonObject, pointed_at: dict[str, int]) -> None:
        """Note what the merge finds or changes at a record. `line` is the redirected copy of `original`."""
        is_link_of_a_twin = line["record"] == "link" and line["event"] != original["event"]
        if is_link_of_a_twin and "amendment" not in line:  # Only the links of an event's first version are compared.
            self._compare_link(id, line, pointed_at["event"])
        if "amends" in line:
            self._note_suffixed_key(pointed_at["amends"])
        if originals.has_seen_list(line):
            # Reading the row back will give this full list. If the author's list differs, the WRITTEN note keeps it.
            line["seen"] = self._note_concurrent(id, line, pointed_at)
        if original_fields := originals.changed_fields(original, line):
            merges.add(self.db, id, merges.WRITTEN, detail=json.dumps(original_fields))

    def _note_suffixed_key(self, root: int) -> None:
        """Mark an amended event's key as contested if a merge gave that key a suffix.

        The new version arrives with the plain key, and needs the suffix too.
        """
        if merges.has_note(self.db, root, merges.SUFFIXED):
            self.contested_keys.add(merging.plain_key(self.snapshot, self.snapshot.exact_node(root)))

    def _compare_link(self, id: int, line: JsonObject, event: int) -> None:
        """Note a link as a twin if `event` has the same link from an earlier write.

        The link was written on a twin, and `event` is the record that stands for that twin.
        """
        for link in self.snapshot.links_from(event):
            if link.id < self.appender.write_id and self._says_the_same(line, link.id):
                self._add_twin(id, line, link.id)
                return

    def _note_concurrent(self, id: int, line: JsonObject, pointed_at: dict[str, int]) -> list[str]:
        """Add a CONCURRENT note for each earlier change that the line's author had not seen.

        The line's "seen" list names the changes that its author had seen. Return the list as it would be if the author
        had seen them all: the permanent ids of all the earlier changes.
        """
        self.appender.flush()
        seen_by_author = set(line.get("seen", ()))
        earlier_ids = []
        for earlier in originals.earlier_changes(self.snapshot, id, line, pointed_at):
            permanent_id = self._permanent_id(earlier, current_line=line)
            earlier_ids.append(permanent_id)
            if permanent_id not in seen_by_author:
                merges.add(self.db, id, merges.CONCURRENT, other=earlier)
        return sorted(earlier_ids)

    def _permanent_id(self, id: int, current_line: JsonObject) -> str:
        """Return a row's permanent id.

        The write that is being placed has no row yet, so `current_line` gives its uid.
        """
        if id < self.appender.write_id:
            return self._ids.permanent(id)
        uid, _ = originals.split(current_line["id"])
        return f"{uid}.{id - self.appender.write_id}"

    def _belongs_to_a_void_node(self, line: JsonObject, pointed_at: dict[str, int]) -> bool:
        for name in _OWNER_FIELDS:
            if name in pointed_at:
                id = pointed_at[name]
                if id not in self._is_void:
                    self._is_void[id] = merging.is_void(self.db, id)
                if self._is_void[id]:
                    return True
        return False
