"""Runs the examples in a Markdown page, in order, in one project.

In an `sh` block every command must succeed. In a `console` block a command follows `$ `, and must print the lines
after it, in which `...` stands for anything. A block after the line `<!-- not run -->` is skipped.
"""

import os
import re
import shlex
import subprocess
import sys

from support.project import SCRIPT

_BLOCK = re.compile(r"(?ms)^(?P<skip_mark><!-- not run -->\n+)?```(?P<kind>sh|console)\n(?P<body>.*?)^```$")
# The command at the start of an example in a `console` block.
_COMMAND = re.compile(
    r"""(?: [^\n]* \\ \n )*                                     # Any lines that end in a backslash, and then
        (?: [^\n]* <<'(?P<end>\w+)' \n .*? \n (?P=end) \n       # a line with its here-document,
          | [^\n]* \n )                                         # or a plain line.
    """,
    re.DOTALL | re.VERBOSE,
)


def examples(markdown):
    """Yield each command with the output that it should give. The output is None where any will do."""
    for block in _BLOCK.finditer(markdown):
        if block["skip_mark"]:
            continue
        if block["kind"] == "sh":
            yield block["body"], None
            continue
        _before_first_prompt, *console_examples = re.split(r"(?m)^\$ ", block["body"])
        for example in console_examples:
            command = _COMMAND.match(example).group()
            yield command, example.removeprefix(command).strip("\n")


def run_examples(markdown, project, env=None):
    """Run and check the page's examples, and return how many there were."""
    program = f"{shlex.quote(sys.executable)} {shlex.quote(str(SCRIPT))}"
    # Pages call the program `memory` or `python3 scripts/memory.py`. Both are sent to this shell function.
    memory_function = f'memory() {{ {program} "$@"; }}'
    found = list(examples(markdown))
    for command, expected in found:
        script = "\n".join(["set -e", memory_function, command.replace("python3 scripts/memory.py", "memory")])
        ran = subprocess.run(
            ["bash", "-c", script],
            cwd=project.root,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        may_fail = expected is not None and expected.startswith("error:")
        assert ran.returncode == 0 or may_fail, f"{command}\n{ran.stdout}"
        if expected:
            pattern = ".*?".join(map(re.escape, expected.split("...")))
            assert re.fullmatch(pattern, ran.stdout.strip("\n"), re.S), (
                f"{command}\n{ran.stdout}\nexpected:\n{expected}"
            )
    return len(found)
