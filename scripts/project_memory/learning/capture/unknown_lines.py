"""Counts the lines and calls that could not be understood, so that `doctor` can warn of a changed format."""

from __future__ import annotations

from project_memory.learning import counters
from project_memory.learning.counters import LEARNING
from project_memory.model.text import counted
from project_memory.store.settings import State

# Names in the area LEARNING of local state. The warnings go in the area "doctor", which the command `doctor` prints.
_COUNT = "unknown"  # How many lines were not understood.
_LAST_SESSION = "unknown.in"  # The last session that had such a line.
_CALLS_READ_IN = "calls.read.in"  # The last session in which a tool call was understood.


def add(state: State, session: str, lines: int) -> None:
    """Count lines of a session that were not understood, and set the warning."""
    counters.increase(state, LEARNING, _COUNT, lines)
    state.put(LEARNING, _LAST_SESSION, session)
    total = counted(counters.read(state, LEARNING, _COUNT), "line")
    state.put("doctor", "transcripts", f"skipped {total} of unknown shape; a host may have changed its format")


def note_understood(state: State, session: str) -> None:
    """Clear the warning after a scan that met no unknown lines.

    A session is scanned a piece at a time, so a clean scan of the session that last had unknown lines does not count.
    """
    if state.get(LEARNING, _LAST_SESSION) in (None, session):
        return
    state.remove(LEARNING, _COUNT)
    state.remove(LEARNING, _LAST_SESSION)
    state.remove("doctor", "transcripts")


def note_calls(state: State, session: str, *, made: int, read: int) -> None:
    """Set a warning if none of a session's tool calls could be understood, and clear it as soon as one is.

    `made` is how many calls the scan saw, and `read` is how many of those it understood.
    """
    if read:
        state.put(LEARNING, _CALLS_READ_IN, session)
        state.remove("doctor", "commands")
    elif made and state.get(LEARNING, _CALLS_READ_IN) != session:
        problem = f"read no commands or edits in session {session}, which has {counted(made, 'call')} to tools"
        state.put("doctor", "commands", f"{problem}; a host may have changed its format")
