"""What the hooks do for a team's memory. If nothing has changed, they only check a few files and never start Git."""

from __future__ import annotations

import os

from project_memory import invocation
from project_memory.hooks.hook_run import HookRun, note_failure
from project_memory.model import times
from project_memory.sessions.switch import is_project_hook
from project_memory.store import sharing
from project_memory.store.memory import Memory
from project_memory.team.folder import FOLDER, team_folder

_JOB = "the team's sync"  # The name under which a failure is reported.


def join_or_invite(hook: HookRun) -> str:
    """Deal with a clone that has a team's files but no memory of its own yet.

    If the hook comes from the project's committed settings, the person has agreed to trust the project, so the memory
    is built now. Otherwise, return text that tells the agent how a person can join. Return "" if there is nothing to
    tell.
    """
    location = hook.location
    if location.exists:
        return ""
    folder = team_folder(location)
    if folder is None or not folder.exists:
        return ""
    if location.newest_backup():
        # This clone has lost its memory. A new one would lack the private records, so the brief offers a restore.
        return ""
    if is_project_hook() and os.access(location.project or "", os.W_OK):
        from project_memory.team.membership import start_unattended

        start_unattended(location)
        return ""
    return f"# Project memory\n{_how_to_join()}"


def _how_to_join() -> str:
    return (
        f"This repository has a team's memory in {FOLDER}/, which has not been read. If the person trusts the "
        "repository and wants to join, ask for their name and key, and run: "
        f"{invocation.command()} init --name NAME --key person:KEY --quote THEIR_WORDS"
    )


def catch_up(memory: Memory) -> None:
    """Publish this copy's new records and take in the team's. A failure is noted, and does not stop the brief."""
    folder = team_folder(memory.location)
    if folder is None or memory.write_refusal:
        return
    if not memory.is_sharing:
        has_never_shared = not sharing.has_files(memory.db)
        if folder.exists and has_never_shared:
            memory.notices.append(_how_to_join())
        return
    try:
        if _is_sync_due(memory, folder.stamp()):
            _sync(memory)
    except Exception as error:
        note_failure(memory.location, _JOB, error)


def _is_sync_due(memory: Memory, stamp: str) -> bool:
    """Whether a sync has work to do. `stamp` sums up the present state of the team's folder."""
    state = memory.state.all(sharing.TEAM)
    has_folder_changed = state.get(sharing.STAMP) != stamp
    # A team file that is dated in the future has to wait. `retry_at` is when such a file can be taken in.
    retry_at = int(state.get(sharing.RETRY_AT) or times.NEVER)
    is_retry_due = retry_at <= times.now()
    return has_folder_changed or is_retry_due or sharing.has_pending(memory.db)


def _sync(memory: Memory) -> None:
    """Sync now if that is quick and the memory is not busy, or else in the background."""
    # These are imported here, since most sessions start with no sync to do.
    import sqlite3

    from project_memory.hooks.background import detach
    from project_memory.store.connection import is_busy
    from project_memory.team.syncing import TooLong, sync

    try:
        sync(memory, quick=True)
    except (TooLong, sqlite3.OperationalError) as error:
        if not (isinstance(error, TooLong) or is_busy(error)):
            raise
        detach(memory.location, ["sync", "--automatic"])
        memory.notices.append(
            "the team's newest records are being taken in the background, so this brief lacks them; "
            "read it again shortly with: brief"
        )


def note_news_told(memory: Memory) -> None:
    """Clear the list of the team's new writes, now that the brief has shown them. If the memory is busy, keep it."""
    import sqlite3

    if not memory.is_sharing or not memory.state.get(sharing.TEAM, sharing.NEWS):
        return
    try:
        with memory.transaction():
            memory.state.remove(sharing.TEAM, sharing.NEWS)
    except sqlite3.OperationalError:
        return
