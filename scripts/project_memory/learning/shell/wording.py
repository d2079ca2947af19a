"""Writes a command's words so that they can be used again: without home folders, scratch paths or one-off names."""

from __future__ import annotations

import re
import shlex

from project_memory.learning.shell import commands
from project_memory.learning.shell.parsing import SimpleCommand
from project_memory.learning.shell.syntax import is_assignment

# A home folder at the start of a path: /Users/ann, /home/ann or /root.
_HOME = r"(?<![\w.])(?:/(?:Users|home)/[^/\s:]+|/root)(?=/|$)"
# A path under /tmp, or under macOS's /var/folders.
_TEMPORARY_PATH = r"(?<![\w.])(?:/private)?/(?:tmp|var/folders)/[^\s:'\"]+"
# A hash or a long number: seven hexadecimal digits or more, not all of them letters.
_HASH = r"\b(?=[a-f]*\d)[0-9a-f]{7,}\b"
# A name's random ending, such as the `a8Xk2q` of `build.a8Xk2q`. It follows a `-`, `_` or `.`, has six characters or
# more, and has letters between two digits.
_RANDOM_ENDING = r"(?<=[-_.])(?=[a-zA-Z]*\d[a-zA-Z]+\d|\d+[a-zA-Z]+\d)[a-zA-Z0-9]{6,}\b"
_GENERATED = f"{_HASH}|{_RANDOM_ENDING}"
# A test or its file, as in a.py::b, test_login, login.spec.ts and TestLogin.
_TEST_NAME = r"::|\btest_\w+|[._](test|spec)\.\w+|\bTest[A-Z_]\w+"
_KEYWORDS = ("if", "then", "elif", "else", "fi", "for", "while", "until", "do", "done", "case", "esac", "{", "}")
_NEEDS_QUOTES = r"[\s;&|<>()?'\"]"


def generalised(text: str, project: str = "") -> str:
    """Return the text without what is particular to one machine or one run.

    The folder `project` becomes `./`, a home folder becomes `$HOME`, and temporary or generated names become `…`.
    """
    if project.strip("/"):  # Skip a `project` of "" or "/", which would match every path.
        project_folder = rf"{re.escape(project)}(?:/|(?![\w.-]))"  # For /src/app, this does not match /src/app-old.
        text = re.sub(project_folder, "./", text)
    text = re.sub(_TEMPORARY_PATH, "/tmp/…", text)
    text = re.sub(_HOME, "$HOME", text)
    return re.sub(_GENERATED, "…", text)


def is_one_off(text: str) -> bool:
    """Whether the text holds a temporary path or a generated name."""
    return bool(re.search(_TEMPORARY_PATH, text) or re.search(_GENERATED, text))


def is_for_one_task(command: SimpleCommand) -> bool:
    """Whether the command holds something that fits only one task, such as a commit message or a test's name."""
    has_prose = commands.without_prose(command, command.words) != command.words
    if has_prose or command.has_heredoc or "\n" in command.text:
        return True
    return any(is_one_off(word) or re.search(_TEST_NAME, word) for word in command.arguments)


def is_whole_command(command: SimpleCommand) -> bool:
    """Whether the command's text can stand alone, and is not a piece of a loop, a condition or a subshell."""
    if not command.words or command.words[0] in _KEYWORDS or command.text.endswith("\\"):
        return False
    try:
        lexer = shlex.shlex(command.text, posix=True, punctuation_chars="()")
        tokens = list(lexer)
    except ValueError:  # A quote is left open.
        return False
    has_bare_bracket = any(set(token) <= {"(", ")"} for token in tokens if token)
    has_open_backtick = command.text.count("`") % 2 == 1
    return not has_bare_bracket and not has_open_backtick


def line_from(words: list[str]) -> str:
    """The words as a shell line in which variables still expand."""
    return " ".join(_quoted(word) for word in words)


def _quoted(word: str) -> str:
    if word and not re.search(_NEEDS_QUOTES, word):
        return word
    if is_assignment(word):
        name, _, value = word.partition("=")
        return f"{name}={_quoted(value)}"
    if "$" in word and '"' not in word:  # `shlex.quote` uses single quotes, in which a variable would not expand.
        return f'"{word}"'
    return shlex.quote(word)
