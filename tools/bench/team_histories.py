#!/usr/bin/env python3
"""Runs many simulated histories of five clones.

python tools/bench/team_histories.py [COUNT] [FIRST_SEED] [EXTRA_ERASURES]

With EXTRA_ERASURES of 1, a history has about eight erasures in place of one or two.
"""

from __future__ import annotations

import os
import sys
import tempfile
import traceback
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / "scripts"), str(ROOT / "tests")]

from support.project import bare_environment  # type: ignore[import-not-found]  # noqa: E402
from support.team_simulation import Simulation  # type: ignore[import-not-found]  # noqa: E402

_REPORT_EVERY = 10


def main(count: int = 1000, first_seed: int = 0, extra_erasures: int = 0) -> int:
    """Run one history for each seed, printing any that fail, and return the exit code."""
    totals: Counter[str] = Counter()
    for number, seed in enumerate(range(first_seed, first_seed + count), 1):
        with tempfile.TemporaryDirectory() as folder:
            os.environ.clear()
            os.environ.update(bare_environment(Path(folder, "home")))
            simulation = Simulation(Path(folder), seed, extra_erasures=extra_erasures)
            try:
                simulation.run()
                totals.update(operation.act for operation in simulation.operations)
                totals["records left in conflict"] += simulation.conflict_count
            except Exception:
                totals["FAILED"] += 1
                print(f"seed {seed} failed after:", *simulation.log, traceback.format_exc(), sep="\n", flush=True)
        if number % _REPORT_EVERY == 0 or number == count:
            print(f"{number} histories, {totals['FAILED']} failed: {dict(totals)}", flush=True)
    return 1 if totals["FAILED"] else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
