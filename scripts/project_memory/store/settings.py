"""Local state: the settings, and other named values that belong to this copy alone."""

from __future__ import annotations

import sqlite3
from collections import namedtuple

from project_memory import hosts
from project_memory.model.errors import Invalid, suggest
from project_memory.model.times import Zone
from project_memory.store.connection import scalar

MAX_BUDGET = 9500  # A little under the 10,000 characters at which hosts cut off a hook's text.
_MOST_DIGITS = 9  # More than any setting needs. A longer number is refused before it is converted.


class Setting(namedtuple("Setting", ["default", "limits", "meaning"], defaults=[None, ""])):
    """A setting is a whole number if it has limits, a flag if its default is true or false, and otherwise text."""

    __slots__ = ()
    default: str
    limits: tuple[int, int] | None  # The least and the most that a number may be.
    meaning: str  # The help text that users see.

    @property
    def is_flag(self) -> bool:
        return self.default in ("true", "false")


SETTINGS = {
    "enabled": Setting("true", meaning="false stops the hooks from adding or capturing anything"),
    "me": Setting("", meaning="the key of the person who types in this copy; empty is the owner"),
    "sharing": Setting("false", meaning="`share` and joining turn it on; false stops publishing and taking in"),
    "timezone": Setting("", meaning="the zone of input and output; empty is the system's"),
    "brief.budget": Setting("6000", limits=(500, MAX_BUDGET), meaning="bytes of the brief; a subagent gets half"),
    "reminder.budget": Setting("1200", limits=(200, MAX_BUDGET), meaning="bytes added to a prompt"),
    "lessons.budget": Setting("1500", limits=(200, MAX_BUDGET), meaning="bytes of lessons added to a tool's result"),
    # If a confirmed lesson says that `npm test` needs `CI=1`, this denies the first plain `npm test` in a context.
    "guard.lessons": Setting("false", meaning="true stops the failing form of a confirmed lesson, once in a context"),
    "branch.default": Setting("", meaning="the branch that others are merged into; empty is the one that Git suggests"),
    "redact": Setting("true", meaning="false stores secrets as they are given"),
    "redact.patterns": Setting("", meaning="the project's own secrets: regular expressions, one a line"),
    "backup.keep": Setting("7", limits=(0, 365), meaning="automatic backups to keep; 0 makes none"),
    "capture": Setting("true", meaning="false stops learning from transcripts"),
    "capture.messages": Setting("false", meaning="true makes each scan store the conversation's messages, redacted"),
    # The reflector is what turns a session's transcript into lessons. "Hands-off" means a model called in the
    # background, and not the agent that is at work.
    "reflector": Setting(
        "agent",
        meaning=f"who words lessons: the working agent, or {', '.join(hosts.REFLECTORS)} or a command, hands-off",
    ),
    "reflector.model": Setting(
        "", meaning="the model that a host uses as the reflector; empty is a default for that host"
    ),
    "reflector.timeout": Setting("120", limits=(1, 3600), meaning="seconds that one hands-off call may take"),
    "reflector.daily": Setting("10", limits=(0, 1000), meaning="hands-off calls a day"),
    # A lesson has a loss when the agent follows it and the command still fails.
    "lessons.losses": Setting("2", limits=(1, 100), meaning="losses in a row that send a lesson to review"),
    "skills.steps": Setting("3", limits=(2, 20), meaning="commands in a row that make a procedure"),
    "skills.sessions": Setting(
        "2", limits=(2, 100), meaning="sessions in which a procedure must work to become a skill"
    ),
    "skills.probation": Setting("100", limits=(1, 100_000), meaning="turns after which an unused skill is archived"),
    "skills.capacity": Setting("50", limits=(1, 1000), meaning="generated skills kept active"),
}


class State:
    """The table `state`: text values, each under an area and a name. Changes need an open `Transaction`."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    def get(self, area: str, name: str) -> str | None:
        value = scalar(self.db, "SELECT value FROM state WHERE area = ? AND name = ?", area, name)
        return None if value is None else str(value)

    def all(self, area: str) -> dict[str, str]:
        return dict(self.db.execute("SELECT name, value FROM state WHERE area = ?", (area,)))

    def put(self, area: str, name: str, value: object) -> None:
        self.db.execute("INSERT OR REPLACE INTO state (area, name, value) VALUES (?, ?, ?)", (area, name, str(value)))

    def remove(self, area: str, name: str) -> None:
        self.db.execute("DELETE FROM state WHERE area = ? AND name = ?", (area, name))


class Settings:
    """The settings of one memory. `overrides` has those that the user has set, and the rest have their defaults.

    A stored number or flag that is not valid is ignored, and `problems` gets a message about it.
    """

    def __init__(self, stored: dict[str, str]) -> None:
        self.overrides: dict[str, str] = {}
        self.problems: list[str] = []
        for name, value in stored.items():
            setting = SETTINGS.get(name)
            # Only numbers and flags are checked here. Text, and the value of an unknown name, are kept as they are.
            needs_check = setting is not None and (setting.limits is not None or setting.is_flag)
            try:
                self.overrides[name] = checked_setting(name, str(value)) if needs_check else str(value)
            except Invalid as problem:
                self.problems.append(f"a stored setting is ignored ({problem.message}); run: config {name} --unset")

    def text(self, name: str) -> str:
        return self.overrides.get(name, SETTINGS[known_setting(name)].default)

    def number(self, name: str) -> int:
        return int(self.text(name))

    def flag(self, name: str) -> bool:
        return self.text(name) == "true"

    def value(self, name: str) -> str | int | bool:
        setting = SETTINGS[known_setting(name)]
        if setting.limits:
            return self.number(name)
        if setting.is_flag:
            return self.flag(name)
        return self.text(name)


def known_setting(name: str) -> str:
    """Return `name` if there is such a setting, and otherwise refuse it."""
    if name not in SETTINGS:
        raise Invalid(f"unknown setting {name!r}", suggest(name, SETTINGS))
    return name


def checked_setting(name: str, value: str) -> str:
    """Return the text to store for a setting; refuse a value that it cannot take."""
    setting = SETTINGS[known_setting(name)]
    if setting.limits:
        return _checked_number(name, value, *setting.limits)
    if setting.is_flag:
        return _checked_flag(name, value)
    if name == "timezone":
        Zone(value)  # Refuses an unknown zone.
    if name == "redact.patterns":
        _check_patterns(value)
    return value


def _checked_number(name: str, value: str, least: int, most: int) -> str:
    is_whole_number = value.isascii() and value.isdigit() and len(value) <= _MOST_DIGITS
    if not is_whole_number or not least <= int(value) <= most:
        raise Invalid(f"{name} is a whole number from {least} to {most}")
    return str(int(value))


def _checked_flag(name: str, value: str) -> str:
    if value.lower() in ("true", "on"):
        return "true"
    if value.lower() in ("false", "off"):
        return "false"
    raise Invalid(f"{name} is true or false")


def _check_patterns(lines: str) -> None:
    """Refuse the text if one of its lines is not a regular expression, or is one that matches the empty string."""
    import re  # Imported late to keep start-up fast.

    for pattern in lines.splitlines():
        if not pattern:
            continue
        try:
            matches_empty_text = re.search(pattern, "")
        except (re.error, OverflowError, RecursionError) as error:
            raise Invalid(f"{pattern!r} is not a regular expression: {error}") from None
        if matches_empty_text:
            raise Invalid(f"{pattern!r} matches empty text", "make it need at least one character")
