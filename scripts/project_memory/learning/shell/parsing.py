"""Says what each command of a shell line is for: its program and subcommand, under any wrappers."""

from __future__ import annotations

from project_memory.learning.shell.syntax import is_assignment, split_line, with_previous, without_redirections

# A wrapper runs the command that follows it, as `sudo` does and as the shell's `then` does. Each wrapper is listed with
# those of its flags that take a value.
_WRAPPERS = {
    "sudo": "-u -g", "env": "-u -C", "time": "", "timeout": "-s -k", "nice": "-n", "nohup": "", "command": "",
    "exec": "", "npx": "-p --package", "bunx": "", "uvx": "--from --with --python", "xvfb-run": "-s", "corepack": "",
    "cross-env": "", "dotenv": "-e -f", "uv run": "--with --python -p --extra --group --project --directory --env-file",
    "poetry run": "", "pipenv run": "", "pdm run": "", "hatch run": "", "pipx run": "", "conda run": "-n -p",
    "bundle exec": "", "pnpm exec": "", "pnpm dlx": "", "yarn dlx": "", "npm exec": "", "mise exec": "",
    "python -m": "", "do": "", "then": "", "else": "", "if": "", "{": "",
}  # fmt: skip
# Maps other names of a program to its usual name.
_USUAL_NAMES = {"gradlew": "gradle", "mvnw": "mvn", "gmake": "make", "py": "python", "nodejs": "node", ".": "source"}
_INTERPRETERS = ("python", "node", "ruby", "perl", "php", "bash", "sh", "zsh", "tsx", "ts-node", "pwsh")
_INLINE_SCRIPT_FLAGS = {"-c", "-e", "-lc", "-p", "-"}  # With one of these, an interpreter runs no script file.
_PROGRAMS_WITH_SUBCOMMANDS = (
    "git", "npm", "pnpm", "yarn", "bun", "deno", "make", "just", "task", "cargo", "go", "pip", "uv", "poetry", "pipenv",
    "conda", "docker", "podman", "kubectl", "helm", "gh", "terraform", "tofu", "gradle", "mvn", "dotnet", "bundle",
    "gem", "rails", "rake", "composer", "mix", "apt", "apt-get", "brew", "systemctl", "service", "aws", "gcloud", "az",
    "alembic", "prisma", "flask", "ruff", "playwright", "swift", "flutter", "nvm", "pyenv", "rustup", "pre-commit",
    "manage.py", "artisan", "fly", "cdk", "bazel", "mise", "glab",
)  # fmt: skip
# A group is a subcommand or script that has subcommands of its own, as in `docker compose up`.
_GROUPS = ("compose", "pip", "mod", "workspace", "pr", "release", "s3", "run-script", "manage.py", "artisan")
_SCRIPT_RUNNERS = ("npm", "pnpm", "yarn", "bun", "mise")  # For these, `run` is a group too.
_NOUN_THEN_VERB = ("gh", "glab", "aws", "az", "gcloud")  # For these, every first subcommand is a group.
_SSH_FLAGS_WITH_A_VALUE = ("-i", "-p", "-o", "-l", "-F", "-J", "-L", "-R", "-D")
# The word after one of these flags is no subcommand, like the `web` of `git -C web status`.
_FLAGS_WITH_A_VALUE = (
    "-C", "-c", "-f", "-p", "-n", "-H", "-j", "-pl", "--prefix", "--cwd", "--dir", "--filter", "--file", "--context",
    "--namespace", "--profile", "--project",
)  # fmt: skip
_EQUIVALENT_TOOLS = {"pnpm": "npm", "yarn": "npm", "bun": "npm", "podman": "docker", "tofu": "terraform"}
_NPM_INSTALLS = ("ci", "i", "add")  # These subcommands are in the family `npm install`.


class SimpleCommand:
    """One part of a shell line. For the first part of `CI=1 npx pnpm run build --fast > out.txt && ls`:

    text           CI=1 npx pnpm run build --fast > out.txt
    words          CI=1 npx pnpm run build --fast
    prefix_words   CI=1 npx
    argv           pnpm run build --fast
    program        pnpm
    subcommand     run build
    arguments      --fast
    goal           pnpm run build
    family         npm build
    files_written  out.txt
    next_operator  &&
    """

    def __init__(self, text: str, words: list[str], next_operator: str, *, is_piped_into: bool) -> None:
        self.text = text
        self.next_operator = next_operator
        self.is_piped_into = is_piped_into
        self.host = ""  # The other machine on which it runs, for a command inside `ssh HOST '...'`.
        self.has_heredoc = any(word.startswith("<<") for word in words)
        self.words, self.files_written = without_redirections(words)
        self.argv = _unwrapped(self.words)
        self.program = _program_name(self.argv[0]) if self.argv else ""
        self.subcommand, self.arguments = _split_subcommand(self.program, self.argv[1:])
        self.goal = " ".join([self.program, *self.subcommand])

    @property
    def family(self) -> str:
        """The goal in a form that equivalent commands share.

        `yarn add` and `npm ci` both give `npm install`. `python build.py` and `./build.py` both give `build.py`.
        """
        names = self.goal.split()
        if self.is_interpreted and self.subcommand:
            names = names[1:]  # Drop the interpreter.
        if names[:2] == ["uv", "pip"]:
            names = names[1:]  # Drop `uv`.
        if not names:
            return ""
        tool, *subcommand = names
        tool = _EQUIVALENT_TOOLS.get(tool, tool)
        if tool == "npm":
            subcommand = [name for name in subcommand if name != "run"]  # `npm run build` is the same as `yarn build`.
            subcommand = ["install" if name in _NPM_INSTALLS else name for name in subcommand]
        return " ".join([tool, *subcommand])

    @property
    def prefix_words(self) -> list[str]:
        """The assignments and wrappers before the program."""
        # `argv` can be longer than `words`, since it spells `docker-compose` as two words.
        prefix_length = max(len(self.words) - len(self.argv), 0)
        return self.words[:prefix_length]

    @property
    def is_interpreted(self) -> bool:
        return self.program in _INTERPRETERS


def parse(line: str) -> list[SimpleCommand]:
    parts = []
    is_piped_into = False
    for segment in split_line(line):
        parts.append(SimpleCommand(segment.text, segment.words, segment.operator, is_piped_into=is_piped_into))
        is_piped_into = segment.operator in ("|", "|&")
    if parts and parts[-1].next_operator == ";":  # A `;` at the end of the line joins nothing.
        parts[-1].next_operator = ""
    return parts


def through_ssh(parts: list[SimpleCommand]) -> list[SimpleCommand]:
    """The parts, with the commands of `ssh HOST '...'` in place of the `ssh`."""
    found = []
    for part in parts:
        remote = _remote_parts(part) if part.program == "ssh" else []
        found += remote or [part]
    return found


def _remote_parts(ssh: SimpleCommand) -> list[SimpleCommand]:
    """Return the commands that an `ssh` runs on the other machine. They follow its first operand, `[USER@]HOST`."""
    for position, (previous, word) in enumerate(with_previous(ssh.arguments)):
        if not word.startswith("-") and previous not in _SSH_FLAGS_WITH_A_VALUE:
            remote = parse(" ".join(ssh.arguments[position + 1 :]))
            for part in remote:
                part.host = word.rpartition("@")[2]
            if remote:
                remote[-1].next_operator = ssh.next_operator
            return remote
    return []


def _program_name(word: str) -> str:
    """Return a program's usual name, without its folder, `.exe` or Python version: `/bin/python3.9` gives `python`."""
    name = word.replace("\\", "/").rpartition("/")[2].removesuffix(".exe")
    unversioned = name.rstrip("0123456789.")
    if unversioned in ("python", "pip"):
        return unversioned
    return _USUAL_NAMES.get(name, name)


def _unwrapped(words: list[str]) -> list[str]:
    """The words from the real program on, past any assignments and wrappers."""
    while words:
        if is_assignment(words[0]):
            words = words[1:]
        elif _program_name(words[0]) == "docker-compose":
            return ["docker", "compose", *words[1:]]
        elif wrapper := _leading_wrapper(words):
            words = _after_wrapper(wrapper, words)
        else:
            break
    return words


def _leading_wrapper(words: list[str]) -> str | None:
    program = _program_name(words[0])
    first_two = " ".join([program, *words[1:2]])
    if first_two == "command -v":  # It looks a program up, and does not run it.
        return None
    if first_two in _WRAPPERS:
        return first_two
    return program if program in _WRAPPERS else None


def _after_wrapper(wrapper: str, words: list[str]) -> list[str]:
    """Drop the wrapper and its own arguments."""
    position = len(wrapper.split())
    while position < len(words):
        word = words[position]
        is_duration = wrapper == "timeout" and word[:1].isdigit()
        if not word.startswith("-") and not is_duration:
            break
        takes_a_value = word in _WRAPPERS[wrapper].split()
        position += 2 if takes_a_value else 1
    return words[position:]


def _split_subcommand(program: str, args: list[str]) -> tuple[list[str], list[str]]:
    """Return the arguments that belong to the goal, and the others. An interpreter's subcommand is its script."""
    is_interpreter = program in _INTERPRETERS
    # Only the first two arguments are looked at, since a later `-c` is likely to be a script's own flag.
    if is_interpreter and _INLINE_SCRIPT_FLAGS.intersection(args[:2]):
        return [], args
    # Whether the next word that is no option belongs to the subcommand.
    expects_name = is_interpreter or program in _PROGRAMS_WITH_SUBCOMMANDS
    subcommand = []
    other_arguments = []
    for previous, word in with_previous(args):
        # Options include the `+nightly` of `cargo +nightly build`, the `CC=gcc` of `make CC=gcc`, and a flag's value.
        is_option = not word or word.startswith(("-", "+")) or "=" in word or previous in _FLAGS_WITH_A_VALUE
        is_path = "/" in word and program in _NOUN_THEN_VERB  # Such as `owner/repo` or `s3://bucket`.
        if expects_name and not is_option and not is_path:
            name = word.rpartition("/")[2] if is_interpreter else word
            subcommand.append(name)
            # A verb follows a noun, as in `gh pr create`. But an endpoint follows `gh api`.
            is_noun = program in _NOUN_THEN_VERB and len(subcommand) == 1 and name != "api"
            expects_name = is_noun or name in _GROUPS or (name == "run" and program in _SCRIPT_RUNNERS)
        else:
            other_arguments.append(word)
    return subcommand, other_arguments
