"""`recall --path`: the entries that apply to a file or cite it."""

from __future__ import annotations

import os

from project_memory.citations.checker import Checker
from project_memory.cli import render
from project_memory.cli.call import Call, Reply
from project_memory.cli.marks import add_marks
from project_memory.learning.lessons.standing import standing_of
from project_memory.model.records import Node
from project_memory.model.text import clip
from project_memory.query.describe import summary
from project_memory.recall.search import search
from project_memory.scopes.paths import globs_naming
from project_memory.store.questions.scopes import entries_with_paths, in_force_among, paths_ever_scoped
from project_memory.store.questions.search import SearchFilters
from project_memory.store.snapshot import Snapshot

_HEADLINE_WIDTH = 240
_QUOTED_PATH_LENGTH = 100
_MOST_SEARCHED = 10_000


def recall_for_file(call: Call, snapshot: Snapshot, query: str, filters: SearchFilters, *, limit: int) -> Reply:
    """Reply with the entries for the file that --path names, newest first.

    With a `query`, give only those that match it, the best match first.
    """
    entries = [entry for entry in _entries_for_file(call, snapshot) if _passes_filters(snapshot, entry, filters)]
    if query:
        by_id = {entry.id: entry for entry in entries}
        hits = search(snapshot, query, filters, _MOST_SEARCHED).hits
        entries = [by_id[hit.node.id] for hit in hits if hit.node.id in by_id]
    results = []
    for entry in entries[:limit]:
        result = summary(snapshot, entry)
        # Give the result the other fields that a search hit has, so that both kinds are printed alike.
        result.update(headline=clip(entry.text, _HEADLINE_WIDTH), matched=[], replaces=None, answers=[])
        if result["type"] == "lesson":
            result["standing"] = standing_of(call.memory, snapshot, entry)
        results.append(result)
    add_marks(call.memory, snapshot, results)

    lines = []
    for result in results:
        lines += render.search_result(result)
    lines += render.truncation_note(len(results), len(entries))
    # The JSON has the same fields as that of an ordinary search.
    data = {"results": results, "corrected": {}, "more": len(entries) > limit, "weak": False}
    return Reply(
        data, "\n".join(lines) or f"The memory holds nothing on {clip(call.required('path'), _QUOTED_PATH_LENGTH)!r}."
    )


def _entries_for_file(call: Call, snapshot: Snapshot) -> list[Node]:
    """Return the entries in force that have a path glob matching the file, or that cite it."""
    checker = Checker(call.memory, snapshot)
    checker.catch_up()  # Learns which files Git has renamed.
    given_path = call.required_path("path")
    path = os.path.abspath(given_path)
    # If there is no such path from the working folder, try it from the project's root.
    if not os.path.exists(path) and checker.tree.has(given_path):
        path = checker.tree.absolute(given_path)
    matching_globs = globs_naming([path], paths_ever_scoped(snapshot), call.location)
    entry_ids = entries_with_paths(snapshot, matching_globs)
    if path_in_project := checker.tree.relative(path):
        entry_ids += checker.entries_citing(path_in_project)
    return in_force_among(snapshot, entry_ids)


def _passes_filters(snapshot: Snapshot, entry: Node, filters: SearchFilters) -> bool:
    """Whether an entry passes --type, --about, --since and --until."""
    if filters.types and entry.type not in filters.types:
        return False
    if filters.about and all(link.target != filters.about for link in snapshot.links_from(entry.root)):
        return False
    return filters.since <= entry.at <= filters.until
