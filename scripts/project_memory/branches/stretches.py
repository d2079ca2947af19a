"""What is known of each branch, kept in a file beside the memory because Git forgets a deleted branch.

Work on a branch may go on after a merge, and a branch's name may be used again. So the writes on a branch are divided
into stretches, each with its own fate. The file holds checksums in place of names, so that an erased name leaves no
trace in it.
"""

from __future__ import annotations

import json
import os

from project_memory.files import read_bytes, write_private
from project_memory.store.location import Location

# The fates of a stretch.
EMPTY = "empty"  # So far the branch has no commit that the default branch lacks.
UNMERGED = "unmerged"
MERGED = "merged"
DELETED = "deleted"  # Without having been merged.
UNKNOWN = "unknown"  # This clone has never had the branch.


class Stretch:
    """Consecutive writes on one branch that share a fate. The attributes' names are also the keys in the file."""

    def __init__(self) -> None:
        self.through = 0  # The time of the stretch's last write. A stretch starts after the previous one's `through`.
        self.fate = UNKNOWN
        self.tips: list[str] = []  # The commits that the branch's local and remote refs pointed at when last seen.
        self.present_name = ""  # A checksum of the branch's name after any renaming.
        self.creation = ""  # A checksum of the reflog line that created the branch, if there is one.
        self.judged_on = ""  # A checksum of the refs as they were when `fate` was decided.


class Ledger:
    """The content of `branches.json`.

    `branches` maps the checksum of a branch's name to its stretches, oldest first.
    """

    def __init__(self, location: Location) -> None:
        self._location = location
        self._path = ledger_path(location)
        self.stamp = ""  # A checksum of the refs and writes when the ledger was last brought up to date.
        self.default_branch = ""  # A checksum of the default branch's name, or empty if none is known.
        self.branches: dict[str, list[Stretch]] = {}
        try:
            stored = json.loads(read_bytes(self._path))
            branches = {}
            for name, stretches in stored["branches"].items():
                branches[name] = [_stretch_from_json(fields) for fields in stretches]
            self.default_branch = stored["default_branch"]
            self.stamp = stored["stamp"]
        except (ValueError, LookupError, TypeError, AttributeError):  # No file, or a damaged one: start empty.
            return
        self.branches = branches

    def save(self) -> None:
        branches = {name: [vars(stretch) for stretch in stretches] for name, stretches in self.branches.items()}
        stored = {"stamp": self.stamp, "default_branch": self.default_branch, "branches": branches}
        try:
            self._location.make_folder()
            write_private(self._path, json.dumps(stored).encode())
        except OSError:  # The folder may be read-only. Each command then works out the fates again.
            return


def ledger_path(location: Location) -> str:
    return os.path.join(location.folder, "branches.json")


def _stretch_from_json(fields: dict[str, object]) -> Stretch:
    stretch = Stretch()
    for name in list(vars(stretch)):
        setattr(stretch, name, fields[name])
    return stretch
