"""The values of facts, observations and attributes: their six kinds, and how raw input becomes a `Value`.

Raw input is a bool, an int, a float, or one of three sorts of string:

    Number    a number as it was written
    Untyped   a flag's value or a table's cell, which may spell a number or a boolean
    str       a JSON string, which is never read as a number or a boolean
"""

from __future__ import annotations

from collections import namedtuple

from project_memory.model.errors import Invalid
from project_memory.model.times import Zone

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Union

    Stored = Union[str, int, float]

# The database stores a value's kind as an index into KINDS.
KINDS = ("text", "number", "boolean", "date", "instant", "ref")
TEXT, NUMBER, BOOLEAN, DATE, INSTANT, REF = range(len(KINDS))

EXACT_DIGITS = 15  # How many digits a float holds, and SQLite prints, without loss.
_MOST_DECIMALS = 40
_LONGEST_NUMBER = 60  # In characters.
_LONGEST_INTEGER = 18  # Any integer of this many characters fits in SQLite's 64 bits.
_LONGEST_EXPONENT = len("-99")
_LARGEST_NUMBER = 1e100
_LONGEST_ISO_TIME = 39  # In characters. Longer text is not tried as a time.
# A number as JSON writes it, such as -12, 0.5 or 1e-3.
_JSON_NUMBER = r"(?a)-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?"
_BOOLEAN_WORDS = {"true": 1, "yes": 1, "false": 0, "no": 0}


class Value(namedtuple("Value", ["kind", "stored", "spelling"])):
    """The value of a fact, an observation or an attribute."""

    __slots__ = ()
    kind: int
    stored: Stored  # For a ref, the node's id. For an instant, UTC microseconds.
    spelling: str | None  # The text as written, such as "19.90", or None if `stored` prints the same.


class Number(str):
    """A number as it was written, so that 19.90 keeps its zero and no digit passes through a float."""

    __slots__ = ()


class Untyped(str):
    """A flag's value or a table's cell. Unlike a JSON string, it may spell a number or a boolean."""

    __slots__ = ()


def is_plain_number(text: str) -> bool:
    """Whether the text is clearly a number, such as -12.5. A code like 0171, +34600 or a 19-digit id is not."""
    whole, point, decimals = text.removeprefix("-").partition(".")
    if not text.isascii() or not whole.isdigit():
        return False
    if point and not decimals.isdigit():
        return False
    if whole.startswith("0") and whole != "0":
        return False
    return len(whole) <= EXACT_DIGITS and len(decimals) <= _MOST_DECIMALS


def number_value(text: str) -> Value:
    """Convert the text of a number to a `Value`. The text is kept too if the number would print differently."""
    if len(text) > _LONGEST_NUMBER:
        raise Invalid(f"the number {text[:20]}… is too long", "store it as text")
    if text.lstrip("-").isdigit() and len(text) <= _LONGEST_INTEGER:
        spelling = "-0" if text == "-0" else None  # An int has no negative zero.
        return Value(NUMBER, int(text), spelling)
    number = float(text)
    _, _, exponent = text.lower().partition("e")
    underflows = number == 0 and len(exponent) > _LONGEST_EXPONENT  # As 1e-400 does, which a float rounds to 0.
    if underflows or not -_LARGEST_NUMBER < number < _LARGEST_NUMBER:
        raise Invalid(f"the number {text} is out of range", "store it as text")
    # SQLite prints only 15 digits of a float, so a longer number keeps its spelling even if Python prints it right.
    prints_as_written = repr(number) == text and len(text) <= EXACT_DIGITS and not exponent
    spelling = None if prints_as_written else str(text)  # `str` makes a plain string of a `Number` or an `Untyped`.
    return Value(NUMBER, number, spelling)


def guess_kind(raw: object, zone: Zone) -> int:
    """Return the kind that raw input looks like. A new predicate gets its kind this way, from its first value.

    The answer is never REF, since telling a key from other text needs the database.
    """
    if isinstance(raw, bool):
        return BOOLEAN
    if not isinstance(raw, str) or isinstance(raw, Number):
        return NUMBER
    if isinstance(raw, Untyped):
        if is_plain_number(raw):
            return NUMBER
        if raw.lower() in ("true", "false"):  # "yes" and "no" are booleans only where a boolean is expected.
            return BOOLEAN
    if _is_iso_time(raw, zone):
        return DATE if len(raw) == len("2026-01-01") else INSTANT
    return TEXT


def _is_iso_time(text: str, zone: Zone) -> bool:
    has_dash_after_year = text[4:5] == "-"  # As in "2026-".
    if not has_dash_after_year or len(text) > _LONGEST_ISO_TIME:
        return False
    from project_memory.model.when import parse_iso  # Imported late to keep start-up fast.

    try:
        return parse_iso(text, zone) is not None
    except ValueError:
        return False


def to_value(raw: object, kind: int, zone: Zone, now: int) -> Value | None:
    """Convert raw input to a `Value` of `kind`, or return None if it does not fit. `kind` must not be REF."""
    if kind == NUMBER:
        return _as_number(raw)
    if kind == BOOLEAN:
        return _as_boolean(raw)
    if type(raw) not in (str, Untyped):  # Not `isinstance`, which would let a `Number` pass as text.
        return None
    if kind == TEXT:
        return Value(TEXT, str(raw), None)
    return _as_time(str(raw), kind, zone, now)


def _as_number(raw: object) -> Value | None:
    if type(raw) in (Number, int, float):  # Not `isinstance`, which would let a bool pass as an int.
        return number_value(str(raw))
    import re  # Imported late to keep start-up fast.

    if isinstance(raw, Untyped) and re.fullmatch(_JSON_NUMBER, raw):
        return number_value(str(raw))
    return None


def _as_boolean(raw: object) -> Value | None:
    if isinstance(raw, bool):
        return Value(BOOLEAN, int(raw), None)
    if isinstance(raw, Untyped) and raw.lower() in _BOOLEAN_WORDS:
        spelling = None if raw in ("true", "false") else str(raw)
        return Value(BOOLEAN, _BOOLEAN_WORDS[raw.lower()], spelling)
    return None


def _as_time(text: str, kind: int, zone: Zone, now: int) -> Value | None:
    """Convert text to a DATE or an INSTANT, as `kind` says. For a DATE, the text must name one whole day."""
    from project_memory.model.when import parse_time  # Imported late to keep start-up fast.

    try:
        span = parse_time(text, zone, now, ahead=True)  # With `ahead`, "friday" means the coming Friday.
    except Invalid:
        return None
    if kind == INSTANT:
        return Value(INSTANT, span.first, text)
    day = zone.day(span.first)
    is_exact_time = span.first == span.last
    if is_exact_time or day != zone.day(span.last):
        return None
    return Value(DATE, day, None if day == text else text)


def spelled(kind: int, stored: Stored, spelling: str | None) -> str:
    """Return a value as it was written. `kind` must not be REF."""
    if spelling is not None:
        return spelling
    if kind == BOOLEAN:
        return "true" if stored else "false"
    return str(stored)


def retyped(value: Value, kind: int, zone: Zone) -> Value | None:
    """Convert a stored value to `kind`, or return None if it does not fit.

    This is needed when a predicate has been given another kind since the value was stored.
    """
    if value.kind == kind:
        return value
    if REF in (kind, value.kind):
        return None
    text = Untyped(spelled(*value))
    if kind in (DATE, INSTANT) and not _is_iso_time(text, zone):
        return None  # Words such as "today" would mean a different time whenever they were converted.
    try:
        return to_value(text, kind, zone, now=0)  # `now` goes unused, since only ISO times get here.
    except Invalid:
        return None
