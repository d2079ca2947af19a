"""Backups on request and once a day, and the log of the copies that were made."""

from __future__ import annotations

import os
import re
import sqlite3
from collections.abc import Callable

from project_memory.files import files_in, recency_key, remove_file
from project_memory.model import times
from project_memory.store.copies import copy_file, fresh_name
from project_memory.store.memory import Memory
from project_memory.store.reader import last_id

_AUTOMATIC_PREFIX = "auto-"
# Matches the names that `fresh_name` makes, such as auto-20260331T140000Z-3fa9.sqlite.
_AUTOMATIC_NAME = _AUTOMATIC_PREFIX + r"\d{8}T\d{6}Z-[0-9a-f]{4}\.sqlite"


def back_up(memory: Memory, to: str | None = None, progress: Callable[[int, int], None] | None = None) -> str:
    """Copy the memory to the file or folder `to`, or else to the memory's backups folder. Return the copy's path."""
    if not to:
        path = fresh_name(memory.location.make_folder("backups"), "memory-")
    elif os.path.isdir(to) or to.endswith(("/", os.sep)):
        path = fresh_name(os.path.abspath(to), "memory-")
    else:
        path = os.path.abspath(to)
    memory.release()  # Ends any open read, so that its lock does not keep writers waiting.
    copy_file(memory.location.path, path, progress)
    note_copy(memory, "backup", path)
    return path


def note_copy(memory: Memory, area: str, path: str) -> None:
    """Log a copy's path in local state, so that the brief can show it and `erase` can name it.

    `area` is "backup" or "export". Local state keeps the two sorts of copy apart, under those names.
    """
    if memory.write_refusal:  # The memory is read-only.
        return
    try:
        with memory.transaction():
            memory.state.put(area, path, times.now())
    except sqlite3.OperationalError as error:
        memory.notices.append(f"the {area} is complete, but could not be logged in the memory ({error})")


def back_up_daily(memory: Memory) -> str | None:
    """Make the automatic backup if it is due, and drop the oldest ones. Return the new one's path, or None."""
    if not memory.is_backup_due():
        return None
    last_backed_up_id = last_id(memory.db)
    with memory.transaction():
        # Check again under the write lock, so that two sessions which start together make only one backup.
        if not memory.is_backup_due():
            return None
        memory.state.put("daily", "tried", times.now())  # For an hour from now, `is_backup_due` answers no.
    path = fresh_name(memory.location.automatic_backups, _AUTOMATIC_PREFIX)
    copy_file(memory.location.path, path)
    with memory.transaction():
        # The next backup is due a day after "made", and only if there are records after the id in "last".
        memory.state.put("daily", "made", times.now())
        memory.state.put("daily", "last", last_backed_up_id)
        memory.state.put("backup", path, times.now())
        _drop_oldest(memory)
    return path


def _drop_oldest(memory: Memory) -> None:
    files = files_in(memory.location.automatic_backups)
    oldest_first = [path for path in files if re.fullmatch(_AUTOMATIC_NAME, os.path.basename(path))]
    oldest_first.sort(key=recency_key)
    keep = memory.settings.number("backup.keep")  # It is at least 1 here, since 0 turns automatic backups off.
    for path in oldest_first[:-keep]:
        remove_file(path)
        memory.state.remove("backup", path)
