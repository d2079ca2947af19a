"""Answers `changes`: what happened in a period, or what was recorded in a session or on a branch."""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Sequence

from project_memory.model.errors import Ambiguous, Unknown, join_with_or
from project_memory.model.records import Correction, Fact, Link, Node, Observation, Record
from project_memory.model.times import BEGINNING
from project_memory.model.vocabulary import ALIAS, ENTITY_TEXT, NAME
from project_memory.query.story import Story, TimedRecord
from project_memory.store.definitions import high_volume_types
from project_memory.store.reader import NO_LIMIT, id_list
from project_memory.store.snapshot import Snapshot

_MOST_SUGGESTED = 3


class _Source(namedtuple("_Source", ["record_class", "time", "is_wanted"])):
    """One class of record that counts as a change.

    `time` is SQL for when a record `r` of that class took effect, and `is_wanted` an SQL condition that it must meet.
    """

    __slots__ = ()
    record_class: type[Record]
    time: str
    is_wanted: str


def find_session(snapshot: Snapshot, name: str) -> str:
    """Return the id of the session that starts with `name`. The name `last` means the session that wrote last."""
    prefix = "" if name == "last" else name  # Every id starts with "".
    # An exact match sorts first, and then the session with the latest write.
    rows = snapshot.db.execute(
        "SELECT session FROM writes WHERE substr(session, 1, length(:prefix)) = :prefix GROUP BY session"
        " ORDER BY session = :prefix DESC, max(id) DESC",
        {"prefix": prefix},
    )
    sessions = [str(session) for (session,) in rows]
    if not sessions:
        raise Unknown(f"no write came from the session {name!r}", "use --session last, or --since")
    is_exact_match = prefix in sessions
    if prefix and len(sessions) > 1 and not is_exact_match:
        raise Ambiguous(
            f"{name!r} could be the session {join_with_or(sessions[:_MOST_SUGGESTED])}", "give more of its id"
        )
    return sessions[0]


def changes(
    snapshot: Snapshot, period: tuple[int, int], types: Sequence[int], written_with: dict[str, str], limit: int
) -> Story:
    """Return the latest `limit` changes in `period`, which is a first and a last instant.

    `written_with` keeps only the writes of one session or branch. It is like `{"branch": "main"}`, or is empty to keep
    all writes. Without `types`, all types are listed except the high-volume ones, which are only counted.
    """
    selection = _Selection(snapshot, period, written_with)
    counted_types = [] if types else high_volume_types(snapshot)
    listed_types = types or [type for type in snapshot.shapes.types() if type not in counted_types]

    sources = [_nodes(snapshot, listed_types), _facts(snapshot, listed_types), _corrections(snapshot, types)]
    if written_with:  # Links and observations count as changes only when a session or a branch is asked for.
        sources += [_links_added_later(snapshot), _observations(snapshot, listed_types)]
    records = []
    total = 0
    for source in sources:
        records += selection.latest(source, limit)
        total += selection.count(source)
    story = Story(snapshot, records, limit=limit, total=total)

    for type in counted_types:
        if count := selection.count(_nodes(snapshot, [type])):
            story.high_volume_counts[snapshot.terms[type]] = count
    return story


class _Selection:
    """Counts and reads the records of a source that lie in the period and belong to the wanted writes."""

    def __init__(self, snapshot: Snapshot, period: tuple[int, int], written_with: dict[str, str]) -> None:
        self._db = snapshot.db
        self._written_with = written_with
        self._first, self._last = period
        # Records that have no time or lie in the future are listed only for a session or a branch.
        if not written_with:
            self._first = max(self._first, BEGINNING + 1)  # A record without a time is stored at BEGINNING.
            self._last = min(self._last, snapshot.as_of)
        self._write_conditions = self._conditions_on_the_write() if written_with else []

    def count(self, source: _Source) -> int:
        [(count,)] = self._db.execute(f"SELECT count(*) {self._from_where(source)}", self._written_with)
        return int(count)

    def latest(self, source: _Source, limit: int) -> list[TimedRecord]:
        rows = self._db.execute(
            f"""SELECT {source.time} AS moment, {source.record_class.columns("r")} {self._from_where(source)}
                ORDER BY moment DESC, r.id DESC LIMIT {limit or NO_LIMIT}""",
            self._written_with,
        )
        return [TimedRecord(at, source.record_class(tuple(columns))) for at, *columns in rows]

    def _from_where(self, source: _Source) -> str:
        conditions = [
            f"{source.time} BETWEEN {self._first} AND {self._last}",
            source.is_wanted,
            *self._write_conditions,
        ]
        return f"FROM {source.record_class.TABLE} r WHERE {' AND '.join(conditions)}"

    def _conditions_on_the_write(self) -> list[str]:
        """Return SQL conditions that the record `r` belongs to a write with the wanted session or branch."""
        # Such as "session = :session AND branch = :branch".
        write_matches = " AND ".join(f"{field} = :{field}" for field in self._written_with)
        # The records of a write have the ids above its own `id`, up to its `last`.
        [(first_id, last_id)] = self._db.execute(
            f"SELECT coalesce(min(id), 0), coalesce(max(last), 0) FROM writes WHERE {write_matches}", self._written_with
        )
        # The range of ids changes no answer. It spares SQLite the records before and after those writes.
        return [_of_its_write(write_matches), f"r.id BETWEEN {first_id} AND {last_id}"]


def _nodes(snapshot: Snapshot, types: Sequence[int]) -> _Source:
    return _Source(Node, "r.at", f"r.type IN ({id_list(types)}) AND {snapshot.live('r.id')}")


def _facts(snapshot: Snapshot, types: Sequence[int]) -> _Source:
    """Return the source for facts, without the name, text and aliases that an entity was created with."""
    is_first_description = f"r.predicate IN ({NAME}, {ENTITY_TEXT}, {ALIAS}) AND r.at = {BEGINNING}"
    is_wanted = f"{_has_type('r.subject', types)} AND {snapshot.live('r.id')} AND NOT ({is_first_description})"
    return _Source(Fact, "r.at", is_wanted)


def _corrections(snapshot: Snapshot, types: Sequence[int]) -> _Source:
    """Return the source for corrections, without those that are part of an amendment. Empty `types` means any type."""
    is_wanted = f"{snapshot.live('r.id')} AND r.amendment IS NULL"
    if types:
        # If the target is a fact, the type is that of the fact's subject.
        corrected_node = "coalesce((SELECT subject FROM facts WHERE id = r.target), r.target)"
        is_wanted += f" AND {_has_type(corrected_node, types)}"
    return _Source(Correction, f"coalesce(r.at, {_date_of_its_write()})", is_wanted)


def _links_added_later(snapshot: Snapshot) -> _Source:
    """Return the source for links that were added to an event of an earlier write."""
    write_id = _of_its_write("id")  # Every record of an earlier write has a lower id than this.
    return _Source(Link, _date_of_its_write(), f"{snapshot.live('r.id')} AND r.event < {write_id}")


def _observations(snapshot: Snapshot, types: Sequence[int]) -> _Source:
    return _Source(Observation, "r.at", f"{_has_type('r.subject', types)} AND {snapshot.live('r.id')}")


def _has_type(node: str, types: Sequence[int]) -> str:
    return f"(SELECT type FROM nodes WHERE id = {node}) IN ({id_list(types)})"


def _date_of_its_write() -> str:
    """Return SQL for when the record `r` was written.

    That is usually the write's `recorded_at`. But `recorded_at` must grow from one write to the next, so after a wrong
    clock has dated one write in the future, later writes get a future one too. They keep their true time in `dated_at`.
    """
    return _of_its_write("coalesce(dated_at, recorded_at)")


def _of_its_write(expression: str) -> str:
    """Return SQL for an expression over the columns of the write that stored the record `r`.

    A write takes the id just before those of its records. So the write of `r` is the last one before `r.id`.
    """
    return f"(SELECT {expression} FROM writes WHERE id <= r.id ORDER BY id DESC LIMIT 1)"
