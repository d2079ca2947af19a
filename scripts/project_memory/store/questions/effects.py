"""Questions about what the write in progress has done so far, which the writer asks before it commits.

`write` is that write's id, and is ?1 in the SQL. New records have ids above it, and older records have ids below it.

For the other conventions of the SQL, see "Reading the SQL" in docs/architecture.md.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from project_memory.model.records import Fact, Link, Node, Observation, Record
from project_memory.model.vocabulary import AGENT, ALIAS, EVIDENCE, NAME, PERSON, RESOLVES, SUPERSEDES
from project_memory.store.inforce import ERASED_SINCE, comparable_value_sql
from project_memory.store.reader import id_list
from project_memory.store.snapshot import Snapshot

# The ids of the records that the write has closed or retired.
_NEWLY_CLOSED_IDS = "SELECT target FROM corrections WHERE id > ?1 AND +act IN ('close', 'retire')"
# The ids of the write's corrections and amendments, which are the records that can cause a lapse.
_NEW_CAUSES = """SELECT id FROM corrections WHERE id > ?1
                 UNION ALL SELECT id FROM nodes WHERE id > ?1 AND +amends IS NOT NULL"""
# The ids of the write's voids and retractions, other than those by which an amendment replaces links.
_NEW_VOIDS = "SELECT id FROM corrections WHERE id > ?1 AND +act IN ('void', 'retract') AND +amendment IS NULL"


def added_on(snapshot: Snapshot, write: int, types: Iterable[int]) -> list[Record]:
    """Return the new nodes of these types, and the new facts, observations and links of any node of these types."""
    type_ids = id_list(types)
    return [
        *snapshot.select(Node, f"r.id > ? AND +r.type IN ({type_ids})", write),
        *snapshot.select(Fact, f"r.id > ? AND {_has_type('r.subject', type_ids)}", write),
        *snapshot.select(Observation, f"r.id > ? AND {_has_type('r.subject', type_ids)}", write),
        *snapshot.select(Link, f"r.id > ? AND {_has_type('r.event', type_ids)}", write),
    ]


def undone_on(snapshot: Snapshot, write: int, types: Iterable[int]) -> list[Record]:
    """Return the older nodes of these types, and their facts, that the write has ended, voided or brought back."""
    if not has_corrections(snapshot, write):
        return []
    type_ids = id_list(types)
    # A void starts a lapse. Voiding that void ends the lapse, and so revives the record.
    voided_or_revived = f"SELECT record FROM lapses WHERE since IN ({_NEW_VOIDS}) OR until IN ({_NEW_VOIDS})"
    # A closing or a retirement can itself be voided or revived. That reopens its target, or closes it again.
    reopened_or_reclosed = (
        f"SELECT target FROM corrections WHERE id IN ({voided_or_revived}) AND +act IN ('close', 'retire')"
    )
    is_changed = f"+r.id < ?1 AND r.id IN ({_NEWLY_CLOSED_IDS} UNION {voided_or_revived} UNION {reopened_or_reclosed})"
    return [
        *snapshot.select(Node, f"{is_changed} AND +r.type IN ({type_ids})", write),
        *snapshot.select(Fact, f"{is_changed} AND {_has_type('r.subject', type_ids)}", write),
    ]


def _has_type(node_id: str, type_ids: str) -> str:
    """SQL condition: the node has one of the types. Both arguments are SQL."""
    return f"(SELECT type FROM nodes WHERE id = {node_id}) IN ({type_ids})"


def added_facts(snapshot: Snapshot, write: int, predicate: int) -> list[Fact]:
    if not predicate:  # `Terms.find` gives 0 for a name that has never been used.
        return []
    return snapshot.select(Fact, "r.id > ? AND +r.predicate = ?", write, predicate)


def quote_of_last_correction(snapshot: Snapshot) -> str | None:
    """Return the quote of the correction that was recorded last."""
    quote: str | None = snapshot.scalar("SELECT quote FROM corrections ORDER BY id DESC LIMIT 1")
    return quote


def new_keys(snapshot: Snapshot, write: int) -> Iterator[tuple[int, str, str]]:
    """Yield the id, the key and the type's name of each new node that is not an amendment."""
    sql = """SELECT node.id, node.key, term.name FROM nodes node CROSS JOIN terms term ON term.id = node.type
             WHERE node.id > ? AND +node.amends IS NULL"""
    return snapshot.db.execute(sql, (write,))


def new_actor_ids(snapshot: Snapshot, write: int) -> set[int]:
    """Return the ids of the actors that the write has created, as `--by system:ci` does.

    Such a node is recognised by being its own `actor`.
    """
    return {id for (id,) in snapshot.db.execute("SELECT id FROM nodes WHERE id > ? AND actor = id", (write,))}


def owners_name_taken(snapshot: Snapshot, write: int, owner: int) -> str | None:
    """Return a name or alias of the memory's owner that the write has reused, or None. `owner` is that person's id.

    A name is reused if it became a new node's key, or a name of another person or agent. It would then no longer lead
    to the owner alone.
    """
    # Names are stored case-folded, and `coalesce(folded, key)` is a node's key in the same form.
    is_new_key = """EXISTS (SELECT 1 FROM nodes
                            WHERE coalesce(folded, key) = owner_name.value AND +id > ?1 AND +amends IS NULL)"""
    names_an_actor = _has_type("new_name.subject", id_list([PERSON, AGENT]))
    is_given_to_another = f"""EXISTS (
        SELECT 1 FROM facts new_name
        WHERE new_name.predicate IN ({NAME}, {ALIAS}) AND new_name.value = owner_name.value
          AND +new_name.id > ?1 AND +new_name.subject != ?2 AND {names_an_actor})"""
    name: str | None = snapshot.scalar(
        f"""SELECT owner_name.value FROM facts owner_name INDEXED BY facts_by_subject
            WHERE owner_name.subject = ?2 AND owner_name.predicate IN ({NAME}, {ALIAS})
              AND owner_name.id < ?1 AND {snapshot.live("owner_name.id")}
              AND ({is_new_key} OR {is_given_to_another})""",
        write,
        owner,
    )
    return name


def maybe_displaced(snapshot: Snapshot, write: int) -> list[int]:
    """Return the ids of the older records that the write may have taken out of force.

    An old fact that a new one has replaced is included only if a person stated or confirmed the old fact, or if the
    new fact is unverified.
    """
    # A lapse that an erasure caused has ERASED_SINCE as its `since`, and is left out.
    voided_or_amended = (
        f"SELECT record FROM lapses WHERE cause IN ({_NEW_CAUSES}) AND since > {ERASED_SINCE} AND +record < ?1"
    )
    closed = f"{_NEWLY_CLOSED_IDS} AND +target < ?1"
    superseded_or_resolved = (
        f"SELECT target FROM links WHERE id > ?1 AND +predicate IN ({SUPERSEDES}, {RESOLVES}) AND +target < ?1"
    )
    # A new fact replaces the previous one, or if its predicate holds many values, the previous one with the same value.
    before_write = snapshot.at(snapshot.as_of, last_known_id=write)
    previous_id = before_write.latest_fact("new.subject", "new.predicate", at="new.at")
    previous_same_id = before_write.latest_fact(
        "new.subject", "new.predicate", at="new.at", value=comparable_value_sql("new")
    )
    replaced = f"""SELECT old.id FROM facts new CROSS JOIN facts old ON old.id IN ({previous_id}, {previous_same_id})
                   WHERE new.id > ?1 AND +new.subject < ?1
                     AND (new.evidence = {EVIDENCE.index("unverified")} OR {snapshot.backed_by_a_person("old")})"""
    sql = f"{voided_or_amended} UNION {closed} UNION {superseded_or_resolved} UNION {replaced}"
    return [id for (id,) in snapshot.db.execute(sql, (write,))]


def has_corrections(snapshot: Snapshot, write: int) -> bool:
    return bool(snapshot.scalar("SELECT 1 FROM corrections WHERE id > ?", write))
