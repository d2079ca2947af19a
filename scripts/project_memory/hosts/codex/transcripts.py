"""Finds and reads Codex's transcripts, which it calls rollouts. They are filed by date, not by project.

An `entry` is one parsed line, with a `type` and a `payload`. Two types hold what happened:

    response_item   A tool call of the model, or the output that the model was given. Every release logs these.
    event_msg       A message. Newer releases also log each completed command and edit in this way.

One command can therefore appear in entries of both types. This reader gives the command's CALL and RESULT items
together and only once, at the first line that says how the command ended.

`calls_made` counts the calls that may have run a command or changed a file, and `calls_understood` counts those that
could be read. A gap between the two shows that Codex's format has changed.
"""

from __future__ import annotations

import json
import os
import re
from glob import escape, glob
from urllib.parse import unquote

from project_memory.hosts import events, transcript
from project_memory.hosts.codex import calls
from project_memory.hosts.codex.history import CallHistory, process_history
from project_memory.hosts.events import ToolCall
from project_memory.hosts.jsonl import JsonLinesTranscript, text_of
from project_memory.hosts.transcript import TranscriptItem, Transcripts, answer_items, person_message
from project_memory.model.text import shell_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json

# The types of entry that are known, and hold nothing that we need.
_BOOKKEEPING = ("turn_context", "compacted", "world_state", "token_usage_record")
# _PATCHED_FILE matches one file's part of a patch: a header such as `*** Update File: src/app.py`, and then the diff,
# which runs up to the next file's header, to `*** End Patch`, or to the end of the text.
_FILE_HEADER = r"^\*\*\* (?:Add|Update|Delete) File: (?P<path>[^\n]+)\n"
_END_OF_DIFF = r"^\*\*\* (?:\w+ File:|End Patch)|\Z"
_PATCHED_FILE = rf"(?ms){_FILE_HEADER}(?P<diff>.*?)(?={_END_OF_DIFF})"


class CodexTranscripts(Transcripts):
    def open(self, path: str, position: int) -> CodexTranscript | None:
        candidate = CodexTranscript(path, position, self.host.agent)
        return candidate if candidate.identify() else None

    def of_session(self, session: str) -> str | None:
        found = self._rollouts_named(f"rollout-*-{escape(session)}.jsonl")
        return found[0] if found else None

    def possibly_in(self, roots: list[str]) -> list[str]:
        """Return every rollout, since a rollout's path does not show its project."""
        return self._rollouts_named("rollout-*.jsonl")

    def _rollouts_named(self, pattern: str) -> list[str]:
        """The paths of the files in sessions/YEAR/MONTH/DAY/ whose names match a glob pattern."""
        return glob(os.path.join(escape(self.host.home()), "sessions", "*", "*", "*", pattern))


class CodexTranscript(JsonLinesTranscript):
    """One session's rollout."""

    _is_subagent = False

    def items_in(self, entry: Json) -> list[TranscriptItem] | None:
        if entry["type"] in _BOOKKEEPING:
            return []
        if entry["type"] == "session_meta":
            self.session = str(entry["payload"]["id"])
            self.cwd = str(entry["payload"]["cwd"])
            self._is_subagent = "subagent" in str(entry["payload"].get("source")).lower()
            return []
        if entry["type"] == "event_msg":
            items = self._event_items(entry["payload"], str(entry.get("timestamp")))
        elif entry["type"] == "response_item":
            items = self._response_items(entry["payload"])
        else:
            return None  # The entry is of an unknown type.
        for item in items:
            if item.kind == transcript.RESULT and item.outcome != transcript.UNKNOWN:
                self.calls_understood += 1
        if self._is_subagent:  # Its messages are exchanged with its parent agent, not with the person.
            return [item for item in items if item.kind in (transcript.CALL, transcript.RESULT)]
        return items

    def _event_items(self, payload: Json, timestamp: str) -> list[TranscriptItem]:
        """Translate an `event_msg`. The messages of older releases have no id, so their time serves as one."""
        if payload["type"] == "user_message":
            return person_message(timestamp, payload["message"])
        if payload["type"] == "agent_message":
            return [TranscriptItem(transcript.AGENT, timestamp, payload["message"])]
        if payload["type"] == "item_completed":
            return self._completed_items(payload["item"], payload["item"].get("id") or timestamp)
        return []

    def _completed_items(self, completed: Json, id: str) -> list[TranscriptItem]:
        """Translate the item of an `item_completed` event: a message, a command or an edit."""
        if completed["type"] == "UserMessage":
            return person_message(id, text_of(completed["content"]))
        if completed["type"] == "AgentMessage":
            return [TranscriptItem(transcript.AGENT, id, text_of(completed["content"]))]
        if completed["type"] not in calls.COMMAND_AND_EDIT_TYPES:
            return []
        history = CallHistory(self.entries_before, id)
        if history.has_ended:  # An earlier line reported this call's end, so its items have been given already.
            return []
        if completed["type"] == "CommandExecution":
            folder = unquote(str(completed.get("cwd") or "")).removeprefix("file://")
            call = self._command(calls.shell_line_of(completed["command"]), folder, history.call)
            return _call_and_result(id, call, _outcome(completed), completed.get("aggregated_output") or "")
        items = []  # It is a FileChange, which may cover several files.
        if completed.get("status") == "completed":
            for path, change in completed["changes"].items():
                items += _call_and_result(id, _file_edit(path, change.get("unified_diff")), transcript.OK)
        return items

    def _response_items(self, payload: Json) -> list[TranscriptItem]:
        """Translate a `response_item`. A call is only counted here, and gets its items when its output comes."""
        if payload["type"] in calls.CALL_TYPES and calls.Call(payload).may_run_or_edit:
            self.calls_made += 1
        if payload["type"] not in calls.OUTPUT_TYPES:
            return []
        history = CallHistory(self.entries_before, payload["call_id"])
        call = history.call
        if call is None or not call.is_built_in or history.has_ended:  # A tool that is not built in is an MCP tool.
            return []
        if call.tool == calls.QUESTION_TOOL:
            return _answers(call, text_of(payload["output"]))
        if call.tool == calls.PATCH_TOOL:
            return self._patch_items(call, calls.Output(payload))
        if call.tool in calls.SHELL_TOOLS:
            return self._command_items(call, [calls.Output(payload)])
        if call.tool == calls.POLL_TOOL:
            return self._polled_items(call, calls.Output(payload))
        return []

    def _patch_items(self, call: calls.Call, output: calls.Output) -> list[TranscriptItem]:
        """A call and a result for each file that a patch changed, or one rejected call if the patch was not applied."""
        was_applied = output.outcome == transcript.OK or output.text.startswith("Success.")
        if not was_applied:
            return _call_and_result(call.id, ToolCall(events.FILE_EDIT), transcript.REJECTED, output.text)
        items = []
        patch = call.input or call.arguments["input"]  # The patch is given as free text, or as a JSON argument.
        for path, diff in re.findall(_PATCHED_FILE, patch):
            edit = _file_edit(os.path.join(self.cwd, path.strip()), diff)
            items += _call_and_result(call.id, edit, transcript.OK)
        return items

    def _polled_items(self, poll: calls.Call, poll_output: calls.Output) -> list[TranscriptItem]:
        """The items for a slow command, if this poll is the one that reports its end.

        A poll is a call by which the model asks for more output of a command that is still running. The output comes in
        pieces: one from the call that started the command, and one from each poll.
        """
        if poll_output.outcome == transcript.UNKNOWN:  # The poll does not say how the command ended.
            return []
        process_id = str(poll.arguments["session_id"])  # Codex calls a running process a session.
        starting_call, earlier_outputs = process_history(self.entries_before, process_id)
        if starting_call is None or CallHistory(self.entries_before, starting_call.id).has_ended:
            return []
        return self._command_items(starting_call, [*earlier_outputs, poll_output])

    def _command_items(self, call: calls.Call, outputs: list[calls.Output]) -> list[TranscriptItem]:
        """The call and the result of a shell command, or no items if the command is still running."""
        last_output = outputs[-1]
        if last_output.running_process_id:
            self.calls_understood += 1  # The call is understood, though its end is still to come.
            return []
        command = self._command(call.shell_line, os.path.join(self.cwd, call.folder), call)
        return _call_and_result(call.id, command, last_output.outcome, "".join(output.text for output in outputs))

    def _command(self, shell_line: str, folder: str, request: calls.Call | None) -> ToolCall:
        """Return the `ToolCall` for a line that ran in `folder`.

        If `folder` is below the session's folder, a `cd` is put before the line. `request` is the call with which the
        model asked for the command, if that call is known.
        """
        folder = os.path.normpath(folder)
        if self.cwd and folder.startswith(f"{self.cwd}/"):
            shell_line = f"cd {shell_word(os.path.relpath(folder, self.cwd))} && {shell_line}"
        command = events.shell_command(shell_line)
        command.leaves_sandbox = request is not None and request.leaves_sandbox
        return command


def _answers(call: calls.Call, output: str) -> list[TranscriptItem]:
    """A PERSON item for each question that the person answered in a question box."""
    if not output.startswith("{"):  # The box was dismissed.
        return []
    questions = {question["id"]: question["question"] for question in call.arguments["questions"]}
    items = []
    for question_id, response in json.loads(output)["answers"].items():
        # Codex puts "user_note:" before an answer that the person typed.
        choices = [choice.removeprefix("user_note:") for choice in response["answers"]]
        items += answer_items(f"{call.id} {question_id}", questions.get(question_id, ""), choices)
    return items


def _call_and_result(id: str, call: ToolCall, outcome: str, output: str = "") -> list[TranscriptItem]:
    return [
        TranscriptItem(transcript.CALL, id, call=call),
        TranscriptItem(transcript.RESULT, id, output, outcome=outcome),
    ]


def _outcome(execution: Json) -> str:
    if execution.get("status") == "declined":
        return transcript.REJECTED
    return transcript.outcome_of(execution.get("exit_code"))


def _file_edit(path: str, diff: str | None) -> ToolCall:
    """The `ToolCall` for an edit. Its old text is the diff's removed lines, and its new text the added ones."""
    edit = ToolCall(events.FILE_EDIT, paths=[path])
    if diff:
        lines = [line for line in diff.splitlines() if not line.startswith(("--- ", "+++ "))]
        edit.old_text = "\n".join(line.removeprefix("-") for line in lines if line.startswith("-"))
        edit.new_text = "\n".join(line.removeprefix("+") for line in lines if line.startswith("+"))
    return edit
