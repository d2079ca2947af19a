"""Reads a repository's branches and their reflogs from Git's own files, without starting Git."""

from __future__ import annotations

import os

from project_memory.files import files_in, read_bytes
from project_memory.store.checkout import Checkout

USUAL_DEFAULTS = ("main", "master", "trunk")  # The usual names of a default branch.
_LOCAL = "refs/heads/"
_REMOTE = "refs/remotes/"
_MOST_RENAMES = 5  # A branch is followed through at most this many renames.


class Refs:
    """The branches of a repository.

    `tips` maps a branch's name to a list of commit ids. For "main", the list has the commits that `main`, `origin/main`
    and any other remote's `main` point at.
    """

    def __init__(self, checkout: Checkout) -> None:
        self._folder = checkout.common_dir
        self.tips: dict[str, list[str]] = {}
        self._remote_defaults: dict[str, str] = {}  # The default branch's name, by remote.
        for ref, target in sorted(self._read_all_refs().items()):
            is_commit = target.isalnum()  # As opposed to a symbolic ref, such as "ref: refs/remotes/origin/main".
            if ref.startswith(_LOCAL) and is_commit:
                self.tips.setdefault(ref.removeprefix(_LOCAL), []).append(target)
            elif ref.startswith(_REMOTE):
                remote, _, name = ref.removeprefix(_REMOTE).partition("/")
                if name == "HEAD":
                    self._remote_defaults[remote] = target.removeprefix(f"ref: {_REMOTE}{remote}/")
                elif is_commit:
                    self.tips.setdefault(name, []).append(target)

    def default_branch(self, *, configured: str, last_resort: str) -> str | None:
        """Return the default branch's name, or None.

        It is the first of these that exists: `configured`, a remote's default, a usual name, and `last_resort`.
        """
        remote_defaults = [self._remote_defaults.get("origin"), *self._remote_defaults.values()]
        candidates = [configured, *remote_defaults, *USUAL_DEFAULTS, last_resort]
        return next((name for name in candidates if name in self.tips), None)

    def present_name(self, name: str) -> str:
        """Return what a branch is called now, following any `git branch -m`."""
        for _ in range(_MOST_RENAMES):
            if name in self.tips:
                break
            new_name = self._renamed_to(name)
            if new_name is None:
                break
            name = new_name
        return name

    def _renamed_to(self, old_name: str) -> str | None:
        """Search the reflogs of all branches for "renamed refs/heads/OLD to refs/heads/NEW", and return NEW."""
        marker = f"renamed {_LOCAL}{old_name} to {_LOCAL}"
        for branch in self.tips:
            log = self._read_text(f"logs/{_LOCAL}{branch}")
            _, found, after_marker = log.rpartition(marker)
            if found:
                new_name, _, _ = after_marker.partition("\n")
                return new_name
        return None

    def creation_line(self, name: str) -> str:
        """Return the reflog line that created a local branch, or "".

        If a branch is deleted and its name is used again, this line tells the new branch from the old one.
        """
        first_line, _, _ = self._read_text(f"logs/{_LOCAL}{name}").partition("\n")
        return first_line if "\tbranch: Created from" in first_line else ""

    def tips_when_left(self, name: str) -> list[str]:
        """Return the commit that a branch was at when each worktree last switched away from it.

        This comes from the reflog of HEAD, which outlives the branch. Its lines read:

            OLD_COMMIT NEW_COMMIT AUTHOR TIME<tab>checkout: moving from OLD_BRANCH to NEW_BRANCH
        """
        tips = []
        for folder in (self._folder, *files_in(os.path.join(self._folder, "worktrees"))):
            log = self._read_text(os.path.join(folder, "logs", "HEAD"))
            before, found, _ = log.rpartition(f"\tcheckout: moving from {name} to ")
            _, _, start_of_line = before.rpartition("\n")
            tip, _, _ = start_of_line.partition(" ")
            is_commit = tip.isalnum()
            if found and is_commit:
                tips.append(tip)
        return tips

    def _read_all_refs(self) -> dict[str, str]:
        """Return the target of each ref, by its full name. A loose ref overrides a packed one."""
        if os.path.isdir(os.path.join(self._folder, "reftable")):
            from project_memory.store import reftable  # Loaded late, since few repositories use this format.

            return reftable.refs(self._folder)
        return {
            **self._read_packed_refs(),
            **self._read_loose_refs("refs/heads"),
            **self._read_loose_refs("refs/remotes"),
        }

    def _read_packed_refs(self) -> dict[str, str]:
        refs = {}
        for line in self._read_text("packed-refs").splitlines():
            commit, _, ref = line.partition(" ")
            if ref.startswith((_LOCAL, _REMOTE)):
                refs[ref] = commit
        return refs

    def _read_loose_refs(self, prefix: str) -> dict[str, str]:
        refs = {}
        for path in files_in(os.path.join(self._folder, prefix)):
            ref = f"{prefix}/{os.path.basename(path)}"
            if os.path.isdir(path):
                refs.update(self._read_loose_refs(ref))
            elif not ref.endswith(".lock"):  # Git makes such a file while it updates a ref.
                refs[ref] = self._read_text(ref).strip()
        return refs

    def _read_text(self, name: str) -> str:
        """Return a file's content, or "" if it is missing. `name` is relative to the Git folder, or absolute."""
        return read_bytes(os.path.join(self._folder, name)).decode("utf-8", "replace")
