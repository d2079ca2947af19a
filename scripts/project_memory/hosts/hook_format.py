"""The payloads and replies of the hook format that Claude Code introduced and other hosts have adopted."""

from __future__ import annotations

import json

from project_memory.hosts import events
from project_memory.hosts.events import Event, Payload
from project_memory.hosts.interface import Host

EVENT_NAMES = {
    events.SESSION_START: "SessionStart",
    events.SUBAGENT_START: "SubagentStart",
    events.PROMPT: "UserPromptSubmit",
    events.BEFORE_TOOL: "PreToolUse",
    events.AFTER_TOOL: "PostToolUse",
    events.TURN_END: "Stop",
    events.COMPACTION: "PreCompact",
    events.SESSION_END: "SessionEnd",
}
_KINDS = {name: kind for kind, name in EVENT_NAMES.items()}


class HookFormatHost(Host):
    """A host that takes a hook's replies in this format."""

    def reply(self, event: Event, context: str) -> str:
        # The host drops the context unless the reply names the very event that fired.
        output = {"hookEventName": event.native_name or EVENT_NAMES[event.kind], "additionalContext": context}
        return json.dumps({"hookSpecificOutput": output}, ensure_ascii=False)

    def denial(self, event: Event, reason: str) -> str:
        output = {
            "hookEventName": EVENT_NAMES[events.BEFORE_TOOL],
            "permissionDecision": "deny",
            "permissionDecisionReason": reason,
        }
        return json.dumps({"hookSpecificOutput": output}, ensure_ascii=False)


def read_event(host: Host, payload: Payload) -> Event:
    """Make an event from the payload's fields that all hosts share. The caller adds `turn_id` and `has_failed`."""
    name = payload.text("hook_event_name")
    event = Event(_KINDS.get(name, events.OTHER_EVENT))
    event.native_name = name
    event.folder = payload.text("cwd")
    event.session = payload.text("session_id")
    event.subagent = payload.text("agent_id")
    event.transcript = payload.text("transcript_path")
    event.start_cause = payload.text("source")
    event.is_resumed = event.start_cause in ("resume", "fork")
    if prompt := payload.text("prompt").strip():
        from project_memory.hosts.prompts import typed_text  # Imported late, since many hooks have no prompt.

        # `event.prompt` holds only what a person typed. A subagent's prompt is written by its parent agent.
        event.prompt = "" if event.subagent else typed_text(prompt)
        event.is_machine_prompt = not event.prompt
    if tool := payload.text("tool_name"):
        event.call_id = payload.text("tool_use_id")
        event.call = host.tool_call(tool, payload.object("tool_input"))
        if event.call.kind == events.SHELL_COMMAND:
            event.output = _command_output(payload)
    return event


def _command_output(payload: Payload) -> str:
    """What a shell command printed, without the first line "Exit code N" that a host may add.

    The output is in `error` if the call failed. Otherwise it is in `tool_response`, which is either the text itself or
    an object with `stdout` and `stderr`.
    """
    streams = Payload(payload.object("tool_response"))
    texts = [payload.text("error"), payload.text("tool_response"), streams.text("stdout"), streams.text("stderr")]
    output = "\n".join(text for text in texts if text)
    if output.startswith("Exit code "):
        _first_line, _, output = output.partition("\n")
    return output
