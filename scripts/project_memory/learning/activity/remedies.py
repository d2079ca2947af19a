"""Finds the smallest change between a command that failed and a form of it that worked, and puts it in words."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from project_memory.learning.activity import differences
from project_memory.learning.activity.failures import Failure, named_part
from project_memory.learning.activity.steps import SessionStep
from project_memory.learning.shell import commands, errors
from project_memory.learning.shell.parsing import SimpleCommand
from project_memory.learning.shell.syntax import is_assignment
from project_memory.learning.shell.wording import is_one_off, line_from

SANDBOX = "outside sandbox"
_MOST_CHANGED_WORDS = 6
_LONGEST_WORD = 200
_USUAL_PATH = r"\$\{?PATH\}?|(/usr(/local)?)?/s?bin"


@dataclass
class Remedy:
    """`advice` ends the sentence "When X says Y, ...", and `topic` is a few words of it for a key.

    A command has the failing form if it has the words of `fails`, and not all the words of `needs`.
    """

    advice: str
    topic: str
    fails: list[str]
    needs: list[str] = field(default_factory=list)
    scope: str = ""  # The commands that it is for, if not just those with the failed command's goal.
    subject: str = ""  # What the lesson says has complained, if not its scope.
    is_for_any_error: bool = False  # The check's errors differ each time, so the lesson quotes none.
    is_tentative: bool = False  # It may be chance, or plain from the error, so it waits for a second session.


def remedy_for(failure: Failure, step: SessionStep, worked: SimpleCommand) -> Remedy | None:
    """None if the two do different jobs, or differ in nothing that lasts. `worked` is a command of `step`."""
    failed = failure.command
    if worked.host != failed.host:
        return None
    if failure.error.is_missing_program and failure.was_refused_outright:
        return _found_program(failure, step, worked) or _other_program(failure, step, worked)
    if worked.family != failed.family:
        return _rewrapped(failure, worked) or _other_program(failure, step, worked)
    if step.left_sandbox and not failure.step.left_sandbox:
        return Remedy("ask to run it outside the sandbox", SANDBOX, failed.goal.split())
    if failure.error.kind == errors.USAGE and (remedy := _usage_put_right(failure, worked)):
        return remedy
    if failure.was_read_only and failure.error.kind == errors.OTHER:
        return None
    return _other_address(failure, worked) or _same_job_differently(failure, step, worked)


def _found_program(failure: Failure, step: SessionStep, worked: SimpleCommand) -> Remedy | None:
    """Only how the program is reached matters, and the lesson is for all of its commands."""
    missing = failure.error.named_program
    failed = failure.command
    is_wrapper_dropped = missing in failed.prefix_words and not any(
        word.endswith(missing) for word in worked.prefix_words
    )
    if is_wrapper_dropped and worked.family == failed.family:
        start = [*worked.prefix_words, *worked.argv[:1], *worked.subcommand]
        return Remedy(f"do without it, as in `{line_from(start)}`", "not installed", [missing], scope=missing)
    if is_wrapper_dropped and (wrapper := differences.words_before(failed, worked)):
        return Remedy(f"use `{wrapper[0]}` in its place", "not installed", [missing], scope=missing)
    names = [word.rpartition("/")[2] for word in worked.words]
    if missing in names and (worked.program == failed.program or worked.arguments[-1:] == failed.arguments[-1:]):
        start = worked.words[: names.index(missing) + 1]
    elif missing == "-".join(worked.argv[:2]):  # It has become a subcommand, as `docker-compose` has.
        start = [*worked.prefix_words, *worked.argv[:2]]
    elif worked.program == failed.program and worked.argv:  # Another name for it, as `python3` is.
        start = [*worked.prefix_words, worked.argv[0]]
    else:
        return None
    state = differences.new_shell_state(failure, step, worked)
    added = [word for word in start if word not in failed.words]
    only_looks_for_it = commands.effect_of(worked) == "looks" and worked.program != failed.program
    if only_looks_for_it or not (added or state):
        return None
    needs = [word for command in state for word in command.words] + added
    if remedy := put_on_path(missing, needs):
        return remedy
    start = [word for word in start if word in added or not is_assignment(word)]
    line = " && ".join([*(command.text for command in state), line_from(start)])
    return Remedy(f"run it as `{line}`", "not on path", [missing], needs, scope=missing)


def put_on_path(missing: str, words: list[str]) -> Remedy | None:
    for word in words:
        if word.startswith("PATH="):
            folders = [part for part in word.removeprefix("PATH=").split(":") if not re.fullmatch(_USUAL_PATH, part)]
            own = [folder for folder in folders if missing in folder.split("/")]
            if folders:
                advice = f"put `{':'.join(own or folders)}` on PATH"
                return Remedy(advice, "not on path", [missing], [word], scope=missing)
    return None


def _rewrapped(failure: Failure, worked: SimpleCommand) -> Remedy | None:
    """One command is the other with a wrapper that is not known as one."""
    failed = failure.command
    if wrapper := differences.words_before(worked, failed):
        inner = worked.goal.split()[0]
        if failure.error.kind == errors.USAGE or failure.names(inner):
            form = [*wrapper, inner]
            advice = f"run `{inner}` directly, not as `{line_from(form)}`"
            return Remedy(advice, f"without {wrapper[0]}", form, scope=line_from(form))
    wrapper = differences.words_before(failed, worked)
    if wrapper and not failure.was_read_only and commands.effect_of(worked) != "looks":
        advice = f"run it as `{line_from([*wrapper, failed.argv[0], *failed.subcommand])}`"
        return Remedy(advice, f"through {worked.program}", failed.goal.split(), wrapper)
    return None


def _other_program(failure: Failure, step: SessionStep, worked: SimpleCommand) -> Remedy | None:
    """Another program or subcommand was given the very same target or input."""
    failed = failure.command
    is_same_tool = worked.program == failed.program
    is_other_kind_of_work = failure.was_read_only or commands.is_check(failed) or commands.effect_of(worked) != "acts"
    if not failure.was_refused_outright and (not is_same_tool or is_other_kind_of_work):
        return None
    if any(command.goal == failed.goal for command in step.commands):
        return None
    if (commands.effect_of(worked) == "looks") != failure.was_read_only:
        return None
    if is_same_tool and failure.was_refused_outright and failed.subcommand and failure.names(failed.subcommand[-1]):
        is_same_job = _share_a_word(failed.subcommand[-1], worked.goal)
    elif failed.is_piped_into:
        is_same_job = (
            worked.is_piped_into
            and differences.source_of(failure.step, failed).words == differences.source_of(step, worked).words
        )
    else:
        is_same_job = any(target in differences.targets_of(worked) for target in differences.targets_of(failed)[-1:])
    if not is_same_job:
        return None
    fails = [*failed.goal.split(), *differences.options_of(failed)]
    if failure.was_refused_outright:
        fails = [*failed.goal.split(), *(flag for flag in differences.flags_of(failed) if failure.names(flag))]
    instead = [*worked.goal.split(), *differences.options_of(worked)]
    advice = f"use `{line_from(instead)}` in place of `{line_from(fails)}`"
    return Remedy(
        advice, f"use {worked.goal.removeprefix(failed.program)}", fails, is_tentative=not failure.was_refused_outright
    )


def _share_a_word(one: str, other: str) -> bool:
    return any(word in other for word in re.findall(r"[a-z]{3,}", one))


def _usage_put_right(failure: Failure, worked: SimpleCommand) -> Remedy | None:
    """What the error objects to is gone. Nothing else that differs matters."""
    failed = failure.command
    goal = failed.goal.split()
    if failure.error.is_from_the_shell:
        return _quoted_pattern(failure, worked)
    if refused := [
        flag for flag in differences.flags_of(failed) if failure.names(flag) and flag not in worked.arguments
    ]:
        instead = [flag for flag in differences.flags_of(worked) if flag not in failed.arguments]
        if failed.subcommand and failed.argv.index(refused[0]) < differences.position_of_subcommand(failed):
            goal = [failed.program]  # The flag is the program's own.
        form = line_from([*goal, *refused])
        advice = f"use `{line_from([*goal, *instead])}` in place of `{form}`"
        if not instead:
            advice = f"leave that out: `{form}` does not work here"
        return Remedy(advice, f"without {refused[0]}", [*goal, *refused], scope=" ".join(goal))
    dropped = [word for word in differences.targets_of(failed) if word not in worked.arguments]
    named = [part for word in dropped if (part := named_part(word, failure.step.output_excerpt))]
    added = [word for word in differences.targets_of(worked) if word not in failed.arguments]
    if named and (not added or named[0].endswith("/")):
        return Remedy(f"leave out `{named[0]}`", f"without {named[0]}", [*goal, named[0]])
    if len(named) == len(added) == 1 and "/" not in named[0]:
        return Remedy(f"use `{added[0]}` in place of `{named[0]}`", f"use {added[0]}", [*goal, named[0]])
    if dropped and not added and not named:
        count = len(differences.targets_of(worked))
        advice = f"give `{failed.goal}` no more than {count} {'argument' if count == 1 else 'arguments'}"
        return Remedy(advice, "fewer arguments", [])
    return None


def _quoted_pattern(failure: Failure, worked: SimpleCommand) -> Remedy | None:
    """The shell took an argument for a pattern of file names, and did not once it was in quotes."""
    shell = (
        failure.error.named_program if failure.error.named_program.isalpha() else "zsh"
    )  # It calls itself `(eval)` too.
    for word in failure.command.arguments:
        signs = [sign for sign in "?*[" if sign in word]
        if signs and word in failure.error.line:
            is_quoted = re.search(rf"(['\"])[^'\"\s]*{re.escape(signs[0])}[^'\"\s]*\1", worked.text)
            if is_quoted and word in worked.arguments:
                return Remedy(
                    f"put quotes around an argument that holds `{signs[0]}`", "needs quotes", [], subject=shell
                )
    return None


def _other_address(failure: Failure, worked: SimpleCommand) -> Remedy | None:
    """A remote that could not be reached by its name was reached by a URL."""
    failed = failure.command
    urls = [word for word in worked.arguments if re.match(r"\w+://", word) and word not in failed.arguments]
    names = [word for word in differences.targets_of(failed) if word not in worked.arguments]
    if failure.error.kind != errors.ENVIRONMENT or not urls or not names or "://" in names[0]:
        return None
    before_url = worked.arguments[: worked.arguments.index(urls[0])]
    line = line_from([*failed.goal.split(), *(word for word in before_url if word in failed.arguments), urls[0]])
    scheme = urls[0].partition(":")[0]
    return Remedy(f"use `{line}` in place of `{names[0]}`", f"over {scheme}", [*failed.goal.split(), names[0]])


def _same_job_differently(failure: Failure, step: SessionStep, worked: SimpleCommand) -> Remedy | None:
    """A variable, a wrapper, a flag or a stand-in for the program, with the same targets."""
    failed = failure.command
    state = differences.new_shell_state(failure, step, worked)
    feed = differences.new_feed(failure, step, worked)
    start = [word for word in [*worked.prefix_words, worked.argv[0]] if word in commands.essential_words(worked)]
    new_start = _without_unrelated_variables(failure, [word for word in start if word not in failed.words])
    settings = [word for command in state for word in command.words] + new_start
    if failure.error.is_missing_program and (remedy := put_on_path(failure.error.named_program, settings)):
        return remedy
    is_started_differently = bool(settings) and failure.error.kind == errors.ENVIRONMENT
    options: list[str] = []
    if not (is_started_differently and differences.covers(worked, failed)):
        if is_other_job(failure, worked):
            return None
        options = differences.added_options(failed, worked)
    if not (settings or feed or options):
        return _without_options(failure, worked)
    if options and not _are_a_fix(failure, worked, options):
        return None
    kept_start = [word for word in start if word in new_start or not is_assignment(word)]
    if worked.argv[0] not in new_start and worked.argv[0].count("/") > 1:
        kept_start[-1] = worked.program
    is_for_any_script = is_started_differently and failed.is_interpreted and not options
    job = [] if is_for_any_script else differences.subcommand_as_written(worked)
    line = " && ".join([*(command.text for command in state), feed + line_from([*kept_start, *job, *options])])
    needs = settings + options
    subject = next((word for word in needs if word not in ("export", "env", "cd", "source", "--")), feed)
    scope = failed.program if is_for_any_script else failed.goal
    remedy = Remedy(f"run it as `{line}`", f"needs {subject.partition('=')[0]}", scope.split(), needs, scope=scope)
    is_only_a_folder = len(state) == 1 and state[0].program == "cd" and needs == state[0].words
    is_told = bool(options) and not settings and all(word in failure.step.output_excerpt for word in options)
    remedy.is_tentative = is_only_a_folder or is_told
    return remedy


def _are_a_fix(failure: Failure, worked: SimpleCommand, options: list[str]) -> bool:
    """Many new options make another command of it, and so do new ones in place of old ones that nothing objected to."""
    if len(options) > _MOST_CHANGED_WORDS or any(_is_one_off_value(word) for word in options):
        return False
    names = [flag.partition("=")[0] for flag in differences.flags_of(worked)]
    has_lost_a_flag = any(
        flag.partition("=")[0] not in names for flag in differences.added_flags(worked, failure.command)
    )
    return not (has_lost_a_flag and failure.error.kind == errors.OTHER)


def is_other_job(failure: Failure, worked: SimpleCommand) -> bool:
    failed = failure.command
    return commands.is_narrower(worked, failed) or commands.is_other_job(worked, failed, failure.error.line)


def _without_unrelated_variables(failure: Failure, words: list[str]) -> list[str]:
    """Of several new variables, keep those whose names share a word with the error, if any does."""
    said = set(re.findall(r"[a-z]{3,}", failure.error.message.lower()))
    variables = [word for word in words if is_assignment(word)]
    related = [word for word in variables if said.intersection(word.partition("=")[0].lower().split("_"))]
    return [word for word in words if word in related or word not in variables] if related else words


def _without_options(failure: Failure, worked: SimpleCommand) -> Remedy | None:
    failed = failure.command
    removed = differences.added_options(worked, failed)
    if not removed or len(removed) > 2 or any(_is_one_off_value(word) for word in removed):
        return None
    return Remedy(f"leave out `{line_from(removed)}`", f"without {removed[0]}", [*failed.goal.split(), *removed])


def _is_one_off_value(word: str) -> bool:
    return is_one_off(word) or " " in word or len(word) > _LONGEST_WORD
