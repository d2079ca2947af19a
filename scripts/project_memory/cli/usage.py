"""Declares commands, and finds the one that a command line names.

A command is declared by its usage line, from which come its parser, its help and its page in the manual.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from project_memory.cli.call import Call, Reply
from project_memory.cli.parser import GLOBAL, Grammar, Syntax
from project_memory.model.errors import BadUsage

# Each module in `commands/`, with the first word of each of its commands. So "process define" is two first words, as in
# `process start` and `define process`. A run loads only the module that it needs.
MODULES = {
    "init": "init",
    "config": "config",
    "record": "record",
    "define": "define",
    "corrections": "close rename retire confirm retract void amend",
    "hooks": "brief reminder hook",
    "recall": "recall show history pending changes",
    "query": "list aggregate run catalog sql",
    "processes": "process define",
    "documents": "document",
    "learn": "learn promote",
    "review": "review",
    "skill": "skill",
    "imports": "import",
    "export": "export",
    "view": "view",
    "mcp": "mcp",
    "maintenance": "backup restore verify",
    "erase": "erase",
    "team": "share sync",
    "redate": "redate",
    "setup": "setup install doctor",
}

# Flags that several commands share. WRITES is for the commands that store records, and READS for those that read them.
WRITES = "[--by REF] [--quote WORDS] [--why TEXT] [--source FILE] [--fields -] [--encoding E] [--private] [--dry-run]"
READS = "[--as-of T] [--known-at T]"
# The fields of an entry or an event.
ENTRY = (
    "[--at T] [--about REF]... [--supersedes REF]... [--resolves REF]... [--for REF]"
    " [--due T] [--keywords WORDS] [--pin] "
    "[--skill NAME] [--command CMD] [--path GLOB]... [--guard] [--cite PATH:LINES]..."
    " [--attr NAME=VALUE]... [--link PREDICATE=REF]..."
)
# For the commands that decide on review items or on generated skills.
CURATES = "[--by REF] [--quote WORDS] [--why TEXT] [--private] [--dry-run]"

_HOOK_COMMANDS = ("reminder", "hook")  # Any other command is a hook only with `--format hook`.
_MOST_WORDS_IN_NAME = 2  # As in `record fact`.
_QUOTED_LENGTH = 40  # How many characters of an unknown command an error message repeats.

COMMANDS: dict[str, Command] = {}  # The commands by name. `@command` adds each one when its module is loaded.


class Command(Syntax):
    """A command's syntax, and the function that runs it."""

    def __init__(self, usage: str, shared: str, formats: str, run: Callable[[Call], Reply]) -> None:
        super().__init__(usage, shared, formats)
        self.run = run


def command(usage: str, shared: str = "", formats: str = "text json") -> Callable[[Callable[[Call], Reply]], Command]:
    """Return a decorator that declares a command. `Syntax` explains the arguments.

    The decorated function's docstring is the command's help: a summary, perhaps more, and then examples.
    """

    def declare(run: Callable[[Call], Reply]) -> Command:
        declared = Command(usage, shared, formats, run)
        COMMANDS[declared.name] = declared
        return declared

    return declare


def load_module(module: str) -> None:
    """Add a module's commands to COMMANDS."""
    __import__(f"project_memory.cli.commands.{module}")  # Importing importlib would slow every hook.


class CommandLine:
    """A parsed command line. A wrong one is parsed too, as far as it can be, to learn how to report the mistake."""

    def __init__(self, argv: Sequence[str]) -> None:
        indexes = _indexes_of_name(argv)
        leading_words = [argv[index] for index in indexes] or ["help"]
        self._first_word = leading_words[0]
        self._command_or_error: Command | Exception
        try:
            command = _find_command(leading_words)
        except Exception as error:  # Even a module that fails to load must not fail a hook.
            self._command_or_error = error
            # Parse the line by a usage that allows any words, to find global flags such as --json. The words that are
            # not flags are then taken as the command's name.
            self.arguments = Syntax("[WORDS...]").parse(argv)
            self._name_words = self.arguments.values("words")
        else:
            self._command_or_error = command
            self._name_words = command.name.split()
            name_indexes = indexes[: len(self._name_words)]  # After a one-word name, the second word is an argument.
            argument_words = [word for index, word in enumerate(argv) if index not in name_indexes]
            self.arguments = command.parse(argument_words)

    def checked_command(self) -> Command:
        """Return the command, or raise the line's first mistake."""
        if isinstance(self._command_or_error, Exception):
            raise self._command_or_error
        if self.arguments.mistakes:
            raise self.arguments.mistakes[0]
        return self._command_or_error

    @property
    def asks_for_version(self) -> bool:
        return self._first_word == "--version"

    @property
    def asks_for_help(self) -> bool:
        if self._first_word == "help":
            return True
        # Only the mistakes that were found before --help are in the list. They are reported in place of the help.
        return self.arguments.has("help") and not self.arguments.mistakes

    @property
    def help_topic(self) -> list[str]:
        """The name of the command whose help is wanted, as in `help record fact` or `record fact --help`."""
        return [word for word in self._name_words if word != "help"][:_MOST_WORDS_IN_NAME]

    @property
    def asks_for_json(self) -> bool:
        return self.arguments.has("json") or self.arguments.first("format") == "json"

    @property
    def is_hook(self) -> bool:
        """Whether a host is running this line as a hook, which must exit with 0 even if it fails."""
        names_a_hook = bool(self._name_words) and self._name_words[0] in _HOOK_COMMANDS
        if self.arguments.has("explain"):  # Only a person passes --explain, and they want to hear of any failure.
            return False
        return names_a_hook or self.arguments.first("format") == "hook"


def _indexes_of_name(argv: Sequence[str]) -> list[int]:
    """Return the indexes of the first two words that are not global flags or their values. They may name a command."""
    global_flags = Grammar(GLOBAL).flags
    indexes: list[int] = []
    index = 0
    while index < len(argv) and len(indexes) < _MOST_WORDS_IN_NAME:
        word = argv[index]
        name, equals, _ = word.partition("=")
        flag = global_flags.get(name.removeprefix("--")) if name.startswith("--") else None
        if flag is None:
            indexes.append(index)
        elif flag.takes_value and not equals:
            index += 1  # Skip the flag's value.
        index += 1
    return indexes


def _find_command(words: list[str]) -> Command:
    """Return the command that the two words name together, or else the one that the first names alone."""
    first_word = words[0]
    both_words = " ".join(words)
    # A first word can be in two modules, as `define` is. Stop loading once `both_words` names a command.
    for module, first_words in MODULES.items():
        if first_word in first_words.split() and both_words not in COMMANDS:
            load_module(module)
    # The checks of `len(words)` and for a space both refuse 'record fact' when it is quoted as one word.
    if len(words) == _MOST_WORDS_IN_NAME and both_words in COMMANDS:
        return COMMANDS[both_words]
    if first_word in COMMANDS and " " not in first_word:
        return COMMANDS[first_word]

    from project_memory.cli.guesses import hint_for

    second_words = [name.removeprefix(f"{first_word} ") for name in COMMANDS if name.startswith(f"{first_word} ")]
    if second_words:
        raise BadUsage(f"'{first_word}' needs one of: {', '.join(second_words)}", hint_for(words[-1], second_words))
    all_first_words = " ".join(MODULES.values()).split()
    raise BadUsage(f"unknown command {first_word[:_QUOTED_LENGTH]!r}", hint_for(first_word, all_first_words))
