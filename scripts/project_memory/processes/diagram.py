"""Draws a process as a Mermaid flowchart, with a box for each step and an arrow for each move between steps."""

from __future__ import annotations

from project_memory.model.text import one_line
from project_memory.processes.definition import Move, Process

_PLAIN_PUNCTUATION = " ()-.,"  # These need no escaping in a label.
_LAST_PRINTABLE_ASCII = "~"


def mermaid(process: Process, current: str | None = None) -> str:
    """Draw a process, with a thick border around the `current` step."""
    # Steps get ids of their own, so that no name can be taken for Mermaid's syntax.
    ids = {name: f"s{number}" for number, name in enumerate(process.steps, 1)}
    lines = ["begin(( ))"]  # An empty circle, from which an arrow leads to the first step.
    for name, step in process.steps.items():
        label = _quoted_label(f"{name} (due {step.due})" if step.due else name)
        # In Mermaid, ([...]) is a box with round ends, and [...] is a rectangle.
        box = f"([{label}])" if process.is_final(name) else f"[{label}]"
        lines.append(ids[name] + box)
    first_step = process.start.to
    lines.append(f"begin --> {ids[first_step]}")
    for move in process.moves:
        for source in move.sources:
            lines.append(f"{ids[source]} -->|{_move_label(move)}| {ids[move.to]}")
    if current in ids:
        lines.append(f"style {ids[current]} stroke-width:4px")
    return "\n    ".join(["flowchart TD", *lines])


def _move_label(move: Move) -> str:
    roles = " or ".join(role.removeprefix("role:") for role in move.roles)
    return _quoted_label(f"{move.name} ({roles})" if roles else move.name)


def _quoted_label(text: str) -> str:
    escaped = "".join(_escape(character) for character in one_line(text))
    return f'"{escaped}"'


def _escape(character: str) -> str:
    """Write punctuation that Mermaid might read as syntax as a character code: `|` becomes `#124;`."""
    is_beyond_ascii = character > _LAST_PRINTABLE_ASCII
    if character.isalnum() or character in _PLAIN_PUNCTUATION or is_beyond_ascii:
        return character
    return f"#{ord(character)};"
