"""Finds the nodes that hold a query's terms, within a fixed amount of work however large the memory is.

A term is a word of the query, and a token is a word as the index stores it. `term.forms` has the tokens that match a
term, each with its fit. The fit is 1 for the word itself, and less for a similar word.

A token's postings are the index's list of the records that hold it. Each tier of the index has a budget of rows to
read, which is spent on the rarest tokens first.
"""

from __future__ import annotations

from collections.abc import Iterator

from project_memory.model.records import Fact
from project_memory.model.vocabulary import ALIAS, NAME
from project_memory.recall.terms import Lexicon, Term
from project_memory.store.questions.search import SearchFilters, events_about, events_otherwise_linking, facts_with_ids
from project_memory.store.snapshot import Snapshot

_LINKED_FIT = 0.5  # For a word that is only in the name of an entity to which the record links.
_MOST_NAMESAKES = 8  # A word in the names of more entities than this is not followed to their events.
_MOST_LINKS = 200  # The limit on each lookup of the events that link to the entities with a word in their names.
_FEWEST_ROWS = 20  # This many rows may be read for a token, however little is left of the budget.
# Each token may use one of this many shares of the remaining budget. With fewer tokens left, they share it equally.
_BUDGET_SHARES = 3
# Limits for the search for records that hold several terms at once.
_MOST_TERMS_TOGETHER = 6
_MOST_ROWS_TOGETHER = 60
_NO_LIMIT = -1  # To SQLite, LIMIT -1 means all rows.

Fits = dict[Term, float]


class Matches:
    """How well each node holds each term, with nodes and facts given by their ids.

    Matches in a node's facts are kept apart in `by_node_and_fact`, since `ranking` must first check which of those
    facts are in force.
    """

    def __init__(self) -> None:
        self.by_node: dict[int, Fits] = {}
        self.by_node_and_fact: dict[int, dict[int, Fits]] = {}
        self.estimates: dict[int, float] = {}  # A first score for each node, to choose what is worth reading.

    def add(self, nodes: list[int], term: Term, fit: float) -> None:
        """Note that these nodes hold the term. A node keeps its best fit for each term."""
        worth = term.worth
        for node in nodes:
            fits = self.by_node.setdefault(node, {})
            gain = fit - fits.get(term, 0.0)
            if gain > 0:
                fits[term] = fit
                self.estimates[node] = self.estimates.get(node, 0.0) + worth * gain

    def add_fact(self, node: int, fact: int, term: Term, fit: float) -> None:
        """Note that a fact of the node holds the term. Only the first such fact raises the node's estimate."""
        by_fact = self.by_node_and_fact.setdefault(node, {})
        if not any(term in fits for fits in by_fact.values()):
            self.estimates[node] = self.estimates.get(node, 0.0) + term.worth * fit
        by_fact.setdefault(fact, {})[term] = fit

    def best_first(self) -> list[int]:
        """Return the nodes' ids, with the highest estimate first. Among equal estimates, the newest comes first."""
        newest_first = sorted(self.estimates, reverse=True)
        return sorted(newest_first, key=lambda node: self.estimates[node], reverse=True)


class Postings:
    """Reads the index's list of records for each token, and gathers them in `matches`."""

    def __init__(self, snapshot: Snapshot, lexicon: Lexicon, scope: SearchFilters) -> None:
        self.snapshot = snapshot
        self.lexicon = lexicon
        self.scope = scope
        self.matches = Matches()
        self.entry_ids: set[int] = set()  # The nodes in `matches` that are entries.
        self.entities_named: dict[Term, set[int]] = {}  # The entities that have a term in their name.
        self._statements: dict[str, str] = {}  # A cache of `_statement`, by tier.

    def gather(self, terms: list[Term], budgets: dict[str, int]) -> None:
        """Read about as many rows of each tier as its budget says."""
        for tier, budget in budgets.items():
            self._gather_tier(tier, terms, budget)

    def _gather_tier(self, tier: str, terms: list[Term], budget: int) -> None:
        """Read the newest records of each token in one tier, starting with the rarest token."""

        def count(token: str) -> int:
            return self.lexicon.counts[token].get(tier, 0)

        def rarest_first(pair: tuple[str, Term]) -> tuple[int, str]:
            token, _ = pair
            return count(token), token

        tokens_with_terms = []
        for term in terms:
            tokens_with_terms += [(token, term) for token in term.forms if count(token)]
        tokens_with_terms.sort(key=rarest_first)

        is_cut_short = False  # Whether some token has more records than were read.
        for place, (token, term) in enumerate(tokens_with_terms):
            tokens_left = len(tokens_with_terms) - place
            share_of_budget = budget // min(_BUDGET_SHARES, tokens_left)
            limit = max(share_of_budget, _FEWEST_ROWS)
            if count(token) > limit:
                is_cut_short = True
            rows_read = self._add_matches(tier, f'"{token}"', {term: term.forms[token]}, limit)
            budget -= rows_read
        if is_cut_short:
            # Take only the terms whose own token is in this tier. For the others, the tier has only similar words.
            exactly_held_terms = [term for token, term in tokens_with_terms if token == term.token]
            self._gather_together(tier, exactly_held_terms)

    def _gather_together(self, tier: str, rarest_first: list[Term]) -> None:
        """Find records that hold all the terms at once, which may be older than those read for each token alone.

        The commonest term is dropped, again and again, until enough records match.
        """
        terms = rarest_first[:_MOST_TERMS_TOGETHER]
        while len(terms) > 1:
            fts_query = " ".join(f'"{term.token}"' for term in terms)  # In FTS5, a space means AND.
            full_fits = dict.fromkeys(terms, 1.0)
            rows_read = self._add_matches(tier, fts_query, full_fits, _MOST_ROWS_TOGETHER)
            if rows_read >= _FEWEST_ROWS:
                return
            terms.pop()

    def _add_matches(self, tier: str, fts_query: str, fits: Fits, limit: int) -> int:
        """Run an FTS5 query, and add each record that it finds to `matches` with `fits`. Return how many it found."""
        rows = self.snapshot.db.execute(self._statement(tier), (fts_query, limit)).fetchall()
        nodes = [node for node, fact, _ in rows if fact is None]
        in_facts = [(node, fact, predicate) for node, fact, predicate in rows if fact is not None]
        if tier == "entries":
            self.entry_ids.update(nodes)
        for term, fit in fits.items():
            self.matches.add(nodes, term, fit)
            for node, fact, predicate in in_facts:
                self.matches.add_fact(node, fact, term, fit)
                if predicate in (NAME, ALIAS) and fit == 1:  # The name has the word itself, and not a similar one.
                    self.entities_named.setdefault(term, set()).add(node)
        return len(rows)

    def nodes_matching(self, fts_query: str) -> Iterator[int]:
        """Yield the id of every node that an FTS5 query finds, tier by tier and newest first."""
        for tier in self.lexicon.tiers:
            for node, _, _ in self.snapshot.db.execute(self._statement(tier), (fts_query, _NO_LIMIT)):
                yield node

    def _statement(self, tier: str) -> str:
        """Return SQL whose parameters are an FTS5 query and a limit.

        It gives rows of ids, (node, fact, predicate). The last two are NULL unless the match was in a fact.
        """
        if tier not in self._statements:
            self._statements[tier] = f"{self._select_matching(tier)} ORDER BY posting.rowid DESC LIMIT ?"
        return self._statements[tier]

    def _select_matching(self, tier: str) -> str:
        """Return `_statement` without its order and limit. `posting.rowid` is the id of the record that matched."""
        snapshot = self.snapshot
        is_match = f"posting.tokens MATCH ? AND {self.scope.admits_record(snapshot, 'posting.rowid')}"
        if tier == "details":
            # The record is a fact, a link or an entity. The node to return is the fact's subject, the link's event, or
            # the entity itself.
            event_of_link = (
                f"(SELECT {snapshot.latest_version_id('link.event')} FROM links link WHERE link.id = posting.rowid)"
            )
            # The last condition leaves out facts that start after `as_of`. Links and entities have no `fact.at`, and
            # the coalesce lets them pass.
            return (
                f"SELECT coalesce(fact.subject, {event_of_link}, posting.rowid), fact.id, fact.predicate"
                f" FROM search_details posting LEFT JOIN facts fact ON fact.id = posting.rowid"
                f" WHERE {is_match} AND coalesce(fact.at, 0) <= {snapshot.as_of}"
            )
        select = f"SELECT posting.rowid, NULL, NULL FROM search_{tier} posting"
        if not self.scope.is_narrow(snapshot):
            return f"{select} WHERE {is_match}"
        # The scope limits types, links or times, which `admits_node` tests on the node `n`. CROSS JOIN makes SQLite
        # read the search index first.
        ids = self.scope.ids(snapshot, of_entries=tier == "entries")  # No node outside this range can be in scope.
        return (
            f"{select} CROSS JOIN nodes n ON n.id = posting.rowid WHERE {is_match}"
            f" AND {self.scope.admits_node(snapshot)} AND posting.rowid >= {ids.start} AND posting.rowid < {ids.stop}"
        )

    def follow_names(self, *, entries_only: bool = False) -> None:
        """Where a term is in an entity's name, count it as a match for the events that link to the entity.

        With `entries_only`, follow only the link `about`, which is the one that entries use.
        """
        for term, entities in self.entities_named.items():
            if len(entities) > _MOST_NAMESAKES:
                continue
            event_ids = events_about(self.snapshot, entities, _MOST_LINKS)
            self.matches.add(event_ids, term, _LINKED_FIT)
            self.entry_ids.update(event_ids)
            if not entries_only:
                self.matches.add(events_otherwise_linking(self.snapshot, entities, _MOST_LINKS), term, _LINKED_FIT)

    def matched_facts_of(self, node: int) -> list[tuple[Fact, Fits]]:
        by_fact = self.matches.by_node_and_fact.get(node)
        if not by_fact:
            return []
        return [(fact, by_fact[fact.id]) for fact in facts_with_ids(self.snapshot, by_fact)]
