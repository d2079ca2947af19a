"""Classifies a shell command by what it does, and compares two attempts at the same job.

Most rules look at a command's `goal`: its program and subcommand, such as `git push`. See `parsing.SimpleCommand`.
"""

from __future__ import annotations

import re

from project_memory.learning.shell.parsing import SimpleCommand
from project_memory.learning.shell.syntax import is_assignment, with_previous

# Goals that change nothing. The pattern has four groups, in this order:
# - plain programs, such as `ls`
# - subcommands of Git, such as `git log`
# - subcommands of other known tools, such as `docker ps`
# - subcommands that only read in any program, such as `status`
_READ_ONLY_GOALS = (
    r"(ls|ll|cat|head|tail|less|more|grep|egrep|rg|ag|find|fd|tree|wc|pwd|echo|printf|which|type|whereis|file|stat|du|"
    r"df|ps|pgrep|lsof|ss|netstat|id|whoami|uname|date|printenv|diff|cmp|sort|uniq|cut|tr|awk|sed|jq|yq|nl|test|\[+|"
    r"true|false|:|sleep|wait|man|realpath|readlink|basename|dirname|command|set|for|while|done|fi|\}|exit|tee|ping|"
    r"dig|nslookup|nproc|free|od|xxd|hexdump|strings|column|Get-\w+|Select-\w+|"
    r"git (status|log|diff|show|blame|branch|remote|rev-parse|describe|ls-files|ls-remote|grep|reflog|shortlog)|"
    r"(docker( compose)?|podman|kubectl|helm|npm|pnpm|yarn|(uv )?pip|systemctl|brew|go|gh pr|nvm|pyenv) "
    r"(ps|ls|list|logs|show|view|info|get|describe|status|images|inspect|freeze|why|version|versions|env|outdated)|"
    r"\S+( \S+)? (status|view|list|show|diff|checks|watch|whoami))"
)
# Goals that change source files, such as `black`, `cargo fmt`, `npm run lint:fix` and `git stash`.
_REWRITING_GOALS = (
    r"(patch|apply_patch|mv|black|isort|gofmt|rustfmt|.* (fmt|format|fix|\S+[:_-]fix)|"
    r"git (apply|am|checkout|switch|restore|stash|reset|revert|merge|rebase|cherry-pick|mv|rm))"
)
_SHELL_STATE_PROGRAMS = "cd pushd export unset source ulimit eval"
_HOUSEKEEPING_PROGRAMS = "mkdir cp ln chmod chown touch rm"
# Words in the name of a command that prepares for other work, as in `npm install` or `make db-migrate`.
_SET_UP_WORDS = (
    "install ci i add sync start up restart migrate migration upgrade generate gen codegen build compile seed "
    "login auth init setup bootstrap prepare fetch pull submodule lfs use activate download restore tidy vendor deps "
    "config configure venv createdb create enable clean update rebuild allow local ssh-add collectstatic"
)
# Words in the goal of a check: a test runner, a linter or a type checker.
_CHECKS = (
    r"\b(pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|tests?|spec|check|lint|verify|mypy|pyright|"
    r"eslint|flake8|pylint|rubocop|tsc|clippy|vet|shellcheck|pre-commit)\b"
)
# Flags that choose among tests.
_TEST_SELECTION_FLAGS = (
    r"(-k|-m|-t|-g|-run|-short|-pl|-Dtest|--(tests?|grep|filter|only|ignore|deselect|exclude|lf|last-failed|lib|bin|"
    r"package|select|files|spec|shard|changed|onlyChanged|testPath\w+|testName\w+|tag|example))(=.*)?"
)
# Flags, variables and settings that switch a safety check off: `--no-verify`, `-DskipTests`, `HUSKY=0` and the like.
_BYPASSES = (
    r"(?i)--(no-verify|force(-with-lease)?|insecure\S*|dry-?run|(no-|skip-|disable-)\S*(verif|check|test|ssl|tls|hook|"
    r"lint|valid|gpg|strict|audit)\S*|skip|skipLibCheck|ignore-(errors|scripts|engines|platform\S*|missing\S*)|"
    r"passWithNoTests|exit-zero|collect-only|no-run|trusted-host|break-system-packages|allow-(unauth|dirty|insec)\S*|"
    r"update-?snapshots?|snapshot-update|(validate|strict-ssl|verify)=false|cov-fail-under|max-warnings)(=.*)?|"
    r"-D\S*skip\S*|-lock=false|(\w+_)?(SKIP|NO_VERIFY|INSECURE)\w*=.*|HUSKY=0|\w*(TLS_REJECT\w*|HTTPSVERIFY)=0|"
    r"\S*(sslVerify|strict-ssl|gpgsign)(=false)?|core\.hooksPath=.*|StrictHostKeyChecking=no"
)
# The short flags that switch a safety check off, by goal or program. Jest's `-u`, for one, overwrites the snapshots.
_SHORT_BYPASSES = {
    "git push": "-f -n", "git commit": "-n", "git add": "-f", "curl": "-k", "make": "-n -i -k", "rsync": "-n",
    "gradle": "-x", "npm": "-f", "jest": "-u", "vitest": "-u",
}  # fmt: skip
# Flags that only change how much is printed.
_VERBOSITY = r"-[vq]+|-s|-x|--(verbose|quiet|silent|debug|stacktrace|info|tb|color|no-color|progress|reporter)(=.*)?"
# Flags that do not take the next word as their value. Some have no value, as `-y`, and some include it, as `--tag=x`.
_SWITCHES = rf"{_VERBOSITY}|--|-[uyd]|-race|--no-.*|--.*=.*|-D.*"
_PROSE_FLAGS = ("--message", "--title", "--body", "--notes")
_OWN_NAME = r"(^|/)(memory\.pyz?|project[-_]memory)$"  # A word that starts this program, such as scripts/memory.py.
_MOST_WORDS_UP_TO_OWN_NAME = 4  # The name may be the fourth word, as in `uv run python memory.py`.
# Matches a word that names a test, such as a.py::test_b, test_a.py, a.spec.ts or a_test.go.
# `[jtrgp]` is the first letter of the extension js, ts, rb, go or py.
_TEST_NAME = r"::|test_\w+\.|[._](test|spec)\.[jtrgp]"
_FILE_NAME = r"[\w./][\w./-]*\.[A-Za-z]\w*"  # A path with an extension.
_IN_PLACE_FLAG = r"-\w?i|--in-place"  # As in `sed -i` and `perl -pi`.
# Words with which an error says that a name was wrong.
_MISNAMED = r"(?i)unknown|invalid|not match|no matching|unrecognized|not a valid"


def effect_of(command: SimpleCommand) -> str:
    """Return what a command does.

    "looks"     it only reads, as `ls` does
    "edits"     it changes source files, as `sed -i` does
    "prepares"  it is set-up for another command, as `npm install` is
    "acts"      it does any other work, as `pytest` does
    """
    if _rewrites_files(command):
        return "edits"
    if _only_assigns(command):
        return "prepares"
    if _only_prints(command):
        writes_a_file = command.files_written or _tees_to_a_file(command)
        return "edits" if writes_a_file else "looks"
    if command.is_piped_into and command.program in ("sh", "bash", "zsh"):  # An installer: `curl ... | sh`.
        return "prepares"
    if command.is_interpreted and not command.subcommand:  # An inline script, as in `python -c`.
        may_write = command.has_heredoc or re.search(r"write|unlink|remove", command.text)
        return "edits" if may_write else "looks"
    if changes_shell_state(command) or is_housekeeping(command):
        return "prepares"
    if (_is_named_like_set_up(command) or _starts_a_service(command)) and not is_check(command):
        return "prepares"
    return "acts"


def _rewrites_files(command: SimpleCommand) -> bool:
    if command.program in ("sed", "perl") and any(re.match(_IN_PLACE_FLAG, word) for word in command.arguments):
        return True
    if _has_flag(command, "--fix", "--write"):
        return True
    only_reports = _has_flag(command, "--check", "--diff", "-l")  # As in `black --check` and `gofmt -l`.
    return not only_reports and bool(re.fullmatch(_REWRITING_GOALS, command.goal))


def _only_prints(command: SimpleCommand) -> bool:
    asks_for_help_or_version = _has_flag(command, "--help", "--version") or command.arguments == ["-v"]
    return not command.argv or asks_for_help_or_version or bool(re.fullmatch(_READ_ONLY_GOALS, command.goal))


def _tees_to_a_file(command: SimpleCommand) -> bool:
    """Whether it is a `tee` into something other than a log or a temporary file."""
    if command.program != "tee":
        return False
    return not any(word.startswith("/tmp/") or ".log" in word for word in command.arguments)


def _is_named_like_set_up(command: SimpleCommand) -> bool:
    if command.goal == "git add":  # Unlike `yarn add`, it installs nothing.
        return False
    goal_and_target = " ".join([command.goal, *operands(command)[:1]])
    names = {command.program, *re.split(r"[\s:_./-]+", goal_and_target)}  # `db:migrate` gives db and migrate.
    return bool(names.intersection(_SET_UP_WORDS.split()))


def _starts_a_service(command: SimpleCommand) -> bool:
    return command.next_operator == "&" or (command.family == "docker run" and _has_flag(command, "-d"))


def _has_flag(command: SimpleCommand, *flags: str) -> bool:
    return any(flag in command.arguments for flag in flags)


def changes_shell_state(command: SimpleCommand) -> bool:
    return command.program in _SHELL_STATE_PROGRAMS.split() or _only_assigns(command)


def _only_assigns(command: SimpleCommand) -> bool:
    """Whether it only sets variables, as `PATH=$PATH:/opt/bin` does. `A=$(ls)` runs a command as well."""
    return bool(command.words) and all(is_assignment(word) and "$(" not in word for word in command.words)


def is_fixer(command: SimpleCommand) -> bool:
    """Whether it is a tool that mends files by itself, such as a formatter."""
    is_told_what_to_change = command.program in ("git", "sed", "perl", "mv") or command.program.endswith("patch")
    return _rewrites_files(command) and not is_told_what_to_change


def is_housekeeping(command: SimpleCommand) -> bool:
    """Whether it only arranges files and folders, as `mkdir` and `cp` do."""
    return command.program in _HOUSEKEEPING_PROGRAMS.split()


def is_check(command: SimpleCommand) -> bool:
    """Whether it runs tests, a linter or a type checker."""
    return bool(re.search(_CHECKS, command.goal.replace("_", " ")))  # So that `run_tests.sh` has the word `tests`.


def runs_project_memory(command: SimpleCommand) -> bool:
    """Whether it runs this program, perhaps through an interpreter or a wrapper."""
    return any(re.search(_OWN_NAME, word) for word in command.words[:_MOST_WORDS_UP_TO_OWN_NAME])


def bypass_words(command: SimpleCommand) -> set[str]:
    """Return the command's words that switch a safety check off, such as `--no-verify`."""
    found = {word for word in command.words if re.fullmatch(_BYPASSES, word)}
    short_bypasses = _SHORT_BYPASSES.get(command.goal, "").split() + _SHORT_BYPASSES.get(command.program, "").split()
    for word in command.arguments:
        if re.fullmatch(r"-[A-Za-z]{1,6}", word):  # Short flags may be bundled, as in `-an`.
            found.update(f"-{letter}" for letter in word[1:] if f"-{letter}" in short_bypasses)
    return found


def operands(command: SimpleCommand) -> list[str]:
    """What a command works on. A word after an unfamiliar flag is taken for that flag's value."""
    found = []
    for previous, word in with_previous(command.arguments):
        is_value = previous.startswith("-") and not re.fullmatch(_SWITCHES, previous)
        if not (is_value or word.startswith(("-", "+")) or is_assignment(word)):
            found.append(word)
    return found


def essential_words(command: SimpleCommand) -> list[str]:
    """Return the words that can decide whether a command works: all but `time`, verbosity flags and messages."""
    words = without_prose(command, command.words)
    return [word for word in words if word != "time" and not re.fullmatch(_VERBOSITY, word)]


def without_prose(command: SimpleCommand, words: list[str]) -> list[str]:
    """Return `words`, which are some of the command's, without the text of any commit message, title or body."""
    flags = (*_PROSE_FLAGS, "-m", "-am") if command.goal in ("git commit", "git tag") else _PROSE_FLAGS
    return [word for previous, word in with_previous(words) if previous not in flags]


def is_narrower(worked: SimpleCommand, failed: SimpleCommand) -> bool:
    """Whether `worked` is a check that was given fewer things to check than `failed`, or different ones.

    For example, `pytest -k login` is narrower than `pytest`.
    """
    if not is_check(worked):
        return False
    added = [word for word in worked.arguments if word not in failed.arguments]
    selects_a_crate = worked.program == "cargo" and "-p" in added
    selects = selects_a_crate or any(re.fullmatch(_TEST_SELECTION_FLAGS, word) for word in added)
    names_a_test = any(re.search(_TEST_NAME, word) for word in added)
    return selects or names_a_test or set(operands(worked)) != set(operands(failed))


def is_other_job(worked: SimpleCommand, failed: SimpleCommand, error: str) -> bool:
    """Whether `worked` left out a target of `failed`, and so did another job.

    It is still the same job if the `error` said that the target's name was wrong, and `worked` has another target.
    """
    # A file is a target even if it follows a flag, where `operands` takes it for the flag's value.
    file_names = [word for word in failed.arguments if re.fullmatch(_FILE_NAME, word)]
    targets = operands(failed) + file_names
    # `operands` assumes that `-u` has no value, so in `mysql -u root` it mistakes the user's name for a target. Running
    # the command without `-u root` is still the same job.
    if "-u" not in worked.arguments:
        user_names = [word for previous, word in with_previous(failed.arguments) if previous == "-u"]
        targets = [target for target in targets if target not in user_names]
    dropped = [target for target in targets if not any(target in word for word in worked.arguments)]
    if not dropped:
        return False
    was_misnamed = bool(re.search(_MISNAMED, error)) and all(target in error for target in dropped)
    was_corrected = was_misnamed and bool(operands(worked))
    return not was_corrected
