"""Stores one message of a conversation, for a scan or an import."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from hashlib import sha256

from project_memory.hosts.transcript import PERSON, Transcript, TranscriptItem
from project_memory.model.drafts import Draft
from project_memory.model.text import valid_unicode
from project_memory.model.vocabulary import MAX_TEXT
from project_memory.model.when import parse_iso
from project_memory.writing.writer import Writer

# A long message is stored in pieces of this many characters. MAX_TEXT is in bytes, and a character takes up to four.
_PIECE_LENGTH = MAX_TEXT // 4
_DIGEST_LENGTH = 12


def add_message(writer: Writer, transcript: Transcript, item: TranscriptItem, redact: Callable[[str], str]) -> None:
    """Store a message as an event, or as several if it is long. Skip it if it is stored already.

    The key is made from the message's place in the transcript, so a scan and an import do not both store it.
    """
    text = f"{item.text}\n(in answer to: {item.question})" if item.question else item.text
    for draft in _drafts(writer, transcript, item, redact(valid_unicode(text))):
        if writer.has_used_key(draft.key or ""):
            writer.repeated += 1  # The receipt's count of records that were already there.
        else:
            writer.add(draft)


def _drafts(writer: Writer, transcript: Transcript, item: TranscriptItem, text: str) -> Iterator[Draft]:
    """Yield a draft for each piece of a message. `text` must be redacted already, as a secret could span two pieces."""
    speaker: str | None = transcript.agent
    if item.kind == PERSON:
        speaker = writer.snapshot.key(writer.me) if writer.me else None
    identity = f"{transcript.session} {item.kind} {item.id or item.offset} {item.at}"
    key = "message:" + sha256(identity.encode()).hexdigest()[:_DIGEST_LENGTH]
    file_name = os.path.basename(transcript.path)
    has_valid_time = bool(parse_iso(item.at, writer.zone))
    for number, start in enumerate(range(0, len(text), _PIECE_LENGTH), 1):
        yield Draft(
            "event",
            type="message",
            key=key if number == 1 else f"{key}-{number}",
            text=text[start : start + _PIECE_LENGTH],
            at=item.at if has_valid_time else None,
            by=speaker,
            session=transcript.session or file_name,
            source=file_name,
        )
