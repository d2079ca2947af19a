"""Turns the JSON reports of `processes/reports.py` into text.

A case is one run of a process, such as `refund:1`. A move takes a case from one step to another. An exception is a
request to let a case reach a step against the rules, and a ruling is the answer to that request.
"""

from __future__ import annotations

from project_memory.cli import render
from project_memory.cli.speakers import speaker_and_evidence
from project_memory.model.text import clip, counted, one_line
from project_memory.processes.definition import Move, Process, Step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

# How many characters are shown of a case's name, and of any other text.
_NAME_LENGTH = 100
_TEXT_LENGTH = 200


def position(case: JsonObject) -> str:
    """Return a case's step, its deadline and whom it waits on, as in "at asked [due 2026-03-01, for role:clerk]"."""
    marks = []
    if case["due"]:
        label = "OVERDUE since" if case["overdue"] else "due"
        marks.append(f"{label} {render.short_time(case['due'])}")
    marks += [f"for {party}" for party in case["for"]]
    state = "at" if case["open"] else "ended at"
    return _with_marks(f"{state} {case['step']}", marks)


def case_heading(case: JsonObject) -> str:
    """Return a case on one line: "refund:1 (refund version 2) Double charge: at asked [for role:clerk]"."""
    title = f"{case['key']} ({case['process']} version {case['version']}) {clip(case['name'], _NAME_LENGTH)}"
    return one_line(f"{title.rstrip()}: {position(case)}")


def case_lines(case: JsonObject) -> list[str]:
    """Return a case's heading, followed by its facts, its past events and its possible next moves."""
    lines = [f"{name} = {clip(render.value_text(value), _TEXT_LENGTH)}" for name, value in case["facts"].items()]
    lines += [_event_line(event) for event in case["story"]]
    lines += [_next_move_line(move) for move in case["next"]]
    return [case_heading(case), *(f"  {one_line(line)}" for line in lines)]


def process_lines(process: Process, case_counts: list[JsonObject]) -> list[str]:
    """Return a process's steps, each with its moves, and then how many cases are at each step of each version."""
    title = f"{process}, owned by {process.owner}"  # Such as "refund version 2, owned by person:ana".
    description = clip(process.description, _TEXT_LENGTH)
    lines = [one_line(f"{title} {description}")]
    for step in process.steps.values():
        lines.append("  " + one_line(_step_line(process, step)))
        for move in process.moves_from(step.name):
            lines.append("    " + one_line(_move_line(move)))
    for case_count in case_counts:
        cases = counted(case_count["count"], "case")
        lines.append("  " + one_line(f"{cases} at {case_count['step']} of version {case_count['version']}"))
    return lines


def _event_line(event: JsonObject) -> str:
    line = f"{render.short_time(event['at'])} {_what_happened(event)} ({speaker_and_evidence(event)})"
    if event["why"]:
        line += f" Why: {clip(event['why'], _TEXT_LENGTH)}"
    return line


def _what_happened(event: JsonObject) -> str:
    """Describe an event on a case: a ruling on an exception, a request for one, or a move."""
    if event["record"] == "ruling":
        return f"exception {event['outcome']}"
    if event["record"] == "exception":
        # The result is like "asked for refund:1/exception-1 to reach paid [open, for person:ana]".
        state = event["outcome"]
        if state == "open":
            state += f", for {' or '.join(event['for'])}"
        return f"asked for {event['key']} to reach {event['to']} [{state}]"
    if "from" not in event:  # Only the move that starts a case comes from no step.
        return f"started at {event['to']}"
    route = f"{event['from']} -> {event['to']}"
    if "migrated_from" in event:
        return f"migrated to version {event['process_version']}: {route}"
    if "exception" in event:
        return f"{route}, by exception"
    return route


def _next_move_line(move: JsonObject) -> str:
    """Describe a move that a case could make: who may make it, what it still lacks, and what must be given with it."""
    parts = [_move_title(move["move"], move["to"]), _by_whom(move["roles"])]
    parts += [f"missing: {condition}" for condition in move["missing"]]
    parts += [f"--set {name}=VALUE" for name in move["captures"]]  # A move "captures" the facts that it must be given.
    if move["exception"]:
        parts.append(f"allowed by {move['exception']}")
    return "next: " + "; ".join(parts)


def _step_line(process: Process, step: Step) -> str:
    marks = []
    if step.name == process.start.to:
        marks.append("start")
    if process.is_final(step.name):
        marks.append("final")
    if step.due:
        marks.append(f"due {step.due}")
    marks += [f"for {party}" for party in process.waits_on(step.name)]
    return _with_marks(step.name, marks)


def _move_line(move: Move) -> str:
    parts = [_move_title(move.name, move.to), _by_whom(move.roles)]
    parts += [f"requires {condition}" for condition in move.requires]
    if move.captures:
        parts.append(f"captures {', '.join(move.captures)}")
    return "; ".join(parts)


def _move_title(name: str, to: str) -> str:
    """Return a move's name and the step that it leads to, as in "pay -> paid". If the two are equal, give only one."""
    return to if name == to else f"{name} -> {to}"


def _by_whom(roles: list[str]) -> str:
    return f"by {' or '.join(roles) or 'anyone'}"


def _with_marks(text: str, marks: list[str]) -> str:
    return f"{text} [{', '.join(marks)}]" if marks else text
