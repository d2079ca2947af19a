"""Counts which records are looked up, so that the brief's index can prefer them when it cannot name every entry.

The counts are in a scratch file, because a command that reads must never write to the database.
"""

from __future__ import annotations

from collections import Counter

from project_memory.sessions.scratch import Scratch

_FILE = "lookups"
_LOOKUPS_KEPT = 500


def note_lookups(scratch: Scratch, ids: list[str]) -> None:
    """Add these permanent ids to the latest look-ups."""
    lookups = [*_read_lookups(scratch), *ids]
    try:
        scratch.write(_FILE, "\n".join(lookups[-_LOOKUPS_KEPT:]).encode())
    except OSError:  # The folder is read-only.
        return


def most_looked_up(scratch: Scratch, limit: int) -> list[str]:
    """The permanent ids of the records that were looked up most often, the commonest first."""
    return [id for id, _ in Counter(_read_lookups(scratch)).most_common(limit)]


def _read_lookups(scratch: Scratch) -> list[str]:
    return scratch.read(_FILE).decode("utf-8", "replace").splitlines()
