"""Instants, which are UTC microseconds, and how a zone shows them."""

from __future__ import annotations

import time
from datetime import date, datetime, timedelta, timezone, tzinfo

from project_memory.model.errors import Invalid

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
BEGINNING = -(1 << 62)  # The start of what holds from an unknown time.
NEVER = 1 << 62
PERIODS = ("day", "week", "month", "quarter", "year")
MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_TICK = timedelta(microseconds=1)


def now() -> int:
    return time.time_ns() // 1000


class Zone:
    """A named zone, a fixed offset, or with no name the system's zone."""

    def __init__(self, name: str | None = None) -> None:
        self.name = name
        self._tz = _find_zone(name) if name else None

    def local(self, instant: int) -> datetime:
        moment = _EPOCH + instant * _TICK
        try:
            return moment.astimezone(self._tz)
        except (OSError, OverflowError):  # Windows knows no local time before 1970.
            return moment.astimezone(datetime.now().astimezone().tzinfo)

    def instant(self, moment: datetime) -> int:
        if moment.tzinfo is None:
            try:
                moment = moment.replace(tzinfo=self._tz) if self._tz else _system_time(moment)
            except (OSError, OverflowError):
                moment = moment.replace(tzinfo=datetime.now().astimezone().tzinfo)
        return (moment - _EPOCH) // _TICK

    def midnight(self, day: date) -> int:
        return self.instant(datetime(day.year, day.month, day.day))

    def iso(self, instant: int | None) -> str | None:
        if instant is None or abs(instant) == NEVER:
            return None
        return self.local(instant).isoformat().replace("+00:00", "Z")

    def day(self, instant: int) -> str:
        return "undated" if instant == BEGINNING else self.local(instant).date().isoformat()

    def short(self, instant: int) -> str:
        """For people: the day alone at its first or last instant, else to the minute."""
        if instant == BEGINNING:
            return "undated"
        text = self.local(instant).replace(tzinfo=None).isoformat(" ", "microseconds")
        return text[:10] if text[11:] in ("00:00:00.000000", "23:59:59.999999") else text[:16]

    def until(self, end: int) -> str:
        """An exclusive end as a person gives it: the last day that is included."""
        text = self.short(end)
        return self.day(end - 1) if len(text) == len("2026-01-01") else text


def _system_time(moment: datetime) -> datetime:
    """Read a skipped or repeated wall time as zoneinfo does, which `astimezone` alone did not before Python 3.12."""
    seconds = int(moment.replace(microsecond=0).timestamp())
    return _EPOCH + timedelta(seconds=seconds, microseconds=moment.microsecond)


def _find_zone(name: str) -> tzinfo:
    if name.upper() in ("UTC", "Z", "GMT"):
        return timezone.utc
    try:
        if name[0] in "+-":
            return fixed_offset(name)
        from zoneinfo import ZoneInfo

        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise Invalid(
            f"unknown time zone {name[:60]!r}",
            "use a name such as Europe/Madrid (on Windows, install tzdata) or an offset such as +02:00",
        ) from None


def fixed_offset(text: str) -> tzinfo:
    hours, colon, minutes = text[1:].partition(":")
    if not colon and len(hours) == 4:
        hours, minutes = hours[:2], hours[2:]
    if not (hours + minutes).isdigit() or len(hours) > 2 or int(minutes or 0) > 59:
        raise ValueError(text)
    offset = timedelta(hours=int(hours), minutes=int(minutes or 0))
    return timezone(-offset if text[0] == "-" else offset)


def add_months(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    following = date(year + (month == 11), (month + 1) % 12 + 1, 1)
    return date(year, month + 1, min(day.day, (following - timedelta(days=1)).day))


def period_days(day: date, unit: str) -> tuple[date, date]:
    """The first day of the period that holds `day`, and the first day of the next."""
    if unit in ("day", "week"):
        first = day - timedelta(days=day.weekday() if unit == "week" else 0)
        return first, first + timedelta(days=7 if unit == "week" else 1)
    months = {"month": 1, "quarter": 3, "year": 12}[unit]
    first = date(day.year, (day.month - 1) // months * months + 1, 1)
    return first, add_months(first, months)


def period_label(day: date, unit: str) -> str:
    if unit == "week":
        year, week, _ = day.isocalendar()
        return f"{year:04}-W{week:02}"
    if unit == "quarter":
        return f"{day.year:04}-Q{(day.month + 2) // 3}"
    return day.isoformat()[: {"day": 10, "month": 7, "year": 4}[unit]]
