"""Random questions on random small memories, against an evaluator that works on plain dictionaries."""

import operator
import random
from decimal import Decimal
from itertools import product

import pytest

from support.project import Project

COMPARE = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
COUNTRIES, CATEGORIES, PRICES = ["Chile", "Peru", "Cuba"], ["tools", "toys"], ["0.1", "0.2", "19.90", "3", "0.07"]


class World:
    def __init__(self, rng, memory):
        date = lambda: f"2026-0{rng.randint(1, 4)}-{rng.randint(10, 12)}"  # noqa: E731
        maybe = lambda value: value if rng.random() < 0.7 else None  # noqa: E731
        self.customers, products = [f"customer:{n}" for n in range(4)], [f"product:{n}" for n in range(4)]
        self.facts = [(rng.choice(self.customers), "country", rng.choice(COUNTRIES), date()) for _ in range(7)]
        self.facts += [(rng.choice(products), "category", rng.choice(CATEGORIES), date()) for _ in range(5)]
        self.facts += [(rng.choice(products), "price", Decimal(rng.choice(PRICES)), date()) for _ in range(7)]
        self.orders = [
            {
                "key": f"order:{n:02}",
                "at": date(),
                "customer": maybe(rng.choice(self.customers)) if n else self.customers[0],
                "total": maybe(Decimal(rng.choice(PRICES))) if n else Decimal(1),
                "override": maybe(maybe("gifts")) if n else "gifts",
                "items": [
                    (rng.choice(products), maybe(rng.randint(1, 3)) if n else 1) for _ in range(rng.randint(not n, 3))
                ],
            }
            for n in range(14)
        ]
        self.store(memory, [*self.customers, *products])
        for order in rng.sample(self.orders, 2):
            memory(f"void {order['key']} --why x")
            self.orders.remove(order)
        for order in rng.sample(self.orders, 3):
            order.update(total=Decimal("7.25"), at=date(), customer=rng.choice(self.customers))
            memory(f"amend {order['key']} --attr total=7.25 --at {order['at']} --link customer={order['customer']}")

    def store(self, memory, entities):
        lines = [{"record": "entity", "key": key, "at": "2025"} for key in entities]
        for subject, predicate, value, at in self.facts:
            value = float(value) if predicate == "price" else value
            lines.append({"record": "fact", "subject": subject, "predicate": predicate, "value": value, "at": at})
        for order in self.orders:
            links = [
                {"predicate": "item", "to": to, "attrs": {"quantity": quantity}} for to, quantity in order["items"]
            ]
            links += [{"predicate": "customer", "to": order["customer"]}] if order["customer"] else []
            attrs = {"total": order["total"] and float(order["total"]), "override": order["override"]}
            lines.append(
                {
                    "record": "event",
                    "type": "order",
                    "key": order["key"],
                    "at": order["at"],
                    "attrs": attrs,
                    "links": links,
                }
            )
        memory.load(*lines)

    def fact(self, subject, predicate, at):
        started = [fact for fact in self.facts if fact[:2] == (subject, predicate) and fact[3] <= at]
        return [fact[2] for fact in sorted(started, key=lambda fact: fact[3])[-1:]]

    def rows(self, mode, now):
        """For each row, every path with its list of values."""
        orders = [order for order in self.orders if order["at"] <= now]
        if mode == "customer":
            return [self.customer(key, [o for o in orders if o["customer"] == key], now) for key in self.customers]
        if mode == "order":
            categories = lambda order: [c for to, _ in order["items"] for c in self.fact(to, "category", now)]  # noqa: E731
            return [{**self.order(order, now), "item.category": categories(order)} for order in orders]
        return [
            {**self.order(order, now), **self.item(order, *item, now)} for order in orders for item in order["items"]
        ]

    def order(self, order, now):
        row = {name: [order[name]] if order[name] else [] for name in ("key", "customer", "total")}
        row["customer.country"] = self.fact(order["customer"], "country", now)
        row["customer.country@then"] = self.fact(order["customer"], "country", order["at"])
        row["override ?? customer.country"] = [order["override"]] if order["override"] else row["customer.country"]
        return {**row, "at:month": [order["at"][:7]], "total * 3 - 0.1": [t * 3 - Decimal("0.1") for t in row["total"]]}

    def item(self, order, to, quantity, now):
        quantities, category = [quantity] if quantity else [], self.fact(to, "category", now)
        prices = self.fact(to, "price", order["at"])
        return {
            "item": [to],
            "quantity": quantities,
            "item.category": category,
            "override ?? item.category": [order["override"]] if order["override"] else category,
            "quantity * item.price@then - total ?? 0": [
                q * p - (order["total"] or 0) for q, p in product(quantities, prices)
            ],
        }

    def customer(self, key, orders, now):
        totals = [order["total"] for order in orders if order["total"]]
        row = {"key": [key], "country": self.fact(key, "country", now), "^customer[order].total": totals}
        return {**row, "sum(^customer.total)": [sum(totals)], "count(^customer)": [len(orders)]}


NUMBERS = ("total", "quantity", "sum(", "count(")
SEVERAL = {"order": ["item.category"], "customer": ["^customer[order].total"], "each": []}


def condition(rng, rows):
    path = rng.choice(sorted(rows[0]))
    seen = sorted({value for row in rows for value in row[path]})
    if not seen or rng.random() < 0.25:
        word = rng.choice(["has", "no"])
        return f"{word} {path}", lambda row: bool(row[path]) == (word == "has")
    if rng.random() < 0.2:
        chosen = rng.sample(seen, min(2, len(seen)))
        return f"{path} in {','.join(map(str, chosen))}", lambda row: any(value in chosen for value in row[path])
    sign, wanted, every = rng.choice(list(COMPARE)), rng.choice(seen), rng.random() < 0.3
    meets = lambda row: bool(row[path]) and (all if every else any)(COMPARE[sign](v, wanted) for v in row[path])  # noqa: E731
    return f"{'all ' * every}{path} {sign} {wanted}", meets


def measured(function, values):
    if function == "distinct":
        return len(set(values))
    return {"sum": sum, "min": min, "max": max}[function](values) if values else None


@pytest.mark.parametrize("seed", range(8))
def test_answers_equal_the_naive_evaluators(tmp_path, seed):
    rng, memory = random.Random(seed), Project(tmp_path / "p").init()
    world = World(rng, memory)
    for _ in range(60):
        mode, now = rng.choice(list(SEVERAL)), rng.choice(["2026-02-11", "2026-03-11", "2026-12-01"])
        if not (rows := world.rows(mode, now)):
            continue
        conditions = [condition(rng, rows) for _ in range(rng.randint(0, 2))]
        single = [path for path in sorted(rows[0]) if path not in SEVERAL[mode]]
        rows = [row for row in rows if all(meets(row) for _, meets in conditions)]
        about = f"{'order --each item' if mode == 'each' else mode} --as-of {now}"
        where = [f"--where={text}" for text, _ in conditions]
        one = lambda row, path: (row[path] or [None])[0]  # noqa: E731

        columns = rng.sample(single, 2)
        listed = memory.json(f"list {about} --limit 99", *where, *(f"--column={path}" for path in columns))
        expected = [[one(row, path) for path in columns] for row in rows]
        assert listed["total"] == len(rows) == len(listed["rows"]), (about, where)
        assert all(listed["rows"].count(row) == expected.count(row) for row in expected), (about, where, columns)

        groups, function = rng.sample(single, rng.randint(1, 2)), rng.choice(["sum", "min", "max", "distinct"])
        of = rng.choice([path for path in single if any(word in path for word in NUMBERS)])
        grouped = {}
        for row in rows:
            grouped.setdefault(tuple(one(row, path) for path in groups), []).append(row)
        expected = {k: [len(rs), measured(function, [v for row in rs for v in row[of]])] for k, rs in grouped.items()}
        flags = [*where, *(f"--group-by={path}" for path in groups), "--count", f"--{function}={of}"]
        answer = memory.json(f"aggregate {about} --limit 0", *flags)
        assert {tuple(row[:-2]): row[-2:] for row in answer["rows"]} == expected, (about, flags)
        assert answer["missing"].get(f"{function}({of})", 0) == sum(not row[of] for row in rows)
