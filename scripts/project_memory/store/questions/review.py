"""Questions about records whose quote was not found in what the person typed.

In the SQL, `r` is the table that `select` reads, and a `+` before a column keeps SQLite from using an index on it.
"""

from __future__ import annotations

from project_memory.model.records import Fact, Node
from project_memory.model.vocabulary import EVIDENCE, LAST_INTERNAL_PREDICATE
from project_memory.store.snapshot import Snapshot


def unverified_nodes(snapshot: Snapshot) -> list[Node]:
    """Return the unverified entities and events that are in force, and that no person has confirmed."""
    nodes = snapshot.select(Node, f"r.evidence = ? AND {snapshot.live('r.id')}", EVIDENCE.index("unverified"))
    # The column has the evidence as it was recorded. `snapshot.evidence` also takes confirmations into account.
    return [node for node in nodes if snapshot.evidence(node) == "unverified" and snapshot.status_of(node) == "current"]


def unverified_facts(snapshot: Snapshot) -> list[Fact]:
    """Return the unverified facts that no person has confirmed, other than internal ones such as names.

    `port = 80` is left out once a later fact says `port = 80` again. It is still returned after a later `port = 90`.
    """
    # `holds` is the condition that a fact is in force. With `many=True`, only a fact with the same value replaces it.
    facts = snapshot.select(
        Fact,
        f"""r.evidence = ? AND {snapshot.live("r.id")} AND +r.predicate > {LAST_INTERNAL_PREDICATE}
            AND {snapshot.holds("r", many=True)}""",
        EVIDENCE.index("unverified"),
    )
    # An erased fact has no value.
    return [fact for fact in facts if fact.value and snapshot.evidence(fact) == "unverified"]
