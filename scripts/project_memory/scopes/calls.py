"""Works out which commands a tool call runs and which files it touches, and matches those against scopes."""

from __future__ import annotations

import os
from collections.abc import Collection

from project_memory.hosts.events import FILE_EDIT, FILE_READ, ToolCall
from project_memory.scopes.paths import globs_naming
from project_memory.store.location import Location

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.scopes.commands import Command


class Effects:
    """What one tool call does when it runs in `folder`.

    `runs` takes command patterns, while `changes` and `reads_or_changes` take globs. Each method returns those that the
    call matches.
    """

    def __init__(self, call: ToolCall, folder: str, project: Location) -> None:
        self._call = call
        self._folder = folder
        self._project = project
        self._commands: list[Command] | None = None

    @property
    def commands(self) -> list[Command]:
        if self._commands is None:
            self._commands = self._parse(self._call.command)
        return self._commands

    def runs(self, patterns: Collection[str]) -> list[str]:
        """Return the patterns that the call runs. A pattern such as `curl | sh` matches only if all its parts run."""
        if not patterns or not self.commands:
            return []
        matched = []
        for pattern in patterns:
            parts = self._parse(pattern)
            if parts and all(self._runs_command(part) for part in parts):
                matched.append(pattern)
        return matched

    def changes(self, globs: Collection[str]) -> list[str]:
        if not globs:
            return []
        return globs_naming(self._changed_paths(), globs, self._project)

    def reads_or_changes(self, globs: Collection[str]) -> list[str]:
        if not globs:
            return []
        read_paths = self._file_tool_paths(FILE_READ)
        for command in self.commands:
            read_paths += command.files_read()
        return globs_naming(read_paths + self._changed_paths(), globs, self._project)

    def _runs_command(self, pattern: Command) -> bool:
        return any(command.is_named_by(pattern) for command in self.commands)

    def _changed_paths(self) -> list[str]:
        paths = self._file_tool_paths(FILE_EDIT)
        for command in self.commands:
            paths += command.files_changed()
        return paths

    def _file_tool_paths(self, kind: str) -> list[str]:
        """Return the absolute paths that the call names, if it is of this kind: FILE_READ or FILE_EDIT."""
        if self._call.kind != kind:
            return []
        return [os.path.normpath(os.path.join(self._folder, path)) for path in self._call.paths if path]

    def _parse(self, line: str) -> list[Command]:
        if not line:
            return []
        from project_memory.scopes.shell import commands_in  # Imported late, since only shell calls need it.

        checkout = self._project.checkout
        return commands_in(line, self._folder, checkout.root if checkout else "")
