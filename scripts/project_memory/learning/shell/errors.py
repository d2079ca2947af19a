"""Finds the error lines in a command's output, and reduces each to a signature that is the same from day to day.

The tool hook loads this for every shell command, and compiling the patterns takes longer than all its other work. So
the patterns are kept as strings, and the hook asks `may_show_any` before it uses them.
"""

from __future__ import annotations

import re
from collections import namedtuple

from project_memory.learning.shell import outputs

# The kinds of error.
USAGE = "usage"  # The command's form is wrong, whatever the state of the code.
ENVIRONMENT = "environment"  # The machine lacks something, or forbids it.
OTHER = "other"

NOT_FOUND = "command not found"  # The message of every error about a missing program, however it was worded.
_ELLIPSIS = "…"
_LONGEST_LINE = 400
_LONGEST_MESSAGE = 90
_MOST_ERROR_LINES = 12
_LONGEST_COMMAND_LINE = 2000
_MOST_PROGRAMS = 12
# By kind of error: how many words a message needs to identify the error without the program's name.
_DISTINCTIVE_WORDS = {USAGE: 3, ENVIRONMENT: 4, OTHER: 6}
# A last word that introduced a path or number which has been removed, as in "cannot write to".
_DANGLING_WORD = r"\s(to|from|in|at|of|for|on|with|open|received|got)$"
_MOST_DANGLING_WORDS = 2

# How a shell names itself in an error: `bash`, `/bin/sh`, or zsh's `(eval)`.
_SHELLS = r"(?:\S*/)?(?:(?:ba|z|da|k|fi)?sh|\(eval\))"
_MISSING_PROGRAM = (
    # zsh: command not found: jq
    r"command not found: (?P<program>\S+)$",
    # bash: jq: command not found
    r"(?P<program>[^\s:]+): command not found$",
    # sh: 1: jq: not found
    r"^\S+: (?:line )?\d+: (?:exec: )?(?P<program>[^\s:]+): not found$",
    # env: 'jq': No such file or directory
    r"^(?:\S*/)?(?:env|make(?:\[\d+\])?|xargs): ['‘]?(?P<program>[\w.+-]+)['’]?: No such file or directory$",
    # On Windows: 'jq' is not recognized as an internal or external command
    r"'(?P<program>[\w.+-]+)' is not recognized as (?:an internal|the name|a name)",
)
# Phrases that mark a USAGE error, such as "unknown option" or "too many arguments".
_USAGE = (
    r"(?i)\b(unknown|unrecogni[sz]ed|illegal|invalid|unexpected|unsupported|no such|bad) (\w+ )?"
    r"(option|flag|switch|argument|(sub)?command|tool|choice|task|script|primary|predicate|substitution)s?\b|"
    r"^\w+: illegal |flag provided but not defined|accepts (at most )?\d+ arg|too many arguments|requires an argument|"
    r"missing script|script not found|no rule to make target|is not an? \S+ command|no matches found|"
    r"\b(is|are) ignored by\b|(cannot|can't) be used (with|together)|mutually exclusive"
)
# Phrases that mark an ENVIRONMENT error. Codes such as EPERM count only in capitals.
_ENVIRONMENT = (
    r"(?i)not permitted|(permission|access) denied|read-only file system|(?-i:\bE(PERM|ACCES|ROFS|NOTFOUND|"
    r"CONNREFUSED|ADDRINUSE|AI_AGAIN)\b)|could ?n[o']t resolve host|connection (refused|timed out)|"
    r"(cannot|can't|could not|failed to|unable to|error) connect|network is unreachable|no module named|"
    r"cannot find module|executable (file )?not found|not (yet )?installed|variable .*not set|out of memory|"
    r"unsupported (engine|environment|platform)|(requires|expected|incompatible|wrong) .{0,30}version|"
    r"(without|not|no) (a )?(terminal|tty)|externally.managed|address already in use|not logged in|"
    r"authentication (failed|required)|host key verification"
)
# A server's temporary fault, such as "HTTP 503" or "rate limit". It goes away whatever the agent does.
_TRANSIENT = (
    r"(?i)\b(HTTP|status|code)\W{1,3}(5\d\d|429)\b|bad gateway|service unavailable|rate limit|ECONNRESET|reset by peer"
)
# Weaker signs that a line explains a failure. The first pattern has words that name a cause. The second has words that
# only say that something failed, so its lines rank lower.
_CAUSES = (
    r"(?i)not found|no such|cannot|can't|could ?n[o']t|unable|denied|refused|timed out|missing|not set|"
    r"required|requires|unknown|unsupported|invalid|not (running|defined)",
    r"(?i)error|\berr_|fatal|exception|panic|fail",
)
# The severity label that starts an error line: "error: ", "npm ERR! ", "E   ValueError: " or "error[E0432]: ".
_LEVEL = (
    r"(?i)^[^\w\"'`#/*+-]{0,6}"  # Decoration such as "[", but not the start of a comment, string or diff line.
    r"(?:E +|p?npm )?"  # The prefix of pytest, npm or pnpm.
    r"(?:\w*error|err(?=!)|fatal|aborted|ERR_\w+)\b"
    r"(?: ?[\[(]?\w*\d+[\])]?)?"  # An error code, such as "[E0432]" or " TS2304".
    r"[\]:! ]+"
)
# "Error" or "aborted" as the first word of a sentence, as in "error connecting to". There it is no label.
_LEVEL_WORD_IN_SENTENCE = r"(?i)(error|aborted) [a-z]+\b(?!:)"
# The name with which a program starts its error line: "git: ", "zsh:cd:1: " or "bash: line 3: ".
_PROGRAM_PREFIX = r"^(?P<name>\(eval\)|[\w./-]+)(?::\w+)?(?::\d+)?: (?:line \d+: )?"
_WARNING = r"(?i)\W*(\w+ )?warn"  # "Warning: ..." or "npm WARN ...".
_SEARCH_RESULT = r"\S+\.\w+:\d+:"  # "setup.sh:12:", as grep starts a line.
# A quick first test. Unless a command failed, its output is searched for errors only if it contains one of these.
_ERROR_WORDS = (
    "error", "fatal", "abort", "err_", "not found", "not recogni", "not permitted", "not installed", "no such",
    "no matches", "no module", "no rule", "unknown", "unrecogni", "illegal", "invalid", "unexpected", "unsupported",
    "denied", "refused", "timed out", "cannot", "could not", "too many", "missing", "ignored by", "accepts at",
    "read-only", "not defined", "bad subst", "is not a ",
)  # fmt: skip
# A capitalised sentence that is not code, perhaps after an address: "git@host: Permission denied (publickey)."
_SENTENCE = r"(?:\S+@\S+: )?[A-Z][a-z]+ [^={}]*$"
# The parts of a message that differ from one occurrence of an error to the next.
_VARYING_PARTS = (
    r"\[redacted [^\]]*\]",  # Masked secrets.
    r"\S*(?:[/\\@*]|\w\?\w)[^\s:,)]*",  # Paths, URLs, addresses and patterns.
    r"[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{1,4}\b['\"`]?(?::\d+)*",  # Files and hosts.
    r"\b(?=[a-f]*\d)[0-9a-f]{7,}\b|(?<![\w-])v?\d[\w.:]*",  # Hashes and numbers.
)
_QUOTED = r"(?<!\w)(['\"`])[^'\"`]*\1"  # Text between a pair of quotes or backticks.
# One or more ellipses, with the quotes, brackets and punctuation around and between them: `'…': (…)`.
_RUN_OF_ELLIPSES = rf"['\"`(]?{_ELLIPSIS}(?:[\s'\"`:,()]*{_ELLIPSIS})*['\"`)]?"
_LEADING_PUNCTUATION = r"^(?:[^\w'`-]|-\s)+"  # It does not match ', ` or the dashes of a flag.
_WORD_OR_FLAG = r"-*\w[\w-]*"


class ErrorLine(namedtuple("ErrorLine", ["line", "kind", "named_program", "message"])):
    """One line of a command's output that reports an error.

    `kind` is USAGE, ENVIRONMENT or OTHER. `named_program` is the program that printed the line or, for "command not
    found", the one that is missing. It is empty if the line names none. `message` is the line without its prefix and
    without the paths and numbers that vary.
    """

    __slots__ = ()
    line: str
    kind: str
    named_program: str
    message: str

    @property
    def is_missing_program(self) -> bool:
        return self.message == NOT_FOUND

    @property
    def is_from_the_shell(self) -> bool:
        return bool(re.fullmatch(_SHELLS, self.named_program))

    @property
    def is_transient(self) -> bool:
        return bool(re.search(_TRANSIENT, self.line))

    def signature(self, program: str) -> str:
        """Return the text that identifies the error across sessions, such as "jq: command not found".

        `program` is the program that was run. It goes into the signature only if the line names no program and the
        message is too short to tell errors apart.
        """
        message_words = " ".join(re.findall(_WORD_OR_FLAG, self.message))
        if self.is_from_the_shell:
            return f"shell: {message_words}"
        if self.named_program:
            return f"{self.named_program}: {message_words}"
        if len(message_words.split()) >= _DISTINCTIVE_WORDS[self.kind]:
            return message_words
        return f"{program}: {message_words}"


def signatures_in(shell_line: str, output: str, *, has_failed: bool) -> list[str]:
    """The signatures that the errors in a shell line's output may have, whichever of its programs printed them."""
    from project_memory.learning.shell.parsing import parse, through_ssh  # Most outputs need no parser.

    errors = error_lines(output, has_failed=has_failed)
    commands = through_ssh(parse(shell_line[:_LONGEST_COMMAND_LINE]))[:_MOST_PROGRAMS]
    programs = {command.program for command in commands}
    if not programs:
        programs = {""}  # Some signatures name no program, and those are still wanted.
    return sorted({error.signature(program) for error in errors for program in programs})


def may_show_any(output: str, signatures: list[str]) -> bool:
    """Whether the output could hold an error with one of these signatures. This quick test only looks for the words."""
    text = "\n".join(outputs.lines_at_ends(output))
    for signature in signatures:
        program, _, message = signature.rpartition(": ")
        if all(word in text for word in message.split()):
            return True
        # The output may say "is not recognized" in place of "command not found", so look only for the program's name.
        # In a signature, "shell" stands for any shell, so there is then no name to look for.
        if message == NOT_FOUND and (program in text or program == "shell"):
            return True
    return False


def error_lines(output: str, *, has_failed: bool) -> list[ErrorLine]:
    """Return the error lines of an output, the most informative first.

    If the command is not known to have failed, only a line that announces itself as an error counts.
    """
    if not has_failed:
        lowered = outputs.ends_of(output).lower()
        if not any(word in lowered for word in _ERROR_WORDS):
            return []
    lines = [line[:_LONGEST_LINE] for line in outputs.safe_lines(output)]
    if not has_failed:
        lines = [line for line in lines if _announces_an_error(line)]
    lines = [line for line in lines if not re.match(_WARNING, line)]
    if not lines:
        return []

    ranked = [line for line in lines if _missing_program(line)]
    for pattern in (_USAGE, _ENVIRONMENT, *_CAUSES):
        ranked += [line for line in lines if re.search(pattern, line)]
    ranked.append(lines[-1])  # If no pattern matches, the last line is the best guess.
    distinct = list(dict.fromkeys(ranked))
    return [parse_error_line(line) for line in distinct[:_MOST_ERROR_LINES]]


def parse_error_line(line: str) -> ErrorLine:
    if program := _missing_program(line):
        return ErrorLine(line, ENVIRONMENT, program, NOT_FOUND)
    kind = _kind_of(line)
    named_program = ""
    message = _without_level(line)
    starts_with_level = message != line
    prefix = re.match(_PROGRAM_PREFIX, line)  # This also matches a label such as "error: ", which names no program.
    if not starts_with_level and prefix and _is_a_programs_name(prefix["name"]):
        named_program = prefix["name"].rpartition("/")[2]
        message = _without_level(line[prefix.end() :])
    # In a usage or environment error the quoted name is the cause, as in "unknown option '--fast'".
    return ErrorLine(line, kind, named_program, _stable_message(message, keeps_quoted_names=kind != OTHER))


def _without_level(line: str) -> str:
    """Remove a leading severity label, such as "error: "."""
    if re.match(_LEVEL_WORD_IN_SENTENCE, line):
        return line
    return re.sub(_LEVEL, "", line)


def _announces_an_error(line: str) -> bool:
    """Whether the line is plainly an error, even if the command is not known to have failed.

    It must either start with a severity label, or report a USAGE or ENVIRONMENT error. In the second case it must be a
    sentence or start with a name, such as "git: ".
    """
    if re.match(_LEVEL, line):
        return True
    prefix = re.match(_PROGRAM_PREFIX, line)
    if not prefix:
        return bool(re.match(_SENTENCE, line)) and _kind_of(line) != OTHER
    if _missing_program(line):
        return not re.match(_SEARCH_RESULT, line)  # A line that grep found may merely quote such an error.
    return _is_a_programs_name(prefix["name"]) and _kind_of(line) != OTHER


def _is_a_programs_name(name: str) -> bool:
    """Whether a line's prefix names a program, such as `git`, and not a file, such as a compiler's `src/main.c`."""
    return bool(re.fullmatch(rf"{_SHELLS}|(\S*/bin/)?[a-z][a-z0-9_-]*", name))


def _missing_program(line: str) -> str:
    """Return the name of the program that the line says was not found, or "" if it says no such thing."""
    if "not " not in line and "No such" not in line:  # Every pattern below needs one of these, and is slower to try.
        return ""
    for pattern in _MISSING_PROGRAM:
        if found := re.search(pattern, line):
            return found["program"].rpartition("/")[2]
    return ""


def _kind_of(line: str) -> str:
    if re.search(_USAGE, line):
        return USAGE
    return ENVIRONMENT if re.search(_ENVIRONMENT, line) else OTHER


def _stable_message(message: str, *, keeps_quoted_names: bool) -> str:
    """Return the message with an ellipsis in place of each path, number and hash, shortened and tidied."""
    if not keeps_quoted_names:
        message = re.sub(_QUOTED, _ELLIPSIS, message)
    for pattern in _VARYING_PARTS:
        message = re.sub(pattern, _ELLIPSIS, message)
    message = re.sub(_RUN_OF_ELLIPSES, _ELLIPSIS, message)
    while len(message) > _LONGEST_MESSAGE and ": " in message:  # In "a: b: c", the real cause comes last.
        message = message.partition(": ")[2]
    if len(message) > _LONGEST_MESSAGE:
        message = message[:_LONGEST_MESSAGE].rpartition(" ")[0]  # Cut at the end of a word.
    for _ in range(_MOST_DANGLING_WORDS):
        message = re.sub(_DANGLING_WORD, "", message.rstrip(f" :.,={_ELLIPSIS}"))
    message = re.sub(_LEADING_PUNCTUATION, "", message)
    return message.replace('"', "'")  # A lesson shows the message between double quotes, so it must have none itself.
