"""Made-up input in Claude Code's formats, with which `doctor` tries the program."""

from __future__ import annotations

import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json

INSTRUCTION_FILE = "CLAUDE.md"


def hook_payload(*, cwd: str = "", session: str = "", prompt: str = "") -> str:
    return json.dumps({"cwd": cwd, "session_id": session, "prompt": prompt})


def transcript_of_a_fix(*, cwd: str, prompt: str, failing_command: str, error: str, working_command: str) -> str:
    """The text of a transcript with one prompt, a command that fails, and a command that works."""
    messages = [
        _line("user", prompt),
        *_shell_call("t0", failing_command, f"Exit code 128\n{error}", is_error=True),
        *_shell_call("t1", working_command, "done", is_error=False),
    ]
    # The session's id and the time are arbitrary.
    common = {"sessionId": "canary", "cwd": cwd, "timestamp": "2026-01-01T00:00:00Z"}
    lines = [{**message, **common, "uuid": f"u{number}"} for number, message in enumerate(messages)]
    return "".join(json.dumps(line) + "\n" for line in lines)


def _shell_call(id: str, command: str, output: str, *, is_error: bool) -> list[Json]:
    """The two transcript lines of a shell command: the call and its result."""
    return [
        _line("assistant", [{"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}}]),
        _line("user", [{"type": "tool_result", "tool_use_id": id, "content": output, "is_error": is_error}]),
    ]


def _line(speaker: str, content: Json) -> Json:
    return {"type": speaker, "message": {"content": content}}
