"""Gives the brief when a session or a subagent starts."""

from __future__ import annotations

from project_memory.brief.briefing import brief_of
from project_memory.hooks import reflection, team
from project_memory.hooks.hook_run import HookRun, note_failure
from project_memory.hosts import events
from project_memory.learning.capture import agenda
from project_memory.learning.skills import schedule
from project_memory.model.text import size
from project_memory.sessions.handoffs import note_shown
from project_memory.sessions.scratch import AgentContext, Scratch
from project_memory.store.memory import Memory
from project_memory.store.reader import last_id
from project_memory.store.snapshot import Snapshot

_LOCK_TIMEOUT_SECONDS = 1.0  # How long to wait for a busy memory. The brief is worth more than the default wait.
_REQUEST_TO_REFLECT = "Something said earlier may be worth keeping: when your first task is done, run `learn prepare`."


def give_brief(hook: HookRun) -> str:
    event = hook.event
    for_subagent = event.kind == events.SUBAGENT_START

    if invitation := team.join_or_invite(hook):
        return invitation

    def open_and_catch_up() -> tuple[Memory, Snapshot]:
        memory = hook.open(_LOCK_TIMEOUT_SECONDS)
        if hook.is_writable and not for_subagent:
            team.catch_up(memory)
            _catch_up_on_learning(memory)
        return memory, memory.snapshot()

    brief = brief_of(hook.location, open_and_catch_up, for_subagent=for_subagent, host=event.host)
    # The code below records what this session has been given. That needs a readable memory and the session's id.
    if not hook.memory or not event.session or brief.state not in ("ready", "empty"):
        return brief.text
    scratch = Scratch(hook.location)
    context = AgentContext(scratch, event.session, event.subagent)
    try:
        if not _is_first_to_answer(event, scratch, hook.memory):
            return ""  # The hook is installed twice, and its other run gives the brief.
        # A resumed session remembers the records that it was shown, unless it has been compacted since.
        still_has_earlier_records = event.is_resumed and not context.has_lost_brief()
        context.add(brief.shown_ids, afresh=not still_has_earlier_records)
        note_shown(scratch, event.session, brief.handoff_ids)
        scratch.sweep()  # Remove old scratch files.
        if not for_subagent:
            team.note_news_told(hook.memory)  # The brief has named the team's new records, so the next one need not.
        # `brief.tally` is the count of what waits for review. If it is out of date and slow to renew, running `review`
        # in the background renews it for the next brief. `claim_renewal` allows that at most once an hour.
        if brief.tally and hook.is_writable and brief.tally.claim_renewal():
            from project_memory.hooks.background import detach

            detach(hook.location, ["review", "--limit", "1"])
        if hook.is_writable and not for_subagent:
            return _with_request_to_reflect(brief.text, hook.memory, scratch, event.session)
    except OSError:  # The folder is read-only. The session still gets its brief.
        pass
    return brief.text


def _with_request_to_reflect(brief: str, memory: Memory, scratch: Scratch, session: str) -> str:
    """Add the request to reflect if it is due. If the brief has no room for it, the first prompt's reminder asks."""
    extended = f"{brief.rstrip()}\n{_REQUEST_TO_REFLECT}"
    has_room = size(extended) <= memory.settings.number("brief.budget")
    if not has_room or not reflection.is_time_to_ask(memory, scratch, session):
        return brief
    reflection.note_asked(scratch, session)
    return extended


def _is_first_to_answer(event: events.Event, scratch: Scratch, memory: Memory) -> bool:
    """Whether no other hook has given the brief for this same start of the session."""
    if event.start_id:
        return scratch.claim(event.session, f"{event.kind} {event.start_id} {event.turn_id}")
    # Some hosts give a start no id. Two starts then count as the same if no write and no prompt came between them.
    occasion = f"{event.start_cause} {event.subagent} {last_id(memory.db)}"
    return scratch.claim(event.session, occasion, since_prompt=True)


def _catch_up_on_learning(memory: Memory) -> None:
    """Restart transcript scans that did not finish, and update the generated skills. A failure is only noted."""
    try:
        if memory.settings.flag("capture") and agenda.unread(Scratch(memory.location)):
            from project_memory.hooks.background import detach

            detach(memory.location, ["learn", "scan", "--automatic"])
        if schedule.is_upkeep_due(memory) and not memory.write_refusal:
            from project_memory.learning.skills.upkeep import run_upkeep

            run_upkeep(memory)
    except Exception as error:
        note_failure(memory.location, "the session start hook", error)
