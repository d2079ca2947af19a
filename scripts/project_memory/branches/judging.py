"""Decides the fate of each stretch of a branch, such as merged or deleted, from the refs and from Git's history.

Commits have "reached" the default branch if it has those commits, or others with the same changes. A stretch is EMPTY
while its branch has had no commit of its own.

`Stretch.through` is when the stretch's last write was recorded. `Stretch.judged_on` is a checksum of the refs as they
were when the stretch's fate was decided.
"""

from __future__ import annotations

from project_memory.branches.reaching import History
from project_memory.branches.refs import USUAL_DEFAULTS, Refs
from project_memory.branches.stretches import DELETED, EMPTY, MERGED, UNKNOWN, UNMERGED, Stretch
from project_memory.sessions.scratch import checksum


class Judge:
    """Updates stretches in place. Git is asked about a stretch only if the refs that matter to it have moved.

    `root` is the folder of the checkout. A branch's "tips" are its newest commits: the local one, and one for each
    remote.
    """

    def __init__(self, refs: Refs, default_branch: str, root: str) -> None:
        self._refs = refs
        self._default_branch = default_branch
        self._history = History(root, refs.tips[default_branch])

    def update(self, name: str, stretches: list[Stretch], last_write_at: int) -> None:
        """Update the stretches of the branch `name`. `last_write_at` is when its latest write was recorded."""
        for earlier in stretches[:-1]:
            self._judge_ended(earlier)
        if stretches and stretches[-1].fate == MERGED and stretches[-1].through >= last_write_at:
            return  # The branch was merged, and has had no write since.
        present_name = self._refs.present_name(name)  # It differs from `name` if the branch was renamed.
        if not stretches:
            stretches.append(Stretch())
        if present_name == self._default_branch:  # It was renamed, and is now the default branch.
            stretches[-1].fate = MERGED
        elif present_name in self._refs.tips:
            self._judge_existing(present_name, stretches)
        else:
            self._judge_missing(name, stretches[-1])
        stretches[-1].through = last_write_at
        stretches[-1].present_name = checksum(present_name)

    def _judge_existing(self, name: str, stretches: list[Stretch]) -> None:
        """Judge the last stretch of a branch that still exists. If it now holds other work, start a new stretch."""
        tips = self._refs.tips[name]
        # The reflog's line about the creation of a branch tells it apart from an earlier branch of the same name.
        creation_line = self._refs.creation_line(name)
        creation = checksum(creation_line) if creation_line else ""
        if self._end_if_work_is_new(stretches[-1], tips, creation):
            stretches.append(Stretch())
        stretch = stretches[-1]
        refs_checksum = self._refs_checksum(tips)
        if stretch.judged_on != refs_checksum:
            if not self._history.has_reached(tips, is_deleted=False):
                stretch.fate = UNMERGED
            elif stretch.fate in (UNMERGED, DELETED):  # It had commits of its own, which have now arrived.
                stretch.fate = MERGED
            else:
                stretch.fate = EMPTY
        stretch.tips = tips
        stretch.creation = creation
        stretch.judged_on = refs_checksum

    def _end_if_work_is_new(self, stretch: Stretch, tips: list[str], creation: str) -> bool:
        """Return whether the branch now holds other work than the stretch's. If so, also set the stretch's fate.

        `tips` and `creation` describe the branch as it is now. `creation` is a checksum of the reflog line that created
        the branch, or "" if there is no such line.
        """
        if stretch.fate == MERGED:
            return True
        had_own_commits = stretch.fate in (UNMERGED, DELETED)
        if not had_own_commits or stretch.tips == tips:
            return False
        history = self._history
        old_tips = history.newest_tips(stretch.tips)
        if any(history.contains(self._refs.tips[self._default_branch], tip) for tip in old_tips):
            stretch.fate = MERGED
            return True
        if any(history.contains(tips, tip) for tip in old_tips):  # The same work has gone on, or was brought back.
            return False
        was_created_again = bool(stretch.creation and creation) and stretch.creation != creation
        # The old commits are now on neither this branch nor the default one. The work is new if this branch was deleted
        # and made again, or if the old commits' changes reached the default branch another way, as by a squash.
        if stretch.fate == DELETED or was_created_again or history.has_reached(old_tips, is_deleted=False):
            self._judge_ended(stretch)
            return True
        return False  # The same work was rebased or amended.

    def _judge_missing(self, name: str, stretch: Stretch) -> None:
        """Judge the last stretch of a branch that this clone does not have, or no longer has."""
        if stretch.fate == MERGED:
            return
        stretch.tips = list(dict.fromkeys([*stretch.tips, *self._refs.tips_when_left(name)]))  # Without duplicates.
        if stretch.tips:
            self._judge_ended(stretch)
            return
        # None of the branch's commits is known, so go by its name. The branch counts as merged if it has a usual name
        # for the default branch, such as `master`, or if a merge commit mentions its name.
        refs_checksum = self._refs_checksum(tips_and_names=[])  # Only the default branch's tips matter here.
        if stretch.judged_on != refs_checksum:
            was_merged = name in USUAL_DEFAULTS or name in self._history.merged_names
            stretch.fate = MERGED if was_merged else UNKNOWN
            stretch.judged_on = refs_checksum

    def _judge_ended(self, stretch: Stretch) -> None:
        """Judge a stretch whose branch is gone or reused. Its commits may be on another branch, or be merged later."""
        branch_names = self._refs.tips.keys()  # A new or deleted branch may change the fate too.
        refs_checksum = self._refs_checksum([*stretch.tips, *branch_names])
        if stretch.fate == MERGED or stretch.judged_on == refs_checksum:
            return
        history = self._history
        if history.has_reached(stretch.tips, is_deleted=True):
            stretch.fate = MERGED
        elif any(history.is_on_some_branch(tip) for tip in history.newest_tips(stretch.tips)):
            stretch.fate = UNMERGED
        else:
            stretch.fate = DELETED
        stretch.judged_on = refs_checksum

    def _refs_checksum(self, tips_and_names: list[str]) -> str:
        """Return a value for `Stretch.judged_on`, which changes with the argument or the default branch's tips."""
        return checksum(" ".join([*tips_and_names, *self._refs.tips[self._default_branch]]))
