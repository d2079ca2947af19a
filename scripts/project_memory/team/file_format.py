"""Renders and parses a team file: one write, or the part of it that is shared, with a field on each line.

docs/team.md shows an example. Every line starts with a mark, which is the first characters of the file's checksum.

The marks keep any two files from looking similar to Git. An erasure replaces a file with a new one, and Git would take
a similar new file for a rename. Two branches that "renamed" one file in different ways would then conflict.

A `line` of type `JsonObject` is not a line of the file. It is a whole record, as `Original.lines` holds it. A record's
`place` is its number within its write, counted from 1.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from hashlib import sha256

from project_memory.model import jsonio
from project_memory.model.errors import Invalid
from project_memory.sync import fields, originals
from project_memory.sync.originals import Original
from project_memory.team.folder import SUFFIX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json, JsonObject

VERSION = 1
_TITLE = "project-memory team file, version "
_MARK_LENGTH = 6
_CHECKSUM_LENGTH = 12
# In bytes. Git sees a rename when at least half of two files match, and compares them in pieces of up to 64 bytes.
# The first 64 bytes of a line include the mark, so they never match another file. Only the rest of the line can match,
# and this limit keeps that rest under half of the line.
_LONGEST_LINE = 110
_LONGEST_CAUSE = 80  # How much of an exception's text is quoted in a message.
_ESCAPED_SPACE = "\\u0020"  # A space inside a JSON string.
_CONTINUED = "    |"  # Starts a line that goes on from the one before.
_INDENT = "  "
# The fields that a reviewer wants to see first. A record's other fields follow them.
_FIRST_FIELDS = ("type", "key", "act", "subject", "event", "predicate", "text", "value", "target", "why", "quote")


def render(write: Original, label: Callable[[str], str], *, copy: str = "") -> tuple[str, bytes]:
    """Return a file's name and content.

    `label` gives the key to show beside an id. `copy` is given only when a write is published again. It is a random
    text for the header, which changes the checksum and so the file's name.
    """
    date = fields.time_text(write.date)
    header = {"write": write.uid, "recorded_at": date, "records": write.size, **write.about, "copy": copy}
    lines = [f"{_TITLE}{VERSION}"]
    lines += [f"{name}: {_dumps(value)}" for name, value in header.items() if value]
    for place, line in sorted(write.lines.items()):
        lines += ["", f"{line['record']} {place}", *_field_lines(_labelled(line, label))]
    wrapped: list[str] = []
    for text in lines:
        wrapped += _wrapped(text)
    checksum = _checksum(wrapped)
    mark = checksum[:_MARK_LENGTH]
    content = "".join(f"{mark} {line}".rstrip(" ") + "\n" for line in wrapped)
    month = date[: len("2026-06")]
    day_and_time = date[len("2026-06-") : len("2026-06-15T12:00:00")].replace(":", "")
    # The name has the form 2026-06/15T120000-UID-CHECKSUM, followed by the suffix.
    return f"{month}/{day_and_time}-{write.uid}-{checksum}{SUFFIX}", content.encode()


def _labelled(line: JsonObject, label: Callable[[str], str]) -> JsonObject:
    """Return a copy of a record with a label after each id.

    A correction covers the records from "target" to "through". If that is a single record, "through" is left out.
    """
    copy = originals.copy_of(line)
    if "through" in copy and copy["through"] == copy["target"]:
        del copy["through"]
    for holder, name in originals.references(copy):  # `holder` is the record or an attribute. `holder[name]` is an id.
        holder[name] = f"{holder[name]} {label(holder[name])}".rstrip()
    return copy


def _field_lines(line: JsonObject) -> Iterator[str]:
    ordered_names = dict.fromkeys([*_FIRST_FIELDS, *line])
    for name in ordered_names:
        # The record's heading gives "id" and "record", and the attributes follow below.
        if name in ("id", "record", "attributes"):
            continue
        if name in line and line[name] != []:
            yield f"{_INDENT}{name}: {_dumps(line[name])}"
    for attribute in line.get("attributes", ()):
        yield f"{_INDENT}attribute: {_dumps(attribute)}"


def _dumps(value: Json) -> str:
    """Return a value as JSON.

    Invisible characters, such as those that reverse text, are escaped so that a reviewer sees them.
    """
    text = json.dumps(value, ensure_ascii=False)
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else json.dumps(character).strip('"') for character in text)


def _wrapped(line: str) -> Iterator[str]:
    """Split a line into pieces that fit, before a space where possible.

    No piece ends in a space, which editors would remove.
    """
    room = _LONGEST_LINE - _MARK_LENGTH - len(_CONTINUED) - len(" \n")
    start = 0
    prefix = ""
    while True:
        # Take up to `room` bytes. Decoding drops a character that was cut in two.
        piece_bytes = line[start : start + room].encode()[:room]
        piece = piece_bytes.decode("utf-8", "ignore")
        if start + len(piece) == len(line):
            yield prefix + piece
            return
        before_last_word, _, _ = piece.rpartition(" ")
        before_last_word = before_last_word.rstrip(" ")
        if len(before_last_word) > len(piece) // 2:  # Break between words, unless that wastes half of the line.
            piece = before_last_word
        piece = piece.rstrip(" ")
        if piece:
            start += len(piece)
            yield prefix + piece
        else:  # There was nothing but spaces, so write one of them in a form that editors keep.
            start += 1
            yield prefix + _ESCAPED_SPACE
        prefix = _CONTINUED


def _checksum(lines: list[str]) -> str:
    return sha256("\n".join(lines).encode()).hexdigest()[:_CHECKSUM_LENGTH]


def parse(name: str, content: bytes) -> tuple[Original, dict[str, str]]:
    """Return a file's write, and the label beside each id in it. The write's fields are not checked here."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Invalid("it is not UTF-8 text") from None
    marked = text.replace("\r\n", "\n").rstrip("\n").split("\n")
    wrapped = [line[_MARK_LENGTH + len(" ") :] for line in marked]  # The lines without their marks.
    title = wrapped[0]
    if not title.startswith(_TITLE):
        raise Invalid("it is not a team file")
    if title != f"{_TITLE}{VERSION}":
        raise Invalid("it is from a newer release", "update project-memory")
    if not name.endswith(f"-{_checksum(wrapped)}{SUFFIX}"):
        raise Invalid("it was edited or damaged, since its checksum is not the one in its name", "restore it with Git")
    after_title = "\n".join(wrapped[1:])
    unwrapped = after_title.replace(f"\n{_CONTINUED}", "")
    header, *records = unwrapped.split("\n\n")
    try:
        return _parse_write(_parse_fields(header.split("\n")), records)
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise Invalid(f"it cannot be read ({type(error).__name__}: {str(error)[:_LONGEST_CAUSE]})") from None


def _parse_write(header: JsonObject, records: list[str]) -> tuple[Original, dict[str, str]]:
    about = {"agent": header.get("agent")}
    write = Original(header["write"], fields.read_time(header["recorded_at"]), header["records"], about)
    labels = {}
    for record in records:
        heading, *rest = record.split("\n")
        noun, place = heading.split()
        line = {**_parse_fields(rest), "id": f"{write.uid}.{int(place)}", "record": noun}
        for holder, name in originals.references(line):
            permanent_id, _, label = holder[name].partition(" ")
            holder[name] = permanent_id
            labels[permanent_id] = label
        if noun == "correction":
            line.setdefault("through", line["target"])
        if int(place) in write.lines:
            raise ValueError(f"record {place} is given twice")
        write.lines[int(place)] = line
    return write, labels


def _parse_fields(lines: list[str]) -> JsonObject:
    parsed: JsonObject = {}
    for line in lines:
        name, _, text = line.removeprefix(_INDENT).partition(": ")
        jsonio.check_nesting(text)
        if name == "attribute":
            parsed.setdefault("attributes", []).append(json.loads(text))
        elif name in parsed:
            raise ValueError(f"{name} is given twice")
        else:
            parsed[name] = json.loads(text)
    return parsed
