"""Finds conflicts: changes that were made in different copies of a memory, between which a person must choose.

Conflicts are not stored. They are worked out from the records and the merge's notes on them, so they are the same in
every copy, and any write that removes a conflict's cause settles it.

A merge's note is about a `record`, and may name the `other` record with which that one clashed.
"""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Iterator

from project_memory.model import values
from project_memory.model.records import Correction, Link, Node
from project_memory.model.text import clip
from project_memory.store import merges
from project_memory.store.shapes import Shape
from project_memory.store.snapshot import Snapshot

# The kinds of conflict.
KEY = "key"  # Two nodes were given the same key.
SUPERSESSION = "supersession"  # Two events supersede the same entry.
AMENDMENT = "amendment"  # One event was amended in two ways.
USAGE = "usage"  # A predicate is used for two kinds of value, or a type for both entities and events.

_QUOTED_WIDTH = 120


class Side(namedtuple("Side", ["record", "node", "detail"])):
    """One of the records in a conflict."""

    __slots__ = ()
    record: int  # The record's id.
    node: Node  # The entity or event that the record is, or belongs to.
    detail: str  # A sentence for the user about what the record conflicts with.


class Conflict(namedtuple("Conflict", ["kind", "sides", "hidden"], defaults=[None])):
    __slots__ = ()
    kind: str
    sides: list[Side]
    hidden: Node | None  # Only for an AMENDMENT: the earlier of the two versions, which the later one hides.


def conflicts(snapshot: Snapshot) -> list[Conflict]:
    """Return the conflicts that no person has settled yet."""
    if not snapshot.has_merged:
        return []
    candidates = [
        *_key_conflicts(snapshot),
        *_concurrent_change_conflicts(snapshot),
        *_predicate_conflicts(snapshot),
        *_type_conflicts(snapshot),
    ]
    if not candidates:
        return []
    # A person's choice to keep a record is stored as a confirmation that has KEPT_IN_CONFLICT in its `field`.
    where = f"r.act = 'confirm' AND r.field = ? AND {snapshot.live('r.id')}"
    confirmations = snapshot.select(Correction, where, merges.KEPT_IN_CONFLICT)
    return [conflict for conflict in candidates if not _is_settled(conflict, confirmations)]


def details_by_node(snapshot: Snapshot) -> dict[int, list[str]]:
    """What each entity or event conflicts with, by the id of its first version."""
    details: dict[int, list[str]] = {}
    for conflict in conflicts(snapshot):
        for side in conflict.sides:
            details.setdefault(side.node.root, []).append(side.detail)
    return details


def _is_settled(conflict: Conflict, confirmations: list[Correction]) -> bool:
    """Whether a person chose to keep one of the conflict's records, after all of them had been recorded."""
    record_ids = [side.record for side in conflict.sides]
    return any(
        confirmation.target in record_ids and confirmation.id > max(record_ids) for confirmation in confirmations
    )


def _node_in_force(snapshot: Snapshot, root: int) -> Node | None:
    """Return the latest version of a node, or None if it has been taken back or has ended."""
    node = snapshot.node(root)
    return node if snapshot.is_live(node.id) and not snapshot.ending(root) else None


def _key_conflicts(snapshot: Snapshot) -> Iterator[Conflict]:
    """Yield a conflict for each two nodes in force that were given the same key.

    The merge let one of them hold the key, and added a suffix to the key of the other.
    """
    # Keys that were numbered automatically, such as those of comments, coincide by chance and are no conflict.
    auto_numbered_ids = {note.record for note in merges.of_kind(snapshot.db, merges.AUTO_NUMBERED)}
    for note in merges.of_kind(snapshot.db, merges.SUFFIXED):
        if note.record in auto_numbered_ids or note.other in auto_numbered_ids:
            continue
        suffixed = _node_in_force(snapshot, note.record)
        holder = _node_in_force(snapshot, note.other)
        if suffixed and holder:
            sides = [
                Side(holder.root, holder, f"{suffixed.key} was recorded under the same key"),
                Side(suffixed.root, suffixed, f"{holder.key} was recorded under the same key"),
            ]
            yield Conflict(KEY, sides)


def _concurrent_change_conflicts(snapshot: Snapshot) -> Iterator[Conflict]:
    """Yield the conflicts between two changes to one event, where the second's author had not seen the first."""
    for note in merges.of_kind(snapshot.db, merges.CONCURRENT):
        if not snapshot.is_live(note.record):
            continue
        later = snapshot.record(note.record)
        earlier = snapshot.record(note.other)
        if isinstance(later, Link) and isinstance(earlier, Link):
            yield from _supersession_conflicts(snapshot, earlier, later)
        elif isinstance(later, Node) and isinstance(earlier, Node):
            yield from _amendment_conflicts(snapshot, earlier, later)


def _supersession_conflicts(snapshot: Snapshot, earlier: Link, later: Link) -> Iterator[Conflict]:
    """Yield a conflict if the two links' events, which supersede the same entry, are both still in force."""
    one = _node_in_force(snapshot, earlier.event)
    other = _node_in_force(snapshot, later.event)
    if one and other and one.root != other.root and snapshot.is_live(earlier.id):
        replaced = snapshot.key(later.target)
        sides = [
            Side(one.root, one, f"{other.key} also supersedes {replaced}"),
            Side(other.root, other, f"{one.key} also supersedes {replaced}"),
        ]
        yield Conflict(SUPERSESSION, sides)


def _amendment_conflicts(snapshot: Snapshot, hidden: Node, shown: Node) -> Iterator[Conflict]:
    """Yield a conflict if the amendment `shown` hides a different amendment that its author had not seen."""
    # There is no conflict if someone who had seen `hidden` has voided or amended it. Each void or amendment of `hidden`
    # is the `cause` of a lapse. If its author had not seen `hidden`, a CONCURRENT note says so. The query therefore
    # looks for a current lapse without such a note. A lapse's `since` and `until` are record ids, not times.
    was_knowingly_replaced = snapshot.scalar(
        f"""SELECT 1 FROM lapses lapse
            WHERE lapse.record = ?1 AND lapse.since <= ?2 AND lapse.until > ?2 AND NOT EXISTS (
                SELECT 1 FROM merge_notes note
                WHERE note.record = lapse.cause AND note.kind = '{merges.CONCURRENT}' AND note.other = ?1)""",
        hidden.id,
        snapshot.last_known_id,
    )
    if was_knowingly_replaced or not _node_in_force(snapshot, shown.root):
        return
    if hidden.text != shown.text:
        difference = f"it read {clip(hidden.text, _QUOTED_WIDTH)!r}"
    elif (hidden.why, hidden.at) != (shown.why, shown.at):
        difference = "it gave another reason or time"
    elif snapshot.attributes(hidden.id) != snapshot.attributes(shown.id):
        difference = "it gave other attributes"
    else:
        return
    author = snapshot.key(hidden.actor)
    detail = f"this hides an amendment made at the same time by {author} ({snapshot.permanent_id(hidden.id)})"
    yield Conflict(AMENDMENT, [Side(shown.id, shown, f"{detail}: {difference}")], hidden=hidden)


def _predicate_conflicts(snapshot: Snapshot) -> Iterator[Conflict]:
    """Yield a conflict for each predicate that has live values of several kinds, such as numbers and text.

    If `define predicate` has set the predicate's kind, there is no conflict, since all values are read as that kind.
    The exception is a mix of refs and other values, which is a conflict even then.
    """
    shapes = snapshot.shapes
    distinct_uses = dict.fromkeys((shape.type, shape.link_predicate, shape.predicate) for shape in shapes.all)
    for type, link_predicate, predicate in distinct_uses:  # `link_predicate` is set only for an attribute of a link.
        predicate_shapes = shapes.of(type, predicate, link_predicate)
        if len({shape.kind for shape in predicate_shapes}) == 1:
            continue
        first_id_by_kind: dict[int, int] = {}
        for shape in predicate_shapes:
            id = _first_use(snapshot, shape)
            if id and (shape.kind not in first_id_by_kind or id < first_id_by_kind[shape.kind]):
                first_id_by_kind[shape.kind] = id
        defined_kind = shapes.spec(type, predicate, link_predicate).get("type")  # A spec calls the kind "type".
        is_reconciled = defined_kind and values.REF not in first_id_by_kind
        if len(first_id_by_kind) > 1 and not is_reconciled:
            name = f"{snapshot.terms[type]}.{snapshot.terms[predicate]}"
            kinds = " and as ".join(values.KINDS[kind] for kind in sorted(first_id_by_kind))
            yield _usage_conflict(snapshot, sorted(first_id_by_kind.values()), f"{name} is used as {kinds}")


def _first_use(snapshot: Snapshot, shape: Shape) -> int | None:
    """Return the id of the first live record that has this shape. An attribute has no id, so its owner's is used."""
    # `values_sql` gives the FROM and WHERE, in which `r` is the row that holds the value.
    column = "r.owner" if shape.form == "attribute" else "r.id"
    id: int | None = snapshot.scalar(f"SELECT min(+{column}) {snapshot.shapes.values_sql(shape)}")
    return id


def _type_conflicts(snapshot: Snapshot) -> Iterator[Conflict]:
    """Yield a conflict for each type that has both live entities and live events."""
    noted_types = {snapshot.type_of(note.record) for note in merges.of_kind(snapshot.db, merges.MIXED)}
    for type in sorted(type for type in noted_types if type is not None):
        rows = snapshot.db.execute(
            f"SELECT min(n.id) FROM nodes n WHERE n.type = ? AND {snapshot.live('n.id')} GROUP BY n.is_entity", (type,)
        )
        first_uses = sorted(id for (id,) in rows)
        if len(first_uses) > 1:
            yield _usage_conflict(
                snapshot, first_uses, f"{snapshot.terms[type]} is used as a type of entities and of events"
            )


def _usage_conflict(snapshot: Snapshot, ids: list[int], detail: str) -> Conflict:
    records = [snapshot.record(id) for id in ids]
    sides = [Side(record.id, snapshot.subject_of(record), detail) for record in records if record]
    return Conflict(USAGE, sides)
