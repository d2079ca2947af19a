"""Puts a backup in the memory's place, and sets the present file aside."""

from __future__ import annotations

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from project_memory.files import remove_file, replace_file
from project_memory.maintenance import copies, erase, erased_ids
from project_memory.model.errors import Busy, Damaged, Invalid, Refused
from project_memory.store import integrity
from project_memory.store.connection import explain
from project_memory.store.copies import copy_file, fresh_name
from project_memory.store.location import Location
from project_memory.store.memory import Memory
from project_memory.writing import acts
from project_memory.writing.caller import Caller
from project_memory.writing.writer import Writer

_BYTES_READ_AT_ONCE = 1024 * 1024


def restore(caller: Caller, backup: str, *, quote: str | None = None, command: str = "restore") -> str | None:
    """Restore the caller's memory from a backup, and return where the present file went, or None if there was none.

    The backup itself is left alone. `command` is the command line that a refusal tells an agent to give to the person.
    """
    location = caller.location
    if not os.path.isfile(backup):
        raise Invalid(f"there is no file {backup}", f"look in {location.backups} and {location.automatic_backups}")
    if location.exists and os.path.samefile(backup, location.path):
        raise Refused("that is the memory itself", "name a backup")
    if caller.agent:
        acts.require_person(caller, _act_of_restoring(backup), quote, command)
    # The backup is first copied here and checked, so that a bad one changes nothing.
    staged_path = fresh_name(location.make_folder("backups"), "restoring-") + ".partial"
    staged = Location(staged_path, location.reason)
    try:
        with erase.erasure_lock(location), _locked(location) as present:
            _stage(backup, staged, location, present)
            return _swap(location, staged.path, present)
    finally:
        remove_file(staged.path)
        # `staged.folder` is the side folder `NAME.d` that belongs to the staged file. It is not the folder `backups`.
        shutil.rmtree(staged.folder, ignore_errors=True)


def _act_of_restoring(backup: str) -> acts.Act:
    """Return the act for a person to allow. The phrase that they must type is made from the backup's content."""
    preview = f"put {backup} in the memory's place, and set aside all that was recorded since"
    with open(backup, "rb") as file:
        chunks = iter(lambda: file.read(_BYTES_READ_AT_ONCE), b"")
        return acts.RESTORE_BACKUP.narrowed_to(preview, chunks)


@contextmanager
def _locked(location: Location) -> Iterator[Memory | None]:
    """Yield the present memory under its write lock, or None if it is missing or damaged."""
    present = _open_and_lock(location) if location.exists else None
    try:
        yield present
    finally:
        if present:
            present.db.close()


def _open_and_lock(location: Location) -> Memory | None:
    """Open the memory and take its write lock. Return None if it is damaged.

    This also adds the memory's erasures to the list of erased ids, so that `_stage` can repeat them on the backup.
    """
    memory = None
    try:
        memory = Memory(location)
        memory.db.execute("PRAGMA query_only = OFF")  # A read-only connection cannot take the lock.
        memory.db.execute("BEGIN IMMEDIATE")
        erased_ids.add_erasures_of(memory.snapshot(), location)
    except (Damaged, sqlite3.DatabaseError) as error:
        if memory:
            memory.db.close()
        if _is_fault_of_the_file(error):
            return None
        raise
    return memory


def _is_fault_of_the_file(error: Exception) -> bool:
    """Whether an error shows that the file is damaged, and not that it is locked or the disk has failed."""
    if not isinstance(error, sqlite3.OperationalError):
        return True
    # Python raises OperationalError for a lock, a disk failure and a missing table or column alike. Only the wording
    # tells them apart: `sqlite_errorcode` needs Python 3.11, and is just the generic SQLITE_ERROR for a missing table.
    return "no such" in str(error)


def _stage(backup: str, staged: Location, location: Location, present: Memory | None) -> None:
    """Copy the backup to `staged`, check it there, and erase from it what has been erased since."""
    unsound = Invalid(f"{backup} is not a sound backup, so nothing was changed", "try an earlier one")
    try:
        copy_file(backup, staged.path)
        with Memory(staged) as memory:
            if memory.write_refusal:  # The error that says why this release may not write to the backup.
                raise memory.write_refusal
            if integrity.broken_references(memory.db):
                raise unsound
            with Writer(memory, Caller(staged), may_spill_to_disk=True) as writer:
                has_erased = erase.apply_again(writer, erased_ids.read(location))
            if has_erased:
                erase.compact(memory)
            if present:
                _carry_over_log_of_copies(present, memory)
    except Damaged:
        raise unsound from None
    except sqlite3.Error as error:
        failure = explain(error, backup)
        if isinstance(failure, Damaged):
            raise unsound from None
        raise failure from None


def _carry_over_log_of_copies(present: Memory, restored: Memory) -> None:
    """Copy the log of backups and exports into the restored memory, so that `erase` can still warn of those files."""
    with restored.transaction(), suppress(sqlite3.DatabaseError):  # The present file may be damaged in part.
        for area in copies.LOGGED_AREAS:
            for path, made_at in present.state.all(area).items():
                restored.state.put(area, path, made_at)


def _swap(location: Location, staged_path: str, present: Memory | None) -> str | None:
    """Put the staged file in the memory's place. Return where the old file was set aside, or None if there was none.

    The old file is linked or copied aside, and not moved, so that there is never a moment with no memory.
    """
    aside = fresh_name(location.backups, "replaced-")
    had_file = location.exists
    if had_file:
        if present is None:
            aside += ".damaged"
        elif os.name == "nt":  # Windows cannot replace an open file.
            present.db.close()
        _keep_as(location.path, aside)
    journal = location.path + "-journal"
    if os.path.exists(journal):  # If the old journal stayed, SQLite would apply it to the restored file.
        replace_file(journal, aside + "-journal")
    try:
        replace_file(staged_path, location.path)
    except PermissionError as error:
        # Put the journal back, and remove the file that was set aside.
        if os.path.exists(aside + "-journal"):
            replace_file(aside + "-journal", journal)
        remove_file(aside)
        problem = f"{location.path} cannot be replaced ({error.strerror}), so nothing was changed"
        raise Busy(problem, "close the programs that have it open, and run this again") from None
    return aside if had_file else None


def _keep_as(path: str, aside: str) -> None:
    """Make a file available as `aside` too, by a hard link if possible and otherwise by a copy.

    On Windows it is always a copy, since a link could not be removed again while a reader has the file open.
    """
    if os.name != "nt":
        with suppress(OSError):  # The file system may have no hard links.
            os.link(path, aside)
            return
    shutil.copy2(path, aside)
