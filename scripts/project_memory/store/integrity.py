"""Checks that records point at what they should, and that the schema is what the migrations make.

A check is a pair of strings: a description of a fault, and the SQL that follows `SELECT count(*) FROM` to count the
rows which have that fault.

In the SQL, CROSS JOIN fixes the order of a join, and a `+` before a column keeps SQLite from using an index on it.
"""

from __future__ import annotations

import sqlite3
from collections import namedtuple
from collections.abc import Iterator

from project_memory.model.records import RECORD_CLASSES
from project_memory.model.times import NEVER
from project_memory.model.values import REF
from project_memory.store import merges, migrations
from project_memory.store.connection import connect, scalar

# For each table of records, the columns that hold an id, each with the table that the id belongs to.
_POINTERS = {
    "nodes": {"type": "terms", "amends": "nodes", "actor": "nodes"},
    "facts": {"subject": "nodes", "predicate": "terms", "actor": "nodes"},
    "links": {"event": "nodes", "predicate": "terms", "target": "nodes", "amendment": "nodes", "actor": "nodes"},
    "observations": {"subject": "nodes", "predicate": "terms", "actor": "nodes"},
    "corrections": {"amendment": "nodes", "actor": "nodes"},
}
# For each table, the column that names the node which a row belongs to.
_OWNER_COLUMNS = {"nodes": "amends", "facts": "subject", "links": "event", "observations": "subject"}
# For each table, the column that holds the content which an erasure removes.
_CONTENT_COLUMNS = {"nodes": "text", "facts": "value", "observations": "value"}
_IS_BROKEN_REF = f"kind = {REF} AND value IS NOT NULL AND value NOT IN (SELECT id FROM nodes)"


class SchemaObject(namedtuple("SchemaObject", ["type", "sql"])):
    __slots__ = ()
    type: str  # One of table, index, trigger and view.
    sql: str  # The statement that creates it.


def broken_references(db: sqlite3.Connection, first: int = 0) -> list[str]:
    """Describe each kind of fault that is found among the records from the id `first` on."""
    problems = []
    for fault, faulty_rows in (*_pointer_checks(), *_write_checks()):
        if count := scalar(db, f"SELECT count(*) FROM {faulty_rows}", first):
            problems.append(f"{count:,} {fault}")
    return problems


def merge_problems(db: sqlite3.Connection) -> list[str]:
    """Describe each kind of fault that a bad merge would leave."""
    problems = []
    for fault, faulty_rows in _merge_checks():
        if count := scalar(db, f"SELECT count(*) FROM {faulty_rows}"):
            problems.append(f"{count:,} {fault}")
    return problems


def _merge_checks() -> Iterator[tuple[str, str]]:
    """Yield the checks for what a merge could get wrong. `lapsed` is a view of the ids that no longer count."""
    # `folded` is the key with its case folded, or NULL if folding does not change the key.
    yield (
        "keys that are held twice",
        "(SELECT 1 FROM nodes WHERE id NOT IN lapsed GROUP BY coalesce(folded, key) HAVING count(*) > 1)",
    )
    previous_time = "(SELECT recorded_at FROM writes WHERE id < this_write.id ORDER BY id DESC LIMIT 1)"
    yield "writes that are out of order", f"writes this_write WHERE recorded_at <= {previous_time}"

    # A twin duplicates an earlier record from another copy. Records must point at the earlier one, and not at the twin.
    twin_ids = f"(SELECT record FROM merge_notes WHERE kind = '{merges.TWIN}')"
    for table, pointers in _POINTERS.items():
        node_columns = [column for column, target_table in pointers.items() if target_table == "nodes"]
        points_at_a_twin = " OR ".join(f"{column} IN {twin_ids}" for column in node_columns)
        # The EXISTS lets SQLite skip the table if there are no twins at all.
        yield f"{table} that belong to a duplicate", f"{table} WHERE EXISTS {twin_ids} AND ({points_at_a_twin})"

    # A lapse's `until` is a record's id, and not a time. NEVER there means that nothing has undone the lapse.
    voided_ids = f"""(SELECT lapse.record FROM lapses lapse CROSS JOIN corrections void ON void.id = lapse.cause
                      WHERE lapse.until = {NEVER} AND +void.act = 'void')"""
    for table, owner in _OWNER_COLUMNS.items():
        yield (
            f"{table} of voided records that still count",
            f"{table} WHERE {owner} IN {voided_ids} AND id NOT IN lapsed",
        )

    # An erasure covers the ids from `target` to `through`. If it has no `field`, it erases those records whole.
    for table, content in _CONTENT_COLUMNS.items():
        yield (
            f"erased {table} that still have content",
            f"""corrections erasure CROSS JOIN {table} erased ON erased.id BETWEEN erasure.target AND erasure.through
                WHERE erasure.act = 'erase' AND erasure.field IS NULL
                  AND coalesce(erased.{content}, erased.why, erased.quote) IS NOT NULL""",
        )

    tables = ["writes", *(cls.TABLE for cls in RECORD_CLASSES)]
    is_missing = " AND ".join(f"record NOT IN (SELECT id FROM {table})" for table in tables)
    yield "notes of a merge on missing records", f"merge_notes WHERE {is_missing}"
    yield "shared files whose write is missing", "team_files WHERE write NOT IN (SELECT uid FROM writes)"


def _pointer_checks() -> Iterator[tuple[str, str]]:
    """Yield the checks for ids that point at the wrong thing. Each has one parameter: the first id to check."""
    for table, pointers in _POINTERS.items():
        for column, target_table in pointers.items():
            yield (
                f"{table} whose {column} is missing",
                f"{table} WHERE id >= ? AND {column} NOT IN (SELECT id FROM {target_table})",
            )
    for table in ("facts", "observations"):
        yield f"{table} whose value is a missing record", f"{table} WHERE id >= ? AND {_IS_BROKEN_REF}"
    yield "attributes whose value is a missing record", f"attributes WHERE owner >= ? AND {_IS_BROKEN_REF}"
    yield (
        "attributes with no owner",
        # Joining from `terms` lets SQLite use the primary key of `attributes`, which starts with the predicate.
        "terms CROSS JOIN attributes ON predicate = terms.id AND owner >= ?"
        " WHERE owner NOT IN (SELECT id FROM nodes) AND owner NOT IN (SELECT id FROM links)",
    )
    # `through` is the last id that a correction applies to.
    yield "corrections of later records", "corrections WHERE id >= ? AND through >= id"
    # An amendment must point at the event's first version.
    yield (
        "amendments of amendments",
        "nodes n WHERE id >= ? AND (SELECT amends FROM nodes WHERE id = n.amends) IS NOT NULL",
    )


def _write_checks() -> Iterator[tuple[str, str]]:
    """Yield the checks that the writes cover all ids without gaps. Each has one parameter: the first id to check.

    A write's records have the ids after its own `id`, up to `last`.
    """
    tables = [cls.TABLE for cls in RECORD_CLASSES]
    stored_count = " + ".join(
        f"(SELECT count(*) FROM {table} WHERE id BETWEEN this_write.id AND this_write.last)" for table in tables
    )
    # A teammate's write may have private records, which are not in this copy. A merge note says how many.
    absent_count = (
        f"coalesce((SELECT detail FROM merge_notes WHERE record = this_write.id AND kind = '{merges.PARTIAL}'), 0)"
    )
    yield (
        "writes that are not whole",
        f"writes this_write WHERE id >= ? AND last - id != {stored_count} + {absent_count}",
    )
    end_of_previous = "coalesce((SELECT last FROM writes WHERE id < this_write.id ORDER BY id DESC LIMIT 1), 0)"
    yield "writes out of sequence", f"writes this_write WHERE id >= ? AND id != {end_of_previous} + 1"
    for table in tables:
        yield f"{table} in no write", f"{table} WHERE id >= ? AND id > (SELECT coalesce(max(last), 0) FROM writes)"


def schema_differences(db: sqlite3.Connection) -> dict[str, SchemaObject]:
    """Return the correct form of each table, index, trigger and view that is missing or altered, by name.

    The schema is compared with that of a newly migrated database, ignoring white space.
    """
    empty = connect(":memory:")
    try:
        migrations.migrate(empty)
        expected = _schema(empty)
    finally:
        empty.close()
    actual = _schema(db)
    return {
        name: wanted
        for name, wanted in expected.items()
        if name not in actual or actual[name].sql.split() != wanted.sql.split()
    }


def _schema(db: sqlite3.Connection) -> dict[str, SchemaObject]:
    rows = db.execute("SELECT name, type, sql FROM sqlite_master WHERE sql IS NOT NULL")
    return {name: SchemaObject(type, sql) for name, type, sql in rows}
