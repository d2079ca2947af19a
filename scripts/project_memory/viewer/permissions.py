"""Works out what rules and processes let the page's reader do, so that the page offers no command that would fail."""

from __future__ import annotations

from project_memory.model.errors import Refused
from project_memory.model.records import Node
from project_memory.model.text import fold
from project_memory.model.vocabulary import ABOUT
from project_memory.store.definitions import definitions
from project_memory.store.roles import is_among
from project_memory.store.snapshot import Snapshot
from project_memory.viewer.origins import Origins
from project_memory.viewer.texts import is_plain

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject
    from project_memory.processes.cases import Case
    from project_memory.processes.definition import Move
    from project_memory.writing.rules import Rule


class Permissions:
    """The permissions of the reader, who is taken to be the person who types in this copy of the memory.

    They are judged as of now, whatever day the page shows, because a command that is copied from the page runs now.

    Most memories have no rules. The imports from `writing` and `processes` stand inside methods so that those memories
    never load them.
    """

    def __init__(self, snapshot: Snapshot, origins: Origins) -> None:
        self._snapshot = snapshot.at(snapshot.now)
        self._origins = origins
        reader_id = self._snapshot.me()
        self._reader = snapshot.node(reader_id) if reader_id else None
        self._rules: list[Rule] = []
        if definitions(self._snapshot, "rule"):
            from project_memory.writing.rules import rules_in

            self._rules = rules_in(self._snapshot)
        # A rule with `events` belongs to a process. Its `type` is that of the cases, and its `events` are the types
        # of their moves, requests and rulings. `fold` makes the names comparable in any letter case.
        self._case_types = {fold(rule.type) for rule in self._rules if rule.events}
        self._event_types = {fold(type) for rule in self._rules for type in rule.events}
        self._may_change_cache: dict[tuple[int, int], bool] = {}  # By type and predicate.
        self._case_by_id: dict[int, Case | None] = {}

    def may_change(self, type: int, predicate: int) -> bool:
        """Whether the rules let the reader change the facts of this predicate on records of this type."""
        if (type, predicate) not in self._may_change_cache:
            terms = self._snapshot.terms
            predicate_name = terms[predicate].lstrip("_")  # A rule calls the internal `_name` just `name`.
            rules = [rule for rule in self._rules if rule.guards(terms[type], predicate_name)]
            self._may_change_cache[type, predicate] = all(self._is_reader_among(rule.permitted) for rule in rules)
        return self._may_change_cache[type, predicate]

    def in_process(self, node: Node) -> JsonObject | None:
        """What the reader can do about a case, or about one of a case's events. None for any other node."""
        case = self._case_of(node) if self._rules else None
        if case is None:
            return None
        # The next moves are offered on the case itself, which is an entity, and on its latest move.
        is_latest_move = bool(case.moves) and case.moves[-1].node.root == node.root
        moves = case.process.moves_from(case.step) if node.is_entity or is_latest_move else []
        return {
            "caseRef": self._origins.ref(case.node),
            "step": case.step,
            "moves": [self._describe_move(case, move) for move in moves if _can_be_typed(case, move)],
            "mayRule": self._may_rule_on(case, node),
        }

    def _is_reader_among(self, parties: list[str]) -> bool:
        """Whether the reader, or one of their roles, is among `parties`, which are keys of actors and roles."""
        return self._reader is not None and is_among(self._snapshot, self._reader, parties)

    def _case_of(self, node: Node) -> Case | None:
        """The case that the node is, or that it is an event about. None if it has nothing to do with a process."""
        type_name = fold(self._snapshot.terms[node.type])
        if type_name in self._case_types:
            return self._load_case(node.id)
        if type_name not in self._event_types:
            return None
        about_links = self._snapshot.links_from(node.root, ABOUT)
        return self._load_case(about_links[0].target) if about_links else None

    def _load_case(self, id: int) -> Case | None:
        from project_memory.processes.cases import Case

        if id not in self._case_by_id:
            try:
                self._case_by_id[id] = Case(self._snapshot, self._snapshot.node(id))
            except Refused:  # The entity has the process's type, but was never started as a case.
                self._case_by_id[id] = None
        return self._case_by_id[id]

    def _describe_move(self, case: Case, move: Move) -> JsonObject:
        return {"name": move.name, "isAllowed": self._may_make(case, move), "captures": list(move.captures)}

    def _may_make(self, case: Case, move: Move) -> bool:
        """Whether the reader may make this move: they have been granted an exception, or meet its conditions."""
        from project_memory.processes.conditions import may_act, unmet_requirements
        from project_memory.processes.moving import usable_exception

        if self._reader is None:
            return False
        if usable_exception(self._snapshot, case, move, self._reader):
            return True
        # A move's `captures` are facts that the reader supplies with the move. Those facts might be what a requirement
        # still lacks, so the requirements are checked only for a move without captures.
        requirements_may_be_met = bool(move.captures) or not unmet_requirements(self._snapshot, case.node, move)
        return requirements_may_be_met and may_act(self._snapshot, case.node, self._reader, move.roles)

    def _may_rule_on(self, case: Case, node: Node) -> bool:
        """Whether the node is an open request in this case that the reader may approve or deny."""
        from project_memory.processes.conditions import may_act

        for request in case.requests_with_outcome("open"):
            if request.node.root == node.root and self._reader:
                requested_move = case.find_move(request.attrs["move"])
                judges = case.process.judges(requested_move)
                return may_act(self._snapshot, case.node, self._reader, judges)
        return False


def _can_be_typed(case: Case, move: Move) -> bool:
    """Whether the command for this move can be written without quoting any name."""
    return all(is_plain(name) for name in [case.step, move.name, *move.captures])
