"""Questions about what was recorded on which branch.

In the SQL, a `+` before a column keeps SQLite from using an index on it. A node is an entry if the id of its type is
between FIRST_ENTRY and LAST_ENTRY.
"""

from __future__ import annotations

import sqlite3

from project_memory.model.errors import Unknown, suggest
from project_memory.model.records import WRITE_COLUMNS, Write
from project_memory.model.vocabulary import FIRST_ENTRY, LAST_ENTRY, RESOLVES, SUPERSEDES
from project_memory.store.connection import scalar
from project_memory.store.snapshot import Snapshot

# An area of local state, with the ids of the entries that a person chose to keep although their branch is gone.
KEPT = "branch.kept"

# SQL condition on a link or a correction: its target is an entry.
_TARGET_IS_ENTRY = f"(SELECT type FROM nodes WHERE id = target) BETWEEN {FIRST_ENTRY} AND {LAST_ENTRY}"


def last_writes_by_branch(db: sqlite3.Connection, *, without: str = "") -> dict[str, int]:
    """When each branch's latest write was recorded, the latest first. `without` names a branch to leave out."""
    sql = """SELECT branch, max(recorded_at) AS last FROM writes WHERE branch != ? AND branch != ''
        GROUP BY branch ORDER BY last DESC"""
    return dict(db.execute(sql, (without,)))


def first_branch(db: sqlite3.Connection) -> str:
    """Return the branch on which the memory was started, or "" if there was none."""
    return str(scalar(db, "SELECT branch FROM writes ORDER BY id LIMIT 1") or "")


def known_branch(snapshot: Snapshot, name: str) -> str:
    """Return `name` if anything was recorded on that branch, and otherwise raise Unknown."""
    branches = last_writes_by_branch(snapshot.db)
    if name not in branches:
        raise Unknown(f"nothing was recorded on the branch {name[:80]!r}", suggest(name, branches))
    return name


def writes_on(snapshot: Snapshot, branch: str) -> list[Write]:
    """Return the writes that were made on a branch, newest first."""
    sql = f"SELECT {', '.join(WRITE_COLUMNS)} FROM writes WHERE branch = ? ORDER BY id DESC"
    return [Write(row) for row in snapshot.db.execute(sql, (branch,))]


def entry_records_in(snapshot: Snapshot, write: Write) -> list[int]:
    """Return the ids of a write's records that add, amend or end entries, newest first.

    The three SELECTs find, in turn:

    1. new entries, and amendments of entries;
    2. links that supersede or resolve an entry, and were added to an earlier write's event without amending it;
    3. closings of entries.
    """
    rows = snapshot.db.execute(
        f"""SELECT id FROM nodes WHERE id BETWEEN :first AND :last AND +type BETWEEN {FIRST_ENTRY} AND {LAST_ENTRY}
        UNION ALL SELECT id FROM links WHERE id BETWEEN :first AND :last AND +event < :first AND +amendment IS NULL
            AND +predicate IN ({SUPERSEDES}, {RESOLVES}) AND {_TARGET_IS_ENTRY}
        UNION ALL SELECT id FROM corrections WHERE id BETWEEN :first AND :last AND +act = 'close'
            AND {_TARGET_IS_ENTRY}
        ORDER BY id DESC""",
        {"first": write.id, "last": write.last},
    )
    return [id for (id,) in rows]
