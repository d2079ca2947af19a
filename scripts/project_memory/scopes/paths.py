"""Matches the globs of entries' `--path` against the files that a tool call touches."""

from __future__ import annotations

import os
from collections.abc import Collection

from project_memory.store.location import Location

_WILDCARDS = "*?["


def globs_naming(paths: Collection[str], globs: Collection[str], project: Location) -> list[str]:
    """Return the globs that name any of these absolute paths. `project` is the location in which the agent works.

    If Git has renamed the file or folder that a glob named, the glob also names the files under their new paths.
    """
    if not paths:
        return []
    # Imported late, since most commands touch no file.
    from project_memory.citations.renames import Renames
    from project_memory.citations.tree import Tree

    tree = Tree(project)
    spellings = {spelling for path in paths for spelling in _spellings(path, project, tree.root)}
    matching = [glob for glob in globs if _names_any(glob, spellings)]
    renames = Renames(tree, may_start_git=False)
    former_paths = [former for path in paths for former in renames.former_paths(tree.relative(path) or path)]
    if former_paths:
        from project_memory.citations.named import part_before_wildcard

        # A glob follows a rename only if the file or folder that it names no longer exists.
        unmatched = [glob for glob in globs if glob not in matching]
        globs_of_missing_paths = [glob for glob in unmatched if not tree.has(part_before_wildcard(glob))]
        matching += [glob for glob in globs_of_missing_paths if _names_any(glob.removeprefix("./"), former_paths)]
    return matching


def glob_matches(glob: str, text: str) -> bool:
    """Whether the text matches the glob, in which `*` also matches slashes.

    A glob always matches itself, since brackets are common in real file names such as `pages/[id].tsx`.
    """
    if glob == text:
        return True
    if not has_wildcard(glob):
        return False
    if glob.rstrip("*") == _plain_start(glob):  # Its only wildcard is a final `*`.
        return text.startswith(_plain_start(glob))
    # `fnmatch` is slow to import and to compile a glob, so first compare the text before and after the wildcards.
    last_wildcard = max(glob.rfind(character) for character in "*?[]")
    plain_end = glob[last_wildcard + 1 :]
    if not (text.startswith(_plain_start(glob)) and text.endswith(plain_end)):
        return False
    from fnmatch import fnmatchcase

    return fnmatchcase(text, glob.replace("[^", "[!"))  # `fnmatch` negates a set only with `!`.


def has_wildcard(text: str) -> bool:
    return any(wildcard in text for wildcard in _WILDCARDS)


def _plain_start(glob: str) -> str:
    """All that comes before the first wildcard."""
    for wildcard in _WILDCARDS:
        glob, _, _ = glob.partition(wildcard)
    return glob


def _names_any(glob: str, spellings: Collection[str]) -> bool:
    """Whether the glob matches any of these spellings of a path, or a folder that the path is in."""
    folder = glob.rstrip("/")  # The glob, taken as the path of a folder.
    start = _plain_start(folder)
    for spelling in spellings:
        if not spelling.startswith(start):
            continue
        without_double_stars = glob.replace("**/", "")  # So `src/**/a.py` also matches `src/a.py`.
        folder_contents = f"{folder}/*"
        forms = (glob, without_double_stars, folder_contents)
        # `startswith` finds a folder whose real name has brackets, such as `pages/[id]`, which a glob reads as a set.
        if spelling.startswith(f"{folder}/") or any(glob_matches(form, spelling) for form in forms):
            return True
    return False


def _spellings(path: str, location: Location, tree_root: str) -> list[str]:
    """Return the ways in which a glob may spell this path.

    For a file in the project, those are like `/shop/src/app.py`, `src/app.py`, `./src/app.py` and `app.py`. A file
    outside the project has only its absolute path.

    A symbolic link gets the spellings of its target as well as its own. A folder's path is given a final slash, so that
    `gen/**` matches the folder `gen` itself.
    """
    folder, name = os.path.split(path)
    target_path = os.path.realpath(path)
    own_path = os.path.join(os.path.realpath(folder), name)  # This differs only if the file itself is a symbolic link.
    absolute_paths = {target_path, own_path}
    ending = "/" if os.path.isdir(path) else ""
    roots = {tree_root}  # The folders that a relative glob may start from.
    if location.project:
        roots.add(location.project)
    if location.checkout:
        roots.add(location.checkout.root)
    spellings = []
    for absolute in absolute_paths:
        spellings.append(absolute + ending)
        for root in roots:
            if absolute.startswith(root + os.sep):
                relative = absolute.removeprefix(root + os.sep).replace(os.sep, "/") + ending
                spellings += [relative, f"./{relative}", os.path.basename(absolute)]
    return spellings
