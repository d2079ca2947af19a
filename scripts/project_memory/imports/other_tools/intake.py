"""What the readers of other tools' exports share: reading an item's fields, and storing each item only once."""

from __future__ import annotations

import unicodedata
from collections.abc import Collection
from hashlib import sha256

from project_memory.model import jsonio, values
from project_memory.model.drafts import Draft
from project_memory.model.errors import Invalid
from project_memory.model.keys import snake_case
from project_memory.model.records import Node
from project_memory.model.text import valid_unicode
from project_memory.model.values import Number
from project_memory.model.when import UNDATED
from project_memory.store.shapes import ENTRY_ATTRIBUTES
from project_memory.writing.removed import RemovedFilter
from project_memory.writing.writer import Writer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json, JsonObject

_DIGEST_LENGTH = 8


class ToolImport:
    """One import of another tool's file.

    `attribution` is a draft that gives the actor and quote of every record. `source` is the file's name, which becomes
    the source of every record unless `attribution` names another.
    """

    def __init__(self, writer: Writer, attribution: Draft, source: str) -> None:
        self.writer = writer
        self.attribution = attribution
        self.source = attribution.source or source
        self.left_out: list[str] = []  # A description of each item that was skipped, for the report.
        self.removed = RemovedFilter(writer)

    def write(self, form: str, **fields: object) -> None:
        """Store a record of this form, unless the same record was erased or retracted in this memory."""
        # `from_notes` tells the writer that the draft comes from a file, and that its time may be UNDATED.
        draft = self.attribution.with_same_speaker(form, source=self.source, from_notes=True, **fields)
        if self.removed.strip_and_admit(draft):  # This also takes any erased or retracted values out of the draft.
            self.writer.add(draft)

    def store_event(self, type: str, key: str, *, at: str | None, **fields: object) -> Node | None:
        """Store an event, or amend the one with this key, and return it. Return None if it was voided or erased."""
        was_voided_or_erased = self.writer.node_with_key(key) is None and self.writer.has_used_key(key)
        if was_voided_or_erased:
            self.writer.repeated += 1  # The report counts it among the records that were there already.
            return None
        self.write("event", type=type, key=key, at=at or UNDATED, update=True, **fields)
        return self.writer.node_with_key(key)

    def attributes(self, type: str, item: JsonObject, *, skip: Collection[str]) -> dict[str, object]:
        """Return an item's non-empty fields, except those in `skip`, as attributes for an event of this type.

        Numbers, booleans and times are passed on as they are. Every other field is declared as text. Without that, the
        writer would guess the attribute's kind from its first value, and refuse later values that do not fit.
        """
        attributes: dict[str, object] = {}
        for field, value in item.items():
            if field in skip or value in (None, "", [], {}):
                continue
            name = snake_case(field)
            if name in ENTRY_ATTRIBUTES:  # These names are taken: they control how an entry is shown.
                name = f"their_{name}"
            is_time = name.endswith("_at")
            if isinstance(value, (bool, Number)) or is_time:
                attributes[name] = value
                continue
            self.writer.ensure_kind(type, name, values.TEXT)
            if isinstance(value, list):
                attributes[name] = [_as_text(element) for element in value]
            else:
                attributes[name] = _as_text(value)
        return attributes


def _as_text(value: Json) -> str:
    """Return a JSON value as a plain `str`. A `Number` is a subclass of str, so it has to be converted too."""
    return str(value) if isinstance(value, str) else jsonio.dumps(value)


def text_of(item: Json, field: str, *, required: bool = False) -> str:
    """Return an item's field as text, or "" if it is missing.

    A JSON number is accepted too, because it is parsed as a `Number`, which is a subclass of str.
    """
    if not isinstance(item, dict):
        raise Invalid("an item is a JSON object")
    value = item.get(field)
    if not isinstance(value, (str, type(None))):
        raise Invalid(f"{field!r} must be text")
    if required and not (value and value.strip()):
        raise Invalid(f"the field {field!r} is missing")
    return str(value or "")


def list_of(item: JsonObject, field: str) -> list[Json]:
    value = item.get(field) or []
    if not isinstance(value, list):
        raise Invalid(f"{field!r} must be a list")
    return value


def digest(*parts: str) -> str:
    """Return a short hash for the end of a key. The same parts give the same hash in every import."""
    text = unicodedata.normalize("NFKC", valid_unicode("\n".join(parts)))
    return sha256(text.encode()).hexdigest()[:_DIGEST_LENGTH]
