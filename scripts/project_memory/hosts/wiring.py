"""The classes with which a host describes what `setup` should put in its files.

A host writes nothing itself. Its `Wiring` returns "parts", each of which is our share of one file, and `setup` then
adds or removes them.
"""

from __future__ import annotations

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Union

from project_memory.hosts.events import BEFORE_TOOL
from project_memory.hosts.hook_format import EVENT_NAMES
from project_memory.hosts.hook_lines import PROGRAM_PATTERN, HookProgram
from project_memory.hosts.interface import Host
from project_memory.hosts.shells import Shell, powershell

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

SERVER_NAME = "project-memory"  # The MCP server's name.
GIT_ROOT = "$(git rev-parse --show-toplevel)"
# Matches `"command": "..."` in JSON text, and captures the string with its quotes and escapes.
_JSON_COMMAND = r'"command"\s*:\s*("(?:[^"\\]|\\.)*")'


@dataclass(frozen=True)
class WiringRequest:
    """What `setup` was asked to do for one host in one project."""

    root: Path  # The project's root.
    shared: bool  # The files are to be committed.
    in_repository: bool  # The project is in a Git repository.
    mcp: bool  # Also wire the MCP server.
    remove: bool  # Undo the wiring. The host then returns every part that an earlier `setup` may have added.
    touch_user_hooks: bool  # Add or remove the hooks in the user's own settings. See `Wiring.prefers_user_hooks`.
    hook_program: HookProgram  # How a hook runs this program.
    agent_command: str  # The shell words with which the agent runs this program.
    server: JsonObject  # The MCP server's `command` and `args`.


@dataclass(frozen=True)
class JsonPart:
    """Our settings in a JSON file. `add` puts them into the parsed file and `strip` takes them out, both in place."""

    path: Path
    add: Callable[[JsonObject], None]
    strip: Callable[[JsonObject], None]


@dataclass(frozen=True)
class LinesPart:
    """Our block of lines in a text file whose comments start with #."""

    path: Path
    lines: list[str]
    clashes_with: str = ""  # `setup` refuses to add the block to a file that already contains this text.


@dataclass(frozen=True)
class FilePart:
    """A file that is wholly ours."""

    path: Path
    text: str


WiringPart = Union[JsonPart, LinesPart, FilePart]


@dataclass(frozen=True)
class HostWarning:
    """Something that `doctor` reports."""

    name: str  # A short label for the check, such as "trust".
    detail: str  # What is wrong.
    fix: str  # What the person can do about it.


class Wiring(ABC):
    """What `setup` writes for one host, and what `doctor` checks."""

    # The files that may get our paragraph of instructions, the usual one first.
    instruction_files: tuple[str, ...]
    # Git ignore patterns for the files in which `setup` writes this machine's paths.
    local_files: tuple[str, ...] = ()
    # The same, for the files that get such paths only with --mcp.
    local_mcp_files: tuple[str, ...] = ()
    # Whether `setup` without --shared puts the hooks in the user's own settings. They then run in every project, but
    # do nothing except where `setup` has left a marker.
    prefers_user_hooks = False
    # The host's name for the event at which a tool call can be denied.
    before_tool_event = EVENT_NAMES[BEFORE_TOOL]

    def __init__(self, host: Host) -> None:
        self.host = host

    @abstractmethod
    def parts(self, request: WiringRequest) -> list[WiringPart]:
        """The parts to add or remove: the hooks, the agent's permission to run this program, and the MCP server."""

    @abstractmethod
    def instruction_file(self, root: Path, planned: set[str]) -> Path:
        """Choose the file for our paragraph of instructions.

        `planned` holds the name of the usual instruction file of each host that is being wired, such as "AGENTS.md".
        """

    @abstractmethod
    def hook_files(self, root: Path) -> list[Path]:
        """The files in which the host would find our hooks for this project."""

    def hook_lines(self, path: Path) -> list[str]:
        """The command lines in one of the `hook_files`, even if the file is no longer valid JSON."""
        return _commands_in(text_of_file(path))

    def can_deny(self, path: Path) -> bool:
        """Whether one of the `hook_files` runs this program before a tool call, which guards need."""
        try:
            handlers = json.loads(text_of_file(path))["hooks"][self.before_tool_event]
        except (ValueError, LookupError, TypeError):
            return False
        commands = _commands_in(json.dumps(handlers))  # Searching the text finds them however the host nests them.
        return any(re.search(PROGRAM_PATTERN, command) for command in commands)

    def has_plugin(self, root: Path) -> bool:
        """Whether this program is enabled as a plugin of the host. The plugin brings all the hooks with it."""
        return False

    def root_in_shell(self, *, in_repository: bool) -> str:
        """The shell expression that a committed hook line uses for the root of the working tree or the project."""
        return GIT_ROOT if in_repository else "."

    def shell_on_windows(self, line: str) -> Shell:
        """The shell in which the host would run this hook line on Windows. On other systems it is always sh."""
        return powershell()

    def switched_off(self, root: Path) -> HostWarning | None:
        """A warning if one of the host's own settings turns off all its hooks, or else None."""
        return None

    def advice_on_shared_hooks(self) -> list[str]:
        """What the person should know about this host after `setup --shared`."""
        return []

    def advice(self, memory_folder: str) -> list[str]:
        """What the person still has to do after `setup`."""
        return []

    def warnings(self, hook_file: Path) -> list[HostWarning]:
        """Reasons why the host might skip the hooks in this file, even though their lines are correct."""
        return []


def file_that_sets(paths: list[Path], setting: str, *, to: bool) -> Path | None:
    """The JSON file that gives `setting` the value `to`, or None if the setting is missing or has another value.

    Only the first of `paths` that has the setting counts. A nested setting is written `section.name`.
    """
    for path in paths:
        try:
            value = json.loads(text_of_file(path))
            for name in setting.split("."):
                value = value[name]
        except (ValueError, LookupError, TypeError):
            continue
        return path if value is to else None
    return None


def _commands_in(json_text: str) -> list[str]:
    """The value of every "command" field in a JSON text."""
    return [str(json.loads(quoted)) for quoted in re.findall(_JSON_COMMAND, json_text)]


def text_of_file(path: Path) -> str:
    """A settings file's text, to search in. A missing file is empty."""
    return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
