"""Tells which of the person's turns are worth a look, and which repeat what they asked for in other sessions.

A look is a model's reflection on the turn. Nothing here goes by keywords such as "always", since only a model can tell
a rule from a request, in whatever language it is said.

A `key` here is that of a transcript's bookmark, the note of how far the transcript has been read and reflected on.
"""

from __future__ import annotations

import json
import os
import re
from dataclasses import dataclass
from functools import cached_property

from project_memory import hosts
from project_memory.hosts.paths import file_of
from project_memory.hosts.transcript import PERSON, TranscriptItem
from project_memory.learning.capture import bookmarks
from project_memory.learning.counters import LEARNING
from project_memory.learning.lessons.likeness import likeness, subject_words
from project_memory.model.text import words
from project_memory.sessions.fingerprints import occurs_in
from project_memory.store.memory import Memory
from project_memory.store.questions.statements import recent_quotes

# The name of a value in local state. It maps the key of each recent transcript, oldest first, to the offsets of the
# person's turns in it. The turns' text is not stored.
_TURN_OFFSETS = "turn offsets"
_SESSIONS_COMPARED = 30  # A turn is compared with the turns of this many recent sessions.
_TURNS_COMPARED = 40  # Only this many turns of each session are compared, the latest ones.
_SENTENCES_COMPARED = 8  # A turn with more sentences is not compared at all.
_SENTENCE_END = r"[.!?;]\s+|[\n。！？；]"

_FEWEST_WORDS = 2  # A shorter turn is worth a look only if it answers a question.
_SHORTEST_QUOTE = 3  # In words. A shorter quote turns up by chance in turns that it was not taken from.
_WORDS_OF_A_STATEMENT = 10  # If records leave this many of a turn's words unquoted, it may hold another statement.
_MOST_LOOKS = 3  # A turn is skipped once the very same words have been reflected on in this many other sessions.
# Two sentences say much the same if they meet both of these.
_FEWEST_SHARED_WORDS = 2
_LEAST_LIKENESS = 0.5


def note_turns(memory: Memory, key: str, turns: list[TranscriptItem]) -> None:
    """Remember where the turns are, so that later sessions can be compared with this one."""
    offsets = _turn_offsets(memory)
    earlier_offsets = offsets.pop(key, [])  # Removing the key and adding it again makes it the dictionary's last.
    new_offsets = [turn.offset for turn in turns]
    offsets[key] = sorted({*earlier_offsets, *new_offsets})[-_TURNS_COMPARED:]
    latest = list(offsets.items())[-_SESSIONS_COMPARED:]
    memory.state.put(LEARNING, _TURN_OFFSETS, json.dumps(dict(latest)))


def _turn_offsets(memory: Memory) -> dict[str, list[int]]:
    offsets: dict[str, list[int]] = json.loads(memory.state.get(LEARNING, _TURN_OFFSETS) or "{}")
    return offsets


@dataclass
class _OtherSession:
    sentences: set[frozenset[str]]  # For each sentence that the person said, its stems without stop words.
    reflected_on: list[list[str]]  # The words of each turn that a model has reflected on.


class TurnJudge:
    """Judges the turns of the session whose bookmark has this key."""

    def __init__(self, memory: Memory, key: str) -> None:
        self.memory = memory
        self.key = key

    def is_worth_a_look(self, turn: TranscriptItem) -> bool:
        """Whether the turn may hold something to remember that no record quotes yet."""
        turn_words = words(turn.text)
        is_an_answer = bool(turn.question)  # Even a "yes" matters when it answers the agent's question.
        if len(turn_words) < _FEWEST_WORDS and not is_an_answer:
            return False
        if self._is_quoted(turn_words):
            return False
        if is_an_answer:
            return True
        earlier_looks = [other for other in self._others if turn_words in other.reflected_on]
        return len(earlier_looks) < _MOST_LOOKS

    def sessions_asking(self, turn: TranscriptItem) -> int:
        """Return in how many sessions, this one included, the person said much the same as in this turn.

        Each sentence is counted by itself, and the one that was repeated in the most sessions decides.
        """
        most_others = 0
        for sentence in _sentences(turn):
            agreeing = [other for other in self._others if _has_similar_sentence(other, sentence)]
            most_others = max(most_others, len(agreeing))
        return 1 + most_others

    def _is_quoted(self, turn_words: list[str]) -> bool:
        """Whether recent records quote the whole turn, or so much of it that the rest could hold no statement."""
        if turn_words in self._quotes:
            return True
        text = " ".join(turn_words)
        quoted_count = 0
        for quote in self._quotes:
            # The substring test is only a quick filter. `occurs_in` compares whole words.
            if len(quote) >= _SHORTEST_QUOTE and " ".join(quote) in text and occurs_in(quote, text):
                quoted_count += len(quote)
        return quoted_count > 0 and len(turn_words) - quoted_count < _WORDS_OF_A_STATEMENT

    @cached_property
    def _quotes(self) -> list[list[str]]:
        return [words(quote) for quote in recent_quotes(self.memory.snapshot())]

    @cached_property
    def _others(self) -> list[_OtherSession]:
        others = []
        for key, offsets in _turn_offsets(self.memory).items():
            bookmark = bookmarks.bookmark_keyed(self.memory, key)
            if key == self.key or not bookmark or not os.access(file_of(bookmark.path), os.R_OK):
                continue
            turns = [item for item in hosts.open_transcript(bookmark.path).items_at(offsets) if item.kind == PERSON]
            sentences = {sentence for turn in turns for sentence in _sentences(turn)}
            # `bookmark.reflected` is the offset up to which a model has reflected on the transcript.
            reflected_on = [words(turn.text) for turn in turns if turn.offset < bookmark.reflected]
            others.append(_OtherSession(sentences, reflected_on))
        return others


def _sentences(turn: TranscriptItem) -> list[frozenset[str]]:
    """Return each sentence of a turn as the set of its words' stems, without stop words.

    There are none for a long turn, which is mostly pasted text, or for an answer to the agent's question.
    """
    sentences = [sentence for sentence in re.split(_SENTENCE_END, turn.text) if sentence.strip()]
    if turn.question or len(sentences) > _SENTENCES_COMPARED:
        return []
    return [subject_words(sentence) for sentence in sentences]


def _has_similar_sentence(session: _OtherSession, sentence: frozenset[str]) -> bool:
    return any(
        len(sentence & candidate) >= _FEWEST_SHARED_WORDS and likeness(sentence, candidate) >= _LEAST_LIKENESS
        for candidate in session.sentences
    )
