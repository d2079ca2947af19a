"""Asks random questions of random small memories, and checks the answers against an evaluator in plain Python.

The evaluator gives each row as a dictionary from a path to the list of that path's values, such as
`{"key": ["order:01"], "total": [], "item.category": ["toys", "tools"]}`. An empty list is a missing value.
"""

import operator
import random
from collections import namedtuple
from decimal import Decimal
from itertools import product

import pytest

from support.project import Project

COMPARISONS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
CUSTOMERS = [f"customer:{number}" for number in range(4)]
PRODUCTS = [f"product:{number}" for number in range(4)]
COUNTRIES = ["Chile", "Peru", "Cuba"]
CATEGORIES = ["tools", "toys"]
PRICES = ["0.1", "0.2", "19.90", "3", "0.07"]

# What a question can be about, as it is written after `list` or `aggregate`.
SUBJECTS = ["order", "customer", "order --each item"]
# For each subject, the paths that can have several values in one row. They are used only in conditions.
MANY_VALUED_PATHS = {"order": ["item.category"], "customer": ["^customer[order].total"], "order --each item": []}
# A path gives numbers if it contains one of these.
NUMERIC_WORDS = ("total", "quantity", "sum(", "count(")

Fact = namedtuple("Fact", ["subject", "predicate", "value", "at"])
Item = namedtuple("Item", ["product", "quantity"])
# `text` is for --where, and `is_met_by` is the same condition as a function of the evaluator's row.
Condition = namedtuple("Condition", ["text", "is_met_by"])


def as_values(value):
    return [] if value is None else [value]


def only_value(row, path):
    return row[path][0] if row[path] else None


class Shop:
    """Random customers, products and orders, which are both stored in `memory` and kept here for the evaluator."""

    def __init__(self, rng, memory):
        self.rng = rng
        self.facts = [Fact(rng.choice(CUSTOMERS), "country", rng.choice(COUNTRIES), self._date()) for _ in range(7)]
        self.facts += [Fact(rng.choice(PRODUCTS), "category", rng.choice(CATEGORIES), self._date()) for _ in range(5)]
        self.facts += [Fact(rng.choice(PRODUCTS), "price", self._price(), self._date()) for _ in range(7)]
        self.orders = [self._complete_order(), *(self._random_order(number) for number in range(1, 14))]
        self._store(memory)
        for order in rng.sample(self.orders, 2):
            memory(f"void {order['key']} --why x")
            self.orders.remove(order)
        for order in rng.sample(self.orders, 3):
            order.update(total=Decimal("7.25"), at=self._date(), customer=rng.choice(CUSTOMERS))
            memory(f"amend {order['key']} --attr total=7.25 --at {order['at']} --link customer={order['customer']}")

    def _date(self):
        return f"2026-0{self.rng.randint(1, 4)}-{self.rng.randint(10, 12)}"

    def _price(self):
        return Decimal(self.rng.choice(PRICES))

    def _or_none(self, value):
        return value if self.rng.random() < 0.7 else None

    def _complete_order(self):
        """Return an order that lacks no field, so that the memory knows every predicate that a question uses."""
        return {
            "key": "order:00",
            "at": self._date(),
            "customer": CUSTOMERS[0],
            "total": Decimal(1),
            "override": "gifts",
            "items": [Item(self.rng.choice(PRODUCTS), quantity=1) for _ in range(self.rng.randint(1, 3))],
        }

    def _random_order(self, number):
        return {
            "key": f"order:{number:02}",
            "at": self._date(),
            "customer": self._or_none(self.rng.choice(CUSTOMERS)),
            "total": self._or_none(self._price()),
            # `override` is there to test `??`. It is dropped in two draws, so that about half of the orders lack it.
            "override": self._or_none(self._or_none("gifts")),
            "items": [self._random_item() for _ in range(self.rng.randint(0, 3))],
        }

    def _random_item(self):
        return Item(self.rng.choice(PRODUCTS), quantity=self._or_none(self.rng.randint(1, 3)))

    def _store(self, memory):
        lines = [{"record": "entity", "key": key, "at": "2025"} for key in CUSTOMERS + PRODUCTS]
        for subject, predicate, value, at in self.facts:
            json_value = float(value) if predicate == "price" else value
            lines.append({"record": "fact", "subject": subject, "predicate": predicate, "value": json_value, "at": at})
        for order in self.orders:
            links = [
                {"predicate": "item", "to": item.product, "attrs": {"quantity": item.quantity}}
                for item in order["items"]
            ]
            if order["customer"]:
                links.append({"predicate": "customer", "to": order["customer"]})
            total = float(order["total"]) if order["total"] else None
            attrs = {"total": total, "override": order["override"]}
            event = {"record": "event", "type": "order", "key": order["key"], "at": order["at"]}
            lines.append({**event, "attrs": attrs, "links": links})
        memory.load(*lines)

    def rows(self, subject, as_of):
        """Return the evaluator's rows for one of SUBJECTS."""
        orders = [order for order in self.orders if order["at"] <= as_of]
        if subject == "customer":
            return [self._customer_row(key, orders, as_of) for key in CUSTOMERS]
        rows = []
        for order in orders:
            order_paths = self._order_paths(order, as_of)
            if subject == "order":
                categories = []
                for item in order["items"]:
                    categories += self._fact_values(item.product, "category", as_of)
                rows.append({**order_paths, "item.category": categories})
            else:
                rows += [{**order_paths, **self._item_paths(order, item, as_of)} for item in order["items"]]
        return rows

    def _fact_values(self, subject, predicate, as_of):
        """Return a list with the value that holds at `as_of`, if any. Of two facts on one day, the later wins."""
        facts = [fact for fact in self.facts if (fact.subject, fact.predicate) == (subject, predicate)]
        begun = sorted((fact for fact in facts if fact.at <= as_of), key=lambda fact: fact.at)
        return [begun[-1].value] if begun else []

    def _order_paths(self, order, as_of):
        totals = as_values(order["total"])
        countries = self._fact_values(order["customer"], "country", as_of)
        return {
            "key": [order["key"]],
            "customer": as_values(order["customer"]),
            "total": totals,
            "customer.country": countries,
            "customer.country@then": self._fact_values(order["customer"], "country", order["at"]),
            "override ?? customer.country": as_values(order["override"]) or countries,
            "at:month": [order["at"][: len("2026-01")]],
            "total * 3 - 0.1": [total * 3 - Decimal("0.1") for total in totals],
        }

    def _item_paths(self, order, item, as_of):
        quantities = as_values(item.quantity)
        categories = self._fact_values(item.product, "category", as_of)
        prices_then = self._fact_values(item.product, "price", order["at"])
        total_or_zero = order["total"] or 0
        return {
            "item": [item.product],
            "quantity": quantities,
            "item.category": categories,
            "override ?? item.category": as_values(order["override"]) or categories,
            "quantity * item.price@then - total ?? 0": [
                quantity * price - total_or_zero for quantity, price in product(quantities, prices_then)
            ],
        }

    def _customer_row(self, key, all_orders, as_of):
        orders = [order for order in all_orders if order["customer"] == key]
        totals = [order["total"] for order in orders if order["total"]]
        return {
            "key": [key],
            "country": self._fact_values(key, "country", as_of),
            "^customer[order].total": totals,
            "sum(^customer.total)": [sum(totals)],
            "count(^customer)": [len(orders)],
        }


def random_condition(rng, rows):
    """Return a condition such as `has total`, `country in Chile,Peru` or `all item.category != toys`."""
    path = rng.choice(sorted(rows[0]))
    values = sorted({value for row in rows for value in row[path]})
    if not values or rng.random() < 0.25:
        if rng.choice(["has", "no"]) == "has":
            return Condition(f"has {path}", lambda row: bool(row[path]))
        return Condition(f"no {path}", lambda row: not row[path])
    if rng.random() < 0.2:
        allowed = rng.sample(values, min(2, len(values)))
        text = f"{path} in {','.join(map(str, allowed))}"
        return Condition(text, lambda row: any(value in allowed for value in row[path]))

    sign = rng.choice(list(COMPARISONS))
    operand = rng.choice(values)

    def comparisons(row):
        return [COMPARISONS[sign](value, operand) for value in row[path]]

    if rng.random() < 0.3:
        # Unlike Python's all(), `all` in a condition is not met by a row that has no value.
        return Condition(f"all {path} {sign} {operand}", lambda row: bool(row[path]) and all(comparisons(row)))
    return Condition(f"{path} {sign} {operand}", lambda row: any(comparisons(row)))


def aggregate(function, rows, path):
    """Return what the flag --sum, --min, --max or --distinct should give for `path` over the rows."""
    values = [value for row in rows for value in row[path]]
    if function == "distinct":
        return len(set(values))
    if not values:
        return None
    return {"sum": sum, "min": min, "max": max}[function](values)


def check_random_list(rng, memory, about, where, rows, paths):
    columns = rng.sample(paths, 2)
    listed = memory.json(f"list {about} --limit 99", *where, *(f"--column={path}" for path in columns))
    expected = [[only_value(row, path) for path in columns] for row in rows]
    assert listed["total"] == len(rows) == len(listed["rows"]), (about, where)
    # The rows may come in any order.
    assert all(listed["rows"].count(row) == expected.count(row) for row in expected), (about, where, columns)


def check_random_aggregate(rng, memory, about, where, rows, paths):
    group_paths = rng.sample(paths, rng.randint(1, 2))
    function = rng.choice(["sum", "min", "max", "distinct"])
    numeric_path = rng.choice([path for path in paths if any(word in path for word in NUMERIC_WORDS)])

    rows_by_group = {}
    for row in rows:
        group = tuple(only_value(row, path) for path in group_paths)
        rows_by_group.setdefault(group, []).append(row)
    expected = {
        group: [len(members), aggregate(function, members, numeric_path)] for group, members in rows_by_group.items()
    }

    flags = [*where, *(f"--group-by={path}" for path in group_paths), "--count", f"--{function}={numeric_path}"]
    answer = memory.json(f"aggregate {about} --limit 0", *flags)
    assert {tuple(group): [count, result] for *group, count, result in answer["rows"]} == expected, (about, flags)
    rows_without_a_value = [row for row in rows if not row[numeric_path]]
    assert answer["missing"].get(f"{function}({numeric_path})", 0) == len(rows_without_a_value)


@pytest.mark.parametrize("seed", range(8))
def test_answers_equal_the_naive_evaluators(tmp_path, seed):
    rng = random.Random(seed)
    memory = Project(tmp_path / "p").init()
    shop = Shop(rng, memory)
    for _ in range(60):
        subject = rng.choice(SUBJECTS)
        as_of = rng.choice(["2026-02-11", "2026-03-11", "2026-12-01"])
        all_rows = shop.rows(subject, as_of)
        if not all_rows:
            continue
        conditions = [random_condition(rng, all_rows) for _ in range(rng.randint(0, 2))]
        matching_rows = [row for row in all_rows if all(condition.is_met_by(row) for condition in conditions)]
        single_valued_paths = [path for path in sorted(all_rows[0]) if path not in MANY_VALUED_PATHS[subject]]
        about = f"{subject} --as-of {as_of}"
        where = [f"--where={condition.text}" for condition in conditions]
        check_random_list(rng, memory, about, where, matching_rows, single_valued_paths)
        check_random_aggregate(rng, memory, about, where, matching_rows, single_valued_paths)
