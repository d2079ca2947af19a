"""Finds the paths that an entry names in its text, or applies to through `--path`."""

from __future__ import annotations

from project_memory.citations.tree import Tree, is_relative
from project_memory.sessions.scratch import checksum

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.store.settings import State

# Two areas of this copy's state. They hold only checksums, so that an erased entry's paths cannot be read from them.
EXISTED = "paths.existed"  # Paths that existed when an entry named them, whether or not Git tracked them.
ACCEPTED = "paths.accepted"  # Pairs of an entry and a path, where `review` kept the entry though the path is gone.

_LONGEST_TEXT = 2000  # Only this many characters of a text are searched for paths.
_PUNCTUATION_TO_SPACES = str.maketrans(dict.fromkeys("`'\"“”‘’,;!|=#", " "))
_WILDCARDS = "*?["


def paths_in(text: str) -> list[str]:
    """Return the words of a text that could be relative paths, because they have a folder or an extension."""
    if "/" not in text and "." not in text.rstrip("."):  # Most texts name no path, and the brief checks hundreds.
        return []
    paths = []
    words = text[:_LONGEST_TEXT].split()
    likely_words = [word for word in words if "/" in word or "." in word.rstrip(".")]
    without_punctuation = " ".join(likely_words).translate(_PUNCTUATION_TO_SPACES)
    for word in without_punctuation.split():
        _, _, word = word.rpartition("](")  # Of a Markdown link, keep only the target.
        word, _, _ = word.partition(":")  # Drop a line number, as in a.py:12. Of a URL, this leaves only the scheme.
        path = word.lstrip("([<").rstrip(")]>.?").removeprefix("./")
        if ("/" in path or "." in path) and is_relative(path):
            paths.append(path.rstrip("/"))
    return paths


def part_before_wildcard(scope: str) -> str:
    """Return the part of a path or glob before any wildcard: "src/api" for "src/api/*.py", and "" for "*.py"."""
    parts = []
    for part in scope.removeprefix("./").rstrip("/").split("/"):
        if any(wildcard in part for wildcard in _WILDCARDS):
            break
        parts.append(part)
    return "/".join(parts)


def paths_of(text: str, scopes: list[str]) -> list[str]:
    """Return the paths in an entry's `--path` values (`scopes`) and in its text, each once."""
    scope_paths = [path for path in map(part_before_wildcard, scopes) if is_relative(path)]
    return list(dict.fromkeys([*scope_paths, *paths_in(text)]))


def note_existing(state: State, tree: Tree, paths: list[str]) -> None:
    """Remember which of the paths exist now, so that they can be reported as gone later."""
    for path in paths:
        if tree.has(path):
            state.put(EXISTED, checksum(path), value=1)  # The value is never read. Only the checksum matters.


def acceptance_name(root: int, path: str) -> str:
    """Return the name in ACCEPTED for one entry and one missing path. `root` is the id of the entry's first version."""
    return f"{root} {checksum(path)}"
