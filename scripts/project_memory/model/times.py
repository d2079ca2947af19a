"""Instants, time zones and calendar periods. An instant is an int: the microseconds since 1970, in UTC."""

from __future__ import annotations

import sys
import time
from datetime import date, datetime, timedelta, timezone, tzinfo

from project_memory.model.durations import SECOND
from project_memory.model.errors import Invalid

BEGINNING = -(2**62)  # Earlier than any real instant. It is the start of a record whose start is unknown.
NEVER = 2**62  # Later than any real instant, and higher than any id. It stands for "no end".
PERIODS = ("day", "week", "month", "quarter", "year")
MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip

DAYS_IN = {"day": 1, "week": 7}
MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_YEAR_9000 = 221_845_392_000 * SECOND
_MICROSECOND = timedelta(microseconds=1)


def now() -> int:
    return time.time_ns() // 1000


def is_instant(value: object) -> bool:
    """Whether an unchecked value, such as one read from a scratch file, is an instant that can be shown as a date."""
    return isinstance(value, int) and 0 <= value < _YEAR_9000


def age(instant: int) -> int:
    """Return the microseconds since `instant`, for deciding whether a cached value has expired.

    An instant in the future comes from a wrong clock. An instant that is a day ahead counts as a day old, so that the
    cached value still expires.
    """
    return abs(now() - instant)


class Zone:
    """A time zone. `name` is one such as "Europe/Madrid" or "+02:00". Without a name, the system's zone is used."""

    def __init__(self, name: str | None = None) -> None:
        self.name = name
        self._tz = _find_zone(name) if name else None

    def local(self, instant: int) -> datetime:
        """Return the date and time that a clock in this zone shows at an instant."""
        moment = _EPOCH + instant * _MICROSECOND
        try:
            return moment.astimezone(self._tz)
        except (OSError, OverflowError):  # Windows knows no local time before 1970.
            return moment.astimezone(_current_system_offset())

    def instant(self, moment: datetime) -> int:
        """The reverse of `local`. A time that has no zone is taken to be in this one."""
        if moment.tzinfo is None:
            try:
                moment = moment.replace(tzinfo=self._tz) if self._tz else _system_time(moment)
            except (OSError, OverflowError):  # Windows knows no local time before 1970.
                moment = moment.replace(tzinfo=_current_system_offset())
        return (moment - _EPOCH) // _MICROSECOND

    def midnight(self, day: date) -> int:
        """Return the first instant of a day."""
        return self.instant(datetime(day.year, day.month, day.day))

    def iso(self, instant: int | None) -> str | None:
        if instant is None or instant in (BEGINNING, NEVER):
            return None
        return self.local(instant).isoformat().replace("+00:00", "Z")

    def day(self, instant: int) -> str:
        return "undated" if instant == BEGINNING else self.local(instant).date().isoformat()

    def short(self, instant: int) -> str:
        """Format an instant as "2026-03-31 14:00", or as only the day if it is that day's first or last instant."""
        if instant == BEGINNING:
            return "undated"
        if self._is_edge_of_day(instant):
            return self.day(instant)
        return self.local(instant).replace(tzinfo=None).isoformat(" ", "minutes")

    def until(self, end: int) -> str:
        """Format the exclusive end of a period as its last day: an end at the start of 1 April is shown as 31 March."""
        if end != BEGINNING and self._is_edge_of_day(end):
            return self.day(end - 1)
        return self.short(end)

    def _is_edge_of_day(self, instant: int) -> bool:
        """Whether the instant is the first or the last microsecond of a day."""
        return self.local(instant).time() in (datetime.min.time(), datetime.max.time())


def _current_system_offset() -> tzinfo | None:
    return datetime.now().astimezone().tzinfo


def _system_time(moment: datetime) -> datetime:
    """Convert a naive datetime from the system's zone to UTC.

    This goes through `timestamp`, which agrees with zoneinfo about a time that daylight saving skips or repeats.
    Before Python 3.12, `astimezone` does not.
    """
    seconds = int(moment.replace(microsecond=0).timestamp())
    return _EPOCH + timedelta(seconds=seconds, microseconds=moment.microsecond)


def _find_zone(name: str) -> tzinfo:
    if name.upper() in ("UTC", "Z", "GMT"):
        return timezone.utc
    try:
        if name.startswith(("+", "-")):
            return fixed_offset(name)
        return _named_zone(name)
    except (KeyError, ValueError, OSError):
        raise Invalid(
            f"unknown time zone {name[:60]!r}",
            "use a name such as Europe/Madrid (on Windows, install tzdata) or an offset such as +02:00",
        ) from None


def _named_zone(name: str) -> tzinfo:
    """Load a zone such as Europe/Madrid."""
    from zoneinfo import ZoneInfo, ZoneInfoNotFoundError  # Imported late to keep start-up fast.

    try:
        return ZoneInfo(name)
    except ZoneInfoNotFoundError:
        are_site_packages_loaded = not sys.flags.no_site or "site" in sys.modules
        if are_site_packages_loaded:
            raise
    # Hooks run under `python -S`, which hides installed packages. A system without zone files, such as Windows, gets
    # them from the package tzdata, so put the installed packages on the path and try again.
    import site

    site.main()
    return ZoneInfo(name)


def fixed_offset(text: str) -> tzinfo:
    """Read an offset such as +02, +0200 or -02:00. Raises ValueError for anything else."""
    without_sign = text[1:]
    hours, colon, minutes = without_sign.partition(":")
    if not colon and len(hours) == len("HHMM"):
        minutes = hours[2:]
        hours = hours[:2]
    if not (hours + minutes).isdigit() or len(hours) > 2 or int(minutes or 0) > 59:
        raise ValueError(text)
    offset = timedelta(hours=int(hours), minutes=int(minutes or 0))
    return timezone(-offset if text.startswith("-") else offset)


def add_months(day: date, months: int) -> date:
    """The same day of another month, or that month's last day if it is shorter."""
    last_day = _first_of_month(day, months + 1) - timedelta(days=1)
    return last_day.replace(day=min(day.day, last_day.day))


def _first_of_month(day: date, months_later: int) -> date:
    """Go forward `months_later` months from `day`, or back if that is negative, and return that month's first day."""
    years_later, months_since_january = divmod(day.month - 1 + months_later, MONTHS_IN["year"])
    return date(day.year + years_later, months_since_january + 1, 1)


def add_periods(day: date, count: int, unit: str) -> date:
    """Return the day that is `count` units after `day`. `unit` is one of the PERIODS."""
    if unit in DAYS_IN:
        return day + timedelta(days=count * DAYS_IN[unit])
    return add_months(day, count * MONTHS_IN[unit])


def period_days(day: date, unit: str) -> tuple[date, date]:
    """The first day of the period that holds `day`, and the first day of the next."""
    if unit == "day":
        first = day
    elif unit == "week":
        first = day - timedelta(days=day.weekday())
    else:
        months_into_period = (day.month - 1) % MONTHS_IN[unit]
        first = _first_of_month(day, -months_into_period)
    return first, add_periods(first, 1, unit)


def period_label(day: date, unit: str) -> str:
    """The name of the period that holds `day`, such as 2026-W14 or 2026-Q2."""
    if unit == "day":
        return day.isoformat()
    if unit == "week":
        year, week, _ = day.isocalendar()
        return f"{year:04}-W{week:02}"
    if unit == "month":
        return f"{day.year:04}-{day.month:02}"
    if unit == "quarter":
        quarter = (day.month - 1) // MONTHS_IN["quarter"] + 1
        return f"{day.year:04}-Q{quarter}"
    return f"{day.year:04}"
