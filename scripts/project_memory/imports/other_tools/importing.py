"""Tells which tool wrote a file, and stores all of its items or none."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice

from project_memory.imports.json_values import json_values
from project_memory.imports.other_tools import beads, engram, graph
from project_memory.imports.other_tools.intake import ToolImport, list_of
from project_memory.model import jsonio
from project_memory.model.decoding import TextFile
from project_memory.model.drafts import Draft
from project_memory.model.errors import Failure, Invalid, Problems
from project_memory.writing.writer import Writer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json

GRAPH = "the MCP memory server"  # Its file is a graph of entities and relations.
BEADS = "beads"
ENGRAM = "engram"

_MIB = 1024 * 1024
_MAX_BYTES = 128 * _MIB  # The whole file is held in memory.
_HEAD_LINES = 8
# The start of engram's export: `{"version": "1", "exported_at": "...", "sessions":`.
_ENGRAM_HEAD = r'\s*\{\s*"version"\s*:[^{\[]*"(?:sessions|observations)"\s*:'


def detect_tool(file: TextFile) -> str | None:
    """Return which tool wrote the file: GRAPH, BEADS or ENGRAM. Return None for any other file, including our own."""
    # Engram's export is one large JSON value. Recognising it by its first lines saves parsing it twice.
    head = "".join(islice(file.for_another_pass().lines(), _HEAD_LINES))
    if re.match(_ENGRAM_HEAD, head):
        return ENGRAM
    _line, first_item = next(json_values(file.for_another_pass()), (None, None))
    if not isinstance(first_item, dict) or "record" in first_item:  # Our own lines have the field "record".
        return None
    if graph.is_graph_line(first_item):
        return GRAPH
    if engram.is_export(first_item):  # `_ENGRAM_HEAD` misses an export whose fields are in another order.
        return ENGRAM
    return BEADS if beads.is_beads_line(first_item) else None


def import_from_tool(writer: Writer, file: TextFile, tool: str, attribution: Draft) -> list[str]:
    """Store the file's items, and return a line of report for each item that was left out.

    `tool` is what `detect_tool` returned. `attribution` gives the actor, quote and source of every record.
    """
    if file.size > _MAX_BYTES:
        raise Invalid(f"{file.name} is larger than the limit of {_MAX_BYTES // _MIB} MiB", "export a part of it")
    intake = ToolImport(writer, attribution, file.name)
    problems = Problems(file.name)
    with writer.reading(file.name):
        if tool == ENGRAM:
            _import_engram(intake, file)
        elif tool == BEADS:
            # A dependency may name a later issue, so all the issues are stored first.
            issues = list(json_values(file))
            _add_each(issues, partial(beads.add_issue, intake), problems)
            problems.raise_if_any()
            _add_each(issues, partial(beads.add_dependencies, intake), problems)
        else:  # The tool is GRAPH.
            entities_then_relations = sorted(json_values(file), key=_is_relation)
            _add_each(entities_then_relations, graph.Graph(intake).add, problems)
        problems.raise_if_any()
    intake.removed.report()  # Warns of any items that were skipped because they had been erased or retracted before.
    return [f"left out {writer.clean(what)}" for what in intake.left_out]


def _is_relation(line_and_item: tuple[int, Json]) -> bool:
    _, item = line_and_item
    return isinstance(item, dict) and item.get("type") == "relation"


def _add_each(items: Iterable[tuple[int, Json]], add: Callable[[Json], None], problems: Problems) -> None:
    """Call `add` on each (line number, item). Collect failures in `problems`, so that all are reported together."""
    for line, item in items:
        try:
            if isinstance(item, Failure):  # `json_values` yields a Failure in place of a value that it cannot read.
                raise item
            add(item)
        except Failure as failure:
            problems.add(line, failure)


def _import_engram(intake: ToolImport, file: TextFile) -> None:
    document = jsonio.loads(file.read())
    readers = {"sessions": engram.add_session, "observations": engram.add_observation, "prompts": engram.add_prompt}
    for field, add in readers.items():
        for number, item in enumerate(list_of(document, field), 1):
            try:
                add(intake, item)
            except Failure as failure:
                where = f"{file.name}, item {number} of {field}"
                raise type(failure)(f"{where}: {failure.message}, so nothing was stored", failure.hint) from None
