import json

import pytest

from support.project import AGENT

GO = {"from": "a", "to": "b"}


@pytest.mark.parametrize(
    ("given", "problem"),
    [
        ({"steps": ["a", "b", "c"], "moves": [GO]}, "'c' is unreachable"),
        ({"steps": ["a", "b", "c", "d"], "moves": [GO, {"from": "c", "to": "d"}]}, "'d' is unreachable"),
        ({"steps": ["a", "done"], "moves": [{"from": "a", "to": "doen"}]}, "unknown step 'doen'; did you mean done?"),
        ({"steps": ["a", "b"], "moves": [GO], "start": "z"}, "unknown step 'z'"),
        ({"steps": ["a", "b", "A"], "moves": [GO]}, "given twice"),
        ({"steps": ["a", "b"], "moves": [GO, GO]}, "have one name"),
        ({"steps": ["a", "b"], "moves": [{**GO, "role": "x"}]}, "did you mean roles?"),
        ({"steps": ["a", "b"], "moves": [{"to": "b"}]}, 'needs "from"'),
        ({"steps": ["a", "b"], "moves": [{**GO, "requires": "x == 1"}]}, "unknown operator"),
        ({"steps": ["a", "b"], "moves": [{**GO, "captures": ["step"]}]}, "cannot capture 'step'"),
        ({"steps": ["a", "b"], "moves": [{**GO, "captures": {"x": "money"}}]}, "unknown type"),
        ({"steps": ["a", "b"], "moves": [{**GO, "roles": [""]}]}, "write a role"),
        ({"steps": ["a", "b"], "moves": [{**GO, "roles": [["x"]]}]}, "where text belongs"),
        ({"steps": ["a", "b"], "moves": [{**GO, "roles": "person:zed"}]}, "nothing is called 'person:zed'"),
        ({"steps": {"a": {"due": "soon"}, "b": {}}, "moves": [GO]}, "is due 'soon'"),
        ({"steps": {"a": {}, "b": {"due": "1 day"}}, "moves": [GO]}, "cannot wait or be due"),
        ({"steps": ["a", "b\n# c"], "moves": [GO]}, "on one line"),
        ({"steps": [{}, "b"], "moves": [GO]}, "step 1 needs a name"),
        ({"steps": ["a", "b"], "moves": [GO], "owner": "system:x"}, "cannot own"),
        ({"steps": []}, "2 problems"),
        ([], "not a JSON object"),
    ],
)
def test_a_faulty_definition_is_refused(memory, given, problem):
    assert problem in memory.refused("define process p -", stdin=json.dumps(given))


def test_broken_json_is_placed_by_line(memory):
    assert "line 2, column 1" in memory.refused("define process p -", stdin='{"steps": ["a"],\noops}')


@pytest.mark.parametrize("name", ["person", "decision", "role", "a.b"])
def test_a_name_that_cannot_be_a_type_of_case_is_refused(memory, spec, name):
    memory.refused(f"define process {name} -", stdin=json.dumps(spec))


def test_the_same_definition_again_is_no_new_version(desk, spec):
    assert not desk.json("define process refund --file", desk.file("p.json", json.dumps(spec).encode("utf-16")))[
        "created"
    ]
    shown = desk.json("process status refund")["definition"]
    assert not desk.json("define process refund -", stdin=json.dumps(shown))["created"]


def test_only_the_owner_publishes_and_can_hand_over(desk, spec):
    handed = json.dumps({**spec, "owner": "manager"})
    assert "only the owner" in desk.refused("define process refund - --by person:cy", stdin=handed)
    assert "only a person" in desk.refused("define process refund -", stdin=handed, env=AGENT)
    desk("define process refund -", stdin=handed)
    changed = json.dumps({**spec, "description": "Money back"})
    desk.refused("define process refund -", stdin=changed)
    desk("define process refund - --by person:cy", stdin=changed)
    status = desk.json("process status refund")
    assert (status["version"], status["owner"]) == (3, "role:manager")


def test_a_retired_process_starts_no_case_and_lets_its_own_finish(desk):
    desk.refused("retire definition:process/refund --by person:ben")
    desk("retire definition:process/refund")
    assert "no version of refund is in force" in desk.refused("process start refund")
    assert desk.json("process overdue")["total"] == 2
    desk("process advance refund:small approve --by person:ben")


def test_a_process_with_no_cases_can_be_taken_back(office, spec):
    write = office.json("define process refund -", stdin=json.dumps(spec))["write"]
    office(f"void --write {write} --why 'too soon'")
    assert "unknown process" in office.refused("process start refund")


@pytest.fixture
def revised(desk, spec):
    """From April, `asked` is called `filed` and has five days."""
    text = json.dumps(spec).replace("asked", "filed").replace("2 days", "5 days")
    desk("process advance refund:small approve --by person:ben --at 2026-03-02")
    desk("define process refund - --at 2026-04-01", stdin=text)
    return desk


def test_a_case_keeps_the_version_that_it_started_on(revised):
    assert revised.json("process start refund --at 2026-03-31")["version"] == 1
    assert revised.json("process start refund --at 2026-04-01")["step"] == "filed"
    assert revised.json("process status refund:large")["step"] == "asked"
    assert revised.json("process status refund --as-of 2026-03-31")["version"] == 1
    assert revised.json("process status refund --version 1")["definition"]["start"] == {"to": "asked"}


def test_a_version_cannot_start_before_the_last(revised, spec):
    assert "which is later" in revised.refused("define process refund - --at 2026-03-15", stdin=json.dumps(spec))


def test_migration_needs_the_owner_and_a_whole_mapping(revised):
    assert "only the owner" in revised.refused("process migrate refund --map asked=filed --by person:cy")
    assert "--map asked=STEP" in revised.refused("process migrate refund")
    assert "no step 'nowhere'" in revised.refused("process migrate refund --map asked=nowhere")
    assert "did you mean asked" in revised.refused("process migrate refund --map askd=filed")


def test_migration_moves_open_cases_without_restarting_their_clocks(revised):
    revised("process start refund refund:gone --at 2026-03-05")
    revised("process advance refund:gone drop --at 2026-03-06")
    assert len(revised.json("process migrate refund --map asked=filed --at 2026-04-02")["migrated"]) == 2
    table = "list refund --column key --column step --column process_version"
    assert revised.rows(table) == [
        ["refund:gone", "dropped", 1],
        ["refund:large", "filed", 2],
        ["refund:small", "approved", 2],
    ]
    assert revised.rows(f"{table} --as-of 2026-04-01")[1] == ["refund:large", "asked", 1]
    large = revised.json("process status refund:large")
    assert (large["since"], large["due"]) == ("2026-03-01T10:00:00Z", "2026-03-06T10:00:00Z")
    assert revised.json("pending")["total"] == 2
    assert not revised.json("process migrate refund")["created"]


def test_the_owner_corrects_a_step_on_the_record(desk):
    desk("process advance refund:small drop")
    desk("process migrate refund:small --map dropped=asked --why 'wrong case'")
    status = desk.json("process status refund:small")
    assert [entry["to"] for entry in status["story"]] == ["asked", "dropped", "asked"]
    assert status["for"] == ["role:clerk"]


def test_names_stay_text_in_a_diagram(memory):
    name = 'end"] --> x; click `a` <b>#1|%%{init}'
    memory("define process p -", stdin=json.dumps({"steps": ["new", name], "moves": [{"from": "new", "to": name}]}))
    label = "end#34;#93; --#62; x#59; click #96;a#96; #60;b#62;#35;1#124;#37;#37;#123;init#125;"
    assert memory("process status p --format mermaid").splitlines() == [
        "flowchart TD",
        "    begin(( ))",
        '    s1["new"]',
        f'    s2(["{label}"])',
        "    begin --> s1",
        f'    s1 -->|"{label}"| s2',
    ]
