"""Works out where each citation's lines are now, and caches the answers, since some take a search of the whole tree."""

from __future__ import annotations

import json
from collections import namedtuple

from project_memory.citations.citation import GONE, MOVED, UNCHANGED, Citation, Place, parse, path_of
from project_memory.citations.renames import Renames, head_commit
from project_memory.sessions.scratch import checksum

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.citations.search import Search
    from project_memory.citations.source_file import SourceFile

_CACHE = "places"
# How many answers the cache keeps. It keeps fewer for unchanged lines, since those are quick to work out again.
_MOST_UNCHANGED_KEPT = 1000  # About what a brief shows.
_MOST_OTHERS_KEPT = 3000

# A cached answer has the fields of a `Place`, and two more:
# - `stamp` changes when the files that the answer depends on do. See `Places._stamp`.
# - `searched_to` is a time. The files that last changed before then lack the lines, so a new search can skip them.
_Answer = namedtuple("_Answer", ["path", "first", "last", "state", "is_whole_file", "stamp", "searched_to"])
_NOT_SEARCHED = 0  # The `searched_to` that lets a new search skip no file.


class Places:
    """Locates citations.

    With `in_hook`, only the newest files are searched. The search is then not repeated until the cited file or the
    commit changes.
    """

    def __init__(self, renames: Renames, *, in_hook: bool) -> None:
        self._renames = renames
        self._tree = renames.tree
        self._in_hook = in_hook
        self._commit = head_commit(self._tree.checkout)
        self._files: dict[str, SourceFile | None] = {}
        self._search: Search | None = None
        self._has_unsaved_answers = False
        # Each `_Answer` as a list, by the checksum of the stored citation. The oldest comes first.
        try:
            self._answers: dict[str, list[object]] = json.loads(self._tree.read_cache(_CACHE))
        except ValueError:
            self._answers = {}

    def locate(self, stored_citation: str) -> Place | None:
        """Return where the cited lines are now, or None if the text is not a citation."""
        key = checksum(stored_citation)
        cached = _Answer(*self._answers[key]) if key in self._answers else None
        if cached:
            is_current = cached.stamp == self._stamp(path_of(stored_citation), cached.path, cached.state)
            # If the lines were CHANGED or GONE, a command looks again, in case another file has them now.
            is_good_enough = self._in_hook or cached.state in (UNCHANGED, MOVED)
            if is_current and is_good_enough:
                return Place(cached.path, cached.first, cached.last, cached.state, cached.is_whole_file)
            if not is_current:  # Keep the answer's path as a hint, but let the new search skip no file.
                cached = cached._replace(searched_to=_NOT_SEARCHED)
        citation = parse(stored_citation)
        if citation is None:
            return None
        place, searched_to = self._find(citation, cached)
        answer = [*place, self._stamp(citation.path, place.path, place.state), searched_to]
        old_answer = self._answers.pop(key, None)  # Adding it again puts it last, among the newest.
        self._answers[key] = answer
        if answer != old_answer:
            self._has_unsaved_answers = True
        return place

    def moved_to(self, path: str) -> dict[str, str]:
        """Return {citation's checksum: cited path} for the cached citations whose lines have moved to `path`."""
        cited_paths = {}
        for key, fields in self._answers.items():
            answer = _Answer(*fields)
            _, _, cited_path = answer.stamp.partition(" ")  # Empty unless the lines have left the cited file.
            if answer.path == path and cited_path:
                cited_paths[key] = cited_path
        return cited_paths

    def has_file_named(self, name: str) -> bool:
        """Whether some subfolder of the project has a file of this name."""
        return any(path.endswith(f"/{name}") for path in self._tree_search().paths)

    def save(self) -> None:
        if not self._has_unsaved_answers:
            return
        unchanged = [key for key, fields in self._answers.items() if _Answer(*fields).state == UNCHANGED]
        others = [key for key, fields in self._answers.items() if _Answer(*fields).state != UNCHANGED]
        keys_to_keep = [*unchanged[-_MOST_UNCHANGED_KEPT:], *others[-_MOST_OTHERS_KEPT:]]
        self._tree.write_cache(_CACHE, json.dumps({key: self._answers[key] for key in keys_to_keep}).encode())
        self._has_unsaved_answers = False

    def _stamp(self, cited_path: str, present_path: str, state: str) -> str:
        """Return a text that changes when an answer may be out of date.

        It is a checksum of the files' sizes and times. If the lines have left the cited file, a space and the cited
        path follow, for `moved_to` to read.
        """
        if state == UNCHANGED:
            return checksum(self._tree.stamp(cited_path))
        stamp = checksum(f"{self._tree.stamp(cited_path)} {self._tree.stamp(present_path)} {self._commit}")
        return stamp if present_path == cited_path else f"{stamp} {cited_path}"

    def _find(self, citation: Citation, cached: _Answer | None) -> tuple[Place, int]:
        """Look in the cited file, then in the likely ones, then everywhere. Return the place and its `searched_to`."""
        from project_memory.citations import locating  # Not loaded by a hook whose answers are all cached.

        cited_file = self._file(citation.path)
        if cited_file:
            place = locating.unchanged_place(citation, cited_file)
            if place:
                return place, _NOT_SEARCHED

        # The likely files are those that the cited file was renamed to, and the one that had the lines last time.
        likely_paths = self._renames.later_paths(citation.path)
        if cached and cached.path != citation.path:
            likely_paths.append(cached.path)
        likely_files = [file for file in map(self._file, likely_paths) if file]
        for file in likely_files:
            if place := locating.unchanged_place(citation, file):
                return place._replace(state=MOVED), _NOT_SEARCHED

        checked_files = [cited_file, *likely_files] if cited_file else likely_files
        return self._find_moved_or_edited(citation, cached, checked_files)

    def _find_moved_or_edited(
        self, citation: Citation, cached: _Answer | None, checked_files: list[SourceFile]
    ) -> tuple[Place, int]:
        """Finish `_find`: look for edited lines in `checked_files`, and for a copy of the lines in any other file."""
        from project_memory.citations import locating

        edited_place = None
        for file in checked_files:
            edited_place = locating.changed_place(citation, file)
            if edited_place:
                break

        search = self._tree_search()
        # `copies_elsewhere` counts the other files that already had the same lines when they were cited. If there were
        # any, no file can be skipped, since only the full count shows whether there is a new copy.
        changed_since = cached.searched_to if cached and not citation.copies_elsewhere else _NOT_SEARCHED
        checked_paths = [file.path for file in checked_files]
        copies = [copy for copy in search.copies(citation, changed_since) if copy.path not in checked_paths]
        has_new_copy = len(copies) > citation.copies_elsewhere
        # If not even an edited form of the lines was found, a copy that existed all along counts as their new place.
        # A very short citation is excepted, since it could match by chance.
        only_a_copy_is_left = bool(copies) and not edited_place and citation.count > locating.FEW_LINES
        if has_new_copy or only_a_copy_is_left:
            return copies[0], _NOT_SEARCHED

        place = edited_place or search.changed_copy(citation) or citation.original_place(GONE)
        searched_to = search.newest_change if search.is_complete else _NOT_SEARCHED
        return place, searched_to

    def _file(self, path: str) -> SourceFile | None:
        from project_memory.citations.source_file import read_source  # Loaded only when the cache has no answer.

        if path not in self._files:
            self._files[path] = read_source(self._tree, path)
        return self._files[path]

    def _tree_search(self) -> Search:
        from project_memory.citations.search import IN_A_COMMAND, IN_A_HOOK, Search  # Loaded only for a search.

        if self._search is None:
            self._search = Search(self._tree, IN_A_HOOK if self._in_hook else IN_A_COMMAND)
        return self._search
