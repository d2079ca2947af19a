"""Who is running this program, and whether the person really typed the words that an agent quotes."""

from __future__ import annotations

import os

from project_memory import hosts
from project_memory.sessions.fingerprints import is_in_latest_prompt, was_typed
from project_memory.sessions.scratch import Scratch
from project_memory.store.location import Location

# A person allows an act by replying with a phrase such as "erase 7kq2mx4d". Our refusal of the act quotes that phrase,
# and the person may paste the refusal only to ask about it. So the phrase does not count in a long prompt.
_MOST_WORDS_BESIDE_A_PHRASE = 30


class Caller:
    """The person or agent who runs the program.

    `agent` is the key of the agent at work, or None for a person. `session` is the host's id for the agent's session.
    """

    def __init__(self, location: Location, agent: str | None = None, session: str | None = None) -> None:
        self.location = location
        self.agent = agent
        self.session = session
        self.is_learner = False  # Whether the program itself is recording what it has learned from sessions.
        self._quotes_in_latest_prompt: set[str] = set()
        self._was_typed_by_quote: dict[str, bool] = {}  # A cache: whether the person typed each quote.

    @classmethod
    def from_environment(cls, location: Location) -> Caller:
        """Return this process's caller.

        MEMORY_AGENT may name an agent. Otherwise, if a host started this shell, the caller is that host's agent. With
        neither, it is a person.
        """
        agent = os.environ.get("MEMORY_AGENT", "").strip()
        if agent and not agent.startswith("agent:"):
            agent = f"agent:{agent}"
        return cls(location, agent or hosts.current_agent(), hosts.current_session())

    @classmethod
    def learner(cls, location: Location, agent: str, session: str | None = None) -> Caller:
        """Return a caller for the program itself, when it records what it has learned from an agent's sessions.

        Unlike an agent, the learner may write the program's own state.
        """
        caller = cls(location, agent, session)
        caller.is_learner = True
        return caller

    @property
    def is_restricted(self) -> bool:
        """Whether the caller is an agent other than the learner. The checks in reserved.py and posing.py then apply."""
        return bool(self.agent) and not self.is_learner

    def has_just_said(self, quote: str) -> bool:
        """Whether the person's latest prompt has these words. If so, the quote counts as verified from then on."""
        if quote in self._quotes_in_latest_prompt:
            return True
        if not is_in_latest_prompt(Scratch(self.location), self.session, quote):
            return False
        self._quotes_in_latest_prompt.add(quote)
        self.vouch(quote)
        return True

    def has_just_typed_phrase(self, phrase: str) -> bool:
        """Whether the latest prompt is a short reply with this phrase. If so, the phrase counts as a verified quote."""
        scratch = Scratch(self.location)
        if not is_in_latest_prompt(scratch, self.session, phrase, most_other_words=_MOST_WORDS_BESIDE_A_PHRASE):
            return False
        self.vouch(phrase)
        return True

    def evidence(self, quote: str | None) -> str:
        """Return the evidence of a record that this caller writes with this quote."""
        if not self.agent:
            return "direct"  # A person ran the command.
        if not quote:
            return "observed"  # The agent speaks for itself.
        if quote not in self._was_typed_by_quote:
            self._was_typed_by_quote[quote] = was_typed(Scratch(self.location), self.session, quote)
        return "verified" if self._was_typed_by_quote[quote] else "unverified"

    def vouch(self, quote: str) -> None:
        """Take a quote as verified, because the program itself found it in a person's turn."""
        self._was_typed_by_quote[quote] = True
