"""Runs the capture and reflection that a hook starts in a background process.

Nobody sees that process fail, so its failures are noted for the next brief.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from project_memory import hosts
from project_memory.learning.capture import agenda, scanning
from project_memory.learning.reflection import reflector
from project_memory.model.errors import Busy
from project_memory.sessions.scratch import Scratch
from project_memory.store.memory import Memory
from project_memory.writing.caller import Caller
from project_memory.writing.failures import note_failure


def capture(memory: Memory, caller: Caller, transcript: str | None) -> None:
    """Scan a transcript and any that earlier scans left unread. Then reflect, if a separate model is set to do that."""
    scratch = Scratch(memory.location)

    def scan(path: str) -> None:
        if hosts.transcript_size(path):  # It is 0 if the transcript has been deleted.
            scanning.scan_all(memory, caller, hosts.with_subagents(path))
        agenda.note_read(scratch, path)

    def reflect() -> None:
        with suppress(Busy):  # If another process is reflecting, try again after the next turn.
            reflector.reflect(memory, during=transcript)

    if not memory.settings.flag("capture"):
        return
    paths = agenda.unread(scratch)
    if transcript and transcript not in paths:
        paths.append(transcript)
    for path in paths:
        _attempt(memory, "capture", partial(scan, path))
    _attempt(memory, "reflection", reflect)


def _attempt(memory: Memory, name: str, job: Callable[[], None]) -> None:
    """Run a job. If it fails, note that for the next brief. If it works, note that any earlier failure is over."""
    try:
        job()
    except Exception as error:
        note_failure(memory.location, name, error)
    else:
        Scratch(memory.location).note_recovery(name)
