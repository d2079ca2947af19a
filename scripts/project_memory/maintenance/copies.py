"""Finds the other files that may hold a memory's content, which an erasure must reach too."""

from __future__ import annotations

import os

from project_memory.branches.stretches import ledger_path
from project_memory.maintenance import erased_ids
from project_memory.store.location import Location
from project_memory.store.memory import Memory

LOGGED_AREAS = ("backup", "export")  # The areas of local state that log the path of each backup and export.


def within_reach(location: Location) -> list[str]:
    """Return the files in the memory's own folders that an erasure must deal with.

    The memory itself is left out, and so are the files that must outlive an erasure. The paths are sorted, so that an
    erasure opens a backup, and lets SQLite apply that backup's journal, before it would delete the journal.
    """
    paths: set[str] = set()
    for folder, _, names in os.walk(location.folder):
        paths.update(os.path.join(folder, name) for name in names)
    if os.path.isdir(location.automatic_backups):
        paths.update(entry.path for entry in os.scandir(location.automatic_backups) if entry.is_file())
    exempt_paths = {
        location.path,
        location.path + "-journal",
        location.erasure_marker,
        os.path.join(location.folder, ".gitignore"),
        ledger_path(location),
        *erased_ids.paths(location),
    }
    return sorted(path for path in paths - exempt_paths if not _is_empty_lock(path))


def out_of_reach(memory: Memory) -> list[str]:
    """Return the logged backups and exports that are outside the memory's own folders.

    Most are paths, but one may be a description, such as "an export to standard output".
    """
    own_folders = (memory.location.folder + os.sep, memory.location.automatic_backups + os.sep)
    elsewhere = []
    for area in LOGGED_AREAS:
        for path in memory.state.all(area):
            is_in_own_folder = os.path.isabs(path) and os.path.realpath(path).startswith(own_folders)
            if not is_in_own_folder:
                elsewhere.append(path)
    return elsewhere


def is_backup(path: str) -> bool:
    """Whether a copy is a backup, to which an erasure is applied. Any other copy is deleted."""
    return path.endswith(".sqlite")


def is_scratch(location: Location, path: str) -> bool:
    """Whether a file is a scratch file, which an erasure deletes without reporting it."""
    return path.startswith(os.path.join(location.folder, "scratch") + os.sep)


def _is_empty_lock(path: str) -> bool:
    return path.endswith(".lock") and os.path.getsize(path) == 0
