"""Gives the entries that apply to a skill that was used, a file that was read or edited, a command, or its error.

No entry applies to most calls. The cached scopes show that, so the memory need not be opened for them.
"""

from __future__ import annotations

import os

from project_memory.hooks.hook_run import HookRun
from project_memory.hosts.events import FILE_EDIT, Event, ToolCall
from project_memory.scopes.cache import personal_scopes, scopes_in
from project_memory.scopes.calls import Effects
from project_memory.sessions.scratch import AgentContext, Scratch, shown_id


def give_lessons(hook: HookRun) -> str:
    event = hook.event
    call = event.call
    if call is None:
        return ""
    scopes = scopes_in(hook.location, hook.open)
    personal = personal_scopes(hook.location)
    scratch = Scratch(hook.location)
    if call.kind == FILE_EDIT and hook.is_writable and not event.has_failed:
        from project_memory.sessions.edits import note_edits

        note_edits(scratch, event.session, [os.path.join(event.cwd, path) for path in call.paths])

    context = AgentContext(scratch, event.session, event.subagent)
    shown_ids = context.shown_ids()
    effects = Effects(call, event.cwd, hook.location)
    globs = effects.reads_or_changes(_not_yet_shown(scopes.paths, personal.paths, shown_ids))
    commands = effects.runs(_not_yet_shown(scopes.commands, personal.commands, shown_ids))
    has_failed = event.has_failed and bool(call.command)
    signatures = _signatures_with_lessons(event, call, [*scopes.signatures, *personal.signatures])
    if not (globs or commands or has_failed or call.skills or signatures):
        return ""
    from project_memory.brief.lessons import lessons_text
    from project_memory.brief.sources import Sources
    from project_memory.learning.lessons.scopes import Occasion

    occasion = Occasion(
        skills=call.skills,
        globs=globs,
        commands_run=commands,
        signatures=signatures,
        failed_command=call.command if has_failed else "",
        failure_output=event.output if has_failed else "",
    )
    memory = hook.open()
    with Sources(memory, memory.snapshot(), event.host) as sources:
        text, added_ids = lessons_text(sources, occasion, shown_ids)
    if text and hook.is_writable:
        if event.call_id and not scratch.claim(event.session, f"{event.call_id} {added_ids}"):
            return ""  # The hook is wired twice, and the other one gives the lessons.
        context.add(added_ids)
    return text


def _not_yet_shown(project: dict[str, list[int]], personal: dict[str, list[int]], shown_ids: set[str]) -> set[str]:
    """The globs or commands that have an entry which this context has not been shown. Each maps to its entries' ids."""
    values = set()
    for value, ids in project.items():
        if any(shown_id(id) not in shown_ids for id in ids):
            values.add(value)
    for value, ids in personal.items():
        if any(shown_id(id, is_personal=True) not in shown_ids for id in ids):
            values.add(value)
    return values


def _signatures_with_lessons(event: Event, call: ToolCall, known_signatures: list[str]) -> list[str]:
    """Those of the known errors that the call's output shows.

    The output of a command that succeeded is read too, since a pipe or a zero exit status may hide a failure.
    """
    if not event.output or not known_signatures:
        return []
    from project_memory.learning.shell import errors

    if not errors.may_show_any(event.output, known_signatures):
        return []
    signatures = errors.signatures_in(call.command, event.output, has_failed=event.has_failed)
    return [signature for signature in signatures if signature in known_signatures]
