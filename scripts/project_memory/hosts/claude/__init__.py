"""Claude Code as a host. Imports stand inside methods so that a hook loads only what it uses."""

from __future__ import annotations

import os

from project_memory.hosts import events, hook_format
from project_memory.hosts.events import Event, Payload, ToolCall, text_field
from project_memory.hosts.interface import has_terminal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.hosts.headless import Headless
    from project_memory.hosts.transcript import Transcripts
    from project_memory.hosts.wiring import Wiring
    from project_memory.model.jsonio import JsonObject

_SHELL_TOOLS = ("Bash", "PowerShell")
_EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_TOOL_FAILED = "PostToolUseFailure"


class Claude(hook_format.HookFormatHost):
    name = "claude"
    title = "Claude Code"
    agent = "agent:claude-code"

    agent_variable = "CLAUDECODE"
    session_variable = "CLAUDE_CODE_SESSION_ID"
    project_variable = "CLAUDE_PROJECT_DIR"
    home_variable = "CLAUDE_CONFIG_DIR"

    folder = ".claude"
    project_skills = os.path.join(".claude", "skills")
    instruction_files = ("CLAUDE.md", "CLAUDE.local.md")
    rule_folders = (".claude/rules",)

    def is_running_agent(self) -> bool:
        """Whether this process was started by Claude Code's agent.

        The base class checks the variable CLAUDECODE. That is not enough, since an IDE sets it in the person's
        terminals too. The agent's own shell also has a variable for its session, or at least has no terminal.
        """
        is_in_a_session = bool(self.session()) or "CLAUDE_CODE_CHILD_SESSION" in os.environ
        return super().is_running_agent() and (is_in_a_session or not has_terminal())

    def loads_as_instructions(self, file: str, root: str) -> bool:
        """Whether Claude Code loads this file by itself.

        Claude Code loads an AGENTS.md only if the folder has no instruction file such as CLAUDE.md, or if such a file
        imports the AGENTS.md.
        """
        if os.path.basename(file) != "AGENTS.md":
            return super().loads_as_instructions(file, root)
        from project_memory.hosts.claude.instructions import reads_agents_file

        return reads_agents_file(os.path.join(root, os.path.dirname(file)))

    def auto_memory_folder(self, main_checkout: str) -> str:
        from project_memory.hosts.claude.projects import project_folder

        return os.path.join(project_folder(self, main_checkout), "memory")

    def is_sender_of(self, payload: Payload) -> bool:
        """Recognise Claude Code by its transcript's name, which is SESSION_ID.jsonl."""
        if "conversation_id" in payload.fields:  # This is Cursor, which names its transcripts in the same way.
            return False
        return os.path.basename(payload.text("transcript_path")) == f"{payload.text('session_id')}.jsonl"

    def event(self, payload: Payload) -> Event:
        event = hook_format.read_event(self, payload)
        event.turn_id = payload.text("prompt_id")
        if event.native_name == _TOOL_FAILED:
            event.kind = events.AFTER_TOOL
            event.has_failed = not payload.fields.get("is_interrupt")  # A call that was interrupted has not failed.
        return event

    def tool_call(self, tool: str, arguments: JsonObject) -> ToolCall:
        if tool in _SHELL_TOOLS:
            return events.shell_command(text_field(arguments, "command"))
        if tool == "Read":
            return events.file_read(text_field(arguments, "file_path"))
        if tool == "Skill":
            return events.skill_use(text_field(arguments, "skill"))
        if tool in _EDIT_TOOLS:
            from project_memory.hosts.tool_calls import file_edit

            path = text_field(arguments, "file_path") or text_field(arguments, "notebook_path")
            return file_edit(path, arguments, old_key="old_string", new_key="new_string")
        return ToolCall(events.OTHER_TOOL)

    def transcripts(self) -> Transcripts:
        from project_memory.hosts.claude.transcripts import ClaudeTranscripts

        return ClaudeTranscripts(self)

    def wiring(self) -> Wiring:
        from project_memory.hosts.claude.wiring import ClaudeWiring

        return ClaudeWiring(self)

    def headless(self) -> Headless:
        from project_memory.hosts.claude.headless import ClaudeHeadless

        return ClaudeHeadless()


HOST = Claude()
