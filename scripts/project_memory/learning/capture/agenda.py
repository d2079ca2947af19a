"""Lists the transcripts that wait to be scanned or reflected on, in a form that a hook can check quickly.

While a transcript waits for a scan, a scratch file holds its path. A transcript waits for reflection if it has
"material": steps that are worth reflecting on.

Each transcript has a bookmark, which says how far it has been read. In this module, `key` is the key of a bookmark.
"""

from __future__ import annotations

import os

from project_memory.model import times
from project_memory.model.durations import DAY
from project_memory.sessions.scratch import Scratch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.store.memory import Memory

# An area of local state. For each key it holds "OFFSET TIME": where in the transcript the last material is, and when
# the transcript was written.
_MATERIAL = "material"
_OLDEST_MATERIAL = 7 * DAY  # A transcript that was written longer ago no longer waits for reflection.


def note_unread(scratch: Scratch, transcript: str) -> None:
    """Note that a transcript needs a scan. If the scan fails or is killed, the next session finds the note."""
    scratch.write(_note_name(scratch, transcript), os.fsencode(transcript))


def note_read(scratch: Scratch, transcript: str) -> None:
    scratch.remove(_note_name(scratch, transcript))


def unread(scratch: Scratch) -> list[str]:
    paths = [scratch.read(name) for name in scratch.names(".unread")]
    return [os.fsdecode(path) for path in paths if path]


def _note_name(scratch: Scratch, transcript: str) -> str:
    # `scratch.name` makes a name from the first characters of a text, and a checksum. Transcripts' paths all start
    # alike, so the path is reversed to put the part that differs first.
    return scratch.name(transcript[::-1], "unread")


def note_material(memory: Memory, key: str, *, offset: int, written_at: int) -> None:
    memory.state.put(_MATERIAL, key, f"{offset} {written_at}")


def forget_material(memory: Memory, key: str) -> None:
    memory.state.remove(_MATERIAL, key)


def material(memory: Memory) -> dict[str, int]:
    """The offset of the last material in each recent transcript, by its bookmark's key, newest first."""
    recent = []
    for key, note in memory.state.all(_MATERIAL).items():
        offset, written_at = map(int, note.split())
        if times.age(written_at) < _OLDEST_MATERIAL:
            recent.append((written_at, key, offset))
    return {key: offset for _, key, offset in sorted(recent, reverse=True)}
