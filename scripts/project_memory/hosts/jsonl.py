"""Reads a transcript that has one JSON object on each line. A position in it is a byte offset.

In the transcript readers, an "entry" is one such line, parsed. It has nothing to do with the memory's entries.
"""

from __future__ import annotations

import json
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress

from project_memory.hosts.transcript import Transcript, TranscriptItem
from project_memory.model.vocabulary import MAX_LINE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json

_OPENING_LINES = 50  # How many lines `identify` reads at most.
# How many bytes `entries_before` looks back. It goes on to the next distance only if its caller asks for more entries.
_LOOK_BACK_DISTANCES = (64 * 1024, 1024 * 1024, 8 * 1024 * 1024)
# What translating a line may raise if the line is not shaped as expected.
_WRONG_SHAPE = (ValueError, TypeError, LookupError, AttributeError, RecursionError)


class JsonLinesTranscript(Transcript):
    """A transcript in a JSON Lines file. A host's subclass translates each line, in `items_in`."""

    _offset = 0  # Where the line that is being translated starts.

    @abstractmethod
    def items_in(self, entry: Json) -> list[TranscriptItem] | None:
        """Translate one line into items, and set `session` and `cwd` if the line names them.

        For a line of unknown shape, either return None or let an error such as KeyError escape. The line is then
        skipped.
        """

    def entries_before(self, text: str) -> Iterator[Json]:
        """Go backwards from the line that is being translated, and yield each entry whose line contains `text`.

        Some lines need an earlier one to make sense. For example, a tool's result needs its call. The earlier line is
        looked up in the file, and not remembered, so that reading can start at any line.
        """
        wanted = text.encode()
        end = self._offset
        for distance in _LOOK_BACK_DISTANCES:
            start = max(0, self._offset - distance)
            with open(self.path, "rb") as file:
                file.seek(start)
                if start > 0:  # `start` may be inside a line. Skip that line: the next round reads all of it.
                    start += len(file.readline(end - start))
                lines = file.read(end - start).split(b"\n")
            for line in reversed(lines):
                if wanted in line:
                    with suppress(ValueError):
                        yield json.loads(line)
            end = start

    def identify(self) -> bool:
        """Set `session` and `cwd` from the opening lines. Return whether any such line is in this host's format."""
        is_known = False
        with open(self.path, "rb") as file:
            for _ in range(_OPENING_LINES):
                line = file.readline(MAX_LINE)
                if line.strip() and self._parse(line, offset=0) is not None:
                    is_known = True
                if self.cwd:
                    break
        # Parsing has counted the tool calls in these lines. They would be counted again when the transcript is read.
        self.calls_made = self.calls_understood = 0
        return is_known or bool(self.cwd)

    def __iter__(self) -> Iterator[TranscriptItem]:
        with open(self.path, "rb") as file:
            file.seek(self.position)
            while line := file.readline(MAX_LINE):
                if len(line) == MAX_LINE:  # Too long to read, so skip to its end.
                    while line and not line.endswith(b"\n"):
                        line = file.readline(MAX_LINE)
                    items = None
                else:
                    items = self._parse(line, self.position)
                    if items is None and not line.endswith(b"\n"):
                        return  # The host is still writing this line.
                self.position = file.tell()
                if items is None:
                    self.unknown_lines += 1
                else:
                    yield from items

    def items_at(self, offsets: Iterable[int]) -> Iterator[TranscriptItem]:
        with open(self.path, "rb") as file:
            for offset in offsets:
                file.seek(offset)
                yield from self._parse(file.readline(MAX_LINE), offset) or []

    def _parse(self, line: bytes, offset: int) -> list[TranscriptItem] | None:
        """A line's items, or None if its shape is unknown."""
        if not line.strip():
            return []
        self._offset = offset
        try:
            entry = json.loads(line)
            timestamp = str(entry.get("timestamp") or "")
            self.started = self.started or timestamp
            items = self.items_in(entry)
        except _WRONG_SHAPE:
            return None
        if items is None or not all(isinstance(item.text, str) and isinstance(item.id, str) for item in items):
            return None
        for item in items:
            item.at = timestamp
            item.offset = offset
        return items


class UnknownTranscript(JsonLinesTranscript):
    """A file that no host claims. All its lines count as unknown."""

    def __init__(self, path: str, position: int) -> None:
        super().__init__(path, position, agent="")

    def items_in(self, entry: Json) -> None:
        return None


def text_of(content: Json) -> str:
    """The text of a message's content, which is either a string or a list of blocks, some of which have `text`."""
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content or [] if isinstance(block.get("text"), str))
