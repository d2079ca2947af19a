"""Runs Git to ask about a repository."""

from __future__ import annotations

import subprocess
from collections.abc import Sequence

from project_memory.store.checkout import environment_for_git


def git_output(root: str, arguments: Sequence[str | bytes], *, timeout: float) -> bytes:
    """Run Git in the folder `root`, with no access to the network, and return its standard output.

    Raises OSError if Git is missing, and a SubprocessError if it fails or takes too long.
    """
    environment = environment_for_git(root)
    environment["GIT_NO_LAZY_FETCH"] = "1"  # A partial clone must not fetch the files that it lacks.
    return subprocess.run(
        ["git", "-c", "protocol.allow=never", *arguments],
        cwd=root,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=timeout,
        check=True,
    ).stdout
