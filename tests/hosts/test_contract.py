"""What every host must do, shown on one session in each of them."""

import json
import os
from pathlib import Path

import pytest

from project_memory import hosts
from project_memory.hosts import events, transcript
from project_memory.hosts.events import Payload
from support.recordings import FAILED_COMMAND, FIRST_PROMPT, Recording

# What some hosts do not give.
NO_SESSION_IN_THE_SHELL = ("gemini", "cursor")
NO_RESULTS_IN_THE_TRANSCRIPT = ("cursor",)
MISSING_EVENTS = {"opencode": "session end", "cursor": "resume"}


@pytest.fixture(params=hosts.NAMES)
def recording(request, home, tmp_path):
    return Recording(request.param, tmp_path / "billing")


def described(items):
    return [(item.kind, item.id, item.text, item.outcome, item.offset) for item in items]


def test_its_agent_is_recognised_by_the_shell(recording, monkeypatch):
    assert (hosts.current_agent(), hosts.current_session()) == (None, None)
    for name, value in recording.shell.items():
        monkeypatch.setenv(name, value)
    session = None if recording.host.name in NO_SESSION_IN_THE_SHELL else recording.session
    assert (hosts.current_agent(), hosts.current_session()) == (recording.host.agent, session)


def test_its_variables_start_with_its_name_and_it_finds_generated_skills(recording):
    host = recording.host
    variables = [host.agent_variable, host.session_variable, host.project_variable]
    assert [name for name in variables if name and not name.startswith(host.name.upper())] == []
    assert host.project_skills in hosts.project_skill_folders()


def test_its_agent_cannot_erase(recording, memory):
    memory("record note 'The door code' --key note:door")
    assert "person" in memory.refused("erase note:door --why private --yes", env=recording.shell)


def test_it_alone_claims_its_payloads(recording):
    for fields in recording.payloads.values():
        assert [host for host in hosts.all_hosts() if host.is_sender_of(Payload(fields))] == [recording.host]
        assert hosts.sender_of(Payload(fields)) is recording.host


def test_payloads_become_our_events(recording):
    kinds = {
        "start": events.SESSION_START,
        "resume": events.SESSION_START,
        "prompt": events.PROMPT,
        "skill": events.AFTER_TOOL,
        "before command": events.BEFORE_TOOL,
        "working command": events.AFTER_TOOL,
        "failed command": events.AFTER_TOOL,
        "turn end": events.TURN_END,
        "compaction": events.COMPACTION,
        "session end": events.SESSION_END,
    }
    kinds.pop(MISSING_EVENTS.get(recording.host.name), None)
    happened = {case: recording.event(case) for case in kinds}
    assert {case: event.kind for case, event in happened.items()} == kinds
    assert {(event.session, event.folder) for event in happened.values()} == {(recording.session, recording.project)}
    assert {case for case, event in happened.items() if event.is_resumed} == {"resume"} & kinds.keys()
    assert [case for case, event in happened.items() if event.has_failed] == ["failed command"]
    assert happened["prompt"].prompt == FIRST_PROMPT
    assert happened["skill"].call.skills == ["deploy"]
    failed = happened["failed command"].call
    assert (failed.kind, failed.command) == (events.SHELL_COMMAND, FAILED_COMMAND)


@pytest.mark.parametrize("wrong", [None, 7, ["x"], {"x": 1}])
def test_a_field_of_the_wrong_type_reads_as_empty(recording, wrong):
    for fields in recording.payloads.values():
        event = recording.host.event(Payload(dict.fromkeys(fields, wrong)))
        assert (event.kind, event.session, event.prompt, event.call) == (events.OTHER_EVENT, "", "", None)


def test_the_hooks_answer_it(recording, memory):
    memory("record decision 'One ledger'")
    memory("record lesson 'Build before looking in dist' --command 'ls dist/app.js'")
    memory("record lesson 'Staging goes first' --skill deploy")
    for line, case, expected in [
        ("hook", "failed command", "Build before looking in dist"),
        ("hook", "skill", "Staging goes first"),
        ("brief --format hook", "start", "One ledger"),
    ]:
        reply = recording.run_hook(memory, line, case)
        assert expected in reply
        assert isinstance(json.loads(reply), dict)
    assert recording.run_hook(memory, "hook", "working command") == ""


def test_its_denial_carries_the_reason(recording):
    event = recording.event("before command")
    assert event.call.kind == events.SHELL_COMMAND
    denial = recording.host.denial(event, "Use pnpm")
    assert "Use pnpm" in denial
    assert json.loads(denial) != json.loads(recording.host.reply(event, "Use pnpm"))


def test_only_a_true_quote_is_verified(recording, memory):
    assert recording.run_hook(memory, "reminder", "prompt")
    recording.file.unlink()  # So that only the hook can have seen the prompt.
    for quote, evidence in [("Always use pnpm here", "verified"), ("Always use yarn here", "unverified")]:
        assert memory.json("record decision", quote, "--quote", quote, env=recording.shell)["evidence"] == evidence


def test_its_transcript_is_found_and_it_alone_claims_it(recording):
    path = recording.path
    assert hosts.transcript_of(recording.session) == path
    assert hosts.possible_transcripts([recording.project]) == [path]
    others = [host for host in hosts.all_hosts() if host is not recording.host]
    assert [host for host in others if host.transcripts().open(str(recording.file), 0)] == []
    opened = hosts.open_transcript(path)
    assert (opened.agent, opened.session, opened.cwd) == (recording.host.agent, recording.session, recording.project)


def test_its_transcript_becomes_our_items(recording):
    opened = hosts.open_transcript(recording.path)
    items = list(opened)
    first, skill_mention, last = [item.text for item in items if item.kind == transcript.PERSON]
    assert (first, last) == (FIRST_PROMPT, "No, that was wrong: run migrations first.")
    assert skill_mention.endswith("deploy production")
    replies = [item.text for item in items if item.kind == transcript.AGENT]
    assert replies == ["Deployed to staging.", "Deployed to production.", "Understood."]
    calls = {item.id: item.call for item in items if item.kind == transcript.CALL}
    results = {item.id: item for item in items if item.kind == transcript.RESULT}
    assert calls.keys() == results.keys()
    if recording.host.name in NO_RESULTS_IN_THE_TRANSCRIPT:
        assert {result.outcome for result in results.values()} == {transcript.UNKNOWN}
    else:
        (failure,) = [result for result in results.values() if result.outcome == transcript.FAILED]
        assert calls[failure.id].command == FAILED_COMMAND
        assert failure.text.startswith("building\nls: cannot access")
    assert [call.skills for call in calls.values() if call.skills] == [["deploy"]]
    (edit,) = [call for call in calls.values() if call.kind == events.FILE_EDIT]
    assert [os.path.dirname(path) for path in edit.paths] == [recording.project]
    assert opened.unknown_lines == 0


def test_reading_goes_on_where_it_stopped_and_items_can_be_read_again(recording):
    path = recording.path
    whole = list(hosts.open_transcript(path))
    content = "".join(recording.lines)
    recording.write_transcript(content[: len(content) // 2].splitlines(keepends=True))
    early = hosts.open_transcript(path)
    first_half = list(early)
    recording.write_transcript(recording.lines)
    second_half = list(hosts.open_transcript(path, early.position))
    assert first_half and second_half
    assert described(first_half + second_half) == described(whole)
    offsets = sorted({item.offset for item in whole})
    assert described(hosts.open_transcript(path).items_at(offsets)) == described(whole)


@pytest.mark.parametrize("name", hosts.NAMES)
@pytest.mark.parametrize("flags", ["", "--shared", "--mcp"])
def test_its_wiring_runs_and_is_removed_without_a_trace(memory, name, flags):
    def files():
        paths = [*memory.root.rglob("*"), *Path.home().rglob("*")]
        kept = [path for path in paths if path.is_file() and not {".memory", "__pycache__"} & set(path.parts)]
        return {path: path.read_bytes() for path in kept}

    memory(f"install --host {name}")
    before = files()
    memory(f"setup --host {name} {flags}")
    assert {file["change"] for file in memory.json(f"setup --host {name} {flags}")["files"]} == {"unchanged"}
    assert {check["status"] for check in memory.json("doctor")["checks"] if check["name"] == "hooks"} == {"ok"}
    wiring = hosts.by_name(name).wiring()
    assert any(wiring.can_deny(path) for path in wiring.hook_files(memory.root))
    memory(f"setup --host {name} --remove")
    assert files() == before
