"""Checks an installation, and says how to fix each thing that is wrong."""

from __future__ import annotations

import glob
import os
import sqlite3
import stat
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from project_memory import VERSION, invocation
from project_memory.brief.briefing import make_brief
from project_memory.model.errors import Damaged, Failure, MemoryGone, NoMemory
from project_memory.model.text import counted
from project_memory.model.times import Zone
from project_memory.sessions.scratch import Scratch
from project_memory.sessions.switch import OFF_SWITCH, is_switched_off
from project_memory.setup.check import Check
from project_memory.setup.hook_checks import check_hooks
from project_memory.store import clock, migrations
from project_memory.store.connection import check_fts5, scalar
from project_memory.store.location import Location
from project_memory.store.memory import Memory, as_failure
from project_memory.team.folder import has_team_folder

# How the names of file sync services' folders start, in lower case.
_SYNCED_FOLDERS = (
    "dropbox", "onedrive", "google drive", "googledrive", "my drive", "mobile documents", "cloudstorage", "nextcloud",
)  # fmt: skip
_GROUP_AND_OTHERS_PERMISSIONS = stat.S_IRWXG | stat.S_IRWXO


def examine(location: Location, open_memory: Callable[[], Memory]) -> list[Check]:
    """Run every check. The memory is opened here, by `open_memory`, so that a failure to open it can be reported."""
    return [
        _check_versions(),
        *_check_memory(location, open_memory),
        *_check_folder(location),
        *_check_conflicted_copies(location),
        *check_hooks(location),
        *_past_failures(location),
    ]


def _check_versions() -> Check:
    python_version = sys.version.partition(" ")[0]
    versions = f"project-memory {VERSION}, Python {python_version}, SQLite {sqlite3.sqlite_version}"
    try:
        check_fts5()
    except Failure as failure:
        return Check("versions", "fail", f"{versions}: {failure.message}", failure.hint)
    return Check("versions", "ok", f"{versions} with FTS5")


def _check_memory(location: Location, open_memory: Callable[[], Memory]) -> Iterator[Check]:
    try:
        memory = open_memory()
        write_count = memory.snapshot().write_count()
        _raise_if_damaged(memory)
    except (Failure, sqlite3.Error) as error:
        failure = as_failure(error, location)
        was_never_started = isinstance(failure, NoMemory) and not isinstance(failure, MemoryGone)
        status = "warn" if was_never_started else "fail"
        yield Check("memory", status, f"{failure.message} ({location.reason})", failure.hint)
        return
    size = f"{counted(write_count, 'write')}, {os.path.getsize(location.path):,} bytes"
    file_format = migrations.file_format(memory.db)
    # `location.reason` says why this file was chosen as the memory.
    yield Check("memory", "ok", f"{location.path} ({location.reason}); format {file_format}, {size}")
    yield from _warnings_about(memory, location)
    yield from _check_brief(memory)
    memory.release()


def _warnings_about(memory: Memory, location: Location) -> Iterator[Check]:
    """Yield a warning for each lesser problem of a memory that opens, such as a wrong clock or an invalid setting."""
    if memory.write_refusal:  # This is the error with which any write would be refused.
        yield Check("format", "warn", memory.write_refusal.message, memory.write_refusal.hint)
    if misdating := clock.find_misdating(memory.db, memory.zone):
        yield Check("clock", "warn", misdating.problem, misdating.fix)
    for notice in memory.notices:
        if notice != str(memory.write_refusal):  # The refusal was reported above.
            yield Check("settings", "warn", notice)
    if not memory.settings.flag("enabled") or is_switched_off():
        yield Check("switch", "warn", "the hooks are switched off", f"config enabled true, and unset {OFF_SWITCH}")
    if not memory.is_sharing and has_team_folder(location):
        problem = "sharing is off, so nothing is published, and the team's records and erasures do not arrive"
        yield Check("sharing", "warn", problem, "to take part: sync")
    # Background work leaves its warnings in the area "doctor" of local state.
    for name, warning in memory.state.all("doctor").items():
        yield Check(name, "warn", warning)


def _raise_if_damaged(memory: Memory) -> None:
    verdict = scalar(memory.db, "PRAGMA quick_check(1)")  # Gives "ok", or the first problem in the file.
    if verdict != "ok":
        raise Damaged(f"{memory.location.path} is damaged ({' '.join(verdict.split())}), and was left as it is")


def _check_brief(memory: Memory) -> Iterator[Check]:
    try:
        make_brief(memory, memory.snapshot())
    except Exception as error:  # Catch everything, since a failed brief tells people to ask `doctor` why.
        failure = as_failure(error, memory.location)
        yield Check("brief", "fail", f"the brief cannot be made: {failure.message}", failure.hint or "verify --repair")


def _check_folder(location: Location) -> Iterator[Check]:
    """Check the memory's place on disk: file syncing, permissions, and any trace of an interrupted erasure."""
    if any(part.lower().startswith(_SYNCED_FOLDERS) for part in Path(location.path).parts):
        fix = "move the project, or set MEMORY_DB to a local path, and carry the memory with 'export' and 'import'"
        yield Check("folder", "warn", "the memory is in a synced folder, where syncing can damage it", fix)
    if not location.exists:
        return
    folder = os.path.dirname(location.path)
    if not os.access(folder, os.W_OK):
        yield Check("folder", "warn", "the memory can only be read", f"allow writing to {folder}")
    if os.name != "nt" and os.stat(location.path).st_mode & _GROUP_AND_OTHERS_PERMISSIONS:
        fix = f"chmod 600 {invocation.shell_path(location.path)}"
        yield Check("folder", "warn", "other users may read the memory", fix)
    if location.has_unfinished_erasure:
        yield Check("erasure", "fail", "an erasure was interrupted", "erase --finish")


def _check_conflicted_copies(location: Location) -> Iterator[Check]:
    """Warn of the copies that a file sync service makes after a conflict, such as `memory (conflicted copy).sqlite`."""
    memory_file = Path(location.path)
    if location.project:  # The memory is in a `.memory` folder.
        pattern = f"{memory_file.stem}?*{memory_file.suffix}"  # Any longer name, such as `memory 2.sqlite`.
    else:  # Outside a `.memory` folder, similar names may be other memories, so the name must say "conflict".
        pattern = f"{glob.escape(memory_file.stem)}*[cC]onflict*"
    for copy in sorted(memory_file.parent.glob(pattern)):
        detail = f"{copy} looks like a conflicted copy, and what was recorded in it is not in the memory"
        fix = f"see what it holds with: changes --db {invocation.shell_path(str(copy))}; record what is missing"
        yield Check("folder", "warn", detail, fix)


def _past_failures(location: Location) -> Iterator[Check]:
    """Report the failures that hooks and background jobs have noted."""
    for failure in Scratch(location).failures():
        when = f"{failure['count']} times, last on {Zone().short(failure['at'])}"
        detail = f"{failure['job']} failed {when}: {failure['cause']}"
        yield Check("failure", "warn", detail, "fix that, then: doctor --clear")
