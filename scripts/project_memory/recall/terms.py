"""Turns a query into terms, and finds how rare each is in this memory.

`query_terms` makes a `Term` of each word. `correct_typos` respells those that no record holds. `weigh` then looks them
up in the `Lexicon`, and adds the similar tokens that will also count as matches.

A token is a word as the index holds it, which is usually its stem. A filler is a word that says nothing about the
subject, such as "please". A token's relatives are longer or shorter tokens with the same start.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import log

from project_memory.model.text import is_unspaced
from project_memory.recall import index, tokens
from project_memory.recall.english import STOP_WORDS, stem
from project_memory.recall.fillers import fillers_of, language_of
from project_memory.recall.inflections import Grammar, ends_as_turkish, grammar_of, has_turkish_letters
from project_memory.store.snapshot import Snapshot

MOST_TERMS = 40
USUAL_SIZE = 100  # `scaled_rarity` treats a memory with fewer records as if it had this many.
# A word that is on no list of fillers still counts as one if it is very common in this memory. It must be in more than
# this share of the records, and in more than this number of them.
_SHARE_OF_A_FILLER = 0.2
_RECORDS_OF_A_FILLER = 3

# The weights of terms that are not plain words of the query. A plain word has the weight 1.
_OTHER_FORM_WEIGHT = 0.6  # Another form of an identifier: `dryrun` for `dry-run`, or `user` for `userName`.
_TYPO_WEIGHT = 0.8  # A word that was corrected.
_LONE_CHARACTER_WEIGHT = 0.3  # One character of a script such as Chinese, in which pairs of characters say more.

# A "fit" says how well a token matches a term. The term's own token has the fit 1, and these stand-ins have less.
_RELATIVE_FIT = 0.5  # A longer or shorter token with the same start.
_INFLECTED_FIT = 0.95  # Another form of a Korean, Russian or Turkish word.

_SHORTEST_RELATIVE = 5  # A relative has at least this many letters.
_MOST_LETTERS_DROPPED = 4  # A relative is at most this much shorter than its token.
_MOST_LETTERS_ADDED = 5  # A relative is at most this much longer than its token.
_MOST_LONGER_RELATIVES = 6
_MOST_INFLECTIONS = 60  # Tokens that are tried for one stem.
_MOST_PARAMETERS = 900  # In one SQL statement.

_MOST_TYPOS = 3
_SHORTEST_TYPO = 5
_LONGEST_TYPO = 30
_SHORTEST_TO_DROP_OR_REPLACE = 6  # In a shorter word, letters are only swapped or inserted.
_SHORTEST_TO_CHANGE_FIRST_LETTER = 7  # In a shorter word, only a swap may change the first letter.

# A prefix followed by one of these two is the upper bound in a search for the tokens with that prefix.
_LAST_CHARACTER = "\U0010ffff"  # The last in Unicode.
_AFTER_Z = "{"  # The character that follows z.
_LETTERS = "abcdefghijklmnopqrstuvwxyz"


class Term:
    """A word of a query.

    `token` is its stem. `weight` says how much it matters in the query, where an ordinary word has 1. `forms` are the
    tokens that count as a match for it, each with its fit, from 0 to 1. `weigh` completes `forms` and sets `rarity`.
    """

    def __init__(self, word: str, weight: float = 1.0) -> None:
        self.set_word(word, weight)
        self.rarity = 0.0
        self.is_turkish = False  # Whether the query as a whole seems to be Turkish.

    def set_word(self, word: str, weight: float) -> None:
        self.word = word
        self.token = stem(word)
        self.weight = weight
        self.forms = {self.token: 1.0}

    @property
    def worth(self) -> float:
        return self.weight * self.rarity


class Lexicon:
    """Knows how many records of each tier of the index hold a token. Call `load` for a token before `count`."""

    def __init__(self, snapshot: Snapshot, tiers: Sequence[str] = index.TIERS) -> None:
        self.db = snapshot.db
        self.tiers = tiers
        self.counts: dict[str, dict[str, int]] = {}  # By token, and then by tier.
        self.load([index.RECORDS, index.TOKENS])  # The index keeps its totals as the counts of these two pseudo-tokens.
        self.records = self.count(index.RECORDS)

    def load(self, wanted: Iterable[str]) -> None:
        missing = list({token for token in wanted if token not in self.counts})
        self.counts.update({token: {} for token in missing})
        for start in range(0, len(missing), _MOST_PARAMETERS):
            batch = missing[start : start + _MOST_PARAMETERS]
            self._load_where(f"word IN ({', '.join('?' for _ in batch)})", batch)

    def _load_where(self, where: str, parameters: Sequence[str | int]) -> list[str]:
        """Load the counts of the tokens that meet an SQL condition, and return those that some record holds."""
        rows = self.db.execute(f"SELECT word, {', '.join(self.tiers)} FROM search_words WHERE {where}", parameters)
        indexed_tokens = []
        for token, *counts in rows:
            counts_by_tier = {tier: count for tier, count in zip(self.tiers, counts) if count}
            self.counts[token] = counts_by_tier
            if counts_by_tier:
                indexed_tokens.append(token)
        return indexed_tokens

    def count(self, token: str) -> int:
        return sum(self.counts[token].values())

    def count_of(self, term: Term) -> int:
        """Return how many records hold the term's own token. If none does, add up the counts of its other forms."""
        return self.count(term.token) or sum(map(self.count, term.forms))

    def mean_length(self, tier: str) -> float:
        """Return the mean number of tokens in a record of this tier."""
        return self.counts[index.TOKENS].get(tier, 1) / self.counts[index.RECORDS].get(tier, 1)

    def rarity(self, count: int) -> float:
        """Return BM25's inverse document frequency for a token that `count` records hold."""
        return log(1 + (max(self.records, count) - count + 0.5) / (count + 0.5))

    def scaled_rarity(self, count: int) -> float:
        """Return the rarity of a token that `count` records hold, on a scale that suits a memory of any size.

        The result is 1 if one record holds the token, and falls towards 0 as more do. It is halved for a filler.
        """
        records = max(self.records, USUAL_SIZE)
        rarity = log(1 + records / max(count, 1)) / log(1 + records)
        is_a_filler = count > max(_RECORDS_OF_A_FILLER, self.records * _SHARE_OF_A_FILLER)
        return rarity / 2 if is_a_filler else rarity

    def relatives(self, token: str) -> list[str]:
        """Return the indexed tokens that are this one with letters added or cut off, as postgresql is for postgres."""
        shortest_length = max(_SHORTEST_RELATIVE, len(token) - _MOST_LETTERS_DROPPED)
        shorter = [token[:length] for length in range(shortest_length, len(token))]
        self.load(shorter)
        longer = self._load_where(
            "word > ? AND word < ? AND length(word) <= ? LIMIT ?",
            (token, token + _AFTER_Z, len(token) + _MOST_LETTERS_ADDED, _MOST_LONGER_RELATIVES),
        )
        return [*longer, *(word for word in shorter if self.count(word))]

    def inflections(self, word: str, grammar: Grammar) -> list[str]:
        """Tokens that share a stem with this word."""
        stems = grammar.stems(word)
        prefix = min(stems, key=len)
        if prefix.isascii():  # Of the languages that have a `Grammar`, only Turkish uses Latin letters.
            prefix = prefix[:-1]  # A Turkish stem's last letter may change before a suffix.
        with_prefix = self._load_where(
            "word >= ? AND word < ? LIMIT ?", (prefix, prefix + _LAST_CHARACTER, _MOST_INFLECTIONS)
        )
        inflected = [token for token in with_prefix if stems & grammar.stems(token)]
        # A stem may be a word by itself. The index puts every word through the English `stem`, so do the same here.
        stem_tokens = [stem(form) for form in stems]
        self.load(stem_tokens)
        return inflected + [token for token in stem_tokens if self.count(token)]


def query_terms(text: str) -> list[Term]:
    """Return a term for each distinct word that is not a filler, or for every word if they are all fillers."""
    weights = _word_weights(text)
    language = language_of(list(weights))
    fillers = STOP_WORDS | fillers_of(language)
    subject_words = [word for word in weights if word not in fillers] or list(weights)
    terms: dict[str, Term] = {}
    for word in subject_words:
        term = Term(word, weights[word])
        term.is_turkish = language == "turkish" or (language == "unknown" and has_turkish_letters(text))
        if term.token not in terms or term.weight > terms[term.token].weight:
            terms[term.token] = term
    return list(terms.values())


def _word_weights(text: str) -> dict[str, float]:
    """Return the weight of each word of a text, and of each of the other forms that `tokens.split` gives."""
    weights: dict[str, float] = {}
    for chunk in text.split():
        words, other_forms = tokens.split(chunk)
        # In a script without spaces, such as Chinese, each pair of adjacent characters is weighted as a full word.
        bigrams = [form for form in other_forms if is_unspaced(form[0])]
        for form in other_forms:
            weights.setdefault(form, 1.0 if form in bigrams else _OTHER_FORM_WEIGHT)
        for word in words:
            weights[word] = _LONE_CHARACTER_WEIGHT if bigrams and is_unspaced(word[0]) else 1.0
    return weights


def weigh(terms: list[Term], lexicon: Lexicon, *, relatives: bool = True) -> list[Term]:
    """Set each term's `forms` and `rarity`. Return the terms that some record holds, the highest `worth` first.

    With `relatives`, tokens with the same start and inflections are added to the forms.
    """
    lexicon.load(term.token for term in terms)
    if relatives:
        for term in terms[:MOST_TERMS]:
            if len(term.token) >= _SHORTEST_RELATIVE and term.token.isascii() and term.token.isalpha():
                term.forms.update(dict.fromkeys(lexicon.relatives(term.token), _RELATIVE_FIT))
            for token in _inflections(term, lexicon):
                term.forms[token] = 1.0 if token == term.token else _INFLECTED_FIT
    for term in terms:
        term.forms = {token: fit for token, fit in term.forms.items() if lexicon.count(token)}
        term.rarity = lexicon.rarity(lexicon.count_of(term))
    indexed = [term for term in terms if term.forms]
    return sorted(indexed, key=lambda term: term.worth, reverse=True)[:MOST_TERMS]


def _inflections(term: Term, lexicon: Lexicon) -> list[str]:
    """Return the indexed tokens that are other forms of a Korean, Russian or Turkish term.

    A word that no record holds is tried as Turkish too, since a short query may not show its language.
    """
    is_unknown = not lexicon.count(term.token)
    may_be_turkish = term.is_turkish or (is_unknown and ends_as_turkish(term.word))
    grammar = grammar_of(term.word, may_be_turkish=may_be_turkish)
    return lexicon.inflections(term.word, grammar) if grammar else []


def correct_typos(terms: list[Term], lexicon: Lexicon) -> dict[str, str]:
    """If no record holds a term, change it to an indexed word that is one keystroke away. Return {typo: correction}."""
    lexicon.load(term.token for term in terms)
    suspects = [term for term in terms if not lexicon.count(term.token) and _may_be_a_typo(term)]
    suspects = [term for term in suspects if not _inflections(term, lexicon)]
    corrected = {}
    for term in suspects[:_MOST_TYPOS]:
        if word := _likeliest_correction(term.word, lexicon):
            corrected[term.word] = word
            term.set_word(word, _TYPO_WEIGHT)
    return corrected


def _may_be_a_typo(term: Term) -> bool:
    is_plain_word = term.weight == 1 and term.word.isascii() and term.word.isalpha()
    return is_plain_word and _SHORTEST_TYPO <= len(term.word) <= _LONGEST_TYPO


def _likeliest_correction(typo: str, lexicon: Lexicon) -> str | None:
    """The commonest word a keystroke away, preferring those with the same first letter."""
    longest_first = sorted(_one_keystroke_from(typo), key=len, reverse=True)
    # Map each token to its shortest spelling. A shorter word comes later, and so overwrites a longer one.
    shortest_spelling = {stem(word): word for word in longest_first}
    lexicon.load(shortest_spelling.keys())
    indexed = [token for token, word in shortest_spelling.items() if lexicon.count(token) and word not in STOP_WORDS]
    if not indexed:
        return None
    best = max(indexed, key=lambda token: (token.startswith(typo[0]), lexicon.count(token), token))
    return shortest_spelling[best]


def _one_keystroke_from(word: str) -> list[str]:
    """Return the spellings that differ from a word by one slip of the fingers.

    A change to a short word mostly makes another real word, so fewer kinds of slip are tried on it.
    """
    first_place = 0 if len(word) >= _SHORTEST_TO_CHANGE_FIRST_LETTER else 1
    places = range(first_place, len(word))
    swapped = [word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(len(word) - 1)]
    inserted = [word[:at] + letter + word[at:] for at in places for letter in _LETTERS]
    appended = [word + letter for letter in _LETTERS]
    if len(word) < _SHORTEST_TO_DROP_OR_REPLACE:
        return swapped + inserted + appended
    dropped = [word[:at] + word[at + 1 :] for at in places]
    replaced = [word[:at] + letter + word[at + 1 :] for at in places for letter in _LETTERS]
    return swapped + inserted + appended + dropped + replaced
