"""Copies a lesson or preference to the personal memory. Nothing else ever leaves a project."""

from __future__ import annotations

from project_memory.model.drafts import Draft
from project_memory.model.errors import Refused
from project_memory.model.records import Node
from project_memory.model.text import shell_word
from project_memory.store import refs
from project_memory.store.location import personal_location
from project_memory.store.memory import Memory
from project_memory.store.snapshot import Snapshot
from project_memory.writing import acts
from project_memory.writing.caller import Caller
from project_memory.writing.receipts import Receipt
from project_memory.writing.start import NewMemory, start
from project_memory.writing.writer import Writer

_COPIED_ATTRIBUTES = ("skill", "command", "path", "keywords")


def promote(memory: Memory, caller: Caller, ref: str, quote: str | None, *, dry_run: bool) -> tuple[Receipt, list[str]]:
    """Copy the entry that `ref` names to the personal memory, and return the receipt and any warnings.

    The copy has the entry's text, reason and scope. Its evidence stays in the project.
    """
    snapshot = memory.snapshot()
    node = refs.resolve_node(snapshot, ref)
    type = snapshot.terms[node.type]
    status = snapshot.status_of(node)
    if type not in ("lesson", "preference") or status != "current":
        raise Refused(f"{node.key} is a {status} {type}", "only a lesson or preference in force can be promoted")
    acts.require_person(caller, acts.PROMOTE, quote, f"promote {shell_word(node.key)}")
    attrs = {name: value for name, value in snapshot.attrs(node).items() if name in _COPIED_ATTRIBUTES}
    copy = Draft(type, key=node.key, text=node.text, why=node.why, attrs=attrs)
    person_here = snapshot.me()  # In a team, this need not be the owner of the project's memory.
    if person_here is None:
        raise Refused("no person has joined in this clone", "join first with: init --name NAME --key person:KEY")
    # If the personal memory has to be created, this person becomes its owner.
    owner = Draft("entity", key=snapshot.key(person_here), name=snapshot.name(person_here))
    memory.release()  # End the read of the project's memory.

    personal_caller = Caller(personal_location())
    if not personal_caller.location.exists:
        if dry_run:
            return _try_in_a_new_memory(personal_caller, owner, copy)
        start(personal_caller, owner, Draft("entity", name="personal"))  # Create the personal memory.
    with Memory(personal_caller.location) as personal, Writer(personal, personal_caller, dry_run=dry_run) as writer:
        if _is_key_taken(writer.snapshot, node):
            copy.key = None  # The writer makes one from the text.
        return writer.receipt(writer.add(copy)), writer.warnings


def _try_in_a_new_memory(personal_caller: Caller, owner: Draft, copy: Draft) -> tuple[Receipt, list[str]]:
    """Do a dry run in a throw-away memory, so that it does not create the personal one."""
    with (
        NewMemory(personal_caller.location, dry_run=True) as trial,
        Writer(trial, personal_caller, dry_run=True) as writer,
    ):
        writer.add_owner(owner)
        return writer.receipt(writer.add(copy)), writer.warnings


def _is_key_taken(personal: Snapshot, node: Node) -> bool:
    """Whether the personal memory holds something else under the node's key, perhaps from another project."""
    holder = personal.node_with_key(node.key)
    if not holder:
        return False
    return personal.status_of(holder) != "current" or holder.text != node.text or holder.why != node.why
