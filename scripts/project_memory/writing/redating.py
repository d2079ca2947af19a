"""Gives stored writes new dates, after a wrong clock, and moves the times that were copied from the old dates."""

from __future__ import annotations

import sqlite3
from collections.abc import Mapping

from project_memory.model.errors import Refused
from project_memory.model.times import BEGINNING
from project_memory.model.values import INSTANT
from project_memory.store import clock
from project_memory.store.connection import scalar
from project_memory.store.snapshot import Snapshot
from project_memory.writing.unguarded import Unguarded

_DATED_TABLES = ("nodes", "facts", "observations", "corrections")
# The tables whose `value` may be an instant, each with the column that holds its record's id.
_TABLES_OF_VALUES = {"facts": "id", "observations": "id", "attributes": "owner"}


def move_writes(snapshot: Snapshot, new_dates: Mapping[int, int]) -> None:
    """Change the dates of writes, inside an open transaction. `new_dates` maps a write's id to its new date."""
    db = snapshot.db
    first_id = min(new_dates)
    writes = clock.writes_where(db, "id >= ?", first_id)
    new_date_by_old = {write.date: new_dates[write.id] for write in writes if write.id in new_dates}
    with Unguarded(snapshot):  # Lifts the triggers that forbid changes to stored rows.
        _move_times(db, first_id, new_date_by_old)
        # Each write's `recorded_at` must be later than that of the write before. If its date is too early for that,
        # `recorded_at` gets the earliest time that is allowed, and the date itself is stored in `dated_at`.
        previous_time = scalar(db, "SELECT recorded_at FROM writes WHERE id < ? ORDER BY id DESC LIMIT 1", first_id)
        if previous_time is None:
            previous_time = BEGINNING
        for write in writes:
            date = new_dates.get(write.id, write.date)
            recorded_at = max(date, previous_time + 1)
            dated_at = date if date < recorded_at else None
            db.execute(
                "UPDATE writes SET recorded_at = ?, dated_at = ? WHERE id = ?", (recorded_at, dated_at, write.id)
            )
            previous_time = recorded_at


def _move_times(db: sqlite3.Connection, first_id: int, new_date_by_old: Mapping[int, int]) -> None:
    """In the records from `first_id` on, replace each time that equals a write's old date with the new date.

    A record that was given no time has its write's date to the microsecond, and its later versions repeat that time.
    So an exact match means that the time was copied from the write, and that nobody chose it.
    """
    db.execute("CREATE TEMP TABLE moves (old INTEGER PRIMARY KEY, new INTEGER NOT NULL)")
    db.executemany("INSERT INTO moves (old, new) VALUES (?, ?)", new_date_by_old.items())

    def move(table: str, column: str, where: str) -> None:
        """Move the times in one column. The `?` in `where` is bound to `first_id`."""
        db.execute(
            f"""UPDATE {table} SET {column} = (SELECT new FROM moves WHERE old = {column})
                WHERE {where} AND {column} IN (SELECT old FROM moves)""",
            (first_id,),
        )

    try:
        for table in _DATED_TABLES:
            move(table, column="at", where="id >= ?")
    except sqlite3.IntegrityError:  # A constraint of the table `facts` requires `at` to come before `until`.
        raise Refused("a fact would then start after its own end", "give an earlier --to") from None
    for table, id_column in _TABLES_OF_VALUES.items():
        move(table, column="value", where=f"{id_column} >= ? AND kind = {INSTANT}")
    db.execute("DROP TABLE temp.moves")
