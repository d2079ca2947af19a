"""Wires Cursor. The hooks go in hooks.json, as a plain list for each event. The MCP server goes in mcp.json."""

from __future__ import annotations

from pathlib import Path

from project_memory.hosts.hook_lines import BRIEF, HOOK, REMINDER, HookProgram, hook_line
from project_memory.hosts.hook_settings import TIMEOUT_SECONDS, is_our_handler, remove_setting, server_part
from project_memory.hosts.user_level import UserLevelWiring
from project_memory.hosts.wiring import JsonPart, WiringPart, WiringRequest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

_MCP_CONFIG = ".cursor/mcp.json"
_FORMAT_VERSION = 1
_CHANGING_TOOLS = "Shell|Write|Delete"  # The tools that can change something, which a guard may deny.


class CursorWiring(UserLevelWiring):
    local_mcp_files = (f"**/{_MCP_CONFIG}",)
    project_hooks = ".cursor/hooks.json"
    user_hooks = "hooks.json"
    before_tool_event = "preToolUse"

    def hooks_part(self, path: Path, program: HookProgram, *, wired_only: bool) -> WiringPart:
        def handler(job: str) -> JsonObject:
            return {"command": hook_line(program, job, wired_only=wired_only), "timeout": TIMEOUT_SECONDS}

        handlers = {
            "sessionStart": handler(BRIEF),
            "beforeSubmitPrompt": handler(REMINDER),
            "preToolUse": {"matcher": _CHANGING_TOOLS, **handler(HOOK)},
            "postToolUse": {"matcher": f"{_CHANGING_TOOLS}|Read", **handler(HOOK)},
            "postToolUseFailure": {"matcher": "Shell", **handler(HOOK)},
            "stop": handler(HOOK),
            "preCompact": handler(HOOK),
            "sessionEnd": handler(HOOK),
        }
        return JsonPart(path, add=lambda settings: _add_hooks(settings, handlers), strip=_strip_hooks)

    def server_part(self, request: WiringRequest) -> WiringPart:
        return server_part(request.root / _MCP_CONFIG, request.server)


def _add_hooks(settings: JsonObject, our_handlers: dict[str, JsonObject]) -> None:
    """Put our handler for each event into `settings`, in place of any that an earlier `setup` wrote."""
    settings.setdefault("version", _FORMAT_VERSION)
    for event, our_handler in our_handlers.items():
        handlers = settings.setdefault("hooks", {}).setdefault(event, [])
        if our_handler not in handlers:
            handlers[:] = [handler for handler in handlers if not is_our_handler(handler)]
            handlers.append(our_handler)


def _strip_hooks(settings: JsonObject) -> None:
    """Remove our handlers from `settings`, and any event that this leaves empty."""
    for event, handlers in list((settings.get("hooks") or {}).items()):
        if any(is_our_handler(handler) for handler in handlers):
            handlers[:] = [handler for handler in handlers if not is_our_handler(handler)]
            if not handlers:
                remove_setting(settings, "hooks", event)
            if list(settings) == ["version"]:  # Nothing is left but the version that `_add_hooks` put there.
                settings.clear()
