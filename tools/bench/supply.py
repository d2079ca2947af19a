"""Made-up customers, products and orders for the benchmarks, and plain SQLite tables to hold the same data.

`Supply` gives the records as lines for `record --file`. Run as `supply.py LINES.jsonl FLAT.sqlite`, this module loads
such lines into the "flat" tables, which are designed for the benchmark's questions and serve as its baseline.
"""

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
COMMONEST = "order shipped"  # Every order's text starts with these words.
START = datetime(2023, 1, 1)
DAYS = 1095
_SECONDS_IN_A_DAY = 86_400
_VOCABULARY_SIZE = 5000
_NEVER_VOIDED = 10  # The first orders, which the benchmark asks for by key.
# Entries cycle through these types. In each cycle, the second decision supersedes the first.
_ENTRY_TYPES = (
    "decision", "note", "lesson", "action", "convention", "note", "decision", "question", "milestone", "note",
)  # fmt: skip
_FIRST_LESSON = _ENTRY_TYPES.index("lesson")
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
    """Generates the records. A `scale` of 1 gives 358,000 orders, and the same scale always gives the same records."""

    def __init__(self, scale: float) -> None:
        self.rng = random.Random(7)
        self.orders = int(358_000 * scale)
        self.customers = int(20_000 * scale)
        self.products = int(2000 * scale)
        self.observations = int(100_000 * scale)
        self.entries = int(2000 * scale)
        self.voids = int(1000 * scale)
        syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
        self.words = ["".join(self.rng.choices(syllables, k=self.rng.randint(2, 4))) for _ in range(_VOCABULARY_SIZE)]
        # As in real text, the second word is half as common as the first, the third a third as common, and so on.
        self._weights = list(accumulate(1 / rank for rank in range(1, len(self.words) + 1)))

    def text(self, word_count: int) -> str:
        return " ".join(self.rng.choices(self.words, cum_weights=self._weights, k=word_count))

    def time(self, share: float) -> str:
        """The instant at which this share of the whole period has passed."""
        return (START + timedelta(seconds=int(share * DAYS * _SECONDS_IN_A_DAY))).isoformat() + "Z"

    def records(self) -> Iterator[Record]:
        yield {"record": "entity", "key": "system:shop", "name": "Shop", "at": "2022"}
        freight = f"Every {COMMONEST} abroad goes by rail freight"
        yield {"record": "decision", "key": "decision:freight", "at": "2022", "text": freight}
        for n in range(self.customers):
            yield from self._entity_and_change(f"customer:{n}", "country", COUNTRIES)
        for n in range(self.products):
            yield from self._entity_and_change(f"product:{n}", "category", CATEGORIES)
        yield from map(self._order, range(self.orders))
        yield from map(self._observation, range(self.observations))
        yield from map(self._entry, range(self.entries))
        for n in self.rng.sample(range(_NEVER_VOIDED, self.orders), self.voids):
            yield {"record": "void", "ref": f"order:{n}", "why": "entered twice"}

    def _entity_and_change(self, key: str, predicate: str, choices: list[str]) -> Iterator[Record]:
        """An entity with one fact, and a later fact that replaces it."""
        facts = {predicate: self.rng.choice(choices)}
        yield {"record": "entity", "key": key, "name": self.text(2).title(), "at": "2022", "facts": facts}
        value = self.rng.choice(choices)
        at = self.time(self.rng.random())
        yield {"record": "fact", "subject": key, "predicate": predicate, "value": value, "at": at}

    def _observation(self, n: int) -> Record:
        celsius = self.rng.randint(20, 250) / 10
        return {
            "record": "observation",
            "subject": f"product:{self.rng.randrange(self.products)}",
            "by": "system:shop",
            "predicate": "celsius",
            "value": celsius,
            "at": self.time(n / self.observations),
        }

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
        cycle, index_in_cycle = divmod(n, len(_ENTRY_TYPES))
        kind = _ENTRY_TYPES[index_in_cycle]
        entry = {
            "record": kind,
            "key": f"{kind}:{n}",
            "text": self.text(14),
            "why": self.text(8),
            "at": self.time(n / self.entries),
        }
        if kind == "lesson":
            # The benchmark of hooks fails a `git push`, and expects exactly one lesson for it.
            entry["command"] = "git push" if n == _FIRST_LESSON else f"make {self.words[n]}"
        if kind == "decision" and index_in_cycle > 0:
            first_of_cycle = cycle * len(_ENTRY_TYPES)
            entry["supersedes"] = f"decision:{first_of_cycle}"
        return entry


def load_flat(lines_path: str, database_path: str) -> None:
    """Load a file of `Supply`'s records into new flat tables. This is the baseline for `record --file`."""
    db = sqlite3.connect(database_path)
    db.executescript(FLAT_SCHEMA)
    ids: dict[str, int | None] = {}  # Each entity's row id, by its key.
    with db, open(lines_path, encoding="utf-8") as file:
        for record in map(json.loads, file):
            _insert_flat(db, record, ids)


def _insert_flat(db: sqlite3.Connection, record: Record, ids: dict[str, int | None]) -> None:
    form = record["record"]
    if form == "event":
        _insert_order(db, record, ids)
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


def _insert_order(db: sqlite3.Connection, order: Record, ids: dict[str, int | None]) -> None:
    customer, *items = order["links"]
    cents = round(order["attrs"]["total"] * 100)
    row = (order["key"], order["at"], order["text"], ids[customer["to"]], cents, order["attrs"]["channel"])
    order_id = db.execute("INSERT INTO orders VALUES (NULL, ?, ?, ?, ?, ?, ?)", row).lastrowid
    lines = [(order_id, ids[item["to"]], item["attrs"]["quantity"]) for item in items]
    db.executemany("INSERT INTO lines VALUES (?, ?, ?)", lines)


if __name__ == "__main__":
    load_flat(*sys.argv[1:])
