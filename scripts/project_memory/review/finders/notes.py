"""Finds the notes that were imported from an instruction file, and have since been deleted from it."""

from __future__ import annotations

from collections.abc import Iterator

from project_memory.recall.instructions import InstructionFiles
from project_memory.review.findings import Finding, Survey


def deleted(survey: Survey) -> Iterator[Finding]:
    """Yield the entries that are gone from their file. One that a person has confirmed is left out."""
    files = InstructionFiles(survey.memory.location)
    for entry in survey.lasting_entries:  # Decisions, conventions, preferences, lessons and notes in force.
        if files.was_deleted(entry) and not survey.snapshot.is_backed_by_a_person(entry):
            yield Finding.of(entry, f"it is no longer in {entry.source}")
