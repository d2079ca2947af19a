"""Tells whether a shell line has the form that a lesson saw fail, or the change that made it work."""

from __future__ import annotations

from project_memory.learning.shell.parsing import SimpleCommand, parse, through_ssh
from project_memory.learning.shell.wording import generalised


def has_failing_form(line: str, fails: str, needs: str = "", host: str = "") -> bool:
    """`fails`, `needs` and `host` are a lesson's attributes. A lesson with no `fails` has no form to look for."""
    forms = parse(fails)
    if not forms:
        return False
    commands = through_ssh(parse(line))
    if needs and has_change(commands, needs):
        return False
    return any(command.host == host and _starts_like(command, forms[0].words) for command in commands)


def has_change(commands: list[SimpleCommand], needs: str) -> bool:
    """Whether the commands hold every word of a lesson's `needs`. A variable counts whatever its value."""
    present = {_without_value(word) for command in commands for word in command.words}
    wanted = {_without_value(word) for command in parse(needs) for word in command.words}
    return bool(wanted) and wanted <= present


def _without_value(word: str) -> str:
    name, equals, _ = word.partition("=")
    return name + equals if name.isupper() else generalised(word)


def _starts_like(command: SimpleCommand, form: list[str]) -> bool:
    """It runs the form's program by that very name, with the form's other words. A folder covers what is in it."""
    program, *others = form
    if program not in [*command.prefix_words, *command.argv[:1]] and (not others or program != command.program):
        return False
    return all(any(_is_covered(word, wanted) for word in command.words) for wanted in others)


def _is_covered(word: str, wanted: str) -> bool:
    return word == wanted or (wanted.endswith("/") and f"{word}/".startswith(wanted))
