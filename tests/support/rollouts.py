"""Made-up lines of a Codex transcript, which Codex calls a rollout."""

import json


def function_calls(*calls, session="one"):
    """Yield a rollout whose commands appear only as function calls, without any `item_completed` events.

    Each call is a tuple of its arguments, exit code and output.
    """
    yield {"type": "session_meta", "payload": {"id": session, "cwd": "/srv/shop"}}
    for number, (arguments, code, output) in enumerate(calls):
        call = {"type": "function_call", "name": "exec_command", "arguments": json.dumps(arguments)}
        result = {"type": "function_call_output", "output": f"Process exited with code {code}\nOutput:\n{output}"}
        for payload in (call, result):
            yield {"type": "response_item", "payload": {**payload, "call_id": f"call-{number}"}}
