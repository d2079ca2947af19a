"""The brief's one line on how many records wait for a person in `review`."""

from __future__ import annotations

from project_memory.brief.inventory import Inventory
from project_memory.model.records import Node
from project_memory.model.text import counted
from project_memory.review.tally import Tally


def waiting_lines(inventory: Inventory, tally: Tally) -> list[str]:
    """The line, or no line if nothing waits.

    `tally` is a cache of the ids that wait: `tally.stale` has the stale entries, and `tally.others` has the rest.

    A small memory renews the cache if it is out of date. In a large memory that would be slow, so the count is an
    estimate: the old tally, corrected for the entries that the brief has read into `inventory`.
    """
    if not tally.is_current and tally.is_quick_to_renew:
        tally.renew(inventory.snapshot)

    entry_types = list(inventory.entries)  # `entries` maps each type to the entries of it that were read.
    entries_read = inventory.of(*entry_types)
    # Code can change without any write to the memory, so the entries that were read are judged afresh for staleness.
    waiting_ids = tally.stale - {entry.id for entry in entries_read}
    waiting_ids |= {entry.id for entry in entries_read if _is_stale(inventory, entry)}
    waiting_ids |= tally.others
    if not tally.is_current:  # Add what the old tally may lack.
        # A lesson that is not offered to agents is unproven, held back or failing, and so waits for a person.
        waiting_ids |= {id for id, trust in inventory.trusts.items() if not trust.is_offered}
        waiting_ids |= {entry.id for entry in entries_read if _is_still_unverified(inventory, entry)}
    if not waiting_ids:
        return []
    about = "" if tally.is_current else "about "
    return [f"Waiting in review: {about}{counted(len(waiting_ids), 'record')}; see: review"]


def _is_stale(inventory: Inventory, entry: Node) -> bool:
    """Whether the code that the entry cites has changed or is gone."""
    source = inventory.source
    if not source.checker.report(entry).doubts:
        return False
    # An entry from an unmerged branch cites that branch's code, so a difference in this checkout proves nothing.
    return not source.branches.unmerged_branch_of(inventory.snapshot, entry)


def _is_still_unverified(inventory: Inventory, entry: Node) -> bool:
    """Whether the entry was recorded with an unverified quote, and no person has confirmed it since."""
    was_recorded_unverified = entry.evidence == "unverified"  # `snapshot.evidence` also counts later confirmations.
    return was_recorded_unverified and inventory.snapshot.evidence(entry) == "unverified"
