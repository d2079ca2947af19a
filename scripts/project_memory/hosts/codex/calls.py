"""Reads the model's tool calls and their outputs from a rollout, which is Codex's name for a transcript.

Here a `payload` is the `payload` field of one of the rollout's lines.
"""

from __future__ import annotations

import json
import re

from project_memory.hosts import transcript
from project_memory.hosts.jsonl import text_of
from project_memory.model.text import shell_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json

# The `type` of a payload that holds a call, and of one that holds a call's output.
CALL_TYPES = ("function_call", "custom_tool_call", "local_shell_call")
OUTPUT_TYPES = ("function_call_output", "custom_tool_call_output")
# The `type` of the item in an `item_completed` payload, if that reports a command or an edit.
COMMAND_AND_EDIT_TYPES = ("CommandExecution", "FileChange")

SHELL_TOOLS = ("exec_command", "shell_command", "shell", "local_shell", "container.exec")
POLL_TOOL = "write_stdin"  # The model calls it to get more output from a command that is still running.
PATCH_TOOL = "apply_patch"
QUESTION_TOOL = "request_user_input"
SCRIPT_TOOL = "exec"  # Runs JavaScript that calls the other tools.
STILL_RUNNING = "Process running with session ID "  # In an output's header, this comes before the process's id.

_TOOLS_THAT_RUN_NOTHING = (
    POLL_TOOL, QUESTION_TOOL, "update_plan", "view_image", "spawn_agent", "send_input", "wait", "wait_agent",
    "close_agent",
)  # fmt: skip
_ESCALATED = "require_escalated"  # The value of `sandbox_permissions` that asks to run outside the sandbox.
_SHELL_FLAGS = ("-c", "-lc", "-Command")  # The flags with which a shell is given a line to run.

# What the header of an output says, for each way in which a command can end or go on.
_EXITED = r"(?m)^(?:Process exited with code|Exit code:) (?P<exit_code>-?\d+)"
_RUNNING = rf"(?m)^{STILL_RUNNING}(?P<process_id>\d+)"
_REJECTED_BY_THE_PERSON = r"(rejected|aborted) by user|Rejected\("
_STOPPED_BY_THE_SANDBOX = r"failed in sandbox|SandboxDenied|Sandbox\(Denied"


class Call:
    """A tool call, as the model made it."""

    def __init__(self, payload: Json) -> None:
        self.id: str = payload["call_id"]
        self.tool: str = "local_shell" if payload["type"] == "local_shell_call" else payload["name"]
        is_mcp_tool = bool(payload.get("namespace")) or "__" in self.tool
        self.is_built_in = not is_mcp_tool
        self.input: str = payload.get("input") or ""  # The patch of PATCH_TOOL, or the script of SCRIPT_TOOL.
        self._payload = payload

    @property
    def arguments(self) -> Json:
        """The call's arguments. A `local_shell_call` has them as an object in `action`, and others as JSON text."""
        return self._payload.get("action") or json.loads(self._payload.get("arguments") or "{}")

    @property
    def may_run_or_edit(self) -> bool:
        """Whether the call may run a command or change a file. A built-in tool that we do not know may do so."""
        return self.is_built_in and self.tool not in _TOOLS_THAT_RUN_NOTHING

    @property
    def leaves_sandbox(self) -> bool:
        if self.tool == SCRIPT_TOOL:
            return _ESCALATED in self.input
        arguments = self.arguments
        return arguments.get("sandbox_permissions") == _ESCALATED or bool(arguments.get("with_escalated_permissions"))

    @property
    def shell_line(self) -> str:
        return shell_line_of(self.arguments.get("cmd") or self.arguments["command"])

    @property
    def folder(self) -> str:
        return str(self.arguments.get("workdir") or self.arguments.get("working_directory") or "")


class Output:
    """The output of a call, as the model was given it: the `text` that was printed, and the `outcome`.

    Codex writes a header that says how the command ended, then a line "Output:", and then what the command printed.
    The oldest releases write a JSON object instead.
    """

    def __init__(self, payload: Json) -> None:
        whole_text = text_of(payload["output"])
        self.running_process_id = ""  # If the command is still running, the id by which the model polls it.
        if whole_text.startswith('{"output"'):  # The JSON object of the oldest releases.
            fields = json.loads(whole_text)
            self.text: str = fields["output"]
            self.outcome = transcript.outcome_of(fields["metadata"]["exit_code"])
            return
        # If there is no line "Output:", the whole text serves both as the header and as the printed text.
        header, separator, printed_text = whole_text.partition("Output:\n")
        self.text = printed_text if separator else whole_text
        if exited := re.search(_EXITED, header):
            self.outcome = transcript.outcome_of(int(exited["exit_code"]))
        elif running := re.search(_RUNNING, header):
            self.outcome = transcript.UNKNOWN
            self.running_process_id = running["process_id"]
        elif re.search(_REJECTED_BY_THE_PERSON, header):
            self.outcome = transcript.REJECTED
        elif re.search(_STOPPED_BY_THE_SANDBOX, header):
            self.outcome = transcript.FAILED
        else:
            self.outcome = transcript.UNKNOWN


def shell_line_of(command: Json) -> str:
    """Turn a command, which Codex gives as text or as a list of words, into the line that a person would type.

    `"ls -l"`, `["ls", "-l"]` and `["bash", "-lc", "ls -l"]` all give `ls -l`.
    """
    if isinstance(command, str):
        return command
    if not all(isinstance(word, str) for word in command):
        raise TypeError("each word of a command must be text")  # The reader then treats the line as not understood.
    *leading_words, last_word = command
    if not leading_words:  # A list of one item is taken as a whole line, and is not quoted: ["ls -l"].
        return str(last_word)
    if leading_words[-1] in _SHELL_FLAGS and _is_shell(leading_words[0]):
        return str(last_word)
    return " ".join(shell_word(word) for word in command)


def _is_shell(program: str) -> bool:
    """Whether the program's name ends as a shell's does, like bash, zsh, pwsh.exe or powershell."""
    return program.lower().removesuffix(".exe").endswith(("sh", "shell"))
