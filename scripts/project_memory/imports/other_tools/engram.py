"""Reads the export of the memory tool engram.

An observation becomes an entry, a session's summary becomes a milestone, and a prompt becomes a message.
"""

from __future__ import annotations

import re

from project_memory.imports.other_tools.intake import ToolImport, digest, text_of
from project_memory.model.keys import snake_case

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json

# The type of entry for each of engram's types of observation. Any other type becomes a note.
_ENTRY_TYPES = {"decision": "decision", "preference": "preference", "session_summary": "milestone"}
# The fields that do not become attributes of the entry, since they are used in another way or dropped on purpose.
_HANDLED_FIELDS = (
    "id", "sync_id", "session_id", "title", "content", "summary", "created_at", "topic_key", "directory",
    "revision_count", "duplicate_count", "last_seen_at",
)  # fmt: skip
_TIME_WITHOUT_A_ZONE = r"\d{4}-\d\d-\d\d[ T][\d:.]+"  # 2026-03-01 09:30:00


def is_export(document: Json) -> bool:
    return "version" in document and "observations" in document and "sessions" in document


def add_observation(intake: ToolImport, item: Json) -> None:
    id = text_of(item, "id", required=True)
    if text_of(item, "deleted_at"):
        intake.left_out.append(f"observation {id}, which was deleted")
        return
    type = _ENTRY_TYPES.get(snake_case(text_of(item, "type")), "note")
    title = text_of(item, "title").rstrip(".: ")
    content = text_of(item, "content")
    intake.store_event(
        type,
        _key(type, item),
        at=_time(item, "created_at"),
        text=f"{title}: {content}" if title and content else title or content,
        keywords=text_of(item, "topic_key") or None,
        session=text_of(item, "session_id") or None,
        attrs=_attributes(intake, type, item),
    )


def add_session(intake: ToolImport, item: Json) -> None:
    """Store the session's summary as a milestone. A session with no summary gets no record of its own."""
    if summary := text_of(item, "summary"):
        id = text_of(item, "id", required=True)
        at = _time(item, "ended_at") or _time(item, "started_at")
        attrs = _attributes(intake, "milestone", item)
        # Keys from `_key` have the form TYPE:engram-NUMBER-DIGEST. A session's id is not a number, so 0 is used.
        key = f"milestone:engram-0-{digest(id)}"
        intake.store_event("milestone", key, at=at, text=summary, session=id, attrs=attrs)


def add_prompt(intake: ToolImport, item: Json) -> None:
    if text := text_of(item, "content"):
        session = text_of(item, "session_id") or None
        intake.store_event("message", _key("message", item), at=_time(item, "created_at"), text=text, session=session)


def _key(type: str, item: Json) -> str:
    """Return the item's key, such as `note:engram-12-9f3c01ab`.

    Engram's ids start from 1 on every machine, so the key ends in a digest that tells two people's items apart.
    """
    identity = text_of(item, "sync_id") or text_of(item, "created_at") or text_of(item, "title")
    return f"{type}:engram-{text_of(item, 'id')}-{digest(identity)}"


def _attributes(intake: ToolImport, type: str, item: Json) -> dict[str, object]:
    """Return the item's remaining fields as attributes. Its times get a zone, and its `type` becomes `engram_type`."""
    times = {field: _time(item, field) for field in item if field.endswith("_at")}
    fields = {**item, **times, "engram_type": item.get("type")}
    return intake.attributes(type, fields, skip=(*_HANDLED_FIELDS, "type"))


def _time(item: Json, field: str) -> str | None:
    """Return the time in a field, or None. Engram writes UTC without saying so, so a time with no zone gets a Z."""
    time_text = text_of(item, field)
    if re.fullmatch(_TIME_WITHOUT_A_ZONE, time_text):
        return f"{time_text}Z"
    return time_text or None
