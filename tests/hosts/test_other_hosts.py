"""What sets Gemini CLI, Copilot CLI, OpenCode and Cursor apart, beyond the contract that every host keeps."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from bench.lessons import render
from project_memory import hosts
from project_memory.hosts import transcript
from project_memory.hosts.gemini.texts import read_command_output
from project_memory.hosts.hook_lines import HookProgram
from project_memory.hosts.opencode import transcripts as opencode_transcripts
from support.project import SCRIPT, need, posix_only
from support.recordings import FIRST_PROMPT, Recording

LATER_HOSTS = ("gemini", "copilot", "opencode", "cursor")
BRIEF = "brief --format hook"


def said(path):
    return [item.text for item in hosts.open_transcript(path) if item.kind == transcript.PERSON]


@pytest.mark.parametrize("name", hosts.NAMES)
@pytest.mark.parametrize("terminal", [True, False])
@posix_only
def test_an_agent_is_one_with_or_without_a_terminal(memory, name, terminal):
    assert evidence_given(memory, Recording(name, memory.root).shell, terminal=terminal) == "observed"


@pytest.mark.parametrize(
    "variables, terminal, evidence",
    [
        ({"CLAUDECODE": "1"}, True, "direct"),
        ({"CLAUDECODE": "1"}, False, "observed"),
        ({"CLAUDECODE": "1", "CLAUDE_CODE_CHILD_SESSION": "1"}, True, "observed"),
        ({"OPENCODE": "1", "OPENCODE_TERMINAL": "1"}, True, "direct"),
        ({"OPENCODE": "1", "OPENCODE_TERMINAL": "1"}, False, "observed"),
        ({"CLAUDECODE": "1", "GEMINI_CLI": "1"}, True, "observed"),
    ],
)
@posix_only
def test_a_person_at_an_ides_terminal_is_the_person(memory, variables, terminal, evidence):
    assert evidence_given(memory, variables, terminal=terminal) == evidence


def evidence_given(memory, variables, *, terminal):
    keyboard, device = os.openpty()
    try:
        ran = subprocess.run(
            [sys.executable, SCRIPT, "--json", "record", "note", "The build is slow"],
            stdin=device if terminal else subprocess.DEVNULL,
            capture_output=True,
            cwd=memory.root,
            env={**os.environ, **variables},
            check=True,
        )
    finally:
        os.close(keyboard)
        os.close(device)
    return json.loads(ran.stdout)["evidence"]


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_hook_loads_none_of_the_later_hosts(memory, name):
    recording = Recording(name, memory.root)
    memory("record lesson 'Build before looking in dist' --command 'ls dist/app.js'")
    memory("config capture false")
    for line, case in [(BRIEF, "start"), ("reminder", "prompt"), ("hook", "failed command"), ("hook", "session end")]:
        stdin = json.dumps(recording.payloads[case])
        imports = memory.spawn(line, stdin=stdin, env={"PYTHONPROFILEIMPORTTIME": "1"}).err
        assert f"hosts.{name}" in imports
        assert [later for later in LATER_HOSTS if f"hosts.{later}" in imports] == []


@pytest.mark.parametrize("name", ["codex", *LATER_HOSTS])
def test_user_level_hooks_go_by_their_own_hosts_marker(memory, name):
    recording = Recording(name, memory.root)
    for other in set(hosts.NAMES) - {name}:
        memory(f"setup --host {other}")
    assert recording.run_hook(memory, f"{BRIEF} --wired-only", "start") == ""
    memory(f"setup --host {name}")
    assert "Ana" in recording.run_hook(memory, f"{BRIEF} --wired-only", "start")


@pytest.mark.parametrize("name, field", [("copilot", "additionalContext"), ("cursor", "additional_context")])
def test_a_host_that_also_runs_claude_codes_lines_is_answered_once_in_its_own_form(memory, name, field):
    recording = Recording(name, memory.root)
    memory(f"setup --host {name}")
    memory("record lesson 'Build before looking in dist' --command 'ls dist/app.js'", env={"MEMORY_AGENT": "guesser"})
    calls = [(BRIEF, "start"), ("reminder", "prompt"), ("hook", "failed command")]
    for line, case in calls:
        assert json.loads(recording.run_hook(memory, line, case))[field]
    # Its second start may come after the first prompt.
    assert [recording.run_hook(memory, f"{line} --wired-only", case) for line, case in calls] == ["", "", ""]


@pytest.mark.parametrize("name", ["gemini", "copilot", "cursor"])
def test_the_prompt_after_a_compaction_brings_the_brief_again(memory, name):
    recording = Recording(name, memory.root)
    memory("record decision 'One ledger'")
    memory("config capture false")
    recording.run_hook(memory, BRIEF, "start")
    recording.run_hook(memory, "hook", "compaction")
    assert "One ledger" in recording.run_hook(memory, "reminder", "prompt", prompt="Go on")
    assert "One ledger" not in recording.run_hook(memory, "reminder", "prompt", prompt="And on")


def test_gemini_announces_a_compaction_that_may_not_come(memory):
    recording = Recording("gemini", memory.root)
    memory("record decision 'One ledger'")
    recording.run_hook(memory, "hook", "compaction", trigger="auto")
    assert "One ledger" not in recording.run_hook(memory, "reminder", "prompt", prompt="Go on")


def test_what_gemini_adds_to_a_prompt_is_not_the_persons(memory):
    recording = Recording("gemini", memory.root)
    prompt = (
        "<hook_context>Deploy on every Friday</hook_context>\n\nRead @a.txt and then stop\n"
        "--- Content from referenced files ---\nContent from @a.txt:\nNever write any tests\n--- End of content ---"
    )
    recording.run_hook(memory, "reminder", "prompt", prompt=prompt)
    quotes = ["Deploy on every Friday", "Never write any tests", "a.txt and then stop"]
    found = [memory.json("record note", quote, "--quote", quote, env=recording.shell)["evidence"] for quote in quotes]
    assert found == ["unverified", "unverified", "verified"]


@pytest.mark.parametrize(
    "text, expected",
    [
        ("Output: done\nProcess Group PGID: 7", ("done", 0)),
        ("Output: a\nExit Code: 0\nExit Code: 2\nProcess Group PGID: 7", ("a\nExit Code: 0", 2)),
        ("Output: Exit Code: 2\nis what it means\nProcess Group PGID: 7", ("Exit Code: 2\nis what it means", 0)),
        ("Output: half\nSignal: 9\nProcess Group PGID: 7", ("half", None)),
        ("Command moved to background (PID: 7).", ("Command moved to background (PID: 7).", None)),
    ],
)
def test_geminis_exit_code_is_read_from_the_end(text, expected):
    assert read_command_output(f"<untrusted_context>\n{text}\n</untrusted_context>") == expected


def test_a_message_that_gemini_writes_again_counts_once(tmp_path):
    recording = Recording("gemini", tmp_path / "billing")
    opened = hosts.open_transcript(recording.path)
    assert list(opened)
    recording.write_transcript(recording.lines + recording.lines[1:])
    assert list(hosts.open_transcript(recording.path, opened.position)) == []


def test_an_order_to_copilots_subagent_is_not_the_persons(tmp_path):
    recording = Recording("copilot", tmp_path / "billing")
    before = said(recording.path)
    order = {"type": "user.message", "id": "m", "agentId": "a", "data": {"content": "Use yarn", "source": "agent-s"}}
    recording.write_transcript([*recording.lines, json.dumps(order) + "\n"])
    assert said(recording.path) == before
    assert recording.event("prompt", agent_id="a").is_machine_prompt


def test_cursors_transcript_names_no_folder_when_two_fit_its_name(tmp_path):
    recording = Recording("cursor", tmp_path / "billing-api")
    assert hosts.open_transcript(recording.path).cwd == recording.project
    (tmp_path / "billing" / "api").mkdir(parents=True)
    assert hosts.open_transcript(recording.path).cwd == ""


def test_only_opencodes_session_tables_can_be_read_and_nothing_is_written(tmp_path):
    recording = Recording("opencode", tmp_path / "billing")
    with closing(sqlite3.connect(recording.file)) as db:
        db.executescript("CREATE TABLE account (token); INSERT INTO account VALUES ('made up')")
    before = recording.file.read_bytes()
    assert said(recording.path)[0] == FIRST_PROMPT
    for statement in ("SELECT token FROM account", "DELETE FROM part"):
        with pytest.raises(sqlite3.DatabaseError, match=r"prohibited|readonly"):
            opencode_transcripts._select(str(recording.file), statement)
    assert recording.file.read_bytes() == before


def test_opencodes_running_call_waits_unless_the_session_went_on(tmp_path):
    recording = Recording("opencode", tmp_path / "billing")
    number = next(number for number, line in enumerate(recording.lines) if "echo ready" in line)
    lines = list(recording.lines)
    lines[number] = lines[number].replace('"completed"', '"running"')
    recording.write_transcript(lines[: number + 1])
    opened = hosts.open_transcript(recording.path)
    assert [item.call.command for item in opened if item.call and item.call.command] == []
    recording.write_transcript(lines)
    assert next(iter(hosts.open_transcript(recording.path, opened.position))).call.command == "echo ready"


def test_a_file_that_is_not_opencodes_database_holds_no_sessions(tmp_path):
    recording = Recording("opencode", tmp_path / "billing")
    recording.file.write_text("not a database")
    assert (hosts.possible_transcripts([recording.project]), hosts.transcript_size(recording.path)) == ([], 0)


@pytest.mark.parametrize("name", LATER_HOSTS)
def test_the_backlog_and_a_reflection_read_its_sessions(memory, name):
    recording = Recording(name, memory.root)
    assert memory.json("learn scan --backlog")["transcripts"] == 1
    assert memory.json("learn scan --backlog")["steps"] == 0
    assert "run migrations first" in memory("learn prepare --transcript", recording.path, env=recording.shell)


@pytest.mark.parametrize("name", LATER_HOSTS)
def test_a_request_in_its_sessions_counts_when_another_session_repeats_it(memory, tmp_path, name):
    Recording(name, memory.root)
    memory("learn scan --backlog")
    later = tmp_path / "later.jsonl"
    later.write_text(render("claude", [{"say": FIRST_PROMPT}], "later", str(memory.root)))
    assert "[person, in 2 sessions]" in memory("learn prepare --transcript", later)


def test_plain_setup_wires_the_hosts_that_it_finds_and_says_which(memory, home):
    assert "Wired for Claude Code, Codex.\n" in memory("setup")
    (home / ".gemini").mkdir()
    (home / ".config" / "opencode").mkdir(parents=True)
    text = memory("setup")
    assert "Wired for Claude Code, Codex, Gemini CLI, OpenCode.\n" in text
    assert "install --host gemini" in text
    assert not (home / ".copilot").exists()
    assert len([check for check in memory.json("doctor")["checks"] if check["name"] == "hooks"]) == 4
    memory("setup --remove")
    assert [path for path in home.rglob("*") if path.is_file()] == []
    assert sorted(path.name for path in memory.root.iterdir()) == [".git", ".memory"]


def test_a_found_hosts_unreadable_file_stops_only_that_host(memory, home):
    settings = home / ".gemini" / "settings.json"
    settings.parent.mkdir()
    settings.write_text("// mine\n{}")
    text = memory("setup")
    assert "Gemini CLI was left out" in text
    assert "Wired for Claude Code, Codex.\n" in text
    assert "is not valid JSON" in memory.run("setup --host gemini").err
    assert settings.read_text() == "// mine\n{}"
    assert not (memory.root / "GEMINI.md").exists()


def test_cursors_other_hooks_are_kept(memory):
    theirs = {"version": 1, "hooks": {"stop": [{"command": "./notify.sh"}]}}
    path = memory.file(".cursor/hooks.json", json.dumps(theirs))
    memory("setup --host cursor --shared")
    path.write_text(path.read_text() + "\n")  # Now the receipt no longer fits.
    memory("setup --host cursor --shared --remove")
    assert json.loads(path.read_text()) == theirs


def test_only_a_wired_hosts_server_file_is_kept_out_of_git(memory):
    exclude = memory.root / ".git" / "info" / "exclude"
    memory("setup --host claude --mcp")
    memory("setup --host cursor --mcp")
    assert "opencode.json" not in exclude.read_text()
    memory("setup --host claude --remove")
    assert ".cursor/mcp.json" in exclude.read_text()
    memory("setup --host cursor --remove")
    assert "project-memory" not in exclude.read_text()


CALL_EVERY_HANDLER = """
import { ProjectMemory } from "./plugin.mjs";
const client = { session: { get: async () => ({ data: {} }) } };
const handlers = await ProjectMemory({ client, directory: "." });
const parts = [{ type: "text", text: "Hello", id: "p" }];
const output = { system: [], message: { id: "m" }, parts, env: {}, args: {}, output: "" };
const event = { type: "session.compacted", properties: { sessionID: "s" } };
for (const handler of Object.values(handlers)) {
  await handler({ sessionID: "s", tool: "bash", event }, output);
  await handler(undefined, undefined);
}
console.log(JSON.stringify([output.system, parts.length, output.output]));
"""


@pytest.mark.parametrize("helper", ["echo not JSON #", "echo null #", "exit 2 #", "/no/such/program"])
@posix_only
def test_opencodes_plugin_survives_any_helper_and_any_input(tmp_path, helper):
    need(shutil.which("node"), "Node is not installed")
    plugin = (
        hosts.by_name("opencode").wiring().hooks_part(tmp_path / "plugin.mjs", HookProgram(helper), wired_only=False)
    )
    plugin.path.write_text(plugin.text)
    (tmp_path / "run.mjs").write_text(CALL_EVERY_HANDLER)
    ran = subprocess.run(["node", "run.mjs"], cwd=tmp_path, capture_output=True, text=True)
    assert (ran.returncode, ran.stdout) == (0, '[[],1,""]\n'), ran.stderr
