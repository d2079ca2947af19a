"""Finds the stored records that a new one may be a repeat of, so that the writer does not store it twice.

In the SQL, `r` is the table that `select` reads.
"""

from __future__ import annotations

from collections.abc import Iterable

from project_memory.model.records import Node
from project_memory.model.text import fold
from project_memory.model.values import Value
from project_memory.store.refs import erased_key_digest
from project_memory.store.snapshot import Snapshot


def ids_and_texts(snapshot: Snapshot, type: int) -> Iterable[tuple[int, str | None]]:
    """Return the id and text of every live node of a type."""
    return snapshot.db.execute(
        f"SELECT n.id, n.text FROM nodes n WHERE n.type = ? AND {snapshot.live('n.id')}", (type,)
    )


def events_with(snapshot: Snapshot, type: int, at: int | None, text: str | None) -> list[Node]:
    """Return the live events that have exactly this type, time and text."""
    return snapshot.select(Node, f"r.type = ? AND r.at = ? AND r.text IS ? AND {snapshot.live('r.id')}", type, at, text)


def observations_with(snapshot: Snapshot, subject: int, predicate: int, at: int, value: Value, actor: int) -> list[int]:
    """Return the ids of the live observations that match in all of these fields."""
    rows = snapshot.db.execute(
        f"""SELECT o.id FROM observations o
            WHERE o.subject = ? AND o.predicate = ? AND o.at = ? AND o.value = ? AND o.actor = ?
            AND {snapshot.live("o.id")}""",
        (subject, predicate, at, value.stored, actor),
    )
    return [id for (id,) in rows]


def was_key_used_or_erased(snapshot: Snapshot, key: str) -> bool:
    # `coalesce(folded, key)` is a node's case-folded key. For an erased node, it is a digest of the old key.
    sql = "SELECT 1 FROM nodes WHERE coalesce(folded, key) IN (?, ?)"
    return bool(snapshot.scalar(sql, fold(key), erased_key_digest(key)))
