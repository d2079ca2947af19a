"""Text as it is compared, split into words, and shown on one line."""

from __future__ import annotations

import unicodedata

_PLAIN_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "æ": "ae", "œ": "oe", "þ": "th", "\u0131": "i"}
_UNSPACED = (
    (0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x3005, 0x3007), (0x3040, 0x30FF), (0x3400, 0x9FFF),
    (0xF900, 0xFAFF), (0x20000, 0x323AF),
)  # fmt: skip
_ASCII_WORDS = bytes(c if chr(c).isalnum() else 32 for c in range(128)) + bytes(128)


def fold(text: str) -> str:
    """The form in which keys and names are compared."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())


def without_accents(text: str) -> str:
    """Drop the accents of European scripts. The marks of other scripts tell words apart, and stay."""
    if text.isascii():
        return text
    letters = (_PLAIN_LETTERS.get(c, c) for c in unicodedata.normalize("NFD", text) if not "\u0300" <= c <= "\u036f")
    return unicodedata.normalize("NFC", "".join(letters))


def is_unspaced(character: str) -> bool:
    code = ord(character)
    return code >= 0x0E00 and any(low <= code <= high for low, high in _UNSPACED)


def is_word_character(character: str) -> bool:
    return character.isalnum() or unicodedata.category(character) in ("Mn", "Mc")


def words(text: str) -> list[str]:
    """Words without case or punctuation. In scripts written without spaces, a character is a word."""
    if text.isascii():
        return text.lower().encode().translate(_ASCII_WORDS, b"'").decode().split()
    text = unicodedata.normalize("NFKC", text).casefold()
    spaced = {ord(c): " " if not is_word_character(c) else f" {c} " if is_unspaced(c) else c for c in set(text)}
    return text.translate({**spaced, ord("'"): "", ord("\u2019"): "", 0xFE0F: ""}).split()


def valid_unicode(text: str) -> str:
    """Replace what UTF-8 cannot hold (a lone surrogate) and what SQLite stops reading at (NUL)."""
    if not text.isascii():
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\0", "\ufffd")


def one_line(text: str) -> str:
    """Text that can neither start a line, drive a terminal, nor hide from the person what a model reads."""
    if not text.isprintable():
        text = text.translate({ord(c): _visible(c) for c in set(text) if not c.isprintable()})
    return " ".join(text.split())


def _visible(character: str) -> str:
    if character in "\u200c\u200d":  # Joiners are part of Persian words and of emoji.
        return character
    category = unicodedata.category(character)
    return "" if category in ("Cf", "Cs") else character if category == "Cn" else " "


def clip(text: str, limit: int) -> str:
    """One line of at most about `limit` characters, which says how much it left out."""
    line = one_line(text[: limit * 4])
    if len(line) <= limit and len(text) <= limit * 4:
        return line
    kept = line[:limit]
    if " " in kept[-20:]:
        kept = kept.rpartition(" ")[0]
    return f"{kept}… (+{len(text) - len(kept)} chars)"


def size(text: str) -> int:
    return len(text.encode("utf-8", "replace"))


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def shell_word(text: str) -> str:
    """Text as one word of a POSIX shell line."""
    if text and all(c.isalnum() or c in "@%+=:,./-_" for c in text):
        return text
    return "'" + text.replace("'", "'\"'\"'") + "'"
