"""Publishes the versions of a process, with the rules that protect its cases, and reads them back.

A process is stored as a definition node with the key `definition:process/NAME`. Each version is a fact on that node,
whose value is the version's spec in JSON.
"""

from __future__ import annotations

import json

from project_memory.model.drafts import Draft
from project_memory.model.errors import NotAllowed, Refused, Unknown
from project_memory.model.keys import check_name
from project_memory.model.records import Fact, Node
from project_memory.model.text import fold, shell_word
from project_memory.model.times import NEVER
from project_memory.model.vocabulary import ENTITY_TYPES, PERSON, SPEC
from project_memory.processes.definition import EXCEPTION, MOVE, RULING, VERSION_PREDICATE, Process, fact_named
from project_memory.store.definitions import definition, definition_key
from project_memory.store.questions.guarded import STEP
from project_memory.store.questions.processes import definitions_under, spec_facts
from project_memory.store.roles import ROLE, is_among, is_role_key
from project_memory.store.snapshot import Snapshot
from project_memory.writing import acts
from project_memory.writing.outcome import Outcome
from project_memory.writing.writer import Writer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

# In this module, an `attribution` is a draft that only says who speaks, why and when. It asks for no record, so it has
# this in place of a form such as "fact".
_NO_FORM = ""


class Versions:
    """Every version of one process, in force or not, since a case keeps the version that it started with.

    `all` has the versions, oldest first. It is empty, and `node` is None, if there is no such process.
    """

    def __init__(self, snapshot: Snapshot, name: str) -> None:
        self.node = snapshot.node_with_key(definition_key("process", name))
        self.name = name
        self.facts: list[Fact] = []  # The fact that holds each version in `all`.
        if self.node:
            self.name = _name_of(self.node)  # The stored spelling, which may differ in case.
            self.facts = spec_facts(snapshot, self.node)
        self.all: list[Process] = []
        for fact in self.facts:
            spec_json = str(snapshot.json_value(fact.value))
            self.all.append(Process(self.name, json.loads(spec_json)))

    @property
    def latest(self) -> Process:
        return self.all[-1]

    @property
    def latest_fact(self) -> Fact:
        """The fact that holds the latest version."""
        return self.facts[-1]

    def numbered(self, version: int) -> Process:
        for process in self.all:
            if process.version == version:
                return process
        numbers = ", ".join(str(process.version) for process in self.all)
        raise Unknown(f"{self.name} has no version {version}", f"its versions are {numbers or 'gone'}")

    def require_owner(self, writer: Writer, attribution: Draft, *, act: str) -> None:
        """Raise NotAllowed unless the write has the authority of the owner that the latest version names.

        `act` says in the message what was attempted, such as "publish a version".
        """
        owner = self.latest.owner
        origin = writer.origin(attribution)
        actor = writer.effective_actor(origin)
        if not is_among(writer.snapshot, actor, [owner]):
            raise NotAllowed(
                f"only the owner of {self.name}, {owner}, can {act}, not {actor.key}", writer.permission_hint(origin)
            )


def process_names(snapshot: Snapshot) -> list[str]:
    """Return the name of every process, including retired ones, whose cases may still be running."""
    key_prefix = definition_key("process", "")
    return [_name_of(node) for node in definitions_under(snapshot, key_prefix)]


def _name_of(definition_node: Node) -> str:
    """Return a process's name from its key: `refund` from `definition:process/refund`."""
    _, _, name = definition_node.key.partition("/")
    return name


def version_in_force(snapshot: Snapshot, name: str) -> Process:
    """Return the version that is in force at the snapshot's time, which is the one that a new case starts on."""
    versions = Versions(snapshot, name)
    # The process may exist, but have no version in force.
    if versions.node and versions.all and not snapshot.fact(versions.node.id, SPEC):
        raise Refused(
            f"no version of {versions.name} is in force on {snapshot.zone.short(snapshot.as_of)}",
            f"see: history {shell_word(versions.node.key)}",
        )
    spec = definition(snapshot, "process", name)  # Raises if there is no such process.
    stored_name = spec.pop("name")  # `definition` adds this field, with the name in its original case.
    return Process(stored_name, spec)


def publish(writer: Writer, name: str, spec: JsonObject, attribution: Draft) -> Outcome:
    """Store a checked spec as the next version of a process, unless it equals the latest.

    `attribution` says who publishes it, why, and from when it applies.
    """
    versions = Versions(writer.snapshot, check_name(name, "process"))
    _check_name_can_be_entity_type(writer, name)
    origin = writer.origin(attribution, acts.DEFINE.of("process"))  # Refuses an agent that has no person's words.
    if versions.all:
        versions.require_owner(writer, attribution, act="publish a version")
        latest = versions.latest
        process = Process(versions.name, {"owner": latest.owner, **spec, "version": latest.version + 1})
        if _is_unchanged(writer, versions, process):
            return Outcome(definition_key("process", versions.name), versions.latest_fact.id, created=False)
        # A later version must not apply to the past, so it starts now unless a time is given.
        attribution = attribution.with_same_speaker(_NO_FORM, at=attribution.at or "now", why=attribution.why)
        _check_not_before_latest(writer, versions, writer.at(attribution))
    else:
        publisher = writer.snapshot.key(origin.actor)
        process = Process(versions.name, {"owner": publisher, **spec, "version": 1})
    _create_and_check_parties(writer, process)
    with writer.as_process(versions.name):
        outcome = writer.define("process", versions.name, process.spec, attribution)
        _define_rules(writer, [*versions.all, process], attribution)
    outcome.notes = [f"version {process.version}, which starts at {process.start.to}"]
    if versions.all:
        outcome.notes.append("open cases keep their versions")
    return outcome


def _check_name_can_be_entity_type(writer: Writer, name: str) -> None:
    """A process's name is also the entity type of its cases, so refuse the name of a built-in type or an event type."""
    if fold(name) in (*ENTITY_TYPES, ROLE, "observation", MOVE, EXCEPTION, RULING):
        raise Refused(
            f"{name} is a built-in type, and a process's name is the type of its cases", "choose another name"
        )
    writer.entity_type(name)  # Raises if `name` is an event type.


def _is_unchanged(writer: Writer, versions: Versions, process: Process) -> bool:
    """Whether the latest version has not been ended, and differs from `process` only in its number."""
    if writer.snapshot.ending(versions.latest_fact.id, at=NEVER):  # NEVER is the latest time, so any ending counts.
        return False
    return {**versions.latest.spec, "version": process.version} == process.spec


def _check_not_before_latest(writer: Writer, versions: Versions, at: int) -> None:
    if at < versions.latest_fact.at:
        raise Refused(
            f"{versions.latest} applies from {writer.zone.short(versions.latest_fact.at)}, which is later",
            "give a later --at",
        )


def _create_and_check_parties(writer: Writer, process: Process) -> None:
    """Create the roles and systems that a process names. Refuse an unknown person, whose key may be misspelt."""
    parties = [process.owner]
    for step in process.steps.values():
        parties += step.waits_on
    for move in (process.start, *process.moves):
        parties += move.roles + process.judges(move)
    for party in dict.fromkeys(parties):
        if not fact_named(party):  # A party such as `{assignee}` stands for a fact of each case, and is no actor.
            writer.find_or_create_actor(party)  # Creates a new role or system, and raises for an unknown person.
    if not is_role_key(process.owner) and writer.find_or_create_actor(process.owner).type != PERSON:
        raise Refused(f"{process.owner} cannot own a process", "name a person or a role")


def _define_rules(writer: Writer, versions: list[Process], attribution: Draft) -> None:
    """Define the rules that protect a process's cases from ordinary writes.

    Only moves may change a case's step and version. Only moves and the owner may change the facts that moves capture.
    """
    name = versions[-1].name
    owner = versions[-1].owner
    common_fields = {"type": name, "process": name, "owner": owner}
    # The new draft keeps the speaker but no time, so the rules hold at all times, and not only from this version on.
    undated = attribution.with_same_speaker(_NO_FORM)
    step_rule = {**common_fields, "predicates": [STEP, VERSION_PREDICATE], "events": [MOVE, EXCEPTION, RULING]}
    writer.define("rule", f"process.{name}", step_rule, undated)
    captured_facts: set[str] = set()
    for version in versions:
        captured_facts |= version.captured_facts()
    if captured_facts:
        data_rule = {**common_fields, "predicates": sorted(captured_facts), "actors": [owner]}
        writer.define("rule", f"process.{name}.data", data_rule, undated)
