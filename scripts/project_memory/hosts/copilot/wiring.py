"""Copilot CLI's wiring: a file of our own in a hooks folder, and the MCP server in .mcp.json."""

from __future__ import annotations

import json
from pathlib import Path

from project_memory.hosts.hook_lines import BRIEF, HOOK, REMINDER, HookProgram, hook_line
from project_memory.hosts.hook_settings import TIMEOUT_SECONDS, server_part
from project_memory.hosts.user_level import UserLevelWiring
from project_memory.hosts.wiring import SERVER_NAME, FilePart, WiringPart, WiringRequest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

_MCP_CONFIG = ".mcp.json"
_CHANGING_TOOLS = "Bash|Edit|Write|apply_patch"  # The tools that can change something, which a guard may deny.


class CopilotWiring(UserLevelWiring):
    local_mcp_files = (f"**/{_MCP_CONFIG}",)  # The files in which `setup --mcp` puts this machine's paths.
    project_hooks = f".github/hooks/{SERVER_NAME}.json"  # In the project.
    user_hooks = f"hooks/{SERVER_NAME}.json"  # In Copilot's folder for the user.

    def hooks_part(self, path: Path, program: HookProgram, *, wired_only: bool) -> WiringPart:
        """Return the file of hooks. With `wired_only`, they act only in repositories that `setup` has marked."""

        def handler(job: str) -> JsonObject:
            line = hook_line(program, job, wired_only=wired_only)
            return {"type": "command", "command": line, "timeoutSec": TIMEOUT_SECONDS}

        hooks = {
            "SessionStart": [handler(BRIEF)],
            "SubagentStart": [handler(BRIEF)],
            "UserPromptSubmit": [handler(REMINDER)],
            "PreToolUse": [{"matcher": _CHANGING_TOOLS, **handler(HOOK)}],
            "PostToolUse": [{"matcher": f"{_CHANGING_TOOLS}|Read|skill", **handler(HOOK)}],
            "Stop": [handler(HOOK)],
            "PreCompact": [handler(HOOK)],
            "SessionEnd": [handler(HOOK)],
        }
        return FilePart(path, json.dumps({"version": 1, "hooks": hooks}, indent=2, ensure_ascii=False) + "\n")

    def server_part(self, request: WiringRequest) -> WiringPart:
        # This calls the function that is imported from `hook_settings`, and not this method.
        return server_part(request.root / _MCP_CONFIG, request.server)
