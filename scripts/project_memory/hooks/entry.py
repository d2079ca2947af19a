"""The hooks' entry point. It catches every exception, and notes the failure for the next brief and for `doctor`.

There are three jobs, one for each command that a host runs: `brief`, `reminder` and `hook`. Modules are imported
where they are needed, since most calls have little or nothing to do.
"""

from __future__ import annotations

from project_memory import hosts
from project_memory.hooks.payloads import read_payload
from project_memory.hosts import events
from project_memory.hosts.events import Event, Payload
from project_memory.model.errors import Invalid
from project_memory.sessions.switch import is_switched_off
from project_memory.store.location import Location, locate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.hooks.hook_run import HookRun

_ENDING_EVENTS = (events.TURN_END, events.COMPACTION, events.SESSION_END)
# The kind of event that each job assumes if the payload names none, as when a person runs the command by hand.
_DEFAULT_EVENTS = {"brief": events.SESSION_START, "reminder": events.PROMPT, "hook": events.AFTER_TOOL}


class HookOptions:
    """The flags on a hook's command line."""

    def __init__(self, db: str | None = None, tz: str | None = None, *, wired_only: bool = False) -> None:
        self.db = db
        self.tz = tz
        self.wired_only = wired_only  # Do nothing in a project that `setup` has not wired.


def run(job: str, options: HookOptions, *, as_text: bool = False) -> str:
    """Do a job for the payload on standard input, and return what the hook prints.

    With `as_text`, return the bare text, without wrapping it in the host's form of reply.
    """
    event = Event(events.OTHER_EVENT)  # The `except` block needs an event even if reading the payload fails.
    host = None
    try:
        payload, input_error = _payload_or_error()
        host = hosts.sender_of(payload)
        event = host.event(payload)
        # `sender_of` gives a default host for a payload that no host recognises. `event.host` then stays empty.
        if host.is_sender_of(payload):
            event.host = host.name
        if not event.native_name:  # The payload does not name its event.
            event.kind = _DEFAULT_EVENTS[job]
        text = respond(job, event, options)
        if input_error:
            _note_failure(job, input_error, event, options)
        if as_text or not text:
            return text
        if event.kind == events.BEFORE_TOOL:
            return host.denial(event, text)
        return host.reply(event, text)
    except Exception as error:
        _note_failure(job, error, event, options)
        if job != "brief" or is_switched_off():
            return ""
        text = _text_for_failed_brief(error)
        if as_text or host is None:
            return text
        return host.reply(event, text)


def _text_for_failed_brief(error: Exception) -> str:
    """Say why there is no brief. If the hook printed nothing, the agent would assume that there is no memory."""
    from project_memory.brief.briefing import without_memory
    from project_memory.store.memory import as_failure

    return without_memory(as_failure(error, location=None)).text


def respond(job: str, event: Event, options: HookOptions) -> str:
    """Do a job, and return the text for the model. Before a tool call, any text is the reason to deny it.

    Unlike `run`, this function does not catch exceptions.
    """
    if job == "hook" and event.kind not in _ENDING_EVENTS and event.call is None:
        return ""  # The job `hook` deals only with tool calls and with the ending events.
    location = locate(event.cwd, options.db)
    if job != "brief" and not location.exists:  # Only the brief has something to say when there is no memory.
        return ""
    if not _is_active(location, event, options):
        return ""
    from project_memory.hooks.hook_run import Disabled, HookRun
    from project_memory.team import arrival

    if arrival.is_unaccepted(location):  # The memory came with the repository, and is not yet trusted.
        return arrival.how_to_accept() if job == "brief" else ""

    hook = HookRun(event, location, options.tz)
    try:
        text = _do_job(job, hook)
    except Disabled:
        return ""
    finally:
        hook.close()
    hook.note_success(_job_title(job))
    return text


def note_bad_line(cause: str) -> None:
    """Note the failure of a hook whose own command line is wrong.

    Nothing is noted if a person ran the line, since they have seen the error.
    """
    try:
        payload, _ = _payload_or_error()
        event = hosts.sender_of(payload).event(payload)
    except OSError:
        return
    was_run_by_a_host = bool(event.native_name or event.session)
    if was_run_by_a_host:
        # The job is unknown, so "misspelt" takes the place of one. The brief says "the misspelt hook failed".
        _note_failure("misspelt", Invalid(cause), event, HookOptions())


def _payload_or_error() -> tuple[Payload, Invalid | None]:
    """Read the payload. For bad input, return an empty one and the error, so that the session still gets its brief."""
    try:
        return read_payload(), None
    except Invalid as error:
        return Payload({}), error


def _is_active(location: Location, event: Event, options: HookOptions) -> bool:
    if options.wired_only and not _is_wired(location, event):
        return False
    return not is_switched_off()


def _is_wired(location: Location, event: Event) -> bool:
    return any(hosts.has_wired_marker(git_folder, event.host) for git_folder in location.git_folders())


def _do_job(job: str, hook: HookRun) -> str:
    if hook.event.kind == events.BEFORE_TOOL:
        from project_memory.hooks.before_tool import reason_to_deny

        return reason_to_deny(hook)
    if job == "brief":
        from project_memory.hooks.session_start import give_brief

        return give_brief(hook)
    if job == "reminder":
        from project_memory.hooks.prompt import give_reminder

        return give_reminder(hook)
    if hook.event.kind in _ENDING_EVENTS:
        from project_memory.hooks.turn_end import start_background_work

        start_background_work(hook)
        return ""
    from project_memory.hooks.tool_use import give_lessons

    return give_lessons(hook)


def _note_failure(job: str, error: Exception, event: Event, options: HookOptions) -> None:
    from project_memory.hooks.hook_run import note_failure

    try:
        location = locate(event.cwd, options.db)
    except (OSError, Invalid):  # This process's folder is gone, or the memory's path is wrong.
        return
    if _is_active(location, event, options):
        note_failure(location, _job_title(job), error)


def _job_title(job: str) -> str:
    return f"the {job} hook"
