"""Turns a user's bytes into text: `decode` for bytes in memory, and `TextFile` for a file that may be large.

The encoding is the first of these that applies:

1. the one that the user names;
2. the one that a byte-order mark indicates;
3. UTF-16 or UTF-8, if the bytes look like it;
4. Windows-1252. This is only a guess, so it comes with a warning.
"""

from __future__ import annotations

import codecs
import io
import os
import stat
import sys
from collections import namedtuple
from collections.abc import Iterator

from project_memory.model.errors import Invalid
from project_memory.model.vocabulary import MAX_FILE, MAX_LINE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",  # This mark starts with that of UTF-16 LE, so it must be tried first.
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_BINARY_SIGNATURES = {
    b"PK\x03\x04": "a workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"\x1f\x8b": "a gzip archive",
    b"SQLite format 3": "a SQLite database",
    b"%PDF-": "a PDF",
}
_HEAD_SIZE = 4096  # How many bytes are inspected to recognise a file's format and encoding.
_MEBIBYTE = 1024 * 1024
_MAX_BYTES_PER_CHARACTER = 4
_LINE_LIMIT_TEXT = f"the limit of {MAX_LINE // _MEBIBYTE} MiB"


class Encoding(namedtuple("Encoding", "name mark is_guess", defaults=(b"", False))):
    """How a text is encoded.

    `name` is the codec's name, and `mark` is the byte-order mark that stands before the text, if there is one.
    `is_guess` is true if nothing showed the encoding, so that Windows-1252 was assumed.
    """

    def warnings(self, source: str) -> list[str]:
        """Return the warnings to show about the file called `source`: none, unless the encoding is a guess."""
        if not self.is_guess:
            return []
        return [
            f"{source} is not UTF-8, so it was read as Windows-1252; "
            "if it is in another encoding, name that with --encoding, as in --encoding cp1251"
        ]


def decode(content: bytes, user_encoding: str | None = None, *, errors: str = "replace") -> tuple[str, Encoding]:
    """Return the text, without its byte-order mark, and how it was encoded. `errors` is as in `bytes.decode`."""
    encoding = _encoding_of(io.BytesIO(content), user_encoding)
    return content.removeprefix(encoding.mark).decode(encoding.name, errors), encoding


def _encoding_of(file: BinaryIO, user_encoding: str | None) -> Encoding:
    head = file.read(_HEAD_SIZE)
    if user_encoding:
        name = _codec_name(user_encoding)
        # Python's utf-16 and utf-32 codecs skip a byte-order mark by themselves, but its utf-8 codec does not.
        has_mark = name == "utf-8" and head.startswith(codecs.BOM_UTF8)
        return Encoding(name, codecs.BOM_UTF8 if has_mark else b"")
    for mark, name in _BYTE_ORDER_MARKS.items():
        if head.startswith(mark):
            return Encoding(name, mark)
    # In UTF-16, every second byte of Latin text is zero.
    even_zeros = head[0::2].count(0)
    odd_zeros = head[1::2].count(0)
    character_count = len(head) / 2
    half_the_characters = character_count / 2
    if odd_zeros > half_the_characters and not even_zeros:
        return Encoding("utf-16-le")
    if even_zeros > half_the_characters and not odd_zeros:
        return Encoding("utf-16-be")
    file.seek(0)
    if _starts_as_utf8(file):
        return Encoding("utf-8")
    return Encoding("cp1252", is_guess=True)


def _starts_as_utf8(file: BinaryIO) -> bool:
    """Whether the file is pure ASCII, or its first non-ASCII character is valid UTF-8.

    A bad byte after that character means a damaged UTF-8 file, and not another encoding.
    """
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        while chunk := file.read(_MEBIBYTE):
            if not decoder.decode(chunk).isascii():
                return True
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        valid_part = error.object[: error.start]
        return not valid_part.isascii()
    return True


def _codec_name(user_encoding: str) -> str:
    try:
        "".encode(user_encoding)  # Unlike `codecs.lookup`, this refuses codecs that are not for text, such as base64.
    except (LookupError, ValueError):
        raise Invalid(f"unknown encoding {user_encoding!r}", "use one such as utf-8, cp1251 or shift_jis") from None
    return codecs.lookup(user_encoding).name


class TextFile:
    """A text file that can be read more than once. The path `-` means standard input.

    A pipe is read into RAM at once. Reading it later could stall while we hold the database's lock, and copying it to a
    temporary file could leave secrets on the disk.
    """

    def __init__(self, path: str, *, encoding: str | None = None, limit: int = MAX_FILE) -> None:
        self.path = path
        self.name = "standard input" if path == "-" else os.path.basename(path)
        self._piped: bytes | None = None
        if path == "-":
            self._piped = _drain(sys.stdin.buffer, limit)
        elif not stat.S_ISREG(os.stat(path).st_mode):  # It is no regular file, but a named pipe or the like.
            with open(path, "rb") as pipe:
                self._piped = _drain(pipe, limit)
        self.size = os.path.getsize(path) if self._piped is None else len(self._piped)
        if self.size > limit:
            raise Invalid(f"{self.name} is larger than the limit of {limit / _MEBIBYTE:g} MiB", "split it")
        if not encoding:
            self._refuse_binary()
        with self._open() as file:
            self.encoding = _encoding_of(file, encoding)
        self.position = 0  # How many characters `lines` has yielded, for showing progress.

    def for_another_pass(self) -> TextFile:
        """Return a copy of this object for another pass over the file. Reading it leaves `self.position` alone."""
        from copy import copy  # Imported late to keep start-up fast.

        return copy(self)

    def lines(self) -> Iterator[str]:
        """Yield each line, with its line ending unchanged. Refuse a line of more than MAX_LINE bytes."""
        number = 0
        read_limit = MAX_LINE + len("\r\n") + 1  # Just enough to see that a line is too long.
        with io.TextIOWrapper(self._open(self.encoding.mark), encoding=self.encoding.name, newline="") as file:
            try:
                while line := file.readline(read_limit):
                    number += 1
                    may_be_too_long = len(line) * _MAX_BYTES_PER_CHARACTER > MAX_LINE
                    if may_be_too_long and len(line.rstrip("\r\n").encode()) > MAX_LINE:
                        raise Invalid(f"line {number} of {self.name} is longer than {_LINE_LIMIT_TEXT}")
                    self.position += len(line)
                    yield line
            except UnicodeError:
                raise self._decoding_error(f"after line {number}") from None

    def read(self) -> str:
        with self._open(self.encoding.mark) as file:
            try:
                return file.read().decode(self.encoding.name)
            except UnicodeError:
                raise self._decoding_error("in it") from None

    def _open(self, skipped_mark: bytes = b"") -> BinaryIO:
        """Open the content for reading, positioned after the byte-order mark `skipped_mark`. The caller closes it."""
        file = open(self.path, "rb") if self._piped is None else io.BytesIO(self._piped)  # noqa: SIM115
        file.seek(len(skipped_mark))
        return file

    def _refuse_binary(self) -> None:
        with self._open() as file:
            head = file.read(_HEAD_SIZE)
        for signature, what in _BINARY_SIGNATURES.items():
            if head.startswith(signature):
                raise Invalid(f"{self.name} is {what}, not text", "save or unpack it as text, such as CSV")

    def _decoding_error(self, where: str) -> Invalid:
        return Invalid(
            f"{self.name} has bytes {where} that are not {self.encoding.name}",
            "save it as UTF-8, or name its encoding with --encoding",
        )


def _drain(pipe: BinaryIO, limit: int) -> bytes:
    """Read a pipe to its end, but stop once more than `limit` bytes have come. Refuse an endless line early."""
    content = io.BytesIO()
    bytes_since_line_end = 0
    while content.tell() <= limit and (chunk := pipe.read(_MEBIBYTE)):
        content.write(chunk)
        if b"\n" in chunk or b"\r" in chunk:
            bytes_since_line_end = 0
        else:
            bytes_since_line_end += len(chunk)
        if bytes_since_line_end > 2 * MAX_LINE:  # MAX_LINE counts UTF-8 bytes, and UTF-16 may take twice as many.
            raise Invalid(f"the input has a line longer than {_LINE_LIMIT_TEXT}")
    return content.getvalue()
