"""Merges writes into a copy.

A copy stores its writes in the order of their dates and uids, so copies that have the same writes have the same rows.
A write that arrives late therefore "displaces" the stored writes with later dates: they are read out, removed, and
stored again after it. The time that a merge takes depends on how many writes it displaces.

An `Original` is a write as its author made it. Its `lines` are its records as JSON, keyed by their places in the write.
A "suffixed" node is one whose key was given a suffix, because a node from another copy has the same key.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from project_memory.model.errors import Invalid
from project_memory.model.records import Correction, Node
from project_memory.recall import index
from project_memory.store import derived, integrity, merges, numbered, sharing, tail
from project_memory.store.questions import merging
from project_memory.store.reader import last_id
from project_memory.store.settings import State
from project_memory.store.snapshot import Snapshot
from project_memory.sync import originals, suffixes
from project_memory.sync.originals import Ids, Original, Originals
from project_memory.sync.placing import Placer
from project_memory.writing import erasure
from project_memory.writing.appender import derive_from
from project_memory.writing.copying import add_defined_terms
from project_memory.writing.unguarded import TriggersOff


def first_displaced(snapshot: Snapshot, arrived: Sequence[Original]) -> int:
    """Return the id of the first stored write that the arrived ones displace, or else the id of the next new write."""
    candidate_ids = [last_id(snapshot.db) + 1]
    if first_later_id := merging.first_write_since(snapshot.db, min(write.date for write in arrived)):
        candidate_ids.append(first_later_id)
    for write in arrived:
        # This copy may already have a part of the write, which must then be stored again with the rest.
        if stored := merging.write_with_uid(snapshot.db, write.uid):
            candidate_ids.append(stored.id)
    return min(candidate_ids)


def merge(snapshot: Snapshot, arrived: Sequence[Original]) -> bool:
    """Add the records that this copy lacks, and return whether an erasure applies to any of them.

    The caller must have opened a transaction and checked the writes. Each write must come after those that it points
    at.
    """
    State(snapshot.db).put(sharing.TEAM, sharing.HAS_MERGED, "true")
    _store_again(snapshot, first_displaced(snapshot, arrived), arrived)
    if not _is_touched_by_erasure(snapshot, arrived):
        return False
    erasure.blank(snapshot, merging.tombstones(snapshot))
    settle_erased(snapshot)
    return True


def settle_erased(snapshot: Snapshot) -> None:
    """Store again the twins and suffixed nodes that an erasure covers, with everything after them.

    An erasure changes the content of records, so two records may no longer be twins, or no longer have the same key.
    """
    tombstones = merging.tombstones(snapshot)
    affected_ids = []
    for note in (*merges.of_kind(snapshot.db, merges.TWIN), *merges.of_kind(snapshot.db, merges.SUFFIXED)):
        if _is_covered(note.record, tombstones) or _is_covered(note.other, tombstones):
            affected_ids.append(max(note.record, note.other))  # The two are compared when the later one is stored.
    if affected_ids:
        _store_again(snapshot, snapshot.write_of(min(affected_ids)).id, arrived=[])


def settle_own(snapshot: Snapshot, nodes: Iterable[Node]) -> None:
    """Store again each newly published node whose key clashes with that of another node.

    This applies the merge's rules for keys in this copy, as every other copy will when it takes the nodes in.
    """
    contested_ids = []
    for node in nodes:
        nodes_with_key = merging.nodes_given_key(snapshot, merging.plain_key(snapshot, node))
        # If the key clashes, an earlier merge has already given a suffix to one of the nodes that have it.
        if any(merges.has_note(snapshot.db, other.id, merges.SUFFIXED) for other in nodes_with_key):
            contested_ids.append(node.id)
    if contested_ids:
        _store_again(snapshot, snapshot.write_of(min(contested_ids)).id, arrived=[])


def _is_covered(id: int, tombstones: list[Correction]) -> bool:
    return any(tombstone.target <= id <= tombstone.through for tombstone in tombstones)


def _is_touched_by_erasure(snapshot: Snapshot, arrived: Sequence[Original]) -> bool:
    """Whether an arrived record is a tombstone, is covered by one, or belongs to a record that is covered by one."""
    tombstones = merging.tombstones(snapshot)
    if not tombstones:
        return False
    ids = Ids(snapshot)
    for write in arrived:
        for line in write.lines.values():
            id = ids.local(line["id"])  # Lines have permanent ids. `local` gives the id in this copy.
            owner_ids = [ids.local(line[name]) for name in ("amends", "subject", "event") if name in line]
            if line["record"] == "correction":
                owner_ids.append(ids.local(line["target"]))
            if "amends" in line:  # An amendment counts as belonging to every version of its event.
                owner_ids += [version.id for version in merging.versions_of(snapshot, snapshot.exact_node(id).root)]
            if originals.is_tombstone(line) or _is_covered(id, tombstones):
                return True
            if any(_is_covered(owner_id, tombstones) for owner_id in owner_ids):
                return True
    return False


def _store_again(snapshot: Snapshot, first: int, arrived: Sequence[Original]) -> None:
    """Remove the writes from the id `first` on, and store them in order together with those that have arrived.

    Rows get new ids, so this also redoes what depends on them: the derived tables, the search index, the keys'
    suffixes, and the local state that is kept by row number.
    """
    db = snapshot.db
    if not index.is_current(db):
        index.rebuild(snapshot)
    stored = merging.writes_from(db, first)
    writes = _in_order(Originals(snapshot).of_writes(stored), arrived)
    twins_before = _twin_events(snapshot, first)
    low_tier_types_before = index.low_tier_types(snapshot)  # Messages and high-volume types.
    voids_or_erases = any(_voids_or_erases(write) for write in writes)
    # If a key has become free, a node with a suffix may get it, so all suffixes are worked out again. A void or an
    # erasure can free a key. So can `settle_erased` and `settle_own`, which call this with nothing in `arrived`.
    may_free_keys = voids_or_erases or not arrived
    keys_to_assign = suffixes.take_suffixed_keys(snapshot) if may_free_keys else set()

    with TriggersOff(db):
        if stored:
            index.remove(snapshot, first, last_id(db))
            tail.drop_from(db, first)
        snapshot.forget_keys()
        placer = Placer(snapshot)
        for write in writes:
            placer.add(write)
        if problems := integrity.broken_references(db, first):
            raise Invalid(f"the writes do not hold together ({problems[0]}), so nothing was stored")
        snapshot.forget_shapes()
        add_defined_terms(snapshot, placer.appender.add_term)
        # A type that became or ceased to be high-volume has its nodes in the wrong tier of the search index.
        retiered_types = low_tier_types_before.symmetric_difference(index.low_tier_types(snapshot))
        needs_new_index = any(snapshot.has_had_nodes(type) for type in retiered_types)
        derive_from(snapshot, first, new_index=needs_new_index)
        if voids_or_erases:
            keys_to_assign |= merging.keys_brought_back(snapshot, first)
        suffixes.assign(snapshot, keys_to_assign | placer.contested_keys)

    # Compare only the displaced writes, since the other writes were not stored when `twins_before` was read.
    twins_after = _twin_events(snapshot, first, among={write.uid for write in stored})
    if twins_after != twins_before:
        # A twin's links are stored under the event that it duplicates, so a change of twins moves links. The derived
        # tables cannot be updated for such a move, and have to be built anew.
        derived.rebuild(db)
        snapshot.forget_shapes()
    new_id_by_uid = {write.uid: write.id for write in merging.writes_from(db, first)}
    # Maps the range of ids that each displaced write had to that write's new id.
    new_id_by_old_ids = {range(write.id, write.last + 1): new_id_by_uid[write.uid] for write in stored}
    numbered.renumber(State(db), new_id_by_old_ids)


def _voids_or_erases(write: Original) -> bool:
    return any(line.get("act") in ("void", "erase") for line in write.lines.values())


def _twin_events(snapshot: Snapshot, first: int, among: set[str] | None = None) -> set[tuple[str, str]]:
    """Return the twin events from the id `first` on, each paired with the earlier event that it duplicates.

    Both are given by their permanent ids. `among` limits the twins to those in the writes with these uids.
    """
    pairs = set()
    for note in merges.of_kind(snapshot.db, merges.TWIN):
        if note.record < first:
            continue
        if among is not None and snapshot.write_of(note.record).uid not in among:
            continue
        twin = snapshot.record(note.record)
        if isinstance(twin, Node) and not twin.is_entity:
            pairs.add((snapshot.permanent_id(note.record), snapshot.permanent_id(note.other)))
    return pairs


def _in_order(stored: Sequence[Original], arrived: Sequence[Original]) -> list[Original]:
    """Unite the parts of each write, and sort the writes by date and uid.

    With a wrong clock, a write can have an earlier date than a write that it points at. It is then sorted just after
    the write that it points at.
    """
    writes = {write.uid: write for write in stored}
    for write in arrived:
        if write.uid in writes:  # If a record is both stored and arrived, the stored line is kept.
            writes[write.uid].lines = {**write.lines, **writes[write.uid].lines}
        else:
            writes[write.uid] = write
    sort_dates: dict[str, int] = {}
    for write in writes.values():
        just_after_targets = [sort_dates[uid] + 1 for uid in write.writes_pointed_at() if uid in sort_dates]
        sort_dates[write.uid] = max([write.date, *just_after_targets])
    return sorted(writes.values(), key=lambda write: (sort_dates[write.uid], write.uid))
