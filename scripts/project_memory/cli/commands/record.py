"""The `record` commands, which store entries, entities, facts, events, links and observations."""

from __future__ import annotations

from project_memory.cli.call import Call, Reply
from project_memory.cli.guesses import hint_for
from project_memory.cli.inputs import open_text, piped_text
from project_memory.cli.parser import GLOBAL, Grammar
from project_memory.cli.usage import ENTRY, WRITES, command
from project_memory.cli.writes import attribution_of, bulk_reply, write, write_form, writer_for
from project_memory.model import jsonio
from project_memory.model.decoding import TextFile
from project_memory.model.drafts import parse_draft
from project_memory.model.errors import BadUsage
from project_memory.model.vocabulary import ENTRY_TYPES, MAX_LINE

_QUOTED_LENGTH = 40  # How many characters of an unknown kind an error message repeats.


@command(f"record [KIND] [TEXT] [--key K] {ENTRY} [--file FILE]", WRITES)
def record(call: Call) -> Reply:
    """Record an entry, or with --file many records from JSON Lines.

    KIND is decision, convention, preference, question, answer, lesson, action, note, milestone or handoff.
    --skill, --command and --path say where it applies. With --guard, which only a person can ask for, that command or
    an edit of those files is stopped before it runs.
    --cite PATH[:FIRST[-LAST]] names the code that the entry rests on. The entry is marked when that code changes.
    A file is stored whole or not at all. `--fields json` reads one record as JSON from standard input.

        record decision 'Round half to even' --key decision:rounding --why 'Auditors expect it'
        record action 'Renew the TLS certificate' --key action:tls --for person:ana --due 'in 2 weeks'
    """
    if path := call.path("file"):
        _refuse_fields_beside_file(call)
        return record_file(call, open_text(call, path))
    if call.text("fields") == "json":
        json_text = piped_text(call, call.read_stdin(MAX_LINE))
        draft = parse_draft(jsonio.loads(json_text))
        return write(call, lambda writer: writer.add(draft))
    kind = call.text("kind") or ""
    if kind not in ENTRY_TYPES:
        forms = (*ENTRY_TYPES, "entity", "fact", "event", "link", "observation")
        hint = f"{hint_for(kind, forms)} (for a type of your own: record event TYPE TEXT)"
        raise BadUsage(f"unknown kind {kind[:_QUOTED_LENGTH]!r}" if kind else "KIND is missing", hint)
    if call.text("text") is None and not call.has("fields"):  # With `--fields -`, TEXT may come on standard input.
        raise call.command.error("TEXT is missing")
    return write_form(call, kind)


def _refuse_fields_beside_file(call: Call) -> None:
    """Refuse any argument beside --file that describes a single record, such as TEXT or --key."""
    allowed_flags = Grammar(f"[--file FILE] {WRITES} {GLOBAL}").flags
    for name, _ in call.given:
        # --fields is among the flags of WRITES, but it describes a single record, so it is refused too.
        if name not in allowed_flags or name == "fields":
            raise call.command.error(f"--file takes no {name}: its lines have their own fields")


def record_file(call: Call, file: TextFile) -> Reply:
    """Store a file of JSON Lines as one write. The call's --by, --quote and the like are defaults for its lines."""
    from project_memory.imports.lines import record_lines

    defaults = attribution_of(call)
    with writer_for(call) as writer:
        writer.progress = call.progress_reporter("indexing")
        record_lines(writer, file, defaults, call.progress_reporter("reading"))
    return bulk_reply(call, writer)


@command("record entity KEY NAME [--type T] [--text DESCRIPTION] [--alias A]... [--at T]", WRITES)
def record_entity(call: Call) -> Reply:
    """Record a thing. Its type defaults to the key's prefix.

    record entity service:api 'Billing API' --alias backend
    """
    return write_form(call, "entity")


@command("record fact SUBJECT PREDICATE VALUE [--at T] [--until T]", WRITES)
def record_fact(call: Call) -> Reply:
    """Record a value that holds from a time. It replaces the value before it, which stays in the history.

    record fact service:api port 8080 --at 2026-01-15
    record fact service:api port 9090
    """
    return write_form(call, "fact")


@command(f"record event TYPE TEXT [--key K] {ENTRY} [--session S]", WRITES)
def record_event(call: Call) -> Reply:
    """Record something that happened, of a type of your own.

    record event deploy 'Release 2.4' --key deploy:24 --attr minutes=12 --link service=service:api
    """
    return write_form(call, "event")


@command("record link EVENT PREDICATE TO [--attr NAME=VALUE]...", WRITES)
def record_link(call: Call) -> Reply:
    """Link an event to an entity or another event.

    record link deploy:24 approver person:ana --attr channel=chat
    """
    return write_form(call, "link")


@command("record observation SUBJECT PREDICATE VALUE [--at T]", WRITES)
def record_observation(call: Call) -> Reply:
    """Record a reading, which replaces nothing.

    record observation service:api latency_ms 41.5 --by sensor:probe
    """
    return write_form(call, "observation")
