"""Nothing outside hosts/ knows a host's names. Comments and docstrings may still mention them."""

import ast
import re

import pytest

from project_memory import hosts
from support.project import ROOT

PACKAGE = ROOT / "scripts" / "project_memory"
EVENTS_AND_FIELDS = (
    r"SessionStart|SessionEnd|SubagentStart|UserPromptSubmit|P(re|ost)ToolUse|PreCompact|hookSpecificOutput"
    r"|hook_event_name|tool_input|tool_name|tool_use_id|transcript_path|session_id|mcpServers"
)
TOOLS = r"^(Bash|PowerShell|Read|Edit|MultiEdit|Write|NotebookEdit|Skill|apply_patch|Stop)$"


def host_names():
    """A pattern for what each host declares, so that a new host is covered too."""
    names = []
    for host in hosts.all_hosts():
        names += [host.name, host.title, host.agent, host.folder, host.project_skills, *host.instruction_files]
        names += [host.agent_variable, host.session_variable, host.project_variable, host.home_variable]
    declared = "|".join(re.escape(name) for name in names if name)
    return re.compile(rf"(?i:{declared})|{EVENTS_AND_FIELDS}|{TOOLS}")


def leaks_in(source):
    """The strings and imports in a module that name a host or something of its own."""
    tree = ast.parse(source)
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    texts = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings:
            texts.append(node.value)
        elif isinstance(node, ast.ImportFrom):
            texts += [f"{node.module}.{alias.name}" for alias in node.names]
    pattern = host_names()
    return [text for text in texts if pattern.search(text)]


def test_only_hosts_knows_a_hosts_names():
    outside = [path for path in PACKAGE.rglob("*.py") if PACKAGE / "hosts" not in path.parents]
    assert outside
    leaks = {path.relative_to(PACKAGE).as_posix(): leaks_in(path.read_text(encoding="utf-8")) for path in outside}
    assert set(leaks.pop("imports/other_tools/engram.py")) == {"session_id"}  # Its format has a field of that name too.
    assert {path: found for path, found in leaks.items() if found} == {}


@pytest.mark.parametrize(
    "source",
    [
        "tool == 'Bash'",
        "os.environ['CODEX_HOME']",
        "f'{root}/.agents/skills'",
        "event == 'PostToolUse'",
        "name.lower() == 'agents.md'",
        "from project_memory.hosts import claude",
    ],
)
def test_a_leak_would_be_noticed(source):
    assert leaks_in(source)
