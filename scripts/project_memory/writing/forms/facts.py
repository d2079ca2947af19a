"""Stores facts: those given on their own, and those given with an entity or an event."""

from __future__ import annotations

from project_memory.model import values
from project_memory.model.drafts import Draft
from project_memory.model.durations import SECOND
from project_memory.model.errors import Invalid, Refused
from project_memory.model.records import Fact, Node
from project_memory.model.text import clip, fold
from project_memory.model.times import BEGINNING, Zone
from project_memory.model.values import Value
from project_memory.model.vocabulary import LAST_INTERNAL_PREDICATE, MEMORY, PERSON, SPEC
from project_memory.store.questions import fact_versions
from project_memory.writing import acts
from project_memory.writing.authority import belongs_to_a_person
from project_memory.writing.batch import Batch
from project_memory.writing.origin import Origin
from project_memory.writing.outcome import Outcome
from project_memory.writing.stages import Stages

_RECENTLY = 600 * SECOND  # See `_may_be_meant_as_addition`.


class NewFact:
    """A fact to be stored, with its names looked up and its value parsed. `at` is None if no time was given."""

    __slots__ = ("at", "from_table", "many", "predicate", "subject", "until", "value")

    def __init__(
        self,
        subject: Node,
        predicate: int,
        value: Value,
        at: int | None,
        *,
        until: int | None = None,
        many: bool = False,
        from_table: bool = False,
    ) -> None:
        self.subject = subject
        self.predicate = predicate
        self.value = value
        self.at = at
        self.until = until
        self.many = many  # Whether its predicate holds several values at once.
        self.from_table = from_table  # Whether it is a cell of an imported table.

    def has_value_of(self, fact: Fact, zone: Zone) -> bool:
        """Whether a stored fact has the same value as this one."""
        # The predicate's kind may have changed since the fact was stored. An erased fact has no value.
        old_value = values.retyped(fact.value, self.value.kind, zone) if fact.value else None
        if old_value is None:
            return False
        # 3.1 and 3.10 count as different, except in a table, since a spreadsheet may have respelled the number.
        spelling_matters = self.value.kind in (values.TEXT, values.NUMBER) and not self.from_table
        if spelling_matters:
            return old_value == self.value
        return old_value.stored == self.value.stored  # `stored` is the value without its spelling.


def name_value(name: str) -> Value:
    """Return a name as it is stored: case-folded for lookups, with the original spelling beside it if that differs."""
    name = name.strip()
    folded = fold(name)
    return Value(values.TEXT, folded, spelling=None if folded == name else name)


def text_value(text: str) -> Value:
    return Value(values.TEXT, text, spelling=None)


def add_fact(stages: Stages, draft: Draft) -> Outcome:
    """Store a draft of the form `fact`."""
    batch = stages.batch
    subject = stages.resolver.node(draft.subject)
    slot = stages.slots.get(subject.type, draft.predicate)
    value = slot.value(draft.value)
    names_the_owner = subject.type == MEMORY and fold(draft.predicate) == "owner"
    if names_the_owner and (draft.until or stages.resolver.node(str(draft.value)).type != PERSON):
        raise Refused("the memory's owner is a person, with no end", "record the next owner to replace them")

    at = batch.given_time(draft)
    is_undated_cell = at is None and draft.from_table and subject.at == BEGINNING
    if is_undated_cell and not fact_versions.live_facts(batch.read(), subject, slot.predicate):
        at = BEGINNING  # The subject has an unknown start, and so does its first value from a table.
    until = None if draft.until is None else batch.span(draft.until, ahead=True).end

    origin = stages.attribution.origin(draft, _act_of_changing(batch, subject))
    fact = NewFact(subject, slot.predicate, value, at, until=until, many=slot.many, from_table=draft.from_table)
    return store(stages, fact, origin)


def add_facts_of(
    stages: Stages, node: Node, draft: Draft, at: int | None, origin: Origin, outcome: Outcome, *, is_new: bool
) -> None:
    """Store the `facts` of an entity's or an event's draft, and note in `outcome` the values that they replace.

    `is_new` says that this draft has just created the node, which therefore has no earlier facts to look up.
    """
    for name, given in draft.facts.items():
        slot = stages.slots.get(node.type, name)
        items = given if isinstance(given, list) else [given]
        if len(items) > 1 and not slot.many:
            raise Refused(f"{slot.name} holds one value", f"for several: define predicate {slot.name} --many")
        for item in items:
            value = slot.value(item)
            if act := _act_of_changing(stages.batch, node):
                origin = stages.attribution.origin(draft, act)  # Checks that a person is behind the act.
            if is_new and len(items) == 1 and at is not None:  # A shortcut, since the fact cannot repeat another.
                store_first(stages, node, slot.predicate, value, at, origin)
            else:
                fact = NewFact(node, slot.predicate, value, at, many=slot.many, from_table=draft.from_table)
                outcome.replaced += store(stages, fact, origin).replaced


def _act_of_changing(batch: Batch, subject: Node) -> acts.Act | None:
    """Return the act that giving this subject a fact amounts to, if only a person can do it."""
    if subject.type == MEMORY and batch.snapshot.owner():  # A memory lacks an owner only while it is being created.
        return acts.CHANGE_IDENTITY.of(subject.key)
    if subject.is_entry and belongs_to_a_person(batch.read(), subject):
        return acts.CHANGE_FACTS.of(subject.key)
    return None


def store_first(stages: Stages, subject: Node, predicate: int, value: Value, at: int, origin: Origin) -> None:
    """Append a subject's first fact of a predicate. Unlike `store`, this does not look for facts that it repeats."""
    stages.rules.check_change(subject, predicate, origin, at)
    stages.appender.add_fact(subject=subject.root, predicate=predicate, value=value, at=at, until=None, origin=origin)


def store(stages: Stages, fact: NewFact, origin: Origin) -> Outcome:
    """Append a fact, unless it repeats a stored one."""
    batch = stages.batch
    subject = fact.subject
    start = batch.now if fact.at is None else fact.at
    if fact.until is not None and fact.until <= start:
        raise Invalid(
            f"the fact would end ({batch.zone.until(fact.until)}) before it starts ({batch.zone.short(start)})",
            "give an earlier --at or a later --until",
        )
    # `current` is the fact in force at `start`. If the predicate holds many values, only a fact with the same value as
    # the new one is considered.
    value_to_match = fact.value if fact.many else None
    current = fact_versions.held_at(batch.read(), subject, fact.predicate, start, value_to_match)
    if fact.at is None:
        repeated = _fact_repeated_by_undated(batch, fact, current)
    else:
        repeated = _fact_repeated_by_dated(batch, fact, start, current)
    if repeated:
        return Outcome(subject.key, repeated.id, created=False)

    stages.rules.check_change(subject, fact.predicate, origin, start)
    id = stages.appender.add_fact(
        subject=subject.root, predicate=fact.predicate, value=fact.value, at=start, until=fact.until, origin=origin
    )
    outcome = Outcome(subject.key, id, created=True)
    is_imported = bool(batch.file)
    is_definition = fact.predicate == SPEC
    if not is_imported and not is_definition:
        _note_effects(batch, fact, start, current, outcome)
    return outcome


def _fact_repeated_by_undated(batch: Batch, fact: NewFact, current: Fact | None) -> Fact | None:
    """Return the stored fact that a new fact without a time repeats, if any.

    That is normally the one in force. A table's cell also repeats the last imported value, so that importing the table
    again does not undo a change made by hand.
    """
    if current and fact.has_value_of(current, batch.zone) and fact.until in (None, current.until):
        return current
    if not fact.from_table:
        return None
    imported_facts = fact_versions.imported(batch.read(), fact.subject, fact.predicate)
    if not imported_facts or not fact.has_value_of(imported_facts[-1], batch.zone):
        return None
    # The cell equals the last imported value, but that value is no longer in force.
    name = batch.snapshot.terms[fact.predicate].lstrip("_")  # `name` for the internal predicate `_name`.
    batch.warn(f"{fact.subject.key} {name} was changed by hand since this value was imported, and stays so")
    return imported_facts[-1]


def _fact_repeated_by_dated(batch: Batch, fact: NewFact, start: int, current: Fact | None) -> Fact | None:
    """Return the stored fact that a new fact with a time repeats, if any.

    The stored fact must have the same period and value, and be in force at its start.

    In an import, a fact from an earlier write counts even if it is not in force. A later line or a correction may have
    replaced it, and importing the file again must not undo that.
    """
    if current and fact.predicate == SPEC and batch.read().ending(current.id, batch.now):
        current = None  # A retired definition that is given again comes back into force.
    for stored in fact_versions.with_period(batch.read(), fact.subject, fact.predicate, start, fact.until):
        is_in_force = current is not None and current.id == stored.id
        may_be_imported_again = bool(batch.file) and batch.is_from_earlier_write(stored.id)
        if (is_in_force or may_be_imported_again) and fact.has_value_of(stored, batch.zone):
            return stored
    return None


def _note_effects(batch: Batch, fact: NewFact, start: int, current: Fact | None, outcome: Outcome) -> None:
    """Note in `outcome` what a new fact replaces, which value follows it, and whether it starts in the future."""
    snapshot = batch.snapshot
    if not fact.many:
        if current and current.value:
            outcome.replaced.append(snapshot.json_value(current.value))
            if _may_be_meant_as_addition(batch, fact, current):
                name = f"{snapshot.terms[fact.subject.type]}.{snapshot.terms[fact.predicate]}"
                outcome.notes.append(f"to keep both: define predicate {name} --many")
        later_facts = fact_versions.starting_after(batch.read(), fact.subject, fact.predicate, start)
        if later_facts:
            following = clip(str(snapshot.json_value(later_facts[0].value)), 60)
            outcome.notes.append(f"it holds until {batch.zone.short(later_facts[0].at)}, when {following} follows")
    if start > batch.now:
        outcome.notes.append(f"it waits until {batch.zone.short(start)}")


def _may_be_meant_as_addition(batch: Batch, fact: NewFact, current: Fact) -> bool:
    """Whether the user may have meant to add a second value, and not to replace the current one.

    That is likely if the new value is a ref, or is a text given within minutes of the current one. It is unlikely if
    the user gave a time, or has defined the predicate.
    """
    subject = fact.subject
    is_defined = bool(batch.snapshot.shapes.spec(subject.type, fact.predicate))
    is_internal = fact.predicate <= LAST_INTERNAL_PREDICATE
    if fact.at is not None or is_defined or is_internal or subject.type == MEMORY:
        return False
    is_recent_text = fact.value.kind == values.TEXT and batch.now - current.at < _RECENTLY
    return fact.value.kind == values.REF or is_recent_text
