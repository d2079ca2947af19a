"""Labels the entries that were recorded on a branch that has not been merged.

Other packages use `branches` through the class `Branches`.

A stretch is a run of writes on one branch that are merged or abandoned together. Its `fate` is what became of it, such
as MERGED, and its `through` is when its last write was recorded. The ledger is the file that keeps each branch's
stretches. It has checksums in place of the branches' names.
"""

from __future__ import annotations

from collections import namedtuple

from project_memory.branches.stretches import DELETED, EMPTY, MERGED, UNKNOWN, UNMERGED, Ledger, Stretch
from project_memory.model.records import Node, Write
from project_memory.model.text import clip
from project_memory.sessions.scratch import checksum
from project_memory.store.memory import Memory
from project_memory.store.questions.branches import KEPT, first_branch, last_writes_by_branch
from project_memory.store.snapshot import Snapshot

_NAME_WIDTH = 60
_WORDINGS = {UNMERGED: "from unmerged branch {}", DELETED: "from DELETED branch {}", UNKNOWN: "from branch {}"}


class Waiting(namedtuple("Waiting", ["branch", "fate", "version"])):
    """Says that an entry is waiting for its branch to be merged."""

    __slots__ = ()
    branch: str
    fate: str  # UNMERGED, DELETED or UNKNOWN.
    version: int  # The id of the entry's version that was recorded on the branch.

    @property
    def label(self) -> str:
        return _WORDINGS[self.fate].format(clip(self.branch, _NAME_WIDTH))


class Branches:
    """Answers from the ledger of branches, as it was last saved. Only `catch_up` updates it, which may start Git."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._ledger = Ledger(memory.location)
        self._current_branch = memory.location.branch
        self._is_all_on_default = False  # True once `catch_up` has found that no write was made on another branch.

    def catch_up(self) -> Branches:
        """Update the ledger, if a ref has moved or a branch has new writes. Return `self`, for chaining."""
        memory = self._memory
        checkout = memory.location.checkout
        if checkout is None:
            return self
        # Hooks that only read the ledger should not pay for loading `refs`, `judging` or `reaching`.
        from project_memory.branches.refs import Refs

        refs = Refs(checkout)
        ledger = self._ledger
        default_branch = refs.default_branch(
            configured=memory.settings.text("branch.default"), last_resort=first_branch(memory.db)
        )
        if default_branch is None:
            return self
        last_writes = last_writes_by_branch(memory.db, without=default_branch)
        self._is_all_on_default = not last_writes
        # The tips matter only if something was recorded on a branch other than the default one.
        inputs = [default_branch, refs.tips, last_writes] if last_writes else default_branch
        stamp = checksum(repr(inputs))
        if stamp == ledger.stamp:
            return self
        ledger.default_branch = checksum(default_branch)
        ledger.stamp = stamp
        if last_writes:
            from project_memory.branches.judging import Judge
            from project_memory.branches.reaching import Unanswered

            judge = Judge(refs, default_branch, checkout.root)
            for name, last_write_at in last_writes.items():
                stretches = ledger.branches.setdefault(checksum(name), [])
                try:
                    judge.update(name, stretches, last_write_at)
                except Unanswered:  # Git gave no answer.
                    ledger.stamp = ""  # This matches no checksum, so the next call tries again.
        ledger.save()
        return self

    def note_write(self) -> None:
        """Update the ledger after a write on a branch, since the branch may be deleted before the next read."""
        if self._current_branch and not self.is_default(self._current_branch):
            self.catch_up()

    def abandoned_write_times(self) -> list[int]:
        """Return the time of the last write in each stretch whose branch was deleted without being merged."""
        times = []
        for stretches in self._ledger.branches.values():
            times += [stretch.through for stretch in stretches if stretch.fate == DELETED]
        return times

    def is_default(self, branch: str) -> bool:
        return checksum(branch) == self._ledger.default_branch

    def fate_of(self, write: Write) -> str:
        """Return the fate of a write's stretch. A write on the default branch, or on none, counts as MERGED."""
        if not write.branch or not self._ledger.default_branch or self.is_default(write.branch):
            return MERGED
        return self._stretch_of(write).fate

    def unmerged_branch_of(self, snapshot: Snapshot, entry: Node) -> Waiting | None:
        """Return the unmerged branch that an entry is waiting for.

        The branch of the entry's first version is checked first. If `entry` is an amendment, its own branch is next.

        Return None if the entry applies here: its branch is merged or checked out, or a person chose to keep the entry.
        """
        if not entry.is_entry or self._is_all_on_default:
            return None
        versions = [entry.id] if entry.id == entry.root else [entry.root, entry.id]
        for version in versions:
            write = snapshot.write_of(version)
            fate = self.fate_of(write)
            if fate in (MERGED, EMPTY):  # An EMPTY branch has no commit that the default branch lacks.
                continue
            # If the write's branch was deleted, a checked-out branch of that name is a new one, and does not count.
            if fate != DELETED and self._is_on_current_branch(write):
                continue
            was_kept_in_review = self._memory.state.get(KEPT, snapshot.permanent_id(version))
            if not was_kept_in_review:
                return Waiting(write.branch or "", fate, version)
        return None

    def marks(self, snapshot: Snapshot, entry: Node) -> list[str]:
        waiting = self.unmerged_branch_of(snapshot, entry)
        return [waiting.label] if waiting else []

    def _is_on_current_branch(self, write: Write) -> bool:
        """Whether the write was made on the branch that is checked out, perhaps before it was renamed."""
        if self._current_branch is None:
            return False
        if write.branch == self._current_branch:
            return True
        return self._stretch_of(write).present_name == checksum(self._current_branch)

    def _stretch_of(self, write: Write) -> Stretch:
        """Return the stretch that a write belongs to. A write too new for the ledger gets the latest stretch."""
        stretches = self._ledger.branches.get(checksum(write.branch or ""))
        if not stretches:
            return Stretch()  # Its fate is UNKNOWN.
        for stretch in stretches:
            if write.recorded_at <= stretch.through:
                return stretch
        return stretches[-1]
