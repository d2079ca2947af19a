"""Writes out a command that an agent was not allowed to run, so that the person can run it."""

from __future__ import annotations

from project_memory.cli.call import Call
from project_memory.model.text import shell_word

_ONLY_FOR_THE_AGENT = ("quote", "json", "format")


def command_for_person(call: Call) -> str:
    """Return the call as a command line without the program's name, and without the flags that only an agent needs."""
    flags = call.command.grammar().flags
    words = [call.command.name]
    for name, value in call.given:
        if name in _ONLY_FOR_THE_AGENT:
            continue
        if name not in flags:  # It is a positional argument.
            words.append(shell_word(value))
        elif flags[name].takes_value:
            words.append(f"--{name} {shell_word(value)}")
        else:
            words.append(f"--{name}")
    return " ".join(words)
