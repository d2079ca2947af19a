"""Which memory a folder belongs to."""

from __future__ import annotations

import os
from collections.abc import Iterator

from project_memory.files import data_folder, files_in, recency_key, remove_file, write_private
from project_memory.model.errors import Failure, Invalid
from project_memory.store.checkout import Checkout, checkout_in_variables, find_checkout, upwards

MEMORY_FOLDER = ".memory"
FILE = "memory.sqlite"
_AT_THE_ROOT = "the root of the repository"


class Location:
    """The path at which a memory is or would be created.

    `reason` tells the user why this path was chosen. `checkout` is the Git working tree that the command runs in.
    """

    def __init__(self, path: str, reason: str, checkout: Checkout | None = None) -> None:
        self.path = path
        self.reason = reason
        self.checkout = checkout
        parent = os.path.dirname(path)
        self.project: str | None  # The folder that holds `.memory`, if the file has its usual place and name.
        self.folder: str  # For scratch files and backups.
        if os.path.basename(parent) == MEMORY_FOLDER and os.path.basename(path) == FILE:
            self.project = os.path.dirname(parent)
            self.folder = parent
        else:
            self.project = None
            self.folder = path + ".d"

    @property
    def exists(self) -> bool:
        return os.path.exists(self.path)

    def unreachable_error(self) -> Failure | None:
        """Return a Failure if the memory's file may exist, but a broken link or an unreadable folder hides it.

        Call this when `exists` is false. None means that there really is no memory.
        """
        obstacle = self._obstacle()
        if obstacle is None:
            return None
        return Failure(
            f"it is not known whether there is a memory, since {obstacle}",
            "put that right, or name the memory with MEMORY_DB, and do not start another",
        )

    def _obstacle(self) -> str | None:
        """Describe what keeps the memory's path from being checked, or return None if nothing does."""
        checkout = self.checkout
        # `locate` gives the reason _AT_THE_ROOT when it finds no `.memory` folder. If the Git folder is missing, as for
        # a worktree whose repository was moved, `locate` could not look everywhere.
        if self.reason == _AT_THE_ROOT and checkout and not os.path.isdir(checkout.git_dir):
            return f"this checkout belongs to a repository that cannot be reached ({checkout.git_dir})"
        for path in upwards(self.path):
            try:
                os.stat(path)
            except FileNotFoundError:
                if os.path.islink(path):
                    return f"{path} is a link to {os.readlink(path)}, which is not there"
            except OSError as error:
                return f"{path} cannot be reached ({error.strerror})"
        return None

    @property
    def branch(self) -> str | None:
        return self.checkout.branch if self.checkout else None

    @property
    def line_of_work(self) -> str | None:
        """The name under which handoffs are grouped: the branch, or "(worktree NAME)" if a linked worktree has none."""
        checkout = self.checkout
        # `root` is this working tree and `main` is the main one, so they differ in a linked worktree.
        if checkout and checkout.branch is None and checkout.root != checkout.main:
            return f"(worktree {os.path.basename(checkout.git_dir)})"
        return self.branch

    def git_folders(self) -> Iterator[str]:
        """Yield the Git folder that this repository's worktrees share.

        A submodule may use its superproject's memory. So in a submodule, also yield the Git folder of the repository
        that holds the memory.
        """
        if not self.checkout:
            return
        yield self.checkout.common_dir
        if self.checkout.is_submodule and self.project:
            memory_checkout = find_checkout(self.project)
            if memory_checkout:
                yield memory_checkout.common_dir

    @property
    def backups(self) -> str:
        return os.path.join(self.folder, "backups")

    @property
    def automatic_backups(self) -> str:
        """The folder for daily backups. In a repository it is inside the Git folder, which `git clean -x` spares."""
        checkout = find_checkout(self.project) if self.project else None
        if not self.project or not checkout:
            return os.path.join(self.backups, "automatic")
        project_in_checkout = os.path.relpath(self.project, checkout.root)
        return os.path.normpath(os.path.join(checkout.common_dir, "project-memory", "backups", project_in_checkout))

    def lasting_paths(self, name: str) -> list[str]:
        """Return the paths at which to keep copies of a file called `name` that must survive `git clean -x`.

        One is beside the memory. The other is with the automatic backups, if those are kept elsewhere.
        """
        folders = [self.folder]
        if not self.automatic_backups.startswith(self.folder + os.sep):
            folders.append(self.automatic_backups)
        return [os.path.join(folder, name) for folder in folders]

    def newest_backup(self) -> str | None:
        files = files_in(self.backups) + files_in(self.automatic_backups)
        backups = [path for path in files if path.endswith(".sqlite") and os.path.isfile(path)]
        return max(backups, key=recency_key, default=None)

    @property
    def erasure_marker(self) -> str:
        """The path of a file that exists from the start of an erasure until its last step is done."""
        return os.path.join(self.folder, "erasing")

    @property
    def has_unfinished_erasure(self) -> bool:
        return os.path.exists(self.erasure_marker)

    def mark_erasure_unfinished(self, note: bytes = b"") -> None:
        """Create the marker file. `note` is its content, which tells `erase --finish` what is left to do."""
        self.make_folder()
        write_private(self.erasure_marker, note)

    def mark_erasure_finished(self) -> None:
        remove_file(self.erasure_marker)

    def make_folder(self, *parts: str) -> str:
        """Create `self.folder` and the subfolder that `parts` name, and return the path of the innermost.

        The folder is made private to this user and hidden from Git. If need be, this also notes where the main checkout
        is, so that linked worktrees find the memory.
        """
        if not os.path.isdir(self.folder):
            os.makedirs(self.folder, 0o700, exist_ok=True)
        ignore = os.path.join(self.folder, ".gitignore")
        if not os.path.exists(ignore):  # This is the folder's first use, though someone else may have created it.
            os.chmod(self.folder, 0o700)
            write_private(ignore, b"*\n")
        if self.checkout:
            self.checkout.note_main_checkout()
        path = os.path.join(self.folder, *parts)
        if parts:
            os.makedirs(path, 0o700, exist_ok=True)
        return path


def locate(cwd: str, db: str | None = None, *, here: bool = False) -> Location:
    """Find the memory for the folder `cwd`. `db` is the value of --db. With `here`, no folder above is searched."""
    cwd = os.path.realpath(cwd)
    checkout = find_checkout(cwd)
    given_path = db or os.environ.get("MEMORY_DB")
    if given_path:
        _check_is_for_this_system(given_path)
        path = os.path.realpath(os.path.join(cwd, os.path.expanduser(given_path)))
        if db:
            location = Location(_memory_file(path), "named by --db", checkout)
            _switch_to_own_repository(location)
            return location
        return Location(_memory_file(path), "named by MEMORY_DB", checkout)
    if here:
        return Location(os.path.join(cwd, MEMORY_FOLDER, FILE), "this folder's", checkout)
    for folder, reason in _candidates(cwd, checkout):
        if os.path.isdir(os.path.join(folder, MEMORY_FOLDER)):
            return Location(os.path.join(folder, MEMORY_FOLDER, FILE), reason, checkout)
    if checkout:
        return Location(os.path.join(checkout.main, MEMORY_FOLDER, FILE), _AT_THE_ROOT, checkout)
    # GIT_DIR may name a working tree that `cwd` is outside of. Git would act on that tree, so its memory is used.
    named_checkout = checkout_in_variables()
    if named_checkout and named_checkout.root not in upwards(cwd):
        return locate(named_checkout.root)
    return Location(os.path.join(cwd, MEMORY_FOLDER, FILE), "this folder's, outside any repository")


def _switch_to_own_repository(location: Location) -> None:
    """If --db names a memory in another repository, set `location.checkout` to the memory's repository.

    Otherwise its records would be labelled with the branches of the unrelated repository in which the command runs.
    """
    own_checkout = find_checkout(location.project) if location.project else None
    if own_checkout and location.checkout and own_checkout.common_dir != location.checkout.common_dir:
        location.checkout = own_checkout


def _check_is_for_this_system(path: str) -> None:
    """Refuse a Windows path on any other system, where it would be taken for one odd file name in this folder."""
    starts_with_drive = path[:1].isalpha() and path[1:3] in (":\\", ":/")  # As in C:\work or C:/work.
    starts_with_backslash = path.startswith(("\\", ".\\", "..\\", "~\\"))
    if os.name != "nt" and (starts_with_drive or starts_with_backslash):
        raise Invalid(f"{path} is a path of Windows", "write it as this system does, such as /mnt/c/... under WSL")


def _memory_file(path: str) -> str:
    """Return the database's path, given that of the file itself, its `.memory` folder, or the project's folder."""
    if not os.path.isdir(path):
        return path
    if os.path.basename(path) == MEMORY_FOLDER:
        return os.path.join(path, FILE)
    return os.path.join(path, MEMORY_FOLDER, FILE)


def _candidates(cwd: str, checkout: Checkout | None) -> Iterator[tuple[str, str]]:
    """The folders to look for `.memory` in, in order, each with the reason to give if it is there."""
    if not checkout:
        home = os.path.realpath(os.path.expanduser("~"))
        for folder in upwards(cwd):
            if folder == home:  # A `.memory` in the home folder would otherwise serve every folder below it.
                return
            yield folder, "the nearest .memory folder"
        return
    for folder in upwards(cwd, checkout.root):
        yield folder, "the nearest .memory folder in the repository"
    yield checkout.common_dir, "the one in the Git folder, which all the worktrees share"
    if checkout.main != checkout.root:
        cwd_in_main = os.path.normpath(os.path.join(checkout.main, os.path.relpath(cwd, checkout.root)))
        for folder in upwards(cwd_in_main, checkout.main):
            yield folder, "the main checkout's, since this is a linked worktree"
    parent_folder = os.path.dirname(checkout.main)
    if checkout.is_submodule and (superproject := find_checkout(parent_folder)):
        for folder, _ in _candidates(parent_folder, superproject):
            yield folder, "the superproject's, since this submodule has none"


def personal_location() -> Location:
    """Return the location of the user's own memory, which belongs to no project."""
    return Location(os.path.join(data_folder(), "personal.sqlite"), "the personal memory")
