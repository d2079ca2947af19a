"""Reads JSON as people save it: one value a line, one array, or objects spread over many lines."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from itertools import islice

from project_memory.model import jsonio
from project_memory.model.decoding import TextFile
from project_memory.model.errors import Invalid
from project_memory.model.vocabulary import MAX_LINE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json

# White space, a byte-order mark (\ufeff), the end-of-file mark of DOS (\x1a) and a no-break space (\xa0).
_PADDING = "\ufeff\x1a \t\r\n\xa0"
_BETWEEN_VALUES = r"[\s,]*"


def json_values(file: TextFile) -> Iterator[tuple[int, Json]]:
    """Yield (line number, value) for each value. An unreadable value is yielded as an `Invalid`, not raised."""
    lines = file.lines()
    is_first = True
    for number, line in enumerate(lines, 1):
        text = line.strip(_PADDING).removesuffix(",")  # A line that was copied from an array may end in a comma.
        if not text or text.startswith("```"):  # Pasted JSON may have a Markdown code fence around it.
            continue
        if is_first and _is_spread(text, file):
            yield from _SpreadValues(text, lines, number).read()
            return
        is_first = False
        try:
            yield number, jsonio.loads(text)
        except Invalid as failure:
            yield number, failure


def _is_spread(first_line: str, file: TextFile) -> bool:
    """Whether values may be spread over several lines: the file is an array or indented objects, and not JSON Lines."""
    if first_line.startswith("["):
        return True
    opens_an_object = first_line.startswith("{")
    closes_an_object = first_line.rstrip(",").endswith("}")  # The caller has removed only one trailing comma.
    if not opens_an_object or closes_an_object:
        return False
    # The first line opens an object and does not close it. If the second line opens another, the file is JSON Lines
    # with a broken first line. Otherwise the second line continues the first object.
    non_blank_lines = (line for line in file.for_another_pass().lines() if line.strip())
    first_two = list(islice(non_blank_lines, 2))
    return len(first_two) == 2 and not first_two[1].startswith("{")


class _SpreadValues:
    """Reads values that may span lines, through a buffer that holds a few MiB of the file at a time."""

    def __init__(self, first_line: str, later_lines: Iterator[str], line_number: int) -> None:
        self.later_lines = later_lines
        self.buffer = first_line + "\n"
        self.position = 0  # The index in `buffer` of the next character to read.
        self.line_number = line_number  # The line of the file on which that character stands.

    def read(self) -> Iterator[tuple[int, Json]]:
        """Yield (line number, value) for each value. At the first syntax error, yield an `Invalid` and stop."""
        between_values = re.compile(_BETWEEN_VALUES)
        is_in_array = self.buffer.startswith("[")
        if is_in_array:
            self.position += 1
        while True:
            self._refill()
            gap = between_values.match(self.buffer, self.position)
            assert gap is not None
            self._move_to(gap.end())
            if self.position == len(self.buffer):
                break
            if is_in_array and self.buffer[self.position] == "]":
                is_in_array = False
                self.position += 1
                continue
            starting_line = self.line_number
            try:
                value = self._next_value()
            except Invalid as problem:
                yield self.line_number, Invalid(f"not valid JSON: {problem}")
                return
            yield starting_line, value
        if is_in_array:
            yield self.line_number, Invalid("the array is never closed, so the file may be cut short")

    def _next_value(self) -> Json:
        """Read a value and move past it. On a syntax error, move to the error."""
        try:
            value, end = jsonio.DECODER.raw_decode(self.buffer, self.position)
        except json.JSONDecodeError as error:
            self._move_to(error.pos)
            raise Invalid(error.msg) from None
        except RecursionError:
            raise Invalid("it is nested too deeply") from None
        except ValueError as error:
            raise Invalid(str(error)) from None
        jsonio.check_nesting(self.buffer[self.position : end])
        self._move_to(end)
        return value

    def _move_to(self, position: int) -> None:
        self.line_number += self.buffer.count("\n", self.position, position)
        self.position = position

    def _refill(self) -> None:
        """Read more lines if the buffer may not hold the whole next value, which can have `MAX_LINE` characters."""
        if len(self.buffer) - self.position >= MAX_LINE:
            return
        new_lines = []
        new_characters = 0
        for line in self.later_lines:
            new_lines.append(line.rstrip("\r\n") + "\n")
            new_characters += len(line)
            if new_characters > 2 * MAX_LINE:  # Read more than one value needs, so that refills are rare.
                break
        if new_lines:
            self.buffer = self.buffer[self.position :] + "".join(new_lines)
            self.position = 0
