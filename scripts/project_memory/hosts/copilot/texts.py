"""What Copilot CLI's hooks and its transcript reader both need: the transcript's name, and a command's output."""

from __future__ import annotations

TRANSCRIPT_NAME = "events.jsonl"
_STATUS_START = "<shellId: "
_BEFORE_EXIT_CODE = " with exit code "


def read_command_output(text: str) -> tuple[str, int | None]:
    """Split a shell tool's result into what the command printed and its exit code.

    Copilot appends a status such as `<shellId: 0 completed with exit code 1>`. The exit code is None if the status is
    missing or gives none, as while the command still runs.
    """
    output, separator, rest = text.rpartition(_STATUS_START)
    if not separator:
        return text, None
    status, _, _ = rest.partition(">")
    _, _, digits = status.partition(_BEFORE_EXIT_CODE)
    exit_code = int(digits) if digits.isdecimal() else None
    return output.rstrip("\n"), exit_code
