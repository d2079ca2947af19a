"""Decides whether the learned skills need upkeep, such as archiving one that has gone unused for too many turns.

A hook calls `is_upkeep_due` at the start of every session, so that function reads very little.
"""

from __future__ import annotations

from project_memory.learning import counters
from project_memory.learning.counters import LEARNING
from project_memory.store.questions import skills as questions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.store.memory import Memory

# Names in local state.
_LAST_FINGERPRINT = "upkeep"  # What `_inputs_fingerprint` gave at the last upkeep.
_NEXT_TURN = "upkeep.turn"  # The count of turns at which upkeep is next due.

# Increase this when the rules for making a skill change, so that the skills are judged again.
_RULES_VERSION = 2


def is_upkeep_due(memory: Memory) -> bool:
    """Whether `run_upkeep` has work: a skill may have gone unused for too long, or the skills' inputs changed."""
    if not questions.was_any_made(memory.db):
        return False
    if counters.turns(memory.state) >= counters.read(memory.state, LEARNING, _NEXT_TURN):
        return True
    return memory.state.get(LEARNING, _LAST_FINGERPRINT) != _inputs_fingerprint(memory)


def note_upkeep(memory: Memory, *, next_turn: int) -> None:
    memory.state.put(LEARNING, _LAST_FINGERPRINT, _inputs_fingerprint(memory))
    memory.state.put(LEARNING, _NEXT_TURN, next_turn)


def _inputs_fingerprint(memory: Memory) -> str:
    """Return a text that changes whenever the skills' rules, records, settings or files do."""
    from project_memory.learning.skills.files import fingerprint  # Not loaded in a memory that has no skills.

    limits = [memory.settings.text("skills.probation"), memory.settings.text("skills.capacity")]
    return f"{_RULES_VERSION} {questions.last_change(memory.db)} {limits} {fingerprint(memory.location)}"
