"""Finds the entries that a newer one of the same type nearly repeats."""

from __future__ import annotations

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from itertools import chain

from project_memory.learning.lessons.likeness import likeness, subject_words
from project_memory.model.records import Node
from project_memory.model.text import words
from project_memory.recall.english import stem
from project_memory.review.findings import Finding, Survey
from project_memory.store.questions.lessons import scopes_of

_LEAST_LIKENESS = 0.8
_MOST_COMPARED = 50  # How many entries the index in `duplicates` keeps under one word.
_LONGEST_TEXT = 1000  # Only this many characters of a text are compared.
_CODE_SPAN = r"`([^`]+)`"


def duplicates(survey: Survey) -> Iterator[Finding]:
    """Yield each entry that a newer one nearly repeats.

    Comparing every pair would be slow. So the entries are read newest first, and indexed by their rarest words, and
    each is compared only with the newer ones that the index has under its own rarest words.
    """
    entries = {entry.id: entry for entry in survey.lasting_entries}
    # A text's "subjects" are the stems of its words, without stop words such as "the".
    words_of = {id: subject_words(entry.text) for id, entry in entries.items()}
    frequency = Counter(chain.from_iterable(words_of.values()))
    rarest_first = sorted(frequency, key=lambda word: (frequency[word], word))
    rank_of = {word: rank for rank, word in enumerate(rarest_first)}
    # Maps (a type, a rare word) to the ids of the entries read so far that have both. Only the last few ids are kept.
    index: dict[tuple[int, str], deque[int]] = defaultdict(lambda: deque(maxlen=_MOST_COMPARED))
    for id, entry in entries.items():
        subjects = words_of[id]
        ids_per_word = [index[entry.type, word] for word in _rarest(subjects, rank_of)]
        candidates = _candidates(ids_per_word, has_one_word=len(subjects) <= 1)
        alike_ids = {other for other in candidates if likeness(subjects, words_of[other]) >= _LEAST_LIKENESS}
        if alike_ids:
            in_order = dict.fromkeys(chain.from_iterable(ids_per_word))  # Those that share the rarest word come first.
            for other in in_order:
                if other in alike_ids and not _concern_different_things(survey, entry, entries[other]):
                    yield Finding.of(entry, f"nearly the same as the newer {entries[other].key}")
                    break
        for ids in ids_per_word:  # Add this entry to the index.
            ids.append(id)


def _candidates(ids_per_word: list[deque[int]], *, has_one_word: bool) -> set[int]:
    """Return the ids that are listed under two of the rare words. For a text of one word, one is enough."""
    sharing_one: set[int] = set()
    sharing_two: set[int] = set()
    for ids in ids_per_word:
        sharing_two |= sharing_one.intersection(ids)
        sharing_one.update(ids)
    return sharing_one if has_one_word else sharing_two


def _concern_different_things(survey: Survey, one: Node, other: Node) -> bool:
    """Whether two similar entries are about different things, such as `ruff format` and `ruff check`."""
    if _swaps_a_word(one.text, other.text):
        return True
    code = set(re.findall(_CODE_SPAN, one.text))
    other_code = set(re.findall(_CODE_SPAN, other.text))
    if code - other_code and other_code - code:  # Each has a code span that the other lacks.
        return True
    scopes = scopes_of(survey.snapshot, one)
    other_scopes = scopes_of(survey.snapshot, other)
    return any(scopes[name] != other_scopes[name] for name in scopes.keys() & other_scopes.keys())


def _swaps_a_word(one: str, other: str) -> bool:
    """Whether the texts put different words after the same word, like "use tabs" and "use spaces".

    Only words that the other text lacks count as different. They are compared by stems, so "test" equals "tests".
    """
    subjects = subject_words(one)
    other_subjects = subject_words(other)
    words_before_differences = _words_before(one, subjects - other_subjects)
    words_before_other_differences = _words_before(other, other_subjects - subjects)
    return bool(words_before_differences & words_before_other_differences)


def _words_before(text: str, subjects: frozenset[str]) -> set[str]:
    """Return each word of the text that comes just before one of `subjects`. The text's start counts as ""."""
    if not subjects:
        return set()
    all_words = words(text[:_LONGEST_TEXT])
    return {before for before, word in zip(["", *all_words], all_words) if stem(word) in subjects}


def _rarest(subjects: frozenset[str], rank_of: dict[str, int]) -> list[str]:
    """Return enough of a text's rarest words that any near-duplicate shares two of them, rarest first.

    Likeness is twice the shared words, divided by the words of both texts. So a text of 9 words reaches 0.8 with a text
    that has only 6 of them: 12 / 15. At worst, then, a third of its words are not shared. Take two more than that
    third, here 5, and at least two of them must be shared.
    """
    most_unshared = len(subjects) // 3
    return sorted(subjects, key=rank_of.__getitem__)[: most_unshared + 2]
