"""Turns a transcript into redacted steps: what the person said, and what was run or edited, with its outcome.

A shell line such as `cd web && npm test | tail` is one step. Each of its commands is called a part. A part "looks" if
it only reads, as `ls` and `tail` do.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from project_memory.hosts import events, transcript
from project_memory.hosts.events import ToolCall
from project_memory.hosts.prompts import skills_typed
from project_memory.hosts.transcript import TranscriptItem
from project_memory.learning.shell import commands as shell_commands
from project_memory.learning.shell import errors, outputs
from project_memory.learning.shell.errors import ErrorLine
from project_memory.learning.shell.parsing import SimpleCommand, parse, through_ssh
from project_memory.model.text import clip, valid_unicode
from project_memory.writing.redaction import Redactor

_LONGEST_COMMAND = 2000  # A longer one is a script, which is no use as advice.
_LONGEST_TURN = 20_000  # Characters of one message from the person.
_LONGEST_EXCERPT = 3000  # Characters of a command's output.
_MOST_PENDING_CALLS = 50


class Replacement(NamedTuple):
    """Hashes of the text before and after an edit."""

    old: int
    new: int


@dataclass(eq=False)
class SessionStep:
    """One thing that happened in a session."""

    # `kind` is "say" (a person's turn), "run" (a shell line), "look" (a shell line that changes nothing), "edit" or
    # "skill" (the use of a skill).
    kind: str
    text: str  # The turn, the shell line, the edited file's path or the skill's name.
    offsets: tuple[int, ...]  # Where the transcript has the person's turn, or the tool call and its result.
    outcome: str = "ok"  # "ok", "failed", "rejected" (it was not allowed to run) or "unknown".
    output: str = ""  # One line of the output: the first of `error_lines`, or else the output's last line.
    orders: list[str] = field(default_factory=list)  # Lines of the output that tell the reader what to do.
    tests_run: int = 0  # How many tests ran, according to the summary in the output.
    acting_parts: list[SimpleCommand] = field(default_factory=list)  # The parts that do more than look.
    succeeded_parts: list[SimpleCommand] = field(default_factory=list)  # The acting parts known to have worked.
    change: Replacement | None = None  # What an edit replaced, if that is known.
    skills: list[str] = field(default_factory=list)  # The names of the skills that it used.
    commands: list[SimpleCommand] = field(default_factory=list)  # All parts, with an `ssh` replaced by what it runs.
    error_lines: list[ErrorLine] = field(default_factory=list)  # The most informative first.
    output_excerpt: str = ""  # A shortened copy of the output, kept only if the output has errors.
    has_output: bool = False
    exited_with_zero: bool = False  # `pytest | tail` exits with zero even when `outcome` is "failed".
    left_sandbox: bool = False  # Whether it ran outside the host's sandbox.

    @property
    def main_part(self) -> SimpleCommand | None:
        """The last part that does real work, unlike `cd` or `mkdir`. A failed line is blamed on this part."""
        for part in reversed(self.acting_parts):
            if not shell_commands.changes_shell_state(part) and not shell_commands.is_housekeeping(part):
                return part
        return None

    @property
    def changes_files(self) -> bool:
        if self.outcome == "rejected":
            return False
        return self.kind == "edit" or any(shell_commands.effect_of(part) == "edits" for part in self.acting_parts)

    @property
    def bypasses_a_check(self) -> bool:
        return any(shell_commands.bypass_words(part) for part in self.acting_parts)


class StepReader:
    """Makes steps of a transcript's items, by pairing each tool call with its result.

    With `verbose`, a step keeps a line of its output even if it had no error. With `with_looks`, shell lines that only
    look give steps too.
    """

    def __init__(self, redactor: Redactor, *, verbose: bool = False, with_looks: bool = False) -> None:
        self.with_looks = with_looks
        self.redactor = redactor
        self.verbose = verbose
        self.pending_calls: dict[str, TranscriptItem] = {}  # The calls that have no result yet, by id, oldest first.

    def read(self, items: Iterable[TranscriptItem]) -> Iterator[SessionStep]:
        for item in items:
            if item.kind == transcript.PERSON:
                text = self._redacted(item.text)[:_LONGEST_TURN]
                yield SessionStep("say", text, (item.offset,), skills=skills_typed(text))
            elif item.kind == transcript.CALL:
                self.pending_calls[item.id] = item
                if len(self.pending_calls) > _MOST_PENDING_CALLS:
                    oldest = next(iter(self.pending_calls))
                    del self.pending_calls[oldest]
            elif item.kind == transcript.RESULT and item.id in self.pending_calls:
                step = self._tool_step(self.pending_calls.pop(item.id), item)
                if step:
                    yield step

    def _redacted(self, text: str) -> str:
        """Mask the secrets in a text. Do this before shortening it, since half of a secret would not be recognised."""
        return self.redactor.redact(valid_unicode(text))

    def _tool_step(self, request: TranscriptItem, result: TranscriptItem) -> SessionStep | None:
        call = request.call
        if call is None:
            return None
        offsets = (request.offset, result.offset)
        has_worked = result.outcome == transcript.OK
        skills = call.skills if has_worked else []
        if call.kind == events.SHELL_COMMAND:
            step = self._shell_step(call, result, offsets, skills)
            if step:
                return step
        elif call.kind == events.FILE_EDIT and call.paths and has_worked:
            return SessionStep("edit", self._redacted(call.paths[0]), offsets, change=_replacement(call))
        if skills:  # A shell line that gave no step above may still have loaded a skill, as `cat x/SKILL.md` does.
            return SessionStep("skill", self._redacted(skills[0]), offsets, skills=skills)
        return None

    def _shell_step(
        self, call: ToolCall, result: TranscriptItem, offsets: tuple[int, ...], skills: list[str]
    ) -> SessionStep | None:
        """Return the step for a shell line.

        Return None if the line runs project-memory itself, or if it only looks and `with_looks` is off.
        """
        line = self._redacted(call.command).strip()
        if len(line) > _LONGEST_COMMAND:  # A script may have changed anything, so it counts as an edit.
            return SessionStep("edit", "(a long script)", offsets, result.outcome)
        all_parts = parse(line)
        step = SessionStep("run", line, offsets, result.outcome, acting_parts=_acting_parts(all_parts), skills=skills)
        if any(shell_commands.runs_project_memory(part) for part in all_parts):
            return None
        if not step.acting_parts and not self.with_looks:
            return None
        step.commands = through_ssh(parse(line))  # Parsed again, because `_acting_parts` has altered `all_parts`.
        step.exited_with_zero = result.outcome == transcript.OK
        step.left_sandbox = call.leaves_sandbox
        if step.acting_parts:
            _settle_outcome(step, all_parts, result.text)
        else:
            step.kind = "look"
        self._read_output(step, result.text)
        return step

    def _read_output(self, step: SessionStep, output: str) -> None:
        step.tests_run = outputs.tests_run(output)
        step.has_output = bool(output.strip())
        has_failed = step.outcome == "failed"
        if has_failed:
            has_errors = True
        elif step.outcome == "rejected":  # The command never ran.
            has_errors = False
        else:
            has_errors = bool(errors.error_lines(output, has_failed=False))
        if not has_errors and not self.verbose:
            return
        output = self._redacted(output)
        step.orders = outputs.orders_in(output)
        step.output = outputs.last_line(output)
        if has_errors:
            step.error_lines = _errors_of_the_step(step, errors.error_lines(output, has_failed=has_failed))
            step.output_excerpt = outputs.ends_of(output)[:_LONGEST_EXCERPT]
        if step.error_lines:
            step.output = clip(step.error_lines[0].line, outputs.LONGEST_LINE)


def _errors_of_the_step(step: SessionStep, error_lines: list[ErrorLine]) -> list[ErrorLine]:
    """Keep the error lines that report a fault of the step itself.

    Other error lines can appear too. A command that worked may have logged harmless errors. A command that only looks,
    such as `cat`, may show a log or a source file that has errors in it.
    """
    if step.acting_parts and step.outcome == "ok":
        # Keep only the errors about the command's usage or its environment.
        return [error for error in error_lines if error.kind != errors.OTHER]
    if step.acting_parts or not step.exited_with_zero:
        return error_lines
    # The step only looked, and exited with zero. Keep only the errors that its own programs or the shell reported.
    programs = {command.program for command in step.commands}
    return [error for error in error_lines if error.named_program in programs or error.is_from_the_shell]


def _replacement(edit: ToolCall) -> Replacement | None:
    if edit.old_text is None or edit.new_text is None:
        return None
    return Replacement(hash(edit.old_text), hash(edit.new_text))


def _settle_outcome(step: SessionStep, all_parts: list[SimpleCommand], output: str) -> None:
    """Set the step's `outcome` and `succeeded_parts`.

    If the exit status says nothing about the main part, as in `pytest | tail`, the summary in the output decides.
    """
    covered = covered_by_status(all_parts, has_pipefail="pipefail" in step.text)
    main_part = step.main_part or step.acting_parts[-1]
    if step.outcome in ("ok", "failed") and main_part not in covered:
        runs_in_background = main_part.next_operator == "&"
        step.outcome = "unknown" if runs_in_background else outputs.verdict(output)
        covered = [main_part]  # The new outcome is about the main part alone.
    if step.outcome == "ok":
        step.succeeded_parts = [part for part in step.acting_parts if part in covered]


def covered_by_status(parts: list[SimpleCommand], *, has_pipefail: bool) -> list[SimpleCommand]:
    """Return the parts that must have worked if the line exited with zero.

    In `a; b && c` they are `b` and `c`, because only `&&` stands between each of them and the line's end. A part that
    follows `||` is left out, since it may not have run.
    """
    # The operators after which a part's failure fails the line. The last part's operator is "".
    passes_failure_on = ("&&", "", "|") if has_pipefail else ("&&", "")
    covered = []
    for position, part in enumerate(parts):
        is_fallback = position > 0 and parts[position - 1].next_operator == "||"
        if not is_fallback and all(later.next_operator in passes_failure_on for later in parts[position:]):
            covered.append(part)
    return covered


def _acting_parts(all_parts: list[SimpleCommand]) -> list[SimpleCommand]:
    """Return the parts that do more than look.

    A pipeline counts as one part: `cat a.sql | psql` gives only the `psql`. That part is altered in place: its `text`
    becomes "cat a.sql | psql", and its `words` likewise take in those of the earlier stages.
    """
    acting: list[SimpleCommand] = []
    pipeline: list[SimpleCommand] = []
    for part in all_parts:
        if not part.is_piped_into:
            pipeline = []
        pipeline.append(part)
        if shell_commands.effect_of(part) == "looks":
            continue
        part.text = " | ".join(stage.text for stage in pipeline)
        part.words = [word for stage in pipeline for word in stage.words]
        # `part` now stands for the whole pipeline so far, so it replaces the earlier stages in both lists.
        acting = [earlier for earlier in acting if earlier not in pipeline]
        acting.append(part)
        pipeline = [part]
    return acting


def line_of(parts: Iterable[SimpleCommand]) -> str:
    """Join parts into one line that stops at the first failure."""
    line = ""
    for part in parts:
        line += part.text.removesuffix("2>&1").strip()
        line += " & " if part.next_operator == "&" else " && "
    return line.removesuffix(" && ").strip()
