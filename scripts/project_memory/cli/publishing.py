"""Publishes what a command has written, if the memory is shared."""

from __future__ import annotations

import sqlite3

from project_memory.cli.call import Call
from project_memory.model.errors import Failure
from project_memory.store.memory import Memory, as_failure
from project_memory.team import syncing


def publish(call: Call, memory: Memory) -> None:
    """Write the team's files for the records that are waiting to be published.

    The records are already stored, so a failure here only adds a notice. They stay pending until the next `sync`.
    """
    try:
        call.notices += syncing.publish_pending(memory).warnings
    except (Failure, OSError, sqlite3.Error) as error:
        cause = as_failure(error, memory.location).message
        call.notices.append(f"it is stored, but not published yet ({cause}); to try again: sync")
