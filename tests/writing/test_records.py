from decimal import Decimal

import pytest


@pytest.fixture
def api(memory):
    memory("record entity service:api 'Billing API' --alias backend --at 2020")
    return memory


def fact(memory, predicate, when=""):
    return memory.json(f"show service:api {when}")["facts"].get(predicate)


def test_a_new_value_replaces_the_old_everywhere_and_says_so(api):
    api("record fact backend port 8080 --at 2026-01-01")
    assert "replaces 8080" in api("record fact backend port 9090")
    for command in ("show backend", "list service", "recall port", "brief"):
        assert "9090" in api(command) and "8080" not in api(command)
    assert api.keys("8080") == []
    assert fact(api, "port", "--as-of 2026-01-02") == 8080


def test_a_backfill_does_not_become_current_and_a_future_value_waits(api):
    for value, at in [
        ("jest", "2025-01"),
        ("vitest", "2025-03"),
        ("jest", "2025-06"),
        ("mocha", "2024-12"),
        ("x", "2999"),
    ]:
        api(f"record fact backend runner {value} --at {at}")
    seen = [fact(api, "runner", f"--as-of {when}") for when in ("2024-12", "2025-02", "2025-05", "now")]
    assert seen == ["mocha", "jest", "vitest", "jest"]


def test_a_fact_until_a_day_holds_through_that_day(api):
    api("record fact backend tier gold --at 2026-03 --until 2026-03-31")
    assert [fact(api, "tier", f"--as-of {day}") for day in ("2026-03-31", "2026-04-01")] == ["gold", None]
    assert "before it starts" in api.refused("record fact backend tier x --at 2026-03 --until 2026-02")


def test_retracted_fact_shows_at_earlier_known_at(clock, api):
    api("record fact backend port 1 --at 2026-01")
    api("record fact backend port 2 --at 2026-02")
    clock.set("2026-07-01T00:00:00")
    assert "it is now 1" in api("retract backend port --why typo")
    assert not api.json("retract backend port 2 --why typo")["created"]
    assert (fact(api, "port"), fact(api, "port", "--known-at 2026-06-30")) == (1, 2)


def test_an_entity_exists_from_its_earliest_fact_until_it_is_retired(api):
    api("record fact backend born yes --at 2019-05")
    api("retire backend --at 2024")
    counts = [api.rows(f"aggregate service --as-of {year}")[0][0] for year in (2018, 2019, 2023, 2024)]
    assert counts == [0, 1, 1, 0]
    assert api.json("show backend")["status"] == "retired"


@pytest.mark.parametrize(
    ("written", "shown"),
    [("0171", "0171"), ("19.90", Decimal("19.90")), ("true", True), ("-5", -5), ("1" * 19, "1" * 19), ("1e5", "1e5")],
)
def test_a_value_is_typed_by_its_first_use(api, written, shown):
    api("record fact backend x", written)
    assert fact(api, "x") == shown


def test_a_mismatch_is_refused_and_retyping_loses_nothing(api):
    api("record fact backend python 3.1 --at 2020")
    api("record fact backend python 3.10 --at 2021")
    assert "define predicate service.python --type text" in api.refused("record fact backend python 3.x")
    api.refused(
        "record --file -", stdin='{"record": "fact", "subject": "backend", "predicate": "python", "value": "4"}'
    )
    api("record fact Ana python 'a snake'")
    api("define predicate service.python --type text")
    assert (fact(api, "python"), fact(api, "python", "--as-of 2020")) == ("3.10", "3.1")
    assert api.rows("aggregate service --where 'python = 3.10'") == [[1]]
    assert "cannot be read as number" in api.refused("define predicate person.python --type number")


def test_allowed_values_many_values_and_units(api):
    api("define predicate service.region --many --allowed eu,us")
    api("define predicate service.memory --unit GB")
    for predicate, value in [("region", "eu"), ("region", "us"), ("memory", "4")]:
        api("record fact backend", predicate, value)
    assert "did you mean eu?" in api.refused("record fact backend region EU")
    assert "give the value" in api.refused("close backend region")
    api("close backend region eu")
    assert fact(api, "region") == ["us"]
    assert "memory = 4 GB" in api("show backend")


@pytest.mark.parametrize(
    "line",
    [
        "record decision Same --key decision:k --why w",
        "record note Same",
        "record fact backend port 1",
        "record entity SERVICE:API 'Billing API' --alias x",
        "record event deploy x --at 2026-01-01 --attr n=1 --link of=backend",
        "record observation backend ms 4 --at 2026-01-01",
        "rename backend Other",
        "define event-type order --high-volume",
    ],
)
def test_a_repeat_stores_nothing(api, line):
    first, before = api.json(line), api.dump()
    again = api.json(line)
    assert (first["created"], again["created"], again["key"]) == (True, False, first["key"])
    assert api.dump() == before


def test_the_same_key_with_other_content_is_refused_but_new_links_are_added(api):
    api("record decision One --key decision:k")
    error = api.refused("record decision Two --key decision:k")
    assert "text is 'One'" in error and "amend" in error
    assert api.json("record decision One --key decision:k --about backend")["created"]
    assert "rename" in api.refused("record entity service:api Other")


def test_generated_keys_take_any_script_and_never_collide(memory):
    assert memory.json("record note '缓存 迁移到 Redis!'")["key"] == "note:缓存迁移到-redis"
    assert memory.json("record note 'Привет, мир'")["key"] == "note:привет-мир"
    keys = {memory.json(f"record note 'one two three four five {n}'")["key"] for n in range(15)}
    assert len(keys) == 15


def test_a_ref_is_a_key_an_id_or_any_name_and_creates_nothing(api):
    id = api.json("record entity city:Zu\u0308rich Zurich")["id"]
    assert {api.json("show", ref)["key"] for ref in (" CITY:ZÜRICH ", id, "zurich")} == {"city:Zürich"}
    api("rename backend 'Payments API'")
    assert api.json("show 'billing api'")["name"] == "Payments API"
    api("record entity team:backend Backend")
    assert "service:api, team:backend" in api.refused("record note x --about backend")
    assert "did you mean service:api" in api.refused("record note x --about service:apu")
    api.refused("record note x --by person:bob")
    api("record observation service:api ms 1 --by sensor:t1")
    assert api.json("show sensor:t1")["type"] == "sensor"
    assert "entity type" in api.refused("record event service x")


def test_an_amendment_takes_over_key_and_links_and_can_be_undone(api):
    api("record event deploy Frist --key deploy:1 --attr minutes=3 --link service=backend")
    api("record note Slow --about deploy:1")
    amendment = api.json("amend deploy:1 First --link service=Ana")["id"]
    columns = "list deploy --column text --column minutes --column service --column ^about.text"
    assert api.rows(columns) == [["First", 3, "person:ana", ["Slow"]]]
    api(f"void {amendment} --why no")
    assert api.rows(columns) == [["Frist", 3, "service:api", ["Slow"]]]


def test_a_void_frees_the_key_and_revives_what_was_superseded(memory):
    memory("record decision Old --key decision:old")
    memory("record decision New --key decision:new --supersedes decision:old")
    memory("amend decision:new Newer")
    void = memory.json("void decision:new --why mistake")["id"]
    assert [memory.json(f"show decision:{key}")["status"] for key in ("old", "new")] == ["current", "voided"]
    memory("record decision Other --key decision:new")
    assert "key has been used again" in memory.refused(f"void {void} --why undo")
    memory.refused("void decision:old --why x --at 2020", exit_code=64)
    assert "owner" in memory.refused("void Ana --why x")


def test_entries_cannot_end_each_other_or_end_before_they_start(memory):
    memory("record decision A --key d:a --at 2026-01")
    memory("record decision B --key d:b --at 2026-01 --supersedes d:a")
    assert "itself" in memory.refused("record link d:a supersedes d:b")
    assert "cannot end" in memory.refused("record decision C --at 2025 --supersedes d:b")
    assert "cannot end earlier" in memory.refused("close d:b --at 2025")


def test_a_handoff_replaces_only_its_own_branchs(memory):
    memory("record handoff First")
    memory("record handoff Second")
    memory.file(".git/HEAD", "ref: refs/heads/side\n")
    memory("record handoff Aside")
    assert memory.rows("list handoff --column text --where 'status = current'") == [["Aside"], ["Second"]]
    assert "Aside" in memory("brief") and "Second" not in memory("brief")


def test_a_dry_run_stores_nothing(memory, tmp_path):
    before = memory.dump()
    assert memory.json("record decision X --dry-run")["write"] is None
    assert memory.dump() == before
    memory("init --name Bo --key person:bo --dry-run --db", tmp_path / "new" / "m.sqlite")
    assert not (tmp_path / "new").exists()


def test_changes_labels_what_was_reversed_and_counts_high_volume_types(clock, memory):
    memory("define event-type order --high-volume")
    memory("record event order x --at 2026-02-03")
    memory("record decision Old --key decision:old --at 2026-02-01")
    memory("record decision New --supersedes decision:old --at 2026-03-01")
    found = memory.json("changes --since 2026-02 --until 2026-02")
    assert [(line["key"], line["status"]) for line in found["changes"]] == [("decision:old", "superseded")]
    assert (found["high_volume"], found["until"]) == ({"order": 1}, "2026-02-28T23:59:59.999999Z")


def test_pending_puts_the_overdue_first(clock, memory):
    memory("record action Later --due 2026-06-15")
    memory("record action Late --due 2026-06-14 --for Ana")
    memory("record question Why --key question:why")
    assert [(i["text"], i["overdue"]) for i in memory.json("pending")["pending"]] == [
        ("Late", True),
        ("Later", False),
        ("Why", False),
    ]
    memory("record answer Because --resolves question:why")
    assert memory.json("pending")["total"] == 2
    assert memory.json("pending --for Ana")["total"] == 1


def test_voiding_a_middle_amendment_brings_back_no_replaced_link(memory):
    memory.load(*({"record": "entity", "key": f"p:{n}"} for n in (1, 2, 3)))
    memory("record event order x --key o:1 --link to=p:1")
    middle = memory.json("amend o:1 --link to=p:2")["id"]
    memory("amend o:1 --link to=p:3")
    memory(f"void {middle} --why w")
    assert memory.rows("list order --column to") == [["p:3"]]


def test_an_amendment_cannot_start_an_entry_after_its_end(memory):
    memory("record decision A --key d:a --at 2020")
    memory("record decision B --at 2021 --supersedes d:a")
    assert "cannot start later" in memory.refused("amend d:a --at 2022")


def test_retyping_many_values_loses_and_doubles_none(api):
    api("define predicate python --many")
    for version in ("3.10", "3.1", "7"):
        api("record fact backend python", version)
    retyping = api.json("define predicate python --type text")["write"]
    assert not api.json("record fact backend python 7")["created"]
    api("record fact backend python 3.x")
    api(f"void --write {retyping} --why w")
    assert fact(api, "python") == ["3.10", "3.1", "7", "3.x"]


def test_a_state_cannot_be_set_and_a_loose_answer_is_warned_of(api):
    api("define state size --of service --when 'any: has key'")
    assert "derived state" in api.refused("record fact backend size big")
    api("record question Why --key question:why")
    assert "question:why" in api.json("record answer Because")["warnings"][0]
