#!/usr/bin/env python3
"""Kills `sync` at random moments: python tools/bench/team_kills.py [COUNT]"""

from __future__ import annotations

import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / "scripts"), str(ROOT / "tests")]

from support.project import bare_environment  # type: ignore[import-not-found]  # noqa: E402
from support.team_killing import Killing  # type: ignore[import-not-found]  # noqa: E402

_REPORT_EVERY = 25


def main(count: int = 500) -> None:
    """Kill `sync` this many times. A kill that loses or half-applies anything raises an AssertionError."""
    states: Counter[str] = Counter()  # How often a kill left the clone in each state.
    with tempfile.TemporaryDirectory() as folder:
        os.environ.clear()
        os.environ.update(bare_environment(Path(folder, "home")))
        killing = Killing(Path(folder))
        for kills in range(1, count + 1):
            state = None
            while state is None:  # None means that `sync` ended before it could be killed.
                state = killing.kill_once()
            states[state] += 1
            if kills % _REPORT_EVERY == 0 or kills == count:
                print(f"{kills} kills, none did harm: {dict(states)}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
