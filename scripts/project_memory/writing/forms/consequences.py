"""Stores the records that must accompany a void in the middle of a series of amendments or handoffs.

Suppose that C replaced B, which had replaced A. Voiding B would bring A back beside C. These functions keep A out of
force.
"""

from __future__ import annotations

from project_memory.model.vocabulary import SUPERSEDES
from project_memory.store.questions.handoffs import supersessions_voided_by
from project_memory.store.questions.stored_links import links_between, replaced_links_still_live
from project_memory.writing.origin import Origin
from project_memory.writing.stages import Stages


def follow_void(stages: Stages, void_id: int, origin: Origin) -> None:
    _keep_links_replaced(stages, void_id, origin)
    _join_handoffs(stages, void_id, origin)


def _keep_links_replaced(stages: Stages, void_id: int, origin: Origin) -> None:
    """Void each link that the void has brought back, if a later amendment replaced the links of its predicate.

    Suppose that an event linked to `a`, was amended to link to `b`, and then to `c`. Voiding the first amendment brings
    back the link to `a`. That link is voided again here, and the new void is stored as part of the second amendment.
    """
    appender = stages.appender
    for link_id, amendment_id in replaced_links_still_live(stages.batch.read(), void_id):
        new_void_id = appender.add_correction("void", target=link_id, amendment=amendment_id, origin=origin)
        appender.settle(new_void_id)  # Makes the new void take effect.


def _join_handoffs(stages: Stages, void_id: int, origin: Origin) -> None:
    """Close the gap that a voided handoff leaves: if C superseded B, which superseded A, make C supersede A."""
    snapshot = stages.batch.read()
    # The `supersedes` links that were voided along with the handoff. When B is voided, this is {C: [B], B: [A]}.
    superseded_ids: dict[int, list[int]] = {}
    for link in supersessions_voided_by(snapshot, void_id):
        superseded_ids.setdefault(link.event, []).append(link.target)

    def is_live(handoff: int) -> bool:
        latest_version = snapshot.node(handoff)
        return snapshot.is_live(latest_version.id)

    for later, targets in superseded_ids.items():
        if not is_live(later):
            continue
        # Walk back through the voided handoffs, and link to each live one that the walk reaches.
        to_visit = [target for target in targets if not is_live(target)]
        visited = set()
        while to_visit:
            earlier = to_visit.pop()
            if earlier in visited:
                continue
            visited.add(earlier)
            if not is_live(earlier):
                to_visit += superseded_ids.get(earlier, [])
            elif not links_between(snapshot, later, SUPERSEDES, earlier):
                stages.appender.add_link(
                    event=later, predicate=SUPERSEDES, target=earlier, amendment=None, origin=origin
                )
    stages.appender.flush()
