"""Compares two tries at a command: their flags, their targets, and what their lines set up."""

from __future__ import annotations

import re

from project_memory.learning.activity.failures import Failure
from project_memory.learning.activity.steps import SessionStep
from project_memory.learning.shell import commands
from project_memory.learning.shell.parsing import SimpleCommand
from project_memory.learning.shell.syntax import is_assignment, with_previous

_LONGEST_WRAPPER = 5  # In words.
_LONGEST_PIPED_COMMAND = 2  # In words, as in `echo y`. A longer one supplies the task's data, and is no fix.
_LONG_FLAG = r"--?[a-z][a-z-]{2,}"  # A flag whose name is a word, such as `--format` or `-name`.


def added_options(before: SimpleCommand, after: SimpleCommand) -> list[str]:
    """Return the flags and `NAME=value` arguments that `after` adds or gives a new value, each with its value."""
    essential = commands.essential_words(after)  # Leaves out words that cannot be the fix, such as `--verbose`.
    added: list[str] = []
    for previous, word in with_previous(after.arguments):
        if word not in essential or word in before.arguments:
            continue
        if word.startswith("-") or is_assignment(word):
            added.append(word)
        elif previous.startswith("-") and word not in commands.operands(after):
            # The word is a new value of the flag `previous`. List that flag too, even if `before` had it.
            is_flag_listed = bool(added) and added[-1] == previous
            if not is_flag_listed:
                added.append(previous)
            added.append(word)
    return [] if added == ["--"] else added  # A lone `--` only separates arguments.


def added_flags(before: SimpleCommand, after: SimpleCommand) -> list[str]:
    """Return only the flags among `added_options`, without their values or any `NAME=value` arguments."""
    return [word for word in added_options(before, after) if word in flags_of(after)]


def flags_of(command: SimpleCommand) -> list[str]:
    return [word for word in command.arguments if re.match(r"--?[A-Za-z]", word)]


def targets_of(command: SimpleCommand) -> list[str]:
    """Return the arguments other than flags and messages. Unlike `commands.operands`, this includes flags' values."""
    return [word for word in commands.without_prose(command, command.arguments) if not word.startswith("-")]


def options_of(command: SimpleCommand) -> list[str]:
    """Return the command's flags up to its first path, with the values of long flags such as `--format json`."""
    options = []
    for previous, word in with_previous(commands.without_prose(command, command.arguments)):
        if "/" in word:
            break
        if word.startswith("-") or re.fullmatch(_LONG_FLAG, previous):
            options.append(word)
    return options


def position_of_subcommand(command: SimpleCommand) -> int:
    """Return the index in `argv` at which the subcommand starts.

    Only the end of each word is compared, because the subcommand `build.py` may be written `tools/build.py` in `argv`.
    """
    return next(position for position, word in enumerate(command.argv) if word.endswith(command.subcommand[0]))


def subcommand_as_written(command: SimpleCommand) -> list[str]:
    """Return the subcommand with a script's folder kept: `tools/build.py` where `subcommand` has `build.py`."""
    if command.is_interpreted and command.subcommand:  # An interpreter runs a script, as in `python tools/build.py`.
        return [command.argv[position_of_subcommand(command)], *command.subcommand[1:]]
    return command.subcommand


def wrapper_around(inner: SimpleCommand, outer: SimpleCommand) -> list[str]:
    """Return the words with which `outer` runs `inner`, or [] if it does not.

    For `make test` and `nix develop -c make test`, they are `nix develop -c`. Only the first two words of `inner` are
    looked for in `outer`.
    """
    inner_start = inner.argv[:2]
    for position in range(1, min(len(outer.argv), _LONGEST_WRAPPER + 1)):
        if inner_start and outer.argv[position : position + 2] == inner_start:
            return outer.argv[:position]
    return []


def does_at_least_as_much(worked: SimpleCommand, failed: SimpleCommand) -> bool:
    """Whether `worked` was given folders that hold all the targets of `failed`, with no new flag.

    For example, `pytest tests/` does at least as much as `pytest tests/test_a.py`. An inline script, as in
    `python -c ...`, always counts, since its targets cannot be known.
    """
    if worked.is_interpreted and not worked.subcommand:
        return True
    folders = targets_of(worked)
    failed_targets = targets_of(failed)
    holds_all_targets = all(target.startswith(tuple(folders)) for target in failed_targets)
    has_other_targets = folders != failed_targets  # A second try with the very same targets does not count.
    return holds_all_targets and has_other_targets and not added_flags(failed, worked)


def piped_from(step: SessionStep, command: SimpleCommand) -> SimpleCommand:
    """Return the command of the step whose output is piped into `command`."""
    return step.commands[step.commands.index(command) - 1]


def new_shell_state(failure: Failure, step: SessionStep, worked: SimpleCommand) -> list[SimpleCommand]:
    """Return the commands such as `export` and `cd` that come before `worked`, and that the failed line lacked."""
    earlier_commands = step.commands[: step.commands.index(worked)]
    already_tried = [command.words for command in failure.step.commands]
    state_changes = [command for command in earlier_commands if commands.changes_shell_state(command)]
    # A `cd ..` or `cd /abs` only makes up for where the shell happened to be, so it is no part of a fix.
    return [command for command in state_changes if command.words not in already_tried and not is_cd_elsewhere(command)]


def is_cd_elsewhere(command: SimpleCommand) -> bool:
    """Whether it is a `cd` to anywhere but a named subfolder: `cd ..`, `cd -` or `cd /abs`, but not `cd web`."""
    names_a_subfolder = re.match(r"\w", "".join(command.arguments))
    return command.program in ("cd", "pushd") and not names_a_subfolder


def new_input_pipe(failure: Failure, step: SessionStep, worked: SimpleCommand) -> str:
    """Return the short command that is piped into `worked`, with its pipe, as in "yes | ".

    Return "" if there is none, or if the failed command had its input piped in too.
    """
    if not worked.is_piped_into or failure.command.is_piped_into:
        return ""
    source = piped_from(step, worked)
    return f"{source.text} | " if len(source.words) <= _LONGEST_PIPED_COMMAND else ""
