"""Puts the records that an agent's write has overruled on a list for review.

A record is "overruled" if an agent ends or changes it without the person's backing. The change takes effect anyway. But
the brief and `review` show it until a person "settles" it, by accepting or rejecting it.

Even a quote that the person did type may be about something else. So a quote backs a change only if it shares a word
with the changed record.
"""

from __future__ import annotations

from project_memory.model.records import Link, Node, Reading, Record
from project_memory.model.text import is_unspaced, words
from project_memory.model.vocabulary import ENTITY_TEXT, PERSON_ONLY_TYPES
from project_memory.recall.english import STOP_WORDS, VAGUE_STEMS, stem
from project_memory.store.questions import effects, overruled
from project_memory.store.questions.overruled import OVERRULED, Overruled
from project_memory.store.questions.skills import LEDGER_TYPE, SKILL_TYPE
from project_memory.store.settings import State
from project_memory.store.snapshot import Snapshot
from project_memory.writing.batch import Batch

_SHORTEST_WORD = 3  # Shorter words are mostly stop words of some language. A number counts at any length.
# The overruled records are shown in the order of these ranks, lowest first.
_RANK_OF_PERSON_ONLY_ENTRY = 0  # A decision, convention or preference.
_RANK_OF_OTHER_NODE = 1
_RANK_OF_OTHER_RECORD = 2  # Such as a fact or a link.


def list_for_review(batch: Batch) -> None:
    """Update the list of overruled records, which is kept in local state, for the write that is about to end."""
    snapshot = batch.read()
    state = State(snapshot.db)
    write_id = batch.appender.write_id
    if effects.has_corrections(snapshot, write_id):
        _unlist_settled(snapshot, state)
    if not batch.caller.agent or batch.has_process_move:  # A process has its own rules for who may move a case.
        return
    before_write = snapshot.at(snapshot.as_of, last_known_id=write_id)
    for id in effects.maybe_displaced(snapshot, write_id):
        is_node = snapshot.type_of(id) is not None
        if is_node:
            # The id may be that of an event's first version. List the version that was current before this write.
            root = snapshot.exact_node(id).root
            id = before_write.node(root).id
        change = overruled.find_unsettled(snapshot, id)
        if change is None:
            continue
        # A write's records have higher ids than the write itself, and this write is the newest.
        is_due_to_this_write = all(cause.id > write_id for cause in change.causes)
        if is_due_to_this_write and _needs_review(batch, change):
            state.put(OVERRULED, str(id), _rank(snapshot, change.record))
            key = snapshot.subject_of(change.record).key
            batch.warn(f"no verified words of the person's mention {key}, so this change to it waits in review")


def _unlist_settled(snapshot: Snapshot, state: State) -> None:
    """Take off the list each record that is back in force, or whose change a person has confirmed."""
    for id in overruled.listed_ids(snapshot):
        if not overruled.find_unsettled(snapshot, id):
            state.remove(OVERRULED, str(id))


def _needs_review(batch: Batch, change: Overruled) -> bool:
    """Whether a person must review the change.

    They must if its quote is unverified. If the record is a person's, they also must unless a verified quote mentions
    the record.
    """
    snapshot = batch.snapshot
    record = change.record
    type = snapshot.terms[snapshot.subject_of(record).type]
    if type in (SKILL_TYPE, LEDGER_TYPE):  # A skill keeps its own log of changes instead.
        return False
    newest_cause = change.causes[0]
    if type == "handoff" and isinstance(newest_cause, Link):
        successor = snapshot.node(newest_cause.event)
        if snapshot.terms[successor.type] == "handoff":  # It is routine for a handoff to supersede the last.
            return False

    quoting_record = overruled.record_with_quote(snapshot, newest_cause)
    if quoting_record.evidence == "unverified":
        return True
    is_a_persons_record = type in PERSON_ONLY_TYPES or snapshot.is_backed_by_a_person(record)
    if not is_a_persons_record:
        return False
    quote = quoting_record.quote
    # The person typed the quote if it is among this session's prompts, or if it was verified when it was stored.
    is_verified = batch.caller.evidence(quote) == "verified" or quoting_record.evidence == "verified"
    return not (is_verified and mentions(quote or "", _wording(snapshot, record)))


def _wording(snapshot: Snapshot, record: Record) -> str:
    """Return, as one text, all the words by which a person might refer to a record.

    They come from what is stored, and not from the draft, so that an agent cannot choose them to fit its quote.
    """
    subject = record if isinstance(record, Node) else snapshot.subject_of(record)
    _, _, name_in_key = subject.key.rpartition(":")
    attrs = snapshot.attrs(subject)
    parts = [name_in_key, subject.text, record.why, record.quote]
    parts += [*attrs.keys(), attrs.get("keywords"), attrs.get("path")]
    if subject.is_entity:
        parts += [snapshot.name(subject.id), snapshot.fact_text(subject.id, ENTITY_TEXT)]
    if isinstance(record, Reading):
        parts += [snapshot.terms[record.predicate], snapshot.json_value(record.value)]
    return " ".join(str(part) for part in parts if part)


def mentions(quote: str, text: str) -> bool:
    """Whether a quote shares a meaningful word with a text."""
    return bool(_meaningful_words(quote) & _meaningful_words(text))


def _meaningful_words(text: str) -> set[str]:
    """Return the stems of the words that say what a text is about.

    In a script without spaces, such as Chinese, `words` gives single characters. Each pair of adjacent characters then
    counts as a word.
    """
    all_words = words(text)
    stems = set()
    for word in all_words:
        is_long_enough = len(word) >= _SHORTEST_WORD or word.isdigit()
        if is_long_enough and word not in STOP_WORDS:
            stems.add(stem(word) if word.isascii() else word)  # `stem` knows only English.
    character_pairs = set()
    for word, next_word in zip(all_words, all_words[1:]):
        if is_unspaced(word[0]) and is_unspaced(next_word[0]):
            character_pairs.add(word + next_word)
    return (stems - set(VAGUE_STEMS)) | character_pairs


def _rank(snapshot: Snapshot, record: Record) -> int:
    if not isinstance(record, Node):
        return _RANK_OF_OTHER_RECORD
    return _RANK_OF_PERSON_ONLY_ENTRY if snapshot.terms[record.type] in PERSON_ONLY_TYPES else _RANK_OF_OTHER_NODE
