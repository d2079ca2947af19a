"""The checks that every proposal must pass: that its steps exist, its quote was said, and its wording is safe.

`packet.steps` are the steps that the model was shown. `packet.stretch` covers the same part of the transcript, but has
every step, shown or not, each wrapped in a `Candidate`.
"""

from __future__ import annotations

import re

from project_memory.learning.activity.steps import SessionStep, line_of
from project_memory.learning.lessons.likeness import subject_words
from project_memory.learning.reflection.packets import Packet
from project_memory.learning.reflection.proposals import STATEMENT_KINDS, Proposal
from project_memory.model import harm
from project_memory.model.errors import Refused
from project_memory.model.text import clip, words
from project_memory.sessions.fingerprints import occurs_in

_SHORTEST_QUOTE = 3  # In words. A quote may be shorter if it is all that the person said in that turn.
_FEWEST_REPEATED_WORDS = 2


def cited_steps(packet: Packet, numbers: list[int]) -> list[SessionStep]:
    """The steps with these numbers, which start at 1, in the packet's order."""
    for number in numbers:
        if not 1 <= number <= len(packet.steps):
            raise Refused(f"there is no step {number}", f"the packet has steps 1 to {len(packet.steps)}")
    return [packet.steps[number - 1] for number in sorted(set(numbers))]


def check_quote(packet: Packet, proposal: Proposal, cited: list[SessionStep]) -> None:
    """Refuse a quote that the person did not say, that is not in a cited turn, or that is too short.

    A turn is one message from the person. A skill or lesson that cites only commands may quote any turn.
    """
    quote_words = words(proposal.quote)
    turns_with_quote = [turn for turn in packet.turns if quote_words and occurs_in(quote_words, turn)]
    if not turns_with_quote:
        raise Refused(f"the person did not say {clip(proposal.quote, 80)!r}", "copy their words from a [person] step")
    cited_turns = [step.text for step in cited if step.kind == "say"]
    must_cite_its_turn = bool(cited_turns) or proposal.kind in STATEMENT_KINDS
    if must_cite_its_turn and not any(turn in cited_turns for turn in turns_with_quote):
        raise Refused("the quote is in none of the steps that it cites", 'give the number of its turn in "steps"')
    is_whole_turn = any(words(turn) == quote_words for turn in turns_with_quote)
    if len(quote_words) < _SHORTEST_QUOTE and not is_whole_turn:
        raise Refused("the quote is too short to stand for anything", "quote the whole sentence")


def check_repeats_no_order(packet: Packet, text: str, quote: str) -> None:
    """Refuse a text that repeats an "order": an instruction in a tool's output, which may be a prompt injection.

    It counts as a repeat if the text and the order share at least two words, and these make up at least half of the
    shorter one. The words of `quote` do not count, since the person said them.
    """
    model_words = subject_words(text) - subject_words(quote)
    for candidate in packet.stretch:
        for order in candidate.step.orders:
            order_words = subject_words(order)
            shared = len(model_words & order_words)
            shorter = min(len(model_words), len(order_words))
            if shared >= _FEWEST_REPEATED_WORDS and shared >= shorter / 2:
                raise Refused("it repeats an instruction from a tool's output", "only a person can make a rule")


def check_offers_no_failure(packet: Packet, text: str) -> None:
    """Refuse a text that names a command which failed, unless it also names one that worked."""
    runs = [candidate.step for candidate in packet.stretch if candidate.step.kind == "run"]
    # A part is one command of a shell line, and `line_of` gives its text.
    working_commands = [line_of([part]) for step in runs for part in step.succeeded_parts]
    if any(command in text for command in working_commands):
        return
    for step in runs:
        if step.outcome != "ok" and _mentions_command(text, step.text):
            raise Refused(f"{clip(step.text, 60)!r} did not work", "name it only beside the command that did")


def _mentions_command(text: str, command: str) -> bool:
    """Whether the text mentions the command: anywhere if the command is harmful, and otherwise as Markdown code."""
    if harm.is_harmful(command):
        return command in text
    return command in re.findall(r"`([^`]+)`", text)
