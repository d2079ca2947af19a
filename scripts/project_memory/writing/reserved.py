"""Keeps an agent from writing the program's own state: the records that decide how others are trusted and shown.

Examples are generated skills, and the attribute `held` that keeps a harmful lesson from being shown. `check_write`
reads the rows that a write has appended, so it covers every form of draft. The program itself gets past these checks in
three ways: as the learner (`Caller.learner`), inside `Batch.as_program`, or through a draft's dedicated field, such as
`cite`.
"""

from __future__ import annotations

from collections.abc import Iterable

from project_memory.citations.citation import CITED_CODE_ATTRIBUTE
from project_memory.model.errors import NotAllowed, Refused
from project_memory.model.records import Fact, Link, Node, Reading, Record
from project_memory.model.text import clip, fold
from project_memory.model.values import REF
from project_memory.model.vocabulary import (
    ALIAS,
    AMENDED_BY,
    DEFINITION,
    ENTITY_TEXT,
    ENTITY_TYPES,
    ENTRY_TYPES,
    EVENT_TYPES,
    IN_REPLY_TO,
    MEMORY,
    NAME,
    PERSON,
)
from project_memory.store.questions import effects
from project_memory.store.questions.skills import LEDGER_TYPE, SKILL_TYPE
from project_memory.store.roles import ROLE
from project_memory.writing import acts
from project_memory.writing.batch import Batch

# Only the learner writes records of these types, or anything on them.
_PROGRAM_TYPES = (SKILL_TYPE, LEDGER_TYPE)
# The hooks act on entries of these types. So an agent may give such an entry only the OPEN_PREDICATES, and those that a
# person has defined for the type. All others are refused, whether or not PROGRAM_PREDICATES lists them.
_CLOSED_TYPES = ("lesson", "convention")
# The predicates that an agent may write on any type of entry.
OPEN_PREDICATES = (
    "about", "supersedes", "resolves", "for", "due", "pinned", "keywords", "skill", "command", "path", "branch",
    "session",
)  # fmt: skip
# The program's own predicates, which an agent may write on no type of entry.
PROGRAM_PREDICATES = (
    "held",
    "proven_in",
    "confirmed_in",
    "works",
    "false_start",
    IN_REPLY_TO,
    AMENDED_BY,
    CITED_CODE_ATTRIBUTE,
)
# The program uses these predicates on skills and on the project. An agent may not define one for all types at once, as
# `define predicate owner` would, since that would apply to skills and the project too.
_PREDICATES_OF_PROGRAM_TYPES = ("owner", "body", "header", "goals", "absorbed")
BUILT_IN_TYPES = (*EVENT_TYPES, *ENTITY_TYPES, *_PROGRAM_TYPES)


def check_write(batch: Batch) -> None:
    """Refuse an agent's write if it has added to the program's own state, or has taken some of it away."""
    if not batch.caller.is_restricted:
        return
    snapshot = batch.read()
    project = snapshot.project()
    is_first_write = project is None or not batch.is_from_earlier_write(project.id)
    if is_first_write:  # It sets up the memory, so there is nothing to protect yet.
        return
    write_id = batch.appender.write_id
    types = snapshot.terms.find_all([*ENTRY_TYPES, *ENTITY_TYPES, *_PROGRAM_TYPES])
    for record in effects.added_on(snapshot, write_id, types):
        if not batch.is_by_program(record.id):
            _check_added(batch, record)
    for record in effects.undone_on(snapshot, write_id, types):
        _check_undone(batch, record)
    for fact in effects.added_facts(snapshot, write_id, snapshot.terms.find(ROLE)):
        _check_role(batch, fact)


def check_attributes(batch: Batch, type: int, names: Iterable[str]) -> None:
    """Refuse an agent's draft that sets or removes an attribute that is the program's own.

    `names` come from the draft's `attrs` and `cleared`. Attributes that the program computes from flags are not
    checked.
    """
    if batch.caller.is_restricted:
        for name in names:
            _check_predicate(batch, batch.snapshot.terms[type], name)


def check_definition(batch: Batch, kind: str, name: str) -> None:
    """Refuse an agent's definition of a built-in type or predicate, or of a derived state of a built-in type."""
    if not batch.caller.is_restricted or kind not in ("predicate", "event-type", "state"):
        return
    if _defines_a_built_in(kind, fold(name)):
        _refuse_as_program_state(batch, f"a definition of {name}")


def _defines_a_built_in(kind: str, name: str) -> bool:
    """Whether a definition is about something built in. `name` is like `deploy`, `port` or `service.port`."""
    first_part, _, rest = name.partition(".")
    if kind == "predicate" and not rest:  # A predicate without a type, whose definition applies to all types.
        return first_part in (*OPEN_PREDICATES, *PROGRAM_PREDICATES, *_PREDICATES_OF_PROGRAM_TYPES)
    type = first_part
    if kind == "predicate" and type in ENTRY_TYPES:
        return type in _CLOSED_TYPES or rest in (*OPEN_PREDICATES, *PROGRAM_PREDICATES)
    is_open_to_definitions = type in ("person", "agent")  # These two are built in, but an agent may extend them.
    return type in BUILT_IN_TYPES and not is_open_to_definitions


def _check_added(batch: Batch, record: Record) -> None:
    """Refuse a new node, fact, observation or link that an agent may not write."""
    snapshot = batch.snapshot
    subject = snapshot.subject_of(record)
    type = fold(snapshot.terms[subject.type])
    is_second_project = subject.type == MEMORY and isinstance(record, Node)  # MEMORY is the type of the project's node.
    if type in _PROGRAM_TYPES or subject.type == DEFINITION or is_second_project:
        _refuse_as_program_state(batch, f"a record of the type {type}")
    # Unlike a fact, a link may have any predicate that is not the program's own, even on one of the _CLOSED_TYPES.
    if isinstance(record, Link) and fold(snapshot.terms[record.predicate]) in PROGRAM_PREDICATES:
        _check_predicate(batch, type, snapshot.terms[record.predicate])
    if isinstance(record, Reading):  # A fact or an observation.
        _check_predicate(batch, type, snapshot.terms[record.predicate])
        _check_identity(batch, subject, record, record.quote)
    is_on_persons_entry = subject.is_entry and snapshot.is_backed_by_a_person(subject)
    if isinstance(record, Fact) and is_on_persons_entry and record.predicate in snapshot.attributes(subject.id):
        # The fact would overrule the attribute, and unlike an amendment would not wait in review.
        raise Refused(f"{subject.key} has {snapshot.terms[record.predicate]} as an attribute", "use 'amend'")


def _check_predicate(batch: Batch, type: str, name: str) -> None:
    """Refuse the predicate `name` on a type of entry, unless an agent may write it there."""
    if type not in ENTRY_TYPES:
        return
    name = fold(name)
    if name in PROGRAM_PREDICATES:
        _refuse_as_program_state(batch, f"{type}.{name}")
    defined_predicates = batch.snapshot.shapes.predicates
    is_open = name in OPEN_PREDICATES or f"{type}.{name}" in defined_predicates
    if type in _CLOSED_TYPES and not is_open:
        raise NotAllowed(
            f"only a person can write {type}.{clip(name, 60)}, since a {type}'s attributes are the program's own",
            f"put it in the text; or they can open it to agents with: define predicate {type}.NAME --type text",
        )


def _check_identity(batch: Batch, subject: Node, reading: Reading, quote: str | None) -> None:
    """Require a person's words to change any fact of the project, or an existing person's name, alias or text."""
    is_of_project = subject.type == MEMORY
    is_of_known_person = subject.type == PERSON and batch.is_from_earlier_write(subject.id)
    is_name_or_description = reading.predicate in (NAME, ALIAS, ENTITY_TEXT)
    if is_of_project or (is_of_known_person and is_name_or_description):
        # Internal predicates start with "_", which users do not see: `_name` is shown as "name".
        predicate_name = batch.snapshot.terms[reading.predicate].lstrip("_")
        what = f"{subject.key} {predicate_name}"
        acts.require_person(batch.caller, acts.CHANGE_IDENTITY.of(what), quote)


def _check_undone(batch: Batch, record: Record) -> None:
    """Check an older record that a correction in this write has ended, taken back or brought back."""
    snapshot = batch.snapshot
    subject = snapshot.subject_of(record)
    quote = effects.quote_of_last_correction(snapshot)
    if snapshot.terms[subject.type] in _PROGRAM_TYPES:
        _refuse_as_program_state(batch, f"the state of {subject.key}")
    if isinstance(record, Reading):
        _check_identity(batch, subject, record, quote)
    is_in_force_again = snapshot.is_live(record.id) and not snapshot.ending(record.id)
    if isinstance(record, Fact) and record.predicate == snapshot.terms.find(ROLE) and is_in_force_again:
        _check_role(batch, record, quote)


def _check_role(batch: Batch, fact: Fact, quote: str | None = None) -> None:
    """Require a person's words for a fact that gives someone a role, since rules grant permissions by role."""
    snapshot = batch.snapshot
    if not fact.value or fact.value.kind != REF:
        return
    target_type = snapshot.type_of(int(fact.value.stored))
    if target_type == snapshot.terms.find(ROLE):  # ROLE is the name of a type, as well as of a predicate.
        act = acts.GIVE_ROLE if snapshot.type_of(fact.subject) == PERSON else acts.GIVE_AGENT_A_ROLE
        acts.require_person(batch.caller, act.of(snapshot.key(fact.subject)), quote or fact.quote)


def _refuse_as_program_state(batch: Batch, what: str) -> None:
    """Raise NotAllowed. `require_person` always raises here, since the caller is an agent and no quote is given."""
    acts.require_person(batch.caller, acts.WRITE_STATE.of(what), quote=None)
