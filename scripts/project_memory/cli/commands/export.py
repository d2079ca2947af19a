"""The `export` command, which writes the memory out as JSON Lines or as a Markdown digest."""

from __future__ import annotations

import os
import sys

from project_memory.cli.call import Call, Reply
from project_memory.cli.usage import READS, command
from project_memory.sync import saving
from project_memory.sync.digest import markdown


@command("export [--to PATH]", shared=READS, formats="jsonl markdown")
def export(call: Call) -> Reply:
    """Write the whole history as JSON Lines, or with --format markdown a digest of what is in force.

    The export goes to standard output, or to a new file. A digest may also replace the file of an earlier digest. Only
    the digest takes --as-of and --known-at.

        export --to history.jsonl
    """
    path = call.path("to")
    if call.text("format") == "markdown":
        return _export_digest(call, path)
    if call.has("as-of") or call.has("known-at"):
        raise call.command.error("the JSON Lines export is the whole history, so it takes no --as-of or --known-at")
    progress = call.progress_reporter("exporting")
    if not path:
        saving.stream_history(call.memory, sys.stdout.buffer, progress)
        return Reply(data=None, text="", exact=True)  # The history has been printed already.
    saving.save_history(call.memory, os.path.abspath(path), progress)
    return _saved_reply(path)


def _export_digest(call: Call, path: str | None) -> Reply:
    digest = markdown(call.snapshot())
    call.memory.release()  # Ends the read, so that other processes can write meanwhile.
    if not path:
        return Reply(data=None, text=digest, exact=True)
    saving.save_digest(call.memory, os.path.abspath(path), digest)
    return _saved_reply(path)


def _saved_reply(path: str) -> Reply:
    path = os.path.abspath(path)
    return Reply({"path": path}, f"exported to {path}")
