"""Makes and checks keys, ids, and the names of types and predicates.

A key is a record's readable name, such as `decision:rounding`. A record's id, such as `8msq7zn20fwt1kqz.3`, is the id
of its write, a dot, and its place in that write.
"""

from __future__ import annotations

import os
import unicodedata

from project_memory.model.errors import Invalid
from project_memory.model.text import FIRST_UNSPACED, is_word_character, one_line, shell_word, words
from project_memory.model.vocabulary import MAX_KEY

_ID_LETTERS = "0123456789abcdefghjkmnpqrstvwxyz"  # Crockford's base 32, which leaves out i, l, o and u.
_ID_LENGTH = 16
_NOTE_DIGEST_LENGTH = 8  # An imported note's key ends in a digest of this many characters.
_MOST_PLACE_DIGITS = 11  # The place is the number after the dot in a record's id.
_LONGEST_NAME = 100
# The program prints remarks after a key, such as UNVERIFIED. A key with these characters could imitate one.
_REMARK_PUNCTUATION = set('()[]<>,;"`')

# A slug is the part of a generated key that is made from the text.
_SLUG_SOURCE_LENGTH = 200
_SLUG_LENGTH = 40
_SLUG_WORDS = 5
_SLUG_WORDS_BEYOND_ASCII = 8  # More, since in some scripts each character counts as a word.


def clean_key(key: str) -> str:
    """Return a key that the user gave, trimmed and in Unicode's composed form. Refuse one that is not valid."""
    key = key.strip()
    if not key.isascii():
        key = unicodedata.normalize("NFC", key)
    if not key or len(key) > MAX_KEY:
        raise Invalid(f"a key has 1 to {MAX_KEY} characters", "use one like decision:rounding")
    # A key may have the few unprintable characters that `one_line` leaves alone, such as the zero-width joiner.
    if not key.isprintable() and one_line(key) != key:
        raise Invalid(f"the key {key[:60]!r} holds a control character", "use one like decision:rounding")
    looks_like_an_id = "." in key and split_id(key) is not None
    if looks_like_an_id:
        raise Invalid(f"the key {key} has the form of a record's id", "give it a prefix, as in note:NAME")
    return key


def key_from(type_name: str, text: str) -> str:
    """Make a key from a record's type and first words, such as `decision:use-postgres`. It may be taken already."""
    most_words = _SLUG_WORDS if text.isascii() else _SLUG_WORDS_BEYOND_ASCII
    slug = ""
    for word in words(text[:_SLUG_SOURCE_LENGTH])[:most_words]:
        if slug and len(slug) + len(word) > _SLUG_LENGTH:
            break
        if slug:
            # `words` splits text such as Chinese into single characters. They are joined again without hyphens.
            continues_unspaced_text = len(word) == 1 and _meet_in_unspaced_script(slug, word)
            if not continues_unspaced_text:
                slug += "-"
        slug += word[:_SLUG_LENGTH]
    return f"{type_name}:{slug or 'untitled'}"


def _meet_in_unspaced_script(before: str, after: str) -> bool:
    """Whether `before` ends and `after` starts in a script that may be written without spaces, such as Chinese."""
    return ord(before[-1]) >= FIRST_UNSPACED and ord(after[0]) >= FIRST_UNSPACED


def without_digest(key: str) -> str:
    """Drop the digest that ends an imported note's key: `note:use-uv-3fa9c1d2` becomes `note:use-uv`."""
    stem, _, ending = key.rpartition("-")
    is_hexadecimal = set(ending) <= set("0123456789abcdef")
    is_digest = len(ending) == _NOTE_DIGEST_LENGTH and is_hexadecimal and not _looks_like_a_date(ending)
    has_type_prefix = ":" in stem
    return stem if is_digest and has_type_prefix else key


def _looks_like_a_date(digits: str) -> bool:
    """Whether eight characters are probably a date such as 20260331."""
    return digits.isdigit() and digits.startswith(("19", "20"))


def is_name(name: str) -> bool:
    """Whether this is a valid name for a type or predicate. Such a name can be a step of a query's path."""
    if len(name) > _LONGEST_NAME or name.startswith(("_", "-")) or name.endswith("-"):
        return False
    has_letter = any(character.isalpha() for character in name)
    return has_letter and all(character in "_-" or is_word_character(character) for character in name)


def check_name(name: str, what: str) -> str:
    """Return `name` if it is valid, and otherwise refuse it. `what` says what it names, such as "type"."""
    if not is_name(name):
        raise Invalid(
            f"{name[:60]!r} cannot name a {what}",
            f"use letters, digits, - and _, as in {snake_case(name[:60]) or 'unit_price'}",
        )
    return name


def snake_case(header: str) -> str:
    """A name made from a heading: both "Unit price" and "unitPrice" give unit_price."""
    name = ""
    for word in words(_split_camel_case(header)):
        if name and not _meet_in_unspaced_script(name, word):
            name += "_"
        name += word
    if name and not any(character.isalpha() for character in name):
        return f"column_{name}"  # A name needs a letter, which a heading such as "2026" lacks.
    return name


def _split_camel_case(text: str) -> str:
    spaced = []
    previous = ""
    for character in text:
        if previous.islower() and character.isupper():
            spaced.append(" ")
        spaced.append(character)
        previous = character
    return "".join(spaced)


def new_write_id() -> str:
    """Return a random id for a write: 16 letters of 5 bits each."""
    return "".join(_ID_LETTERS[byte % len(_ID_LETTERS)] for byte in os.urandom(_ID_LENGTH))


def is_write_id(text: str) -> bool:
    return len(text) == _ID_LENGTH and all(letter in _ID_LETTERS for letter in text)


def split_id(text: str) -> tuple[str, int] | None:
    """Split a record's id into its write's id and its place in that write. Return None if the text is no such id."""
    write, _, place = text.partition(".")
    if is_write_id(write) and place.isascii() and place.isdigit() and len(place) <= _MOST_PLACE_DIGITS:
        return write, int(place)
    return None


def shown_key(key: str) -> str:
    """Return a key for display. It is quoted if it has spaces or punctuation, so that no part can pass for a remark."""
    has_remark_punctuation = not _REMARK_PUNCTUATION.isdisjoint(key)
    has_spaces = len(key.split()) > 1
    return shell_word(key) if has_remark_punctuation or has_spaces else key
