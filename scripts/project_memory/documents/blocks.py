"""Cuts a text into headings and paragraphs, in such a way that joining them gives it back."""

from __future__ import annotations

import re
from collections import namedtuple
from collections.abc import Iterable, Iterator

from project_memory.model.vocabulary import MAX_TEXT

SECTION = "section"
PARAGRAPH = "paragraph"
BOM = "\ufeff"  # The byte-order mark.

# The most characters in a block. A character takes up to four bytes, so a block fills at most half of MAX_TEXT bytes.
# The other half is spare, since masking a secret can make the text longer.
_LONGEST_BLOCK = MAX_TEXT // 8
_LONGEST_WRAPPED_LINE = 200  # In plain text, a longer line shows that each line is a paragraph.
_LONGEST_CHAPTER_HEADING = 100
_HASH_HEADING = r" {0,3}(?P<hashes>#{1,6})(?:[ \t]|$)"  # The start of "## Title".
_UNDERLINE = r" {0,3}(=+|-{2,})[ \t]*"  # The line "=====" or "-----" under a title.
# Opens a code block. No backtick may follow a backtick fence on its line.
_FENCE = r"[ \t]*(?P<fence>`{3,}(?=[^`]*$)|~{3,})"
# The start of a list item, a quotation, a table's row, a horizontal rule or indented code. An underline does not make
# such a line a heading.
_NEVER_A_TITLE = r"\s*(?:[-*+>|]\s|[-=]+\s*$)| {4}|\t"
_FRONT_MATTER_SETTING = r"[\w-]+:"  # Such as "title:".
# A heading in a text without markup, such as "Chapter 3" or "PART TWO: The Return".
_CHAPTER = (
    # Its first word. The group `outer` is for the divisions that contain chapters or scenes.
    r"(?i)\s*(?:(?P<outer>part|book|volume|act)|chapter|scene) "
    # Its number, in digits, in Roman numerals or in words.
    r"(?:\d+|[ivxlc]+|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|\w+ty(?:-\w+)?)"
    # One of three endings.
    r"(?:"
    # A full stop, as in "Chapter 3."
    r"\."
    # A separator and a title, as in "Chapter 3: Home". The title cannot start in lower case or end like a sentence.
    r"|[.:]? *[-–—]? +(?-i:[^a-z])[^\n]*(?<![.,;])"
    # Nothing, as in "Chapter 3".
    r"|"
    r")\s*"
)

Heading = namedtuple("Heading", ["level", "title"])
_Span = namedtuple("_Span", ["type", "start", "end"])  # A block, as offsets into the text.


class Block:
    """A paragraph or a section's heading: `type` is PARAGRAPH or SECTION.

    `text` is never blank, and does not include its final line end. `gap` is the white space before it.
    """

    def __init__(self, type: str, text: str, gap: str) -> None:
        self.type = type
        self.text = text
        self.gap = gap


class Layout:
    """A text as blocks, with `ending`, the white space after the last block.

    `newline` is the line end that the original text uses, such as CR LF. The blocks and `ending` have a line feed in
    its place.
    """

    def __init__(self, blocks: Iterable[Block], ending: str, newline: str) -> None:
        self.blocks = list(blocks)
        self.ending = ending
        self.newline = newline

    def text(self) -> str:
        body = "".join(block.gap + block.text for block in self.blocks)
        return (body + self.ending).replace("\n", self.newline)


def cut(text: str, *, is_markdown: bool) -> Layout:
    """Cut a text into blocks. If it has no Markdown headings, lines such as "Chapter 3" become its headings."""
    newline = _detect_newline(text)
    text = text.replace(newline, "\n")
    blocks = []
    previous_end = 0
    for span in _spans(text, is_markdown):
        # A span that is too long for one record goes on in further paragraphs.
        for start in range(span.start, span.end, _LONGEST_BLOCK):
            end = min(start + _LONGEST_BLOCK, span.end)
            if text[start:end].strip():
                type = span.type if start == span.start else PARAGRAPH
                blocks.append(Block(type, text[start:end], gap=text[previous_end:start]))
                previous_end = end
    if not any(block.type == SECTION for block in blocks):
        _mark_chapters(blocks)
    return Layout(blocks, text[previous_end:], newline)


def _mark_chapters(blocks: list[Block]) -> None:
    """Turn each paragraph that reads like a chapter's heading into a section."""
    for block in blocks:
        if len(block.text) <= _LONGEST_CHAPTER_HEADING and re.fullmatch(_CHAPTER, block.text):
            block.type = SECTION


def heading(text: str) -> Heading:
    """Return the level and title of a heading, which has hashes, an underline, or no markup at all."""
    if opening := re.match(_HASH_HEADING, text):
        after_hashes = text[opening.end() :].strip()
        return Heading(level=len(opening["hashes"]), title=_without_closing_hashes(after_hashes))
    title, _, underline = text.rpartition("\n")
    if title and re.fullmatch(_UNDERLINE, underline):
        level = 1 if "=" in underline else 2
        return Heading(level, title.strip())
    chapter = re.fullmatch(_CHAPTER, text[:_LONGEST_CHAPTER_HEADING])
    level = 1 if chapter and chapter["outer"] else 2
    return Heading(level, text.strip())


def _without_closing_hashes(title: str) -> str:
    """Turn "Title ##" into "Title". Hashes that touch the last word, as in "C#", belong to the title."""
    bare = title.rstrip("#")
    if not bare or bare.endswith((" ", "\t")):
        return bare.strip()
    return title


def _detect_newline(text: str) -> str:
    """Return the line end that all lines share, or a line feed if they differ."""
    carriage_returns = text.count("\r")
    line_feeds = text.count("\n")
    if carriage_returns and not line_feeds:
        return "\r"
    if carriage_returns and carriage_returns == line_feeds == text.count("\r\n"):
        return "\r\n"
    return "\n"


class _Line:
    """A line without its line end. `start` and `end` are its offsets in the whole text."""

    def __init__(self, start: int, text: str) -> None:
        self.text = text.removesuffix("\r")  # A text with mixed line ends still has its CRs.
        self.start = start
        self.end = start + len(self.text)


def _lines(text: str) -> list[_Line]:
    lines = []
    position = len(BOM) if text.startswith(BOM) else 0
    for line in text[position:].split("\n"):
        lines.append(_Line(position, line))
        position += len(line) + 1  # One more for the line feed.
    return lines


def _spans(text: str, is_markdown: bool) -> Iterator[_Span]:
    """Yield where each block starts and ends. In plain text whose lines are not wrapped, each line is a paragraph."""
    for type, lines in _group_lines(_lines(text)):
        is_plain_paragraph = type == PARAGRAPH and not is_markdown
        if is_plain_paragraph and any(len(line.text) > _LONGEST_WRAPPED_LINE for line in lines):
            for line in lines:
                yield _Span(PARAGRAPH, line.start, line.end)
        else:
            yield _Span(type, lines[0].start, lines[-1].end)


def _group_lines(lines: list[_Line]) -> Iterator[tuple[str, list[_Line]]]:
    """Yield the type and the lines of each block."""
    front_matter_length = _front_matter_length(lines)
    if front_matter_length:
        yield PARAGRAPH, lines[:front_matter_length]
    first = front_matter_length  # The index of the next block's first line.
    while first < len(lines):
        if not lines[first].text.strip():
            first += 1
            continue
        type, last = _block_at(lines, first)
        yield type, lines[first : last + 1]
        first = last + 1


def _block_at(lines: list[_Line], first: int) -> tuple[str, int]:
    """Return the type of the block that starts at the line `first`, and the index of its last line."""
    if opening := re.match(_FENCE, lines[first].text):
        return PARAGRAPH, _closing_fence(lines, first, opening["fence"])
    if re.match(_HASH_HEADING, lines[first].text):
        return SECTION, first
    if _is_underlined(lines, first):
        return SECTION, first + 1
    last = first
    while last + 1 < len(lines) and _continues_paragraph(lines[last + 1].text):
        last += 1
    return PARAGRAPH, last


def _continues_paragraph(line: str) -> bool:
    """Whether a line belongs to the paragraph above: it is not blank, a heading or the start of a code block."""
    stripped = line.lstrip()  # Looking at its first character saves trying the patterns on every line.
    if stripped.startswith("#"):
        return not re.match(_HASH_HEADING, line)
    if stripped.startswith(("`", "~")):
        return not re.match(_FENCE, line)
    return stripped != ""


def _is_underlined(lines: list[_Line], index: int) -> bool:
    if index + 1 == len(lines) or not re.fullmatch(_UNDERLINE, lines[index + 1].text):
        return False
    return not re.match(_NEVER_A_TITLE, lines[index].text)


def _front_matter_length(lines: list[_Line]) -> int:
    """Return how many lines of front matter (settings between two `---` lines) the text starts with, or 0."""
    if len(lines) < 2 or lines[0].text.rstrip() != "---":
        return 0
    if not re.match(_FRONT_MATTER_SETTING, lines[1].text):
        return 0  # No setting follows, so the `---` is a horizontal rule.
    for index in range(1, len(lines)):
        if lines[index].text.rstrip() in ("---", "..."):  # YAML may end with either.
            return index + 1
    return 0


def _closing_fence(lines: list[_Line], opening: int, fence: str) -> int:
    """Return the index of the line that closes a fence, or of the last line with text if none does."""
    last_with_text = opening
    for index in range(opening + 1, len(lines)):
        stripped = lines[index].text.strip()
        # A closing fence is at least as long as the opening one, and has nothing else on its line.
        if stripped.startswith(fence) and set(stripped) == set(fence):
            return index
        if stripped:
            last_with_text = index
    return last_with_text
