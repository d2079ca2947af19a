"""Reads a hook's payload from standard input, without ever waiting long for it."""

from __future__ import annotations

import json
import os
import time

from project_memory.hosts.events import Payload
from project_memory.model.errors import Invalid

_STDIN = 0
_TIMEOUT_SECONDS = 0.5
_TIMEOUT_UNDER_POWERSHELL_SECONDS = 5  # PowerShell starts a program well before it pipes any input to it.
_CHUNK_SIZE = 1024 * 1024
_LARGEST_PAYLOAD = 32 * 1024 * 1024


def read_payload() -> Payload:
    """Read standard input until it parses as JSON. Waiting for its end would hang if a host left the pipe open."""
    if os.isatty(_STDIN):  # The command was typed at a terminal, so no payload is coming.
        return Payload({})
    received = bytearray()
    is_under_powershell = "PSModulePath" in os.environ
    timeout = _TIMEOUT_UNDER_POWERSHELL_SECONDS if is_under_powershell else _TIMEOUT_SECONDS
    deadline = time.monotonic() + timeout
    while len(received) < _LARGEST_PAYLOAD:
        chunk = _read_chunk(timeout=max(deadline - time.monotonic(), 0))
        if not chunk:
            break
        received += chunk
        if chunk.rstrip().endswith(b"}"):  # The object may be complete now.
            try:
                return parse_payload(bytes(received))
            except Invalid:  # That brace was not the last one.
                continue
    return parse_payload(bytes(received))


def parse_payload(received: bytes) -> Payload:
    """Parse a JSON object. Empty input gives an empty payload."""
    text = received.decode("utf-8", "replace").removeprefix("\ufeff")  # PowerShell may add a byte-order mark.
    try:
        fields = json.loads(text.strip() or "{}")
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise Invalid("the hook's input is not a JSON object")
    return Payload(fields)


def _read_chunk(timeout: float) -> bytes:
    """Return the next bytes of standard input. They are empty at its end, or if nothing comes in time."""
    if os.name == "nt":
        return _read_chunk_in_thread(timeout)
    from select import select

    readable, _, _ = select([_STDIN], [], [], timeout)
    return os.read(_STDIN, _CHUNK_SIZE) if readable else b""


def _read_chunk_in_thread(timeout: float) -> bytes:
    """Read with a timeout on Windows, where `select` does not work on a pipe."""
    from threading import Thread

    chunks: list[bytes] = []
    reader = Thread(target=lambda: chunks.append(os.read(_STDIN, _CHUNK_SIZE)), daemon=True)
    reader.start()
    reader.join(timeout)
    return b"".join(chunks)
