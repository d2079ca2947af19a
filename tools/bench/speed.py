#!/usr/bin/env python3
"""Times whole processes on a large memory, each interleaved with its baseline, and prints ratios of medians.

    python tools/bench/speed.py [--scales 0.01 0.1 1] [--runs 15] [--keep DIR] [--only load hooks reads totals care]

Every answer is checked against flat tables that hold the same data. It needs a POSIX system.
"""

from __future__ import annotations

import argparse
import compileall
import json
import os
import shlex
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from bench import supply
from bench.harness import SCRIPT, ScratchMemory, isolate, write_lines

# The "floor" is the least that any command could take: starting Python with the modules that it cannot do without.
FLOOR = [sys.executable, "-c", "import sqlite3, json"]
PAST = "--as-of 2024-06-30"
# A program that runs the query in its second argument on the database in its first, and prints the rows.
_PRINT_ROWS = (
    "import sqlite3, json, sys; print(json.dumps(sqlite3.connect(sys.argv[1]).execute(sys.argv[2]).fetchall()))"
)
# Each question for `aggregate`, with the same question in SQL for the flat tables.
TOTALS = {
    "order --group-by at:month --sum total": (
        "SELECT substr(at, 1, 7) AS month, sum(cents) / 100.0 FROM orders GROUP BY month"
    ),
    "order --group-by channel --sum total": "SELECT channel, sum(cents) / 100.0 FROM orders GROUP BY channel",
    "order --group-by customer.country --sum total": (
        "SELECT country, sum(cents) / 100.0 FROM orders JOIN entities e ON e.id = customer GROUP BY country"
    ),
    "order --each item --group-by item.category --sum quantity": (
        "SELECT category, sum(quantity) FROM lines JOIN entities e ON e.id = product GROUP BY category"
    ),
}
_RARE_RANK = 700  # An index into `Supply.words`, which has the commonest first. Few orders have this word.
_NAME_WIDTH = 74
_run_numbers = count()

Check = Callable[[str], bool]  # Whether a process's output is the right answer.


def contains(*parts: str) -> Check:
    return lambda output: all(part in output for part in parts)


def starts_with(start: str) -> Check:
    return lambda output: output.startswith(start)


class Job:
    """A process to time. `{n}` in its arguments or input is different in each run."""

    def __init__(self, argv: Sequence[str], cwd: Path, check: Check | None = None, stdin: str = ""):
        self.argv = argv
        self.cwd = cwd
        self.check = check
        self.stdin = stdin
        self.megabytes = 0.0  # The peak memory of the last run.

    def run(self) -> float:
        """Run the process once, check its answer, and return the seconds that it took."""
        number = str(next(_run_numbers))
        argv = [word.replace("{n}", number) for word in self.argv]
        start = time.perf_counter()
        process = subprocess.Popen(argv, cwd=self.cwd, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        assert process.stdin and process.stdout
        with process.stdin, process.stdout:
            process.stdin.write(self.stdin.replace("{n}", number))
            process.stdin.close()
            output = process.stdout.read()
        # Unlike `process.wait`, `wait4` also gives the memory that the process used.
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        units_in_a_megabyte = 1e6 if sys.platform.startswith("darwin") else 1e3  # macOS gives bytes, Linux kilobytes.
        self.megabytes = usage.ru_maxrss / units_in_a_megabyte
        if process.returncode or (self.check and not self.check(output)):
            raise SystemExit(f"wrong answer from {shlex.join(argv)}:\n{output[:2000]}")
        return seconds


def medians(jobs: Sequence[Job], runs: int) -> list[float]:
    """Run the jobs in turns, after one round that warms the caches, and return each one's median time."""
    for job in jobs:
        job.run()
    rounds = [[job.run() for job in jobs] for _ in range(runs)]
    return [median(times) for times in zip(*rounds)]


def report(name: str, seconds: float, *ratios: str) -> None:
    print(f"  {name[:_NAME_WIDTH]:<{_NAME_WIDTH}} {seconds * 1000:>9.1f} ms  {'  '.join(ratios)}", flush=True)


class Site:
    """A memory of one scale, and plain "flat" SQLite tables with the same data, as a baseline and to check answers."""

    def __init__(self, folder: Path, scale: float) -> None:
        self.folder = folder / f"scale-{scale}"
        self.scale = scale
        self.data = supply.Supply(scale)
        self.lines = self.folder / "records.jsonl"
        self.flat = self.folder / "flat.sqlite"
        self.path = self.folder / ".memory" / "memory.sqlite"

    def job(self, line: str, check: Check | None = None, **payload: object) -> Job:
        """Return a job that runs this command line on the memory. A hook's `payload` goes to its standard input."""
        stdin = json.dumps({"session_id": "s{n}", "cwd": str(self.folder), **payload}) if payload else ""
        return Job([sys.executable, str(SCRIPT), *shlex.split(line)], self.folder, check, stdin)

    def sql(self, query: str) -> list[Any]:
        return [list(row) for row in sqlite3.connect(self.flat).execute(query)]

    def rows_equal(self, query: str) -> Check:
        """Return a check that a command gives the same rows, in any order, as this query does on the flat tables."""
        expected = sorted(self.sql(query))
        return lambda output: bool(expected) and sorted(json.loads(output)["rows"]) == expected

    def load(self) -> float:
        """Build the memory and the flat tables, and return how many times longer the memory took."""
        shutil.rmtree(self.folder, ignore_errors=True)
        ScratchMemory(self.folder).run("define", "event-type", "order", "--high-volume")
        write_lines(self.lines, self.data.records())
        flat_seconds = Job([sys.executable, supply.__file__, str(self.lines), str(self.flat)], self.folder).run()

        # While the memory loads, a session starts every two seconds, to show whether the load locks readers out.
        loading = self.job("record --file records.jsonl")
        brief_command = shlex.join(self.job("brief --format hook").argv)
        loop = f"while sleep 2; do {brief_command} </dev/null; done"
        log_path = self.folder / "answers"
        with open(log_path, "wb") as log:
            sessions = subprocess.Popen(["sh", "-c", loop], cwd=self.folder, stdout=log)
            try:
                seconds = loading.run()
            finally:
                sessions.kill()
        briefs = log_path.read_text(encoding="utf-8").splitlines()
        full_briefs = [brief for brief in briefs if "is busy" not in brief]

        ratio = seconds / flat_seconds
        sizes = f"{loading.megabytes:.0f} MB of memory, file {self.path.stat().st_size / 1e6:.0f} MB"
        answered = f"{len(full_briefs)} of {len(briefs)} briefs read meanwhile"
        report(f"record --file at {self.scale}", seconds, f"{ratio:.2f} x flat", sizes, answered)
        return ratio

    def hooks(self) -> dict[str, Job]:
        """Return a job for each hook, by its name in the report."""
        prompt = f"Can the {supply.COMMONEST} abroad go by rail freight or {' '.join(self.data.words[:2])}?"
        failure = {
            "hook_event_name": "PostToolUseFailure",
            "tool_name": "Bash",
            "tool_input": {"command": "git push"},
            "error": "Exit code 1\nrejected",
        }
        read = {"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_input": {"file_path": "a.py"}}
        return {
            "reminder with recall": self.job("reminder", contains("decision:freight"), prompt=prompt),
            "brief --format hook": self.job("brief --format hook", contains("## Decisions"), source="startup"),
            "hook on a failed command": self.job("hook", contains("lesson:2 "), **failure),
            "hook with nothing to do": self.job("hook", lambda output: not output, **read),
        }

    def reads(self) -> dict[str, Job]:
        """Return the everyday jobs by name: one small write, and each read both for now and as of a past day."""
        record = "record note 'Pallets of {n} go by rail'"
        jobs = {record: self.job(record, starts_with("recorded"))}
        for line, check in self._read_checks(before="9999").items():  # Every order is before the year 9999.
            jobs[line] = self.job(line, check)
        for line, check in self._read_checks(before="2024-07").items():
            jobs[f"{PAST} {line}"] = self.job(f"{line} {PAST}", check)
        return jobs

    def _read_checks(self, before: str) -> dict[str, Check]:
        """Return the commands that read, each with a check that expects only the orders before the time `before`."""
        rare_word = self.data.words[_RARE_RANK]
        [[order_count]] = self.sql(f"SELECT count(*) FROM orders WHERE at < '{before}'")
        customer_id_sql = "(SELECT id FROM entities WHERE key = 'customer:7')"
        from_customers_orders = f"FROM orders WHERE customer = {customer_id_sql} AND at < '{before}'"
        from_one_days_orders = "FROM orders WHERE at BETWEEN '2024-03-05' AND '2024-03-06'"
        return {
            "show customer:7": contains("country = "),
            "show order:7": contains("item -> product:"),
            f"recall '{rare_word} {self.data.words[0]}'": lambda output: rare_word in output.lower(),
            f"recall '{supply.COMMONEST}'": _has_the_decision_and_orders,
            "pending": contains("action:"),
            "catalog": contains(f"order ({order_count:,},"),
            "list order --where 'customer = customer:7' --column key --column total --json": self.rows_equal(
                f"SELECT key, cents / 100.0 {from_customers_orders}"
            ),
            "aggregate order --where 'customer = customer:7' --sum total --json": self.rows_equal(
                f"SELECT sum(cents) / 100.0 {from_customers_orders}"
            ),
            "aggregate order --since 2024-03-05 --until 2024-03-05 --group-by channel --json": self.rows_equal(
                f"SELECT channel, count(*) {from_one_days_orders} GROUP BY channel"
            ),
        }


def _has_the_decision_and_orders(output: str) -> bool:
    """Whether recall's ten results are the one decision about freight and nine orders."""
    return "decision:freight" in output and output.count("order:") >= 9


def time_care(site: Site) -> None:
    """Time the maintenance commands, on a copy of the memory."""
    copy = site.folder / "copy"
    shutil.rmtree(copy, ignore_errors=True)
    (copy / ".memory").mkdir(parents=True)
    shutil.copy(site.path, copy / ".memory")
    for line, first_words in (
        ("export --to all.jsonl", "exported"),
        ("backup --to ../copy/b.sqlite", "backed up"),
        ("verify", "ok"),
        ("erase customer:7 --why asked --yes", "erased"),
    ):
        job = site.job(line, starts_with(first_words))
        job.cwd = copy
        seconds = job.run()
        command, *_ = line.split()
        report(f"{command} at {site.scale}", seconds, f"{job.megabytes:.0f} MB of memory")
    shutil.rmtree(copy)


def time_hooks(small: Site, full: Site, runs: int) -> None:
    small_jobs = small.hooks()
    for name, job in full.hooks().items():
        # Hooks are short, so they get more runs.
        floor_seconds, seconds, small_seconds = medians([Job(FLOOR, full.folder), job, small_jobs[name]], runs * 3)
        report(
            name,
            seconds,
            f"{seconds / floor_seconds:.2f} x floor",
            f"{seconds / small_seconds:.2f} x its time at {small.scale}",
        )
    report("the floor", floor_seconds)


def time_reads(site: Site, runs: int) -> None:
    for name, job in site.reads().items():
        floor, seconds = medians([Job(FLOOR, site.folder), job], runs)
        report(name.removesuffix(" --json"), seconds, f"{seconds / floor:.2f} x floor")


def _runs_for_a_long_job(runs: int) -> int:

    return max(runs // 3, 1)


def time_totals(site: Site, runs: int) -> list[float]:
    """Time each of TOTALS, and return how many times longer each takes than on the flat tables."""
    ratios = []
    for question, query in TOTALS.items():
        ours = site.job(f"aggregate {question} --json --tz UTC", site.rows_equal(query))
        baseline = Job([sys.executable, "-c", _PRINT_ROWS, str(site.flat), query], site.folder)
        flat_seconds, seconds = medians([baseline, ours], _runs_for_a_long_job(runs))
        ratios.append(seconds / flat_seconds)
        report(f"aggregate {question}", seconds, f"{ratios[-1]:.2f} x flat")
    print(f"  geometric mean: {geometric_mean(ratios):.2f} x flat")
    return ratios


def time_peer(site: Site, runs: int) -> None:
    """Time `recall` against sqlite-utils, which searches a full-text index of the flat table of orders."""
    peer = [sys.executable, "-m", "sqlite_utils"]
    copy = str(site.folder / "peer.sqlite")
    shutil.copy(site.flat, copy)
    if subprocess.run([*peer, "enable-fts", copy, "orders", "text"], capture_output=True).returncode:
        print("  sqlite-utils is not installed")
        return
    for words in (site.data.words[_RARE_RANK], supply.COMMONEST):
        search = Job([*peer, "search", copy, "orders", words, "--limit", "10"], site.folder, contains("order:"))
        recall = site.job(f"recall '{words}'", contains("order:"))
        peer_seconds, our_seconds = medians([search, recall], _runs_for_a_long_job(runs))
        report(
            f"recall '{words}'",
            our_seconds,
            f"{our_seconds / peer_seconds:.2f} x sqlite-utils search ({peer_seconds * 1000:.0f} ms)",
        )


def main() -> None:
    parts = ["load", "hooks", "reads", "totals", "peer", "care"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scales", type=float, nargs="+", default=[0.01, 0.1, 1.0])
    parser.add_argument("--runs", type=int, default=15)
    parser.add_argument("--keep", type=Path, help="build here and keep it, to run again without loading")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    compileall.compile_dir(SCRIPT.parent, quiet=1)
    print(f"Python {sys.version.split()[0]}, SQLite {sqlite3.sqlite_version}, {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as temporary:
        isolate(Path(temporary))
        os.environ["TZ"] = "UTC"
        sites = [Site((options.keep or Path(temporary)).resolve(), scale) for scale in sorted(options.scales)]
        for site in sites:
            if "load" in options.only or not site.path.exists():
                site.load()
        smallest = sites[0]
        largest = sites[-1]
        if "hooks" in options.only:
            time_hooks(smallest, largest, options.runs)
        if "reads" in options.only:
            time_reads(largest, options.runs)
        if "totals" in options.only:
            time_totals(largest, options.runs)
        if "peer" in options.only:
            time_peer(largest, options.runs)
        if "care" in options.only:
            for site in sites:
                time_care(site)


if __name__ == "__main__":
    main()
