"""Turns what is given to `--cite` into citations."""

from __future__ import annotations

import os
import re

from project_memory.citations.citation import Citation
from project_memory.citations.search import Limits, Search
from project_memory.citations.source_file import LARGEST_FILE, SourceFile
from project_memory.citations.tree import Tree
from project_memory.model.errors import Invalid
from project_memory.model.text import clip, counted

# Matches "src/a.py:12" and "src/a.py:12-20". With (?s), the path may hold any character, even a line break.
_PLACE = r"(?s)(?P<path>.+):(?P<first>[0-9]{1,9})(?:-(?P<last>[0-9]{1,9}))?"
_FORM_HINT = "write PATH, PATH:LINE or PATH:FIRST-LAST"
_SEARCH_LIMITS = Limits(files=10_000, bytes=8 * 1024 * 1024)  # Low, since the search runs under the write lock.
_LONGEST_SHOWN_PATH = 200


class Citer:
    """Makes the citations of one write. It reads each file only once, however often the file is cited."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._files: dict[str, SourceFile] = {}
        self._search: Search | None = None

    def cite(self, argument: str) -> Citation:
        """Make the citation for one `--cite` argument. Refuse a path or a line that does not exist."""
        # An existing file is cited whole, even if its name looks like PATH:LINE.
        place = None if self._find_existing(argument) else re.fullmatch(_PLACE, argument)
        if place:
            first = int(place["first"])
            last = int(place["last"] or first)
            citation = _cite_lines(self._read_file(place["path"]), first, last)
        else:
            file = self._read_file(argument)
            citation = file.cite(first=1, last=max(file.length, 1))
            citation.is_whole_file = True
        # Count the other files that already have these lines. Otherwise, if the cited lines are deleted later, such a
        # file would be mistaken for the place to which they have moved.
        if self._search is None:
            self._search = Search(self._tree, _SEARCH_LIMITS)
        copies_elsewhere = [copy for copy in self._search.copies(citation) if copy.path != citation.path]
        citation.copies_elsewhere = len(copies_elsewhere)
        return citation

    def _find_existing(self, argument: str) -> str | None:
        """Return the absolute path of the file or folder that the argument names, or None if there is none.

        The working folder is tried first, if it is inside the project, and then the project's folder.
        """
        works_inside_project = self._tree.relative(os.getcwd()) is not None
        folders = [os.getcwd(), self._tree.root] if works_inside_project else [self._tree.root]
        for folder in folders:
            absolute = os.path.join(folder, argument)
            if os.path.exists(absolute):
                return absolute
        return None

    def _read_file(self, argument: str) -> SourceFile:
        refusal = f"cannot cite {clip(argument, _LONGEST_SHOWN_PATH)!r}"
        absolute = self._find_existing(argument)
        if absolute is None:
            raise Invalid(f"{refusal}: there is no such file", _FORM_HINT)
        path = self._tree.relative(absolute)
        if path is None:
            raise Invalid(f"{refusal}: it is outside the project", "other clones could not check it")
        if not os.path.isfile(absolute):
            raise Invalid(f"{refusal}: it is not a file", "for a folder, use --path")
        if os.path.getsize(absolute) > LARGEST_FILE:
            raise Invalid(f"{refusal}: it is over the limit of {LARGEST_FILE // 1024**2} MiB", "use --path")
        if path not in self._files:
            with open(absolute, "rb") as file:
                self._files[path] = SourceFile(path, file.read())
        return self._files[path]


def _cite_lines(file: SourceFile, first: int, last: int) -> Citation:
    refusal = f"cannot cite {file.path}:{first}" if first == last else f"cannot cite {file.path}:{first}-{last}"
    if first < 1:
        raise Invalid(f"{refusal}: lines are counted from 1")
    if last < first:
        raise Invalid(f"{refusal}: the last line is before the first", _FORM_HINT)
    if last > file.length:
        raise Invalid(f"{refusal}: the file has {counted(file.length, 'line')}")
    citation = file.cite(first, last)
    if not citation.count:  # `count` is the number of cited lines that are not blank.
        raise Invalid(f"{refusal}: there is only blank space there", "check the line numbers")
    return citation
