"""Parses a time as people write it, such as "2026-03", "friday" or "3 days ago", into a `Span` of instants."""

from __future__ import annotations

import re
from datetime import date, datetime, timedelta, timezone, tzinfo

from project_memory.model.durations import HOUR, MINUTE, SECOND
from project_memory.model.errors import Invalid
from project_memory.model.times import MONTHS, MONTHS_IN, Zone, add_periods, fixed_offset, period_days

UNDATED = "undated"  # What an importer gives as a note's time when the file has no date for it.

# In these patterns, the flag (?a) keeps \d to ASCII digits.

# 2025/3/14 or 2025.03.14, at the start of the text.
_YEAR_FIRST = r"(?a)^(?P<year>\d{4})(?P<separator>[/.])(?P<month>\d\d?)(?P=separator)(?P<day>\d\d?)(?!\d)"
# 2026-03-31, 2026-03-31 14:00 or 2026-03-31T14:00:05.25+02:00.
_ISO = re.compile(
    r"(?ai)(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)"
    r"(?:"  # The time is optional, and so are its seconds and its offset.
    r"[t ](?P<hour>\d\d?):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r" ?(?P<offset>z|utc|[+-]\d\d(?::?\d\d)?)?"
    r")?"
)
# Exactly the form 2026-03-31T14:00:05Z.
_UTC_SECOND = re.compile(r"(?a)\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")
# "last month", "next friday" or "friday".
_NAMED_PERIOD = r"(?:(?P<which>this|last|next) )?(?P<word>[a-z]+)"
# "in 2 weeks" or "an hour ago".
_DISTANCE = r"(?a)(?P<in>in )?(?P<count>\d{1,9}|an?) (?P<unit>second|minute|hour|day|week|month|year)s?(?P<ago> ago)?"
# 2026, 2026-03, 2026-q1 or 2026-w14.
_NUMBERED_PERIOD = r"(?a)(?P<year>\d{4})(?:-(?P<month>\d\d)|-q(?P<quarter>[1-4])|-w(?P<week>\d\d))?"
# "31 march 2026", "march 31st, 2026" or "march 2026". The day may stand before or after the month.
_WRITTEN_DATE = (
    r"(?a)(?:(?P<day_before>\d\d?)(?:st|nd|rd|th)? )?(?P<month>[a-z]+),? "
    r"(?:(?P<day_after>\d\d?)(?:st|nd|rd|th)?,? )?(?P<year>\d{4})"
)

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAYS_FROM_TODAY = {"yesterday": -1, "today": 0, "tomorrow": 1}
_PERIODS_FROM_NOW = {"last": -1, "this": 0, "next": 1}
# The years that are accepted. In datetime's first and last year, a change of zone could overflow.
_YEARS = range(2, 9999)
_MICROSECOND_DIGITS = 6
_CLOCK_UNITS = {"second": SECOND, "minute": MINUTE, "hour": HOUR}
_FORMATS_HINT = "write 2026-03-31, 2026-03, 2026-03-31T14:00, today, friday, '3 days ago', 'in 2 weeks' or 'last month'"


class Span:
    """The first and last instant that a written time covers. "2026-03" covers all of March, and "now" one instant."""

    __slots__ = ("first", "last")

    def __init__(self, first: int, last: int | None = None) -> None:
        self.first = first
        self.last = first if last is None else last

    @property
    def end(self) -> int:
        """The instant at which something stops holding, if it holds until this span.

        "Until 2026-03" includes all of March, so it ends as April starts. "Until 2026-03-31T14:00" ends at 14:00.
        """
        return self.last if self.first == self.last else self.last + 1


def parse_time(text: str, zone: Zone, now: int, *, ahead: bool = False) -> Span:
    """Parse any supported form of time, or raise Invalid.

    A bare weekday such as "friday" means the latest one, or with `ahead` the coming one. Either may be today.
    """
    try:
        span = parse_iso(_with_dashes(text.strip()), zone)
        if span is None:
            span = _parse_words(" ".join(text.lower().split()), zone, now, ahead=ahead)
    except (ValueError, OverflowError):
        raise Invalid(f"{text[:60]!r} is not a date or time that exists", _FORMATS_HINT) from None
    if span is None:
        raise Invalid(f"cannot read {text[:60]!r} as a time", _FORMATS_HINT)
    return span


def _with_dashes(text: str) -> str:
    """Rewrite a leading 2025/3/14 or 2025.03.14 as 2025-03-14. Return any other text unchanged."""
    has_separator_after_year = text[4:5] in ("/", ".")  # This quick test spares most texts the regex.
    if not has_separator_after_year:
        return text
    return re.sub(_YEAR_FIRST, lambda match: f"{match['year']}-{match['month']:0>2}-{match['day']:0>2}", text)


def parse_iso(text: str, zone: Zone) -> Span | None:
    """Parse an ISO day or instant. Return None for other text, and raise ValueError for a date such as 2026-02-30."""
    if _UTC_SECOND.fullmatch(text):  # A fast path for the form that is commonest in large imports.
        moment = datetime.fromisoformat(text.replace("Z", "+00:00"))
        _check_year(moment.year)
        return Span(zone.instant(moment))
    match = _ISO.fullmatch(text)
    if not match:
        return None
    year, month, day, hour, minute, second, fraction, offset = match.groups()
    if hour is None:
        return _period_span(date(int(year), int(month), int(day)), "day", zone)
    _check_year(int(year))
    microsecond = int(fraction[:_MICROSECOND_DIGITS].ljust(_MICROSECOND_DIGITS, "0")) if fraction else 0
    moment = datetime(
        int(year), int(month), int(day), int(hour), int(minute), int(second or 0), microsecond, _offset_zone(offset)
    )
    return Span(zone.instant(moment))


def _offset_zone(offset: str | None) -> tzinfo | None:
    if offset is None:
        return None
    if offset.startswith(("+", "-")):
        return fixed_offset(offset)
    return timezone.utc


def month_number(word: str) -> int | None:
    """From 1 to 12, for a month's English name or its abbreviation."""
    word = word.lower().rstrip(".")
    index = _find_name("september" if word == "sept" else word, MONTHS)
    return None if index is None else index + 1


def _find_name(word: str, names: tuple[str, ...]) -> int | None:
    """The index of the name that `word` gives in full or by its first three letters."""
    for index, name in enumerate(names):
        if word in (name, name[:3]):
            return index
    return None


def _check_year(year: int) -> None:
    if year not in _YEARS:
        raise ValueError(year)


def _period_span(day: date, unit: str, zone: Zone) -> Span:
    """The whole of the day, week, month, quarter or year that holds `day`."""
    _check_year(day.year)
    first, following = period_days(day, unit)
    return Span(zone.midnight(first), zone.midnight(following) - 1)


def _parse_words(text: str, zone: Zone, now: int, *, ahead: bool) -> Span | None:
    today = zone.local(now).date()
    if text == "now":
        return Span(now)
    if text in _DAYS_FROM_TODAY:
        return _period_span(today + timedelta(days=_DAYS_FROM_TODAY[text]), "day", zone)
    if match := re.fullmatch(_NAMED_PERIOD, text):
        return _named_period(match["which"], match["word"], today, zone, ahead=ahead)
    if match := re.fullmatch(_DISTANCE, text):
        return _distance(match, now, zone)
    if match := re.fullmatch(_NUMBERED_PERIOD, text):
        return _numbered_period(match, zone)
    if match := re.fullmatch(_WRITTEN_DATE, text):
        return _written_date(match, zone)
    return None


def _named_period(which: str | None, word: str, today: date, zone: Zone, *, ahead: bool) -> Span | None:
    """Return the span of "last month", "next friday" or "friday". `which` is "last", "this", "next" or None."""
    if which and word in ("week", "month", "quarter", "year"):
        return _period_span(add_periods(today, _PERIODS_FROM_NOW[which], word), word, zone)
    weekday = _find_name(word, _WEEKDAYS)
    if weekday is None:
        return None
    days_in_week = len(_WEEKDAYS)
    days_until = (weekday - today.weekday()) % days_in_week
    days_since = (today.weekday() - weekday) % days_in_week
    if which == "this":
        days = weekday - today.weekday()  # The day in this week, from Monday to Sunday, even if it is past.
    elif which == "next":
        days = days_until or days_in_week  # On a Friday, "next friday" is a week away.
    elif which == "last":
        days = -(days_since or days_in_week)
    else:
        days = days_until if ahead else -days_since
    return _period_span(today + timedelta(days=days), "day", zone)


def _distance(match: re.Match[str], now: int, zone: Zone) -> Span | None:
    """Return the span of "3 days ago", which is a whole day, or of "in an hour", which is an instant."""
    if bool(match["in"]) == bool(match["ago"]):  # Exactly one of "in" and "ago" must be there.
        return None
    count = int(match["count"]) if match["count"].isdigit() else 1  # "a" and "an" mean 1.
    if match["ago"]:
        count = -count
    unit = match["unit"]
    if unit in _CLOCK_UNITS:
        instant = now + count * _CLOCK_UNITS[unit]
        _check_year(zone.local(instant).year)
        return Span(instant)
    today = zone.local(now).date()
    return _period_span(add_periods(today, count, unit), "day", zone)


def _numbered_period(match: re.Match[str], zone: Zone) -> Span:
    """Return the span of a year, month, quarter or week that `_NUMBERED_PERIOD` has matched."""
    year = int(match["year"])
    if match["week"]:
        return _period_span(date.fromisocalendar(year, int(match["week"]), 1), "week", zone)
    if match["quarter"]:
        month_in_quarter = int(match["quarter"]) * MONTHS_IN["quarter"]  # 3, 6, 9 or 12.
        return _period_span(date(year, month_in_quarter, 1), "quarter", zone)
    if match["month"]:
        return _period_span(date(year, int(match["month"]), 1), "month", zone)
    return _period_span(date(year, 1, 1), "year", zone)


def _written_date(match: re.Match[str], zone: Zone) -> Span | None:
    """Return the span of a day or month that `_WRITTEN_DATE` has matched, or None if the words are no date."""
    month = month_number(match["month"])
    if month is None or (match["day_before"] and match["day_after"]):
        return None
    year = int(match["year"])
    if day := match["day_before"] or match["day_after"]:
        return _period_span(date(year, month, int(day)), "day", zone)
    return _period_span(date(year, month, 1), "month", zone)
