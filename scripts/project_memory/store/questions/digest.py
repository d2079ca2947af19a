"""Questions for the digest, which is the export of a memory as Markdown.

In the SQL, `r` is the table that `select` reads.
"""

from __future__ import annotations

from project_memory.model.records import Node
from project_memory.store.snapshot import Snapshot


def entities_of_type(snapshot: Snapshot, type: int) -> list[Node]:
    """The entities of a type that have begun and are not retired."""
    return snapshot.select(Node, f"r.type = ? AND {snapshot.is_counted('r', is_entity=True)}", type)
