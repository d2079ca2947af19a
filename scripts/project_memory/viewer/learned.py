"""Lessons' standing, skills and the review queue, as they are at the page's opening moment."""

from __future__ import annotations

from project_memory.store.memory import Memory
from project_memory.store.view import View

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject


def learned(memory: Memory, view: View, lessons: list[str]) -> JsonObject:
    return {"standings": [], "skills": [], "review": []}
