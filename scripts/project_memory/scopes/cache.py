"""The scopes of a memory's entries, cached in a scratch file so that most tool calls need not open the memory.

A call is first matched against these scopes. Only on a match is the memory asked which of the entries are in force. The
cache is valid while the database file is unchanged. It includes entries that start in the future, so the passing of
time cannot outdate it.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable

from project_memory.sessions.scratch import Scratch
from project_memory.store.location import Location, personal_location

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json, JsonObject
    from project_memory.store.memory import Memory

_FILE = "scopes.json"
_PERSONAL_LOCK_TIMEOUT_SECONDS = 0.1
_HEADER_SIZE = 28  # This many bytes of SQLite's header include the counter that each commit raises.
_JOURNAL_MODE = slice(18, 19)  # The byte of the header that says whether the database has a write-ahead log.
# The value of that byte when the log is on. This program never turns the log on, but another might. A commit may then
# leave the database file unchanged, so the cache cannot be trusted.
_WRITE_AHEAD = b"\x02"


class Scopes:
    """One memory's scopes. Each dictionary maps a glob or command pattern to the ids of the entries that have it."""

    def __init__(self) -> None:
        self.paths: dict[str, list[int]] = {}
        self.commands: dict[str, list[int]] = {}  # Lessons are left out: they come up only when a command fails.
        self.guarded_paths: dict[str, list[int]] = {}
        self.guarded_commands: dict[str, list[int]] = {}
        self.signatures: list[str] = []  # The signatures of the errors that have a lesson.
        # The commands that a lesson knows will fail. They are listed only if the setting `guard.lessons` is on.
        self.failing_forms: list[JsonObject] = []


def scopes_in(location: Location, open_memory: Callable[[], Memory]) -> Scopes:
    """Return a memory's scopes. `open_memory` is called only if the cache is missing or out of date."""
    scratch = Scratch(location)
    # Take the stamp before reading the scopes. If a write comes in between, the cache then counts as out of date.
    stamp = _stamp(location.path)
    scopes = Scopes()
    cached = _parsed(scratch.read(_FILE))
    is_current = bool(stamp) and cached.get("stamp") == stamp
    # Use the cache only if it has exactly the fields of `Scopes`. One that another release wrote may have others.
    if is_current and set(cached.get("scopes", ())) == set(vars(scopes)):
        vars(scopes).update(cached["scopes"])
        return scopes
    from project_memory.scopes.gathering import fill

    fill(scopes, open_memory())
    try:  # noqa: SIM105 (contextlib is slow to import)
        scratch.write(_FILE, json.dumps({"stamp": stamp, "scopes": vars(scopes)}).encode())
    except OSError:  # In a read-only folder the scopes are read from the memory each time.
        pass
    return scopes


def personal_scopes(project: Location) -> Scopes:
    """Return the personal memory's scopes, or empty ones if it is missing or unreadable."""
    location = personal_location()
    if not location.exists or location.path == project.path:
        return Scopes()
    opened: list[Memory] = []  # Holds the memory if `open_memory` gets called, so that it can be closed below.

    def open_memory() -> Memory:
        from project_memory.store.memory import Memory

        opened.append(Memory(location, lock_timeout=_PERSONAL_LOCK_TIMEOUT_SECONDS))
        return opened[0]

    try:
        return scopes_in(location, open_memory)
    except Exception:
        # Catching only SQLite's errors would need `sqlite3`, which is slow to import. The error can be dropped here,
        # because the brief reports an unreadable memory.
        return Scopes()
    finally:
        for memory in opened:
            memory.db.close()


def _stamp(path: str) -> str:
    """Return a text that changes whenever the database does, or "" if its changes cannot be seen from the file."""
    with open(path, "rb", buffering=0) as file:
        status = os.fstat(file.fileno())
        header = file.read(_HEADER_SIZE)
    if header[_JOURNAL_MODE] == _WRITE_AHEAD:
        return ""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {header.hex()}"


def _parsed(content: bytes) -> Json:
    try:
        cached = json.loads(content)
    except ValueError:
        return {}
    return cached if isinstance(cached, dict) else {}
