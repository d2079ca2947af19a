"""One version of a process: its steps, and the moves between them.

A process is a state machine, such as `refund`. A case is one run of it, such as `refund:1`. The case is always at one
step, and goes to another by a move. A spec is the JSON that defines a version.

A party is someone who may act or is waited on: a role (`role:clerk`), an actor (`person:ana`), or whoever a fact of the
case names (`{assignee}`).

If a move would be refused, one can request an exception, which a judge approves or denies in a ruling.
"""

from __future__ import annotations

import re

from project_memory.model.durations import DAY, HOUR, MINUTE
from project_memory.model.errors import Unknown, suggest
from project_memory.model.text import fold

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

# The predicate of the fact that says which version of its process a case follows.
VERSION_PREDICATE = "process_version"
# The types of the events on a case.
MOVE = "case-move"
EXCEPTION = "case-exception"
RULING = "case-ruling"
# The word for each type in keys and reports.
EVENT_WORDS = {MOVE: "move", EXCEPTION: "exception", RULING: "ruling"}

QUOTED_LENGTH = 60  # How many characters of a wrong name an error message repeats.

_MICROSECONDS_PER_UNIT = {"minute": MINUTE, "hour": HOUR, "day": DAY, "week": 7 * DAY}


class Step:
    """A state that a case can be in."""

    def __init__(self, name: str, spec: JsonObject) -> None:
        self.name = name
        self.waits_on: list[str] = spec.get("waits_on", [])  # The parties who are expected to act next.
        self.due: str | None = spec.get("due")  # A duration such as "2 days", or a `{fact}` that holds a date.


class Move:
    """A way for a case to go from one step to another."""

    def __init__(self, spec: JsonObject) -> None:
        self.to: str = spec["to"]
        self.name: str = spec.get("name") or self.to
        self.sources: list[str] = spec.get("from", [])  # The steps from which it can be made.
        self.roles: list[str] = spec.get("roles", [])  # The parties who may make it. If there are none, anyone may.
        self.requires: list[str] = spec.get("requires", [])  # Conditions that the case must meet: "amount < 100".
        # The facts that must be given with the move, each with its kind: {"amount": "number"}. None allows any kind.
        self.captures: dict[str, str | None] = spec.get("captures", {})
        self.exceptions: list[str] = spec.get("exceptions", [])  # The parties who may approve an exception for it.


class Process:
    """One version of a process, made from a spec as `checking.read_spec` returns it."""

    def __init__(self, name: str, spec: JsonObject) -> None:
        self.name = name
        self.spec = spec
        self.version: int = spec.get("version", 0)
        self.owner: str = spec.get("owner", "")
        self.description: str = spec.get("description", "")
        self.steps = {step["name"]: Step(step["name"], step) for step in spec["steps"]}
        self.start = Move({**spec["start"], "name": "start"})  # The move that puts a new case at its first step.
        self.moves = [Move(move) for move in spec["moves"]]

    def __str__(self) -> str:
        return f"{self.name} version {self.version}"

    def step(self, name: str) -> Step:
        """Return the step with this name, ignoring case. Raise Unknown if there is none."""
        for step in self.steps.values():
            if fold(step.name) == fold(name.strip()):
                return step
        raise Unknown(f"{self} has no step {name[:QUOTED_LENGTH]!r}", suggest(name, self.steps))

    def moves_from(self, step: str) -> list[Move]:
        return [move for move in self.moves if step in move.sources]

    def is_final(self, step: str) -> bool:
        return not self.moves_from(step)

    def waits_on(self, step: str) -> list[str]:
        """Return the parties that a case at this step waits on: those the step names, or else those who may move it."""
        if self.steps[step].waits_on:
            return self.steps[step].waits_on
        movers = []
        for move in self.moves_from(step):
            movers += move.roles
        return list(dict.fromkeys(movers))

    def judges(self, move: Move) -> list[str]:
        """Return the parties who may approve an exception for a move.

        They are those that the move lists, or else those that the process lists, or else the process's owner.
        """
        return move.exceptions or self.spec.get("exceptions") or [self.owner]

    def captured_facts(self) -> set[str]:
        """Return the names of the facts that must be given with one move or another."""
        names: set[str] = set()
        for move in (self.start, *self.moves):
            names.update(move.captures)
        return names


def duration(text: str) -> int | None:
    """Return the microseconds in a text such as "2 days" or "in 4 hours", or None for any other text."""
    match = re.fullmatch(
        r"(?:in )?(?P<count>\d{1,4}) ?(?P<unit>minute|hour|day|week)s?", text, re.ASCII | re.IGNORECASE
    )
    if not match:
        return None
    return int(match["count"]) * _MICROSECONDS_PER_UNIT[match["unit"].lower()]


def fact_named(text: str) -> str | None:
    """Return the name in a text such as `{assignee}`, which stands for the case's fact of that name."""
    if text.startswith("{") and text.endswith("}"):
        return text[1:-1].strip()
    return None
