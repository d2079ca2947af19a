"""Finds the entries whose cited code has changed or gone, or that name a path which is gone."""

from __future__ import annotations

from collections.abc import Iterator

from project_memory.branches.labels import Branches
from project_memory.review.findings import Finding, Survey


def stale(survey: Survey) -> Iterator[Finding]:
    """Yield the stale entries. Skip those from another, unmerged branch, since their code is not checked out here."""
    branches = Branches(survey.memory).catch_up()  # Asks Git which branches have been merged by now.
    survey.checker.read_ahead([entry.id for entry in survey.entries])  # Loads the entries' citations in bulk.
    for entry in survey.entries:
        doubts = survey.checker.report(entry).doubts  # A phrase for each changed citation or missing path.
        if doubts and not branches.unmerged_branch_of(survey.snapshot, entry):
            yield Finding.of(entry, "; ".join(doubts))
