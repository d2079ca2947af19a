"""Denies a command or an edit that a guard names. With `guard.lessons` set, it also denies commands known to fail.

For any other call it gives no answer, so the host decides. Most calls match nothing, so the modules that word a denial
are imported only when they are needed.
"""

from __future__ import annotations

from project_memory.hooks.hook_run import HookRun
from project_memory.scopes.cache import Scopes, scopes_in
from project_memory.scopes.calls import Effects
from project_memory.sessions.scratch import AgentContext, Scratch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.brief.sources import Source

# This hook waits longer for a busy memory than the others do, because giving up lets a guarded call through.
_LOCK_TIMEOUT_SECONDS = 2.0


def reason_to_deny(hook: HookRun) -> str:
    """Why the tool call must not run, or "" if it may go ahead."""
    call = hook.event.call
    if call is None:
        return ""
    scopes = scopes_in(hook.location, lambda: hook.open(_LOCK_TIMEOUT_SECONDS))
    effects = Effects(call, hook.event.cwd, hook.location)
    return _reason_of_guards(hook, scopes, effects) or _reason_of_lessons(hook, scopes, call.command)


def _reason_of_guards(hook: HookRun, scopes: Scopes, effects: Effects) -> str:
    guard_ids = []
    for pattern in effects.runs(scopes.guarded_commands):
        guard_ids += scopes.guarded_commands[pattern]
    for glob in effects.changes(scopes.guarded_paths):
        guard_ids += scopes.guarded_paths[glob]
    if not guard_ids:
        return ""
    from project_memory.brief.denials import guards_text

    return guards_text(_open_source(hook), guard_ids)


def _reason_of_lessons(hook: HookRun, scopes: Scopes, line: str) -> str:
    """With the setting `guard.lessons`, deny a command line that a lesson says has failed before.

    Each lesson stops a command only once in a context. To remember that it did, a note is written in the session's
    scratch file. So nothing is stopped if there is no session, or if the memory's folder is read-only.
    """
    event = hook.event
    if not (scopes.failing_forms and line and event.session and hook.is_writable):
        return ""
    from project_memory.learning.lessons.forms import has_failing_form

    context = AgentContext(Scratch(hook.location), event.session, event.subagent)
    earlier_notes = context.shown_ids()  # The context keeps these notes among the ids of shown records.
    lesson_ids_by_note = {}
    # Each failing form is a dictionary that describes one lesson:
    #   fails      the command that failed, such as `npm test`
    #   needs      the change that made it work, such as `CI=1`
    #   host       the machine on which it ran
    #   id, root   the ids of the lesson's current version and of its first
    for form in scopes.failing_forms:
        note = f"stopped{form['root']}"  # "stopped42" says that lesson 42 has stopped a command.
        if note not in earlier_notes and has_failing_form(line, form["fails"], form["needs"], form["host"]):
            lesson_ids_by_note[note] = form["id"]
    if not lesson_ids_by_note:
        return ""
    from project_memory.brief.denials import failing_form_text

    text = failing_form_text(_open_source(hook), list(lesson_ids_by_note.values()))
    if text:
        context.add(list(lesson_ids_by_note))
    return text


def _open_source(hook: HookRun) -> Source:
    from project_memory.brief.sources import Source

    memory = hook.open(_LOCK_TIMEOUT_SECONDS)
    return Source(memory, memory.snapshot(), hook.event.host)
