"""Runs Windows' Python under wine. That is not Windows itself, but it has Windows' paths and file locks."""

import os
import shlex
import shutil
import subprocess
from contextlib import contextmanager

from project_memory.cli.main import Output
from support.programs import DEV
from support.project import SCRIPT, Project, bare_environment, need

PROGRAMS = (DEV / "windows").resolve()
TIMEOUT_SECONDS = 300


def on_windows(path):
    """Return the path as a Windows program sees it. Wine maps the root folder to the drive Z."""
    return f"Z:{path}"


PYTHON = on_windows(PROGRAMS / "python.exe")


@contextmanager
def running_wine(folder):
    """Set up a new Windows installation in the folder, and yield the environment variables that select it.

    Wine's server is started here, with no pipes. If a test's command started it, it would hold that command's pipes.
    """
    need(shutil.which("wine") and (PROGRAMS / "python.exe").exists(), "wine or Windows' Python is not installed")
    path = [PROGRAMS, PROGRAMS / "Library/bin"]
    variables = {
        "WINEPREFIX": str(folder / "prefix"),
        "WINEDEBUG": "-all",
        # Turn off .NET, the HTML engine and desktop menus, which wine would otherwise try to set up.
        "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
        "WINEPATH": ";".join(on_windows(part).replace("/", "\\") for part in path),
    }

    def run_quietly(*command, check=True):
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        env = {**bare_environment(folder), **variables}
        subprocess.run(command, env=env, timeout=TIMEOUT_SECONDS, check=check, **streams)

    (folder / "prefix").mkdir()
    run_quietly("wineserver", "--persistent")
    try:
        run_quietly("wine", "cmd", "/c", "exit")  # Wine fills its prefix folder when the first program runs.
        yield variables
    finally:
        run_quietly("wineserver", "--kill", check=False)


class WindowsProject(Project):
    """A project whose commands run in Windows' Python. `wine` is the variables from `running_wine`."""

    def __init__(self, root, wine, home, **options):
        super().__init__(root, **options)
        self.wine = wine
        self.home = home

    def run(self, line, *arguments, script=SCRIPT, **options):
        return self.python(on_windows(script), *shlex.split(line), *map(str, arguments), **options)

    spawn = run  # Here every command has a process of its own.

    def python(self, *arguments, **options):
        return self._start("[sys.executable, *sys.argv[1:]]", arguments, **options)

    def cmd(self, line, **options):
        return self._start("sys.argv[1], shell=True", [line], **options)

    def _start(self, call_source, arguments, stdin="", env=None, cwd=None):
        """Run a program through a one-line launcher, which sets USERPROFILE because wine overwrites that variable.

        `call_source` is Python source for the arguments of the launcher's `subprocess.call`. It finds `arguments` in
        `sys.argv`.
        """
        home = on_windows(self.home).replace("/", "\\")
        set_home = f"os.environ['USERPROFILE'] = {home!a}"
        launcher = f"import os, subprocess, sys; {set_home}; exit(subprocess.call({call_source}))"
        ran = subprocess.run(
            ["wine", PYTHON, "-c", launcher, *arguments],
            input=stdin.encode(),
            capture_output=True,
            cwd=cwd or self.root,
            env={**os.environ, **self.wine, "XDG_DATA_HOME": home, **(env or {})},
            timeout=TIMEOUT_SECONDS,
        )
        return Output(ran.stdout.decode(errors="replace"), ran.stderr.decode(errors="replace"), ran.returncode)
