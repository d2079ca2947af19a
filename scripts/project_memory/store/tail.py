"""Removes the last writes, and all that was derived from them, so that a merge can store those writes again in order.

In the SQL, :first is the first id to remove. A lapse's `cause`, `since` and `until` are record ids too.

A tally counts the live nodes of one type in one period. A node's period is numbered `at >> PERIOD_BITS`.
"""

from __future__ import annotations

import sqlite3

from project_memory.model.records import RECORD_CLASSES
from project_memory.model.times import NEVER
from project_memory.store.inforce import PERIOD_BITS

# The type and period of each tally that will change. A tally changes if one of its nodes is removed, or if a lapse of
# one of its nodes changes. NOT INDEXED makes SQLite find the nodes by their ids alone.
_TOUCHED_TALLIES = f"""
SELECT DISTINCT type, at >> {PERIOD_BITS} FROM nodes NOT INDEXED WHERE id >= :first
UNION SELECT node.type, node.at >> {PERIOD_BITS} FROM lapses lapse CROSS JOIN nodes node ON node.id = lapse.record
WHERE lapse.cause >= :first OR lapse.since >= :first OR (lapse.until >= :first AND lapse.until < {NEVER})
"""
_IS_LIVE = f"NOT EXISTS (SELECT 1 FROM lapses WHERE record = node.id AND until = {NEVER})"
# Makes the tally of one :type and :period anew, by counting its live nodes.
_RECOUNT = f"""
INSERT INTO tallies (type, period, count, first, last)
SELECT type, :period, sum({_IS_LIVE}), min(id), max(id)
FROM nodes node
WHERE type = :type AND at >= (:period << {PERIOD_BITS}) AND at < ((:period + 1) << {PERIOD_BITS})
GROUP BY type
"""


def drop_from(db: sqlite3.Connection, first: int) -> None:
    """Delete the write whose id is `first`, and all later ones.

    The caller must have turned off the append-only triggers, and must update the search index.
    """
    ids = {"first": first}
    touched_tallies = db.execute(_TOUCHED_TALLIES, ids).fetchall()
    for table in ("writes", *(cls.TABLE for cls in RECORD_CLASSES)):
        db.execute(f"DELETE FROM {table} WHERE id >= :first", ids)
    # The test of `predicate` is always true. It lets SQLite use the primary key, which starts with that column.
    db.execute("DELETE FROM attributes WHERE predicate IN (SELECT id FROM terms) AND owner >= :first", ids)
    db.execute("DELETE FROM merge_notes WHERE record >= :first", ids)
    db.execute("DELETE FROM shapes WHERE first >= :first", ids)  # The column `first` is the id of a shape's first use.
    db.execute("DELETE FROM lapses WHERE cause >= :first OR since >= :first", ids)
    # A lapse that one of the removed records had ended applies again.
    db.execute(f"UPDATE lapses SET until = {NEVER} WHERE until >= :first AND until < {NEVER}", ids)
    for type, period in touched_tallies:
        db.execute("DELETE FROM tallies WHERE type = ? AND period = ?", (type, period))
        db.execute(_RECOUNT, {"type": type, "period": period})
