"""Builds the text of `--help` from the commands' usage lines and docstrings."""

from __future__ import annotations

import inspect
import re
import textwrap
from collections.abc import Sequence

from project_memory.cli.guesses import hint_for
from project_memory.cli.usage import COMMANDS, MODULES, READS, WRITES, Command, load_module
from project_memory.model.errors import BadUsage

# The overview's headings, each with the first words of its commands. The README has the same table.
GROUPS = {
    "Every day": ("brief", "recall", "show", "record", "pending", "review", "view"),
    "Correct": ("close", "amend", "retract", "void", "confirm", "rename", "retire"),
    "Share with a team": ("share", "sync"),
    "Set up": ("install", "setup", "init", "doctor", "config"),
    "Look back": ("changes", "history"),
    "Learn from sessions": ("learn", "skill", "promote"),
    "Keep it safe": ("backup", "restore", "verify", "export", "erase", "redate"),
    "Load and count": ("import", "define", "catalog", "list", "aggregate", "run", "sql"),
    "Work that is not code": ("process", "document"),
    "Called by hosts": ("reminder", "hook", "mcp"),
}

# WRITES and READS are the usage texts of the flags that several commands share. This is the help for each of them.
_SHARED_FLAGS_HELP = {
    WRITES: (
        "Every write takes --by REF (who said so), --quote WORDS (their literal words), --why TEXT, --source FILE and "
        "--dry-run. A TEXT of - is read from standard input, and --fields - reads text:,"
        " why: and quote: blocks from it. --encoding E names the encoding of a file or of standard input."
    ),
    READS: "Every read takes --as-of T (what held then) and --known-at T (only what had been recorded by then).",
}
_GLOBAL_FLAGS_HELP = "--db PATH, --tz ZONE, --format FORMAT and --json work before or after any command."
_PROSE_WIDTH = 110
_USAGE_WIDTH = 104
_NAME_WIDTH = 19  # Of the column of names in the overview.
_INDENT = "    "


def all_commands() -> list[Command]:
    """Load and return every command, in the order of MODULES. Commands with the same first word stand together."""
    # MODULES maps the name of each module to the first words of its commands, separated by spaces.
    modules = list(MODULES)
    first_words = " ".join(MODULES.values()).split()
    for module in modules:
        load_module(module)

    def order(command: Command) -> tuple[int, int]:
        """Sort by the command's first word, and then by its module."""
        _, _, module = command.run.__module__.rpartition(".")
        return first_words.index(command.first_word), modules.index(module)

    return sorted(COMMANDS.values(), key=order)


def prose_and_examples(command: Command) -> tuple[str, list[str]]:
    """Split a command's docstring into its prose and its examples. The prose ends where the first example starts."""
    lines = (inspect.getdoc(command.run) or "").splitlines()
    first_example = next(index for index, line in enumerate(lines) if _is_example(line, command))
    prose = "\n".join(lines[:first_example]).strip()
    return prose, [line.removeprefix(_INDENT) for line in lines[first_example:]]


def _is_example(line: str, command: Command) -> bool:
    """Whether a line of a docstring starts with the command's first word."""
    words = line.split()
    return bool(words) and words[0] == command.first_word


def help_for(words: Sequence[str]) -> str:
    """Return the help for the command or family of commands that `words` name. With no words, list all commands."""
    commands = all_commands()
    if not words:
        return _overview(commands)
    family = [command for command in commands if command.first_word == words[0]]
    if not family:
        raise BadUsage(f"unknown command {words[0]!r}", hint_for(words[0], [command.name for command in commands]))
    exact_matches = [command for command in family if command.name.split() == list(words)]
    shown_commands = family  # Every command with this first word, such as all the `skill` commands.
    # A single word always shows the whole family, even if the word is a command by itself, as `review` is.
    if len(words) > 1 and exact_matches:
        shown_commands = exact_matches

    sections = [_help_of_command(command) for command in shown_commands]
    for flags, text in _SHARED_FLAGS_HELP.items():
        if any(flags in command.shared for command in shown_commands):
            sections.append(textwrap.fill(text, _PROSE_WIDTH))
    sections.append(_GLOBAL_FLAGS_HELP)
    return "\n".join(sections) + "\n"


def _overview(commands: list[Command]) -> str:
    lines = ["usage: memory.py COMMAND ..."]
    for heading, first_words in GROUPS.items():
        lines += ["", f"{heading}:"]
        for first_word in first_words:
            lines += [_overview_line(command) for command in commands if command.first_word == first_word]
    lines += ["", _GLOBAL_FLAGS_HELP, "For one command's flags and examples: COMMAND --help"]
    return "\n".join(lines) + "\n"


def _overview_line(command: Command) -> str:
    prose, _ = prose_and_examples(command)
    summary, _, _ = prose.partition("\n")
    return f"  {command.name:<{_NAME_WIDTH}} {summary}"


def _help_of_command(command: Command) -> str:
    prose, examples = prose_and_examples(command)
    lines = [f"usage: {wrapped_usage(command)}", "", prose, ""]
    lines += [f"  {example}" for example in examples]
    return "\n".join(lines) + "\n"


def wrapped_usage(command: Command) -> str:
    """The usage line, broken only before an optional argument."""
    first, *optional_arguments = re.split(r" (?=\[)", command.usage)  # At each space that comes before a "[".
    lines = [first]
    for argument in optional_arguments:
        if len(f"{lines[-1]} {argument}") <= _USAGE_WIDTH:
            lines[-1] += f" {argument}"
        else:
            lines.append(_INDENT + argument)
    return "\n".join(lines)
