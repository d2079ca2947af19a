"""Stores decision records as entries, and follows their edits and changes of status when they are imported again.

In this module a "record" is a `DecisionRecord`, which is the parsed file of an architecture decision record (ADR). An
"entry" is what the memory holds for a record.
"""

from __future__ import annotations

import os
from hashlib import sha256

from project_memory.imports.notes.adr import DecisionRecord, refers_to
from project_memory.imports.notes.adr_dates import first_committed
from project_memory.imports.notes.intake import Intake, naming_in_failures
from project_memory.imports.notes.omissions import report_omissions
from project_memory.model.records import Node
from project_memory.model.times import NEVER
from project_memory.model.when import UNDATED
from project_memory.store import removed
from project_memory.store.questions.imports import last_given_key, last_version_from_a_file, was_ended_by_a_file
from project_memory.writing.removed import RemovedFilter

_REMOVED_STATUSES = ("voided", "erased")
_DIGEST_LENGTH = 6


def store_decisions(intake: Intake, records: list[DecisionRecord]) -> None:
    """Store an entry for each record, and end the entries of the records that are superseded or deprecated."""
    erased = RemovedFilter(intake.writer)
    records = [record for record in records if not erased.count_if_removed(*_erasure_digests(intake, record))]
    erased.report()

    # All entries are stored before any is ended, since a record may be superseded by a later file.
    entries = {}
    for record in records:
        with naming_in_failures(record.file):
            entries[record] = _store_record(intake, record)
        report_omissions(intake, record.file, record.kept_texts)
        for warning in record.warnings:
            _warn(intake, record, warning)

    partly_ended_roots = {entry.root for record, entry in entries.items() if record.parsed_status.is_partly_ended}
    for record, entry in entries.items():
        if record.type == "decision":
            _store_relations(intake, record, entry, partly_ended_roots)

    # Close the entries whose records have ended but name no known successor. `_end` skips any that were ended above.
    for record, entry in entries.items():
        if record.has_ended:
            _end(intake, record, entry, successor=None)


def _store_relations(intake: Intake, record: DecisionRecord, entry: Node, partly_ended_roots: set[int]) -> None:
    """Store which decisions the record supersedes, and which supersede it.

    `partly_ended_roots` are the decisions whose own files say that they are only partly replaced. They stay in force,
    even if this record claims to supersede them.
    """
    status = record.parsed_status
    for older in _referred_decisions(intake, record, status.supersedes):
        if older.root not in partly_ended_roots:
            _end(intake, record, older, successor=entry)
    for newer in _referred_decisions(intake, record, status.superseded_by):
        _end(intake, record, entry, successor=newer)
    for older in _referred_decisions(intake, record, status.partly_supersedes):
        if intake.status(entry) not in _REMOVED_STATUSES and intake.status(older) not in _REMOVED_STATUSES:
            intake.write("link", record.file, event=entry.key, predicate="partly_supersedes", to=older.key)


def _warn(intake: Intake, record: DecisionRecord, warning: str) -> None:
    intake.report(record.file.source, f"warning: {intake.clean(warning)}")


def _erasure_digests(intake: Intake, record: DecisionRecord) -> list[str]:
    """Return the digests that would be on the list of erased things if this record's entry had been erased.

    There is one for the entry's text and one for its key. The key's digest is left out if the memory has an entry from
    this file.
    """
    with naming_in_failures(record.file):
        digests = [removed.of_entry(intake.clean(record.text))]
        if not intake.entries_from(record.file):
            digests.append(removed.of_key(f"{record.type}:{intake.clean(record.slug)}"))
    return digests


def _store_record(intake: Intake, record: DecisionRecord) -> Node:
    """Return the record's entry, after adding it or bringing it up to date.

    A record gets a new entry whenever its type changes. A proposal is a question, for example, and once it is accepted
    a decision is added, which resolves the question.
    """
    snapshot = intake.writer.snapshot
    earlier_entries = _earlier_entries(intake, record)
    key = _key_for(intake, record)
    entries_of_same_type = [entry for entry in earlier_entries if snapshot.terms[entry.type] == record.type]
    if entries_of_same_type:
        entry = entries_of_same_type[0]
        _follow_edits(intake, record, entry)
    elif previously_imported := last_given_key(snapshot, key):
        # No entry of this type was found for the file, but an earlier import used this key. The entry that it made may
        # have been erased since, and must not be added again.
        entry = previously_imported
        intake.count_repeat()
    else:
        entry = _add_entry(intake, record, key)
        for earlier_entry in earlier_entries:
            _end(intake, record, earlier_entry, successor=entry)
    other_entries = [other for other in earlier_entries if other.id != entry.id]
    intake.entries_by_source[intake.clean(record.file.source)] = [*other_entries, entry]
    return entry


def _earlier_entries(intake: Intake, record: DecisionRecord) -> list[Node]:
    """Return the entries that earlier imports made for this record, whose keys look like `decision:adr-...`."""
    entries = intake.entries_from(record.file) or _entries_under_an_old_path(intake, record)
    return [entry for entry in entries if ":adr-" in entry.key]


def _entries_under_an_old_path(intake: Intake, record: DecisionRecord) -> list[Node]:
    """Return the entries that were imported before the record's file was moved or renamed, if it was.

    The old file must be gone. A moved file keeps its name and title, and a renamed one keeps its folder and number.
    """
    folder, _, name = record.file.source.rpartition("/")
    number = record.number
    for source, entries in intake.entries_by_source.items():
        old_folder, _, old_name = source.rpartition("/")
        was_moved = old_name == name and any(record.title in entry.text for entry in entries)
        was_renamed = old_folder == folder and refers_to(number, old_name)
        if was_moved or was_renamed:
            old_path = os.path.join(record.file.root, os.path.expanduser(source))
            if not os.path.exists(old_path):
                return entries
    return []


def _key_for(intake: Intake, record: DecisionRecord) -> str:
    """Return the key that a new entry for the record would get, such as `decision:adr-0007-use-postgres`.

    A record of the same name in another folder may have taken that key. A hash of the file's path is then added.
    """
    key = f"{record.type}:{intake.clean(record.slug)}"
    holder = last_given_key(intake.writer.snapshot, key)
    if holder and intake.status(holder) != "erased":
        path_digest = sha256(os.fsencode(record.file.source)).hexdigest()[:_DIGEST_LENGTH]
        return f"{key}-{path_digest}"
    return key


def _attrs(record: DecisionRecord) -> dict[str, str]:
    attrs = {"consequences": record.consequences, "details": record.details}
    return {name: text for name, text in attrs.items() if text}


def _add_entry(intake: Intake, record: DecisionRecord, key: str) -> Node:
    given_time = record.day or intake.attribution.at
    at = given_time or first_committed(record.file.path)
    entry = intake.add_entry(
        record.type,
        record.file,
        key=key,
        at=at or UNDATED,
        text=intake.clean(record.text),
        why=intake.clean(record.why),
        attrs=_attrs(record),
    )
    what_happened = key
    if not given_time:
        what_happened += " (dated by its first commit)" if at else " (undated)"
    if record.status == "unknown":
        what_happened += f" (the status {intake.clean(record.written_status)!r} is not known)"
    intake.report(record.file.source, what_happened, entry.text)
    return entry


def _follow_edits(intake: Intake, record: DecisionRecord, entry: Node) -> None:
    """Amend the entry if its file has changed.

    The entry keeps its date, since authors often put a new date in the file whenever they change its status.
    """
    if intake.status(entry) in _REMOVED_STATUSES or not _was_edited(intake, record, entry):
        intake.count_repeat()
    else:
        text = intake.clean(record.text)
        intake.write("amend", record.file, ref=entry.key, text=text, why=intake.clean(record.why), attrs=_attrs(record))
        intake.report(record.file.source, f"amends {entry.key}", text)
    if record.status == "accepted" and intake.status(entry) == "closed":
        intake.report(record.file.source, f"is accepted, but {entry.key} stays closed; see: history {entry.key}")


def _was_edited(intake: Intake, record: DecisionRecord, entry: Node) -> bool:
    """Whether the file differs from the version of the entry that was last imported from it.

    Amendments made in the memory are not compared, so that they stand until the file itself changes.
    """
    snapshot = intake.writer.snapshot
    last_imported = last_version_from_a_file(snapshot, entry)
    if intake.clean(record.text) != last_imported.text:
        return True
    if record.why and intake.clean(record.why) != last_imported.why:
        return True
    stored_attrs = snapshot.attrs(last_imported)
    return any(intake.clean(text) != stored_attrs.get(name) for name, text in _attrs(record).items())


def _referred_decisions(intake: Intake, record: DecisionRecord, references: list[str]) -> list[Node]:
    """Return the decisions in the record's folder that these file names or numbers refer to.

    A reference that fits no decision, or several, is skipped with a warning.
    """
    own_folder, _, _ = record.file.source.rpartition("/")
    entries_by_file_name = {}
    for source, entries in intake.entries_by_source.items():
        folder, _, name = source.rpartition("/")
        if folder == own_folder and source != record.file.source:
            entries_by_file_name[name] = entries

    decisions_by_root: dict[int, Node] = {}
    for reference in dict.fromkeys(references):
        candidates = []
        for name, entries in entries_by_file_name.items():
            if refers_to(reference, name):
                candidates += entries
        matches = {entry.root: entry for entry in candidates if entry.key.startswith("decision:adr-")}
        if len(matches) == 1:
            decisions_by_root.update(matches)
        else:
            _warn(intake, record, f"it refers to {reference}, which is not one decision in its folder")
    return list(decisions_by_root.values())


def _end(intake: Intake, record: DecisionRecord, entry: Node, *, successor: Node | None) -> None:
    """End an entry, by a link from its successor if possible, and otherwise by closing it.

    An entry that an earlier import ended is left alone, so that it stays open if the person has reopened it.
    """
    snapshot = intake.writer.snapshot
    if was_ended_by_a_file(snapshot, entry) or intake.status(entry) != "current":
        return
    if snapshot.ending(entry.root, NEVER):  # NEVER is later than any time, so this finds an end set for the future.
        return
    start = snapshot.node(entry.root).at
    if successor and intake.status(successor) not in _REMOVED_STATUSES and snapshot.node(successor.root).at >= start:
        predicate = "resolves" if snapshot.terms[entry.type] == "question" else "supersedes"
        intake.write("link", record.file, event=successor.key, predicate=predicate, to=entry.key)
        intake.report(record.file.source, f"{successor.key} {predicate} {entry.key}")
    elif successor:  # A successor that was removed, or is dated before the entry, cannot supersede it.
        _close(intake, record, entry, start, why=f"Replaced by {successor.key}")
    else:
        _close(intake, record, entry, start, why=record.written_status or record.status.capitalize())


def _close(intake: Intake, record: DecisionRecord, entry: Node, start: int, *, why: str) -> None:
    """Close the entry, which began at `start`. It ends on the record's date if that is later, and otherwise now."""
    writer = intake.writer
    end = writer.span(record.day).first if record.day else None
    if end is None or end <= start:
        end = max(start, writer.now)  # An entry that begins in the future cannot end before then.
    intake.write("close", record.file, ref=entry.key, at=writer.zone.iso(end), why=why)
    intake.report(record.file.source, f"closes {entry.key}", intake.clean(why))
