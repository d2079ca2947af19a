"""One command of a shell line: whether an entry's `--command` names it, and which files it reads and changes."""

from __future__ import annotations

import os

from project_memory.learning.shell.parsing import SimpleCommand
from project_memory.learning.shell.syntax import with_previous
from project_memory.scopes.paths import glob_matches, has_wildcard

_SHELLS = ("sh", "bash", "zsh", "dash", "ksh")
# Programs that run their arguments as a command. For each, its flags that take a value.
_LAUNCHERS = {
    "xargs": ("-I", "-n", "-P", "-L", "-d", "-a"), "watch": ("-n",), "stdbuf": ("-i", "-o", "-e"), "doas": ("-u",),
    "setsid": (), "ionice": ("-c", "-n"), "caffeinate": (), "builtin": (),
}  # fmt: skip
# Flags whose value is the next word. That word must not be taken for a subcommand or a flag.
_FLAGS_WITH_TEXT = ("--message", "--loglevel", "--registry", "--workspace", "--git-dir", "--work-tree", "--kubeconfig")
_GIT_MESSAGE_FLAGS = ("-m", "-am")
# For a command such as "npm" or "git push", this maps other spellings of a subcommand or a flag to the usual one.
_SPELLINGS = {
    "npm": {"i": "install", "add": "install", "run-script": "run"},
    "pnpm": {"i": "install"},
    "bun": {"i": "install"},
    "git push": {"-f": "--force", "-d": "--delete"},
    "git commit": {"-n": "--no-verify", "-a": "--all"},
    "git add": {"-A": "--all", "-f": "--force"},
    "git clean": {"-f": "--force"},
    "rm": {"-r": "--recursive", "-R": "--recursive", "-f": "--force"},
}
# Programs that read the files among their operands.
_READERS = ("cat", "head", "tail", "less", "more", "nl", "bat", "sed", "awk", "grep", "rg", "jq", "Get-Content")
# Commands that change every file among their operands.
_CHANGE_EVERY_OPERAND = ("rm", "unlink", "tee", "truncate", "mv", "git rm", "git mv")
_MOST_EXPANDED = 200  # How many files one wildcard is expanded to.


class Command:
    """A command that runs in `folder`, taken apart for matching. An entry's `--command` pattern is parsed into one too.

    For `sudo git -C api push -f origin`:

    wrappers    sudo
    program     git
    subcommand  push
    flags       -C --force
    operands    api origin

    `script` is the file that an interpreter is given, such as the `build.py` of `python build.py`, or else "".
    """

    def __init__(self, words: list[str], folder: str) -> None:
        self.words = words
        self.folder = folder
        # The caller fills in the redirections.
        self.inputs: list[str] = []  # As in `< file`.
        self.outputs: list[str] = []  # As in `> file`.

        parsed = SimpleCommand(text="", words=_without_flag_texts(words), next_operator="", is_piped_into=False)
        self.program = parsed.program
        self.argv = parsed.argv
        self.wrappers = [os.path.basename(word) for word in parsed.prefix_words]
        self.script = parsed.subcommand[0] if parsed.is_interpreted and parsed.subcommand else ""
        self._goal = parsed.goal  # The program and subcommand, such as "git push".
        spellings = _SPELLINGS.get(parsed.goal) or _SPELLINGS.get(parsed.program, {})
        self.subcommand = [spellings.get(word, word) for word in parsed.subcommand]
        flags_as_written = [flag for word in parsed.arguments for flag in _flags_in(word)]
        self.flags = {spellings.get(flag, flag) for flag in flags_as_written}
        self.operands = [word for word in parsed.arguments if not word.startswith("-")]

    def is_named_by(self, pattern: Command) -> bool:
        """Whether it has the pattern's program and subcommand, and at least its wrappers, flags and operands."""
        if not set(pattern.wrappers) <= set(self.wrappers):
            return False
        if not pattern.program:  # The pattern is only a wrapper, such as `sudo`.
            return bool(pattern.wrappers)
        if pattern.program == self.program:
            is_same_command = _all_match(pattern.subcommand, self.subcommand[: len(pattern.subcommand)])
        else:  # A script is the same command whether or not its interpreter is written out.
            is_same_command = (pattern.script or pattern.program) == (self.script or self.program)
        return is_same_command and pattern.flags <= self.flags and _all_match(pattern.operands, self.operands)

    def inline_script(self) -> str:
        """The script that it is given as an argument, as by `bash -c` and `eval`."""
        if self.program == "eval":
            return " ".join(self.argv[1:])
        if self.program in _SHELLS:
            for previous, word in with_previous(self.argv):
                if "-c" in _flags_in(previous):
                    return word
        return ""

    def is_shell_reading_input(self) -> bool:
        """Whether it is a shell that takes its script from standard input, as in `bash <<END`."""
        return self.program in _SHELLS and not self.script and "-c" not in self.flags

    def launched_words(self) -> list[str]:
        """The words of a command that it runs in turn, as `xargs` and `find -exec` do."""
        if self.program == "find" and "-exec" in self.argv:
            return self.argv[self.argv.index("-exec") + 1 :]
        if self.program in _LAUNCHERS:
            flags_with_value = _LAUNCHERS[self.program]
            # The command starts at the first argument that is neither a flag nor a flag's value.
            for place, (previous, word) in enumerate(with_previous(self.argv[1:]), start=1):
                if not word.startswith("-") and previous not in flags_with_value:
                    return self.argv[place:]
        return []

    def path_of(self, word: str) -> str:
        return os.path.normpath(os.path.join(self.folder, os.path.expanduser(word)))

    def files_read(self) -> list[str]:
        """Return the files that it reads. Only those that exist count, since operands may be patterns or numbers."""
        file_names = [*self.inputs, *self.operands] if self.program in _READERS else self.inputs
        return [path for path in self._paths(file_names) if os.path.isfile(path)]

    def files_changed(self) -> list[str]:
        """Return the files that its words say it writes, moves or deletes. A program may change others unseen."""
        changed = self._paths(self.outputs)
        if self._goal in _CHANGE_EVERY_OPERAND and "--cached" not in self.flags:  # `git rm --cached` keeps files.
            # The last operand of `mv` is its destination, which is added below.
            sources = self.operands[:-1] if self._goal.endswith("mv") else self.operands
            changed += self._paths(sources)
        if self._goal in ("cp", "mv", "git mv") and self.operands:
            changed += self._destinations()
        if self.program in ("sed", "perl") and self.flags & {"-i", "--in-place"}:
            # Every argument that names an existing file counts. That leaves out flags, and scripts such as `s/a/b/`.
            changed += [path for path in self._paths(self.argv[1:]) if os.path.isfile(path)]
        if self.program == "dd":
            changed += self._paths([word.removeprefix("of=") for word in self.operands if word.startswith("of=")])
        return changed

    def _destinations(self) -> list[str]:
        """Return what `cp` or `mv` writes: its last operand, or if that is a folder, each source's copy in it."""
        *sources, last = self.operands
        target = self.path_of(last)
        if not os.path.isdir(target):
            return [target]
        return [os.path.join(target, os.path.basename(source)) for source in self._paths(sources)]

    def _paths(self, words: list[str]) -> list[str]:
        """Return the absolute paths that the words name, with wildcards expanded."""
        paths = []
        for word in words:
            path = self.path_of(word)
            if has_wildcard(word) and not os.path.exists(path):
                from glob import glob

                paths += glob(path)[:_MOST_EXPANDED]
            elif word:
                paths.append(path)
        return paths


def _without_flag_texts(words: list[str]) -> list[str]:
    """Drop the values of `_FLAGS_WITH_TEXT` and Git's messages, so that `-m '--force'` is not read as a flag."""
    takes_text = (*_FLAGS_WITH_TEXT, *_GIT_MESSAGE_FLAGS) if "git" in words else _FLAGS_WITH_TEXT
    return [word for previous, word in with_previous(words) if previous not in takes_text]


def _flags_in(word: str) -> list[str]:
    """Return the flags in a word: `-rf` gives -r and -f, and `--tag=next` gives itself and --tag."""
    if not word.startswith("-") or " " in word:  # A word with a space is quoted text, such as '- fix a typo'.
        return []
    name = word.partition("=")[0]
    if word.startswith("--"):
        return [word, name]
    letters = name.removeprefix("-").partition(".")[0]  # In `sed -i.bak`, only the `i` is a flag.
    return [f"-{letter}" for letter in letters]


def _all_match(patterns: list[str], words: list[str]) -> bool:
    """Whether the words hold a match for each pattern, in the same order."""
    remaining = (word.removeprefix("./") for word in words)
    for pattern in patterns:
        # `any` uses up `remaining` as far as the match, so the next pattern sees only later words.
        is_found = any(glob_matches(pattern.removeprefix("./"), word) for word in remaining)
        if not is_found:
            return False
    return True
