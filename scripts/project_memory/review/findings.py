"""The classes that the parts of `review` share.

A finder is a function that is given a `Survey`, and gives a `Finding` for each record that waits for a person.
"""

from __future__ import annotations

from functools import cached_property

from project_memory.citations.checker import Checker
from project_memory.learning.lessons import standing
from project_memory.learning.lessons.standing import Trust
from project_memory.model.records import Node
from project_memory.model.vocabulary import FIRST_ENTRY, LAST_ENTRY
from project_memory.store.memory import Memory
from project_memory.store.snapshot import Snapshot

_LASTING_TYPES = ("decision", "convention", "preference", "lesson", "note")


class Finding:
    """A record that waits for a person.

    `id` is the record's id, `key` is what the person types to decide on it, and `detail` says why it waits.
    """

    def __init__(self, id: int, key: str, text: str, detail: str) -> None:
        self.id = id
        self.key = key
        self.text = text
        self.detail = detail

    @staticmethod
    def of(node: Node, detail: str) -> Finding:
        return Finding(node.id, node.key, node.text, detail)


class ReviewItem(Finding):
    """A finding as `review` lists it. `reason` says which finder gave it, and is a key of `reasons.REASONS`."""

    def __init__(self, id: int, key: str, text: str, detail: str, reason: str) -> None:
        super().__init__(id, key, text, detail)
        self.reason = reason


class Survey:
    """The memory under review, with cached lists that several finders need. `checker` checks cited code."""

    def __init__(self, memory: Memory, snapshot: Snapshot, checker: Checker | None = None) -> None:
        self.memory = memory
        self.snapshot = snapshot
        self.checker = checker or Checker(memory, snapshot)

    @cached_property
    def entries(self) -> list[Node]:
        """The entries in force, newest first."""
        entry_type_ids = range(FIRST_ENTRY, LAST_ENTRY + 1)
        return self.snapshot.events_in_force(entry_type_ids)

    @cached_property
    def lasting_entries(self) -> list[Node]:
        """The entries in force that are meant to stay true, newest first."""
        return [entry for entry in self.entries if self.snapshot.terms[entry.type] in _LASTING_TYPES]

    @cached_property
    def lessons(self) -> list[tuple[Node, Trust]]:
        """The lessons in force, each with how far it is trusted."""
        nodes = {entry.id: entry for entry in self.lasting_entries if self.snapshot.terms[entry.type] == "lesson"}
        trusts = standing.ranked_trusts(self.memory, self.snapshot, list(nodes))
        return [(nodes[trust.entry_id], trust) for trust in trusts]
