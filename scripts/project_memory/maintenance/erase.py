"""Erases content from the memory, and then from its free pages, its scratch files and its backups.

A marker file beside the memory exists from before the first step until after the last. Each step can be run again, so
`finish` can complete an erasure that was interrupted.
"""

from __future__ import annotations

import os
import re
import shutil
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from project_memory.files import remove_file
from project_memory.learning.capture.bookmarks import exclusive
from project_memory.learning.skills.copies import sync as sync_skill_files
from project_memory.maintenance import copies, erased_ids, unfinished
from project_memory.maintenance.choosing import Request, choose
from project_memory.maintenance.contents import Content, digests, texts
from project_memory.maintenance.erased_ids import ErasedRange
from project_memory.maintenance.own_files import FilesInReach, holding
from project_memory.maintenance.selection import Selection
from project_memory.maintenance.unfinished import Unfinished
from project_memory.model.drafts import Draft
from project_memory.model.errors import Damaged, Failure, Unknown
from project_memory.model.text import counted, fold, words
from project_memory.recall.english import STOP_WORDS
from project_memory.store import removed
from project_memory.store.connection import explain, is_busy
from project_memory.store.location import Location
from project_memory.store.memory import Memory
from project_memory.store.questions.undoing import write_named
from project_memory.store.snapshot import Snapshot
from project_memory.writing import acts
from project_memory.writing.caller import Caller
from project_memory.writing.origin import Origin
from project_memory.writing.writer import Writer

_MASK = "[erased]"
_LONGEST_WAIT_SECONDS = 300
_MOST_KEYS_PREVIEWED = 10
_FINISH_HINT = "run: erase --finish"
# The usual words of a reason for erasing. They give nothing away, so they stay even if the erased text has them.
_HARMLESS_WORDS = {
    "secret", "secrets", "password", "token", "key", "private", "personal", "data", "leak", "leaked", "wrong",
    "mistake", "request", "customer", "name", "address", "erase", "erased", "remove", "delete", "test", "old", "note",
    "decision",
}  # fmt: skip


@dataclass
class Erased:
    """What an erasure did."""

    records: int = 0
    write: str | None = None  # The write of its tombstones, if there was anything left to erase.
    backups: list[str] = field(default_factory=list)  # The paths of the backups that the erasure was applied to.
    deleted: list[str] = field(default_factory=list)  # The paths of the files that were deleted.
    kept: list[str] = field(default_factory=list)  # The user's own files, in which the content was not found.
    warnings: list[str] = field(default_factory=list)


def preview(memory: Memory, request: Request) -> Selection:
    """Return what an erasure would remove. The caller must end the read with `memory.release()`."""
    memory.db.execute("PRAGMA query_only = OFF")  # For the selection's temporary table.
    selection = Selection(memory.snapshot())
    choose(selection, request)
    selection.complete()  # Adds what belongs to the chosen records, such as their facts and links.
    return selection


def act_of_erasing(selection: Selection, request: Request) -> acts.Act:
    """Return the act for a person to allow. The phrase that they type covers only these records and this request.

    The request is included because it is run again on each backup, where it may match other records.
    """
    snapshot = selection.snapshot
    first_records = selection.first_records(_MOST_KEYS_PREVIEWED)
    first_keys = [snapshot.subject_of(selected.record).key for selected in first_records]
    description = f"erase {counted(selection.count(), 'record')} for good, from the memory and its backups"
    if request.everything:
        description += ": all that it holds"
    elif first_keys:
        description += f", starting with {', '.join(dict.fromkeys(first_keys))}"
    request_fields = (request.field, request.matching, request.type, request.everything)
    cuts = [(cut.first, cut.last, cut.field) for cut in selection.cuts()]
    return acts.ERASE.narrowed_to(description, [request_fields, *cuts])


def erase(
    memory: Memory,
    caller: Caller,
    request: Request,
    attribution: Draft,
    *,
    command: str = "erase",
    progress: Callable[[int, int], None] | None = None,
) -> Erased:
    """Erase what the request names, for good.

    `attribution` says who asks and why. `command` is the command line for this erasure. If an agent is refused, the
    error tells it to pass that line on to the person.
    """
    with erasure_lock(memory.location):
        earlier_erasure_failed = _was_interrupted_before_storing(memory.snapshot(), memory.location)
        result = _store_tombstones(memory, caller, request, attribution, command, progress)
        _erase_from_files(memory, request, result)
    if earlier_erasure_failed:
        result.warnings.append(
            "an earlier erasure failed before it erased anything; if it was meant for other records, repeat it"
        )
    return result


def _store_tombstones(
    memory: Memory,
    caller: Caller,
    request: Request,
    attribution: Draft,
    command: str,
    progress: Callable[[int, int], None] | None,
) -> Erased:
    """Check that a person allows the erasure, and carry it out in the memory's own rows, as one write."""
    with Writer(memory, caller, may_spill_to_disk=True) as writer:
        selection = Selection(writer.snapshot)
        try:
            choose(selection, request)
        except Unknown:
            # An unknown ref is no error after an interrupted erasure, which may have erased that very key.
            if not memory.location.has_unfinished_erasure:
                raise
        selection.complete()
        count = selection.count()
        # Only an agent needs a phrase, so only then is the exact act worked out.
        act = act_of_erasing(selection, request) if caller.agent else acts.ERASE
        acts.require_person(caller, act, attribution.quote, command)
        requester = writer.origin(attribution, act)
        why = _masked_reason(requester.why or "", selection.words(), request.matching)
        # The quote is dropped, since it would name what is being erased.
        origin = Origin(actor=requester.actor, evidence=requester.evidence, why=why, quote=None, source=None)
        _note_for_later(selection, request, writer)
        writer.progress = progress
        writer.erase(selection.cuts(), origin)
        if request.matching:
            _erase_from_state(memory, request.matching)
    return Erased(records=count, write=writer.uid if writer.created else None)


def _note_for_later(selection: Selection, request: Request, writer: Writer) -> None:
    """Note what the later steps and later imports need to know, while the content can still be read."""
    location = writer.memory.location
    # The user may have put files of their own in the memory's folders. The `holders` are those with erased content.
    holders = files_holding(selection, request, FilesInReach(location).user_files)
    if not _was_interrupted_before_storing(writer.snapshot, location):
        # An earlier erasure may have stored its tombstones, and then stopped before it deleted its own holders.
        # Take those over. If there was no such erasure, the marker lists none.
        holders += unfinished.read(location).holders
    tombstone_write_uid = writer.uid if selection.count() else ""  # An empty selection leaves no write.
    unfinished.mark(location, Unfinished(write=tombstone_write_uid, holders=tuple(holders)))
    # `removed` keeps digests of erased content, so that an import does not bring it back.
    if request.everything:  # The memory starts afresh, so imports need no longer leave anything out.
        removed.forget(location)
    else:
        removed.add(location, digests(Content(selection)))


def files_holding(selection: Selection, request: Request, paths: list[str]) -> list[str]:
    """Return those of the paths whose files hold something that is to be erased."""
    if not paths:
        return []
    sought = texts(Content(selection))
    if request.matching:
        sought.add(request.matching)
    return holding(paths, sought)


def erasure_lock(location: Location) -> AbstractContextManager[None]:
    """Return a lock that makes erasures and restores wait for each other, since they work on the same files."""
    return exclusive(location, "erasure", _LONGEST_WAIT_SECONDS)


def finish(memory: Memory) -> Erased:
    """Complete an erasure whose tombstones are stored. It erases nothing new, so it needs no person."""
    location = memory.location
    result = Erased()
    with erasure_lock(location):
        if not location.has_unfinished_erasure:
            result.warnings.append("no erasure was unfinished; if one failed, it erased nothing, so repeat it")
        stored_nothing = _was_interrupted_before_storing(memory.snapshot(), location)
        if stored_nothing:
            # No record was erased, so forget the files that were to be deleted.
            unfinished.mark(location, Unfinished())
        _erase_from_files(memory, request=None, result=result)
    if stored_nothing:
        raise Failure("the interrupted erasure had erased nothing yet, so it is all still there", "repeat it")
    return result


def _was_interrupted_before_storing(snapshot: Snapshot, location: Location) -> bool:
    """Whether an erasure was begun, and failed before its tombstones were stored."""
    uid = unfinished.read(location).write
    return bool(uid) and write_named(snapshot, uid) is None


def apply_again(writer: Writer, ranges: Iterable[ErasedRange]) -> bool:
    """Erase these ranges from the writer's memory, and return whether anything in them was still there."""
    _erase_from_copy(writer, ranges, request=None)
    return writer.created


def compact(memory: Memory) -> None:
    """Rewrite the file, so that no free page holds erased content."""
    memory.release()
    memory.db.execute("PRAGMA query_only = OFF")
    try:
        memory.db.execute("VACUUM")
    except sqlite3.OperationalError as error:
        cause = "the memory is busy" if is_busy(error) else str(error)
        raise Failure(f"the records are erased, but free pages may still hold them ({cause})", _FINISH_HINT) from None


def _masked_reason(why: str, erased_words: set[str], matching: str | None) -> str:
    """Return the reason for an erasure, with the words of the erased content masked."""
    if matching:
        with_any_spacing = r"\s+".join(re.escape(word) for word in matching.split())
        why = re.sub(with_any_spacing, _MASK, why, flags=re.IGNORECASE)
    revealing = erased_words - STOP_WORDS - _HARMLESS_WORDS

    def mask_if_revealing(match: re.Match[str]) -> str:
        return _MASK if revealing.intersection(words(match.group())) else match.group()

    return re.sub(r"\S+", mask_if_revealing, why)


def _erase_from_state(memory: Memory, text: str) -> None:
    """Remove each value of local state that holds the text.

    The setting `redact.patterns` has one pattern on each line. It loses only the lines that hold the text.
    """
    needle = fold(text)
    # The area "index" holds only the search index's bookkeeping, such as its version.
    for area, name, value in memory.db.execute("SELECT area, name, value FROM state WHERE area != 'index'").fetchall():
        lines = value.splitlines()
        clean_lines = [line for line in lines if needle not in fold(line)]
        is_in_path = os.sep in name and needle in fold(name)  # Some names are paths, such as those of logged backups.
        if area == "setting" and name == "redact.patterns":
            memory.state.put(area, name, "\n".join(clean_lines))
        elif clean_lines != lines or is_in_path:
            memory.state.remove(area, name)


def _erase_from_files(memory: Memory, request: Request | None, result: Erased) -> None:
    """Do the steps that follow the tombstones: compact the memory, and erase from or delete the files beside it.

    With a request, a backup also loses the matching records that only it has. What was done is added to `result`.
    """
    location = memory.location
    erased_ids.add_erasures_of(memory.snapshot(), location)  # Lists the ids outside the database, to survive a restore.
    compact(memory)
    sync_skill_files(memory)  # The files of generated skills may repeat erased text.
    ranges = erased_ids.read(location)
    files = FilesInReach(location)
    holders = [path for path in files.user_files if path in unfinished.read(location).holders]
    result.kept = [path for path in files.user_files if path not in holders]
    for path in holders:
        remove_file(path)
        result.deleted.append(path)
    for path in files.program_files:
        if not os.path.lexists(path):  # A backup's journal disappears when that backup is opened.
            continue
        if copies.is_backup(path):
            is_now_clean = _erase_from_backup(path, location, ranges, request)
            if is_now_clean:
                result.backups.append(path)
                continue
        remove_file(path)  # It is not a backup, or it is one that could not be changed.
        if not copies.is_scratch(location, path):  # Scratch files are deleted without being reported.
            result.deleted.append(path)
    location.mark_erasure_finished()


def _erase_from_backup(path: str, original: Location, ranges: list[ErasedRange], request: Request | None) -> bool:
    """Apply the erasure to the backup at `path`. Return False if that file is damaged or cannot be changed.

    `original` is the location of the memory from which the backup was made.
    """
    location = Location(path, reason="a backup")
    modified = os.path.getmtime(path)
    try:
        with Memory(location) as backup:
            if backup.write_refusal:  # The backup is read-only, for example because a newer release made it.
                return False
            with Writer(backup, Caller(location), may_spill_to_disk=True) as writer:
                _erase_from_copy(writer, ranges, request)
            # The request may have erased records that only this backup has, so add their ids to the memory's list.
            erased_ids.add_erasures_of(backup.snapshot(), original)
            compact(backup)
    except Damaged:
        return False
    except sqlite3.Error as error:
        failure = explain(error, path)
        if isinstance(failure, Damaged):
            return False
        raise Failure(f"the erasure is not finished: {failure.message} ({path})", _FINISH_HINT) from None
    finally:
        shutil.rmtree(location.folder, ignore_errors=True)  # Opening the backup may have made a folder beside it.
    os.utime(path, (modified, modified))  # Keep the file's date, by which backups are ordered.
    return True


def _erase_from_copy(writer: Writer, ranges: Iterable[ErasedRange], request: Request | None) -> None:
    """Erase the ranges from another copy of the memory, and also what the request matches in that copy."""
    selection = Selection(writer.snapshot)
    for cut in erased_ids.cuts_for(writer.snapshot, ranges):
        selection.add_cut(cut)
    if request and not request.ref:  # In another copy, a ref may name another record.
        if request.matching:
            _erase_from_state(writer.memory, request.matching)
        names_unknown_type = request.type and not writer.snapshot.terms.find(request.type)
        if not names_unknown_type:
            choose(selection, request)
    selection.complete()
    if selection.count():
        attribution = Draft("erase", why="erased in another copy of this memory")
        writer.erase(selection.cuts(), writer.origin(attribution))
