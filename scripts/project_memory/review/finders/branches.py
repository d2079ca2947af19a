"""Finds the entries of branches that were deleted without being merged, and carries out the decision on them."""

from __future__ import annotations

from collections.abc import Iterator

from project_memory.branches.labels import Branches
from project_memory.branches.stretches import DELETED
from project_memory.model.text import shell_word
from project_memory.review.findings import Finding, Survey
from project_memory.review.rulings import Ruling
from project_memory.store.questions.branches import KEPT


def abandoned(survey: Survey) -> Iterator[Finding]:
    snapshot = survey.snapshot
    branches = Branches(survey.memory).catch_up()  # `catch_up` checks what has become of each branch in Git.
    has_abandoned_writes = bool(branches.abandoned_write_times())
    if not has_abandoned_writes:
        return
    for entry in survey.entries:
        unmerged = branches.unmerged_branch_of(snapshot, entry)
        if unmerged and unmerged.fate == DELETED:
            void_command = f"void --branch {shell_word(unmerged.branch)}"
            detail = (
                f"its branch {unmerged.branch} was deleted unmerged; '{void_command}' takes back all of its entries"
            )
            yield Finding(unmerged.version, entry.key, entry.text, detail)


def keep(ruling: Ruling) -> None:
    """Accept the entry although its branch is gone, so that it is no longer marked as coming from that branch."""
    snapshot = ruling.writer.snapshot
    version_on_branch = ruling.item.id
    root = snapshot.exact_node(version_on_branch).root
    latest_version = snapshot.node(root).id
    # `Branches.unmerged_branch_of` checks an entry's latest version as well as its first, so keep the latest one too.
    for version in (version_on_branch, latest_version):
        # KEPT is an area of local state that is used as a set of ids. The value 1 only says that an id is in it.
        ruling.writer.memory.state.put(KEPT, snapshot.permanent_id(version), 1)


def take_back(ruling: Ruling) -> None:
    """Void the version that was written on the branch, which puts whatever it replaced back in force.

    If the branch only amended an older entry, only that amendment is voided.
    """
    writer = ruling.writer
    why = ruling.attribution.why or "its branch was deleted unmerged"
    writer.add(ruling.attribution.with_same_speaker("void", ref=writer.snapshot.permanent_id(ruling.item.id), why=why))
