"""Helpers to read small files, to write files that only their owner can read, and to find the user's data folder."""

from __future__ import annotations

import os
import sys
import time

_SECONDS_A_DAY = 24 * 60 * 60
_WAIT_FOR_READERS_SECONDS = 2
_PAUSE_SECONDS = 0.02


def read_bytes(path: str) -> bytes:
    """Return a small file's content, or empty bytes if it cannot be read."""
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""


def write_private(path: str, content: bytes, *, append: bool = False) -> None:
    """Write a file that only its owner can read. The file is replaced atomically, unless `append` is set."""
    if append:
        with open(path, "ab", opener=private_opener) as file:
            file.write(content)
        return
    partial = f"{path}.{os.getpid()}.partial"
    try:
        with open(partial, "wb", opener=private_opener) as file:
            file.write(content)
        replace_file(partial, path)
    except BaseException:
        remove_file(partial)
        raise


def replace_file(source: str, target: str) -> None:
    """Rename `source` to `target`, replacing any file that is there.

    Windows refuses to do so while another process has the target open. Readers are quick, so retry for a short while.
    """
    deadline = time.monotonic() + _WAIT_FOR_READERS_SECONDS
    while True:
        try:
            os.replace(source, target)
            return
        except PermissionError:
            if os.name != "nt" or time.monotonic() > deadline:
                raise
            time.sleep(_PAUSE_SECONDS)


def private_opener(path: str, flags: int) -> int:
    """Open a file for `open(..., opener=private_opener)`, so that a new file is readable by its owner alone."""
    return os.open(path, flags, 0o600)


def files_in(folder: str) -> list[str]:
    """Return the sorted paths of a folder's files and subfolders, or an empty list if it cannot be read."""
    try:
        return [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
    except OSError:
        return []


def recency_key(path: str) -> tuple[bool, float]:
    """Return a sort key that orders files from old to new.

    A file dated more than a day ahead was written under a wrong clock, and counts as older than all the others.
    """
    modified_at = os.path.getmtime(path)
    is_plausible = modified_at < time.time() + _SECONDS_A_DAY
    return is_plausible, modified_at


def remove_file(path: str) -> None:
    """Delete a file, if it exists."""
    try:  # noqa: SIM105 (contextlib is slow to import)
        os.unlink(path)
    except FileNotFoundError:
        pass


def data_folder() -> str:
    """Return the folder in which this program keeps the user's own data, outside any project."""
    home = os.path.expanduser("~")
    if os.name == "nt":
        default = os.environ.get("LOCALAPPDATA") or os.path.join(home, "AppData", "Local")
    elif sys.platform.startswith("darwin"):
        default = os.path.join(home, "Library", "Application Support")
    else:
        default = os.path.join(home, ".local", "share")
    return os.path.join(os.environ.get("XDG_DATA_HOME") or default, "project-memory")
