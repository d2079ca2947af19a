"""Prepares the packet that a model reflects on: numbered, redacted steps from a stretch of one transcript.

A packet shows recurring errors, and those of the person's turns that no record quotes. Sometimes it also shows commands
and edits. Only its id and the positions of its steps are stored, so `rebuild` reads the transcript again when the
model's answer comes.

A transcript's `Bookmark` says how far it has been reflected on. "Material" is a step that is worth reflecting on, and
the module `agenda` notes which transcripts have some.
"""

from __future__ import annotations

import json
import os
import re
from dataclasses import dataclass, field

from project_memory import hosts
from project_memory.hosts.paths import file_of
from project_memory.hosts.transcript import PERSON, Transcript
from project_memory.learning.activity.episodes import Episodes, Fix
from project_memory.learning.activity.failures import Failure
from project_memory.learning.activity.steps import SessionStep, StepReader
from project_memory.learning.capture import agenda, bookmarks
from project_memory.learning.capture.bookmarks import Bookmark
from project_memory.learning.capture.recurring_errors import recurring_failures
from project_memory.learning.capture.scanning import redactor_for, session_of
from project_memory.learning.capture.turns import TurnJudge
from project_memory.learning.counters import LEARNING
from project_memory.learning.reflection import choosing
from project_memory.learning.reflection.choosing import Candidate
from project_memory.model.errors import Unknown
from project_memory.model.text import clip, valid_unicode
from project_memory.store.memory import Memory

_PACKET_ID = r"(?P<key>\w+)-(?P<start>\d{1,15})-(?P<end>\d{1,15})"
# The area of local state that says which steps each transcript's last packet showed. It maps a bookmark's key to JSON
# like {"PACKET_ID": [0, 4]}, where the numbers are positions in `Packet.stretch`.
_SHOWN_AREA = "packet"
# The id of the packet that was prepared last is stored under this name, in the separate area LEARNING.
LAST_PACKET = "packet"


@dataclass
class Packet:
    """The part of a transcript between the offsets `start` and `end`.

    `stretch` has all of its steps, and `shown` has those that the model is given. Each step is wrapped in a
    `Candidate`, whose `turn` is set if the step is something that the person said.
    """

    bookmark: Bookmark
    transcript: Transcript
    start: int
    end: int
    stretch: list[Candidate]
    fixes: list[Fix]
    failures: list[Failure]
    shown: list[Candidate] = field(default_factory=list)

    @property
    def id(self) -> str:
        return f"{self.bookmark.key}-{self.start}-{self.end}"

    @property
    def session(self) -> str:
        return session_of(self.transcript)

    @property
    def steps(self) -> list[SessionStep]:
        return [candidate.step for candidate in self.shown]

    @property
    def turns(self) -> list[str]:
        """All that the person said, shown or not."""
        return [candidate.step.text for candidate in self.stretch if candidate.turn]


def _read(memory: Memory, bookmark: Bookmark, start: int, end: int) -> Packet:
    """Read the steps between two offsets into a packet whose `shown` is still empty."""
    memory.release()  # End any open read, which would block other writers while the transcript is read.
    transcript = hosts.open_transcript(bookmark.path, start)
    redactor = redactor_for(memory)
    reader = StepReader(redactor, verbose=True, with_looks=True)
    episodes = Episodes()
    stretch = []
    for item in transcript:
        if item.offset >= end:
            break
        for step in reader.read([item]):
            episodes.add(step)
            turn = item if item.kind == PERSON else None
            stretch.append(Candidate(step, turn, question=redactor.redact(valid_unicode(item.question))))
    end_of_reading = min(transcript.position, end)
    return Packet(bookmark, transcript, start, end_of_reading, stretch, episodes.fixes, episodes.failures)


def prepare(memory: Memory, path: str, *, with_commands: bool = False) -> Packet:
    """Return the next packet of a transcript, and remember which steps it shows.

    `with_commands` adds the latest commands and edits. The bookmark does not move until `close`.
    """
    bookmark = bookmarks.bookmark_for(memory, path)
    packet = _read(memory, bookmark, bookmark.reflected, hosts.transcript_size(path))
    turns = choosing.turns_worth_a_look(packet.stretch, TurnJudge(memory, bookmark.key))
    if with_commands:
        # The latest commands will be shown, so the latest turns must be too. Drop the oldest until the rest fit.
        while choosing.first_left_over(turns):
            del turns[0]
    elif left_over := choosing.first_left_over(turns):
        # End the packet before the first turn that does not fit. The next packet starts there.
        # `offsets[-1]` is the position of a step's last item in the transcript: the turn, or a tool call's result.
        packet.end = left_over.step.offsets[-1]
        packet.stretch = [candidate for candidate in packet.stretch if candidate.step.offsets[-1] < packet.end]
    to_show = {*turns, *_recurring_errors(memory, packet)}
    if to_show or with_commands:
        to_show.update(choosing.work_to_show(packet.stretch, is_asked_for=with_commands))
    in_order = [candidate for candidate in packet.stretch if candidate in to_show]
    # What the person has asked for in several sessions comes first. The other steps keep their order.
    packet.shown = sorted(in_order, key=_sessions_asking, reverse=True)
    positions = [packet.stretch.index(candidate) for candidate in packet.shown]
    with memory.transaction():
        # `rebuild` needs the bookmark to be saved. Read it afresh, since another process may have moved it.
        bookmarks.bookmark_for(memory, path).save(memory)
        memory.state.put(LEARNING, LAST_PACKET, packet.id)
        memory.state.put(_SHOWN_AREA, bookmark.key, json.dumps({packet.id: positions}))
        if not packet.shown:  # For example, the turn that made the transcript worth a look has since been recorded.
            agenda.forget_material(memory, bookmark.key)
    return packet


def _sessions_asking(candidate: Candidate) -> int:
    """Return in how many sessions the person said much the same. Return 1 for a step that is not a turn."""
    return candidate.sessions if candidate.turn else 1


def _recurring_errors(memory: Memory, packet: Packet) -> list[Candidate]:
    """Return the packet's steps whose error keeps coming back. Note on each how many sessions have had its error."""
    session_counts = recurring_failures(memory, packet.session, packet.failures)
    recurring = [candidate for candidate in packet.stretch if candidate.step in session_counts]
    for candidate in recurring:
        candidate.sessions = session_counts[candidate.step]
    return recurring


def next_waiting(memory: Memory, own_transcript: str | None, *, with_commands: bool = False) -> Packet | None:
    """Return the packet of the newest transcript that has material. The caller's own transcript is tried last."""
    own_path = os.path.realpath(own_transcript) if own_transcript else None
    paths_with_own_last = sorted(waiting(memory), key=lambda path: path == own_path)
    for path in paths_with_own_last:
        packet = prepare(memory, path, with_commands=with_commands)
        if packet.shown:
            return packet
    return None


def rebuild(memory: Memory, id: str | None) -> Packet:
    """Read a prepared packet again, by default the last. Its steps keep their numbers, whatever was recorded since."""
    packet_id = id or memory.state.get(LEARNING, LAST_PACKET) or ""
    match = re.fullmatch(_PACKET_ID, packet_id)
    bookmark = bookmarks.bookmark_keyed(memory, match["key"]) if match else None
    if match and bookmark and os.path.exists(file_of(bookmark.path)):
        positions_by_packet = json.loads(memory.state.get(_SHOWN_AREA, bookmark.key) or "{}")
        positions = positions_by_packet.get(packet_id)
        packet = _read(memory, bookmark, int(match["start"]), int(match["end"]))
        if positions is not None and all(position < len(packet.stretch) for position in positions):
            packet.shown = [packet.stretch[position] for position in positions]
            return packet
    message = f"there is no packet {clip(id, 60)}" if id else "there is no packet to commit"
    raise Unknown(message, "get one with: learn prepare")


def close(memory: Memory, packet: Packet) -> None:
    """Mark a packet as reflected on. Call it inside the write that stores what was learned from it."""
    bookmark = bookmarks.bookmark_for(memory, packet.bookmark.path)
    bookmark.reflected = max(bookmark.reflected, packet.end)
    bookmark.save(memory)
    last_material_offset = agenda.material(memory).get(bookmark.key)
    has_more_material = last_material_offset is not None and last_material_offset >= bookmark.reflected
    if not has_more_material:
        agenda.forget_material(memory, bookmark.key)


def waiting(memory: Memory) -> list[str]:
    """The transcripts that have material, newest first."""
    found = (bookmarks.bookmark_keyed(memory, key) for key in agenda.material(memory))
    return [bookmark.path for bookmark in found if bookmark and os.path.exists(file_of(bookmark.path))]
