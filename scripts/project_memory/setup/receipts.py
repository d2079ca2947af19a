"""Applies edits to files, and keeps a receipt for each file so that an edit can be undone to the exact byte.

"Our part" of a file is what `setup` adds to it, such as the hooks in a host's settings.

The receipts are one JSON file in the user's data folder:

    {"files": {PATH: {"before": HEX, "after": HEX}}, "codex_projects": [GIT_FOLDER]}

"before" is the file's content without our part, in hexadecimal, or null if there was no file. "after" is its content
with our part. A key such as "codex_projects" lists the repositories that use that host's user-level hooks.
"""

from __future__ import annotations

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from project_memory import hosts
from project_memory.files import data_folder, write_private
from project_memory.hosts.interface import Host
from project_memory.setup.edits import Edit
from project_memory.setup.vendoring import VENDORED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject


@dataclass(frozen=True)
class Change:
    """What will happen to a file. A content of None means that there is no file."""

    path: Path
    before: bytes | None  # The content now, which may already have our part.
    after: bytes | None
    original: bytes | None  # The content without our part. This is what a receipt stores as "before".

    @property
    def verb(self) -> str:
        if self.before == self.after:
            return "unchanged"
        if self.before is None:
            return "created"
        if self.after is None:
            return "deleted"
        return "updated"


class Receipts:
    """The receipts of all this user's projects. Only `apply` saves them."""

    def __init__(self) -> None:
        self._path = Path(data_folder(), "setup.json")
        try:
            self._stored: JsonObject = json.loads(self._path.read_text(encoding="utf-8"))
        except (OSError, ValueError):
            self._stored = {}
        self._files: JsonObject = self._stored.setdefault("files", {})

    def repositories(self, host: Host) -> list[str]:
        """The Git folders of the repositories that use a host's user-level hooks."""
        return list(self._stored.get(f"{host.name}_projects", []))

    def set_repositories(self, host: Host, git_folders: list[str]) -> None:
        self._stored[f"{host.name}_projects"] = git_folders

    def plan(self, edit: Edit, *, remove: bool) -> Change:
        """Return the change that adds the edit's part to its file, or with `remove` takes it out. Write nothing."""
        path = edit.path.resolve()  # Write to a symbolic link's target, so that the link is not replaced.
        current = path.read_bytes() if path.exists() else None
        original = None if current is None else self._without_our_part(edit, path, current)
        after = original if remove else edit.added(current or b"")
        return Change(path, before=current, after=after, original=original)

    def apply(self, changes: list[Change], *, remove: bool) -> None:
        """Make the changes, and update the receipts.

        A receipt is saved before our part is added, and dropped only after our part is removed, so an interruption
        never loses a file's original content.
        """
        if not remove:
            for change in changes:
                self._files[str(change.path)] = {"before": _as_hex(change.original), "after": _as_hex(change.after)}
            self._save()
        for change in changes:
            if change.after == change.before:
                continue
            if change.after is None:
                _delete(change.path)
            else:
                _replace(change.path, change.after)
        if remove:
            for change in changes:
                self._files.pop(str(change.path), None)
            self._save()

    def _without_our_part(self, edit: Edit, path: Path, current: bytes) -> bytes | None:
        """Return the file's content without our part, or None if the file exists only for our part."""
        receipt = self._files.get(str(path), {})
        before_hex = receipt.get("before")
        if receipt.get("after") == current.hex():  # Nobody has changed the file since we did.
            return None if before_hex is None else bytes.fromhex(before_hex)
        stripped = edit.stripped(current)
        is_left_empty = stripped.strip() in (b"", b"{}")  # An empty text file, or an empty JSON object.
        held_only_our_part = stripped != current and is_left_empty
        was_created_by_setup = held_only_our_part and before_hex is None
        return None if was_created_by_setup else stripped

    def _save(self) -> None:
        """Write the receipts' file, or delete it if it would hold nothing."""
        if any(self._stored.values()):
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            write_private(str(self._path), json.dumps(self._stored).encode())
        else:
            _delete(self._path)


def _as_hex(content: bytes | None) -> str | None:
    return None if content is None else content.hex()


def _delete(path: Path) -> None:
    """Delete a file. Then delete each folder above it that is now empty, if it is one that `setup` makes."""
    path.unlink(missing_ok=True)
    # These are folders' names. VENDORED is the path at which a project keeps its own copy of the program.
    made_by_setup = ["project-memory", VENDORED.parent.name, *hosts.wiring_folders()]
    for folder in path.parents:
        if folder.name not in made_by_setup or not folder.is_dir() or any(folder.iterdir()):
            return
        folder.rmdir()


def _replace(path: Path, content: bytes) -> None:
    """Write a file in one step, keeping its permissions."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    partial.write_bytes(content)
    if path.exists():
        shutil.copymode(path, partial)
    partial.replace(path)
