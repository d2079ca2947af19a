"""Lessons arrive where they apply."""

import pytest

from support.project import AGENT, Project


def tool(memory, name, event="PostToolUse", given=None, **payload):
    return memory.hook("hook", hook_event_name=event, tool_name=name, tool_input=given, **payload)


def failure(memory, command, **payload):
    return tool(memory, "Bash", "PostToolUseFailure", {"command": command}, **payload)


@pytest.mark.parametrize(
    "use",
    [
        lambda memory: tool(memory, "Skill", given={"skill": "ops:deploy"}),
        lambda memory: tool(memory, "Read", given={"file_path": "/x/.claude/skills/deploy/SKILL.md"}),
        lambda memory: tool(memory, "Bash", given={"command": "sed -n 1,99p '.agents/skills/deploy/SKILL.md'"}),
        lambda memory: memory.prompt("/deploy now"),
        lambda memory: memory.prompt("Please use $deploy."),
    ],
)
def test_a_skills_lessons_arrive_once_when_it_is_used(memory, use):
    memory("record lesson 'Warm the cache first' --skill deploy")
    memory("record lesson 'Other advice' --skill review")
    before = memory.dump()
    assert "Warm the cache" not in memory("brief")
    first = use(memory)
    assert "Warm the cache" in first
    assert "Other advice" not in first
    assert "Warm the cache" not in use(memory)
    assert memory.dump() == before


@pytest.mark.parametrize(
    ("glob", "path", "matches"),
    [
        ("src/**/*.py", "src/a/b.py", True),
        ("src/**/*.py", "src/b.py", True),
        ("*.sql", "db/1.sql", True),
        ("db/", "db/x/1.sql", True),
        ("Makefile", "web/Makefile", True),
        ("src/*.py", "tests/b.py", False),
        ("*.sql", "../elsewhere/src.txt", False),
    ],
)
def test_a_convention_arrives_when_its_file_is_read_or_edited(memory, glob, path, matches):
    memory("record convention 'Keep it tidy' --path", glob)
    edit, patch = {"file_path": str(memory.root / path)}, {"command": f"*** Begin Patch\n*** Update File: {path}\n"}
    assert ("Keep it tidy" in tool(memory, "Read", given=edit, session_id="reader")) == matches
    assert ("Keep it tidy" in tool(memory, "Edit", given=edit)) == matches
    assert ("Keep it tidy" in tool(memory, "apply_patch", given=patch, session_id="s2")) == matches


def test_a_commands_lessons_arrive_only_when_it_fails(memory):
    memory("record lesson 'Needs the VPN' --command 'git push'")
    assert tool(memory, "Bash", given={"command": "git push"}, tool_response={"stdout": ""}) == ""
    assert failure(memory, "git pull") == failure(memory, "git push", is_interrupt=True) == ""
    assert "Needs the VPN" in failure(memory, "cd api && A=1 git -C x push origin main")


def test_a_lesson_for_one_error_stays_away_when_its_command_fails_in_another_way(memory):
    memory("record lesson 'Needs the VPN' --command 'git push' --attr 'signature=git: Connection timed out'")
    assert failure(memory, "git push", error="Exit code 1\nerror: src refspec main does not match any") == ""
    assert "Needs the VPN" in failure(memory, "git push", error="Exit code 128\nfatal: Connection timed out")
    assert "Needs the VPN" in failure(memory, "git push", error="Exit code 1", session_id="says nothing")


def test_a_failure_in_codex_is_read_from_its_rollout(sessions, memory):
    memory("record lesson 'Needs the VPN' --command 'git push'")
    rollout = sessions.write(("git push", 0, ""), ("git push", 1, "x" * 100_000), name="r", host="codex")
    call = {"given": {"command": "git push"}, "tool_response": "", "transcript_path": str(rollout)}
    assert tool(memory, "Bash", tool_use_id="r-0", **call) == ""
    assert "Needs the VPN" in tool(memory, "Bash", tool_use_id="r-1", **call)


def test_a_guess_is_shown_only_in_its_scope_and_marked(memory):
    memory("record lesson 'Uploads need a retry loop' --command upload", env=AGENT)
    assert "retry loop" not in memory("brief") + memory.prompt("do uploads need a retry loop?")
    assert "the agent's guess" in failure(memory, "upload x")


def test_ended_lessons_stay_away_and_the_budget_holds(memory):
    memory.load(*({"record": "lesson", "text": f"Tip {n} " + "é" * 300, "command": "make"} for n in range(20)))
    memory("record lesson 'Old advice' --key lesson:old --command make")
    memory("close lesson:old")
    text = failure(memory, "make all")
    assert len(text.encode()) <= 1500
    assert "Tip 19" in text
    assert "more: list lesson" in text
    assert "Old advice" not in text


def test_only_what_is_promoted_reaches_another_project(memory, tmp_path):
    other = Project(tmp_path / "other").init()
    memory("record lesson 'Pushes need the office proxy' --key lesson:proxy --command 'git push'")
    memory("record preference 'Answer briefly' --key preference:brief")
    memory("record decision 'Use Postgres' --key decision:db")
    assert "only a person" in memory.refused("promote lesson:proxy", env=AGENT)
    assert "only a lesson or preference" in memory.refused("promote decision:db")
    memory("promote lesson:proxy --dry-run")
    assert "proxy" not in other("brief")

    assert [memory.json("promote lesson:proxy")["created"] for _ in range(2)] == [True, False]
    assert "personal, command git push) Pushes need" in failure(other, "git push")
    assert "personal" in other.prompt("do pushes need the office proxy?", session_id="s2")
    assert "Answer briefly" not in other("brief")
    memory("promote preference:brief")
    assert "personal) Answer briefly" in other("brief")
    assert "Postgres" not in other("brief")
    assert memory("brief").count("Answer briefly") == 1


def test_a_damaged_personal_memory_costs_the_project_nothing(memory):
    memory("record preference 'Answer briefly' --key preference:brief")
    with open(memory.json("promote preference:brief")["path"], "r+b") as file:
        file.write(b"not a database at all")
    assert "Answer briefly" in memory("brief")
    assert "could not be read" in memory("brief")
