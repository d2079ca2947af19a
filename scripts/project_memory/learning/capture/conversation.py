"""Collects the messages in the part of a transcript that is being scanned. A "turn" is a message from the person."""

from __future__ import annotations

from collections.abc import Iterator

from project_memory.hosts.transcript import AGENT, PERSON, Transcript, TranscriptItem
from project_memory.learning.capture import turns
from project_memory.learning.capture.messages import add_message
from project_memory.store.memory import Memory
from project_memory.writing.redaction import Redactor
from project_memory.writing.writer import Writer


class Conversation:
    """Collects the messages of a transcript while a scan reads it through `items`. `store` then saves them."""

    def __init__(self, memory: Memory, transcript: Transcript, bookmark_key: str) -> None:
        self.memory = memory
        self.transcript = transcript
        self.bookmark_key = bookmark_key  # The key of the bookmark that says how far this transcript has been scanned.
        self.keeps_messages = memory.settings.flag("capture.messages")
        self.messages: list[TranscriptItem] = []

    @property
    def turns(self) -> list[TranscriptItem]:
        return [message for message in self.messages if message.kind == PERSON]

    def items(self) -> Iterator[TranscriptItem]:
        """Yield every item of the transcript, and keep the messages among them."""
        for item in self.transcript:
            if item.kind == PERSON or (item.kind == AGENT and self.keeps_messages):
                self.messages.append(item)
            yield item

    def last_turn_worth_a_look(self) -> int | None:
        """The offset of the last turn that is worth reflecting on."""
        judge = turns.TurnJudge(self.memory, self.bookmark_key)
        for turn in reversed(self.turns):
            if judge.is_worth_a_look(turn):
                return turn.offset
        return None

    def store(self, writer: Writer, redactor: Redactor) -> None:
        """Note where the person's turns are. If `capture.messages` is on, also store each message as an event."""
        if self.turns:
            turns.note_turns(self.memory, self.bookmark_key, self.turns)
        if self.keeps_messages:
            for message in self.messages:
                add_message(writer, self.transcript, message, redactor.redact)
