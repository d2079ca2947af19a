"""Lifts the triggers that keep stored rows from being changed. Only erasing, redating and merging need that."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable

from project_memory.recall import index
from project_memory.store import derived
from project_memory.store.reader import Terms
from project_memory.store.snapshot import Snapshot


class TriggersOff:
    """A context manager that drops all triggers, and creates them again when the `with` block ends.

    Use it inside a transaction. Then no other connection sees the triggers missing, and a rollback restores them.
    """

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    def __enter__(self) -> None:
        self._triggers = self.db.execute("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'").fetchall()
        for name, _ in self._triggers:
            self.db.execute(f"DROP TRIGGER {name}")

    def __exit__(self, error: object, *_: object) -> None:
        if not error:  # After an error, the transaction's rollback restores the triggers.
            for _name, sql in self._triggers:
                self.db.execute(sql)


class Unguarded(TriggersOff):
    """Like `TriggersOff`, but afterwards it also rebuilds the derived tables, the caches and the search index."""

    def __init__(self, snapshot: Snapshot, progress: Callable[[int, int], None] | None = None) -> None:
        super().__init__(snapshot.db)
        self.snapshot = snapshot
        self.progress = progress

    def __exit__(self, error: object, *details: object) -> None:
        super().__exit__(error, *details)
        if error:
            return
        snapshot = self.snapshot
        snapshot.terms = Terms(snapshot.db)  # An erasure may have renamed terms.
        derived.rebuild(snapshot.db)
        snapshot.forget_shapes()
        snapshot.forget_keys()
        index.rebuild(snapshot, self.progress)  # A full-text index keeps a deleted word until it is made anew.
