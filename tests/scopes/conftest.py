import json

import pytest


@pytest.fixture
def denial(memory):
    """A function that asks the hook about a shell command, or about an edit of the file `edit`.

    It returns the hook's reason for denying the call, or "" if the call is allowed. The command is never run.
    """

    def ask(command=None, *, edit=None, session="s1", cwd=None, env=None):
        if edit:
            call = {"tool_name": "Write", "tool_input": {"file_path": str(edit)}}
        else:
            call = {"tool_name": "Bash", "tool_input": {"command": command}}
        payload = {"hook_event_name": "PreToolUse", "session_id": session, "cwd": str(cwd or memory.root), **call}
        output = memory.spawn("hook", stdin=json.dumps(payload), env=env)
        assert (output.exit_code, output.err) == (0, "")
        if not output.out:
            return ""
        reply = json.loads(output.out)["hookSpecificOutput"]
        assert reply["permissionDecision"] == "deny"
        return reply["permissionDecisionReason"]

    return ask
