"""Which Git working tree a folder is in. Git's own files are read, and no `git` process is started."""

from __future__ import annotations

import os
from collections.abc import Iterator

from project_memory.files import files_in, read_bytes, write_private

_BRANCH_PREFIX = "refs/heads/"
# The placeholder that the file HEAD holds in a repository which keeps its refs in Git's binary "reftable" format.
_REFTABLE_HEAD = "ref: refs/heads/.invalid"
# A file of our own in the Git folder. See `Checkout.note_main_checkout`.
_MAIN_CHECKOUT_NOTE = os.path.join("project-memory", "main-checkout")
_COMMIT_ID_LENGTHS = (40, 64)  # SHA-1 and SHA-256, in hexadecimal.
# In Git's index, each file's name follows two bytes of flags, whose low 12 bits are the name's length.
_INDEX_FLAGS_SIZE = 2
_NAME_LENGTH_MASK = 0xFFF


class Checkout:
    """A Git working tree.

    - `root` is its top folder.
    - `git_dir` is its own Git folder, and `common_dir` the one that all the repository's worktrees share.
    - `main` is the root of the repository's main checkout, or the shared Git folder if no main checkout is known.
    - `is_named_by_variables` says that it was found through GIT_DIR, and not through a `.git` in `root`.
    """

    def __init__(self, root: str, git_dir: str | None = None) -> None:
        """Pass `git_dir` only for a working tree that the variable GIT_DIR names."""
        self.root = root
        self.main = root
        self.git_dir = os.path.join(root, ".git")
        self.common_dir = os.path.normpath(self.git_dir)
        self.is_submodule = False
        self.is_named_by_variables = git_dir is not None
        external_git_dir = git_dir or _git_dir_in_dot_git_file(root)
        if external_git_dir:
            self._use_git_dir(external_git_dir)

    def _use_git_dir(self, git_dir: str) -> None:
        """Set the attributes of a working tree whose Git folder is not simply `root/.git`."""
        self.git_dir = git_dir
        self.common_dir = git_dir
        if common := _first_line(os.path.join(git_dir, "commondir")):  # Only a linked worktree has this file.
            self.common_dir = os.path.normpath(os.path.join(git_dir, common))
            self.main = _main_checkout(self.common_dir)
        elif self.is_named_by_variables:
            if os.path.basename(git_dir) == ".git":  # The main checkout is the folder that holds this `.git`.
                self.main = os.path.dirname(git_dir)
        elif self.is_bare:  # `root` is no real checkout, but a folder that holds a bare repository and its worktrees.
            self.main = _main_checkout(git_dir)
        # Git keeps a submodule's Git folder in the superproject's, as .git/modules/NAME.
        self.is_submodule = "modules" in os.path.dirname(self.common_dir).split(os.sep)

    @property
    def is_bare(self) -> bool:
        return _git_config(self.common_dir, "bare") == "true"

    @property
    def branch(self) -> str | None:
        """The branch that is checked out, or None. During a rebase or a bisection, the branch on which that started."""
        head = _first_line(os.path.join(self.git_dir, "HEAD"))
        if head == _REFTABLE_HEAD:
            from project_memory.store import reftable  # Imported late, since few repositories need it.

            head = reftable.head(self.git_dir)
        if head.startswith("ref: "):
            return _branch_named(head.removeprefix("ref: "))
        # HEAD is detached. A rebase or a bisection keeps the name of the branch that it started on.
        for folder in ("rebase-merge", "rebase-apply"):
            if ref := _first_line(os.path.join(self.git_dir, folder, "head-name")):
                return _branch_named(ref)
        start = _first_line(os.path.join(self.git_dir, "BISECT_START"))
        return start if start and not _is_commit_id(start) else None

    def linked_worktrees(self) -> list[str]:
        """The roots of the repository's linked worktrees, including deleted ones that Git still lists."""
        roots = []
        for folder in files_in(os.path.join(self.common_dir, "worktrees")):
            if git_file := _first_line(os.path.join(folder, "gitdir")):  # The path of its `.git`, perhaps relative.
                roots.append(os.path.dirname(os.path.realpath(os.path.join(folder, git_file))))
        return roots

    def note_main_checkout(self) -> None:
        """Write the main checkout's path to a file in the Git folder, so that linked worktrees can find it.

        The file is needed only where Git has no record of that path, as after `git init --separate-git-dir`.
        """
        is_main = self.root == self.main and self.git_dir == self.common_dir
        if not is_main or self.is_named_by_variables:
            return
        # `_main_checkout` falls back to the Git folder itself when it cannot tell where the main checkout is.
        is_already_known = _main_checkout(self.common_dir) != self.common_dir
        if is_already_known:
            return
        note = os.path.join(self.common_dir, _MAIN_CHECKOUT_NOTE)
        if os.access(self.common_dir, os.W_OK):
            os.makedirs(os.path.dirname(note), exist_ok=True)
            write_private(note, os.fsencode(self.root))


def find_checkout(folder: str) -> Checkout | None:
    """Return the working tree that `folder` is in, or None.

    A repository at the home folder, as people keep for dotfiles, counts only for the folders in which it tracks files.
    """
    from_variables = checkout_in_variables()
    for root in upwards(folder):
        if _has_dot_git(root):
            checkout = Checkout(root)
        elif from_variables and root == from_variables.root:
            checkout = from_variables
        else:
            continue
        is_below_home_repository = root != folder and root == os.path.realpath(os.path.expanduser("~"))
        if is_below_home_repository:
            return checkout if _tracks_files_in(checkout, folder) else None
        return checkout
    return None


def environment_for_git(folder: str) -> dict[str, str]:
    """Return the environment for running Git in `folder`.

    GIT_DIR and GIT_WORK_TREE are left out unless they name that folder's own working tree.
    """
    environment = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE")}
    checkout = find_checkout(folder)
    if checkout and checkout.is_named_by_variables:
        environment.update(GIT_DIR=checkout.git_dir, GIT_WORK_TREE=checkout.root)
    return environment


def checkout_in_variables() -> Checkout | None:
    """Return the working tree that GIT_DIR and GIT_WORK_TREE name, or None.

    As in Git, GIT_DIR alone makes the current folder the root of the working tree.
    """
    if not os.environ.get("GIT_DIR"):
        return None
    git_dir = os.path.realpath(os.environ["GIT_DIR"])
    if not os.path.isfile(os.path.join(git_dir, "HEAD")):
        return None
    root = os.environ.get("GIT_WORK_TREE") or _configured_work_tree(git_dir)
    # When Git runs one of its own hooks, it sets GIT_DIR alone, and the current folder may be below the real root. So
    # ignore the variable if there is a `.git` in or above the current folder.
    if not root and _is_below_a_dot_git(os.getcwd()):
        return None
    return Checkout(os.path.realpath(root or os.getcwd()), git_dir)


def _is_below_a_dot_git(folder: str) -> bool:
    return any(_has_dot_git(root) for root in upwards(folder))


def _has_dot_git(root: str) -> bool:
    """Whether `root` has a real `.git`. Empty ones, which some sandboxes leave in writable folders, do not count."""
    dot_git = os.path.join(root, ".git")
    if os.path.exists(os.path.join(dot_git, "HEAD")):
        return True
    return os.path.isfile(dot_git) and os.path.getsize(dot_git) > 0


def upwards(folder: str, top: str | None = None) -> Iterator[str]:
    """Yield `folder` and then each of its parents, up to and including `top` or the root of the file system."""
    yield folder
    while folder != top and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
        yield folder


def _git_dir_in_dot_git_file(root: str) -> str | None:
    """Return the Git folder that `root/.git` names, if that is a file with the line "gitdir: PATH".

    Linked worktrees, submodules and repositories made with `--separate-git-dir` have such a file.
    """
    line = _first_line(os.path.join(root, ".git"))
    if not line.startswith("gitdir:"):
        return None
    return os.path.normpath(os.path.join(root, line.removeprefix("gitdir:").strip()))


def _main_checkout(common_dir: str) -> str:
    """Return the root of a repository's main checkout, or `common_dir` itself if none is known."""
    if os.path.basename(common_dir) == ".git":
        return os.path.dirname(common_dir)
    if configured := _configured_work_tree(common_dir):  # Git sets core.worktree for a submodule.
        return configured
    noted_root = _first_line(os.path.join(common_dir, _MAIN_CHECKOUT_NOTE))
    if noted_root and _git_dir_in_dot_git_file(noted_root) == common_dir:
        return noted_root
    return common_dir


def _configured_work_tree(git_dir: str) -> str | None:
    path = _git_config(git_dir, "worktree")
    return os.path.normpath(os.path.join(git_dir, path)) if path else None


def _git_config(git_dir: str, wanted: str) -> str:
    """Return the value of the first setting called `wanted` in any section of the repository's config, or ""."""
    for file in ("config.worktree", "config"):
        for line in read_bytes(os.path.join(git_dir, file)).splitlines():
            name, _, value = os.fsdecode(line).partition("=")
            if name.strip() == wanted:
                return value.strip().strip('"')
    return ""


def _tracks_files_in(checkout: Checkout, folder: str) -> bool:
    """Whether Git's index lists a file under `folder`.

    The index is not parsed, but searched for the folder's path. A search for `src/` also finds `old/src/a.py`, so each
    match is checked. Git stores a name's length before the name, and a zero byte after it. A match is at the start of a
    name if the length stored before the match equals the distance from there to the next zero byte.
    """
    index = read_bytes(os.path.join(checkout.git_dir, "index"))
    relative_path = os.path.relpath(folder, checkout.root).replace(os.sep, "/")
    prefix = os.fsencode(relative_path + "/")
    start = index.find(prefix)
    while start != -1:
        flags = int.from_bytes(index[start - _INDEX_FLAGS_SIZE : start], "big")
        stored_length = flags & _NAME_LENGTH_MASK
        actual_length = index.find(b"\0", start) - start
        if stored_length == actual_length:
            return True
        start = index.find(prefix, start + 1)
    return False


def _branch_named(ref: str) -> str | None:
    return ref.removeprefix(_BRANCH_PREFIX) if ref.startswith(_BRANCH_PREFIX) else None


def _is_commit_id(text: str) -> bool:
    return len(text) in _COMMIT_ID_LENGTHS and set(text) <= set("0123456789abcdef")


def _first_line(path: str) -> str:
    """Return a file's first line, or "" if it cannot be read."""
    line, _, _ = os.fsdecode(read_bytes(path)).partition("\n")
    return line.strip()
