"""Chooses the records to put beside a prompt. A wrong one costs more than a missed one, so the bar is high."""

from __future__ import annotations

from project_memory.model.vocabulary import LAST_ENTRY, MEMORY, MESSAGE
from project_memory.recall.postings import Postings, Scope
from project_memory.recall.ranking import Candidate, Ranking
from project_memory.recall.search import Hit, current_hits
from project_memory.recall.terms import Lexicon, Term, query_terms, weigh
from project_memory.store.view import View

_BUDGETS = {"entries": 900, "details": 150, "events": 150}
_READ = 8
_LONGEST = 1200


def offers(view: View, prompt: str) -> list[Hit]:
    """The records that bear on a prompt, best first."""
    asked = query_terms(request_in(prompt))
    if not asked:
        return []
    lexicon = Lexicon(view, list(_BUDGETS))
    terms = weigh(asked, lexicon, relatives=False)[:16]
    postings = Postings(view, lexicon, Scope())
    postings.gather(terms, _BUDGETS)
    postings.follow_names(entries_only=True)
    ranking = Ranking(postings, terms)
    unwanted = {MESSAGE, MEMORY, LAST_ENTRY, *ranking.routine}
    candidates = [c for c in ranking.load(postings.matches.best_first()[:40], _READ) if c.node.type not in unwanted]
    bearing = [c for c in candidates if _bears(c, asked, lexicon)]
    best = max((c.score for c in bearing), default=0.0)
    hits = current_hits(view, [c for c in bearing if c.score >= 0.7 * best], 6)
    return [hit for hit in hits if hit.status == "current" or hit.answers]


def request_in(prompt: str) -> str:
    return prompt[:_LONGEST]


def _bears(candidate: Candidate, asked: list[Term], lexicon: Lexicon) -> bool:
    return len(candidate.scores) > 1
