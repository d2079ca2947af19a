"""Works out the exact command that runs this program, for briefs, hints and the hosts' permission rules."""

from __future__ import annotations

import json
import os
import sys

from project_memory import resources
from project_memory.files import read_bytes
from project_memory.model.text import shell_word

MANIFEST = ".installed.json"  # A file in an installed skill. It lists the skill's files and its command.


def script() -> str:
    """Return the path that Python must be given to run this program.

    That is the zip file of a one-file build, or else `memory.py`. An installation from a wheel has neither, and the
    path is then the package's folder.
    """
    if resources.one_file:
        return resources.one_file
    launcher = os.path.join(os.path.dirname(resources.PACKAGE), "memory.py")
    return launcher if os.path.exists(launcher) else resources.PACKAGE


def command(path: str | None = None) -> str:
    """Return the shell command that runs the script at `path`, by default this program's own script.

    An installed skill has the command in its manifest. Any other script is run with the current interpreter.
    """
    path = path or script()
    skill_folder = os.path.dirname(os.path.dirname(path))  # A skill's script is SKILL/scripts/memory.py.
    manifest = read_bytes(os.path.join(skill_folder, MANIFEST))
    try:
        return str(json.loads(manifest)["command"])
    except (ValueError, LookupError, TypeError):  # The manifest is missing or damaged.
        return f"{shell_path(sys.executable)} {shell_path(path)}"


def shell_path(path: str) -> str:
    """Return a path as one shell word.

    Except on Windows, the home folder is written as ~, which is shorter and does not reveal the user's name.
    """
    if os.name == "nt":
        path = path.replace(os.sep, "/")
        needs_quotes = shell_word(path) != path
        return f'"{path}"' if needs_quotes else path
    home = os.path.expanduser("~").rstrip(os.sep) + os.sep
    if path.startswith(home) and home != os.sep:  # If the home folder is /, every path would start with it.
        return "~/" + shell_word(path.removeprefix(home))
    return shell_word(path)
