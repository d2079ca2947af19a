"""Checks a quote against what the person typed, without keeping what they typed.

A prompt's fingerprint is a text of checksums, each followed by a full stop: `0c1d9e77.5be0a3f2.`. A quote was typed if
its own fingerprint is part of a prompt's. Fingerprints are kept in two kinds of scratch file:

- Each day's `.prompts` file has a checksum for every run of four words of each prompt, and is kept for a week.
- Each session's `.recent` file has a checksum for every single word of the last three prompts. It serves short quotes.

In both, a line is a prompt's time, a space, and its fingerprint. Where these files do not settle the question, the
host's transcript is read.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator

from project_memory import hosts
from project_memory.model import times
from project_memory.model.durations import DAY
from project_memory.model.text import words
from project_memory.sessions.scratch import FILE_LIFETIME, RECENT_PROMPTS_SUFFIX, Scratch, checksum

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.hosts.transcript import TranscriptItem

NO_LIMIT = sys.maxsize
WORDS_IN_A_RUN = 4  # A quote with fewer words is a short one.
_RECENT_PROMPTS = 3  # How many of the last prompts are searched for a short quote.
# Of a huge prompt, only this many words at each end are fingerprinted. A quote of its middle needs the transcript.
_MOST_WORDS = 20_000


class _RecentPrompts:
    """A session's `.recent` file: the path of its transcript, then a line for each of its last prompts."""

    def __init__(self, content: bytes) -> None:
        transcript, _, prompts = content.partition(b"\n")
        self.transcript = os.fsdecode(transcript)
        self.lines = prompts.splitlines()


def remember_prompt(scratch: Scratch, session: str, prompt: str, transcript: str) -> None:
    """Store a prompt's fingerprints, and the path of the session's transcript."""
    typed_words = words(prompt)
    if len(typed_words) > 2 * _MOST_WORDS:
        # The empty word keeps a quote from matching across the gap.
        typed_words = [*typed_words[:_MOST_WORDS], "", *typed_words[-_MOST_WORDS:]]
    now = times.now()
    if len(typed_words) >= WORDS_IN_A_RUN:
        line_of_runs = f"{now} {_fingerprint(typed_words, run_length=WORDS_IN_A_RUN)}\n".encode()
        scratch.write(f"{now // DAY}.prompts", line_of_runs, append=True)

    recent_file = scratch.name(session, RECENT_PROMPTS_SUFFIX)
    line_of_words = f"{now} {_fingerprint(typed_words, run_length=1)}".encode()
    lines = [*_RecentPrompts(scratch.read(recent_file)).lines, line_of_words]
    path_line = os.fsencode(transcript.replace("\n", ""))
    scratch.write(recent_file, b"\n".join([path_line, *lines[-_RECENT_PROMPTS:]]))


def was_typed(scratch: Scratch, session: str | None, quote: str) -> bool:
    """Whether the person typed this quote: in the last week, or if it is short, in the session's last prompts."""
    quoted_words = words(quote)
    if not quoted_words:
        return False
    recent = _recent_prompts(scratch, session)
    if len(quoted_words) < WORDS_IN_A_RUN:
        lines = recent.lines
        fingerprint = _fingerprint(quoted_words, run_length=1)
    else:
        lines = []
        for name in scratch.names(".prompts"):
            lines += scratch.read(name).splitlines()
        fingerprint = _fingerprint(quoted_words, run_length=WORDS_IN_A_RUN)
    if any(fingerprint in _unexpired_fingerprint(line) for line in lines):
        return True

    turns = _persons_turns(_transcript_path(recent, session))
    if len(quoted_words) < WORDS_IN_A_RUN:
        turns = turns[-_RECENT_PROMPTS:]
    return any(occurs_in(quoted_words, turn) for turn in turns)


def is_in_latest_prompt(scratch: Scratch, session: str | None, quote: str, *, most_other_words: int = NO_LIMIT) -> bool:
    """Whether the session's latest prompt has this quote, and at most `most_other_words` besides.

    A quote of one word counts only at the start or the end of the prompt, where an answer such as "yes" stands.
    Otherwise an agent could quote "the" from the middle of any prompt.
    """
    quoted_words = words(quote)
    if not quoted_words:
        return False
    quote_fingerprint = _fingerprint(quoted_words, run_length=1)
    for prompt_fingerprint in _latest_prompt_fingerprints(scratch, session):
        words_in_prompt = prompt_fingerprint.count(".")
        if words_in_prompt - len(quoted_words) > most_other_words:
            continue
        if prompt_fingerprint.startswith(quote_fingerprint) or prompt_fingerprint.endswith(quote_fingerprint):
            return True
        if len(quoted_words) > 1 and quote_fingerprint in prompt_fingerprint:
            return True
    return False


def _latest_prompt_fingerprints(scratch: Scratch, session: str | None) -> Iterator[str]:
    """Yield the latest prompt's fingerprint as the hook noted it, and then as the transcript gives it.

    The two differ if the hook missed a prompt.
    """
    recent = _recent_prompts(scratch, session)
    if recent.lines:
        yield _unexpired_fingerprint(recent.lines[-1])
    if turns := _persons_turns(_transcript_path(recent, session)):
        yield _fingerprint(words(turns[-1]), run_length=1)


def what_was_answered(scratch: Scratch, session: str | None, quote: str) -> str | None:
    """The agent's message to which the person replied with this quote, if the transcript's last turns show it."""
    from project_memory.hosts.transcript import AGENT, PERSON

    exchanges = []
    question = None
    for item in _transcript_items(_transcript_path(_recent_prompts(scratch, session), session)):
        if item.kind == AGENT and item.text.strip():
            question = item.text
        elif item.kind == PERSON:
            exchanges.append((question, item.text))
            question = None
    for question, reply in reversed(exchanges[-_RECENT_PROMPTS:]):
        if occurs_in(words(quote), reply):
            return question
    return None


def occurs_in(quoted_words: list[str], turn: str) -> bool:
    """Whether a turn has these words in a row."""
    quote_text = " ".join(quoted_words)
    turn_text = " ".join(words(turn))
    return f" {quote_text} " in f" {turn_text} "  # The spaces make only whole words match.


def _recent_prompts(scratch: Scratch, session: str | None) -> _RecentPrompts:
    """A session's last prompts. If no session is known, as over MCP, take the session with the newest prompt."""
    names = [scratch.name(session, RECENT_PROMPTS_SUFFIX)] if session else scratch.names(f".{RECENT_PROMPTS_SUFFIX}")
    sessions = [_RecentPrompts(scratch.read(name)) for name in names]
    with_prompts = [recent for recent in sessions if recent.lines]
    # A line starts with its time, so the greatest last line is the latest prompt.
    return max(with_prompts, key=lambda recent: recent.lines[-1], default=_RecentPrompts(b""))


def _fingerprint(prompt_words: list[str], *, run_length: int) -> str:
    """The checksum of every `run_length` words in a row, each followed by a full stop."""
    starts = range(len(prompt_words) - run_length + 1)
    runs = (" ".join(prompt_words[start : start + run_length]) for start in starts)
    return "".join([f"{checksum(run)}." for run in runs])


def _unexpired_fingerprint(line: bytes) -> str:
    """The fingerprint on a stored line, or "" if the line is damaged or more than a week old."""
    typed_at, _, fingerprint = line.partition(b" ")
    if not typed_at.isdigit() or times.age(int(typed_at)) > FILE_LIFETIME:
        return ""
    return fingerprint.decode("ascii", "replace")


def _transcript_path(recent: _RecentPrompts, session: str | None) -> str:
    """Return the transcript's path as the prompt hook noted it, or else ask the hosts for it.

    The hook has noted no path if the memory was started after the session's last prompt.
    """
    return recent.transcript or hosts.transcript_of(session) or ""


def _transcript_items(path: str) -> Iterator[TranscriptItem]:
    if hosts.transcript_size(path):
        try:
            yield from hosts.open_transcript(path)
        except OSError:
            return


def _persons_turns(path: str) -> list[str]:
    from project_memory.hosts.transcript import PERSON

    return [item.text for item in _transcript_items(path) if item.kind == PERSON]
