"""The first half of the authorise stage: who says a record, on what evidence, and whether a person backs it."""

from __future__ import annotations

from project_memory.model.drafts import Draft
from project_memory.model.errors import NotAllowed, Refused
from project_memory.model.harm import is_harmful
from project_memory.model.records import Node
from project_memory.model.text import words
from project_memory.model.vocabulary import BY_A_PERSON, ENTRY_TYPES, PERSON
from project_memory.sessions.fingerprints import WORDS_IN_A_RUN
from project_memory.writing.acts import Act, require_person
from project_memory.writing.batch import Batch
from project_memory.writing.origin import Origin
from project_memory.writing.overruling import mentions
from project_memory.writing.resolver import Resolver, type_name


def _is_stated_lesson(batch: Batch, draft: Draft) -> bool:
    """Whether the draft is a lesson in a person's own words, and not one that is read from a file."""
    is_from_a_file = bool(batch.file) or draft.from_notes
    return draft.record == "lesson" and not is_from_a_file and batch.caller.evidence(draft.quote) in BY_A_PERSON


def _is_harmful_lesson_with_unrelated_quote(batch: Batch, draft: Draft) -> bool:
    """Whether an agent's lesson advises a harmful command, and its quote shares no meaningful word with its text.

    A harmful lesson is not shown to agents unless its quote is verified. An agent must not get round that by quoting
    something else that the person typed.
    """
    is_lesson = draft.record != "entity" and type_name(draft) == "lesson"  # An entity `lesson:x` is not a lesson.
    if not is_lesson or not batch.caller.is_restricted:
        return False
    advice = f"{draft.text or ''}\n{draft.why or ''}"
    return is_harmful(advice) and not mentions(draft.quote or "", draft.text or "")


class Attribution:
    """Works out the `Origin` of each draft in one write."""

    def __init__(self, batch: Batch, resolver: Resolver) -> None:
        self.batch = batch
        self.resolver = resolver
        self._cached_origins: dict[tuple[str | None, str | None], Origin] = {}  # By the draft's `by` and `source`.

    def forget(self) -> None:
        """Empty the cache of origins, because a draft's `by` may now name another actor."""
        self._cached_origins.clear()

    def origin(self, draft: Draft, act: Act | None = None) -> Origin:
        """Return a draft's origin. With an `act`, refuse unless a person backs it."""
        # Most lines of an imported file have the same origin, so origins are cached by `by` and `source`. The cache is
        # bypassed if anything else could matter. That includes a lesson, whose evidence follows rules of its own.
        if act or draft.quote or draft.why or self.batch.caller.agent or draft.record == "lesson":
            return self._work_out_origin(draft, act)
        cache_key = (draft.by, draft.source)
        if cache_key not in self._cached_origins:
            self._cached_origins[cache_key] = self._work_out_origin(draft, act=None)
        return self._cached_origins[cache_key]

    def _work_out_origin(self, draft: Draft, act: Act | None) -> Origin:
        batch = self.batch
        agent = batch.caller.agent
        quote = draft.quote if draft.quote and draft.quote.strip() else None
        actor = self.resolver.actor(draft.by) if draft.by else None
        source = draft.source

        if act:
            if actor and actor.type != PERSON:
                raise NotAllowed(f"only a person can {act.wording}, and {actor.key} is not one", "give --by person:KEY")
            quote = require_person(batch.caller, act, quote)

        # Without a quote, an agent cannot credit a person, except as the author that an imported file names.
        if agent and not quote:
            if actor is None:
                actor = self.resolver.actor(agent)
            elif actor.type == PERSON and self._keeps_its_author(draft):
                source = source or batch.file  # With a source, the record's evidence becomes "imported".
            elif actor.type == PERSON:
                batch.warn(f"with no --quote, this is recorded as by {agent} and not by {actor.key}")
                actor = self.resolver.actor(agent)

        # A record with a source normally has the evidence "imported". A lesson that a person states is the exception,
        # because its source only says where they learned it.
        is_stated_lesson = _is_stated_lesson(batch, draft)
        evidence = self._evidence_of_quote(quote, is_imported=bool(source) and not is_stated_lesson)
        if evidence == "verified" and _is_harmful_lesson_with_unrelated_quote(batch, draft):
            batch.warn("the quote does not mention what this lesson says to run, so it is held until they accept it")
            evidence = "unverified"
        if evidence == "verified" and actor and self._is_a_teammate(actor):
            batch.warn(f"{actor.key} did not type these words here, so they are marked unverified until confirmed")
            evidence = "unverified"
        actor_id = actor.id if actor else batch.me  # `me` is the id of the person who uses this copy, if that is known.
        if actor_id is None:
            raise Refused(
                "this copy does not know who types in it",
                "say whose words these are with --by person:KEY, or --by agent:NAME for a program's own;"
                " a person joins with: init --name NAME --key person:KEY",
            )
        clean = batch.cleaner.optional
        return Origin(actor=actor_id, evidence=evidence, why=clean(draft.why), quote=clean(quote), source=clean(source))

    def _is_a_teammate(self, actor: Node) -> bool:
        """Whether the memory is shared with a team, and the actor is a person other than the one who uses this copy."""
        me = self.batch.me
        return actor.type == PERSON and me is not None and actor.id != me and self.batch.read().has_merged

    def _keeps_its_author(self, draft: Draft) -> bool:
        """Whether an agent's draft is credited to the person that it names, although it has no quote.

        When an agent imports a file, facts and events keep the author that it names. Entries are credited to the agent.
        """
        is_imported = bool(draft.source or self.batch.file)
        return is_imported and type_name(draft) not in ENTRY_TYPES

    def _evidence_of_quote(self, quote: str | None, *, is_imported: bool) -> str:
        """Return a record's evidence, and warn if its quote was not found in what the person typed."""
        evidence = self.batch.caller.evidence(quote)
        if evidence != "unverified":
            return "imported" if is_imported else evidence
        is_short_quote = len(words(quote or "")) < WORDS_IN_A_RUN  # Such a quote is sought only in recent prompts.
        if is_short_quote:
            where = "the person's last three prompts (a quote of four words or more may be older)"
        else:
            where = "what the person typed"
        self.batch.warn(f"the quote was not found in {where}, so this is marked unverified until they confirm it")
        return evidence

    def effective_actor(self, origin: Origin) -> Node:
        """Return the actor whose permissions apply. An agent that names a person but gives no quote acts as itself."""
        agent = self.batch.caller.agent
        actor = self.batch.read().node(origin.actor)
        if agent and actor.type == PERSON and not origin.quote:
            return self.resolver.actor(agent)
        return actor

    def permission_hint(self, origin: Origin) -> str:
        """Return the hint for an actor who lacks a permission. It says how to act for someone who has it."""
        if self.batch.caller.agent and not origin.quote:
            return "do it --by one who may, with their words in --quote"
        return "do it --by one who may"
