"""Checks who may change a fact, by the rules that `define rule` and processes have stored in the memory."""

from __future__ import annotations

from project_memory.model.errors import NotAllowed, join_with_or
from project_memory.model.records import Node
from project_memory.model.text import fold
from project_memory.model.times import BEGINNING
from project_memory.model.vocabulary import DEFINITION, SPEC
from project_memory.store.definitions import definition_key, definitions
from project_memory.store.questions import guarded
from project_memory.store.roles import is_among
from project_memory.store.snapshot import Snapshot
from project_memory.writing.attribution import Attribution
from project_memory.writing.batch import Batch
from project_memory.writing.origin import Origin

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

_USE_PROCESS_HINT = "use 'process advance' or 'process resolve'; the owner corrects a step with 'process migrate'"


class Rule:
    """A stored definition that says who may change some facts of one type. Publishing a process makes rules too."""

    def __init__(self, spec: JsonObject) -> None:
        self.name: str = spec["name"]
        self.type: str = spec["type"]
        # The predicates that the rule covers. An empty list means all of them.
        self.predicates = [fold(name) for name in spec.get("predicates") or ()]
        # The actors and roles who may change them.
        self.permitted: list[str] = [*spec.get("actors", ()), *spec.get("roles", ())]
        # The next three are empty unless a process made the rule. `process` is its name, and `owner` is its owner.
        # `events` are the types of event that only that process may write.
        self.process: str = spec.get("process", "")
        self.owner: str = spec.get("owner", "")
        self.events: list[str] = spec.get("events", [])

    def guards(self, type: str, predicate: str) -> bool:
        """Whether the rule covers this predicate of this type."""
        if fold(type) != fold(self.type):
            return False
        return not self.predicates or fold(predicate) in self.predicates


def rules_in(snapshot: Snapshot) -> list[Rule]:
    return [Rule(spec) for spec in definitions(snapshot, "rule").values()]


class Rules:
    """Checks the changes of one write against all the stored rules."""

    def __init__(self, batch: Batch, attribution: Attribution) -> None:
        self.batch = batch
        self.attribution = attribution
        self.all = rules_in(batch.snapshot)

    def reload(self) -> None:
        self.all = rules_in(self.batch.read())

    def check_change(self, subject: Node, predicate: int, origin: Origin, at: int) -> None:
        """Refuse to add or close a fact, with effect from `at`, if a rule forbids that to the actor.

        The actor is judged by their roles at `at`, or by their present roles if `at` is unknown or in the future.
        """
        if self.all:
            now = self.batch.now
            is_time_unknown = at == BEGINNING
            roles_at = now if is_time_unknown else min(at, now)
            self._check(subject, predicate, origin, roles_at, is_undoing=False)

    def check_undoing(self, subject: Node, predicate: int, origin: Origin) -> None:
        """Refuse to retract or void a fact if a rule forbids that to the actor, going by the roles they hold now."""
        self._check(subject, predicate, origin, self.batch.now, is_undoing=True)

    def _check(self, subject: Node, predicate: int, origin: Origin, roles_at: int, *, is_undoing: bool) -> None:
        batch = self.batch
        terms = batch.snapshot.terms
        name = terms[predicate].lstrip("_")  # A rule says `name` for the internal predicate `_name`.
        for rule in self.all:
            # `batch.process` is the name of a process if the current draft is one of that process's moves.
            if batch.process and fold(rule.process) == fold(batch.process):
                continue  # A process's own rules do not restrict its moves.
            if subject.type == DEFINITION and predicate == SPEC:  # The fact is a version of a definition.
                self._check_definition(rule, subject, origin, is_undoing=is_undoing)
            if rule.guards(terms[subject.type], name):
                self._check_actor(rule, f"{name} of {subject.key}", origin, roles_at)

    def _check_actor(self, rule: Rule, what: str, origin: Origin, roles_at: int) -> None:
        """Refuse an actor whom the rule does not permit at the time `roles_at`. `what` names the fact."""
        actor = self.attribution.effective_actor(origin)
        if is_among(self.batch.read().at(roles_at), actor, rule.permitted):
            return
        permitted = list(rule.permitted)
        if rule.process:
            permitted.append(f"the process {rule.process}")
        hint = self.attribution.permission_hint(origin) if rule.permitted else _USE_PROCESS_HINT
        raise NotAllowed(
            f"the rule {rule.name} lets only {join_with_or(permitted)} change {what}, not {actor.key}", hint
        )

    def _check_definition(self, rule: Rule, definition: Node, origin: Origin, *, is_undoing: bool) -> None:
        """If `definition` is the rule itself or the rule's process, refuse an actor who may not change it.

        Only a process's owner may change the process or its rules. Once the process has cases, the only change allowed
        is to publish a new version. Any other rule may be changed by whoever made it, and by the memory's owner.
        """
        key = fold(definition.key)
        is_the_rule = key == fold(definition_key("rule", rule.name))
        is_its_process = bool(rule.process) and key == fold(definition_key("process", rule.process))
        if not (is_the_rule or is_its_process):
            return
        actor = self.attribution.effective_actor(origin)
        snapshot = self.batch.read()
        if rule.process:
            permitted = [rule.owner]
        else:
            permitted = sorted({snapshot.key(id) for id in (definition.actor, self.batch.owner) if id})
        if not is_among(snapshot, actor, permitted):
            raise NotAllowed(
                f"only {join_with_or(permitted)} can change {definition.key}, not {actor.key}",
                self.attribution.permission_hint(origin),
            )
        is_new_version = is_its_process and not is_undoing
        if rule.process and not is_new_version and guarded.has_cases(snapshot, rule.type):
            raise NotAllowed(f"cases of {rule.process} depend on {definition.key}", "publish a new version instead")

    def check_whole_write(self) -> None:
        """Refuse a write that touches a process's events or ends one of its cases, unless it is a process's move."""
        batch = self.batch
        process_rules = [rule for rule in self.all if rule.events]
        if batch.has_process_move or not process_rules:
            return
        snapshot = batch.read()
        write_id = batch.appender.write_id
        event_types = [type for rule in process_rules for type in rule.events]
        case_types = [rule.type for rule in process_rules]
        key = guarded.event_touched_by(snapshot, write_id, event_types)
        if not key:
            key = guarded.case_ended_by(snapshot, write_id, case_types)
        if key:
            raise NotAllowed(f"{key} is the record of a process, which alone can change it", _USE_PROCESS_HINT)
