"""Stores a file's notes as entries, and follows the file's edits when it is imported again.

Each entry's key ends in a digest of the note's wording. A note whose digest is known was imported before, and is
skipped. An entry is "dropped" if it is in force but its digest is no longer in its file. A new note that resembles a
dropped entry is taken for an edit, and supersedes it. Other dropped entries stay in force, since people trim a file
once the memory holds its notes.
"""

from __future__ import annotations

import re
from collections import Counter
from functools import lru_cache
from hashlib import sha256
from itertools import chain

from project_memory.imports.notes.files import NotesFile
from project_memory.imports.notes.intake import Intake, naming_in_failures
from project_memory.imports.notes.omissions import report_omissions
from project_memory.imports.notes.prose import Note
from project_memory.model.keys import key_from
from project_memory.model.records import Node
from project_memory.model.text import fold, valid_unicode, words
from project_memory.store import removed
from project_memory.store.questions.lessons import text_attributes
from project_memory.writing.removed import RemovedFilter

_DIGEST_LENGTH = 8
# The end of a key: `-9f3c01ab`, or `-9f3c01ab.2` for the new entry when a file goes back to an earlier wording.
_DIGEST_IN_KEY = rf"-(?P<digest>[0-9a-f]{{{_DIGEST_LENGTH}}})(?:\.\d+)?$"
_LEAST_SIMILARITY = 0.6  # A note is an edit of a dropped entry only if they share at least this much of their words.
_MOST_COMPARED = 500  # A new note is compared with at most this many dropped entries, to keep large imports fast.


def store_notes(intake: Intake, notes_by_file: dict[NotesFile, list[Note]]) -> None:
    imported_by_digest = _entries_by_digest(intake)
    erased = RemovedFilter(intake.writer)
    for file, notes in notes_by_file.items():
        with naming_in_failures(file):
            _store_file(intake, file, notes, imported_by_digest, erased)
    erased.report()


def _store_file(
    intake: Intake, file: NotesFile, notes: list[Note], imported_by_digest: dict[str, list[Node]], erased: RemovedFilter
) -> None:
    """Store a file's new and edited notes, adding them to `imported_by_digest`, and report on the rest of the file."""
    notes_by_digest = _notes_by_digest(intake, file, notes)
    dropped = []
    for entry in intake.entries_from(file):
        digest = digest_in_key(entry.key)
        if digest and digest not in notes_by_digest and intake.status(entry) == "current":
            dropped.append(entry)

    for digest, note in notes_by_digest.items():
        # An import must not bring back a note that was erased. It is recognised by its digest or by its text.
        if erased.count_if_removed(removed.of_note(digest), removed.of_entry(intake.clean(note.text))):
            continue
        same_wording = imported_by_digest.setdefault(digest, [])  # The entries that have this digest, oldest first.
        if same_wording:
            # The note was imported before. It is stored again only if it was edited and has now been changed back.
            replaced = _dropped_successor(intake, same_wording[-1], dropped)
            if replaced is None:
                intake.count_repeat()
                continue
            key_suffix = f"{digest}.{len(same_wording) + 1}"
        else:
            replaced = _edited_entry(intake, file, note, dropped)
            if replaced and _is_unedited(intake, file, note, replaced):
                # Only the digest differs. The file still has this entry's note, so the entry was not dropped after all.
                dropped.remove(replaced)
                intake.count_repeat()
                continue
            key_suffix = digest
        same_wording.append(_add_entry(intake, file, note, key_suffix, replaced))
        if replaced:
            dropped.remove(replaced)

    report_omissions(intake, file, _kept_texts(file, notes))
    for entry in dropped:
        intake.report(file.source, f"no longer has {entry.key}, which stays in force until you close it")


def _is_unedited(intake: Intake, file: NotesFile, note: Note, entry: Node) -> bool:
    """Whether a note counts as unchanged from a dropped entry, although their digests differ.

    An earlier release may have computed the entry's digest differently, so its text and paths are compared instead.
    """
    # The note in a host's memory file may have been edited only in its `why`, which is not compared below.
    if file.is_auto_memory:
        return False
    stored_scope = text_attributes(intake.writer.snapshot, entry, "path")
    return entry.text == intake.clean(note.text) and set(stored_scope) == set(map(intake.clean, file.scope))


def _kept_texts(file: NotesFile, notes: list[Note]) -> list[str]:
    """Return the parts of the file that its entries hold in some form. Anything else is reported as left out."""
    texts = [*file.scope, file.name, file.markdown.field("type")]
    for note in notes:
        # The file has "Why: REASON", but `note.why` is only REASON. Add the label, so that the whole line is matched.
        labelled_reason = f"why {note.why}"
        texts += [note.text, note.keywords, labelled_reason]
    return texts


def _add_entry(intake: Intake, file: NotesFile, note: Note, key_suffix: str, replaced: Node | None) -> Node:
    text = intake.clean(note.text)
    entry = intake.add_entry(
        note.type,
        file,
        key=f"{key_from(note.type, intake.clean(note.short_text))}-{key_suffix}",
        text=text,
        why=note.why,
        keywords=note.keywords,
        at=intake.attribution.at,
        path=file.scope,
        supersedes=[replaced.key] if replaced else [],
    )
    what_happened = f"{entry.key} supersedes {replaced.key}" if replaced else entry.key
    intake.report(f"{file.source}:{note.line}", what_happened, text)
    return entry


def _notes_by_digest(intake: Intake, file: NotesFile, notes: list[Note]) -> dict[str, Note]:
    """Return the notes by the digests of their wording.

    A digest normally leaves out the note's headings, so that the note is recognised if it moves to another section.
    Headings count only where they tell two notes apart, or negate the note, as "Don't" does. If a note has a lead-in,
    such as "Before you commit:", the lead-in and the nearest heading always count.
    """
    by_digest: dict[str, Note] = {}
    body_counts = Counter(note.body for note in notes)
    short_text_counts = Counter(note.short_text for note in notes)
    for note in notes:
        needs_nearest_heading = body_counts[note.body] > 1 or note.has_lead_in
        # `short_text` is like "Testing: Before you commit: run the linter", where `body` is only "run the linter".
        wording = intake.clean(note.short_text if needs_nearest_heading else note.body)
        needs_all_headings = short_text_counts[note.short_text] > 1
        # `context` has all the headings above the note, and `negations` only those like "Don't".
        headings = note.context if needs_all_headings else note.negations
        missing_headings = [heading for heading in headings if heading not in wording]
        for heading in missing_headings:
            wording += f" {intake.clean(heading)}"
        content = " ".join([*fold(wording).split(), intake.clean(note.why or ""), *file.scope])
        digest = sha256(valid_unicode(content).encode()).hexdigest()[:_DIGEST_LENGTH]
        by_digest.setdefault(digest, note)  # If the file repeats a note, the first one is kept.
    return by_digest


def _entries_by_digest(intake: Intake) -> dict[str, list[Node]]:
    """Return the entries of earlier imports by the digests in their keys. Each list has its oldest entry first."""
    by_digest: dict[str, list[Node]] = {}
    for entry in sorted(chain.from_iterable(intake.entries_by_source.values()), key=lambda entry: entry.id):
        if digest := digest_in_key(entry.key):
            by_digest.setdefault(digest, []).append(entry)
    return by_digest


def digest_in_key(key: str) -> str | None:
    """Return the digest at the end of an imported note's key, or None if the key has none."""
    found = re.search(_DIGEST_IN_KEY, key)
    return found["digest"] if found else None


def _dropped_successor(intake: Intake, entry: Node, dropped: list[Node]) -> Node | None:
    """Follow the chain of entries that superseded `entry`, and return the last if it is in `dropped`, else None."""
    snapshot = intake.writer.snapshot
    root = entry.root
    while ending := snapshot.ending(root):
        successor = snapshot.record(ending.record)
        if not isinstance(successor, Node):  # The entry was closed, and not superseded.
            break
        root = successor.root
    return next((candidate for candidate in dropped if candidate.root == root), None)


def _edited_entry(intake: Intake, file: NotesFile, note: Note, dropped: list[Node]) -> Node | None:
    """Return the dropped entry of which a new note is an edited version, or None if none is similar enough."""
    if not dropped:
        return None
    if file.is_auto_memory:  # A host's memory file holds one note, so any change is an edit of that note.
        return dropped[0]
    body = intake.clean(note.body)
    new_words = _word_set(body)
    # An entry's text starts with its headings. Their words are left out of the comparison, unless the body has them.
    heading_words = _word_set(" ".join(note.context)) - new_words

    def similarity(entry: Node) -> float:
        """Return how alike the entry's words and the note's are, from 0 to 1 (the Dice coefficient)."""
        if entry.text.endswith(body):  # Only its headings have changed.
            return 1
        old_words = _word_set(entry.text) - heading_words
        return 2 * len(old_words & new_words) / (len(old_words) + len(new_words))

    closest = max(dropped[:_MOST_COMPARED], key=similarity)
    return closest if similarity(closest) >= _LEAST_SIMILARITY else None


@lru_cache(maxsize=2 * _MOST_COMPARED)  # The same dropped entries are compared with each new note.
def _word_set(text: str) -> frozenset[str]:
    return frozenset(words(text))
