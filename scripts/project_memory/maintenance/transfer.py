"""Imports an export without letting it bring back anything that was erased."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from project_memory.maintenance import erase, erased_ids
from project_memory.maintenance.merging import merge_writes
from project_memory.model import times
from project_memory.model.decoding import TextFile
from project_memory.model.errors import Refused
from project_memory.model.text import counted, shell_word
from project_memory.store import clock, merges, sharing
from project_memory.store.location import Location
from project_memory.store.memory import Memory
from project_memory.store.questions import merging
from project_memory.store.questions.conflicts import conflicts
from project_memory.sync.originals import Original, Originals
from project_memory.sync.replay import Diverged, Replay
from project_memory.writing import acts
from project_memory.writing.caller import Caller
from project_memory.writing.start import NewMemory
from project_memory.writing.writer import Writer


class Imported(NamedTuple):
    """How many of an export's records were new, and how many were there already."""

    added: int
    repeated: int
    warnings: list[str]


def import_export(
    caller: Caller,
    file: TextFile,
    *,
    quote: str | None = None,
    dry_run: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Imported:
    """Add an export to the caller's memory, or start a memory from it.

    An agent needs a person for this, since the authors and evidence that the export names are taken on trust.
    """
    if caller.agent and not dry_run:
        acts.require_person(caller, _act_of_importing(caller, file), quote, f"import {shell_word(file.path)}")
    location = caller.location
    try:
        imported, has_erased = _append_export(location, file, dry_run=dry_run, progress=progress)
    except Diverged:
        imported, has_erased = _merge_export(location, file.for_another_pass(), dry_run=dry_run, progress=progress)
    if has_erased and not dry_run:
        with Memory(location) as memory:
            erase.finish(memory)
    if has_erased:
        imported.warnings.append("what was erased in either copy is now erased here")
    return imported


def _append_export(
    location: Location, file: TextFile, *, dry_run: bool, progress: Callable[[int, int], None] | None
) -> tuple[Imported, bool]:
    """Append the export's writes that follow this copy's last one. Return the result, and whether anything was erased.

    Raise `Diverged` if the export does not simply continue this copy's history.
    """
    destination = Memory(location) if location.exists else NewMemory(location, dry_run=dry_run)
    with destination as memory, Writer(memory, Caller(location), dry_run=dry_run) as writer:
        copier = writer.copier()
        replay = Replay(copier, file)
        replay.run(progress)
        # The export may have brought back what this copy once erased. It may also have tombstones of its own.
        has_erased_again = erase.apply_again(writer, erased_ids.read(location))
        has_erased = has_erased_again or copier.erases
        if has_erased and not dry_run:
            location.mark_erasure_unfinished()  # `import_export` finishes the erasure after the commit.
    return Imported(replay.added, replay.repeated, list(writer.warnings)), has_erased


def _merge_export(
    location: Location, file: TextFile, *, dry_run: bool, progress: Callable[[int, int], None] | None
) -> tuple[Imported, bool]:
    """Merge an export that has diverged from this copy. Return the result, and whether anything was erased.

    The export is first loaded into a temporary memory, `other`, and is checked on the way in. The writes that this copy
    lacks are then read from `other`, and merged.
    """
    # `dry_run=True` makes `NewMemory` discard its file at the end, so `other` never replaces the memory at `location`.
    with Memory(location) as memory, NewMemory(location, dry_run=True) as other:
        other.settings = memory.settings  # Secrets must be masked by this copy's rules.
        with Writer(other, Caller(other.location)) as writer:
            replay = Replay(writer.copier(), file)
            replay.run(progress)
        warnings = list(writer.warnings)
        with memory.transaction() as transaction:
            transaction.keep = not dry_run  # A dry run is rolled back.
            writes = _writes_lacking(memory, other, warnings)
            added = sum(len(write.lines) for write in writes)
            has_erased = False
            if writes:
                has_erased = merge_writes(memory, writes, spare_private=False)
            for uid in sharing.marked(other.db, sharing.PRIVATE):  # What was private there stays private here.
                sharing.mark(memory.db, uid, sharing.PRIVATE)
            if count := len(conflicts(memory.snapshot())):
                warnings.append(f"the merged memory has {counted(count, 'conflict')}; see: review")
            if has_erased and not dry_run:
                location.mark_erasure_unfinished()
    records_in_export = replay.added  # `other` was empty, so the replay added every record.
    return Imported(added=added, repeated=records_in_export - added, warnings=warnings), has_erased


def _writes_lacking(memory: Memory, other: Memory, warnings: list[str]) -> list[Original]:
    """Return the other copy's records that this one lacks, as writes.

    A write that is dated ahead of the clock is held back, and so is any write that points at a held one. For each held
    write, a line is added to `warnings`.
    """
    reader = Originals(other.snapshot())
    latest_allowed_date = times.now() + clock.TOLERANCE
    lacking = []
    held_uids: set[str] = set()
    has_common_write = False
    for write in merging.writes_from(other.db, first=0):
        stored = merging.write_with_uid(memory.db, write.uid)
        has_common_write = has_common_write or stored is not None
        if stored and not merges.has_note(memory.db, stored.id, merges.PARTIAL):
            continue  # This copy has the whole write.
        (original,) = reader.of_writes([write])
        if stored:  # This copy has a part of the write, so keep only the other records.
            for id in merging.record_ids(memory.db, stored.id, stored.last):
                place_in_write = id - stored.id
                original.lines.pop(place_in_write, None)
        needs_a_held_write = not held_uids.isdisjoint(original.writes_pointed_at())
        if write.date > latest_allowed_date or needs_a_held_write:
            held_uids.add(write.uid)
            warnings.append(
                f"the write {write.uid} is held back: it, or one that it needs, is dated ahead of the clock"
            )
        elif original.lines:
            lacking.append(original)
    if not has_common_write:
        raise Refused(
            "these are two different memories, with no write in common, so nothing was changed",
            "import it elsewhere with --db",
        )
    return lacking


def _act_of_importing(caller: Caller, file: TextFile) -> acts.Act:
    """Return the act that a person must allow. A dry run of the import supplies its description.

    The phrase that the person types is made from the file's content, so it allows the import of no other file.
    """
    trial = import_export(caller, file.for_another_pass(), dry_run=True)
    preview = f"add {counted(trial.added, 'record')} from {file.name}, trusting whom they name as their authors"
    return acts.IMPORT_EXPORT.narrowed_to("; ".join([preview, *trial.warnings]), file.for_another_pass().lines())
