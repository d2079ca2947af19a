"""After a tool call, gives the agent the entries that apply to the call's skill, files, command or error.

For most calls no entry applies. The cached scopes are enough to tell, so the memory is not opened for them. To keep
those calls fast, some modules are imported only where they are needed.
"""

from __future__ import annotations

import os

from project_memory.hooks.hook_run import HookRun
from project_memory.hosts.events import FILE_EDIT, Event, ToolCall
from project_memory.scopes.cache import personal_scopes, scopes_in
from project_memory.scopes.calls import Effects
from project_memory.sessions.scratch import AgentContext, Scratch, shown_id


def give_lessons(hook: HookRun) -> str:
    """Return the text to add to the tool's result, or "". Also note any edits, for the brief of the next session."""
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
    matched_globs = effects.reads_or_changes(_not_yet_shown(scopes.paths, personal.paths, shown_ids))
    matched_commands = effects.runs(_not_yet_shown(scopes.commands, personal.commands, shown_ids))
    is_failed_command = event.has_failed and bool(call.command)
    signatures = _signatures_with_lessons(event, call, [*scopes.signatures, *personal.signatures])
    if not (matched_globs or matched_commands or is_failed_command or call.skills or signatures):
        return ""
    from project_memory.brief.lessons import lessons_text
    from project_memory.brief.sources import Sources
    from project_memory.learning.lessons.scopes import Occasion

    occasion = Occasion(
        skills=call.skills,
        globs=matched_globs,
        commands_run=matched_commands,
        signatures=signatures,
        failed_command=call.command if is_failed_command else "",
        failure_output=event.output if is_failed_command else "",
    )
    memory = hook.open()
    with Sources(memory, memory.snapshot(), event.host) as sources:
        text, added_ids = lessons_text(sources, occasion, shown_ids)
    if text and hook.is_writable:
        # If the hook is wired twice, two processes run for the call. Only the first to claim the call answers.
        if event.call_id and not scratch.claim(event.session, f"{event.call_id} {added_ids}"):
            return ""
        context.add(added_ids)
    return text


def _not_yet_shown(project: dict[str, list[int]], personal: dict[str, list[int]], shown_ids: set[str]) -> set[str]:
    """Return the globs or commands that have an entry which this context has not been shown.

    `project` maps each glob or command to the ids of its entries in the project's memory. `personal` does the same for
    the user's personal memory.
    """
    values = set()
    for value, ids in project.items():
        if any(shown_id(id) not in shown_ids for id in ids):
            values.add(value)
    for value, ids in personal.items():
        if any(shown_id(id, is_personal=True) not in shown_ids for id in ids):
            values.add(value)
    return values


def _signatures_with_lessons(event: Event, call: ToolCall, known_signatures: list[str]) -> list[str]:
    """Return the `known_signatures` whose errors appear in the call's output.

    The output of a command that succeeded is read too, since a pipe or a zero exit status may hide a failure.
    """
    if not event.output or not known_signatures:
        return []
    from project_memory.learning.shell import errors

    if not errors.may_show_any(event.output, known_signatures):
        return []
    signatures = errors.signatures_in(call.command, event.output, has_failed=event.has_failed)
    return [signature for signature in signatures if signature in known_signatures]
