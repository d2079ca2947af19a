"""Every reason that something waits for a person. To add one, write its finder in `finders/` and list it here."""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Callable, Iterable

from project_memory.review import rulings
from project_memory.review.finders import branches, conflicts, duplicates, learned, notes, quotes, stale
from project_memory.review.findings import Finding, Survey
from project_memory.review.rulings import Ruling
from project_memory.review.vocabulary import STALE


class Reason(namedtuple("Reason", ["find", "accept", "reject"])):
    """One reason to wait: the function that finds such records, and those that accept and reject one."""

    __slots__ = ()
    find: Callable[[Survey], Iterable[Finding]]
    accept: Callable[[Ruling], None]
    reject: Callable[[Ruling], None]


# The most pressing comes first. A record waits if it is:
#   conflict    in conflict with a change from another copy
#   held        a lesson or skill that is kept from agents until a person accepts it
#   failing     a lesson that was followed in vain several times in a row
#   branch      from a branch that was abandoned
#   unverified  lacking the person's verified words
#   unproven    a lesson that has not been seen to work
#   deleted     a note that is no longer in the file from which it was imported
#   duplicate   much the same as another entry
#   stale       about code that has changed or is gone
REASONS = {
    "conflict": Reason(conflicts.in_conflict, accept=conflicts.keep, reject=conflicts.give_way),
    "held": Reason(learned.held, accept=rulings.release_held, reject=rulings.discard_held),
    "failing": Reason(learned.failing, accept=rulings.confirm, reject=rulings.close),
    "branch": Reason(branches.abandoned, accept=branches.keep, reject=branches.take_back),
    "unverified": Reason(quotes.unverified, accept=rulings.confirm, reject=rulings.withdraw),
    "unproven": Reason(learned.unproven, accept=rulings.confirm, reject=rulings.withdraw),
    "deleted": Reason(notes.deleted, accept=rulings.confirm, reject=rulings.close),
    "duplicate": Reason(duplicates.duplicates, accept=rulings.keep, reject=rulings.close),
    STALE: Reason(stale.stale, accept=rulings.cite_anew, reject=rulings.close),
}
