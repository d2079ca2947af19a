"""Updates the local state that refers to records by id, after a merge has given those records new ids."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Mapping

from project_memory.store.settings import State

# The areas of local state whose names contain a record's id. A name is one or more words, separated by spaces, and the
# number here is the index of the word that is the id. In "review.accepted", for example, a name is like "stale 42".
AREAS = {
    "lesson.wins": 0,
    "lesson.losses": 0,
    "lesson.streak": 0,
    "lesson.recurrences": 0,
    "lesson.outdated": 0,
    "skill.uses": 0,
    "skill.born": 0,
    "skill.written": 0,
    "skill.edits": 0,
    "paths.accepted": 0,
    "overruled": 0,
    "review.accepted": 1,
}


def renumber(state: State, moved: Mapping[range, int]) -> None:
    """Replace the old ids in the names of local state with the new ones.

    `moved` has an item for each write, from its old ids to its new first id. {range(10, 13): 20} says that 10, 11 and
    12 are now 20, 21 and 22. The ranges are in order, and have no gaps between them.
    """
    if not moved:
        return
    old_ranges = list(moved)
    old_starts = [old_range.start for old_range in old_ranges]
    all_old_ids = range(old_ranges[0].start, old_ranges[-1].stop)
    for area, id_index in AREAS.items():
        renamed = {}  # Stored only at the end, since a new name may equal an old one that is still to be moved.
        for name, value in state.all(area).items():
            words = name.split(" ")
            if not words[id_index].isdigit():
                continue
            old_id = int(words[id_index])
            if old_id not in all_old_ids:
                continue
            old_range = old_ranges[bisect_right(old_starts, old_id) - 1]  # The range that holds `old_id`.
            place_in_write = old_id - old_range.start
            words[id_index] = str(moved[old_range] + place_in_write)
            renamed[" ".join(words)] = value
            state.remove(area, name)
        for name, value in renamed.items():
            state.put(area, name, value)
