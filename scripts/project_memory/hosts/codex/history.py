"""Searches a rollout (a Codex transcript) backwards for the earlier lines about one tool call or one process."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from project_memory.hosts import transcript
from project_memory.hosts.codex import calls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json

    # The type of `JsonLinesTranscript.entries_before`, which yields the earlier lines that contain a text.
    LookBack = Callable[[str], Iterator[Json]]

# The model may call a tool that runs a script, which in turn runs commands. Such a command's id has this prefix, and
# does not show which call ran the script.
_SCRIPTED_ID_PREFIX = "exec-"


class CallHistory:
    """What the earlier lines say about the call with this id.

    `call` is the model's call, or None if it is not found. For a command that a script ran, it is the script's call.
    `has_ended` says whether an earlier line has already given the call's outcome.
    """

    def __init__(self, entries_before: LookBack, id: str) -> None:
        self.call: calls.Call | None = None
        self.has_ended = False
        if id.startswith(_SCRIPTED_ID_PREFIX):
            self.call = _latest_script_call(entries_before)
            return
        # The lines come newest first, so any outcome is met before the call itself.
        for entry in entries_before(f'"{id}"'):
            payload = entry["payload"]
            if payload.get("type") == "item_completed" and payload["item"].get("id") == id:
                self.has_ended = payload["item"]["type"] in calls.COMMAND_AND_EDIT_TYPES
            elif payload.get("call_id") != id:
                continue  # The line only mentions the id, and is not about this call.
            elif payload["type"] in calls.OUTPUT_TYPES and calls.Output(payload).outcome != transcript.UNKNOWN:
                self.has_ended = True
            elif payload["type"] in calls.CALL_TYPES:
                self.call = calls.Call(payload)
                return


def process_history(entries_before: LookBack, process_id: str) -> tuple[calls.Call | None, list[calls.Output]]:
    """Return the call that started a process, and the process's outputs so far, the oldest first.

    The call is None if it is not found.
    """
    outputs: list[calls.Output] = []
    for entry in entries_before(f"{calls.STILL_RUNNING}{process_id}"):
        payload = entry["payload"]
        if payload.get("type") not in calls.OUTPUT_TYPES:
            continue
        output = calls.Output(payload)
        if output.running_process_id != process_id:
            continue
        outputs.insert(0, output)
        call = CallHistory(entries_before, payload["call_id"]).call
        # A call of any other tool only polled the running process, so the search goes on further back.
        if call and call.tool in calls.SHELL_TOOLS:
            return call, outputs
    return None, []


def _latest_script_call(entries_before: LookBack) -> calls.Call | None:
    for entry in entries_before('"custom_tool_call"'):  # A script's call has this `type`.
        payload = entry["payload"]
        if payload.get("type") in calls.CALL_TYPES and payload.get("name") == calls.SCRIPT_TOOL:
            return calls.Call(payload)
    return None
