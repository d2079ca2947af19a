"""Gemini CLI's wiring: hooks and the MCP server, both in a settings.json."""

from __future__ import annotations

from pathlib import Path

from project_memory.hosts.hook_lines import BRIEF, HOOK, REMINDER, HookProgram, hook_line
from project_memory.hosts.hook_settings import TIMEOUT_SECONDS, add_hooks, server_part, strip_hooks
from project_memory.hosts.user_level import UserLevelWiring
from project_memory.hosts.wiring import HostWarning, JsonPart, WiringPart, WiringRequest, file_that_sets

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

_PROJECT_SETTINGS = ".gemini/settings.json"
_TIMEOUT_MILLISECONDS = TIMEOUT_SECONDS * 1000
_CHANGING_TOOLS = "run_shell_command|write_file|replace"  # The tools that can change something, which a guard may deny.


class GeminiWiring(UserLevelWiring):
    instruction_files = ("GEMINI.md",)
    local_mcp_files = (f"**/{_PROJECT_SETTINGS}",)
    project_hooks = _PROJECT_SETTINGS
    user_hooks = "settings.json"
    before_tool_event = "BeforeTool"

    def hooks_part(self, path: Path, program: HookProgram, *, wired_only: bool) -> WiringPart:
        """Return the hooks for one settings file. With `wired_only`, they act only in projects that were set up."""

        def group(job: str) -> JsonObject:
            line = hook_line(program, job, wired_only=wired_only)
            return {"hooks": [{"type": "command", "command": line, "timeout": _TIMEOUT_MILLISECONDS}]}

        groups = {
            "SessionStart": group(BRIEF),
            "BeforeAgent": group(REMINDER),
            "BeforeTool": {"matcher": f"^({_CHANGING_TOOLS})$", **group(HOOK)},
            "AfterTool": {"matcher": f"^({_CHANGING_TOOLS}|read_file|activate_skill)$", **group(HOOK)},
            "AfterAgent": group(HOOK),
            # Only for /compress. Gemini announces an automatic compaction before every request, even if none follows.
            "PreCompress": {"matcher": "manual", **group(HOOK)},
            "SessionEnd": group(HOOK),
        }
        return JsonPart(path, add=lambda settings: add_hooks(settings, groups), strip=strip_hooks)

    def server_part(self, request: WiringRequest) -> WiringPart:
        # This calls the function that is imported from `hook_settings`, and not this method.
        return server_part(request.root / _PROJECT_SETTINGS, request.server)

    def instruction_file(self, root: Path, planned: set[str]) -> Path:
        return root / "GEMINI.md"

    def switched_off(self, root: Path) -> HostWarning | None:
        if path := file_that_sets(self.hook_files(root), "hooksConfig.enabled", to=False):
            return HostWarning("switch", f"{path} turns off all of Gemini CLI's hooks", "remove hooksConfig.enabled")
        return None

    def advice_on_shared_hooks(self) -> list[str]:
        return ["Gemini CLI reads these only when started at the root. For subfolders, also run: setup --host gemini"]
