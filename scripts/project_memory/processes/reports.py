"""Builds the JSON reports of `process status` and `process overdue`."""

from __future__ import annotations

from collections import Counter

from project_memory.model.errors import Unknown, suggest
from project_memory.model.records import Node
from project_memory.processes.cases import Case, CaseEvent, cases_of
from project_memory.processes.conditions import may_act, party_keys, unmet_requirements
from project_memory.processes.definition import EVENT_WORDS, EXCEPTION, QUOTED_LENGTH, VERSION_PREDICATE, Move, Process
from project_memory.processes.versions import Versions, process_names
from project_memory.query.describe import origin
from project_memory.query.pending import waits_on
from project_memory.store.questions.guarded import STEP
from project_memory.store.snapshot import Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject


def case_summary(case: Case) -> JsonObject:
    """Report at which step a case is, since when, on whom it waits, and when that step is due."""
    snapshot = case.snapshot
    due = case.due
    # The move that brought the case to its step has a link `for` to each party that the step waits on.
    awaited_parties = waits_on(snapshot, case.last_move.node) if case.last_move else []
    return {
        "key": case.key,
        "name": snapshot.name(case.node.id),
        "process": case.process.name,
        "version": case.process.version,
        "step": case.step,
        "open": case.is_open,
        "since": snapshot.zone.iso(case.since),
        "for": awaited_parties,
        "due": snapshot.zone.iso(due),
        "overdue": due is not None and due < snapshot.as_of,
    }


def case_status(case: Case) -> JsonObject:
    """Report a case in full: its summary, its facts, its past events and the moves that it can make next."""
    facts = {
        name: value for name, value in case.snapshot.facts(case.node).items() if name not in (STEP, VERSION_PREDICATE)
    }
    return {
        **case_summary(case),
        "facts": facts,
        "story": [_describe_event(case, event) for event in case.events],
        "next": [_describe_next_move(case, move) for move in case.process.moves_from(case.step)],
    }


def _describe_event(case: Case, event: CaseEvent) -> JsonObject:
    """Report a move, a request for an exception or a ruling on such a request, with who made it and why."""
    snapshot = case.snapshot
    node = event.node
    description = {"key": node.key, "record": EVENT_WORDS[event.type], "at": snapshot.zone.iso(node.at), **event.attrs}
    if event.type == EXCEPTION:  # This is a request to make a move as an exception to the process's rules.
        description["outcome"] = case.outcome(event)
        description["for"] = waits_on(snapshot, node)
    # A move that was made by exception links to the request that allowed it.
    for request in case.requests:
        if event.links_to("exception", request):
            description["exception"] = request.node.key
    return {**description, **origin(snapshot, node)}


def _describe_next_move(case: Case, move: Move) -> JsonObject:
    approved_requests = case.requests_with_outcome("approved", move)
    return {
        "move": move.name,
        "to": move.to,
        "roles": party_keys(case.snapshot, case.node, move.roles),
        "missing": unmet_requirements(case.snapshot, case.node, move),
        "captures": list(move.captures),  # The facts that must be given when the move is made.
        "exception": approved_requests[0].node.key if approved_requests else None,
    }


def process_status(snapshot: Snapshot, process: Process) -> JsonObject:
    """Report one version of a process, and count the cases of all its versions by version and step."""
    versions = Versions(snapshot, process.name)
    counts = Counter((case.process.version, case.step) for case in cases_of(snapshot, versions))
    return {
        "process": process.name,
        "version": process.version,
        "owner": process.owner,
        "definition": process.spec,
        "cases": [
            {"version": version, "step": step, "count": count} for (version, step), count in sorted(counts.items())
        ],
    }


def overdue(snapshot: Snapshot, name: str | None, party: Node | None) -> list[JsonObject]:
    """Report the overdue cases of the process `name`, or of all processes, the longest overdue first.

    With a `party`, report only the cases that wait on that actor, or on a role that the actor holds.
    """
    late_cases = [case for case in _open_cases(snapshot, name) if case.due is not None and case.due < snapshot.as_of]
    late_cases.sort(key=lambda case: (case.due, case.key))
    reports = []
    for case in late_cases:
        report = case_summary(case)
        if party is None or _is_awaited(case, party, awaited_parties=report["for"]):
            reports.append(report)
    return reports


def _is_awaited(case: Case, actor: Node, *, awaited_parties: list[str]) -> bool:
    if not awaited_parties:  # `may_act` would take an empty list to mean anyone.
        return False
    return may_act(case.snapshot, case.node, actor, awaited_parties)


def _open_cases(snapshot: Snapshot, name: str | None) -> list[Case]:
    if name:
        versions = Versions(snapshot, name)
        if not versions.all:
            raise Unknown(f"unknown process {name[:QUOTED_LENGTH]!r}", suggest(name, process_names(snapshot)))
        return cases_of(snapshot, versions, only_open=True)
    cases = []
    for process in process_names(snapshot):
        cases += cases_of(snapshot, Versions(snapshot, process), only_open=True)
    return cases
