"""How far a lesson can be trusted, and so where it may be shown."""

from __future__ import annotations

from project_memory.model.records import Node
from project_memory.store.memory import Memory
from project_memory.store.view import View


def may_be_offered(memory: Memory, view: View, node: Node) -> bool:
    """A lesson that is only the agent's guess is not put forward unasked."""
    return view.terms[node.type] != "lesson" or view.evidence(node) != "observed"


def for_brief(memory: Memory, view: View, limit: int) -> list[int]:
    lessons = view.open_events([view.terms.find("lesson")])
    return [lesson.id for lesson in lessons if may_be_offered(memory, view, lesson)][:limit]


def scope_marks(view: View, node: Node) -> list[str]:
    """Where a lesson or convention applies."""
    if view.terms[node.type] not in ("lesson", "convention"):
        return []
    held = {view.terms[predicate]: items for predicate, items in view.attributes(node.id).items()}
    return [
        f"{name} {' '.join(str(v[1]) for v in held[name])}" for name in ("skill", "command", "path") if name in held
    ]
