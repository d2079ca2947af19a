"""What Git knows of paths that were renamed or deleted, kept in a cache so that hooks need not start Git.

The cache's first line is the commit at which it was made. A line `OLD<tab>NEW` follows for each path, oldest first. A
folder's path ends with a slash, and NEW is empty for a deletion. The cache is searched as text, since parsing it would
slow every tool call.
"""

from __future__ import annotations

import os

from project_memory.citations.tree import Tree, folders_of
from project_memory.files import read_bytes
from project_memory.store.checkout import Checkout

_CACHE = "renames"
_MOST_NAMES = 20  # A file is followed through at most this many renames.


class Renames:
    """Follows paths through their renames.

    With `may_start_git`, the cache is updated on first use if another commit has been checked out since it was made.
    """

    def __init__(self, tree: Tree, *, may_start_git: bool) -> None:
        self.tree = tree
        self._may_start_git = may_start_git
        self._text: str | None = None

    def catch_up(self) -> str:
        """Load the cache, update it if that is needed and allowed, and return its text.

        Only the first call does work.
        """
        if self._text is None:
            self._text = os.fsdecode(self.tree.read_cache(_CACHE))
            cached_commit, _, lines = self._text.partition("\n")
            commit = head_commit(self.tree.checkout) if self._may_start_git else ""
            if commit and commit != cached_commit:
                from project_memory.citations.git_history import updated_lines  # Slow to load, so imported late.

                self._text = f"{commit}\n{updated_lines(self.tree, lines, since=cached_commit)}"
                self.tree.write_cache(_CACHE, os.fsencode(self._text))
            elif commit:
                self.tree.keep_cache(_CACHE)  # The cache is current. Touch it, or it would be deleted as unused.
        return self._text

    def was_removed(self, path: str) -> bool:
        """Whether a commit deleted or renamed this file, or a file in this folder."""
        text = self.catch_up()
        return f"\n{path}\t" in text or f"\n{path}/" in text

    def later_paths(self, path: str) -> list[str]:
        """Return the paths that a file or folder was renamed to, in order."""
        later: list[str] = []
        current = path
        while len(later) < _MOST_NAMES:
            # The path may be a folder's, which the cache writes with a slash.
            current = self._new_name(current) or self._new_name(f"{current}/").rstrip("/")
            if not current or current == path or current in later:
                break
            later.append(current)
        return later

    def present_path(self, path: str) -> str | None:
        """Where a file or folder is now, or None if it is nowhere."""
        if self.tree.has(path):
            return path
        for later_path in self.later_paths(path):
            if self.tree.has(later_path):
                return later_path
        return None

    def former_paths(self, path: str) -> list[str]:
        """Return the paths that a file has had, or would have had before its folder was renamed.

        A former path that exists again is left out, since an entry that names it now means the new file.
        """
        names = [path]
        for name in names:  # The list grows as it is read.
            for former in self._names_just_before(name):
                if former not in names and len(names) <= _MOST_NAMES and not self.tree.has(former):
                    names.append(former)
        return names[1:]  # All but `path` itself.

    def _names_just_before(self, path: str) -> list[str]:
        """Return the paths that became this one by a single rename, of the file or of one of its folders."""
        names = self._old_names(path)
        for folder in folders_of(path):
            names += [old + path.removeprefix(folder) for old in self._old_names(folder)]
        return names

    def _new_name(self, old: str) -> str:
        """Return the path that `old` was renamed to. It is empty if `old` was deleted, or is not in the cache."""
        _, found, text_after = self.catch_up().rpartition(f"\n{old}\t")
        if not found:
            return ""
        end_of_line = text_after.find("\n")
        return text_after[:end_of_line]

    def _old_names(self, new: str) -> list[str]:
        """Return the paths that were renamed to `new`."""
        # Splitting at "<tab>NEW" leaves each matching line's OLD at the end of a piece.
        *texts_ending_in_old, _ = self.catch_up().split(f"\t{new}\n")
        return [_last_line(text) for text in texts_ending_in_old]


def head_commit(checkout: Checkout | None) -> str:
    """Return the commit that is checked out, without starting Git. It is empty if there is no commit yet."""
    if checkout is None:
        return ""
    head = _text_of(checkout.git_dir, "HEAD")
    if not head.startswith("ref: "):
        return head  # A detached HEAD holds the commit itself.
    ref = head.removeprefix("ref: ")
    if commit := _text_of(checkout.common_dir, ref):
        return commit
    packed_refs = _text_of(checkout.common_dir, "packed-refs") + "\n"  # Each line is "COMMIT REF".
    text_ending_in_commit, found, _ = packed_refs.partition(f" {ref}\n")
    if found:
        return _last_line(text_ending_in_commit)
    # The refs may be in Git's binary reftable format, which is not parsed here. Return the names of the reftable files
    # in place of the commit, since those names change whenever a ref does.
    tables = []
    for folder in (checkout.git_dir, checkout.common_dir):
        tables += _text_of(folder, "reftable/tables.list").split()
    return " ".join(tables)


def _last_line(text: str) -> str:
    _, _, line = text.rpartition("\n")
    return line


def _text_of(folder: str, name: str) -> str:
    return os.fsdecode(read_bytes(os.path.join(folder, name))).strip()
