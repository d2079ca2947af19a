"""Local state: the settings, and other named values that belong to this copy alone."""

from __future__ import annotations

import sqlite3

from project_memory.model.errors import Invalid, suggest
from project_memory.model.times import Zone

MAX_BUDGET = 9500  # Both hosts cut injected text at 10,000.

# For each: its default, its range if it is a number, and what it does.
SETTINGS: dict[str, tuple[str, tuple[int, int] | None, str]] = {
    "enabled": ("true", None, "false stops the hooks from adding or capturing anything"),
    "timezone": ("", None, "the zone of input and output; empty is the system's"),
    "brief.budget": ("6000", (500, MAX_BUDGET), "bytes of the brief; a subagent gets half"),
    "reminder.budget": ("1200", (200, MAX_BUDGET), "bytes added to a prompt"),
    "lessons.budget": ("1500", (200, MAX_BUDGET), "bytes of lessons added to a tool's result"),
    "redact": ("true", None, "false stores secrets as they are given"),
    "redact.patterns": ("", None, "the project's own secrets: regular expressions, one a line"),
    "backup.keep": ("7", (0, 365), "automatic backups to keep; 0 makes none"),
    "capture": ("true", None, "false stops learning from transcripts"),
    "reflector": ("agent", None, "who words lessons: the working agent, or claude, codex or a command, hands-off"),
    "reflector.model": ("", None, "the model of a claude or codex reflector; empty is haiku, or Codex's own choice"),
    "reflector.timeout": ("120", (1, 3600), "seconds that one hands-off call may take"),
    "reflector.daily": ("10", (0, 1000), "hands-off calls a day"),
    "lessons.losses": ("2", (1, 100), "losses in a row that send a lesson to review"),
    "skills.steps": ("3", (2, 20), "commands in a row that make a procedure"),
    "skills.sessions": ("2", (2, 100), "sessions in which a procedure must work to become a skill"),
    "skills.probation": ("100", (1, 100_000), "turns after which an unused skill is archived"),
    "skills.capacity": ("50", (1, 1000), "generated skills kept active"),
}


class State:
    """Changes need an open `Transaction`."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    def get(self, area: str, name: str) -> str | None:
        row = self.db.execute("SELECT value FROM state WHERE area = ? AND name = ?", (area, name)).fetchone()
        return str(row[0]) if row else None

    def all(self, area: str) -> dict[str, str]:
        return dict(self.db.execute("SELECT name, value FROM state WHERE area = ?", (area,)))

    def put(self, area: str, name: str, value: object) -> None:
        self.db.execute("INSERT OR REPLACE INTO state VALUES (?, ?, ?)", (area, name, str(value)))

    def remove(self, area: str, name: str) -> None:
        self.db.execute("DELETE FROM state WHERE area = ? AND name = ?", (area, name))


class Settings:
    def __init__(self, chosen: dict[str, str]) -> None:
        self.chosen = chosen

    def text(self, name: str) -> str:
        return self.chosen.get(name, SETTINGS[known_setting(name)][0])

    def number(self, name: str) -> int:
        return int(self.text(name))

    def flag(self, name: str) -> bool:
        return self.text(name) == "true"

    def value(self, name: str) -> str | int | bool:
        default, limits, _ = SETTINGS[known_setting(name)]
        return self.number(name) if limits else self.flag(name) if default == "true" else self.text(name)


def known_setting(name: str) -> str:
    if name not in SETTINGS:
        raise Invalid(f"unknown setting {name!r}", suggest(name, SETTINGS))
    return name


def checked_setting(name: str, value: str) -> str:
    default, limits, _ = SETTINGS[known_setting(name)]
    if limits:
        if not (value.isascii() and value.isdigit() and len(value) < 10 and limits[0] <= int(value) <= limits[1]):
            raise Invalid(f"{name} is a whole number from {limits[0]} to {limits[1]}")
        return str(int(value))
    if default == "true":
        if value.lower() not in ("true", "false", "on", "off"):
            raise Invalid(f"{name} is true or false")
        return "true" if value.lower() in ("true", "on") else "false"
    if name == "timezone":
        Zone(value)
    if name == "redact.patterns":
        import re

        for pattern in filter(None, value.splitlines()):
            try:
                matches_nothing = re.search(pattern, "")
            except (re.error, OverflowError, RecursionError) as error:
                raise Invalid(f"{pattern!r} is not a regular expression: {error}") from None
            if matches_nothing:
                raise Invalid(f"{pattern!r} matches empty text", "make it need at least one character")
    return value
