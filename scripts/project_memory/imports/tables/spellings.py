"""Reads numbers and dates in the many ways that tables spell them.

The caller says which convention to read by: a decimal point or comma, and day first or month first. Each reader returns
None for a cell that it cannot read by that convention.
"""

from __future__ import annotations

import re
import unicodedata
from collections import namedtuple
from datetime import date, datetime, time, timedelta

from project_memory.model.values import EXACT_DIGITS
from project_memory.model.when import month_number

DECIMAL_MARKS = ("point", "comma")
DATE_ORDERS = ("dmy", "mdy")

_LONGEST_CELL = 59  # A longer cell is taken to be neither a number nor a date.
_SIGN = r"[-+−–]?"
# An optional currency or percent sign: $, US$, €, EUR or %.
_UNIT = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽%]|USD|EUR|GBP|CHF|JPY|CAD|AUD|SEK|NOK|DKK|PLN|BRL|MXN|INR|CNY|kr\.?|zł)?"
# A number with whatever stands around it: -$1,234.50, $-5, (12.00), 1.234,5 €, 3.2e-4 or 50-.
_NUMBER = (
    r"(?P<opening>\(?)"  # Accountants put a negative amount in brackets.
    rf"(?P<outer_sign>{_SIGN})(?P<unit_before>{_UNIT})\s?(?P<inner_sign>{_SIGN})"
    r"(?P<digits>[\d.,][\d.,'’\s]{0,40}?)"
    r"(?P<exponent>[eE](?P<exponent_sign>[-+]?)\d{1,2})?"
    rf"\s?(?P<unit_after>{_UNIT})(?P<trailing_sign>-?)"
    r"(?P<closing>\)?)"
)
# Digits in groups of three (1,234,567), or grouped the Indian way (12,34,567).
# MARK is replaced by the pattern for what separates the groups.
_GROUPED = r"[1-9]\d{0,2}(?:(?:MARK\d{3})+|(?:MARK\d\d)+MARK\d{3})"

_SHORTEST_DATE = len("1/2/26")
_WEEKDAY = r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? "
# 2026-03-04, 2026/3/4 or 2026年3月4日. `mark` is the separator, which must be the same both times.
_YEAR_FIRST = r"(?a)(?P<year>\d{4})(?:(?P<mark>[-/.])|年) ?(?P<month>\d\d?)(?:(?P=mark)|月) ?(?P<day>\d\d?)[.日]?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
# 04.03.2026 or 3/4/26. Either of `first` and `second` may be the month.
_YEAR_LAST = rf"(?a)(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<second>\d\d?)(?P=mark) ?{_YEAR}"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_MONTH_NAME = r"(?P<month>[a-z]{3,9})"
_WITH_MONTH_NAME = (
    rf"(?ai){_DAY}\.?[-/ ]?{_MONTH_NAME}\.?,?[-/ ]?{_YEAR}",  # 4 March 2026
    rf"(?ai){_MONTH_NAME}\.?[-/ ]{_DAY},?[-/ ]{_YEAR}",  # March 4, 2026
    rf"(?ai)(?P<year>\d{{4}})[-/ ]{_MONTH_NAME}[-/ ](?P<day>\d\d?)",  # 2026-Mar-04
)
# The time at the end of a cell, with what separates it from the date: "T09:30:00Z", " at 9:30 pm" or " 09:30+01:00".
_CLOCK = (
    r"(?i)(?:,? at |,? |t|^)"
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,9}))?)?"
    r" ?(?:(?P<am_or_pm>[ap])\.?m\.?)?"
    r" ?(?P<zone>z|utc|gmt|(?:utc|gmt)?(?P<offset>[+-]\d\d(?::?\d\d)?))?$"
)
_FIRST_YEAR_OF_TWO_DIGITS = 1969  # A year of two digits is read as in POSIX: 69 is 1969, and 68 is 2068.
_MICROSECOND_DIGITS = 6

_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_UNIX_EPOCH = datetime(1970, 1, 1)
_SECONDS_PER_DAY = 24 * 60 * 60


class Amount(namedtuple("Amount", ["number", "unit"])):
    __slots__ = ()
    number: str  # In its plain spelling, such as -1234.50.
    unit: str  # The currency or percent sign that it had, if any.


def read_amount(cell: str, decimal: str) -> Amount | None:
    """Return the number in a cell with its unit, or None. `decimal` names the decimal mark: "point" or "comma"."""
    cell = unicodedata.normalize("NFKC", cell)  # For full-width digits.
    if cell.isascii() and cell.isdigit():
        return None if _is_a_code(cell) else Amount(cell, "")
    if len(cell) > _LONGEST_CELL:
        return None
    found = re.fullmatch(_NUMBER, cell)
    if not found:
        return None
    has_unmatched_bracket = bool(found["opening"]) != bool(found["closing"])
    has_two_units = found["unit_before"] and found["unit_after"]
    # An opening bracket counts as a minus sign, and a number may have only one sign.
    signs = found["opening"] + found["outer_sign"] + found["inner_sign"] + found["trailing_sign"]
    if has_unmatched_bracket or has_two_units or len(signs) > 1:
        return None
    number = _plain_digits(found["digits"], decimal)
    if number is None:
        return None
    if found["exponent"]:
        if "." not in number and not found["exponent_sign"]:  # 12e34 is more likely an identifier than a number.
            return None
        number += found["exponent"]
    if signs not in ("", "+"):
        number = "-" + number
    return Amount(number, found["unit_before"] or found["unit_after"])


def _plain_digits(digits: str, decimal: str) -> str | None:
    """Return the digits without marks between thousands, and with a decimal point. Return None if they are invalid."""
    whole, decimal_mark, fraction = digits.partition("." if decimal == "point" else ",")
    if whole and not whole.isdigit():
        other_mark = "," if decimal == "point" else r"\."
        group_marks = (other_mark, r"\s", "['’]")
        if not any(re.fullmatch(_GROUPED.replace("MARK", mark), whole) for mark in group_marks):
            return None
        whole = "".join(filter(str.isdigit, whole))
    if not (whole + fraction).isascii() or _is_a_code(whole):
        return None
    if not decimal_mark:
        return whole
    if not fraction.isdigit():
        return None
    return f"{whole or '0'}.{fraction}"


def _is_a_code(digits: str) -> bool:
    """Whether the digits are a code, such as a postcode or an account number, which must stay text.

    They are if they have a leading zero, or if there are more of them than a float holds exactly.
    """
    return (digits.startswith("0") and digits != "0") or len(digits) > EXACT_DIGITS


def read_date(cell: str, order: str) -> str | None:
    """Return the ISO form of a day, or of a time with or without its zone, or None. `order` is "dmy" or "mdy"."""
    if not _SHORTEST_DATE <= len(cell) <= _LONGEST_CELL or not any(character.isdigit() for character in cell):
        return None
    text = " ".join(unicodedata.normalize("NFKC", cell).split())
    text = re.sub(_WEEKDAY, "", text)
    clock = re.search(_CLOCK, text)
    try:
        day = _day(text[: clock.start()] if clock else text, order)
        if day is None:
            return None
        return f"{day.isoformat()}T{_iso_time(clock)}" if clock else day.isoformat()
    except ValueError:  # There is no such day or time.
        return None


def _day(text: str, order: str) -> date | None:
    if found := re.fullmatch(_YEAR_FIRST, text):
        return date(int(found["year"]), int(found["month"]), int(found["day"]))
    if found := re.fullmatch(_YEAR_LAST, text):
        has_a_single_digit = len(found["first"]) == 1 or len(found["second"]) == 1
        if found["mark"] == "." and len(found["year"]) == 2 and has_a_single_digit:
            return None  # 1.2.10 is more likely a version number than a date.
        if order == "dmy":
            return date(_year(found["year"]), month=int(found["second"]), day=int(found["first"]))
        return date(_year(found["year"]), month=int(found["first"]), day=int(found["second"]))
    for pattern in _WITH_MONTH_NAME:
        if found := re.fullmatch(pattern, text):
            month = month_number(found["month"])
            return date(_year(found["year"]), month, int(found["day"])) if month else None
    return None


def _year(digits: str) -> int:
    if len(digits) == 4:
        return int(digits)
    year = 1900 + int(digits)
    return year if year >= _FIRST_YEAR_OF_TWO_DIGITS else year + 100


def _iso_time(clock: re.Match[str]) -> str:
    hour = int(clock["hour"])
    if clock["am_or_pm"]:
        if not 1 <= hour <= 12:
            raise ValueError(hour)
        hour %= 12
        if clock["am_or_pm"].lower() == "p":
            hour += 12
    fraction = clock["fraction"] or ""
    microseconds = fraction[:_MICROSECOND_DIGITS].ljust(_MICROSECOND_DIGITS, "0")  # ".5" is 500000.
    text = time(hour, int(clock["minute"]), int(clock["second"] or 0), int(microseconds)).isoformat()
    if clock["zone"]:
        text += clock["offset"] or "Z"
    return text


def read_timestamp(cell: str) -> str | None:
    """Return the ISO form of a time that is written as a number, or None. Use it only on a column of times."""
    if re.fullmatch(r"(?a)\d{4}(?:-\d\d)?", cell):  # A year or a month.
        return cell
    if found := re.fullmatch(r"(?a)(\d{4})(\d\d)(\d\d)", cell):  # 20260301
        return read_date("-".join(found.groups()), order="dmy")  # With the year first, `order` has no effect.
    if re.fullmatch(r"(?a)[1-7]\d{4}(?:[.,]\d+)?", cell):  # A spreadsheet's count of days, such as 46082.5.
        days = float(cell.replace(",", "."))
        return (_SPREADSHEET_EPOCH + timedelta(seconds=round(days * _SECONDS_PER_DAY))).isoformat()
    if re.fullmatch(r"(?a)\d{9,10}(?:\.\d+)?", cell):  # Unix time in seconds.
        return (_UNIX_EPOCH + timedelta(seconds=float(cell))).isoformat() + "Z"
    if re.fullmatch(r"(?a)\d{12,13}", cell):  # Unix time in milliseconds.
        return (_UNIX_EPOCH + timedelta(milliseconds=int(cell))).isoformat() + "Z"
    return None
