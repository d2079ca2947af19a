"""An MCP tool. It turns its arguments into a command line, so that it shares the commands' code and rules."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from project_memory.model.errors import BadUsage, suggest
from project_memory.model.jsonio import dumps
from project_memory.model.values import Number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json, JsonObject

_LONGEST_QUOTED = 40  # How much of a bad argument an error repeats.


@dataclass(frozen=True)
class Invocation:
    """A command line to run."""

    argv: list[str]
    piped: str = ""  # Standard input.


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    properties: JsonObject  # The JSON Schema of each argument.
    # Turns the arguments into a command line. It is given a copy of the arguments, which it may change.
    translate: Callable[[JsonObject], Invocation]
    required: Sequence[str] = ()  # The names of the arguments that must be given.
    writes: bool = False  # Whether the tool can change the memory.

    def listing(self) -> JsonObject:
        """The tool as `tools/list` describes it."""
        # These are MCP's standard hints. "Open world" would mean that the tool reaches outside systems, like the web.
        hints = {"readOnlyHint": not self.writes, "destructiveHint": False, "openWorldHint": False}
        schema = {"type": "object", "properties": self.properties, "required": list(self.required)}
        return {"name": self.name, "description": self.description, "inputSchema": schema, "annotations": hints}

    def command_line(self, arguments: JsonObject) -> Invocation:
        """Check the arguments, and translate them to a command line. An argument that is null counts as left out."""
        given_arguments = {name: value for name, value in arguments.items() if value is not None}
        for name, value in given_arguments.items():
            if name not in self.properties:
                raise BadUsage(f"unknown argument {name[:_LONGEST_QUOTED]!r}", suggest(name, self.properties))
            choices = self.properties[name].get("enum")
            if choices and value not in choices:
                raise BadUsage(f"{name} cannot be {str(value)[:_LONGEST_QUOTED]!r}", suggest(str(value), choices))
        for name in self.required:
            if name not in given_arguments:
                raise BadUsage(f"the argument {name!r} is needed")
        return self.translate(given_arguments)


def with_flags(command: str, arguments: JsonObject, *, positionals: Sequence[str] = ()) -> Invocation:
    """Return a command line that passes each argument as the flag of its name, apart from the `positionals`.

    For example: `recall --as-of=2026 -- rounding`. Each value is joined to its flag, and positionals follow `--`, so no
    text can be taken for a flag.
    """
    argv = command.split()
    for name, value in arguments.items():
        if name not in positionals:
            argv += _flags(f"--{name.replace('_', '-')}", value)
    argv.append("--")
    argv += [_word(arguments[name]) for name in positionals if name in arguments]
    return Invocation(argv)


def _flags(flag: str, value: Json) -> list[str]:
    """Return the words for one argument. A list repeats the flag, true gives the bare flag, and false gives nothing."""
    if value is False:
        return []
    values = value if isinstance(value, list) else [value]
    return [flag if item is True else f"{flag}={_word(item)}" for item in values]


def _word(value: Json) -> str:
    """Return a JSON value as one word of a command line. Refuse a list or an object."""
    if isinstance(value, (dict, list)):
        raise BadUsage(f"text is expected, not {dumps(value)[:_LONGEST_QUOTED]}")
    return str(value) if isinstance(value, (str, Number)) else dumps(value)
