import itertools
import time

import pytest

from bench.lessons import render


class Sessions:
    """Writes transcripts and scans them.

    A step is the person's words as a string, a (command, exit code, output) tuple, or a dictionary that `render` takes.
    """

    def __init__(self, project, folder):
        self.project = project
        self.folder = folder
        self.step_counts = {}  # By the session's name.
        self.numbers = itertools.count(1)

    def write(self, *steps, name=None, host="claude", path=None, cwd=None, day="2026-06-01"):
        """Write a new session's transcript, or add to that of the session `name`. Return its path."""
        name = name or f"session-{next(self.numbers)}"
        path = path or self.folder / f"{name}.jsonl"
        steps_so_far = self.step_counts.get(name, 0)
        step_dictionaries = [_as_dictionary(step) for step in steps]
        text = render(host, step_dictionaries, name, str(cwd or self.project.root), first=steps_so_far, day=day)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8") as file:
            file.write(text)
        self.step_counts[name] = steps_so_far + len(steps)
        return path

    def scan(self, *steps, **options):
        return self.project.json("learn scan --transcript", self.write(*steps, **options))

    def push(self, **options):
        """Scan a session in which `git push` turns out to need a proxy."""
        return self.scan(
            "Push it",
            ("git push", 128, "fatal: unable to access the remote: Connection timed out"),
            ("git push --force", 128, "fatal: unable to access the remote: Connection timed out"),
            ("HTTPS_PROXY=http://proxy:3128 git push", 0, ""),
            **options,
        )

    def twice(self, *commands):
        """Scan a Claude Code session and a Codex session in which the commands work. Return the second report."""
        for host in ("claude", "codex"):
            report = self.scan("Ship it", *((command, 0, "") for command in commands), host=host)
        return report

    def settle(self):
        """Wait for the scans that hooks have started. Each transcript has a file *.unread until it is scanned."""
        deadline = time.monotonic() + 60
        while list((self.project.root / ".memory" / "scratch").glob("*.unread")):
            assert time.monotonic() < deadline, "a background scan did not finish"
            time.sleep(0.05)


def _as_dictionary(step):
    if isinstance(step, tuple):
        return dict(zip(("run", "exit", "output"), step))
    return {"say": step} if isinstance(step, str) else step


@pytest.fixture
def sessions(memory, tmp_path):
    memory("config backup.keep 0")  # Make no automatic backups.
    return Sessions(memory, tmp_path / "transcripts")
