import itertools
import time

import pytest

from bench.lessons import render


class Sessions:
    """Writes transcripts and scans them. A step is a person's words, a (command, exit, output) tuple, or a dict."""

    def __init__(self, project, folder):
        self.project, self.folder = project, folder
        self.lengths, self.numbers = {}, itertools.count(1)

    def write(self, *steps, name=None, host="claude", path=None, cwd=None, day="2026-06-01"):
        """Appends, if the session exists."""
        name = name or f"session-{next(self.numbers)}"
        path, first = path or self.folder / f"{name}.jsonl", self.lengths.get(name, 0)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8") as file:
            file.write(render(host, [*map(_step, steps)], name, str(cwd or self.project.root), first=first, day=day))
        self.lengths[name] = first + len(steps)
        return path

    def scan(self, *steps, **options):
        return self.project.json("learn scan --transcript", self.write(*steps, **options))

    def push(self, **options):
        """A session in which `git push` turns out to need a proxy."""
        return self.scan(
            "Push it",
            ("git push", 128, "fatal: unable to access the remote: Connection timed out"),
            ("git push --force", 128, "fatal: unable to access the remote: Connection timed out"),
            ("HTTPS_PROXY=http://proxy:3128 git push", 0, ""),
            **options,
        )

    def twice(self, *commands):
        """Two sessions, one on each host, in which the commands work."""
        for host in ("claude", "codex"):
            report = self.scan("Ship it", *((command, 0, "") for command in commands), host=host)
        return report

    def settle(self):
        """Wait for the scans that hooks have started."""
        deadline = time.monotonic() + 60
        while list((self.project.root / ".memory" / "scratch").glob("*.unread")):
            assert time.monotonic() < deadline, "a background scan did not finish"
            time.sleep(0.05)


def _step(step):
    if isinstance(step, tuple):
        return dict(zip(("run", "exit", "output"), step))
    return {"say": step} if isinstance(step, str) else step


@pytest.fixture
def sessions(memory, tmp_path):
    memory("config backup.keep 0")
    return Sessions(memory, tmp_path / "transcripts")
