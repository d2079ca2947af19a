"""Stores a lesson with its evidence, and notes when another session confirms it."""

from __future__ import annotations

from project_memory.learning.activity.episodes import Fix
from project_memory.model.drafts import Draft
from project_memory.model.records import Node
from project_memory.model.text import clip
from project_memory.model.values import TEXT
from project_memory.store.questions.lessons import text_attribute
from project_memory.writing.writer import Writer

_MOST_FALSE_STARTS = 5
LONGEST_EVIDENCE = 300


def declare_text_predicates(writer: Writer, type: str, predicates: list[str]) -> None:
    """Declare that predicates hold text. Otherwise a first value that looks like a date would set their kind."""
    for predicate in predicates:
        writer.ensure_kind(type, predicate, TEXT)


def evidence_of(fix: Fix, session: str) -> dict[str, object]:
    """Return the attributes that prove a lesson: the line that worked, what failed, and in which session."""
    # A false start is a command line that was tried, and failed, before the one that worked.
    false_starts = [clip(line, LONGEST_EVIDENCE) for line in fix.false_starts[:_MOST_FALSE_STARTS]]
    attrs = {"works": fix.works, "error": fix.error_text, "false_start": false_starts, "proven_in": session}
    return {name: value for name, value in attrs.items() if value}


def add_lesson(writer: Writer, draft: Draft) -> str:
    """Store a lesson, and return its key."""
    declare_text_predicates(writer, "lesson", ["works", "error", "false_start", "proven_in", "session", "step"])
    return writer.add(draft).key


def confirm(writer: Writer, lesson: Node, session: str) -> bool:
    """Record that `session` has confirmed the lesson, and return whether anything was stored.

    Nothing is stored for the session that the lesson came from, or for a lesson that is confirmed already.
    """
    snapshot = writer.snapshot
    # A lesson that rests on a fix names its session in `proven_in`, and one from reflection names it in `session`.
    # Any other lesson comes from the session that wrote it.
    learned_in = (
        text_attribute(snapshot, lesson, "proven_in")
        or text_attribute(snapshot, lesson, "session")
        or snapshot.write_of(lesson.root).session
    )
    if session == learned_in or snapshot.fact(lesson.root, snapshot.terms.find("confirmed_in")):
        return False
    declare_text_predicates(writer, "lesson", ["confirmed_in"])
    return writer.add(Draft("fact", subject=lesson.key, predicate="confirmed_in", value=session)).created
