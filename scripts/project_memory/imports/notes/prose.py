"""Reads notes out of instruction files, and out of the files in which a host keeps its own memories.

Each item or paragraph becomes one note. A "lead-in" is a paragraph that ends in a colon and introduces a list, such as
"Before you commit:". It does not become a note, but is put before each of the list's items.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from project_memory import hosts
from project_memory.imports.notes.files import NotesFile
from project_memory.imports.notes.markdown import MarkdownBlock, joined, plain
from project_memory.model.text import words

_RULE_HEADING = r"(?i)\b(conventions?|rules?|style|guidelines?|standards?|polic(y|ies)|principles|don'?ts|practices)\b"
# A heading such as "Never" or "Anti-patterns", under which the items say what not to do.
_NEGATING_HEADING = (
    r"(?i)\b(never|not|no|don['’]?ts?|avoid\w*|forbidden|banned|prohibited|disallowed|bad|wrong|incorrect|deprecated"
    r"|anti-?patterns?|mistakes|pitfalls)\b|[❌🚫⛔]"
)
_RULE_WORD = r"(?i)\b(always|never|must|should|shall|do not|don['’]t|avoid|prefer|make sure|required|forbidden)\b"
# A word that starts an order, at the start of the text, a clause or an item: "Use pnpm", but not "name = x".
_IMPERATIVE = (
    r"(?i)(?:^|[:,.] |\n- )(?:please )?(use|run|keep|write|add|follow|put|ensure|ask|check|include|update|call|name"
    r"|format|commit|document|wrap|pin|treat|return|raise|read|create|only|no) (?![:=])"
)
# The stock opening of a generated instruction file: "This file provides guidance to ...".
_PREAMBLE = r"(?i)this file (provides|gives|contains) (guidance|instructions)\b[^\n]{0,120}$"
# An @import, or a link to a heading or to another Markdown file, perhaps with a description after it.
_POINTER = r"@\S+$|\[[^\]\n]*\]\((?:#[^)\n]*|[^):\n]*\.md)\)(?: *[-–—:] .*)?$"
_CHECKBOX = r"\[(?P<tick>[ xX])\] "  # "[ ] " or "[x] "
_REASON = r"(?i)(?:- )?[*_]*why[*_]*:[*_]* *(?P<reason>.+)"  # "Why: ...", perhaps in bold or after a bullet.


class Note:
    """One statement in a file, which becomes an entry of this `type`.

    `body` is the statement itself. `context` has the headings above it, outermost first, and then its lead-in, if any.
    """

    def __init__(self, type: str, body: str, line: int, context: Sequence[str] = ()) -> None:
        self.type = type
        self.body = body
        self.line = line
        self.context = [part.rstrip(":") for part in context]
        self.why: str | None = None
        self.keywords = ""
        self.has_lead_in = False  # Whether the last item of `context` is a lead-in.

    @property
    def text(self) -> str:
        """The body after all its context, as in "Testing: Before you commit: run the linter"."""
        return self._body_after(self.context)

    @property
    def short_text(self) -> str:
        """The body after only its nearest heading and its lead-in. The entry's key is made from this."""
        part_count = 2 if self.has_lead_in else 1
        return self._body_after(self.context[-part_count:])

    @property
    def negations(self) -> list[str]:
        """The parts of the context, such as the heading "Don't", without which the note would say the opposite."""
        return [part for part in self.context if re.search(_NEGATING_HEADING, part)]

    def _body_after(self, context: list[str]) -> str:
        if not context:
            return self.body
        is_code_or_table = self.body.startswith(("```", "~~~", "|"))
        separator = "\n" if is_code_or_table else " "
        return f"{': '.join(context)}:{separator}{self.body}"


class _Passage:
    """An item or a paragraph, with the code and tables after it. `lead_in` is the lead-in of an item's list, or ""."""

    def __init__(self, first: MarkdownBlock, lead_in: str) -> None:
        self.blocks = [first]
        self.lead_in = lead_in

    @property
    def body(self) -> str:
        first, *rest = self.blocks
        return f"{first.text}\n{joined(rest)}".strip()

    @property
    def ends_in_a_colon(self) -> bool:
        return plain(self.blocks[-1].text).endswith(":")

    @property
    def is_lead_in(self) -> bool:
        return len(self.blocks) == 1 and self.blocks[0].kind == "paragraph" and self.ends_in_a_colon

    def is_continued_by(self, block: MarkdownBlock) -> bool:
        # A numbered list stays whole, since its order is part of what it says. It also stays with its introduction.
        if block.kind == "numbered":
            return any(earlier.kind == "numbered" for earlier in self.blocks) or self.ends_in_a_colon
        return block.kind in ("code", "table")


def notes_in(file: NotesFile) -> list[Note]:
    if file.is_auto_memory:  # A host wrote the file to keep one memory of its own, so it gives one note.
        note = _auto_memory_note(file)
        return [note] if words(note.body) else []
    blocks = [_unnumbered_if_a_rule(block) for block in file.markdown.blocks]
    return [_note(passage, file) for passage in _passages(blocks) if _has_content(passage.body)]


def _unnumbered_if_a_rule(block: MarkdownBlock) -> MarkdownBlock:
    """Turn a numbered item under a heading such as "Rules" into a plain item, so that it becomes a note of its own.

    Other numbered lists are the steps of a procedure, and stay together.
    """
    if block.kind != "numbered" or not _is_under_rules(block.headings):
        return block
    without_number = re.sub(r"^\S+\s*", "", block.text)
    item = MarkdownBlock("item", without_number, block.line)
    item.headings = block.headings
    return item


def _passages(blocks: Iterable[MarkdownBlock]) -> Iterator[_Passage]:
    """Group the blocks into passages. A lead-in is not yielded, but is given to each item of the list after it."""
    passage = None
    lead_in = ""
    for block in blocks:
        if passage and passage.is_continued_by(block):
            passage.blocks.append(block)
            continue
        if passage and passage.is_lead_in and block.kind == "item":
            lead_in = plain(passage.blocks[0].text)
        elif passage:
            yield passage
        if block.kind != "item":
            lead_in = ""
        passage = None if block.kind == "heading" else _Passage(block, lead_in)
    if passage:
        yield passage


def _has_content(body: str) -> bool:
    """Whether the text is worth a note: it has words, and is neither the stock preamble nor only links and imports."""
    if not words(body) or re.match(_PREAMBLE, body):
        return False
    return not all(re.match(_POINTER, line) for line in body.split("\n"))


def _note(passage: _Passage, file: NotesFile) -> Note:
    first = passage.blocks[0]
    headings = [heading for heading in first.headings if not _is_file_title(heading, file)]
    context = [part for part in (*headings, passage.lead_in) if part]
    note = Note(_type_of(passage, headings, file), passage.body, first.line, context)
    note.has_lead_in = bool(passage.lead_in)
    return note


def _type_of(passage: _Passage, headings: list[str], file: NotesFile) -> str:
    """Return the type of entry that a passage becomes, judging by its checkbox, its headings and its wording."""
    if box := re.match(_CHECKBOX, passage.body):
        if box["tick"] != " ":
            return "milestone"
        # Among instructions, an empty box is part of a checklist that is gone through every time, and not a task.
        # A file with a `scope` is an instruction file too: its instructions apply to certain paths.
        holds_instructions = hosts.is_instruction_file(file.name) or file.scope
        return "note" if holds_instructions else "action"
    heading_has_rule_word = any(re.search(_RULE_WORD, heading) for heading in headings)
    is_rule = _is_under_rules(headings) or _is_worded_as_a_rule(f"{passage.lead_in} {passage.body}".strip())
    return "convention" if heading_has_rule_word or is_rule else "note"


def _is_file_title(heading: str, file: NotesFile) -> bool:
    """Whether the heading only names the file, or an instruction file such as AGENTS.md."""
    return heading.lower() in (file.name.lower(), file.stem.lower()) or hosts.is_instruction_file(heading)


def _is_under_rules(headings: list[str]) -> bool:
    return bool(headings and re.search(_RULE_HEADING, headings[-1]))


def _is_worded_as_a_rule(text: str) -> bool:
    before_code, _, _ = text.partition("```")
    prose = plain(before_code)
    return bool(re.search(_RULE_WORD, prose) or re.search(_IMPERATIVE, prose))


def _auto_memory_note(file: NotesFile) -> Note:
    """Return the one note in a host's memory file. Its lines that start with "Why:" become the note's reason.

    The host's type `feedback` says how the person wants work done, so it becomes a preference.
    """
    markdown = file.markdown
    body_lines = []
    reasons = {}  # Keyed by the whole line, so that a repeated line counts once.
    for line in joined(markdown.blocks).split("\n"):
        if found := re.match(_REASON, line):
            reasons[line] = found["reason"]
        else:
            body_lines.append(line)
    note = Note(
        type="preference" if markdown.field("type").lower() == "feedback" else "note",
        body="\n".join(body_lines) or markdown.field("description"),
        line=markdown.blocks[0].line if markdown.blocks else 1,
    )
    note.why = " ".join(reasons.values()) or None
    note.keywords = f"{markdown.field('name')} {markdown.field('description')}".strip()
    return note
