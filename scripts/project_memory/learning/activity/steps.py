"""Turns a transcript into redacted steps: what the person said, and what was run or edited, with its outcome."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from project_memory.hosts import events, transcript
from project_memory.hosts.events import ToolCall
from project_memory.hosts.prompts import skills_typed
from project_memory.hosts.transcript import TranscriptItem
from project_memory.learning.shell import commands, errors, outputs
from project_memory.learning.shell.errors import ErrorLine
from project_memory.learning.shell.parsing import SimpleCommand, parse, through_ssh
from project_memory.model.text import clip, valid_unicode
from project_memory.writing.redaction import Redactor

_LONGEST_COMMAND = 2000  # A longer one is a script, which is no use as advice.
_LONGEST_TURN = 20_000
_LONGEST_PRINTED = 3000
_MOST_WAITING = 50


class Replacement(NamedTuple):
    """Hashes of the text before and after an edit."""

    old: int
    new: int


@dataclass(eq=False)
class SessionStep:
    """`kind` is `say`, `run`, `look` (a command that changes nothing), `edit` or `skill`.

    `offsets` are where its lines start in the transcript.
    """

    kind: str
    text: str
    offsets: tuple[int, ...]
    outcome: str = "ok"
    output: str = ""  # One line of it.
    orders: list[str] = field(default_factory=list)  # Lines of the output that tell the reader what to do.
    tests: int = 0  # How many tests the output says were run.
    acting_parts: list[SimpleCommand] = field(
        default_factory=list
    )  # The line's commands, without those that only look.
    succeeded_parts: list[SimpleCommand] = field(default_factory=list)  # The parts that are known to have worked.
    change: Replacement | None = None
    skills: list[str] = field(default_factory=list)
    commands: list[SimpleCommand] = field(default_factory=list)  # All of the line's commands, on whichever machine.
    error_lines: list[ErrorLine] = field(default_factory=list)  # The errors that it printed, the most telling first.
    output_excerpt: str = ""  # The start and end of an output that has errors.
    has_output: bool = False
    exited_with_zero: bool = False  # What the exit status said, which a pipe may have made meaningless.
    left_sandbox: bool = False

    @property
    def main_part(self) -> SimpleCommand | None:
        """The part that a failure is put down to."""
        for part in reversed(self.acting_parts):
            if not commands.changes_shell_state(part) and not commands.is_housekeeping(part):
                return part
        return None

    @property
    def edits(self) -> bool:
        if self.outcome == "rejected":
            return False
        return self.kind == "edit" or any(commands.effect_of(part) == "edits" for part in self.acting_parts)

    @property
    def bypasses_a_check(self) -> bool:
        return any(commands.bypass_words(part) for part in self.acting_parts)

    def up_to(self, last: SimpleCommand) -> list[SimpleCommand]:
        return self.acting_parts[: self.acting_parts.index(last) + 1]


class StepReader:
    """Pairs calls with their results. With `verbose`, the output of a command that worked is read too.

    Commands that only look are left out, unless `with_looks` is given.
    """

    def __init__(self, redactor: Redactor, *, verbose: bool = False, with_looks: bool = False) -> None:
        self.with_looks = with_looks
        self.redactor = redactor
        self.verbose = verbose
        self.waiting: dict[str, TranscriptItem] = {}  # The calls that have no result yet, by id, oldest first.

    def read(self, items: Iterable[TranscriptItem]) -> Iterator[SessionStep]:
        for item in items:
            if item.kind == transcript.PERSON:
                text = self._redacted(item.text)[:_LONGEST_TURN]
                yield SessionStep("say", text, (item.offset,), skills=skills_typed(text))
            elif item.kind == transcript.CALL:
                self.waiting[item.id] = item
                if len(self.waiting) > _MOST_WAITING:
                    oldest = next(iter(self.waiting))
                    del self.waiting[oldest]
            elif item.kind == transcript.RESULT and item.id in self.waiting:
                step = self._tool_step(self.waiting.pop(item.id), item)
                if step:
                    yield step

    def _redacted(self, text: str) -> str:
        """Call this before shortening a text: half of a secret would not be recognised."""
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
        if skills:
            return SessionStep("skill", self._redacted(skills[0]), offsets, skills=skills)
        return None

    def _shell_step(
        self, call: ToolCall, result: TranscriptItem, offsets: tuple[int, ...], skills: list[str]
    ) -> SessionStep | None:
        """None for a line that is left out, or that runs this program."""
        line = self._redacted(call.command).strip()
        if len(line) > _LONGEST_COMMAND:
            return SessionStep("edit", "(a long script)", offsets, result.outcome)
        all_parts = parse(line)
        step = SessionStep("run", line, offsets, result.outcome, acting_parts=acting(all_parts), skills=skills)
        if any(commands.runs_project_memory(part) for part in all_parts) or not (step.acting_parts or self.with_looks):
            return None
        step.commands = through_ssh(parse(line))
        step.exited_with_zero = result.outcome == transcript.OK
        step.left_sandbox = call.leaves_sandbox
        if step.acting_parts:
            _settle_outcome(step, all_parts, result.text)
        else:
            step.kind = "look"
        self._read_output(step, result.text)
        return step

    def _read_output(self, step: SessionStep, output: str) -> None:
        step.tests = outputs.tests_run(output)
        step.has_output = bool(output.strip())
        has_failed = step.outcome == "failed"
        has_errors = has_failed or (step.outcome != "rejected" and bool(errors.complaints(output, has_failed=False)))
        if not has_errors and not self.verbose:
            return
        output = self._redacted(output)
        step.orders = outputs.orders_in(output)
        step.output = outputs.last_line(output)
        if has_errors:
            step.error_lines = _own_complaints(step, errors.complaints(output, has_failed=has_failed))
            step.output_excerpt = outputs.ends_of(output)[:_LONGEST_PRINTED]
        if step.error_lines:
            step.output = clip(step.error_lines[0].line, outputs.LONGEST_LINE)


def _own_complaints(step: SessionStep, found: list[ErrorLine]) -> list[ErrorLine]:
    """A command that worked may have logged errors. One that only looks may print those in a log or a source file."""
    if step.acting_parts and step.outcome == "ok":
        return [complaint for complaint in found if complaint.kind != errors.OTHER]
    if step.acting_parts or not step.exited_with_zero:
        return found
    programs = {command.program for command in step.commands}
    return [complaint for complaint in found if complaint.named_program in programs or complaint.is_from_the_shell]


def _replacement(edit: ToolCall) -> Replacement | None:
    if edit.old_text is None or edit.new_text is None:
        return None
    return Replacement(hash(edit.old_text), hash(edit.new_text))


def _settle_outcome(step: SessionStep, all_parts: list[SimpleCommand], output: str) -> None:
    """Set `outcome` and `proven`. Where the exit status says nothing about the main part, its output decides."""
    covered = covered_by_status(all_parts, has_pipefail="pipefail" in step.text)
    main = step.main_part or step.acting_parts[-1]
    if step.outcome in ("ok", "failed") and main not in covered:
        step.outcome = "unknown" if main.next_operator == "&" else outputs.verdict(output)
        covered = [main]
    if step.outcome == "ok":
        step.succeeded_parts = [part for part in step.acting_parts if part in covered]


def covered_by_status(parts: list[SimpleCommand], *, has_pipefail: bool) -> list[SimpleCommand]:
    """The parts that must have worked if the line did: those joined to its end by `&&`, and not after `||`."""
    passes_failure_on = ("&&", "", "|") if has_pipefail else ("&&", "")
    covered = []
    for position, part in enumerate(parts):
        is_fallback = position > 0 and parts[position - 1].next_operator == "||"
        if not is_fallback and all(later.next_operator in passes_failure_on for later in parts[position:]):
            covered.append(part)
    return covered


def acting(all_parts: list[SimpleCommand]) -> list[SimpleCommand]:
    """Drop the parts that only look. A part that is piped into is changed to stand for its whole pipeline."""
    kept: list[SimpleCommand] = []
    pipeline: list[SimpleCommand] = []
    for part in all_parts:
        if not part.is_piped_into:
            pipeline = []
        pipeline.append(part)
        if commands.effect_of(part) == "looks":
            continue
        part.text = " | ".join(stage.text for stage in pipeline)
        part.words = [word for stage in pipeline for word in stage.words]
        kept = [earlier for earlier in kept if earlier not in pipeline]
        kept.append(part)
        pipeline = [part]
    return kept


def line_of(parts: Iterable[SimpleCommand]) -> str:
    """Join parts into one line that stops at the first failure."""
    line = ""
    for part in parts:
        line += part.text.removesuffix("2>&1").strip()
        line += " & " if part.next_operator == "&" else " && "
    return line.removesuffix(" && ").strip()
