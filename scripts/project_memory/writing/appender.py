"""The rows of one write on their way into the tables."""

from __future__ import annotations

from project_memory.model.records import RECORD_CLASSES, Record
from project_memory.model.text import fold
from project_memory.recall import index
from project_memory.store import derived, lapses
from project_memory.store.view import View, last_id

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from project_memory.model.records import Row

_BUFFERED = 5000


class Appender:
    """Rows wait in buffers, so whoever reads the tables calls `flush` first. It needs an open transaction."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.db = view.db
        self.first = self.last = last_id(self.db) + 1  # The write's own id, and the last one given out.
        self.rows: dict[type[Record], list[Row]] = {cls: [] for cls in RECORD_CLASSES}
        self.attributes: list[Row] = []
        self.fresh: dict[str, Row] = {}  # The buffered nodes, by folded key.
        self._flushed = self.last

    def next_id(self) -> int:
        self.last += 1
        return self.last

    def term(self, name: str) -> int:
        terms = self.view.terms
        if not (id := terms.find(name)):
            id = max(100, *terms.names) + 1
            self.db.execute("INSERT INTO terms VALUES (?, ?)", (id, name))
            terms.names[id], terms.ids[fold(name)] = name, id
        return id

    def flush_if_full(self) -> None:
        if self.last - self._flushed > _BUFFERED:
            self.flush()

    def flush(self) -> None:
        for cls, rows in self.rows.items():
            if rows:
                self.db.executemany(f"INSERT INTO {cls.TABLE} VALUES ({', '.join('?' * len(rows[0]))})", rows)
                rows.clear()
        if self.attributes:
            self.db.executemany("INSERT INTO attributes VALUES (?, ?, ?, ?, ?, ?, ?)", self.attributes)
            self.attributes.clear()
        self.fresh.clear()
        self._flushed = self.last

    def settle(self, cause: int) -> None:
        """Make a void, retraction, amendment or erasure take effect."""
        self.flush()
        lapses.settle(self.db, cause)

    def close(self, uid: str, recorded_at: int, agent: str | None, session: str | None, branch: str | None) -> None:
        """Store the write's own row. Ids given out from now on belong to the next write."""
        self.flush()
        row = (self.first, self.last, uid, recorded_at, agent, session, branch)
        self.db.execute("INSERT INTO writes VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        self.first = self.last = self.last + 1


def derive_from(
    view: View, first: int, progress: Callable[[int, int], None] | None = None, *, anew: bool = False
) -> None:
    """Bring the derived data up to date with the writes from this id on."""
    last = last_id(view.db)
    derived.derive(view.db, first, last)
    view.forget_shapes()
    if index.is_current(view.db) and not anew:
        index.add(view, first, last, progress)
    else:
        index.rebuild(view, progress)
