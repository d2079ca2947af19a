"""Works out which command of a step caused its error, and whether a later step is free of that error.

A step here is one shell line that an agent ran, which may have several commands. A command "looks" if it only reads, as
`ls` does. An error's kind is USAGE if the command's form is wrong, ENVIRONMENT if the machine lacks or forbids
something, and otherwise OTHER.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from project_memory.learning.activity.steps import SessionStep, covered_by_status
from project_memory.learning.shell import commands, errors
from project_memory.learning.shell.errors import ErrorLine
from project_memory.learning.shell.parsing import SimpleCommand

_SHORTEST_NAME = 2  # A single character turns up in any text by chance.
# Stands in for the error of a command that failed without printing one.
_NO_ERROR_LINE = ErrorLine(line="", kind=errors.OTHER, named_program="", message="")
_CD_ERROR = r"(^|[ :])(cd|pushd):"  # As in "bash: cd: web: No such file or directory".


@dataclass(eq=False)
class Failure:
    """A step that went wrong, the command in it that is to blame, and the most informative error line."""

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
        """Whether the command never started its work, because its program was missing or its usage was wrong.

        Such an error does not depend on the command's target, or on the state of the code.
        """
        if self.error.is_missing_program:
            # The missing program must be in the command itself, and not one that a script tried to run.
            base_names = [word.rpartition("/")[2] for word in self.command.words]
            return self.error.named_program in base_names
        return self.error.kind == errors.USAGE

    def error_mentions(self, word: str) -> bool:
        """Whether the error line has the word. A flag such as `--tag=x` is looked for as `tag`."""
        name = word.partition("=")[0].lstrip("-") if word.startswith("-") else word
        return bool(name) and has_word(self.error.line, name)

    def recurs_in(self, step: SessionStep) -> bool:
        return any(error.signature(self.command.program) == self.signature for error in step.error_lines)


def failure_of(step: SessionStep) -> Failure | None:
    """Return the step's failure. There is none for a transient fault, or for a `cd` from the wrong folder."""
    if not step.commands or not (step.error_lines or step.outcome == "failed"):
        return None
    error = step.error_lines[0] if step.error_lines else _NO_ERROR_LINE
    if error.is_transient or re.search(_CD_ERROR, error.line):
        return None
    command = _command_to_blame(step, error)
    return Failure(step, command, error) if command else None


def _command_to_blame(step: SessionStep, error: ErrorLine) -> SimpleCommand | None:
    """Return the command that most likely caused the error.

    The first choice is the command whose program the error names. For a usage or environment error, the next choice is
    a command whose words are mentioned. Failing that, the last command that does real work is blamed.
    """
    candidates = [command for command in step.commands if command.program and not commands.changes_shell_state(command)]
    for command in candidates:
        is_named = error.named_program == command.program or error.named_program in command.prefix_words
        if is_named and _is_unambiguous(command, candidates):
            return command

    mentioned_in_error = [command for command in candidates if _is_mentioned_in(command, error.line)]
    if mentioned_in_error and error.kind == errors.USAGE:
        return mentioned_in_error[0]

    acting = [command for command in candidates if commands.effect_of(command) != "looks"]
    doing_real_work = [command for command in acting if not commands.is_housekeeping(command)]
    pipeline_starts = [command for command in candidates if not command.is_piped_into]
    suspects = doing_real_work or acting or pipeline_starts
    mentioned_in_output = [command for command in suspects if _is_mentioned_in(command, step.output_excerpt)]
    # A usage or environment error stops the line, so the first command that fits is the likeliest.
    if mentioned_in_output and error.kind != errors.OTHER:
        return mentioned_in_output[0]
    return suspects[-1] if suspects else None


def _is_unambiguous(command: SimpleCommand, candidates: list[SimpleCommand]) -> bool:
    """Whether the line uses the command's program for one goal only, unlike `git add . && git commit`."""
    return all(other.goal == command.goal for other in candidates if other.program == command.program)


def _is_mentioned_in(command: SimpleCommand, text: str) -> bool:
    arguments = commands.without_prose(command, command.arguments)
    return any(mentioned_part(word, text) for word in arguments) or has_word(text, command.goal)


def mentioned_part(word: str, text: str) -> str:
    """Return as much of a word or path as the text mentions, or "".

    That is the whole word if the text has it. Otherwise it is the longest leading folder that stands alone on a line.
    For example, when `git add build/app.js` fails, Git may list only the ignored folder `build`. The result is then
    `build/`.
    """
    if len(word) >= _SHORTEST_NAME and has_word(text, word):
        return word
    lines = [line.strip().rstrip("/") for line in text.splitlines()]
    folder = word.rpartition("/")[0]
    while folder and folder not in lines:
        folder = folder.rpartition("/")[0]
    return f"{folder}/" if folder else ""


def has_word(text: str, word: str) -> bool:
    """Whether the text has the word by itself, and not as a piece of a longer name or path."""
    return bool(re.search(rf"(?<![\w/.]){re.escape(word)}(?![\w/-])", text))


def is_cured(failure: Failure, step: SessionStep, command: SimpleCommand) -> bool:
    """Whether the step shows that `command`, which is one of its commands, ran without the failure's error."""
    ran_in_background = command.next_operator == "&"
    if step.outcome == "rejected" or failure.recurs_in(step) or ran_in_background:
        return False
    if step.outcome == "failed" or step.error_lines:  # The old error is gone, but something else went wrong.
        if any(error.kind == errors.USAGE for error in step.error_lines):
            return False
        if failure.error.is_missing_program and failure.was_refused_outright:
            # It is enough that the program was found, even if it then failed for another reason.
            return not any(error.is_missing_program for error in step.error_lines)
        if step.outcome != "ok":  # A step can print error lines and still succeed. Only such a step goes on.
            return False
    if not step.exited_with_zero:
        return False
    if command in covered_by_status(step.commands, has_pipefail="pipefail" in step.text):
        return True  # Had the command failed, the line would not have exited with zero.
    # From here on, the exit status belongs to another command, as in `pytest | tail`. But `step.outcome` also takes
    # a test runner's printed summary into account, so it can still show that the line's main command worked.
    if step.outcome == "ok" and step.main_part and step.main_part.goal == command.goal:
        return True
    return _would_have_shown_error(failure, step, command)


def _would_have_shown_error(failure: Failure, step: SessionStep, command: SimpleCommand) -> bool:
    """Whether the error would be in the step's output if it had recurred. If so, its absence proves the cure."""
    is_redirected = ">" in command.text.replace("2>&1", "")  # `2>&1` hides no output.
    if is_redirected or not failure.error.message:
        return False
    if failure.was_refused_outright:
        return step.has_output
    # The step that failed may have exited with zero too, as `make | tail` does. In that case the error was noticed in
    # the output alone. So it would show again, provided that the output passes through the same filters.
    has_same_filters = _piped_through(step, command) == _piped_through(failure.step, failure.command)
    return failure.step.exited_with_zero and has_same_filters


def _piped_through(step: SessionStep, command: SimpleCommand) -> list[str]:
    """Return the programs that the command's output passes through, such as `grep` and `tail`."""
    filters = []
    for later in step.commands[step.commands.index(command) + 1 :]:
        if not later.is_piped_into:
            break
        filters.append(later.program)
    return filters
