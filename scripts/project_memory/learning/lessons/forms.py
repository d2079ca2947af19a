"""Tells whether a shell line has the form that a lesson saw fail, or the change that made it work."""

from __future__ import annotations

from project_memory.learning.shell.parsing import SimpleCommand, parse, through_ssh
from project_memory.learning.shell.wording import generalised


def has_failing_form(line: str, fails: str, needs: str = "", host: str = "") -> bool:
    """Whether a shell line has the form that a lesson saw fail, and lacks the change that the lesson advises.

    The last three arguments are the lesson's attributes. `fails` is the failing form, such as "npm test". `needs` has
    the words of the change, such as "CI=1". `host` is the machine, or "" for this one.
    """
    failing_commands = parse(fails)
    if not failing_commands:
        return False
    failing_words = failing_commands[0].words
    commands = through_ssh(parse(line))  # An `ssh` is replaced by the commands that it runs on the other machine.
    if needs and has_needed_words(commands, needs):
        return False
    return any(command.host == host and _has_form(command, failing_words) for command in commands)


def has_needed_words(commands: list[SimpleCommand], needs: str) -> bool:
    """Whether the commands hold every word of a lesson's `needs`. A variable counts whatever its value."""
    present = {_comparable(word) for command in commands for word in command.words}
    wanted = {_comparable(word) for command in parse(needs) for word in command.words}
    return bool(wanted) and wanted <= present


def _comparable(word: str) -> str:
    """Return the word as it is compared.

    A variable loses its value, so `CI=1` becomes `CI=`. In any other word, `generalised` replaces the parts that differ
    on each run, such as a temporary path.
    """
    name, equals, _ = word.partition("=")
    if name.isupper():
        return name + equals
    return generalised(word)


def _has_form(command: SimpleCommand, form: list[str]) -> bool:
    """Whether the command runs the form's program, and has the form's other words."""
    program, *other_words = form
    # The form may start with the program as it was typed, or with a word that comes before the program, such as `sudo`.
    is_spelt_the_same = program in [*command.prefix_words, *command.argv[:1]]
    # Another spelling of the program will do only if the form has more words. A form of just `python` must not match
    # `python3`, since one may be missing while the other works.
    is_same_program = bool(other_words) and program == command.program
    if not (is_spelt_the_same or is_same_program):
        return False
    return all(any(_is_or_is_inside(word, wanted) for word in command.words) for wanted in other_words)


def _is_or_is_inside(word: str, wanted: str) -> bool:
    """Whether the word equals `wanted`, or `wanted` is a folder such as `build/` that holds it."""
    return word == wanted or (wanted.endswith("/") and f"{word}/".startswith(wanted))
