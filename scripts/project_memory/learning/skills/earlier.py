"""Sends outdated skills to review.

Release 1.0.0 made skills from repeated commands, including routine and one-off ones that today's rules leave out.
"""

from __future__ import annotations

import re

from project_memory.learning.shell import commands
from project_memory.learning.shell.parsing import parse
from project_memory.learning.skills import procedures, records
from project_memory.learning.skills.curation import Curator
from project_memory.learning.skills.records import Skill

REASON = "earlier rules made it, and it holds routine or one-off commands"
# A numbered step of a skill's body. Its command is in double backticks (first group) or single ones (second group).
_STEP = r"(?m)^\d+\. (?:`` (.*) ``|`(.*)`)$"


def hold_outdated(curator: Curator) -> None:
    """Send the outdated skills to review, except those that a person has pinned, edited or restored."""
    for skill in curator.changeable():
        if is_outdated(skill) and not _was_restored(curator, skill):
            curator.hold(skill, REASON)


def is_outdated(skill: Skill) -> bool:
    """Whether the skill was made from repeated commands, and today's rules would leave out one of its commands."""
    if skill.origin != "repeated":
        return False
    for in_double_backticks, in_single_backticks in re.findall(_STEP, skill.body):
        for part in parse(in_double_backticks or in_single_backticks):
            # A command such as `cd`, or one that only reads such as `ls`, does not count against the skill.
            is_incidental = commands.changes_shell_state(part) or commands.effect_of(part) == "looks"
            if not is_incidental and not procedures.is_step(part):
                return True
    return False


def _was_restored(curator: Curator, skill: Skill) -> bool:
    changes = records.ledger(curator.memory, curator.writer.snapshot, skill.name)
    return any(change["action"] == "restore" for change in changes)
