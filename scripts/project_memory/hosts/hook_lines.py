"""Builds and recognises hook lines: the shell commands that `setup` writes into a host's settings.

A line is the program, a job and an ending, as in `python3 -S /path/memory.py reminder || true`. The ending makes the
line succeed whatever happens. Without it, Python would exit with 2 if the script were missing, and a host takes 2 as an
order to block the prompt.

A line that is meant for one POSIX machine ends with `|| true`. Every other line is "portable": it must mean the same in
sh and in PowerShell, because one host may run another host's lines in its own shell. PowerShell 5.1 has no `||`, so a
portable line ends with `; exit 0`. In cmd a `;` does not end a command, so the program gets those words as arguments,
and ignores them.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

# The jobs that a hook line can give this program, each as its command-line arguments.
BRIEF = "brief --format hook"
REMINDER = "reminder"
HOOK = "hook"

WIRED_ONLY = "--wired-only"  # Makes a user-level hook do nothing in a repository that `setup` has not marked.
# Matches the end of this program's path, however it is installed: memory.py, memory.pyz or project_memory, and any
# closing quote.
PROGRAM_PATTERN = r"(?:memory\.pyz?|project_memory)[\"']?"
WITHOUT_SITE_PACKAGES = "-S"  # Python's flag to skip site packages, which can double the time that it takes to start.

POSIX_ENDING = "|| true"
PORTABLE_ENDING = "; exit 0"
_ENDING_FOR_CMD = "# || exit 0"  # cmd obeys the `|| exit 0`. To sh and PowerShell, the # starts a comment.
# Tells the session if the program is no longer at the path in the line. The message has nothing that needs quoting.
_IF_MISSING = "|| echo Project memory did not start. It may have moved. Ask the person to run its setup again."

# `without_ending` removes the first of these that matches. The ending with _IF_MISSING itself ends with `|| true`, so
# it must be tried before the plain `|| true`.
_ENDINGS = (f"{_IF_MISSING} {POSIX_ENDING}", POSIX_ENDING, f"{PORTABLE_ENDING} {_ENDING_FOR_CMD}", PORTABLE_ENDING)
# Matches the end of one of our lines once its ending is removed, such as `memory.py hook --wired-only`.
_OUR_JOB = rf"{PROGRAM_PATTERN} (?:{BRIEF}|{REMINDER}|{HOOK})(?: {WIRED_ONLY})?$"
_PLAIN_NAME = r"[\w.:+-]*"  # Matches a part of a path that no shell needs quoted, such as `C:` or `python3.11`.
# Matches a run of characters that are special between double quotes: $ ` " \ and the typographic double quotes, which
# PowerShell takes for plain ones. The group makes `re.split` return the runs too.
_SPECIAL_IN_DOUBLE_QUOTES = r'([$`"\\\u201c\u201d\u201e]+)'


@dataclass(frozen=True)
class HookProgram:
    command: str  # The shell words that start this program.
    is_portable: bool = False  # Its lines must work in PowerShell as well as in sh.


def hook_line(program: HookProgram, job: str, *, wired_only: bool, tells_if_missing: bool = False) -> str:
    """Return the line that runs `job`, which is BRIEF, REMINDER or HOOK.

    With `tells_if_missing`, the line prints a notice if the program does not start. A portable line cannot do that.
    """
    words = [program.command, job]
    if wired_only:
        words.append(WIRED_ONLY)
    if program.is_portable:
        words.append(PORTABLE_ENDING)
    elif tells_if_missing:
        words += [_IF_MISSING, POSIX_ENDING]
    else:
        words.append(POSIX_ENDING)
    return " ".join(words)


def safe_in_cmd(line: str) -> str:
    """Make a portable line exit with 0 in cmd too, for a host that may use cmd and heeds the exit code.

    This adds _ENDING_FOR_CMD, which starts with a #. Not every portable line can have it: Cursor puts braces around a
    line, and the # would comment out the closing brace.
    """
    return f"{line} {_ENDING_FOR_CMD}" if line.endswith(PORTABLE_ENDING) else line


def without_ending(line: str) -> str:
    """A hook line without the ending that makes it succeed."""
    line = line.strip()
    for ending in _ENDINGS:
        if line.endswith(ending):
            return line.removesuffix(ending).strip()
    return line


def is_our_line(line: str) -> bool:
    """Whether `setup` wrote this hook line, in this release or an earlier one."""
    command = without_ending(line)
    has_our_ending = command != line.strip()
    return has_our_ending and bool(re.search(_OUR_JOB, command))


def portable_path(path: str) -> str:
    """Quote an absolute path with forward slashes as one word for every shell: C:/"Program Files"/Python/python.exe.

    Each part is quoted by itself, because PowerShell does not run a word that starts with a quote, but prints it.
    """
    return "/".join(name if re.fullmatch(_PLAIN_NAME, name) else _quoted(name) for name in path.split("/"))


def _quoted(name: str) -> str:
    """Quote one part of a path: `a b$c` becomes `"a b"'$'"c"`.

    cmd knows only double quotes, so single ones are used only around the characters that need them.
    """
    pieces = [piece for piece in re.split(_SPECIAL_IN_DOUBLE_QUOTES, name) if piece]
    return "".join(f'"{piece}"' if fits_in_double_quotes(piece) else f"'{piece}'" for piece in pieces)


def fits_in_double_quotes(text: str) -> bool:
    return not re.search(_SPECIAL_IN_DOUBLE_QUOTES, text)
