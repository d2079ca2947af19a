#!/usr/bin/env python3
"""Times what sharing costs: python tools/bench/team_speed.py [--files 5000] [--scale 1.0] [--runs 21]

Each figure is a whole process, with the Git processes that it starts. It is given as elapsed time and as processor
time, since on a busy machine only the second says much.
"""

from __future__ import annotations

import argparse
import compileall
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from bench.harness import SCRIPT, ScratchMemory, isolate, write_lines
from bench.supply import Supply
from project_memory.model.drafts import Draft
from project_memory.store.location import locate
from project_memory.store.memory import Memory
from project_memory.writing.caller import Caller
from project_memory.writing.writer import Writer

_KINDS = ("decision", "note", "milestone", "note", "decision")
_TAKEN_AT_A_TIME = 10
_ROUNDS = 3


class Timing(NamedTuple):
    """The seconds that a command took, by the clock and on the processor, and what it printed."""

    elapsed: float
    processor: float
    output: str


def timed(folder: Path, *arguments: str, stdin: str = "") -> Timing:
    """Run one of the program's commands in a folder, and time it."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    start = time.perf_counter()
    command = [sys.executable, str(SCRIPT), *arguments]
    result = subprocess.run(command, cwd=folder, input=stdin, capture_output=True, text=True, check=True)
    elapsed = time.perf_counter() - start
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    processor = (after.ru_utime + after.ru_stime) - (before.ru_utime + before.ru_stime)
    return Timing(elapsed, processor, result.stdout)


def report(name: str, timings: list[Timing]) -> None:
    elapsed = median(timing.elapsed for timing in timings)
    processor = median(timing.processor for timing in timings)
    print(f"{name:<60} {elapsed * 1000:>8.0f} ms elapsed {processor * 1000:>8.0f} ms of processor", flush=True)


def git(folder: Path, *arguments: str) -> None:
    identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def commit(folder: Path) -> None:
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Work")


def record_entries(folder: Path, data: Supply, count: int) -> None:
    """Record made-up entries, each in a write of its own, as people do."""
    location = locate(str(folder))
    with Memory(location) as memory:
        memory.db.execute("PRAGMA synchronous = OFF")
        for number in range(count):
            with Writer(memory, Caller(location)) as writer:
                kind = _KINDS[number % len(_KINDS)]
                writer.add(Draft(kind, text=data.text(word_count=12), why=data.text(word_count=8)))


def time_session_starts(shared: Path, plain: Path, files: int, runs: int) -> None:
    """Time the brief in a shared memory, and in a `plain` one that has the same records but does not share them."""
    timings: dict[Path, list[Timing]] = {shared: [], plain: []}
    for number in range(runs + 1):
        for folder, folder_timings in timings.items():
            payload = json.dumps({"session_id": f"s{number}", "cwd": str(folder), "source": "startup"})
            timing = timed(folder, "brief", "--format", "hook", stdin=payload)
            assert "## Decisions" in timing.output
            if number > 0:  # The first run only warms the caches.
                folder_timings.append(timing)
    report(f"session start, nothing new, {files:,} files", timings[shared])
    report("the same records, not shared", timings[plain])
    ratios = [one.processor / other.processor for one, other in zip(timings[shared], timings[plain])]
    print(f"  median ratio of processor time: {median(ratios):.2f}", flush=True)


def time_taking_in(name: str, author: Path, clone: Path, data: Supply) -> None:
    """Time `sync` in the clone as it takes in ten new writes from the author.

    The clone first makes a later write of its own, so that the ten cannot simply be appended to its history.
    """
    timings = []
    for _ in range(_ROUNDS):
        record_entries(author, data, _TAKEN_AT_A_TIME)
        timed(author, "sync")
        commit(author)
        timed(clone, "record", "note", data.text(word_count=12), "--private")
        git(clone, "pull", "-q", "--no-rebase")
        timings.append(timed(clone, "sync", "--json"))
        assert json.loads(timings[-1].output)["taken"] == _TAKEN_AT_A_TIME
    report(name, timings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=5000)
    parser.add_argument("--scale", type=float, default=1.0, help="of the large private memory; 0 leaves it out")
    parser.add_argument("--runs", type=int, default=21)
    options = parser.parse_args()
    compileall.compile_dir(SCRIPT.parent, quiet=1)
    data = Supply(options.scale or 0.01)  # Even at a scale of 0 it supplies the entries' texts.
    with tempfile.TemporaryDirectory() as temporary:
        top = Path(os.path.realpath(temporary))
        isolate(top)
        ana = top / "ana"
        plain = top / "plain"
        ben = top / "ben"
        git(top, "init", "-q", "-b", "main", "ana")
        git(ana, "commit", "-q", "--allow-empty", "-m", "Start")
        ScratchMemory(ana)  # This runs `init`.
        record_entries(ana, data, options.files)
        shutil.copytree(ana, plain)
        report("share --all", [timed(ana, "share", "--all")])
        commit(ana)
        time_session_starts(ana, plain, options.files, options.runs)

        git(top, "clone", "-q", "ana", "ben")
        built = timed(ben, "init", "--name", "Ben", "--key", "person:ben", "--json")
        assert json.loads(built.output)["taken"] > options.files
        report(f"first build from {options.files:,} files", [built])
        time_taking_in("taking in ten writes", ana, ben, data)
        if options.scale:
            timed(ben, "define", "event-type", "order", "--high-volume", "--private")
            write_lines(top / "records.jsonl", data.records())
            timed(ben, "record", "--file", str(top / "records.jsonl"), "--private")
            time_taking_in(f"the same beside a private memory at scale {options.scale}", ana, ben, data)


if __name__ == "__main__":
    main()
