"""What is added to a prompt: one line, and the few records that bear on it."""

from __future__ import annotations

from project_memory.brief.items import item
from project_memory.learning import standing
from project_memory.model.text import size
from project_memory.recall import index
from project_memory.recall.offers import offers
from project_memory.store.memory import Memory
from project_memory.store.view import View

LINE = "Project memory is on: recall before guessing, and record what the person decides, with their words."
_OFFER = " These stored records may bear on this prompt:"
MOST = 3


def reminder(memory: Memory, view: View, prompt: str, shown: set[str]) -> tuple[str, list[int]]:
    """The text, and the ids of the records in it. `shown` are those that this context already has."""
    room = memory.settings.number("reminder.budget") - size(LINE + _OFFER)
    lines = []
    ids: list[int] = []
    for hit in offers(view, prompt) if prompt and index.is_current(view.db) else ():
        node = hit.answers[0] if hit.answers else hit.node
        if str(node.id) in shown or node.id in ids or not standing.may_be_offered(memory, view, node):
            continue
        line = item(view, node, *standing.scope_marks(view, node), width=220)
        if size(line) < room and len(ids) < MOST:
            room -= size(line) + 1
            lines.append(line)
            ids.append(node.id)
    return "\n".join([LINE + _OFFER * bool(lines), *lines]), ids
