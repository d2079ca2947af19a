"""Notes which files each session has edited. If a session leaves no handoff, the next brief names those files."""

from __future__ import annotations

import json
import os

from project_memory.model import times
from project_memory.model.durations import HOUR
from project_memory.sessions.scratch import Scratch

_SUFFIX = "edits"
# A session that is killed runs no hook, so a session that has edited nothing for this long counts as ended.
_LONGEST_PAUSE = HOUR
_SESSIONS_READ = 5  # `stopped_work` reads the logs of only this many sessions.


class Work:
    """One session's edits. `last_edits` has the time of the last edit of each file, by its path in the project."""

    def __init__(self) -> None:
        self.session = ""
        self.line_of_work: str | None = None  # The branch or worktree, as in `Location.line_of_work`.
        self.last_edits: dict[str, int] = {}
        self.stopped_at: int | None = None  # When the session ended or was compacted. None if it is still at work.


def note_edits(scratch: Scratch, session: str, paths: list[str]) -> None:
    """Note that the session edited the files at these absolute paths. Files outside the project are left out."""
    location = scratch.location
    root = location.checkout.root if location.checkout else location.project
    if not (session and root):
        return
    root_prefix = os.path.join(root, "")  # The root with a separator at its end.
    files = []
    for path in map(os.path.realpath, paths):
        if path.startswith(root_prefix):
            files.append(path.removeprefix(root_prefix).replace(os.sep, "/"))
    if files:
        _append(scratch, session, files)


def has_edits(scratch: Scratch, session: str) -> bool:
    return bool(scratch.read(scratch.name(session, _SUFFIX)))


def note_stop(scratch: Scratch, session: str) -> None:
    """Note that the session has ended, or that its context is about to be compacted."""
    if has_edits(scratch, session):
        _append(scratch, session, files=[])


def _append(scratch: Scratch, session: str, files: list[str]) -> None:
    """Add a line to the session's log of edits. A line with no files means that the session stopped."""
    line = {"session": session, "at": times.now(), "line_of_work": scratch.location.line_of_work, "files": files}
    scratch.write(scratch.name(session, _SUFFIX), json.dumps(line).encode() + b"\n", append=True)


def stopped_work(scratch: Scratch) -> list[Work]:
    """The work of the latest sessions that have stopped, newest first."""
    latest_work = [_read(scratch, name) for name in scratch.newest(f".{_SUFFIX}", _SESSIONS_READ)]
    return [work for work in latest_work if work.stopped_at]


def _read(scratch: Scratch, name: str) -> Work:
    """Sum up one session's log of edits."""
    work = Work()
    for line in scratch.lines(name):
        try:
            at = int(line["at"])
            files = [str(path) for path in line["files"]]
            work.session = str(line["session"])
            if files:
                work.line_of_work = None if line["line_of_work"] is None else str(line["line_of_work"])
        except (LookupError, TypeError, ValueError, OverflowError):  # The line is damaged.
            continue
        if not times.is_instant(at):
            continue
        work.last_edits.update(dict.fromkeys(files, at))
        has_stopped = not files or times.age(at) > _LONGEST_PAUSE
        work.stopped_at = at if has_stopped else None  # The last line of the log decides.
    return work
