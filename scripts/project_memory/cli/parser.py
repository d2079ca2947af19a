"""Reads a usage line as a grammar, and parses a command's arguments by that grammar.

In a usage line, `NAME` is a positional argument, `--name` a switch and `--name VALUE` a flag with a value. Square
brackets make one optional, and `...` lets it repeat. ` -- NAME` at the end takes another command. For example:

    share [REF...] [--all] [--quote WORDS]

This module stands in for argparse, which is too slow to import in a hook.
"""

from __future__ import annotations

from collections.abc import Sequence

from project_memory.model.errors import BadUsage

GLOBAL = "[--db PATH] [--tz ZONE] [--format FORMAT] [--json] [--help]"  # The flags that every command takes.
TEXT_FIELDS = ("text", "why", "quote")  # The arguments that `--fields` may give on standard input instead.
# How many characters of a wrong flag or word an error message repeats.
_QUOTED_FLAG_LENGTH = 40
_QUOTED_WORD_LENGTH = 60


class Parameter:
    """One positional argument or flag of a usage line. Its name is in lower case, without the leading dashes."""

    __slots__ = ("name", "repeats", "required", "takes_value")

    def __init__(self, name: str, *, takes_value: bool, required: bool, repeats: bool) -> None:
        self.name = name
        self.takes_value = takes_value
        self.required = required
        self.repeats = repeats


class Grammar:
    """The parameters of a usage line. If a flag appears twice in the line, the first appearance counts."""

    def __init__(self, usage: str) -> None:
        self.positionals: list[Parameter] = []
        self.flags: dict[str, Parameter] = {}
        unread = usage.split()
        while unread:
            word = unread.pop(0)
            name = word.strip("[].").lower()
            required = not word.startswith("[")
            if not name.startswith("--"):
                self.positionals.append(Parameter(name, takes_value=True, required=required, repeats="..." in word))
                continue
            closes_its_bracket = "]" in word  # As in `[--all]`, which leaves no room for a value.
            placeholder_follows = bool(unread) and not unread[0].startswith(("[", "--"))
            takes_value = placeholder_follows and not closes_its_bracket
            last_word = unread.pop(0) if takes_value else word
            repeats = "..." in last_word  # As in `[--about REF]...`.
            name = name.removeprefix("--")
            self.flags.setdefault(name, Parameter(name, takes_value=takes_value, required=required, repeats=repeats))


class Arguments:
    """What a command line gave, as far as it could be read."""

    def __init__(self) -> None:
        self.given: list[tuple[str, str]] = []  # Each parameter's name and value. A switch has an empty value.
        self.rest: list[str] = []  # What followed `--`, for a command that takes another.
        self.mistakes: list[BadUsage] = []

    def note_mistake(self, mistake: BadUsage) -> None:
        """Add a mistake to the list, unless --help has been given: a line that asks for help need not be complete."""
        if not self.has("help"):
            self.mistakes.append(mistake)

    def has(self, name: str) -> bool:
        return bool(self.values(name))

    def values(self, name: str) -> list[str]:
        return [value for given_name, value in self.given if given_name == name]

    def first(self, name: str) -> str | None:
        return next(iter(self.values(name)), None)


class Syntax:
    """How one command is written.

    `usage` is its usage line, and `shared` holds the flags that it has in common with other commands. `formats` lists
    its output formats, with spaces between them and the default first.
    """

    def __init__(self, usage: str, shared: str = "", formats: str = "text json") -> None:
        # The name is the one or two lower-case words that start the line: `recall`, or `record fact`.
        self.name = " ".join(word for word in usage.split()[:2] if word[0].islower())
        self.usage = usage
        self.shared = shared
        self.formats = formats.split()

    @property
    def first_word(self) -> str:
        return self.name.split()[0]

    def grammar(self) -> Grammar:
        own_parameters, _, _ = self.usage.removeprefix(self.name).partition(" -- ")
        return Grammar(f"{own_parameters} {self.shared} {GLOBAL}")

    def error(self, problem: str) -> BadUsage:
        return BadUsage(problem, f"usage: {self.usage}")

    def parse(self, words: Sequence[str]) -> Arguments:
        """Parse the words that follow the command's name.

        Mistakes are collected and not raised, because a later `--json` or `--format hook` decides how to report them.
        """
        grammar = self.grammar()
        arguments = Arguments()
        positional_words = []
        unread = list(words)
        while unread and unread[0] != "--":
            word = unread.pop(0)
            if word == "-h":
                word = "--help"
            if not _is_flag(word):
                positional_words.append(word)
                continue
            try:
                arguments.given.append(self._read_flag(word, unread, grammar, arguments))
            except BadUsage as mistake:
                arguments.note_mistake(mistake)

        after_dashes = unread[1:]  # `unread` is now empty, or starts with "--".
        takes_another_command = " -- " in self.usage
        if takes_another_command:
            arguments.rest = after_dashes
        else:
            positional_words += after_dashes
        self._assign_positionals(positional_words, grammar, arguments)
        for flag in grammar.flags.values():
            if _is_missing(flag, arguments):
                arguments.note_mistake(self.error(f"--{flag.name} is needed"))
        return arguments

    def _read_flag(
        self, word: str, unread: list[str], grammar: Grammar, earlier_arguments: Arguments
    ) -> tuple[str, str]:
        """Return the name and value of the flag `word`. If its value is the next word, take that out of `unread`."""
        name, equals, value = word.removeprefix("--").partition("=")
        flag = grammar.flags.get(name)
        if flag is None:
            raise BadUsage(
                f"'{self.name}' has no flag --{name[:_QUOTED_FLAG_LENGTH]}", self._hint_for_unknown_flag(name, grammar)
            )
        if equals and not flag.takes_value:
            raise self.error(f"--{name} takes no value")
        if flag.takes_value and not equals:
            all_flags = [f"--{flag_name}" for flag_name in grammar.flags]
            if not unread or unread[0] in all_flags:
                raise self.error(f"--{name} needs a value")
            value = unread.pop(0)
        # Giving the same value twice is harmless, and is allowed.
        if not flag.repeats and any(earlier != value for earlier in earlier_arguments.values(name)):
            raise self.error(f"--{name} is given twice")
        return name, value

    def _assign_positionals(self, words: list[str], grammar: Grammar, arguments: Arguments) -> None:
        """Give the words to the positional parameters in order. One that repeats takes all the words that are left."""
        for parameter in grammar.positionals:
            count = len(words) if parameter.repeats else 1
            arguments.given += [(parameter.name, word) for word in words[:count]]
            words = words[count:]
            if _is_missing(parameter, arguments):
                arguments.note_mistake(self.error(f"{parameter.name.upper()} is missing"))
        if words:
            extra_word = words[0][:_QUOTED_WORD_LENGTH]
            arguments.note_mistake(self.error(f"unexpected {extra_word!r} (text with spaces goes in quotes)"))

    def _hint_for_unknown_flag(self, name: str, grammar: Grammar) -> str:
        from project_memory.cli.guesses import hint_for

        if name == "at" and self.name in ("retract", "void"):
            return "a mistake is corrected for all time; use 'close' for what was true and has ended"
        placeholders = [word.strip("[]") for word in self.usage.split()]
        if name.upper() in placeholders:  # A positional argument was given as a flag, such as --text for TEXT.
            return f"usage: {self.usage}"
        return hint_for(f"--{name}", [f"--{flag}" for flag in grammar.flags])


def _is_flag(word: str) -> bool:
    """Whether a word is a flag. Text that starts with dashes but has a space, such as '--force is banned', is not."""
    name, _, _ = word.removeprefix("--").partition("=")
    return word.startswith("--") and name[:1].isalpha() and " " not in name


def _is_missing(parameter: Parameter, arguments: Arguments) -> bool:
    if not parameter.required or arguments.has(parameter.name):
        return False
    may_be_piped = parameter.name in TEXT_FIELDS and arguments.has("fields")
    return not may_be_piped
