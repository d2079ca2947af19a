"""Turns stored values into the page's text, and says which words may go in the commands that the page offers."""

from __future__ import annotations

from project_memory.model.text import shell_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json, JsonObject

LONGEST_TEXT = 4000


def truncate(text: str) -> str:
    """Shorten a text to LONGEST_TEXT characters, with a note of how much is missing."""
    if len(text) <= LONGEST_TEXT:
        return text
    return f"{text[:LONGEST_TEXT]}… (+{len(text) - LONGEST_TEXT:,} characters, which 'show' gives)"


def as_text(value: Json) -> str:
    """A stored value as the page shows it."""
    if isinstance(value, list):
        return truncate(", ".join(map(as_text, value)))
    if isinstance(value, bool):
        return "true" if value else "false"
    return truncate(str(value))


def is_plain(word: str) -> bool:
    """Whether every shell takes the word as it is, without quotes.

    Shells quote in different ways, so the page puts only such words in its commands.
    """
    # `shell_word` covers sh. Besides, a leading - would make a flag, and , and % are special to Windows' shells.
    return word[0].isalnum() and "," not in word and "%" not in word and shell_word(word) == word


def without_empty(fields: JsonObject) -> JsonObject:
    """Leave out what is missing, false, or an empty list or object, which keeps the page small."""
    # False is tested by identity, because 0 == False and a 0 must stay.
    return {name: value for name, value in fields.items() if value is not False and value not in (None, [], {})}
