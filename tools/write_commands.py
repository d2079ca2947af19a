#!/usr/bin/env python3
"""Writes the commands and settings in docs/commands.md from their own declarations."""

from __future__ import annotations

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "scripts"))

from project_memory.cli.manual import all_commands, prose_and_examples, wrapped_usage  # noqa: E402
from project_memory.cli.usage import Command  # noqa: E402
from project_memory.store.settings import SETTINGS  # noqa: E402

PAGE = ROOT / "docs" / "commands.md"
MARK = "<!-- From here on, tools/write_commands.py writes this page. -->\n"


def page() -> str:
    """Return the whole page: its present text down to MARK, a section for each command, and the settings."""
    introduction, _, _ = PAGE.read_text(encoding="utf-8").partition(MARK)
    command_sections = [_command_section(command) for command in all_commands()]
    return "\n".join([introduction + MARK, *command_sections, _settings_section()])


def _command_section(command: Command) -> str:
    prose, examples = prose_and_examples(command)
    example_lines = []
    for line in examples:
        is_a_call = line.split()[:1] == [command.first_word]  # Other lines continue a call, or run other programs.
        example_lines.append(f"memory {line}" if is_a_call else line)
    example_text = "\n".join(example_lines)
    return f"## {command.name}\n\n```text\n{wrapped_usage(command)}\n```\n\n{prose}\n\n```sh\n{example_text}\n```\n"


def _settings_section() -> str:
    rows = [f"| `{name}` | {setting.default} | {setting.meaning} |\n" for name, setting in SETTINGS.items()]
    return "## Settings\n\n| Setting | Default | Is |\n|---|---|---|\n" + "".join(rows)


if __name__ == "__main__":
    PAGE.write_bytes(page().encode())
