"""Finds the records that an agent took out of force without a person's clear consent, and that no person has reviewed.

A record's causes are the corrections, amendments, links or facts that keep it out of force. When an agent overrules a
record, only the record's id is noted, in local state. The causes are worked out anew each time. An agent's later writes
can therefore change which cause is shown, but cannot hide the record.

For the conventions of the SQL, see "Reading the SQL" in docs/architecture.md.
"""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Iterator

from project_memory.model.records import Correction, Fact, Link, Node, Record
from project_memory.model.times import NEVER
from project_memory.model.vocabulary import AMENDED_BY, RESOLVES, SUPERSEDES
from project_memory.store.inforce import comparable_value_sql
from project_memory.store.snapshot import Snapshot

# The `area` of the rows in the table `state` that list the overruled records. A row's `name` is a record's id, and its
# `value` is a rank: the lowest is shown first.
OVERRULED = "overruled"


class Overruled(namedtuple("Overruled", ["record", "causes"])):
    """A record that is out of force, and its causes, newest first. Undoing every cause brings the record back."""

    __slots__ = ()
    record: Record
    causes: list[Record]


def listed_ids(snapshot: Snapshot) -> list[int]:
    sql = "SELECT CAST(name AS INTEGER) AS id FROM state WHERE area = ? ORDER BY value, id DESC"
    return [id for (id,) in snapshot.db.execute(sql, (OVERRULED,))]


def unsettled(snapshot: Snapshot) -> Iterator[Overruled]:
    for id in listed_ids(snapshot):
        if overruled := find_unsettled(snapshot, id):
            yield overruled


def find_unsettled(snapshot: Snapshot, id: int) -> Overruled | None:
    """Return the record with this id and its causes, if it still needs a person's review.

    Return None if the record is in force or erased, or if a person wrote or has confirmed one of the causes.
    """
    record = snapshot.record(id)
    is_later_than_snapshot = id > snapshot.last_known_id
    if record is None or is_later_than_snapshot or snapshot.is_erased(record):
        return None
    causes = _lapse_causes(snapshot, record) or _ending_causes(snapshot, record)
    if not causes or any(_is_settled(snapshot, cause) for cause in causes):
        return None
    return Overruled(record, causes)


def record_with_quote(snapshot: Snapshot, cause: Record) -> Record:
    """Return the record that holds the quote and evidence for `cause`. That is usually `cause` itself."""
    # A link that was written together with its event has its quote on that version of the event. If the link's evidence
    # is "observed", it is the agent's own and has no quote anywhere.
    if isinstance(cause, Link) and cause.quote is None and cause.evidence != "observed":
        return snapshot.exact_node(cause.amendment or cause.event)
    # An amendment that keeps the entry's original quote has its own quote on a link named AMENDED_BY.
    if isinstance(cause, Node):
        amended_by = snapshot.terms.find(AMENDED_BY)
        links = snapshot.select(Link, "r.amendment = ? AND +r.predicate = ?", cause.id, amended_by)
        if links:
            return links[0]
    return cause


def _lapse_causes(snapshot: Snapshot, record: Record) -> list[Record]:
    """Return the voids, retractions and amendments because of which a record has lapsed, newest first."""
    # An amendment replaces a link by voiding it. For such a void, the amendment is given as the cause.
    rows = snapshot.db.execute(
        """SELECT DISTINCT coalesce((SELECT amendment FROM corrections WHERE id = cause), cause) AS id FROM lapses
           WHERE record = :record AND since <= :last_known_id AND until > :last_known_id ORDER BY id DESC""",
        {"record": record.id, "last_known_id": snapshot.last_known_id},
    ).fetchall()
    records = [snapshot.record(id) for (id,) in rows]
    causes = [cause for cause in records if cause]
    was_amended = any(isinstance(cause, Node) for cause in causes)
    if isinstance(record, Node) and was_amended:
        # The lapse gives only the next version as its cause. To bring this version back, all later ones must be undone.
        corrections = [cause for cause in causes if not isinstance(cause, Node)]
        return sorted([*corrections, *_later_versions(snapshot, record)], key=lambda cause: cause.id, reverse=True)
    return causes


def _later_versions(snapshot: Snapshot, old: Node) -> list[Node]:
    """Return the versions of an event after `old`, except those that a correction, such as a void, has undone."""
    # The parameters ?1 to ?3 are the event's root, the id of `old`, and the last id that the snapshot knows.
    is_undone = """EXISTS (SELECT 1 FROM lapses lapse CROSS JOIN corrections correction ON correction.id = lapse.cause
                           WHERE lapse.record = r.id AND lapse.since <= ?3 AND lapse.until > ?3)"""
    where = f"r.amends = ?1 AND +r.id > ?2 AND +r.id <= ?3 AND NOT {is_undone}"
    return snapshot.select(Node, where, old.root, old.id, snapshot.last_known_id)


def _ending_causes(snapshot: Snapshot, record: Record) -> list[Record]:
    """Return the causes of a record's earliest ending. An ending that is dated in the future counts too.

    The cause is a later fact that replaces the record, a correction that closes it, or the links by which another event
    supersedes or resolves it.
    """
    root = record.root if isinstance(record, Node) else record.id
    ending = snapshot.ending(root, at=NEVER)
    if isinstance(record, Fact):
        later = _replacement(snapshot, record)
        if later and (ending is None or later.at < ending.at):
            return [later]
    cause = snapshot.record(ending.record) if ending else None
    if isinstance(cause, Node):
        links = snapshot.links_from(cause.root)
        return [link for link in links if link.target == root and link.predicate in (SUPERSEDES, RESOLVES)]
    return [cause] if isinstance(cause, Correction) else []


def _replacement(snapshot: Snapshot, fact: Fact) -> Fact | None:
    """Return the next fact of the same subject and predicate, if it starts before `fact` reaches its own end."""
    # The parameters ?1 to ?5 are the fact's subject, predicate, start, id and end.
    # `r.at >= ?3` is implied by the comparison after it, and is there so that SQLite can use the index.
    comes_later = "r.at >= ?3 AND (r.at, r.id) > (?3, ?4)"
    where = f"r.subject = ?1 AND r.predicate = ?2 AND {comes_later} AND r.at < ?5"
    subject_type = snapshot.node(fact.subject).type
    if fact.predicate in snapshot.shapes.many_predicates(subject_type):
        # The predicate holds several values at once, so only a fact with the same value replaces this one.
        old_value = f"SELECT {comparable_value_sql('old')} FROM facts old WHERE old.id = ?4"
        where += f" AND {comparable_value_sql('r')} IS ({old_value})"
    where += f" AND {snapshot.live('r.id')} ORDER BY r.at, r.id LIMIT 1"
    later_facts = snapshot.select(Fact, where, fact.subject, fact.predicate, fact.at, fact.id, fact.until or NEVER)
    return later_facts[0] if later_facts else None


def _is_settled(snapshot: Snapshot, cause: Record) -> bool:
    """Whether a person wrote `cause` without an agent, or has confirmed it since.

    Confirming the record that holds the quote for `cause` counts too.
    """
    write = snapshot.write_of(cause.id)
    # A write that is still in progress has no row yet, so for its records `write_of` gives the write before it.
    is_in_a_finished_write = cause.id <= write.last
    if is_in_a_finished_write and write.agent is None:
        return True
    # ?1 is the id of `cause`, and ?2 is the id of the record with its quote. Only a confirmation after `cause` counts.
    sql = f"""SELECT 1 FROM corrections c
              WHERE c.target IN (?1, ?2) AND +c.act = 'confirm' AND c.id > ?1 AND {snapshot.live("c.id")}"""
    return bool(snapshot.scalar(sql, cause.id, record_with_quote(snapshot, cause).id))
