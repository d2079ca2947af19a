"""Works out which old block each new one continues, in time close to linear in the length of the two texts.

A block is a heading or a paragraph. Equal blocks are paired first, then similar ones, and last those that only stand in
the same place. Blocks are known by their index: `new` is an index in the new text, and `old` is one in the old text.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, deque, namedtuple
from collections.abc import Iterable, Iterator, Sequence

from project_memory.documents.blocks import PARAGRAPH, SECTION, Block
from project_memory.model.text import words

_MOST_BLOCKS_WITH_RARE_PHRASE = 8  # A phrase that more blocks have does not help to tell them apart.
_MOST_CANDIDATES = 4  # How many old blocks each new one is compared with.
_LIKENESS_OF_EDIT = 0.4  # A block is an edit of another if they have this share of their words in common.
_LIKENESS_OF_MOVED_EDIT = 0.6  # The share that is needed if the block has also moved.
_SHARE_FOR_SPLIT_OR_MERGE = 0.8  # A block was split or merged if the longer has this share of the shorter's words.
_FEWEST_WORDS_FOR_SPLIT_OR_MERGE = 4  # Fewer words in common may be chance.

_Content = namedtuple("_Content", ["type", "text"])
# The space between two paired blocks that have not moved, with the indexes of its unpaired new and old blocks.
_Gap = namedtuple("_Gap", ["added", "removed"])
# A possible pair. Sorting puts the most alike first. In a tie, a block that has not moved wins, and then the nearest.
_Proposal = namedtuple("_Proposal", ["negated_likeness", "has_moved", "distance", "new", "old"])


def match(old_blocks: Sequence[Block], new_blocks: Sequence[Block]) -> dict[int, int]:
    """Map the index of each new block that continues an old one to that block's index."""
    pairing = _Pairing(old_blocks, new_blocks)
    pairing.pair_unique()
    pairing.pair_neighbours()
    pairing.pair_repeated()
    pairing.pair_similar()
    pairing.pair_rewritten()
    return pairing.pairs


def in_order(pairs: dict[int, int]) -> set[int]:
    """Return the largest set of new indexes whose blocks have kept their order. The others count as moved.

    `pairs` maps new indexes to old ones. This is the longest increasing subsequence of the old indexes, found by
    patience sorting.
    """
    # `old_ends[n]` is the lowest old index at which a subsequence of n + 1 blocks ends. `new_ends[n]` is the new index
    # of the same block.
    old_ends: list[int] = []
    new_ends: list[int] = []
    predecessors: dict[int, int | None] = {}  # For each new index, the one before it in its subsequence.
    for new, old in sorted(pairs.items()):
        length = bisect_left(old_ends, old)  # The length of the longest subsequence that this block can extend.
        predecessors[new] = new_ends[length - 1] if length else None
        if length == len(old_ends):
            old_ends.append(old)
            new_ends.append(new)
        else:
            old_ends[length] = old
            new_ends[length] = new
    # Walk back from the end of the longest subsequence.
    unmoved = set()
    current = new_ends[-1] if new_ends else None
    while current is not None:
        unmoved.add(current)
        current = predecessors[current]
    return unmoved


class _Pairing:
    """The pairs found so far. Each `pair_` method pairs some of the blocks that the earlier ones left unpaired."""

    def __init__(self, old_blocks: Sequence[Block], new_blocks: Sequence[Block]) -> None:
        self.old_blocks = [_Content(block.type, block.text) for block in old_blocks]
        self.new_blocks = [_Content(block.type, block.text) for block in new_blocks]
        self.pairs: dict[int, int] = {}  # The old index, by new index.
        self.unpaired_old = set(range(len(old_blocks)))

    def pair_unique(self) -> None:
        """Pair the blocks that occur exactly once in each text."""
        old_counts = Counter(self.old_blocks)
        new_counts = Counter(self.new_blocks)
        old_indexes = {content: old for old, content in enumerate(self.old_blocks)}
        for new, content in enumerate(self.new_blocks):
            if old_counts[content] == new_counts[content] == 1:
                self._pair(new, old_indexes[content])

    def pair_neighbours(self) -> None:
        """Pair a block that occurs several times, such as a scene break, by its place next to a paired block."""
        indexes = range(len(self.new_blocks))
        self._walk_both_texts(indexes, old=0, direction=1)
        self._walk_both_texts(reversed(indexes), old=len(self.old_blocks) - 1, direction=-1)

    def _walk_both_texts(self, new_indexes: Iterable[int], *, old: int, direction: int) -> None:
        """Step through both texts side by side, from the index `old`, and pair the equal blocks that meet.

        `direction` is 1 for forwards and -1 for backwards. After a paired new block, the walk in the old text goes on
        from that block's partner.
        """
        new_contents = set(self.new_blocks)
        for new in new_indexes:
            if self._can_pair(new, old) and self.old_blocks[old] == self.new_blocks[new]:
                self._pair(new, old)
            if new in self.pairs:
                old = self.pairs[new] + direction
            elif old in self.unpaired_old and self.old_blocks[old] not in new_contents:
                old += direction  # The new block is probably an edit of this old one, so step past the old one too.

    def pair_repeated(self) -> None:
        """Pair the remaining equal blocks in reading order."""
        unpaired_by_content: dict[_Content, deque[int]] = {}
        for old in sorted(self.unpaired_old):
            unpaired_by_content.setdefault(self.old_blocks[old], deque()).append(old)
        for new, content in enumerate(self.new_blocks):
            if new not in self.pairs and unpaired_by_content.get(content):
                self._pair(new, unpaired_by_content[content].popleft())

    def pair_similar(self) -> None:
        """Pair blocks that share many words, the closest pairs first."""
        if not self.unpaired_old:
            return
        for proposal in sorted(self._proposals()):
            if self._can_pair(proposal.new, proposal.old):
                self._pair(proposal.new, proposal.old)

    def _proposals(self) -> Iterator[_Proposal]:
        """Yield possible pairs, by comparing each unpaired new block with a few old ones that share rare phrases."""
        old_words = {old: words(self.old_blocks[old].text) for old in sorted(self.unpaired_old)}
        blocks_by_phrase: dict[str, list[int]] = {}
        for old, block_words in old_words.items():
            for phrase in _phrases(block_words):
                blocks_by_phrase.setdefault(phrase, []).append(old)
        for gap in self._gaps():
            removed_here = set(gap.removed)
            for new in gap.added:
                new_words = words(self.new_blocks[new].text)
                word_counts = Counter(new_words)
                for old in _candidates(new_words, blocks_by_phrase):
                    has_moved = old not in removed_here
                    threshold = _LIKENESS_OF_MOVED_EDIT if has_moved else _LIKENESS_OF_EDIT
                    likeness = _likeness(Counter(old_words[old]), word_counts, threshold)
                    if likeness and self.old_blocks[old].type == self.new_blocks[new].type:
                        yield _Proposal(-likeness, has_moved, abs(new - old), new, old)

    def pair_rewritten(self) -> None:
        """Where a gap has gained as many blocks of a type as it has lost, take them as the same blocks, reworded."""
        for gap in self._gaps():
            for type in (SECTION, PARAGRAPH):
                added = [new for new in gap.added if self.new_blocks[new].type == type]
                removed = [old for old in gap.removed if self.old_blocks[old].type == type]
                if len(added) == len(removed):
                    for new, old in zip(added, removed):
                        self._pair(new, old)

    def _gaps(self) -> Iterator[_Gap]:
        """Yield the gaps that have unpaired new blocks."""
        boundaries = [(new, self.pairs[new]) for new in sorted(in_order(self.pairs))]
        boundaries.append((len(self.new_blocks), len(self.old_blocks)))  # The last gap ends where the texts do.
        new_start = old_start = 0
        for new_end, old_end in boundaries:
            added = [new for new in range(new_start, new_end) if new not in self.pairs]
            if added:
                yield _Gap(added, [old for old in range(old_start, old_end) if old in self.unpaired_old])
            new_start = new_end + 1
            old_start = old_end + 1

    def _can_pair(self, new: int, old: int) -> bool:
        return new not in self.pairs and old in self.unpaired_old

    def _pair(self, new: int, old: int) -> None:
        self.pairs[new] = old
        self.unpaired_old.remove(old)


def _candidates(block_words: list[str], blocks_by_phrase: dict[str, list[int]]) -> list[int]:
    """Return the indexes of the old blocks that share the most rare phrases with these words."""
    votes: list[int] = []  # An old block's index, once for each rare phrase that it shares.
    for phrase in _phrases(block_words):
        blocks = blocks_by_phrase.get(phrase, ())
        if len(blocks) <= _MOST_BLOCKS_WITH_RARE_PHRASE:
            votes += blocks
    return [old for old, _ in Counter(votes).most_common(_MOST_CANDIDATES)]


def _phrases(block_words: list[str]) -> list[str]:
    """Return each distinct word, and each distinct pair of adjacent words."""
    word_pairs = [f"{first} {second}" for first, second in zip(block_words, block_words[1:])]
    return list(dict.fromkeys(block_words + word_pairs))


def _likeness(one: Counter[str], other: Counter[str], threshold: float) -> float:
    """Return the share of their words that two blocks have in common, given each one's word counts.

    Return 0 if the share is below `threshold`, unless one block is mostly inside the other, as after a split or merge.
    """
    smaller, larger = sorted((one, other), key=len)  # It is faster to loop over the smaller.
    shared = sum(min(count, larger[word]) for word, count in smaller.items())
    sizes = [sum(one.values()), sum(other.values())]
    share = 2 * shared / sum(sizes)
    is_split_or_merge = shared >= _FEWEST_WORDS_FOR_SPLIT_OR_MERGE and shared >= _SHARE_FOR_SPLIT_OR_MERGE * min(sizes)
    return share if share >= threshold or is_split_or_merge else 0
