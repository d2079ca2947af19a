"""Reads the entries in force that a brief chooses from. Of a large memory it reads only the newest of each type.

The "index" is the part of the brief that only names entries.
"""

from __future__ import annotations

from itertools import zip_longest

from project_memory.brief.sources import Source
from project_memory.learning.lessons import standing
from project_memory.model.keys import split_id
from project_memory.model.records import Node
from project_memory.model.vocabulary import ENTRY_TYPES
from project_memory.sessions.lookups import most_looked_up
from project_memory.sessions.scratch import Scratch
from project_memory.store import refs
from project_memory.store.questions import briefing as questions
from project_memory.store.questions.lessons import text_attribute

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    Item = TypeVar("Item")

# No more entries are read than the index could name. A name takes about 12 bytes or more, and a large index gets only
# two thirds of the brief's budget. So the index has room for at most one name for each 18 bytes of the budget.
_BUDGET_PER_ENTRY = 18
_MOST_LOOKED_UP = 40
_BRANCH_WIDTH = 60


class Inventory:
    """The entries that one brief can choose from.

    `entries` has those that were read, by type and newest first. `counts` has how many each type has in all. Both leave
    out what the agent already knows, and the lessons that are held for review.
    """

    def __init__(self, source: Source, budget: int) -> None:
        snapshot = source.snapshot
        self.source = source
        self.snapshot = snapshot
        # `event_types` and `event_counts` cover every type of event, not only entries, and name each type by its id.
        self.event_types = questions.event_types_in_use(snapshot)
        self.event_counts = questions.counts_in_force(snapshot, self.event_types)
        self.counts: dict[str, int] = {}
        for type in ENTRY_TYPES:
            if count := self.event_counts.get(snapshot.terms.find(type)):
                self.counts[type] = count

        read_limit = budget // _BUDGET_PER_ENTRY
        # The most looked-up entries are needed only if the index may have to leave some entries out. Long names can
        # fill the index well before it has `read_limit` entries, so the count is compared with half of that.
        index_may_overflow = sum(self.counts.values()) > read_limit // 2
        self.looked_up = self._most_looked_up() if index_may_overflow else []
        pinned = questions.pinned_in_force(snapshot)
        candidates = [*self._newest(read_limit), *pinned, *self.looked_up]
        entries_by_id = {entry.id: entry for entry in candidates if entry.is_entry}

        source.checker.read_ahead(list(entries_by_id))  # Loads the entries' citations in bulk, for `index_marks`.
        lesson_ids = [id for id, entry in entries_by_id.items() if snapshot.terms[entry.type] == "lesson"]
        self.trusts = {trust.entry_id: trust for trust in standing.ranked_trusts(source.memory, snapshot, lesson_ids)}

        self.entries: dict[str, list[Node]] = {type: [] for type in self.counts}
        for entry in _newest_first(list(entries_by_id.values())):
            if self.may_be_shown(entry):
                self.entries[snapshot.terms[entry.type]].append(entry)
            else:
                self.counts[snapshot.terms[entry.type]] -= 1
        self.pinned = [event for event in pinned if self.may_be_shown(event)]

    def may_be_shown(self, event: Node) -> bool:
        is_held_lesson = event.id in self.trusts and self.trusts[event.id].is_held
        return not (is_held_lesson or self.source.is_known_already(event))

    def of(self, *types: str) -> list[Node]:
        """The entries of these types, newest first."""
        entries = []
        for type in types:
            entries += self.entries.get(type, [])
        return _newest_first(entries)

    def index_marks(self, entry: Node) -> list[str]:
        """The marks that stand before an entry's name in the index: who said it, and any reason to doubt it."""
        marks = [*self.source.items.origin_marks(entry), *self.source.marks(entry)]
        trust = self.trusts.get(entry.id)
        if trust and not trust.is_offered:  # The lesson is unproven or failing.
            marks += trust.marks
        if self.snapshot.terms[entry.type] == "handoff":
            branch = text_attribute(self.snapshot, entry, "branch")
            if branch:
                marks.append(f"on {branch[:_BRANCH_WIDTH]}")
        return marks

    def _newest(self, total: int) -> list[Node]:
        """Return the newest entries, about `total` in all.

        Each type gets an equal share. If a type has too few entries to fill its share, the other types get the rest.
        """
        entries: list[Node] = []
        smallest_first = sorted(self.counts, key=lambda type: self.counts[type])
        for types_done, type in enumerate(smallest_first):
            types_left = len(smallest_first) - types_done
            share = max((total - len(entries)) // types_left, 1)
            # With a limit above the count, SQLite would go on to search through all the entries that have ended.
            limit = min(share, self.counts[type])
            entries += questions.newest_in_force(self.snapshot, self.snapshot.terms.find(type), limit)
        return entries

    def _most_looked_up(self) -> list[Node]:
        """The present versions of the records that were looked up most often, if they are still in force."""
        snapshot = self.snapshot
        logged_ids = most_looked_up(Scratch(self.source.memory.location), _MOST_LOOKED_UP)
        well_formed_ids = [id for id in logged_ids if split_id(id)]
        records = [refs.find(snapshot, id) for id in well_formed_ids]
        nodes = [snapshot.node(record.root) for record in records if isinstance(record, Node)]
        return [node for node in nodes if node.at <= snapshot.as_of and snapshot.status_of(node) == "current"]


def _newest_first(entries: list[Node]) -> list[Node]:
    return sorted(entries, key=lambda entry: (entry.at, entry.id), reverse=True)


def interleaved(*lists: list[Item]) -> list[Item]:
    """The first item of each list, then the second of each, and so on."""
    items: list[Item] = []
    for row in zip_longest(*lists):
        items += [item for item in row if item is not None]
    return items
