"""Stores the end of something that was true: `close` for a fact or an event, and `retire` for an entity."""

from __future__ import annotations

from project_memory.model.drafts import Draft
from project_memory.model.errors import Refused
from project_memory.model.records import Ending, Fact, Node
from project_memory.model.text import clip
from project_memory.model.times import Zone
from project_memory.model.vocabulary import DEFINITION, MEMORY, SPEC
from project_memory.store.questions import fact_versions, undoing
from project_memory.writing import acts
from project_memory.writing.authority import act_of_ending, belongs_to_a_person
from project_memory.writing.batch import Batch
from project_memory.writing.forms.targets import FactSearch, record_named
from project_memory.writing.outcome import Outcome
from project_memory.writing.stages import Stages


def close(stages: Stages, draft: Draft) -> Outcome:
    """End a fact or an event at the draft's time."""
    at = stages.batch.at(draft)
    # The draft names either a subject and a predicate, or a record by its key or id.
    record = FactSearch(stages, draft, at).fact_to_close() if draft.predicate else record_named(stages, draft)
    if isinstance(record, Node):
        # `record` may be the first version of an amended event, so look up the latest.
        node = stages.resolver.node(draft.ref or "")
        if node.is_entity:
            raise Refused(f"{node.key} is an entity", "name one of its facts to close, or use 'retire'")
        return _end_node(stages, "close", node, at, draft)
    if not isinstance(record, Fact) or not stages.batch.snapshot.is_live(record.id):
        raise Refused(f"{draft.ref} is not a fact or entry that counts, so it cannot be closed")
    return _close_fact(stages, record, at, draft)


def retire(stages: Stages, draft: Draft) -> Outcome:
    """End an entity at the draft's time."""
    batch = stages.batch
    node = stages.resolver.node(draft.ref or "")
    if not node.is_entity:
        raise Refused(f"{node.key} is an event", "use 'close' if it has ended, or 'void' if it was a mistake")
    if node.type == MEMORY or node.id == batch.owner:
        raise Refused(f"{node.key} is needed by the memory", "for a new owner: record fact memory:project owner KEY")
    if node.type == DEFINITION:
        # Each version of a definition is a fact of the predicate SPEC. Close the last such fact. The node itself stays
        # in force, so that the same name can be defined again.
        versions = fact_versions.live_facts(batch.read(), node, SPEC)
        if versions:
            return _close_fact(stages, versions[-1], batch.at(draft), draft)
    return _end_node(stages, "retire", node, batch.at(draft), draft)


def _end_node(stages: Stages, correction: str, node: Node, at: int, draft: Draft) -> Outcome:
    """Append the correction "close" for an event, or "retire" for an entity, unless the node has already ended."""
    snapshot = stages.batch.read()
    zone = snapshot.zone
    if ending := snapshot.ending(node.root, at):
        if _is_repeated(ending, at, draft):
            return Outcome(node.key, ending.record, created=False)
        raise _already_ended_error(zone, node.key, ending.at, undo_command="void")
    if not undoing.has_begun(snapshot, node, at):
        raise _not_started_error(zone, node.key, node.at)

    act = act_of_ending(snapshot, node)
    origin = stages.attribution.origin(draft, act)

    id = stages.appender.add_correction(correction, target=node.root, at=at, origin=origin)
    check_owner_remains(stages.batch)
    outcome = Outcome(node.key, id, created=True)
    outcome.notes.append(f"{node.key} ends {zone.short(at)}")
    return outcome


def _close_fact(stages: Stages, fact: Fact, at: int, draft: Draft) -> Outcome:
    snapshot = stages.batch.read()
    zone = snapshot.zone
    subject = snapshot.subject_of(fact)
    predicate_name = snapshot.terms[fact.predicate].lstrip("_")  # An internal one, such as `_name`, is shown as `name`.
    description = f"{subject.key} {predicate_name}"
    if ending := snapshot.ending(fact.id, at):
        if _is_repeated(ending, at, draft):
            return Outcome(subject.key, ending.record, created=False)
        raise _already_ended_error(zone, description, ending.at, undo_command="retract")
    if fact.until is not None and fact.until <= at:
        raise _already_ended_error(zone, description, fact.until, undo_command="retract")
    if fact.at > at:
        raise _not_started_error(zone, description, fact.at)

    # Ending a fact needs a person if its subject is a rule, a process or `memory:project`.
    needs_a_person = subject.is_entity and belongs_to_a_person(snapshot, subject)
    act = acts.END.of(description) if needs_a_person else None
    origin = stages.attribution.origin(draft, act)
    stages.rules.check_change(subject, fact.predicate, origin, at)

    id = stages.appender.add_correction("close", target=fact.id, at=at, origin=origin)
    check_owner_remains(stages.batch)
    outcome = Outcome(subject.key, id, created=True)
    if subject.type != DEFINITION:  # A definition's value is JSON, which is too long to show.
        description += f" {clip(str(snapshot.json_value(fact.value)), 60)}"
    outcome.notes.append(f"{description} ends {zone.short(at)}")
    return outcome


def _is_repeated(ending: Ending, at: int, draft: Draft) -> bool:
    """Whether the draft only repeats an earlier `close` or `retire`: it gives the same time, or none."""
    return ending.status in ("closed", "retired") and (draft.at is None or ending.at == at)


def _already_ended_error(zone: Zone, description: str, ended_at: int, *, undo_command: str) -> Refused:
    return Refused(f"{description} ended on {zone.short(ended_at)}", f"use '{undo_command}' if it was never true")


def _not_started_error(zone: Zone, description: str, start: int) -> Refused:
    return Refused(f"{description} starts on {zone.short(start)}, so it cannot end earlier", "give a later --at")


def check_owner_remains(batch: Batch) -> None:
    """Refuse the write if a correction has left the memory without an owner."""
    if batch.read().owner() is None:
        raise Refused("that would leave the memory without its owner", "correct the owner's name with 'rename'")
