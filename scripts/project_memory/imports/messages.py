"""Stores the words of a past conversation: the person's messages and the agent's, and nothing from tools."""

from __future__ import annotations

from project_memory import hosts
from project_memory.hosts.transcript import AGENT, PERSON
from project_memory.learning.capture.messages import add_message
from project_memory.model.errors import Invalid, join_with_or
from project_memory.model.text import counted
from project_memory.writing.writer import Writer


def record_messages(writer: Writer, path: str) -> list[str]:
    """Store the messages in the transcript at `path`, and return the lines of a report.

    A message that was imported before and then voided or erased is not stored again.
    """
    transcript = hosts.open_transcript(path)
    if not transcript.agent:
        titles = [host.title for host in hosts.all_hosts()]
        raise Invalid(f"{path} is not a transcript of {join_with_or(titles)}", "give a session's .jsonl file")
    counts = {PERSON: 0, AGENT: 0}
    for item in transcript:
        if item.kind not in counts or not item.text.strip():
            continue
        counts[item.kind] += 1
        add_message(writer, transcript, item, writer.redact)
    lines = [f"read {counted(counts[PERSON], 'message')} from the person and {counts[AGENT]:,} from the agent"]
    if transcript.unknown_lines:
        lines.append(f"skipped {counted(transcript.unknown_lines, 'line')} of unknown shape")
    return lines
