"""The backup that the hooks start in the background."""

from __future__ import annotations

from collections.abc import Callable

from project_memory.store import backups
from project_memory.store.location import Location
from project_memory.store.memory import Memory
from project_memory.writing.failures import note_failure


def back_up_if_due(location: Location, open_memory: Callable[[], Memory]) -> str | None:
    """Make the daily backup if it is due, and return its path, or else None.

    Nobody sees the background process's errors, so a failure is also noted for the next brief.
    """
    try:
        return backups.back_up_daily(open_memory())
    except Exception as error:
        note_failure(location, "the automatic backup", error)
        raise
