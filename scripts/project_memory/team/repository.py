"""Reads the team's files from the default branch and from the working tree, and writes them to the working tree."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator, Sequence
from functools import cached_property

from project_memory.files import files_in, remove_file
from project_memory.model.errors import Failure, Refused
from project_memory.store.checkout import environment_for_git
from project_memory.team.folder import FOLDER, SUFFIX, USUAL_REMOTES, Branch, TeamFolder, candidate_refs

LARGEST_FILE = 32 * 1024 * 1024
_BYTES_AT_A_TIME = 64 * 1024 * 1024  # About how much content one call of Git is asked for.
_ORDINARY_FILE_MODES = (b"100644", b"100755")  # Git's modes for files, as opposed to links and submodules.
_PARTIAL = ".partial"  # Ends the name of a file while it is being written.


def run_git(folder: str, arguments: Sequence[str], stdin: bytes = b"") -> bytes:
    """Run a Git command that only reads, and return its output. It never fetches, even in a partial clone."""
    environment = environment_for_git(folder)
    # Git may not fetch, prompt or take optional locks. The empty list of protocols stops an older Git from fetching.
    environment.update(GIT_NO_LAZY_FETCH="1", GIT_TERMINAL_PROMPT="0", GIT_OPTIONAL_LOCKS="0", GIT_ALLOW_PROTOCOL="")
    # Paths are not taken for patterns, and no file-system monitor that the repository configures is started.
    command = ["git", "--literal-pathspecs", "-c", "core.fsmonitor=false", *arguments]
    try:
        process = subprocess.run(command, cwd=folder, input=stdin, capture_output=True, env=environment)
    except FileNotFoundError:
        raise Failure("Git is needed to read the team's files, and was not found", "put git on the PATH") from None
    if process.returncode:
        error_lines = process.stderr.decode("utf-8", "replace").strip().splitlines()
        cause = error_lines[-1] if error_lines else ""
        raise Failure(f"git {arguments[0]} failed: {cause}", "check that Git works in this folder")
    return process.stdout


class Repository:
    """What one command finds in Git and in the folder. Each listing is made once, when it is first needed."""

    def __init__(self, folder: TeamFolder) -> None:
        self.folder = folder

    @cached_property
    def branch(self) -> Branch | None:
        """The default branch, if there is one."""
        if not self.folder.has_reftable:
            return self.folder.default_branch()
        # A reftable holds the refs in a binary form, so Git itself has to be asked for them.
        remotes = self._git(["remote"]).decode().split()
        refs = candidate_refs(remotes if len(remotes) == 1 else USUAL_REMOTES)
        listed = self._git(["for-each-ref", "--format=%(refname) %(objectname)", *refs]).decode().splitlines()
        commits = dict(line.split() for line in listed)
        return next((Branch(ref, commits[ref]) for ref in refs if ref in commits), None)

    @cached_property
    def checked_out_names(self) -> set[str]:
        """The names of the files in the working tree."""
        return self.folder.names()

    @cached_property
    def merged_names(self) -> set[str]:
        """The names of the team's files on the default branch, or in the working tree if there is no such branch."""
        return set(self._blobs) if self.branch else set(self.checked_out_names)

    @cached_property
    def _blobs(self) -> dict[str, str]:
        """Git's blob id for each team file on the default branch, by name."""
        if not self.branch:
            return {}
        prefix = f"{self.folder.path_in_repository}/"
        blobs = {}
        listing = self._git(["ls-tree", "-r", "-z", self.branch.commit, "--", prefix])
        *entries, _ = listing.split(b"\0")  # Each is "MODE TYPE ID<tab>PATH", and ends with a zero byte.
        for entry in entries:
            details, _, path = entry.partition(b"\t")
            mode, _, id = details.split()
            name = os.fsdecode(path).removeprefix(prefix)
            is_in_a_month_folder = name.count("/") == 1
            if mode in _ORDINARY_FILE_MODES and name.endswith(SUFFIX) and is_in_a_month_folder:
                blobs[name] = id.decode()
        return blobs

    def has(self, name: str) -> bool:
        """Whether the file is in the working tree or on the default branch."""
        return os.path.exists(self.folder.path_of(name)) or name in self._blobs

    def read(self, names: Sequence[str]) -> Iterator[tuple[str, bytes | None]]:
        """Yield each file's name and content, which is None if the file is too large or cannot be read.

        A file comes from the default branch if it is there, and otherwise from the working tree.
        """
        in_git = [name for name in names if name in self._blobs]
        sizes = self._sizes(in_git)
        batch: list[str] = []
        batch_size = 0
        for name in names:
            if name not in sizes:  # The file is not on the default branch, or a partial clone lacks its content.
                yield name, self.read_checked_out(name)
                continue
            if sizes[name] > LARGEST_FILE:
                yield name, None
                continue
            batch.append(name)
            batch_size += sizes[name]
            if batch_size > _BYTES_AT_A_TIME:
                yield from self._contents(batch)
                batch = []
                batch_size = 0
        yield from self._contents(batch)

    def _sizes(self, names: Sequence[str]) -> dict[str, int]:
        """Return the size of each file's blob, by name. Blobs that a partial clone lacks are left out."""
        if not names:
            return {}
        try:
            lines = self._git(["cat-file", "--batch-check"], self._blob_id_lines(names)).splitlines()
        except Failure:  # An older Git stops at the first object that it would have to fetch.
            return {}
        # Each line is "ID blob SIZE" or "ID missing".
        return {name: int(line.split()[-1]) for name, line in zip(names, lines) if not line.endswith(b"missing")}

    def _contents(self, names: Sequence[str]) -> Iterator[tuple[str, bytes]]:
        """Yield the name and content of each of these files on the default branch."""
        if not names:
            return
        output = self._git(["cat-file", "--batch"], self._blob_id_lines(names))
        # For each blob, Git prints a line "ID blob SIZE", then the content, and then a line feed.
        position = 0
        for name in names:
            start = output.index(b"\n", position) + 1
            *_, size = output[position:start].split()
            end = start + int(size)
            yield name, output[start:end]
            position = end + 1

    def _blob_id_lines(self, names: Sequence[str]) -> bytes:
        return "".join(f"{self._blobs[name]}\n" for name in names).encode()

    def read_checked_out(self, name: str) -> bytes | None:
        path = self.folder.path_of(name)
        if os.path.islink(path) or not os.path.isfile(path) or os.path.getsize(path) > LARGEST_FILE:
            return None
        with open(path, "rb") as file:
            return file.read()

    def write(self, name: str, content: bytes) -> None:
        """Write a file into the working tree. It gets its name only once it is complete."""
        path = self.folder.path_of(name)
        month = os.path.dirname(path)
        if os.path.islink(self.folder.path) or os.path.islink(month):
            raise Refused(f"{FOLDER} is or holds a link, so nothing was published", "make it an ordinary folder")
        os.makedirs(month, exist_ok=True)
        # Remove any leftover and create the file anew ("x"), so that a link of that name is never followed.
        remove_file(path + _PARTIAL)
        with open(path + _PARTIAL, "xb") as file:
            file.write(content)
        os.replace(path + _PARTIAL, path)
        if "checked_out_names" in vars(self):  # The cached listing has been made already, so keep it up to date.
            self.checked_out_names.add(name)

    def remove(self, name: str) -> None:
        remove_file(self.folder.path_of(name))
        self.checked_out_names.discard(name)

    def remove_partial_files(self) -> None:
        """Remove the unfinished files that a killed process left.

        Call this only while holding the memory's write lock.
        """
        for month in self.folder.months():
            for path in files_in(month):
                if path.endswith(SUFFIX + _PARTIAL):
                    remove_file(path)

    def _git(self, arguments: Sequence[str], stdin: bytes = b"") -> bytes:
        assert self.folder.checkout is not None
        return run_git(self.folder.checkout.root, arguments, stdin)
