"""Cursor as a host. This package follows Cursor's documentation and other projects' notes.

It has not been run against Cursor itself.

Cursor runs the hooks in Claude Code's settings as well as its own, and sends both kinds the same payloads.

Imports stand inside methods so that a hook loads only what it uses.
"""

from __future__ import annotations

import json
import os

from project_memory.hosts import events, hook_format, tool_calls
from project_memory.hosts.events import Event, Payload, ToolCall, text_field
from project_memory.hosts.interface import Host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.hosts.transcript import Transcripts
    from project_memory.hosts.wiring import Wiring
    from project_memory.model.jsonio import JsonObject

_TOOL_FAILED = "postToolUseFailure"
_KINDS = {
    "sessionStart": events.SESSION_START,
    "beforeSubmitPrompt": events.PROMPT,
    "preToolUse": events.BEFORE_TOOL,
    "postToolUse": events.AFTER_TOOL,
    _TOOL_FAILED: events.AFTER_TOOL,
    "stop": events.TURN_END,
    "preCompact": events.COMPACTION,
    "sessionEnd": events.SESSION_END,
}
_EDIT_TOOLS = ("Write", "StrReplace", "Edit", "Delete")


class Cursor(Host):
    name = "cursor"
    title = "Cursor"
    agent = "agent:cursor"

    agent_variable = "CURSOR_AGENT"
    project_variable = "CURSOR_PROJECT_DIR"

    folder = ".cursor"
    project_skills = os.path.join(".agents", "skills")
    instruction_files = ("AGENTS.md", "CLAUDE.md")

    def is_sender_of(self, payload: Payload) -> bool:
        return "conversation_id" in payload.fields

    def event(self, payload: Payload) -> Event:
        event = hook_format.read_event(self, payload)
        event.kind = _KINDS.get(event.native_name, event.kind)
        # Fall back on the workspace, and not on the current folder: a user-level hook runs in Cursor's own folder.
        event.folder = event.folder or _workspace(payload)
        event.session = payload.text("conversation_id")
        event.start_id = event.session  # A conversation starts only once, so its id also identifies that start.
        event.turn_id = payload.text("generation_id")
        # A compaction drops the brief from the agent's context, and no new `sessionStart` follows it.
        event.needs_brief_again = event.kind == events.COMPACTION
        if event.native_name == _TOOL_FAILED:
            was_stopped = payload.fields.get("is_interrupt") or payload.text("failure_type") == "permission_denied"
            event.has_failed = not was_stopped
            event.output = payload.text("error_message")
        elif event.call and event.call.kind == events.SHELL_COMMAND:
            result = _command_result(payload)
            event.has_failed = bool(result.fields.get("exitCode"))
            event.output = result.text("output") or f"{result.text('stdout')}\n{result.text('stderr')}".strip()
        return event

    def reply(self, event: Event, context: str) -> str:
        reply: JsonObject = {"additional_context": context}
        if event.kind == events.PROMPT:
            reply["continue"] = True  # Lets the prompt go through.
        return json.dumps(reply, ensure_ascii=False)

    def denial(self, event: Event, reason: str) -> str:
        return json.dumps({"permission": "deny", "user_message": reason, "agent_message": reason}, ensure_ascii=False)

    def tool_call(self, tool: str, arguments: JsonObject) -> ToolCall:
        """Translate a tool call. Cursor has no tool for skills: its agent reads a skill's file instead."""
        # The argument is called `file_path` in a hook's payload, and `path` in a transcript.
        path = text_field(arguments, "file_path") or text_field(arguments, "path")
        if tool == "Shell":
            return tool_calls.command_in_folder(arguments, folder_key="working_directory")
        if tool in ("Read", "ReadFile"):
            return events.file_read(path)
        if tool in _EDIT_TOOLS:
            return tool_calls.file_edit(path, arguments, old_key="old_string", new_key="new_string")
        return ToolCall(events.OTHER_TOOL)

    def transcripts(self) -> Transcripts:
        from project_memory.hosts.cursor.transcripts import CursorTranscripts

        return CursorTranscripts(self)

    def wiring(self) -> Wiring:
        from project_memory.hosts.cursor.wiring import CursorWiring

        return CursorWiring(self)


def _workspace(payload: Payload) -> str:
    """The first folder of the workspace."""
    roots = payload.fields.get("workspace_roots")
    if isinstance(roots, list) and roots and isinstance(roots[0], str):
        return roots[0]
    return ""


def _command_result(payload: Payload) -> Payload:
    """Parse a shell command's result, a JSON object in `tool_output`. Any other text gives an empty payload."""
    try:
        result = json.loads(payload.text("tool_output"))
    except (ValueError, RecursionError):
        return Payload({})
    return Payload(result if isinstance(result, dict) else {})


HOST = Cursor()
