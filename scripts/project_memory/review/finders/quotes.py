"""Finds the records that claim a person's authority without verified words of theirs.

There are two sorts. One is a record whose quote was not found in what the person typed. The other is a change, such as
a `supersedes` link, by which an agent ended a record without the person's clear consent. The finding is then about the
link and not about the superseding entry, since that entry may be listed for another reason.
"""

from __future__ import annotations

from collections.abc import Iterator

from project_memory.model.keys import shown_key
from project_memory.model.records import Record
from project_memory.model.text import clip
from project_memory.query.story import story_line
from project_memory.review.findings import Finding, Survey
from project_memory.store.questions.overruled import record_with_quote, unsettled
from project_memory.store.questions.review import unverified_facts, unverified_nodes
from project_memory.store.snapshot import Snapshot

_MOST_NAMED = 3  # How many of the records that a change has ended are named in its finding.


def unverified(survey: Survey) -> Iterator[Finding]:
    snapshot = survey.snapshot
    # Maps the id of a change to the records that it ended without consent. A record that several changes ended is
    # listed under the newest of them.
    ended_by: dict[int, list[Record]] = {}
    for record, causes in unsettled(snapshot):
        newest_cause = causes[0]
        ended_by.setdefault(newest_cause.id, []).append(record)

    for node in unverified_nodes(snapshot):
        # An amendment that ended something is left to the last loop, which names it by its id and not by its key.
        # Then rejecting it undoes only that version.
        if node.id not in ended_by:
            yield Finding(node.id, node.key, node.text or snapshot.name(node.id), _detail(snapshot, node, ended=[]))

    fact_ids: set[int] = set()
    for fact in unverified_facts(snapshot):
        fact_ids.add(fact.id)
        text = f"{snapshot.key(fact.subject)} {snapshot.terms[fact.predicate]} = {snapshot.json_value(fact.value)}"
        detail = _detail(snapshot, fact, ended_by.get(fact.id, []))
        yield Finding(fact.id, snapshot.permanent_id(fact.id), text, detail)

    unverified_changes = snapshot.unverified_changes()  # Corrections and links whose quote was not found.
    change_ids = {change.id for change in unverified_changes}.union(ended_by)
    for id in change_ids - fact_ids:  # A fact can end a record too, but those facts were listed above.
        change = snapshot.record(id)
        assert change is not None
        history_line = story_line(snapshot, change, snapshot.now)
        text = f"{history_line['key']}: {history_line['text']}"
        yield Finding(id, history_line["id"], text, _detail(snapshot, change, ended_by.get(id, [])))


def _detail(snapshot: Snapshot, record: Record, ended: list[Record]) -> str:
    """Return a finding's detail, such as `it ends or changes decision:db; quote: "use SQLite"`."""
    quote = record_with_quote(snapshot, record).quote
    quote_text = f'quote: "{quote}"' if quote else "no quote"
    keys = list(dict.fromkeys(snapshot.subject_of(ended_record).key for ended_record in ended))
    if not keys:
        return quote_text
    keys_text = ", ".join(shown_key(clip(key, 60)) for key in keys[:_MOST_NAMED])
    if len(keys) > _MOST_NAMED:
        keys_text += f" and {len(keys) - _MOST_NAMED} more"
    return f"it ends or changes {keys_text}; {quote_text}"
