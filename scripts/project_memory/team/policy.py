"""Chooses the records to publish.

A record's "needs" are the records that it points at. It is published only if they are, so choosing a record tries to
choose its needs, recursively. A node's "parts" are its later versions, its facts and its links. To "bring" a node is to
choose it for the sake of something else, although it is not in the writes that are being published.

A record is of a "private kind" if it stays private unless `share` names it. All other records are of a "shared kind".

A record's "line" is the JSON object that stands for it in a team file. Lines refer to records by permanent ids, which
`Choice.ids` converts to this copy's own ids.
"""

from __future__ import annotations

from collections.abc import Iterable

from project_memory.model.records import Correction, Link, Node, Write
from project_memory.model.text import fold
from project_memory.model.vocabulary import MEMORY, NAME, PERSON, RESOLVES, SUPERSEDES
from project_memory.store import merges, sharing
from project_memory.store.definitions import high_volume_types
from project_memory.store.questions import merging
from project_memory.store.snapshot import Snapshot
from project_memory.sync import originals
from project_memory.sync.originals import Originals

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

PRIVATE_TYPES = ("preference", "handoff", "message", "learned_skill", "skill_change")
SESSION_PREDICATES = ("session", "proven_in", "confirmed_in")  # Their values are the ids of sessions.


class Choice:
    """The records that one command is to publish. The `add_` methods fill `chosen_ids`.

    If a record cannot be published because one of its needs is private, `blockers` maps the record to that need.

    With `brings_along`, a record brings any unshared records of a shared kind that it needs. Without it, only an actor,
    the project or an accepted lesson is brought, so nothing from before sharing began is published unasked.
    """

    def __init__(self, snapshot: Snapshot, *, brings_along: bool = False) -> None:
        self.snapshot = snapshot
        self.originals = Originals(snapshot)
        self.ids = self.originals.ids
        self.shared = sharing.SharedRecords(snapshot.db)  # The records that are in a team file already.
        self.chosen_ids: set[int] = set()
        self.blockers: dict[int, int] = {}
        self._brings_along = brings_along
        self._private_writes = sharing.marked(snapshot.db, sharing.PRIVATE)
        self._private_types = [*snapshot.terms.find_all(PRIVATE_TYPES), *high_volume_types(snapshot)]
        self._second_project_ids = self._records_of_a_second_project()
        self._candidate_ids: set[int] = set()  # The records of the writes that are being published.
        self._ids_allowed_despite_kind: set[int] = set()  # The records that were named or brought.
        self._ids_in_progress: set[int] = set()  # The records whose needs are being chosen. Needs may form a circle.
        self._nodes_awaiting_parts: list[int] = []  # The work list of `_add_parts`.

    def _records_of_a_second_project(self) -> set[int]:
        """Return the records with which this copy set up its own project, if the team has the project already.

        Someone who had a memory before joining the team has such records. They are never published, since they would
        give the team's project a new name and owner.
        """
        project = self.snapshot.project()
        if not project:
            return set()
        project_ids = [project.id, *merges.twins_of(self.snapshot.db, project.id)]
        unshared_ids = [id for id in project_ids if id not in self.shared]
        if unshared_ids == project_ids:  # The team has no project yet.
            return set()
        record_ids: set[int] = set()
        for unshared_id in unshared_ids:
            write = self.ids.write_of(unshared_id)
            project_records = [*project_ids, *merging.parts_of(self.snapshot.db, project.id)]
            record_ids.update(id for id in project_records if write.id < id <= write.last)
        return record_ids

    def add_writes(self, writes: Iterable[Write]) -> None:
        """Choose the records of these writes that are of a shared kind."""
        ids = []
        for write in writes:
            if write.uid not in self._private_writes:
                ids += merging.ids_without_bulk(self.snapshot.db, write.id, write.last, self._private_types)
        self._candidate_ids.update(ids)
        for run in sharing.runs(ids):  # For speed, read the lines of each range of consecutive ids together.
            self.originals.read_ahead(run)
        for id in ids:
            self._choose(id)
        self._add_parts()

    def add_named(self, id: int) -> None:
        """Choose a record that `share` names, even if it is of a private kind. For a node, choose its parts too."""
        record = self.snapshot.record(id)
        id = record.root if isinstance(record, Node) else id
        write = self.ids.write_of(id)
        self._ids_allowed_despite_kind.add(id)
        if isinstance(record, Node):
            # Only the parts from the node's own write are allowed. A part added later with --private stays private.
            self._ids_allowed_despite_kind.update(
                part for part in merging.parts_of(self.snapshot.db, id) if part <= write.last
            )
            self._nodes_awaiting_parts.append(id)
        self._choose(id)
        self._add_parts()

    def add_version(self, id: int) -> None:
        """Choose one version of an event, even if it was written with --private."""
        self._ids_allowed_despite_kind.add(id)
        self._choose(id)

    def add_project(self) -> None:
        """Choose the project and its owner, without which no other copy can be built."""
        if project := self.snapshot.project():
            self._bring(project.id)
            self._add_parts()

    def is_published(self, id: int) -> bool:
        return id in self.chosen_ids or id in self.shared

    def stand_in(self, id: int, *, before: int) -> int | None:
        """Return the id by which a published line can refer to the record `id`, or None if there is none.

        That is `id` itself if the record is published. Otherwise it is a published twin with an id below `before`.
        A twin is a record from another copy that says the same.
        """
        if self.is_published(id):
            return id
        first_of_twins = merges.earlier_twin_or_self(self.snapshot.db, id)
        for twin in (first_of_twins, *merges.twins_of(self.snapshot.db, first_of_twins)):
            if twin < before and self.is_published(twin):
                return twin
        return None

    def is_private_kind(self, id: int) -> bool:
        """Whether a record stays private unless `share` names it."""
        line = self._line(id)
        if self.ids.write_of(id).uid in self._private_writes or line["record"] == "observation":
            return True
        if line["record"] != "node" or "amends" in line:
            return False  # A part or a correction is judged through its needs.
        if self.snapshot.terms.find(line["type"]) in self._private_types:
            return True
        return line["type"] == "lesson" and not self._is_backed_by_a_person(id)

    def _is_backed_by_a_person(self, lesson: int) -> bool:
        versions = merging.versions_of(self.snapshot, lesson)
        return any(self.snapshot.is_backed_by_a_person(version) for version in versions)

    def _line(self, id: int) -> JsonObject:
        line = self.originals.line(id)
        assert line is not None
        return line

    def _choose(self, id: int) -> bool:
        """Choose a record together with its needs, if it may be published.

        Return whether it is, or will be, published.
        """
        if self.is_published(id) or id in self._ids_in_progress:
            return True
        if id in self._second_project_ids:
            return False
        line = self._line(id)
        if fold(line.get("predicate", "")) in SESSION_PREDICATES and line.get("kind") == "text":
            return False  # The value is the id of a session, which stays on this machine.
        if id not in self._ids_allowed_despite_kind and self.is_private_kind(id):
            return False
        if originals.names_a_range(line) and not self._covers_something_published(line):
            return False
        self._ids_in_progress.add(id)
        blocker = None
        for need in self._needs(line):
            if not self._choose_need(need, id, line):
                blocker = need
                break
        self._ids_in_progress.remove(id)
        if blocker is None:
            self.chosen_ids.add(id)
        else:
            self.blockers[id] = blocker
        return blocker is None

    def _covers_something_published(self, line: JsonObject) -> bool:
        """Whether any record in a correction's range, from "target" to "through", is shared or chosen."""
        first = self.ids.local(line["target"])
        last = self.ids.local(line["through"])
        write = self.ids.write_of(first)
        if first == last == write.id:  # The line erases a field of the write itself, which concerns all of its records.
            last = write.last
        # A record's "place" is its position in its write: its id minus the write's id.
        shared_ids = (write.id + place for place in self.shared.places(write.uid))
        is_shared = any(first <= id <= last for id in shared_ids)
        return is_shared or not self.chosen_ids.isdisjoint(range(first, last + 1))

    def _needs(self, line: JsonObject) -> list[int]:
        """Return the ids of the records that must be published for this line to be.

        The actor comes last, so that no actor is published for a record that then stays private.
        """
        # The two ends of a range are not needs, since a range may include private records.
        skipped = ("actor", "target", "through") if originals.names_a_range(line) else ("actor",)
        needs = [self.ids.local(holder[name]) for holder, name in originals.references(line) if name not in skipped]
        # An amendment repeats what earlier amendments said, so it needs them too, or it would give private ones away.
        # "seen" lists the earlier changes to the same event.
        if "amends" in line:
            for permanent_id in line["seen"]:
                seen_id = self.ids.find(permanent_id)
                if seen_id is None:
                    continue
                seen_line = self.originals.line(seen_id) or {}
                if "amends" in seen_line and not merging.is_void(self.snapshot.db, seen_id):
                    needs.append(seen_id)
        return [*needs, self.ids.local(line["actor"])]

    def _choose_need(self, need: int, needed_by: int, line: JsonObject) -> bool:
        """Choose a need of the record that has the id `needed_by` and this line. Return whether the need is met."""
        if need in self._ids_in_progress or self.stand_in(need, before=needed_by):
            return True
        is_actor = self.ids.local(line["actor"]) == need
        if self._is_always_shared(need, is_actor=is_actor):
            return self._bring(need, with_parts=self._brings_along)
        if need in self._candidate_ids or need in self._ids_allowed_despite_kind:
            return self._choose(need)
        is_accepted_lesson = self._line(need).get("type") == "lesson" and self._is_acceptance(line)
        may_bring = is_accepted_lesson or (self._brings_along and line["record"] != "correction")
        if may_bring and self._choose(need):
            self._nodes_awaiting_parts.append(need)
            return True
        return False

    def _is_acceptance(self, line: JsonObject) -> bool:
        """Whether the line confirms its target. A confirmation with a "field" only settles a conflict."""
        return line.get("act") == "confirm" and "field" not in line

    def _is_always_shared(self, id: int, *, is_actor: bool) -> bool:
        """Whether a node is brought whenever it is needed: the project, its owner, this copy's person, and most actors.

        `is_actor` says that the node is needed as the actor of a record. Such a node is brought unless it is of a
        private kind. An agent or a system that created its own record is brought in any case.
        """
        type = self.snapshot.type_of(id)
        if type == MEMORY or id in (self.snapshot.owner(), self.snapshot.me()):
            return True
        line = self._line(id)
        is_its_own_actor = line["actor"] == line["id"]  # An agent is, since its first write creates it.
        if is_its_own_actor and type != PERSON:
            return True
        return is_actor and not self.is_private_kind(id)

    def _bring(self, id: int, *, with_parts: bool = True) -> bool:
        """Choose a node whatever its kind, and the fact that first named it. Return whether the node is published."""
        self._ids_allowed_despite_kind.add(id)
        if not self._choose(id):
            return False
        if with_parts:
            self._nodes_awaiting_parts.append(id)
        for part in merging.parts_of(self.snapshot.db, id):
            is_in_first_write = part <= self.ids.write_of(id).last
            if is_in_first_write and self._line(part).get("predicate") == self.snapshot.terms[NAME]:
                self._ids_allowed_despite_kind.add(part)
                self._choose(part)
        return True

    def _add_parts(self) -> None:
        """Choose the parts of the nodes that were named or brought, the links to them, and then the corrections."""
        while self._nodes_awaiting_parts:
            root = self._nodes_awaiting_parts.pop()
            if not self.is_published(root):
                continue
            link_ids = self._links_to_publish_with(root)
            for part in [*merging.parts_of(self.snapshot.db, root), *link_ids]:
                self._choose(part)
        # Search for corrections only if older records may have been chosen. A correction of a record in the writes
        # that are being published is itself in those writes.
        if self._brings_along or not self.chosen_ids.issubset(self._candidate_ids):
            self._add_corrections()

    def _links_to_publish_with(self, root: int) -> list[int]:
        """Return the ids of the links to a node that end it, or that come from a published event."""
        # The test of the predicate is always true. It lets SQLite use the index that starts with the predicate.
        links = self.snapshot.select(Link, "r.predicate IN (SELECT id FROM terms) AND r.target = ?", root)
        return [link.id for link in links if link.predicate in (SUPERSEDES, RESOLVES) or self.is_published(link.event)]

    def _add_corrections(self) -> None:
        """Choose the corrections of the chosen records."""
        first_chosen_id = min(self.chosen_ids, default=0)
        for correction in self.snapshot.select(Correction, "r.id > ? ORDER BY r.id", first_chosen_id):
            corrected_ids = range(correction.target, correction.through + 1)
            if not self.chosen_ids.isdisjoint(corrected_ids):
                self._choose(correction.id)
