"""Scores the most promising candidates of a search by reading them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from project_memory.model.records import Fact, Node
from project_memory.model.vocabulary import ALIAS, DEFINITION, MESSAGE, NAME, SPEC, TEXT
from project_memory.recall import tokens
from project_memory.recall.postings import Postings
from project_memory.recall.terms import Term
from project_memory.store.definitions import high_volume_types
from project_memory.store.view import id_list

_K1, _B = 0.6, 0.25  # BM25, with little weight on repetition and length: records are short.
_READ = 4000  # Characters of a text that are read again. The index covers the rest.
_IN_NAME = 3.0
# In a conversation, how much of a word's score a turn takes from the turns around it.
_NEIGHBOURS = ((-1, 0.7), (1, 0.5), (-2, 0.3), (2, 0.4))


class Candidate:
    def __init__(self, node: Node) -> None:
        self.node = node
        self.scores: dict[Term, float] = {}
        self.facts: list[tuple[Fact, bool]] = []  # Those that matched, and whether each is in force.
        self.counts: Counter[str] = Counter()
        self.score = 0.0


class Ranking:
    def __init__(self, postings: Postings, terms: list[Term]) -> None:
        self.postings = postings
        self.view = postings.view
        self.terms = terms
        self.routine = set(high_volume_types(self.view))
        self.read: dict[int, Candidate] = {}

    def load(self, ids: Iterable[int], limit: int) -> list[Candidate]:
        """The first of these nodes that are within the scope."""
        view, scope = self.view, self.postings.scope
        counts = view.recorded("n.id") if scope.history else view.live("n.id")
        waiting, found = list(ids), []
        for start in range(0, len(waiting), limit):
            batch = waiting[start : start + limit]
            rows = view.db.execute(
                f"SELECT {Node.columns('n')} FROM nodes n WHERE n.id IN ({id_list(batch)})"
                f" AND +n.type != {DEFINITION} AND {counts} AND {scope.sql(view)}"
            )
            found += [self._candidate(Node(row)) for row in rows]
            if sum(bool(candidate.scores) for candidate in found) * 2 >= limit:
                break
        return found

    def _candidate(self, node: Node) -> Candidate:
        if node.id in self.read:
            return self.read[node.id]
        candidate = self.read[node.id] = Candidate(node)
        strengths = dict(self.postings.matches.own.get(node.id, {}))
        text = f"{node.text[:_READ]} {(node.why or '')[:_READ]}"
        for fact, held in self.postings.matched_facts(node.root):
            in_force = self._holds(node, fact)
            if in_force or fact.predicate in (NAME, ALIAS) or self.postings.scope.history:
                candidate.facts.append((fact, in_force))
                boost = _IN_NAME if fact.predicate in (NAME, ALIAS) and in_force else 1
                strengths.update({term: max(fit * boost, strengths.get(term, 0)) for term, fit in held.items()})
                if in_force and fact.predicate <= TEXT and fact.value:
                    text += f" {str(fact.value[2] or fact.value[1])[:_READ]}"
        found = tokens.tokens(text)
        counts = candidate.counts = Counter(found)
        tier = "entries" if node.is_entry else "details" if node.is_entity else "events"
        tier = "routine" if node.type == MESSAGE or node.type in self.routine else tier
        damping = _K1 * (1 - _B + _B * len(found) / self.postings.lexicon.mean_length(tier))
        for term in self.terms:
            fit, count = max([(fit, counts[t]) for t, fit in term.forms.items() if t in counts], default=(0.0, 0))
            strength = strengths.get(term, 0.0)
            if fit or strength:
                times, fit = max(count, strength, 1), max(fit, min(strength, 1.0))
                candidate.scores[term] = term.worth * fit * times * (_K1 + 1) / (times + damping)
        candidate.score = sum(candidate.scores.values())
        return candidate

    def _holds(self, node: Node, fact: Fact) -> bool:
        many = fact.predicate == ALIAS or (
            fact.predicate > SPEC and bool(self.view.shapes.spec(node.type, fact.predicate).get("many"))
        )
        holds = self.view.holds("f", many=many)
        return bool(self.view.scalar(f"SELECT 1 FROM facts f WHERE f.id = ? AND {holds}", fact.id))

    def with_neighbours(self, candidates: list[Candidate]) -> list[Candidate]:
        """An answer often shares no word with its question, so a message also scores for the turns around it."""
        turns = [c for c in sorted(candidates, key=lambda c: -c.score) if c.node.type == MESSAGE and c.scores]
        windows = [self._window(turn.node) for turn in turns[:60]]
        nearby = {id for window in windows for id in window if id}
        loaded = {c.node.id: c for c in self.load(nearby, len(nearby))} if nearby else {}
        borrowed: dict[int, dict[Term, float]] = {}
        for turn, window in zip(turns, windows):
            for distance, share in _NEIGHBOURS:
                if (id := window[2 - distance]) in loaded:
                    scores = borrowed.setdefault(id, dict(loaded[id].scores))
                    scores.update({t: max(score * share, scores.get(t, 0)) for t, score in turn.scores.items()})
        for id, scores in borrowed.items():
            loaded[id].score = sum(scores.values())
        return list({**{c.node.id: c for c in candidates}, **loaded}.values())

    def _window(self, message: Node) -> list[int]:
        """The ids of the two turns before a message, its own, and the two after. Zero stands for none."""
        sides = []
        for side, order in (("<", "DESC"), (">", "ASC")):
            rows = self.view.db.execute(
                f"SELECT o.owner FROM attributes a CROSS JOIN attributes o INDEXED BY attributes_by_text"
                f" ON o.predicate = ?1 AND o.value = a.value AND o.kind = 0 AND o.owner {side} ?2"
                f" WHERE a.predicate = ?1 AND a.owner = ?2 AND a.item = 0 ORDER BY o.owner {order} LIMIT 2",
                (self.view.terms.find("session"), message.id),
            )
            sides.append([*(id for (id,) in rows), 0, 0][:2])
        return [*reversed(sides[0]), message.id, *sides[1]]
