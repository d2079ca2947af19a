"""Picks the failures that are worth reflecting on: those that keep coming back, with no known fix."""

from __future__ import annotations

from project_memory.learning.activity.failures import Failure
from project_memory.learning.activity.steps import SessionStep
from project_memory.learning.lessons.recurrence import unfixed_errors
from project_memory.store.memory import Memory

# An error is offered for reflection when exactly this many sessions have had it. The gaps double, so that an error
# which nobody fixes comes up less and less often.
_OFFERED_AT = (2, 4, 8, 16)
_MOST_OFFERED = 3


def recurring_failures(memory: Memory, session: str, failures: list[Failure]) -> dict[SessionStep, int]:
    """Pick the recurring, unfixed errors among the failures, the most frequent first.

    In the result, each key is the last step at which an error occurred. The value is how many sessions have had
    that error.
    """
    if not failures:
        return {}
    # Each `Failure` here is a step of the session that went wrong, and not the program's exception of that name.
    last_steps = {failure.signature: failure.step for failure in failures}
    most_frequent_first = unfixed_errors(memory, session)
    due = [
        error for error in most_frequent_first if error.signature in last_steps and len(error.sessions) in _OFFERED_AT
    ]
    return {last_steps[error.signature]: len(error.sessions) for error in due[:_MOST_OFFERED]}
