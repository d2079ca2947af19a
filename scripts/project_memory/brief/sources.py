"""The memories from which hooks take records to show: the project's, and the personal one that all projects read."""

from __future__ import annotations

import sqlite3
from collections.abc import Sequence

from project_memory.branches.labels import Branches
from project_memory.brief.items import USUAL_WIDTH, Items
from project_memory.citations.checker import HOOK, Checker
from project_memory.learning.lessons.standing import scope_marks
from project_memory.model.errors import Failure
from project_memory.model.records import Node
from project_memory.recall.instructions import InstructionFiles
from project_memory.sessions.scratch import shown_id
from project_memory.store.location import personal_location
from project_memory.store.memory import Memory
from project_memory.store.snapshot import Snapshot

_PERSONAL_LOCK_TIMEOUT_SECONDS = 0.1


def _conflicts_in(snapshot: Snapshot) -> dict[int, list[str]]:
    """Return descriptions of the conflicts that merges with teammates have left, by the id of the node concerned."""
    if not snapshot.has_merged:
        return {}
    from project_memory.store.questions.conflicts import details_by_node  # Imported late, as only teams need it.

    return details_by_node(snapshot)


class Source:
    """One memory as a hook sees it: which records to leave out, and how to word the others.

    `host` is the name of the agent's host, if it is known. `asker` is HOOK or BRIEF, and limits the work that may go
    into checking citations and branches: only the brief may start Git.
    """

    def __init__(self, memory: Memory, snapshot: Snapshot, host: str = "", asker: str = HOOK) -> None:
        self.memory = memory
        self.snapshot = snapshot
        self.items = Items(snapshot)
        self.conflicts = _conflicts_in(snapshot)
        self.checker = Checker(memory, snapshot, asker)
        self.branches = Branches(memory)
        if asker != HOOK:
            self.branches.catch_up()
        self._instructions = InstructionFiles(memory.location, host)

    def shown_id(self, node: Node) -> str:
        """The id by which an agent's context remembers that it has been shown this record."""
        return shown_id(node.id)

    def is_known_already(self, node: Node) -> bool:
        """Whether to leave the record out: the host loads it from a file already, or it is a teammate's preference."""
        return self._instructions.is_loaded(node) or self._is_a_teammates_preference(node)

    def _is_a_teammates_preference(self, node: Node) -> bool:
        snapshot = self.snapshot
        if not snapshot.has_merged or snapshot.terms[node.type] != "preference":
            return False
        return snapshot.exact_node(node.root).actor != self.items.me

    def marks(self, node: Node) -> list[str]:
        """Return the warnings that go with a record wherever it is shown or named, such as "in CONFLICT"."""
        marks = ["in CONFLICT"] if node.root in self.conflicts else []
        # An imported note may have been deleted from its file since. That does not matter if a person backs the note.
        if self._instructions.was_deleted(node) and not self.snapshot.is_backed_by_a_person(node):
            marks.append("since DELETED there")  # "There" is the file in the mark before it, "imported from FILE".
        marks += self.branches.marks(self.snapshot, node)
        marks += self.checker.report(node).marks
        return marks

    def line(self, node: Node, marks: Sequence[str] = (), *, width: int = USUAL_WIDTH) -> str:
        """The record as one line of text, with its usual marks and the extra `marks`."""
        return self.items.line(node, [*self.marks(node), *marks, *scope_marks(self.snapshot, node)], width=width)


class PersonalSource(Source):
    """The person's own memory, beside the project's."""

    def __init__(self, memory: Memory, project: Snapshot) -> None:
        super().__init__(memory, memory.snapshot())
        self._project = project

    def shown_id(self, node: Node) -> str:
        return shown_id(node.id, is_personal=True)

    def is_known_already(self, node: Node) -> bool:
        """Whether to leave the record out: it is not an entry, or the project has the same entry in force."""
        if not node.is_entry:
            return True
        in_project = self._project.node_with_key(node.key)
        return in_project is not None and in_project.text == node.text and not self._project.ending(in_project.root)

    def marks(self, node: Node) -> list[str]:
        return ["personal"]


class Sources:
    """The project's source and the personal one. Entering a `with` block opens the personal memory.

    If the personal memory cannot be read, the brief gets a notice, and the project's records are shown as usual.
    """

    def __init__(self, memory: Memory, snapshot: Snapshot, host: str = "", asker: str = HOOK) -> None:
        self.project = Source(memory, snapshot, host, asker)
        self.personal: PersonalSource | None = None

    @property
    def all(self) -> list[Source]:
        return [self.project, self.personal] if self.personal else [self.project]

    def __enter__(self) -> Sources:
        project_memory = self.project.memory
        location = personal_location()
        is_another_memory = location.exists and location.path != project_memory.location.path
        if is_another_memory and not self.project.snapshot.is_dated:  # A brief of a past date has only the project's.
            try:
                memory = Memory(location, tz=project_memory.zone.name, lock_timeout=_PERSONAL_LOCK_TIMEOUT_SECONDS)
                self.personal = PersonalSource(memory, self.project.snapshot)
            except (sqlite3.Error, Failure):
                project_memory.notices.append(f"the personal memory at {location.path} could not be read")
        return self

    def __exit__(self, *_: object) -> None:
        self.project.checker.save()
        if self.personal:
            self.personal.memory.db.close()
