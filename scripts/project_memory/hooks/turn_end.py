"""When a turn or a session ends, starts the scan of its transcript and any backup that is due.

Often nothing has changed since the last call, so the modules that do the work are imported only when something has.
"""

from __future__ import annotations

import os
import time

from project_memory import hosts
from project_memory.files import read_bytes
from project_memory.hooks.hook_run import HookRun
from project_memory.hosts import events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.store.memory import Memory

# Two scratch files say how things stood the last time that this hook did its work. They are read without `Scratch`,
# so that a run with nothing to do need not import it.
_LAST_TURN_FILE = "last-turn"  # One line for the transcript's state, and one for the memory's.
_LAST_HEAD_LOG_FILE = "last-move"  # The path and size of Git's log of HEAD, which grows with each commit or switch.
_SECONDS_AN_HOUR = 3600


def start_background_work(hook: HookRun) -> None:
    if not hook.is_writable:
        return
    if hook.event.kind == events.TURN_END:
        _update_branch_labels(hook)
    else:  # The session is ending, or its context is being compacted.
        from project_memory.hooks.stopping import note_stopped_work

        note_stopped_work(hook)
    transcript = hook.event.transcript
    size = hosts.transcript_size(transcript)
    transcript_state = f"{transcript!a} {size}\n".encode()  # `!a` escapes line breaks and undecodable bytes.
    # A backup can fall due while nothing changes, so the hour is part of the memory's state.
    hour = time.time() // _SECONDS_AN_HOUR
    memory_state = f"{os.stat(hook.location.path).st_mtime_ns} {hour}".encode()
    last_state = _read_scratch_file(hook, _LAST_TURN_FILE)
    if last_state == transcript_state + memory_state:
        return
    from project_memory.hooks.background import detach
    from project_memory.learning.capture import agenda
    from project_memory.sessions.scratch import Scratch
    from project_memory.store.sharing import has_pending

    scratch = Scratch(hook.location)
    has_transcript_changed = not last_state.startswith(transcript_state)  # This compares only the first line.
    has_new_lines = size > 0 and has_transcript_changed
    memory = _open_unless_busy(hook)
    if memory is None:
        if has_new_lines:
            agenda.note_unread(scratch, transcript)  # The next turn or session will scan it.
        return
    if has_new_lines and memory.settings.flag("capture"):
        agenda.note_unread(scratch, transcript)  # If the scan below is killed, a later one will find the note.
        detach(hook.location, ["learn", "scan", "--automatic", "--transcript", transcript])
    if memory.is_sharing and has_pending(memory.db):  # Some writes are still to be published to the team.
        detach(hook.location, ["sync", "--automatic"])
    if memory.is_backup_due():
        detach(hook.location, ["backup", "--automatic"])
    scratch.write(_LAST_TURN_FILE, transcript_state + memory_state)


def _update_branch_labels(hook: HookRun) -> None:
    """After a commit or a switch of branch, find out again which branches are merged.

    The prompt hook shows labels such as "from unmerged branch X". It must not start Git, so they are updated here.
    """
    checkout = hook.location.checkout
    if checkout is None:
        return
    head_log = os.path.join(checkout.git_dir, "logs", "HEAD")
    if not os.path.exists(head_log):
        return
    log_state = f"{head_log!a} {os.path.getsize(head_log)}".encode()
    if _read_scratch_file(hook, _LAST_HEAD_LOG_FILE) == log_state:
        return
    from project_memory.branches.labels import Branches
    from project_memory.sessions.scratch import Scratch

    if memory := _open_unless_busy(hook):
        Branches(memory).catch_up()
        Scratch(hook.location).write(_LAST_HEAD_LOG_FILE, log_state)


def _read_scratch_file(hook: HookRun, name: str) -> bytes:
    return read_bytes(os.path.join(hook.location.folder, "scratch", name))


def _open_unless_busy(hook: HookRun) -> Memory | None:
    import sqlite3

    from project_memory.store.connection import is_busy

    try:
        return hook.open()
    except sqlite3.OperationalError as error:
        if is_busy(error):
            return None
        raise
