"""Cites every function of a repository at one commit, and checks the citations at another.

    python3 tools/bench/citations.py REPOSITORY OLD NEW [--python] [--verbose]

Functions are found by their indentation, in any language. With --python they are those of Python's own parser.
The truth is a plain search of the new commit's text, which shares no code with the product. Where a function stood
several times and fewer copies are left, text cannot tell which was edited, so those are counted apart.
"""

from __future__ import annotations

import argparse
import ast
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from bench.harness import ScratchMemory, isolate

_NOT_CODE = (".md", ".rst", ".txt", ".json", ".jsonl", ".csv", ".html", ".svg", ".lock", ".yml", ".yaml", ".toml")
_LARGEST_FILE = 1024 * 1024
_SHOWN_AT_ONCE = 500
_LEAST_SHARE_CAUGHT = 0.95
# A function's first line, known by a keyword after up to four modifiers: `def f(`, `pub(crate) async fn f(`.
_HEADING_WITH_KEYWORD = re.compile(r"\s*(?:[\w()]+\s+){0,4}?(?:def|fn|func|function|fun|sub|proc)\b[\s*]+[\w(]")
# A function's first line in the style of C, `int f(int x) {`, but not a statement such as `if (x) {`.
_HEADING_WITH_BRACE = re.compile(
    r"\s*(?!(?:if|else|for|while|switch|catch|do|try|return|match)\b)\w[^;]*\(.*\)[^;]*\{\s*$"
)
_CONTINUATION = re.compile(r"\s*(?:[)\]{]|where\b)")  # A later line of a long heading, such as `) -> int:`.
_CLOSER = re.compile(r"\s*(?:\}|end\b)")

Place = dict[str, Any]  # What `show` says of a citation: its `state`, `path`, and `first` and `last` lines.


class Function(NamedTuple):
    """A function in the file at `path`, from line `first` to line `last`."""

    path: str
    first: int
    last: int
    text: str  # As `comparable` gives it.


def comparable(lines: list[str]) -> str:
    """Return the lines as one text without indentation or blank lines. It starts and ends with a line break."""
    return "".join(f"\n{line.strip()}" for line in lines if line.strip()) + "\n"


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())


def spans_by_indentation(lines: list[str]) -> Iterator[tuple[int, int]]:
    """Yield each function's first and last line: its heading, what is indented further, and a closing `}` or `end`."""
    for first, heading in enumerate(lines, 1):
        if not (_HEADING_WITH_KEYWORD.match(heading) or _HEADING_WITH_BRACE.match(heading)):
            continue
        last = first
        for number, line in enumerate(lines[first:], first + 1):
            if not line.strip():
                continue
            has_same_indent = indent_of(line) == indent_of(heading)
            if indent_of(line) > indent_of(heading) or (has_same_indent and _CONTINUATION.match(line)):
                last = number
                continue
            if has_same_indent and _CLOSER.match(line):
                last = number
            break
        if last > first:
            yield first, last


def spans_by_python(lines: list[str]) -> Iterator[tuple[int, int]]:
    for node in ast.walk(ast.parse("\n".join(lines))):
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            yield node.lineno, node.end_lineno or node.lineno


def git(folder: Path, *arguments: str) -> str:
    return subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True, text=True).stdout


def text_files(clone: Path) -> dict[str, list[str]]:
    """Return the lines of each text file that Git tracks, by its path. Large files and links are left out."""
    files = {}
    for name in git(clone, "ls-files", "-z").split("\0"):
        path = clone / name
        if path.is_file() and not path.is_symlink() and path.stat().st_size <= _LARGEST_FILE:
            content = path.read_bytes()
            if b"\0" not in content:
                files[name] = [line.decode("utf-8", "replace") for line in content.splitlines()]
    return files


def functions_of(files: dict[str, list[str]], *, python: bool) -> list[Function]:
    find_spans = spans_by_python if python else spans_by_indentation
    functions = []
    for path, lines in files.items():
        if path.endswith(_NOT_CODE) or (python and not path.endswith(".py")):
            continue
        for first, last in find_spans(lines):
            functions.append(Function(path, first, last, comparable(lines[first - 1 : last])))
    return functions


def measure(clone: Path, old: str, new: str, *, python: bool, verbose: bool) -> bool:
    """Cite every function at `old`, review the citations at `new`, print the figures, and return whether they pass."""
    git(clone, "checkout", "-q", "--detach", old)
    old_files = text_files(clone)
    functions = functions_of(old_files, python=python)
    if not functions:
        raise SystemExit(f"no function was found at {old}")
    os.chdir(clone)
    memory = ScratchMemory(clone)
    keys = [f"note:f{number}" for number in range(len(functions))]
    started = time.perf_counter()
    memory.load(
        {"record": "note", "key": key, "text": f"About {key}", "cite": [f"{cited.path}:{cited.first}-{cited.last}"]}
        for key, cited in zip(keys, functions)
    )
    citing_seconds = time.perf_counter() - started
    (clone / "records.jsonl").unlink()  # `memory.load` left it in the working tree.

    git(clone, "checkout", "-q", "--detach", new)
    started = time.perf_counter()
    memory.run("review")
    review_seconds = time.perf_counter() - started
    places = reported_places(memory, keys)
    timing = f"{len(functions):,} functions cited in {citing_seconds:.1f} s, and reviewed in {review_seconds:.1f} s"
    return judge(functions, places, old_files, text_files(clone), timing_line=timing, verbose=verbose)


def reported_places(memory: ScratchMemory, keys: list[str]) -> list[Place]:
    """Return what the memory now says of the one citation that each of these notes has."""
    place_by_key = {}
    for start in range(0, len(keys), _SHOWN_AT_ONCE):
        batch = keys[start : start + _SHOWN_AT_ONCE]
        answer = memory.run("show", keys[0], *batch)  # `show` gives a list only for two refs or more, hence keys[0].
        place_by_key.update({record["key"]: record["citations"][0] for record in answer["records"]})
    return [place_by_key[key] for key in keys]


def judge(
    functions: list[Function],
    places: list[Place],
    old_files: dict[str, list[str]],
    new_files: dict[str, list[str]],
    *,
    timing_line: str,
    verbose: bool,
) -> bool:
    """Compare each function's reported place with a plain search for its text, and print the figures.

    Return True if no unchanged function is flagged or misplaced, and nearly all the changed ones are flagged.
    """
    old_text = "\0".join(comparable(lines) for lines in old_files.values())
    new_text = "\0".join(comparable(lines) for lines in new_files.values())
    # The functions are put in three groups by what the search finds. Each group counts the states that were reported.
    same: Counter[str] = Counter()
    different: Counter[str] = Counter()
    fewer_copies: Counter[str] = Counter()
    misplaced = 0
    for function, place in zip(functions, places):
        is_flagged = place["state"] in ("changed", "gone")
        copies = new_text.count(function.text)
        if copies == 0:
            different[place["state"]] += 1
            is_wrong = not is_flagged
        elif copies < old_text.count(function.text):
            fewer_copies[place["state"]] += 1
            is_wrong = False
        else:
            same[place["state"]] += 1
            is_wrong = is_flagged
        if not is_flagged:
            lines_at_place = new_files[place["path"]][place["first"] - 1 : place["last"]]
            if comparable(lines_at_place) != function.text:
                misplaced += 1
        if verbose and is_wrong:
            print(f"wrong: {function.path}:{function.first}-{function.last} is reported as {place}")

    false_alarms = same["changed"] + same["gone"]
    caught = different["changed"] + different["gone"]
    different_count = sum(different.values())
    print(timing_line)
    print(f"the same:  {sum(same.values()):,}, of which {false_alarms:,} flagged {dict(same)}")
    print(f"different: {different_count:,}, of which {caught:,} flagged {dict(different)}")
    print(f"fewer copies: {sum(fewer_copies.values()):,} {dict(fewer_copies)}")
    print(f"unchanged or moved, but at lines that hold something else: {misplaced:,}")
    return false_alarms == 0 and misplaced == 0 and caught >= _LEAST_SHARE_CAUGHT * different_count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repository", type=Path)
    parser.add_argument("old")
    parser.add_argument("new")
    parser.add_argument("--python", action="store_true")
    parser.add_argument("--verbose", action="store_true", help="list the functions that were judged wrongly")
    arguments = parser.parse_args()
    repository = arguments.repository.resolve()
    old = git(repository, "rev-parse", arguments.old).strip()
    new = git(repository, "rev-parse", arguments.new).strip()
    with tempfile.TemporaryDirectory() as folder:
        clone = Path(folder, "clone").resolve()
        git(repository, "clone", "-q", "--shared", "--no-checkout", ".", str(clone))
        isolate(Path(folder))
        passed = measure(clone, old, new, python=arguments.python, verbose=arguments.verbose)
        os.chdir(repository)  # Leave the folder before it is deleted.
    raise SystemExit(0 if passed else 1)


if __name__ == "__main__":
    main()
