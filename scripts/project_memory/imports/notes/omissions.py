"""Finds the lines of a file that no entry holds, so that an import never drops text without saying so.

The parsers do not track what they skip. Instead, each line of the file is compared with the texts that are stored.
The stored texts are reflowed and have lost some markup, so the comparison is loose: a line counts as kept if every pair
of neighbouring words in it occurs in some stored text.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from project_memory.imports.notes.files import NotesFile
from project_memory.imports.notes.intake import Intake
from project_memory.imports.notes.markdown import plain
from project_memory.model.text import words

_BULLET_OR_NUMBER = r"^[\s>]*(?:[-*+•]|\d{1,3}[.)])\s+"  # "- " or "1. " at the start of a line, even after a `>`.
_FIELD_NAME = r"^\s*[\w-]+:\s"  # The "description: " of a line of front matter.


class Omission:
    """A run of lines that were left out, numbered `first` to `last`. `text` is the first of those lines."""

    def __init__(self, line: int, text: str) -> None:
        self.first = line
        self.last = line
        self.text = text

    @property
    def line_range(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first}-{self.last}"


def report_omissions(intake: Intake, file: NotesFile, kept_texts: Iterable[str]) -> None:
    """Add a line to the report for each run of the file's lines that is not found in `kept_texts`."""
    for omission in _omissions(file.markdown.source_lines, kept_texts):
        intake.report(f"{file.source}:{omission.line_range}", "left out", intake.clean(omission.text))


def _omissions(lines_by_number: dict[int, str], kept_texts: Iterable[str]) -> list[Omission]:
    kept_phrases: set[tuple[str, ...]] = set()  # Every word of the kept texts, and every pair of neighbouring words.
    for text in kept_texts:
        for text_words in (words(text), words(plain(text))):  # The text with its markup, and without.
            kept_phrases.update(_word_pairs(text_words))
            kept_phrases.update((word,) for word in text_words)
    omissions: list[Omission] = []
    is_in_a_run = False  # Whether the previous line with words was left out.
    for number, line in lines_by_number.items():
        if not words(line):
            continue
        if _is_kept(line, kept_phrases):
            is_in_a_run = False
        elif is_in_a_run:
            omissions[-1].last = number
        else:
            omissions.append(Omission(number, line.strip()))
            is_in_a_run = True
    return omissions


def _is_kept(line: str, kept_phrases: set[tuple[str, ...]]) -> bool:
    """Whether the line was stored as it is, without its markup, or without the name of its field."""
    text = re.sub(_BULLET_OR_NUMBER, "", line)
    variants = (text, plain(text), re.sub(_FIELD_NAME, "", text))
    return any(_word_pairs(words(variant)).issubset(kept_phrases) for variant in variants)


def _word_pairs(text_words: list[str]) -> set[tuple[str, ...]]:
    """Return each pair of neighbouring words. A lone word has no neighbour, and gives a tuple of one."""
    if len(text_words) == 1:
        return {tuple(text_words)}
    return set(zip(text_words, text_words[1:]))
