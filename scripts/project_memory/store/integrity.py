"""Checks that records point at what they should, and that the schema is what the migrations make."""

from __future__ import annotations

import sqlite3

from project_memory.model.records import RECORD_CLASSES
from project_memory.store import migrations
from project_memory.store.connection import connect

_POINTERS = {
    "nodes": {"type": "terms", "amends": "nodes"},
    "facts": {"subject": "nodes", "predicate": "terms"},
    "links": {"event": "nodes", "predicate": "terms", "target": "nodes", "amendment": "nodes"},
    "observations": {"subject": "nodes", "predicate": "terms"},
    "corrections": {"amendment": "nodes"},
}
_REF = "kind = 5 AND value IS NOT NULL AND value NOT IN (SELECT id FROM nodes)"


def broken_references(db: sqlite3.Connection, first: int = 0) -> list[str]:
    """Among the records from this id on."""
    checks = {}
    for table, pointers in _POINTERS.items():
        for column, other in {**pointers, "actor": "nodes"}.items():
            checks[f"{table} whose {column} is missing"] = (
                f"{table} WHERE id >= ?1 AND {column} NOT IN (SELECT id FROM {other})"
            )
    for table in ("facts", "observations"):
        checks[f"{table} whose value is a missing record"] = f"{table} WHERE id >= ?1 AND {_REF}"
    checks["attributes whose value is a missing record"] = f"attributes WHERE owner >= ?1 AND {_REF}"
    checks["attributes with no owner"] = (
        "terms t CROSS JOIN attributes ON predicate = t.id AND owner >= ?1"
        " WHERE owner NOT IN (SELECT id FROM nodes) AND owner NOT IN (SELECT id FROM links)"
    )
    checks["corrections of later records"] = "corrections WHERE id >= ?1 AND through >= id"
    checks["amendments of amendments"] = "nodes n WHERE id >= ?1 AND (SELECT amends FROM nodes WHERE id = n.amends)"
    held = " + ".join(f"(SELECT count(*) FROM {cls.TABLE} WHERE id BETWEEN w.id AND w.last)" for cls in RECORD_CLASSES)
    checks["writes that are not whole"] = f"writes w WHERE id >= ?1 AND last - id != {held}"
    checks["writes out of sequence"] = (
        "writes w WHERE id >= ?1 AND id != coalesce((SELECT last FROM writes WHERE id < w.id"
        " ORDER BY id DESC LIMIT 1), 0) + 1"
    )
    for cls in RECORD_CLASSES:
        checks[f"{cls.TABLE} in no write"] = (
            f"{cls.TABLE} WHERE id >= ?1 AND id > (SELECT coalesce(max(last), 0) FROM writes)"
        )
    counts = {what: db.execute(f"SELECT count(*) FROM {rows}", (first,)).fetchone()[0] for what, rows in checks.items()}
    return [f"{count:,} {what}" for what, count in counts.items() if count]


def schema_differences(db: sqlite3.Connection) -> dict[str, tuple[str, str]]:
    """The type and the right SQL of each table, index, trigger and view that is missing or altered, by name."""
    objects = "SELECT name, type, sql FROM sqlite_master WHERE sql IS NOT NULL"
    model = connect(":memory:")
    try:
        migrations.migrate(model)
        expected = model.execute(objects).fetchall()
    finally:
        model.close()
    found = {name: sql.split() for name, _, sql in db.execute(objects)}
    return {name: (type, sql) for name, type, sql in expected if found.get(name) != sql.split()}
