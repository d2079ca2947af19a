"""Ranks the turns of a conversation, where an answer often shares no word with what was asked.

A turn is a record of the type `message`. Each turn that matches the query passes a share of its score to the two turns
before it and the two after it, so that those can be found too.
"""

from __future__ import annotations

from project_memory.model.records import Node
from project_memory.model.text import words
from project_memory.model.vocabulary import MESSAGE
from project_memory.recall import tokens
from project_memory.recall.ranking import READ_CHARACTERS, Candidate, Ranking, best_first
from project_memory.recall.terms import Term
from project_memory.store.questions.search import session_of, turns_around
from project_memory.store.snapshot import Snapshot

_MOST_TURNS = 60  # Only this many of the best matching turns pass on a share of their score.
# The share of a matching turn's score that goes to the turn this far after it (or, if negative, before it).
_SHARE_BY_DISTANCE = {-2: 0.45, -1: 0.5, 1: 0.5, 2: 0.4}
_SHARE_OF_A_REPLY = 0.9  # Replaces the share at distance 1 if the matching turn asks a question.
# A turn may already have a score for a term when a neighbour passes it another. It then gets the greater of the two,
# plus this share of the lesser.
_SHARE_OF_LESSER_SCORE = 0.3
_ONLY_ASKED_WEIGHT = 0.5  # For a term that occurs only in the questions of a turn.
_MOST_SESSION_GAIN = 0.6  # A score grows by up to this share if the turn's whole session matches the query well.
_TIME_BOOST = 1.5  # For a turn that names a time, if the query asks when.
_FIRST_PERSON_BOOST = 1.2  # For a turn in which a person whom the query names speaks of themselves.

_ASKS_WHEN = (
    "when ", "how long ", "what year ", "which year ", "what month ", "which month ", "what day ", "what date ",
)  # fmt: skip
_TIME_WORDS = ("yesterday", "today", "tonight", "tomorrow", "ago", "recently", "last", "next", "since", "weekend")
_FIRST_PERSON = ("i", "my", "me", "we", "our")

Scores = dict[Term, float]


class _Window:
    """A turn that matched, with the ids of the turns around it by their distance."""

    def __init__(self, snapshot: Snapshot, turn: Candidate) -> None:
        self.turn = turn
        self.session = session_of(snapshot, turn.node)
        self.neighbours = turns_around(snapshot, turn.node, self.session)

    def share_for(self, distance: int) -> float:
        """Return the share of the turn's score that goes to its neighbour at this distance."""
        is_reply = distance == 1 and "?" in self.turn.node.text
        return _SHARE_OF_A_REPLY if is_reply else _SHARE_BY_DISTANCE[distance]


def rank_turns(ranking: Ranking, candidates: list[Candidate], query: str, speakers: list[int]) -> list[Candidate]:
    """Return the candidates plus the turns around those that are messages, with a new score for every message.

    `speakers` are the ids of the people whom the query names.
    """
    matching = [candidate for candidate in candidates if candidate.node.type == MESSAGE and candidate.scores]
    windows = [_Window(ranking.snapshot, turn) for turn in best_first(matching)[:_MOST_TURNS]]
    if not windows:
        return candidates
    neighbour_ids = {id for window in windows for id in window.neighbours.values()}
    candidates_by_id = {candidate.node.id: candidate for candidate in (*candidates, *ranking.load_all(neighbour_ids))}
    # Each turn's score for each term, by the turn's id.
    scores = {
        id: _own_scores(candidate) for id, candidate in candidates_by_id.items() if candidate.node.type == MESSAGE
    }
    for window in windows:
        for distance, id in window.neighbours.items():
            if id in scores:
                _add_share(window.turn.scores, window.share_for(distance), into=scores[id])

    coverage = _session_coverage(windows)
    plain_query = " ".join(words(query)).removeprefix("in ")  # "In what year" is read as "what year".
    asks_when = plain_query.startswith(_ASKS_WHEN)
    for id, term_scores in scores.items():
        turn = candidates_by_id[id]
        session_boost = 1 + _MOST_SESSION_GAIN * coverage.get(id, 0)
        turn.score = sum(term_scores.values()) * session_boost * _wording_boost(turn.node, asks_when, speakers)
    return list(candidates_by_id.values())


def _own_scores(turn: Candidate) -> Scores:
    """Return a copy of a turn's scores, lowered for each term that it only asks about, in a sentence ending in "?"."""
    text = turn.node.text
    scores = dict(turn.scores)
    if "?" not in text or not scores:
        return scores
    # Split the text into sentences. Only the questions keep their closing mark.
    sentences = text[:READ_CHARACTERS].replace("? ", "?\n").replace(". ", "\n").replace("! ", "\n").splitlines()
    statements = [sentence for sentence in sentences if not sentence.endswith("?")]
    stated_tokens = set(tokens.tokens(" ".join(statements)))
    for term in scores:
        if stated_tokens.isdisjoint(term.forms):
            scores[term] *= _ONLY_ASKED_WEIGHT
    return scores


def _add_share(scores: Scores, share: float, *, into: Scores) -> None:
    """Merge a share of a matching turn's `scores` into the scores of one of its neighbours."""
    for term, score in scores.items():
        lesser, greater = sorted((score * share, into.get(term, 0.0)))
        into[term] = greater + _SHARE_OF_LESSER_SCORE * lesser


def _session_coverage(windows: list[_Window]) -> dict[int, float]:
    """Return, by the id of each turn in the windows, how well its whole session matches the query.

    A session gets the sum of its best score for each term. The sums are scaled so that the best session has 1.
    """
    windows = [window for window in windows if window.session]
    best_scores: dict[str, Scores] = {}
    for window in windows:
        best = best_scores.setdefault(window.session, {})
        for term, score in window.turn.scores.items():
            best[term] = max(score, best.get(term, 0.0))
    totals = {session: sum(best.values()) for session, best in best_scores.items()}
    highest = max(totals.values(), default=1)
    coverage = {}
    for window in windows:
        for id in (window.turn.node.id, *window.neighbours.values()):
            coverage[id] = totals[window.session] / highest
    return coverage


def _wording_boost(turn: Node, asks_when: bool, speakers: list[int]) -> float:
    """Favour a turn that names a time if the query asks when, and one in which a named person says "I"."""
    turn_words = set(words(turn.text[:READ_CHARACTERS].replace("'", " ")))  # "I'm" gives "i" and "m".
    boost = 1.0
    # The ending "day" stands for Monday, Tuesday and so on.
    if asks_when and any(word in _TIME_WORDS or word.endswith("day") for word in turn_words):
        boost *= _TIME_BOOST
    if turn.actor in speakers and not turn_words.isdisjoint(_FIRST_PERSON):
        boost *= _FIRST_PERSON_BOOST
    return boost
