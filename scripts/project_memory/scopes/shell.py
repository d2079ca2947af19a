"""Follows a shell line as the shell would, to learn which commands it runs and in which folders. It runs nothing.

`_Reader` scans the text and hands each command to `_Shell`, which tracks the folder and the variables. Unlike
`learning.shell.syntax`, which keeps a line as it was written, this fills in variables and treats a substitution such as
`$(...)` as a command of its own.
"""

from __future__ import annotations

import os

from project_memory.scopes.commands import Command

_BLANKS = " \t\r"
_SEPARATORS = ";&|\n"
_ENDS_A_WORD = " \t\r;&|\n()<>"
# The first match is taken, so `<<` must come before `<`.
_REDIRECTIONS = ("<<<", "<<-", "<<", "<&", "<", "&>>", "&>", ">>", ">|", ">&", ">")
_ESCAPES_IN_DOUBLE_QUOTES = ("\\$", "\\`", '\\"', "\\\\", "\\\n")  # Any other backslash there is literal.
# The shell's own words that may stand before a command, as in `if ! make`.
_KEYWORDS = ("!", "{", "if", "then", "elif", "else", "while", "until", "do")
_DECLARATIONS = ("export", "local", "readonly", "declare")
_UNKNOWN = "$?"  # Stands for a value that only running the line would tell.
_DEEPEST = 20  # How deeply nested subshells, substitutions and scripts are followed.
_MOST_COMMANDS = 2000  # Once this many are found, nested scripts, as in `sh -c '...'`, are no longer followed.
_LONGEST_VALUE = 4096  # A variable's value is cut off after this many characters.


def commands_in(line: str, folder: str, repository: str = "") -> list[Command]:
    """Every command that a line may run when it starts in `folder`, whichever way its conditions turn out."""
    shell = _Shell(folder, repository, variables={}, commands=[], depth=0)
    _Reader(line, shell).read_commands()
    return shell.commands


class _Shell:
    """The state of a simulated shell: its folder and its variables.

    `commands` collects every command that was followed, and is shared with subshells. `repository` is the root of the
    Git checkout, or "". `depth` counts the shells around this one.
    """

    def __init__(self, folder: str, repository: str, variables: dict[str, str], commands: list[Command], depth: int):
        self.folder = folder
        self.repository = repository
        self.variables = variables
        self.commands = commands
        self.depth = depth
        self.earlier_folders: list[str] = []  # The stack from which `popd` and `cd -` take a folder.

    def subshell(self) -> _Shell:
        return _Shell(self.folder, self.repository, dict(self.variables), self.commands, self.depth + 1)

    def follow_script(self, script: str) -> None:
        if self.depth < _DEEPEST and len(self.commands) < _MOST_COMMANDS:
            _Reader(script, self.subshell()).read_commands()

    def follow(self, words: list[str]) -> Command:
        """Record one command, apply its effect on the shell, and follow any command that it starts."""
        while words and words[0] in _KEYWORDS:
            words = words[1:]
        command = Command(words, self.folder)
        self.commands.append(command)
        if not command.program or command.program in _DECLARATIONS:  # `A=1` or `export A=1`.
            self._assign(words)
        elif command.program in ("cd", "pushd", "popd"):
            self._change_folder(command)
        elif script := command.inline_script():  # As in `sh -c 'npm test'`.
            self.follow_script(script)
        elif self.depth < _DEEPEST:
            launched_words = command.launched_words()  # For `xargs rm`, this is `rm`.
            if launched_words:
                self.subshell().follow(launched_words)
        return command

    def value_of(self, name: str) -> str | None:
        """Return a variable's value, or None. The hook's environment stands in for that of the agent's shell."""
        if name == "PWD":
            return self.folder
        return self.variables.get(name, os.environ.get(name))

    def output_of(self, command: Command) -> str:
        """Return what `$(command)` expands to. That is known only for a few commands, such as `pwd` and `which npm`."""
        if command.words == ["pwd"]:
            return self.folder
        if command.words == ["git", "rev-parse", "--show-toplevel"] and self.repository:
            return self.repository
        if command.program in ("which", "command") and command.operands:
            return command.operands[-1]  # The name `npm` stands in for the path that `which npm` would print.
        return _UNKNOWN

    def _assign(self, words: list[str]) -> None:
        for word in words:
            name, equals, value = word.partition("=")
            if equals and name.isidentifier():
                self.variables[name] = value[:_LONGEST_VALUE]

    def _change_folder(self, command: Command) -> None:
        if command.program == "popd" or "-" in command.words:  # `cd -` goes back too.
            if self.earlier_folders:
                self.folder = self.earlier_folders.pop()
            return
        self.earlier_folders.append(self.folder)
        self.folder = command.path_of(command.operands[0] if command.operands else "~")


class _Redirection:
    """An operator such as `>` or `<<`, and the word after it.

    `is_quoted` says whether that word was written with quotes or a backslash, as in `<<'EOF'`.
    """

    def __init__(self, operator: str, target: str, *, is_quoted: bool) -> None:
        self.operator = operator
        self.target = target
        self.is_quoted = is_quoted


class _Reader:
    """Reads a text once, from left to right."""

    def __init__(self, text: str, shell: _Shell, position: int = 0) -> None:
        self.text = text
        self.shell = shell
        self.position = position
        # The words and redirections of the command that is being read.
        self._words: list[str] = []
        self._redirections: list[_Redirection] = []
        # The here-documents that the current line has opened. Their bodies start on the next line.
        self._heredocs: list[tuple[Command, _Redirection]] = []

    def read_commands(self, *, in_brackets: bool = False) -> None:
        """Follow the commands up to the end of the text, or with `in_brackets` up to the closing bracket."""
        while character := self._peek():
            if character in _BLANKS:
                self.position += 1
            elif self._skip("\\\n"):  # A line continuation.
                continue
            elif character == "#":
                self.position = self._find("\n")
            elif self._skip("<(") or self._skip(">("):  # A process substitution.
                self._words.append(self._read_subshell())
            elif operator := self._read_redirection_operator():
                self._read_redirection(operator)
            elif character in _SEPARATORS:
                self.position += 1
                self._end_command()
                if character == "\n":
                    self._read_heredocs()
            elif self._skip("("):
                self._words = []  # Any word before `(` names a function that is being defined.
                self._read_subshell()
            elif self._skip(")"):
                if in_brackets:
                    break
                self._words = []  # The words before an unmatched `)` are a pattern of a `case`.
            else:
                self._words += self._read_word()
        self._end_command()

    def _end_command(self) -> None:
        if not self._words and not self._redirections:
            return
        command = self.shell.follow(self._words)
        for redirection in self._redirections:
            if redirection.operator in ("<<", "<<-"):
                self._heredocs.append((command, redirection))
            elif redirection.operator == "<<<" and command.is_shell_reading_input():
                self.shell.follow_script(redirection.target)
            elif redirection.operator == "<":
                command.inputs.append(redirection.target)
            elif ">" in redirection.operator and redirection.operator != ">&":  # `2>&1` names a stream, not a file.
                command.outputs.append(redirection.target)
        self._words = []
        self._redirections = []

    def _read_redirection_operator(self) -> str:
        """Pass over a redirection operator and any stream number before it. Return the operator, or "" if none."""
        start = self.position + 1 if self._peek().isdigit() else self.position
        for operator in _REDIRECTIONS:
            if self.text.startswith(operator, start):
                self.position = start + len(operator)
                return operator
        return ""

    def _read_redirection(self, operator: str) -> None:
        while self._skip(" ") or self._skip("\t"):
            continue
        start = self.position
        target = " ".join(self._read_word())
        is_quoted = any(quote in self.text[start : self.position] for quote in "'\"\\")
        self._redirections.append(_Redirection(operator, target, is_quoted=is_quoted))

    def _read_heredocs(self) -> None:
        """Read the bodies of the here-documents that the last line opened, and follow any commands in them."""
        for command, redirection in self._heredocs:
            lines = []
            while self._peek():
                line = self._read_until("\n")
                if line.strip() == redirection.target:
                    break
                lines.append(line)
            body = "\n".join(lines)
            if command.is_shell_reading_input():
                self.shell.follow_script(body)
            elif not redirection.is_quoted:
                # After an unquoted `<<EOF`, the shell runs any `$(...)` in the body. Reading the body records those.
                _Reader(body, self.shell)._read_expanded(closer="")
        self._heredocs = []

    def _read_word(self) -> list[str]:
        """Read one word of the text, and return what it expands to: an unquoted variable may give several, or none."""
        # Look ahead for `NAME=`. The slice is limited so that a long line is not copied once for each word.
        upcoming_text = self.text[self.position : self.position + _LONGEST_VALUE]
        name, equals, _ = upcoming_text.partition("=")
        is_assignment = bool(equals) and name.isidentifier()
        words = [""]
        is_quoted = False
        while (character := self._peek()) and character not in _ENDS_A_WORD:
            if self._skip("'") or self._skip("$'"):  # Bash's `$'...'` is read like `'...'`.
                words[-1] += self._read_until("'")
                is_quoted = True
            elif self._skip('"'):
                words[-1] += self._read_expanded(closer='"')
                is_quoted = True
            elif character == "\\":
                words[-1] += self._read_escape()
            elif character in "$`" and is_assignment:  # An assigned value is not split into words.
                words[-1] += self._read_expansion()
            elif character in "$`":
                # The value is split at blanks, and its first piece continues the current word.
                first, *others = self._read_expansion().split() or [""]
                words[-1] += first
                words += others
            else:
                words[-1] += character
                self.position += 1
        if is_assignment and self._skip("("):  # Skip the items of an array, as in `files=(a b)`.
            self._read_until(")")
        return [word for word in words if word or is_quoted]  # An empty word is kept only if quoted, as in `""`.

    def _read_expanded(self, closer: str) -> str:
        """Read up to `closer`, and return the text with its variables and substitutions expanded.

        `closer` is a double quote for a quoted text. It is empty for a here-document's body, which is read to its end.
        """
        pieces = []
        while character := self._peek():
            if character == closer:
                break
            if character in "$`":
                pieces.append(self._read_expansion())
            elif self.text.startswith(_ESCAPES_IN_DOUBLE_QUOTES, self.position):
                pieces.append(self._read_escape())
            else:
                pieces.append(character)
                self.position += 1
        self.position += 1  # Pass the closing quote.
        return "".join(pieces)

    def _read_escape(self) -> str:
        """Read a backslash, and return the character after it. An escaped line end only continues the line."""
        escaped = self.text[self.position + 1 : self.position + 2]
        self.position += 2
        return "" if escaped == "\n" else escaped

    def _read_expansion(self) -> str:
        """Read the substitution, arithmetic or variable that starts here, and return its value."""
        if self._skip("`"):
            self.shell.follow_script(self._read_until("`"))
            return _UNKNOWN
        if self._skip("$(("):
            self._read_until("))")
            return _UNKNOWN
        if self._skip("$("):
            return self._read_subshell()
        if self._skip("${"):
            name, _, default = self._read_until("}").partition(":-")
            return self.shell.value_of(name) or default or _UNKNOWN
        self.position += 1  # Pass the `$` of a plain `$NAME`.
        start = self.position
        while self._peek().isalnum() or self._peek() == "_":
            self.position += 1
        if self.position == start:
            return "$"
        value = self.shell.value_of(self.text[start : self.position])
        return _UNKNOWN if value is None else value

    def _read_subshell(self) -> str:
        """Read on from an opening bracket to its closing one, and return what the commands inside would print."""
        if self.shell.depth >= _DEEPEST:
            return _UNKNOWN
        count_before = len(self.shell.commands)
        inner = _Reader(self.text, self.shell.subshell(), self.position)
        inner.read_commands(in_brackets=True)
        self.position = inner.position
        is_one_command = len(self.shell.commands) == count_before + 1
        return self.shell.output_of(self.shell.commands[-1]) if is_one_command else _UNKNOWN

    def _peek(self) -> str:
        """Return the current character, or "" at the end of the text."""
        return self.text[self.position : self.position + 1]

    def _skip(self, expected: str) -> bool:
        """Pass over `expected` if it comes next, and return whether it did."""
        if not self.text.startswith(expected, self.position):
            return False
        self.position += len(expected)
        return True

    def _find(self, closer: str) -> int:
        """Return the position of the next `closer`, or the end of the text if there is none."""
        found = self.text.find(closer, self.position)
        return len(self.text) if found < 0 else found

    def _read_until(self, closer: str) -> str:
        end = self._find(closer)
        passed_text = self.text[self.position : end]
        self.position = end + len(closer)
        return passed_text
