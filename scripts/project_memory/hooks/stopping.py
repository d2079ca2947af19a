"""Notes that a session has ended or is being compacted.

If the session has edited files and left no handoff, a later brief can then say so.
"""

from __future__ import annotations

import os

from project_memory import hosts
from project_memory.hooks.hook_run import HookRun
from project_memory.hosts import transcript
from project_memory.hosts.events import FILE_EDIT
from project_memory.sessions import edits
from project_memory.sessions.scratch import AgentContext, Scratch

_LARGEST_TRANSCRIPT = 8 * 1024 * 1024  # Bytes. A host gives the hook at a session's end only a few seconds.


def note_stopped_work(hook: HookRun) -> None:
    event = hook.event
    scratch = Scratch(hook.location)
    # The hook for tool calls notes each edit. Where that hook is not wired, the edits are found in the transcript.
    if not edits.has_edits(scratch, event.session):
        paths = [os.path.join(event.cwd, path) for path in _files_edited(event.transcript)]
        if paths and hook.open().settings.flag("capture"):
            edits.note_edits(scratch, event.session, paths)
    edits.note_stop(scratch, event.session)
    # Some hosts start no new session after a compaction. Note that the brief is lost, so that it is given again.
    if event.needs_brief_again and not event.subagent:
        AgentContext(scratch, event.session).note_brief_lost()


def _files_edited(transcript_path: str) -> list[str]:
    """The files that a transcript shows were edited, leaving out the edits that failed."""
    if not 0 < hosts.transcript_size(transcript_path) <= _LARGEST_TRANSCRIPT:  # A missing transcript has the size 0.
        return []
    paths_by_call: dict[str, list[str]] = {}
    for item in hosts.open_transcript(transcript_path):
        if item.call and item.call.kind == FILE_EDIT:
            paths_by_call.setdefault(item.id, []).extend(item.call.paths)
        elif item.kind == transcript.RESULT and item.outcome != transcript.OK:
            paths_by_call.pop(item.id, None)
    return [path for paths in paths_by_call.values() for path in paths]
