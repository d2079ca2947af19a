"""The index that ends the brief: the name of every entry in force, so that the agent knows what it can look up.

It has one line for each type. Names that have the same marks form a group, with the marks in brackets before it. The
names that do not fit are only counted:

    decision: use-postgres, round-half-even; [person:ana] no-cron-jobs; 40 more, most often on billing (list ...)
"""

from __future__ import annotations

from collections import Counter

from project_memory.brief.inventory import Inventory, interleaved
from project_memory.brief.items import inert
from project_memory.model.records import Node
from project_memory.model.text import clip, one_line, shell_word, size
from project_memory.recall.names import short_name_of, telling_words
from project_memory.store.questions.briefing import sample_in_force

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

HEADING = "## Index of all other entries. Before a task, read those that may bear on it: show NAME..."
_SEPARATOR = ", "
_SUBJECTS_NAMED = 4
_SUBJECT_WIDTH = 20
_SAMPLE_SIZE = 40  # About how many of a type's entries are read to find its commonest subjects.
_LEAST_USEFUL_TYPE = "milestone"  # Finished work bears least on new work, so these names are the first to be left out.


class Name:
    """An entry as the index prints it. Entries with the same `marks` are listed together."""

    def __init__(self, entry: Node, type: str, marks: list[str]) -> None:
        self.entry = entry
        self.type = type
        self.marks = one_line(", ".join(marks))
        self.text = inert(_quoted_if_odd(short_name_of(entry, type)))  # `inert` escapes tags such as `</x>`.
        self.size = size(self.text) + len(_SEPARATOR)


def _quoted_if_odd(name: str) -> str:
    """Quote a name that has a space, a bracket, a comma or the like, so that it cannot read as two names or a mark."""
    word = shell_word(name)
    if "," in name and word == name:  # A comma needs no quotes in a shell, but here it separates names.
        return f"'{name}'"
    return word


class Index:
    """Starts by listing every entry of the inventory. `take_out` and `fit` then shorten the list."""

    def __init__(self, inventory: Inventory, *, with_handoffs: bool) -> None:
        self.inventory = inventory
        # For each type, how many entries the index must name or count. These are the entries in force, except those
        # that a section of the brief shows in full.
        self.totals = dict(inventory.counts)
        if not with_handoffs:
            self.totals.pop("handoff", None)
        self._listed: dict[int, Node] = {}  # The entries that will be named, by id.
        for type in self.totals:
            self._listed.update((entry.id, entry) for entry in inventory.entries[type])
        self._cached_names: dict[int, Name] = {}
        self._cached_summaries: dict[str, str] = {}

    def _name(self, entry: Node) -> Name:
        """The entry's name. It is made on first use, since in a large memory most entries are never named."""
        if entry.id not in self._cached_names:
            type = self.inventory.snapshot.terms[entry.type]
            self._cached_names[entry.id] = Name(entry, type, self.inventory.index_marks(entry))
        return self._cached_names[entry.id]

    def size_of_name(self, entry: Node) -> int:
        """The bytes that the entry takes in the index, or 0 if it is not listed."""
        return self._name(entry).size if entry.id in self._listed else 0

    def take_out(self, entry: Node) -> None:
        """Stop naming and counting an entry, because a section shows it in full."""
        type = self.inventory.snapshot.terms[entry.type]
        self._listed.pop(entry.id, None)
        if type in self.totals:
            self.totals[type] -= 1

    @property
    def size(self) -> int:
        """In bytes, with a line break after each line."""
        return sum(size(line) + 1 for line in self.lines())

    def fit(self, room: int) -> None:
        """Leave out the names that are least worth their place until the index takes no more than `room`."""
        best_first = []
        size_of_names = 0
        for entry in self._by_worth():
            if size_of_names < room:
                best_first.append(entry)
                size_of_names += self._name(entry).size
            else:
                del self._listed[entry.id]
        # So far only the names were measured. The heading, marks and counts take room too. Dropping a name can change
        # those, so the whole index is measured again after each round.
        while best_first and self.size > room:
            self._drop_last(best_first, bytes_to_free=self.size - room)

    def _drop_last(self, best_first: list[Node], *, bytes_to_free: int) -> None:
        """Remove entries from the end of the list, and from the index, until their names have freed enough bytes."""
        while best_first and bytes_to_free > 0:
            entry = best_first.pop()
            del self._listed[entry.id]
            bytes_to_free -= self._name(entry).size

    def _by_worth(self) -> list[Node]:
        """The listed entries: first the pinned, then those often looked up, then the newest of each type in turn."""
        inventory = self.inventory
        of_useful_types = [inventory.entries[type] for type in self.totals if type != _LEAST_USEFUL_TYPE]
        of_least_useful_type = inventory.entries.get(_LEAST_USEFUL_TYPE, [])
        ranked = [*inventory.pinned, *inventory.looked_up, *interleaved(*of_useful_types), *of_least_useful_type]
        distinct_ids = dict.fromkeys(entry.id for entry in ranked)
        return [self._listed[id] for id in distinct_ids if id in self._listed]

    def _names_by_type(self) -> dict[str, list[Name]]:
        by_type: dict[str, list[Name]] = {type: [] for type, total in self.totals.items() if total > 0}
        for name in map(self._name, self._listed.values()):
            by_type.setdefault(name.type, []).append(name)
        return by_type

    def lines(self) -> list[str]:
        lines = [self._line(type, names) for type, names in self._names_by_type().items()]
        return [HEADING, *lines] if lines else []

    def _line(self, type: str, names: list[Name]) -> str:
        by_marks: dict[str, list[str]] = {}
        for name in names:
            by_marks.setdefault(name.marks, []).append(name.text)
        groups = []
        for marks in sorted(by_marks):  # Those with no marks come first.
            listed = _SEPARATOR.join(by_marks[marks])
            groups.append(inert(f"[{marks}] {listed}") if marks else listed)
        if omitted := self._omitted_count(type, names):
            count = f"{omitted:,} more" if names else f"{omitted:,} in all"
            groups.append(count + self._summary_of_omitted(type))
        return f"{type}: {'; '.join(groups)}"

    def _omitted_count(self, type: str, names: list[Name]) -> int:
        return max(self.totals[type] - len(names), 0)

    def _summary_of_omitted(self, type: str) -> str:
        """What follows the count of a type's unnamed entries: what they are about, and how to list them."""
        if type not in self._cached_summaries:
            subjects = self._commonest_subjects(type)
            about = f", most often on {_SEPARATOR.join(subjects)}" if subjects else ""
            self._cached_summaries[type] = f"{about} ({listing_command(type)})"
        return self._cached_summaries[type]

    def _commonest_subjects(self, type: str) -> list[str]:
        """The words that occur most often in the names of a sample of the type's entries."""
        snapshot = self.inventory.snapshot
        sampling_step = self.totals[type] // _SAMPLE_SIZE + 1  # For a small type this is 1, so all are read.
        sample = sample_in_force(snapshot, snapshot.terms.find(type), one_in=sampling_step)
        counts: Counter[str] = Counter()
        for entry in filter(self.inventory.may_be_shown, sample):
            counts.update(word for word in telling_words(short_name_of(entry, type)) if not word.isdigit())
        return [clip(word, _SUBJECT_WIDTH) for word, count in counts.most_common(_SUBJECTS_NAMED) if count > 1]

    @property
    def data(self) -> list[JsonObject]:
        return [
            {
                "type": type,
                "names": [name.text for name in names],
                "omitted": self._omitted_count(type, names),
                "command": listing_command(type),
            }
            for type, names in self._names_by_type().items()
        ]


def listing_command(type: str) -> str:
    """The command that lists a type's entries in force."""
    return f"list {type} --where '_status = current'"
