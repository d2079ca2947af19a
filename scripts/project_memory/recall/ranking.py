"""Reads the most promising candidates of a search, and scores them with BM25."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable

from project_memory.model.records import Fact, Node
from project_memory.model.vocabulary import ALIAS, ENTITY_TEXT, NAME
from project_memory.recall import index, tokens
from project_memory.recall.english import STOP_WORDS, stem
from project_memory.recall.postings import Fits, Postings
from project_memory.recall.terms import Term
from project_memory.store.questions.search import is_fact_in_force, nodes_within

READ_CHARACTERS = 4000  # How much of each text is read. A word further on still counts once, through the index.
# BM25's parameters. Both are low, since records are short.
_K1 = 0.6  # How much it counts that a word is repeated.
_B = 0.35  # How much a long text is penalised.
_OCCURRENCES_FOR_A_NAME = 3.0  # A word in an entity's present name counts as if it stood this many times.

# For `Ranking.apply_feedback`.
_FEEDBACK_ENTRIES = 5  # How many of the best entries the others are compared with.
_FEEDBACK_WORDS = 8  # How many shared words count for one entry.
_FEEDBACK_WEIGHT = 0.5
_FEWEST_TERMS_FOR_FEEDBACK = 3
_JUST_ABOVE = 1.001  # Multiplies the highest score, to give one that beats it.


class Candidate:
    """A node that a search has read and scored."""

    def __init__(self, node: Node) -> None:
        self.node = node
        self.scores: dict[Term, float] = {}  # The BM25 score for each term that the node holds.
        self.fits: Fits = {}  # How well the node holds each term, from 0 to 1.
        self.tokens: set[str] = set()  # The tokens of its text and reason.
        self.facts: list[tuple[Fact, bool]] = []  # Its facts that matched, and whether each is in force.
        self.score = 0.0  # The sum of `scores` at first. Boosts change it later.


def best_first(candidates: Iterable[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: candidate.score, reverse=True)


class Ranking:
    """Loads nodes as candidates, and scores each only once."""

    def __init__(self, postings: Postings, terms: list[Term]) -> None:
        self.postings = postings
        self.snapshot = postings.snapshot
        self.terms = terms
        self.routine = index.low_tier_types(self.snapshot)  # The types of messages and of high-volume events.
        self._scored: dict[int, Candidate] = {}

    def load_all(self, ids: Collection[int]) -> list[Candidate]:
        """Return a scored candidate for each of these nodes that passes the search's filters."""
        nodes = nodes_within(self.snapshot, self.postings.scope, ids) if ids else []
        for node in nodes:
            if node.id not in self._scored:
                self._scored[node.id] = self._score(node)
        return [self._scored[node.id] for node in nodes]

    def load_first(self, ids: list[int], batch: int) -> list[Candidate]:
        """Score these nodes in order, `batch` at a time. Stop once `batch / 2` of them in all have matched a term."""
        found: list[Candidate] = []
        for start in range(0, len(ids), batch):
            found += self.load_all(ids[start : start + batch])
            if sum(1 for candidate in found if candidate.scores) >= batch / 2:
                break
        return found

    def _score(self, node: Node) -> Candidate:
        candidate = Candidate(node)
        # `strengths` says how well the index matched each term. The index also covers quotes, attributes and links,
        # which are not read here. A strength starts as a fit, from 0 to 1. For a term in an entity's present name,
        # `_add_matching_facts` multiplies it by _OCCURRENCES_FOR_A_NAME.
        strengths = dict(self.postings.matches.by_node.get(node.id, {}))
        fact_texts = self._add_matching_facts(candidate, strengths)
        texts = [node.text, node.why or "", *fact_texts]
        text_tokens = tokens.tokens(" ".join(text[:READ_CHARACTERS] for text in texts))
        candidate.tokens = set(text_tokens)
        occurrences = Counter(text_tokens)

        tier = index.tier_of(node.type, is_entity=node.is_entity, routine=self.routine)
        mean_length = self.postings.lexicon.mean_length(tier)
        length_penalty = _K1 * (1 - _B + _B * len(text_tokens) / mean_length)
        for term in self.terms:
            # A term's `forms` are the tokens that match it, each with its fit. The best one in the text counts.
            forms_in_text = [(fit, occurrences[token]) for token, fit in term.forms.items() if token in occurrences]
            fit_in_text, frequency_in_text = max(forms_in_text, default=(0.0, 0))
            strength = strengths.get(term, 0.0)
            if fit_in_text or strength:
                fit = max(fit_in_text, min(strength, 1.0))
                frequency = max(frequency_in_text, strength, 1)  # A strength of 3 counts as 3 occurrences.
                candidate.fits[term] = fit
                # This is BM25's formula, with `worth` as the inverse document frequency.
                candidate.scores[term] = term.worth * fit * frequency * (_K1 + 1) / (frequency + length_penalty)
        candidate.score = sum(candidate.scores.values())
        return candidate

    def _add_matching_facts(self, candidate: Candidate, strengths: Fits) -> list[str]:
        """Add the node's matching facts to `candidate.facts`, and their terms to `strengths`.

        A fact counts if it is in force, if it is a former name, or if history was asked for. An entity's name and text
        are facts too. If either of them matched, return its value, so that it is scored as the entity's text.
        """
        texts = []
        for fact, fits in self.postings.matched_facts_of(candidate.node.root):
            in_force = is_fact_in_force(self.snapshot, candidate.node, fact)
            is_a_name = fact.predicate in (NAME, ALIAS)
            if not (in_force or is_a_name or self.postings.scope.history):
                continue
            candidate.facts.append((fact, in_force))
            boost = _OCCURRENCES_FOR_A_NAME if is_a_name and in_force else 1
            for term, fit in fits.items():
                strengths[term] = max(fit * boost, strengths.get(term, 0))
            if in_force and fact.predicate in (NAME, ENTITY_TEXT):
                texts.append(str(self.snapshot.json_value(fact.value)))
        return texts

    def apply_feedback(self, candidates: list[Candidate]) -> None:
        """Relevance feedback: raise the entries that share rare words, besides the query's, with the best few.

        The best entry stays first.
        """
        entries = best_first(candidate for candidate in candidates if candidate.node.is_entry and candidate.score)
        if len(entries) <= _FEEDBACK_ENTRIES or len(self.terms) < _FEWEST_TERMS_FOR_FEEDBACK:
            return
        best, *others = entries
        weights_by_entry = self._feedback_weights(entries[:_FEEDBACK_ENTRIES], best.score)
        for candidate in others:
            weight_by_shared_token: dict[str, float] = {}
            for entry, weights in weights_by_entry.items():
                if entry is not candidate:
                    for token in candidate.tokens & weights.keys():
                        weight_by_shared_token[token] = weight_by_shared_token.get(token, 0.0) + weights[token]
            highest_weights = sorted(weight_by_shared_token.values())[-_FEEDBACK_WORDS:]
            candidate.score += _FEEDBACK_WEIGHT * sum(highest_weights)
        best.score = max(candidate.score for candidate in entries) * _JUST_ABOVE

    def _feedback_weights(self, entries: list[Candidate], top_score: float) -> dict[Candidate, dict[str, float]]:
        """For each entry, the words that the query lacks, weighed by their rarity and by the entry's score."""
        lexicon = self.postings.lexicon
        ignored = {stem(word) for word in STOP_WORDS}
        for term in self.terms:
            ignored.update(term.forms)
        lexicon.load(token for entry in entries for token in entry.tokens - ignored)
        weights = {}
        for entry in entries:
            relative_score = entry.score / top_score
            share = relative_score / _FEEDBACK_ENTRIES  # Summing over the entries then gives a mean.
            weights[entry] = {token: lexicon.rarity(lexicon.count(token)) * share for token in entry.tokens - ignored}
        return weights
