"""Reads the date of a decision record, or finds it in Git."""

from __future__ import annotations

import os
import re
import subprocess
from datetime import date

from project_memory.model.when import month_number
from project_memory.store.checkout import find_checkout

ISO_DAY = r"\d{4}-\d\d-\d\d"
# In these patterns, `(?a)` limits \d and \b to ASCII.
# 2024-03-31, 2024/3/31 or 20240331. `mark` is the separator, which must be the same both times.
_YEAR_FIRST = r"(?a)\b(?P<year>\d{4})(?P<mark>[-/.]?)(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)(?!\d)"
_YEAR_AND_MONTH = r"(?a)^(?P<year>\d{4})[-/.](?P<month>\d\d?)$"  # 2024-03
# 31.03.2024 or 3/31/2024. Either of `first` and `second` may be the month.
_YEAR_LAST = r"(?a)\b(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)(?P<year>\d{4})\b"
_DAY_NUMBER = r"(?<![\d:])\d\d?(?![\d:])"  # One or two digits that are not part of a year, or of a time such as 10:30.
_LAST_MONTH = 12
_FIRST_LIKELY_YEAR = 1970
_GIT_TIMEOUT_SECONDS = 10


class UnclearDate(Exception):
    """A date cannot be trusted. The message, such as "is not a likely day", is printed after the date."""


def iso_day(text: str) -> str:
    """Return a date in any common spelling as YYYY-MM-DD, or raise `UnclearDate`."""
    try:
        if found := re.search(_YEAR_AND_MONTH, text.strip()):
            day = date(int(found["year"]), int(found["month"]), 1)
        elif found := re.search(_YEAR_LAST, text):
            day = _day_with_year_last(found)
        elif found := re.search(_YEAR_FIRST, text):
            day = date(int(found["year"]), int(found["month"]), int(found["day"]))
        else:
            day = _day_with_month_name(text)
    except ValueError:
        raise UnclearDate("is not a day that can be read") from None
    if day.year < _FIRST_LIKELY_YEAR:
        raise UnclearDate("is not a likely day")
    return day.isoformat()


def _day_with_year_last(found: re.Match[str]) -> date:
    """Return the date for a match of `_YEAR_LAST`. Raise `UnclearDate` if it is ambiguous, as 03/04/2024 is."""
    year = int(found["year"])
    first = int(found["first"])
    second = int(found["second"])
    if second > _LAST_MONTH:
        return date(year, month=first, day=second)
    has_two_readings = first <= _LAST_MONTH and first != second
    if has_two_readings and found["mark"] != ".":  # A date with dots always has its day first.
        raise UnclearDate("could have either number as its month")
    return date(year, month=second, day=first)


def _day_with_month_name(text: str) -> date:
    """Read a date such as "31 March 2024". "March 2024" is taken as the first of the month."""
    months = [number for word in re.findall("[A-Za-z]+", text) if (number := month_number(word))]
    year = re.search(r"\d{4}", text)
    day = re.search(_DAY_NUMBER, text)
    if not months or not year:
        raise ValueError(text)
    return date(int(year.group()), months[0], int(day.group()) if day else 1)


def first_committed(path: str) -> str | None:
    """Return when a file was first added to Git, as an ISO instant, or None if Git cannot tell."""
    folder, name = os.path.split(path)
    checkout = find_checkout(folder) if os.path.isfile(path) else None
    if checkout is None:
        return None
    if os.path.exists(os.path.join(checkout.common_dir, "shallow")):  # A shallow clone lacks the early commits.
        return None
    # This prints the date of each commit that added the file, newest first. It follows renames.
    command = ["git", "--literal-pathspecs", "log", "--follow", "--diff-filter=A", "--format=%aI", "--", name]
    try:
        log = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=_GIT_TIMEOUT_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return None
    additions = [line for line in log.stdout.split() if re.match(ISO_DAY, line)]
    return additions[-1] if additions else None
