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
    if not word[0].isalnum():  # A word that starts with "-", for example, would be taken for a flag.
        return False
    is_special_on_windows = "," in word or "%" in word
    return not is_special_on_windows and shell_word(word) == word  # `shell_word` adds any quotes that sh needs.


def without_empty(fields: JsonObject) -> JsonObject:
    """Leave out what is missing, false, or an empty list or object, which keeps the page small."""
    # False is tested by identity, because 0 == False and a 0 must stay.
    return {name: value for name, value in fields.items() if value is not False and value not in (None, [], {})}
