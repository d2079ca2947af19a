"""Shares the brief's bytes between the index, which only names entries, and the sections, which give them in full."""

from __future__ import annotations

from project_memory.brief.index import Index
from project_memory.brief.sections import Line, Sections
from project_memory.model.records import Node
from project_memory.model.text import size

_MOST_ENTRIES_IN_SMALL_INDEX = 250
_SHARE_FOR_SECTIONS = 0.35  # The part of the room that a large index must leave for the sections.
_NEWEST_DECISIONS = 3  # How many of the newest decisions get room before a large index does.
_SHORTEST_LINE = 30  # Bytes. No line fits in less.
_MOST_MISFITS = 8  # Lines are clipped to similar sizes, so once this many have not fitted, the rest are not tried.


def fill(sections: Sections, index: Index, room: int) -> list[Line]:
    """Fit the sections and the index into `room` bytes, and return the lines that were put into the sections.

    A small index keeps all its names, and the sections get the room that is left. If the index is large, the sections
    get a fixed share first, and the index is shortened to fit the rest. Essential lines come before wanted ones.
    """
    filler = _Filler(index)
    room -= sum(size_of_lines(section.rendered()) for section in sections.all)  # What the sections hold already.
    is_index_large = sum(index.totals.values()) > _MOST_ENTRIES_IN_SMALL_INDEX or index.size > room
    if is_index_large:
        share = int(room * _SHARE_FOR_SECTIONS)
        # At first the essential lines get only two thirds of the share, so that some is left for the newest decisions.
        filler.take(sections.essential, room=share * 2 // 3)
        # The rest of the share goes to those decisions, and then to the essential lines that did not fit above.
        newest_decisions = sections.wanted[:_NEWEST_DECISIONS]  # The wanted lines start with the newest decisions.
        filler.take([*newest_decisions, *sections.essential], room=share - filler.bytes_used)
        room -= filler.bytes_used
        index.fit(room)
    # Whatever the index leaves goes to the sections. `take` skips the lines that it has taken already.
    filler.take([*sections.essential, *sections.wanted], room=room - index.size, credit_names=True)
    return filler.taken


def size_of_lines(lines: list[str]) -> int:
    """In bytes, with a line break after each."""
    return sum(size(line) + 1 for line in lines)


class _Filler:
    """Moves lines into their sections, and takes the names of their entries out of the index."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self.taken: list[Line] = []
        self.bytes_used = 0
        self._shown_ids: set[str] = set()

    def take(self, lines: list[Line], *, room: int, credit_names: bool = False) -> None:
        """Take lines in order until `room` bytes are used, and pass over those that do not fit.

        Taking a line removes its entry's name from the index. With `credit_names`, the bytes that this frees are
        subtracted from the line's cost.
        """
        limit = self.bytes_used + room
        misfits = 0
        for line in lines:
            bytes_left = limit - self.bytes_used
            if bytes_left < _SHORTEST_LINE or misfits == _MOST_MISFITS:
                break
            if self._is_taken(line):
                continue
            entry = self._indexed_entry(line)
            credit = self.index.size_of_name(entry) if credit_names and entry else 0
            if not self._take_if_it_fits(line, bytes_left, credit):
                misfits += 1

    def _is_taken(self, line: Line) -> bool:
        """Whether this line has been taken, or another line for the same record."""
        if line in self.taken:
            return True
        return line.node is not None and line.source.shown_id(line.node) in self._shown_ids

    def _indexed_entry(self, line: Line) -> Node | None:
        """The line's record, if it is one of the project's entries. The index lists no other records."""
        if line.node and line.node.is_entry and line.source is self.index.inventory.source:
            return line.node
        return None

    def _take_if_it_fits(self, line: Line, bytes_left: int, credit: int) -> bool:
        """Take the longest wording of the line that fits, and return whether there was one."""
        section = line.section
        new_heading = [] if section.rendered() else [section.heading]  # A section's first line pays for its heading.
        for make_text in line.wordings:
            text = make_text()
            cost = size_of_lines([*new_heading, text]) - credit
            if cost <= bytes_left:
                self._add(line, text)
                self.bytes_used += cost
                return True
        return False

    def _add(self, line: Line, text: str) -> None:
        line.section.lines.append(text)
        self.taken.append(line)
        if line.node:
            self._shown_ids.add(line.source.shown_id(line.node))
        if entry := self._indexed_entry(line):
            self.index.take_out(entry)
        elif line.section.unlisted_count:
            # The section's closing line, "(N more: ...)", counts the records that the brief does not name at all.
            line.section.unlisted_count -= 1
