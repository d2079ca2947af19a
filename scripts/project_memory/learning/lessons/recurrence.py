"""Counts the sessions in which each error has appeared, whether or not anything fixed it. This is local state."""

from __future__ import annotations

import json
import re
from dataclasses import asdict, dataclass, field
from hashlib import sha256

from project_memory.learning.activity.failures import Failure
from project_memory.learning.shell import commands, errors
from project_memory.model import times
from project_memory.store.memory import Memory
from project_memory.store.questions.lessons import lesson_signatures
from project_memory.store.settings import State

# Two areas of local state. Their keys are hashed with `_key`.
_ERROR_SIGHTINGS = "error.sightings"  # Maps an error's signature to its `Sightings`, as JSON.
_TENTATIVE_FIXES = "fix.sightings"  # Maps a fix that is not yet trusted to the first session in which it worked.
_MOST_KEPT_ERRORS = 1000
_MOST_KEPT_SESSIONS = 20  # For each error.
_KEY_LENGTH = 16
_PLACE_IN_CODE = r"\w\.[a-z]{1,4}[:(]\d+"  # A file and a line number, as in `app.py:12` or `app.ts(12`.


@dataclass
class Sightings:
    """The sessions in which one error has appeared.

    `goal` is the command that last printed the error, such as "git push", and `line` is what it printed.
    """

    signature: str
    kind: str
    goal: str
    line: str
    is_routine: bool  # Whether it is an everyday error, such as a failing test, for which no lesson is expected.
    sessions: list[str] = field(default_factory=list)
    seen_at: int = 0


def note(state: State, failure: Failure, session: str, *, signature: str = "") -> None:
    """Record that the failure's error appeared in the session. `signature` overrides the failure's own."""
    if not signature and not failure.error.message:  # Without a message, the error could not be recognised again.
        return
    signature = signature or failure.signature
    earlier = [other for other in sessions_with(state, signature) if other != session]
    sightings = Sightings(
        signature, failure.error.kind, failure.command.goal, failure.step.output, _is_routine(failure)
    )
    sightings.sessions = [*earlier, session][-_MOST_KEPT_SESSIONS:]
    sightings.seen_at = times.now()
    state.put(_ERROR_SIGHTINGS, _key(signature), json.dumps(asdict(sightings), ensure_ascii=False))


def _is_routine(failure: Failure) -> bool:
    """Whether the failure is an everyday one, for which no lesson is to be expected."""
    line_succeeded = failure.step.outcome == "ok"
    if line_succeeded and not failure.was_read_only:  # The command printed an error, but its work went through.
        return True
    is_about_code = commands.is_check(failure.command) or bool(re.search(_PLACE_IN_CODE, failure.step.output_excerpt))
    is_usage_or_environment_error = failure.error.kind != errors.OTHER
    if is_usage_or_environment_error:
        return False
    return failure.was_read_only or is_about_code  # A search that found nothing, or a fault in the code.


def sessions_with(state: State, signature: str) -> list[str]:
    stored = state.get(_ERROR_SIGHTINGS, _key(signature))
    return Sightings(**json.loads(stored)).sessions if stored else []


def forget_rare(state: State) -> None:
    """Forget errors if there are too many. Those seen in only one session go first, starting with the oldest."""
    stored = state.all(_ERROR_SIGHTINGS)
    if len(stored) > _MOST_KEPT_ERRORS:
        ranked = sorted(_all(state), key=lambda sightings: (len(sightings.sessions) > 1, sightings.seen_at))
        for sightings in ranked[:-_MOST_KEPT_ERRORS]:
            state.remove(_ERROR_SIGHTINGS, _key(sightings.signature))


def unfixed_errors(memory: Memory, session: str = "") -> list[Sightings]:
    """The errors that have appeared in two sessions or more and have no lesson, the most frequent first.

    With `session`, list only those that appeared in that session. A lesson that was rejected still counts as a lesson.
    """
    with_lesson = {signature for _, signature in lesson_signatures(memory.snapshot())}
    recurring = [error for error in _all(memory.state) if len(error.sessions) > 1 and not error.is_routine]
    unfixed = [error for error in recurring if error.signature not in with_lesson]
    if session:
        unfixed = [error for error in unfixed if session in error.sessions]
    return sorted(unfixed, key=lambda sightings: (len(sightings.sessions), sightings.seen_at), reverse=True)


def note_tentative_fix(state: State, fix: str, session: str) -> str:
    """Record that a tentative fix worked in `session`, and return the first session in which it did.

    `fix` is a text that identifies the fix, and is the same in every session that finds it.
    """
    first = state.get(_TENTATIVE_FIXES, _key(fix))
    if first is None:
        state.put(_TENTATIVE_FIXES, _key(fix), session)
    return first or session


def _all(state: State) -> list[Sightings]:
    return [Sightings(**json.loads(stored)) for stored in state.all(_ERROR_SIGHTINGS).values()]


def _key(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:_KEY_LENGTH]
