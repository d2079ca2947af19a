"""Helpers for the commands that write: they turn flags into a draft, run the write, and build the reply."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from project_memory.branches.labels import Branches
from project_memory.cli.call import Call, Reply
from project_memory.cli.inputs import piped_text
from project_memory.cli.parser import TEXT_FIELDS
from project_memory.model.drafts import Draft, parse_draft
from project_memory.model.errors import BadUsage, Invalid
from project_memory.model.text import clip, counted, one_line
from project_memory.model.values import Untyped
from project_memory.model.vocabulary import MAX_TEXT
from project_memory.writing.outcome import Outcome
from project_memory.writing.receipts import Receipt
from project_memory.writing.writer import Writer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

_DRY_RUN = "dry run, nothing stored. Would have:"
_MOST_PIPED_BYTES = 4 * MAX_TEXT  # Room for each of the three text fields at its longest, and some to spare.
# How many characters a message shows of a replaced value, and of a line that is outside any block of `--fields`.
_REPLACED_VALUE_LENGTH = 80
_STRAY_LINE_LENGTH = 40
# The arguments that `fields_of` does not copy to a draft's field of the same name.
_NOT_FIELDS = ("db", "tz", "format", "json", "fields", "encoding", "dry-run", "private", "kind", "attr", "link")


def fields_of(call: Call) -> JsonObject:
    """Return the call's arguments as a draft's fields, in the form that a line of `record --file` has."""
    flags = call.command.grammar().flags
    fields: JsonObject = {}
    for name, _ in call.given:
        if name in _NOT_FIELDS:
            continue
        if name in flags and not flags[name].takes_value:
            fields[name] = True
        elif name in flags and flags[name].repeats:
            fields[name] = call.values(name)
        else:
            fields[name] = call.text(name)
    fields.update(_piped_fields(call, fields))
    if "value" in fields:
        fields["value"] = Untyped(fields["value"])  # Unlike a JSON string, "8080" may be read as a number.
    if call.has("attr"):
        fields["attrs"] = _attrs(call)
    if call.has("link"):
        fields["links"] = [{"predicate": predicate, "to": to} for predicate, to in call.pairs("link")]
    return fields


def _attrs(call: Call) -> dict[str, list[Untyped]]:
    """The values of each `--attr`. `NAME=` gives an empty list, which removes the attribute in an amendment."""
    attrs: dict[str, list[Untyped]] = {}
    for name, value in call.pairs("attr"):
        values = attrs.setdefault(name, [])
        if value:
            values.append(Untyped(value))
    return attrs


def attribution_of(call: Call) -> Draft:
    """Return a draft that holds only the values of --by, --quote, --why, --source and --at.

    It is for a command that builds its own records, and credits them all in the same way.
    """
    fields = fields_of(call)
    attribution = {name: fields.get(name) for name in ("by", "quote", "why", "source", "at")}
    return Draft(record="", **attribution)  # `record` names a draft's form. This one has none, as it is never stored.


def _piped_fields(call: Call, fields: JsonObject) -> dict[str, str]:
    """Read the fields that come from standard input: the blocks of `--fields -`, or else the one field given as `-`."""
    if call.has("fields"):
        if call.text("fields") != "-":
            raise BadUsage("--fields takes -", "give the blocks on standard input")
        blocks = _parse_blocks(_standard_input(call))
        for name in blocks:
            if fields.get(name) not in (None, "-"):
                raise BadUsage(f"{name} is given both as an argument and as a block", "give it once")
        return blocks
    piped_names = [name for name in TEXT_FIELDS if fields.get(name) == "-"]
    if not piped_names:
        return {}
    if len(piped_names) > 1:
        raise BadUsage("only one field can be -", "use --fields - with text:, why: and quote: blocks")
    return {piped_names[0]: _standard_input(call).rstrip("\n")}


def _standard_input(call: Call) -> str:
    piped = call.read_stdin(_MOST_PIPED_BYTES)
    if len(piped) == _MOST_PIPED_BYTES:  # Reading stopped at the limit.
        raise Invalid(f"standard input is over the limit of {MAX_TEXT // 1024} KiB per text", "record a summary")
    return piped_text(call, piped).replace("\r\n", "\n")


def _parse_blocks(text: str) -> dict[str, str]:
    """Split the input of `--fields -` into its blocks, which start at lines such as "text: ..." and "why: ...".

    A block runs until another starts. Each name starts only one block, so a second "why:" line is ordinary text.
    """
    blocks: dict[str, list[str]] = {}
    current_name = None
    for line in text.split("\n"):
        name, colon, rest = line.partition(":")
        if colon and name in TEXT_FIELDS and name not in blocks:
            current_name = name
            blocks[current_name] = [rest.removeprefix(" ")]
        elif current_name:
            blocks[current_name].append(line)
        elif line.strip():
            raise Invalid(
                f"--fields found {clip(line, _STRAY_LINE_LENGTH)!r} before any block",
                "start with text:, why: or quote:",
            )
    return {name: "\n".join(lines).strip("\n") for name, lines in blocks.items()}


def writer_for(call: Call) -> Writer:
    return Writer(call.memory, call.caller, dry_run=call.has("dry-run"))


def write_form(call: Call, form: str, *, verb: str = "recorded") -> Reply:
    """Store the arguments as one draft of a form such as "fact" or "close". The reply starts with `verb`."""
    draft = parse_draft({**fields_of(call), "record": form})
    return write(call, lambda writer: writer.add(draft), verb=verb)


def write(call: Call, job: Callable[[Writer], Outcome], *, verb: str = "recorded") -> Reply:
    """Run a job as one write, and reply with the receipt for its outcome."""
    with writer_for(call) as writer:
        outcome = job(writer)
        receipt = writer.receipt(outcome)
        if outcome.created:
            writer.warn_of_similar(outcome)
    _after_write(call, writer)
    return receipt_reply(call, receipt, writer.warnings, verb=verb)


def _after_write(call: Call, writer: Writer) -> None:
    """Note the state of the write's Git branch, and warn of a new guard that no hook would enforce."""
    if writer.created and not writer.dry_run:
        Branches(call.memory).note_write()  # Done now, since the branch may be deleted before the next read.
    if writer.has_set_a_guard:
        from project_memory.setup.enforcement import gaps_in_enforcement

        call.warnings += gaps_in_enforcement(call.memory, writer.caller.agent)


def receipt_reply(call: Call, receipt: Receipt, warnings: list[str], *, verb: str) -> Reply:
    """Return the reply to a write of one record. Its text starts with `verb`, such as "recorded"."""
    warnings = call.warnings + warnings
    data = {
        "key": receipt.key,
        "id": receipt.id,
        "write": receipt.write,
        "created": receipt.created,
        "evidence": receipt.evidence,
        "warnings": warnings,
        "replaced": receipt.replaced,
        "at": receipt.at,
        "notes": receipt.notes,
    }
    result = f"{verb} {receipt.what}" if receipt.created else f"nothing stored: {receipt.key} has this already"
    labels = f"{receipt.evidence}, {receipt.id}" if receipt.id else receipt.evidence
    parts = [f"{result} ({labels})"]
    parts += [f"replaces {clip(str(old_value), _REPLACED_VALUE_LENGTH)}" for old_value in receipt.replaced]
    parts += receipt.notes
    if call.has("at") and receipt.at:
        parts.append(f"at {receipt.at}")
    return _write_reply(call, data, details=[], summary="; ".join(parts), warnings=warnings)


def bulk_reply(call: Call, writer: Writer, lines: Sequence[str] = (), **more_data: object) -> Reply:
    """Finish a write of many records, and return its reply.

    `lines` are printed before the summary, and `more_data` is added to the JSON form.
    """
    write_id = writer.uid if writer.created and not writer.dry_run else None
    _after_write(call, writer)
    warnings = call.warnings + writer.warnings
    data = {
        "write": write_id,
        "created": writer.created,
        "added": writer.added,
        "repeated": writer.repeated,
        "warnings": warnings,
        **more_data,
    }
    summary = f"added {counted(writer.added, 'record')}, {writer.repeated:,} already there"
    if write_id:
        summary += f"; to undo: void --write {write_id} --why WHY"
    return _write_reply(call, data, details=lines, summary=summary, warnings=warnings)


def changes_reply(call: Call, data: JsonObject, changes: list[str]) -> Reply:
    """Return the reply to a write that lists its changes, one on each line."""
    if call.has("dry-run"):
        return Reply({**data, "dry_run": True}, "\n".join([_DRY_RUN, *changes]))
    return Reply(data, "\n".join(changes))


def _write_reply(call: Call, data: JsonObject, *, details: Sequence[str], summary: str, warnings: list[str]) -> Reply:
    """Return a reply whose text is the details, the summary and then the warnings. A dry run is labelled as one."""
    if call.has("dry-run"):
        data["dry_run"] = True
        summary = f"{_DRY_RUN} {summary}"
    lines = [*details, one_line(summary)]
    lines += [one_line(f"warning: {warning}") for warning in warnings]
    return Reply(data, "\n".join(lines))
