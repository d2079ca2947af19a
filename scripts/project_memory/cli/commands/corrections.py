"""The commands that correct the memory. Each adds a new record, and none changes an existing one."""

from __future__ import annotations

from project_memory.cli.call import Call, Reply
from project_memory.cli.usage import ENTRY, WRITES, command
from project_memory.cli.writes import attribution_of, bulk_reply, fields_of, receipt_reply, write_form, writer_for
from project_memory.model.drafts import parse_draft
from project_memory.writing.outcome import Outcome
from project_memory.writing.receipts import Receipt
from project_memory.writing.writer import Writer

_CLOSE_POSITIONALS = ("ref", "predicate", "value", "key")


@command("close REF [PREDICATE] [VALUE] [KEY...] [--at T]", WRITES)
def close(call: Call) -> Reply:
    """End an entry or a fact that was true until now.

    Several keys, such as action:a action:b, are closed together, all or none. The colon tells a key from a predicate.

        close action:tls --why 'Renewed until next June'
    """
    second_word = call.text("predicate") or ""
    if ":" in second_word:  # It is a second key, and not a predicate.
        return _close_several(call)
    if call.has("key"):  # KEY is the fourth word, and a fact takes only three: REF PREDICATE VALUE.
        raise call.command.error("to close several entries, give their keys, each with its colon")
    return write_form(call, "close", verb="closed")


def _close_several(call: Call) -> Reply:
    """Close several entries in one write. Every positional argument is a key, whatever the usage line calls it."""
    fields = {name: value for name, value in fields_of(call).items() if name not in _CLOSE_POSITIONALS}
    keys = []
    for name in _CLOSE_POSITIONALS:
        keys += call.values(name)
    with writer_for(call) as writer:
        outcomes = [writer.add(parse_draft({**fields, "record": "close", "ref": key})) for key in keys]
        receipt = _combined_receipt(writer, outcomes)
    return receipt_reply(call, receipt, writer.warnings, verb="closed")


def _combined_receipt(writer: Writer, outcomes: list[Outcome]) -> Receipt:
    """The receipt of the first record that was stored, with a note for each of the others."""
    stored = [outcome for outcome in outcomes if outcome.created]
    receipt = writer.receipt(stored[0] if stored else outcomes[0])
    receipt.notes += [f"and {other.key}" for other in stored if other.key != receipt.key]
    return receipt


@command("rename REF NAME [--at T]", WRITES)
def rename(call: Call) -> Reply:
    """Give an entity a new name. The old one still finds it.

    rename service:api 'Payments API'
    """
    return write_form(call, "rename", verb="renamed")


@command("retire REF [--at T]", WRITES)
def retire(call: Call) -> Reply:
    """End an entity or a definition.

    retire definition:rule/tiers --why 'Anyone may set a tier'
    """
    return write_form(call, "retire", verb="retired")


@command("confirm REF...", WRITES)
def confirm(call: Call) -> Reply:
    """As the person, vouch for records whose quotes were not verified.

    confirm decision:rounding
    """
    fields = fields_of(call)
    with writer_for(call) as writer:
        outcomes = [writer.add(parse_draft({**fields, "record": "confirm", "ref": ref})) for ref in call.values("ref")]
        receipt = _combined_receipt(writer, outcomes)
    return receipt_reply(call, receipt, writer.warnings, verb="confirmed")


@command("retract REF [PREDICATE] [VALUE] --why W", WRITES)
def retract(call: Call) -> Reply:
    """Take back a fact that was never true. The value before it resumes.

    retract service:api port 9090 --why 'That is the metrics port'
    """
    return write_form(call, "retract", verb="retracted from")


@command("void [REF] [--write ID] [--branch NAME] --why W", WRITES)
def void(call: Call) -> Reply:
    """Take back a record, a whole write or a branch's entries, as a mistake. For a fact, use retract.

    A key voids the event with all its versions. The id of a correction or an amendment undoes only that one change.
    --branch voids the entries of a branch that has not been merged, and so restores what they replaced or closed.

        void action:tls --why 'It belongs to another project'
    """
    selectors = [name for name in ("ref", "write", "branch") if call.has(name)]
    if len(selectors) != 1:
        raise call.command.error("give one of REF, --write and --branch")
    if call.has("branch"):
        return _void_branch(call)
    return write_form(call, "void", verb="voided")


def _void_branch(call: Call) -> Reply:
    from project_memory.branches.labels import Branches
    from project_memory.maintenance.branches import void_branch

    branches = Branches(call.memory).catch_up()  # Asks Git which branches have been merged by now.
    with writer_for(call) as writer:
        keys = void_branch(writer, branches, call.required("branch"), attribution_of(call))
    return bulk_reply(call, writer, [f"took back what the branch did to {key}" for key in keys], keys=keys)


@command(f"amend REF [TEXT] {ENTRY} [--unpin] [--unguard]", WRITES)
def amend(call: Call) -> Reply:
    """Correct a mistake in an event, with a new version under the same key.

    TEXT replaces the text. An attribute or link replaces those of the same name. `--attr NAME=` removes an attribute.
    --unguard lifts a guard and keeps the entry.

        amend deploy:24 'Release 2.4.1' --attr minutes=14
    """
    return write_form(call, "amend", verb="amended")
