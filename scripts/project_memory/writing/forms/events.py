"""Stores events. That includes entries, which are events of the built-in types."""

from __future__ import annotations

from project_memory.model.drafts import Draft, LinkDraft
from project_memory.model.errors import Invalid, Refused
from project_memory.model.keys import key_from
from project_memory.model.records import Node
from project_memory.model.text import shell_word
from project_memory.model.vocabulary import ENTRY_TYPES, PERSON_ONLY_TYPES
from project_memory.sessions.handoffs import shown_to
from project_memory.sessions.scratch import Scratch
from project_memory.writing import acts
from project_memory.writing.forms import facts, links, replies
from project_memory.writing.forms.amendments import Amendment
from project_memory.writing.forms.content import Content, LinkDifference, NewLink, differences, typed_link
from project_memory.writing.forms.repeats import Repeats
from project_memory.writing.origin import Origin
from project_memory.writing.outcome import Outcome
from project_memory.writing.resolver import type_name
from project_memory.writing.stages import Stages


class Events:
    """Adds and amends the events of one write."""

    def __init__(self, stages: Stages) -> None:
        self.stages = stages
        self.repeats = Repeats(stages)

    def add(self, draft: Draft) -> Outcome:
        """Store a new event. If the draft has a stored event's key, or repeats an entry, add to that one instead."""
        stages = self.stages
        type = type_name(draft)
        is_entry = type in ENTRY_TYPES
        # A handoff belongs to the branch or worktree in which it is written.
        branch = stages.batch.caller.location.line_of_work if type == "handoff" else None
        content = Content(stages, stages.resolver.type(type, is_entity=False), draft, branch)
        if is_entry and content.text is None:
            raise Invalid(f"a {type} needs text")

        key = None if draft.key is None else stages.cleaner.key(draft.key)
        stored = None
        if key:
            stored = stages.resolver.node_with_key(key)
        elif is_entry:
            stored = self.repeats.equal_entry(content)
        if stored:
            return self._add_to(stored, content)
        if type == "handoff":
            content.links += self._links_to_earlier_handoffs(content)

        # Find the act, if any, for which a person is needed: making an entry of this type, or adding one of its links.
        act = acts.MAKE_ENTRY.of(type) if type in PERSON_ONLY_TYPES else links.act_of_links(stages.batch, content.links)
        origin = stages.attribution.origin(draft, act)

        # An event without a key is a repeat if a stored one has the same time and content. Entries were checked above.
        equal_ids: list[int] = []
        if not key and not is_entry and content.at is not None:
            equal_ids = self.repeats.equal_event_ids(content, origin.actor)
            # `occurrence` is usually 1. For the third of a table's identical rows it is 3, and that row is a repeat
            # only if three such events are stored already.
            if len(equal_ids) >= draft.occurrence:
                return Outcome(stages.batch.read().key(equal_ids[0]), equal_ids[0], created=False)
        key = key or stages.resolver.free_key(key_from(type, content.text or ""))
        outcome = self._append(key, content, origin)
        # If `equal_ids` came from `equal_event_ids`, the list is part of a cache, which must include the new event.
        equal_ids.append(outcome.id)
        return outcome

    def _append(self, key: str, content: Content, origin: Origin) -> Outcome:
        stages = self.stages
        at = stages.batch.now if content.at is None else content.at
        event = stages.resolver.add_node(key, content.type, is_entity=False, at=at, origin=origin, text=content.text)
        self.repeats.note_entry(content, event.id)
        outcome = Outcome(key, event.id, created=True)
        # An agent's entry with a short quote, such as "yes", may also store what the person was replying to.
        in_reply_to = replies.in_reply_to_attribute(stages, origin) if event.is_entry else {}
        stages.appender.add_attributes(event.id, {**content.attributes, **in_reply_to})
        # The reason and the quote stand on the event, and are not stored again on each of its links.
        link_origin = origin._replace(why=None, quote=None) if origin.why or origin.quote else origin
        links.store(stages, event, content.links, link_origin, outcome)
        if content.draft.facts:
            facts.add_facts_of(stages, event, content.draft, at, origin, outcome, is_new=True)
        return outcome

    def _links_to_earlier_handoffs(self, content: Content) -> list[NewLink]:
        """Return the links by which a new handoff supersedes the open ones of its branch.

        In an agent's session, it supersedes only those that the session wrote or was shown.
        """
        batch = self.stages.batch
        snapshot = batch.read().at(batch.now if content.at is None else content.at)
        branch_values = content.attributes.get(snapshot.terms.find("branch"))
        line_of_work = str(branch_values[0].stored) if branch_values else None
        earlier = self.repeats.open_handoffs.in_force(snapshot, line_of_work, self._last_id_without_gaps())
        if session := batch.caller.session:
            shown_ids = shown_to(Scratch(batch.caller.location), session)

            def is_known_to_session(handoff: Node) -> bool:
                if not batch.is_from_earlier_write(handoff.root):  # This very write has added it.
                    return True
                was_written_in_session = snapshot.write_of(handoff.root).session == session
                return was_written_in_session or snapshot.permanent_id(handoff.root) in shown_ids

            earlier = [handoff for handoff in earlier if is_known_to_session(handoff)]
        already_linked = {link.target.root for link in content.links}
        drafts = [LinkDraft("supersedes", handoff.key) for handoff in earlier if handoff.root not in already_linked]
        return [typed_link(self.stages, content.type, draft) for draft in drafts]

    def _last_id_without_gaps(self) -> int:
        """Return the id up to which all records have been added.

        When a line of a file refers to a later line, an id is reserved for the later record, which leaves a gap.
        """
        reserved_ids = [node.id for node in self.stages.resolver.reserved.values()]
        return min(reserved_ids) - 1 if reserved_ids else self.stages.appender.last_id

    def _add_to(self, event: Node, content: Content) -> Outcome:
        """Add a draft's new links and facts to a stored event.

        Any other difference is refused, unless the draft has `update` set, which amends the event.
        """
        stages = self.stages
        draft = content.draft
        terms = stages.batch.snapshot.terms
        if event.type != content.type:
            raise Refused(f"{event.key} is already the key of a {terms[event.type]}", "choose another key")
        # The quote is not compared if the draft has no key, since a person may repeat an entry in other words.
        # A table row's quote is not compared either, since it is about the whole import.
        compares_quote = draft.key is not None and not draft.from_table
        changes = differences(stages, event, content, with_quote=compares_quote)
        link_difference = LinkDifference(stages, event, content)
        if draft.from_table:  # A row lists all of its event's links, so a stored link that it lacks is a change.
            changes += sorted({f"{terms[link.predicate]} differs" for link in link_difference.extra})
        if changes and draft.update:
            return self._amend(event, content)
        if changes:
            raise _other_content_error(event, draft, changes)

        outcome = Outcome(event.key, event.id, created=False)
        last_id_before = stages.appender.last_id
        if link_difference.missing or draft.facts:
            origin = stages.attribution.origin(draft, links.act_of_adding(stages.batch, event, link_difference.missing))
            links.store(stages, event, link_difference.missing, origin, outcome)
            facts.add_facts_of(stages, event, draft, content.at, origin, outcome, is_new=False)
        outcome.created = stages.appender.last_id > last_id_before  # Whether any record was added.
        return outcome

    def amend(self, draft: Draft) -> Outcome:
        stages = self.stages
        node = stages.resolver.node(draft.ref or "")
        if node.is_entity:
            raise Refused(
                f"{node.key} is an entity, and only an event can be amended",
                "use 'rename', 'record entity KEY NAME --text TEXT', or a new fact",
            )
        latest = stages.batch.read().node(node.root)  # Given an event's root, `node` returns its latest version.
        return self._amend(latest, Content(stages, latest.type, draft))

    def _amend(self, event: Node, content: Content) -> Outcome:
        stages = self.stages
        draft = content.draft
        outcome = Amendment(stages, event, content).store()
        if draft.facts:
            last_id_before = stages.appender.last_id
            origin = stages.attribution.origin(draft)
            facts.add_facts_of(stages, event, draft, at=None, origin=origin, outcome=outcome, is_new=False)
            if stages.appender.last_id > last_id_before:
                outcome.created = True
        if outcome.created:  # The event has changed, so what is cached about it may be out of date.
            self.repeats.forget()
            stages.forget_refs()
        return outcome


def _other_content_error(event: Node, draft: Draft, changes: list[str]) -> Refused:
    if draft.from_table:
        hint = "pass --update to amend it"
    else:
        hint = f"correct a mistake with: amend {shell_word(event.key)}; for a change, use a new key with --supersedes"
    return Refused(f"{event.key} already exists with other content (its {', its '.join(changes)})", hint)
