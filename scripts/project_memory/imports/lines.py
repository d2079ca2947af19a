"""Stores the records of a JSON Lines file: all of them, or none."""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Callable
from sys import intern

from project_memory.imports.json_values import json_values
from project_memory.model.decoding import TextFile
from project_memory.model.drafts import Draft, parse_draft
from project_memory.model.errors import Failure, Problems
from project_memory.model.text import fold
from project_memory.model.vocabulary import ENTRY_TYPES
from project_memory.writing.removed import RemovedFilter
from project_memory.writing.writer import Writer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

_MOST_BAD_LINES = 1000  # After this many, the rest of the file is not read.
_LINES_BETWEEN_PROGRESS = 1000
_FORMS_WITH_A_KEY = ("entity", "event", *ENTRY_TYPES)

# What a line says about the record that it creates. With this, the writer can resolve an earlier line's ref to the key.
_Declaration = namedtuple("_Declaration", ["form", "key", "type", "at"])


def record_lines(writer: Writer, file: TextFile, defaults: Draft, progress: Callable[[int, int], None] | None) -> None:
    """Add each record in the file to the write. If any lines are bad, raise one failure that lists them.

    `defaults` gives the actor, reason, quote and source of the lines that have none. `progress` is called now and then
    with the position in the file and the file's size.
    """
    problems = Problems(file.name)
    removed = RemovedFilter(writer)
    with writer.reading(file.name, declared_later=_Declarations(file).find):
        for number, fields in json_values(file):
            try:
                if isinstance(fields, Failure):  # `json_values` yields a Failure for a line that it cannot read.
                    raise fields
                draft = parse_draft(fields)
                draft.fill_from(defaults)
                if removed.strip_and_admit(draft):  # What was erased or retracted in this memory stays out.
                    writer.add(draft)
            except Failure as failure:
                problems.add(number, failure)
                if problems.count == _MOST_BAD_LINES:
                    break
            if progress and number % _LINES_BETWEEN_PROGRESS == 0:
                progress(file.position, file.size)
        problems.raise_if_any()
    removed.report()


class _Declarations:
    """The keys that a file's lines give to records, so that a line can refer to a record further down.

    Finding the keys takes a second pass over the file, which is put off until the writer meets a ref that it does not
    know.
    """

    def __init__(self, file: TextFile) -> None:
        self.file = file
        self.by_key: dict[str, _Declaration] | None = None

    def find(self, ref: str) -> Draft | None:
        """Return a bare draft of the record that the file declares with the key `ref`, or None if there is none."""
        if self.by_key is None:
            self.by_key = self._read()
        declared = self.by_key.get(fold(ref.strip()))
        if declared is None:
            return None
        return Draft(declared.form, key=declared.key, type=declared.type, at=declared.at)

    def _read(self) -> dict[str, _Declaration]:
        by_key: dict[str, _Declaration] = {}
        for _, fields in json_values(self.file.for_another_pass()):
            if not isinstance(fields, dict) or fields.get("record") not in _FORMS_WITH_A_KEY:
                continue
            if key := _text_field(fields, "key"):
                # Forms and types repeat on every line, so interning them saves memory in a large file.
                form = intern(fields["record"])
                type = _text_field(fields, "type")
                declared = _Declaration(form, key, intern(type) if type else None, _text_field(fields, "at"))
                by_key.setdefault(fold(key.strip()), declared)
        return by_key


def _text_field(fields: JsonObject, name: str) -> str | None:
    """Return the field if it is text, else None. A wrong value is reported when its own line is imported."""
    value = fields.get(name)
    # A JSON number is parsed as a `Number`, which is a subclass of str, so `isinstance` would take it for text.
    return value if type(value) is str else None
