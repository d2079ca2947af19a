"""Finds out whether a record's quote is second-hand: typed by one person, but credited to another."""

from __future__ import annotations

from project_memory.model.records import Record
from project_memory.model.vocabulary import PERSON
from project_memory.store.snapshot import Snapshot


def reporter(snapshot: Snapshot, record: Record) -> str | None:
    """Return the key of the person who reported a record's quote second-hand, or None if it is first-hand.

    A verified quote was typed by the memory's owner. If the record credits it to another person, the owner was
    reporting that person's words. This does not arise in a team's memory (`has_merged`), where a quote is verified only
    if it is credited to the person who typed it.
    """
    if record.evidence != "verified" or snapshot.has_merged:
        return None
    when_recorded = snapshot.at(snapshot.now, last_known_id=record.id)
    owner = when_recorded.owner()  # The owner may have changed since.
    if owner is None or owner == record.actor or snapshot.type_of(record.actor) != PERSON:
        return None
    return snapshot.key(owner)
