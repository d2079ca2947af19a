"""Every reason that something waits for a person. To add one, write its finder in `finders/` and list it here."""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Callable, Iterable

from project_memory.review import actions
from project_memory.review.actions import Ruling
from project_memory.review.finders import branches, conflicts, duplicates, learned, notes, quotes, stale
from project_memory.review.findings import Finding, Survey
from project_memory.review.vocabulary import STALE


class Reason(namedtuple("Reason", ["find", "accept", "reject"])):
    """One reason to wait: the function that finds such records, and those that accept and reject one."""

    __slots__ = ()
    find: Callable[[Survey], Iterable[Finding]]
    accept: Callable[[Ruling], None]
    reject: Callable[[Ruling], None]


# The most pressing comes first.
REASONS = {
    "conflict": Reason(conflicts.in_conflict, accept=conflicts.keep, reject=conflicts.give_way),
    "held": Reason(learned.held, accept=actions.release_held, reject=actions.discard_held),
    "failing": Reason(learned.failing, accept=actions.confirm, reject=actions.close),
    "branch": Reason(branches.abandoned, accept=branches.keep, reject=branches.take_back),
    "unverified": Reason(quotes.unverified, accept=actions.confirm, reject=actions.withdraw),
    "unproven": Reason(learned.unproven, accept=actions.confirm, reject=actions.withdraw),
    "deleted": Reason(notes.deleted, accept=actions.confirm, reject=actions.close),
    "duplicate": Reason(duplicates.duplicates, accept=actions.keep, reject=actions.close),
    STALE: Reason(stale.stale, accept=actions.cite_anew, reject=actions.close),
}
