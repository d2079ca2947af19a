"""Opens connections, holds transactions, and puts SQLite's errors in the user's terms."""

from __future__ import annotations

import os
import sqlite3

from project_memory.model.errors import Busy, Damaged, Failure, ReadOnly

OLDEST_SQLITE = (3, 33)
APPLICATION_ID = 1347241293


def connect(path: str, *, wait: float = 15.0) -> sqlite3.Connection:
    """Open an existing file, or with `:memory:` an empty database.

    The mode is read-write even for readers, since only that can recover a killed writer's journal. SQLite falls back
    to read-only by itself.
    """
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise Failure(f"this Python has SQLite {sqlite3.sqlite_version}, and 3.33 is needed", "use a newer Python")
    escaped = os.path.abspath(path).replace("%", "%25").replace("?", "%3f").replace("#", "%23").replace(os.sep, "/")
    uri = path if path == ":memory:" else f"file://{'/' * (escaped[0] != '/')}{escaped}?mode=rw"
    return sqlite3.connect(uri, uri=True, timeout=wait, isolation_level=None)


def check_fts5() -> None:
    db = connect(":memory:")
    try:
        db.execute("CREATE VIRTUAL TABLE probe USING fts5(words)")
    except sqlite3.OperationalError as error:
        raise explain(error, "") from None
    finally:
        db.close()


class Transaction:
    """Takes the write lock first, so that writers queue instead of failing halfway."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self.keep = True

    def __enter__(self) -> Transaction:
        if self.db.in_transaction:
            self.db.execute("ROLLBACK")  # A read, which cannot be upgraded safely.
        self.db.execute("PRAGMA query_only = OFF")
        self.db.execute("BEGIN IMMEDIATE")
        return self

    def __exit__(self, error: object, *_: object) -> None:
        try:
            if self.keep and not error:
                self.db.execute("COMMIT")
        finally:
            if self.db.in_transaction:
                self.db.execute("ROLLBACK")
            self.db.execute("PRAGMA query_only = ON")


def explain(error: sqlite3.Error, path: str) -> Failure:
    """Python 3.9 gives no error codes, so this goes by SQLite's messages."""
    text = str(error)
    if "locked" in text or "busy" in text:
        return Busy("the memory is busy with another process, and nothing was saved", "run the command again")
    if "readonly" in text or "unable to open" in text or "access permission" in text:
        return ReadOnly(
            f"cannot write to {path}, and nothing was saved",
            f"allow writing to {os.path.dirname(path)} (in Codex: --add-dir), and do not start another memory",
        )
    if "fts5" in text and "no such module" in text:
        return Failure("this Python's SQLite lacks FTS5", "use a Python from python.org, Homebrew or your distribution")
    if "is full" in text or "I/O error" in text:
        return Failure(f"SQLite could not use the disk ({text}), and nothing was saved", "free some space and retry")
    if "not a database" in text or "malformed" in text or "unsupported file" in text or "corrupt" in text:
        return Damaged(f"{path} is damaged ({text}), and was left as it is")
    return Failure(f"SQLite failed on {path}: {text}", "run 'verify'")
