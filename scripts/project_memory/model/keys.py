"""Keys, ids, and the names of types and predicates."""

from __future__ import annotations

import os
import unicodedata

from project_memory.model.errors import Invalid
from project_memory.model.text import is_word_character, one_line, words
from project_memory.model.vocabulary import MAX_KEY

_ID_LETTERS = "0123456789abcdefghjkmnpqrstvwxyz"
_ID_LENGTH = 16


def clean_key(key: str) -> str:
    key = key.strip()
    if not key.isascii():
        key = unicodedata.normalize("NFC", key)
    if not key or len(key) > MAX_KEY:
        raise Invalid(f"a key has 1 to {MAX_KEY} characters", "use one like decision:rounding")
    if not key.isprintable() and one_line(key) != key:
        raise Invalid(f"the key {key[:60]!r} holds a control character", "use one like decision:rounding")
    if "." in key and split_id(key):
        raise Invalid(f"the key {key} has the form of a record's id", "give it a prefix, as in note:NAME")
    return key


def key_from(type_name: str, text: str) -> str:
    """The key of a record that was given none, before any suffix."""
    slug = ""
    for word in words(text[:200])[: 5 if text.isascii() else 8]:
        if slug and len(slug) + len(word) > 40:
            break
        run_on = len(word) == 1 and word >= "\u0e00" and slug[-1:] >= "\u0e00"
        slug += word[:40] if run_on or not slug else f"-{word[:40]}"
    return f"{type_name}:{slug or 'untitled'}"


def is_name(name: str) -> bool:
    """Whether a type or predicate can be called this, and so be written in a path."""
    plain = name.replace("-", "_")
    if not (plain.isascii() and plain.isidentifier()) and not all(is_word_character(c) or c == "_" for c in plain):
        return False
    return 0 < len(name) <= 100 and plain[0] != "_" and name[-1] != "-" and any(c.isalpha() for c in name)


def check_name(name: str, what: str) -> str:
    if not is_name(name):
        raise Invalid(
            f"{name[:60]!r} cannot name a {what}",
            f"use letters, digits, - and _, as in {snake_case(name[:60]) or 'unit_price'}",
        )
    return name


def snake_case(header: str) -> str:
    pairs = zip(" " + header, header)
    name = "_".join(words("".join(f" {c}" if before.islower() and c.isupper() else c for before, c in pairs)))
    if not name.isascii():  # Unspaced scripts were split by character.
        around = zip(" " + name, name, name[1:] + " ")
        name = "".join(c for before, c, after in around if c != "_" or min(before, after) < "\u0e00")
    return f"column_{name}" if name and not any(c.isalpha() for c in name) else name


def new_write_id() -> str:
    """80 random bits."""
    return "".join(_ID_LETTERS[byte % 32] for byte in os.urandom(_ID_LENGTH))


def is_write_id(text: str) -> bool:
    return len(text) == _ID_LENGTH and not text.strip(_ID_LETTERS)


def split_id(text: str) -> tuple[str, int] | None:
    """A record's id as its write and its place in that write."""
    write, _, place = text.partition(".")
    if is_write_id(write) and place.isascii() and place.isdigit() and len(place) < 12:
        return write, int(place)
    return None
