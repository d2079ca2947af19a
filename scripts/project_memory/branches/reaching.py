"""Asks Git whether a branch's work is in the default branch, by a merge, a rebase or a squash.

A branch's "tips" are the ids of its newest commits: that of the local branch, and one for each remote that has it.
"""

from __future__ import annotations

import re
import subprocess
import time
from functools import cached_property

from project_memory.citations.git import git_output

_TIME_LIMIT_SECONDS = 3.0  # For all calls of Git together. The next command asks again what was left unanswered.
_MOST_COMMITS = 5000  # How many of the default branch's commits `git log` lists.
_MOST_FILES = 200  # If a branch changed more files, `git log` is not limited to their paths.
# A deleted branch counts as merged if the default branch has this share of its changes. Some may be missing, because
# its last commits were never fetched, or because a squash resolved a conflict.
_SHARE_FOR_A_DELETED_BRANCH = 0.9
# These give patches without context lines, in a form that does not depend on the user's Git settings.
_PATCH_OPTIONS = (
    "--unified=0",
    "--no-renames",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--no-prefix",
    "--full-index",
)
# The subjects that Git, GitHub, GitLab and Bitbucket give a merge commit. Each pattern captures the branch's name.
_MERGE_SUBJECT = (
    r"Merge branch '(.+?)'|Merge remote-tracking branch '[^/]+/(.+?)'|"
    r"Merge pull request #\d+ from [^/]+/(\S+)|Merged in (\S+)"
)

Change = tuple[bytes, bytes]  # A file's header in a patch, and one line that is added to it or removed.


class Unanswered(Exception):
    """Git is missing, failed or took too long."""


class History:
    """Answers questions about the default branch, whose tips are `default_tips`. Any method may raise `Unanswered`."""

    def __init__(self, root: str, default_tips: list[str]) -> None:
        self._root = root
        self._default_tips = default_tips
        self._deadline = time.monotonic() + _TIME_LIMIT_SECONDS

    def has_reached(self, tips: list[str], *, is_deleted: bool) -> bool:
        """Whether the default branch has the commits of a branch, or the same changes.

        It is enough that the default branch has one of the `tips`, unless that tip is an ancestor of another of them.
        """
        required_share = _SHARE_FOR_A_DELETED_BRANCH if is_deleted else 1.0
        for tip in self.newest_tips(tips):
            if self.contains(self._default_tips, tip) or self._has_changes_of(tip, required_share):
                return True
        return False

    def newest_tips(self, tips: list[str]) -> list[str]:
        """Return the tips whose commits still exist, leaving out any that is an ancestor of another."""
        if not tips:
            return []
        existing = self._git_words("rev-list", "--no-walk", "--ignore-missing", *tips, "--")
        if len(existing) <= 1:
            return existing
        return self._git_words("merge-base", "--independent", *existing)

    def contains(self, tips: list[str], commit: str) -> bool:
        """Whether `commit` is one of `tips`, or an ancestor of one."""
        commits_missing_from_tips = self._git_words("rev-list", "--max-count=1", commit, "--not", *tips, "--")
        return not commits_missing_from_tips

    def is_on_some_branch(self, commit: str) -> bool:
        return bool(self._git_words("for-each-ref", "--count=1", "--contains", commit, "refs/heads", "refs/remotes"))

    @cached_property
    def merged_names(self) -> set[str]:
        """The branch names in the subjects of merge commits.

        If this clone never fetched a branch, such a subject is the only sign that the branch was merged.
        """
        options = ("--merges", "--format=%s", "--no-show-signature", f"--max-count={_MOST_COMMITS}")
        subjects = self._git("log", *options, *self._default_tips, "--").decode("utf-8", "replace").splitlines()
        names: set[str] = set()
        for subject in subjects:
            if match := re.match(_MERGE_SUBJECT, subject):
                names.update(name for name in match.groups() if name)
        return names

    def _has_changes_of(self, tip: str, required_share: float) -> bool:
        """Whether the default branch has made at least `required_share` of the line changes that lead to `tip`.

        This recognises a rebase or a squash, which keep a branch's changes but not its commit ids.
        """
        # List the branch's own commits. --boundary adds the shared commits that they start from, marked with "-".
        commits = self._git_words("rev-list", "--boundary", "--topo-order", tip, "--not", *self._default_tips, "--")
        has_common_ancestor = any(commit.startswith("-") for commit in commits)
        if not has_common_ancestor:
            return False
        [base] = self._git_words("merge-base", tip, *self._default_tips)
        branch_changes = _changes_in(self._git("diff", *_PATCH_OPTIONS, base, tip, "--"))
        if not branch_changes:
            return False
        file_list = self._git("diff", "--name-only", "--no-renames", "-z", base, tip, "--")
        files = [file for file in file_list.split(b"\0") if file]
        # ":(literal)" keeps Git from reading a file's name as a glob.
        paths = [b":(literal)" + file for file in files] if len(files) <= _MOST_FILES else []
        options = ("--format=", "--no-show-signature", "--full-history", f"--max-count={_MOST_COMMITS}")
        commits_not_on_branch = (*self._default_tips, f"^{tip}")
        default_changes = _changes_in(self._git("log", *_PATCH_OPTIONS, *options, *commits_not_on_branch, "--", *paths))
        return len(branch_changes & default_changes) >= required_share * len(branch_changes)

    def _git_words(self, *arguments: str) -> list[str]:
        return self._git(*arguments).decode("utf-8", "replace").split()

    def _git(self, *arguments: str | bytes) -> bytes:
        try:
            return git_output(self._root, arguments, timeout=self._deadline - time.monotonic())
        except (OSError, subprocess.SubprocessError) as error:
            raise Unanswered from error


def _changes_in(patches: bytes) -> set[Change]:
    """Return the added and removed lines in Git's patches, each with its file but without its line number.

    A file's creation, deletion or new mode is a change too. A binary file's change is the id of its new content.
    """
    changes = set()
    header = b""
    new_blob_id = b""
    is_in_hunks = False
    for line in patches.split(b"\n"):
        if line.startswith(b"diff --git "):
            header = line
            is_in_hunks = False
        elif line.startswith(b"@@"):
            is_in_hunks = True
        elif is_in_hunks:
            if line.startswith((b"+", b"-")):
                changes.add((header, line.rstrip()))
        elif line.startswith(b"index "):  # index OLD_BLOB..NEW_BLOB MODE
            _, _, after_dots = line.partition(b"..")
            new_blob_id, _, _ = after_dots.partition(b" ")
        elif line.startswith(b"Binary files "):
            changes.add((header, new_blob_id))
        elif line.startswith((b"new file mode", b"deleted file mode", b"new mode")):
            changes.add((header, line))
    return changes
