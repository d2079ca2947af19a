"""Adds and removes our hooks in a settings file of the form that Claude Code introduced and other hosts adopted.

Under `hooks`, each event has a list of groups. A group has a list of handlers, which is also called `hooks`, and may
have a matcher for tool names:

    {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "..."}]}]}}
"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from project_memory.hosts.hook_lines import BRIEF, HOOK, REMINDER, HookProgram, hook_line, is_our_line, safe_in_cmd
from project_memory.hosts.wiring import SERVER_NAME, JsonPart

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json, JsonObject

TIMEOUT_SECONDS = 10
_SESSION_END_TIMEOUT_SECONDS = 3  # The most that Codex allows.


def hook_groups(
    program: HookProgram, tool_events: Mapping[str, str], *, wired_only: bool = False, may_use_cmd: bool = False
) -> dict[str, JsonObject]:
    """Return our group for each event, by the event's name.

    `tool_events` gives the matcher for each event around a tool call, as in {"PreToolUse": "Bash"}. With `wired_only`,
    the hooks act only in repositories that `setup` has marked. `may_use_cmd` says that the host may run the hooks in
    Windows' cmd.
    """

    def group(job: str, timeout: int = TIMEOUT_SECONDS) -> JsonObject:
        # Only the brief's hook prints a notice if the program is missing.
        line = hook_line(program, job, wired_only=wired_only, tells_if_missing=job == BRIEF)
        if may_use_cmd:
            line = safe_in_cmd(line)
        return {"hooks": [{"type": "command", "command": line, "timeout": timeout}]}

    tool_groups = {event: {"matcher": matcher, **group(HOOK)} for event, matcher in tool_events.items()}
    return {
        "SessionStart": group(BRIEF),
        "SubagentStart": group(BRIEF),
        "UserPromptSubmit": group(REMINDER),
        **tool_groups,
        "Stop": group(HOOK),
        "PreCompact": group(HOOK),
        "SessionEnd": group(HOOK, timeout=_SESSION_END_TIMEOUT_SECONDS),
    }


def add_hooks(settings: JsonObject, our_groups: Mapping[str, JsonObject]) -> None:
    """Put our groups into `settings`, in place of any handlers that an earlier `setup` wrote.

    A new group takes the position of the old one, because Codex remembers by position which hooks the person trusts.
    """
    for event, our_group in our_groups.items():
        groups = settings.setdefault("hooks", {}).setdefault(event, [])
        our_positions = [index for index, group in enumerate(groups) if _has_our_handler(group)]
        position = our_positions[0] if our_positions else len(groups)
        _remove_our_handlers(groups)
        groups.insert(position, our_group)


def strip_hooks(settings: JsonObject) -> None:
    """Remove our handlers from `settings`, and any group or event that this leaves empty."""
    for event, groups in list((settings.get("hooks") or {}).items()):
        if any(_has_our_handler(group) for group in groups):
            _remove_our_handlers(groups)
            if not groups:
                remove_setting(settings, "hooks", event)


def server_part(path: Path, server: JsonObject, *, section: str = "mcpServers") -> JsonPart:
    """The wiring that lists our MCP server, by its name, under `section` of the JSON file at `path`."""

    def add(config: JsonObject) -> None:
        config.setdefault(section, {})[SERVER_NAME] = server

    def strip(config: JsonObject) -> None:
        if SERVER_NAME in (config.get(section) or {}):
            remove_setting(config, section, SERVER_NAME)

    return JsonPart(path, add=add, strip=strip)


def remove_setting(settings: JsonObject, section: str, name: str) -> None:
    """Remove a setting, and its section if that leaves it empty."""
    del settings[section][name]
    if not settings[section]:
        del settings[section]


def _remove_our_handlers(groups: list[JsonObject]) -> None:
    groups_to_change = [group for group in groups if _has_our_handler(group)]
    for group in groups_to_change:
        group["hooks"] = [handler for handler in group["hooks"] if not is_our_handler(handler)]
        if not group["hooks"]:
            groups.remove(group)


def _has_our_handler(group: JsonObject) -> bool:
    return any(is_our_handler(handler) for handler in group.get("hooks", []))


def is_our_handler(handler: Json) -> bool:
    return isinstance(handler, dict) and is_our_line(str(handler.get("command")))
