"""Notes the failure of a hook or a background job, so that the next brief and `doctor` can report it."""

from __future__ import annotations

from project_memory.model.errors import Busy
from project_memory.sessions.scratch import Scratch
from project_memory.store.location import Location
from project_memory.store.memory import as_failure
from project_memory.writing.redaction import Redactor


def note_failure(location: Location, job: str, error: Exception) -> None:
    failure = as_failure(error, location)
    cause = "the memory was busy" if isinstance(failure, Busy) else failure.message
    Scratch(location).note_failure(job, Redactor().redact(cause))
