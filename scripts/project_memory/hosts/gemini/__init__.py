"""Gemini CLI as a host. Imports stand inside methods so that a hook loads only what it uses."""

from __future__ import annotations

import json
import os

from project_memory.hosts import events, hook_format, tool_calls
from project_memory.hosts.events import Event, Payload, ToolCall, text_field
from project_memory.hosts.gemini.texts import read_command_output, without_additions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.hosts.transcript import Transcripts
    from project_memory.hosts.wiring import Wiring
    from project_memory.model.jsonio import JsonObject

_KINDS = {
    "SessionStart": events.SESSION_START,
    "BeforeAgent": events.PROMPT,
    "BeforeTool": events.BEFORE_TOOL,
    "AfterTool": events.AFTER_TOOL,
    "AfterAgent": events.TURN_END,
    "PreCompress": events.COMPACTION,
    "SessionEnd": events.SESSION_END,
}


class Gemini(hook_format.HookFormatHost):
    name = "gemini"
    title = "Gemini CLI"
    agent = "agent:gemini-cli"

    agent_variable = "GEMINI_CLI"
    project_variable = "GEMINI_PROJECT_DIR"

    folder = ".gemini"
    project_skills = os.path.join(".agents", "skills")
    instruction_files = ("GEMINI.md",)

    def home(self) -> str:
        """Return ~/.gemini, or $GEMINI_CLI_HOME/.gemini if that variable is set."""
        return os.path.join(os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~"), self.folder)

    def is_sender_of(self, payload: Payload) -> bool:
        """Recognise Gemini by a `timestamp`, one of its event names, and a transcript called session-*.

        If Gemini keeps no transcript, `transcript_path` is present but empty.
        """
        if not payload.text("timestamp") or "transcript_path" not in payload.fields:
            return False
        if payload.text("hook_event_name") not in _KINDS:
            return False
        transcript_name = os.path.basename(payload.text("transcript_path"))
        return not transcript_name or transcript_name.startswith("session-")

    def event(self, payload: Payload) -> Event:
        prompt = without_additions(payload.text("prompt"))  # Leaves only what the person typed.
        event = hook_format.read_event(self, Payload({**payload.fields, "prompt": prompt}))
        event.kind = _KINDS.get(event.native_name, events.OTHER_EVENT)
        if event.kind == events.COMPACTION and payload.text("trigger") != "manual":
            # Gemini announces an automatic compaction before every request, even when it then compacts nothing.
            event.kind = events.OTHER_EVENT
        event.needs_brief_again = event.kind == events.COMPACTION  # No SessionStart follows to bring the brief back.
        # Gemini has no ids for turns or calls. All the hooks of one event get the same timestamp, so that is used.
        event.turn_id = event.call_id = payload.text("timestamp")
        if event.call and event.call.kind == events.SHELL_COMMAND:
            event.output, exit_code = read_command_output(text_field(payload.object("tool_response"), "llmContent"))
            event.has_failed = bool(exit_code)
        elif payload.object("tool_response").get("error"):
            event.has_failed = True
        return event

    def denial(self, event: Event, reason: str) -> str:
        return json.dumps({"decision": "deny", "reason": reason}, ensure_ascii=False)

    def tool_call(self, tool: str, arguments: JsonObject) -> ToolCall:
        if tool == "run_shell_command":
            return tool_calls.command_in_folder(arguments, folder_key="dir_path")
        if tool == "read_file":
            return events.file_read(text_field(arguments, "file_path"))
        if tool == "activate_skill":
            return events.skill_use(text_field(arguments, "name"))
        if tool in ("write_file", "replace"):
            return tool_calls.file_edit(
                text_field(arguments, "file_path"), arguments, old_key="old_string", new_key="new_string"
            )
        return ToolCall(events.OTHER_TOOL)

    def transcripts(self) -> Transcripts:
        from project_memory.hosts.gemini.transcripts import GeminiTranscripts

        return GeminiTranscripts(self)

    def wiring(self) -> Wiring:
        from project_memory.hosts.gemini.wiring import GeminiWiring

        return GeminiWiring(self)


HOST = Gemini()
