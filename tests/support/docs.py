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

_BLOCK = re.compile(r"(?ms)^(<!-- not run -->\n+)?```(sh|console)\n(.*?)^```$")


def examples(markdown):
    """Each command, with the output that it should give, or None for any."""
    for skipped, kind, body in _BLOCK.findall(markdown):
        if skipped:
            continue
        if kind == "sh":
            yield body, None
        for example in re.split(r"(?m)^\$ ", body)[1:] if kind == "console" else ():
            command = re.match(r"(?s)(?:[^\n]*\\\n)*(?:[^\n]*<<'(\w+)'\n.*?\n\1\n|[^\n]*\n)", example)[0]
            yield command, example[len(command) :].strip("\n")


def run_examples(markdown, project, env=None):
    """Returns how many ran."""
    program = f"{shlex.quote(sys.executable)} {shlex.quote(str(SCRIPT))}"
    found = list(examples(markdown))
    for command, expected in found:
        script = f'set -e\nmemory() {{ {program} "$@"; }}\n{command.replace("python3 scripts/memory.py", "memory")}'
        ran = subprocess.run(
            ["bash", "-c", script],
            cwd=project.root,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        assert ran.returncode == 0 or (expected or "").startswith("error:"), f"{command}\n{ran.stdout}"
        if expected:
            pattern = ".*?".join(map(re.escape, expected.split("...")))
            assert re.fullmatch(pattern, ran.stdout.strip("\n"), re.S), (
                f"{command}\n{ran.stdout}\nexpected:\n{expected}"
            )
    return len(found)
