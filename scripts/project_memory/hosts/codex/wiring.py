"""Codex's wiring: hooks in a hooks.json, and the MCP server in the project's config.toml."""

from __future__ import annotations

import json
import re
from pathlib import Path

from project_memory.hosts.hook_lines import HookProgram
from project_memory.hosts.hook_settings import add_hooks, hook_groups, strip_hooks
from project_memory.hosts.user_level import UserLevelWiring
from project_memory.hosts.wiring import (
    SERVER_NAME,
    HostWarning,
    JsonPart,
    LinesPart,
    WiringPart,
    WiringRequest,
    text_of_file,
)
from project_memory.model.jsonio import dumps

# The events around a tool call, each with a pattern for the tools for which the hook is run.
_TOOL_EVENTS = {"PreToolUse": "Bash|apply_patch", "PostToolUse": "Bash|apply_patch"}
_PROJECT_CONFIG = ".codex/config.toml"
# _HOOKS_FEATURE matches the switch for hooks in a config.toml. That is either a line `hooks = false` in the table
# [features], or `features.hooks = false`. The key may also be spelt `codex_hooks`.
_UP_TO_A_LINE_IN_FEATURES = r"\[features\][^\[]*?^"
_HOOKS_FEATURE = rf"(?m)^(?:{_UP_TO_A_LINE_IN_FEATURES}|features\.)(?:codex_)?hooks\s*=\s*(?P<value>true|false)"


class CodexWiring(UserLevelWiring):
    """Wires Codex.

    With `setup --shared`, the hooks go in a file of the project, to be committed. Otherwise they go in the user's
    folder, because an uncommitted file in the project would be missing from its linked worktrees.
    """

    instruction_files = ("AGENTS.md", "AGENTS.override.md")
    local_mcp_files = (f"**/{_PROJECT_CONFIG}",)
    project_hooks = ".codex/hooks.json"
    user_hooks = "hooks.json"

    def hooks_part(self, path: Path, program: HookProgram, *, wired_only: bool) -> WiringPart:
        groups = hook_groups(program, _TOOL_EVENTS, wired_only=wired_only, may_use_cmd=True)
        return JsonPart(path, add=lambda settings: add_hooks(settings, groups), strip=strip_hooks)

    def server_part(self, request: WiringRequest) -> WiringPart:
        header = f"[mcp_servers.{SERVER_NAME}]"
        # The values are strings and lists of strings, which TOML writes as JSON does.
        settings = [f"{name} = {dumps(value)}" for name, value in request.server.items()]
        return LinesPart(request.root / _PROJECT_CONFIG, [header, *settings], clashes_with=header)

    def instruction_file(self, root: Path, planned: set[str]) -> Path:
        override = root / "AGENTS.override.md"  # If this file exists, Codex reads it instead of AGENTS.md.
        return override if override.exists() else root / "AGENTS.md"

    def advice(self, memory_folder: str) -> list[str]:
        return [
            "Codex skips hooks until you trust them: start it here, trust the folder, then approve them in /hooks.",
            f"Its sandbox must allow writing to {memory_folder} (in a linked worktree: codex --add-dir).",
        ]

    def switched_off(self, root: Path) -> HostWarning | None:
        """Warn if Codex's settings turn hooks off. The project's file overrides the user's, so it is read first."""
        for path in (root / _PROJECT_CONFIG, Path(self.host.home(), "config.toml")):
            if setting := re.search(_HOOKS_FEATURE, text_of_file(path)):
                if setting["value"] == "true":
                    return None
                return HostWarning("switch", f"{path} turns off all of Codex's hooks", "remove hooks = false there")
        return None

    def warnings(self, hook_file: Path) -> list[HostWarning]:
        """Warn if the person has not approved the hooks in this file.

        Codex keeps each approval in the user's config.toml, under a quoted key like "/path/to/hooks.json:...". Only the
        start of the key is searched for, up to the colon.
        """
        key_start = json.dumps(f"{hook_file}:", ensure_ascii=False).removesuffix('"')
        if key_start in text_of_file(Path(self.host.home(), "config.toml")):
            return []
        return [HostWarning("trust", "Codex has no approval for these hooks, and skips them", "approve them in /hooks")]
