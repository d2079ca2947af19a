"""What a skill is made from: commands that worked, in order, and the failures that they replaced."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from project_memory.learning.skills.markdown import code
from project_memory.model import harm


class Instruction(NamedTuple):
    command: str
    note: str = ""


class Pitfall(NamedTuple):
    """A command that failed, and the one that worked in its place."""

    failed: str
    worked: str


@dataclass
class Procedure:
    """The content of a skill.

    `goals` are the steps' commands without their arguments, such as "npm test". `sessions` lists the sessions in which
    the steps worked. `origin` is "repeated" if several sessions ran the same steps, and "proposed" if a model suggested
    them.
    """

    name: str
    description: str
    goals: list[str]
    steps: list[Instruction]
    origin: str
    sessions: list[str]
    pitfalls: list[Pitfall] = field(default_factory=list)

    @property
    def body(self) -> str:
        """The skill's Markdown."""
        introduction = "These commands worked here, in this order. Adapt their arguments to the task."
        lines = [f"# {self.name}", "", introduction, ""]
        for number, (command, note) in enumerate(self.steps, 1):
            if "\n" in command:  # Inline code would lose its line breaks, so it gets a fenced block.
                # The fence has four backticks, so that the command itself may contain three.
                lines += [f"{number}. {note}".rstrip(), "", "````sh", command, "````", ""]
            else:
                lines.append(f"{number}. {code(command)} {note}".rstrip())
        if self.pitfalls:
            lines += ["", "## Pitfalls", ""]
            lines += [f"- {code(failed)} failed. Use {code(worked)}." for failed, worked in self.pitfalls]
        return "\n".join(lines).rstrip()

    @property
    def is_harmful(self) -> bool:
        steps = [f"{command} {note}" for command, note in self.steps]
        return harm.is_harmful("\n".join([self.description, *steps]))


def is_same_scenario(goals: Sequence[str], others: Sequence[str]) -> bool:
    """Whether two lists of goals describe much the same procedure.

    They must share two thirds of the shorter list, and at least two goals unless both lists have only one.
    """
    shared = len(set(goals) & set(others))
    shorter, longer = sorted([len(goals), len(others)])
    fewest_shared = min(2, longer)  # It is 1 only if both lists have a single goal.
    shares_two_thirds = shared * 3 >= shorter * 2
    return shared >= fewest_shared and shares_two_thirds
