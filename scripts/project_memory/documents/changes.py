"""What differs between two versions of a document, block by block."""

from __future__ import annotations

from collections.abc import Sequence

from project_memory.documents.document import StoredBlock, revisions
from project_memory.documents.matching import in_order
from project_memory.model.records import Node
from project_memory.model.times import BEGINNING
from project_memory.store.snapshot import Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

KINDS = ("added", "edited", "moved", "removed")
_BEFORE_ALL = -1  # The index that stands for the start of the text.


def compare(old: Sequence[StoredBlock], new: Sequence[StoredBlock]) -> list[JsonObject]:
    """Return the changes in reading order, with each removal where its block stood.

    A block that was both edited and moved is one change, of the kind "edited", with `moved` set.
    """
    old_indexes = {block.id: index for index, block in enumerate(old)}
    # Maps an index in `new` to an index in `old`, for each block that is in both versions.
    pairs = {index: old_indexes[block.id] for index, block in enumerate(new) if block.id in old_indexes}
    unmoved = in_order(pairs)  # The indexes in `new` of the blocks that have kept their order.
    removals = _removals(old, pairs, unmoved)
    changes = list(removals.get(_BEFORE_ALL, []))
    for index, block in enumerate(new):
        before = old[pairs[index]].text if index in pairs else None
        has_moved = index in pairs and index not in unmoved
        if before != block.text or has_moved:
            follows = new[index - 1].key if index else None
            changes.append(_change(block, before=before, after=block.text, has_moved=has_moved, follows=follows))
        changes += removals.get(index, [])
    return changes


def _removals(old: Sequence[StoredBlock], pairs: dict[int, int], unmoved: set[int]) -> dict[int, list[JsonObject]]:
    """Return the removals, grouped by where they are to be listed.

    A removal is listed after the last unmoved block that came before it. Each group is under that block's new index.
    """
    unmoved_new_index_by_old = {pairs[index]: index for index in unmoved}
    surviving_old_indexes = set(pairs.values())
    removals: dict[int, list[JsonObject]] = {}
    last_unmoved = _BEFORE_ALL
    for old_index, block in enumerate(old):
        if old_index in unmoved_new_index_by_old:
            last_unmoved = unmoved_new_index_by_old[old_index]
        elif old_index not in surviving_old_indexes:
            removals.setdefault(last_unmoved, []).append(_change(block, before=block.text, after=None))
    return removals


def _change(
    block: StoredBlock, *, before: str | None, after: str | None, has_moved: bool = False, follows: str | None = None
) -> JsonObject:
    """Describe one change. `before` and `after` are texts. `follows` is the key of the preceding block."""
    if before is None:
        kind = "added"
    elif after is None:
        kind = "removed"
    elif before == after:
        kind = "moved"
    else:
        kind = "edited"
    return {
        "key": block.key,
        "type": block.type,
        "change": kind,
        "moved": has_moved,
        "before": before,
        "after": after,
        "follows": follows,
    }


def tally(changes: Sequence[JsonObject]) -> dict[str, int]:
    """Count the changes of each kind."""
    counts = dict.fromkeys(KINDS, 0)
    for change in changes:
        counts[change["change"]] += 1
    return counts


def summary(counts: dict[str, int]) -> str:
    """Word the counts from `tally`, as in "2 added, 1 moved"."""
    return ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)


def before_last_revision(snapshot: Snapshot, document: Node) -> Snapshot:
    """Return a snapshot in which the document is as it was before its last import."""
    *earlier, last = revisions(snapshot, document)
    if not earlier:
        return snapshot.at(BEGINNING)
    if earlier[-1].at == last.at:
        # The two revisions share a time, so only the order of their writes tells them apart.
        last_write = snapshot.write_of(last.root)
        return snapshot.at(last.at, last_known_id=last_write.id - 1)  # Sees only what was recorded before that write.
    return snapshot.at(last.at - 1)  # One microsecond earlier.
