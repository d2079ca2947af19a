"""Chooses the records to put beside a prompt. The choice is strict: a wrong record costs more than a missed one.

Each record that shares words with the prompt gets a score from `evidence`, where one rare word counts about 1. It also
gets a bar, which is the score that it must reach to be offered.
"""

from __future__ import annotations

from math import log10

from project_memory.model.records import Node
from project_memory.model.vocabulary import MEMORY, MESSAGE
from project_memory.recall.evidence import Evidence
from project_memory.recall.hits import Hit, current_hits
from project_memory.recall.postings import Postings
from project_memory.recall.ranking import Ranking
from project_memory.recall.requests import COMMON_WEIGHT, Request
from project_memory.recall.terms import USUAL_SIZE, Lexicon, Term, weigh
from project_memory.store.questions.search import SearchFilters, keywords_of, nodes_within, sizes_of_types
from project_memory.store.snapshot import Snapshot

_ROWS_READ = {"entries": 600, "details": 120, "events": 120}  # The tiers to search, and the rows to read of each.
_MOST_TERMS = 16
_MOST_CONSIDERED = 40  # The index's best matches, from which the few to weigh are chosen.
# A prompt is read as two parts: the request in the person's own words, and the paste, which is any code or log in it.
_MOST_WEIGHED_FOR_A_REQUEST = 8
_MOST_WEIGHED_FOR_A_PASTE = 4
_MOST_OFFERS = 6

_BASE_BAR = 1.135  # The bar before `_bar` adjusts it for familiarity: a little more than one rare word.
# Familiarity is the share of a request's words that the memory holds. It is kept between these two limits.
_LEAST_FAMILIARITY = 0.45
_MOST_FAMILIARITY = 0.8
_FAMILIARITY_POWER = 0.3  # How steeply the bar rises as familiarity falls.
_SHORT_REQUEST = 3  # A request is short if the weights of its words add up to less than this.
_BAR_WHEN_NAMED = 0.6  # For a record that a short request names, as with a word of the record's key.
_SHARE_OF_BEST_SCORE = 0.7  # No bar is lower than this share of the best score that passed.


class JudgedRecord:
    """A record that shares words with a prompt, with its score and the bar that the score must reach."""

    def __init__(self, evidence: Evidence, bar: float) -> None:
        self.evidence = evidence
        self.node = evidence.node
        self.score = evidence.score
        self.bar = bar

    @property
    def passes(self) -> bool:
        return self.score >= self.bar


def judge(snapshot: Snapshot, request: Request) -> list[JudgedRecord]:
    """Return the records that come closest to a prompt, ordered by how far each is above its bar."""
    found = _gather_evidence(snapshot, request)
    if not found:
        return []
    sizes = sizes_of_types(snapshot, {evidence.node.type for evidence in found})
    judged = []
    for evidence in found:
        bar = _bar(request, evidence) + _allowance_for_chance(sizes[evidence.node.type])
        judged.append(JudgedRecord(evidence, bar))
    best = max((record.score for record in judged if record.passes), default=0)
    for record in judged:  # A record that is far behind the best one is not offered beside it.
        record.bar = max(record.bar, best * _SHARE_OF_BEST_SCORE)
    return sorted(judged, key=lambda record: record.score - record.bar, reverse=True)


def choose_offers(snapshot: Snapshot, judged: list[JudgedRecord]) -> list[Hit]:
    """Return the hits to offer, best first: the records that passed, or those that have superseded them.

    A record that has ended is left out, unless it is a resolved question whose answers can be shown with it.
    """
    passed = []
    for record in judged:
        if record.passes:
            candidate = record.evidence.candidate
            candidate.score = record.score  # `current_hits` orders by this.
            passed.append(candidate)
    return [hit for hit in current_hits(snapshot, passed, _MOST_OFFERS) if hit.status == "current" or hit.answers]


def _gather_evidence(snapshot: Snapshot, request: Request) -> list[Evidence]:
    # A request such as "fix the last part" has no subject: all its words are common, and weigh COMMON_WEIGHT or less.
    has_a_subject = any(term.weight > COMMON_WEIGHT for term in request.terms)
    if not (has_a_subject or request.pasted):
        return []
    lexicon = Lexicon(snapshot, tiers=list(_ROWS_READ))
    found: dict[int, Evidence] = {}
    if has_a_subject:
        terms = weigh(request.terms, lexicon)
        for evidence in _closest(snapshot, lexicon, terms, _MOST_WEIGHED_FOR_A_REQUEST):
            evidence.weigh_request(request)
            found[evidence.node.id] = evidence
    if request.pasted:
        # Without `relatives`, a pasted word does not match its inflections, or other words with the same start.
        terms = weigh(request.pasted_terms(), lexicon, relatives=False)
        for evidence in _closest(snapshot, lexicon, terms, _MOST_WEIGHED_FOR_A_PASTE):
            # If the request has found this record too, the paste adds to the evidence that is already there.
            combined = found.setdefault(evidence.node.id, evidence)
            combined.weigh_paste(request.pasted)
    return [evidence for evidence in found.values() if evidence.score]


def _closest(snapshot: Snapshot, lexicon: Lexicon, terms: list[Term], count: int) -> list[Evidence]:
    """Return an `Evidence`, not yet weighed, for each of the `count` records that share most with these terms."""
    terms = terms[:_MOST_TERMS]
    postings = Postings(snapshot, lexicon, SearchFilters())
    postings.gather(terms, _ROWS_READ)
    postings.follow_names(entries_only=True)  # A term in an entity's name also matches the entries about that entity.
    ranking = Ranking(postings, terms)
    # MEMORY is the type of the project's own entity, and `ranking.routine` has the types of high-volume events.
    never_offered = {MESSAGE, MEMORY, snapshot.terms.find("handoff"), *ranking.routine}
    best_ids = postings.matches.best_first()[:_MOST_CONSIDERED]
    nodes = [node for node in nodes_within(snapshot, postings.scope, best_ids) if node.type not in never_offered]
    nodes.sort(key=lambda node: best_ids.index(node.id))
    candidates = ranking.load_all([node.id for node in _of_mixed_types(nodes, count)])
    return [Evidence(candidate, keywords_of(snapshot, candidate.node), lexicon) for candidate in candidates]


def _of_mixed_types(best_first: list[Node], count: int) -> list[Node]:
    """Return the best `count` nodes, but let no single type fill more than half of those places."""
    selection: list[Node] = []
    for node in best_first:
        of_same_type = [other for other in selection if other.type == node.type]
        if len(of_same_type) < count / 2:
            selection.append(node)
    return selection[:count]


def _bar(request: Request, evidence: Evidence) -> float:
    """Return the score that a record needs.

    The bar is higher if the memory holds few of the request's words, since the few may be there by chance. A term's
    `forms` are the indexed tokens that match it, so they are empty if the memory does not hold the term.
    """
    familiarity = _MOST_FAMILIARITY
    # A record that quotes the paste keeps that highest familiarity, since it does not rely on the request's words.
    if not evidence.is_quoted:
        total_weight = sum(term.weight for term in request.terms)
        # A main word has the full weight of 1. Common words and parts of identifiers weigh less.
        holds_every_main_word = all(term.forms for term in request.terms if term.weight == 1)
        if total_weight < _SHORT_REQUEST and holds_every_main_word and evidence.is_named:
            return _BAR_WHEN_NAMED  # One rare word will do, if it is what the record is called.
        familiar_weight = sum(term.weight for term in request.terms if term.forms)
        familiarity = min(max(familiar_weight / total_weight, _LEAST_FAMILIARITY), _MOST_FAMILIARITY)
    return float(_BASE_BAR / familiarity**_FAMILIARITY_POWER)


def _allowance_for_chance(records_of_the_type: int) -> float:
    """Return what to add to the bar in a large memory.

    That is 0 for up to `USUAL_SIZE` records, 1 for ten times as many, 2 for a hundred times, and so on.

    The more records there are, the more words the closest one shares with a prompt by chance. Each type is counted
    apart, so that thousands of imported notes do not hide the decisions.
    """
    return log10(max(records_of_the_type, USUAL_SIZE) / USUAL_SIZE)
