"""Writes team files into the working tree, and replaces the files that hold something which has been erased.

A record's "place" is its number within its write, and its permanent id is UID.PLACE, where UID names the write. A
"line" is a record as a file has it, in JSON, and `write.lines` holds a write's lines by place. A write's "needs" are
the permanent ids of the records that it points at.
"""

from __future__ import annotations

from collections.abc import Iterable

from project_memory.model.errors import Invalid
from project_memory.model.records import Node
from project_memory.store import sharing
from project_memory.store.memory import Memory
from project_memory.store.questions import merging
from project_memory.sync import merge, originals
from project_memory.sync.originals import Original
from project_memory.team import file_format
from project_memory.team.outgoing import File, Outgoing
from project_memory.team.policy import Choice
from project_memory.team.repository import Repository
from project_memory.writing.erasure import ERASED_KEY_PREFIX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

# The fields that an erasure removes from a record.
_CONTENT_FIELDS = ("text", "why", "quote", "source", "value", "folded")


class Publisher:
    """Publishes the records of a `Choice`. Use it inside a transaction.

    The files are written before the transaction commits, so after a crash the same files are written again.
    """

    def __init__(self, memory: Memory, repository: Repository, choice: Choice) -> None:
        self.memory = memory
        self.repository = repository
        self.choice = choice
        self.snapshot = choice.snapshot
        self.outgoing = Outgoing(memory, choice)
        self.written: list[str] = []  # The names of the files that were written.
        self.removed: list[str] = []  # The names of the files that were removed.
        # This count is noted with each file that is written or checked. If it grows, the file needs checking again.
        self._erasure_count = self.snapshot.erasure_count()
        self._present_places_by_uid: dict[str, set[int]] = {}  # The cache of `_places_present`.

    def publish(self) -> None:
        """Write the chosen records, and whatever they need that this branch lacks."""
        files = list(self.outgoing.files(self.choice.chosen_ids))
        for file in files:
            self._write(file)
            self.outgoing.note_stand_ins(file)  # The file may point at a published twin in place of a private record.
        needs: list[str] = []
        for file in files:
            needs += self._needs(file.write)
        self.supply(needs)

    def settle(self) -> None:
        """If a newly published node has the same key as another node, decide which of them keeps that key.

        The other copies will decide alike when they take in the files. Call this last, since it may renumber rows.
        """
        new_nodes = []
        for id in self.choice.chosen_ids:
            line = self._stored_line(id)
            if line and "key" in line:  # Only nodes have keys.
                node = self.snapshot.record(id)
                if isinstance(node, Node) and node.id == node.root:
                    new_nodes.append(node)
        merge.settle_own(self.snapshot, new_nodes)

    def _stored_line(self, id: int) -> JsonObject | None:
        return self.choice.originals.line(id)

    def _write(self, file: File) -> None:
        self.repository.write(file.name, file.content)
        sharing.add_file(self.snapshot.db, file.name, file.write.uid, file.write.lines, self._erasure_count)
        self._places_present(file.write.uid).update(file.write.lines)
        self.written.append(file.name)

    def _places_present(self, uid: str) -> set[int]:
        """Return the places of a write that have a file on this branch or the default one. `_write` adds to the set."""
        if uid not in self._present_places_by_uid:
            places: set[int] = set()
            for file in sharing.files_of(self.snapshot.db, uid):
                if file.name not in self.removed and self.repository.has(file.name):
                    places.update(file.places)
            self._present_places_by_uid[uid] = places
        return self._present_places_by_uid[uid]

    def _needs(self, write: Original) -> set[str]:
        needs: set[str] = set()
        for line in write.lines.values():
            # `holder` is the line or one of its attributes, and `name` is a field of it that holds a permanent id.
            needs.update(holder[name] for holder, name in originals.references(line))
            if originals.names_a_range(line):  # Such a correction needs every shared record that it covers.
                uid, first = originals.split(line["target"])
                _, last = originals.split(line["through"])
                places = self.choice.shared.places(uid)
                names_the_write_itself = last == 0  # A write's records start at place 1, and place 0 is the write.
                needs.update(f"{uid}.{place}" for place in places if names_the_write_itself or first <= place <= last)
        return needs

    def supply(self, needs: Iterable[str]) -> None:
        """Publish again any of these shared records that has no file on this branch or the default one.

        The new files get new names.
        """
        for uid, places in self.lacking(needs).items():
            write = self.choice.ids.write(uid)
            assert write is not None
            for file in self.outgoing.files([write.id + place for place in places], again=True):
                self._write(file)

    def lacking(self, needs: Iterable[str]) -> dict[str, set[int]]:
        """Return {uid: places} for the records that `supply` must publish again.

        A needed record is lacking if it has no file on this branch or the default one. The other lacking records of the
        file that once held it are included, and their needs are checked in turn.
        """
        lacking: dict[str, set[int]] = {}
        ids_to_check = set(needs)
        while ids_to_check:
            uid, place = originals.split(ids_to_check.pop())
            if place in self._places_present(uid) or place in lacking.get(uid, ()):
                continue
            write = self.choice.ids.write(uid)
            files_with_record = [file for file in sharing.files_of(self.snapshot.db, uid) if place in file.places]
            if write is None or not files_with_record:
                continue
            places = files_with_record[0].places - self._places_present(uid)
            lacking.setdefault(uid, set()).update(places)
            # Gather the lacking records as they will be published, to find what they need in turn.
            part = Original.empty(write)
            part.lines = {
                missing_place: self.outgoing.as_published(write.id + missing_place) for missing_place in places
            }
            ids_to_check |= self._needs(part)
        return lacking

    def remove_erased(self, *, has_just_erased: bool) -> None:
        """Replace each file that holds erased content with one that does not.

        If the working tree lacks the file of a published tombstone, nothing is done: the erasure was made on another
        branch, and merging will bring the replacements. But with `has_just_erased`, this copy is publishing the erasure
        right now, so the files are replaced anyway.
        """
        if not self._erasure_count:
            return
        db = self.snapshot.db
        checked_out = self.repository.checked_out_names
        # The files in the working tree that have not been searched for erased content since the latest erasure.
        unchecked = [file for file in sharing.files_unchecked(db, self._erasure_count) if file.name in checked_out]
        tombstone_ids = [
            tombstone.id for tombstone in merging.tombstones(self.snapshot) if self.choice.is_published(tombstone.id)
        ]
        if not unchecked:
            return
        if not has_just_erased and not all(self._is_checked_out(id) for id in tombstone_ids):
            return
        ids_in_removed_files: set[str] = set()
        for file in unchecked:
            if self._holds_erased(file.name):
                self.removed.append(file.name)
                ids_in_removed_files.update(f"{file.write}.{place}" for place in file.places)
            else:
                sharing.note_checked(db, file.name, self._erasure_count)
        if ids_in_removed_files:
            self._present_places_by_uid.clear()
            self._note_as_missing(ids_in_removed_files)
            self.supply([*ids_in_removed_files, *map(self.choice.ids.permanent, tombstone_ids)])
            for name in self.removed:
                self.repository.remove(name)

    def _note_as_missing(self, permanent_ids: Iterable[str]) -> None:
        """Have `supply` write these records again, even if some other file has them too.

        That other file may not last. For example, the default branch still has a file that an earlier erasure removed
        from this branch, and will lose it at the merge.
        """
        for permanent_id in permanent_ids:
            uid, place = originals.split(permanent_id)
            self._places_present(uid).discard(place)

    def _is_checked_out(self, id: int) -> bool:
        """Whether a file in the working tree has this record."""
        write = self.choice.ids.write_of(id)
        files = sharing.files_of(self.snapshot.db, write.uid)
        place = id - write.id
        return any(place in file.places and file.name in self.repository.checked_out_names for file in files)

    def _holds_erased(self, name: str) -> bool:
        """Whether a file has anything that the memory has erased.

        It checks three things in turn: the write's own fields (`write.about`), such as its agent; the labels, which
        are the keys that the file shows beside ids; and the content of the records.
        """
        try:
            write, labels = file_format.parse(name, self.repository.read_checked_out(name) or b"")
        except Invalid:  # The file has been edited and cannot be read, so assume the worst.
            return True
        ids = self.choice.ids
        stored_write = ids.write(write.uid)
        if stored_write:
            stored_fields = stored_write.fields()
            for field, text in write.about.items():
                if text and not stored_fields[field]:
                    return True
        for permanent_id, label in labels.items():
            record = self.snapshot.record(ids.local(permanent_id))
            shows_a_key = bool(label) and not label.startswith(ERASED_KEY_PREFIX)
            if record and shows_a_key and self.snapshot.subject_of(record).key.startswith(ERASED_KEY_PREFIX):
                return True
        for line in write.lines.values():
            stored_line = self._stored_line(ids.local(line["id"])) or {}
            if _has_erased_content(line, stored_line):
                return True
        return False


def _has_erased_content(in_file: JsonObject, stored: JsonObject) -> bool:
    """Whether a file's line has content that the stored record has lost."""
    if any(name in in_file and name not in stored for name in _CONTENT_FIELDS):
        return True
    if stored.get("key", "").startswith(ERASED_KEY_PREFIX) and not in_file["key"].startswith(ERASED_KEY_PREFIX):
        return True
    if _has_erased_term(in_file, stored):
        return True
    stored_attributes = {attribute["place"]: attribute for attribute in stored.get("attributes", ())}
    for attribute in in_file.get("attributes", ()):
        stored_attribute = stored_attributes.get(attribute["place"])
        if stored_attribute is None or _has_erased_term(attribute, stored_attribute):
            return True
    return False


def _has_erased_term(in_file: JsonObject, stored: JsonObject) -> bool:
    """Whether a file's line or attribute still names a type or predicate whose name was erased."""
    for name in ("type", "predicate"):
        # An erasure replaces such a name with one that starts with "erased-".
        if stored.get(name, "").startswith("erased-") and stored[name] != in_file[name]:
            return True
    return False
