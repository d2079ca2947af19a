"""The lines that a hook adds to a prompt or to a tool's result, within a budget and never twice in one context."""

from __future__ import annotations

from project_memory.brief.sources import Source
from project_memory.model.records import Node
from project_memory.model.text import size


class Injection:
    """Collects lines to go under a heading.

    The agent's context remembers each record that it has been shown by an id, the record's "shown id". `earlier_ids`
    has the shown ids of the records that earlier hooks added to this context.
    """

    def __init__(self, heading: str, budget: int, earlier_ids: set[str]) -> None:
        self.room = budget - size(heading)  # The bytes that are left.
        self.lines: list[str] = []
        self.added_ids: list[str] = []  # The shown ids of the records in `lines`.
        self._earlier_ids = earlier_ids

    def is_new(self, source: Source, node: Node) -> bool:
        """Whether the record would be news to the agent."""
        shown_id = source.shown_id(node)
        return not (shown_id in self._earlier_ids or shown_id in self.added_ids or source.is_known_already(node))

    def add(self, line: str, shown_id: str | None = None, *, spare_bytes: int = 0) -> bool:
        """Add a line if it fits and leaves `spare_bytes` free. Return whether it was added."""
        line_size = size(line) + len("\n")
        if line_size + spare_bytes > self.room:
            return False
        self.room -= line_size
        self.lines.append(line)
        if shown_id:
            self.added_ids.append(shown_id)
        return True
