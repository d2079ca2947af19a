"""Reads a prompt: what the person asks, and what they pasted.

A filler is a stop word of any language, such as "the" or "und".
"""

from __future__ import annotations

from project_memory.model.text import is_unspaced
from project_memory.recall import tokens
from project_memory.recall.english import COMMON_WORDS, EVERYDAY_WORDS, STOP_WORDS, stem
from project_memory.recall.fillers import fillers_of, is_unspaced_filler, language_of
from project_memory.recall.terms import Term, query_terms

SHORT_WORD_LENGTH = 4
_TINY_WORD_LENGTH = 2
# The most characters that are read from a whole prompt, from its prose, and from its pasted text.
_LONGEST_PROMPT = 20_000
_LONGEST_REQUEST = 1200
_LONGEST_PASTE = 3000
_SHARE_OF_PLAIN_WORDS = 0.75  # In a line of prose, more than this share of the words are only letters.
_FEWEST_WORDS_OF_A_LOG_LINE = 4
_FEWEST_FILLERS_TO_TELL_LANGUAGE = 3  # Two may match by chance, since languages share many short words.
_FEWEST_WORDS_TO_GUESS_FILLERS = 6  # A shorter request with no known filler in it may well be English.

# The weights of words that say little. An ordinary word has the weight 1.
EVERYDAY_WEIGHT = 0.3
COMMON_WEIGHT = 0.45
_LIKELY_FILLER_WEIGHT = 0.2
_CHARACTER_PAIR_WEIGHT = 0.8  # In a script without spaces, one word gives several overlapping pairs of characters.


class Request:
    """`text` is what the person asks, `terms` are its words, and `pasted` is the code and logs around it."""

    def __init__(self, prompt: str) -> None:
        prose_lines, pasted_lines = _split(prompt[:_LONGEST_PROMPT])
        self.text = " ".join(prose_lines)[:_LONGEST_REQUEST]
        self.pasted = _both_ends("\n".join(pasted_lines).strip())
        words = tokens.plain_words(self.text)
        language = language_of(words)
        self.likely_fillers = _guess_fillers(words, language)
        fillers = STOP_WORDS | fillers_of(language)
        self.terms = [term for term in query_terms(self.text) if term.word not in fillers and telling_weight(term) > 0]
        for term in self.terms:
            term.weight *= _LIKELY_FILLER_WEIGHT if term.token in self.likely_fillers else telling_weight(term)

    def pasted_terms(self) -> list[Term]:
        """Return the terms of the pasted text, without stop words and everyday words."""
        return [
            term
            for term in query_terms(self.pasted)
            if term.word not in STOP_WORDS and telling_weight(term) > EVERYDAY_WEIGHT
        ]


def _guess_fillers(words: list[str], language: str) -> set[str]:
    """Guess the fillers of a text in a language for which there is no list of them.

    The guess is that every short word is a filler. Return their stems, or none if there is no need to guess.
    """
    if language == "english" or len(words) < _FEWEST_WORDS_TO_GUESS_FILLERS:
        return set()
    known_fillers = fillers_of(language).intersection(words)
    if len(known_fillers) >= _FEWEST_FILLERS_TO_TELL_LANGUAGE:  # The language is known, so there is no need to guess.
        return set()
    return {stem(word) for word in words if _is_short_word(word)}


def _is_short_word(word: str) -> bool:
    return len(word) <= SHORT_WORD_LENGTH and word.isalpha() and not is_unspaced(word[0])


def telling_weight(term: Term) -> float:
    """Return how much a word can say about a subject, from 0 to 1. This does not depend on what the memory holds."""
    word = term.word
    if is_unspaced(word[0]):  # A script without spaces, such as Chinese, is searched by pairs of characters.
        return 0 if len(word) == 1 or is_unspaced_filler(word) else _CHARACTER_PAIR_WEIGHT
    if word in EVERYDAY_WORDS or (len(word) <= _TINY_WORD_LENGTH and word.isascii()):
        return EVERYDAY_WEIGHT
    forms = (word, word.removesuffix("s"), term.token)  # The word itself, its singular and its stem.
    if any(form in EVERYDAY_WORDS or form in COMMON_WORDS for form in forms):
        return COMMON_WEIGHT
    return 1


def _split(prompt: str) -> tuple[list[str], list[str]]:
    """Return the lines of a prompt that are prose, and those that seem to be pasted code or logs."""
    prose: list[str] = []
    pasted: list[str] = []
    is_one_line = "\n" not in prompt.strip()
    for number, part in enumerate(prompt.split("```")):
        is_fenced = number % 2 == 1
        for line in part.splitlines():
            if not is_fenced and _is_prose(line, is_alone=is_one_line):
                prose.append(line)
            else:
                pasted.append(line)
    return prose, pasted


def _is_prose(line: str, *, is_alone: bool) -> bool:
    """Whether the person wrote this line, and did not paste it.

    A line that looks like part of a log is never prose. Any other line is prose if it reads as a sentence, or if it is
    the prompt's only line, which `is_alone` says.
    """
    words = line.split()
    if not words:
        return False
    first_word = words[0]
    starts_like_a_log = first_word.count(":") > 1 or first_word.startswith("[")  # 12:30:05, or [ERROR]
    if starts_like_a_log and len(words) >= _FEWEST_WORDS_OF_A_LOG_LINE:
        return False
    if is_alone or is_unspaced(first_word[0]):  # The tests below need a script that has spaces between its words.
        return True
    plain_words = [word for word in words if word.strip(".,;:?!¿¡").replace("'", "").isalpha()]
    if len(plain_words) <= len(words) * _SHARE_OF_PLAIN_WORDS:
        return False
    if line.startswith("- "):  # An item of a list.
        return True
    is_natural_language = not line.isascii() or language_of([word.lower() for word in words]) != "unknown"
    starts_with_a_letter = line.lstrip("¿¡")[:1].isalpha()
    starts_with_a_label = first_word.endswith(":")  # As in "TypeError: ...".
    return is_natural_language and starts_with_a_letter and not starts_with_a_label


def _both_ends(text: str) -> str:
    """Cut the middle out of a long paste. A log has its error at the start or at the end."""
    half = _LONGEST_PASTE // 2
    return text if len(text) <= _LONGEST_PASTE else f"{text[:half]}\n{text[-half:]}"
