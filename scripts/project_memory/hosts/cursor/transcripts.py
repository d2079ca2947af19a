"""Finds and reads Cursor's transcripts.

They hold the messages and the tool calls, but no results, times or ids, and they do not name the session's folder.
"""

from __future__ import annotations

import os
import re
from glob import escape, glob

from project_memory.files import files_in
from project_memory.hosts import transcript
from project_memory.hosts.interface import Host
from project_memory.hosts.jsonl import JsonLinesTranscript, text_of
from project_memory.hosts.transcript import TranscriptItem, Transcripts, person_message

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json

_TRANSCRIPTS_FOLDER = "agent-transcripts"
# Matches what the person typed in a user's message. The editor attaches other text outside these tags.
_QUERY = r"(?s)<user_query>(?P<typed>.*)</user_query>"
_HIDDEN_THINKING = "[REDACTED]"  # Cursor ends a message with this in place of the model's thinking.


class CursorTranscripts(Transcripts):
    """A transcript's path is projects/PROJECT/agent-transcripts/SESSION/SESSION.jsonl, in Cursor's folder."""

    def open(self, path: str, position: int) -> CursorTranscript | None:
        cursor_transcript = CursorTranscript(path, position, self.host)
        is_in_cursor_format = cursor_transcript.identify()
        if not is_in_cursor_format:
            return None
        cursor_transcript.session = os.path.basename(path).removesuffix(".jsonl")
        # The PROJECT in the path is made from the session's folder: /work/my.app gives work-my-app. That name is the
        # only clue to the folder, so search the disk for one that fits.
        project_folder = path.rpartition(f"{os.sep}{_TRANSCRIPTS_FOLDER}{os.sep}")[0]
        candidates = _folders_named(os.path.basename(project_folder), parent=os.path.abspath(os.sep))
        if len(candidates) == 1:
            cursor_transcript.cwd = candidates[0]
        return cursor_transcript

    def of_session(self, session: str) -> str | None:
        found = self._matching(project="*", session=escape(session))
        return found[0] if found else None

    def possibly_in(self, roots: list[str]) -> list[str]:
        paths: set[str] = set()
        for root in roots:
            paths.update(self._matching(project=f"{_project_name(root)}*", session="*"))
        return sorted(paths)

    def _matching(self, *, project: str, session: str) -> list[str]:
        """The paths of the transcripts whose PROJECT and SESSION match these glob patterns."""
        projects_folder = os.path.join(escape(self.host.home()), "projects")
        return glob(os.path.join(projects_folder, project, _TRANSCRIPTS_FOLDER, session, f"{session}.jsonl"))


class CursorTranscript(JsonLinesTranscript):
    def __init__(self, path: str, position: int, host: Host) -> None:
        super().__init__(path, position, host.agent)
        self._host = host
        self._is_subagent = os.path.basename(os.path.dirname(path)) == "subagents"

    def items_in(self, entry: Json) -> list[TranscriptItem] | None:
        """Return the items in one line of the transcript, or None if the line is of an unknown kind."""
        if entry.get("type") == "turn_ended":
            return []
        content = entry["message"]["content"]
        line_id = str(self._offset)  # Cursor gives no ids, so the line's position in the file serves as one.
        if entry["role"] == "user":
            query = re.search(_QUERY, text_of(content))
            if not query or self._is_subagent:  # A subagent's "user" is the main agent, and not a person.
                return []
            return person_message(line_id, query["typed"])
        if entry["role"] != "assistant":
            return None
        items = []
        text = text_of(content).strip().removesuffix(_HIDDEN_THINKING).strip()
        if text:
            items.append(TranscriptItem(transcript.AGENT, line_id, text))
        for number, block in enumerate(content):
            if block["type"] == "tool_use" and isinstance(block["input"], dict):
                call_id = f"{line_id} {number}"
                call = self._host.tool_call(block["name"], block["input"])
                items.append(TranscriptItem(transcript.CALL, call_id, call=call))
                items.append(TranscriptItem(transcript.RESULT, call_id, outcome=transcript.UNKNOWN))
        return items


def _project_name(path: str) -> str:
    """Cursor's name for the project at this path: /work/my.app gives work-my-app."""
    return re.sub("[^A-Za-z0-9]+", "-", path).strip("-")


def _folders_named(project_name: str, *, parent: str) -> list[str]:
    """The folders at any depth under `parent` that Cursor would give this name. /a/b and /a-b both get a-b."""
    folders = []
    for path in files_in(parent):
        name = _project_name(path)
        if name == project_name and os.path.isdir(path):
            folders.append(path)
            continue
        may_be_an_ancestor = project_name.startswith(f"{name}-")
        # Skip a folder that gets the same name as its parent, as /work/_ does. The name then grows at every level, so
        # the search must end.
        if may_be_an_ancestor and name != _project_name(parent):
            folders += _folders_named(project_name, parent=path)
    return folders
