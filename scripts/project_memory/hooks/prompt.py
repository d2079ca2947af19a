"""Gives the reminder on a prompt, and keeps the prompt's fingerprints so that quotes of it can be checked."""

from __future__ import annotations

from project_memory.brief.reminder import Reminder
from project_memory.hooks import reflection
from project_memory.hooks.hook_run import HookRun
from project_memory.sessions.fingerprints import remember_prompt
from project_memory.sessions.scratch import AgentContext, Scratch


def give_reminder(hook: HookRun) -> str:
    """Return the text that the host adds to the prompt.

    That is the reminder. If a compaction has dropped the brief from the agent's context, the brief comes first.
    """
    event = hook.event
    if event.is_machine_prompt:  # The host or another agent wrote the prompt.
        return ""
    memory = hook.open()
    scratch = Scratch(hook.location)
    if event.prompt and hook.is_writable:
        # If the hook is wired twice, two processes run for one prompt. Only the first to claim the prompt answers.
        if event.turn_id and not scratch.claim(event.session, f"{event.turn_id} {event.prompt}"):
            return ""
        # An agent could run the hook itself, with a made-up prompt. That must not count as the person's words.
        if hook.is_from_host:
            remember_prompt(scratch, event.session, event.prompt, event.transcript)
    # If the memory is read-only, pass an empty session. The `AgentContext` then reads and writes no file.
    context = AgentContext(scratch, event.session if hook.is_writable else "")
    brief = _brief_if_lost(hook, context)
    asks_to_reflect = hook.is_writable and reflection.is_time_to_ask(memory, scratch, event.session)
    reminder = Reminder(
        memory, memory.snapshot(), event.prompt, context.shown_ids(), event.host, asks_to_reflect=asks_to_reflect
    )
    if asks_to_reflect:
        reflection.note_asked(scratch, event.session)
    context.add(reminder.shown_ids)
    return brief + reminder.text


def _brief_if_lost(hook: HookRun, context: AgentContext) -> str:
    """The brief, if a compaction has dropped it. Some hosts run no session start hook after a compaction."""
    if not context.has_lost_brief():
        return ""
    from project_memory.hooks.session_start import give_brief

    return give_brief(hook) + "\n\n"
