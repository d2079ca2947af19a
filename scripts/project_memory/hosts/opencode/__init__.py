"""OpenCode as a host.

OpenCode cannot run shell commands as hooks, so our plugin.js runs them: it makes the payloads and reads the replies.
Imports stand inside methods so that a hook loads only what it uses.
"""

from __future__ import annotations

import json
import os

from project_memory.hosts import events, hook_format, tool_calls
from project_memory.hosts.events import Event, Payload, ToolCall, text_field
from project_memory.hosts.interface import Host, has_terminal
from project_memory.hosts.paths import in_database

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.hosts.transcript import Transcripts
    from project_memory.hosts.wiring import Wiring
    from project_memory.model.jsonio import JsonObject


class OpenCode(Host):
    name = "opencode"
    title = "OpenCode"
    agent = "agent:opencode"

    agent_variable = "OPENCODE"
    session_variable = "OPENCODE_SESSION_ID"  # plugin.js sets this variable and the next.
    project_variable = "OPENCODE_PROJECT_DIR"

    folder = ".opencode"
    project_skills = os.path.join(".agents", "skills")
    instruction_files = ("AGENTS.md",)

    @property
    def user_folder(self) -> str:
        return ".config/opencode"

    def is_running_agent(self) -> bool:
        """Whether this process was started by OpenCode's agent.

        The variable OPENCODE does not prove that, since it is also set in the terminal that OpenCode's app gives the
        person. A command counts as the person's if OPENCODE_TERMINAL is set, and the command belongs to no session and
        has a terminal.
        """
        is_a_person = "OPENCODE_TERMINAL" in os.environ and not self.session() and has_terminal()
        return super().is_running_agent() and not is_a_person

    def home(self) -> str:
        return os.path.join(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "opencode")

    def transcripts_folder(self) -> str:
        return os.path.join(os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share"), "opencode")

    def database(self) -> str:
        """The path of the SQLite file that holds the transcripts of all sessions."""
        return os.path.join(self.transcripts_folder(), os.environ.get("OPENCODE_DB") or "opencode.db")

    def loads_as_instructions(self, file: str, root: str) -> bool:
        """Whether OpenCode loads this file as instructions. It loads a CLAUDE.md only where there is no AGENTS.md."""
        if os.path.basename(file) == "CLAUDE.md":
            return not os.path.exists(os.path.join(root, os.path.dirname(file), "AGENTS.md"))
        return super().loads_as_instructions(file, root)

    def is_sender_of(self, payload: Payload) -> bool:
        return "opencode_pid" in payload.fields  # plugin.js puts this field in every payload.

    def event(self, payload: Payload) -> Event:
        event = hook_format.read_event(self, payload)
        event.start_id = payload.text("start_id")
        event.turn_id = payload.text("message_id")
        event.has_failed = bool(payload.fields.get("exit_code"))
        if event.session:
            event.transcript = in_database(self.database(), event.session)
        return event

    def reply(self, event: Event, context: str) -> str:
        return json.dumps({"context": context}, ensure_ascii=False)

    def denial(self, event: Event, reason: str) -> str:
        return json.dumps({"denial": reason}, ensure_ascii=False)

    def tool_call(self, tool: str, arguments: JsonObject) -> ToolCall:
        if tool == "bash":
            return tool_calls.command_in_folder(arguments, folder_key="workdir")
        if tool == "read":
            return events.file_read(text_field(arguments, "filePath"))
        if tool == "skill":
            return events.skill_use(text_field(arguments, "name"))
        if tool in ("write", "edit"):
            return tool_calls.file_edit(
                text_field(arguments, "filePath"), arguments, old_key="oldString", new_key="newString"
            )
        if tool == "apply_patch":
            return tool_calls.patch(text_field(arguments, "patchText"))
        return ToolCall(events.OTHER_TOOL)

    def transcripts(self) -> Transcripts:
        from project_memory.hosts.opencode.transcripts import OpenCodeTranscripts

        return OpenCodeTranscripts(self, self.database())

    def wiring(self) -> Wiring:
        from project_memory.hosts.opencode.wiring import OpenCodeWiring

        return OpenCodeWiring(self)


HOST = OpenCode()
