"""Finds changes to the records that only a process may change: its cases, and the events that it writes.

A case is an entity that moves through a process's steps. In the SQL, ?1 is the id of the write in progress, whose
records have the ids above it.

docs/architecture.md explains the `+` and the table `lapses`.
"""

from __future__ import annotations

from collections.abc import Iterable

from project_memory.model.vocabulary import RESOLVES, SUPERSEDES
from project_memory.store.inforce import ERASED_SINCE
from project_memory.store.reader import id_list
from project_memory.store.snapshot import Snapshot

STEP = "step"  # The predicate of a case's current step. An entity that has such a fact is a case.

# The ids of the records that the write has closed or retired.
_ENDED_IDS = "SELECT target FROM corrections WHERE id > ?1 AND +act IN ('close', 'retire')"
# The ids of the records that the write has voided, retracted or amended. `cause` is the id of the record that did so.
# The test of `since` leaves out erased records.
_UNDONE_IDS = f"SELECT record FROM lapses WHERE cause > ?1 AND since > {ERASED_SINCE}"


def has_cases(snapshot: Snapshot, type: str) -> bool:
    found = snapshot.scalar(
        f"""SELECT 1 FROM nodes node WHERE node.type = ? AND {snapshot.live("node.id")}
            AND EXISTS (SELECT 1 FROM facts WHERE subject = node.id AND predicate = ?) LIMIT 1""",
        snapshot.terms.find(type),
        snapshot.terms.find(STEP),
    )
    return bool(found)


def case_ended_by(snapshot: Snapshot, write: int, types: Iterable[str]) -> str | None:
    """Return the key of a case of these types that the write in progress has retired. `write` is that write's id."""
    type_ids = id_list(snapshot.terms.find(type) for type in types)
    key: str | None = snapshot.scalar(
        f"""SELECT node.key FROM nodes node
            WHERE node.id IN ({_ENDED_IDS}) AND +node.type IN ({type_ids})
            AND EXISTS (SELECT 1 FROM facts WHERE subject = node.id AND predicate = ?2)""",
        write,
        snapshot.terms.find(STEP),
    )
    return key


def event_touched_by(snapshot: Snapshot, write: int, types: Iterable[str]) -> str | None:
    """Return the key of an event of these types that the write in progress has touched, or None.

    The subqueries find, in order, the events that the write has:
    - made or amended
    - closed
    - voided
    - added a link to
    - removed a link from
    - superseded or resolved
    """
    type_ids = id_list(snapshot.terms.find(type) for type in types)
    key: str | None = snapshot.scalar(
        f"""SELECT key FROM nodes WHERE +type IN ({type_ids}) AND id IN (
                SELECT id FROM nodes WHERE id > ?1
                UNION ALL {_ENDED_IDS}
                UNION ALL {_UNDONE_IDS}
                UNION ALL SELECT event FROM links WHERE id > ?1
                UNION ALL SELECT event FROM links WHERE id IN ({_UNDONE_IDS})
                UNION ALL SELECT target FROM links WHERE id > ?1 AND +predicate IN ({SUPERSEDES}, {RESOLVES})
            )""",
        write,
    )
    return key
