"""Turns text into the tokens that the index holds and a query asks for."""

from __future__ import annotations

import unicodedata

from project_memory.model.text import is_unspaced, is_word_character, without_accents
from project_memory.recall.english import stem

VERSION = 1  # Raise it with any change to the tokens of some text: indexes are then rebuilt.

_LONGEST = 60
_SYMBOLS = (("++", "plusplus"), ("#", "sharp"))
_ASCII_PIECES = bytes(c if chr(c).isalnum() else 32 for c in range(128)) + bytes(128)
_stems: dict[str, tuple[list[str], list[str]]] = {}


def split(chunk: str) -> tuple[list[str], list[str]]:
    """The folded words of text without spaces, in order, and its other forms.

    The other forms are an identifier joined up, the parts of a camelCase word, and the bigrams of unspaced scripts.
    """
    if chunk.isascii() and chunk.isalpha() and (chunk[1:].islower() or chunk.isupper() or len(chunk) == 1):
        return [chunk[:_LONGEST].lower()], []
    words: list[str] = []
    forms: list[str] = []
    for piece in _pieces(chunk):
        if not piece.isascii() and is_unspaced(piece[0]):
            words += piece
            forms += [piece[n : n + 2] for n in range(len(piece) - 1)]
            continue
        words.append(without_accents(piece[:_LONGEST].casefold()))
        if len(piece) <= _LONGEST and not (piece[1:].islower() or piece.isupper() or piece.isdigit()):
            parts = _camel_parts(piece)
            forms += [without_accents(part.casefold()) for part in parts if len(parts) > 1 and len(part) > 1]
    words = [word for word in words if word]
    if 1 < len(words) <= 6 and not any(is_unspaced(word[0]) for word in words):
        forms.append(("x" if words[0][-1].isdigit() and words[1].isdigit() else "").join(words)[:_LONGEST])
    return words, forms


def _pieces(chunk: str) -> list[str]:
    if not chunk.isascii():
        chunk = unicodedata.normalize("NFKC", chunk).replace("\u2019", "'").replace("\ufe0f", "")
    if "'" in chunk:
        bare = chunk.rstrip('.,;:!?)"')
        chunk = (bare[:-2] if bare[-2:].lower() == "'s" else chunk).replace("'", "")
    for symbol, name in _SYMBOLS:
        before, found, after = chunk.partition(symbol)
        if found and before[-1:].isalpha() and not before[-2:-1].isalnum() and not after[:1].isalpha():
            chunk = f"{before.lower()}{name} {after}"
    if chunk.isascii():
        return chunk.encode().translate(_ASCII_PIECES).decode().split()
    spaced, was_unspaced = [], False
    for character in chunk:
        if is_unspaced(character) != was_unspaced:
            spaced.append(" ")
            was_unspaced = not was_unspaced
        spaced.append(character if is_word_character(character) else " ")
    return "".join(spaced).split()


def _camel_parts(word: str) -> list[str]:
    parts, start = [], 0
    for n in range(1, len(word)):
        if word[n].isupper() and (word[n - 1].islower() or (word[n + 1 : n + 2].islower() and word[n + 1 :] != "s")):
            parts.append(word[start:n])
            start = n
    return [*parts, word[start:]]


def plain_words(text: str) -> list[str]:
    """The words in order and unstemmed, by which a phrase is judged."""
    return [word for chunk in text.split() for word in split(chunk)[0]]


def tokens(text: str) -> list[str]:
    """The stems of the words in order, then those of the other forms."""
    ordered: list[str] = []
    others: list[str] = []
    for chunk in text.split():
        known = _stems.get(chunk)
        if known is None:
            if len(_stems) > 50_000:
                _stems.clear()
            words, forms = split(chunk)
            known = _stems[chunk] = [stem(word) for word in words], [stem(form) for form in forms]
        ordered += known[0]
        others += known[1]
    return ordered + others
