#!/usr/bin/env python3
"""Prints what the program costs a coding team, with each target and whether it is met.

    python3 tools/bench/costs.py RELEASE_CHECKOUT [--keep DIR] [--scale 1] [--rounds 15] [--only PART...]
                                 [--with-packages]

RELEASE_CHECKOUT is a checkout of release 1.0.0. Hooks and commands are whole processes, measured in CPU time and in
turns with their baselines. They run on a Python with no packages, or with --with-packages on the Python that runs this.
The supply chain's rows are those of speed.py. It needs a POSIX system and Git.
"""

from __future__ import annotations

import argparse
import compileall
import json
import os
import shutil
import sqlite3
import sys
import tempfile
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from statistics import geometric_mean

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from bench import growth, speed, team
from bench.harness import SCRIPT, isolate
from bench.wired import Hook, Machine, Project, in_turns, ratio
from project_memory.setup.vendoring import one_file_build

SMALL = 200  # Entries recorded, of which about 150 stay in force.
USUAL = 2000
LARGE = 20_000
FACTS = 50_000
PROMPTS = 20

_SHELL_LINE = {"tool_name": "Bash", "tool_input": {"command": "cd src && git status --short && cat app.py | head -40"}}
_UNCITED_FILE = {"file_path": "README.md"}
_FAILED_PUSH = {
    "tool_name": "Bash",
    "tool_input": {"command": "git push"},
    "error": "Exit code 128\nfatal: unable to access the remote: Connection refused",
}
BRIEF = Hook("brief", "SessionStart", {"source": "startup"}, "decision")
PROMPT = Hook("prompt", "UserPromptSubmit", {"prompt": "Does a push of the billing cache need the proxy?"}, "proxy")
LESSON = Hook("lesson for a failed command", "PostToolUseFailure", _FAILED_PUSH, "needs the proxy")
AFTER_AN_EDIT = Hook("after an edit", "PostToolUse", {"tool_name": "Edit", "tool_input": _UNCITED_FILE})
TURN_END = Hook("at the end of a turn", "Stop", {}, has_transcript=True)
IDLE_TURN_END = Hook("at the end of a turn with no transcript", "Stop", {})
IDLE_TOOL_HOOKS = (
    Hook("before a command", "PreToolUse", _SHELL_LINE),
    Hook("before an edit", "PreToolUse", {"tool_name": "Edit", "tool_input": _UNCITED_FILE}),
    Hook("after a command", "PostToolUse", _SHELL_LINE),
    Hook("after a read", "PostToolUse", {"tool_name": "Read", "tool_input": _UNCITED_FILE}),
    AFTER_AN_EDIT,
)


@dataclass(frozen=True)
class Row:
    """`target` is the most that the figure may be, if there is one."""

    what: str
    figure: float
    target: float | None = None

    def __str__(self) -> str:
        if self.target is None:
            return f"| {self.what} | {_shown(self.figure)} | | |"
        verdict = "met" if self.figure <= self.target else "missed"
        return f"| {self.what} | {_shown(self.figure)} | {_shown(self.target)} | {verdict} |"


def _shown(number: float) -> str:
    return f"{number:,}" if isinstance(number, int) else f"{number:.2f}"


class Costs:
    """Each public method measures one part of the table. `kept` holds what is slow to build, and `work` the rest."""

    def __init__(self, release: Path, kept: Path, work: Path, machine: Machine, *, scale: float, rounds: int) -> None:
        self._release = release / "scripts" / "memory.py"
        self._kept = kept
        self._work = work
        self._scale = scale
        self._rounds = rounds
        self._machine = machine
        self._team = cache(self._wired_team)

    def _copy_of_team(self, entries: int, script: Path) -> Project:
        built = self._kept / f"team-{entries}"
        if not built.exists():
            team.build(built, entries)
        folder = Path(tempfile.mkdtemp(dir=self._work), "shop")
        shutil.copytree(built, folder)
        return Project(self._machine, script, folder)

    def _wired_team(self, entries: int) -> Project:
        return self._copy_of_team(entries, SCRIPT).wire()

    def _team_of_the_release(self) -> Project:
        """The small memory as the release would have it, which knows no citations and no guards."""
        project = self._copy_of_team(SMALL, self._release)
        shutil.rmtree(project.folder / ".memory")
        project.run("init --name Owner --key person:owner")
        lines = [json.dumps(team.as_released(record)) for record in team.records(SMALL)]
        project.run("record --file -", "\n".join(lines))
        return project.wire()

    def _over_floor(self, hook: Hook, project: Project) -> float:
        floor, times = in_turns([self._machine.floor, partial(project.seconds, hook)], self._rounds)
        return ratio(times, floor)

    def _over_other(self, hook: Hook, project: Project, other: Project) -> float:
        times, others = in_turns([partial(project.seconds, hook), partial(other.seconds, hook)], self._rounds)
        return ratio(times, others)

    def idle(self) -> Iterator[Row]:
        for hook in IDLE_TOOL_HOOKS:
            yield Row(f"nothing to do {hook.name}, over the floor", self._over_floor(hook, self._team(USUAL)), 1.2)

    def hooks(self) -> Iterator[Row]:
        for hook in (BRIEF, PROMPT, LESSON):
            yield Row(f"{hook.name}, over the floor", self._over_floor(hook, self._team(USUAL)), 1.6)
            over_usual = self._over_other(hook, self._team(LARGE), self._team(USUAL))
            yield Row(f"{hook.name}, at ten times the entries, over its own time", over_usual, 1.25)

    def release(self) -> Iterator[Row]:
        released = self._team_of_the_release()
        for hook in (BRIEF, PROMPT, LESSON, AFTER_AN_EDIT, TURN_END, IDLE_TURN_END):
            over_release = self._over_other(hook, self._team(SMALL), released)
            yield Row(f"{hook.name}, at {SMALL} entries, over the release", over_release, 1.25)

    def forms(self) -> Iterator[Row]:
        skill = self._work / "skill"
        self._team(SMALL).run(f"install --target {skill}")
        one_file = self._work / "memory.pyz"
        one_file.write_bytes(one_file_build())
        for name, script in (("installed skill", skill / "scripts" / "memory.py"), ("one-file build", one_file)):
            project = self._copy_of_team(SMALL, script).wire()
            for hook in (PROMPT, AFTER_AN_EDIT):
                yield Row(f"{name}, {hook.name}, over a checkout", self._over_other(hook, project, self._team(SMALL)))

    def injected(self) -> Iterator[Row]:
        project = self._team(SMALL)
        _, listing = project.run("brief --json")
        brief = json.loads(listing)
        index = brief["index"]
        shown = sum(len(section["items"]) for section in brief["sections"])
        unnamed = sum(kind["omitted"] for kind in index)
        in_force = shown + unnamed + sum(len(kind["names"]) for kind in index)
        yield Row(f"bytes injected over {PROMPTS} prompts, with {in_force} entries", _bytes_of_a_session(project), 9000)
        yield Row("the same for the release", _bytes_of_a_session(self._team_of_the_release()))
        yield Row("entries that the brief does not name", unnamed, 0)

    def commands(self) -> Iterator[Row]:
        project = self._team(LARGE)
        released = Project(self._machine, self._release, project.folder)  # It opens a newer memory read-only.
        for command in ("review", f"view --to {self._work / 'page.html'}"):
            name, *_ = command.split()
            over_release = _least_seconds(project, command) / _least_seconds(released, command)
            yield Row(f"`{name}` at {LARGE:,} entries, over the release", over_release, 1 / 3)
        (shape,) = [shape for shape in growth.SHAPES if shape.name == "facts"]
        ours = growth.measure(SCRIPT, shape, FACTS, self._work)
        theirs = growth.measure(self._release, shape, FACTS, self._work)
        for (command, *_), our_seconds, their_seconds in zip(shape.jobs, ours, theirs):
            yield Row(f"`{command}` of {FACTS:,} facts, over the release", our_seconds / their_seconds, 1 / 3)

    def supply(self) -> Iterator[Row]:
        site = speed.Site(self._work, self._scale)
        with redirect_stdout(sys.stderr):
            loading = site.load()
            totals = speed.time_totals(site, self._rounds)
        yield Row(f"full aggregations at scale {self._scale:g}, over flat tables", geometric_mean(totals), 1.5)
        yield Row("the slowest of them", max(totals), 2.0)
        yield Row("loading, over flat tables", loading, 5.0)


def _least_seconds(project: Project, command: str) -> float:
    return min(seconds for seconds, _ in (project.run(command), project.run(command)))


def _bytes_of_a_session(project: Project) -> int:
    prompts = [Hook("prompt", "UserPromptSubmit", {"prompt": prompt}) for prompt in team.prompts(PROMPTS)]
    total = 0
    for hook in (BRIEF, *prompts):
        _, output = project.fire(hook, "one session")
        total += len(json.loads(output)["hookSpecificOutput"]["additionalContext"].encode())
    return total


PARTS = {
    "idle": Costs.idle,
    "hooks": Costs.hooks,
    "release": Costs.release,
    "forms": Costs.forms,
    "injected": Costs.injected,
    "commands": Costs.commands,
    "supply": Costs.supply,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("release", type=Path)
    parser.add_argument("--keep", type=Path, help="build the team's memories here, or use those that are here")
    parser.add_argument("--scale", type=float, default=1.0, help="of the supply chain; a smaller one lowers its ratios")
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--with-packages", action="store_true", help="run hooks on this Python, not on a bare one")
    options = parser.parse_args()
    compileall.compile_dir(SCRIPT.parent, quiet=1)
    print(f"Python {sys.version.split()[0]}, SQLite {sqlite3.sqlite_version}, {os.cpu_count()} cores\n")
    print("| What | Measured | Target | |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary).resolve()
        isolate(work)
        os.environ["TZ"] = "UTC"
        kept = options.keep.resolve() if options.keep else work
        machine = Machine(work, with_packages=options.with_packages)
        costs = Costs(options.release.resolve(), kept, work, machine, scale=options.scale, rounds=options.rounds)
        for part in options.only:
            for row in PARTS[part](costs):
                print(row, flush=True)


if __name__ == "__main__":
    main()
