"""Reads the export of the issue tracker beads. Each issue becomes an action, and each dependency a link."""

from __future__ import annotations

from project_memory.imports.other_tools.intake import ToolImport, list_of, text_of
from project_memory.model.keys import snake_case
from project_memory.model.records import Node
from project_memory.model.times import NEVER
from project_memory.store.questions.imports import was_ended_by_a_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json

# The fields of an issue that are read by name, or dropped on purpose. All others become attributes of the action.
_HANDLED_FIELDS = (
    "_type", "id", "title", "description", "created_at", "closed_at", "close_reason", "due_at", "dependencies",
    "comments", "content_hash",
)  # fmt: skip
# A link starts at the dependent issue, so "A blocks B" is stored as "B blocked_by A".
_PREDICATE_BY_DEPENDENCY_TYPE = {
    "blocks": "blocked_by",
    "parent-child": "parent",
    "supersedes": "superseded_by",
    "": "blocked_by",  # A dependency with no type.
}


def is_beads_line(item: Json) -> bool:
    if item.get("_type") in ("issue", "memory"):
        return True
    has_basic_fields = all(field in item for field in ("id", "title", "created_at"))
    return has_basic_fields and ("priority" in item or "status" in item)


def add_issue(intake: ToolImport, item: Json) -> None:
    """Store one line of the export. An issue becomes an action, and what beads calls a memory becomes a note."""
    if text_of(item, "_type") == "memory":  # The beads command `bd remember` writes these lines.
        key = f"note:{text_of(item, 'key', required=True)}"
        intake.store_event("note", key, at=None, text=text_of(item, "value", required=True))
        return
    id = text_of(item, "id", required=True)
    if text_of(item, "status") == "tombstone":  # This is beads' word for a deleted issue.
        intake.left_out.append(f"{id}, which was deleted")
        return
    comments = [_comment_text(comment) for comment in list_of(item, "comments")]
    action = intake.store_event(
        "action",
        f"action:{id}",
        at=text_of(item, "created_at"),
        text=f"{text_of(item, 'title', required=True)}\n{text_of(item, 'description')}".strip(),
        due=text_of(item, "due_at") or None,
        # The issue's "comments" are JSON objects. That field is skipped, and their texts are stored as "comment".
        attrs=intake.attributes("action", {**item, "comment": comments}, skip=_HANDLED_FIELDS),
    )
    # `action` is None if it was imported before, and has since been voided or erased.
    if action and text_of(item, "status") == "closed":
        _close(intake, action, item)


def _comment_text(comment: Json) -> str:
    """Return "AUTHOR TIME: TEXT", or just the text if the comment has neither an author nor a time."""
    return f"{text_of(comment, 'author')} {text_of(comment, 'created_at')}: {text_of(comment, 'text')}".lstrip(" :")


def _close(intake: ToolImport, action: Node, item: Json) -> None:
    """Close the action, unless it has an end already, or an earlier import closed it and someone reopened it."""
    writer = intake.writer
    has_an_end = writer.snapshot.ending(action.root, NEVER)  # Asking as of NEVER also finds an end in the future.
    if has_an_end or was_ended_by_a_file(writer.snapshot, action):
        return
    time_text = text_of(item, "closed_at") or text_of(item, "updated_at")
    if time_text:
        closed_at = writer.span(time_text).first
        at = max(closed_at, action.at)  # An action cannot end before it began.
    else:
        at = writer.now
    intake.write("close", ref=action.key, at=writer.zone.iso(at), why=text_of(item, "close_reason") or None)


def add_dependencies(intake: ToolImport, item: Json) -> None:
    """Link an issue's action to those that it depends on. Call this after all the issues have been stored."""
    id = text_of(item, "id")
    if not intake.writer.node_with_key(f"action:{id}"):
        return
    for dependency in list_of(item, "dependencies"):
        other_id = text_of(dependency, "depends_on_id", required=True)
        dependency_type = text_of(dependency, "type")
        if intake.writer.node_with_key(f"action:{other_id}"):
            predicate = _PREDICATE_BY_DEPENDENCY_TYPE.get(dependency_type) or snake_case(dependency_type)
            intake.write("link", event=f"action:{id}", predicate=predicate, to=f"action:{other_id}")
        else:
            intake.left_out.append(f"the dependency of {id} on {other_id}, which is not among the issues")
