"""Applies today's rules to the lessons that release 1.0.0 learned.

Unlike today's lessons, such a lesson does not store its error's signature. It has these attributes:

    false_start   the shell lines that failed
    error         the error that was printed
    works         the whole shell line that then worked
"""

from __future__ import annotations

from project_memory.hosts import events, transcript
from project_memory.hosts.transcript import TranscriptItem
from project_memory.learning.activity.episodes import Episodes
from project_memory.learning.activity.steps import StepReader
from project_memory.learning.shell import commands, wording
from project_memory.learning.shell.parsing import parse
from project_memory.store.memory import Memory
from project_memory.store.questions import lessons as questions
from project_memory.store.snapshot import Snapshot
from project_memory.writing.redaction import Redactor


def is_outdated(snapshot: Snapshot, id: int) -> bool:
    """Whether today's rules would not have made the lesson with this id.

    Any one of these is enough:
    - A command in `works` only looks at things, as `ls` does.
    - A command in `works` is of use for one task only.
    - Today's rules do not count `works` as a fix for any of the lines that failed.
    """
    lesson = snapshot.exact_node(id)
    works = questions.text_attribute(snapshot, lesson, "works")
    for part in parse(works):
        feeds_next_part = part.next_operator in ("|", "|&")
        only_looks = commands.effect_of(part) == "looks" and not feeds_next_part
        if only_looks or wording.is_for_one_task(part):
            return True
    error = questions.text_attribute(snapshot, lesson, "error")
    false_starts = questions.text_attributes(snapshot, lesson, "false_start")
    return not any(_is_a_fix(failed, error, works) for failed in false_starts)


def note_verdicts(memory: Memory, snapshot: Snapshot) -> None:
    """Run `is_outdated` on each lesson of release 1.0.0 that has not been judged yet.

    The answers are kept in local state, where hooks can read them cheaply. Call this inside a write.
    """
    lesson_ids = [id for id, _line in questions.working_lines(snapshot)]  # The lessons with the attribute `works`.
    for lesson in questions.track_records(snapshot, lesson_ids):
        if lesson.is_unjudged:
            memory.state.put(questions.OUTDATED, str(lesson.id), int(is_outdated(snapshot, lesson.id)))


def _is_a_fix(failed: str, error: str, works: str) -> bool:
    """Whether today's rules count `works` as a fix for `failed`. A tentative fix may be chance, and does not count.

    The rules are run on a made-up transcript, in which the line `failed` prints `error`, and then `works` succeeds.
    """
    items = [
        TranscriptItem(transcript.CALL, id="failed", call=events.shell_command(failed)),
        TranscriptItem(transcript.RESULT, id="failed", text=error, outcome=transcript.FAILED),
        TranscriptItem(transcript.CALL, id="worked", call=events.shell_command(works)),
        TranscriptItem(transcript.RESULT, id="worked", outcome=transcript.OK),
    ]
    episodes = Episodes()
    redactor = Redactor("")  # With no patterns beyond the built-in ones.
    for step in StepReader(redactor, with_looks=True).read(items):
        episodes.add(step)
    return any(not fix.remedy.is_tentative for fix in episodes.fixes)
