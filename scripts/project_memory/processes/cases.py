"""Reads a case, which is one run of a process: its step, its events, and the state of its requests for exceptions.

A case is an entity whose type is the process's name. Two of its facts hold its step and its process's version. Its
moves, requests and rulings are events that have an `about` link to it. A request asks for an exception: permission
to make a move that the process would refuse. A ruling approves or denies a request.
"""

from __future__ import annotations

from functools import cached_property

from project_memory.model.errors import Refused, Unknown, join_with_or, nearest
from project_memory.model.records import Node
from project_memory.model.text import fold, shell_word
from project_memory.model.vocabulary import ABOUT, DUE, RESOLVES
from project_memory.processes.conditions import party_keys
from project_memory.processes.definition import EXCEPTION, MOVE, QUOTED_LENGTH, RULING, VERSION_PREDICATE, Move
from project_memory.processes.versions import Versions, process_names
from project_memory.query.pending import deadline
from project_memory.store import refs
from project_memory.store.questions.guarded import STEP
from project_memory.store.questions.processes import case_positions, keys_about
from project_memory.store.snapshot import Snapshot

_CASES_SUGGESTED = 3


class CaseEvent:
    """A move, a request for an exception, or a ruling on one."""

    def __init__(self, snapshot: Snapshot, node: Node) -> None:
        self.node = node
        self.type = fold(snapshot.terms[node.type])
        self.attrs = snapshot.attrs(node)
        self._links = {(snapshot.terms[link.predicate], link.target) for link in snapshot.links_from(node.root)}

    def links_to(self, predicate: str, other: CaseEvent) -> bool:
        return (predicate, other.node.root) in self._links


class Case:
    """A case as it stands in a snapshot. Making one from a node that no process has started raises Refused."""

    def __init__(self, snapshot: Snapshot, node: Node, versions: Versions | None = None) -> None:
        self.snapshot = snapshot
        self.node = node
        self.key = node.key
        self.versions = versions or Versions(snapshot, snapshot.terms[node.type])
        step = snapshot.fact_text(node.id, snapshot.terms.find(STEP))
        version = snapshot.fact_text(node.id, snapshot.terms.find(VERSION_PREDICATE))
        type_is_a_process = bool(self.versions.all)
        if not (type_is_a_process and step and version):
            raise _not_a_case(snapshot, node, self.versions)
        self.step = step
        self.process = self.versions.numbered(int(version))

    @cached_property
    def events(self) -> list[CaseEvent]:
        """The case's moves, requests and rulings, oldest first."""
        return [CaseEvent(self.snapshot, event) for event in events_of(self.snapshot, self.node)]

    @property
    def moves(self) -> list[CaseEvent]:
        return [event for event in self.events if event.type == MOVE]

    @property
    def last_move(self) -> CaseEvent | None:
        moves = self.moves
        return moves[-1] if moves else None

    @property
    def requests(self) -> list[CaseEvent]:
        return [event for event in self.events if event.type == EXCEPTION]

    @property
    def is_open(self) -> bool:
        return not self.process.is_final(self.step)

    @property
    def since(self) -> int:
        """The time at which the case came to its step. A migration to another version does not count as a move."""
        ordinary_moves = [move for move in self.moves if "migrated_from" not in move.attrs]
        return ordinary_moves[-1].node.at if ordinary_moves else self.node.at

    @property
    def due(self) -> int | None:
        """The time by which the case should leave its step. It is stored on the last move, as the attribute `due`."""
        last_move = self.last_move
        if last_move is None:
            return None
        due_values = self.snapshot.attributes(last_move.node.id).get(DUE)
        if not due_values:
            return None
        due = due_values[0]
        return deadline(self.snapshot, due.kind, due.stored)

    def outcome(self, request: CaseEvent) -> str:
        """Return the state of a request for an exception: `open`, `approved`, `denied`, `used` or `lapsed`.

        A request is `used` once a move was made with it, and `lapsed` if the case has moved on without it.
        """
        if any(move.links_to("exception", request) for move in self.moves):
            return "used"
        resolves = self.snapshot.terms[RESOLVES]
        rulings = [event for event in self.events if event.type == RULING and event.links_to(resolves, request)]
        # Only an open request can be ruled on, so this list is normally [], ["approved"] or ["denied"].
        verdicts = [str(ruling.attrs["outcome"]) for ruling in rulings]
        if verdicts == ["denied"]:  # A denied request stays denied, even after the case has moved on.
            return "denied"
        last_move = self.last_move
        if last_move and last_move.node.id > request.node.id:  # Ids grow in the order in which records are stored.
            return "lapsed"
        return verdicts[0] if verdicts else "open"

    def requests_with_outcome(self, outcome: str, move: Move | None = None) -> list[CaseEvent]:
        """Return the requests with this outcome: all of them, or only those for one move."""
        requests = [request for request in self.requests if self.outcome(request) == outcome]
        if move is None:
            return requests
        return [request for request in requests if request.attrs["move"] == move.name]

    def find_move(self, name: str) -> Move:
        """Return the move from the current step that has this name, or that leads to the step with this name.

        If the process has no such move from here, make one up. No step offers it, so only an exception allows it.
        """
        wanted = fold(name.strip())
        offered_moves = self.process.moves_from(self.step)
        matches = [move for move in offered_moves if fold(move.name) == wanted]
        if not matches:
            matches = [move for move in offered_moves if fold(move.to) == wanted]
        if len(matches) > 1:
            names = [move.name for move in matches]
            raise Refused(f"several moves lead to {matches[0].to}", f"name one: {join_with_or(names)}")
        if matches:
            return matches[0]
        return self._made_up_move(name)

    def _made_up_move(self, name: str) -> Move:
        """Return a move to the step called `name`. If a move from another step has that name, use its destination."""
        destination = name
        for move in self.process.moves:
            if fold(move.name) == fold(name.strip()):
                destination = move.to
                break
        try:
            return Move({"to": self.process.step(destination).name})
        except Unknown:
            problem = f"{self.process} has no move or step {name[:QUOTED_LENGTH]!r}"
            raise Unknown(problem, self.hint_of_moves()) from None

    def hint_of_moves(self) -> str:
        """Return a hint that names the moves from here, and who can make each."""
        if not self.is_open:
            return f"{self.step} is a final step"
        choices = []
        for move in self.process.moves_from(self.step):
            movers = " or ".join(party_keys(self.snapshot, self.node, move.roles))
            choices.append(f"{move.name} (by {movers or 'anyone'})")
        return f"from {self.step} it can go by {join_with_or(choices)}"


def process_or_case(snapshot: Snapshot, ref: str) -> tuple[Versions, Case | None]:
    """Read a ref that names a process or a case. Return the process's versions, and the case if it names one."""
    versions = Versions(snapshot, ref)
    if versions.all:  # A process has this name.
        return versions, None
    if ":" not in ref and not refs.find(snapshot, ref):  # It is no key, so it may be a misspelt process.
        similar_names = nearest(ref, process_names(snapshot))
        if similar_names:
            raise Unknown(
                f"no process or case is called {ref[:QUOTED_LENGTH]!r}", f"did you mean {join_with_or(similar_names)}?"
            )
    case = Case(snapshot, refs.resolve_node(snapshot, ref))
    return case.versions, case


def case_of(snapshot: Snapshot, event_id: int) -> Case:
    """Return the case that a move, a request or a ruling is about."""
    link = snapshot.links_from(event_id, ABOUT)[0]  # The event's `about` link points at its case.
    return Case(snapshot, snapshot.node(link.target))


def events_of(snapshot: Snapshot, case: Node) -> list[Node]:
    """Return a case's moves, requests and rulings, oldest first."""
    types = {snapshot.terms.find(name) for name in (MOVE, EXCEPTION, RULING)}
    newest_first = snapshot.events_linking(case.id, ABOUT)
    return [event for event in reversed(newest_first) if event.type in types]


def cases_of(snapshot: Snapshot, versions: Versions, *, only_open: bool = False) -> list[Case]:
    """Return the cases of the process that has these versions. An open case is one that is not at a final step."""
    cases = []
    for position in case_positions(snapshot, versions.name, step_predicate=STEP, version_predicate=VERSION_PREDICATE):
        if only_open and versions.numbered(position.version).is_final(position.step):
            continue
        cases.append(Case(snapshot, snapshot.node(position.id), versions))
    return cases


def _not_a_case(snapshot: Snapshot, node: Node, versions: Versions) -> Refused:
    """Return the error for a node that is not a case. If its type is a process, the case has not started yet."""
    if versions.all:
        return Refused(
            f"{node.key} had not been started by {snapshot.zone.short(snapshot.as_of)}",
            f"see: history {shell_word(node.key)}, or use: process start {versions.name} {shell_word(node.key)}",
        )
    keys = keys_about(snapshot, node, limit=_CASES_SUGGESTED)
    hint = f"did you mean {join_with_or(keys)}?" if keys else "see: process start --help"
    return Refused(f"{node.key} is not a case", hint)
