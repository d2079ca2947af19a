"""The questions that a merge of two copies asks about the rows that are stored so far.

When two copies have given the same key to different nodes, the later node's key gets a suffix from its write's uid:
`decision:db` becomes `decision:db--8msq7z`.

An erasure covers the ids from its `target` to its `through`.

For the conventions of the SQL, see "Reading the SQL" in docs/architecture.md.
"""

from __future__ import annotations

import sqlite3

from project_memory.model.records import RECORD_CLASSES, Correction, Node, Write
from project_memory.model.text import fold
from project_memory.model.times import NEVER
from project_memory.model.vocabulary import SUPERSEDES
from project_memory.store import clock, merges
from project_memory.store.connection import scalar
from project_memory.store.reader import RecordReader, id_list

SUFFIX_MARK = "--"  # No generated key has two hyphens in a row.
_SUFFIX_LENGTH = 6
_AFTER_SUFFIX_MARK = "-."  # Sorts after anything that starts with SUFFIX_MARK, since "." comes right after "-".
# The ids from ?1 to ?2 in all the tables of records.
_RECORD_IDS_BETWEEN = " UNION ALL ".join(
    f"SELECT id FROM {cls.TABLE} WHERE id BETWEEN ?1 AND ?2" for cls in RECORD_CLASSES
)


def suffix_for(write_uid: str) -> str:
    """Return the suffix that a node of this write gets if another node already has its key."""
    return SUFFIX_MARK + write_uid[:_SUFFIX_LENGTH]


def plain_key(reader: RecordReader, node: Node) -> str:
    """Return a node's key as its author gave it, without any suffix that a merge has added."""
    if SUFFIX_MARK not in node.key:
        return node.key
    return node.key.removesuffix(suffix_for(reader.write_of(node.root).uid))


def nodes_given_key(reader: RecordReader, key: str) -> list[Node]:
    """Return the entities and first versions whose authors gave them this key, oldest first.

    Twins, which duplicate an earlier record, are left out.
    """
    folded_key = fold(key)
    stored_key = "coalesce(r.folded, r.key)"  # `folded` is NULL if folding leaves the key as it is.
    # For the key `db`, this finds `db` and `db--8msq7z`. The index is searched from `db` (?1) to `db-.` (?2).
    # That range also has keys such as `db+cache`, so a key must either be `db` itself or sort after `db--` (?3).
    candidates = reader.select(
        Node,
        f"""{stored_key} BETWEEN ?1 AND ?2 AND ({stored_key} = ?1 OR {stored_key} > ?3)
            AND +r.amends IS NULL AND {merges.is_no_twin("r.id")}""",
        folded_key,
        folded_key + _AFTER_SUFFIX_MARK,
        folded_key + SUFFIX_MARK,
    )
    matches = [node for node in candidates if fold(plain_key(reader, node)) == folded_key]
    return sorted(matches, key=lambda node: node.id)


def versions_of(reader: RecordReader, root: int) -> list[Node]:
    """Return an event's first version and all later ones, including any that have lapsed."""
    return reader.select(Node, "r.id = ?1 OR r.amends = ?1 ORDER BY r.id", root)


def voided_spans(db: sqlite3.Connection, id: int) -> list[range]:
    """Return the parts of the history, as ranges of ids, during which a record was voided or retracted.

    A range stops at NEVER if the record has not been brought back.
    """
    rows = db.execute(
        """SELECT lapse.since, lapse.until
           FROM lapses lapse CROSS JOIN corrections correction ON correction.id = lapse.cause
           WHERE lapse.record = ? AND +correction.act IN ('void', 'retract')""",
        (id,),
    )
    return [range(since, until) for since, until in rows]


def is_void(db: sqlite3.Connection, id: int) -> bool:
    return any(span.stop == NEVER for span in voided_spans(db, id))


def earlier_amendments_and_erasures(db: sqlite3.Connection, root: int, before: int) -> list[int]:
    """Return the ids of an event's amendments, and of the erasures of any of its versions.

    Only ids below `before` are returned. The erasures that a merge itself added (see `merges.IMPLIED`) are left out.
    """
    rows = db.execute(
        """SELECT id FROM nodes WHERE amends = :root AND id < :before
           UNION SELECT erasure.id FROM corrections erasure INDEXED BY corrections_by_act
           WHERE erasure.act = 'erase' AND erasure.id < :before AND erasure.source IS NOT :implied AND EXISTS (
               SELECT 1 FROM (SELECT :root AS id UNION ALL SELECT id FROM nodes WHERE amends = :root) version
               WHERE version.id BETWEEN erasure.target AND erasure.through)""",
        {"root": root, "before": before, "implied": merges.IMPLIED},
    )
    return [id for (id,) in rows]


def earlier_amendments_within(db: sqlite3.Connection, first: int, last: int, before: int) -> list[int]:
    """Return the ids of the amendments of every event that has a version with an id from `first` to `last`.

    Only ids below `before` are returned.
    """
    rows = db.execute(
        """SELECT id FROM nodes WHERE id < ?3 AND amends IN (
               SELECT coalesce(amends, id) FROM nodes WHERE id BETWEEN ?1 AND ?2) ORDER BY id""",
        (first, last, before),
    )
    return [id for (id,) in rows]


def earlier_supersessions(db: sqlite3.Connection, target: int, before: int) -> list[int]:
    """Return the ids below `before` of the links that supersede `target`."""
    sql = "SELECT id FROM links WHERE predicate = ? AND target = ? AND +id < ? ORDER BY id"
    return [id for (id,) in db.execute(sql, (SUPERSEDES, target, before))]


def tombstones(reader: RecordReader) -> list[Correction]:
    return reader.select(Correction, "r.act = 'erase' ORDER BY r.id")


def write_with_uid(db: sqlite3.Connection, uid: str) -> Write | None:
    found = clock.writes_where(db, "uid = ?", uid)
    return found[0] if found else None


def writes_from(db: sqlite3.Connection, first: int) -> list[Write]:
    return clock.writes_where(db, "id >= ?", first)


def first_write_since(db: sqlite3.Connection, instant: int) -> int | None:
    """Return the id of the first write whose `recorded_at` is at or after an instant, or None."""
    id: int | None = scalar(db, "SELECT id FROM writes WHERE recorded_at >= ? ORDER BY recorded_at LIMIT 1", instant)
    return id


def record_ids(db: sqlite3.Connection, first: int, last: int) -> list[int]:
    """Return the ids of the records from `first` to `last`. There are gaps where a teammate kept a record private."""
    return sorted(id for (id,) in db.execute(_RECORD_IDS_BETWEEN, (first, last)))


def ids_without_bulk(db: sqlite3.Connection, first: int, last: int, left_out_types: list[int]) -> list[int]:
    """Return the ids of the records from `first` to `last`, except for the sorts that come in bulk.

    Those are the observations, the nodes of `left_out_types`, and the links from such nodes.
    """
    types = id_list([0, *left_out_types])  # The 0, which is no type's id, keeps the SQL list from being empty.
    rows = db.execute(
        f"""SELECT id FROM nodes WHERE id BETWEEN ?1 AND ?2 AND +type NOT IN ({types})
            UNION ALL SELECT link.id FROM links link CROSS JOIN nodes node ON node.id = link.event
                      WHERE link.id BETWEEN ?1 AND ?2 AND +node.type NOT IN ({types})
            UNION ALL SELECT id FROM facts WHERE id BETWEEN ?1 AND ?2
            UNION ALL SELECT id FROM corrections WHERE id BETWEEN ?1 AND ?2""",
        (first, last),
    )
    return sorted(id for (id,) in rows)


def parts_of(db: sqlite3.Connection, root: int) -> list[int]:
    """Return the ids of a node's later versions, its facts and its links."""
    rows = db.execute(
        """SELECT id FROM nodes WHERE amends = ?1
           UNION ALL SELECT id FROM facts WHERE subject = ?1
           UNION ALL SELECT id FROM links WHERE event = ?1""",
        (root,),
    )
    return sorted(id for (id,) in rows)


def set_key(db: sqlite3.Connection, id: int, key: str) -> None:
    """Change a stored node's key. The caller must have turned off the triggers that make the table append-only."""
    folded = None if fold(key) == key else fold(key)  # The folded form is stored only if it differs.
    db.execute("UPDATE nodes SET key = ?, folded = ? WHERE id = ?", (key, folded, id))


def is_first_node_an_entity(db: sqlite3.Connection, type: int) -> bool | None:
    """Whether a type's earliest node is an entity, or None if it has no nodes."""
    is_entity = scalar(db, "SELECT is_entity FROM nodes WHERE type = ? ORDER BY at LIMIT 1", type)
    return None if is_entity is None else bool(is_entity)


def keys_brought_back(reader: RecordReader, first: int) -> set[str]:
    """The keys of the voided nodes that were brought back by a record with the id `first` or higher."""
    # `until` is the id of the record that undid the lapse. It is NEVER while the lapse stands.
    revived = f"SELECT record FROM lapses WHERE until >= ? AND until < {NEVER}"
    return {plain_key(reader, node) for node in reader.select(Node, f"r.id IN ({revived})", first)}


def roots_and_types(reader: RecordReader) -> list[tuple[int, int]]:
    """Return (the id of its first version, its type) for every live entity and event."""
    sql = f"SELECT coalesce(n.amends, n.id), n.type FROM nodes n WHERE {reader.live_in_bulk('n.id')}"
    return reader.db.execute(sql).fetchall()
