"""Keeps a list of erased ids outside the database, so that neither a backup nor an old export can bring them back.

A record's place is its number within its write, so its id in this copy is the write's id plus its place.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from project_memory.files import read_bytes, write_private
from project_memory.model.keys import is_write_id
from project_memory.model.records import Correction
from project_memory.store.location import Location
from project_memory.store.questions.undoing import write_named
from project_memory.store.snapshot import Snapshot
from project_memory.writing.erasure import Cut

# What a range's field may be: nothing, a name such as "why", or one of the record's attributes, as in "attr:3".
# "label" is the name of the record's type or predicate, and "label:3" is the name of one of its attributes.
_FIELD = r"[a-z]*|(attr|label):\d{1,9}"
FILE_NAME = "erased.jsonl"


class ErasedRange(NamedTuple):
    """Erased records, named in a way that holds in every copy. In the file, each is a JSON array of these fields."""

    write_uid: str
    first: int  # The places in that write of the first record and the last.
    last: int
    field: str  # Empty if the records were erased whole.


def paths(location: Location) -> list[str]:
    """Return where the list is kept: beside the memory, and also with the automatic backups if those are elsewhere."""
    return location.lasting_paths(FILE_NAME)


def read(location: Location) -> list[ErasedRange]:
    ranges = []
    for path in paths(location):
        for line in read_bytes(path).splitlines():
            try:
                erased = ErasedRange(*json.loads(line))
            except (ValueError, TypeError, RecursionError):
                continue  # Skip a damaged line, and keep the others.
            if _is_well_formed(erased):
                ranges.append(erased)
    return _without_repeats(ranges)


def _is_well_formed(erased: ErasedRange) -> bool:
    if [type(part) for part in erased] != [str, int, int, str]:
        return False
    is_known_field = re.fullmatch(_FIELD, erased.field) is not None and erased.field != "attr"  # "attr" needs a number.
    return is_known_field and is_write_id(erased.write_uid) and 0 <= erased.first <= erased.last


def add_erasures_of(snapshot: Snapshot, location: Location) -> None:
    """Add all that is erased in a copy of the memory to the list at `location`."""
    listed_ranges = read(location)
    ranges = _without_repeats([*listed_ranges, *_ranges_in(snapshot)])
    if ranges == listed_ranges:
        return
    content = "".join(json.dumps(erased) + "\n" for erased in ranges).encode()
    for path in paths(location):
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        write_private(path, content)


def cuts_for(snapshot: Snapshot, ranges: Iterable[ErasedRange]) -> Iterator[Cut]:
    """Yield the ranges as cuts of this copy's own ids. Ranges in writes that this copy lacks are left out."""
    for erased in ranges:
        write = write_named(snapshot, erased.write_uid)
        if write and write.id + erased.last <= write.last:  # A damaged line must not reach into other writes.
            yield Cut(write.id + erased.first, write.id + erased.last, erased.field or None)


def _ranges_in(snapshot: Snapshot) -> Iterator[ErasedRange]:
    for tombstone in snapshot.select(Correction, "r.act = 'erase' ORDER BY r.id"):
        write = snapshot.write_of(tombstone.target)
        yield ErasedRange(write.uid, tombstone.target - write.id, tombstone.through - write.id, tombstone.field or "")


def _without_repeats(ranges: list[ErasedRange]) -> list[ErasedRange]:
    return list(dict.fromkeys(ranges))
