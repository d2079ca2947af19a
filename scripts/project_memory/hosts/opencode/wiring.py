"""OpenCode's wiring: our plugin with the hooks' lines filled in, and the MCP server in opencode.json."""

from __future__ import annotations

import json
from pathlib import Path

from project_memory import resources
from project_memory.hosts import hook_settings
from project_memory.hosts.hook_lines import BRIEF, HOOK, REMINDER, HookProgram, hook_line
from project_memory.hosts.shells import CMD, Shell, powershell
from project_memory.hosts.user_level import UserLevelWiring
from project_memory.hosts.wiring import SERVER_NAME, FilePart, WiringPart, WiringRequest, text_of_file

_PLUGIN = f"plugins/{SERVER_NAME}.js"
_HOOKS_PLACEHOLDER = "{/* filled in by setup */}"  # The text in plugin.js that the hook lines replace.
_CONFIG = "opencode.json"


class OpenCodeWiring(UserLevelWiring):
    local_mcp_files = (f"**/{_CONFIG}",)
    project_hooks = f".opencode/{_PLUGIN}"
    user_hooks = _PLUGIN

    def hooks_part(self, path: Path, program: HookProgram, *, wired_only: bool) -> WiringPart:
        jobs = {"brief": BRIEF, "reminder": REMINDER, "hook": HOOK}
        hooks = {name: {"command": hook_line(program, job, wired_only=wired_only)} for name, job in jobs.items()}
        source = resources.read("hosts/opencode", "plugin.js").decode()
        return FilePart(path, source.replace(_HOOKS_PLACEHOLDER, json.dumps(hooks, indent=2)))

    def server_part(self, request: WiringRequest) -> WiringPart:
        # OpenCode takes the program and its arguments as one list.
        command = [request.server.get("command"), *request.server.get("args", [])]
        return hook_settings.server_part(request.root / _CONFIG, {"type": "local", "command": command}, section="mcp")

    def can_deny(self, path: Path) -> bool:
        """Whether the plugin at `path` handles the event before a tool call, which guards need."""
        return '"tool.execute.before"' in text_of_file(path)

    def shell_on_windows(self, line: str) -> Shell:
        """Return PowerShell if the line has a variable to expand, or else cmd. This mirrors `shellFor` in plugin.js."""
        return powershell() if "$" in line else CMD
