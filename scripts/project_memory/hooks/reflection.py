"""Decides when to ask the agent to run `learn prepare`, and so to reflect on what is worth recording.

The agent is asked at most once a session, and only if a scan of the transcripts has found something to reflect on.
"""

from __future__ import annotations

from project_memory.learning.capture import agenda
from project_memory.sessions.scratch import Scratch
from project_memory.store.memory import Memory

# Once a session has been asked, it has a scratch file with this suffix. The file outlasts a compaction.
_ASKED_SUFFIX = "asked-to-reflect"


def is_time_to_ask(memory: Memory, scratch: Scratch, session: str) -> bool:
    # The setting "reflector" says who reflects: the agent that is at work, or a model in the background.
    agent_reflects = memory.settings.text("reflector") == "agent"
    if not agent_reflects or not memory.settings.flag("capture"):
        return False
    if not session or not agenda.material(memory):
        return False
    was_asked = bool(scratch.read(scratch.name(session, _ASKED_SUFFIX)))
    return not was_asked


def note_asked(scratch: Scratch, session: str) -> None:
    scratch.write(scratch.name(session, _ASKED_SUFFIX), b"1")
