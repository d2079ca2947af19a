"""Questions about the code that entries cite, and the paths that they apply to.

docs/architecture.md explains the `+` and CROSS JOIN in the SQL.
"""

from __future__ import annotations

from project_memory.model import values
from project_memory.model.vocabulary import FIRST_ENTRY, LAST_ENTRY
from project_memory.store.reader import id_list
from project_memory.store.snapshot import Snapshot


def texts_of(snapshot: Snapshot, entry: int, attribute: str) -> list[str]:
    """Return the text values of one attribute of an entry's version, in the order in which they were given."""
    sql = f"SELECT value FROM attributes WHERE predicate = ? AND owner = ? AND kind = {values.TEXT} ORDER BY item"
    return [value for (value,) in snapshot.db.execute(sql, (snapshot.terms.find(attribute), entry))]


def texts_by_entry(snapshot: Snapshot, entries: list[int], attribute: str) -> dict[int, list[str]]:
    """Return what `texts_of` gives for each of the entries, by the entry's id, using one query."""
    rows = snapshot.db.execute(
        f"""SELECT owner, value FROM attributes
        WHERE predicate = ? AND owner IN ({id_list(entries)}) AND +kind = {values.TEXT} ORDER BY owner, item""",
        (snapshot.terms.find(attribute),),
    )
    texts: dict[int, list[str]] = {entry: [] for entry in entries}
    for entry, value in rows:
        texts[entry].append(value)
    return texts


def is_in_use(snapshot: Snapshot, attribute: str) -> bool:
    """Whether any record has ever had this attribute."""
    return bool(snapshot.scalar("SELECT 1 FROM attributes WHERE predicate = ?", snapshot.terms.find(attribute)))


def entries_with_prefix(snapshot: Snapshot, attribute: str, prefix: str) -> list[int]:
    """Return the ids of the entries in force for which a value of the attribute starts with `prefix`."""
    # U+10FFFF is the last character, so the range holds the texts that start with the prefix. LIKE would use no index.
    rows = snapshot.db.execute(
        f"""SELECT DISTINCT entry.id
            FROM attributes attribute INDEXED BY attributes_by_text
            CROSS JOIN nodes entry ON entry.id = attribute.owner
            WHERE attribute.predicate = :predicate AND attribute.kind = {values.TEXT}
              AND attribute.value >= :prefix AND attribute.value < :prefix || char(0x10FFFF)
              AND +entry.type BETWEEN {FIRST_ENTRY} AND {LAST_ENTRY} AND {snapshot.event_in_force("entry")}""",
        {"predicate": snapshot.terms.find(attribute), "prefix": prefix},
    )
    return [id for (id,) in rows]
