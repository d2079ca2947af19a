"""Lists the files that cited code may have moved to, without starting Git.

Files that Git ignores are left out. Otherwise a copy in a build folder could be mistaken for the code itself.
"""

from __future__ import annotations

import os
import re
from collections import deque
from collections.abc import Iterator

from project_memory.citations.tree import Tree
from project_memory.files import read_bytes

_NEVER_LISTED = (".git", ".memory", "node_modules", ".venv", "__pycache__")
# One part of a glob: "**/", "**", a set such as "[a-z]", an escaped character such as "\#", or any other character.
_GLOB_PART = r"\*\*/|\*\*|\[[^\]]+\]|\\.|."
_REGEX_BY_WILDCARD = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


class _IgnoreRule:
    """One line of an ignore file, such as "build/" or "!keep.log".

    `folder` is where the ignore file applies, relative to the top of the checkout: "src/", or "" for the top itself.
    """

    def __init__(self, folder: str, line: str) -> None:
        self.ignores = not line.startswith("!")  # With "!", the rule takes back an earlier one.
        glob = line.removeprefix("!")
        self.only_folders = glob.endswith("/")
        glob = glob.rstrip("/")
        if "/" not in glob:  # A bare name matches at any depth.
            glob = f"**/{glob}"
        parts = re.findall(_GLOB_PART, glob.removeprefix("/"))
        self.pattern = re.compile(re.escape(folder) + "".join(map(_as_regex, parts)))


def _as_regex(part: str) -> str:
    """Translate one part of a glob into a regular expression."""
    if part in _REGEX_BY_WILDCARD:
        return _REGEX_BY_WILDCARD[part]
    if part.startswith("[") and part.endswith("]"):
        members = part[1:-1]
        negation = "^" if members.startswith(("!", "^")) else ""
        # Escape everything but the hyphens, which make ranges.
        between_hyphens = members.lstrip("!^").split("-")
        escaped_members = "-".join(re.escape(piece) for piece in between_hyphens)
        return f"[{negation}{escaped_members}]"
    character = part[-1]  # Drops the backslash of an escaped character.
    return re.escape(character)


def _rules_in(file: str, folder: str) -> list[_IgnoreRule]:
    rules = []
    for line in read_bytes(file).decode("utf-8-sig", "replace").splitlines():
        if line.strip() and not line.startswith("#"):
            try:
                rules.append(_IgnoreRule(folder, line.rstrip()))
            except re.error:  # Such as [z-a], which matches nothing in Git either.
                continue
    return rules


def _is_ignored(rules: list[_IgnoreRule], path: str, *, is_folder: bool) -> bool:
    for rule in reversed(rules):  # The last rule that matches decides.
        if rule.only_folders and not is_folder:
            continue
        if rule.pattern.fullmatch(path):
            return rule.ignores
    return False


def _rules_from_above(tree: Tree) -> tuple[list[_IgnoreRule], str]:
    """Return the ignore rules from outside the project's folder, and that folder's path in the checkout.

    The path is like "apps/web/", or empty if the project is at the top of the checkout.
    """
    if tree.checkout is None:
        return [], ""
    rules = _rules_in(os.path.join(tree.checkout.common_dir, "info", "exclude"), folder="")
    folder = ""
    for name in os.path.relpath(tree.root, tree.checkout.root).split(os.sep):
        if name != ".":  # `relpath` gives "." if the project is at the top of the checkout.
            rules += _rules_in(os.path.join(tree.checkout.root, folder, ".gitignore"), folder)
            folder += f"{name}/"
    return rules, folder


def files_of(tree: Tree) -> Iterator[tuple[str, os.stat_result]]:
    """Yield each ordinary file's path and `stat`, the shallowest first. Symlinks and nested checkouts are skipped."""
    outer_rules, project_prefix = _rules_from_above(tree)
    # The folders still to list, each with the rules that it inherits. "" stands for the project's own folder.
    queue = deque([("", outer_rules)])
    while queue:
        folder, rules = queue.popleft()
        try:
            with os.scandir(tree.absolute(folder)) as scanned:
                children = {child.name: child for child in scanned}
            is_nested_checkout = folder != "" and ".git" in children
            if is_nested_checkout:
                continue
            if ".gitignore" in children:
                rules = rules + _rules_in(children[".gitignore"].path, project_prefix + folder)
            for name, child in sorted(children.items()):
                is_folder = child.is_dir(follow_symlinks=False)
                if name in _NEVER_LISTED or _is_ignored(rules, project_prefix + folder + name, is_folder=is_folder):
                    continue
                if is_folder:
                    queue.append((f"{folder}{name}/", rules))
                elif child.is_file(follow_symlinks=False):
                    yield folder + name, child.stat()
        except OSError:  # The folder cannot be read, or has just been removed.
            continue
