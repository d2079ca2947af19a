"""Works out which old block each new one is, in time close to linear in the length of the two texts."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Iterator, Sequence

from project_memory.documents.blocks import PARAGRAPH, SECTION, Block
from project_memory.model.text import words

_COMMON = 8  # A word or a pair of words in more changed blocks than this tells none of them apart.
_CANDIDATES = 4
_ALIKE = 0.4  # The share of their words that two blocks have in common if one is an edit of the other.
_ALIKE_ELSEWHERE = 0.6  # The same, if it has also moved.
_CONTAINED = 0.8  # The same, of the shorter one's words, for a split or a merge.


def match(old: Sequence[Block], new: Sequence[Block]) -> dict[int, int]:
    """For each place in the new text that continues an old block, that block's place."""
    pairing = _Pairing(old, new)
    pairing.unique()
    pairing.neighbours()
    pairing.repeated()
    pairing.similar()
    pairing.rewritten()
    return pairing.pairs


def in_order(pairs: dict[int, int]) -> set[int]:
    """The most new places whose blocks have kept their order. The others have moved."""
    tails: list[int] = []  # For each length of run, the lowest old place that ends one.
    ends: list[int] = []
    before: dict[int, int] = {}
    for place in sorted(pairs):
        length = bisect_left(tails, pairs[place])
        before[place] = ends[length - 1] if length else -1
        tails[length : length + 1], ends[length : length + 1] = [pairs[place]], [place]
    kept, place = set(), ends[-1] if ends else -1
    while place >= 0:
        kept.add(place)
        place = before[place]
    return kept


class _Pairing:
    def __init__(self, old: Sequence[Block], new: Sequence[Block]) -> None:
        self.old = [(block.type, block.text) for block in old]
        self.new = [(block.type, block.text) for block in new]
        self.pairs: dict[int, int] = {}
        self.free = set(range(len(old)))

    def _pair(self, place: int, was: int) -> None:
        self.pairs[place] = was
        self.free.remove(was)

    def unique(self) -> None:
        in_old, in_new = Counter(self.old), Counter(self.new)
        places = {content: was for was, content in enumerate(self.old)}
        for place, content in enumerate(self.new):
            if in_old[content] == in_new[content] == 1:
                self._pair(place, places[content])

    def neighbours(self) -> None:
        """A text that occurs several times, such as a scene break, goes with the block before it, or else after it."""
        size, contents = len(self.new), set(self.new)
        for step, places, edge in ((1, range(size), 0), (-1, range(size - 1, -1, -1), len(self.old) - 1)):
            was = edge
            for place in places:
                if place not in self.pairs and was in self.free and self.old[was] == self.new[place]:
                    self._pair(place, was)
                if place in self.pairs:
                    was = self.pairs[place] + step
                elif was in self.free and self.old[was] not in contents:
                    was += step  # One is gone and one is new: most likely an edit.

    def repeated(self) -> None:
        waiting: dict[tuple[str, str], deque[int]] = {}
        for was in sorted(self.free):
            waiting.setdefault(self.old[was], deque()).append(was)
        for place, content in enumerate(self.new):
            if place not in self.pairs and (same := waiting.get(content)):
                self._pair(place, same.popleft())

    def _gaps(self) -> Iterator[tuple[list[int], list[int]]]:
        """The unpaired places, new and old, between each two blocks that have kept their order."""
        kept = [(place, self.pairs[place]) for place in sorted(in_order(self.pairs))]
        for (left, old_left), (right, old_right) in zip([(-1, -1), *kept], [*kept, (len(self.new), len(self.old))]):
            places = [place for place in range(left + 1, right) if place not in self.pairs]
            if places:
                yield places, [was for was in range(old_left + 1, old_right) if was in self.free]

    def similar(self) -> None:
        """Each block is compared with the few that share its rarest phrases, and the closest pairs are made first."""
        olds = {was: words(self.old[was][1]) for was in sorted(self.free)}
        index: dict[str, list[int]] = {}
        for was, held in olds.items():
            for phrase in _phrases(held):
                index.setdefault(phrase, []).append(was)
        scored = []
        for places, gone in self._gaps() if olds else ():
            near = set(gone)
            for place in places:
                held = words(self.new[place][1])
                bag = Counter(held)
                for was in _candidates(held, index):
                    score = _likeness(Counter(olds[was]), bag, _ALIKE if was in near else _ALIKE_ELSEWHERE)
                    if score and self.old[was][0] == self.new[place][0]:
                        scored.append((-score, was not in near, abs(place - was), place, was))
        for *_, place, was in sorted(scored):
            if place not in self.pairs and was in self.free:
                self._pair(place, was)

    def rewritten(self) -> None:
        """As many new blocks of a type as have gone from between the same two neighbours are those blocks, reworded."""
        for places, gone in self._gaps():
            for type in (SECTION, PARAGRAPH):
                come = [place for place in places if self.new[place][0] == type]
                went = [was for was in gone if self.old[was][0] == type]
                for place, was in zip(come, went) if len(come) == len(went) else ():
                    self._pair(place, was)


def _candidates(held: list[str], index: dict[str, list[int]]) -> list[int]:
    sharing = (index.get(phrase, ()) for phrase in _phrases(held))
    votes = Counter(was for found in sharing if len(found) <= _COMMON for was in found)
    return [was for was, _ in votes.most_common(_CANDIDATES)]


def _phrases(held: list[str]) -> dict[str, None]:
    return dict.fromkeys([*held, *map(" ".join, zip(held, held[1:]))])


def _likeness(one: Counter[str], other: Counter[str], least: float) -> float:
    """From 0, for too little in common, to 1."""
    smaller, larger = sorted((one, other), key=len)
    shared = sum(min(count, larger[word]) for word, count in smaller.items())
    sizes = sum(one.values()), sum(other.values())
    score = 2 * shared / sum(sizes)
    return score if score >= least or (shared >= 4 and shared >= _CONTAINED * min(sizes)) else 0
