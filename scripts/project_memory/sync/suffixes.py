"""Settles which node holds a key that different copies gave to different nodes.

One node keeps the plain key. Each other one gets a suffix made from its write's uid, as in `decision:x--k3f9w2`, so its
key is the same in every copy. Two nodes may both keep the plain key if they were never live at the same time.

The table `merge_notes` has a SUFFIXED note for each node that was given a suffix.
"""

from __future__ import annotations

from collections.abc import Iterable

from project_memory.model.records import Node
from project_memory.model.text import fold
from project_memory.recall import index
from project_memory.store import merges
from project_memory.store.questions import merging
from project_memory.store.sharing import SharedRecords
from project_memory.store.snapshot import Snapshot
from project_memory.writing.erasure import ERASED_KEY_PREFIX


def assign(snapshot: Snapshot, keys: Iterable[str]) -> None:
    """Decide anew which nodes hold each of these keys, and which get a suffix. The append-only triggers must be off."""
    shared = SharedRecords(snapshot.db)
    for key in sorted({fold(key) for key in keys}):
        nodes = merging.nodes_given_key(snapshot, key)
        merges.remove(snapshot.db, [node.id for node in nodes], merges.SUFFIXED)
        holders: list[Node] = []
        # Nodes that the team shares get the plain key before private ones, and older nodes before newer ones. If a
        # private node kept the key, the team's node would have a suffix in this copy and in no other.
        nodes.sort(key=lambda node: (not _is_shared(snapshot, node, shared), node.id))
        for node in nodes:
            holder = next((other for other in holders if _were_live_together(snapshot, node, other)), None)
            if holder:
                merges.add(snapshot.db, node.id, merges.SUFFIXED, other=holder.id)
            else:
                holders.append(node)
            _rename(snapshot, node, has_suffix=holder is not None)


def take_suffixed_keys(snapshot: Snapshot) -> set[str]:
    """Delete every SUFFIXED note, and return the plain keys that must therefore be assigned again."""
    ids = [note.record for note in merges.of_kind(snapshot.db, merges.SUFFIXED)]
    merges.remove(snapshot.db, ids, merges.SUFFIXED)
    return {merging.plain_key(snapshot, node) for node in snapshot.exact_nodes(ids)}


def _is_shared(snapshot: Snapshot, node: Node, shared: SharedRecords) -> bool:
    """Whether the team has the node, or a twin of it."""
    return any(id in shared for id in (node.id, *merges.twins_of(snapshot.db, node.id)))


def _were_live_together(snapshot: Snapshot, one: Node, other: Node) -> bool:
    """Whether there was a moment at which both nodes existed and neither was void.

    Moments are record ids. The two can become live together only when the later node is recorded, or when a void is
    taken back, so only those moments are tried.
    """
    # Each span is a `range` of moments. If the void still stands, the span's `stop` is beyond every record's id.
    void_spans = [*merging.voided_spans(snapshot.db, one.id), *merging.voided_spans(snapshot.db, other.id)]
    both_recorded = max(one.id, other.id)
    voids_taken_back = [span.stop for span in void_spans if both_recorded < span.stop <= snapshot.last_known_id]
    for moment in (both_recorded, *voids_taken_back):
        is_either_void = any(moment in span for span in void_spans)
        if not is_either_void:
            return True
    return False


def _rename(snapshot: Snapshot, node: Node, *, has_suffix: bool) -> None:
    """Give every version of a node its plain or its suffixed key, and index it again. Erased keys are left alone."""
    key = merging.plain_key(snapshot, node)
    if has_suffix:
        key += merging.suffix_for(snapshot.write_of(node.id).uid)
    for version in merging.versions_of(snapshot, node.id):
        if version.key != key and not version.key.startswith(ERASED_KEY_PREFIX):
            index.remove(snapshot, first=version.id, last=version.id)
            merging.set_key(snapshot.db, version.id, key)
            index.add(snapshot, first=version.id, last=version.id)
    snapshot.forget_keys()
