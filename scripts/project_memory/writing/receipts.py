"""What a caller is told about a draft that was added."""

from __future__ import annotations

from project_memory.model.records import Correction, Link, Node, Reading
from project_memory.model.text import clip, shell_word
from project_memory.model.vocabulary import ALIAS, ENTITY_TEXT, NAME, RESOLVES, SPEC
from project_memory.recall import index
from project_memory.writing.batch import Batch
from project_memory.writing.outcome import Outcome

_INTERNAL_PREDICATES = (NAME, ENTITY_TEXT, ALIAS, SPEC)  # A receipt for one of these facts shows only the key.
_MOST_QUESTIONS_NAMED = 3
_LONGEST_QUOTE_IN_COMMAND = 199  # In a suggested command, a longer quote is replaced by the placeholder WORDS.


class Receipt:
    """An `Outcome` in the form that is printed, with permanent ids.

    `id` is the record's permanent id, such as `8msq7zn20fwt1kqz.3`, and `write` is its write's, the part before the
    dot. A new record in a dry run has neither.
    """

    def __init__(self, outcome: Outcome, id: str | None, evidence: str) -> None:
        self.key = outcome.key
        self.what = outcome.key  # `receipt_for` may add to this, as in "service:api port = 9090".
        self.id = id
        self.write = id.partition(".")[0] if id else None
        self.created = outcome.created
        self.evidence = evidence
        self.replaced = outcome.replaced
        self.notes = outcome.notes
        self.at: str | None = None  # The record's time, in ISO form.


def receipt_for(batch: Batch, outcome: Outcome, write_uid: str | None) -> Receipt:
    """Return the receipt for an outcome. `write_uid` is the permanent id of the open write, or None in a dry run."""
    snapshot = batch.read()  # Unlike `batch.snapshot`, this first inserts the rows that are still buffered.
    record = snapshot.record(outcome.id)
    assert record is not None
    is_older_record = batch.is_from_earlier_write(outcome.id)
    permanent_id = None
    if is_older_record:
        permanent_id = snapshot.permanent_id(outcome.id)
    elif write_uid:
        place_in_write = outcome.id - batch.appender.write_id
        permanent_id = f"{write_uid}.{place_in_write}"
    receipt = Receipt(outcome, permanent_id, snapshot.evidence(record))

    if outcome.created:
        # `created` is also true of a draft that only added a fact or a link to an older record. The receipt then has
        # the older record's id, but names the open write. An agent is told the evidence of its own addition.
        receipt.write = write_uid
        if batch.caller.agent and is_older_record:
            addition = snapshot.record(batch.appender.last_id)
            receipt.evidence = snapshot.evidence(addition or record)

    if isinstance(record, (Node, Reading, Correction)):
        receipt.at = snapshot.zone.iso(record.at)
    if isinstance(record, Reading) and record.predicate not in _INTERNAL_PREDICATES:  # A fact or an observation.
        receipt.what += f" {snapshot.terms[record.predicate]} = {clip(str(snapshot.json_value(record.value)), 80)}"
    elif isinstance(record, Link):
        receipt.what += f" {snapshot.terms[record.predicate]} -> {snapshot.key(record.target)}"
    return receipt


def warn_of_similar(batch: Batch, outcome: Outcome) -> None:
    """Warn if a new entry may contradict others, has a vague key, or is an answer that resolves no question."""
    snapshot = batch.read()
    entry = snapshot.record(outcome.id)
    if not isinstance(entry, Node) or not entry.is_entry:
        return
    type = snapshot.terms[entry.type]
    if type == "handoff":  # One handoff is expected to resemble the last.
        return
    if not index.is_current(snapshot.db):  # Similar entries are found through the search index.
        return
    if type == "answer" and not snapshot.links_from(entry.root, RESOLVES):
        _warn_of_open_questions(batch)
    _warn_of_poor_key(batch, entry, type)
    _warn_of_rivals(batch, entry)


def _warn_of_open_questions(batch: Batch) -> None:
    snapshot = batch.snapshot
    questions = snapshot.events_in_force([snapshot.terms.find("question")])[:_MOST_QUESTIONS_NAMED]
    if questions:
        batch.warn(f"with no --resolves, this leaves open {', '.join(question.key for question in questions)}")


def _warn_of_poor_key(batch: Batch, entry: Node, type: str) -> None:
    """Warn if a new entry's key was generated from the first words of its text, and these say little."""
    from project_memory.recall import names  # Loaded late, since most writes are not of entries.

    is_first_version = entry.id == entry.root
    if is_first_version and names.has_generated_key(entry, type) and names.has_poor_key(entry, type):
        name = names.short_name_of(entry, type)
        batch.warn(
            f"the key says little, so the index lists it as {name}; next time choose one with --key {type}:SUBJECT"
        )


def _warn_of_rivals(batch: Batch, entry: Node) -> None:
    """Name each similar entry in force, with the command by which the new entry would supersede it."""
    # Loaded late, since most writes are not of entries.
    from project_memory.recall.similar import entries_it_may_reverse

    for rival in entries_it_may_reverse(batch.snapshot, entry):
        command = f"record link {shell_word(entry.key)} supersedes {shell_word(rival.key)}"
        if batch.caller.agent:
            quote = entry.quote if entry.quote and len(entry.quote) <= _LONGEST_QUOTE_IN_COMMAND else "WORDS"
            command += f" --quote {shell_word(quote)}"
        batch.warn(f"close to {rival.key} ({clip(rival.text, 100)}); if this replaces it, run: {command}")
