"""Questions that the writer asks before a correction (what may be undone?) and after a void (what has changed?).

A parameter named `void` is the id of a void that has just been stored. In the table `lapses`, `since` and `until` are
record ids too: `since = void` finds the records that the void stopped, and `until = void` those that it brought back.

In the SQL, `r` is the table that `select` reads. A `+` before a column keeps SQLite from using an index on it, and
CROSS JOIN makes SQLite join the tables in the order in which they are written.
"""

from __future__ import annotations

from project_memory.model.records import WRITE_COLUMNS, Correction, Fact, Node, Write
from project_memory.model.times import NEVER
from project_memory.model.vocabulary import SPEC
from project_memory.store.snapshot import Snapshot

# The records that stopped or started counting because of the void ?1.
_CHANGED_IDS = "SELECT record FROM lapses WHERE since = ?1 OR until = ?1"


def write_named(snapshot: Snapshot, uid: str) -> Write | None:
    row = snapshot.db.execute(f"SELECT {', '.join(WRITE_COLUMNS)} FROM writes WHERE uid = ?", (uid,)).fetchone()
    return Write(row) if row else None


def has_begun(snapshot: Snapshot, node: Node, at: int) -> bool:
    """Whether the node had begun by the time `at`. An entity has also begun once one of its facts has."""
    is_begun_sql = snapshot.at(at).begun("n")
    return bool(snapshot.scalar(f"SELECT {is_begun_sql} FROM nodes n WHERE n.id = ?", node.id))


def undone_by(snapshot: Snapshot, id: int) -> int:
    """Return the id of the correction that undid the record `id`, or of the latest one if several did."""
    # `until` is NEVER in a lapse that still applies.
    return int(snapshot.scalar("SELECT max(cause) FROM lapses WHERE record = ? AND until = ?", id, NEVER))


def has_erasure_among(snapshot: Snapshot, first: int, last: int) -> bool:
    return bool(snapshot.scalar("SELECT 1 FROM corrections WHERE id BETWEEN ? AND ? AND +act = 'erase'", first, last))


def erasures_of_older_records(snapshot: Snapshot, first: int) -> list[Correction]:
    """Return the erasures that were recorded after the id `first`, and that erase records from before `first`."""
    return snapshot.select(Correction, "r.act = 'erase' AND r.id > ?1 AND r.target < ?1 ORDER BY r.id", first)


def corrections_after(snapshot: Snapshot, id: int) -> list[Correction]:
    return snapshot.select(Correction, "r.id > ? ORDER BY r.id", id)


def void_of(snapshot: Snapshot, first: int, last: int) -> int | None:
    """Return the id of a live void of exactly the records from `first` to `last`, if there is one."""
    id: int | None = snapshot.scalar(
        f"""SELECT c.id FROM corrections c
            WHERE c.target = ? AND c.through = ? AND +c.act = 'void' AND {snapshot.live("c.id")}""",
        first,
        last,
    )
    return id


def facts_changed_by(snapshot: Snapshot, void: int) -> list[Fact]:
    """Return the facts that the void has changed, but only one for each subject and predicate.

    A fact has changed if the void stopped or brought back either the fact itself or a correction that closes the fact.
    """
    closed = f"SELECT target FROM corrections WHERE id IN ({_CHANGED_IDS}) AND act = 'close'"
    return snapshot.select(Fact, f"r.id IN ({_CHANGED_IDS} UNION {closed}) GROUP BY r.subject, r.predicate", void)


def changed_a_definition(snapshot: Snapshot, void: int) -> bool:
    return bool(snapshot.scalar(f"SELECT 1 FROM facts WHERE id IN ({_CHANGED_IDS}) AND +predicate = ?2", void, SPEC))


def key_now_held_twice(snapshot: Snapshot, void: int) -> str | None:
    """Return the key of a node that the void has brought back, if another node has taken that key since."""
    # coalesce(folded, key) is a key without regard to case. `folded` is NULL where it would equal `key`.
    key: str | None = snapshot.scalar(
        f"""SELECT revived.key FROM lapses lapse
            CROSS JOIN nodes revived ON revived.id = lapse.record
            CROSS JOIN nodes other ON coalesce(other.folded, other.key) = coalesce(revived.folded, revived.key)
                                  AND other.id != revived.id
            WHERE lapse.until = ? AND {snapshot.live("revived.id")} AND {snapshot.live("other.id")}""",
        void,
    )
    return key


def count_removed(snapshot: Snapshot, void: int) -> int:
    return int(snapshot.scalar("SELECT count(DISTINCT record) FROM lapses WHERE since = ?", void))


def count_brought_back(snapshot: Snapshot, void: int) -> int:
    sql = f"""SELECT count(DISTINCT lapse.record) FROM lapses lapse
              WHERE lapse.until = ? AND {snapshot.live("lapse.record")}"""
    return int(snapshot.scalar(sql, void))
