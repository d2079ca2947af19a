"""The short names by which the brief's index lists entries, and by which `show` finds them again.

A "telling" word is one that may name a subject, such as "rounding", unlike "the" or "decided".
"""

from __future__ import annotations

from project_memory.model.errors import Ambiguous, Unknown
from project_memory.model.keys import key_from, without_digest
from project_memory.model.records import Node, Record
from project_memory.model.text import fold, is_unspaced, one_line, words
from project_memory.model.vocabulary import ENTRY_TYPES
from project_memory.recall.english import EVERYDAY_WORDS, STOP_WORDS
from project_memory.recall.fillers import fillers_of, language_of
from project_memory.store import refs
from project_memory.store.snapshot import Snapshot

_READ_CHARACTERS = 300  # How much of an entry's text is searched for words.
_MOST_NAME_WORDS = 4  # In a name that is made from a text.
_MOST_NAME_CHARACTERS = 32  # In a name that is made from a text.
_MOST_NAME_BYTES = 80  # In any name.
_FEWEST_KEY_WORDS = 3  # A generated key needs this many telling words to say what its entry is about.
# Words that introduce a statement, as in "We decided to...".
_FRAMING = ("decided", "decide", "agreed", "going", "remember", "note", "noted", "prefer", "prefers", "important")
_UNTELLING_WORDS = {*STOP_WORDS, *EVERYDAY_WORDS, *_FRAMING}


def short_name_of(entry: Node, type: str) -> str:
    """Return an entry's short name: `rounding` for the key `decision:rounding`.

    If the key says little, the name is made from the telling words of the text.
    """
    name = one_line(_whole_name(entry, type))
    clipped = name.encode()[:_MOST_NAME_BYTES]
    return clipped.decode("utf-8", "ignore").strip()  # "ignore" drops a character that was cut in two.


def _whole_name(entry: Node, type: str) -> str:
    """Return the short name before it is cut to length."""
    name = without_digest(entry.key).removeprefix(f"{type}:")
    if has_generated_key(entry, type):
        return _name_from_text(entry.text) if has_poor_key(entry, type) else name
    if _is_only_an_id(name, entry.text):
        return f"{name}-{_name_from_text(entry.text)}".rstrip("-")  # The text may give no words.
    return name


def _is_only_an_id(name: str, text: str) -> bool:
    """Whether a name is a bare id, such as adr-0007 or shop-a3f.

    Such a name has a digit, and at most one word of letters only. It shares no word with the entry's text.
    """
    if not any(map(str.isdigit, name)):
        return False
    whole_words = [word for word in words(name) if word.isalpha()]
    return len(whole_words) <= 1 and set(words(name)).isdisjoint(words(text[:_READ_CHARACTERS]))


def has_generated_key(entry: Node, type: str) -> bool:
    """Whether the entry's key was generated from the first words of its text, because none was chosen."""
    _, _, name = entry.key.partition(":")
    first_character = entry.text[:1]
    if first_character.isalnum() and fold(name[:1]) != fold(first_character):
        return False  # A shortcut, which saves calling `key_from` for most chosen keys.
    return entry.key.startswith(key_from(type, entry.text))  # A suffix is added if the plain key was taken.


def has_poor_key(entry: Node, type: str) -> bool:
    """Whether the entry's generated key has few telling words, although its text has more."""
    name = without_digest(entry.key).removeprefix(f"{type}:")
    count_in_key = len(telling_words(name))
    if count_in_key >= _FEWEST_KEY_WORDS:
        return False
    if any(map(is_unspaced, name)):  # Words cannot be counted in a script that is written without spaces.
        return False
    return count_in_key < len(telling_words(entry.text))


def telling_words(text: str) -> list[str]:
    """The distinct words that may name a subject, in order."""
    all_words = words(text[:_READ_CHARACTERS])
    fillers = fillers_of(language_of(all_words))
    distinct = [word for word in dict.fromkeys(all_words) if len(word) > 1]
    return [word for word in distinct if word not in _UNTELLING_WORDS and word not in fillers]


def _name_from_text(text: str) -> str:
    """Join the first few telling words with hyphens."""
    name = ""
    for word in telling_words(text)[:_MOST_NAME_WORDS]:
        if name and len(f"{name}-{word}") > _MOST_NAME_CHARACTERS:
            break
        if name:
            name += "-"
        name += word[:_MOST_NAME_CHARACTERS]
    return name


def records_named(snapshot: Snapshot, ref: str) -> list[Record]:
    """Return the record that `ref` refers to, and the entries that have `ref` as their short name.

    There may be several: `rounding` is the name of both `decision:rounding` and `lesson:rounding`.
    """
    try:
        found = [refs.resolve(snapshot, ref)]
    except (Unknown, Ambiguous):
        if entries := _entries_named(snapshot, ref):
            return list(entries)
        raise
    # A bare `rounding` may have been resolved as an entity's name. That must not hide `decision:rounding`.
    if ":" not in ref:
        found += _entries_with_keys(snapshot, ref)
    return found


def _entries_with_keys(snapshot: Snapshot, name: str) -> list[Node]:
    """Return the entries whose key is `name` with an entry's type before it, such as `decision:NAME`."""
    found = [snapshot.node_with_key(f"{type}:{name.strip()}") for type in ENTRY_TYPES]
    return [entry for entry in found if entry]


def _entries_named(snapshot: Snapshot, name: str) -> list[Node]:
    """Return the entries in force that have this short name, with or without `TYPE:` before it.

    If there are none, return any entries with the key `TYPE:name`, even if they have ended.
    """
    wanted = fold(one_line(name))
    found = []
    for entry in snapshot.events_in_force(snapshot.terms.find_all(ENTRY_TYPES)):
        type = snapshot.terms[entry.type]
        short_name = fold(short_name_of(entry, type))
        if wanted in (short_name, f"{type}:{short_name}"):
            found.append(entry)
    return found or _entries_with_keys(snapshot, name)
