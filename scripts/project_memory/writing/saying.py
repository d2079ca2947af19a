"""Drafts for a command that stores several records on one person's word."""

from __future__ import annotations

from project_memory.model.drafts import Draft
from project_memory.model.errors import Refused
from project_memory.model.times import Zone
from project_memory.writing.batch import Batch


def said_by(said: Draft, record: str, **fields: object) -> Draft:
    """A draft with the speaker, words and source of another, but not its time or its reason."""
    return Draft(record, **{"by": said.by, "quote": said.quote, "source": said.source, **fields})


def exactly(instant: int) -> str | None:
    """An instant as a draft's `at`."""
    return Zone("UTC").iso(instant)


def next_moment(batch: Batch, said: Draft, key: str, last: int) -> int:
    """The time of the next event in a story that is told in order, of which `last` is the latest so far."""
    at = batch.at(said)
    if said.at and at < last <= batch.span(said.at).last:  # The day of the last one, given without a time.
        return last
    if at > batch.now:
        raise Refused(f"{batch.zone.short(at)} is still to come", "record it when it has happened")
    if at < last:
        raise Refused(
            f"{key} last changed at {batch.zone.iso(last)}, so this cannot be earlier", "give a later --at, or none"
        )
    return at


def free_key(batch: Batch, stem: str, number: int) -> str:
    """The stem with the first number, from this one on, that makes a key which nothing holds."""
    while batch.keyed(f"{stem}{number}", look_ahead=False):
        number += 1
    return f"{stem}{number}"
