"""Turns text into the tokens that the index holds and a query asks for.

- A chunk is what stands between white space, such as `Dry-Runs`.
- A piece is a part of a chunk between punctuation: `Dry` and `Runs`.
- A word is a piece that is folded, meaning in lower case and without accents: `dry` and `runs`. In an unspaced script,
  such as Chinese, each character is a word.
- A chunk may have other forms by which it can be found, such as `dryruns`. `split` makes them.
- A token is the stem of a word or of another form, such as `run`.
"""

from __future__ import annotations

import unicodedata

from project_memory.model.text import is_unspaced, is_word_character, without_accents
from project_memory.recall.english import stem

VERSION = 1  # Raise it with any change to the tokens of some text: indexes are then rebuilt.

_LONGEST_TOKEN = 60  # Characters of a token.
_MOST_JOINED_WORDS = 6  # A chunk of more words than this is not taken for an identifier.
_MOST_CACHED = 50_000  # Chunks in `_cached_stems`.
_SYMBOLS = (("++", "plusplus"), ("#", "sharp"))  # As in C++ and F#.
# A translation table that keeps ASCII letters and digits, and makes a space of everything else.
_PUNCTUATION_TO_SPACES = bytes(code if code < 128 and chr(code).isalnum() else ord(" ") for code in range(256))
_CURLY_APOSTROPHE = "\u2019"
_EMOJI_SELECTOR = "\ufe0f"  # An invisible character that asks for the one before it to be drawn as an emoji.
# For each chunk seen so far, the stems of its words and those of its other forms.
_cached_stems: dict[str, tuple[list[str], list[str]]] = {}


def plain_words(text: str) -> list[str]:
    """Return the words of a text in order, folded but not stemmed."""
    found = []
    for chunk in text.split():
        words, _ = split(chunk)
        found += words
    return found


def words_and_parts(text: str) -> list[str]:
    """Return the words as `plain_words` does, but cut a camelCase word, such as KeyError, into its parts."""
    pieces = [piece[:_LONGEST_TOKEN] for chunk in text.split() for piece in _pieces(chunk)]
    return [_folded(part) for piece in pieces for part in _camel_case_parts(piece)]


def tokens(text: str) -> list[str]:
    """The stems of the words in order, then those of the other forms."""
    in_order: list[str] = []
    others: list[str] = []
    for chunk in text.split():
        word_stems, other_stems = _cached_stems.get(chunk) or _stem_and_cache(chunk)
        in_order += word_stems
        others += other_stems
    return in_order + others


def _stem_and_cache(chunk: str) -> tuple[list[str], list[str]]:
    if len(_cached_stems) > _MOST_CACHED:
        _cached_stems.clear()
    words, other_forms = split(chunk)
    _cached_stems[chunk] = [stem(word) for word in words], [stem(form) for form in other_forms]
    return _cached_stems[chunk]


def split(chunk: str) -> tuple[list[str], list[str]]:
    """Return the words of a chunk in order, and the other forms by which it can be found.

    The other forms are an identifier joined up (`dryrun` for `dry-run`), the parts of a camelCase word, and each pair
    of neighbouring characters in an unspaced script.
    """
    if chunk.isascii() and chunk.isalpha() and not _has_mixed_case(chunk):
        return [chunk[:_LONGEST_TOKEN].lower()], []  # A shortcut for the usual case, one plain word.
    words: list[str] = []
    other_forms: list[str] = []
    for piece in _pieces(chunk):
        if not piece.isascii() and is_unspaced(piece[0]):
            words += list(piece)
            other_forms += [first + second for first, second in zip(piece, piece[1:])]
            continue
        if word := _folded(piece[:_LONGEST_TOKEN]):
            words.append(word)
        if len(piece) <= _LONGEST_TOKEN and _has_mixed_case(piece):
            # A single letter says nothing, and a part that is the whole piece is among the words already.
            other_forms += [_folded(part) for part in _camel_case_parts(piece) if 1 < len(part) < len(piece)]
    if 1 < len(words) <= _MOST_JOINED_WORDS and not any(is_unspaced(word[0]) for word in words):
        other_forms.append(_joined(words))
    return words, [form for form in other_forms if form]


def _has_mixed_case(word: str) -> bool:
    """Whether a word may be camelCase. A capital at the start alone, as in `Header`, does not count."""
    is_plain = len(word) == 1 or word[1:].islower() or word.isupper() or word.isdigit()
    return not is_plain


def _folded(word: str) -> str:
    return without_accents(word.casefold())


def _joined(words: list[str]) -> str:
    """Join the words of an identifier: `dry-run` gives `dryrun`. The version 3.11 gives `3x11`, to differ from 311."""
    first, second, *_ = words
    separator = "x" if first[-1].isdigit() and second.isdigit() else ""
    return separator.join(words)[:_LONGEST_TOKEN]


def _pieces(chunk: str) -> list[str]:
    """The runs of letters and digits. A change between a spaced and an unspaced script also ends a run."""
    if not chunk.isascii():
        chunk = unicodedata.normalize("NFKC", chunk).replace(_CURLY_APOSTROPHE, "'").replace(_EMOJI_SELECTOR, "")
    chunk = _with_symbols_spelled(_without_apostrophes(chunk))
    if chunk.isascii():
        return chunk.encode().translate(_PUNCTUATION_TO_SPACES).decode().split()
    spaced = []
    was_unspaced = False
    for character in chunk:
        if is_unspaced(character) != was_unspaced:
            spaced.append(" ")
            was_unspaced = not was_unspaced
        spaced.append(character if is_word_character(character) else " ")
    return "".join(spaced).split()


def _without_apostrophes(chunk: str) -> str:
    """`Ana's` becomes `Ana`, and `don't` becomes `dont`."""
    if "'" not in chunk:
        return chunk
    unpunctuated = chunk.rstrip('.,;:!?)"')
    if unpunctuated.endswith(("'s", "'S")):
        chunk = unpunctuated[: -len("'s")]
    return chunk.replace("'", "")


def _with_symbols_spelled(chunk: str) -> str:
    """Spell out a symbol that follows a single letter: `C++` becomes `cplusplus`, and `F#` becomes `fsharp`."""
    for symbol, name in _SYMBOLS:
        before, found, after = chunk.partition(symbol)
        if not found:
            continue
        last, last_but_one = before[-1:], before[-2:-1]  # Either may be empty.
        follows_a_lone_letter = last.isalpha() and not last_but_one.isalnum()
        if follows_a_lone_letter and not after[:1].isalpha():
            chunk = f"{before.lower()}{name} {after}"
    return chunk


def _camel_case_parts(word: str) -> list[str]:
    """`parseHTTPHeader` has three parts, and `URLs` one."""
    parts = []
    start = 0
    for place in range(1, len(word)):
        rest = word[place + 1 :]
        # In parseHTTPHeader, the H of HTTP follows lower case, and the H of Header precedes it.
        follows_lower_case = word[place - 1].islower()
        precedes_lower_case = rest[:1].islower() and rest != "s"  # The plural s of URLs does not count.
        if word[place].isupper() and (follows_lower_case or precedes_lower_case):
            parts.append(word[start:place])
            start = place
    return [*parts, word[start:]]
