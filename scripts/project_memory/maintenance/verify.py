"""Checks a memory's pages, references, schema and derived data, and rebuilds what can be rebuilt."""

from __future__ import annotations

import os
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from project_memory.model.errors import Damaged
from project_memory.model.times import NEVER
from project_memory.recall import index
from project_memory.store import derived, integrity
from project_memory.store.connection import scalar
from project_memory.store.copies import copy_pages
from project_memory.store.location import Location
from project_memory.store.memory import Memory
from project_memory.store.reader import last_id

REPAIRABLE = ("schema", "derived", "index")  # The checks whose problems `repair` mends.
_MOST_INTEGRITY_PROBLEMS = 5
_LARGEST_CHECKED_IN_PLACE = 4 * 1024 * 1024  # In bytes. A larger memory is copied first.


def verify(memory: Memory, progress: Callable[[int, int], None] | None = None) -> dict[str, list[str]]:
    """Return the problems that each check finds, by the check's name. A check that could not be made is left out."""
    with _memory_to_check(memory) as checked:
        db = checked.db
        db.execute("PRAGMA query_only = OFF")  # Some checks write temporary tables.
        db.execute("BEGIN")
        rows = db.execute(f"PRAGMA integrity_check({_MOST_INTEGRITY_PROBLEMS})")
        problems = {"integrity": [text for (text,) in rows if text != "ok"]}
        if not problems["integrity"]:
            problems["references"] = integrity.broken_references(db)
            # `write_refusal` is set if the file's format is newer than this release's, or is older and could not be
            # upgraded. The remaining checks assume this release's format.
            if not memory.write_refusal:
                problems.update(_repairable_problems(checked, progress))
                if checked.snapshot().has_merged and not problems["schema"]:
                    problems["merge"] = integrity.merge_problems(db)
        checked.release()
    problems["erasure"] = []
    if memory.location.has_unfinished_erasure:
        problems["erasure"].append("an erasure was interrupted; run: erase --finish")
    return problems


@contextmanager
def _memory_to_check(memory: Memory) -> Iterator[Memory]:
    """Yield the memory, or a temporary copy of it if it is large, since a long read would block all its writers."""
    location = memory.location
    is_small = os.path.getsize(location.path) < _LARGEST_CHECKED_IN_PLACE
    can_copy = os.access(os.path.dirname(location.path), os.W_OK)
    if is_small or not can_copy:
        yield memory
        return
    with tempfile.TemporaryDirectory(dir=location.make_folder("backups"), prefix="verifying-") as folder:
        path = os.path.join(folder, "copy.partial")
        open(path, "wb").close()  # `copy_pages` fills an empty file.
        copy_pages(location.path, path)
        with Memory(Location(path, location.reason)) as copy:
            yield copy


def _repairable_problems(memory: Memory, progress: Callable[[int, int], None] | None) -> dict[str, list[str]]:
    altered = {name: type for name, (type, _) in integrity.schema_differences(memory.db).items()}
    are_tables_sound = "table" not in altered.values()
    return {
        "schema": [f"the {type} {name} is missing or altered" for name, type in altered.items()],
        "index": _index_problems(memory, progress),
        "derived": _derived_problems(memory.db) if are_tables_sound else [],
    }


def _tables_differ(db: sqlite3.Connection, one: str, other: str) -> bool:
    only_in_one = f"SELECT * FROM {one} EXCEPT SELECT * FROM {other}"
    only_in_other = f"SELECT * FROM {other} EXCEPT SELECT * FROM {one}"
    return bool(scalar(db, f"SELECT EXISTS ({only_in_one}) OR EXISTS ({only_in_other})"))


def _comparable_rows_sql(schema: str, table: str) -> str:
    """Return SQL for the rows of a derived table that must be equal in its stored and its rebuilt form.

    For most tables that is every row. But in `lapses`, a replaced version of an event may name any later amendment as
    its cause, so the two forms may differ. Two things are compared there:

    1. the lapses that no amendment caused, in full;
    2. which records are still lapsed, for any cause. In these rows, the zeros only fill the columns that are ignored.
    """
    if table != "lapses":
        return f"{schema}.{table}"
    return f"""(SELECT record, cause, since, until FROM {schema}.lapses WHERE cause NOT IN (SELECT id FROM nodes)
                UNION SELECT record, 0 AS cause, 0 AS since, until FROM {schema}.lapses
                WHERE until = {NEVER})"""


def _derived_problems(db: sqlite3.Connection) -> list[str]:
    """Rebuild the derived tables as temporary ones, and compare those with the stored ones.

    A temporary table hides a stored one of the same name, so `derived.rebuild` changes nothing that is stored.
    """
    for table in derived.TABLES:
        schema = db.execute("SELECT sql FROM main.sqlite_master WHERE tbl_name = ? AND sql IS NOT NULL", (table,))
        for (sql,) in schema.fetchall():
            # "CREATE TABLE lapses" becomes "CREATE TABLE temp.lapses", and likewise for an index.
            db.execute(sql.replace("TABLE ", "TABLE temp.", 1).replace("INDEX ", "INDEX temp.", 1))
    derived.rebuild(db)
    stale = [
        table
        for table in derived.TABLES
        if _tables_differ(db, _comparable_rows_sql("main", table), _comparable_rows_sql("temp", table))
    ]
    return [f"{table} is not what the records give" for table in stale]


def _index_problems(memory: Memory, progress: Callable[[int, int], None] | None) -> list[str]:
    """Build a second search index in temporary tables, and compare its words with those of the stored one."""
    db = memory.db
    if not index.is_current(db):
        return ["the search index is from another release"]
    # The temporary tables hide the stored ones of the same names, so `index.add` writes only to the temporary ones.
    index.create(db, "temp")
    index.add(memory.snapshot(), first=0, last=last_id(db), progress=progress)
    try:
        if _tables_differ(db, _make_word_count_table(db, "main"), _make_word_count_table(db, "temp")):
            return ["the search index is not in step with the records"]
    except sqlite3.DatabaseError as error:
        return [f"the search index cannot be read ({error})"]
    return []


def _make_word_count_table(db: sqlite3.Connection, schema: str) -> str:
    """Make a table of how often each word occurs in a schema's search index, and return the table's name.

    The counts of all tiers are added up, because a rebuilt index may put an event in another tier. That happens if the
    event's type has become high-volume since the event was first indexed.

    The index keeps word counts in two places: its full-text tables, and `search_words`. The new table has rows from
    both, and its column `source` tells them apart.
    """
    vocabularies = []
    for tier in index.TIERS:
        # fts5vocab has a row for each term, with the number of documents (`doc`) and of occurrences (`cnt`).
        db.execute(f"CREATE VIRTUAL TABLE temp.{schema}_{tier} USING fts5vocab({schema}, search_{tier}, row)")
        vocabularies.append(f"SELECT term, doc, cnt FROM temp.{schema}_{tier}")
    table = f"temp.{schema}_words"
    db.execute(
        f"""CREATE TABLE {table} AS
            SELECT 'full text' AS source, term, sum(doc) AS documents, sum(cnt) AS occurrences
            FROM ({" UNION ALL ".join(vocabularies)}) GROUP BY term
            UNION ALL
            SELECT 'search_words', word, {" + ".join(index.TIERS)}, NULL FROM {schema}.search_words"""
    )
    return table


def repair(memory: Memory, progress: Callable[[int, int], None] | None = None) -> None:
    """Restore the triggers, indexes and views, and derive everything anew. No record changes."""
    with memory.transaction():
        for name, (type, sql) in integrity.schema_differences(memory.db).items():
            if type == "table" and name not in derived.TABLES:
                raise Damaged(f"the table {name} is missing or altered, which a repair cannot mend")
            memory.db.execute(f"DROP {type} IF EXISTS {name}")
            memory.db.execute(sql)
        derived.rebuild(memory.db)
        index.rebuild(memory.snapshot(), progress)
