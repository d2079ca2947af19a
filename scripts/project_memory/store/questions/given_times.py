"""Finds the times in a write that were given explicitly, as with `--at`, and not taken from the write's own date.

`redate` asks for them, because if the clock was wrong, a time that was given as "yesterday" is wrong too.
"""

from __future__ import annotations

from project_memory.model.records import Write
from project_memory.model.values import INSTANT
from project_memory.store.snapshot import Snapshot

# Gathers every time that the records from :first to :last hold, and keeps those within :distance of :date. A difference
# of 0 is left out, since such a time was taken from the write. `predicate IN (...)` is always true, but it lets
# SQLite use the primary key of `attributes`.
_TIMES_NEAR_DATE = f"""
WITH given (record, time) AS (
    SELECT id, at FROM nodes WHERE id BETWEEN :first AND :last
    UNION ALL SELECT id, at FROM facts WHERE id BETWEEN :first AND :last
    UNION ALL SELECT id, until FROM facts WHERE id BETWEEN :first AND :last
    UNION ALL SELECT id, at FROM observations WHERE id BETWEEN :first AND :last
    UNION ALL SELECT id, at FROM corrections WHERE id BETWEEN :first AND :last
    UNION ALL SELECT id, value FROM facts WHERE id BETWEEN :first AND :last AND kind = {INSTANT}
    UNION ALL SELECT owner, value FROM attributes
              WHERE predicate IN (SELECT id FROM terms) AND owner BETWEEN :first AND :last AND kind = {INSTANT}
)
SELECT record, time FROM given WHERE abs(time - :date) BETWEEN 1 AND :distance ORDER BY record
"""


def given_near_date(snapshot: Snapshot, write: Write, distance: int) -> list[tuple[int, int]]:
    """Return (record id, time) for each time in the write that is within `distance` of its date, but not equal."""
    parameters = {"first": write.id, "last": write.last, "date": write.date, "distance": distance}
    return snapshot.db.execute(_TIMES_NEAR_DATE, parameters).fetchall()
