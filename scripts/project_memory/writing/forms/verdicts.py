"""Stores a person's verdict on a record: `retract` or `void` if it was a mistake, and `confirm` if it is right."""

from __future__ import annotations

from project_memory.model.drafts import Draft
from project_memory.model.errors import Invalid, Refused, Unknown
from project_memory.model.records import Fact, Record
from project_memory.model.text import clip, counted, shell_word
from project_memory.store import refs
from project_memory.store.questions import overruled, undoing
from project_memory.store.snapshot import Snapshot
from project_memory.writing import acts
from project_memory.writing.forms import consequences
from project_memory.writing.forms.definitions import check_stored_values_fit
from project_memory.writing.forms.endings import check_owner_remains
from project_memory.writing.forms.targets import FactSearch, record_named
from project_memory.writing.origin import Origin
from project_memory.writing.outcome import Outcome
from project_memory.writing.stages import Stages


def retract(stages: Stages, draft: Draft) -> Outcome:
    """Take back a fact that was never true."""
    batch = stages.batch
    snapshot = batch.read()
    # The draft names either a subject and a predicate, or a fact by its id.
    fact = FactSearch(stages, draft, batch.now).fact_to_retract() if draft.predicate else record_named(stages, draft)
    if not isinstance(fact, Fact):
        raise Refused(f"{draft.ref} is not a fact", "name the predicate too, or use 'void' for any other record")
    subject = snapshot.subject_of(fact)
    if not snapshot.is_live(fact.id):  # It is already retracted or voided.
        return Outcome(subject.key, undoing.undone_by(snapshot, fact.id), created=False)

    origin = stages.attribution.origin(draft, acts.RETRACT)
    stages.rules.check_undoing(subject, fact.predicate, origin)

    id = stages.appender.add_correction("retract", target=fact.id, origin=origin)
    stages.appender.settle(id)  # Make the retraction take effect now.
    check_owner_remains(batch)

    name = snapshot.terms[fact.predicate].lstrip("_")  # An internal predicate, such as `_name`, is shown as `name`.
    remaining_facts = snapshot.facts_in_force(subject, fact.predicate)
    remaining_values = [clip(str(snapshot.json_value(other.value)), 60) for other in remaining_facts]
    outcome = Outcome(subject.key, id, created=True)
    outcome.notes.append(f"{name} was never {clip(str(snapshot.json_value(fact.value)), 60)}")
    outcome.notes.append(f"it is now {', '.join(remaining_values) or 'not set'}")
    return outcome


def void(stages: Stages, draft: Draft) -> Outcome:
    """Take back one record other than a fact, or a whole write."""
    snapshot = stages.batch.read()
    if bool(draft.ref) == bool(draft.write):  # Both are given, or neither.
        raise Invalid("a void names either a record or a write")
    if draft.write:
        uid = draft.write.strip()
        write = undoing.write_named(snapshot, uid)
        if write is None:
            raise Unknown(f"there is no write {clip(uid, 40)!r}", "a write's id is a record's id up to the dot")
        return _void_ids(stages, draft, key=uid, first=write.id, last=write.last)
    record = record_named(stages, draft)
    if isinstance(record, Fact):
        raise Refused(f"{draft.ref} is a fact", f"use: retract {shell_word(draft.ref or '')} --why WHY")
    return _void_ids(stages, draft, key=snapshot.subject_of(record).key, first=record.id, last=record.id)


def _void_ids(stages: Stages, draft: Draft, key: str, first: int, last: int) -> Outcome:
    """Void the records with the ids from `first` to `last`. `key` names them in the outcome."""
    snapshot = stages.batch.snapshot
    if undoing.has_erasure_among(snapshot, first, last):
        raise Refused("an erasure cannot be undone")
    if earlier_void_id := undoing.void_of(snapshot, first, last):
        return Outcome(key, earlier_void_id, created=False)

    origin = stages.attribution.origin(draft, acts.VOID)
    id = stages.appender.add_correction("void", target=first, through=last, origin=origin)
    stages.appender.settle(id)  # Make the void take effect now.
    consequences.follow_void(stages, id, origin)
    _check_effects(stages, id, origin)

    outcome = Outcome(key, id, created=True)
    removed_count = undoing.count_removed(snapshot, id)
    if removed_count > 1:
        outcome.notes.append(f"{removed_count:,} records stop counting")
    if brought_back_count := undoing.count_brought_back(snapshot, id):
        outcome.notes.append(f"it brings back {counted(brought_back_count, 'record')}")
    return outcome


def _check_effects(stages: Stages, void_id: int, origin: Origin) -> None:
    """Refuse a void whose effects break a rule or leave the memory inconsistent.

    A void also takes out or brings back records other than its target, so it can be judged only after it is appended.
    """
    snapshot = stages.batch.snapshot
    check_owner_remains(stages.batch)
    if stages.rules.all:  # Most memories define no rules, and can skip this query.
        for fact in undoing.facts_changed_by(snapshot, void_id):
            stages.rules.check_undoing(snapshot.node(fact.subject), fact.predicate, origin)
    if undoing.changed_a_definition(snapshot, void_id):
        stages.slots.reload()
        for name in snapshot.shapes.predicates:
            check_stored_values_fit(snapshot, name)
    if key := undoing.key_now_held_twice(snapshot, void_id):
        raise Refused(f"that would bring back {key}, whose key has been used again", f"void {shell_word(key)} first")


def confirm(stages: Stages, draft: Draft) -> Outcome:
    """Record that a person stands behind a record, unless that is already so."""
    snapshot = stages.batch.read()
    ref = draft.ref or ""
    record = refs.resolve(snapshot, ref)
    key = snapshot.subject_of(record).key
    if not snapshot.is_live(record.id):
        raise Refused(f"{ref} no longer counts, so it cannot be confirmed")
    if snapshot.is_backed_by_a_person(record) and not _overrules_anything(snapshot, record):
        return Outcome(key, record.id, created=False)

    # `attribution.origin` below also requires a person. This check comes first because its refusal gives the command
    # that the person can run.
    acts.require_person(stages.batch.caller, acts.CONFIRM, draft.quote, command=f"confirm {shell_word(ref)}")
    # Drop the draft's source. With a source, the confirmation would count as "imported", and not as a person's word.
    without_source = draft.with_same_speaker("confirm", why=draft.why, source=None)
    origin = stages.attribution.origin(without_source, acts.CONFIRM)

    id = stages.appender.add_correction("confirm", target=record.id, origin=origin)
    return Outcome(key, id, created=True)


def _overrules_anything(snapshot: Snapshot, record: Record) -> bool:
    """Whether the record ended or changed another, and that change still waits for a person's review."""
    for change in overruled.unsettled(snapshot):
        for cause in change.causes:
            # A person may confirm the cause itself, or the record that holds its quote, such as a link's event.
            quoting_record = overruled.record_with_quote(snapshot, cause)
            if record.id in (cause.id, quoting_record.id):
                return True
    return False
