"""Makes the team files for records, leaving out what belongs to this machine or its sessions.

A line is one record as a JSON object, as its author wrote it. A line refers to other records by their permanent ids,
while a plain `id` in the code is a row number in this copy. A line that changes an event has a list "seen", with the
earlier changes to that event that its author knew of.

If a line refers to a private record that has a published twin, the file refers to the twin instead, as its "stand-in".
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from project_memory.model.keys import new_write_id
from project_memory.model.text import fold
from project_memory.store import merges
from project_memory.store.memory import Memory
from project_memory.store.questions import merging
from project_memory.sync import originals
from project_memory.sync.originals import Original
from project_memory.team import checking, file_format
from project_memory.team.policy import SESSION_PREDICATES, Choice
from project_memory.writing.cleaner import Cleaner
from project_memory.writing.redaction import Redactor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

_FULL_FILE = 4 * 1024 * 1024  # Once a file has this many characters, its write continues in a new file.


class File(NamedTuple):
    name: str
    content: bytes
    write: Original


class Outgoing:
    """Turns stored records into team files. It writes nothing to the working tree."""

    def __init__(self, memory: Memory, choice: Choice) -> None:
        self.choice = choice
        self.ids = choice.ids
        self.snapshot = choice.snapshot
        self._cleaner = _Scrubber(memory)
        self._labels: dict[str, str] = {}

    def files(self, ids: Iterable[int], *, again: bool = False) -> Iterator[File]:
        """Yield the files for these records.

        Pass `again` if the records were published before. Each file then gets a name that no other clone will choose.
        """
        for write in self._parts(ids):
            name, content = file_format.render(write, self._label, copy=new_write_id() if again else "")
            yield File(name, content, write)

    def _parts(self, ids: Iterable[int]) -> Iterator[Original]:
        """Group the records by write, and yield each group ready to publish.

        A very large write comes in several parts.
        """
        part = None
        size = 0
        for id in sorted(ids):
            write = self.ids.write_of(id)
            if part is None or part.uid != write.uid or size > _FULL_FILE:
                if part:
                    yield self._cleaned(part)
                part = Original.empty(write)
                part.about = {"agent": write.agent}  # A session or a branch means nothing in another clone.
                size = 0
            line = self._line_to_publish(id)
            place_in_write = id - write.id
            part.lines[place_in_write] = line
            size += len(str(line))
        if part:
            yield self._cleaned(part)

    def _cleaned(self, write: Original) -> Original:
        checking.clean(write, self._cleaner)
        return write

    def as_published(self, id: int) -> JsonObject:
        """Return one record's line as this copy would publish it."""
        (write,) = self._parts([id])
        (line,) = write.lines.values()
        return line

    def _line_to_publish(self, id: int) -> JsonObject:
        """Return a record's original line, with stand-ins put in, and without an absolute source or session ids."""
        line = originals.copy_of(self.choice.originals.line(id) or {})
        names_a_range = originals.names_a_range(line)  # A correction may cover the ids from "target" to "through".
        for holder, name in originals.references(line):  # Each `holder[name]` is a field that holds a permanent id.
            is_end_of_range = names_a_range and name in ("target", "through")
            if not is_end_of_range:  # The ends of a range never get a stand-in.
                pointed_at = self.ids.local(holder[name])
                stand_in = self.choice.stand_in(pointed_at, before=id)
                holder[name] = self.ids.permanent(stand_in or pointed_at)
        if "seen" in line:
            line["seen"] = [seen for seen in line["seen"] if self._may_be_listed_as_seen(seen)]
        if os.path.isabs(line.get("source", "")):
            relative = self._cleaner.text(line["source"])  # It starts with "./" if it is inside the project.
            line["source"] = relative.removeprefix("./") if relative.startswith("./") else os.path.basename(relative)
        attributes = [attribute for attribute in line.pop("attributes", ()) if not _names_a_session(attribute)]
        if attributes:
            line["attributes"] = attributes
        return line

    def _may_be_listed_as_seen(self, permanent_id: str) -> bool:
        """Whether a record is published, or is not in this copy at all.

        Any other record is private, and its id must not be given away.
        """
        id = self.ids.find(permanent_id)
        # `id` is None if this copy lacks the record's write. The line is None if it has the write but not this record.
        return id is None or self.choice.is_published(id) or self.choice.originals.line(id) is None

    def note_stand_ins(self, file: File) -> None:
        """Store a merge note for each line of the file that refers to a stand-in.

        Other copies see only the file, so they treat its line as what the author wrote. The note makes this copy do the
        same, although its stored row still refers to the private record.
        """
        for line in file.write.lines.values():
            id = self.ids.local(line["id"])
            original = self.choice.originals.line(id) or {}
            if _referenced_ids(line) != _referenced_ids(original):
                written = originals.changed_fields(line, self.choice.originals.as_stored(id))
                # The file's "seen" list lacks private ids, so the note keeps the original's whole list.
                written["seen"] = original.get("seen", [])
                merges.add(self.snapshot.db, id, merges.WRITTEN, detail=json.dumps(written))

    def _label(self, permanent_id: str) -> str:
        """Return the key to show beside a record's id.

        That is a node's own key, or for a fact or link the key of the node that it belongs to. It is empty for a
        private record and for a correction.
        """
        if permanent_id not in self._labels:
            id = self.ids.local(permanent_id)
            record = self.snapshot.record(id) if self.choice.is_published(id) else None
            key = merging.plain_key(self.snapshot, self.snapshot.subject_of(record)) if record else ""
            is_correction = record is not None and record.NOUN == "correction"
            self._labels[permanent_id] = "" if is_correction else self._cleaner.text(key)
        return self._labels[permanent_id]


def _referenced_ids(line: JsonObject) -> list[str]:
    return [holder[name] for holder, name in originals.references(line)]


def _names_a_session(attribute: JsonObject) -> bool:
    return fold(attribute["predicate"]) in SESSION_PREDICATES and attribute["kind"] == "text"


class _Scrubber(Cleaner):
    """A cleaner that writes the project's folder as `.` and the home folder as `~`.

    It always redacts secrets, even if the setting `redact` is off.
    """

    def __init__(self, memory: Memory) -> None:
        super().__init__(Redactor(memory.settings.text("redact.patterns")))
        location = memory.location
        home = os.path.expanduser("~")
        short_forms = {home: "~", os.path.realpath(home): "~", location.project or "": "."}
        if location.checkout:
            short_forms.update({location.checkout.main: ".", location.checkout.root: "."})
        # Leave out an empty path and the root folder, which would match everywhere.
        self._short_forms = {path: short for path, short in short_forms.items() if len(path) > len(os.sep)}
        longest_first = sorted(self._short_forms, key=len, reverse=True)
        any_folder = "|".join(re.escape(path) for path in longest_first)
        # Match only a whole path: /home/ana, but not that part of /srv/home/ana, /home/ana-b or /home/ana.old.
        self._path_pattern = re.compile(rf"(?<![\w.])(?:{any_folder})(?![\w-]|\.\w)")

    def text(self, text: str) -> str:
        return super().text(self._path_pattern.sub(lambda match: self._short_forms[match.group()], text))
