"""Merges writes into a memory, and keeps erased what was erased in any copy."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence

from project_memory.maintenance import erased_ids
from project_memory.maintenance.selection import Selection
from project_memory.model.keys import new_write_id
from project_memory.model.records import Correction, Node
from project_memory.sessions.scratch import Scratch
from project_memory.store import clock, merges, sharing
from project_memory.store.location import Location
from project_memory.store.memory import Memory
from project_memory.store.questions import merging
from project_memory.store.reader import last_id
from project_memory.store.snapshot import Snapshot
from project_memory.sync import merge
from project_memory.sync.originals import Original
from project_memory.writing import erasure
from project_memory.writing.appender import Appender
from project_memory.writing.origin import Origin

_NOBODY = 0  # The actor in a memory that has no person yet. No record has this id.


def merge_writes(memory: Memory, arrived: Sequence[Original], *, spare_private: bool) -> bool:
    """Merge writes within the caller's transaction, and return whether anything was erased.

    If something was erased, the caller must then call `erase.finish`. With `spare_private`, an erasure does not extend
    to the records that only this copy has.
    """
    snapshot = memory.snapshot()
    # A merge may delete rows and store them again under new ids. Have SQLite overwrite the deleted rows, or a later
    # erasure would leave their content in the file.
    snapshot.db.execute("PRAGMA secure_delete = ON")
    will_renumber_rows = merge.first_displaced(snapshot, arrived) <= last_id(snapshot.db)
    if will_renumber_rows:
        _forget_what_was_shown(memory.location)
    has_erased = merge.merge(snapshot, arrived)
    if _erase_listed(snapshot, memory.location, {write.uid for write in arrived}):
        has_erased = True
    if has_erased:
        _erase_remnants(snapshot, sharing.SharedRecords(snapshot.db) if spare_private else None)
    return has_erased


def _forget_what_was_shown(location: Location) -> None:
    """Delete the sessions' lists of the entries that they were shown.

    The lists hold row numbers, which are about to change, so an old list could hide the wrong entries. Without its
    list, a session is at worst shown an entry twice.
    """
    scratch = Scratch(location)
    for name in scratch.names(".shown"):
        scratch.remove(name)


def _erase_listed(snapshot: Snapshot, location: Location, uids: set[str]) -> bool:
    """Erase again what this copy had erased from the writes with these `uids`. Return whether there was anything.

    `erased_ids` keeps its list outside the database, so it still names the records that a merge has brought back.
    """
    selection = Selection(snapshot)
    ranges = [erased for erased in erased_ids.read(location) if erased.write_uid in uids]
    for cut in erased_ids.cuts_for(snapshot, ranges):
        selection.add_cut(cut)
    selection.leave_out_erased()
    if not selection.count():
        return False
    actor = snapshot.me() or snapshot.owner() or _NOBODY
    _add_tombstones(snapshot, selection, actor)
    return True


def _erase_remnants(snapshot: Snapshot, shared: Container[int] | None) -> None:
    """Erase what was added to a record in one copy while the record was erased in another.

    An example is a fact about an entity that a teammate had erased.

    `shared` holds the ids of the records that are shared with the team. If it is given, no others are erased.
    """
    tombstones = merging.tombstones(snapshot)
    selection = Selection(snapshot)
    for tombstone in tombstones:
        if tombstone.field is None:  # The records were erased whole.
            selection.add("SELECT id FROM nodes WHERE id BETWEEN ? AND ?", tombstone.target, tombstone.through)
    for version, tombstone in _versions_with_erased_content(snapshot, shared):
        selection.add_ids([version.id], tombstone.field)
    selection.complete()  # Adds what belongs to the selected nodes, such as their facts, links and later versions.
    if shared is not None:
        selection.keep_only(shared)
    if selection.count():
        _add_tombstones(snapshot, selection, actor=tombstones[-1].actor)


def _versions_with_erased_content(
    snapshot: Snapshot, shared: Container[int] | None
) -> Iterator[tuple[Node, Correction]]:
    """Yield (amendment, tombstone) for each amendment that repeats content which another copy erased meanwhile.

    An amendment repeats every field that it does not change, so it must lose what the versions before it lost.
    """
    # Pairs of changes to one event, where the author of the later change had not seen the earlier one.
    concurrent = {(note.record, note.other) for note in merges.of_kind(snapshot.db, merges.CONCURRENT)}
    for later, earlier in sorted(concurrent):
        # Only a pair of an amendment and a tombstone matters here. Either may be the later one.
        pair = [snapshot.record(later), snapshot.record(earlier)]
        version = next((record for record in pair if isinstance(record, Node)), None)
        tombstone = next((record for record in pair if isinstance(record, Correction)), None)
        if version is None or tombstone is None:
            continue
        # Look for an erased version of the event that the amendment's author had seen, and so may have copied from.
        for other in merging.versions_of(snapshot, version.root):
            is_erased = tombstone.target <= other.id <= tombstone.through
            is_spared = is_erased and shared is not None and other.id not in shared
            was_seen_by_author = other.id < version.id and (version.id, other.id) not in concurrent
            if is_erased and not is_spared and was_seen_by_author:
                yield version, tombstone


def _add_tombstones(snapshot: Snapshot, selection: Selection, actor: int) -> None:
    """Erase the selection in a new write.

    The write is private, since every copy works out these tombstones for itself.
    """
    out = Appender(snapshot)
    origin = Origin(actor=actor, evidence="observed", why=None, quote=None, source=merges.IMPLIED)
    for cut in list(selection.cuts()):
        out.add_correction("erase", target=cut.first, through=cut.last, field=cut.field, origin=origin)
    uid = new_write_id()
    date = max(snapshot.now, clock.last_date(snapshot.db) + 1)  # After every stored write.
    out.close(uid, date, agent=None, session=None, branch=None)
    sharing.mark(snapshot.db, uid, sharing.PRIVATE)
    erasure.blank(snapshot, merging.tombstones(snapshot))
    # Which records are twins, and whose keys clash, depends on the content that was just blanked. Work that out again.
    merge.settle_erased(snapshot)
