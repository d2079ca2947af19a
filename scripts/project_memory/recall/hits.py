"""Turns ranked candidates into hits: what was superseded gives way to its successor, and what has ended ranks lower."""

from __future__ import annotations

from project_memory.model.records import Node
from project_memory.model.vocabulary import RESOLVES, SUPERSEDES
from project_memory.recall.ranking import Candidate
from project_memory.store.snapshot import Snapshot

_ENDED_WEIGHT = 0.7  # What is closed or retired is still worth finding, but after what is in force.
_MOST_ANSWERS = 3


class Hit:
    """One result of a search.

    `candidate` is what matched. `node` is the record to show: the candidate's own, or the one that has
    superseded it. `status` is that of `node`.
    """

    def __init__(self, candidate: Candidate, node: Node, status: str) -> None:
        self.candidate = candidate
        self.node = node
        self.status = status
        self.score = candidate.score
        # The node's facts that matched, and whether each is in force. A successor did not match, so it has none.
        self.facts = candidate.facts if node is candidate.node else []
        self.answers: list[Node] = []  # The entries that resolved `node`, if it is resolved.


def current_hits(snapshot: Snapshot, candidates: list[Candidate], limit: int, *, history: bool = False) -> list[Hit]:
    """The best hits. Unless `history` is asked for, a superseded record gives way to what replaced it."""
    hits: dict[int, Hit] = {}
    successors = _Successors(snapshot)
    for candidate in sorted(candidates, key=_best_then_newest):
        # Having `limit` hits is not enough to stop. A hit that has ended gets a lower score than its candidate had, so
        # a later candidate may still beat it. Stop only once `limit` hits score at least as high as this candidate.
        hits_as_good = [hit for hit in hits.values() if hit.score >= candidate.score]
        if len(hits_as_good) >= limit:
            break
        node = candidate.node if history else successors.latest(candidate.node)
        if node is None or node.id in hits:
            continue
        hit = Hit(candidate, node, snapshot.status_of(node))
        if hit.status == "erased":
            continue
        if hit.status == "resolved":
            hit.answers = _answers_in_force(snapshot, node)
        elif hit.status != "current":
            hit.score *= _ENDED_WEIGHT
        hits[node.id] = hit
    return sorted(hits.values(), key=lambda hit: hit.score, reverse=True)[:limit]


def _best_then_newest(candidate: Candidate) -> tuple[float, int, int]:
    return -candidate.score, -candidate.node.at, -candidate.node.id


class _Successors:
    """Follows chains of supersession. Many candidates may lie on one chain, so each step is taken only once."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._latest_by_id: dict[int, Node | None] = {}

    def latest(self, first: Node) -> Node | None:
        """Return the last node in the chain of those that supersede `first`, or `first` itself if none does.

        Return None if the chain breaks off or runs in a circle.
        """
        visited_ids: set[int] = set()
        node: Node | None = first
        while node and node.id not in self._latest_by_id and self.snapshot.status_of(node) == "superseded":
            visited_ids.add(node.id)
            replacements = self.snapshot.events_linking(node.root, SUPERSEDES)
            node = next((other for other in replacements if other.id not in visited_ids), None)
        if node and node.id in self._latest_by_id:  # An earlier call followed the rest of the chain.
            node = self._latest_by_id[node.id]
        self._latest_by_id.update(dict.fromkeys(visited_ids, node))
        return node


def _answers_in_force(snapshot: Snapshot, question: Node) -> list[Node]:
    """Return the entries that resolve a question, or their successors.

    An answer that is itself resolved is left out. Otherwise two entries that resolve each other would make this
    function and `current_hits` call each other forever.
    """
    answers = snapshot.events_linking(question.root, RESOLVES, _MOST_ANSWERS)
    unresolved = [Candidate(answer) for answer in answers if snapshot.status_of(answer) != "resolved"]
    return [hit.node for hit in current_hits(snapshot, unresolved, _MOST_ANSWERS)]
