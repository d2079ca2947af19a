"""The commands that hosts run as hooks. When run as hooks, they always exit with 0.

A person can also run them by hand. The modules that only such a run needs are imported inside the functions, since a
hook must start fast.
"""

from __future__ import annotations

import os

from project_memory import hosts
from project_memory.cli.call import Call, Reply
from project_memory.cli.usage import READS, command
from project_memory.hooks import entry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.store.memory import Memory
    from project_memory.store.snapshot import Snapshot


def _run_hook(call: Call, job: str) -> Reply:
    """Answer the host's payload on standard input. `job` is "brief", "reminder" or "hook"."""
    options = entry.HookOptions(call.path("db"), call.text("tz"), wired_only=call.has("wired-only"))
    output = entry.run(job, options, as_text=call.format == "text")
    return Reply(data=None, text=output)


@command("brief [--wired-only]", READS, formats="text json hook")
def brief(call: Call) -> Reply:
    """What a new session needs to know. The text is exactly what a hook injects.

    With --wired-only, the hook does nothing in a project that `setup` has not wired. User-level hooks have this flag.

        brief
    """
    if call.format == "hook":
        return _run_hook(call, "brief")
    from project_memory.brief.briefing import brief_of
    from project_memory.hooks import team
    from project_memory.sessions.handoffs import note_shown
    from project_memory.sessions.scratch import Scratch

    def open_memory() -> tuple[Memory, Snapshot]:
        if os.access(call.location.folder, os.W_OK):
            team.catch_up(call.memory)  # Publishes what is pending, and takes in the team's new files.
        return call.memory, call.snapshot()

    # `brief_of` calls `open_memory` itself, so that it can describe a missing or damaged memory instead of failing.
    briefing = brief_of(call.location, open_memory)
    # Note which handoffs this session has seen, so that its own handoff can replace them.
    note_shown(Scratch(call.location), hosts.current_session(), briefing.handoff_ids)
    has_failed = briefing.state in ("busy", "unreadable")
    return Reply(briefing.data, briefing.text, exit_code=1 if has_failed else 0)


@command("reminder [PROMPT] [--explain] [--wired-only]", formats="hook json text")
def reminder(call: Call) -> Reply:
    """The prompt hook: one line, and up to three records that bear on the prompt.

    --explain shows which records a prompt would bring up, which fall short, and why. It leaves no trace of the prompt.

        reminder --explain 'Why do invoices round half to even?'
        reminder --format text <<< '{"prompt": "Why do invoices round half to even?"}'
    """
    if call.has("explain"):
        return _explain(call)
    if call.has("prompt"):
        raise call.command.error("a prompt is given as an argument only with --explain")
    return _run_hook(call, "reminder")


def _explain(call: Call) -> Reply:
    """Run `reminder --explain`, on the PROMPT argument or else on the prompt in a hook's payload."""
    from project_memory.brief import explanation
    from project_memory.brief.reminder import Reminder
    from project_memory.hooks.payloads import read_payload
    from project_memory.recall import index

    prompt = call.text("prompt") or read_payload().text("prompt")
    if not prompt.strip():
        raise call.command.error("--explain needs a prompt")
    index.ensure_current(call.memory)
    fresh_reminder = Reminder(call.memory, call.snapshot(), prompt, shown=set())  # As if nothing had been shown yet.
    report = explanation.explanation(fresh_reminder, prompt)
    return Reply(report, explanation.as_text(report))


@command("hook [--wired-only]", formats="hook json text")
def hook(call: Call) -> Reply:
    """The hook for tool calls, and for the end of a turn or session.

    hook <<< '{"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_input": {"file_path": "README.md"}}'
    """
    return _run_hook(call, "hook")
