import json

import pytest

from project_memory.model import times
from project_memory.model.durations import DAY
from support.project import AGENT

PROMPT = "OK, let's use Postgres here -- NOT MySQL. 我们用缓存吧"


def evidence(memory, quote, env=AGENT):
    return memory.json("record decision --dry-run X --quote", quote, env=env)["evidence"]


@pytest.mark.parametrize(
    ("quote", "expected"),
    [
        ("lets use postgres here, not mysql", "verified"),
        ("Let’s use Postgres", "verified"),
        ("用缓存", "verified"),
        ("let's use MySQL here not Postgres", "unverified"),
        ("postgres use", "unverified"),
        ("...", "unverified"),
    ],
)
def test_a_quote_is_checked_word_by_word(memory, quote, expected):
    memory.prompt(PROMPT)
    assert evidence(memory, quote) == expected
    assert memory.files_holding("postgres") == []


def test_a_short_quote_must_be_recent_and_from_this_session(memory):
    memory.prompt("yes, do it that way")
    assert evidence(memory, "yes") == "verified"
    other = {"CODEX_THREAD_ID": "s2"}
    assert (evidence(memory, "yes", other), evidence(memory, "do it that way", other)) == ("unverified", "verified")
    for text in ("one", "two", "three"):
        memory.prompt(text)
    assert evidence(memory, "yes") == "unverified"


def test_fingerprints_last_a_week(memory, monkeypatch):
    memory.prompt(PROMPT)
    later = times.now() + 8 * DAY
    monkeypatch.setattr(times, "now", lambda: later)
    assert evidence(memory, "use postgres here not mysql") == "unverified"


def test_machine_made_turns_do_not_count_but_the_transcript_does(memory):
    said = {"type": "user", "message": {"content": "keep the ledger in one table"}}
    tool = {
        "type": "user",
        "message": {"content": [{"type": "tool_result", "tool_use_id": "t", "content": "drop all the tables"}]},
    }
    transcript = memory.file("t.jsonl", f"{json.dumps(said)}\n{json.dumps(tool)}\n")
    memory.prompt("<task-notification>always deploy on fridays</task-notification>")
    memory.prompt("go on", transcript_path=str(transcript))
    quotes = ("always deploy on fridays", "drop all the tables", "the ledger in one table")
    assert [evidence(memory, quote) for quote in quotes] == ["unverified", "unverified", "verified"]


@pytest.mark.parametrize(
    "line",
    [
        "record convention X",
        "record event Preference X",
        "record note X --supersedes decision:d",
        "record event deploy X --link resolves=decision:d",
        "record link note:n supersedes decision:d",
        "record answer X --resolves question:q",
        "close decision:d",
        "record fact decision:d status superseded",
        "amend decision:d Y",
        "void note:n --why w",
        "retract Ana city --why w",
        "define rule r --of person --actor Ana",
        "close question:q",
        "record note X --supersedes question:q",
        "amend question:q --for agent:claude-code",
        "record link decision:d about Ana",
    ],
)
def test_a_persons_act_needs_their_words_by_whichever_way_in(memory, line):
    memory("record decision D --key decision:d")
    memory("record note N --key note:n")
    memory("record question Q --key question:q --for Ana")
    memory("record fact Ana city Lima")
    memory("record note Hello", env=AGENT)
    assert "--quote" in memory.refused(line, env=AGENT)
    assert "is not one" in memory.refused(f"{line} --by agent:x")
    assert memory.json(f"{line} --quote 'they said so here'", env=AGENT)["warnings"]


def test_a_file_is_no_way_round(memory):
    path = memory.file("r.jsonl", '{"record": "decision", "text": "X", "by": "person:ana", "source": "adr.md"}')
    assert "--quote" in memory.refused("record --file", path, env=AGENT)


@pytest.mark.parametrize(
    ("env", "by"),
    [
        (AGENT, "agent:claude-code"),
        ({"CODEX_THREAD_ID": "t"}, "agent:codex"),
        ({"MEMORY_AGENT": "agent:bot"}, "agent:bot"),
    ],
)
def test_what_an_agent_records_without_a_quote_is_its_own(memory, env, by):
    memory("record note X --key note:x --by Ana", env=env)
    shown = memory.json("show note:x")
    assert (shown["by"], shown["evidence"]) == (by, "observed")


def test_an_unverified_quote_is_marked_until_the_person_confirms_it(memory):
    memory("record decision 'Use tabs' --key decision:t --quote 'tabs are the way'", env=AGENT)
    reads = ("brief", "recall tabs", "show decision:t", "history decision:t", "changes")
    assert all("unverified" in memory(read).lower() for read in reads)
    assert "confirm decision:t" in memory.refused("confirm decision:t --quote 'yes I confirm it'", env=AGENT)
    assert "config reflector claude" in memory.refused("config reflector claude", env=AGENT)
    memory("confirm decision:t")
    assert not any("unverified" in memory(read).lower() for read in reads)


def test_amending_a_detail_keeps_the_speaker_and_confirms_nothing(memory):
    memory("record entity person:bo Bo")
    memory("record decision D --key d:1 --by Bo --quote 'made up words here'", env=AGENT)
    memory("amend d:1 --pin")
    columns = "list decision --column by --column evidence --column quote"
    assert memory.rows(columns) == [["person:bo", "unverified", "made up words here"]]
    memory("amend d:1 'In my own words'")
    assert memory.rows(columns) == [["person:ana", "direct", None]]


@pytest.mark.parametrize(
    "detour",
    ["amend q:1 --pin", "amend q:1 --for agent:claude-code --quote made-up", "record link q:1 for agent:claude-code"],
)
@pytest.mark.parametrize("put_to", ["", "--for Ana"])
def test_an_agent_cannot_make_a_persons_question_its_own(memory, detour, put_to):
    memory("record note Hello", env=AGENT)
    memory(f"record question Q --key q:1 {put_to}")
    memory(detour, env=AGENT)
    assert "--quote" in memory.refused("record answer A --resolves q:1", env=AGENT)


def test_an_agent_answers_its_own_question_and_one_put_to_it(memory):
    memory("record question Mine --key q:1", env=AGENT)
    memory("record question Yours --key q:2 --for agent:claude-code")
    assert memory.json("record answer A --resolves q:1 --resolves q:2", env=AGENT)["evidence"] == "observed"


def test_an_unverified_correction_is_shown_and_can_be_rejected(memory):
    memory("record decision 'Use Kafka' --key d:1")
    void = memory.json("void d:1 --why w --quote 'words never typed here'", env=AGENT)["id"]
    assert "UNVERIFIED" in memory("brief") and void in memory("show d:1") and void in memory("review")
    memory(f"review reject {void}")
    assert "Use Kafka" in memory("brief") and "UNVERIFIED" not in memory("brief")
