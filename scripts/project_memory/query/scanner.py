"""Reads the symbols, words and quoted text of the path language from left to right."""

from __future__ import annotations

from project_memory.model.errors import Invalid
from project_memory.model.text import is_word_character

_LONGEST_TEXT = 10_000
_LONGEST_IN_ERROR = 200  # How much of the text an error repeats.


class Scanner:
    """A position in a text. Each `take` method skips spaces, and moves past what it finds."""

    def __init__(self, text: str) -> None:
        if len(text) > _LONGEST_TEXT:
            raise Invalid(f"a path or condition has at most {_LONGEST_TEXT:,} characters")
        self.text = text
        self.position = 0

    def error(self, problem: str, hint: str) -> Invalid:
        return Invalid(f"{problem} in {self.text[:_LONGEST_IN_ERROR]!r}", hint)

    def peek(self, ahead: int = 0) -> str:
        """Return one character, which may be a space, or "" past the end."""
        place = self.position + ahead
        return self.text[place : place + 1]

    def skip_spaces(self) -> None:
        while self.peek().isspace():
            self.position += 1

    def rest(self) -> str:
        """Skip spaces, and return what is still to be read."""
        self.skip_spaces()
        return self.text[self.position :].rstrip()

    def text_since(self, start: int) -> str:
        return self.text[start : self.position].strip()

    def take(self, symbol: str) -> bool:
        if not self.rest().startswith(symbol):
            return False
        self.position += len(symbol)
        return True

    def take_one_of(self, symbols: tuple[str, ...]) -> str | None:
        for symbol in symbols:
            if self.take(symbol):
                return symbol
        return None

    def take_keyword(self, word: str) -> bool:
        """Take `word` if it is next, in upper or lower case, and is followed by a space or an opening parenthesis."""
        rest = self.rest()
        next_word = rest[: len(word)]
        following = rest[len(word) :]
        if next_word.lower() != word or not following.startswith((" ", "\t", "(")):
            return False
        self.position += len(word)
        return True

    def take_name(self) -> str:
        """Take letters, digits and underscores. A hyphen between them is part of the name, and not a minus."""
        rest = self.rest()  # This also skips the spaces before the name.
        start = self.position
        while character := self.peek():
            is_inner_hyphen = character == "-" and self.position > start and self.peek(1).isalnum()
            if not (is_word_character(character) or character == "_" or is_inner_hyphen):
                break
            self.position += 1
        if self.position == start:
            found = f"found {rest[:20]!r}" if rest else "the text ends"
            raise self.error(f"a name is expected where {found}", "a path looks like customer.country or ^customer")
        return self.text[start : self.position]

    def take_quoted(self) -> str | None:
        """Take text in single or double quotes, if that is next. A doubled quote mark inside stands for one."""
        mark = self.take_one_of(("'", '"'))
        if mark is None:
            return None
        doubled = mark + mark
        end = self.text.find(mark, self.position)  # This is -1 if there is no further mark.
        while end >= 0 and self.text.startswith(doubled, end):
            end = self.text.find(mark, end + len(doubled))
        if end < 0:
            raise self.error(f"the closing {mark} is missing", "to have one inside, double it")
        quoted = self.text[self.position : end]
        self.position = end + 1
        return quoted.replace(doubled, mark)
