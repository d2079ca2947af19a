"""One version of a process: its steps, and the moves between them."""

from __future__ import annotations

import re

from project_memory.model.errors import Unknown, suggest
from project_memory.model.text import fold
from project_memory.model.times import DAY, HOUR, MINUTE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

VERSION = "process_version"  # With `step`, the facts that a process keeps on a case.
MOVE, EXCEPTION, RULING = "case-move", "case-exception", "case-ruling"

_UNITS = {"minute": MINUTE, "hour": HOUR, "day": DAY, "week": 7 * DAY}


class Step:
    def __init__(self, name: str, spec: JsonObject) -> None:
        self.name = name
        self.waits_on: list[str] = spec.get("waits_on", [])
        self.due: str | None = spec.get("due")


class Move:
    """With no `roles`, anyone may make it. `captures` gives each name's kind of value, or None for any."""

    def __init__(self, spec: JsonObject) -> None:
        self.to: str = spec["to"]
        self.name: str = spec.get("name") or self.to
        self.sources: list[str] = spec.get("from", [])
        self.roles: list[str] = spec.get("roles", [])
        self.requires: list[str] = spec.get("requires", [])
        self.captures: dict[str, str | None] = spec.get("captures", {})
        self.exceptions: list[str] = spec.get("exceptions", [])


class Process:
    """Made from a spec in the form that `checking` gives it. A step with no move out of it is final."""

    def __init__(self, name: str, spec: JsonObject) -> None:
        self.name = name
        self.spec = spec
        self.version: int = spec.get("version", 0)
        self.owner: str = spec.get("owner", "")
        self.description: str = spec.get("description", "")
        self.steps = {step["name"]: Step(step["name"], step) for step in spec["steps"]}
        self.start = Move({**spec["start"], "name": "start"})
        self.moves = [Move(move) for move in spec["moves"]]

    def __str__(self) -> str:
        return f"{self.name} version {self.version}"

    def step(self, name: str) -> Step:
        for step in self.steps.values():
            if fold(step.name) == fold(name.strip()):
                return step
        raise Unknown(f"{self} has no step {name[:60]!r}", suggest(name, self.steps))

    def moves_from(self, step: str) -> list[Move]:
        return [move for move in self.moves if step in move.sources]

    def waits_on(self, step: str) -> list[str]:
        """Whom the step names, or else those who may move on from it."""
        movers = (role for move in self.moves_from(step) for role in move.roles)
        return self.steps[step].waits_on or list(dict.fromkeys(movers))

    def judges(self, move: Move) -> list[str]:
        """Who may approve an exception for a move."""
        return move.exceptions or self.spec.get("exceptions") or [self.owner]

    def captured(self) -> set[str]:
        return {name for move in (self.start, *self.moves) for name in move.captures}


def duration(text: str) -> int | None:
    match = re.fullmatch(r"(?ai)(?:in )?(\d{1,4}) ?(minute|hour|day|week)s?", text)
    return int(match[1]) * _UNITS[match[2].lower()] if match else None


def fact_named(text: str) -> str | None:
    """`{assignee}` stands for the case's fact of that name."""
    return text[1:-1].strip() if text[:1] + text[-1:] == "{}" else None
