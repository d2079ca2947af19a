"""Keeps digests of erased content, so that an import can recognise that content and not bring it back.

The digests are in a file outside the database, where they survive a restore. Each `of_...` function returns the digest
of one kind of content. Equal content gives an equal digest in any copy of the memory.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from hashlib import sha256

from project_memory.files import read_bytes, remove_file, write_private
from project_memory.model import values
from project_memory.model.text import fold
from project_memory.model.values import Value
from project_memory.store.location import Location
from project_memory.store.snapshot import Snapshot

FILE_NAME = "erased.digests"
_DIGEST_LENGTH = 16


def _digest(*parts: object) -> str:
    """Hash the parts, ignoring differences of case and white space."""
    single_spaced = [" ".join(str(part).split()) for part in parts]
    folded = [fold(part) for part in single_spaced]
    # `ascii` gives the list's repr, which keeps the parts apart and can always be encoded.
    return sha256(ascii(folded).encode()).hexdigest()[:_DIGEST_LENGTH]


def of_key(key: str) -> str:
    return _digest("key", key)


def of_name(name: str) -> str:
    """Return the digest for the name of an entity that was erased completely."""
    return _digest("name", name)


def of_entry(text: str) -> str:
    return _digest("entry", text)


def of_note(hash_in_key: str) -> str:
    """Return the digest for an imported note. Such a note's key ends in a hash of its text, as in `...-9f3c01ab`."""
    return _digest("note", hash_in_key)


def of_event(type: str, text: str, at: int | None) -> str:
    return _digest("event", type, text, at)


def of_block(document: str, text: str) -> str:
    """Return the digest for one heading or paragraph. `document` is the key of its document."""
    return _digest("block", document, text)


def of_field(key: str, name: str) -> str:
    """Return the digest which says that some value of the field `name` was removed from the node `key`.

    An import checks this first. If the field has lost no value, the import need not work out `of_value` for it.
    """
    return _digest("field", key, name)


def of_value(key: str, name: str, value: object, at: int | None) -> str:
    """Return the digest for one value of the field `name` of the node `key`. `value` comes from `comparable`."""
    return _digest("value", key, name, value, at)


def comparable(snapshot: Snapshot, value: Value) -> object:
    """Return a value in a form that is the same in every copy. A ref becomes its target's key, since ids differ."""
    return snapshot.key(int(value.stored)) if value.kind == values.REF else value.stored


def of_removed_value(key: str, name: str, value: object, at: int | None) -> set[str]:
    """Return all the digests to keep for a removed value, so that an import finds it with or without its time."""
    return {of_field(key, name), of_value(key, name, value, at=None), of_value(key, name, value, at)}


def paths(location: Location) -> list[str]:
    """Return where the file of digests is kept: beside the memory, and perhaps also with the automatic backups."""
    return location.lasting_paths(FILE_NAME)


def read(location: Location) -> set[str]:
    """Return the digests from every one of the `paths`."""
    digests: set[str] = set()
    for path in paths(location):
        digests.update(read_bytes(path).decode("ascii", "replace").split())
    return digests


def add(location: Location, digests: Iterable[str]) -> None:
    stored_digests = read(location)
    all_digests = stored_digests.union(digests)
    if all_digests == stored_digests:
        return
    for path in paths(location):
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        write_private(path, "\n".join(sorted(all_digests)).encode())


def forget(location: Location) -> None:
    for path in paths(location):
        remove_file(path)
