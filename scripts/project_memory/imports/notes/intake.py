"""The state of one import of notes: the writer, the entries that earlier imports left, and the report so far."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from project_memory.imports.notes.files import NotesFile
from project_memory.model.drafts import Draft
from project_memory.model.errors import Failure
from project_memory.model.records import Node
from project_memory.model.text import clip, one_line
from project_memory.store.questions.imports import entries_from_files
from project_memory.writing.writer import Writer

_REPORTED_LENGTH = 70


@contextmanager
def naming_in_failures(file: NotesFile) -> Iterator[None]:
    """Put the file's name before the message of any failure."""
    try:
        yield
    except Failure as failure:
        raise type(failure)(f"{file.source}: {failure.message}", failure.hint) from None


class Intake:
    """One import of notes. `attribution` is a draft that gives its actor, quote, reason and time."""

    def __init__(self, writer: Writer, attribution: Draft) -> None:
        self.writer = writer
        self.attribution = attribution
        self.report_lines: list[str] = []
        # The first version of each imported entry, by the name of the file that it came from.
        self.entries_by_source: dict[str, list[Node]] = {}
        for entry in entries_from_files(writer.snapshot):
            self.entries_by_source.setdefault(entry.source or "", []).append(entry)

    def clean(self, text: str) -> str:
        """Return the text as it will be stored, so that no secret reaches a key or the report."""
        return self.writer.clean(text)

    def entries_from(self, file: NotesFile) -> list[Node]:
        return self.entries_by_source.get(self.clean(file.source), [])

    def status(self, entry: Node) -> str:
        """Return the entry's status now, such as "current", "closed", "voided" or "erased"."""
        snapshot = self.writer.snapshot
        latest_version = snapshot.node(entry.root)
        return snapshot.status_of(latest_version)

    def write(self, form: str, file: NotesFile, *, why: str | None = None, **fields: object) -> str:
        """Store a record of this form with the file as its source. Return the key of what it made or changed."""
        draft = self.attribution.with_same_speaker(
            form, source=file.source, from_notes=True, why=why or self.attribution.why, **fields
        )
        return self.writer.add(draft).key

    def add_entry(self, type: str, file: NotesFile, *, why: str | None, **fields: object) -> Node:
        return self.writer.node(self.write(type, file, why=why, **fields))

    def count_repeat(self) -> None:
        """Count one item as already stored, for the receipt."""
        self.writer.repeated += 1

    def report(self, place: str, what_happened: str, text: str = "") -> None:
        """Add a line to the report. `place` is a file's name, perhaps with a line number."""
        line = f"{self.clean(place)}: {what_happened}"
        if text:
            line += f": {clip(text, _REPORTED_LENGTH)}"
        self.report_lines.append(one_line(line))
