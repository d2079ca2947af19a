"""Takes back the entries that were recorded on a branch."""

from __future__ import annotations

from project_memory.branches.labels import Branches
from project_memory.branches.stretches import MERGED
from project_memory.model.drafts import Draft
from project_memory.model.errors import Refused
from project_memory.model.records import Node
from project_memory.store.questions.branches import entry_records_in, known_branch, writes_on
from project_memory.writing.writer import Writer


def void_branch(writer: Writer, branches: Branches, name: str, attribution: Draft) -> list[str]:
    """Void what a branch's unmerged writes did to entries, whether they added, amended or ended them.

    `attribution` says who asks and why. Return the keys of the entries concerned.
    """
    writes = writes_on(writer.snapshot, known_branch(writer.snapshot, name))
    unmerged = [write for write in writes if branches.fate_of(write) != MERGED]
    if not unmerged:
        state = "is the default branch" if branches.is_default(name) else "has been merged"
        raise Refused(f"{name} {state}, so its entries stand", "void them one at a time, or with --write")
    ids: list[int] = []
    for write in unmerged:
        ids += entry_records_in(writer.snapshot, write)
    keys = []
    for id in ids:
        snapshot = writer.snapshot  # Read anew each time, so that it includes the voids added so far.
        record = snapshot.record(id)
        if record is None or not _needs_voiding(writer, id):
            continue
        writer.add(attribution.with_same_speaker("void", ref=snapshot.permanent_id(id), why=attribution.why))
        keys.append(snapshot.subject_of(record).key)
    return list(dict.fromkeys(keys))


def _needs_voiding(writer: Writer, id: int) -> bool:
    """Whether a record counts now, or could count again.

    A version of an event that an amendment has replaced is not live, but it comes back if the amendment is voided.
    So an event is judged by its status, and not by `is_live`.
    """
    snapshot = writer.snapshot
    record = snapshot.record(id)
    if isinstance(record, Node):
        return snapshot.status_of(record) not in ("voided", "erased")
    return snapshot.is_live(id)
