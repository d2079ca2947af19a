"""The host-neutral form of a transcript, and the base classes with which a host finds and reads its transcripts."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator

from project_memory.hosts.events import FILE_EDIT, SHELL_COMMAND, ToolCall
from project_memory.hosts.interface import Host
from project_memory.hosts.prompts import typed_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

# The kinds of item.
PERSON = "person"  # What the person said: a prompt, an answer to a question, or the reason for a refusal.
AGENT = "agent"  # A message from the agent to the person.
CALL = "call"
RESULT = "result"

# The outcomes of a call.
OK = "ok"
FAILED = "failed"
REJECTED = "rejected"  # It was denied or interrupted, or the tool refused its arguments.
UNKNOWN = "unknown"


class TranscriptItem:
    """One thing that happened in a session. Its `kind` says which fields it uses.

    PERSON, AGENT   `text` is the message.
    CALL            `call` is the tool call.
    RESULT          `id` is the call's id, `outcome` says how the call ended, and `text` is its output.
    """

    def __init__(self, kind: str, id: str, text: str = "", *, call: ToolCall | None = None, outcome: str = "") -> None:
        self.kind = kind
        self.id = id
        self.text = text
        self.call = call
        self.outcome = outcome
        self.question = ""  # The agent's question, if `text` is the person's answer in a question box.
        self.at = ""  # The time, as the host wrote it.
        self.offset = 0  # The item's position in the transcript, from which `items_at` can read it again.


class Transcript(ABC):
    """Reads one session's transcript as items, from `position` on.

    A position is a number, such as a byte offset, that only grows as the session goes on.
    """

    def __init__(self, path: str, position: int, agent: str) -> None:
        self.path = path
        self.position = position
        self.agent = agent  # The key to which the agent's words are credited, such as "agent:claude-code".
        self.session = ""  # The session's id.
        self.cwd = ""  # The session's working folder.
        self.started = ""  # The time at which the session began.
        # A host may change its format without notice. These three counts let the program see that it has.
        self.unknown_lines = 0  # The lines that were skipped because their shape is unknown.
        self.calls_made = 0  # The calls seen so far that may have run a command or changed a file.
        self.calls_understood = 0  # For how many of those calls both the action and the outcome could be read.

    def count_call(self, call: ToolCall, arguments: JsonObject) -> None:
        """Count a tool call in `calls_made`, and in `calls_understood` if it is a known command or edit.

        This takes for granted that the call's outcome can be read, so use it only for a host that always logs one.
        """
        if call.kind in (SHELL_COMMAND, FILE_EDIT):
            self.calls_made += 1
            self.calls_understood += 1
        elif "command" in arguments:  # This unknown tool may be the shell under a new name.
            self.calls_made += 1

    @abstractmethod
    def __iter__(self) -> Iterator[TranscriptItem]:
        """Yield the items from `position` on, and advance it. Stop before anything that the host is still writing."""

    @abstractmethod
    def items_at(self, offsets: Iterable[int]) -> Iterator[TranscriptItem]:
        """Read again the items that were found at these offsets."""


class Transcripts(ABC):
    """Finds and opens the transcripts of one host."""

    def __init__(self, host: Host) -> None:
        self.host = host

    @abstractmethod
    def open(self, path: str, position: int) -> Transcript | None:
        """The transcript, with its session and folder known, or None if this host did not write the file."""

    @abstractmethod
    def of_session(self, session: str) -> str | None:
        """The path of a session's transcript."""

    @abstractmethod
    def possibly_in(self, roots: list[str]) -> list[str]:
        """The transcripts' paths for all sessions that ran in or under these folders. Others may be included too."""

    def size(self, path: str) -> int:
        """The position at a transcript's end."""
        return os.path.getsize(path)

    def of_subagents(self, path: str) -> list[str]:
        """The paths of the subagents' transcripts, for the session whose transcript is at `path`.

        A host need not override this if its `possibly_in` already includes the subagents' transcripts.
        """
        return []


def is_under(folder: str, roots: list[str]) -> bool:
    """Whether `folder` is one of the `roots`, or inside one."""
    if not folder:
        return False
    # Joining "" adds a final separator, so that /a/bc does not count as inside /a/b.
    real_folder = os.path.join(os.path.realpath(folder), "")
    return any(real_folder.startswith(os.path.join(root, "")) for root in roots)


def outcome_of(exit_code: int | None) -> str:
    """The outcome of a command with this exit code. The code is None if the command was stopped or still runs."""
    if exit_code is None:
        return UNKNOWN
    return FAILED if exit_code else OK


def person_message(id: str, prompt: str) -> list[TranscriptItem]:
    """A list of one PERSON item for the prompt, or an empty list if the person did not type the prompt."""
    text = typed_text(prompt)
    return [TranscriptItem(PERSON, id, text)] if text else []


def answer_items(id: str, question: str, choices: list[str]) -> list[TranscriptItem]:
    """A list of one PERSON item for what the person gave in a question box, or an empty list if they gave nothing."""
    item = TranscriptItem(PERSON, id, "; ".join(choice.strip() for choice in choices if choice.strip()))
    item.question = str(question)
    return [item] if item.text else []
