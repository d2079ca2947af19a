"""Answers `history`: all that was ever recorded about one entity or event.

docs/architecture.md explains the alias `r`, the `+` and CROSS JOIN in the SQL.
"""

from __future__ import annotations

from project_memory.model.records import Correction, Fact, Link, Node, Reading, Record
from project_memory.model.times import BEGINNING
from project_memory.model.vocabulary import ENTITY_TEXT, LAST_INTERNAL_PREDICATE, NAME, RESOLVES, SUPERSEDES
from project_memory.query.story import Story, TimedRecord
from project_memory.store import merges, refs
from project_memory.store.definitions import high_volume_types
from project_memory.store.reader import NO_LIMIT, id_list
from project_memory.store.snapshot import Snapshot

_LONGEST_LINEAGE = 1000  # The most records that are followed along `supersedes` and `resolves` links.

# Conditions on a fact. An internal fact holds one of a node's own details, such as its name.
_IS_INTERNAL_FACT = f"+r.predicate <= {LAST_INTERNAL_PREDICATE}"
_IS_ORDINARY_FACT = f"+r.predicate > {LAST_INTERNAL_PREDICATE}"


def history(snapshot: Snapshot, ref: str, limit: int) -> Story:
    node = snapshot.subject_of(refs.resolve(snapshot, ref))
    records = _related_records(snapshot, node)
    links = snapshot.select(Link, "r.event = ?", node.root)
    records += _corrections_of(snapshot, node, [record.id for record in [*records, *links]])
    facts, fact_count = _latest_facts(snapshot, node, limit)
    records += facts

    timed_records = []
    for record in records:
        at = _time(snapshot, record)
        if not _is_left_out(snapshot, record, at) and not _is_first_description(record, records):
            timed_records.append(TimedRecord(at, record))
    unread_fact_count = fact_count - len(facts)
    story = Story(snapshot, timed_records, limit=limit, total=len(timed_records) + unread_fact_count)
    story.key = node.key
    return story


def _is_left_out(snapshot: Snapshot, record: Record, at: int) -> bool:
    """Whether the record lies after the date that was asked for, or only repeats a record from another copy."""
    # A correction without a time of its own, such as a void, applies to the past too.
    is_undated_correction = isinstance(record, Correction) and record.at is None
    if snapshot.is_dated and at > snapshot.as_of and not is_undated_correction:
        return True
    return snapshot.has_merged and merges.has_note(snapshot.db, record.id, merges.TWIN)


def _related_records(snapshot: Snapshot, node: Node) -> list[Record]:
    """Return the records that belong in a node's history, apart from its ordinary facts and any corrections."""
    is_recorded = snapshot.recorded("r.id")
    lineage_ids = id_list(_lineage(snapshot, node))
    versions = snapshot.select(Node, f"(r.id IN ({lineage_ids}) OR r.amends IN ({lineage_ids})) AND {is_recorded}")
    internal_facts = snapshot.select(Fact, f"r.subject = ? AND {_IS_INTERNAL_FACT} AND {is_recorded}", node.root)

    # A link that was written together with the event is part of the event, and gets no line of its own.
    end_of_first_write = snapshot.write_of(node.root).last
    later_links = snapshot.select(Link, f"r.event = ? AND r.id > {end_of_first_write} AND {is_recorded}", node.root)

    # `predicate IN (...)` is always true. It lets SQLite use the index on (predicate, target).
    linking_ids = f"SELECT event FROM links WHERE predicate IN (SELECT id FROM terms) AND target = {node.root}"
    high_volume = id_list(high_volume_types(snapshot))
    linking_events = snapshot.select(
        Node,
        f"r.id IN ({linking_ids}) AND +r.type NOT IN ({high_volume}) AND r.id NOT IN ({lineage_ids}) AND {is_recorded}",
    )
    return [*versions, *internal_facts, *later_links, *linking_events]


def _latest_facts(snapshot: Snapshot, node: Node, limit: int) -> tuple[list[Fact], int]:
    """Return the node's latest `limit` ordinary facts, or all if `limit` is 0, and how many it has in all."""
    where = f"r.subject = {node.root} AND {_IS_ORDINARY_FACT} AND {snapshot.recorded('r.id')}"
    if snapshot.is_dated:
        where += f" AND r.at <= {snapshot.as_of}"
    latest = f"SELECT r.id FROM facts r WHERE {where} ORDER BY r.at DESC, r.id DESC LIMIT ?"
    facts = snapshot.select(Fact, f"r.id IN ({latest})", limit or NO_LIMIT)
    return facts, snapshot.scalar(f"SELECT count(*) FROM facts r WHERE {where}")


def _corrections_of(snapshot: Snapshot, node: Node, ids: list[int]) -> list[Correction]:
    """The corrections of these records and of a node's facts, then the corrections of those, and so on."""
    found: dict[int, Correction] = {}
    targets_sql = f"""SELECT id FROM facts WHERE subject = {node.root}
                      UNION ALL SELECT id FROM nodes WHERE id IN ({id_list(ids)})
                      UNION ALL SELECT id FROM links WHERE id IN ({id_list(ids)})"""
    while True:
        # A correction may name a record directly. It may also end the record indirectly, as by voiding its whole write.
        direct_ids = (
            f"SELECT correction.id FROM ({targets_sql}) corrected"
            " CROSS JOIN corrections correction ON correction.target = corrected.id"
        )
        indirect_ids = (
            f"SELECT lapse.cause FROM ({targets_sql}) corrected CROSS JOIN lapses lapse ON lapse.record = corrected.id"
        )
        where = f"r.id IN ({direct_ids} UNION ALL {indirect_ids}) AND {snapshot.recorded('r.id')}"
        corrections = snapshot.select(Correction, where)
        newly_found = {correction.id: correction for correction in corrections if correction.id not in found}
        if not newly_found:
            return list(found.values())
        found.update(newly_found)
        targets_sql = f"SELECT id FROM corrections WHERE id IN ({id_list(newly_found)})"


def _lineage(snapshot: Snapshot, node: Node) -> set[int]:
    """Return the ids of the node and of all the nodes joined to it by chains of `supersedes` and `resolves`."""
    predicates = f"({SUPERSEDES}, {RESOLVES})"
    is_recorded = snapshot.recorded("r.id")
    leads_from_node = f"r.event = ? AND +r.predicate IN {predicates} AND {is_recorded}"
    leads_to_node = f"r.target = ? AND r.predicate IN {predicates} AND {is_recorded}"
    found: set[int] = set()
    unvisited = [node.root]
    while unvisited and len(found) < _LONGEST_LINEAGE:
        root = unvisited.pop()
        if root not in found:
            found.add(root)
            unvisited += [link.target for link in snapshot.select(Link, leads_from_node, root)]
            unvisited += [link.event for link in snapshot.select(Link, leads_to_node, root)]
    return found


def _is_first_description(record: Record, among: list[Record]) -> bool:
    """Whether the record is the name or text that an entity was created with, and needs no line of its own.

    The entity's own line shows its first name. Its first text gets a line only if `among` has another text as well.
    """
    if not isinstance(record, Fact) or record.at != BEGINNING:  # A first name or text holds from BEGINNING.
        return False
    if record.predicate == ENTITY_TEXT:
        texts = [other for other in among if isinstance(other, Fact) and other.predicate == ENTITY_TEXT]
        return len(texts) == 1
    return record.predicate == NAME


def _time(snapshot: Snapshot, record: Record) -> int:
    """When a record took effect. For a link, an amendment or an undated correction, that is the date of its write."""
    if isinstance(record, Reading) or (isinstance(record, Node) and record.id == record.root):
        return record.at
    if isinstance(record, Correction) and record.at is not None:
        return record.at
    return snapshot.write_of(record.id).date
