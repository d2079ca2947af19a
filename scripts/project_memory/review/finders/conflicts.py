"""Finds the records that are in conflict after a merge, and settles them with writes that every copy will get."""

from __future__ import annotations

from collections.abc import Iterator

from project_memory.model.drafts import Draft
from project_memory.model.records import Fact, Node
from project_memory.review.findings import Finding, Survey
from project_memory.review.rulings import Ruling
from project_memory.store.questions import conflicts


def in_conflict(survey: Survey) -> Iterator[Finding]:
    snapshot = survey.snapshot
    for conflict in conflicts.conflicts(snapshot):
        for side in conflict.sides:
            text = side.node.text or snapshot.name(side.node.root)
            yield Finding(side.record, side.node.key, text, side.detail)


def keep(ruling: Ruling) -> None:
    """Accept this side of a conflict as it is. The other side stays in force too."""
    ruling.writer.keep_in_conflict(ruling.item.id, _correction_draft(ruling, "confirm", "accepted"))


def give_way(ruling: Ruling) -> None:
    """Reject this side of a conflict.

    A fact is retracted. If two records claim one key or supersede the same entry, this one is closed, or retired if it
    is an entity. Anything else, such as an amendment, is voided.
    """
    writer = ruling.writer
    id = ruling.item.id
    kinds = set()  # The kinds of the conflicts that the record is in.
    for conflict in conflicts.conflicts(writer.snapshot):
        if any(side.record == id for side in conflict.sides):
            kinds.add(conflict.kind)
    if not kinds:  # The conflict is over, because the same command has already rejected the other side.
        return
    record = writer.snapshot.record(id)
    if isinstance(record, Fact):
        act = "retract"
    elif isinstance(record, Node) and kinds & {conflicts.KEY, conflicts.SUPERSESSION}:
        act = "retire" if record.is_entity else "close"
    else:
        act = "void"
    draft = _correction_draft(ruling, act, "rejected")
    draft.ref = writer.snapshot.permanent_id(id)
    writer.add(draft)


def _correction_draft(ruling: Ruling, act: str, outcome: str) -> Draft:
    attribution = ruling.attribution
    return Draft(
        act, by=attribution.by, quote=attribution.quote, why=attribution.why or f"{outcome} in review (conflict)"
    )
