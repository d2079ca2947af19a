"""The brief's notices about a person's records that an agent ended or changed without that person's clear consent."""

from __future__ import annotations

from itertools import islice

from project_memory.brief.sources import Source
from project_memory.model.keys import shown_key
from project_memory.model.records import Node
from project_memory.model.text import clip
from project_memory.store.questions.overruled import record_with_quote, unsettled

_MOST_NAMED = 20
_MOST_WITH_TEXT = 3
_TEXT_WIDTH = 100


def overruled_notices(source: Source) -> list[str]:
    """Return the notices about overruled records.

    A record that was ended on an unverified quote may well still hold, so the first few of those get a notice each,
    with their text. One last notice gives the keys of all the other records.
    """
    snapshot = source.snapshot
    overruled = list(islice(unsettled(snapshot), _MOST_NAMED + 1))  # One extra shows whether there are more.
    notices: list[str] = []
    other_keys = []
    for record, causes in overruled[:_MOST_NAMED]:
        key = shown_key(snapshot.subject_of(record).key)
        latest_cause = causes[0]  # The newest of the records that keep this one out of force.
        is_unverified = record_with_quote(snapshot, latest_cause).evidence == "unverified"
        text = record.text if isinstance(record, Node) else ""
        if is_unverified and text and len(notices) < _MOST_WITH_TEXT:
            clipped = clip(text, _TEXT_WIDTH)
            notices.append(f"{key} was ended or changed on an UNVERIFIED quote; see: review. It said: {clipped}")
        else:
            other_keys.append(key)
    if other_keys:
        listed_keys = ", ".join(dict.fromkeys(other_keys))
        if len(overruled) > _MOST_NAMED:
            listed_keys += " and more"
        notices.append(f"an agent ended or changed {listed_keys}, with no verified words about it; see: review")
    return notices
