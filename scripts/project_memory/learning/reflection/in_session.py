"""Reflection by the working agent: it asks for a packet, and answers with proposals."""

from __future__ import annotations

from project_memory import hosts
from project_memory.learning.capture import scanning
from project_memory.learning.counters import LEARNING
from project_memory.learning.reflection import gate, packets, proposals
from project_memory.learning.reflection.packets import Packet
from project_memory.store.memory import Memory
from project_memory.writing.caller import Caller


def next_packet(memory: Memory, caller: Caller, transcript: str | None, *, with_commands: bool) -> Packet | None:
    """Return the next packet to reflect on, or None if there is nothing to show.

    By default the packet comes from a transcript that waits for reflection, or else from the caller's own session.
    `transcript` names the one to use instead. `with_commands` adds the latest commands and edits to the packet, and
    makes the caller's own session the default.
    """
    own_transcript = transcript or hosts.transcript_of(caller.session)  # A named transcript counts as the caller's own.
    if own_transcript and memory.settings.flag("capture"):
        scanning.scan_transcript(memory, caller, own_transcript)  # Its latest steps may be worth reflecting on.
    must_use_own = own_transcript and (transcript or with_commands)
    if not must_use_own:
        waiting_packet = packets.next_waiting(memory, own_transcript, with_commands=with_commands)
        if waiting_packet:
            return waiting_packet
    if not own_transcript:
        return None
    packet = packets.prepare(memory, own_transcript, with_commands=with_commands)
    return packet if packet.shown else None  # `shown` holds the steps that the agent would be given.


def commit_answer(memory: Memory, answer: str, *, dry_run: bool) -> gate.Verdict:
    """Store all of an answer's proposals or none. An empty answer is accepted even if no packet was prepared."""
    packet_id, proposed = proposals.read_answer(answer)
    last_packet_id = memory.state.get(LEARNING, packets.LAST_PACKET)
    is_prepared = bool(packet_id or last_packet_id)
    if not proposed and not is_prepared:
        return gate.Verdict()
    packet = packets.rebuild(memory, packet_id)  # If the answer names no packet, this is the last one prepared.
    return gate.commit(memory, packet, proposed, all_or_nothing=True, dry_run=dry_run)
