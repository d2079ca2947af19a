"""One line of what `doctor` reports."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Check:
    """The result of one check."""

    name: str  # What was checked, such as "hooks".
    status: str  # ok, warn or fail.
    detail: str
    fix: str = ""  # What the user can do about a warning or a failure.
