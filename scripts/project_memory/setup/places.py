"""Where a project's wiring goes, what is there already, and what of it the team has committed.

A `Checkout` names three folders. `root` is the current working tree, `main` is the repository's main working tree, and
`common_dir` is the Git folder that all the working trees share.
"""

from __future__ import annotations

import os
import re
import subprocess
from pathlib import Path

from project_memory import hosts
from project_memory.citations.git import git_output
from project_memory.hosts.hook_lines import PROGRAM_PATTERN, WIRED_ONLY
from project_memory.hosts.interface import Host
from project_memory.store.checkout import Checkout
from project_memory.store.location import Location

_RUNS_A_HOOK = rf"{PROGRAM_PATTERN} (?:brief|reminder|hook)\b"  # Such as `memory.py reminder`.
_GIT_TIMEOUT_SECONDS = 20


def project_root(location: Location) -> Path:
    """Return the folder whose settings a host that is started here would read. The memory may be somewhere else.

    That is usually the folder that holds `.memory/`. The other cases arise with Git's linked worktrees and submodules.
    """
    checkout = location.checkout
    if not checkout:
        return Path(location.project or Path.cwd())
    project = Path(location.project or checkout.main)
    is_in_main_checkout = project.is_relative_to(checkout.main)
    if is_in_main_checkout and _shares_the_main_checkouts_settings(checkout):
        return project
    if project.is_relative_to(checkout.common_dir):  # The memory is in the Git folder, where no host looks.
        return Path(checkout.root)
    if project.is_relative_to(checkout.root):  # The memory is in this working tree.
        return project
    if is_in_main_checkout:  # This worktree needs settings of its own, in the corresponding folder.
        return Path(checkout.root, project.relative_to(checkout.main))
    return Path(checkout.root)  # This is a submodule, and the memory belongs to the repository that contains it.


def other_roots(location: Location) -> list[Path]:
    """Return the project's folder in each of the repository's other working trees, if they need their own settings."""
    checkout = location.checkout
    root = project_root(location)
    if not checkout or _shares_the_main_checkouts_settings(checkout):
        return []
    if not root.is_relative_to(checkout.root):  # A folder outside this working tree has no counterpart in the others.
        return []
    trees = checkout.linked_worktrees()
    # Where no main checkout is known, `checkout.main` is the Git folder.
    has_main_checkout = not checkout.is_bare and checkout.main != checkout.common_dir
    if has_main_checkout:
        trees.append(checkout.main)
    path_in_tree = root.relative_to(checkout.root)
    roots = [Path(tree, path_in_tree) for tree in trees]
    return [other for other in roots if other != root and other.is_dir()]


def _shares_the_main_checkouts_settings(checkout: Checkout) -> bool:
    """Whether a host that is started in any of the repository's worktrees reads the main checkout's settings.

    A host assumes that the main checkout is the folder that holds `.git`. That is wrong in a bare repository. It is
    also wrong if the Git folder has another name, or if environment variables such as GIT_DIR give its place.
    """
    is_usual_layout = os.path.basename(checkout.common_dir) == ".git" and not checkout.is_bare
    return is_usual_layout and not checkout.is_named_by_variables


def wired_hooks(location: Location, host: Host) -> dict[Path, list[str]]:
    """Return the host's files whose hooks run this program in this project, each with its distinct command lines."""
    wiring = host.wiring()
    is_marked = any(has_marker(git_folder, host) for git_folder in location.git_folders())
    lines_by_file = {}
    for path in wiring.hook_files(project_root(location)):
        lines = [line for line in wiring.hook_lines(path) if re.search(_RUNS_A_HOOK, line)]
        if not is_marked:  # A line with --wired-only acts only in a repository where `setup` has left a marker file.
            lines = [line for line in lines if WIRED_ONLY not in line]
        if lines:
            lines_by_file[path] = list(dict.fromkeys(lines))
    return lines_by_file


def has_marker(git_folder: str, host: Host) -> bool:
    """Whether `setup` has left the file in this Git folder that lets the host's user-level hooks act there."""
    return os.path.exists(hosts.wired_marker_path(git_folder, host.name))


def committed_content(path: Path) -> bytes | None:
    """Return a file's content in Git's index, or None if Git does not track the file."""
    if not path.is_file():
        return None
    in_index = f":./{path.name}"  # Git's notation for the indexed version of a file in the current folder.
    try:
        return git_output(str(path.parent), ["cat-file", "blob", in_index], timeout=_GIT_TIMEOUT_SECONDS)
    except (OSError, subprocess.SubprocessError):
        return None
