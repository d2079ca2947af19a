"""Compares two tries at a command: their flags, their targets, and what their lines set up."""

from __future__ import annotations

import re

from project_memory.learning.activity.failures import Failure
from project_memory.learning.activity.steps import SessionStep
from project_memory.learning.shell import commands
from project_memory.learning.shell.parsing import SimpleCommand
from project_memory.learning.shell.syntax import is_assignment, with_previous

_LONGEST_WRAPPER = 5  # Words.


def added_options(before: SimpleCommand, after: SimpleCommand) -> list[str]:
    """The flags and settings that are new or have a new value, each with its value."""
    essential = commands.essential_words(after)
    added: list[str] = []
    for previous, word in with_previous(after.arguments):
        if word not in essential:
            continue
        if word.startswith("-") or is_assignment(word):
            if word not in before.arguments:
                added.append(word)
        elif previous.startswith("-") and word not in before.arguments and word not in commands.operands(after):
            added += [word] if added[-1:] == [previous] else [previous, word]
    return [] if added == ["--"] else added


def added_flags(before: SimpleCommand, after: SimpleCommand) -> list[str]:
    return [word for word in added_options(before, after) if word in flags_of(after)]


def flags_of(command: SimpleCommand) -> list[str]:
    return [word for word in command.arguments if re.match(r"--?[A-Za-z]", word)]


def targets_of(command: SimpleCommand) -> list[str]:
    return [word for word in commands.without_prose(command, command.arguments) if not word.startswith("-")]


def options_of(command: SimpleCommand) -> list[str]:
    """Its flags, with the values of those that have a word for a name, up to the first path."""
    options = []
    for previous, word in with_previous(commands.without_prose(command, command.arguments)):
        if "/" in word:
            break
        if word.startswith("-") or re.fullmatch(r"--?[a-z][a-z-]{2,}", previous):
            options.append(word)
    return options


def position_of_subcommand(command: SimpleCommand) -> int:
    return next(position for position, word in enumerate(command.argv) if word.endswith(command.subcommand[0]))


def subcommand_as_written(command: SimpleCommand) -> list[str]:
    """A script keeps its folder."""
    if command.is_interpreted and command.subcommand:
        return [command.argv[position_of_subcommand(command)], *command.subcommand[1:]]
    return command.subcommand


def words_before(inner: SimpleCommand, outer: SimpleCommand) -> list[str]:
    """The words with which `outer` runs `inner`, if it does."""
    start = inner.argv[:2]
    for position in range(1, min(len(outer.argv), _LONGEST_WRAPPER + 1)):
        if start and outer.argv[position : position + 2] == start:
            return outer.argv[:position]
    return []


def covers(worked: SimpleCommand, failed: SimpleCommand) -> bool:
    """Whether both are inline scripts, or the one that worked was given folders that hold the other's targets."""
    if worked.is_interpreted and not worked.subcommand:
        return True
    folders = targets_of(worked)
    is_wider = all(any(target.startswith(folder) for folder in folders) for target in targets_of(failed))
    return is_wider and folders != targets_of(failed) and not added_flags(failed, worked)


def source_of(step: SessionStep, command: SimpleCommand) -> SimpleCommand:
    """The command that is piped into this one."""
    return step.commands[step.commands.index(command) - 1]


def new_shell_state(failure: Failure, step: SessionStep, worked: SimpleCommand) -> list[SimpleCommand]:
    """What the line sets before the command, and the failed line did not. A way back to some folder does not count."""
    before = step.commands[: step.commands.index(worked)]
    had = [command.words for command in failure.step.commands]
    new = [command for command in before if commands.changes_shell_state(command) and command.words not in had]
    return [command for command in new if not _returns_to_a_folder(command)]


def _returns_to_a_folder(command: SimpleCommand) -> bool:
    return command.program in ("cd", "pushd") and not re.match(r"\w", "".join(command.arguments))


def new_feed(failure: Failure, step: SessionStep, worked: SimpleCommand) -> str:
    """What is now piped into the command, as in `yes | `."""
    if not worked.is_piped_into or failure.command.is_piped_into:
        return ""
    source = source_of(step, worked)
    return f"{source.text} | " if len(source.words) <= 2 else ""
