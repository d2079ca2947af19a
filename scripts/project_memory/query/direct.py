"""Runs the user's own SQL for the command `sql`. The query can only read, and is limited in time and memory."""

from __future__ import annotations

import sqlite3
import time
from contextlib import suppress

from project_memory.model import values
from project_memory.model.errors import Invalid, Refused
from project_memory.query.question import Table
from project_memory.store.connection import is_busy, is_damaged

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json

_RECURSIVE = 33  # SQLITE_RECURSIVE, which some versions of `sqlite3` do not define.
_READING_ACTIONS = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, _RECURSIVE)
_UNSAFE_FUNCTIONS = ("load_extension", "fts3_tokenizer")  # Either can make SQLite run foreign code.
_TABLE_FUNCTIONS = ("json_each", "json_tree", "jsonb_each", "jsonb_tree")
_MEBIBYTE = 1024 * 1024
_MOST_HEAP = 512 * _MEBIBYTE
_MOST_RESULT = 256 * _MEBIBYTE
_CELL_OVERHEAD = 60  # The bytes that Python needs for a cell, besides its text.
_INSTRUCTIONS_PER_CHECK = 200  # SQLite checks the deadline each time it has run this many instructions.


def run_sql(db: sqlite3.Connection, query: str, *, limit: int, seconds: float) -> Table:
    """Run one SELECT, and return its first `limit` rows, or all of them if `limit` is 0.

    The restrictions stay on the connection, so the caller must not use it again.
    """
    views = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'view' AND name GLOB 'v_*'")]
    deadline = time.monotonic() + seconds
    db.execute("PRAGMA temp_store = MEMORY")  # Temporary tables then count towards the heap's limit, and use no disk.
    db.execute(f"PRAGMA hard_heap_limit = {_MOST_HEAP}")
    # Once the handler returns True, SQLite stops the query with the error "interrupted".
    db.set_progress_handler(lambda: time.monotonic() > deadline, _INSTRUCTIONS_PER_CHECK)
    _connect_table_functions(db)
    db.set_authorizer(_authorise)
    try:
        cursor = db.execute(query)
        if cursor.description is None:  # The result has no columns, as when the query is only a comment.
            raise Invalid("there is no query", "write one such as: SELECT * FROM v_events")
        return _read_table(cursor, limit)
    except (sqlite3.Error, sqlite3.Warning, ValueError, MemoryError, OverflowError) as error:
        if "interrupted" in str(error):
            raise Refused(f"the query was stopped after {seconds:g} seconds", "narrow it, or raise --seconds") from None
        # SQLite says "not authorized" or "authorization denied".
        if "authoriz" in str(error) or "readonly" in str(error):
            raise Refused(
                "sql only reads: it takes one SELECT", "to change the memory, use 'record' or a correction"
            ) from None
        if is_busy(error) or is_damaged(error):
            raise
        cause = str(error) or "it needs too much memory"  # A MemoryError has no text.
        raise Invalid(f"SQL error: {cause}", f"the views are {', '.join(views)}") from None


def _connect_table_functions(db: sqlite3.Connection) -> None:
    """Use each table-valued function once, before the authoriser is set.

    Some versions of SQLite declare a table for such a function on its first use. The authoriser would take that for a
    write, and refuse the query.
    """
    for name in _TABLE_FUNCTIONS:
        with suppress(sqlite3.OperationalError):  # This SQLite does not have it.
            db.execute(f"SELECT 1 FROM {name}('[]')").fetchall()


def _authorise(action: int, _table: str | None, column_or_function: str | None, *_: object) -> int:
    """Allow only actions that read. SQLite calls this for each action of a statement while it compiles it."""
    is_safe = action in _READING_ACTIONS and column_or_function not in _UNSAFE_FUNCTIONS
    return sqlite3.SQLITE_OK if is_safe else sqlite3.SQLITE_DENY


def _read_table(cursor: sqlite3.Cursor, limit: int) -> Table:
    columns = [name for name, *_ in cursor.description]
    table = Table(columns, rows=[], total=0)
    size = 0
    for row in cursor:
        table.total += 1
        if not limit or table.total <= limit:
            table.rows.append([_cell(value) for value in row])
            size += sum(len(str(cell)) + _CELL_OVERHEAD for cell in table.rows[-1])
            if size > _MOST_RESULT:
                raise Refused(
                    f"the result is larger than {_MOST_RESULT // _MEBIBYTE} MiB", "add a LIMIT, or use 'export'"
                )
    return table


def _cell(value: Json) -> Json:
    """Convert a value from SQLite to one that JSON can hold. An infinity becomes text, and a blob becomes hex."""
    if isinstance(value, (int, float)):
        return values.Number(value) if abs(value) != float("inf") else str(value)
    return value.hex() if isinstance(value, bytes) else value
