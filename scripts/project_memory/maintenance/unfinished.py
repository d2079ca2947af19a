"""Reads and writes the marker file that exists while an erasure has steps left.

The marker tells `erase --finish` what to do.
"""

from __future__ import annotations

import json
from typing import NamedTuple

from project_memory.files import read_bytes
from project_memory.store.location import Location


class Unfinished(NamedTuple):
    # The uid of the write that stores the erasure's tombstones, or "" if there are none to store. If a uid is given
    # but the memory has no such write, the erasure stopped before it erased anything.
    write: str = ""
    holders: tuple[str, ...] = ()  # The paths of the user's own files that hold the erased text, and are to be deleted.


def read(location: Location) -> Unfinished:
    """Return what the marker says. A missing, empty or damaged marker gives the defaults."""
    try:
        write, holders = json.loads(read_bytes(location.erasure_marker))
        return Unfinished(str(write), tuple(map(str, holders)))
    except (ValueError, TypeError, RecursionError):
        return Unfinished()


def mark(location: Location, unfinished: Unfinished) -> None:
    location.mark_erasure_unfinished(json.dumps(unfinished).encode())  # A JSON list: [write, holders].
