"""Starts a command in the background, so that it goes on after the hook and even the host have exited."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Sequence

from project_memory import invocation
from project_memory.store.location import Location

# Flags for creating a process on Windows. `subprocess` has these constants too, but only when it runs on Windows.
_DETACHED_PROCESS = 0x00000008
_CREATE_NEW_PROCESS_GROUP = 0x00000200


def detach(location: Location, arguments: Sequence[str]) -> None:
    """Run one of this program's commands in a process of its own, and do not wait for it."""
    subprocess.Popen(
        [sys.executable, invocation.script(), "--db", location.path, *arguments],
        cwd=location.checkout.root if location.checkout else location.project,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=(_DETACHED_PROCESS | _CREATE_NEW_PROCESS_GROUP) if os.name == "nt" else 0,
    )
