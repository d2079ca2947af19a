"""Runs a project's hooks as Claude Code does, by the lines that `setup` wrote, and measures their CPU time."""

from __future__ import annotations

import json
import os
import resource
import shlex
import subprocess
import sys
import time
import venv
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from uuid import uuid4

from bench.lessons import render

_WARM_UP_ROUNDS = 2
_LONGEST_SCAN_SECONDS = 60


@dataclass(frozen=True)
class Hook:
    """An event, and text that its hook must print. If `expected` is empty, the hook must print nothing.

    With `has_transcript`, the payload names a transcript with a turn that the hook has not seen, as in a real session.
    """

    name: str
    event: str
    fields: Mapping[str, object]
    expected: str = ""
    has_transcript: bool = False


class Machine:
    """A home folder, and a Python to run hooks with.

    That Python has no packages, since their start-up files would raise the floor. With `with_packages` it is the Python
    that runs the benchmark, as it is.
    """

    def __init__(self, folder: Path, *, with_packages: bool = False) -> None:
        if with_packages:
            self.python = sys.executable
        else:
            venv.create(folder / "venv", symlinks=True)
            self.python = str(folder / "venv" / "bin" / "python")
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "LANG": "C.UTF-8"}

    def run(self, line: str, folder: Path, piped: str = "") -> tuple[float, str]:
        """Return the CPU seconds that a shell line takes, and its output."""
        before = _children_cpu_seconds()
        ran = subprocess.run(
            line, shell=True, input=piped, cwd=folder, env=self.environment, capture_output=True, encoding="utf-8"
        )
        if ran.returncode:
            raise SystemExit(f"{line} failed: {ran.stderr}")
        return _children_cpu_seconds() - before, ran.stdout

    def floor(self) -> float:
        """The CPU seconds that Python takes to start and to import what any hook needs."""
        seconds, _ = self.run(f"{shlex.quote(self.python)} -c 'import sqlite3, json'", Path.cwd())
        return seconds


def _children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Project:
    """A project, and the script or one-file build that serves it."""

    def __init__(self, machine: Machine, script: Path, folder: Path) -> None:
        self.machine = machine
        self.script = script
        self.folder = folder
        self._lines: dict[str, str] = {}

    def run(self, command: str, piped: str = "") -> tuple[float, str]:
        program = shlex.join([self.machine.python, str(self.script)])
        return self.machine.run(f"{program} {command}", self.folder, piped)

    def wire(self) -> Project:
        """Run `setup`, and keep each event's hook line with the machine's Python in place of the one that it names."""
        self.run("setup --host claude")
        settings = json.loads((self.folder / ".claude" / "settings.local.json").read_text(encoding="utf-8"))
        for event, (group,) in settings["hooks"].items():
            (hook,) = group["hooks"]
            interpreter, *_ = shlex.split(hook["command"])
            self._lines[event] = hook["command"].replace(interpreter, self.machine.python, 1)
        # A session would start these two in the background, and they would run beside the measurements.
        self.run("backup --automatic")
        self.run("review --limit 1")
        return self

    def fire(self, hook: Hook, session: str) -> tuple[float, str]:
        """Run a hook, and return its CPU seconds and its output. Work that it leaves to the background is not timed."""
        payload = {"hook_event_name": hook.event, "session_id": session, "cwd": str(self.folder), **hook.fields}
        if hook.has_transcript:
            payload["transcript_path"] = self._write_transcript(session)
        seconds, output = self.machine.run(self._lines[hook.event], self.folder, json.dumps(payload))
        if hook.has_transcript:
            self._wait_for_scan()
        return seconds, output

    def _write_transcript(self, session: str) -> str:
        path = self.folder.parent / f"{session}.jsonl"
        steps: list[dict[str, object]] = [{"say": "Run the tests"}, {"run": "make test", "exit": 0, "output": "ok"}]
        path.write_text(render("claude", steps, session, str(self.folder)), encoding="utf-8")
        return str(path)

    def _wait_for_scan(self) -> None:
        """Wait until the scan that the hook started has removed its note, so that it slows no later measurement."""
        scratch = self.folder / ".memory" / "scratch"
        if not any(scratch.glob("*.unread")):
            raise SystemExit(f"{self.script} started no scan of the transcript")
        deadline = time.monotonic() + _LONGEST_SCAN_SECONDS
        while any(scratch.glob("*.unread")):
            if time.monotonic() > deadline:
                raise SystemExit(f"{self.script} did not finish its scan of the transcript")
            time.sleep(0.05)

    def seconds(self, hook: Hook) -> float:
        """Time a hook and check its output. Each run is a new session, since a session is shown nothing twice."""
        seconds, output = self.fire(hook, str(uuid4()))
        is_right = hook.expected in output if hook.expected else not output
        if not is_right:
            raise SystemExit(f"{self.script} gave the wrong output for {hook.name}: {output!r}")
        return seconds


def in_turns(jobs: Sequence[Callable[[], float]], rounds: int) -> list[list[float]]:
    """Each job's times. They take turns, so that a change in the machine's load affects them all."""
    times_by_job: list[list[float]] = [[] for _ in jobs]
    for _ in range(_WARM_UP_ROUNDS + rounds):
        for job, times in zip(jobs, times_by_job):
            times.append(job())
    return [times[_WARM_UP_ROUNDS:] for times in times_by_job]


def ratio(times: list[float], baseline: list[float]) -> float:
    """The median, over the rounds, of a job's time divided by its baseline's in the same round."""
    return median(seconds / baseline_seconds for seconds, baseline_seconds in zip(times, baseline))
