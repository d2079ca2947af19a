"""What one run of a hook works with: the host's event, and the memory of the project in which it happened.

Imports stand inside functions so that a hook loads only what it uses.
"""

from __future__ import annotations

import os

from project_memory import hosts
from project_memory.hosts.events import Event
from project_memory.store.location import Location

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.store.memory import Memory

_LOCK_TIMEOUT_SECONDS = 0.25


class Disabled(Exception):
    """Raised when a hook opens a memory whose setting `enabled` is false."""


class HookRun:
    """The event, and the memory that it concerns. The memory is opened only when a job asks for it.

    A job is one of the commands that a host runs as a hook: `brief`, `reminder` or `hook`.
    """

    def __init__(self, event: Event, location: Location, tz: str | None) -> None:
        self.event = event
        self.location = location
        self.memory: Memory | None = None
        self._tz = tz
        # An agent can run a hook's command itself, with a made-up payload. A prompt or a transcript that comes that way
        # must not count as the person's words. So in such a run the prompt hook sees that `is_from_host` is false, and
        # the transcript is dropped here, unless it lies in a host's own folder.
        self.is_from_host = not hosts.is_agents_shell()
        if not self.is_from_host and not hosts.is_hosts_own_transcript(event.transcript):
            event.transcript = ""

    @property
    def is_writable(self) -> bool:
        return os.access(os.path.dirname(self.location.path), os.W_OK)

    def open(self, lock_timeout: float = _LOCK_TIMEOUT_SECONDS) -> Memory:
        """Return the memory, and open it on the first call."""
        from project_memory.store.memory import Memory

        if self.memory is None:
            self.memory = Memory(self.location, tz=self._tz, lock_timeout=lock_timeout)
        if not self.memory.settings.flag("enabled"):
            raise Disabled
        return self.memory

    def close(self) -> None:
        if self.memory:
            self.memory.db.close()

    def note_success(self, job: str) -> None:
        """Note that the job has worked, so that the trace of an earlier failure can expire."""
        if not self.memory:  # A run that never opened the memory does not show that the job works again.
            return
        from project_memory.sessions.scratch import Scratch

        try:
            Scratch(self.location).note_recovery(job)
        except OSError:  # The folder is read-only.
            return


def note_failure(location: Location, job: str, error: Exception) -> None:
    """Leave a trace for the next brief and for `doctor`, if there is a memory to leave it beside."""
    if not location.exists:
        return
    from project_memory.writing import failures

    try:
        failures.note_failure(location, job, error)
    except OSError:  # The folder is read-only.
        return
