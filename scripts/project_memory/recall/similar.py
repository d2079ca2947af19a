"""Finds the entries that a new one may repeat or reverse."""

from __future__ import annotations

from project_memory.model.records import Node
from project_memory.model.vocabulary import ABOUT, PERSON_ONLY_TYPES
from project_memory.recall import tokens
from project_memory.recall.english import COMMON_WORDS, EVERYDAY_WORDS, STOP_WORDS, stem
from project_memory.recall.fillers import fillers_of, language_of
from project_memory.recall.names import has_generated_key
from project_memory.recall.postings import Postings
from project_memory.recall.terms import Lexicon, query_terms, weigh
from project_memory.store.questions.search import SearchFilters, events_about, keywords_of
from project_memory.store.snapshot import Snapshot

_READ_CHARACTERS = 1000  # Only this much of a text is compared.
_ROWS_READ = 1500  # About how many rows of the search index are read to find candidates.
_MOST_COMPARED = 12  # How many of the best candidates are compared.
_MOST_RETURNED = 3
_SHARE_OF_WORDS = 0.5  # Two texts are nearly the same if they have this share of their words in common.

_ENOUGH_OVERLAP = 1  # Two entries with this much overlap are on the same topic.
# What a shared rare word adds to the overlap, by where the two entries have it.
_IN_BOTH_KEYS = 1.3
_IN_ONE_KEY = 0.75
_IN_CUES = 0.45  # In the cues of either entry.
_IN_BOTH_TEXTS = 0.3
_ABOUT_THE_SAME = 0.75  # Added once, if both have an `about` link to the same record.


def similar_entries(snapshot: Snapshot, text: str, excluded_roots: set[int]) -> list[Node]:
    """Entries in force that say nearly the same as a text, or the opposite in nearly the same words."""
    others = _entries_sharing_words(snapshot, Lexicon(snapshot, tiers=["entries"]), text)
    return _in_force(snapshot, [other for other in others if _has_the_same_words(text, other.text)], excluded_roots)


def entries_it_may_reverse(snapshot: Snapshot, entry: Node) -> list[Node]:
    """Return the entries in force that a new one may reverse.

    Those are the entries in nearly the same words. For a rule (a decision, convention or preference), they also include
    the other rules on its topic. "Use pnpm" shares no word with "Install with npm", but their keys or cues may name the
    same topic.
    """
    lexicon = Lexicon(snapshot, tiers=["entries"])
    topic = _Topic(snapshot, entry)
    others = _entries_sharing_words(snapshot, lexicon, f"{topic.name} {topic.keywords} {entry.text}")
    found = [other for other in others if _has_the_same_words(entry.text, other.text)]
    if _is_a_rule(snapshot, entry):
        others += map(snapshot.node, events_about(snapshot, topic.about_ids, _MOST_COMPARED))
        rules = [other for other in others if _is_a_rule(snapshot, other)]
        overlaps = {other: topic.overlap(_Topic(snapshot, other), lexicon) for other in rules}
        on_same_topic = [other for other in rules if overlaps[other] >= _ENOUGH_OVERLAP]
        found += sorted(on_same_topic, key=lambda other: overlaps[other], reverse=True)
    already_linked = {link.target for link in snapshot.links_from(entry.root)}
    return _in_force(snapshot, found, excluded_roots={entry.root, *already_linked})


class _Topic:
    """What an entry is about, judged by its `about` links and by the stems of its words.

    The words come from its key, its cues (the attribute `keywords`) and its text.
    """

    def __init__(self, snapshot: Snapshot, entry: Node) -> None:
        _, _, name = entry.key.partition(":")
        is_key_generated = has_generated_key(entry, snapshot.terms[entry.type])  # Such a key only repeats the text.
        self.name = "" if is_key_generated else name
        self.keywords = keywords_of(snapshot, entry)[:_READ_CHARACTERS]
        self.about_ids = {link.target for link in snapshot.links_from(entry.root, ABOUT)}
        self.key_stems = _topic_stems(self.name)
        self.cue_stems = _topic_stems(self.keywords)
        self.all_stems = self.key_stems | self.cue_stems | _topic_stems(entry.text)

    def overlap(self, other: _Topic, lexicon: Lexicon) -> float:
        """Score what two topics share. A word counts for more if it is rare, and if it is in a key or a cue."""
        shared = self.all_stems & other.all_stems
        lexicon.load(shared)
        total = sum(self._worth(word, other) * lexicon.scaled_rarity(lexicon.count(word)) for word in shared)
        if self.about_ids & other.about_ids:
            total += _ABOUT_THE_SAME
        return total

    def _worth(self, word: str, other: _Topic) -> float:
        if word in self.key_stems and word in other.key_stems:
            return _IN_BOTH_KEYS
        if word in self.key_stems or word in other.key_stems:
            return _IN_ONE_KEY
        if word in self.cue_stems or word in other.cue_stems:
            return _IN_CUES
        return _IN_BOTH_TEXTS


def _is_a_rule(snapshot: Snapshot, entry: Node) -> bool:
    """Whether the entry is a decision, convention or preference."""
    return snapshot.terms[entry.type] in PERSON_ONLY_TYPES


def _entries_sharing_words(snapshot: Snapshot, lexicon: Lexicon, text: str) -> list[Node]:
    """Return the entries that the search index matches best with the text's words, whether in force or not."""
    postings = Postings(snapshot, lexicon, SearchFilters())
    terms = weigh(query_terms(text[:_READ_CHARACTERS]), lexicon, relatives=False)
    postings.gather(terms, {"entries": _ROWS_READ})
    return [snapshot.node(id) for id in postings.matches.best_first()[:_MOST_COMPARED]]


def _in_force(snapshot: Snapshot, entries: list[Node], excluded_roots: set[int]) -> list[Node]:
    """Return the first few of these entries that are in force, each only once."""
    distinct = {entry.root: entry for entry in entries if entry.root not in excluded_roots}
    return [entry for entry in distinct.values() if snapshot.status_of(entry) == "current"][:_MOST_RETURNED]


def _has_the_same_words(text: str, other: str) -> bool:
    """Whether the texts share half of their words or more, and at least two words unless one text has only one."""
    stems = {stem(word) for word in _words(text)}
    other_stems = {stem(word) for word in _words(other)}
    shared_count = len(stems & other_stems)
    fewest_shared = 2 if len(stems) > 1 and len(other_stems) > 1 else 1
    mean_count = (len(stems) + len(other_stems)) / 2
    return shared_count >= fewest_shared and shared_count >= _SHARE_OF_WORDS * mean_count


def _words(text: str) -> set[str]:
    """Return a text's words, without the stop words of English or of the text's own language."""
    found = tokens.plain_words(text[:_READ_CHARACTERS])
    return set(found) - STOP_WORDS - fillers_of(language_of(found))


def _topic_stems(text: str) -> set[str]:
    """Return the stems of the words that may name a topic."""
    return {stem(word) for word in _words(text) - EVERYDAY_WORDS - COMMON_WORDS}
