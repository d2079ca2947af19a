#!/usr/bin/env python3
"""Times each shape of memory that once made work grow too fast, at its usual size and at ten times that.

    python tools/bench/growth.py [--only NAME]... [--baseline OTHER_CHECKOUT]

Times are the CPU seconds of a whole process, the least of three runs. It fails if ten times the size takes more than
twelve times as long. With --baseline it also times another checkout's reading jobs at the larger size. It needs POSIX.
"""

from __future__ import annotations

import argparse
import random
import resource
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from bench.harness import SCRIPT, isolate, write_lines

Lines = Iterator[dict[str, Any]]  # The records of a file for `record --file`.

GROWTH = 10
LARGEST_RATIO = 12
_RUNS = 3
_LOAD_COMMAND = ("record", "--file", "../records.jsonl")
_SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
_VOCABULARY_SIZE = 5000
_WORDS_IN_AN_ENTRY = 12


def _minute(number: int) -> str:
    """Return the time that is this many minutes after the start of 2020."""
    return (datetime(2020, 1, 1) + timedelta(minutes=number)).isoformat()


def chain(size: int, at: Callable[[int], str] = _minute) -> Lines:
    """Yield decisions that each supersede the one before. `at` gives a decision's time from its number."""
    for number in range(size):
        line: dict[str, Any] = {
            "record": "decision",
            "key": f"decision:d{number}",
            "text": f"Use port {number}",
            "at": at(number),
        }
        if number > 0:
            line["supersedes"] = [f"decision:d{number - 1}"]
        yield line


def chain_of_one_time(size: int) -> Lines:
    return chain(size, at=lambda _: _minute(0))


def handoffs(size: int) -> Lines:
    for number in range(size):
        yield {"record": "handoff", "text": f"Stopped at step {number}"}


def amendments(size: int) -> Lines:
    yield {"record": "note", "key": "note:moving", "text": "It is about one thing at a time"}
    for number in range(size):
        yield {"record": "entity", "key": f"thing:{number}"}
        yield {"record": "amend", "ref": "note:moving", "about": [f"thing:{number}"]}


def entries(size: int) -> Lines:
    """Yield entries of made-up words. As in prose, a few of the words are much commoner than the rest."""
    rng = random.Random(1)
    vocabulary = ["".join(rng.choices(_SYLLABLES, k=3)) for _ in range(_VOCABULARY_SIZE)]
    weights = [1 / rank for rank in range(1, _VOCABULARY_SIZE + 1)]
    words = rng.choices(vocabulary, weights, k=size * _WORDS_IN_AN_ENTRY)
    for number in range(size):
        text = " ".join(words[number * _WORDS_IN_AN_ENTRY : (number + 1) * _WORDS_IN_AN_ENTRY])
        yield {"record": rng.choice(["decision", "convention", "note", "lesson"]), "text": text, "at": _minute(number)}


def facts(size: int) -> Lines:
    yield {"record": "entity", "key": "meter:1", "at": _minute(0)}
    for number in range(size):
        yield {"record": "fact", "subject": "meter:1", "predicate": "level", "value": number, "at": _minute(number)}


@dataclass(frozen=True)
class Shape:
    """A kind of memory to time. `lines` makes its records for a size, and `jobs` are the commands to time on it."""

    name: str
    size: int
    lines: Callable[[int], Lines]
    jobs: tuple[tuple[str, ...], ...]


SHAPES = (
    Shape("chain", 500, chain, (("recall", "port"),)),
    Shape("chain-of-one-time", 200, chain_of_one_time, (_LOAD_COMMAND,)),
    Shape("handoffs", 200, handoffs, (_LOAD_COMMAND,)),
    Shape("amendments", 100, amendments, (_LOAD_COMMAND,)),
    Shape("entries", 2000, entries, (("review",), ("view", "--to", "page.html"))),
    Shape("facts", 5000, facts, (("changes", "--since", "2019"), ("history", "meter:1"))),
)


def _cpu_seconds(script: Path, folder: Path, arguments: tuple[str, ...]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, script, *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime + after.ru_stime) - (before.ru_utime + before.ru_stime)


def measure(script: Path, shape: Shape, size: int, home: Path) -> list[float]:
    """Build a memory of this shape and size, and return the seconds that each of the shape's jobs takes on it."""
    project = home / "project"
    write_lines(home / "records.jsonl", shape.lines(size))

    def load() -> float:
        """Start a new memory, load the records into it, and return the seconds that the loading took."""
        shutil.rmtree(project, ignore_errors=True)
        project.mkdir()
        _cpu_seconds(script, project, ("init", "--name", "Owner", "--key", "person:owner"))
        return _cpu_seconds(script, project, _LOAD_COMMAND)

    if shape.jobs == (_LOAD_COMMAND,):  # Loading needs a new memory for each run.
        return [min(load() for _ in range(_RUNS))]
    load()
    return [min(_cpu_seconds(script, project, job) for _ in range(_RUNS)) for job in shape.jobs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", action="append", choices=[shape.name for shape in SHAPES])
    parser.add_argument("--baseline", type=Path)
    options = parser.parse_args()
    ratios = []
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        isolate(home)
        for shape in SHAPES:
            if options.only and shape.name not in options.only:
                continue
            usual = measure(SCRIPT, shape, shape.size, home)
            larger = measure(SCRIPT, shape, shape.size * GROWTH, home)
            baseline = []
            if options.baseline and _LOAD_COMMAND not in shape.jobs:
                baseline = measure(options.baseline.resolve() / "scripts/memory.py", shape, shape.size * GROWTH, home)
            for index, job in enumerate(shape.jobs):
                ratio = larger[index] / usual[index]
                ratios.append(ratio)
                command_name = job[0]
                line = f"{shape.name} ({shape.size:,}), {command_name}: {usual[index]:.2f} s"
                line += f", then {larger[index]:.2f} s, {ratio:.1f} times"
                if baseline:
                    line += f"; {larger[index] / baseline[index]:.2f} of the baseline's {baseline[index]:.2f} s"
                print(line, flush=True)
    if max(ratios) > LARGEST_RATIO:
        raise SystemExit(f"something took more than {LARGEST_RATIO} times as long")


if __name__ == "__main__":
    main()
