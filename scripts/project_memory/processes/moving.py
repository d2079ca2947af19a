"""Starts and advances cases, and handles the exceptions that are asked for on the way.

A case is one run of a process, and a `Journal` writes one case's records.

A move takes a case to another step. Its `sources` are the steps that it starts from, and its `captures` are the facts
that must be given with it. `Process.start` is the move that puts a new case at its first step.

An exception permits a move that the process would refuse. The "judges" are those who may approve the exception.
"""

from __future__ import annotations

from collections.abc import Mapping

from project_memory.model.drafts import Draft, LinkDraft
from project_memory.model.errors import Ambiguous, NotAllowed, Refused, join_with_or
from project_memory.model.records import Node
from project_memory.model.text import fold, shell_word
from project_memory.model.times import NEVER
from project_memory.processes.cases import Case, CaseEvent, case_of, events_of
from project_memory.processes.conditions import describe_parties, may_act
from project_memory.processes.definition import EXCEPTION, MOVE, RULING, Move, Process
from project_memory.processes.journal import Journal
from project_memory.processes.versions import version_in_force
from project_memory.store import refs
from project_memory.store.snapshot import Snapshot
from project_memory.writing.outcome import Outcome
from project_memory.writing.writer import Writer


def start(writer: Writer, process_name: str, draft: Draft) -> Outcome:
    """Start a case.

    `draft` has the attribution, the case's first `facts`, and its `key` and `name` if it was given any.
    """
    started_at = writer.at(draft)
    process = version_in_force(writer.snapshot.at(started_at), process_name)
    if draft.key:
        key = draft.key
        if existing := writer.node_with_key(key):
            _check_can_start(writer.snapshot, process, existing)
    else:
        case_count = writer.snapshot.count(writer.snapshot.terms.find(process.name), is_entity=True)
        key = writer.numbered_key(f"{process.name}:", case_count + 1)
    writer.add(draft.with_same_speaker("entity", key=key, type=process.name, name=draft.name, at=draft.at))
    journal = Journal(writer, writer.node(key), draft)
    _store_facts_and_check(journal, process, process.start, draft.facts, refusal=f"{key} cannot start")
    return journal.enter_step(process, process.start.to, before=None, attrs={"move": "start"})


def _check_can_start(snapshot: Snapshot, process: Process, node: Node) -> None:
    """Refuse to make a case of an existing node if it has another type, was started before, or is retired."""
    if fold(snapshot.terms[node.type]) != fold(process.name):
        raise Refused(
            f"{node.key} is not of the type {process.name}, so it cannot be one of its cases",
            f"start a case about it: process start {process.name} --about {shell_word(node.key)}",
        )
    if events_of(snapshot, node):
        raise Refused(f"{node.key} has been started already", f"see: process status {shell_word(node.key)}")
    if snapshot.ending(node.id, at=NEVER):  # At NEVER, even a retirement in the future counts.
        raise Refused(f"{node.key} is retired", "choose another key")


def last_move_id(snapshot: Snapshot, ref: str) -> int | None:
    """Return the id of a case's last move, or None if it has made none.

    Read this before waiting for the write lock, so that `advance` can tell that someone else came first.
    """
    events = events_of(snapshot, refs.resolve_node(snapshot, ref))
    move_ids = [event.id for event in events if snapshot.terms[event.type] == MOVE]
    return max(move_ids, default=None)


def advance(
    writer: Writer,
    ref: str,
    move_name: str,
    draft: Draft,
    *,
    seen_move_id: int | None,
    expected_step: str | None = None,
) -> Outcome:
    """Make a move on the case that `ref` names. `draft` has the attribution and the `facts` given with the move.

    The move is refused if the case's last move is no longer `seen_move_id`, which the caller read before taking the
    write lock, or if the case is not at `expected_step`.
    """
    case = Case(writer.snapshot, writer.node(ref))
    has_moved = last_move_id(writer.snapshot, ref) != seen_move_id
    # `step` ignores case, and raises if the process has no step of that name.
    if has_moved or (expected_step and case.process.step(expected_step).name != case.step):
        raise Refused(f"{case.key} has moved: it is now at {case.step}", f"see: process status {shell_word(case.key)}")
    journal = Journal(writer, case.node, draft)
    move = case.find_move(move_name)
    refusal = f"{case.key} cannot move from {case.step} to {move.to}"
    how_to_ask = f"for an exception: process request {shell_word(case.key)} {shell_word(move.name)} --why WHY"
    links = []
    if exception := usable_exception(journal.snapshot, case, move, journal.actor):
        move = _without_roles_or_requirements(move)
        links.append(LinkDraft("exception", exception.node.key))
    elif not move.sources:  # The process has no such move from this step, so `find_move` gave one without `sources`.
        raise NotAllowed(f"{refusal}: {case.process} has no such move", f"{case.hint_of_moves()}; {how_to_ask}")
    _store_facts_and_check(journal, case.process, move, draft.facts, refusal=refusal, how_to_ask=how_to_ask)
    return journal.enter_step(case.process, move.to, before=case, attrs={"move": move.name}, links=links)


def usable_exception(snapshot: Snapshot, case: Case, move: Move, actor: Node) -> CaseEvent | None:
    """Return an approved request that lets `actor` make this move, or None.

    An exception may be used by whoever asked for it, by its judges, and by those who may make the move anyway.
    """
    is_defined_by_process = bool(move.sources)  # For a move that the process lacks, `find_move` gives no `sources`.
    is_open_to_anyone = is_defined_by_process and not move.roles
    for approved_request in case.requests_with_outcome("approved", move):
        entitled_parties = [snapshot.key(approved_request.node.actor), *case.process.judges(move), *move.roles]
        if is_open_to_anyone or may_act(snapshot, case.node, actor, entitled_parties):
            return approved_request
    return None


def _without_roles_or_requirements(move: Move) -> Move:
    return Move({"name": move.name, "to": move.to, "captures": move.captures})


def _store_facts_and_check(
    journal: Journal, process: Process, move: Move, facts: Mapping[str, object], *, refusal: str, how_to_ask: str = ""
) -> None:
    """Store the facts that come with a move. Then, if the move is not allowed, raise with all the reasons.

    The facts are stored first because the move's requirements may refer to them, and raising undoes the whole write.
    `refusal` starts the error's message, and `how_to_ask` is the hint on requesting an exception.
    """
    # A role such as `{assignee}` means whoever that fact names. So check the actor before storing the facts, or anyone
    # could take the role by setting the fact.
    is_allowed = may_act(journal.snapshot, journal.case, journal.actor, move.roles)
    journal.store_facts(process, move, facts)
    unmet_conditions = journal.unmet_requirements(move)
    given_names = {fold(name) for name in facts}

    problems = []
    if not is_allowed:
        problems.append(f"{journal.actor.key} may not make this move")
    problems += [f"it requires: {condition}" for condition in unmet_conditions]
    problems += [f"it needs --set {name}=VALUE" for name in move.captures if fold(name) not in given_names]
    if not problems:
        return

    hints = [f"it can be made by {describe_parties(journal.snapshot, journal.case, move.roles)}"]
    if not is_allowed:
        hints.append(journal.writer.permission_hint(journal.origin))
    if how_to_ask and (unmet_conditions or not is_allowed):
        hints.append(how_to_ask)
    error_class = Refused if is_allowed else NotAllowed
    raise error_class(f"{refusal}: {'; '.join(problems)}", "; ".join(hints))


def request(writer: Writer, ref: str, move_name: str, attribution: Draft) -> Outcome:
    """Request an exception: to make a move without its role or requirements, or a move that the process lacks."""
    case = Case(writer.snapshot, writer.node(ref))
    journal = Journal(writer, case.node, attribution)
    move = case.find_move(move_name)
    if open_requests := case.requests_with_outcome("open", move):
        earlier_request = open_requests[0].node
        return Outcome(earlier_request.key, earlier_request.id, created=False)
    judges = case.process.judges(move)
    text = f"Exception for {case.key}, from {case.step} to {move.to}: {attribution.why}"
    attrs = {"from": case.step, "to": move.to, "move": move.name}
    outcome = journal.add_event(EXCEPTION, text, attrs, links=[], waits_on=judges)
    outcome.notes = [f"it waits on {describe_parties(journal.snapshot, case.node, judges)}"]
    return outcome


def resolve(writer: Writer, ref: str, attribution: Draft, *, approve: bool) -> Outcome:
    """Approve or deny a request for an exception."""
    case, request_event = _find_request(writer.snapshot, writer.node(ref))
    state = case.outcome(request_event)
    if state != "open":
        raise Refused(
            f"{request_event.node.key} is not open: it was {state}", "a new one can be asked for: process request"
        )
    journal = Journal(writer, case.node, attribution)
    move = case.find_move(request_event.attrs["move"])
    judges = case.process.judges(move)
    if not may_act(journal.snapshot, case.node, journal.actor, judges):
        judge_names = describe_parties(journal.snapshot, case.node, judges)
        raise NotAllowed(
            f"only {judge_names} can rule on {request_event.node.key}, not {journal.actor.key}",
            writer.permission_hint(journal.origin),
        )
    verdict = "approved" if approve else "denied"
    text = f"Exception {verdict} for {case.key}, from {case.step} to {move.to}"
    ruling = journal.add_event(RULING, text, {"outcome": verdict}, [LinkDraft("resolves", request_event.node.key)])
    outcome = Outcome(request_event.node.key, ruling.id, created=True)
    if approve:
        outcome.notes.append(f"next: process advance {shell_word(case.key)} {shell_word(move.name)}")
    return outcome


def _find_request(snapshot: Snapshot, node: Node) -> tuple[Case, CaseEvent]:
    """Return a case and a request on it. `node` is the request itself, or a case with exactly one open request."""
    if fold(snapshot.terms[node.type]) == EXCEPTION:
        case = case_of(snapshot, node.root)
        return case, next(event for event in case.requests if event.node.root == node.root)
    case = Case(snapshot, node)
    open_requests = case.requests_with_outcome("open")
    if len(open_requests) > 1:
        raise Ambiguous(
            f"that could be {join_with_or([event.node.key for event in open_requests])}", "give the request's key"
        )
    if not open_requests:
        raise Refused(f"{case.key} has no open request", f"see: process status {shell_word(case.key)}")
    return case, open_requests[0]
