"""Values: their six kinds, how input is typed, and how a stored value keeps its spelling."""

from __future__ import annotations

from project_memory.model.errors import Invalid
from project_memory.model.times import Zone

TEXT, NUMBER, BOOLEAN, DATE, INSTANT, REF = range(6)
KINDS = ("text", "number", "boolean", "date", "instant", "ref")
EXACT_DIGITS = 15

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Optional, Union

    Stored = Union[str, int, float]
    Value = tuple[int, Stored, Optional[str]]  # kind, stored form, and the spelling where that form loses it


class Number(str):
    """A number as it was written, so that 19.90 keeps its zero and no digit passes through a float."""

    __slots__ = ()


class Untyped(str):
    """A flag's value or a table's cell. Unlike a JSON string, it may spell a number or a boolean."""

    __slots__ = ()


def is_plain_number(text: str) -> bool:
    """Whether text can only be meant as a number. 0171, +34600 and a 19-digit id are not."""
    whole, point, fraction = (text[1:] if text[:1] == "-" else text).partition(".")
    if not (text.isascii() and whole.isdigit()) or (point and not fraction.isdigit()):
        return False
    return (whole == "0" or whole[0] != "0") and len(whole) <= EXACT_DIGITS and len(fraction) <= 40


def number_value(text: str) -> Value:
    if len(text) > 60:
        raise Invalid(f"the number {text[:20]}… is too long", "store it as text")
    if text.lstrip("-").isdigit() and len(text) < 19:
        whole = int(text)
        return NUMBER, whole, "-0" if text == "-0" else None
    number = float(text)
    if not -1e100 < number < 1e100 or (number == 0 and "e" in text.lower() and len(text.lower().split("e")[1]) > 3):
        raise Invalid(f"the number {text} is out of range", "store it as text")
    # SQLite prints 15 digits, so anything longer needs its spelling even where Python's form is the same.
    return NUMBER, number, None if repr(number) == text and len(text) <= EXACT_DIGITS and "e" not in text else str(text)


def guess_kind(raw: object, zone: Zone) -> int:
    """The kind that a predicate takes from its first value. Only the writer can tell a ref from text."""
    if isinstance(raw, bool):
        return BOOLEAN
    if not isinstance(raw, str) or isinstance(raw, Number):
        return NUMBER
    if isinstance(raw, Untyped):
        if is_plain_number(raw):
            return NUMBER
        if raw.lower() in ("true", "false"):
            return BOOLEAN
    if raw[4:5] == "-" and len(raw) < 40:
        from project_memory.model.when import parse_iso

        try:
            if parse_iso(raw, zone):
                return DATE if len(raw) == len("2026-01-01") else INSTANT
        except ValueError:
            pass
    return TEXT


def typed(raw: object, kind: int, zone: Zone, now: int) -> Value | None:
    """`raw` as a value of any kind but ref, or None if it is not one."""
    form = type(raw)
    if kind == TEXT:
        return (TEXT, str(raw), None) if form is str or form is Untyped else None
    if kind == NUMBER:
        if form is Number or form is int or form is float:
            return number_value(str(raw))
        import re

        spelled = form is Untyped and re.fullmatch(r"(?a)-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?", str(raw))
        return number_value(str(raw)) if spelled else None
    if kind == BOOLEAN:
        if form is bool:
            return BOOLEAN, int(raw is True), None
        word = str(raw).lower()
        if form is Untyped and word in ("true", "false", "yes", "no"):
            return BOOLEAN, int(word in ("true", "yes")), None if raw in ("true", "false") else str(raw)
        return None
    return _time_value(str(raw), kind, zone, now) if form is str or form is Untyped else None


def _time_value(text: str, kind: int, zone: Zone, now: int) -> Value | None:
    from project_memory.model.when import parse_time

    try:
        span = parse_time(text, zone, now, ahead=True)
    except Invalid:
        return None
    if kind == INSTANT:
        return INSTANT, span.first, text
    day = zone.day(span.first)
    is_one_day = span.first != span.last and day == zone.day(span.last)
    return (DATE, day, None if day == text else text) if is_one_day else None


def spelled(kind: int, stored: Stored, spelling: str | None) -> str:
    """A value of any kind but ref, as it was written."""
    if spelling is not None:
        return spelling
    return ("true" if stored else "false") if kind == BOOLEAN else str(stored)


def retyped(value: Value, kind: int, zone: Zone) -> Value | None:
    """A stored value as read under a predicate that has since been given another kind."""
    if value[0] == kind:
        return value
    text = Untyped(spelled(*value))
    if REF in (kind, value[0]) or (kind in (DATE, INSTANT) and guess_kind(text, zone) not in (DATE, INSTANT)):
        return None
    try:
        return typed(text, kind, zone, 0)
    except Invalid:
        return None
