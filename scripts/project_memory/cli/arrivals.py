"""Says when a read may be out of date, because the team's files have arrived and have not been taken in."""

from __future__ import annotations

from project_memory.cli.call import Call
from project_memory.model.errors import Failure
from project_memory.model.text import counted
from project_memory.store import sharing
from project_memory.store.memory import Memory
from project_memory.team.folder import team_folder


def note_arrivals(call: Call, memory: Memory) -> None:
    """Add a notice to the call if the default branch has team files that this memory has not taken in."""
    folder = team_folder(memory.location)
    if folder is None:
        return
    # The stamp changes when the default branch moves or the folder's files do. Only then is it worth starting Git.
    stamp_at_last_sync = memory.state.get(sharing.TEAM, sharing.STAMP)
    if stamp_at_last_sync == folder.stamp():
        return
    from project_memory.team.repository import Repository  # Imported here because most reads never get this far.

    try:
        files_on_default_branch = Repository(folder).merged_names
        new_files = files_on_default_branch - sharing.file_names(memory.db)
    except Failure as failure:
        call.notices.append(f"the team's newest files could not be looked for: {failure.message}")
        return
    if new_files:
        call.notices.append(f"this answer lacks {counted(len(new_files), 'file')} from the team; to take all in: sync")
