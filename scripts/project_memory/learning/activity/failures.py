"""Puts a step's error down to one of its commands, and says whether a later step is free of it."""

from __future__ import annotations

import re
from dataclasses import dataclass

from project_memory.learning.activity.steps import SessionStep, covered_by_status
from project_memory.learning.shell import commands, errors
from project_memory.learning.shell.errors import ErrorLine
from project_memory.learning.shell.parsing import SimpleCommand

_SHORTEST_NAME = 2
_SILENCE = ErrorLine("", errors.OTHER, "", "")


@dataclass(eq=False)
class Failure:
    step: SessionStep
    command: SimpleCommand
    error: ErrorLine

    @property
    def signature(self) -> str:
        return self.error.signature(self.command.program)

    @property
    def was_read_only(self) -> bool:
        return commands.effect_of(self.command) == "looks"

    @property
    def was_refused_outright(self) -> bool:
        """Whether the command was turned away before it did any work, so that its target and the code play no part."""
        if self.error.is_missing_program:
            return self.error.named_program in (word.rpartition("/")[2] for word in self.command.words)
        return self.error.kind == errors.USAGE

    def names(self, word: str) -> bool:
        """Whether the error line has the word. Programs name a flag without its dashes too."""
        name = word.partition("=")[0].lstrip("-") if word.startswith("-") else word
        return bool(name) and has_word(self.error.line, name)

    def recurs_in(self, step: SessionStep) -> bool:
        return any(error.signature(self.command.program) == self.signature for error in step.error_lines)


def failure_of(step: SessionStep) -> Failure | None:
    """None if nothing went wrong, or if the error tells only of the shell's passing state or of a passing fault."""
    if not step.commands or not (step.error_lines or step.outcome == "failed"):
        return None
    error = step.error_lines[0] if step.error_lines else _SILENCE
    if error.is_transient or re.search(r"(^|[ :])(cd|pushd):", error.line):
        return None
    command = _blamed(step, error)
    return Failure(step, command, error) if command else None


def _blamed(step: SessionStep, error: ErrorLine) -> SimpleCommand | None:
    """The command that the error names, or else the one whose words it repeats, or else the last that acts."""
    candidates = [command for command in step.commands if command.program and not commands.changes_shell_state(command)]
    for command in candidates:
        is_started_by_it = error.named_program in command.prefix_words
        if (command.program == error.named_program or is_started_by_it) and _is_only_one(command, candidates):
            return command
    acting = [command for command in candidates if commands.effect_of(command) != "looks"]
    repeated = [command for command in candidates if _is_repeated_in(command, error.line)]
    if repeated and error.kind == errors.USAGE:
        return repeated[0]
    working = [command for command in acting if not commands.is_housekeeping(command)]
    suspects = working or acting or [command for command in candidates if not command.is_piped_into]
    named = [command for command in suspects if _is_repeated_in(command, step.output_excerpt)]
    if named and error.kind != errors.OTHER:  # Such an error stops the line, so the first that fits is likelier.
        return named[0]
    return suspects[-1] if suspects else None


def _is_only_one(command: SimpleCommand, candidates: list[SimpleCommand]) -> bool:
    return all(other.goal == command.goal for other in candidates if other.program == command.program)


def _is_repeated_in(command: SimpleCommand, text: str) -> bool:
    arguments = commands.without_prose(command, command.arguments)
    return any(named_part(word, text) for word in arguments) or has_word(text, command.goal)


def named_part(word: str, text: str) -> str:
    """The word if the text has it, or else the longest of its leading folders that is a line of the text."""
    if len(word) >= _SHORTEST_NAME and has_word(text, word):
        return word
    lines = [line.strip().rstrip("/") for line in text.splitlines()]
    folder = word.rpartition("/")[0]
    while folder and folder not in lines:
        folder = folder.rpartition("/")[0]
    return f"{folder}/" if folder else ""


def has_word(text: str, word: str) -> bool:
    return bool(re.search(rf"(?<![\w/.]){re.escape(word)}(?![\w/-])", text))


def is_cured(failure: Failure, step: SessionStep, command: SimpleCommand) -> bool:
    """Whether the step shows that `command` ran without the failure's error.

    The exit status shows it. Where that is hidden, so does an output in which the error would have appeared.
    """
    if step.outcome == "rejected" or failure.recurs_in(step) or command.next_operator == "&":
        return False
    if step.outcome == "failed" or step.error_lines:
        is_further_on = all(error.kind != errors.USAGE for error in step.error_lines)
        if failure.error.is_missing_program and failure.was_refused_outright:
            return is_further_on and not any(error.is_missing_program for error in step.error_lines)
        if step.outcome != "ok" or not is_further_on:
            return False
    if not step.exited_with_zero:
        return False
    if command in covered_by_status(step.commands, has_pipefail="pipefail" in step.text):
        return True
    if (
        step.outcome == "ok" and step.main_part and step.main_part.goal == command.goal
    ):  # A test runner's summary said so.
        return True
    is_redirected = ">" in command.text.replace("2>&1", "")
    if is_redirected or not failure.error.message:
        return False
    if failure.was_refused_outright:
        return step.has_output
    return failure.step.exited_with_zero and _filters(step, command) == _filters(failure.step, failure.command)


def _filters(step: SessionStep, command: SimpleCommand) -> list[str]:
    """The programs that its output passes through."""
    filters = []
    for later in step.commands[step.commands.index(command) + 1 :]:
        if not later.is_piped_into:
            break
        filters.append(later.program)
    return filters
