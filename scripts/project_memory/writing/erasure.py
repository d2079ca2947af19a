"""Blanks the content of erased records, as an exception to the rule that stored rows never change.

An erasure is stored as tombstones, each of which names a range of ids and perhaps a field. A tombstone holds none
of the content, so it can be exported and applied to any copy of the memory.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from project_memory.model.keys import key_from
from project_memory.model.records import WRITE_FIELDS, Correction, Link, Node, Reading
from project_memory.model.text import fold
from project_memory.store.refs import erased_key_digest
from project_memory.store.snapshot import Snapshot
from project_memory.writing.appender import LAST_BUILT_IN_TERM
from project_memory.writing.unguarded import Unguarded

ERASED_KEY_PREFIX = "erased:"
_ORIGIN_TEXTS = ("why", "quote", "source")
# The columns of each table that hold content, besides _ORIGIN_TEXTS and a node's key.
_CONTENT_COLUMNS = {
    "nodes": ("text",),
    "facts": ("value", "spelling"),
    "links": (),
    "observations": ("value", "spelling"),
    "corrections": (),
}
# Selects the attributes of the records in a range of ids. The condition on `predicate` is always true. It lets SQLite
# use the index on attributes, which starts with that column.
_OWNER_BETWEEN = "predicate IN (SELECT id FROM terms) AND owner BETWEEN ? AND ?"
_NODES_AT_A_TIME = 5000


class Cut:
    """What one tombstone erases: a field of each record from the id `first` to `last`, all of them in one write.

    A `field` of None means all content. Otherwise it is one of these, where PLACE is an attribute's position in its
    record:
    - `text`, `key`, `why`, `quote` or `source`
    - one of WRITE_FIELDS, if the id is that of a write
    - `attr:PLACE`, the record's attribute at that place
    - `label`, the name of the record's type or predicate
    - `label:PLACE`, the name of its attribute at that place
    """

    __slots__ = ("field", "first", "last")

    def __init__(self, first: int, last: int, field: str | None = None) -> None:
        self.first = first
        self.last = last
        self.field = field


def cuts_from(targets: Iterable[tuple[int, str | None]]) -> Iterator[Cut]:
    """Turn pairs of an id and a field into cuts, with one cut for each run of consecutive ids with the same field.

    A run never spans two writes, because the second write's own id stands between their records and breaks the run.
    A field of a write itself, one of WRITE_FIELDS, always gets a cut of its own.
    """
    cut = None
    for id, field in targets:
        is_about_a_write = field in WRITE_FIELDS
        if cut and not is_about_a_write and field == cut.field and id == cut.last + 1:
            cut.last = id
            continue
        if cut:
            yield cut
        cut = Cut(id, id, field)
    if cut:
        yield cut


def is_generated(key: str, type: str, text: str | None) -> bool:
    """Whether a key was made from its record's text, and so gives that text away."""
    if not text:
        return False
    return fold(key).startswith(fold(key_from(type, text)))


def blank(
    snapshot: Snapshot, tombstones: Iterable[Correction], progress: Callable[[int, int], None] | None = None
) -> None:
    """Remove from the tables the content that these stored tombstones name."""
    snapshot.db.execute("PRAGMA secure_delete = ON")
    # `Unguarded` lifts the triggers that forbid changes, and afterwards rebuilds the derived tables and the index.
    with Unguarded(snapshot, progress):
        for tombstone in tombstones:
            _blank_cut(snapshot, Cut(tombstone.target, tombstone.through, tombstone.field))


def _blank_cut(snapshot: Snapshot, cut: Cut) -> None:
    field, _, place = (cut.field or "").partition(":")  # See `Cut` for the forms of a field.
    id_range = (cut.first, cut.last)
    if not field:  # All content.
        _blank_keys(snapshot, cut)
        snapshot.db.execute(f"DELETE FROM attributes WHERE {_OWNER_BETWEEN}", id_range)
        for table, columns in _CONTENT_COLUMNS.items():
            _set_null(snapshot, table, (*columns, *_ORIGIN_TEXTS), cut)
    elif field == "key":
        _blank_keys(snapshot, cut)
    elif field == "text":
        _set_null(snapshot, "nodes", ["text"], cut)
    elif field in _ORIGIN_TEXTS:
        for table in _CONTENT_COLUMNS:
            _set_null(snapshot, table, [field], cut)
    elif field in WRITE_FIELDS:
        _set_null(snapshot, "writes", [field], cut)
    elif field == "attr":
        snapshot.db.execute(f"DELETE FROM attributes WHERE {_OWNER_BETWEEN} AND place = ?", (*id_range, int(place)))
    elif field == "label":
        for id in range(cut.first, cut.last + 1):
            _blank_term(snapshot, id, place)


def _set_null(snapshot: Snapshot, table: str, columns: Iterable[str], cut: Cut) -> None:
    assignments = ", ".join(f"{column} = NULL" for column in columns)
    snapshot.db.execute(f"UPDATE {table} SET {assignments} WHERE id BETWEEN ? AND ?", (cut.first, cut.last))


def _blank_term(snapshot: Snapshot, id: int, place: str) -> None:
    """Replace the name of a record's type or predicate, or with a `place`, the name of its attribute there.

    For the record `8msq7zn20fwt1kqz.3`, the new name is `erased-8msq7zn20fwt1kqz-3-name`. With a `place`, it ends in
    that number instead of `name`. Built-in names are never replaced.
    """
    record = snapshot.record(id)
    if place:
        sql = f"SELECT predicate FROM attributes WHERE {_OWNER_BETWEEN} AND place = ?"
        term = snapshot.scalar(sql, id, id, int(place))
    elif isinstance(record, Node):
        term = record.type
    elif isinstance(record, (Reading, Link)):
        term = record.predicate
    else:
        return
    id_without_dot = snapshot.permanent_id(id).replace(".", "-")
    name = f"erased-{id_without_dot}-{place or 'name'}"
    snapshot.db.execute("UPDATE terms SET name = ? WHERE id = ? AND id > ?", (name, term, LAST_BUILT_IN_TERM))


def _blank_keys(snapshot: Snapshot, cut: Cut) -> None:
    """Replace the key of each node in the cut with `erased:ID`.

    A digest of the old key stays in the column `folded`, so that looking the key up can still say that it was erased.
    No digest stays if the key is itself the field to erase, or if it was made from the erased text.
    """
    for first in range(cut.first, cut.last + 1, _NODES_AT_A_TIME):
        last = min(first + _NODES_AT_A_TIME - 1, cut.last)
        changes = []
        for node in snapshot.select(Node, "r.id BETWEEN ? AND ?", first, last):  # `select` calls its table `r`.
            if node.key.startswith(ERASED_KEY_PREFIX):
                continue
            is_secret = cut.field == "key" or is_generated(node.key, snapshot.terms[node.type], node.text)
            digest = None if is_secret else erased_key_digest(node.key)
            changes.append((ERASED_KEY_PREFIX + snapshot.permanent_id(node.root), digest, node.id))
        snapshot.db.executemany("UPDATE nodes SET key = ?, folded = ? WHERE id = ?", changes)
