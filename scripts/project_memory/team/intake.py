"""Reads the files that have arrived, and decides which go in and which wait. One bad file never holds up another.

A file holds one write, or a part of one, as an `Original`. A "line" is one of its records, as JSON. A record's
permanent id is its write's `uid`, a dot, and its "place" in that write, which counts from 1.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from project_memory.model import times
from project_memory.model.errors import Invalid
from project_memory.model.text import fold
from project_memory.store import clock, sharing
from project_memory.store.memory import Memory
from project_memory.store.questions import merging
from project_memory.sync import originals
from project_memory.sync.originals import Original
from project_memory.team import checking, file_format
from project_memory.team.outgoing import Outgoing
from project_memory.team.policy import Choice
from project_memory.team.repository import LARGEST_FILE
from project_memory.writing.cleaner import Cleaner
from project_memory.writing.erasure import ERASED_KEY_PREFIX
from project_memory.writing.redaction import Redactor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

# The fields in which two files must agree about the same record.
_COMPARED_FIELDS = ("record", "text", "why", "quote", "act", "kind", "value", "key")


class Intake:
    """Sorts the files that have arrived into `accepted` and `waiting`.

    Both are keyed by the file's name. `accepted` holds the file's write, and `waiting` the reason why it must wait.

    Call `read`, and then under the write lock `check_against_memory`, `new_writes` and `note_taken`.
    """

    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.accepted: dict[str, Original] = {}
        self.waiting: dict[str, str] = {}
        self.retry_at: int | None = None  # When the earliest of the files dated in the future can be accepted.
        # Only the built-in patterns for secrets are used here. A project's own patterns differ from copy to copy, so
        # they are applied when publishing.
        self._cleaner = Cleaner(Redactor())
        self._accepted_lines: dict[str, JsonObject] = {}  # The accepted files' lines, by id.
        self._accepted_writes: dict[str, Original] = {}  # The first accepted part of each write, by uid.

    def read(self, files: Iterable[tuple[str, bytes | None]]) -> None:
        """Check each file on its own. This needs no lock."""
        for name, content in files:
            try:
                self.accepted[name] = self._parse_and_check(name, content)
            except Invalid as problem:
                self.waiting[name] = str(problem)

    def _parse_and_check(self, name: str, content: bytes | None) -> Original:
        if content is None:
            raise Invalid(f"it is larger than {LARGEST_FILE // 1024**2} MiB, or is not a file that this clone has")
        write, _ = file_format.parse(name, content)
        checking.check(write)
        checking.clean(write, self._cleaner)
        acceptable_from = write.date - clock.TOLERANCE
        if acceptable_from > times.now():
            self.retry_at = min(acceptable_from, self.retry_at or acceptable_from)
            raise Invalid(f"it is dated {self.memory.zone.day(write.date)}, which is ahead of this machine's clock")
        return write

    def check_against_memory(self) -> None:
        """Set aside each file that does not fit the stored records and the other accepted files.

        Other files may depend on one that is set aside, so the check repeats until a round sets none aside.
        """
        self._choice = Choice(self.memory.snapshot())  # Used here only for look-ups, not to choose what to publish.
        self._outgoing = Outgoing(self.memory, self._choice)
        self._ids = self._choice.ids
        has_changed = True
        while has_changed:
            has_changed = False
            self._accepted_lines = {}
            self._accepted_writes = {}
            self._file_counts = Counter(write.uid for write in self.accepted.values())
            in_order = sorted(self.accepted.items(), key=_file_order)
            for _, write in in_order:
                self._accepted_writes.setdefault(write.uid, write)
                for line in write.lines.values():
                    self._accepted_lines.setdefault(line["id"], line)
            for name, write in in_order:
                try:
                    self._check_write(write)
                except Invalid as problem:
                    self._set_aside(name, str(problem))
                    has_changed = True

    def _set_aside(self, name: str, reason: str) -> None:
        """Move a file to `waiting`, and forget its lines.

        A second file of the same write may have the same lines. In that case no line is forgotten here: the next round
        of `check_against_memory` collects the lines afresh from the files that are left.
        """
        self.waiting[name] = reason
        write = self.accepted.pop(name)
        has_second_file = self._file_counts[write.uid] > 1
        if not has_second_file:
            for line in write.lines.values():
                self._accepted_lines.pop(line["id"], None)

    def new_writes(self) -> list[Original]:
        """Return the accepted records that this copy lacks, grouped into writes, oldest first."""
        writes: dict[str, Original] = {}
        for permanent_id, line in self._accepted_lines.items():
            if self._stored_line(permanent_id) is None:
                uid, place = originals.split(permanent_id)
                header = self._accepted_writes[uid]
                write = writes.setdefault(uid, Original(uid, header.date, header.size, header.about))
                write.lines[place] = line
        return list(writes.values())

    def _stored_line(self, permanent_id: str) -> JsonObject | None:
        id = self._ids.find(permanent_id)
        return None if id is None else self._choice.originals.line(id)

    def _team_line(self, permanent_id: str) -> JsonObject | None:
        """Return a record that is in an accepted file or is shared already, or else None.

        A record that is private to this copy gives None too, since no file may point at one.
        """
        if permanent_id in self._accepted_lines:
            return self._accepted_lines[permanent_id]
        id = self._ids.find(permanent_id)
        return self._stored_line(permanent_id) if id is not None and id in self._choice.shared else None

    def _known_write(self, uid: str) -> Original | None:
        """Return the write with this uid, from the memory or else from an accepted file, for its date and size."""
        stored = self._ids.write(uid)
        return Original.empty(stored) if stored else self._accepted_writes.get(uid)

    def _check_write(self, write: Original) -> None:
        known_write = self._known_write(write.uid)
        if known_write and known_write.size != write.size:
            raise Invalid(f"the size that it gives for the write {write.uid} differs from the known size")
        definition_keys = {}  # The key of each definition that this write gives a spec, by its permanent id.
        for line in write.lines.values():
            self._check_agrees(line)
            # Each `holder[name]` is a record's id. The holder is the line, or one of its attributes.
            for holder, name in originals.references(line):
                is_corrected_id = line["record"] == "correction" and name in ("target", "through")
                if not is_corrected_id:  # `_check_correction` checks a correction's "target" and "through".
                    self._check_pointer(write, line, name, holder[name])
            if line["record"] == "correction":
                self._check_correction(write, line)
            if line.get("predicate") == "_spec":  # This fact holds the JSON of a definition.
                definition_keys[line["subject"]] = self._require_team_line(write, line["subject"])["key"]
        checking.check_definitions(write, definition_keys)

    def _check_agrees(self, line: JsonObject) -> None:
        """Refuse a line that contradicts what the memory or an earlier file has for the same record.

        A record may come in several files, which may differ only in what was erased or masked.
        """
        if self._stored_line(line["id"]) is None:
            known_line = self._accepted_lines.get(line["id"], line)
        else:
            known_line = self._outgoing.as_published(self._ids.local(line["id"]))
        for name in _COMPARED_FIELDS:
            if name == "value" and line.get("kind") == "ref":
                continue  # One file may point at a twin, and another at the earlier record that the twin duplicates.
            if name not in line or name not in known_line or line[name] == known_line[name]:
                continue
            both_values = f"{line[name]} {known_line[name]}"
            is_masked = "[redacted" in both_values
            is_erased_key = name == "key" and ERASED_KEY_PREFIX in both_values
            if not is_masked and not is_erased_key:
                raise Invalid(f"its version of {line['id']} differs from the one that is known already")

    def _require_team_line(self, write: Original, permanent_id: str) -> JsonObject:
        """Return the record that a write points at. Refuse the write if that record is missing or comes later."""
        line = self._team_line(permanent_id)
        if line is None:
            raise Invalid(f"it needs {permanent_id}, which has not arrived")
        self._check_earlier(write, permanent_id)
        return line

    def _check_earlier(self, write: Original, permanent_id: str) -> None:
        """Refuse a write that points at a record which would be stored after it."""
        uid, _ = originals.split(permanent_id)
        if uid == write.uid:
            return
        stored_write = self._ids.write(write.uid)
        stored_target = self._ids.write(uid)
        if stored_write and stored_target:
            is_earlier = stored_target.id < stored_write.id
        elif stored_target:
            is_earlier = True  # A merge places a new write after the stored ones that it points at.
        else:
            arrived_target = self._accepted_writes[uid]
            is_earlier = (arrived_target.date, uid) < (write.date, write.uid)
        if not is_earlier:
            raise Invalid(f"it points at {permanent_id}, which was recorded after it")

    def _check_pointer(self, write: Original, line: JsonObject, name: str, permanent_id: str) -> None:
        """Refuse a line whose field `name` points at a record that is missing or of the wrong kind."""
        target = self._require_team_line(write, permanent_id)
        if not _may_point_at(line, name, target):
            raise Invalid(f"its {name} {permanent_id} is the wrong kind of record")

    def _check_correction(self, write: Original, line: JsonObject) -> None:
        """Refuse a correction of records that the team lacks, or that come later.

        A correction covers the ids from its "target" to its "through". For a single record, the two are the same.
        """
        if not _may_precede(line["through"], line["id"]):
            raise Invalid(f"{line['id']} corrects a later record")
        if not originals.names_a_range(line):
            self._require_team_line(write, line["target"])
            return
        uid, first = originals.split(line["target"])
        _, last = originals.split(line["through"])
        target_write = self._known_write(uid)
        team_places = self._team_places(uid)
        names_the_write_itself = last == 0  # Place 0 is the write's own row, with its agent, session and branch.
        covers_a_team_record = any(names_the_write_itself or first <= place <= last for place in team_places)
        if target_write is None or last > target_write.size or not covers_a_team_record:
            raise Invalid(f"it needs the write {uid}, which has not arrived")
        self._check_earlier(write, line["target"])
        # A teammate's tombstone must not erase a private record. A tombstone that is stored already is not checked: it
        # may be this copy's own, and those may cover private records.
        is_new_tombstone = originals.is_tombstone(line) and self._stored_line(line["id"]) is None
        if is_new_tombstone and (stored := self._ids.write(uid)):
            covered_ids = merging.record_ids(self.memory.db, stored.id + first, stored.id + last)
            covered_places = {id - stored.id for id in covered_ids}  # A local id is the write's id plus the place.
            if not covered_places <= team_places:
                raise Invalid("it would erase a record that is private to this copy")

    def _team_places(self, uid: str) -> set[int]:
        """Return the places of a write's records that are shared already, or are in an accepted file."""
        places = set(self._choice.shared.places(uid))
        for write in self.accepted.values():
            if write.uid == uid:
                places.update(write.lines)
        return places

    def note_taken(self) -> None:
        """Record the accepted files as taken in, so that no later sync reads them again."""
        for name, write in self.accepted.items():
            sharing.add_file(self.memory.db, name, write.uid, write.lines)


def _file_order(name_and_write: tuple[str, Original]) -> tuple[int, str, str]:
    name, write = name_and_write
    return write.date, write.uid, name


def _may_precede(permanent_id: str, other: str) -> bool:
    """Whether the first record comes before the other in one write, or the two are in different writes.

    The order of different writes is left to `Intake._check_earlier`.
    """
    uid, place = originals.split(permanent_id)
    other_uid, other_place = originals.split(other)
    return uid != other_uid or place < other_place


def _may_point_at(line: JsonObject, name: str, target: JsonObject) -> bool:
    """Whether the line's field `name` may point at the target."""
    if target["record"] != "node":
        return False
    is_later_version = "amends" in target
    if name == "amendment":  # In a link or correction that an amendment made, this names the event's new version.
        return is_later_version
    if is_later_version:  # All other fields point at an event's first version.
        return False
    if name == "actor":
        return bool(target["is_entity"])
    if name in ("event", "amends") and target["is_entity"]:
        return False
    if name == "amends":
        return _may_precede(line["amends"], line["id"]) and _is_version_of(line, target)
    return True


def _is_version_of(version: JsonObject, first: JsonObject) -> bool:
    """Whether an amendment has the key and type of its event's first version. What was erased or masked may differ."""
    is_key_hidden = any(ERASED_KEY_PREFIX in key or "[redacted" in key for key in (version["key"], first["key"]))
    is_type_erased = any(type.startswith("erased-") for type in (version["type"], first["type"]))
    keys_agree = is_key_hidden or fold(version["key"]) == fold(first["key"])
    types_agree = is_type_erased or fold(version["type"]) == fold(first["type"])
    return keys_agree and types_agree
