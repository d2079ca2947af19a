"""Builds and takes apart the path of a transcript.

Usually that is the path of a file. For a host that keeps all its sessions in one database, it is `DATABASE#SESSION`.
"""

from __future__ import annotations

import os

_SEPARATOR = "#"


def in_database(database: str, session: str) -> str:
    """The transcript path of a session that is kept in a database."""
    return f"{database}{_SEPARATOR}{session}"


def database_session_of(path: str) -> str:
    """The SESSION of a `DATABASE#SESSION` path, or "" for any other path."""
    database, _, session = path.rpartition(_SEPARATOR)
    is_in_database = os.path.isfile(database) and not os.path.exists(path)  # A file's own name may contain a #.
    return session if is_in_database else ""


def file_of(path: str) -> str:
    """The file that holds a transcript: the DATABASE of a `DATABASE#SESSION` path, or else the path itself."""
    database, _, _session = path.rpartition(_SEPARATOR)
    return database if database_session_of(path) else path
