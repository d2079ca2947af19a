"""Runs a command in a fork of this process, which spares a long run the program's start-up. It needs POSIX."""

from __future__ import annotations

import io
import json
import os
import resource
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from project_memory.cli.main import execute
from project_memory.model import times

_CRASHED = 70  # The exit code after an uncaught exception, which is EX_SOFTWARE in sysexits.h.


@dataclass(frozen=True)
class Conditions:
    """What a command runs under."""

    lifetime: float = 0  # The seconds after which a signal ends it, with no chance to clean up. 0 lets it finish.
    clock_error: int = 0  # How far ahead the command's clock is, in microseconds.
    size_limit: int | None = None  # The most bytes that any file may grow to.
    payload: dict[str, str] | None = None  # A hook's standard input.
    script: Path | None = None  # Another copy of the program, to run in place of this one.


@dataclass(frozen=True)
class Result:
    exit_code: int  # Negative if it was killed.
    output: str  # Standard output, then standard error.
    seconds: float


class Command:
    """A running command. Making one starts it in a child process, and `wait` gives its result."""

    def __init__(self, folder: Path, arguments: Sequence[str], conditions: Conditions | None = None) -> None:
        self._output = tempfile.TemporaryFile()  # noqa: SIM115 (`wait` closes it)
        self._started = time.monotonic()
        self._pid = os.fork()
        if self._pid == 0:  # This is the child, which must never return to the caller.
            exit_code = _CRASHED
            try:
                exit_code = self._run_in_child(folder, arguments, conditions or Conditions())
            except BaseException:
                os.write(self._output.fileno(), traceback.format_exc().encode())
            finally:
                os._exit(exit_code)

    def _run_in_child(self, folder: Path, arguments: Sequence[str], conditions: Conditions) -> int:
        os.chdir(folder)
        sys.stdin = io.TextIOWrapper(io.BytesIO(json.dumps(conditions.payload or {}).encode()))
        if conditions.size_limit:
            resource.setrlimit(resource.RLIMIT_FSIZE, (conditions.size_limit, conditions.size_limit))
        if conditions.clock_error:
            real_now = times.now
            times.now = lambda: real_now() + conditions.clock_error
        # By default SIGALRM kills the process. The timer survives `execv`, and a lifetime of 0 sets none.
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, conditions.lifetime)
        if conditions.script:
            for stream in (1, 2):  # Standard output and standard error.
                os.dup2(self._output.fileno(), stream)
            os.execv(sys.executable, [sys.executable, str(conditions.script), *arguments])
        output = execute(arguments)
        os.write(self._output.fileno(), (output.out + output.err).encode("utf-8", "replace"))
        return output.exit_code

    def wait(self) -> Result:
        _, status = os.waitpid(self._pid, 0)
        seconds = time.monotonic() - self._started
        with self._output as output:
            output.seek(0)
            return Result(os.waitstatus_to_exitcode(status), output.read().decode(), seconds)
