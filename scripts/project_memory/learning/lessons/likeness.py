"""How alike two short texts are, by the words that carry their meaning."""

from __future__ import annotations

from functools import lru_cache

from project_memory.model.text import words
from project_memory.recall.english import STOP_WORDS, stem

NEAR_LIKENESS = 0.6  # Two lessons that are at least this alike probably say the same thing.
_LONGEST_TEXT = 1000
_cached_stem = lru_cache(maxsize=100_000)(stem)


def subject_words(text: str) -> frozenset[str]:
    """Return the stems of a text's words, without stop words such as "the"."""
    return frozenset(map(_cached_stem, set(words(text[:_LONGEST_TEXT])) - STOP_WORDS))


def likeness(one: frozenset[str], other: frozenset[str]) -> float:
    """The Dice coefficient: 0 if no word is shared, and 1 if all are."""
    if not one and not other:
        return 0.0
    return 2 * len(one & other) / (len(one) + len(other))
