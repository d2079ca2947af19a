"""A process as a Mermaid flowchart."""

from __future__ import annotations

from project_memory.model.text import one_line
from project_memory.processes.definition import Move, Process


def mermaid(process: Process, current: str | None = None) -> str:
    """Steps get ids of their own, so that no name can be taken for Mermaid's syntax."""
    ids = {name: f"s{number}" for number, name in enumerate(process.steps, 1)}
    lines = ["begin(( ))"]
    for name, step in process.steps.items():
        label = _label(f"{name} (due {step.due})" if step.due else name)
        lines.append(f"{ids[name]}[{label}]" if process.moves_from(name) else f"{ids[name]}([{label}])")
    lines.append(f"begin --> {ids[process.start.to]}")
    lines += [f"{ids[source]} -->|{_arrow(move)}| {ids[move.to]}" for move in process.moves for source in move.sources]
    lines += [f"style {ids[current]} stroke-width:4px"] if current in ids else []
    return "\n    ".join(["flowchart TD", *lines])


def _arrow(move: Move) -> str:
    roles = " or ".join(role.removeprefix("role:") for role in move.roles)
    return _label(f"{move.name} ({roles})" if roles else move.name)


def _label(text: str) -> str:
    """All other punctuation goes as Mermaid's character codes."""
    return '"' + "".join(c if c.isalnum() or c in " ()-.," or c > "~" else f"#{ord(c)};" for c in one_line(text)) + '"'
