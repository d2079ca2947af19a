"""Codex as a host. It calls a session's transcript a rollout.

Imports stand inside methods so that a hook loads only what it uses.
"""

from __future__ import annotations

import json
import os

from project_memory.hosts import events, hook_format
from project_memory.hosts.events import Event, Payload, ToolCall, text_field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.hosts.headless import Headless
    from project_memory.hosts.transcript import Transcripts
    from project_memory.hosts.wiring import Wiring
    from project_memory.model.jsonio import Json, JsonObject

_TAIL_SIZES = (64 * 1024, 4 * 1024 * 1024)  # How many bytes at a rollout's end to search, on each of two tries.


class Codex(hook_format.HookFormatHost):
    name = "codex"
    title = "Codex"
    agent = "agent:codex"

    agent_variable = "CODEX_THREAD_ID"
    session_variable = "CODEX_THREAD_ID"
    home_variable = "CODEX_HOME"

    folder = ".codex"
    project_skills = os.path.join(".agents", "skills")
    instruction_files = ("AGENTS.md", "AGENTS.override.md")
    sandbox_option = "--add-dir"

    def is_sender_of(self, payload: Payload) -> bool:
        """Recognise Codex by any of four signs, since no one sign is in all its payloads.

        For example, the start of a session has no `turn_id`, and an ephemeral session has no rollout.
        """
        tool = payload.text("tool_name")
        names_a_rollout = os.path.basename(payload.text("transcript_path")).startswith("rollout-")
        # Claude Code has a tool called Bash too, but gives its response as an object.
        is_bash_with_text_response = tool == "Bash" and isinstance(payload.fields.get("tool_response"), str)
        return "turn_id" in payload.fields or names_a_rollout or tool == "apply_patch" or is_bash_with_text_response

    def event(self, payload: Payload) -> Event:
        event = hook_format.read_event(self, payload)
        event.turn_id = payload.text("turn_id")
        if event.kind == events.AFTER_TOOL and event.call and event.call.kind == events.SHELL_COMMAND:
            exit_code = _exit_code(rollout=event.transcript, call_id=event.call_id)
            event.has_failed = bool(exit_code)  # An exit code that was not found counts as success.
        return event

    def tool_call(self, tool: str, arguments: JsonObject) -> ToolCall:
        """Translate a tool call. Codex has no tool to read a file or use a skill, and does both in the shell."""
        if tool == "Bash":
            return events.shell_command(text_field(arguments, "command"))
        if tool == "apply_patch":
            from project_memory.hosts.tool_calls import patch

            return patch(text_field(arguments, "command"))
        return ToolCall(events.OTHER_TOOL)

    def transcripts(self) -> Transcripts:
        from project_memory.hosts.codex.transcripts import CodexTranscripts

        return CodexTranscripts(self)

    def wiring(self) -> Wiring:
        from project_memory.hosts.codex.wiring import CodexWiring

        return CodexWiring(self)

    def headless(self) -> Headless:
        from project_memory.hosts.codex.headless import CodexHeadless

        return CodexHeadless()


def _exit_code(rollout: str, call_id: str) -> Json:
    """Look up a command's exit code near the end of the rollout. Return None if it is not there.

    Codex gives a hook only the command's output, but by then it has written the exit code to the rollout.
    """
    if not call_id or not os.path.isfile(rollout):
        return None
    with open(rollout, "rb") as file:
        size = file.seek(0, os.SEEK_END)
        for tail_size in _TAIL_SIZES:
            file.seek(max(0, size - tail_size))
            for line in reversed(file.read(tail_size).split(b"\n")):
                if call_id.encode() not in line or b"CommandExecution" not in line:
                    continue
                try:
                    execution = json.loads(line)["payload"]["item"]
                    if execution["id"] == call_id:
                        return execution["exit_code"]
                except (ValueError, LookupError, TypeError):  # The tail's first line may be cut off.
                    continue
    return None


HOST = Codex()
