"""Each rule for writes that were made at the same time in two copies."""

import json

import pytest

from support.project import AGENT, git
from support.team import exchange


def both(ana, ben, question):
    answer = ana.json(question)
    assert ben.json(question) == answer
    return answer


def test_the_same_entity_is_one(ana, ben):
    for clone, fact in ((ana, "zone eu"), (ben, "port 80")):
        clone("record entity service:web Web")
        clone(f"record fact service:web {fact}")
        clone(f"record note 'By an agent in {fact}'", env=AGENT)
    exchange(ana, ben)
    assert list(both(ana, ben, "show service:web")["facts"].items()) == [("port", 80), ("zone", "eu")]
    assert list(ana.json("show service:web")["facts"]) == list(ben.json("show service:web")["facts"])
    assert len(both(ana, ben, "list agent")["rows"]) == 1
    assert not ana.conflicts()


def test_the_same_event_is_one_and_another_under_its_key_is_a_conflict(ana, ben):
    for clone, text in ((ana, "Use npm"), (ben, "Use yarn")):
        clone("record note Same --key note:same --about service:api")
        clone(f"record decision '{text}' --key decision:tool")
    suffixed = f"decision:tool--{ben.json('show decision:tool')['id'][:6]}"
    exchange(ana, ben)
    assert both(ana, ben, "list note --column key --column about")["rows"] == [["note:same", "service:api"]]
    assert both(ana, ben, "show decision:tool")["text"] == "Use npm"
    assert both(ana, ben, f"show {suffixed}")["text"] == "Use yarn"
    assert set(ana.conflicts()) == {"decision:tool", suffixed}
    for question in ("show decision:tool", "list decision", "recall yarn", "brief"):
        assert "CONFLICT" in ben(question), question
    ben(f"review reject {suffixed}")
    exchange(ben, ana)
    assert not ana.conflicts()


@pytest.mark.parametrize("is_displaced", [False, True])
def test_an_amendment_keeps_the_suffix_of_its_event(ana, ben, is_displaced):
    for clone, text in ((ana, "Use npm"), (ben, "Use yarn")):
        clone(f"record decision '{text}' --key decision:tool")
    suffixed = f"decision:tool--{ben.json('show decision:tool')['id'][:6]}"
    exchange(ana, ben)
    if is_displaced:
        ana("record note 'Before the amendment'")
    ben(f"amend {suffixed} 'Use pnpm'")
    exchange(ana, ben)
    rows = both(ana, ben, "list decision --column key --column text")["rows"]
    assert ["decision:tool", "Use npm"] in rows
    assert [suffixed, "Use pnpm"] in rows


def test_two_supersessions_both_stand_until_someone_rules(ana, ben):
    ana("record decision 'Round down' --key decision:down --supersedes decision:rounding")
    ben("record decision 'Round to even' --key decision:even --supersedes decision:rounding")
    exchange(ana, ben)
    assert set(ana.conflicts()) == set(ben.conflicts()) == {"decision:down", "decision:even"}
    ana("review accept decision:down")
    exchange(ana, ben)
    assert not ben.conflicts()
    assert ben.json("show decision:even")["status"] == "current"


@pytest.mark.parametrize(
    ("ruling", "text"), [("amend decision:rounding Agreed", "Agreed"), ("review reject decision:rounding", "Of Ana")]
)
def test_two_amendments_lose_nothing(ana, ben, ruling, text):
    ana("amend decision:rounding 'Of Ana'")
    ben("amend decision:rounding 'Of Ben'")
    exchange(ana, ben)
    assert both(ana, ben, "show decision:rounding")["text"] == "Of Ben"
    assert "Of Ana" in ben.conflicts()["decision:rounding"]
    ben(ruling)
    exchange(ben, ana)
    assert not ana.conflicts()
    assert ana.json("show decision:rounding")["text"] == text


def test_amendments_one_after_another_are_no_conflict(ana, ben):
    ana("amend decision:rounding 'Of Ana'")
    exchange(ana, ben)
    ben("amend decision:rounding 'Of Ben'")
    exchange(ben, ana)
    assert not ana.conflicts()


@pytest.mark.parametrize("values", [("80", "eighty"), ("person:ana", "nobody"), ("nobody", "person:ana")])
def test_a_predicate_used_in_two_ways_loses_no_value(ana, ben, values):
    ben("record entity service:web Web")
    ana(f"record fact service:api lead {values[0]}")
    ben(f"record fact service:web lead {values[1]}")
    exchange(ana, ben)
    assert sorted(str(value) for (value,) in both(ana, ben, "list service --column lead")["rows"]) == sorted(values)
    assert set(ana.conflicts()) == {"service:api", "service:web"}
    ana("review reject service:web")
    assert not ana.conflicts()


def test_a_type_used_in_two_ways_loses_nothing(ana, ben):
    ana("record entity release:1 One")
    ben("record event release Two --key release:2")
    exchange(ana, ben)
    assert sorted(both(ana, ben, "list release --column key")["rows"]) == [["release:1"], ["release:2"]]
    assert set(ben.conflicts()) == {"release:1", "release:2"}


def test_a_void_holds_against_later_changes_until_it_is_taken_back(ana, ben):
    void = ana.json("void decision:rounding --why Wrong")["id"]
    ana("void service:api --why Wrong")
    ben("amend decision:rounding 'Of Ben'")
    ben("record fact service:api port 80")
    exchange(ana, ben)
    assert both(ana, ben, "list decision")["rows"] == []
    assert ana.sql("SELECT * FROM v_facts WHERE predicate = 'port'") == []
    ana(f"void {void} --why Right")
    assert ana.json("show decision:rounding")["text"] == "Of Ben"


def test_amendments_on_both_sides_of_a_voided_void_replay_alike(team, ana, ben):
    void = ana.json("void decision:rounding --why Wrong")["id"]
    ben("amend decision:rounding 'While void'")
    ana(f"void {void} --why Right")
    ben("amend decision:rounding Afterwards")
    exchange(ana, ben)
    imported = team.clone("laptop")
    imported("import -", stdin=ana.spawn("export").out)
    lapses = "SELECT * FROM lapses"
    assert imported.sql(lapses) == ana.sql(lapses)
    assert imported.rows("list decision --column text") == [["Afterwards"]]


@pytest.mark.parametrize("erasure", ["decision:rounding", "decision:rounding --field text", "--matching 'half up'"])
def test_an_erasure_travels_and_holds_against_an_amendment(team, ana, ben, erasure):
    ben("backup")
    assert "Git's history still holds it" in ana(f"erase {erasure} --why Mistake --yes")
    assert "half up" not in ana.team_text()
    ben("amend decision:rounding --why 'Another reason'")
    exchange(ana, ben)
    ben.push()
    for clone in (ben, ana, team.join("cat")):
        assert not clone.files_holding("half up")
    assert "half up" not in ben.team_text()


@pytest.mark.parametrize("where", ["main", "branch"])
def test_a_file_that_is_replaced_twice_before_a_merge_still_reaches_the_team(team, ana, ben, where):
    """The first erasure replaces the file for its label. The default branch still has it when the second does."""
    ana("record decision 'Round half even' --key decision:even --supersedes decision:rounding --why Confidential")
    ana.push()
    if where == "branch":
        git(ana.root, "checkout", "-q", "-b", "erasing")
    ana("erase decision:rounding --why Mistake --yes")
    ana.commit()
    ana("erase decision:even --field why --why Mistake --yes")
    ana.push()
    for clone in (ben, team.join("cat")):
        assert clone.sync()["waiting"] == 0
        assert clone.json("show decision:even")["text"] == "Round half even"
        assert not clone.files_holding("Confidential")


def test_a_teammates_erasure_spares_private_records(ana, ben):
    ben("record fact service:api remark zqmine --private")
    ben("record fact service:api port zqours")
    ana("erase service:api --why Mistake --yes")
    exchange(ana, ben)
    assert ben.files_holding("zqmine")
    assert not ben.files_holding("zqours")


def test_running_numbers_are_kept_apart(ana, ben):
    process = {"steps": ["new", "done"], "moves": [{"from": "new", "to": "done"}]}
    ana("define process refund", ana.file("refund.json", json.dumps(process)))
    ana("document import", ana.file("guide.md", "# Guide\n\nFirst.\n"), "--key", "document:guide")
    exchange(ana, ben)
    for clone in (ana, ben):
        clone("process start refund")
        clone(f"document comment document:guide 'Of {clone.root.name}'")
    ben("process advance refund:1 done")
    exchange(ana, ben)
    assert sorted(both(ana, ben, "list refund --column step")["rows"]) == [["done"], ["new"]]
    assert len(both(ana, ben, "list comment")["rows"]) == 2
    assert not ana.conflicts()
    ana("process advance refund:1 done")
    ana("process start refund")


def test_a_private_record_gives_up_its_key_to_the_teams(ana, ben):
    ben("record note Mine --key note:plan --private")
    ana("record note Ours --key note:plan")
    exchange(ana, ben)
    assert ben.json("show note:plan")["text"] == "Ours"
    assert ben.keys("mine")[0].startswith("note:plan--")


def test_local_state_follows_its_record_when_rows_move(ana, ben):
    ana("record note Earlier")
    ben("record lesson 'Start the VPN' --key lesson:vpn", env=AGENT)
    row_of_lesson = "SELECT CAST(row AS TEXT) FROM v_events WHERE key = 'lesson:vpn'"
    before = ben.sql(row_of_lesson)
    ben.sql("INSERT INTO state VALUES ('lesson.wins', ?, '3')", *before[0])
    exchange(ana, ben)
    assert ben.sql("SELECT name FROM state WHERE area = 'lesson.wins'") == ben.sql(row_of_lesson) != before


def test_importing_a_diverged_export_is_the_same_merge(team):
    ana = team.ana
    ana("record note Doomed --key note:doomed")
    other = team.clone("laptop")
    other("import -", stdin=ana.spawn("export").out)
    for clone in (ana, other):
        clone("record entity service:web Web")
        clone(f"record fact service:web {clone.root.name} 1")
        clone(f"record decision 'Of {clone.root.name}' --key decision:tool")
    exports = [clone.spawn("export").out for clone in (ana, other)]
    assert "1 conflict" in ana("import -", stdin=exports[1])
    other("import -", stdin=exports[0])
    merged = ana.spawn("export").out
    assert other.spawn("export").out == merged
    third = team.clone("third")
    third("import -", stdin=merged)
    assert third.spawn("export").out == merged
    assert third.conflicts() == ana.conflicts() != {}

    other("erase note:doomed --why Mistake --yes")
    ana("amend note:doomed --why Changed")
    ana("import -", stdin=other.spawn("export").out)
    assert ana.sql("SELECT * FROM nodes WHERE text = 'Doomed'") == []
    assert all(clone.json("verify")["ok"] for clone in (ana, other, third))


def test_verify_finds_what_a_bad_merge_would_leave(ana, ben):
    for clone in (ana, ben):
        clone("record entity service:web Web")
    exchange(ana, ben)
    ana.sql("DELETE FROM merge_notes")
    assert "1 keys that are held twice" in ana.run("verify --repair").out
