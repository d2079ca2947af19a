"""The page, in a real browser."""

import random
from datetime import date, timedelta

import pytest

from project_memory.learning.skills.content import Procedure
from project_memory.learning.skills.curation import Curator
from project_memory.store.location import locate
from project_memory.store.memory import Memory
from project_memory.store.questions.lessons import WINS
from project_memory.viewer import cards, contents
from project_memory.writing.caller import Caller
from project_memory.writing.writer import Writer
from support.page import badges, go, keys, open_record, part, row, slide_to
from support.project import AGENT, public_data

MARKUP = "</script><img src=x.png onerror=alert(1)><!-- <b>{{script}}</b> &amp; $(touch ran) `touch ran` '\""


def facts_shown(page):
    found = page.locator("main a.row").evaluate_all(
        "rows => rows.map(row => [row.dataset.key, [...row.querySelectorAll('.chip')].map(chip => chip.textContent)])"
    )
    return {key: sorted(chips) for key, chips in found}


def test_a_record_shows_its_quote_actor_evidence_and_what_it_replaced(billing, visit):
    billing("amend decision:even 'Round halves to even'")
    page = visit(billing)
    open_record(page, "decision:even")
    assert page.inner_text("aside blockquote") == "use bankers rounding"
    assert keys(page, "aside") == ["decision:up"]
    assert page.inner_text("aside del") == "Round half to even"
    assert {"Ana", "direct"} <= set(page.inner_text("aside dl >> nth=0").split())
    assert "Entered with no agent involved" in page.inner_text("aside")


def test_facts_are_bars_in_proportion_to_their_time(billing, visit):
    page = visit(billing)
    open_record(page, "service:api")
    old, new = (page.locator(".bar", has_text=port).bounding_box() for port in ("8080", "9090"))
    assert old["x"] + old["width"] == pytest.approx(new["x"], abs=1)
    cursor = page.locator(".cursor").bounding_box()["x"]
    assert old["width"] / (cursor - old["x"]) == pytest.approx(90 / 165, abs=0.01)
    assert page.inner_text(".bar.now") == "9090"
    slide_to(page, "2026-03-31")
    assert page.inner_text(".bar.now") == "8080"


def random_history(memory, dice, days):
    """Times crowd around midnight, where a wrong zone or an off-by-one would show."""

    def moment():
        return dice.choice(days) + dice.choice(["", "", "T00:00:00Z", "T23:59:59.999999", "T11:00", "T13:00"])

    memory("define predicate tag --many")
    for number in range(4):
        memory(f"record entity box:{number} Box{number} --at {moment()}")
    for number in range(110):
        box, earlier, value = f"box:{dice.randrange(4)}", dice.randrange(number + 1), dice.choice("abc")
        predicate = dice.choice(["state", "state", "tag"])
        lines = [
            *[f"record fact {box} {predicate} {value} --at {moment()}"] * 3,
            f"record fact {box} {predicate} {value} --at {moment()} --until {moment()}",
            f"close {box} {predicate} {value} --at {moment()}",
            f"retract {box} {predicate} {value} --why wrong",
            *[f"record decision D{number} --key decision:{number % 12} --at {moment()}"] * 2,
            f"record decision D{number} --supersedes decision:{earlier % 12} --at {moment()}",
            f"record action A{number} --key action:{number % 5} --at {moment()} --due {moment()}",
            f"close {dice.choice(['decision', 'action'])}:{earlier % 5} --at {moment()}",
            f"amend decision:{earlier % 12} Amended --at {moment()}",
            f"void decision:{earlier % 12} --why wrong",
        ]
        memory.run(dice.choice(lines))  # Some are refused, which is as good a history as any.
    memory(f"retire box:3 --at {days[-1]}")


@pytest.mark.parametrize("zone", ["UTC", "America/New_York", "Asia/Kathmandu"])
def test_the_slider_agrees_with_as_of_on_every_day(clock, memory, visit, monkeypatch, zone):
    monkeypatch.setenv("MEMORY_TZ", zone)
    clock.set("2027-03-15T12:00:00")  # The day after New York's clocks go forward, with records still to come.
    days = [str(date(2027, 3, 10) + timedelta(days=n)) for n in range(9)]
    random_history(memory, random.Random(zone), days)
    page, seen = visit(memory), set()
    for day in [*days, None]:
        page.fill("#day", day) if day else page.click("#reset")
        as_of = f"--as-of {day}" if day else ""
        go(page, "in-force")
        page.click("[data-group=Decisions] button.more") if page.is_visible("[data-group=Decisions] .more") else None
        current = memory.rows(f"list decision --column key --where 'status = current' {as_of}")
        assert set(keys(page, "[data-group=Decisions]")) == {key for (key,) in current}, day
        go(page, "entities")
        boxes = {
            key: memory.json(f"show {key} {as_of}")["facts"] for (key,) in memory.rows(f"list box --column key {as_of}")
        }
        expected = {
            key: sorted(f"{name} {value}" for name, held in facts.items() for value in list(held))
            for key, facts in boxes.items()
        }
        assert {key: chips for key, chips in facts_shown(page).items() if key != "person:ana"} == expected, day
        go(page, "waiting")
        waiting = memory.json(f"pending {as_of}")["pending"]
        assert set(keys(page)) == {item["key"] for item in waiting}, day
        assert page.locator("main .badge.bad").count() == sum(item["overdue"] for item in waiting), day
        go(page, "activity")
        for type in ("decision", "box"):
            assert page.inner_text(f"[data-type={type}] b") == str(memory.json(f"list {type} {as_of}")["total"]), day
        seen.add(repr((expected, current)))
    assert len(seen) > 6


def test_pep_statuses_match_aggregate_on_past_days(memory, visit):
    memory("record --file", public_data("data/peps/peps.jsonl"))
    page = visit(memory)
    for day in ("2003-02-03", "2018-07-01", "2024-01-01"):
        slide_to(page, day)
        counted = {
            f"{status or 'no value'} {n}" for status, n in memory.rows(f"aggregate pep --group-by status --as-of {day}")
        }
        assert set(page.locator("[data-predicate=status] li").all_inner_texts()) == counted
    page.fill("#search", "assignment expressions")
    assert keys(page)[0] == "pep:572"
    page.fill("#search", "PEP 8")
    assert keys(page)[0] == "pep:8"


def test_as_of_sets_the_opening_day_and_known_at_leaves_out_later_knowledge(billing, clock, visit):
    clock.set("2026-07-01T12:00:00")
    billing("void decision:even --why 'Never agreed'")
    assert keys(visit(billing), "[data-group=Decisions]") == ["decision:up"]
    assert keys(visit(billing, "--known-at 2026-06-20"), "[data-group=Decisions]") == ["decision:even"]
    page = visit(billing, "--as-of 2026-01-15")
    assert (page.input_value("#day"), facts_shown(page)) == ("2026-01-15", {"service:api": ["port 8080"]})


def test_markup_in_any_field_stays_text(fresh, visit):
    fresh("init --key person:ana --name", MARKUP, "--project", MARKUP, "--purpose", MARKUP)
    said = {"why": MARKUP, "quote": MARKUP, "source": MARKUP}
    fresh.load(
        {"record": "entity", "key": f"constructor:{MARKUP}", "name": MARKUP, "text": MARKUP, "facts": {"x": MARKUP}},
        {"record": "decision", "key": MARKUP, "text": MARKUP, "attrs": {"toString": MARKUP}, **said},
    )
    page = visit(fresh)
    assert page.text_content("h1") == MARKUP
    for key in (MARKUP, f"constructor:{MARKUP}"):
        open_record(page, key)
        assert page.locator("main a.row[aria-current]").count() == 1
        assert page.text_content("aside h2") == MARKUP
        assert page.locator("img, script:not([type]), aside h2 b, .title b").count() == 0
        assert not [line for line in page.locator(".commands code").all_text_contents() if "touch" in line]
        page.keyboard.press("Escape")
        page.wait_for_selector("aside", state="hidden")
    for section in ("entities", "activity", "learning", "waiting"):
        go(page, section)
        assert page.locator("img").count() == 0


def test_lessons_skills_and_the_review_queue(memory, visit):
    memory("record lesson 'Start the database first' --key lesson:said")
    memory("record lesson 'Perhaps clear the cache' --key lesson:guess", env=AGENT)
    steps = [("make build", ""), ("make ship", "")]
    location = locate(str(memory.root))
    with Memory(location) as opened, Writer(opened, Caller(location)) as writer:
        Curator(writer).create(Procedure("release", "Ship it", ["make"], steps, "repeated", ["s1"]), "seen twice")
        opened.state.put(WINS, str(writer.snapshot.node_with_key("lesson:said").id), 3)
    page = visit(memory)
    go(page, "learning")
    assert keys(page) == ["lesson:guess", "lesson:said", "skill:release"]
    assert page.locator("main .badge").all_inner_texts() == ["unproven", "stated", "active"]
    assert "worked 3, failed 0" in page.inner_text("[data-key='lesson:said']")
    open_record(page, "skill:release")
    assert "seen twice" in page.inner_text("aside") and page.inner_text("aside .step >> nth=1") == "make ship"
    for line in page.locator("aside section > .commands code").all_text_contents():
        memory(line)
    go(page, "waiting")
    assert keys(page) == [item["key"] for item in memory.json("review")["items"]] == ["lesson:guess"]
    memory(page.inner_text(".review code >> nth=1"))
    assert memory.json("show lesson:guess")["status"] == "voided"


def test_an_empty_memory_says_how_to_start(memory, visit):
    assert "Nothing recorded yet" in visit(memory).inner_text("main")


def test_large_types_are_summarised_and_still_counted_exactly(clock, memory, visit, monkeypatch):
    monkeypatch.setitem(contents.MOST, "entity", 3)
    monkeypatch.setattr(cards, "MOST_READINGS", 5)
    memory("define event-type order --high-volume")
    days = [str(date(2026, 1, 1) + timedelta(days=n)) for n in range(100)]
    memory.load(
        *({"record": "entity", "key": f"shop:{n}", "name": f"Shop {n}", "at": day} for n, day in enumerate(days)),
        *({"record": "event", "type": "order", "text": "Order", "at": day} for day in days),
        *({"record": "observation", "subject": "shop:0", "predicate": "queue", "value": 3, "at": day} for day in days),
        {"record": "event", "type": "order", "key": "order:held", "text": "Held", "at": days[0], "for": "person:ana"},
        {"record": "note", "text": "The first shop", "about": "shop:0"},
    )
    page = visit(memory)
    go(page, "activity")
    assert "This page holds 26 of 101" in page.inner_text("[data-group=order]")
    slide_to(page, days[9])
    assert [page.inner_text(f"[data-type={type}] b") for type in ("order", "shop", "observation")] == ["11", "10", "10"]
    go(page, "waiting")
    assert keys(page) == ["order:held"]
    go(page, "entities")
    open_record(page, "shop:0")
    assert "the latest 5 of 100" in page.inner_text("aside")


def test_a_confirmed_record_says_who_confirmed_it_and_when(clock, memory, visit, screen):
    memory("record entity person:ben Ben")
    memory("record note 'Webhooks come thrice' --key note:observed", env=AGENT)
    memory("record decision 'Ship on Fridays' --key decision:doubted --quote 'never said'", env=AGENT)
    memory("record entity service:api API")
    fact = memory.json("record fact service:api port 80", env=AGENT)["id"]
    clock.set("2026-06-17T09:30:00")
    memory(f"confirm note:observed decision:doubted {fact} --by person:ben")
    page = visit(memory, viewport=screen)
    for key, before in {"note:observed": "The agent's own account", "decision:doubted": "was not found"}.items():
        assert badges(row(page, key)) == ["confirmed"]
        open_record(page, key)
        said = part(page, "Who said so").inner_text()
        assert "confirmed by Ben on 2026-06-17 09:30" in said and before in said
        assert "no agent involved" not in said and "I did say this" not in page.inner_text("aside")
        page.click("#close")
    open_record(page, "service:api")
    page.click("summary")
    assert "confirmed by Ben on 2026-06-17 09:30" in page.inner_text("details")


def test_an_early_day_says_that_records_are_left_out_and_not_that_there_are_none(clock, memory, visit, screen):
    shop = {"record": "entity", "facts": {"open": "yes"}}
    memory.load(
        *({**shop, "key": f"shop:{n}", "at": "2026-01-01" if n < 100 else "2026-03-01"} for n in range(1100)),
    )
    page = visit(memory, viewport=screen)
    slide_to(page, "2026-02-01")
    assert "Nothing in force" not in page.inner_text("main")
    assert page.inner_text("[data-group=shop] .count") == "100"
    assert "holds 1,000 of 1,100 shop records. For the rest, run list shop --as-of 2026-02-01" in page.inner_text(
        "main"
    )


@pytest.mark.parametrize(("type", "section"), [("note", "in-force"), ("lesson", "learning"), ("action", "waiting")])
def test_so_does_each_section_that_lacks_entries(clock, memory, visit, monkeypatch, type, section):
    monkeypatch.setitem(contents.MOST, "entry", 1)
    memory(f"record {type} Early --key {type}:early --at 2026-01-01")
    memory(f"close {type}:early --at 2026-03-01")
    memory(f"record {type} Late --at 2026-04-01")
    page = visit(memory)
    go(page, section)
    slide_to(page, "2026-02-01")
    assert f"holds 1 of 2 {type} records" in page.inner_text("main") and not page.is_visible(".empty")
    slide_to(page, "2025-12-31")
    assert page.is_visible(".empty")


def test_mentions_that_are_left_out_are_noted_on_just_those_records(clock, memory, visit, screen, monkeypatch):
    monkeypatch.setitem(contents.MOST, "entity", 2)
    memory("define event-type order --high-volume")
    memory.load(
        *({"record": "entity", "key": f"shop:{name}"} for name in ("old", "new")),
        {"record": "event", "type": "order", "text": "First", "at": "2026-01-01", "about": "shop:old"},
        *({"record": "event", "type": "order", "text": f"No. {n}", "about": "shop:new"} for n in range(25)),
        *({"record": "entity", "key": f"van:{n}"} for n in range(3)),
    )
    memory("record fact van:0 serves shop:old")
    page = visit(memory, viewport=screen)
    go(page, "entities")
    open_record(page, "shop:old")
    assert "Some order and van records that mention it are not in" in part(page, "Mentioned by").inner_text()
    go(page, "entities")
    open_record(page, "shop:new")
    assert len(keys(page, "aside")) == 4 and "Summarised" not in page.inner_text("aside")


def test_on_a_past_day_nothing_later_is_counted_as_waiting(billing, visit, screen):
    billing("record lesson 'Perhaps clear the cache' --key lesson:guess --at 2026-06-01", env=AGENT)
    billing("record fact service:api owner_team web --quote 'never said' --at 2026-06-10", env=AGENT)
    page = visit(billing, viewport=screen)
    go(page, "waiting")
    for day, waiting in {
        "2026-06-12": {"action:tls", "lesson:guess", "service:api"},
        "2026-06-05": {"action:tls", "lesson:guess"},
        "2026-05-10": {"action:tls"},
    }.items():
        slide_to(page, day)
        assert (set(keys(page)), page.inner_text("[data-section=waiting] .count")) == (waiting, str(len(waiting)))


def test_a_facts_history_is_in_order_with_the_future_marked(billing, visit, screen):
    billing("record fact service:api port 8443 --at 2026-02-01")
    page = visit(billing, viewport=screen)
    slide_to(page, "2026-03-01")
    open_record(page, "service:api")
    assert page.locator("summary b").all_inner_texts() == ["9090", "8443", "8080"]
    assert [badges(summary) for summary in page.locator("summary").all()] == [["not yet"], [], []]
    assert page.locator("summary .aside").all_inner_texts() == [
        "from 2026-04-01",
        "from 2026-02-01, later replaced 2026-04-01",
        "from 2026-01-01, replaced 2026-02-01",
    ]


def test_a_legend_counts_the_records_with_no_value(memory, visit, screen):
    painted = [{"record": "entity", "key": f"box:{n}", "facts": {"paint": ["red", "blue"][n % 2]}} for n in range(9)]
    memory.load(*painted, *({"record": "entity", "key": f"box:bare{n}"} for n in range(3)))
    assert visit(memory, viewport=screen).locator(".legend li").all_inner_texts() == ["red 5", "blue 4", "no value 3"]


def test_paragraphs_are_listed_with_their_text_of_the_day(clock, memory, visit, screen):
    for day, weekday in {"2026-01-01": "Monday", "2026-03-01": "Friday"}.items():
        guide = memory.file("guide.md", f"# Guide\n\nInvoices go out on the first {weekday} of the month.\n")
        memory(f"document import --key doc:guide --at {day}", guide)
    page = visit(memory, viewport=screen)
    go(page, "entities")
    assert page.inner_text("[data-group=paragraph] .title") == "Invoices go out on the first Friday of the month."
    slide_to(page, "2026-02-01")
    assert page.inner_text("[data-group=paragraph] .title") == "Invoices go out on the first Monday of the month."


def test_a_links_attributes_are_shown_beside_it(billing, visit):
    link = {"predicate": "uses", "to": "service:api", "attrs": {"hours": 3}}
    billing.load({"record": "event", "type": "job", "key": "job:1", "text": "Reindex", "links": [link]})
    page = visit(billing)
    go(page, "activity")
    open_record(page, "job:1")
    assert "Billing API hours 3" in part(page, "Details").inner_text()
