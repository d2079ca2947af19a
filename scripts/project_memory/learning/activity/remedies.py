"""Finds the smallest change between a command that failed and a form of it that worked, and puts it in words.

`remedy_for` chooses among the rules below. Each rule recognises one kind of change, and returns None if it does not
apply. Throughout, `failed` and `worked` are the two commands, and `step` is the step that holds `worked`.

In the command `CI=1 npx pnpm run build --fast`, the `prefix_words` are `CI=1 npx`, and `argv` is the rest. The `goal`
is `pnpm run build`, and the `arguments` are `--fast`. A "target" is an argument that is no flag. A command's effect is
"looks" if it only reads, and "acts" if it does real work. A failure `was_refused_outright` if the program was missing
or its usage was wrong.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from project_memory.learning.activity import differences
from project_memory.learning.activity.failures import Failure, mentioned_part
from project_memory.learning.activity.steps import SessionStep
from project_memory.learning.shell import commands, errors
from project_memory.learning.shell.parsing import SimpleCommand
from project_memory.learning.shell.syntax import is_assignment
from project_memory.learning.shell.wording import is_one_off, line_from

SANDBOX = "outside sandbox"  # The topic of the remedy that runs the same command outside the host's sandbox.
_MOST_ADDED_WORDS = 6
_MOST_REMOVED_WORDS = 2
_LONGEST_WORD = 200
_USUAL_PATH = r"\$\{?PATH\}?|(/usr(/local)?)?/s?bin"  # What any PATH has: `$PATH`, /bin, /usr/local/sbin and the like.
_PLAIN_WORD = r"[a-z]{3,}"


@dataclass
class Remedy:
    """A change that made a command work.

    `fails` and `needs` are words by which the failing form is recognised later: a command has that form if it has all
    the words of `fails`, and lacks some word of `needs`. If `fails` is empty, there is no form to recognise.
    """

    advice: str  # It ends the lesson's sentence "When X says Y, ...".
    topic: str  # A few words for the lesson's key, such as "not on path".
    fails: list[str]
    needs: list[str] = field(default_factory=list)
    scope: str = ""  # The commands that it applies to. By default, those with the failed command's goal.
    subject: str = ""  # The X of the lesson's sentence. By default, the scope.
    is_for_any_error: bool = False  # The command's errors differ each time, so the lesson quotes none.
    # The fix may be chance, or obvious from the error. It then counts only once a second session has found it too.
    is_tentative: bool = False


def remedy_for(failure: Failure, step: SessionStep, worked: SimpleCommand) -> Remedy | None:
    """Return the change that made `worked` succeed. Return None if `worked` does another job, or teaches nothing."""
    failed = failure.command
    if worked.host != failed.host:  # They ran on different machines.
        return None
    if failure.error.is_missing_program and failure.was_refused_outright:
        return _found_program(failure, step, worked) or _other_program(failure, step, worked)
    if worked.family != failed.family:  # Equivalent commands, such as `yarn build` and `npm run build`, share a family.
        return _wrapper_changed(failure, worked) or _other_program(failure, step, worked)
    if step.left_sandbox and not failure.step.left_sandbox:
        return Remedy("ask to run it outside the sandbox", topic=SANDBOX, fails=failed.goal.split())
    if failure.error.kind == errors.USAGE and (remedy := _corrected_usage(failure, worked)):
        return remedy
    if failure.was_read_only and failure.error.kind == errors.OTHER:  # Such as `cat` of a missing file.
        return None
    return _other_address(failure, worked) or _same_job_differently(failure, step, worked)


def _found_program(failure: Failure, step: SessionStep, worked: SimpleCommand) -> Remedy | None:
    """Recognise that a missing program was left out, or started in another way.

    The remedy applies to every use of that program, whatever the subcommand.
    """
    missing = failure.error.named_program
    failed = failure.command
    if remedy := _missing_wrapper_dropped(missing, failed, worked):
        return remedy
    invocation = _invocation_of(missing, failed, worked)
    if not invocation:
        return None
    state_changes = differences.new_shell_state(failure, step, worked)
    added = [word for word in invocation if word not in failed.words]
    only_looks_for_it = commands.effect_of(worked) == "looks" and worked.program != failed.program  # As `which` does.
    if only_looks_for_it or not (added or state_changes):
        return None
    needs = _words_of(state_changes) + added
    if remedy := put_on_path(missing, needs):
        return remedy
    line = _line_after(state_changes, line_from(_without_old_variables(invocation, added)))
    return Remedy(f"run it as `{line}`", topic="not on path", fails=[missing], needs=needs, scope=missing)


def _missing_wrapper_dropped(missing: str, failed: SimpleCommand, worked: SimpleCommand) -> Remedy | None:
    """Recognise that the missing program was a wrapper, such as `timeout`, which was left out or replaced."""
    if missing not in failed.prefix_words or any(word.endswith(missing) for word in worked.prefix_words):
        return None
    if worked.family == failed.family:
        example = [*worked.prefix_words, *worked.argv[:1], *worked.subcommand]
        advice = f"do without it, as in `{line_from(example)}`"
    elif wrapper := differences.wrapper_around(inner=failed, outer=worked):
        advice = f"use `{wrapper[0]}` in its place"
    else:
        return None
    return Remedy(advice, topic="not installed", fails=[missing], scope=missing)


def _invocation_of(missing: str, failed: SimpleCommand, worked: SimpleCommand) -> list[str]:
    """Return the words with which `worked` starts the missing program, such as `uv run pytest`, or else []."""
    base_names = [word.rpartition("/")[2] for word in worked.words]
    has_same_last_argument = worked.arguments[-1:] == failed.arguments[-1:]
    if missing in base_names and (worked.program == failed.program or has_same_last_argument):
        return worked.words[: base_names.index(missing) + 1]
    if missing == "-".join(worked.argv[:2]):  # It has become a subcommand, as `docker-compose` has.
        return [*worked.prefix_words, *worked.argv[:2]]
    if worked.program == failed.program and worked.argv:  # It has another name, such as `python3` for `python`.
        return [*worked.prefix_words, worked.argv[0]]
    return []


def put_on_path(missing: str, words: list[str]) -> Remedy | None:
    """Recognise a `PATH=...` among the words that adds a folder, in which the program `missing` was then found."""
    for word in words:
        if not word.startswith("PATH="):
            continue
        folders = word.removeprefix("PATH=").split(":")
        added = [folder for folder in folders if not re.fullmatch(_USUAL_PATH, folder)]
        if added:
            # Prefer a folder that is named after the program, such as /usr/local/go/bin for `go`.
            named_after_program = [folder for folder in added if missing in folder.split("/")]
            advice = f"put `{':'.join(named_after_program or added)}` on PATH"
            return Remedy(advice, topic="not on path", fails=[missing], needs=[word], scope=missing)
    return None


def _wrapper_changed(failure: Failure, worked: SimpleCommand) -> Remedy | None:
    """Recognise that a wrapper which `parsing` does not know, such as `nix develop -c`, was removed or added."""
    failed = failure.command
    if wrapper := differences.wrapper_around(inner=worked, outer=failed):
        inner = worked.goal.split()[0]
        if failure.error.kind == errors.USAGE or failure.error_mentions(inner):
            form = [*wrapper, inner]
            advice = f"run `{inner}` directly, not as `{line_from(form)}`"
            return Remedy(advice, topic=f"without {wrapper[0]}", fails=form, scope=line_from(form))
    wrapper = differences.wrapper_around(inner=failed, outer=worked)
    if wrapper and not failure.was_read_only and commands.effect_of(worked) != "looks":
        advice = f"run it as `{line_from([*wrapper, failed.argv[0], *failed.subcommand])}`"
        return Remedy(advice, topic=f"through {worked.program}", fails=failed.goal.split(), needs=wrapper)
    return None


def _other_program(failure: Failure, step: SessionStep, worked: SimpleCommand) -> Remedy | None:
    """Recognise that another program or subcommand did the same job."""
    failed = failure.command
    if not failure.was_refused_outright:
        # The failed command did run. Only another subcommand of the same program can then replace it, and both must do
        # real work. A check, such as a test run, is never replaced.
        if worked.program != failed.program or commands.effect_of(worked) != "acts":
            return None
        if failure.was_read_only or commands.is_check(failed):
            return None
    if any(command.goal == failed.goal for command in step.commands):
        return None  # The line still runs what failed, so nothing has replaced it.
    is_read_only = commands.effect_of(worked) == "looks"
    if is_read_only != failure.was_read_only or not _does_the_same_job(failure, step, worked):
        return None
    if failure.was_refused_outright:
        failed_options = [flag for flag in differences.flags_of(failed) if failure.error_mentions(flag)]
    else:
        failed_options = differences.options_of(failed)
    fails = [*failed.goal.split(), *failed_options]
    instead = [*worked.goal.split(), *differences.options_of(worked)]
    return Remedy(
        f"use `{line_from(instead)}` in place of `{line_from(fails)}`",
        topic=f"use {worked.goal.removeprefix(failed.program)}",  # If the program is the same, only the subcommand.
        fails=fails,
        is_tentative=not failure.was_refused_outright,
    )


def _does_the_same_job(failure: Failure, step: SessionStep, worked: SimpleCommand) -> bool:
    """Whether `worked` does what the failed command was meant to do.

    If a subcommand was refused, the goal of `worked` must have one of that subcommand's words. Otherwise, if the failed
    command read from a pipe, `worked` must read from the same source. Failing both, `worked` must have been given the
    failed command's last target.
    """
    failed = failure.command
    if worked.program == failed.program and failure.was_refused_outright and failed.subcommand:
        subcommand = failed.subcommand[-1]
        if failure.error_mentions(subcommand):
            return any(word in worked.goal for word in re.findall(_PLAIN_WORD, subcommand))
    if failed.is_piped_into:
        failed_input = differences.piped_from(failure.step, failed)
        return worked.is_piped_into and differences.piped_from(step, worked).words == failed_input.words
    failed_targets = differences.targets_of(failed)
    return bool(failed_targets) and failed_targets[-1] in differences.targets_of(worked)


def _corrected_usage(failure: Failure, worked: SimpleCommand) -> Remedy | None:
    """Recognise that the word which caused a usage error was dropped or quoted. Other differences are ignored."""
    if failure.error.is_from_the_shell:
        return _quoted_pattern(failure, worked)
    return _refused_flag_dropped(failure, worked) or _refused_target_dropped(failure, worked)


def _refused_flag_dropped(failure: Failure, worked: SimpleCommand) -> Remedy | None:
    failed = failure.command
    dropped = [flag for flag in differences.flags_of(failed) if flag not in worked.arguments]
    refused = [flag for flag in dropped if failure.error_mentions(flag)]
    if not refused:
        return None
    goal = failed.goal.split()
    if failed.subcommand and failed.argv.index(refused[0]) < differences.position_of_subcommand(failed):
        goal = [failed.program]  # The flag came before the subcommand, so it fails with every subcommand.
    fails = [*goal, *refused]
    new_flags = [flag for flag in differences.flags_of(worked) if flag not in failed.arguments]
    if new_flags:
        advice = f"use `{line_from([*goal, *new_flags])}` in place of `{line_from(fails)}`"
    else:
        advice = f"leave that out: `{line_from(fails)}` does not work here"
    return Remedy(advice, topic=f"without {refused[0]}", fails=fails, scope=" ".join(goal))


def _refused_target_dropped(failure: Failure, worked: SimpleCommand) -> Remedy | None:
    failed = failure.command
    dropped = [word for word in differences.targets_of(failed) if word not in worked.arguments]
    added = [word for word in differences.targets_of(worked) if word not in failed.arguments]
    mentions = [mentioned_part(word, failure.step.output_excerpt) for word in dropped]
    refused_targets = [mention for mention in mentions if mention]
    if refused_targets:
        refused = refused_targets[0]
        fails = [*failed.goal.split(), refused]
        if not added or refused.endswith("/"):  # Nothing took its place, or a whole folder was refused.
            return Remedy(f"leave out `{refused}`", topic=f"without {refused}", fails=fails)
        is_one_for_one = len(refused_targets) == len(added) == 1
        is_a_path = "/" in refused
        if is_one_for_one and not is_a_path:
            return Remedy(f"use `{added[0]}` in place of `{refused}`", topic=f"use {added[0]}", fails=fails)
    elif dropped and not added:  # The error names none of the dropped targets, so take it that there were too many.
        count = len(differences.targets_of(worked))
        advice = f"give `{failed.goal}` no more than {count} {'argument' if count == 1 else 'arguments'}"
        return Remedy(advice, topic="fewer arguments", fails=[])
    return None


def _quoted_pattern(failure: Failure, worked: SimpleCommand) -> Remedy | None:
    """Recognise that quotes stopped the shell from taking an argument for a pattern of file names."""
    shell = failure.error.named_program
    if not shell.isalpha():  # zsh may call itself `(eval)`.
        shell = "zsh"
    for word in failure.command.arguments:
        wildcards = [wildcard for wildcard in "?*[" if wildcard in word]
        if not wildcards or word not in failure.error.line:
            continue
        wildcard = wildcards[0]
        quoted_word_with_wildcard = rf"(['\"])[^'\"\s]*{re.escape(wildcard)}[^'\"\s]*\1"
        if word in worked.arguments and re.search(quoted_word_with_wildcard, worked.text):
            advice = f"put quotes around an argument that holds `{wildcard}`"
            return Remedy(advice, topic="needs quotes", fails=[], subject=shell)
    return None


def _other_address(failure: Failure, worked: SimpleCommand) -> Remedy | None:
    """Recognise that a remote which could not be reached by its name, such as `origin`, was reached by a URL."""
    failed = failure.command
    urls = [word for word in worked.arguments if re.match(r"\w+://", word) and word not in failed.arguments]
    dropped = [word for word in differences.targets_of(failed) if word not in worked.arguments]
    if failure.error.kind != errors.ENVIRONMENT or not urls or not dropped:
        return None
    remote, url = dropped[0], urls[0]
    if "://" in remote:  # The failed command had a URL too, and not a name.
        return None
    before_url = worked.arguments[: worked.arguments.index(url)]
    kept_arguments = [word for word in before_url if word in failed.arguments]
    line = line_from([*failed.goal.split(), *kept_arguments, url])
    scheme = url.partition(":")[0]
    return Remedy(f"use `{line}` in place of `{remote}`", topic=f"over {scheme}", fails=[*failed.goal.split(), remote])


def _same_job_differently(failure: Failure, step: SessionStep, worked: SimpleCommand) -> Remedy | None:
    """Recognise that the same job worked with a new variable, wrapper, folder, input, option or equivalent program.

    In `cd web && yes | CI=1 pnpm build --fast`, `state_changes` is the `cd`, `input_pipe` is `yes | `, `invocation`
    is `CI=1 pnpm`, and `options` is `--fast`.
    """
    failed = failure.command
    state_changes = differences.new_shell_state(failure, step, worked)
    input_pipe = differences.new_input_pipe(failure, step, worked)
    essential_words = commands.essential_words(worked)  # These leave out words such as `time`, which fix nothing.
    invocation = [word for word in [*worked.prefix_words, worked.argv[0]] if word in essential_words]
    new_in_invocation = _without_unrelated_variables(failure, [word for word in invocation if word not in failed.words])
    set_up_words = _words_of(state_changes) + new_in_invocation
    if failure.error.is_missing_program and (remedy := put_on_path(failure.error.named_program, set_up_words)):
        return remedy

    # New options are no part of the fix if the new set-up explains it and `worked` covers all the targets of `failed`.
    is_fixed_by_set_up = bool(set_up_words) and failure.error.kind == errors.ENVIRONMENT
    if is_fixed_by_set_up and differences.does_at_least_as_much(worked, failed):
        options = []
    elif is_other_job(failure, worked):
        return None
    else:
        options = differences.added_options(failed, worked)
    if not (set_up_words or input_pipe or options):
        return _without_options(failure, worked)
    if options and not _are_options_a_fix(failure, worked, options):
        return None

    advised_words = _without_old_variables(invocation, new_in_invocation)
    program_path = worked.argv[0]
    if program_path not in new_in_invocation and program_path.count("/") > 1:
        advised_words[-1] = worked.program  # A long path that both commands used is no part of the fix.
    # Set-up that an interpreter needs, such as PYTHONPATH=src for `python`, applies whichever script it runs.
    is_for_any_script = is_fixed_by_set_up and failed.is_interpreted and not options
    if not is_for_any_script:
        advised_words += differences.subcommand_as_written(worked)
    line = _line_after(state_changes, input_pipe + line_from([*advised_words, *options]))

    needs = set_up_words + options
    scope = failed.program if is_for_any_script else failed.goal
    # Two fixes are tentative: a mere change of folder, and options that the failed command's output itself suggested.
    is_only_a_cd = len(state_changes) == 1 and state_changes[0].program == "cd" and needs == state_changes[0].words
    are_options_in_error = bool(options) and all(word in failure.step.output_excerpt for word in options)
    return Remedy(
        f"run it as `{line}`",
        topic=f"needs {_name_of_need(needs, input_pipe)}",
        fails=scope.split(),
        needs=needs,
        scope=scope,
        is_tentative=is_only_a_cd or (are_options_in_error and not set_up_words),
    )


def _name_of_need(needs: list[str], input_pipe: str) -> str:
    """Return the word that best names what a command needs: `CI` for `export CI=1`."""
    specific_words = [word for word in needs if word not in ("export", "env", "cd", "source", "--")]
    need = specific_words[0] if specific_words else input_pipe
    return need.partition("=")[0]


def _are_options_a_fix(failure: Failure, worked: SimpleCommand, options: list[str]) -> bool:
    """Whether the new options mend the failed command, and do not make a different command of it.

    Any of these makes it a different command:
    - There are many new options, or one of them has a one-off value.
    - A flag was dropped as well, although the error was not about usage or the environment.
    """
    if len(options) > _MOST_ADDED_WORDS or any(_is_one_off_value(word) for word in options):
        return False
    kept_flag_names = {flag.partition("=")[0] for flag in differences.flags_of(worked)}
    # With the two commands swapped, the "added" flags are those that were removed.
    removed_flags = differences.added_flags(before=worked, after=failure.command)
    # A flag that only got another value, as from `--jobs=8` to `--jobs=1`, is not lost.
    has_lost_a_flag = any(flag.partition("=")[0] not in kept_flag_names for flag in removed_flags)
    return not (has_lost_a_flag and failure.error.kind == errors.OTHER)


def is_other_job(failure: Failure, worked: SimpleCommand) -> bool:
    """Whether `worked` ran other or fewer tests than the failed command, or left out one of its targets."""
    failed = failure.command
    return commands.is_narrower(worked, failed) or commands.is_other_job(worked, failed, failure.error.line)


def _without_unrelated_variables(failure: Failure, words: list[str]) -> list[str]:
    """Drop the `NAME=value` words that are unrelated to the error, provided that at least one is related.

    A variable is related if its name shares a word with the error, as DATABASE_URL does with "no database".
    """
    error_words = set(re.findall(_PLAIN_WORD, failure.error.message.lower()))
    related = []
    for word in words:
        name = word.partition("=")[0]
        if is_assignment(word) and error_words.intersection(name.lower().split("_")):
            related.append(word)
    if not related:
        return words
    return [word for word in words if word in related or not is_assignment(word)]


def _without_options(failure: Failure, worked: SimpleCommand) -> Remedy | None:
    """Recognise that the command worked once an option was left out."""
    failed = failure.command
    # With the two commands swapped, the "added" options are those that were removed.
    removed = differences.added_options(before=worked, after=failed)
    if not removed or len(removed) > _MOST_REMOVED_WORDS or any(_is_one_off_value(word) for word in removed):
        return None
    advice = f"leave out `{line_from(removed)}`"
    return Remedy(advice, topic=f"without {removed[0]}", fails=[*failed.goal.split(), *removed])


def _without_old_variables(words: list[str], new_words: list[str]) -> list[str]:
    """Drop the `NAME=value` words that are not among `new_words`, since they are no part of the fix."""
    return [word for word in words if word in new_words or not is_assignment(word)]


def _words_of(parts: list[SimpleCommand]) -> list[str]:
    return [word for part in parts for word in part.words]


def _line_after(state_changes: list[SimpleCommand], command_text: str) -> str:
    """Return a shell line that makes the changes and then runs the command, such as `cd web && npm test`."""
    return " && ".join([*(change.text for change in state_changes), command_text])


def _is_one_off_value(word: str) -> bool:
    """Whether the word is unlikely to be used again: a temporary path, a generated name, or free text."""
    return is_one_off(word) or " " in word or len(word) > _LONGEST_WORD
