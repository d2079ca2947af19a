"""`Call` is what a command's function is given: its arguments and its memory. `Reply` is what the function returns.

Every command and hook loads this module, so whatever only some of them need is imported inside the methods.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable

from project_memory.cli.parser import Arguments, Syntax
from project_memory.model.errors import BadUsage, MemoryGone, NoMemory, NotJoined
from project_memory.model.text import valid_unicode
from project_memory.store.location import Location, locate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json, JsonObject
    from project_memory.store.memory import Memory
    from project_memory.store.snapshot import Snapshot
    from project_memory.writing.caller import Caller

CLEAR_LINE = "\r\x1b[K"  # Tells a terminal to go to the start of the line, and erase it.
_MOST_DIGITS = 9  # In the value of a flag that takes a number.


class Reply:
    """What a command answers.

    `data` is the JSON form. `text` is the text or CSV form, or a function that makes it if that is slow.
    With `exact`, standard output is the text and nothing else: no heading, and no line end added.
    """

    def __init__(self, data: Json, text: str | Callable[[], str], *, exit_code: int = 0, exact: bool = False) -> None:
        self.data = data
        self.text = text
        self.exit_code = exit_code
        self.exact = exact


class Call:
    """One run of a command.

    Arguments are looked up by their names in the usage line, in lower case and without the leading dashes: "ref" for
    REF, and "dry-run" for --dry-run.
    """

    def __init__(self, command: Syntax, arguments: Arguments, agent: str | None = None, piped: str = "") -> None:
        self.command = command
        self._arguments = arguments
        self.given = arguments.given  # The name and value of each argument on the command line.
        self.rest = arguments.rest  # The words after `--`, for a command that takes another command.
        self.agent = agent  # Set only over MCP, where the environment does not name the agent.
        self._piped = piped  # Over MCP, the text that stands in for standard input.
        self.format = self._chosen_format()
        self.shows_progress = False  # Whether a progress line must be cleared at the end.
        self.notices: list[str] = []  # Notes to print on standard error.
        self.warnings: list[str] = []  # Warnings about the input, which a write adds to its reply.
        self.resolved_times: JsonObject = {}  # Each time flag as an ISO instant, which the reply shows.
        self.found_location: Location | None = None  # Set by the first use of `location`.
        self.opened_memory: Memory | None = None  # Set by the first use of `memory`.

    def _chosen_format(self) -> str:
        """Return the output format that --json or --format asks for, or else the command's first format."""
        formats = self.command.formats
        # `export` lists "jsonl" among its formats, but not "json". It still takes --json, to print its reply as JSON.
        if self.has("json") and "jsonl" in formats:
            return "json"
        requested_format = "json" if self.has("json") else self.text("format")
        chosen_format = requested_format or formats[0]
        if chosen_format not in formats:
            raise BadUsage(f"'{self.command.name}' has no format {chosen_format!r}", f"use {', '.join(formats)}")
        return chosen_format

    def close(self) -> None:
        if self.opened_memory:
            self.opened_memory.db.close()

    def has(self, name: str) -> bool:
        """Whether the argument was given."""
        return self._arguments.has(name)

    def values(self, name: str) -> list[str]:
        """The values of an argument that may repeat."""
        return [valid_unicode(value) for value in self._arguments.values(name)]

    def text(self, name: str) -> str | None:
        """The value of an optional argument, or None if it was not given."""
        value = self._arguments.first(name)
        return None if value is None else valid_unicode(value)

    def required(self, name: str) -> str:
        """The value of an argument that is known to be there, usually because the usage line requires it."""
        return self.text(name) or ""

    def path(self, name: str) -> str | None:
        """The value of an argument that names a file, with ~ expanded, or None if it was not given."""
        value = self._arguments.first(name)
        if value is None:
            return None
        # `main` decoded every argument as UTF-8. Undo that, since file names may be in another encoding.
        original_bytes = value.encode("utf-8", "surrogateescape")
        return os.path.expanduser(os.fsdecode(original_bytes))

    def required_path(self, name: str) -> str:
        """Like `path`, for an argument that is known to be there."""
        return self.path(name) or ""

    def read_stdin(self, limit: int) -> bytes:
        """Read at most `limit` bytes of standard input. Over MCP, return the text that stands in for it."""
        if self.agent:  # The call came over MCP.
            return self._piped.encode("utf-8", "replace")
        return sys.stdin.buffer.read(limit)

    def number(self, name: str, *, default: int) -> int:
        """The value of a flag that takes a whole number."""
        text = self.text(name)
        if text is None:
            return default
        if not (text.isascii() and text.isdigit() and len(text) <= _MOST_DIGITS):
            raise self.command.error(f"--{name} takes a whole number")
        return int(text)

    def pairs(self, name: str) -> list[tuple[str, str]]:
        """The values of a flag that takes NAME=VALUE, each split into its name and its value."""
        pairs = []
        for text in self.values(name):
            key, equals, value = text.partition("=")
            if not equals or not key.strip():
                raise self.command.error(f"--{name} takes NAME=VALUE")
            pairs.append((key.strip(), value))
        return pairs

    @property
    def location(self) -> Location:
        """Where the memory is, or would be."""
        if self.found_location is None:
            self.found_location = locate(os.getcwd(), self.path("db"), here=self.has("here"))
        return self.found_location

    @property
    def memory(self) -> Memory:
        """The memory, which is opened on first use."""
        if self.opened_memory is None:
            from project_memory.store.memory import Memory

            try:
                self.opened_memory = Memory(self.location, tz=self.text("tz"))
            except NoMemory as error:
                raise _explain_missing_memory(error, self.location) from None
            self.opened_memory.keeps_private = self.has("private")
        return self.opened_memory

    @property
    def caller(self) -> Caller:
        """Who is running the command: a person, or an agent in some session."""
        from project_memory.writing.caller import Caller

        caller = Caller.from_environment(self.location)
        if self.agent:
            # The call came over MCP. The server's environment names the session that started it, which may have ended
            # since. So make a caller that has no session.
            caller = Caller(self.location, caller.agent or self.agent)
        return caller

    def snapshot(self) -> Snapshot:
        """The memory at `--as-of`, as known at `--known-at`."""
        return self.memory.snapshot(self.resolve_time("as-of"), self.resolve_time("known-at"))

    def resolve_time(self, name: str) -> int | None:
        """Parse a time flag into an instant, and note it in `resolved_times` for the reply to show.

        If the flag names a period, such as `2026-03`, --since takes its first instant, and any other flag its last.
        """
        if (text := self.text(name)) is None:
            return None
        from project_memory.model.when import parse_time

        span = parse_time(text, self.memory.zone, self.memory.now())
        instant = span.first if name == "since" else span.last
        self.resolved_times[name.replace("-", "_")] = self.memory.zone.iso(instant)
        return instant

    def progress_reporter(self, activity: str) -> Callable[[int, int], None] | None:
        """Return a function that shows a long job's progress as "ACTIVITY 42%", or None without a terminal."""
        if not sys.stderr.isatty():
            return None
        shown_percent = None

        def show(done: int, total: int) -> None:
            nonlocal shown_percent
            percent = min(100, done * 100 // max(total, 1))
            if percent != shown_percent:
                shown_percent = percent
                sys.stderr.write(f"{CLEAR_LINE}{activity} {percent}%\r")
                sys.stderr.flush()

        self.shows_progress = True
        return show


def _explain_missing_memory(error: NoMemory, location: Location) -> NoMemory:
    """Return the error to raise for a missing memory.

    In a clone of a team's repository, the usual advice to start a memory would mislead, so advise joining the team's.
    """
    from project_memory.team.folder import FOLDER, has_team_folder

    if isinstance(error, MemoryGone) or not has_team_folder(location):
        return error
    return NotJoined(
        f"this repository has a team's memory in {FOLDER}/, which this clone has not joined",
        "join it with: init --name NAME --key person:KEY",
    )
