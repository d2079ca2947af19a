"""Chooses the few steps of a transcript that a packet shows, and how much of each.

Here a "stretch" is all the steps in the part of the transcript that the packet covers, and a "turn" is one message from
the person.
"""

from __future__ import annotations

from dataclasses import dataclass

from project_memory.hosts.transcript import TranscriptItem
from project_memory.learning.activity.steps import SessionStep
from project_memory.learning.capture.turns import TurnJudge
from project_memory.model.text import clip, one_line, size

LONGEST_COMMAND = 240
_TURNS_BUDGET = 3600  # In bytes.
_TURN_WIDTHS = (600, 500, 400, 320, 240, 160)  # In characters. The longest turns are shortened until all fit.
_LONGEST_QUESTION = 140
_WORK_BUDGET = 400  # In bytes. Without the flag --commands, commands and edits are shown only if all fit in this.
_MOST_WORK_STEPS = 40
_GAP = " [...] "


@dataclass(eq=False)
class Candidate:
    """A step that a packet may show.

    If it is a person's turn, `turn` is its item in the transcript, and `question` is what the agent had asked, if
    anything. `sessions` counts the sessions that had the same request or error.
    """

    step: SessionStep
    turn: TranscriptItem | None = None
    question: str = ""
    sessions: int = 1


def turns_worth_a_look(stretch: list[Candidate], judge: TurnJudge) -> list[Candidate]:
    """Return the turns to reflect on, in order and without repeats, and set `sessions` on each."""
    distinct: dict[tuple[str, str], Candidate] = {}
    for candidate in stretch:
        wording = (candidate.question, candidate.step.text)
        if candidate.turn and wording not in distinct and judge.is_worth_a_look(candidate.turn):
            candidate.sessions = judge.sessions_asking(candidate.turn)
            distinct[wording] = candidate
    return list(distinct.values())


def first_left_over(turns: list[Candidate]) -> Candidate | None:
    """Return the first turn that does not fit in a packet, even at the narrowest width. Return None if all fit."""
    used = 0
    for turn in turns:
        used += _size_at(turn, _TURN_WIDTHS[-1])
        # One line of the transcript may hold several turns, which then have the same `offsets`. The turns of the first
        # line are never left over, or the next packet would start at the same line again.
        is_past_first_line = turn.step.offsets > turns[0].step.offsets
        if used > _TURNS_BUDGET and is_past_first_line:
            return turn
    return None


def width_for(turns: list[Candidate]) -> int:
    """Return the greatest width to which the turns can be shortened and still fit in a packet."""
    for width in _TURN_WIDTHS:
        if sum(_size_at(turn, width) for turn in turns) <= _TURNS_BUDGET:
            return width
    return _TURN_WIDTHS[-1]


def work_to_show(stretch: list[Candidate], *, is_asked_for: bool) -> list[Candidate]:
    """Return the commands and edits to show.

    `is_asked_for` means that the flag --commands was given, and then the latest are shown. Otherwise all are shown if
    they fit in _WORK_BUDGET together, and none if they do not.
    """
    # A "say" step is a turn, and a "look" step is a shell line that changes nothing.
    work = [candidate for candidate in stretch if candidate.step.kind not in ("say", "look")]
    if is_asked_for:
        return work[-_MOST_WORK_STEPS:]
    is_little = sum(size(candidate.step.text + candidate.step.output) for candidate in work) <= _WORK_BUDGET
    return work if is_little else []


def shortened(turn: str, width: int) -> str:
    """Cut a turn to `width` by dropping its middle, since people say what they want before or after what they paste."""
    turn = one_line(turn)
    if len(turn) <= width:
        return turn
    end_length = width // 3
    return turn[: width - end_length - len(_GAP)] + _GAP + turn[-end_length:]


def short_question(question: str) -> str:
    return clip(question, _LONGEST_QUESTION)


def _size_at(turn: Candidate, width: int) -> int:
    return size(shortened(turn.step.text, width) + short_question(turn.question))
