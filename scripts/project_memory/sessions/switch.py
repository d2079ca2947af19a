"""Two switches that hooks read from their process: one turns them off, and one marks a project's committed hooks."""

from __future__ import annotations

import os
import sys

OFF_SWITCH = "MEMORY_OFF"  # This variable stops all hooks, whatever the setting `enabled` says.
# Committed hook lines run `python -X project_hook`, which Python notes in `sys._xoptions`. A flag of our own would not
# do, since an older release would refuse it. Nor would an environment variable, which each shell sets differently.
PROJECT_HOOK = "project_hook"


def is_switched_off() -> bool:
    return os.environ.get(OFF_SWITCH, "") not in ("", "0", "false")


def is_project_hook() -> bool:
    """Whether the hook comes from the project's committed settings, which the person has agreed to trust."""
    return PROJECT_HOOK in sys._xoptions
