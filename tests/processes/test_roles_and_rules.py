import pytest

from support.project import AGENT


def waiting(memory, flags):
    return sorted(item["key"] for item in memory.json(f"pending {flags}")["pending"])


def test_pending_follows_a_role_from_its_first_day_to_its_last(office):
    office("record fact person:ben role role:night --at 2026-02-01 --until 2026-02-28")
    office("record action 'Count the till' --key action:till --for role:night --at 2026-01-01")
    office("record action 'File receipts' --key action:file --for role:clerk --at 2026-01-01")
    assert waiting(office, "--for person:ben --as-of 2026-01-31") == ["action:file"]
    assert waiting(office, "--for person:ben --as-of 2026-02-28") == ["action:file", "action:till"]
    assert waiting(office, "--for person:ben --as-of 2026-03-01") == ["action:file"]
    assert waiting(office, "--for person:cy") == []


def test_one_of_several_roles_can_be_closed(office):
    assert office.json("record fact person:ben role auditor")["replaced"] == []
    office("close person:ben role role:clerk")
    assert office.json("show person:ben")["facts"]["role"] == ["role:auditor"]


def test_a_line_gives_a_system_several_roles(memory):
    memory.load({"record": "entity", "key": "system:pos", "facts": {"role": ["role:till", "role:stock"]}})
    assert memory.rows("list role --column key") == [["role:stock"], ["role:till"]]
    assert memory.json("show system:pos")["facts"]["role"] == ["role:till", "role:stock"]


def test_a_job_title_stays_an_ordinary_fact(memory):
    memory("record fact person:ana role Engineer --at 2020-01-01")
    memory("record fact person:ana role Director --at 2024-01-01")
    assert memory.json("record fact person:ana role role:chair")["replaced"] == ["Director"]
    assert memory.json("show person:ana")["facts"]["role"] == "role:chair"


def test_waiting_on_an_unknown_role_warns(memory):
    assert "nobody holds role:clrek" in memory("record action 'Sweep' --for role:clrek")


def test_a_request_of_any_type_is_pending_until_resolved(office):
    office("record event leave 'Friday off' --key leave:1 --for role:manager")
    assert waiting(office, "--for person:cy") == ["leave:1"]
    office("record event leave-reply Granted --resolves leave:1 --by person:cy")
    assert waiting(office, "--for person:cy") == []


@pytest.fixture
def shop(office):
    office("record entity room:1 'Room 1' --at 2026-01-01")
    office("record fact room:1 rate 80 --at 2026-01-01")
    office("define rule rates --of room --predicate rate --role manager")
    return office


@pytest.mark.parametrize(
    "line", ["record fact room:1 rate 1", "close room:1 rate", "retract room:1 rate --why no", "void room:1 --why no"]
)
def test_a_rule_guards_every_way_of_changing_a_fact(shop, line):
    assert "lets only role:manager change rate of room:1" in shop.refused(f"{line} --by person:ben")
    shop(f"{line} --by person:cy")


def test_a_rule_guards_a_file_and_leaves_other_facts_alone(shop):
    line = '{"record": "entity", "key": "room:2", "facts": {"rate": 5}}'
    assert "rates" in shop.refused("record --file - --by person:ben", stdin=line)
    shop("record fact room:1 floor 2 --by person:ben")


def test_a_role_counts_only_while_it_is_held(shop):
    shop.refused("record fact room:1 rate 70 --at 2025-12-01 --by person:cy")
    shop("retire person:cy")
    shop.refused("record fact room:1 rate 70 --by person:cy")


def test_an_agent_needs_the_words_of_one_who_may(shop):
    assert "--quote" in shop.refused("record fact room:1 rate 9 --by person:cy --source rates.csv", env=AGENT)
    shop("record fact room:1 rate 9 --by person:cy --quote 'make it nine'", env=AGENT)


@pytest.mark.parametrize("line", ["retire definition:rule/rates", "define rule rates --of room --role clerk"])
def test_a_rule_cannot_be_lifted_by_one_whom_it_binds(shop, line):
    assert "only person:ana" in shop.refused(f"{line} --by person:ben")
    shop(line)
    shop("record fact room:1 rate 1 --by person:ben")


def test_bare_names_in_one_file_are_roles_once_the_first_is(office):
    office.load(
        {"record": "entity", "key": "system:pos", "facts": {"role": "clerk"}},
        {"record": "entity", "key": "system:scale", "facts": {"role": "weigher"}},
    )
    assert office.rows("list system --column role") == [[["role:clerk"]], [["role:weigher"]]]
