"""Asks Git which paths were renamed or deleted, to fill the cache that renames.py reads.

Each line of the cache is a move: the old path, a tab and the new path.
"""

from __future__ import annotations

import os
import subprocess
from collections import Counter, defaultdict

from project_memory.citations.git import git_output
from project_memory.citations.tree import Tree, folders_of

_MOST_COMMITS = 5000
_MOST_PATHS = 50_000
_TIMEOUT_SECONDS = 2
_RENAMES_AND_DELETIONS = (
    "--find-renames",
    "-l2000",  # Skip the costly search for renames with edits if more files than this have changed.
    "--diff-filter=DR",
    "--name-status",
    "--relative",
    "-z",
)

Move = tuple[str, str]  # The old path and the new one. The new path is empty for a deletion.


def updated_lines(tree: Tree, lines: str, *, since: str) -> str:
    """Return the cache's `lines` with the moves after the commit `since` added.

    If `since` is not a commit that Git knows, the moves of all recent history are added.
    """
    looks_like_a_commit = since.isalnum()  # Rules out an empty text, and one that Git would take for an option.
    moves = _moves_since(tree, since) if looks_like_a_commit else None
    if moves is None:
        moves = _logged_moves(tree, "HEAD") or []
    new_names = {}  # Maps each old path to its new one.
    for line in lines.split("\n"):
        old, tab, new = line.partition("\t")
        if tab:
            new_names[old] = new
    for old, new in [*moves, *_folder_moves(tree, moves)]:
        new_names.pop(old, None)  # Remove any earlier move of this path, so that the new one goes last in the dict.
        new_names[old] = new
    newest_moves = list(new_names.items())[-_MOST_PATHS:]
    return "".join(f"{old}\t{new}\n" for old, new in newest_moves)


def _moves_since(tree: Tree, commit: str) -> list[Move] | None:
    """Return the moves between a commit and HEAD, or None if Git fails.

    Both `git log` and `git diff` are needed. Only the log follows a file that was renamed and later rewritten, and only
    the diff covers a checkout that went back to an older commit.
    """
    logged = _logged_moves(tree, f"{commit}..HEAD")
    if logged is None:
        return None
    difference = _ask_git_for_moves(tree, "diff", commit, "HEAD") or []
    renamed_in_log = {old for old, new in logged if new}
    return logged + [(old, new) for old, new in difference if old not in renamed_in_log]


def _logged_moves(tree: Tree, commits: str) -> list[Move] | None:
    """Return the moves in a range of commits, oldest first, or None if Git fails."""
    options = ("--format=", "--no-show-signature", "--topo-order", f"--max-count={_MOST_COMMITS}")
    newest_first = _ask_git_for_moves(tree, "log", *options, commits)
    return None if newest_first is None else newest_first[::-1]


def _ask_git_for_moves(tree: Tree, command: str, *arguments: str) -> list[Move] | None:
    """Return the moves that `git log` or `git diff` lists, or None if it fails.

    After a timeout, return the moves that Git had printed by then.
    """
    try:
        output = git_output(tree.root, [command, *_RENAMES_AND_DELETIONS, *arguments, "--"], timeout=_TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired as timeout:
        output = timeout.stdout or b""
    except (OSError, subprocess.CalledProcessError):
        return None
    return _parse_moves(output)


def _parse_moves(output: bytes) -> list[Move]:
    """Parse Git's list of moves, in which a zero byte ends each field.

    A deletion has the fields "D" and a path. A rename has a status such as "R100", the old path and the new one.
    """
    # What follows the last zero byte is empty, or is a field that a timeout cut short.
    *whole_fields, _unfinished_field = os.fsdecode(output).split("\0")
    fields = iter(whole_fields)
    moves = []
    for status in fields:
        old = next(fields, "")
        new = next(fields, "") if status.strip().startswith("R") else ""
        if old and (old + new).isprintable():  # A tab or a line end would break the cache's lines.
            moves.append((old, new))
    return moves


def _folder_moves(tree: Tree, moves: list[Move]) -> list[Move]:
    """Infer the renames of folders, since Git reports only those of files.

    A folder was renamed if it is gone, and more than half of the files that were moved out of it went to one folder.
    """
    files_moved_out: Counter[str] = Counter()
    destinations: dict[str, Counter[str]] = defaultdict(Counter)  # Old folder -> new folder -> number of files.
    for old, new in moves:
        if not new:
            continue
        for folder in folders_of(old):
            if new.startswith(folder):  # The file stayed inside this folder.
                continue
            files_moved_out[folder] += 1
            # A move from src/a/x.py to lib/a/x.py keeps a/x.py, so it suggests that src/ became lib/.
            path_in_folder = old.removeprefix(folder)
            if new.endswith(f"/{path_in_folder}"):
                new_folder = new.removesuffix(path_in_folder)
                destinations[folder][new_folder] += 1
    folder_moves = []
    for folder, counts in destinations.items():
        [(new_folder, count)] = counts.most_common(1)
        if count > files_moved_out[folder] / 2 and not tree.has(folder):
            folder_moves.append((folder, new_folder))
    return folder_moves
