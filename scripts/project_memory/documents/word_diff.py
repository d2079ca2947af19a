"""Shows how the words of two texts differ."""

from __future__ import annotations

import re

_CJK = r"\u3000-\u9fff"  # Chinese and Japanese put no space between words, so each character counts as a word.
_WORD = rf"[{_CJK}]|[^\s{_CJK}]+"  # One such character, or a run of other characters without white space.
_SPACE_INSIDE_CJK = rf"(?<=[{_CJK}]) (?=[{_CJK}])"  # Joining words adds these spaces, which are taken out again.
_CONTEXT = 5  # How many unchanged words are shown on each side of a change.
_MOST_WORDS = 1000  # Comparing words takes quadratic time, so a longer passage is shown as replaced whole.
_OMITTED = "…"


def word_diff(before: str, after: str) -> str:
    """Return the words that differ, as [-removed-] and {+added+}, with a few unchanged ones on each side."""
    old = re.findall(_WORD, before)
    new = re.findall(_WORD, after)
    if old == new:
        return "(only white space)"
    # Only the middle is compared, without the words that both texts start and end with.
    start = _common_prefix_length(old, new)
    old_rest_reversed = list(reversed(old[start:]))
    new_rest_reversed = list(reversed(new[start:]))
    suffix_length = _common_prefix_length(old_rest_reversed, new_rest_reversed)
    old_end = len(old) - suffix_length
    new_end = len(new) - suffix_length
    pieces = [
        *_last_few(old[:start]),
        *_differences(old[start:old_end], new[start:new_end]),
        *_first_few(old[old_end:]),
    ]
    return re.sub(_SPACE_INSIDE_CJK, "", " ".join(pieces))


def _differences(old: list[str], new: list[str]) -> list[str]:
    from difflib import SequenceMatcher  # Slow to load, and only a diff needs it.

    if max(len(old), len(new)) > _MOST_WORDS:
        return _replacement(old, new)
    pieces = []
    matcher = SequenceMatcher(a=old, b=new, autojunk=False)  # `autojunk` would ignore the commonest words.
    for operation, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if operation == "equal":
            pieces += _both_ends(old[old_start:old_end])
        else:
            pieces += _replacement(old[old_start:old_end], new[new_start:new_end])
    return pieces


def _replacement(removed: list[str], added: list[str]) -> list[str]:
    pieces = []
    if removed:
        pieces.append("[-" + " ".join(removed) + "-]")
    if added:
        pieces.append("{+" + " ".join(added) + "+}")
    return pieces


def _first_few(words: list[str]) -> list[str]:
    return words if len(words) <= _CONTEXT else [*words[:_CONTEXT], _OMITTED]


def _last_few(words: list[str]) -> list[str]:
    return words if len(words) <= _CONTEXT else [_OMITTED, *words[-_CONTEXT:]]


def _both_ends(words: list[str]) -> list[str]:
    """Return the first and last few words, with a mark for those in between, unless that would be no shorter."""
    shortened = [*words[:_CONTEXT], _OMITTED, *words[-_CONTEXT:]]
    return shortened if len(shortened) < len(words) else words


def _common_prefix_length(one: list[str], other: list[str]) -> int:
    for index, (word, other_word) in enumerate(zip(one, other)):
        if word != other_word:
            return index
    return min(len(one), len(other))
