"""Opens connections, holds transactions, and puts SQLite's errors in the user's terms."""

from __future__ import annotations

import os
import sqlite3

from project_memory import hosts
from project_memory.model.errors import Busy, Damaged, Failure, ReadOnly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

OLDEST_SQLITE = (3, 33)
APPLICATION_ID = 1347241293  # "PMEM" in ASCII. The first migration puts it in the file's header.
LOCK_TIMEOUT = 15.0  # The seconds to wait for another process.
RETRY_HINT = "run the command again"


def connect(path: str, *, lock_timeout: float = LOCK_TIMEOUT) -> sqlite3.Connection:
    """Open an existing file, or with `:memory:` an empty database.

    Even readers ask for read-write mode, because only that can roll back the journal that a killed writer left. If the
    file is write-protected, SQLite falls back to read-only by itself.
    """
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise Failure(f"this Python has SQLite {sqlite3.sqlite_version}, and 3.33 is needed", "use a newer Python")
    uri = path if path == ":memory:" else f"{_file_uri(path)}?mode=rw"
    # With isolation_level=None, the sqlite3 module starts no transactions by itself.
    return sqlite3.connect(uri, uri=True, timeout=lock_timeout, isolation_level=None)


def _file_uri(path: str) -> str:
    """Return the `file://` URI of a path."""
    # SQLite needs only %, ? and # escaped. Doing that by hand spares hooks the slow import of urllib.
    escaped = os.path.abspath(path).replace("%", "%25").replace("?", "%3f").replace("#", "%23").replace(os.sep, "/")
    if not escaped.startswith("/"):  # On Windows it starts with the drive.
        escaped = "/" + escaped
    return f"file://{escaped}"


def file_identity(path: str) -> tuple[int, int]:
    """Return a file's device and inode, which change if another file is moved to its path."""
    status = os.stat(path)
    return status.st_dev, status.st_ino


def scalar(db: sqlite3.Connection, sql: str, *parameters: object) -> Any:
    """The first column of a query's first row, or None if it has no rows."""
    row = db.execute(sql, parameters).fetchone()
    return row[0] if row else None


def check_fts5() -> None:
    """Raise a Failure if this Python's SQLite lacks FTS5, which the search index needs."""
    db = connect(":memory:")
    try:
        db.execute("CREATE VIRTUAL TABLE probe USING fts5(words)")
    except sqlite3.OperationalError as error:
        raise explain(error, path="") from None
    finally:
        db.close()


class Transaction:
    """A write transaction, as a context manager. Outside one, the connection is kept read-only.

    It takes the write lock at the start, so that writers queue instead of failing halfway. `check` is called once the
    lock is held, and may raise to call the transaction off.
    """

    def __init__(self, db: sqlite3.Connection, check: Callable[[], None] | None = None) -> None:
        self.check = check
        self.db = db
        self.keep = True  # Set it to False for a dry run, which is rolled back.

    def __enter__(self) -> Transaction:
        if self.db.in_transaction:
            self.db.execute("ROLLBACK")  # End an open read. Turning it into a write could deadlock.
        self.db.execute("PRAGMA query_only = OFF")
        self.db.execute("BEGIN IMMEDIATE")
        try:
            if self.check:
                self.check()
        except BaseException:
            self._end(commit=False)
            raise
        return self

    def __exit__(self, error: object, *_: object) -> None:
        """End the transaction. `error` is None if all went well, and otherwise an exception or its class."""
        self._end(commit=self.keep and not error)

    def _end(self, *, commit: bool) -> None:
        """Commit or roll back, and make the connection read-only again. A commit that fails is rolled back."""
        try:
            if commit:
                self.db.execute("COMMIT")
        finally:
            if self.db.in_transaction:
                self.db.execute("ROLLBACK")
            self.db.execute("PRAGMA query_only = ON")


def is_busy(error: BaseException) -> bool:
    """Whether SQLite gave up waiting for another process's lock."""
    return _message_contains(error, "locked", "busy")


def is_read_only(error: BaseException) -> bool:
    return _message_contains(error, "readonly", "unable to open", "access permission")


def is_damaged(error: BaseException) -> bool:
    return _message_contains(error, "not a database", "malformed", "unsupported file", "corrupt")


def _message_contains(error: BaseException, *phrases: str) -> bool:
    """Whether this is an SQLite error whose message has any of the phrases. Python 3.9 gives no error codes."""
    return isinstance(error, sqlite3.Error) and any(phrase in str(error) for phrase in phrases)


def explain(error: sqlite3.Error, path: str) -> Failure:
    """Turn an SQLite error on the file at `path` into a Failure with a message and a hint for the user."""
    if is_busy(error):
        return Busy("the memory is busy with another process, and nothing was saved", RETRY_HINT)
    if is_read_only(error):
        return ReadOnly(
            f"cannot write to {path}, and nothing was saved",
            f"allow writing to {os.path.dirname(path)} ({hosts.sandbox_hint()}), and do not start another memory",
        )
    if _message_contains(error, "no such module: fts5"):
        return Failure("this Python's SQLite lacks FTS5", "use a Python from python.org, Homebrew or your distribution")
    if _message_contains(error, "is full", "I/O error"):
        return Failure(f"SQLite could not use the disk ({error}), and nothing was saved", "free some space and retry")
    if is_damaged(error):
        return Damaged(f"{path} is damaged ({error}), and was left as it is")
    return Failure(f"SQLite failed on {path}: {error}", "run 'verify'")
