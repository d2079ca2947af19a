"""Edits that add this program's part to a file that is not ours, such as a host's settings, and take it out again."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from project_memory.model.decoding import decode
from project_memory.model.errors import Invalid

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

_USUAL_INDENT = 2
_KEEP_BAD_BYTES = "surrogateescape"  # With this error handler, invalid bytes survive decoding and encoding again.


@dataclass(frozen=True)
class Edit:
    """A reversible change to one file.

    `add` puts our part into the file's text, and `strip` takes it out. Either may refuse the file by raising `Invalid`.
    The methods `added` and `stripped` apply those two functions to a file's bytes.
    """

    path: Path
    strip: Callable[[str], str]
    add: Callable[[str], str]

    def stripped(self, content: bytes) -> bytes:
        return self._changed(content, self.strip)

    def added(self, content: bytes) -> bytes:
        return self._changed(content, self.add)

    def followed_by(self, other: Edit) -> Edit:
        """Return one edit that makes this edit and then another edit of the same file."""
        return Edit(
            self.path, strip=lambda text: other.strip(self.strip(text)), add=lambda text: other.add(self.add(text))
        )

    def _changed(self, content: bytes, change: Callable[[str], str]) -> bytes:
        """Apply `change` to the file's content. If that fails, raise an error that names the file."""
        try:
            return _change_text(content, change)
        except Invalid as error:
            problem = error.message
        except UnicodeError as error:
            problem = f"has damaged text ({error})"
        raise Invalid(f"{self.path} {problem}, so nothing was changed", "correct it and run this again")


def _change_text(content: bytes, change: Callable[[str], str]) -> bytes:
    """Apply `change` to a file's text, keeping the file's encoding, byte-order mark and line ends.

    If every line ends in CRLF, `change` is given the text with LF instead.
    """
    text, encoding = decode(content, errors=_KEEP_BAD_BYTES)
    if encoding.is_guess:
        # The file's encoding is not known for sure. Hosts read UTF-8, so write our part in that. `_KEEP_BAD_BYTES`
        # leaves the rest of the file as it is.
        text, encoding = decode(content, "utf-8", errors=_KEEP_BAD_BYTES)
    is_all_crlf = "\r\n" in text and text.count("\r\n") == text.count("\n")
    line_end = "\r\n" if is_all_crlf else "\n"
    changed = change(text.replace(line_end, "\n")).replace("\n", line_end)
    byte_order_mark: bytes = encoding.mark
    return byte_order_mark + changed.encode(encoding.name, _KEEP_BAD_BYTES)


def file_edit(path: Path, text: str) -> Edit:
    """Return the edit for a file that is wholly ours, and so holds nothing but `text`."""
    return Edit(path, strip=lambda _: "", add=lambda _: text)


def block_edit(path: Path, begin: str, body: str, end: str) -> Edit:
    """Return the edit that keeps `body` between the marker lines `begin` and `end` in a text file.

    A new block goes at the end of the file, after a blank line. An existing one is replaced where it stands.
    """
    block = f"{begin}\n{body}\n{end}\n"
    # Matches the two marker lines and whatever is between them, such as the body that an earlier release wrote.
    any_block = rf"{re.escape(begin)}\r?\n.*?{re.escape(end)}\r?\n?"
    blank_line = r"(?<=\n)\n"  # Matches a line end that comes right after another.

    def strip(text: str) -> str:
        return re.sub(f"(?:{blank_line})?{any_block}", "", text, flags=re.DOTALL)

    def add(text: str) -> str:
        if existing := re.search(any_block, text, flags=re.DOTALL):
            return text[: existing.start()] + block + text[existing.end() :]
        if not text:
            return block
        if not text.endswith("\n"):
            text += "\n"
        return f"{text}\n{block}"

    return Edit(path, strip=strip, add=add)


def json_edit(path: Path, *, strip: Callable[[JsonObject], None], add: Callable[[JsonObject], None]) -> Edit:
    """Return the edit for our entries in a JSON file. `strip` and `add` change the parsed file in place."""
    return Edit(path, strip=lambda text: _change_json(text, strip), add=lambda text: _change_json(text, add))


def _change_json(text: str, change: Callable[[JsonObject], None]) -> str:
    """Apply `change` to JSON text, keeping its indentation. If the data stays the same, return the text untouched."""
    data = _parse_json(text)
    try:
        change(data)
    except (AttributeError, TypeError):  # For example, `change` has met a list where it expects an object.
        raise Invalid("does not have the shape that the host expects") from None
    original_data = _parse_json(text)  # Parsed again, since `change` has altered `data` in place.
    if data == original_data:
        return text
    # Find the white space before the first line that starts with a quoted key.
    first_indent = re.search(r'\n(?P<indent>[ \t]+)"', text)
    indent = first_indent["indent"] if first_indent else _USUAL_INDENT
    return json.dumps(data, indent=indent, ensure_ascii=False) + "\n"


def _parse_json(text: str) -> JsonObject:
    try:
        data: JsonObject = json.loads(text.strip() or "{}")
    except ValueError as error:
        raise Invalid(f"is not valid JSON ({error})") from None
    return data
