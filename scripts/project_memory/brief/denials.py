"""What the agent is told when its call is stopped.

Stored text goes through `inert`, which escapes any tags that a host would act on.
"""

from __future__ import annotations

from project_memory.brief.items import inert
from project_memory.brief.sources import Source
from project_memory.model.records import Node
from project_memory.model.text import clip
from project_memory.store.questions.lessons import text_attribute
from project_memory.store.questions.scopes import in_force_among

_MOST_RECORDS = 3
_TEXT_WIDTH = 300
_NAME_WIDTH = 60
_STOPPED = "Project memory stopped this call before any of it ran, because a person has set a guard:"
_FAILED_BEFORE = "Project memory stopped this command before any of it ran, because that form has failed here before:"
_ONLY_ONCE = "It is stopped only once. If the lesson does not apply, the same command will now run."
_WHAT_NEXT = "Another route to the same result is ruled out too. Only a person can lift a guard, so ask if it is wrong."


def guards_text(source: Source, ids: list[int]) -> str:
    """Tell the agent which of the guards with these ids stopped its call. Return "" if none of them is in force."""
    guards = in_force_among(source.snapshot, ids)[:_MOST_RECORDS]
    if not guards:
        return ""
    lines = [_STOPPED]
    for guard in guards:
        lines += [source.line(guard, width=_TEXT_WIDTH), _who_said_so(source, guard)]
    return "\n".join([*lines, _WHAT_NEXT])


def failing_form_text(source: Source, ids: list[int]) -> str:
    """Tell the agent which of the lessons with these ids stopped its command. Return "" if none is in force.

    Each lesson knows a "failing form": a way of running the command that has failed before, such as `npm test` without
    `CI=1`.
    """
    lessons = in_force_among(source.snapshot, ids)[:_MOST_RECORDS]
    if not lessons:
        return ""
    lines = [_FAILED_BEFORE]
    for lesson in lessons:
        lines.append(source.line(lesson, width=_TEXT_WIDTH))
        if working_command := text_attribute(source.snapshot, lesson, "works"):
            lines.append(inert(f"  What worked: {clip(working_command, _TEXT_WIDTH)}"))
    return "\n".join([*lines, _ONLY_ONCE])


def _who_said_so(source: Source, guard: Node) -> str:
    key = clip(source.snapshot.key(guard.actor), _NAME_WIDTH)
    name = clip(source.snapshot.name(guard.actor), _NAME_WIDTH)
    line = f"  Said by {name} ({key})"
    if guard.quote:
        line += f': "{clip(guard.quote, _TEXT_WIDTH)}"'
    return inert(line)
