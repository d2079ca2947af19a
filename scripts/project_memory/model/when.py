"""Reads a time as people write it."""

from __future__ import annotations

import re
from datetime import date, datetime, timedelta, timezone

from project_memory.model.errors import Invalid
from project_memory.model.times import HOUR, MINUTE, MONTHS, SECOND, Zone, add_months, fixed_offset, period_days

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_ISO = (
    r"(?ai)(\d{4})-(\d\d)-(\d\d)"
    r"(?:[t ](\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(z|utc|[+-]\d\d(?::?\d\d)?)?)?"
)
_CLOCK_UNITS = {"second": SECOND, "minute": MINUTE, "hour": HOUR}
_FORMS = "write 2026-03-31, 2026-03, 2026-03-31T14:00, today, friday, '3 days ago', 'in 2 weeks' or 'last month'"


class Span:
    """The instants that a written time covers. A start takes `first`, and an end that includes it takes `last`."""

    __slots__ = ("first", "last")

    def __init__(self, first: int, last: int | None = None) -> None:
        self.first = first
        self.last = first if last is None else last

    @property
    def end(self) -> int:
        """As the end of an interval: after the whole of a day, but at an exact time."""
        return self.last if self.first == self.last else self.last + 1


def parse_time(text: str, zone: Zone, now: int, *, ahead: bool = False) -> Span:
    """A bare weekday is the latest one, or with `ahead` the coming one. Both may be today."""
    try:
        span = parse_iso(text.strip(), zone) or _parse_words(" ".join(text.lower().split()), zone, now, ahead)
    except (ValueError, OverflowError):
        raise Invalid(f"{text[:60]!r} is not a date or time that exists", _FORMS) from None
    if span is None:
        raise Invalid(f"cannot read {text[:60]!r} as a time", _FORMS)
    return span


def parse_iso(text: str, zone: Zone) -> Span | None:
    """An ISO day or instant. Raises ValueError for one that the calendar lacks."""
    if len(text) == 20 and text[4::3] == "--T::Z" and "0002" <= text[:4] <= "9998":  # As programs write it.
        return Span(zone.instant(datetime.fromisoformat(text[:19] + "+00:00")))
    match = re.fullmatch(_ISO, text)
    if not match:
        return None
    year, month, day, hour, minute, second, fraction, offset = match.groups()
    if hour is None:
        return _period(date(int(year), int(month), int(day)), "day", zone)
    _check_year(int(year))
    tz = None if not offset else fixed_offset(offset) if offset[0] in "+-" else timezone.utc
    micros = int(fraction[:6].ljust(6, "0")) if fraction else 0
    moment = datetime(int(year), int(month), int(day), int(hour), int(minute), int(second or 0), micros, tz)
    return Span(zone.instant(moment))


def month_number(word: str) -> int | None:
    word = word.lower().rstrip(".")
    return next((n for n, name in enumerate(MONTHS, 1) if word in (name, name[:3]) or (word, n) == ("sept", 9)), None)


def _check_year(year: int) -> None:
    if not 2 <= year <= 9998:  # Every zone can then show the instant.
        raise ValueError(year)


def _period(day: date, unit: str, zone: Zone) -> Span:
    _check_year(day.year)
    first, following = period_days(day, unit)
    return Span(zone.midnight(first), zone.midnight(following) - 1)


def _shift(day: date, count: int, unit: str) -> date:
    if unit in ("day", "week"):
        return day + timedelta(days=count * (7 if unit == "week" else 1))
    return add_months(day, count * {"month": 1, "quarter": 3, "year": 12}[unit])


def _parse_words(text: str, zone: Zone, now: int, ahead: bool) -> Span | None:
    today = zone.local(now).date()
    if text == "now":
        return Span(now)
    if text in ("yesterday", "today", "tomorrow"):
        return _period(_shift(today, ("yesterday", "today", "tomorrow").index(text) - 1, "day"), "day", zone)
    if match := re.fullmatch(r"(?:(this|last|next) )?([a-z]+)", text):
        return _relative_period(match[1], match[2], today, zone, ahead)
    match = re.fullmatch(r"(?a)(in )?(\d{1,9}|an?) (second|minute|hour|day|week|month|year)s?( ago)?", text)
    if match and bool(match[1]) != bool(match[4]):
        count = (int(match[2]) if match[2].isdigit() else 1) * (1 if match[1] else -1)
        if match[3] not in _CLOCK_UNITS:
            return _period(_shift(today, count, match[3]), "day", zone)
        instant = now + count * _CLOCK_UNITS[match[3]]
        _check_year(zone.local(instant).year)
        return Span(instant)
    return _calendar_period(text, zone)


def _relative_period(which: str | None, word: str, today: date, zone: Zone, ahead: bool) -> Span | None:
    if which and word in ("week", "month", "quarter", "year"):
        return _period(_shift(today, ("last", "this", "next").index(which) - 1, word), word, zone)
    weekday = next((n for n, name in enumerate(_WEEKDAYS) if word in (name, name[:3])), None)
    if weekday is None:
        return None
    forward, back = (weekday - today.weekday()) % 7, (today.weekday() - weekday) % 7
    days = {"this": weekday - today.weekday(), "next": forward or 7, "last": -(back or 7)}
    return _period(_shift(today, days[which] if which else forward if ahead else -back, "day"), "day", zone)


def _calendar_period(text: str, zone: Zone) -> Span | None:
    if match := re.fullmatch(r"(?a)(\d{4})(?:-(\d\d)|-q([1-4])|-w(\d\d))?", text):
        year, month, quarter, week = (int(part) if part else None for part in match.groups())
        assert year is not None
        if week is not None:
            return _period(date.fromisocalendar(year, week, 1), "week", zone)
        if quarter is not None:
            return _period(date(year, quarter * 3, 1), "quarter", zone)
        return _period(date(year, 1 if month is None else month, 1), "year" if month is None else "month", zone)
    match = re.fullmatch(r"(?a)(?:(\d\d?)(?:st|nd|rd|th)? )?([a-z]+),? (?:(\d\d?)(?:st|nd|rd|th)?,? )?(\d{4})", text)
    if match and (month := month_number(match[2])) and not (match[1] and match[3]):
        day = match[1] or match[3]
        return _period(date(int(match[4]), month, int(day or 1)), "day" if day else "month", zone)
    return None
