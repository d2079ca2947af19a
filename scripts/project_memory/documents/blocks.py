"""Cuts a text into headings and paragraphs, in such a way that joining them gives it back."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from project_memory.model.vocabulary import MAX_TEXT

SECTION, PARAGRAPH = "section", "paragraph"
BOM = "\ufeff"

_LONGEST = MAX_TEXT // 8  # Characters of four bytes each, with room for masks.
_UNWRAPPED = 200  # No line of wrapped text is longer.
_ATX = r" {0,3}(#{1,6})(?:[ \t]|$)"
_UNDERLINE = r" {0,3}(=+|-{2,})[ \t]*"
_FENCE = r"[ \t]*(`{3,}(?=[^`]*$)|~{3,})"
_CHAPTER = (
    r"(?i)\s*(?:(?P<outer>part|book|volume|act)|chapter|scene) "
    r"(?:\d+|[ivxlc]+|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|\w+ty(?:-\w+)?)"
    r"(?:\.|[.:]? *[-–—]? +(?-i:[^a-z])[^\n]*(?<![.,;])|)\s*"
)


class Block:
    """`gap` is the white space before it. Its `text` is never blank, and has no line end of its own."""

    def __init__(self, type: str, text: str, gap: str) -> None:
        self.type = type
        self.text = text
        self.gap = gap


class Layout:
    """A text as blocks. Where all of its lines end in the same way, they end in a line feed here."""

    def __init__(self, blocks: Iterable[Block], ending: str, newline: str) -> None:
        self.blocks = list(blocks)
        self.ending = ending
        self.newline = newline

    def text(self) -> str:
        joined = "".join([*(block.gap + block.text for block in self.blocks), self.ending])
        return joined.replace("\n", self.newline)


def cut(text: str, *, is_markdown: bool) -> Layout:
    newline = _newline(text)
    text = text.replace(newline, "\n")
    blocks, position = [], 0
    for type, first, last in _spans(text, is_markdown):
        for start in range(first, last, _LONGEST):
            end = min(start + _LONGEST, last)
            if text[start:end].strip():
                blocks.append(Block(type if start == first else PARAGRAPH, text[start:end], text[position:start]))
                position = end
    if not any(block.type == SECTION for block in blocks):
        for block in blocks:
            if len(block.text) <= 100 and re.fullmatch(_CHAPTER, block.text):
                block.type = SECTION
    return Layout(blocks, text[position:], newline)


def heading(text: str) -> tuple[int, str]:
    """A section's level and title."""
    if marks := re.match(_ATX, text):
        title = text[marks.end() :].strip()
        bare = title.rstrip("#")
        return len(marks[1]), bare.strip() if bare[-1:] in ("", " ", "\t") else title
    title, _, underline = text.rpartition("\n")
    if title and re.fullmatch(_UNDERLINE, underline):
        return 1 if "=" in underline else 2, title.strip()
    chapter = re.fullmatch(_CHAPTER, text[:100])
    return 1 if chapter and chapter["outer"] else 2, text.strip()


def _newline(text: str) -> str:
    returns, feeds = text.count("\r"), text.count("\n")
    if returns and not feeds:
        return "\r"
    return "\r\n" if returns and returns == feeds == text.count("\r\n") else "\n"


class _Line:
    def __init__(self, start: int, text: str) -> None:
        self.text = text.removesuffix("\r")
        self.start = start
        self.end = start + len(self.text)


def _lines(text: str) -> list[_Line]:
    lines, position = [], int(text.startswith(BOM))
    for line in text[position:].split("\n"):
        lines.append(_Line(position, line))
        position += len(line) + 1
    return lines


def _spans(text: str, is_markdown: bool) -> Iterator[tuple[str, int, int]]:
    lines = _lines(text)
    for type, first, last in _runs(lines):
        run = lines[first : last + 1]
        if type == PARAGRAPH and not is_markdown and any(len(line.text) > _UNWRAPPED for line in run):
            yield from ((PARAGRAPH, line.start, line.end) for line in run)
        else:
            yield type, run[0].start, run[-1].end


def _runs(lines: list[_Line]) -> Iterator[tuple[str, int, int]]:
    """The type, first line and last line of each block."""
    first = _front_matter(lines)
    if first:
        yield PARAGRAPH, 0, first - 1
    while first < len(lines):
        line, last = lines[first].text, first
        if fence := re.match(_FENCE, line):
            last = _closing(lines, first, fence[1])
            yield PARAGRAPH, first, last
        elif re.match(_ATX, line):
            yield SECTION, first, last
        elif line.strip() and _is_underlined(lines, first):
            last += 1
            yield SECTION, first, last
        elif line.strip():
            while last + 1 < len(lines) and _continues(lines[last + 1].text):
                last += 1
            yield PARAGRAPH, first, last
        first = last + 1


def _continues(line: str) -> bool:
    start = line.lstrip()[:1]
    return bool(start) and not (start in "#`~" and (re.match(_ATX, line) or re.match(_FENCE, line)))


def _is_underlined(lines: list[_Line], place: int) -> bool:
    has_rule = place + 1 < len(lines) and re.fullmatch(_UNDERLINE, lines[place + 1].text)
    return bool(has_rule) and not re.match(r"\s*(?:[-*+>|]\s|[-=]+\s*$)| {4}|\t", lines[place].text)


def _front_matter(lines: list[_Line]) -> int:
    """How many lines a leading block of settings between two `---` has."""
    if lines[0].text.rstrip() != "---" or not re.match(r"[\w-]+:", lines[1].text if lines[1:] else ""):
        return 0
    return next((place + 1 for place in range(1, len(lines)) if lines[place].text.rstrip() in ("---", "...")), 0)


def _closing(lines: list[_Line], opening: int, fence: str) -> int:
    """A fence that is never closed runs to the last line with text."""
    last = opening
    for place in range(opening + 1, len(lines)):
        if bare := lines[place].text.strip():
            last = place
            if bare.startswith(fence) and not bare.strip(fence[0]):
                break
    return last
