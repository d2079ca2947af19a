"""Weighs what a prompt shares with one record, so that `offers` can decide whether to show the record.

Each shared word or phrase adds to a score. A word that no other record has adds about 1, and a commoner word adds less.
A cue is one of the words or phrases in an entry's attribute `keywords`.

The "request" is the prompt without any pasted code or logs. Each of its terms has a weight, which is 1 for a word that
says much about the subject. The weight is lower for an everyday word, and for a part of an identifier.
"""

from __future__ import annotations

from project_memory.model.text import is_unspaced
from project_memory.recall import tokens
from project_memory.recall.english import EVERYDAY_WORDS, STOP_WORDS, stem
from project_memory.recall.ranking import Candidate
from project_memory.recall.requests import EVERYDAY_WEIGHT, SHORT_WORD_LENGTH, Request
from project_memory.recall.terms import Lexicon, Term

_READ_CHARACTERS = 1200  # Only the start of each text is compared.

# What a word is worth, depending on where the record has it. If it is in several places, the first listed counts.
_WORTH_BY_PLACE = {
    "key": 1.25,
    "text": 1.0,
    "cues": 0.7,  # Cues are many and vague. A worth of 1 would show twice as many irrelevant records.
    "quote": 0.5,  # A quote is speech, and mostly filler in whatever language it is.
    "details": 1.15,  # A scope, a fact, or the name of what the record is about.
}
_SHORT_WORD_WEIGHT = 0.9  # Short words are more ambiguous than long ones.

# What is added to the score, besides the worth of single words of the request.
_WORD_PAIR_BONUS = 0.25  # For each two words that stand next to each other in both the request and the record.
_WHOLE_CUES_BONUS = 0.4  # The request holds one whole cue of several words, or two cues of one word.
_WHOLE_REQUEST_BONUS = 0.5  # The record holds every word of the request that has full weight.
_QUOTED_PASTE_BONUS = 0.4  # The record has a run of consecutive words from the pasted text.
_PASTED_WORD_WORTH = 0.6  # For each word in such a run, if it is rare.

_MOST_PAIRS = 2  # No more pairs of words than this earn a bonus.
_SHORTEST_RUN = 3  # Words.


class Evidence:
    """What one record shares with a prompt.

    The `weigh_` methods fill `parts` with what each shared word or phrase adds, under a label that `reminder --explain`
    prints. `score` is their sum.
    """

    def __init__(self, candidate: Candidate, keywords: str, lexicon: Lexicon) -> None:
        self.candidate = candidate
        self.node = candidate.node
        self.lexicon = lexicon
        self.keywords = keywords[:_READ_CHARACTERS]
        self.parts: dict[str, float] = {}
        # Whether a full-weight word of the request is in the record's key or details, or is one of its cues.
        self.is_named = False
        self.is_quoted = False  # Whether the record has a run of consecutive words from the pasted text.

    @property
    def score(self) -> float:
        return sum(self.parts.values())

    def weigh_request(self, request: Request) -> None:
        """Add a part for each word and phrase that the record shares with what the person asks."""
        _, _, name = self.node.key.partition(":")
        tokens_by_place = {
            "key": set(tokens.tokens(name)),
            "text": self.candidate.tokens,
            "cues": set(tokens.tokens(self.keywords)),
            "quote": set(tokens.tokens((self.node.quote or "")[:_READ_CHARACTERS])),
        }
        cues = _stems_of_each_cue(self.keywords)
        fits = self.candidate.fits  # For each term that the record has, 1 if it has that very word, and else less.
        for term, fit in fits.items():
            # Skip a low-weight term that is inside another matched term, so that "parseHeader" does not count again as
            # "parse".
            has_low_weight = term.weight < 1
            if has_low_weight and any(term.word in other.word for other in fits if other is not term):
                continue
            place = _place_of(term, tokens_by_place)
            rarity = self.lexicon.scaled_rarity(self.lexicon.count_of(term))
            worth = _WORTH_BY_PLACE[place]
            if _is_short(term.word):
                worth *= _SHORT_WORD_WEIGHT
            # The fit is squared, so that a word which is only similar counts for much less than the word itself.
            self.parts[f"{term.word} ({place})"] = term.weight * fit**2 * rarity * worth

            is_full_match = term.weight == 1 and fit == 1
            is_a_cue_by_itself = [term.token] in cues  # Each cue is a list of stems.
            if is_full_match and (place in ("key", "details") or is_a_cue_by_itself):
                self.is_named = True
        if len(fits) > 1:  # A shared phrase needs at least two shared terms.
            self._weigh_phrases(request, cues)

    def _weigh_phrases(self, request: Request, cues: list[list[str]]) -> None:
        request_stems = [word for word in _stems(request.text) if word not in request.likely_fillers]
        shared_pairs = _runs(request_stems, length=2) & _runs(_stems(self.node.text), length=2)
        if shared_pairs:
            self.parts["words in a row"] = _WORD_PAIR_BONUS * min(len(shared_pairs), _MOST_PAIRS)

        full_weight_tokens = {term.token for term in request.terms if term.weight == 1}
        # A cue is "whole" if the request has every one of its words, and at least one of them has full weight.
        words_of_whole_cues: set[str] = set()
        for cue in cues:
            if set(cue).issubset(request_stems) and full_weight_tokens.intersection(cue):
                words_of_whole_cues.update(cue)
        if len(words_of_whole_cues) > 1:
            self.parts["whole cues"] = _WHOLE_CUES_BONUS

        matched_tokens = {term.token for term in self.candidate.fits}
        if len(full_weight_tokens) > 1 and full_weight_tokens.issubset(matched_tokens):
            self.parts["all of the request"] = _WHOLE_REQUEST_BONUS

    def weigh_paste(self, pasted: str) -> None:
        """Add parts for the runs of consecutive words that the record shares with pasted code or logs.

        Such text shares single words with almost anything, so only a run counts, as when a record quotes an error.
        """
        texts = (self.node.text, self.node.why or "", self.keywords)
        record_words = tokens.words_and_parts(" ".join(text[:_READ_CHARACTERS] for text in texts))
        shared_runs = _runs(tokens.words_and_parts(pasted), _SHORTEST_RUN) & _runs(record_words, _SHORTEST_RUN)
        quoted_words = {word for run in shared_runs for word in run} - STOP_WORDS
        if len(quoted_words) < _SHORTEST_RUN:  # The runs were mostly stop words, such as "the".
            return
        self.is_quoted = True
        self.parts["quotes what was pasted"] = _QUOTED_PASTE_BONUS
        self.lexicon.load(map(stem, quoted_words))
        for word in sorted(quoted_words, key=record_words.index):
            weight = EVERYDAY_WEIGHT if word in EVERYDAY_WORDS else 1
            rarity = self.lexicon.scaled_rarity(self.lexicon.count(stem(word)))
            self.parts[f"{word} (pasted)"] = _PASTED_WORD_WORTH * weight * rarity


def _place_of(term: Term, tokens_by_place: dict[str, set[str]]) -> str:
    """Return the first place that has a form of the term. If none has, the index found it in the record's details."""
    for place, tokens_there in tokens_by_place.items():
        if not tokens_there.isdisjoint(term.forms):
            return place
    return "details"


def _is_short(word: str) -> bool:
    return len(word) <= SHORT_WORD_LENGTH and not is_unspaced(word[0])


def _stems_of_each_cue(keywords: str) -> list[list[str]]:
    """Split `keywords` into cues at commas and semicolons, or else at spaces. Return the stems of each cue."""
    keywords = keywords.replace(";", ",")
    cues = keywords.split(",") if "," in keywords else keywords.split()
    return [_stems(cue) for cue in cues]


def _stems(text: str) -> list[str]:
    return [stem(word) for word in tokens.plain_words(text[:_READ_CHARACTERS]) if word not in STOP_WORDS]


def _runs(words: list[str], length: int) -> set[tuple[str, ...]]:
    """Return every sequence of `length` consecutive words."""
    return {tuple(words[start : start + length]) for start in range(len(words) - length + 1)}
