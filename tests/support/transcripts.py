"""Builds single lines of the hosts' transcripts.

REFUSAL, `user`, `tool` and `queue` are for Claude Code. The others are for Codex.
"""

import json

REFUSAL = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected. "
    "To tell you how to proceed, the user said:\n"
)
# The first line of a transcript.
META = {"type": "session_meta", "payload": {"id": "s1", "cwd": "/shop"}}


def user(content, **fields):
    return {"type": "user", "sessionId": "s1", "cwd": "/shop", "message": {"content": content}, **fields}


def tool(name, output, *, is_error=False, **fields):
    """Return two lines: the agent's call of a tool, and its result."""
    use = {"type": "tool_use", "id": "t1", "name": name, "input": {"command": "tox"}}
    result = {"type": "tool_result", "tool_use_id": "t1", "content": output, "is_error": is_error}
    return [{**user([use]), "type": "assistant"}, user([result], **fields)]


def queue(operation, **fields):
    """Return a change to the queue of messages that wait while the agent is busy."""
    return {"type": "queue-operation", "operation": operation, **fields}


def call(id, name, **arguments):
    payload = {"type": "function_call", "call_id": id, "name": name, "arguments": json.dumps(arguments)}
    return {"type": "response_item", "payload": payload}


def output(id, text):
    return {"type": "response_item", "payload": {"type": "function_call_output", "call_id": id, "output": text}}


def exited(id, code, text):
    """Return the output of a call whose command has ended."""
    return output(id, f"Wall time: 1 seconds\nProcess exited with code {code}\nOutput:\n{text}")


def running(id, text):
    """Return the output of a call whose command is still running."""
    return output(id, f"Wall time: 1 seconds\nProcess running with session ID 7\nOutput:\n{text}")


def completed(id, script, code, text):
    """Return the event that reports a finished command, with its script, exit code and output in one line."""
    item = {"type": "CommandExecution", "id": id, "command": ["sh", "-lc", script], "exit_code": code}
    return {"type": "event_msg", "payload": {"type": "item_completed", "item": {**item, "aggregated_output": text}}}
