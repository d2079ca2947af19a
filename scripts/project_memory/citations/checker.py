"""Checks whether the code that an entry cites, and the paths that it names, are still in the working tree.

Code that shows entries uses this package through `Checker`.
"""

from __future__ import annotations

from project_memory.citations import named
from project_memory.citations.citation import CHANGED, CITED_CODE_ATTRIBUTE, GONE, Place
from project_memory.citations.renames import Renames
from project_memory.citations.tree import Tree
from project_memory.model.records import Node
from project_memory.model.text import clip
from project_memory.sessions.scratch import checksum
from project_memory.store.memory import Memory
from project_memory.store.questions.citations import entries_with_prefix, is_in_use, texts_by_entry
from project_memory.store.snapshot import Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.citations.places import Places

# Who is asking, which decides how much work an answer may take.
COMMAND = "command"  # A command may start Git, and searches the whole tree for moved code.
BRIEF = "brief"  # The brief may start Git, and searches only the newest files.
HOOK = "hook"  # The hook of a prompt or a tool call never starts Git.

_PATH_WIDTH = 80  # A path in a mark is clipped to this many characters.


class Report:
    """What has become of the code that one entry cites or names."""

    __slots__ = ("gone_paths", "places", "renamed_paths")

    def __init__(self) -> None:
        self.places: list[Place] = []  # One for each citation.
        self.gone_paths: list[str] = []
        self.renamed_paths: dict[str, str] = {}  # The present path, by the path that the entry names.

    @property
    def has_stale_citation(self) -> bool:
        return any(place.state in (CHANGED, GONE) for place in self.places)

    @property
    def doubts(self) -> list[str]:
        """The reasons why the entry may no longer hold, such as "cited code CHANGED in billing.py"."""
        doubts = []
        for state, wording in ((CHANGED, "cited code CHANGED in"), (GONE, "cited code GONE from")):
            if paths := [place.path for place in self.places if place.state == state]:
                doubts.append(f"{wording} {_summary_of(paths)}")
        if self.gone_paths:
            doubts.append(f"path GONE: {_summary_of(self.gone_paths)}")
        return doubts

    @property
    def marks(self) -> list[str]:
        """The remarks to show with the entry: its doubts, and then its renamed paths."""
        renames = [
            f"{clip(old, _PATH_WIDTH)} is now {clip(new, _PATH_WIDTH)}" for old, new in self.renamed_paths.items()
        ]
        return [*self.doubts, *renames]


def _summary_of(paths: list[str]) -> str:
    """Name the first path and count the other distinct ones, as in "a.py and 2 more"."""
    first, *others = dict.fromkeys(paths)
    first = clip(first, _PATH_WIDTH)
    return f"{first} and {len(others)} more" if others else first


class Checker:
    """Makes a `Report` on each entry that it is asked about.

    `asker` is COMMAND, BRIEF or HOOK. Call `save` at the end, to cache what was found for the next process.
    """

    def __init__(self, memory: Memory, snapshot: Snapshot, asker: str = COMMAND) -> None:
        self.tree = Tree(memory.location)
        self.renames = Renames(self.tree, may_start_git=asker != HOOK)
        self._state = memory.state
        self._snapshot = snapshot
        self._asker = asker
        self._attributes_in_use = [name for name in (CITED_CODE_ATTRIBUTE, "path") if is_in_use(snapshot, name)]
        self._loaded_places: Places | None = None
        self._reports: dict[int, Report] = {}
        # What has been read so far: {attribute: {entry id: the entry's values}}.
        self._attribute_values: dict[str, dict[int, list[str]]] = {name: {} for name in self._attributes_in_use}

    def read_ahead(self, entry_ids: list[int]) -> None:
        """Read the citations and paths of many entries at once, which is quicker than one by one."""
        for attribute, values_by_entry in self._attribute_values.items():
            values_by_entry.update(texts_by_entry(self._snapshot, entry_ids, attribute))

    def report(self, entry: Node) -> Report:
        """Check an entry's citations and paths. The report is empty for a node that is not an entry."""
        if entry.id not in self._reports:
            report = Report()
            self._reports[entry.id] = report
            if entry.is_entry:
                for stored_citation in self._values_of(entry.id, CITED_CODE_ATTRIBUTE):
                    if place := self._places.locate(stored_citation):
                        report.places.append(place)
                self._add_gone_and_renamed_paths(entry, report)
        return self._reports[entry.id]

    def entries_citing(self, path: str) -> list[int]:
        """Return the ids of the entries in force that cite a file, newest first. `path` is relative to the project.

        An entry that cites another file counts too, if a rename or an earlier check showed that its lines moved here.
        """
        if CITED_CODE_ATTRIBUTE not in self._attributes_in_use:
            return []
        entry_ids = set()
        # A stored citation starts with "PATH:".
        for cited_path in (path, *self.renames.former_paths(path)):
            entry_ids.update(entries_with_prefix(self._snapshot, CITED_CODE_ATTRIBUTE, f"{cited_path}:"))
        # Add the entries whose cited lines have moved here from another file. For each citation that has moved,
        # `moved_to` gives the checksum of its stored text, and the path that it cites.
        cited_path_by_checksum = self._places.moved_to(path)
        for cited_path in set(cited_path_by_checksum.values()):
            for id in entries_with_prefix(self._snapshot, CITED_CODE_ATTRIBUTE, f"{cited_path}:"):
                citations = self._values_of(id, CITED_CODE_ATTRIBUTE)
                if any(checksum(citation) in cited_path_by_checksum for citation in citations):
                    entry_ids.add(id)
        return sorted(entry_ids, reverse=True)

    def catch_up(self) -> None:
        """Update the cache of renames now, so that it is ready for the hooks that may not start Git."""
        if self._attributes_in_use:
            self.renames.catch_up()

    def save(self) -> None:
        if self._loaded_places:
            self._loaded_places.save()

    @property
    def _places(self) -> Places:
        if self._loaded_places is None:
            from project_memory.citations.places import Places  # Imported late, as many memories cite no code.

            # The brief counts as a hook here, since both search only the newest files.
            self._loaded_places = Places(self.renames, in_hook=self._asker != COMMAND)
        return self._loaded_places

    def _values_of(self, entry_id: int, attribute: str) -> list[str]:
        if attribute not in self._attributes_in_use:
            return []
        if entry_id not in self._attribute_values[attribute]:
            self.read_ahead([entry_id])
        return self._attribute_values[attribute][entry_id]

    def _add_gone_and_renamed_paths(self, entry: Node, report: Report) -> None:
        scopes = self._values_of(entry.id, "path")  # The paths that the entry was given with `--path`.
        for path in named.paths_of(entry.text, scopes):
            present_path = self.renames.present_path(path)
            if present_path is None:
                if self._should_report_as_gone(entry, path, scopes):
                    report.gone_paths.append(path)
            elif present_path != path:
                report.renamed_paths[path] = present_path

    def _should_report_as_gone(self, entry: Node, missing_path: str, scopes: list[str]) -> bool:
        was_accepted_in_review = self._state.get(named.ACCEPTED, named.acceptance_name(entry.root, missing_path))
        if not self._has_existed(missing_path) or was_accepted_in_review:
            return False
        return not self._applies_in_another_folder(missing_path, scopes)

    def _has_existed(self, path: str) -> bool:
        """Whether the path is known to have existed, unlike a placeholder such as tests/path/test_foo.py."""
        return self.renames.was_removed(path) or self._state.get(named.EXISTED, checksum(path)) is not None

    def _applies_in_another_folder(self, path: str, scopes: list[str]) -> bool:
        """Whether the path is a `--path` with no folder, such as Makefile, and a subfolder has a file of that name."""
        return path in scopes and "/" not in path and self._places.has_file_named(path)
