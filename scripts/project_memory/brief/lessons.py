"""Writes the text of the lessons and other entries that apply to what the agent has just done.

An `Occasion` describes what was done, such as a command that failed. An `Injection` collects lines for the agent, up to
a budget of bytes. The `Sources` are the project's memory and the personal one.
"""

from __future__ import annotations

from project_memory.brief.injection import Injection
from project_memory.brief.sources import Sources
from project_memory.learning.lessons import standing
from project_memory.learning.lessons.scopes import Occasion, lessons_for

_MOST_RECORDS = 6  # From the project's memory, and as many from the personal one.
# A record's text gets a third of the room that is left, within these numbers of characters.
_LEAST_WIDTH = 60
_MOST_WIDTH = 500
# The last line, if some records found no room. `{}` is replaced by their count.
_MORE_FOR_A_FILE = "({} more: recall --path FILE)"
_MORE_LESSONS = "({} more: list lesson --where '_status = current' --column key --column text)"


def lessons_text(sources: Sources, occasion: Occasion, earlier_ids: set[str]) -> tuple[str, list[str]]:
    """The text to add to a tool's result, and the shown ids of its records. It repeats none of `earlier_ids`."""
    heading = f"Project memory has these records for {_subject(occasion)}:"
    injection = Injection(heading, sources.project.memory.settings.number("lessons.budget"), earlier_ids)
    add_scoped(injection, sources, occasion)
    text = "\n".join([heading, *injection.lines]) if injection.lines else ""
    return text, injection.added_ids


def _subject(occasion: Occasion) -> str:
    if occasion.failed_command:
        return "the command that failed"
    if occasion.signatures:
        return "the error in this output"
    if occasion.skills:
        return "this skill"
    matched_a_path = bool(occasion.globs)  # `globs` has the entries' --path values that the tool call matched.
    return "this file" if matched_a_path else "this command"


def add_scoped(injection: Injection, sources: Sources, occasion: Occasion) -> None:
    """Add the best records for the occasion, and a line that counts those which found no room."""
    left_out = 0
    for source in sources.all:
        snapshot = source.snapshot
        ranked = lessons_for(source.memory, snapshot, occasion)  # A `Trust` for each entry, the most trusted first.
        nodes = {node.id: node for node in snapshot.exact_nodes(trust.entry_id for trust in ranked)}
        not_yet_shown = [trust for trust in ranked if injection.is_new(source, nodes[trust.entry_id])]
        best = standing.with_newest(not_yet_shown, _MOST_RECORDS)  # The newest is included, whatever its rank.
        left_out += len(not_yet_shown) - len(best)
        # If there are several records, some may not fit. Keep room for the longer of the two lines that count those.
        room_for_last_line = len(_MORE_LESSONS) if len(not_yet_shown) > 1 else 0
        for trust in best:
            node = nodes[trust.entry_id]
            width = min(max(injection.room // 3, _LEAST_WIDTH), _MOST_WIDTH)
            line = source.line(node, trust.marks, width=width)
            if not injection.add(line, source.shown_id(node), spare_bytes=room_for_last_line):
                left_out += 1
    if left_out:
        last_line = _MORE_FOR_A_FILE if occasion.globs else _MORE_LESSONS
        injection.add(last_line.format(left_out))
