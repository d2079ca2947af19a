"""Finds and reads Gemini CLI's transcripts.

Gemini has a folder for each project under ~/.gemini/tmp/. A session's transcript is chats/session-TIME-ID.jsonl in that
folder, where ID is the first eight characters of the session's id. An `entry` is one parsed line of a transcript.
"""

from __future__ import annotations

import json
import os
from glob import escape, glob

from project_memory.files import files_in, read_bytes
from project_memory.hosts import events, transcript
from project_memory.hosts.events import ToolCall
from project_memory.hosts.gemini.texts import read_command_output, without_additions
from project_memory.hosts.interface import Host
from project_memory.hosts.jsonl import JsonLinesTranscript, text_of
from project_memory.hosts.transcript import TranscriptItem, Transcripts, is_under, person_message

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json

_ID_LENGTH_IN_NAME = 8  # How many characters of a session's id end its file's name.
_NOTICE_TYPES = ("info", "warning", "error")
_ENDED_STATUSES = ("success", "error", "cancelled")
# A message of the type "user" that starts with one of these was written by Gemini, and not by the person.
_MACHINE_MADE = ("<session_context>", "<state_snapshot>", "<scratchpad>", "System: ", "Please continue.")


class GeminiTranscripts(Transcripts):
    def open(self, path: str, position: int) -> GeminiTranscript | None:
        candidate = GeminiTranscript(path, position, self.host)
        candidate.identify()  # This sets `session` if the file starts as Gemini's transcripts do.
        return candidate if candidate.session else None

    def of_session(self, session: str) -> str | None:
        """The path of the session's largest transcript. Resuming a session may leave a second, nearly empty one."""
        name = f"session-*-{escape(session[:_ID_LENGTH_IN_NAME])}.jsonl"
        found = glob(os.path.join(escape(self.host.home()), "tmp", "*", "chats", name))
        return max(found, key=os.path.getsize, default=None)

    def possibly_in(self, roots: list[str]) -> list[str]:
        folders = files_in(os.path.join(self.host.home(), "tmp"))
        paths = []
        for folder in folders:
            if is_under(_project_root(folder), roots):
                paths += [path for path in files_in(os.path.join(folder, "chats")) if path.endswith(".jsonl")]
        return paths

    def of_subagents(self, path: str) -> list[str]:
        """The paths of the subagents' transcripts, which are in chats/SESSION_ID/ beside the session's own."""
        name = os.path.basename(path)
        if not name.startswith("session-"):
            return []
        # The file's name has only the first characters of the session's id, so the folder is found by a glob.
        start_of_id = name.removesuffix(".jsonl")[-_ID_LENGTH_IN_NAME:]
        return sorted(glob(os.path.join(escape(os.path.dirname(path)), f"{escape(start_of_id)}*", "*.jsonl")))


class GeminiTranscript(JsonLinesTranscript):
    """One session's transcript.

    Whenever a message changes, Gemini writes all of it again on a new line, with its tool calls. This class notes the
    line on which each text or ended call first appears, and skips the repeats on later lines.
    """

    def __init__(self, path: str, position: int, host: Host) -> None:
        super().__init__(path, position, host.agent)
        self._host = host
        self._is_subagent = False
        # Maps a message's id to the offset of the first line on which the message has text, and a call's id to the
        # offset of the first line on which the call has ended.
        self._first_offsets: dict[str, int] = {}
        self._indexed_to = 0  # The offset up to which `_first_offsets` covers the file.

    def items_in(self, entry: Json) -> list[TranscriptItem] | None:
        """Translate one line, or return None if it is not in Gemini's format. `self._offset` is the line's offset."""
        if "projectHash" in entry:  # Only the file's header has this field.
            self._read_header(entry)
            return []
        is_bookkeeping = any(name.startswith("$") for name in entry)  # Such as {"$set": {"lastUpdated": ...}}.
        if is_bookkeeping or entry["type"] in _NOTICE_TYPES:
            return []
        if entry["type"] not in ("user", "gemini") or not self.session:
            return None
        self._index_to_this_line()
        items = []
        # A subagent's messages are no conversation with the person, so only its tool calls are given.
        if self._is_first_appearance(entry["id"]) and not self._is_subagent:
            items += _message_items(entry)
        for call in _ended_calls(entry):
            if self._is_first_appearance(call["id"]):
                items += self._call_items(call)
        return items

    def _read_header(self, header: Json) -> None:
        self.session = str(header["sessionId"])
        self.started = str(header.get("startTime") or "")
        self._is_subagent = header.get("kind") == "subagent"
        project_folder = self.path.rpartition(f"{os.sep}chats{os.sep}")[0]
        self.cwd = _project_root(project_folder) if project_folder else ""

    def _is_first_appearance(self, id: str) -> bool:
        """Whether the line that is being translated is the first with this message's text or this call's end."""
        return self._first_offsets.get(id) == self._offset

    def _index_to_this_line(self) -> None:
        """Extend `_first_offsets` up to and including the line that is being translated."""
        with open(self.path, "rb") as file:
            file.seek(self._indexed_to)
            while self._indexed_to <= self._offset:
                line = file.readline()
                if not line:
                    break
                for id in _ids_in(line):
                    self._first_offsets.setdefault(id, self._indexed_to)
                self._indexed_to = file.tell()

    def _call_items(self, logged_call: Json) -> list[TranscriptItem]:
        call = self._host.tool_call(logged_call["name"], logged_call["args"])
        result = _result(logged_call, call)
        self.count_call(call, logged_call["args"])
        return [TranscriptItem(transcript.CALL, logged_call["id"], call=call), result]


def _project_root(project_folder: str) -> str:
    """The path of the project for which Gemini keeps this folder, or "" if the folder does not say."""
    return os.fsdecode(read_bytes(os.path.join(project_folder, ".project_root"))).strip()


def _ids_in(line: bytes) -> list[str]:
    """The ids of a line's ended calls, and also the id of its message if the message has text."""
    try:
        entry = json.loads(line)
        ids = [str(call["id"]) for call in _ended_calls(entry)]
        if text_of(entry["content"]):
            ids.append(str(entry["id"]))
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        return []
    return ids


def _ended_calls(entry: Json) -> list[Json]:
    return [call for call in entry.get("toolCalls") or [] if call["status"] in _ENDED_STATUSES]


def _message_items(entry: Json) -> list[TranscriptItem]:
    """A list of one item for the entry's text, or an empty list if neither the agent nor the person wrote it."""
    content = entry["content"]
    if entry["type"] == "gemini":
        return [TranscriptItem(transcript.AGENT, entry["id"], text_of(content).strip())]
    if isinstance(content, list) and any("functionResponse" in part for part in content):  # A tool's result.
        return []
    # Only the first part is the prompt. Hooks and mentions of @FILE add the others.
    first_part = content if isinstance(content, str) else text_of(content[:1])
    prompt = without_additions(first_part).strip()
    return [] if prompt.startswith(_MACHINE_MADE) else person_message(entry["id"], prompt)


def _result(logged_call: Json, call: ToolCall) -> TranscriptItem:
    """The RESULT item for a call that has ended.

    The status `success` says only that the tool ran. A command that failed has it too.
    """
    responses = [part["functionResponse"] for part in logged_call.get("result") or [] if "functionResponse" in part]
    response = responses[0]["response"] if responses else {}
    output = str(response.get("output") or response.get("error") or "")
    if logged_call["status"] != "success":  # The call was cancelled, or the tool itself gave an error.
        outcome = transcript.REJECTED
    elif call.kind == events.SHELL_COMMAND:
        output, exit_code = read_command_output(output)
        outcome = transcript.outcome_of(exit_code)
    else:
        outcome = transcript.OK
    return TranscriptItem(transcript.RESULT, logged_call["id"], output, outcome=outcome)
