"""The failures that are expected. Each names its cause and, in the hint, the next step."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

_MAX_CLOSE_MATCHES = 3
_MATCH_MARGIN = 0.12  # How far below the best match another may score, on difflib's scale of 0 to 1.
_MAX_COMPARED_LENGTH = 100  # Only this many characters of an unknown name are compared with the valid names.
_CHOICES_SHOWN = 25


class Failure(Exception):
    """The base class of expected errors. `message` says what went wrong, and `hint` what to do next."""

    code = "failed"  # What JSON output calls this kind of failure.
    exit_code = 1

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message}; {self.hint}" if self.hint else self.message


class BadUsage(Failure):
    code = "usage"
    exit_code = 64  # Not the usual 2: from a hook, agent hosts take that as an order to block the action.


class Refused(Failure):
    """The request is well formed, but cannot be carried out as things stand, such as moving a case that has moved."""

    code = "refused"


class Invalid(Failure):
    """The input itself is wrong, such as a date that cannot be read."""

    code = "invalid"


class NotAllowed(Failure):
    """The act needs a person's consent, or a rule or a process forbids it."""

    code = "not_allowed"


class Unknown(Failure):
    code = "not_found"


class Ambiguous(Failure):
    code = "ambiguous"


class NoMemory(Failure):
    code = "no_memory"


class MemoryGone(NoMemory):
    """The memory's file is gone, but it has a backup. The user should restore that instead of starting anew."""


class NotJoined(NoMemory):
    """This clone has no memory yet, but its repository holds a team's shared records. The user should join the team."""


class Busy(Failure):
    code = "busy"


class ReadOnly(Failure):
    code = "read_only"


class Damaged(Failure):
    code = "damaged"


class Problems:
    """Collects what is wrong with a file, so that all of it is reported together."""

    SHOWN = 100  # The most problems that are listed. The rest are only counted.

    def __init__(self, file: str) -> None:
        self.file = file
        self.found: list[tuple[int, str]] = []  # The line number and the message of each listed problem.
        self.count = 0
        self.code = Invalid.code

    def add(self, line: int, failure: Failure) -> None:
        if not self.count:
            self.code = failure.code
        self.count += 1
        if len(self.found) < self.SHOWN:
            self.found.append((line, str(failure)))

    def raise_if_any(self) -> None:
        """Raise one failure that lists the problems, if there are any. It has the code of the first."""
        if not self.count:
            return
        lines = [f"  line {line}: {problem}" for line, problem in sorted(self.found)]
        if self.count > len(lines):
            lines.append(f"  and {self.count - len(lines)} more, which are listed once these are fixed")
        noun = "problem" if self.count == 1 else "problems"
        failure = Invalid(
            "\n".join([f"{self.file} has {self.count} {noun}, so nothing was stored:", *lines]),
            "correct the file and run the command again",
        )
        failure.code = self.code
        raise failure


def nearest(name: str, candidates: Iterable[str], *, cutoff: float = 0.6) -> list[str]:
    """Return the few candidates that are most like `name`, best first, without any that is much worse than the best."""
    from difflib import SequenceMatcher, get_close_matches  # Imported late to keep start-up fast.

    wanted = name.casefold()[:_MAX_COMPARED_LENGTH]
    spellings = {candidate.casefold(): candidate for candidate in candidates}
    matches = get_close_matches(wanted, spellings, _MAX_CLOSE_MATCHES, cutoff)
    scores = {match: SequenceMatcher(None, match, wanted).ratio() for match in matches}
    best_score = max(scores.values(), default=0)
    return [spellings[match] for match in matches if scores[match] > best_score - _MATCH_MARGIN]


def suggest(name: str, valid_names: Iterable[str]) -> str:
    """Return a hint for an unknown `name`: "did you mean ...?" if a valid name is similar, or else the choices."""
    choices = sorted(set(valid_names))
    close_matches = nearest(name, choices)
    if close_matches:
        return f"did you mean {join_with_or(close_matches)}?"
    if not choices:
        return "there are none yet"
    hint = "choose from " + ", ".join(choices[:_CHOICES_SHOWN])
    if len(choices) > _CHOICES_SHOWN:
        hint += f" and {len(choices) - _CHOICES_SHOWN} more"
    return hint


def join_with_or(choices: Sequence[str]) -> str:
    """Join choices as in "a, b or c"."""
    *others, last = choices
    return f"{', '.join(others)} or {last}" if others else last
