#!/usr/bin/env python3
"""Puts a memory through faults, and checks after each that nothing acknowledged is lost.

    python tools/bench/faults.py [--faults 1000] [--writers 64] [--seed 1]

A fault is a job that is killed at a random moment, a write under a wrong clock, a damaged scratch file or a damaged
page. Then it fills the disk, and runs many writers at once. It needs a POSIX system. The disk is a small tmpfs where
one can be mounted, and otherwise a limit on file size.
"""

from __future__ import annotations

import argparse
import importlib
import os
import pkgutil
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

# The harness comes first, since it puts the program on the path.
from bench.harness import ROOT, SCRIPT, ScratchMemory, isolate, write_lines  # isort: skip
from bench.forked import Command, Conditions, Result
from project_memory.model import times
from project_memory.model.durations import DAY

EVENTS_PER_WRITE = 20
_JOBS_PER_MEMORY = 40  # After this many jobs a new memory is started, since a small one is quick to check.
_FAULTS_BETWEEN_REPORTS = 500
_REFUSALS_WANTED = 3  # The disk counts as full once this many writes have been refused.
_MOST_WRITES_TO_FILL_DISK = 400
_PAGE_SIZE = 4096
_MIGRATION = "CREATE TABLE a AS SELECT * FROM nodes; CREATE TABLE b AS SELECT * FROM links; CREATE TABLE c (x);"
_BRIEF = ("brief", "--format", "hook")
# Contents for a damaged scratch file: fields missing, wrong shapes, wrong types, endless nesting and zeros.
_BAD_CONTENTS = (b'{"job":"x"}\n', b"[]\n{}\nnull\n7\n", b'{"at":"x","path":1,"count":[]}\n', b"[" * 5000, b"\0" * 64)


def require(condition: object, failure_message: str) -> None:
    if not condition:
        raise AssertionError(failure_message)


class Trial:
    """A memory under test, and the writes that it has acknowledged.

    Each write has a unique tag, which all its events carry. That lets `check` count what is left of each write.
    """

    def __init__(self, folder: Path) -> None:
        self.memory = ScratchMemory(folder)
        self.folder = folder
        self.acknowledged_tags: set[str] = set()

    def start(self, *arguments: str, conditions: Conditions | None = None) -> Command:
        return Command(self.folder, arguments, conditions)

    def hook(self, *arguments: str, **payload: str) -> Result:
        result = self.start(*arguments, conditions=Conditions(payload={"cwd": str(self.folder), **payload})).wait()
        require(result.exit_code == 0, f"a hook fails: {result.output}")
        return result

    def prepare_write(self, tag: str, input_folder: Path, *, as_table: bool = False) -> list[str]:
        """Make a file of events, each with an attribute and a link, and return the command that would store them."""
        path = input_folder / f"{tag}.txt"
        keys = [f"row:{tag}-{number}" for number in range(EVENTS_PER_WRITE)]
        if as_table:
            rows = [f"{key},{tag},person:owner\n" for key in keys]
            path.write_text("key,tag,owner\n" + "".join(rows))
            return ["import", str(path), "--as", "events"]
        event = {
            "record": "event",
            "type": "row",
            "attrs": {"tag": tag},
            "links": [{"predicate": "owner", "to": "Owner"}],
        }
        write_lines(path, [{**event, "key": key} for key in keys])
        return ["record", "--file", str(path)]

    def check(self) -> None:
        """Check that the memory is sound, that it has every acknowledged write, and that no write is partly there."""
        require(self.memory.run("verify")["ok"], "verify fails")
        if self.acknowledged_tags:
            answer = self.memory.run("aggregate", "row", "--group-by=tag", "--where=has owner", "--limit=0")
            count_by_tag = dict(answer["rows"])
            require(self.acknowledged_tags.issubset(count_by_tag), "an acknowledged write is lost")
            require(set(count_by_tag.values()) == {EVENTS_PER_WRITE}, "a write is half there")


class Faults:
    """Runs jobs in rotation, and checks the memory after each.

    A job is a method that takes a unique tag, tries to cause one fault, and checks the outcome. Most jobs start a
    command and kill it at a random moment. If the command finishes first, no fault is counted.
    """

    def __init__(self, folder: Path, rng: random.Random) -> None:
        self.folder = folder
        self.rng = rng
        self.trial = Trial(folder / "memory-0")
        self.seconds_by_job: dict[str, float] = {}  # How long each job's command is expected to take.
        self.fault_counts: Counter[str] = Counter()
        # The folder `next` holds a pretend next release: this program with one more migration.
        for part in ("scripts", "migrations"):
            shutil.copytree(ROOT / part, folder / "next" / part)
        (folder / "next/migrations/0999_trial.sql").write_text(_MIGRATION)

    def run(self, faults_wanted: int) -> Counter[str]:
        """Run jobs until this many faults have happened, and return how many there were of each kind."""
        jobs = [
            self.kill_write,
            self.kill_table_import,
            self.kill_backup,
            self.kill_migration,
            self.kill_erasure,
            self.kill_import_of_export,
            self.kill_restore,
            self.write_with_wrong_clock,
            self.damage_scratch_file,
            self.damage_page,
        ]
        job_number = 0
        faults_at_last_report = 0
        while (faults_so_far := sum(self.fault_counts.values())) < faults_wanted:
            if faults_so_far >= faults_at_last_report + _FAULTS_BETWEEN_REPORTS:
                faults_at_last_report = faults_so_far
                print(f"{faults_so_far:,} faults so far", flush=True)
            job_number += 1
            if job_number % _JOBS_PER_MEMORY == 0:
                shutil.rmtree(self.trial.folder)
                self.trial = Trial(self.folder / f"memory-{job_number}")
            job = jobs[job_number % len(jobs)]
            job(f"t{job_number}")
            self.trial.check()
        return self.fault_counts

    def _run_and_maybe_kill(self, job: str, command: Sequence[str], *, script: Path | None = None) -> bool:
        """Run a command, killing it after a random part of its usual time. Return True if it finished before that."""
        # A job's first run gets a lifetime of 0, which lets it finish and so shows how long it takes.
        lifetime = self.seconds_by_job.get(job, 0) * self.rng.uniform(0.05, 1.1)
        result = self.trial.start(*command, conditions=Conditions(lifetime=lifetime, script=script)).wait()
        was_killed = result.exit_code < 0
        if was_killed:
            self.seconds_by_job[job] *= 1.02  # The memory grows, so the estimate must grow until a run finishes again.
            self.fault_counts[f"{job} killed"] += 1
            return False
        require(result.exit_code == 0, f"{job} failed by itself: {result.output}")
        self.seconds_by_job[job] = result.seconds
        return True

    def kill_write(self, tag: str) -> None:
        command = self.trial.prepare_write(tag, self.trial.folder)
        finished = self._run_and_maybe_kill("write", command)
        if finished:
            self.trial.acknowledged_tags.add(tag)

    def kill_table_import(self, tag: str) -> None:
        command = self.trial.prepare_write(tag, self.trial.folder, as_table=True)
        finished = self._run_and_maybe_kill("table", command)
        if finished:
            self.trial.acknowledged_tags.add(tag)

    def kill_backup(self, tag: str) -> None:
        path = self.trial.folder / f"{tag}.sqlite"
        finished = self._run_and_maybe_kill("backup", ["backup", "--to", str(path)])
        if finished:
            require(path.exists(), "an acknowledged backup is missing")
        if path.exists():
            require(self.trial.memory.run("verify", "--db", str(path))["ok"], "a backup is half there")

    def kill_migration(self, tag: str) -> None:
        """Open a copy of the memory with the pretend next release. Its migration must happen fully or not at all."""
        path = shutil.copy(self.trial.memory.path, self.trial.folder / f"{tag}.sqlite")
        next_release = self.folder / "next/scripts/memory.py"
        self._run_and_maybe_kill("migration", ["pending", "--db", str(path)], script=next_release)
        with closing(sqlite3.connect(path)) as db:
            new_tables = db.execute("SELECT name FROM sqlite_master WHERE name IN ('a', 'b', 'c')").fetchall()
            log_rows = db.execute("SELECT name FROM migrations WHERE name = '0999_trial.sql'").fetchall()
        is_complete = len(new_tables) == 3 and len(log_rows) == 1
        is_untouched = not new_tables and not log_rows
        require(is_complete or is_untouched, "a migration is half there")
        require(self.trial.memory.run("verify", "--db", str(path))["ok"], "a migrated memory fails verify")

    def kill_erasure(self, tag: str) -> None:
        """Kill an erasure, and then complete it. The erased word must be gone from every file, backups included."""
        memory = self.trial.memory
        word = f"secretword{tag}x"
        memory.run("record", "note", word)
        backup = Path(memory.run("backup")["path"])
        command = ["erase", "--matching", word, "--why", "trial", "--yes"]
        finished = self._run_and_maybe_kill("erasure", command)
        if not finished:
            is_still_found = memory.run("recall", f'"{word}"')["results"]
            if is_still_found:
                memory.run(*command)
            else:  # The erasure was committed, but may not have cleaned the other files.
                memory.run("erase", "--finish")
        files = [path for path in memory.path.parent.rglob("*") if path.is_file()]
        require(not any(word.encode() in path.read_bytes() for path in files), "erased text is still on disk")
        backup.unlink()

    def kill_import_of_export(self, tag: str) -> None:
        """Import an export into a new memory. That memory must either not exist, or export the very same bytes."""
        export = self.trial.folder / f"{tag}.jsonl"
        new_memory = self.trial.folder / f"{tag}.sqlite"
        self.trial.memory.run("export", "--to", str(export))
        finished = self._run_and_maybe_kill("export", ["import", str(export), "--db", str(new_memory)])
        if finished:
            require(new_memory.exists(), "an acknowledged import is missing")
        if new_memory.exists():
            second_export = self.trial.memory.run("export", "--db", str(new_memory), "--to", f"{export}.again")["path"]
            require(Path(second_export).read_bytes() == export.read_bytes(), "an import is half there")

    def kill_restore(self, tag: str) -> None:
        self._run_and_maybe_kill("restore", ["restore", self._make_backup(tag)])
        self._drop_backups()

    def write_with_wrong_clock(self, tag: str) -> None:
        """Write with a clock that is up to twenty years out, and check that the next write gets the right day.

        If the clock was ahead, `redate` then corrects the times, and may itself be killed.
        """
        trial = self.trial
        direction = self.rng.choice(["ahead", "behind"])
        error = self.rng.randrange(2 * DAY, 20 * 365 * DAY)
        clock = Conditions(clock_error=error if direction == "ahead" else -error)
        result = trial.start(*trial.prepare_write(tag, trial.folder), conditions=clock).wait()
        require(result.exit_code == 0, f"a write under a wrong clock fails: {result.output}")
        trial.acknowledged_tags.add(tag)

        day_before = times.Zone().day(times.now())
        key = trial.memory.run("record", "note", tag)["key"]
        recorded_day, _, _ = trial.memory.run("show", key)["at"].partition("T")
        day_after = times.Zone().day(times.now())  # It differs from `day_before` only if midnight has just passed.
        require(day_before <= recorded_day <= day_after, f"a later write is dated {recorded_day}")

        if direction == "ahead":
            finished = self._run_and_maybe_kill("redating", ["redate", "--yes"])
            if not finished:
                trial.memory.run("redate", "--yes")
        self._drop_backups()
        self.fault_counts[f"clock {direction}"] += 1

    def damage_scratch_file(self, tag: str) -> None:
        """Have the hooks make their scratch files, overwrite one with rubbish, and check that the brief still works."""
        trial = self.trial
        trial.memory.run("record", "decision", f"decided at {tag}")
        trial.hook(*_BRIEF, session_id=tag, hook_event_name="SessionStart")
        trial.hook("reminder", session_id=tag, hook_event_name="UserPromptSubmit", prompt="what was decided")
        folder = trial.memory.path.parent / "scratch"
        path = self.rng.choice([folder / "failures.jsonl", *sorted(folder.iterdir())])
        path.write_bytes(self.rng.choice([self.rng.randbytes(200), *_BAD_CONTENTS]))
        brief = trial.hook(*_BRIEF, session_id=tag, hook_event_name="SessionStart", source="resume")
        require(f"decided at {tag}" in brief.output, f"a damaged {path.name} stops the brief: {brief.output}")
        self.fault_counts["scratch file damaged"] += 1

    def damage_page(self, tag: str) -> None:
        """Overwrite one page of the database with zeros or noise, and then restore a backup.

        Meanwhile the brief must still appear, and if it says that the memory cannot be read, `doctor` must fail too.
        """
        trial = self.trial
        backup = self._make_backup(tag)
        with open(trial.memory.path, "r+b") as file:
            page = self.rng.randrange(os.path.getsize(trial.memory.path) // _PAGE_SIZE)
            file.seek(page * _PAGE_SIZE)
            file.write(self.rng.choice([bytes(_PAGE_SIZE), self.rng.randbytes(_PAGE_SIZE)]))
        brief = trial.hook(*_BRIEF, hook_event_name="SessionStart").output
        require("# Project memory" in brief and "No memory" not in brief, f"page {page} gives the brief: {brief}")
        if "cannot be read" in brief:
            require(trial.start("doctor").wait().exit_code == 1, f"doctor passes a memory whose page {page} is damaged")
        trial.memory.run("restore", backup)
        self._drop_backups()
        self.fault_counts["page damaged"] += 1

    def _make_backup(self, tag: str) -> str:
        """Back the memory up to a file outside its own folder of backups, and return the file's path."""
        return str(self.trial.memory.run("backup", "--to", str(self.trial.folder / f"{tag}.sqlite"))["path"])

    def _drop_backups(self) -> None:
        """Delete the backups that commands make by themselves, since every later erasure would rewrite them."""
        shutil.rmtree(self.trial.memory.path.parent / "backups", ignore_errors=True)


def fill_disk(folder: Path) -> str:
    """Write until the disk is full, check that the refusals lose nothing, and return a summary."""
    disk = folder / "disk"
    disk.mkdir()
    mount = subprocess.run(["mount", "-t", "tmpfs", "-o", "size=600k", "trial", disk], capture_output=True)
    is_mounted = mount.returncode == 0
    # Where mounting is not allowed, a limit on the size of files stands in for the small disk.
    write_conditions = Conditions() if is_mounted else Conditions(size_limit=500_000)
    backup_conditions = Conditions() if is_mounted else Conditions(size_limit=100_000)
    try:
        trial = Trial(disk / "project")
        refusals = 0
        for number in range(_MOST_WRITES_TO_FILL_DISK):
            tag = f"t{number}"
            result = trial.start(*trial.prepare_write(tag, folder), conditions=write_conditions).wait()
            if result.exit_code == 0:
                trial.acknowledged_tags.add(tag)
            else:
                require("nothing was saved" in result.output, f"a full disk gives: {result.output}")
                refusals += 1
            if refusals == _REFUSALS_WANTED:
                break
        backup = trial.start("backup", conditions=backup_conditions).wait()
        require(refusals == _REFUSALS_WANTED and backup.exit_code == 1, "the disk never filled")
        require(not any(trial.memory.path.parent.glob("backups/*")), "a failed backup left a file")
        trial.check()
    finally:
        if is_mounted:
            subprocess.run(["umount", "--lazy", disk], check=True)
    method = "tmpfs" if is_mounted else "limit on file size"
    return f"{len(trial.acknowledged_tags)} writes kept and {refusals} refused ({method})"


def crowd(folder: Path, writers: int, rounds: int) -> str:
    """Start many writers, readers and hooks at once, and return a summary. Each must succeed or say "is busy"."""
    trial = Trial(folder / "crowd")
    read_commands = [_BRIEF, ("reminder",), ("recall", "owner"), ("changes",)]
    for round_number in range(rounds):
        tags = [f"w{writer}-{round_number}x" for writer in range(writers)]
        running_writes = {tag: trial.start(*trial.prepare_write(tag, folder)) for tag in tags}
        running_reads = [trial.start(*command) for command in read_commands]
        for read in running_reads:
            result = read.wait()
            require(result.exit_code == 0 or "is busy" in result.output, result.output)
        for tag, write in running_writes.items():
            result = write.wait()
            if result.exit_code == 0:
                trial.acknowledged_tags.add(tag)
            else:
                require("is busy" in result.output, result.output)
    trial.check()
    acknowledged = len(trial.acknowledged_tags)
    return f"{acknowledged} of {writers * rounds} writes acknowledged and whole; any others were told to retry"


def _load_the_program() -> None:
    """Import all of the program's modules now, so that the forked commands need not each import them."""
    for module in pkgutil.walk_packages([str(SCRIPT.parent / "project_memory")], "project_memory."):
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--faults", type=int, default=1000)
    parser.add_argument("--writers", type=int, default=64)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    _load_the_program()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        isolate(folder)
        os.environ["MEMORY_TZ"] = "UTC"
        print("full disk:", fill_disk(folder), flush=True)
        print("crowd:", crowd(folder, options.writers, rounds=10), flush=True)
        faults = Faults(folder, random.Random(options.seed)).run(options.faults)
        print("faults:", ", ".join(f"{fault} {count:,}" for fault, count in sorted(faults.items())))


if __name__ == "__main__":
    main()
