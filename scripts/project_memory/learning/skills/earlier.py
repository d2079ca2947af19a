"""Sends to review the skills that release 1.0.0 made of commands which are no procedure by today's rules."""

from __future__ import annotations

import re

from project_memory.learning.shell import commands
from project_memory.learning.shell.parsing import parse
from project_memory.learning.skills import procedures, records
from project_memory.learning.skills.curation import Curator
from project_memory.learning.skills.records import Skill

REASON = "earlier rules made it, and it holds routine or one-off commands"
_STEP = r"(?m)^\d+\. (?:`` (.*) ``|`(.*)`)$"


def hold_outdated(curator: Curator) -> None:
    """A skill that a person has pinned, edited or restored is theirs, and stays."""
    for skill in curator.changeable():
        if is_outdated(skill) and not _was_restored(curator, skill):
            curator.hold(skill, REASON)


def is_outdated(skill: Skill) -> bool:
    if skill.origin != "repeated":
        return False
    lines = [long_form or short_form for long_form, short_form in re.findall(_STEP, skill.body)]
    parts = [part for line in lines for part in parse(line) if not commands.changes_shell_state(part)]
    return not all(procedures.is_step(part) for part in parts if commands.effect_of(part) != "looks")


def _was_restored(curator: Curator, skill: Skill) -> bool:
    changes = records.ledger(curator.memory, curator.writer.snapshot, skill.name)
    return any(change["action"] == "restore" for change in changes)
