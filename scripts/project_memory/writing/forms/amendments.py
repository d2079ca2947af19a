"""Stores a new version of an event.

Two origins are involved. One is `amender`, which says who makes the change, and in which words. The other is stored
with the new version. It often keeps the old actor and quote, because whoever corrects a detail does not become the
author of the event.
"""

from __future__ import annotations

from project_memory.model.errors import Refused
from project_memory.model.records import Link, Node
from project_memory.model.times import NEVER
from project_memory.model.vocabulary import AMENDED_BY, BY_A_PERSON, FOR, PINNED
from project_memory.store.questions.lessons import track_records
from project_memory.store.questions.scopes import GUARD
from project_memory.writing import acts
from project_memory.writing.acts import Act
from project_memory.writing.authority import act_of_linking, belongs_to_a_person, is_a_persons_question
from project_memory.writing.forms import links
from project_memory.writing.forms.content import ENDING_PREDICATES, Content, LinkDifference
from project_memory.writing.origin import Origin
from project_memory.writing.outcome import Outcome
from project_memory.writing.overruling import mentions
from project_memory.writing.stages import Stages


class Amendment:
    """One change to the event `old`.

    An attribute that the draft gives replaces the old one of that name. The links that it gives replace all old links
    of the same predicate. Everything else is carried over.
    """

    def __init__(self, stages: Stages, old: Node, content: Content) -> None:
        self.stages = stages
        self.snapshot = stages.batch.read()
        self.old = old
        self.content = content
        self.draft = content.draft
        self.old_attributes = self.snapshot.attributes(old.id)

        # What the new version will have.
        self.text = content.text or old.text
        self.at = old.at if content.at is None else content.at
        self.why = stages.cleaner.optional(self.draft.why) or old.why
        merged = {**self.old_attributes, **content.attributes}
        # An attribute without values is removed.
        self.attributes = {predicate: items for predicate, items in merged.items() if items}
        if self.draft.unpin:
            self.attributes.pop(PINNED, None)
        if self.draft.unguard:
            self.attributes.pop(self.snapshot.terms.find(GUARD), None)

    def store(self) -> Outcome:
        """Store the new version and its links, unless the draft changes nothing."""
        old = self.old
        # `extra` has the stored links that the draft drops, and `missing` has the draft's links that are not stored.
        difference = LinkDifference(self.stages, old, self.content)
        relinked_predicates = {link.predicate for link in difference.extra}
        relinked_predicates |= {link.predicate for link in difference.missing}
        changes_event = bool(relinked_predicates) or self._changes_content()
        if not changes_event and not self._changes_speaker():
            return Outcome(old.key, old.id, created=False)
        self._check_starts_before_its_end()

        amender = self.stages.attribution.origin(self.draft, self._required_act(difference))
        if changes_event and self._agent_amends_detail_with_quote(amender):
            version = self._append_version(self._origin_keeping_quote(amender))
            self._store_amenders_quote(version, amender)
        else:
            version = self._append_version(self._origin_of_version(amender))
        outcome = Outcome(old.key, version.id, created=True)
        if self.text != old.text:
            outcome.replaced.append(old.text)

        self._void_links(version, relinked_predicates, amender)
        if self.at != old.at:  # The event must not move to a time before an event that it supersedes or resolves.
            for link in self._ending_links():
                links.check_can_end(self.snapshot, version, link.predicate, self.snapshot.node(link.target))
        new_links = [link for link in self.content.links if link.predicate in relinked_predicates]
        links.store(self.stages, version, new_links, amender, outcome, amendment=version.id)
        return outcome

    def _append_version(self, origin: Origin) -> Node:
        """Append the new version with its attributes, and make it replace the old one."""
        stages = self.stages
        old = self.old
        version = stages.resolver.add_node(
            old.key, old.type, is_entity=False, at=self.at, origin=origin, text=self.text or None, amends=old.root
        )
        stages.appender.add_attributes(version.id, self.attributes)
        stages.appender.settle(version.id)  # Makes the old version stop counting.
        return version

    def _changes_content(self) -> bool:
        old = self.old
        return (self.text, self.at, self.why, self.attributes) != (old.text, old.at, old.why, self.old_attributes)

    def _changes_speaker(self) -> bool:
        """Whether the draft names a speaker with `--by`, or gives a different quote."""
        quote = self.stages.cleaner.optional(self.draft.quote)
        return bool(self.draft.by) or quote not in (None, self.old.quote)

    def _ending_links(self) -> list[Link]:
        """Return the stored links by which the event supersedes or resolves others."""
        return [link for link in self.snapshot.links_from(self.old.root) if link.predicate in ENDING_PREDICATES]

    def _required_act(self, difference: LinkDifference) -> Act | None:
        """Return the act that this amendment amounts to, or None if it needs no person."""
        old = self.old
        changes_meaning = self.text != old.text or self.at != old.at
        if (changes_meaning or self.why != old.why) and self._agent_amends_proven_lesson():
            return acts.REWORD_LEARNED.of(old.key)
        if self._only_a_person_may_amend():
            return acts.AMEND.of(old.key)
        # A question's link `for` names who should answer it. Removing that link, or rewording the question, takes the
        # question away from them.
        removes_addressee = any(link.predicate == FOR for link in difference.extra)
        if (changes_meaning or removes_addressee) and is_a_persons_question(self.snapshot, old):
            return acts.AMEND.of(old.key)
        # A new link may need a person too, as when it supersedes their decision.
        return links.act_of_links(self.stages.batch, difference.missing)

    def _agent_amends_proven_lesson(self) -> bool:
        """Whether an agent is amending a lesson that sessions have proven. New wording would inherit that trust."""
        snapshot = self.snapshot
        if not self.stages.batch.caller.is_restricted or snapshot.terms[self.old.type] != "lesson":
            return False
        (track_record,) = track_records(snapshot, [self.old.id])
        return bool(track_record.is_proven or track_record.is_confirmed)

    def _agent_amends_detail_with_quote(self, amender: Origin) -> bool:
        """Whether an agent, quoting the person, amends an entry but leaves its text as it is."""
        is_quoted_by_agent = bool(self.stages.batch.caller.agent and amender.quote)
        return is_quoted_by_agent and self.old.is_entry and self.text == self.old.text

    def _origin_keeping_quote(self, amender: Origin) -> Origin:
        """Return the origin for a version that keeps the old actor and quote.

        The amender's quote is only about a detail, so it cannot make the entry more trusted. But if it is unverified,
        so is the new version.
        """
        old = self.old
        evidence = self.snapshot.evidence(old)
        if amender.evidence == "unverified":
            evidence = "unverified"
        elif evidence in BY_A_PERSON:
            evidence = "verified"  # Not "direct", since an agent wrote this version.
        source = amender.source or old.source
        return Origin(actor=old.actor, evidence=evidence, why=self.why, quote=old.quote, source=source)

    def _store_amenders_quote(self, version: Node, amender: Origin) -> None:
        """Keep the amender's quote on a link `amended_by`, since the version itself keeps the old quote."""
        stages = self.stages
        predicate = stages.resolver.term(AMENDED_BY, "predicate")
        with stages.batch.as_program():  # Exempts the link from the checks on an agent's records.
            stages.appender.add_link(
                event=version.root, predicate=predicate, target=amender.actor, amendment=version.id, origin=amender
            )

    def _only_a_person_may_amend(self) -> bool:
        """Whether the event belongs to a person, or supersedes or resolves one that only a person may end."""
        snapshot = self.snapshot
        if belongs_to_a_person(snapshot, self.old):
            return True
        return any(
            act_of_linking(snapshot, link.predicate, snapshot.node(link.target)) for link in self._ending_links()
        )

    def _check_starts_before_its_end(self) -> None:
        """Refuse to move the event later, if that would put its start after its end."""
        ending = self.snapshot.ending(self.old.root, NEVER)  # Looking as late as NEVER also finds a future end.
        moves_later = self.at > self.old.at
        if ending and moves_later and self.at > ending.at:
            day = self.snapshot.zone.short(ending.at)
            raise Refused(
                f"{self.old.key} was {ending.status} on {day}, so it cannot start later", "give an earlier --at"
            )

    def _origin_of_version(self, amender: Origin) -> Origin:
        """Return the origin of the new version, in all the cases that `_origin_keeping_quote` does not cover."""
        old = self.old
        if self._would_wrongly_verify(amender):
            self.stages.batch.warn(f"those words do not vouch for {old.key}, so it is marked unverified; see: confirm")
            return amender._replace(why=self.why, evidence="unverified")
        if self.stages.batch.caller.agent or self.draft.by or self.draft.quote:
            return amender._replace(why=self.why)

        # A person is amending, without --by or --quote.
        evidence = self.snapshot.evidence(old)
        if old.is_entry and (self.text != old.text or self.draft.guard):
            # By rewording an entry or making it a guard, they become its speaker. The old quote stays only if it was
            # surely their own.
            is_their_quote = old.actor == amender.actor and evidence != "unverified"
            return amender._replace(why=self.why, quote=old.quote if is_their_quote else None)
        # Correcting a detail neither makes them the speaker nor confirms the old quote.
        source = amender.source or old.source
        return Origin(actor=old.actor, evidence=evidence, why=self.why, quote=old.quote, source=source)

    def _would_wrongly_verify(self, amender: Origin) -> bool:
        """Whether an agent's verified quote would make the event more trusted than those words justify.

        A quote "mentions" the event's text if the two share a meaningful word.
        """
        caller = self.stages.batch.caller
        if not caller.agent or amender.evidence != "verified":
            return False
        quote = self.draft.quote or ""
        quote_mentions_text = mentions(quote, self.text)
        if self.snapshot.is_backed_by_a_person(self.old):
            # A person already backs the event, so a quote cannot make it more trusted. The exception is a lesson that
            # is held for review.
            is_held = self.snapshot.terms.find("held") in self.attributes
            return is_held and not quote_mentions_text
        vouches_for_event = quote_mentions_text and caller.has_just_said(quote)
        return not vouches_for_event

    def _void_links(self, version: Node, predicates: set[int], origin: Origin) -> None:
        """Void the event's live links of these predicates, as part of the amendment `version`."""
        appender = self.stages.appender
        snapshot = self.stages.batch.read()  # `read` first inserts the rows that this write has buffered.
        for link in snapshot.links_from(version.root):
            if link.predicate in predicates:
                void_id = appender.add_correction("void", target=link.id, amendment=version.id, origin=origin)
                appender.settle(void_id)  # Makes the link stop counting.
