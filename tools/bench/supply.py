"""A seeded supply chain, as lines for `record --file` and as flat tables built for the benchmark's questions."""

from __future__ import annotations

import json
import random
import sqlite3
import sys
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import accumulate
from typing import Any

COUNTRIES = ["Chile", "Peru", "Spain", "Japan", "Kenya", "Canada", "Norway", "India", "Brazil", "Egypt"]
CATEGORIES = ["tools", "toys", "paper", "cables", "paint", "glass", "seeds", "lamps", "boots", "soap", "tea", "tiles"]
CHANNELS = ["web", "phone", "store", "partner"]
COMMONEST = "order shipped"
START, DAYS = datetime(2023, 1, 1), 1095
FLAT_SCHEMA = """
CREATE TABLE entities (id INTEGER PRIMARY KEY, key TEXT UNIQUE, name TEXT, country TEXT, category TEXT);
CREATE TABLE orders (id INTEGER PRIMARY KEY, key TEXT UNIQUE, at TEXT, text TEXT,
                     customer INTEGER, cents INTEGER, channel TEXT);
CREATE TABLE lines (order_id INTEGER, product INTEGER, quantity INTEGER);
CREATE TABLE readings (subject INTEGER, at TEXT, value REAL);
CREATE TABLE entries (key TEXT, type TEXT, text TEXT);
CREATE INDEX orders_by_customer ON orders (customer);
CREATE INDEX orders_by_time ON orders (at);
CREATE INDEX lines_by_order ON lines (order_id);
"""
Record = dict[str, Any]


class Supply:
    def __init__(self, scale: float) -> None:
        self.rng = random.Random(7)
        self.orders, self.customers, self.products = int(358_000 * scale), int(20_000 * scale), int(2000 * scale)
        self.observations, self.entries, self.voids = int(100_000 * scale), int(2000 * scale), int(1000 * scale)
        syllables = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]
        self.words = ["".join(self.rng.choices(syllables, k=self.rng.randint(2, 4))) for _ in range(5000)]
        self._weights = list(accumulate(1 / rank for rank in range(1, len(self.words) + 1)))

    def text(self, count: int) -> str:
        return " ".join(self.rng.choices(self.words, cum_weights=self._weights, k=count))

    def time(self, share: float) -> str:
        return (START + timedelta(seconds=int(share * DAYS * 86_400))).isoformat() + "Z"

    def records(self) -> Iterator[Record]:
        rng = self.rng
        yield {"record": "entity", "key": "system:shop", "name": "Shop", "at": "2022"}
        yield {
            "record": "decision",
            "key": "decision:freight",
            "at": "2022",
            "text": f"Every {COMMONEST} abroad goes by rail freight",
        }
        for type, count, predicate, choices in (
            ("customer", self.customers, "country", COUNTRIES),
            ("product", self.products, "category", CATEGORIES),
        ):
            for n in range(count):
                facts = {predicate: rng.choice(choices)}
                yield {
                    "record": "entity",
                    "key": f"{type}:{n}",
                    "name": self.text(2).title(),
                    "at": "2022",
                    "facts": facts,
                }
                yield {
                    "record": "fact",
                    "subject": f"{type}:{n}",
                    "predicate": predicate,
                    "value": rng.choice(choices),
                    "at": self.time(rng.random()),
                }
        yield from map(self._order, range(self.orders))
        for n in range(self.observations):
            reading = {
                "predicate": "celsius",
                "value": rng.randint(20, 250) / 10,
                "at": self.time(n / self.observations),
            }
            yield {
                "record": "observation",
                "subject": f"product:{rng.randrange(self.products)}",
                "by": "system:shop",
                **reading,
            }
        yield from map(self._entry, range(self.entries))
        for n in rng.sample(range(10, self.orders), self.voids):
            yield {"record": "void", "ref": f"order:{n}", "why": "entered twice"}

    def _order(self, n: int) -> Record:
        rng = self.rng
        items = [
            {
                "predicate": "item",
                "to": f"product:{rng.randrange(self.products)}",
                "attrs": {"quantity": rng.randint(1, 9)},
            }
            for _ in range(rng.choice([1, 1, 2, 2, 3]))
        ]
        return {
            "record": "event",
            "type": "order",
            "key": f"order:{n}",
            "text": f"{COMMONEST} {self.text(8)}",
            "at": self.time(n / self.orders),
            "by": "system:shop",
            "attrs": {"total": rng.randint(100, 99_999) / 100, "channel": rng.choice(CHANNELS)},
            "links": [{"predicate": "customer", "to": f"customer:{rng.randrange(self.customers)}"}, *items],
        }

    def _entry(self, n: int) -> Record:
        kind = [
            "decision",
            "note",
            "lesson",
            "action",
            "convention",
            "note",
            "decision",
            "question",
            "milestone",
            "note",
        ][n % 10]
        entry = {
            "record": kind,
            "key": f"{kind}:{n}",
            "text": self.text(14),
            "why": self.text(8),
            "at": self.time(n / self.entries),
        }
        if kind == "lesson":
            entry["command"] = "git push" if n == 2 else f"make {self.words[n]}"
        if n % 10 == 6:
            entry["supersedes"] = f"decision:{n - 6}"
        return entry


def load_flat(lines: str, path: str) -> None:
    """The baseline of loading: parse the same lines, and insert them where the questions want them."""
    db = sqlite3.connect(path)
    db.executescript(FLAT_SCHEMA)
    ids: dict[str, int | None] = {}
    with db, open(lines, encoding="utf-8") as file:
        for record in map(json.loads, file):
            _insert_flat(db, record, ids)


def _insert_flat(db: sqlite3.Connection, record: Record, ids: dict[str, int | None]) -> None:
    form = record["record"]
    if form == "event":
        (customer, *items), attrs = record["links"], record["attrs"]
        row = (
            record["key"],
            record["at"],
            record["text"],
            ids[customer["to"]],
            round(attrs["total"] * 100),
            attrs["channel"],
        )
        id = db.execute("INSERT INTO orders VALUES (NULL, ?, ?, ?, ?, ?, ?)", row).lastrowid
        db.executemany(
            "INSERT INTO lines VALUES (?, ?, ?)", [(id, ids[i["to"]], i["attrs"]["quantity"]) for i in items]
        )
    elif form == "entity":
        facts = record.get("facts", {})
        entity = (record["key"], record["name"], facts.get("country"), facts.get("category"))
        ids[record["key"]] = db.execute("INSERT INTO entities VALUES (NULL, ?, ?, ?, ?)", entity).lastrowid
    elif form == "fact":
        db.execute(
            f"UPDATE entities SET {record['predicate']} = ? WHERE id = ?", (record["value"], ids[record["subject"]])
        )
    elif form == "observation":
        db.execute("INSERT INTO readings VALUES (?, ?, ?)", (ids[record["subject"]], record["at"], record["value"]))
    elif form == "void":
        db.execute("DELETE FROM lines WHERE order_id = (SELECT id FROM orders WHERE key = ?)", (record["ref"],))
        db.execute("DELETE FROM orders WHERE key = ?", (record["ref"],))
    else:
        db.execute("INSERT INTO entries VALUES (?, ?, ?)", (record["key"], form, record["text"]))


if __name__ == "__main__":
    load_flat(*sys.argv[1:])
