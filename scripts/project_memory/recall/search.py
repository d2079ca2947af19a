"""Runs a search for the command `recall`: reads the query, finds and ranks candidates, and returns the best hits.

A "speaker" is a person whom the query names, as "What did Ana say about rounding?" names Ana.
"""

from __future__ import annotations

from project_memory.model import values
from project_memory.model.durations import DAY
from project_memory.model.records import Node
from project_memory.model.text import valid_unicode
from project_memory.model.vocabulary import MESSAGE, PERSON
from project_memory.recall import tokens
from project_memory.recall.conversation import rank_turns
from project_memory.recall.english import VAGUE_STEMS, stem
from project_memory.recall.hints import named_dates, phrases
from project_memory.recall.hits import Hit, current_hits
from project_memory.recall.postings import Postings
from project_memory.recall.ranking import READ_CHARACTERS, Candidate, Ranking
from project_memory.recall.requests import telling_weight
from project_memory.recall.terms import Lexicon, Term, correct_typos, query_terms, weigh
from project_memory.store.questions.search import SearchFilters, has_messages
from project_memory.store.snapshot import Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.when import Span

# The most rows that are read from each tier of the index. "details" holds entities, facts and links, and "routine"
# holds messages and high-volume events.
_ROWS_READ = {"entries": 6000, "details": 1500, "events": 4000, "routine": 4000}
_CANDIDATES_READ = 80  # How many of the best matches are loaded and scored.
_ENTRIES_READ = 20  # How many of the best entries are loaded and scored in any case.
# When many hits are asked for, more is read: at least this many rows and candidates for each hit.
_ROWS_PER_HIT = 3
_CANDIDATES_PER_HIT = 2
_LONGEST_QUERY = 4000
_MOST_KEYS = 5  # How many keys in a query are looked up.
_MOST_NAMESAKES = 5  # How many entities with the same word in their names are tried as speakers.
_HITS_READ_FOR_SPELLING = 3  # A typo is corrected to a stem. This many hits are searched for a whole word to show.

# The weights of terms that say little. An ordinary term has the weight 1.
_DATE_WORD_WEIGHT = 0.3
_VAGUE_WORD_WEIGHT = 0.5
_SPEAKER_NAME_WEIGHT = 0.05

# What a record's score is multiplied by.
_ENTRY_BOOST = 1.3
_HIGH_VOLUME_BOOST = 0.6
_MESSAGE_BOOST = 0.4
_AUTHOR_BOOST = 1.2  # For a record by a speaker, unless it is a message.
_FIRST_SPEAKER_BOOST = 2.0  # For a message from the speaker who is named first.
_OTHER_SPEAKER_BOOST = 1.5
_DATE_BOOST = 3.5

_KEY_BONUS = 1000  # Added to the score of a record whose key is in the query, which puts it first.

# Results are weak if none of the first few hits reaches either threshold. See `_is_an_answer`.
_JUDGED_HITS = 5
_STRONG_EVIDENCE = 1.3  # The summed rarity of the matched words. A word that only one record has counts about 1.
_STRONG_SHARE = 0.4  # The share of the query's weight that the hit matches.


class Results:
    """The first `limit` hits of a search. `has_more` says whether there are others."""

    def __init__(self, hits: list[Hit], limit: int, corrected: dict[str, str], terms: list[Term]) -> None:
        self.hits = hits[:limit]
        self.has_more = len(hits) > limit
        self.corrected_words = corrected  # The words that were taken for typos, and what was searched for instead.
        self.is_weak = False  # Whether even the best hits hold too little of the query to be answers to it.
        self.tokens = {token for term in terms for token in term.forms}  # The stems that were looked for.


def search(snapshot: Snapshot, query: str, filters: SearchFilters, limit: int = 10) -> Results:
    query = valid_unicode(query[:_LONGEST_QUERY])
    lexicon = Lexicon(snapshot)
    quoted_phrases = phrases(query)
    dates: list[Span] = []
    if quoted_phrases:  # The query is meant literally, so no dates are read from it and no typos corrected.
        all_terms = _weighted_terms(query, query_without_dates=query)
        corrections = {}
    else:
        dates, query_without_dates = named_dates(query, snapshot)
        all_terms = _weighted_terms(query, query_without_dates)
        corrections = correct_typos(all_terms, lexicon)
    indexed_terms = weigh(all_terms, lexicon)  # Only the terms that some record holds.

    # "details" is read first, to find the speakers. Their names then count for less when the other tiers are read.
    budgets = {tier: max(rows, limit * _ROWS_PER_HIT) for tier, rows in _ROWS_READ.items()}
    details_budget = budgets.pop("details")
    postings = Postings(snapshot, lexicon, filters)
    postings.gather(indexed_terms, {"details": details_budget})
    speakers = _find_speakers_and_discount_names(postings, all_terms)
    postings.gather(indexed_terms, budgets)
    postings.follow_names()  # A match in an entity's name also counts for the events that link to the entity.

    ranking = Ranking(postings, indexed_terms)
    hit_count = limit + 1  # The extra hit shows whether there are more.
    candidate_count = max(_CANDIDATES_READ, hit_count * _CANDIDATES_PER_HIT)
    if quoted_phrases:
        candidates = _with_phrases(ranking, quoted_phrases, candidate_count)
    else:
        candidates = _most_promising(ranking, candidate_count)
        candidates = rank_turns(ranking, candidates, query, speakers)  # Adds the messages around a matching message.
        ranking.apply_feedback(candidates)  # Raises the entries that share rare words with the best ones.
        candidates = [candidate for candidate in candidates if candidate.score]
    for candidate in candidates:
        node = candidate.node
        candidate.score *= _type_boost(node, ranking) * _speaker_boost(node, speakers) * _date_boost(node, dates)

    named_by_key = _load_named_keys(ranking, query)
    hits = current_hits(snapshot, [*named_by_key, *candidates], hit_count, history=filters.history)
    top_hits = hits[: min(limit, _HITS_READ_FOR_SPELLING)]
    spelled_corrections = {typo: _as_spelled_in(top_hits, word, snapshot) for typo, word in corrections.items()}
    results = Results(hits, limit, spelled_corrections, indexed_terms)
    if hits and not quoted_phrases and not named_by_key:
        results.is_weak = not any(_is_an_answer(hit, all_terms, lexicon) for hit in hits[:_JUDGED_HITS])
    return results


def _is_an_answer(hit: Hit, all_terms: list[Term], lexicon: Lexicon) -> bool:
    """Whether the hit holds a good share of the query's words, or so many rare ones that chance is unlikely."""
    # `telling_weight` is lower for everyday words, such as "file" or "make".
    weights = {term: term.weight * telling_weight(term) for term in all_terms}
    matched_weights = {term: weights[term] * fit for term, fit in hit.candidate.fits.items()}
    evidence = sum(weight * lexicon.scaled_rarity(lexicon.count_of(term)) for term, weight in matched_weights.items())
    holds_a_good_share = sum(matched_weights.values()) >= _STRONG_SHARE * sum(weights.values())
    return holds_a_good_share or evidence >= _STRONG_EVIDENCE


def _weighted_terms(query: str, query_without_dates: str) -> list[Term]:
    """Return the query's terms. Vague words get less weight, and so do a date's words if the query has other words."""
    terms = query_terms(query)
    tokens_outside_dates = {term.token for term in query_terms(query_without_dates)}
    for term in terms:
        if tokens_outside_dates and term.token not in tokens_outside_dates:
            term.weight *= _DATE_WORD_WEIGHT
        if term.token in VAGUE_STEMS:
            term.weight *= _VAGUE_WORD_WEIGHT
    return terms


def _find_speakers_and_discount_names(postings: Postings, all_terms: list[Term]) -> list[int]:
    """Return the ids of the people whom a query names, in its order, and lower the weight of their names.

    A name in a message is mostly a greeting, as in "Thanks, Ana", and says little about the subject. So a name's weight
    is lowered only if it occurs in the tier "routine", which holds the messages.
    """
    if len(all_terms) < 2:  # A name by itself is the subject.
        return []
    snapshot = postings.snapshot
    speakers = []
    for term in all_terms:
        entity_ids = sorted(postings.entities_named.get(term, ()))[:_MOST_NAMESAKES]
        people = [id for id in entity_ids if snapshot.node(id).type == PERSON]
        if people and has_messages(snapshot) and postings.lexicon.counts[term.token].get("routine"):
            term.weight *= _SPEAKER_NAME_WEIGHT
        speakers += people
    return speakers


def _most_promising(ranking: Ranking, candidate_count: int) -> list[Candidate]:
    """Load the best matches, and also the best entries, which thousands of routine events could otherwise crowd out."""
    best_ids = ranking.postings.matches.best_first()
    best_entry_ids = [id for id in best_ids if id in ranking.postings.entry_ids]
    candidates = ranking.load_first(best_ids, candidate_count) + ranking.load_first(best_entry_ids, _ENTRIES_READ)
    return list(dict.fromkeys(candidates))


def _type_boost(node: Node, ranking: Ranking) -> float:
    if node.is_entry:
        return _ENTRY_BOOST
    if node.type == MESSAGE:
        return _MESSAGE_BOOST
    is_high_volume = node.type in ranking.routine
    return _HIGH_VOLUME_BOOST if is_high_volume else 1


def _speaker_boost(node: Node, speakers: list[int]) -> float:
    if node.actor not in speakers:
        return 1
    if node.type != MESSAGE:
        return _AUTHOR_BOOST
    return _FIRST_SPEAKER_BOOST if node.actor == speakers[0] else _OTHER_SPEAKER_BOOST


def _date_boost(node: Node, dates: list[Span]) -> float:
    """Favour a record from near a date that the query names.

    "Near" runs from a day before to a week after, since an event is often mentioned some days after it happened.
    """
    is_near = any(date.first - DAY <= node.at <= date.last + 7 * DAY for date in dates)
    return _DATE_BOOST if is_near else 1


def _load_named_keys(ranking: Ranking, query: str) -> list[Candidate]:
    """Return the records whose keys, such as `decision:rounding`, stand in the query, with `_KEY_BONUS` added."""
    keys = [chunk.strip("\"'`.,;?!()") for chunk in query.split() if ":" in chunk][:_MOST_KEYS]
    found = ranking.load_all([node.id for node in map(ranking.snapshot.node_with_key, keys) if node])
    for candidate in found:
        candidate.score += _KEY_BONUS
    return found


def _with_phrases(ranking: Ranking, quoted_phrases: list[list[str]], candidate_count: int) -> list[Candidate]:
    """Return the candidates that hold every phrase word for word, stopping once there are `candidate_count`.

    The index finds the records with the stems of the longest phrase. Only their text shows whether the words match.
    """
    postings = ranking.postings

    def priority(id: int) -> tuple[bool, float]:
        """The sort key: entries rank above other records, and then the higher estimated score wins."""
        return id in postings.entry_ids, postings.matches.estimates.get(id, 0)

    longest = max(quoted_phrases, key=len)
    stems = " ".join(map(stem, longest))
    matching_ids = dict.fromkeys(postings.nodes_matching(f'"{stems}"'))  # The quotes ask the index for a phrase.
    best_ids = sorted(matching_ids, key=priority, reverse=True)
    found = []
    for start in range(0, len(best_ids), candidate_count):
        for candidate in ranking.load_all(best_ids[start : start + candidate_count]):
            if _has_every_phrase(_texts(ranking.snapshot, candidate), quoted_phrases):
                found.append(candidate)
        if len(found) >= candidate_count:
            break
    return found


def _has_every_phrase(texts: list[str], quoted_phrases: list[list[str]]) -> bool:
    # With a space on both sides of each word, `in` matches only whole words.
    padded_texts = [f" {' '.join(tokens.plain_words(text))} " for text in texts]
    for phrase in quoted_phrases:
        padded_phrase = f" {' '.join(phrase)} "
        if not any(padded_phrase in text for text in padded_texts):
            return False
    return True


def _as_spelled_in(hits: list[Hit], word: str, snapshot: Snapshot) -> str:
    """Return a word from the hits that has the same stem as `word`, or else `word` itself.

    Typos are corrected against the index, which holds only stems, so a correction may not be a real word.
    """
    for hit in hits:
        for text in _texts(snapshot, hit.candidate):
            for spelling in tokens.plain_words(text[:READ_CHARACTERS]):
                if stem(spelling) == stem(word):
                    return spelling
    return word


def _texts(snapshot: Snapshot, candidate: Candidate) -> list[str]:
    """Everything of a candidate that the index may have matched."""
    node = candidate.node
    facts = [fact for fact, _ in candidate.facts]
    owners = [node.id, *(link.id for link in snapshot.links_from(node.root))]
    stored_values: list[values.Value] = []
    for owner in owners:
        for attribute_values in snapshot.attributes(owner).values():
            stored_values += attribute_values
    stored_values += [fact.value for fact in facts if fact.value]

    texts = [node.text]
    for record in (node, *facts):
        texts += [record.why or "", record.quote or ""]
    texts += [values.spelled(kind, stored, spelling) for kind, stored, spelling in stored_values if kind != values.REF]
    return texts
