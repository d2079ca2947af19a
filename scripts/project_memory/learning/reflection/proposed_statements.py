"""Checks and stores a proposed "statement": a decision, convention, preference or note, with the person's own words."""

from __future__ import annotations

from project_memory.learning.lessons.likeness import NEAR_LIKENESS, likeness, subject_words
from project_memory.learning.reflection.proposals import STATEMENT_KINDS, Proposal
from project_memory.model.drafts import Draft
from project_memory.model.errors import Refused, Unknown
from project_memory.model.records import Node
from project_memory.model.text import clip, words
from project_memory.model.vocabulary import BY_A_PERSON
from project_memory.store.questions.statements import latest_entries
from project_memory.writing.writer import Writer

_COMPARED_KINDS = (*STATEMENT_KINDS, "lesson")
_LONGEST_EXCERPT = 100


def admit_statement(writer: Writer, proposal: Proposal) -> str | None:
    """Store the statement and return its key, or return None if the memory says it already."""
    if proposal.confirms:  # The proposal only agrees with the stored entry that has this key.
        _in_force(writer, proposal.confirms)  # Raises an error if no such entry is in force.
        return None
    replaced = _in_force(writer, proposal.supersedes) if proposal.supersedes else None
    snapshot = writer.snapshot
    subject = subject_words(proposal.text)
    entries = latest_entries(snapshot, _COMPARED_KINDS)
    similar_entries = [entry for entry in entries if likeness(subject, subject_words(entry.text)) >= NEAR_LIKENESS]
    same_entries = [entry for entry in similar_entries if words(entry.text) == words(proposal.text)]
    if any(_is_in_force_from_a_person(writer, entry) for entry in same_entries):
        return None
    for entry in similar_entries:
        _check_similar(writer, entry, proposal)
    draft = Draft(proposal.kind, text=proposal.text, quote=proposal.quote, why=proposal.why or None)
    if replaced:
        draft.supersedes = [replaced.key]
    if proposal.path and proposal.kind == "convention":  # Only a convention may be scoped to a path.
        draft.path = [proposal.path]
    return writer.add(draft).key


def _is_in_force_from_a_person(writer: Writer, entry: Node) -> bool:
    snapshot = writer.snapshot
    return snapshot.status_of(entry) == "current" and snapshot.evidence(entry) in BY_A_PERSON


def _check_similar(writer: Writer, entry: Node, proposal: Proposal) -> None:
    """Refuse a proposal that may be a mere repeat of `entry`, which it resembles.

    If the entry is out of force, the proposal needs a different quote. If the entry is in force, the proposal must say
    that it is new, or which entry it supersedes.
    """
    status = writer.snapshot.status_of(entry)
    if status != "current" and entry.quote == proposal.quote:
        raise Refused(f"{entry.key} said nearly the same with the same quote, and is {status}")
    if status == "current" and not proposal.new and not proposal.supersedes:
        raise Refused(
            f"it is close to {entry.key} ({clip(entry.text, _LONGEST_EXCERPT)})",
            f'drop it, or add "supersedes": "{entry.key}" or "new": true',
        )


def _in_force(writer: Writer, key: str) -> Node:
    """Return the statement or lesson in force with this key, or raise `Unknown`."""
    snapshot = writer.snapshot
    entry = snapshot.node_with_key(key)
    if not entry or snapshot.terms[entry.type] not in _COMPARED_KINDS or snapshot.status_of(entry) != "current":
        raise Unknown(f"{clip(key, _LONGEST_EXCERPT)} is not a statement or lesson in force")
    return entry
