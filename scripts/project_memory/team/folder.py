"""Finds the team's folder and the default branch, and tells whether either has changed.

Hooks use this module, so it reads Git's files itself and starts no Git process.
"""

from __future__ import annotations

import os

from project_memory.files import files_in, read_bytes
from project_memory.store.checkout import Checkout, find_checkout
from project_memory.store.location import Location

FOLDER = ".memory-team"
SUFFIX = ".txt"
USUAL_REMOTES = ["origin", "upstream"]
_USUAL_BRANCHES = ("main", "master", "trunk")


class Branch:
    """A ref and the commit that it names."""

    __slots__ = ("commit", "ref")

    def __init__(self, ref: str, commit: str) -> None:
        self.ref = ref
        self.commit = commit


class TeamFolder:
    """The `.memory-team/` of the worktree that is in use.

    It has a folder for each month. In this class, a file's "name" includes that folder, as in `2026-06/15T...txt`.
    """

    def __init__(self, project: str, checkout: Checkout | None) -> None:
        self.checkout = checkout
        self.path_in_repository = FOLDER  # The folder's path from the root of the repository.
        self.path = os.path.join(project, FOLDER)
        if checkout:
            # In a linked worktree, `project` may point into the main worktree, but the linked worktree's own folder is
            # wanted. For example, with the project /main/app and the worktree /linked, `top` is /main, and the path
            # becomes /linked/app/.memory-team.
            top = checkout.root if _is_inside(project, checkout.root) else checkout.main
            self.path_in_repository = os.path.relpath(self.path, top).replace(os.sep, "/")
            self.path = os.path.join(checkout.root, self.path_in_repository)

    @property
    def exists(self) -> bool:
        return os.path.isdir(self.path)

    def months(self) -> list[str]:
        """Return the paths of the months' folders.

        Symbolic links are never followed, since one that was committed could point anywhere.
        """
        if os.path.islink(self.path):
            return []
        return [path for path in files_in(self.path) if os.path.isdir(path) and not os.path.islink(path)]

    def names(self) -> set[str]:
        names: set[str] = set()
        for month in self.months():
            prefix = os.path.basename(month)
            names.update(f"{prefix}/{name}" for name in os.listdir(month) if name.endswith(SUFFIX))
        return names

    def path_of(self, name: str) -> str:
        return os.path.join(self.path, *name.split("/"))

    def stamp(self) -> str:
        """Return a text that changes whenever the default branch moves, or the folder gains or loses a file."""
        parts = [self.path, *(str(os.stat(month).st_mtime_ns) for month in self.months())]
        if self.checkout and self.has_reftable:
            parts += read_bytes(self._reftable_list).decode("ascii", "replace").split()
        elif branch := self.default_branch():
            parts.append(branch.commit)
        return " ".join(parts)

    @property
    def _reftable_list(self) -> str:
        """The path of the file that lists a reftable's tables. Its content changes whenever a ref does."""
        return os.path.join(self.checkout.common_dir if self.checkout else "", "reftable", "tables.list")

    @property
    def has_reftable(self) -> bool:
        """Whether the repository keeps its refs in a reftable, a binary form that only Git can read."""
        return self.checkout is not None and os.path.exists(self._reftable_list)

    def default_branch(self) -> Branch | None:
        """Return the first of the candidate refs that exists, or None."""
        if not self.checkout:
            return None
        git_folder = self.checkout.common_dir
        packed = None  # The file packed-refs, which is read only if it is needed.
        for ref in candidate_refs(_remotes(git_folder)):
            content = _loose_ref(git_folder, ref)
            if content.startswith("ref: "):  # A symbolic ref, such as origin/HEAD.
                ref = content.removeprefix("ref: ")
                content = _loose_ref(git_folder, ref)
            if not content:
                if packed is None:
                    packed = read_bytes(os.path.join(git_folder, "packed-refs"))
                content = _packed_ref(packed, ref)
            is_commit_id = content.isalnum()
            if is_commit_id:
                return Branch(ref, content)
        return None


def team_folder(location: Location) -> TeamFolder | None:
    """Return the team's folder, which need not exist. Return None for a memory that is not a project's."""
    project = location.project
    if project is None:
        return None
    checkout = location.checkout
    if checkout is None or not _holds_project(checkout, project):
        checkout = find_checkout(project)  # The command was run outside the project's repository.
    return TeamFolder(project, checkout)


def _holds_project(checkout: Checkout, project: str) -> bool:
    return _is_inside(project, checkout.root) or _is_inside(project, checkout.main)


def has_team_folder(location: Location) -> bool:
    folder = team_folder(location)
    return folder is not None and folder.exists


def candidate_refs(remotes: list[str]) -> list[str]:
    """The refs that may be the default branch, the likeliest first."""
    refs = []
    for remote in dict.fromkeys(["origin", *remotes]):  # `origin` is always tried first, and only once.
        refs += [f"refs/remotes/{remote}/{branch}" for branch in ("HEAD", *_USUAL_BRANCHES)]
    return refs + [f"refs/heads/{branch}" for branch in _USUAL_BRANCHES]


def _remotes(git_folder: str) -> list[str]:
    """Return the remotes that may be the team's: a clone's only remote, or else `origin` and `upstream`."""
    remotes_folder = os.path.join(git_folder, "refs", "remotes")
    names = [os.path.basename(path) for path in files_in(remotes_folder)]
    # `git clone` creates refs/remotes/NAME/HEAD for the remote that was cloned.
    if len(names) == 1 and os.path.exists(os.path.join(remotes_folder, names[0], "HEAD")):
        return names
    return USUAL_REMOTES


def _loose_ref(git_folder: str, ref: str) -> str:
    """Return the content of a ref's own file, or an empty text if it has none."""
    return os.fsdecode(read_bytes(os.path.join(git_folder, ref))).strip()


def _packed_ref(packed: bytes, ref: str) -> str:
    """Return a ref's commit from the lines "COMMIT REF" of packed-refs, or an empty text if it is not there."""
    commit_end = packed.find(b" " + os.fsencode(ref) + b"\n")
    if commit_end < 0:
        return ""
    line_start = packed.rfind(b"\n", 0, commit_end) + 1
    return os.fsdecode(packed[line_start:commit_end])


def _is_inside(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)
