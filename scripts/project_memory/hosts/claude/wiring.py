"""Claude Code's wiring: hooks and allow rules in the project's settings, and the MCP server in .mcp.json."""

from __future__ import annotations

import os
import re
from pathlib import Path

from project_memory.hosts.claude.instructions import OWN_INSTRUCTION_FILES
from project_memory.hosts.hook_lines import PROGRAM_PATTERN
from project_memory.hosts.hook_settings import add_hooks, hook_groups, remove_setting, server_part, strip_hooks
from project_memory.hosts.shells import Shell, git_bash, powershell
from project_memory.hosts.wiring import (
    SERVER_NAME,
    HostWarning,
    JsonPart,
    Wiring,
    WiringPart,
    WiringRequest,
    file_that_sets,
    text_of_file,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json, JsonObject

# For each event around a tool call, the tools for which our hook runs.
TOOL_EVENTS = {
    "PreToolUse": "Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit",
    "PostToolUse": "Bash|PowerShell|Skill|Read|Edit|MultiEdit|Write|NotebookEdit",
    "PostToolUseFailure": "Bash|PowerShell",
}
_SHARED_SETTINGS = ".claude/settings.json"
_LOCAL_SETTINGS = ".claude/settings.local.json"
_MCP_CONFIG = ".mcp.json"
# Matches an allow rule for this program, wherever it is installed, such as `Bash(python3 /path/memory.py *)`.
_OUR_SHELL_RULE = rf"Bash\(.*{PROGRAM_PATTERN} \*\)"
_OUR_MCP_RULE = f"mcp__{SERVER_NAME}"  # The allow rule for all the tools of our MCP server.
_PLUGIN_ENABLED = r'"project-memory@[^"]+"\s*:\s*true'  # Matches `"project-memory@MARKETPLACE": true`.


class ClaudeWiring(Wiring):
    instruction_files = (*OWN_INSTRUCTION_FILES, "AGENTS.md")
    local_files = (f"**/{_LOCAL_SETTINGS}",)
    local_mcp_files = (f"**/{_MCP_CONFIG}",)

    def parts(self, request: WiringRequest) -> list[WiringPart]:
        shared_settings = request.root / _SHARED_SETTINGS
        parts: list[WiringPart] = []
        # When Claude Code starts in a subfolder of a repository, it reads the root's local settings but not the shared
        # ones. So in a repository, `setup --shared` writes to both files. A hook that is in both runs only once.
        if not request.shared or request.in_repository:
            parts.append(_settings_part(request.root / _LOCAL_SETTINGS, request))
        if request.shared or (request.remove and _names_our_program(shared_settings)):
            parts.append(_settings_part(shared_settings, request))
        mcp_config = request.root / _MCP_CONFIG
        if request.mcp or (request.remove and SERVER_NAME in text_of_file(mcp_config)):
            parts.append(server_part(mcp_config, request.server))
        return parts

    def instruction_file(self, root: Path, planned: set[str]) -> Path:
        """Choose the file for our paragraph of instructions.

        An existing file of Claude Code's own, such as CLAUDE.md, comes first. Next comes AGENTS.md, if it exists or is
        among the files `planned` for the hosts that are being wired. Only then is a CLAUDE.md created, because a
        CLAUDE.md stops Claude Code from reading the AGENTS.md beside it.
        """
        for name in OWN_INSTRUCTION_FILES:
            if (root / name).exists():
                return root / name
        has_agents_file = (root / "AGENTS.md").exists() or "AGENTS.md" in planned
        return root / ("AGENTS.md" if has_agents_file else "CLAUDE.md")

    def root_in_shell(self, *, in_repository: bool) -> str:
        """Return a shell expression for the project's root.

        A hook runs in the agent's current folder, which may be anywhere. So the root is found from the folder in which
        Claude Code was started.
        """
        # This gives ${CLAUDE_PROJECT_DIR}. With the braces, the variable is filled in for PowerShell too.
        start_folder = "${" + self.host.project_variable + "}"
        return f'$(git -C "{start_folder}" rev-parse --show-toplevel)' if in_repository else start_folder

    def shell_on_windows(self, line: str) -> Shell:
        return git_bash(os.environ.get("CLAUDE_CODE_GIT_BASH_PATH")) or powershell()

    def switched_off(self, root: Path) -> HostWarning | None:
        if path := file_that_sets(self.hook_files(root), "disableAllHooks", to=True):
            return HostWarning("switch", f"{path} turns off all of Claude Code's hooks", "remove disableAllHooks")
        return None

    def advice_on_shared_hooks(self) -> list[str]:
        return ["A teammate who starts Claude Code in a subfolder must run this once too: setup --shared"]

    def hook_files(self, root: Path) -> list[Path]:
        return [root / _LOCAL_SETTINGS, root / _SHARED_SETTINGS, Path(self.host.home(), "settings.json")]

    def has_plugin(self, root: Path) -> bool:
        return any(re.search(_PLUGIN_ENABLED, text_of_file(path)) for path in self.hook_files(root))


def _names_our_program(path: Path) -> bool:
    return bool(re.search(PROGRAM_PATTERN, text_of_file(path)))


def _settings_part(path: Path, request: WiringRequest) -> JsonPart:
    """Our hooks in one settings file, and the allow rules that let the agent run this program without asking."""
    our_rules = [f"Bash({request.agent_command} *)"]
    if request.mcp:
        our_rules.append(_OUR_MCP_RULE)

    def is_outdated(rule: Json) -> bool:
        return _is_our_shell_rule(rule) and rule not in our_rules

    def add(settings: JsonObject) -> None:
        add_hooks(settings, hook_groups(request.hook_program, TOOL_EVENTS))
        allow_rules = settings.setdefault("permissions", {}).setdefault("allow", [])
        remaining_rules = [rule for rule in allow_rules if not is_outdated(rule)]
        missing_rules = [rule for rule in our_rules if rule not in remaining_rules]
        allow_rules[:] = remaining_rules + missing_rules

    return JsonPart(path, add=add, strip=_strip_settings)


def _strip_settings(settings: JsonObject) -> None:
    """Remove our hooks and our allow rules."""
    strip_hooks(settings)
    allow_rules = (settings.get("permissions") or {}).get("allow") or []
    other_rules = [rule for rule in allow_rules if rule != _OUR_MCP_RULE and not _is_our_shell_rule(rule)]
    if len(other_rules) < len(allow_rules):
        allow_rules[:] = other_rules
        if not other_rules:
            remove_setting(settings, "permissions", "allow")


def _is_our_shell_rule(rule: Json) -> bool:
    return bool(re.fullmatch(_OUR_SHELL_RULE, str(rule)))
