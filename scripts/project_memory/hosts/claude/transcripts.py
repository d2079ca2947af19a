"""Finds and reads Claude Code's transcripts, which are JSON Lines files.

An `entry` is one parsed line. The `message.content` of a `user` or `assistant` entry is text or a list of blocks. A
tool call is a `tool_use` block in an `assistant` entry, and its result is a `tool_result` block in a `user` entry.

What the person types while the agent is working joins a queue, and may never get a `user` entry. Newer releases log
such a message as an `attachment` entry. Older ones log only `queue-operation` entries, whose `operation` is one of:

    enqueue   A message, given in `content`, joined the queue.
    dequeue   A message left the queue and became a `user` entry.
    remove    A message left the queue and was given to the working agent.

Any other operation takes a message out of the queue too, as when the person takes it back.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from glob import escape, glob

from project_memory.files import files_in
from project_memory.hosts import events, transcript
from project_memory.hosts.claude import results
from project_memory.hosts.claude.projects import folders_under, parent_of_project_folders
from project_memory.hosts.events import ToolCall
from project_memory.hosts.interface import Host
from project_memory.hosts.jsonl import JsonLinesTranscript, text_of
from project_memory.hosts.transcript import TranscriptItem, Transcripts, person_message

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json

# The types of entry that are known, and hold nothing that we need.
_BOOKKEEPING = (
    "system", "summary", "last-prompt", "call-started", "tools-used", "cost-state", "mode",
    "permission-mode", "atis-latch", "file-history-snapshot", "api-request", "api-request-blob", "api-request-shape",
    "api-request-route", "progress", "custom-title", "ai-title", "agent-name", "tag", "pr-link",
)  # fmt: skip
_QUEUE_OPERATION = "queue-operation"
_COMMAND_OR_EDIT = (events.SHELL_COMMAND, events.FILE_EDIT)
# A tool whose name starts with one of these may take a `command`, but is not a shell.
_NOT_SHELLS = ("mcp__", "Skill", "SlashCommand", "Monitor")


class ClaudeTranscripts(Transcripts):
    def open(self, path: str, position: int) -> ClaudeTranscript | None:
        candidate = ClaudeTranscript(path, position, self.host)
        return candidate if candidate.identify() else None

    def of_session(self, session: str) -> str | None:
        found = glob(os.path.join(escape(parent_of_project_folders(self.host)), "*", f"{escape(session)}.jsonl"))
        return found[0] if found else None

    def possibly_in(self, roots: list[str]) -> list[str]:
        folders = folders_under(self.host, roots)
        return [path for folder in folders for path in files_in(folder) if path.endswith(".jsonl")]

    def of_subagents(self, path: str) -> list[str]:
        return sorted(glob(os.path.join(escape(path.removesuffix(".jsonl")), "subagents", "agent-*.jsonl")))


class ClaudeTranscript(JsonLinesTranscript):
    """One session's transcript."""

    def __init__(self, path: str, position: int, host: Host) -> None:
        super().__init__(path, position, host.agent)
        self._host = host
        self._ids_awaiting_result: set[str] = set()  # The ids of commands and edits that have no result yet.

    def items_in(self, entry: Json) -> list[TranscriptItem] | None:
        if entry["type"] in _BOOKKEEPING:
            return []
        if entry["type"] == _QUEUE_OPERATION:
            return self._taken_from_queue(entry)
        if entry["type"] not in ("user", "assistant", "attachment"):
            return None
        self.session = str(entry.get("sessionId") or self.session)
        self.cwd = self.cwd or str(entry.get("cwd") or "")
        if entry["type"] == "assistant":
            items = self._assistant_items(entry)
        elif entry["type"] == "attachment":
            items = self._attached_message(entry)
        else:
            items = self._user_items(entry)
        if entry.get("isSidechain"):  # A subagent's entry. Its tool calls count, but its messages are not the person's.
            return [item for item in items if item.kind in (transcript.CALL, transcript.RESULT)]
        return items

    def _assistant_items(self, entry: Json) -> list[TranscriptItem]:
        items = []
        if text := text_of(entry["message"]["content"]).strip():
            items.append(TranscriptItem(transcript.AGENT, _line_id(entry), text))
        for block in _blocks(entry, "tool_use"):
            call = self._tool_call(block)
            items.append(TranscriptItem(transcript.CALL, block["id"], call=call))
            # An unknown tool with a `command` may be the shell under a new name. Its call is counted in `calls_made`,
            # but never in `calls_understood`. A gap between the two counts shows that the host's format has changed.
            may_be_a_shell = "command" in _arguments(block) and not block["name"].startswith(_NOT_SHELLS)
            if call.kind in _COMMAND_OR_EDIT or may_be_a_shell:
                self.calls_made += 1
            if call.kind in _COMMAND_OR_EDIT:
                self._ids_awaiting_result.add(block["id"])
        return items

    def _tool_call(self, block: Json) -> ToolCall:
        return self._host.tool_call(block["name"], _arguments(block))

    def _user_items(self, entry: Json) -> list[TranscriptItem]:
        """Translate a `user` entry. Most hold tool results or text from the host, and only some the person's prompt."""
        if result_blocks := _blocks(entry, "tool_result"):
            return [item for block in result_blocks for item in self._result_items(entry, block)]
        if entry.get("isMeta") or entry.get("isCompactSummary"):  # The host wrote this text.
            return []
        if _origin(entry) not in ("human", None):  # Headless runs and older releases give no origin.
            return []
        return person_message(_line_id(entry), text_of(entry["message"]["content"]))

    def _result_items(self, entry: Json, block: Json) -> list[TranscriptItem]:
        """The RESULT item for a `tool_result` block, and then PERSON items for any words of the person in it."""
        call_id = block["tool_use_id"]
        if call_id in self._ids_awaiting_result:
            self._ids_awaiting_result.remove(call_id)
            self.calls_understood += 1
        # The kind of call matters only for an error, so only then is the file searched for the call.
        failed_call = self._earlier_call_block(call_id) if block.get("is_error") else None
        is_shell_command = bool(failed_call) and self._tool_call(failed_call).kind == events.SHELL_COMMAND
        result = results.result_item(entry, block, is_shell_command=is_shell_command)
        if result.outcome == transcript.OK and results.may_hold_answers(entry, result):
            call = self._earlier_call_block(call_id)
            if call and call["name"] == results.QUESTION_TOOL:  # Any other tool's output could imitate an answer.
                return [result, *results.answers(entry, result)]
        return [result, *results.reason_for_refusal(result)]

    def _earlier_call_block(self, call_id: str) -> Json:
        """Search backwards for the `tool_use` block with this id. Return None if there is none."""
        for earlier in self.entries_before(text=call_id):
            if earlier["type"] == "assistant":
                for block in _blocks(earlier, "tool_use"):
                    if block["id"] == call_id:
                        return block
        return None

    def _attached_message(self, entry: Json) -> list[TranscriptItem]:
        """The person's queued message in an `attachment` entry, or no item if the attachment is something else."""
        attachment = entry["attachment"]
        if attachment.get("type") != "queued_command":
            return []
        origin = _origin(attachment)
        is_typed = origin == "human" or (origin is None and attachment.get("commandMode") == "prompt")
        if not is_typed:
            return []
        # If the message was also logged as a `remove` of the older kind, `_taken_from_queue` has already returned it.
        last_operation = next(self._earlier_queue_operations(), None)
        if last_operation and _is_removal_without_content(last_operation):
            return []
        return person_message(_line_id(entry), text_of(attachment["prompt"]))

    def _taken_from_queue(self, entry: Json) -> list[TranscriptItem]:
        """The person's message that a `remove` operation of an older release took from the queue.

        That operation does not say which message it took, so the earlier operations are read backwards. Each one that
        took a message out cancels one `enqueue`. The first `enqueue` that is not cancelled has the message.
        """
        if not _is_removal_without_content(entry):
            return []
        enqueues_to_skip = 0
        for earlier in self._earlier_queue_operations():
            if earlier["operation"] != "enqueue":
                enqueues_to_skip += 1
            elif enqueues_to_skip:
                enqueues_to_skip -= 1
            else:
                return person_message(str(earlier.get("timestamp")), text_of(earlier.get("content")))
        return []

    def _earlier_queue_operations(self) -> Iterator[Json]:
        candidates = self.entries_before(text=_QUEUE_OPERATION)
        return (earlier for earlier in candidates if earlier["type"] == _QUEUE_OPERATION)


def _is_removal_without_content(operation: Json) -> bool:
    """Whether this is a `remove` as older releases log it, which does not say what was removed."""
    return operation.get("operation") == "remove" and "content" not in operation


def _arguments(block: Json) -> Json:
    return block["input"] if isinstance(block["input"], dict) else {}


def _blocks(entry: Json, block_type: str) -> list[Json]:
    content = entry["message"]["content"]
    if not isinstance(content, list):
        return []
    return [block for block in content if block["type"] == block_type]


def _origin(message: Json) -> Json:
    """Who a message came from, such as "human", or None if the transcript does not say."""
    return (message.get("origin") or {}).get("kind")


def _line_id(entry: Json) -> Json:
    return entry.get("uuid") or ""
