"""Follows each error to the step that ends it, and says what made the difference.

A failure stays open until a later command does the same job without the error. If a change to the command, or some
set-up before it, explains the success, that is a `Fix`. If edits to the code explain it, there is nothing to learn.

A step's shell line has one or more commands, also called parts. A command's `goal` is its program and subcommand, and
its `family` is the goal in a form that equivalent tools share.
"""

from __future__ import annotations

from dataclasses import dataclass

from project_memory.learning.activity.failures import Failure, failure_of, is_cured
from project_memory.learning.activity.remedies import SANDBOX, Remedy, is_other_job, put_on_path, remedy_for
from project_memory.learning.activity.steps import SessionStep, line_of
from project_memory.learning.shell import commands, errors
from project_memory.learning.shell.parsing import SimpleCommand
from project_memory.learning.shell.wording import line_from

WINDOW = 60  # A success this many steps after a failure has nothing to do with it.
_RETRY_WINDOW = 3  # Within this many steps, another program may be a second try at the same job.
_MOST_SET_UP = 4  # How many set-up commands a lesson may advise.


@dataclass
class Fix:
    """An error and the change that ended it."""

    failure: Failure
    remedy: Remedy
    works: str  # The shell line that worked, with its set-up.
    false_starts: list[str]  # The commands that failed before it, oldest first.
    success: SessionStep  # The step in which it worked.

    @property
    def goal(self) -> str:
        """The commands that the fix applies to, such as `git push`."""
        return self.remedy.scope or self.failure.command.goal

    @property
    def signature(self) -> str:
        """The error's signature. If the command's errors differ each time, it is a text such as "npm test fails"."""
        return f"{self.goal} fails" if self.remedy.is_for_any_error else self.failure.signature

    @property
    def error_text(self) -> str:
        return self.failure.step.output


class Episodes:
    """Follows the steps that are given to `add`, in order, and collects their `failures` and `fixes`."""

    def __init__(self) -> None:
        self.recent: list[SessionStep] = []
        self.open_failures: list[Failure] = []  # The failures that nothing has ended yet, oldest first.
        self.failures: list[Failure] = []
        self.fixes: list[Fix] = []

    def add(self, step: SessionStep) -> None:
        if step.kind in ("say", "skill"):  # A message, or the use of a skill, can neither cause nor end an error.
            return
        self.recent = [*self.recent, step][-WINDOW:]
        self.open_failures = [failure for failure in self.open_failures if failure.step in self.recent]
        for command in step.commands:
            self._close_failures(step, command)
        if failure := failure_of(step):
            self.open_failures.append(failure)
            self.failures.append(failure)

    def unfinished(self) -> list[SessionStep]:
        """Return the steps since the oldest open failure, which the next scan must read again."""
        if not self.open_failures:
            return []
        oldest_position = self.recent.index(self.open_failures[0].step)
        return self.recent[oldest_position:]

    def _steps_between(self, first: SessionStep, last: SessionStep) -> list[SessionStep]:
        return self.recent[self.recent.index(first) + 1 : self.recent.index(last)]

    def _close_failures(self, step: SessionStep, command: SimpleCommand) -> None:
        """Close the open failures that this command of the step ends, and record any fix."""
        if not command.program or commands.changes_shell_state(command):
            return
        ended = [failure for failure in self.open_failures if self._is_ended_by(failure, step, command)]
        self.open_failures = [failure for failure in self.open_failures if failure not in ended]
        last_of_each_error = {failure.signature: failure for failure in ended}
        for failure in last_of_each_error.values():
            fix = self._fix(failure, ended, step, command)
            if fix:
                self.fixes.append(fix)
                # The other errors came from failed tries at fixing this one, and teach nothing. The exception is an
                # error from the sandbox, which may have hidden a second, separate problem.
                if fix.remedy.topic != SANDBOX:
                    return

    def _is_ended_by(self, failure: Failure, step: SessionStep, command: SimpleCommand) -> bool:
        """Whether the command is another try at what failed, and is free of the error without evading it."""
        failed = failure.command
        is_same_job = command.family == failed.family and command.host == failed.host
        if not is_same_job:
            # A different command can be a second try only if it follows soon, or runs the program that was missing.
            is_same_program = failure.error.is_missing_program and command.program == failed.program
            if not is_same_program and len(self._steps_between(failure.step, step)) >= _RETRY_WINDOW:
                return False
        if not is_cured(failure, step, command) or _evades_the_error(failure, step, command):
            return False
        if remedy_for(failure, step, command):
            return True
        # With no remedy, the failure is over only if the same work has now succeeded.
        if failure.was_refused_outright:  # Its program was missing, or its usage was wrong.
            return is_same_job and commands.essential_words(command) == commands.essential_words(failed)
        return is_same_job and not is_other_job(failure, command)

    def _fix(self, failure: Failure, attempts: list[Failure], step: SessionStep, command: SimpleCommand) -> Fix | None:
        """Return what ended the failure, or None if there is nothing to learn.

        `attempts` are all the failures that the command has ended, oldest first.
        """
        steps_between = self._steps_between(failure.step, step)
        earlier_in_line = step.commands[: step.commands.index(command)]
        # Newest first, so that `min` picks the latest of several equally similar attempts.
        with_same_error = [attempt for attempt in reversed(attempts) if attempt.signature == failure.signature]
        most_similar = min(with_same_error, key=lambda attempt: _distance(attempt, step, command))
        remedy = remedy_for(most_similar, step, command)

        # An edit since the last failure does not count if it only undid one that was made after the first attempt.
        steps_since_first_attempt = self._steps_between(attempts[0].step, step)
        was_edited = has_edits(steps_between) and has_edits(steps_since_first_attempt)
        is_edited_by_line = any(commands.effect_of(part) == "edits" for part in earlier_in_line)
        set_up: list[SimpleCommand] = []
        if was_edited or is_edited_by_line:
            if not remedy:
                remedy = _fixer_remedy(failure, steps_between, earlier_in_line)
            elif not (failure.was_refused_outright or _is_sandbox_refusal(failure, remedy)):
                # The edit, and not the remedy, may have ended the error. The remedy is trusted only for errors that no
                # edit can cure: a missing program, wrong usage, or a refusal by the sandbox.
                return None
        elif not remedy:
            set_up = _set_up_commands(failure, steps_between, earlier_in_line)
            remedy = _set_up_remedy(failure, set_up)
        if not remedy:
            return None
        if commands.is_housekeeping(command) and failure.error.kind == errors.OTHER:
            return None  # An unclassified error of `cp` or `rm` depends on which files happened to exist.

        if _may_be_circumstance(failure, remedy):
            remedy.is_tentative = True  # A second session must then find the same remedy.
        false_starts = list(dict.fromkeys(_text_without_prose(attempt.command) for attempt in attempts))
        return Fix(failure, remedy, _working_line(set_up, earlier_in_line, command), false_starts, success=step)


def _working_line(set_up: list[SimpleCommand], earlier_in_line: list[SimpleCommand], command: SimpleCommand) -> str:
    """Return one shell line with the set-up, any `cd` or `export` before the command, and the command."""
    set_up_texts = [part.text for part in set_up]
    state_changes = [
        part for part in earlier_in_line if commands.changes_shell_state(part) and part.text not in set_up_texts
    ]
    command_text = _text_without_prose(command)
    if command.is_piped_into and earlier_in_line:
        command_text = f"{earlier_in_line[-1].text} | {command_text}"
    pieces = [line_of([*set_up, *state_changes]), command_text]
    return " && ".join(piece for piece in pieces if piece)


def _may_be_circumstance(failure: Failure, remedy: Remedy) -> bool:
    """Whether the success may have had another cause than the remedy.

    `curl` or `wget` may just have asked a server too early, and Git's unclassified errors depend on a branch's state.
    """
    if remedy.topic == SANDBOX or failure.was_refused_outright:
        return False
    program = failure.command.program
    return program in ("curl", "wget") or (program == "git" and failure.error.kind == errors.OTHER)


def _distance(failure: Failure, step: SessionStep, command: SimpleCommand) -> int:
    """How many things differ between a try that failed and the one that worked."""
    differing_words = set(commands.essential_words(failure.command)) ^ set(commands.essential_words(command))
    distance = len(differing_words)
    if failure.step.left_sandbox != step.left_sandbox:  # Only one of the two ran outside the sandbox.
        distance += 1
    return distance


def _text_without_prose(command: SimpleCommand) -> str:
    """Return the command's text, without any commit message, title or body."""
    words = commands.without_prose(command, command.words)
    if words != command.words:
        return line_from(words)
    return line_of([command]).removesuffix(" &")  # `line_of` ends a background command with `&`.


def _is_sandbox_refusal(failure: Failure, remedy: Remedy) -> bool:
    return remedy.topic == SANDBOX and failure.error.kind == errors.ENVIRONMENT


def _evades_the_error(failure: Failure, step: SessionStep, command: SimpleCommand) -> bool:
    """Whether the command only avoids the error: its line newly switches a check off, or it runs fewer tests."""
    bypassed_before = {word for part in failure.step.commands for word in commands.bypass_words(part)}
    line_so_far = step.commands[: step.commands.index(command) + 1]
    if any(commands.bypass_words(part) - bypassed_before for part in line_so_far):
        return True
    is_same_command = commands.essential_words(command) == commands.essential_words(failure.command)
    ran_fewer_tests = 0 < step.tests_run < failure.step.tests_run  # It is 0 if the output gave no count.
    return ran_fewer_tests and not is_same_command


def _fixer_remedy(
    failure: Failure, steps_between: list[SessionStep], earlier_in_line: list[SimpleCommand]
) -> Remedy | None:
    """Advise running a fixer, such as a formatter, if nothing else changed files before the command passed."""
    if any(step.kind == "edit" for step in steps_between):
        return None
    if commands.effect_of(failure.command) != "acts":  # The command that failed only reads, edits or prepares.
        return None
    commands_since = [part for step in steps_between for part in step.acting_parts] + earlier_in_line
    editors = [part for part in commands_since if commands.effect_of(part) == "edits"]
    if not editors or not all(commands.is_fixer(part) for part in editors):
        return None
    fixer = editors[-1]
    long_flags = [word for word in fixer.arguments if word.startswith("--")]  # Keep `--fix`, and drop file names.
    words = [*fixer.prefix_words, *fixer.goal.split(), *long_flags]
    advice = f"run `{line_from(words)}` first, which has been enough to make it pass"
    # `fails` would list the words by which a failing command is recognised. Here it reads the same as a passing one.
    return Remedy(advice, topic="has fixer", fails=[], is_for_any_error=True, is_tentative=True)


def _set_up_commands(
    failure: Failure, steps_between: list[SessionStep], earlier_in_line: list[SimpleCommand]
) -> list[SimpleCommand]:
    """Return the set-up commands, such as `npm install`, that have run since the error last appeared, once each."""
    set_up: list[SimpleCommand] = []
    for step in steps_between:
        only_prepares = all(commands.effect_of(part) == "prepares" for part in step.acting_parts)
        if only_prepares and step.outcome in ("ok", "unknown"):
            set_up += step.acting_parts
    words_of_failed_parts = [part.words for part in failure.step.commands]
    for part in earlier_in_line:
        if commands.effect_of(part) == "prepares" and part.words not in words_of_failed_parts:
            set_up.append(part)
    # Another try at the command that failed is not set-up for it.
    by_text = {part.text: part for part in set_up if part.family != failure.command.family}
    return list(by_text.values())


def _set_up_remedy(failure: Failure, set_up: list[SimpleCommand]) -> Remedy | None:
    """Return the advice to run the set-up commands first, if they make good advice."""
    without_cd = [part for part in set_up if part.program not in ("cd", "pushd")]
    if not without_cd or len(set_up) > _MOST_SET_UP:
        return None
    if failure.was_read_only and not failure.was_refused_outright:
        return None  # The failed command only looked for something that was not there yet.
    if any(commands.bypass_words(part) or part.has_heredoc for part in set_up):
        return None
    set_up_words = [word for part in without_cd for word in commands.essential_words(part)]
    missing_program = failure.error.named_program if failure.error.is_missing_program else ""
    if missing_program and len(without_cd) == 1:
        path_remedy = put_on_path(missing_program, set_up_words)
        if path_remedy:
            return path_remedy
    # If the error itself said to run these commands, the advice is obvious, so a second session must find it too.
    is_advised_by_error = all(part.subcommand and part.goal in failure.step.output_excerpt for part in without_cd)
    return Remedy(
        f"first run `{line_of(set_up)}`",
        topic=f"needs {without_cd[-1].goal}",
        fails=[],  # The command reads the same whether it fails or works, so no words of it show that it will fail.
        needs=set_up_words,
        subject=missing_program,
        is_tentative=is_advised_by_error,
    )


def has_edits(steps: list[SessionStep]) -> bool:
    """Whether any edit among the steps was not undone."""
    remaining: list[SessionStep] = []
    for step in steps:
        if not step.changes_files:
            continue
        undone = [edit for edit in remaining if _undoes(step, edit)]
        if undone:
            remaining = [edit for edit in remaining if edit not in undone]
        else:
            remaining.append(step)
    return bool(remaining)


def _undoes(step: SessionStep, edit: SessionStep) -> bool:
    """Whether a step makes the opposite replacement in the edit's file, or restores that file from Git."""
    # An edit's `text` is its file's path.
    if step.kind == "edit":
        if not step.change or not edit.change or step.text != edit.text:
            return False
        return step.change.old == edit.change.new and step.change.new == edit.change.old
    restores = [part for part in step.succeeded_parts if part.goal in ("git checkout", "git restore")]
    restored_paths = [word for part in restores for word in part.arguments]
    # The slashes keep `a.py` from matching `data.py`.
    return edit.kind == "edit" and any(f"/{edit.text}".endswith(f"/{path}") for path in restored_paths)
