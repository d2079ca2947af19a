"""The base class for wiring a host that has no private, uncommitted settings file in a project.

Such a host has two places for hooks. With `setup --shared` they go in a file of the project, to be committed. Otherwise
they go in the user's own settings, and act only in the repositories that `setup` has marked.

Hooks in the user's settings have advantages. They put no path of this machine in the project, need no approval per
project, and work from subfolders and linked worktrees.
"""

from __future__ import annotations

from abc import abstractmethod
from pathlib import Path

from project_memory.hosts.hook_lines import HookProgram
from project_memory.hosts.wiring import Wiring, WiringPart, WiringRequest


class UserLevelWiring(Wiring):
    instruction_files: tuple[str, ...] = ("AGENTS.md", "CLAUDE.md")
    prefers_user_hooks = True
    project_hooks: str  # The file for shared hooks, relative to the project's root.
    user_hooks: str  # The file for unshared hooks, relative to the host's user-level folder.

    @abstractmethod
    def hooks_part(self, path: Path, program: HookProgram, *, wired_only: bool) -> WiringPart:
        """Our hooks in the file at `path`. With `wired_only`, they act only in repositories that `setup` marked."""

    @abstractmethod
    def server_part(self, request: WiringRequest) -> WiringPart:
        """The MCP server, in a file of the project."""

    def parts(self, request: WiringRequest) -> list[WiringPart]:
        """Return the parts to add. For `--remove`, also return those that an earlier `setup` may have added."""
        project_file, user_file = self.hook_files(request.root)
        parts = []
        # Hooks are added to the user's file if `touch_user_hooks` is set, and otherwise to the project's file.
        # `--remove` always cleans the project's file, since an earlier `setup --shared` may have put hooks there.
        if request.remove or not request.touch_user_hooks:
            parts.append(self.hooks_part(project_file, request.hook_program, wired_only=False))
        if request.touch_user_hooks:
            parts.append(self.hooks_part(user_file, request.hook_program, wired_only=True))
        if request.mcp or request.remove:
            parts.append(self.server_part(request))
        return parts

    def hook_files(self, root: Path) -> list[Path]:
        return [root / self.project_hooks, Path(self.host.home(), self.user_hooks)]

    def instruction_file(self, root: Path, planned: set[str]) -> Path:
        """Choose AGENTS.md, unless the project has only a CLAUDE.md.

        The host reads a lone CLAUDE.md too, and a new AGENTS.md would make some hosts ignore it.
        """
        if (root / "CLAUDE.md").exists() and not (root / "AGENTS.md").exists():
            return root / "CLAUDE.md"
        return root / "AGENTS.md"
