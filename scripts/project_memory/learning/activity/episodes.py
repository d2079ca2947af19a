"""Follows each error to the step that ends it, and says what made the difference."""

from __future__ import annotations

from dataclasses import dataclass

from project_memory.learning.activity.failures import Failure, failure_of, is_cured
from project_memory.learning.activity.remedies import SANDBOX, Remedy, is_other_job, put_on_path, remedy_for
from project_memory.learning.activity.steps import SessionStep, line_of
from project_memory.learning.shell import commands, errors
from project_memory.learning.shell.parsing import SimpleCommand
from project_memory.learning.shell.wording import line_from

WINDOW = 60  # A success this many steps after a failure has nothing to do with it.
_AT_ONCE = 3  # Within this many steps, another program may be a second try at the same job.
_MOST_SET_UP = 4


@dataclass
class Fix:
    """An error and the change that ended it. `works` is the command that worked, with its set-up."""

    failure: Failure
    remedy: Remedy
    works: str
    false_starts: list[str]
    success: SessionStep

    @property
    def goal(self) -> str:
        return self.remedy.scope or self.failure.command.goal

    @property
    def signature(self) -> str:
        return f"{self.goal} fails" if self.remedy.is_for_any_error else self.failure.signature

    @property
    def error(self) -> str:
        return self.failure.step.output


class Episodes:
    """Give it steps in order. `failures` gathers what went wrong, and `fixes` what was shown to put it right."""

    def __init__(self) -> None:
        self.recent: list[SessionStep] = []
        self.open: list[Failure] = []  # The failures that nothing has ended yet, oldest first.
        self.failures: list[Failure] = []
        self.fixes: list[Fix] = []

    def add(self, step: SessionStep) -> None:
        if step.kind in ("say", "skill"):
            return
        self.recent = [*self.recent, step][-WINDOW:]
        self.open = [failure for failure in self.open if failure.step in self.recent]
        for command in step.commands:
            self._close(step, command)
        if failure := failure_of(step):
            self.open.append(failure)
            self.failures.append(failure)

    def unfinished(self) -> list[SessionStep]:
        """The steps that an open episode may still need."""
        return self.recent[self.recent.index(self.open[0].step) :] if self.open else []

    def _between(self, first: SessionStep, last: SessionStep) -> list[SessionStep]:
        return self.recent[self.recent.index(first) + 1 : self.recent.index(last)]

    def _close(self, step: SessionStep, command: SimpleCommand) -> None:
        """End the failures that this command answers."""
        if not command.program or commands.changes_shell_state(command):
            return
        ended = [failure for failure in self.open if self._answers(failure, step, command)]
        self.open = [failure for failure in self.open if failure not in ended]
        last_of_each_error = {failure.signature: failure for failure in ended}
        for failure in last_of_each_error.values():
            fix = self._fix(failure, ended, step, command)
            if fix:
                self.fixes.append(fix)
            if fix and fix.remedy.topic != SANDBOX:  # The errors after the first were those of false starts.
                return

    def _answers(self, failure: Failure, step: SessionStep, command: SimpleCommand) -> bool:
        """Whether the command is another try at what failed, and is free of the error without stepping around it."""
        failed = failure.command
        is_same_job = command.family == failed.family and command.host == failed.host
        if not is_same_job:
            is_same_program = failure.error.is_missing_program and command.program == failed.program
            if not is_same_program and len(self._between(failure.step, step)) >= _AT_ONCE:
                return False
        if not is_cured(failure, step, command) or _steps_around(failure, step, command):
            return False
        if remedy_for(failure, step, command):
            return True
        if failure.was_refused_outright:
            return is_same_job and commands.essential_words(command) == commands.essential_words(failed)
        return is_same_job and not is_other_job(failure, command)

    def _fix(self, failure: Failure, attempts: list[Failure], step: SessionStep, command: SimpleCommand) -> Fix | None:
        between = self._between(failure.step, step)
        before = step.commands[: step.commands.index(command)]
        alike = [attempt for attempt in reversed(attempts) if attempt.signature == failure.signature]
        nearest = min(alike, key=lambda attempt: _distance(attempt, step, command))
        remedy = remedy_for(nearest, step, command)
        set_up: list[SimpleCommand] = []
        # What was edited since the error last appeared may only have undone an edit that was tried before that.
        was_edited = has_edits(between) and has_edits(self._between(attempts[0].step, step))
        if was_edited or any(commands.effect_of(earlier) == "edits" for earlier in before):
            if not remedy:
                remedy = _fixer(failure, between, before)
            elif not (failure.was_refused_outright or _is_sandbox_refusal(failure, remedy)):
                return None
        elif not remedy:
            set_up = _set_up(failure, between, before)
            remedy = _after_set_up(failure, set_up)
        if not remedy or (commands.is_housekeeping(command) and failure.error.kind == errors.OTHER):
            return None
        if _may_be_circumstance(failure, remedy):
            remedy.is_tentative = True
        texts = [part.text for part in set_up]
        state = [part for part in before if commands.changes_shell_state(part) and part.text not in texts]
        feed = f"{before[-1].text} | " if command.is_piped_into and before else ""
        works = " && ".join(filter(None, [line_of([*set_up, *state]), feed + _plain(command)]))
        false_starts = list(dict.fromkeys(_plain(attempt.command) for attempt in attempts))
        return Fix(failure, remedy, works, false_starts, step)


def _may_be_circumstance(failure: Failure, remedy: Remedy) -> bool:
    """Git's other errors tell of the state of a branch, and a probe of a server may just have come too early."""
    if remedy.topic == SANDBOX or failure.was_refused_outright:
        return False
    program = failure.command.program
    return program in ("curl", "wget") or (program == "git" and failure.error.kind == errors.OTHER)


def _distance(failure: Failure, step: SessionStep, command: SimpleCommand) -> int:
    """How many things differ between a try that failed and the one that worked."""
    words = set(commands.essential_words(failure.command)) ^ set(commands.essential_words(command))
    return len(words) + int(failure.step.left_sandbox != step.left_sandbox)


def _plain(command: SimpleCommand) -> str:
    """Its text, without any commit message."""
    words = commands.without_prose(command, command.words)
    return line_of([command]).removesuffix(" &") if words == command.words else line_from(words)


def _is_sandbox_refusal(failure: Failure, remedy: Remedy) -> bool:
    return remedy.topic == SANDBOX and failure.error.kind == errors.ENVIRONMENT


def _steps_around(failure: Failure, step: SessionStep, command: SimpleCommand) -> bool:
    """Whether it switches a check off, or runs fewer tests."""
    bypassed_before = {word for part in failure.step.commands for word in commands.bypass_words(part)}
    up_to_it = step.commands[: step.commands.index(command) + 1]
    if any(commands.bypass_words(part) - bypassed_before for part in up_to_it):
        return True
    is_same_line = commands.essential_words(command) == commands.essential_words(failure.command)
    return not is_same_line and 0 < step.tests < failure.step.tests


def _fixer(failure: Failure, between: list[SessionStep], before: list[SimpleCommand]) -> Remedy | None:
    """A check passed after nothing but a tool that mends files."""
    if any(step.kind == "edit" for step in between) or commands.effect_of(failure.command) != "acts":
        return None
    done = [part for step in between for part in step.acting_parts] + before
    editors = [part for part in done if commands.effect_of(part) == "edits"]
    if not editors or not all(commands.is_fixer(part) for part in editors):
        return None
    fixer = editors[-1]
    words = [*fixer.prefix_words, *fixer.goal.split(), *(word for word in fixer.arguments if word.startswith("--"))]
    advice = f"run `{line_from(words)}` first, which has been enough to make it pass"
    return Remedy(advice, "has fixer", [], is_for_any_error=True, is_tentative=True)


def _set_up(failure: Failure, between: list[SessionStep], before: list[SimpleCommand]) -> list[SimpleCommand]:
    """What was prepared since the error last appeared."""
    done: list[SimpleCommand] = []
    for step in between:
        if step.outcome in ("ok", "unknown") and all(
            commands.effect_of(part) == "prepares" for part in step.acting_parts
        ):
            done += step.acting_parts
    had = [part.words for part in failure.step.commands]
    done += [part for part in before if commands.effect_of(part) == "prepares" and part.words not in had]
    return list({part.text: part for part in done if part.family != failure.command.family}.values())


def _after_set_up(failure: Failure, set_up: list[SimpleCommand]) -> Remedy | None:
    acts = [part for part in set_up if part.program not in ("cd", "pushd")]
    if not acts or len(set_up) > _MOST_SET_UP or (failure.was_read_only and not failure.was_refused_outright):
        return None
    if any(commands.bypass_words(part) or part.has_heredoc for part in set_up):
        return None
    is_told = all(part.subcommand and part.goal in failure.step.output_excerpt for part in acts)
    needs = [word for part in acts for word in commands.essential_words(part)]
    missing = failure.error.named_program if failure.error.is_missing_program else ""
    if missing and len(acts) == 1 and (remedy := put_on_path(missing, needs)):
        return remedy
    advice = f"first run `{line_of(set_up)}`"
    return Remedy(advice, f"needs {acts[-1].goal}", [], needs, subject=missing, is_tentative=is_told)


def has_edits(steps: list[SessionStep]) -> bool:
    """Whether any edit among the steps was not undone."""
    remaining: list[SessionStep] = []
    for step in steps:
        if not step.edits:
            continue
        undone = [edit for edit in remaining if _undoes(step, edit)]
        if undone:
            remaining = [edit for edit in remaining if edit not in undone]
        else:
            remaining.append(step)
    return bool(remaining)


def _undoes(step: SessionStep, edit: SessionStep) -> bool:
    """Whether a step makes the opposite replacement in the edit's file, or restores that file from Git."""
    if step.kind == "edit":
        if not step.change or not edit.change or step.text != edit.text:
            return False
        return step.change.old == edit.change.new and step.change.new == edit.change.old
    restored = [
        word for part in step.succeeded_parts if part.goal in ("git checkout", "git restore") for word in part.arguments
    ]
    return edit.kind == "edit" and any(f"/{edit.text}".endswith(f"/{path}") for path in restored)
