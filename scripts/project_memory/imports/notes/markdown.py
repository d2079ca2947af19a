"""Splits Markdown into front matter and top-level blocks. Inline markup is left as it was written."""

from __future__ import annotations

import re
from collections.abc import Iterator
from textwrap import dedent

from project_memory.imports.notes.front_matter import read_front_matter

_ITEM = r"(?P<indent> *)(?:[-*+•]|\d{1,3}[.)])(?: +|$)"  # The start of a list's item: "- ", "1. " or "1) ".
# The line that opens or closes a block of code: ``` or ~~~. If more backticks follow in the line, it is inline code.
_FENCE = r" *(?P<fence>`{3,}(?=[^`]*$)|~{3,})"
_HEADING = r" {0,3}(?P<hashes>#{1,6})(?: +|$)"
_UNDERLINE = r" {0,3}(?:=+|-{2,})$"  # === or ---, which makes a heading of the line above it.
_HORIZONTAL_RULE = r" {0,3}([-*_])(?: *\1){2,}$"  # Three or more of the same mark: --- or * * *.
_BLOCK_STARTS = (_ITEM, _FENCE, _HEADING, _UNDERLINE, _HORIZONTAL_RULE)

# A whole block of code, from its opening fence to the closing one, or to the end of the text if it is never closed.
_FENCED_CODE = r"^ *(?P<fence>`{3,}|~{3,})[^`\n]*\n.*?(?:^ *(?P=fence)|\Z)"
_INLINE_CODE = r"`[^`\n]+`"
# The section that the `setup` command writes into instruction files.
_SETUP_SECTION = r"<!-- project-memory: begin -->.*?<!-- project-memory: end -->"
_COMMENT = r"<!--(?:(?!<!--).)*?-->"  # An HTML comment, with no second `<!--` inside it.
# Matches code, or text that is to be hidden. Code is tried first, so that an HTML comment inside code is not hidden.
_CODE_OR_HIDDEN = rf"(?ms)(?P<code>{_FENCED_CODE}|{_INLINE_CODE})|{_SETUP_SECTION}|{_COMMENT}"

_LINK = r"\[(?P<label>[^\[\]]*)\]\([^()]*\)"  # [label](target)
_EMPHASIS_OR_CODE_MARK = r"\*+|`+|(?<!\w)_+|_+(?!\w)"  # An underscore inside a word, as in a_b, is no mark.
_QUOTE_MARKS = r"^ *(?:> ?)+"  # The "> " before a line of a block quote.
# A line that never continues the one above: a table's row, an @import, or a label such as `Date:`.
_LINE_OF_ITS_OWN = r" *(?:\||@\S+$|[*_]*[A-Z][\w -]{0,20}[*_]*:)"
_COLOUR_CODE = r"\x1b\[[\d;]*m"  # An ANSI colour code, in text that was copied from a terminal.
_TAB_WIDTH = 4


class MarkdownBlock:
    """One top-level piece of a file, which starts on `line`.

    `kind` is "heading", "item", "numbered", "paragraph", "code" or "table". The `text` of an item has no bullet, while
    that of a numbered item keeps its number.
    """

    def __init__(self, kind: str, text: str, line: int, level: int = 0) -> None:
        self.kind = kind
        self.text = text
        self.line = line
        self.level = level  # 1 to 6 for a heading, and 0 for any other block.
        self.headings: list[str] = []  # The headings that the block stands under, outermost first.


class Markdown:
    """A parsed file. `fields` is its front matter."""

    def __init__(self, text: str) -> None:
        text = re.sub(r"\r\n?", "\n", re.sub(_COLOUR_CODE, "", text))
        self.source_lines = _source_lines(text)
        self.conflict_line = _conflict_line(text)  # Where an unresolved Git conflict starts, if there is one.
        lines = _visible_lines(text)
        self.fields, body_start = read_front_matter(lines)
        self.blocks = list(_with_headings(_parse_blocks(lines, body_start)))

    def field(self, name: str) -> str:
        """Return a field of the front matter, with commas between several values, or "" if it is missing."""
        return ", ".join(self.fields.get(name, ()))

    @property
    def title(self) -> str:
        return next((block.text for block in self.blocks if block.kind == "heading"), "")

    def section(self, pattern: str, *, with_subsections: bool = False) -> list[MarkdownBlock]:
        """Return the blocks under the first heading that matches the pattern, or [] if none does."""
        for index, block in enumerate(self.blocks):
            if is_heading(block, pattern):
                return _section_body(block, self.blocks[index + 1 :], with_subsections=with_subsections)
        return []


def is_heading(block: MarkdownBlock, pattern: str) -> bool:
    """Whether the block is a heading that matches the pattern. The pattern "status" also matches "2. Status:"."""
    return block.kind == "heading" and bool(re.fullmatch(rf"(?i)(?:[\d.]+ )?(?:{pattern}):?", block.text))


def joined(blocks: list[MarkdownBlock]) -> str:
    """Return the blocks as one text, in which items have their bullets again."""
    texts = []
    for block in blocks:
        if block.kind == "item":
            texts.append("- " + block.text.replace("\n", "\n  "))
        else:
            texts.append(block.text)
    return "\n".join(texts)


def plain(text: str) -> str:
    """Return the text without emphasis, code marks and the targets of links."""
    text = re.sub(_LINK, r"\g<label>", text)
    return re.sub(_EMPHASIS_OR_CODE_MARK, "", text).strip()


def _section_body(
    heading: MarkdownBlock, following: list[MarkdownBlock], *, with_subsections: bool
) -> list[MarkdownBlock]:
    """Return the blocks of `following` up to the heading that ends the section."""
    body: list[MarkdownBlock] = []
    for block in following:
        if block.kind == "heading":
            if block.level <= heading.level:
                break
            # Without `with_subsections`, a subheading ends the section too, unless that would leave the section empty.
            if body and not with_subsections:
                break
        body.append(block)
    return body


def _as_blank_lines(found: re.Match[str]) -> str:
    """Return only the line breaks of a match. Replacing the match with them keeps the numbers of later lines."""
    return "\n" * found.group().count("\n")


def _source_lines(text: str) -> dict[int, str]:
    """Return the lines as written, by their numbers. The section that `setup` writes is blanked."""
    text = re.sub(f"(?s){_SETUP_SECTION}", _as_blank_lines, text)
    return dict(enumerate(text.split("\n"), 1))


def _conflict_line(text: str) -> int | None:
    """Return the line on which an unresolved Git conflict starts, or None.

    An opening `<<<<<<<` inside a block of code is ignored, since it may be an example.
    """
    prose = re.sub(f"(?ms){_FENCED_CODE}", _as_blank_lines, text)
    start = re.search(r"(?m)^<{7}(?: |$)", prose)
    if start and re.search(r"(?m)^>{7}(?: |$)", text):
        return prose.count("\n", 0, start.start()) + 1
    return None


def _visible_lines(text: str) -> list[str]:
    """Return the lines, with HTML comments and the section that `setup` writes blanked."""

    def code_or_blank_lines(found: re.Match[str]) -> str:
        return found["code"] or _as_blank_lines(found)

    text = text.replace("\N{NO-BREAK SPACE}", " ").replace("\N{BYTE ORDER MARK}", "")
    text = text.rstrip("\x1a")  # The end-of-file mark of DOS.
    text = re.sub(_CODE_OR_HIDDEN, code_or_blank_lines, text)
    return [line.rstrip() for line in text.split("\n")]


def _with_headings(blocks: Iterator[MarkdownBlock]) -> Iterator[MarkdownBlock]:
    """Set each block's `headings`, and drop the blocks that have no text."""
    above: list[MarkdownBlock] = []
    for block in blocks:
        if block.kind == "heading":
            above = [heading for heading in above if heading.level < block.level]
        block.headings = [heading.text for heading in above]
        if block.kind == "heading":
            above.append(block)
        if block.text:
            yield block


def _parse_blocks(lines: list[str], start: int) -> Iterator[MarkdownBlock]:
    """Yield the blocks in the lines from index `start` on. `end` is the index after the current block."""
    while start < len(lines):
        line = lines[start].expandtabs(_TAB_WIDTH)
        line_number = start + 1
        if not line or re.match(_HORIZONTAL_RULE, line):
            end = start + 1
        elif heading := re.match(_HEADING, line):
            end = start + 1
            title = re.sub(" #+$", "", line[heading.end() :])  # A heading may be closed, as in "## Title ##".
            yield MarkdownBlock("heading", plain(title), line_number, level=len(heading["hashes"]))
        elif re.match(_FENCE, line):
            end = _end_of_fence(lines, start)
            yield MarkdownBlock("code", dedent("\n".join(lines[start:end])).rstrip(), line_number)
        elif item := re.match(_ITEM, line):
            end = _end_of_item(lines, start, len(item["indent"]))
            rest = dedent("\n".join(lines[start + 1 : end])).split("\n")
            if line.lstrip()[0].isdigit():
                yield MarkdownBlock("numbered", _unwrapped([line.lstrip(), *rest]), line_number)
            else:
                yield MarkdownBlock("item", _unwrapped([line[item.end() :], *rest]), line_number)
        elif start + 1 < len(lines) and re.match(_UNDERLINE, lines[start + 1]):
            end = start + 2
            level = 1 if "=" in lines[start + 1] else 2
            yield MarkdownBlock("heading", plain(line), line_number, level=level)
        else:
            end = _end_of_paragraph(lines, start)
            yield _unmarked_block(lines[start:end], line_number)
        start = end


def _unmarked_block(lines: list[str], line_number: int) -> MarkdownBlock:
    """Return the block for lines that start with no bullet, fence or `#`: a table, indented code or a paragraph."""
    if lines[0].lstrip().startswith("|"):
        return MarkdownBlock("table", "\n".join(line.strip() for line in lines), line_number)
    if lines[0].startswith(("    ", "\t")):
        return MarkdownBlock("code", dedent("\n".join(lines)), line_number)
    return MarkdownBlock("paragraph", _unwrapped([re.sub(_QUOTE_MARKS, "", line) for line in lines]), line_number)


def _ends_a_paragraph(line: str) -> bool:
    return not line or any(re.match(pattern, line) for pattern in _BLOCK_STARTS)


def _end_of_paragraph(lines: list[str], start: int) -> int:
    end = start + 1
    while end < len(lines) and not _ends_a_paragraph(lines[end]):
        end += 1
    return end


def _end_of_fence(lines: list[str], start: int) -> int:
    """Return the index after the closing fence, which is alone on its line and no shorter than the opening one."""
    opening = re.match(_FENCE, lines[start].expandtabs(_TAB_WIDTH))
    assert opening is not None
    fence = opening["fence"]
    for index in range(start + 1, len(lines)):
        line = lines[index].strip()
        has_only_fence_marks = set(line) == set(fence)
        if has_only_fence_marks and line.startswith(fence):
            return index + 1
    return len(lines)


def _end_of_item(lines: list[str], start: int, indent: int) -> int:
    """Return the index after an item. It includes the lines indented under it, and those that continue its text."""
    end = start + 1
    while end < len(lines):
        line = lines[end].expandtabs(_TAB_WIDTH)
        line_indent = len(line) - len(line.lstrip())
        is_indented = line_indent >= indent + len("- ")
        is_continuation = bool(lines[end - 1]) and not _ends_a_paragraph(line)
        if line and not is_indented and not is_continuation:
            break
        end = _end_of_fence(lines, end) if re.match(_FENCE, line) else end + 1
    return end


def _unwrapped(lines: list[str]) -> str:
    """Undo hard wrapping, but keep apart the lines of lists, tables, code, and labels such as `Date:`."""
    joined_lines: list[str] = []
    is_in_code = False
    may_continue = False  # Whether the line before was prose.
    for line in lines:
        stands_alone = is_in_code or _ends_a_paragraph(line) or re.match(_LINE_OF_ITS_OWN, line)
        if may_continue and not stands_alone:
            joined_lines[-1] += " " + line.strip()
        elif line or is_in_code:
            joined_lines.append(line)
        is_fence = bool(re.match(_FENCE, line))
        if is_fence:
            is_in_code = not is_in_code
        may_continue = bool(line) and not is_in_code and not is_fence
    return "\n".join(joined_lines).strip()
