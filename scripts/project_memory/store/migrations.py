"""Brings a file up to this release's format, one atomic step at a time.

Each step is an SQL script in `migrations/`. An additive one only adds to the schema. A transformative one may change
stored data, so a backup is taken before it.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Iterator

from project_memory import resources
from project_memory.model import times
from project_memory.model.errors import Failure
from project_memory.model.text import fold
from project_memory.store.connection import Transaction, is_read_only, scalar


def available() -> list[str]:
    """Return the migrations' file names in order, such as 0001_records.sql."""
    return [name for name in resources.names("migrations") if name[:4].isdigit() and name.endswith(".sql")]


def file_format(db: sqlite3.Connection) -> int:
    """Return the database's format, which is the number of migrations that it has had."""
    return int(scalar(db, "PRAGMA user_version"))


def is_additive(name: str) -> bool:
    """Whether the migration's first line declares it additive. Any other migration counts as transformative."""
    return resources.read("migrations", name).startswith(b"-- kind: additive")


def migrate(db: sqlite3.Connection, back_up: Callable[[], str] | None = None) -> None:
    """Apply the migrations that the file lacks.

    `back_up` is called before each transformative one, and returns the path of the backup that it made.
    """
    for number, name in enumerate(available(), 1):
        if file_format(db) >= number:
            continue
        with Transaction(db):
            # Check again, since another process may have migrated the file while this one waited for the lock.
            if file_format(db) >= number:
                continue
            backup = None
            if back_up and not is_additive(name):
                backup = back_up()
            _run(db, name)
            db.execute(
                "INSERT INTO migrations (number, name, applied_at, backup) VALUES (?, ?, ?, ?)",
                (number, name, times.now(), backup),
            )
            db.execute(f"PRAGMA user_version = {number}")


def _run(db: sqlite3.Connection, name: str) -> None:
    db.create_function("fold", 1, fold)  # Lets the script call fold(text).
    try:
        for statement in _statements(resources.read("migrations", name).decode()):
            db.execute(statement)
    except sqlite3.Error as error:
        if is_read_only(error):  # The file cannot be written, which is no fault of the migration.
            raise
        raise Failure(
            f"the upgrade {name} failed ({error}), and the memory is as it was before it",
            "use the release that made this memory, and report the failure",
        ) from None


def _statements(script: str) -> Iterator[str]:
    """Split a script into its statements. `executescript` cannot be used, since it commits the open transaction."""
    statement = ""
    for piece in script.split(";"):
        statement += piece + ";"
        if sqlite3.complete_statement(statement):  # False if the semicolon is inside a string or a trigger.
            yield statement
            statement = ""
    if statement:  # The script's end is not a whole statement. SQLite will say what is wrong with it.
        yield statement.removesuffix(";")
