"""Runs the pages. Where one calculates, the answers are worked out again here from its own input files."""

import csv
import json
from collections import Counter
from datetime import date, timedelta
from decimal import Decimal

import pytest

from support.docs import run_examples
from support.project import AGENT, ROOT, posix_only

pytestmark = posix_only


def run(page, project, env=None):
    assert run_examples((ROOT / page).read_text(encoding="utf-8"), project, env) > 2
    return project


def table(project, name):
    return list(csv.DictReader((project.root / name).read_text(encoding="utf-8").splitlines()))


def days(first, last, step):
    start = date.fromisoformat(first)
    return [str(start + timedelta(n)) for n in range(0, (date.fromisoformat(last) - start).days + 1, step)]


@pytest.mark.parametrize("page", ["processes", "documents", "examples/software-project", "examples/front-desk"])
def test_a_page_prints_what_it_says(fresh, page):
    run(f"docs/{page}.md", fresh)


@pytest.mark.parametrize("page", ["processes", "documents"])
def test_an_agent_can_follow_a_reference(memory, page):
    run(f"skill/project-memory/references/{page}.md", memory, AGENT)


def test_hotel_states_on_every_day(fresh):
    hotel = run("docs/examples/hotel.md", fresh)
    events = [json.loads(line) for line in (hotel.root / "desk.jsonl").read_text(encoding="utf-8").splitlines()]
    after = {"cancellation": "cancelled", "arrival": "in house", "departure": "departed"}
    for day in days("2025-05-01", "2025-06-05", 1):
        stages = {f"booking:{row['id']}": "booked" for row in table(hotel, "bookings.csv") if row["booked"] <= day}
        stages.update({event["links"][0]["to"]: after[event["type"]] for event in events if event["at"] <= day})
        assert dict(hotel.rows(f"list booking --column key --column stage --as-of {day}")) == stages


def test_lot_balances_through_the_quarter(fresh):
    lots = run("docs/examples/lot-sales.md", fresh)
    cleared = [row for row in table(lots, "payments.csv") if row["id"] != "6"]
    for day in days("2025-01-10", "2025-03-31", 5):
        paid = Counter()
        for payment in cleared:
            paid[payment["sale"]] += Decimal(payment["amount"]) * (payment["paid"] <= day)
        sales = [sale for sale in table(lots, "sales.csv") if sale["signed"] <= day]
        owed = {sale["lot"]: Decimal(sale["price"]) - paid[f"sale:{sale['id']}"] for sale in sales}
        assert dict(lots.rows(f"run balances --as-of {day}")) == owed


def test_supply_chain_orders_at_the_prices_of_their_day(fresh):
    chain, totals = run("docs/examples/supply-chain.md", fresh), Counter()
    for line in table(chain, "orders.csv"):
        prices = [p for p in table(chain, "prices.csv") if p["product"] == line["item"] and p["from"] <= line["placed"]]
        totals[f"order:{line['id']}"] += int(line["quantity"]) * Decimal(max(prices, key=lambda p: p["from"])["price"])
    assert dict(chain.rows("aggregate order --each item --group-by key --sum 'quantity * item.price@then'")) == totals


def test_five_books_match_their_files(fresh):
    books = run("docs/examples/five-books.md", fresh)
    for number in range(1, 6):
        text = (books.root / f"{number}.md").read_text(encoding="utf-8")
        assert books(f"document show book:{number}") == text.replace("Tom", "Ivo")
