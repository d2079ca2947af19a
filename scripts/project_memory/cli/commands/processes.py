"""The commands that define a process, and that move and follow its cases. A case is one run of a process."""

from __future__ import annotations

from collections.abc import Callable

from project_memory.cli import process_text, render
from project_memory.cli.call import Call, Reply
from project_memory.cli.inputs import open_text
from project_memory.cli.usage import READS, WRITES, command
from project_memory.cli.writes import attribution_of, receipt_reply, write, writer_for
from project_memory.model.drafts import Draft
from project_memory.model.text import fold
from project_memory.model.values import Untyped
from project_memory.processes import moving, reports
from project_memory.processes.cases import case_of, process_or_case
from project_memory.processes.diagram import mermaid
from project_memory.processes.versions import publish, version_in_force
from project_memory.store import refs
from project_memory.writing.outcome import Outcome
from project_memory.writing.writer import Writer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

_LARGEST_DEFINITION = 1024 * 1024  # In bytes.
_DEFAULT_LIMIT = 50
_MIGRATIONS_SHOWN = 10


@command("define process NAME [FILE] [--file FILE] [--at T]", WRITES)
def define_process(call: Call) -> Reply:
    """Publish a version of a process, from a JSON file, - for standard input, or the JSON itself.

    The JSON has "steps" and "moves". A step may have "waits_on" and "due". A move has "from" and "to", and may have
    "name", "roles", "requires", "captures" and "exceptions". The JSON may also name the "start" and the "owner". Only
    the owner can publish the next version.

        define process refund '{"steps": ["asked", "paid"], "moves": [{"from": "asked", "to": "paid"}]}'
    """
    from project_memory.processes.checking import read_spec

    path_or_json = call.path("file")
    if len(call.values("file")) != 1 or not path_or_json:  # The values of both FILE and --file are under "file".
        raise call.command.error("give one FILE, or - for standard input")
    if path_or_json.lstrip().startswith("{"):
        json_text = call.required("file")  # Get it again as text, because `call.path` decoded it as a file name.
        spec = read_spec(json_text, file="the process")
    else:
        file = open_text(call, path_or_json, limit=_LARGEST_DEFINITION)
        spec = read_spec(file.read(), file.name)
    attribution = attribution_of(call)
    return write(call, lambda writer: publish(writer, call.required("name"), spec, attribution), verb="defined")


@command("process start PROCESS [KEY] [--key K] [--name TEXT] [--about REF] [--set NAME=VALUE]... [--at T]", WRITES)
def start(call: Call) -> Reply:
    """Start a case, on the version in force. A case is an entity whose type is the process's name.

    process start refund refund:1 --name 'Double charge' --set amount=250
    """
    if len(call.values("key")) > 1:  # The values of both KEY and --key are under "key".
        raise call.command.error("the key is given twice")
    draft = _draft_with_facts(call)
    draft.key = call.text("key")
    draft.name = call.text("name")

    def job(writer: Writer) -> Outcome:
        if about := call.text("about"):  # A case is an entity, so --about is stored as a fact and not as a link.
            draft.facts = {"about": writer.node(about).key, **draft.facts}
        return moving.start(writer, call.required("process"), draft)

    return _write_move(call, job, verb="started")


@command("process request CASE MOVE --why TEXT [--at T]", WRITES)
def request(call: Call) -> Reply:
    """Ask for an exception, to make a move that would be refused. It is pending until someone rules on it.

    process request refund:1 paid --why 'The receipt is lost'
    """
    attribution = attribution_of(call)
    if not (attribution.why or "").strip():
        raise call.command.error("a request needs a reason")
    return write(
        call,
        lambda writer: moving.request(writer, call.required("case"), call.required("move"), attribution),
        verb="requested",
    )


@command("process resolve REQUEST [--approve] [--deny] [--at T]", WRITES)
def resolve(call: Call) -> Reply:
    """Approve or deny an exception. A case's key stands for its one open request.

    process resolve refund:1 --approve --why 'Our mistake'
    """
    attribution = attribution_of(call)
    approve = call.has("approve")
    if approve == call.has("deny"):  # Both were given, or neither.
        raise call.command.error("give either --approve or --deny")
    verb = "approved" if approve else "denied"
    return write(
        call, lambda writer: moving.resolve(writer, call.required("request"), attribution, approve=approve), verb=verb
    )


@command("process advance CASE MOVE [--set NAME=VALUE]... [--from STEP] [--at T]", WRITES)
def advance(call: Call) -> Reply:
    """Make a move, given by its name or by the step that it leads to.

    With --from, the move is refused unless the case is still at that step.

        process advance refund:1 paid --from asked
    """
    draft = _draft_with_facts(call)
    case_ref = call.required("case")
    # Read before the write lock is taken, so that the move is refused if someone else moves the case meanwhile.
    seen_move_id = moving.last_move_id(call.memory.snapshot(), case_ref)

    def job(writer: Writer) -> Outcome:
        return moving.advance(
            writer, case_ref, call.required("move"), draft, seen_move_id=seen_move_id, expected_step=call.text("from")
        )

    return _write_move(call, job, verb="moved")


@command("process migrate REF [--map OLD=NEW]... [--version N] [--at T]", WRITES)
def migrate(call: Call) -> Reply:
    """Bring a case, or a process's open cases, onto the version in force. Only the owner can.

    A step that keeps its name needs no --map. If a case is on the version in force already, --map corrects its step.

        process migrate refund
    """
    from project_memory.processes import migration

    attribution = attribution_of(call)
    mapping = call.pairs("map")
    version = call.number("version", default=0) or None  # Versions start at 1, so 0 means that none was named.
    with writer_for(call) as writer:
        outcome, migrated = migration.migrate(writer, call.required("ref"), mapping, version, attribution)
        outcome.notes += _migration_notes(migrated)
        receipt = writer.receipt(outcome)
    reply = receipt_reply(call, receipt, writer.warnings, verb="migrated")
    reply.data["migrated"] = migrated
    return reply


@command("process status REF [--version N] [--mermaid]", READS, "text json mermaid")
def status(call: Call) -> Reply:
    """A case's story and its next moves, or a process's steps and cases. --mermaid draws the process.

    process status refund:1
    process status refund --mermaid
    """
    snapshot = call.snapshot()
    ref = call.required("ref")
    versions, case = process_or_case(snapshot, ref)  # `case` is None if `ref` names a process.
    if call.has("version") and case:
        raise call.command.error("--version goes with a process's name, since a case is already on one version")
    if case:
        process = case.process
        data = reports.case_status(case)
        lines = process_text.case_lines(data)
    else:
        if call.has("version"):
            process = versions.numbered(call.number("version", default=0))
        else:
            process = version_in_force(snapshot, ref)
        data = reports.process_status(snapshot, process)
        lines = process_text.process_lines(process, data["cases"])
    if call.has("mermaid") or call.format == "mermaid":
        diagram = mermaid(process, current=case.step if case else None)
        return Reply({**data, "mermaid": diagram}, diagram + "\n", exact=True)
    return Reply(data, "\n".join(lines))


@command("process overdue [PROCESS] [--for REF] [--limit N]", READS)
def overdue(call: Call) -> Reply:
    """The cases that are past their step's due time, the longest overdue first.

    process overdue refund --as-of 'in 3 days'
    """
    snapshot = call.snapshot()
    party = refs.resolve_node(snapshot, call.required("for")) if call.has("for") else None
    late_cases = reports.overdue(snapshot, call.text("process"), party)
    limit = call.number("limit", default=_DEFAULT_LIMIT)
    shown_cases = late_cases[:limit] if limit else late_cases  # 0 means all.
    lines = [*map(process_text.case_heading, shown_cases), *render.truncation_note(len(shown_cases), len(late_cases))]
    data = {"overdue": shown_cases, "total": len(late_cases), "truncated": len(shown_cases) < len(late_cases)}
    return Reply(data, "\n".join(lines) or "Nothing is overdue.")


def _draft_with_facts(call: Call) -> Draft:
    """Return a draft that holds who says so, why and when, and the facts that were given with --set."""
    draft = attribution_of(call)
    pairs = call.pairs("set")
    distinct_names = {fold(name) for name, _ in pairs}
    has_repeated_name = len(distinct_names) < len(pairs)
    has_empty_value = any(not value.strip() for _, value in pairs)
    if has_repeated_name or has_empty_value:
        raise call.command.error("--set takes each NAME once, with a value")
    draft.facts = {name: Untyped(value) for name, value in pairs}
    return draft


def _write_move(call: Call, job: Callable[[Writer], Outcome], *, verb: str) -> Reply:
    """Run a job that makes a move, and reply with where the case now stands.

    The receipt gives the key of the case, and the id of the move.
    """
    with writer_for(call) as writer:
        move = job(writer)
        summary = reports.case_summary(case_of(writer.snapshot, move.id))
        outcome = Outcome(summary["key"], move.id, created=True)
        outcome.notes.append(process_text.position(summary))
        receipt = writer.receipt(outcome)
    reply = receipt_reply(call, receipt, writer.warnings, verb=verb)
    reply.data.update(summary)
    return reply


def _migration_notes(migrated: list[JsonObject]) -> list[str]:
    shown = migrated[:_MIGRATIONS_SHOWN]
    notes = [f"{case['key']} from {case['from']} to {case['to']} of version {case['version']}" for case in shown]
    if len(migrated) > len(shown):
        notes.append(f"and {len(migrated) - len(shown):,} more, which --json lists")
    return notes
