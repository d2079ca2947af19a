"""Notes which handoffs each session has been shown.

A session's new handoff replaces only the handoffs that the session has seen or written. That keeps it from replacing
the handoff of a session that runs in parallel.
"""

from __future__ import annotations

from project_memory.sessions.scratch import Scratch

_SUFFIX = "handoffs"


def note_shown(scratch: Scratch, session: str | None, ids: list[str]) -> None:
    """Note that the session has seen these handoffs. The `ids` are those that `Snapshot.permanent_id` gives."""
    if not (session and ids):
        return
    try:
        scratch.write(scratch.name(session, _SUFFIX), "".join(f"{id}\n" for id in ids).encode(), append=True)
    except OSError:  # The folder is read-only, so the session cannot write a handoff either.
        return


def shown_to(scratch: Scratch, session: str) -> set[str]:
    """The permanent ids of the handoffs that the session has seen."""
    return set(scratch.read(scratch.name(session, _SUFFIX)).decode("ascii", "replace").split())
