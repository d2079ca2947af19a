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
from project_memory.store.questions.lessons import signed_lessons
from project_memory.store.settings import State

_ERRORS = "error.sightings"  # Areas of local state.
_TENTATIVE = "fix.sightings"
_MOST_KEPT = 1000
_KEPT_SESSIONS = 20
_KEY_LENGTH = 16
_PLACE_IN_CODE = r"\w\.[a-z]{1,4}[:(]\d+"


@dataclass
class Sightings:
    """One error. `goal` and `line` are the command and the error line of its latest appearance."""

    signature: str
    kind: str
    goal: str
    line: str
    is_routine: bool  # A fault in the code, a search that found nothing, or an error that stopped nothing.
    sessions: list[str] = field(default_factory=list)
    seen_at: int = 0


def note(state: State, failure: Failure, session: str, *, signature: str = "") -> None:
    """Count the failure under `signature`, or else under its own."""
    if not signature and not failure.error.message:
        return
    signature = signature or failure.signature
    earlier = [other for other in sessions_with(state, signature) if other != session]
    seen = Sightings(signature, failure.error.kind, failure.command.goal, failure.step.output, _is_routine(failure))
    seen.sessions = [*earlier, session][-_KEPT_SESSIONS:]
    seen.seen_at = times.now()
    state.put(_ERRORS, _key(signature), json.dumps(asdict(seen), ensure_ascii=False))


def _is_routine(failure: Failure) -> bool:
    if failure.step.outcome == "ok" and not failure.was_read_only:
        return True
    is_about_code = commands.is_check(failure.command) or bool(re.search(_PLACE_IN_CODE, failure.step.output_excerpt))
    return failure.error.kind == errors.OTHER and (failure.was_read_only or is_about_code)


def sessions_with(state: State, signature: str) -> list[str]:
    stored = state.get(_ERRORS, _key(signature))
    return Sightings(**json.loads(stored)).sessions if stored else []


def forget_rare(state: State) -> None:
    """Keep the count bounded. Errors that were seen once go first, the oldest of them first."""
    stored = state.all(_ERRORS)
    if len(stored) > _MOST_KEPT:
        ranked = sorted(_all(state), key=lambda seen: (len(seen.sessions) > 1, seen.seen_at))
        for seen in ranked[:-_MOST_KEPT]:
            state.remove(_ERRORS, _key(seen.signature))


def unfixed_errors(memory: Memory, session: str = "") -> list[Sightings]:
    """The errors that have appeared in two sessions or more and have no lesson, the most frequent first.

    With `session`, only those that appeared in it. One whose lesson was rejected is not listed.
    """
    known = {signature for _, signature in signed_lessons(memory.snapshot())}
    recurring = [seen for seen in _all(memory.state) if len(seen.sessions) > 1 and not seen.is_routine]
    unfixed = [seen for seen in recurring if seen.signature not in known and (not session or session in seen.sessions)]
    return sorted(unfixed, key=lambda seen: (len(seen.sessions), seen.seen_at), reverse=True)


def first_session_with(state: State, fix: str, session: str) -> str:
    """The first session in which a tentative fix worked, which is this one if it is new."""
    first = state.get(_TENTATIVE, _key(fix))
    if first is None:
        state.put(_TENTATIVE, _key(fix), session)
    return first or session


def _all(state: State) -> list[Sightings]:
    return [Sightings(**json.loads(stored)) for stored in state.all(_ERRORS).values()]


def _key(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:_KEY_LENGTH]
