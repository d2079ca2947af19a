"""What earlier imports of notes left in the memory.

An imported record has the name of its file in `source`. In the SQL, `r` is the table that `select` reads.
"""

from __future__ import annotations

from project_memory.model.records import Node
from project_memory.model.text import fold
from project_memory.model.times import NEVER
from project_memory.model.vocabulary import FIRST_ENTRY, LAST_ENTRY, SUPERSEDES
from project_memory.store.refs import erased_key_digest
from project_memory.store.snapshot import Snapshot

# Voiding a whole write undoes an import, which may then be run again. Voiding one entry says that it is not wanted.
#
# This SQL condition holds unless the record `r` was voided as part of a whole write. Such a void covers a range of ids,
# from its `target` to its `through`. A lapse still applies if its `until` is NEVER.
_WRITE_NOT_VOIDED = f"""
    NOT EXISTS (
        SELECT 1 FROM lapses lapse CROSS JOIN corrections void ON void.id = lapse.cause
        WHERE lapse.record = r.id AND lapse.until = {NEVER} AND void.act = 'void' AND void.through > void.target
    )
"""


def entries_from_files(snapshot: Snapshot) -> list[Node]:
    """The first version of each entry that has a source, oldest first, unless its whole write was voided."""
    where = f"r.type BETWEEN {FIRST_ENTRY} AND {LAST_ENTRY} AND r.amends IS NULL AND r.source IS NOT NULL"
    return snapshot.select(Node, f"{where} AND {_WRITE_NOT_VOIDED} ORDER BY r.id")


def last_given_key(snapshot: Snapshot, key: str) -> Node | None:
    """The last node that was given this key, even if it is voided or erased, unless its whole write was voided."""
    where = f"coalesce(r.folded, r.key) IN (?, ?) AND r.amends IS NULL AND {_WRITE_NOT_VOIDED} ORDER BY r.id DESC"
    found = snapshot.select(Node, where, fold(key), erased_key_digest(key))  # Erasing replaces a key with its digest.
    return found[0] if found else None


def last_version_from_a_file(snapshot: Snapshot, entry: Node) -> Node:
    """Return the last version of the entry that came from a file, ignoring amendments that were made by hand."""
    amendments = snapshot.select(Node, "r.amends = ? AND r.source IS NOT NULL ORDER BY r.id", entry.root)
    return amendments[-1] if amendments else entry


def was_ended_by_a_file(snapshot: Snapshot, entry: Node) -> bool:
    """Whether an import ever superseded or closed the entry, even if it has been reopened since."""
    sql = f"""
        SELECT 1 FROM links WHERE predicate = {SUPERSEDES} AND target = ?1 AND source IS NOT NULL
        UNION ALL
        SELECT 1 FROM corrections WHERE target = ?1 AND act = 'close' AND source IS NOT NULL
    """
    return bool(snapshot.scalar(sql, entry.root))
