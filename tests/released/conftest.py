import json
import os
import subprocess
import time
from pathlib import Path
from unittest import mock

import pytest

import freeze_release
from freeze_release import RELEASES, Step, answer_to, nanoseconds, portable, with_stopped_clock
from released.comparing import CORRECTED, differences
from support.project import SCRIPT, Project


class Release:
    """The files that were frozen for one release, and a project in which today's code is tried on them.

    `path` is the release's folder in tests/released/, and `folder` is the test's temporary folder.
    """

    def __init__(self, path: Path, folder: Path):
        self.path = path
        self.folder = folder
        self.project = Project(folder / "project")
        self.export = self.text("export.jsonl")

    def text(self, name):
        return (self.path / name).read_text(encoding="utf-8")

    def json(self, name):
        return json.loads(self.text(name))

    def lines(self, name):
        return [json.loads(line) for line in self.text(name).splitlines()]

    def thaw(self):
        """Copy the release's memory, and the files that were beside it, into the project."""
        freeze_release.thaw(self.path, self.folder)

    def portable(self, text):
        """Return output without what differs from run to run, such as paths and new ids."""
        return portable(text, self.folder, self.export)

    def spawn(self, step):
        return subprocess.run(
            [*with_stopped_clock(SCRIPT, step.at), *step.arguments],
            cwd=self.project.root,
            env={**os.environ, **step.env},
            input=step.stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )

    def answer(self, step):
        """Run a step at its recorded time, and return today's answer in the form in which answers are frozen."""
        if "hook" in step.arguments:  # A hook reads the real standard input, so it needs a process of its own.
            ran = self.spawn(step)
            return answer_to(step, ran.returncode, self.portable(ran.stdout), self.portable(ran.stderr))
        env = {**step.env, "MEMORY_DEBUG": ""}  # Debugging would turn a damaged file's error into a traceback.
        with mock.patch.object(time, "time_ns", return_value=nanoseconds(step.at)):
            output = self.project.run("", *step.arguments, stdin=step.stdin, env=env)
        return answer_to(step, output.exit_code, self.portable(output.out), self.portable(output.err))

    def changed_answers(self, name):
        """Run the commands in one of the release's files, and say where today's answers differ."""
        found = []
        for line in self.lines(name):
            step = Step(**line["step"])
            command = next(word for word in step.arguments if word != "--json")
            for difference in differences(line["answer"], self.answer(step), command):
                found.append(f"{' '.join(step.arguments)}: {difference}")
        return [difference for difference in found if difference not in CORRECTED]


@pytest.fixture(params=sorted(path.parent.name for path in RELEASES.glob("*/interface.json")))
def release(request, tmp_path):
    """Each frozen release in turn, with an empty repository."""
    return Release(RELEASES / request.param, tmp_path)
