"""Copilot CLI's transcripts. Each session has a folder under session-state/, with a log of its events."""

from __future__ import annotations

import os

from project_memory.files import files_in
from project_memory.hosts import transcript
from project_memory.hosts.copilot.texts import TRANSCRIPT_NAME, read_command_output
from project_memory.hosts.interface import Host
from project_memory.hosts.jsonl import JsonLinesTranscript
from project_memory.hosts.transcript import TranscriptItem, Transcripts, person_message

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json


class CopilotTranscripts(Transcripts):
    def open(self, path: str, position: int) -> CopilotTranscript | None:
        candidate = CopilotTranscript(path, position, self.host)
        candidate.identify()  # This sets `session` if the file starts as Copilot's transcripts do.
        return candidate if candidate.session else None

    def of_session(self, session: str) -> str | None:
        path = os.path.join(self._sessions_folder(), session, TRANSCRIPT_NAME)
        return path if os.path.isfile(path) else None

    def possibly_in(self, roots: list[str]) -> list[str]:
        """Return all of Copilot's transcripts, since their paths do not show which project they belong to."""
        paths = [os.path.join(folder, TRANSCRIPT_NAME) for folder in files_in(self._sessions_folder())]
        return [path for path in paths if os.path.isfile(path)]

    def _sessions_folder(self) -> str:
        return os.path.join(self.host.home(), "session-state")


class CopilotTranscript(JsonLinesTranscript):
    """One session's log. Copilot logs dozens of types of event, and all but five are ignored here."""

    def __init__(self, path: str, position: int, host: Host) -> None:
        super().__init__(path, position, host.agent)
        self._host = host

    def items_in(self, entry: Json) -> list[TranscriptItem] | None:
        kind = entry["type"]
        data = entry["data"]
        if kind == "session.start":
            self.session = str(data["sessionId"])
            self.cwd = str(data.get("context", {}).get("cwd") or "")
        elif kind == "tool.execution_start":
            return [self._call(data)]
        elif kind == "tool.execution_complete":
            return [_result(data)]
        elif entry.get("agentId"):  # Only a subagent's events have this field.
            return []  # A subagent's tool calls are taken above, but its messages are left out.
        elif kind == "user.message" and data.get("source") in (None, "user"):  # Any other source is not the person.
            return person_message(entry["id"], data["content"])
        elif kind == "assistant.message" and data["content"].strip():
            return [TranscriptItem(transcript.AGENT, entry["id"], data["content"].strip())]
        return []

    def _call(self, data: Json) -> TranscriptItem:
        arguments = data.get("arguments") or {}
        if isinstance(arguments, str):  # A patch may come as bare text.
            arguments = {"input": arguments}
        call = self._host.tool_call(data["toolName"], arguments)
        self.count_call(call, arguments)
        return TranscriptItem(transcript.CALL, data["toolCallId"], call=call)


def _result(data: Json) -> TranscriptItem:
    """Translate the data of a `tool.execution_complete` event into a RESULT item.

    `success` says only that the tool ran. It is true even if the tool ran a command that failed.
    """
    if not data["success"]:
        error = data.get("error", {}).get("message", "")
        return TranscriptItem(transcript.RESULT, data["toolCallId"], error, outcome=transcript.REJECTED)
    content = data["result"]["content"]
    output, exit_code = read_command_output(content)
    has_shell_status = output != content  # They differ if a status such as `<shellId: 0 ...>` was cut off.
    is_unfinished_command = content.startswith("<command ")  # Such as one that goes on in the background.
    if "shellExecution" in data:
        outcome = transcript.outcome_of(data["shellExecution"].get("exitCode"))
    elif has_shell_status or is_unfinished_command:
        outcome = transcript.outcome_of(exit_code)
    else:
        outcome = transcript.OK
    return TranscriptItem(transcript.RESULT, data["toolCallId"], output, outcome=outcome)
