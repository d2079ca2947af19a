"""Stores entities, with their names, texts, aliases and facts, and renames them."""

from __future__ import annotations

from project_memory.model.drafts import Draft
from project_memory.model.errors import Refused
from project_memory.model.records import Node
from project_memory.model.text import clip
from project_memory.model.times import BEGINNING
from project_memory.model.vocabulary import ALIAS, ENTITY_TEXT, NAME
from project_memory.store.questions import fact_versions
from project_memory.writing.forms import facts
from project_memory.writing.forms.facts import NewFact, name_value, text_value
from project_memory.writing.origin import Origin
from project_memory.writing.outcome import Outcome
from project_memory.writing.resolver import type_name
from project_memory.writing.stages import Stages


def add_entity(stages: Stages, draft: Draft) -> Outcome:
    """Make the entity, or add to the one that has its key."""
    key = stages.cleaner.key(draft.key or "")
    stored = stages.resolver.node_with_key(key)
    if stored is None:
        return _create(stages, key, draft)
    if not stored.is_entity:
        raise Refused(f"{stored.key} is already the key of an event", "choose another key")
    if draft.type and stages.resolver.type(type_name(draft), is_entity=True) != stored.type:
        stored_type = stages.batch.snapshot.terms[stored.type]
        raise Refused(f"{stored.key} is a {stored_type}, not a {draft.type}", "choose another key")
    return _add_to(stages, stored, draft)


def _create(stages: Stages, key: str, draft: Draft) -> Outcome:
    """Store a new entity.

    Its name, text and aliases hold from BEGINNING, the earliest possible time, because facts about the entity may be
    dated before its own `at`.
    """
    type = stages.resolver.type(type_name(draft), is_entity=True)
    origin = stages.attribution.origin(draft)
    is_undated_row = draft.from_table and draft.at is None  # It comes from a table's row that gives no time.
    at = BEGINNING if is_undated_row else stages.batch.at(draft)
    node = stages.resolver.add_node(key, type, is_entity=True, at=at, origin=origin)
    outcome = Outcome(node.key, node.id, created=True)
    if name := stages.cleaner.optional(draft.name):
        facts.store_first(stages, node, NAME, name_value(name), BEGINNING, origin)
    if text := stages.cleaner.optional(draft.text):
        facts.store_first(stages, node, ENTITY_TEXT, text_value(text), BEGINNING, origin)
    _add_aliases(stages, node, draft, BEGINNING, origin)
    facts.add_facts_of(stages, node, draft, at, origin, outcome, is_new=True)
    return outcome


def _add_to(stages: Stages, node: Node, draft: Draft) -> Outcome:
    """Give a stored entity whatever is new in the draft: a name, a text, aliases and facts."""
    batch = stages.batch
    origin = stages.attribution.origin(draft)
    at = batch.given_time(draft)  # None means from now on.
    last_id_before = stages.appender.last_id
    if draft.from_table and at in (None, node.at):
        # This table row has no time, or only the entity's start, so it does not say when its cells changed. A changed
        # cell therefore counts from now. The exception is an entity that has no facts yet, such as one that was made
        # only as the target of a link. Its first facts hold from its own start.
        had_facts = fact_versions.had_facts_before(batch.read(), node, stages.appender.write_id)
        at = None if had_facts else node.at

    outcome = Outcome(node.key, node.id, created=False)
    if name := stages.cleaner.optional(draft.name):
        fact = NewFact(node, NAME, name_value(name), at, from_table=draft.from_table)
        _set_name_or_text(stages, fact, name, origin, outcome)
    if text := stages.cleaner.optional(draft.text):
        fact = NewFact(node, ENTITY_TEXT, text_value(text), at, from_table=draft.from_table)
        _set_name_or_text(stages, fact, text, origin, outcome)
    _add_aliases(stages, node, draft, at, origin)
    facts.add_facts_of(stages, node, draft, at, origin, outcome, is_new=False)
    outcome.created = stages.appender.last_id > last_id_before  # Whether any record was added.
    return outcome


def _set_name_or_text(stages: Stages, fact: NewFact, given: str, origin: Origin, outcome: Outcome) -> None:
    """Give a stored entity a name or a text. `given` is that name or text as a string, for an error message.

    An existing name can be changed here only by a table's row. Other drafts have to use `rename`.
    """
    node = fact.subject
    snapshot = stages.batch.read()
    # The values are in order of time, oldest first.
    earlier_values = [version.value for version in fact_versions.live_facts(snapshot, node, fact.predicate)]
    if not earlier_values:
        facts.store_first(stages, node, fact.predicate, fact.value, BEGINNING, origin)
        return
    if fact.predicate == NAME and not fact.from_table:
        if fact.value in earlier_values:  # Repeating the present name, or a former one, changes nothing.
            return
        raise Refused(
            f"{node.key} already exists, with the name {snapshot.name(node.id)!r} and not {clip(given, 80)!r}",
            "use 'rename' to change a name ('amend' is for events), or choose another key",
        )
    # A draft whose time is the entity's own start says when the entity began, and not when its name or text changed.
    if fact.at == node.at:
        is_the_original_value = fact.value == earlier_values[0]
        if is_the_original_value and not fact.from_table:
            return  # The draft that made the entity is being given again, which must not undo later changes.
        fact.at = None  # The change counts from now.
    outcome.replaced += facts.store(stages, fact, origin).replaced


def _add_aliases(stages: Stages, node: Node, draft: Draft, at: int | None, origin: Origin) -> None:
    for alias in draft.alias:
        if alias.strip():
            value = name_value(stages.cleaner.text(alias))
            facts.store(stages, NewFact(node, ALIAS, value, at, many=True), origin)


def rename(stages: Stages, draft: Draft) -> Outcome:
    node = stages.resolver.node(draft.ref or "")
    if not node.is_entity:
        raise Refused(f"{node.key} is an event, which has no name", "use 'amend' to change its text")
    at = stages.batch.given_time(draft)
    name = name_value(stages.cleaner.text(draft.name or ""))
    return facts.store(stages, NewFact(node, NAME, name, at), stages.attribution.origin(draft))


def describe(stages: Stages, node: Node, text: str, draft: Draft) -> Outcome:
    """Give an entity a new text, from the draft's time."""
    fact = NewFact(node, ENTITY_TEXT, text_value(stages.cleaner.text(text)), stages.batch.at(draft))
    return facts.store(stages, fact, stages.attribution.origin(draft))
