"""Adds marks to the records that a command shows.

A mark is a short remark on a record: that its cited code has changed, that it comes from an unmerged branch, or that it
is in conflict with a teammate's change.
"""

from __future__ import annotations

from collections.abc import Iterable

from project_memory.branches.labels import Branches
from project_memory.citations.checker import Checker
from project_memory.model.records import Node
from project_memory.model.text import one_line
from project_memory.model.vocabulary import ENTRY_TYPES
from project_memory.store import refs
from project_memory.store.memory import Memory
from project_memory.store.questions.conflicts import details_by_node
from project_memory.store.snapshot import Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject


def add_marks(memory: Memory, snapshot: Snapshot, records: Iterable[JsonObject]) -> None:
    """Add the field `marks` to these JSON records in place, and `citations` to those that are entries.

    Each record must have an `id` and a `type`.
    """
    checker = Checker(memory, snapshot)
    branches = Branches(memory).catch_up()
    conflicts_by_root = details_by_node(snapshot)
    for record in records:
        is_entry = record["type"] in ENTRY_TYPES
        # Records other than entries are marked only for conflicts, so skip them if the memory has no conflicts.
        if not is_entry and not conflicts_by_root:
            continue
        node = refs.find(snapshot, record["id"])
        if not isinstance(node, Node):
            continue
        if node.root in conflicts_by_root:
            record["marks"] = [*record.get("marks", []), *_conflict_marks(conflicts_by_root[node.root])]
        if is_entry:
            report = checker.report(node)
            record["citations"] = [
                {"path": place.path, "first": place.first, "last": place.last, "state": place.state}
                for place in report.places
            ]
            record["marks"] = [*record.get("marks", []), *branches.marks(snapshot, node), *report.marks]
    checker.save()  # Caches where the cited lines were found.


def _conflict_marks(details: list[str]) -> list[str]:
    return [f"in CONFLICT: {detail}" for detail in details]


def notes_on_marks(memory: Memory, snapshot: Snapshot, keys: Iterable[str]) -> list[str]:
    """Return a line for each of these entries that has marks, to be printed under a table."""
    checker = Checker(memory, snapshot)
    branches = Branches(memory).catch_up()
    conflicts_by_root = details_by_node(snapshot)
    notes = []
    for key in dict.fromkeys(keys):
        entry = snapshot.node_with_key(key)
        if entry is None:
            continue
        marks = _conflict_marks(conflicts_by_root.get(entry.root, []))
        marks += branches.marks(snapshot, entry)
        marks += checker.report(entry).marks
        if marks:
            notes.append(one_line(f"{key}: {', '.join(marks)}"))
    checker.save()
    return notes
