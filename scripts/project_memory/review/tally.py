"""Caches the ids of what waits in review, because the brief has no time to run every finder in a large memory.

A finder looks for the records that need review for one reason. A "listing" is a run of all the finders, as in the
command `review`, and it renews this cache.
The brief takes its counts from the cache, and corrects them for the entries that it has checked itself.
"""

from __future__ import annotations

import json

from project_memory.branches.labels import Branches
from project_memory.citations.checker import Checker
from project_memory.citations.renames import head_commit
from project_memory.model import times
from project_memory.model.durations import HOUR
from project_memory.review.vocabulary import KEPT, STALE
from project_memory.sessions.scratch import checksum
from project_memory.store.memory import Memory
from project_memory.store.questions.lessons import STREAK
from project_memory.store.reader import last_id
from project_memory.store.snapshot import Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.review.findings import ReviewItem

# The names of two cache files.
_CACHE = "review"
_RENEWAL_STARTED = "review-started"  # It holds the time when a background listing was last started.
# A stamp is a text that sums up the inputs of a listing, to detect changes. This is its key in the cache's JSON.
_STAMP_FIELD = "occasion"
_MOST_RECORDS_COUNTED_AT_ONCE = 1000  # In a larger memory, a listing is too slow for the brief to wait for.


class Tally:
    """The ids of the records that waited for review at the last listing.

    `stale` has those of the stale entries, and `others` those that waited for any other reason. `is_current` is true if
    the listing's inputs have not changed: the records, Git's HEAD and the local state that the finders read.
    """

    def __init__(self, memory: Memory, checker: Checker) -> None:
        self._memory = memory
        self._checker = checker
        self._last_id = last_id(memory.db)
        items_left_as_they_are = memory.state.all(KEPT)
        losing_streaks_of_lessons = memory.state.all(STREAK)
        abandoned_work = Branches(memory).abandoned_write_times()
        local_state = checksum(str([items_left_as_they_are, losing_streaks_of_lessons, abandoned_work]))
        self._stamp = f"{self._last_id} {head_commit(checker.tree.checkout)} {local_state}"
        try:
            cached = json.loads(checker.tree.read_cache(_CACHE))
            self.is_current = cached[_STAMP_FIELD] == self._stamp
            self.stale = set(map(int, cached["stale"]))
            self.others = set(map(int, cached["others"]))
        except (ValueError, TypeError, LookupError, OverflowError, RecursionError):  # It is missing or damaged.
            self.is_current = False
            self.stale = set()
            self.others = set()

    @property
    def is_quick_to_renew(self) -> bool:
        return self._last_id <= _MOST_RECORDS_COUNTED_AT_ONCE

    def renew(self, snapshot: Snapshot) -> list[ReviewItem]:
        """Return all that waits, and cache the ids. A record that waits for two reasons is listed twice."""
        # Imported here because most briefs find the tally current, and need not load the finders.
        from project_memory.review.findings import Survey
        from project_memory.review.queue import waiting_items

        waiting = waiting_items(Survey(self._memory, snapshot, self._checker))
        self._checker.save()
        self.stale = {item.id for item in waiting if item.reason == STALE}
        self.others = {item.id for item in waiting if item.reason != STALE}
        self.is_current = True
        if not snapshot.is_dated:  # A listing as of another time is not cached.
            self._save(self._stamp)
        return waiting

    def forget(self, decided: set[int]) -> None:
        """Drop the ids that were decided on. Some may still wait for a second reason, so mark the cache as outdated."""
        self.stale -= decided
        self.others -= decided
        self._save(stamp="")  # No real stamp is empty, so the next `Tally` will not be current.

    def _save(self, stamp: str) -> None:
        cached = {_STAMP_FIELD: stamp, "stale": sorted(self.stale), "others": sorted(self.others)}
        self._checker.tree.write_cache(_CACHE, json.dumps(cached).encode())

    def claim_renewal(self) -> bool:
        """Return whether the caller is to start a background listing. Only one is started in any hour."""
        if self.is_current or self.is_quick_to_renew:
            return False
        tree = self._checker.tree
        started_at = tree.read_cache(_RENEWAL_STARTED)
        # A time in the future, as a wrong clock leaves, must not hold back the listing.
        if started_at.isdigit() and 0 <= times.now() - int(started_at) < HOUR:
            return False
        tree.write_cache(_RENEWAL_STARTED, str(times.now()).encode())
        return True
