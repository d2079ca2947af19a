"""Where work stopped: the recent handoffs, and what is known of a session that left none.

A handoff is an entry in which a session tells the next one where it stopped. Handoffs are grouped by "line of work",
which is the branch that is checked out. If no branch is, the line of work is the worktree.
"""

from __future__ import annotations

from project_memory.brief.items import inert
from project_memory.brief.sources import Source
from project_memory.model.durations import DAY, HOUR, MINUTE
from project_memory.model.records import Node
from project_memory.model.text import clip, counted
from project_memory.sessions.edits import Work, stopped_work
from project_memory.sessions.scratch import Scratch
from project_memory.store.questions.handoffs import handoffs_of
from project_memory.store.snapshot import Snapshot

_OLDEST_HANDOFF_SHOWN = 14 * DAY  # An older handoff is only named, in the brief's index.
_MOST_HANDOFFS = 3  # A branch can have several in force, since parallel sessions leave one each.
_MOST_FILES = 8


def recent_handoffs(source: Source) -> list[Node]:
    """The recent handoffs of the branch or worktree that is checked out, newest first."""
    snapshot = source.snapshot
    line_of_work = source.memory.location.line_of_work
    return handoffs_of(snapshot, line_of_work, limit=_MOST_HANDOFFS, since=snapshot.as_of - _OLDEST_HANDOFF_SHOWN)


def age(snapshot: Snapshot, at: int) -> str:
    """Say how long ago the time `at` was, as in "3 hours ago". The snapshot's time counts as now."""
    passed = max(snapshot.as_of - at, 0)
    if passed >= 2 * DAY:
        return f"{counted(passed // DAY, 'day')} ago"
    if passed >= HOUR:
        return f"{counted(passed // HOUR, 'hour')} ago"
    return f"{counted(passed // MINUTE, 'minute')} ago"


def work_without_a_handoff(source: Source) -> str | None:
    """A line on the last session that edited files and then stopped with no handoff."""
    snapshot = source.snapshot
    if snapshot.is_dated:  # With --as-of or --known-at the brief is about another time, but the edits are current.
        return None
    for work in stopped_work(Scratch(source.memory.location)):
        assert work.stopped_at is not None
        if files := _files_not_handed_off(snapshot, work, work.stopped_at):
            where = f" on {clip(work.line_of_work, 60)}" if work.line_of_work else ""
            listed = ", ".join(clip(path, 80) for path in files[:_MOST_FILES])
            if len(files) > _MOST_FILES:
                listed += f" and {len(files) - _MOST_FILES} more"
            when = age(snapshot, work.stopped_at)
            line = f"- A session{where} stopped {when} with no handoff, after editing: {listed}"
            return inert(line)  # Escapes any tags in the names of the files and the branch.
    return None


def _files_not_handed_off(snapshot: Snapshot, work: Work, stopped_at: int) -> list[str]:
    """The files that a session edited and that no handoff covers, the last edited first.

    A handoff covers the edits that were made before it. But a handoff from a parallel session, written before this
    session stopped, covers none of them.
    """
    covered_until = 0
    for handoff in handoffs_of(snapshot, work.line_of_work, limit=_MOST_HANDOFFS):
        write = snapshot.write_of(handoff.id)
        is_from_another_session = write.session not in (None, work.session)
        was_written_after_the_stop = write.recorded_at > stopped_at
        if not is_from_another_session or was_written_after_the_stop:
            covered_until = max(covered_until, write.recorded_at)
    last_first = sorted(work.last_edits, key=lambda path: work.last_edits[path], reverse=True)
    return [path for path in last_first if work.last_edits[path] > covered_until]
