"""Questions about what the person has already been recorded as saying."""

from __future__ import annotations

from collections.abc import Sequence

from project_memory.model.records import Node
from project_memory.store.reader import last_id
from project_memory.store.snapshot import Snapshot

_RECENT_RECORDS = 50_000  # Only this many of the newest records are searched for quotes.
_MOST_ENTRIES = 5000


def recent_quotes(snapshot: Snapshot) -> list[str]:
    """Return the quotes of the latest events, entities and facts, whether or not those are still in force.

    Quotes that asked for a skill are left out, because words such as "save that as a skill" mean something new each
    time that they are said.
    """
    rows = snapshot.db.execute(
        """SELECT quote FROM nodes WHERE id > :oldest AND quote IS NOT NULL
        UNION SELECT quote FROM facts WHERE id > :oldest AND quote IS NOT NULL
        EXCEPT SELECT quote FROM nodes WHERE type = :skill_change""",
        {"oldest": last_id(snapshot.db) - _RECENT_RECORDS, "skill_change": snapshot.terms.find("skill_change")},
    )
    return [quote for (quote,) in rows]


def latest_entries(snapshot: Snapshot, types: Sequence[str]) -> list[Node]:
    """Return the entries of these types, in force or not, newest first. Erased ones have no text, and are left out."""
    placeholders = ", ".join("?" for _ in types)
    # `r` is the alias that `snapshot.select` gives to the table of nodes.
    condition = f"r.type IN ({placeholders}) AND r.text IS NOT NULL ORDER BY r.id DESC LIMIT {_MOST_ENTRIES}"
    return snapshot.select(Node, condition, *(snapshot.terms.find(type) for type in types))
