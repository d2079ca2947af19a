"""GitHub Copilot CLI as a host.

Copilot runs the hooks in its own settings, and also those in a project's Claude Code settings. `setup` uses Claude
Code's event names in Copilot's settings too, so that a hook gets the same payload wherever it is wired.

Imports stand inside methods so that a hook loads only what it uses.
"""

from __future__ import annotations

import json
import os

from project_memory.hosts import events, hook_format, tool_calls
from project_memory.hosts.copilot.texts import TRANSCRIPT_NAME, read_command_output
from project_memory.hosts.events import Event, Payload, ToolCall, text_field
from project_memory.hosts.interface import Host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.hosts.transcript import Transcripts
    from project_memory.hosts.wiring import Wiring
    from project_memory.model.jsonio import JsonObject

# Copilot uses its own tool names (lower case) in a transcript, and Claude Code's (capitalised) in a hook's payload.
_SHELL_TOOLS = ("bash", "powershell", "Bash")
_READ_TOOLS = ("view", "Read")
_EDIT_TOOLS = ("create", "edit", "apply_patch", "Write", "Edit")


class Copilot(Host):
    name = "copilot"
    title = "Copilot CLI"
    agent = "agent:copilot-cli"

    agent_variable = "COPILOT_CLI"
    session_variable = "COPILOT_AGENT_SESSION_ID"
    project_variable = "COPILOT_PROJECT_DIR"
    home_variable = "COPILOT_HOME"

    folder = ".copilot"
    project_skills = os.path.join(".agents", "skills")
    instruction_files = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")

    def is_sender_of(self, payload: Payload) -> bool:
        """A payload of Copilot's has a `timestamp`. If it names a transcript, that file is called TRANSCRIPT_NAME."""
        if "timestamp" not in payload.fields:
            return False
        if "transcript_path" not in payload.fields:
            return True
        return os.path.basename(payload.text("transcript_path")) == TRANSCRIPT_NAME

    def event(self, payload: Payload) -> Event:
        event = hook_format.read_event(self, payload)
        # The payload for a subagent's start is the only one that lacks `hook_event_name`, so its kind is set here.
        if payload.text("agentName") and not event.native_name:
            event.kind = events.SUBAGENT_START
            event.native_name = hook_format.EVENT_NAMES[events.SUBAGENT_START]
        # If the payload names a parent agent, the event counts as part of the parent's session.
        event.session = payload.text("parent_agent_id") or event.session
        event.needs_brief_again = event.kind == events.COMPACTION  # Copilot sends no session start after a compaction.
        # Copilot gives no ids to session starts, turns or calls. All the hooks of one event get the same timestamp,
        # so the timestamp serves as the id.
        event.start_id = event.turn_id = event.call_id = payload.text("timestamp")
        if event.call and event.call.kind == events.SHELL_COMMAND:
            result_text = text_field(payload.object("tool_result"), "text_result_for_llm")
            event.output, exit_code = read_command_output(result_text)
            event.has_failed = bool(exit_code)
        tool_input = payload.fields.get("tool_input")
        if event.call and isinstance(tool_input, str):  # A patch may come as bare text, which `read_event` ignores.
            event.call = self.tool_call(payload.text("tool_name"), {"input": tool_input})
        return event

    def reply(self, event: Event, context: str) -> str:
        return json.dumps({"additionalContext": context}, ensure_ascii=False)

    def denial(self, event: Event, reason: str) -> str:
        return json.dumps({"permissionDecision": "deny", "permissionDecisionReason": reason}, ensure_ascii=False)

    def tool_call(self, tool: str, arguments: JsonObject) -> ToolCall:
        path = text_field(arguments, "path")
        if tool in _SHELL_TOOLS:
            return events.shell_command(text_field(arguments, "command"))
        if tool in _READ_TOOLS:
            return events.file_read(path)
        if tool == "skill":
            return events.skill_use(text_field(arguments, "skill"))
        if tool in _EDIT_TOOLS and path:
            return tool_calls.file_edit(path, arguments, old_key="old_str", new_key="new_str")
        if tool in _EDIT_TOOLS:  # Some models edit with a patch, which names its own files.
            return tool_calls.patch(text_field(arguments, "input"))
        return ToolCall(events.OTHER_TOOL)

    def transcripts(self) -> Transcripts:
        from project_memory.hosts.copilot.transcripts import CopilotTranscripts

        return CopilotTranscripts(self)

    def wiring(self) -> Wiring:
        from project_memory.hosts.copilot.wiring import CopilotWiring

        return CopilotWiring(self)


HOST = Copilot()
