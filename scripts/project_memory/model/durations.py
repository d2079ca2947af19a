"""Lengths of time in microseconds. They are not in `times.py`, which loads the slow `datetime` module."""

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
