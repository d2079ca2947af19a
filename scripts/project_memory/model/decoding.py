"""Opens a user's text file, however it was saved."""

from __future__ import annotations

import codecs
import io
import os
import stat
import sys
from collections.abc import Iterator

from project_memory.model.errors import Invalid
from project_memory.model.vocabulary import MAX_FILE, MAX_LINE

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"), (codecs.BOM_UTF32_BE, "utf-32"), (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16"),
)  # fmt: skip
_NOT_TEXT = {
    b"PK\x03\x04": "a workbook or a zip archive", b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"\x1f\x8b": "a gzip archive", b"SQLite format 3": "a SQLite database", b"%PDF-": "a PDF",
}  # fmt: skip
_CHUNK = 1 << 20


class TextFile:
    """A file, or with `-` standard input, that can be read more than once.

    A pipe is drained into memory first: no lock may wait on it, and its secrets must not reach a temporary file.
    """

    def __init__(self, path: str, *, encoding: str | None = None, limit: int = MAX_FILE) -> None:
        self.path = path
        self.name = "standard input" if path == "-" else os.path.basename(path)
        self._piped: bytes | None = None
        if path == "-":
            self._piped = _drain(sys.stdin.buffer, limit)
        elif not stat.S_ISREG(os.stat(path).st_mode):
            with open(path, "rb") as pipe:
                self._piped = _drain(pipe, limit)
        self.size = os.path.getsize(path) if self._piped is None else len(self._piped)
        if self.size > limit:
            raise Invalid(f"{self.name} is larger than the limit of {limit >> 20} MiB", "split it")
        self.encoding = _known_encoding(encoding) if encoding else self._detect()
        self.position = 0

    def _bytes(self) -> io.BufferedReader | io.BytesIO:
        return open(self.path, "rb") if self._piped is None else io.BytesIO(self._piped)

    def _detect(self) -> str:
        with self._bytes() as file:
            head = file.read(4096)
            for signature, what in _NOT_TEXT.items():
                if head.startswith(signature):
                    raise Invalid(f"{self.name} is {what}, not text", "save or unpack it as text, such as CSV")
            for mark, encoding in _MARKS:
                if head.startswith(mark):
                    return encoding
            for start, encoding in ((1, "utf-16-le"), (0, "utf-16-be")):
                if head[start::2].count(0) > len(head) / 4 and not head[1 - start :: 2].count(0):
                    return encoding
            file.seek(0)
            decoder, has_utf8 = codecs.getincrementaldecoder("utf-8")(), False
            try:
                while chunk := file.read(_CHUNK):
                    has_utf8 = not decoder.decode(chunk).isascii() or has_utf8
                decoder.decode(b"", True)
            except UnicodeDecodeError as error:
                # After valid UTF-8, a stray byte is damage rather than another encoding, and reading reports it.
                if not has_utf8 and error.object[: error.start].isascii():
                    return "cp1252"
        return "utf-8"

    def lines(self) -> Iterator[str]:
        """Each line with its own line end."""
        number = 0
        with io.TextIOWrapper(self._bytes(), encoding=self.encoding, newline="") as file:
            try:
                while line := file.readline(MAX_LINE + 3):
                    number += 1
                    self.position += len(line)
                    if len(line) * 4 > MAX_LINE and len(line.rstrip("\r\n").encode()) > MAX_LINE:
                        raise Invalid(f"line {number} of {self.name} is longer than the limit of {MAX_LINE >> 20} MiB")
                    yield line
            except UnicodeError:
                raise self._undecodable(f"after line {number}") from None

    def read(self) -> str:
        with self._bytes() as file:
            try:
                return file.read().decode(self.encoding)
            except UnicodeError:
                raise self._undecodable("in it") from None

    def _undecodable(self, where: str) -> Invalid:
        return Invalid(f"{self.name} has bytes {where} that are not {self.encoding}", "save it as UTF-8")


def _drain(pipe: io.BufferedReader | object, limit: int) -> bytes:
    assert hasattr(pipe, "read")
    held, since_newline = io.BytesIO(), 0
    while held.tell() <= limit and (chunk := pipe.read(_CHUNK)):
        held.write(chunk)
        since_newline = 0 if b"\n" in chunk or b"\r" in chunk else since_newline + len(chunk)
        if since_newline > 2 * MAX_LINE:
            raise Invalid(f"the input has a line longer than the limit of {MAX_LINE >> 20} MiB")
    return held.getvalue()


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise Invalid(f"unknown encoding {name!r}", "use one such as utf-8, cp1251 or shift_jis") from None
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name
