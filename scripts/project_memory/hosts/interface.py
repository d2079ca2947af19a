"""`Host`, the base class that each host's package implements."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.hosts.events import Event, Payload, ToolCall
    from project_memory.hosts.headless import Headless
    from project_memory.hosts.transcript import Transcripts
    from project_memory.hosts.wiring import Wiring
    from project_memory.model.jsonio import JsonObject


class Host(ABC):
    """One agent host.

    Every hook loads a subclass of this. To keep hooks quick, `transcripts`, `wiring` and `headless` import their
    modules only when they are called.
    """

    name: str  # As in `setup --host NAME`, and the name of its package.
    title: str  # The name that people know, such as "Claude Code".
    agent: str  # The key to which its agent's records are credited, such as "agent:claude-code".

    # The names of the host's environment variables. "" means that it has no such variable.
    agent_variable: str  # Is set in the agent's shell, and so shows that an agent is at work.
    session_variable = ""  # Holds the session's id in the agent's shell.
    project_variable = ""  # Holds the project's folder, for hooks and MCP servers.
    home_variable = ""  # Overrides the path of the host's user-level folder.

    folder: str  # Its settings folder, in a project and in the home folder.
    project_skills: str  # Where it finds a project's skills.
    instruction_files: tuple[str, ...]  # The names of the files that it reads as instructions.
    rule_folders: tuple[str, ...] = ()  # Folders in which it reads every Markdown file as instructions.
    sandbox_option = ""  # The host's option, such as --add-dir, that lets a sandboxed agent write to another folder.

    @property
    def user_folder(self) -> str:
        """The default path of the host's user-level folder, relative to the home folder."""
        return self.folder

    def is_running_agent(self) -> bool:
        """Whether this process was started by the host's agent."""
        return bool(os.environ.get(self.agent_variable))

    def session(self) -> str:
        """The id of the host's session in which this process runs, or ""."""
        return os.environ.get(self.session_variable, "")

    def home(self) -> str:
        """The full path of the host's user-level folder, such as ~/.claude."""
        return os.environ.get(self.home_variable) or os.path.expanduser(f"~/{self.user_folder}")

    def transcripts_folder(self) -> str:
        """The folder under which the host keeps its transcripts."""
        return self.home()

    def loads_as_instructions(self, file: str, root: str) -> bool:
        """Whether the host itself loads this file as instructions. `file` is relative to `root`, or starts with ~."""
        in_rule_folder = any(f"/{folder}/" in f"/{file}" for folder in self.rule_folders)
        return in_rule_folder or os.path.basename(file) in self.instruction_files

    def auto_memory_folder(self, main_checkout: str) -> str | None:
        """The folder in which the host keeps its own notes on a project, or None if it keeps none."""
        return None

    @abstractmethod
    def is_sender_of(self, payload: Payload) -> bool:
        """Whether a hook's payload comes from this host."""

    @abstractmethod
    def event(self, payload: Payload) -> Event:
        """Translate a hook's payload into an `Event`."""

    @abstractmethod
    def reply(self, event: Event, context: str) -> str:
        """What a hook prints to add `context` to what the model sees."""

    @abstractmethod
    def denial(self, event: Event, reason: str) -> str:
        """What a hook prints to stop the call of a BEFORE_TOOL event, and to tell the model why.

        The denial must work although the hook exits with 0. There is no method that allows a call: the hook then prints
        nothing, and the host's own permissions decide.
        """

    @abstractmethod
    def tool_call(self, tool: str, arguments: JsonObject) -> ToolCall:
        """Translate a call of one of the host's tools into a `ToolCall`."""

    @abstractmethod
    def transcripts(self) -> Transcripts:
        """How to find and read its transcripts."""

    @abstractmethod
    def wiring(self) -> Wiring:
        """What `setup` writes for it, and what `doctor` checks."""

    def headless(self) -> Headless | None:
        """How to put one question to its model, if that can be done with no tools and no hooks."""
        return None


def has_terminal() -> bool:
    """Whether any of this process's three standard streams is a terminal."""
    stdin, stdout, stderr = 0, 1, 2
    return os.isatty(stdin) or os.isatty(stdout) or os.isatty(stderr)
