"""What was retracted or erased, which an import must not bring back.

In the SQL, `r` is the table that `select` reads.
"""

from __future__ import annotations

from project_memory.model.records import Fact
from project_memory.store.refs import erased_key_digest
from project_memory.store.snapshot import Snapshot


def retracted_facts(snapshot: Snapshot) -> list[Fact]:
    retractions = f"SELECT c.target FROM corrections c WHERE c.act = 'retract' AND {snapshot.live('c.id')}"
    return snapshot.select(Fact, f"r.id IN ({retractions})")


def has_erasures(snapshot: Snapshot) -> bool:
    return bool(snapshot.scalar("SELECT 1 FROM corrections WHERE act = 'erase'"))


def was_key_erased(snapshot: Snapshot, key: str) -> bool:
    """Whether a node with this key was erased, going by the digest that an erasure leaves in place of the key.

    The digest is in the column `folded`. The SQL says `coalesce(folded, key)` because that expression has an index.

    If the key itself held the secret that was erased, no digest is left, and the answer is False.
    """
    return bool(snapshot.scalar("SELECT 1 FROM nodes WHERE coalesce(folded, key) = ?", erased_key_digest(key)))
