"""Text as it is compared, split into words, and shown on one line."""

from __future__ import annotations

import unicodedata

# Plain spellings of the letters that Unicode does not split into a base and an accent. U+0131 is the dotless i.
PLAIN_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "æ": "ae", "œ": "oe", "þ": "th", "\u0131": "i"}
_ACCENTS = range(0x0300, 0x0370)  # The combining marks of Latin, Greek and Cyrillic.

FIRST_UNSPACED = 0x0E00  # The lowest code point in `_UNSPACED`.
# The scripts that are written without spaces. Each pair is the first and the last code point of a range.
_UNSPACED = (
    (FIRST_UNSPACED, 0x0EFF),  # Thai and Lao
    (0x1000, 0x109F),  # Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x3005, 0x3007),  # Ideographic marks
    (0x3040, 0x30FF),  # Hiragana and Katakana
    (0x3400, 0x9FFF),  # Han
    (0xF900, 0xFAFF),  # Han, compatibility forms
    (0x20000, 0x323AF),  # Han, rare characters
)
_MARK_CATEGORIES = ("Mn", "Mc")  # Vowel signs and the like, which are part of a word.

# A table for `bytes.translate` that keeps letters and digits, and turns all else into spaces.
_PUNCTUATION_TO_SPACE = bytes(code if chr(code).isalnum() else ord(" ") for code in range(256))
# Apostrophes, and the selector that makes a symbol an emoji. They are dropped, and do not split a word.
_IGNORED_IN_WORDS = "'\u2019\ufe0f"
_JOINERS = "\u200c\u200d"  # `one_line` keeps these invisible characters, since Persian words and emoji need them.

_CLIP_READ_AHEAD = 4  # Text may shrink when it is put on one line, so `clip` reads this many times its limit.
_CLIP_LONGEST_WORD = 20  # `clip` goes back at most this many characters to cut between two words.
_SAFE_IN_SHELL = "@%+=:,./-_"  # The punctuation that a shell word can hold without quotes.


def fold(text: str) -> str:
    """Return the text without differences of case or Unicode form. Keys and names are compared in this form."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())


def without_accents(text: str) -> str:
    """Drop the accents of European scripts. The marks of other scripts tell words apart, and stay."""
    if text.isascii():
        return text
    decomposed = unicodedata.normalize("NFD", text)  # Each accent becomes a character of its own.
    letters = (PLAIN_LETTERS.get(character, character) for character in decomposed if ord(character) not in _ACCENTS)
    return unicodedata.normalize("NFC", "".join(letters))


def is_unspaced(character: str) -> bool:
    """Whether the character belongs to a script that is written without spaces between words, such as Chinese."""
    code = ord(character)
    return code >= FIRST_UNSPACED and any(low <= code <= high for low, high in _UNSPACED)


def is_word_character(character: str) -> bool:
    return character.isalnum() or unicodedata.category(character) in _MARK_CATEGORIES


def words(text: str) -> list[str]:
    """Split text into lower-case words without punctuation. In scripts without spaces, each character is a word."""
    if text.isascii():
        # A fast path: bytes are translated much faster than a str.
        spaced = text.lower().encode().translate(_PUNCTUATION_TO_SPACE, delete=b"'")
        return spaced.decode().split()
    text = unicodedata.normalize("NFKC", text).casefold()
    replacements = {ord(character): _replacement_for_splitting(character) for character in set(text)}
    return text.translate(replacements).split()


def _replacement_for_splitting(character: str) -> str:
    """Return what `words` puts in place of a character before it splits the text at spaces."""
    if character in _IGNORED_IN_WORDS:
        return ""
    if not is_word_character(character):
        return " "
    if is_unspaced(character):
        return f" {character} "
    return character


def valid_unicode(text: str) -> str:
    """Replace what UTF-8 cannot hold (a lone surrogate) and what SQLite stops reading at (NUL)."""
    if not text.isascii():
        # The round trip through UTF-16 joins the surrogates that form pairs, and replaces the others.
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\0", "\ufffd")


def one_line(text: str) -> str:
    """Text without line breaks, control characters or invisible characters, so a person sees what a model reads."""
    if not text.isprintable():
        unprintable = [character for character in set(text) if not character.isprintable()]
        text = text.translate({ord(character): _printable_replacement(character) for character in unprintable})
    return " ".join(text.split())


def _printable_replacement(character: str) -> str:
    """Return what `one_line` puts in place of a character that Python considers unprintable."""
    category = unicodedata.category(character)
    is_unassigned = category == "Cn"  # It may be a real character that is newer than this Python.
    if is_unassigned or character in _JOINERS:
        return character
    if category in ("Cf", "Cs"):  # Formatting characters and surrogates.
        return ""
    return " "


def clip(text: str, limit: int) -> str:
    """Put the text on one line, and cut it at `limit` characters. A cut text ends in a note like "… (+120 chars)"."""
    line = one_line(text[: limit * _CLIP_READ_AHEAD])
    was_read_whole = len(text) <= limit * _CLIP_READ_AHEAD
    if was_read_whole and len(line) <= limit:
        return line
    start = line[:limit]
    if " " in start[-_CLIP_LONGEST_WORD:]:
        start = start[: start.rindex(" ")]
    return f"{start}… (+{len(text) - len(start)} chars)"


def size(text: str) -> int:
    """Return the text's size in bytes of UTF-8."""
    return len(text.encode("utf-8", "replace"))


def counted(count: int, noun: str, plural: str = "") -> str:
    """As in "1 record" and "1,200 records"."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {plural or noun + 's'}"


def shell_word(text: str) -> str:
    """Quote the text, if it needs it, so that a POSIX shell reads it as one word."""
    other_characters = set(text).difference(_SAFE_IN_SHELL)
    if text and all(map(str.isalnum, other_characters)):
        return text
    # A single quote cannot stand inside single quotes: close them, add it in double quotes, and open them again.
    escaped = text.replace("'", "'\"'\"'")
    return f"'{escaped}'"
