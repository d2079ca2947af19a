"""What makes the program quick, guarded without a clock: what hooks import, and how much work a selective read is."""

import json
import subprocess
import sys

import pytest

from bench.supply import COMMONEST, Supply
from project_memory.store import memory as store
from support.project import SCRIPT, Project

SLOW = {"argparse", "typing", "dataclasses", "pathlib", "subprocess", "hashlib", "decimal", "zoneinfo"}
FAILED = {"hook_event_name": "PostToolUseFailure", "tool_name": "Bash", "tool_input": {"command": "git push"}}


def imports_of(memory, line, payload):
    command = [sys.executable, "-S", "-X", "importtime", SCRIPT, *line.split()]
    ran = subprocess.run(command, cwd=memory.root, input=json.dumps(payload), capture_output=True, text=True)
    return {row.rpartition("|")[2].strip() for row in ran.stderr.splitlines()}, ran.stdout


@pytest.mark.parametrize(
    ("line", "payload"),
    [("brief --format hook", {}), ("reminder", {"prompt": "does the push need a proxy here?"}), ("hook", FAILED)],
)
def test_hooks_import_nothing_slow_and_not_the_writer(memory, line, payload):
    memory("record lesson 'A push needs the proxy' --command 'git push'")
    imported, output = imports_of(memory, line, {"session_id": "s", **payload})
    assert "needs the proxy" in output
    assert not imported & {*SLOW, "project_memory.writing"}


def test_a_hook_with_nothing_to_do_opens_no_database(memory):
    memory("record decision 'Use pnpm' --command 'npm install' --path 'gen/**' --guard")
    read = {"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_input": {"file_path": "a.py"}}
    command = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "npm test > out"}}
    imports_of(memory, "hook", read)  # The first call after a write reads the scopes anew.
    for payload in (read, command):
        imported, _ = imports_of(memory, "hook", payload)
        assert "project_memory.scopes.cache" in imported and not imported & {*SLOW, "sqlite3"}


def test_an_error_that_has_no_lesson_opens_no_database(memory):
    memory("record lesson 'Needs the VPN' --attr 'signature=git: Connection timed out'")
    printed = {"stdout": "error: unknown option '--fast'", "stderr": ""}
    call = {**FAILED, "hook_event_name": "PostToolUse", "tool_response": printed}
    imports_of(memory, "hook", call)  # The first call after a write reads the scopes anew.
    imported, _ = imports_of(memory, "hook", call)
    assert "project_memory.learning.shell.errors" in imported and "sqlite3" not in imported


def test_selective_reads_do_not_grow_with_the_events(tmp_path, monkeypatch):
    """SQLite's own steps are counted on a memory, and again after eight times as many later orders."""
    memory, supply = Project(tmp_path / "p").init(), Supply(0.01)
    supply.orders, supply.voids = 1500, 0
    memory("define event-type order --high-volume")
    memory.load(*supply.records())
    steps, connect = [0], store.connect

    def counting(path, **options):
        db = connect(path, **options)
        db.set_progress_handler(lambda: steps.__setitem__(0, steps[0] + 1), 10)
        return db

    def work(line):
        steps[0] = 0
        memory(line)
        return steps[0]

    monkeypatch.setattr(store, "connect", counting)
    lines = [
        "brief",
        "pending",
        "catalog",
        "show order:7",
        "show customer:7",
        "record note --dry-run x",
        "recall rail freight",
    ]
    lines += [
        "list order --where 'customer = customer:7'",
        "aggregate order --since 2024-03 --until 2024-03 --sum total",
    ]
    lines += ["aggregate order --where 'customer.name ~ a' --where 'key = order:7'", "list order --limit 3"]
    lines += [f"{line} --as-of 2024-06" for line in lines[:5]] + [f"recall '{COMMONEST}' --as-of 2023-02"]
    before = {line: work(line) for line in lines}
    later = {"record": "event", "type": "order", "text": COMMONEST, "attrs": {"total": 1, "channel": "web"}}
    links = [{"predicate": "customer", "to": "customer:8"}]
    memory.load(
        *({**later, "key": f"order:l{n}", "at": supply.time(0.6 + n / 40_000), "links": links} for n in range(12_000))
    )
    assert {line: (was, work(line)) for line, was in before.items() if work(line) > was * 1.5 + 20} == {}
