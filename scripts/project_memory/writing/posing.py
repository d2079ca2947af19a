"""Refuses keys and names that would let an agent's record pose as something else.

Examples are a note with the key `decision:x`, a second person with the owner's name, and a name in which a Cyrillic
letter stands in for a Latin one.
"""

from __future__ import annotations

import unicodedata

from project_memory.model.errors import Refused
from project_memory.model.keys import shown_key
from project_memory.model.records import Node
from project_memory.model.text import clip, fold
from project_memory.model.vocabulary import ALIAS, NAME, PERSON
from project_memory.store.questions import effects
from project_memory.store.roles import ROLE
from project_memory.store.snapshot import Snapshot
from project_memory.writing.batch import Batch
from project_memory.writing.reserved import BUILT_IN_TYPES

_REDACTION_MARK = "[redacted"  # How the mask of a secret starts, as in "[redacted password]".


def check_write(batch: Batch) -> None:
    """Refuse an agent's write if any key or name that it has added is misleading."""
    if not batch.caller.is_restricted:  # A person, and the program's own learner, may use any key.
        return
    snapshot = batch.read()
    write_id = batch.appender.write_id
    new_actor_ids = effects.new_actor_ids(snapshot, write_id)
    for id, key, type in effects.new_keys(snapshot, write_id):
        if not batch.is_by_program(id):  # The program may add records of its own to an agent's write.
            _check_key(key, fold(type), is_actor=id in new_actor_ids)
    owners_name = effects.owners_name_taken(snapshot, write_id, batch.owner) if batch.owner else None
    if owners_name:
        raise Refused(
            f"{clip(owners_name, 60)!r} is a name of the memory's owner", "choose one that tells the two apart"
        )
    # This write's nodes have the ids after `write_id`.
    new_people = snapshot.select(Node, "r.id > ? AND +r.type = ?", write_id, PERSON)
    for person in new_people:
        _check_alphabets(snapshot, person)


def _check_key(key: str, type: str, *, is_actor: bool) -> None:
    """Refuse a key whose prefix names another type or mixes alphabets, or that seems to include a remark."""
    prefix, colon, _ = fold(unicodedata.normalize("NFKC", key)).partition(":")
    is_built_in = type in BUILT_IN_TYPES
    # Roles and skills are not built-in types, but a record of a built-in type must not pass for one of them either.
    is_reserved_prefix = prefix in BUILT_IN_TYPES or (is_built_in and prefix in (ROLE, "skill"))
    if colon and is_reserved_prefix and prefix != type:
        raise Refused(f"the key {clip(key, 60)!r} would make this {type} pass for a {prefix}", f"start it with {type}:")

    # The keys of built-in types and of actors are printed beside labels, which are remarks such as UNVERIFIED. So a key
    # like `note:x (verified)` would mislead. Other keys may have any form, since the rows of an imported table keep the
    # keys that they came with.
    is_shown_beside_labels = is_built_in or is_actor
    has_spaces_or_brackets = shown_key(key) != key  # `shown_key` puts such a key in quotes.
    was_redacted = _REDACTION_MARK in key  # The mask has brackets that the agent did not write.
    if is_shown_beside_labels and has_spaces_or_brackets and not was_redacted:
        raise Refused(
            f"the key {clip(key, 60)!r} could be read as a key with labels", f"use one word, as in {type}:short-name"
        )

    if colon and _mixes_alphabets(prefix):
        raise _mixed_alphabets_error(key)


def _check_alphabets(snapshot: Snapshot, person: Node) -> None:
    """Refuse a person if any word of their key, name or aliases mixes alphabets."""
    words = person.key.replace(":", " ").split()
    for predicate in (NAME, ALIAS):
        for fact in snapshot.facts_in_force(person, predicate):
            words += str(snapshot.json_value(fact.value)).split()
    for word in words:
        if _mixes_alphabets(word):
            raise _mixed_alphabets_error(word)


def _mixes_alphabets(word: str) -> bool:
    """Whether a word has both Latin letters and Greek or Cyrillic ones, which can look the same."""
    if word.isascii():
        return False
    # A letter's Unicode name starts with its alphabet, as in "CYRILLIC SMALL LETTER A".
    alphabets = {unicodedata.name(letter, "").partition(" ")[0] for letter in word}
    return "LATIN" in alphabets and bool(alphabets & {"GREEK", "CYRILLIC"})


def _mixed_alphabets_error(text: str) -> Refused:
    return Refused(f"{clip(text, 60)!r} mixes alphabets whose letters look alike", "write it in one alphabet")
