"""What the benchmarks share: a scratch memory that is driven through the product's own commands."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
SCRIPT = ROOT / "scripts" / "memory.py"
sys.path.insert(0, str(SCRIPT.parent))

from project_memory.cli.main import execute  # noqa: E402


def isolate(home: Path) -> None:
    """Keep this machine's agent, memory and settings out of the run."""
    for name in list(os.environ):
        if name.startswith(("MEMORY_", "CLAUDE", "CODEX", "XDG_", "PYTHON")):
            del os.environ[name]
    os.environ.update(HOME=str(home), USERPROFILE=str(home))


class ScratchMemory:
    """A new memory in `folder`, whose owner is `person:owner`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / ".memory" / "memory.sqlite"
        folder.mkdir(parents=True, exist_ok=True)
        self.run("init", "--name", "Owner", "--key", "person:owner")

    def run(self, *arguments: str) -> Any:
        """Run a command in this process, and return its JSON answer. If it fails, end the benchmark."""
        if "--db" not in arguments:
            arguments = ("--db", str(self.path), *arguments)
        output = execute(["--json", *arguments])
        if output.exit_code:
            raise SystemExit(output.err)
        return json.loads(output.out)

    def load(self, records: Iterable[dict[str, Any]]) -> None:
        path = self.folder / "records.jsonl"
        write_lines(path, records)
        self.run("record", "--file", str(path))


def write_lines(path: Path, records: Iterable[dict[str, Any]]) -> None:
    with open(path, "w", encoding="utf-8") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
