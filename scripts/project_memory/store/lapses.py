"""Works out which records a void, retraction, amendment or erasure stops counting, and from when.

Such a correction or amendment is a "cause", and a record that it stops has "lapsed". A cause can be taken back in its
turn, so voiding a void brings its records back.

The results are kept in the table `lapses`, so that readers need one lookup. A row says that `record` does not count
because of `cause`, from `since` up to `until`. Those two are positions in the history, which are ids and not times.
`until` is NEVER while the lapse lasts. The table `tallies`, which counts the live nodes, is kept in step.

In the SQL, :target and :through are the first and last id that a correction names. A `+` before a column keeps SQLite
from using an index on it. CROSS JOIN fixes the order of a join. A join from `terms`, which lists every predicate, lets
SQLite use an index that starts with the predicate.
"""

from __future__ import annotations

import sqlite3

from project_memory.model.times import NEVER
from project_memory.model.values import REF
from project_memory.model.vocabulary import RESOLVES, SUPERSEDES
from project_memory.store import merges
from project_memory.store.connection import scalar
from project_memory.store.inforce import ERASED_SINCE, PERIOD_BITS

# The ids of the records that a void or retraction stops.
_VOIDED = f"""
-- The nodes that it names, and their later versions.
WITH voided_nodes AS (SELECT id FROM nodes WHERE id BETWEEN :target AND :through
                      UNION SELECT id FROM nodes WHERE amends BETWEEN :target AND :through)
SELECT id FROM voided_nodes
-- The other records that it names. An erasure cannot be voided.
UNION ALL SELECT id FROM facts WHERE id BETWEEN :target AND :through
UNION ALL SELECT id FROM links WHERE id BETWEEN :target AND :through
UNION ALL SELECT id FROM observations WHERE id BETWEEN :target AND :through
UNION ALL SELECT id FROM corrections WHERE id BETWEEN :target AND :through AND act != 'erase'
-- The links from and to those nodes.
UNION ALL SELECT id FROM links WHERE event BETWEEN :target AND :through
UNION ALL SELECT links.id FROM terms CROSS JOIN links
          ON links.predicate = terms.id AND links.target BETWEEN :target AND :through
-- The links and corrections that came with a voided amendment.
UNION ALL SELECT id FROM links WHERE amendment IN voided_nodes
UNION ALL SELECT id FROM corrections WHERE amendment IN voided_nodes
-- The facts about those nodes, the facts that point at them, and their observations.
UNION ALL SELECT id FROM facts WHERE subject BETWEEN :target AND :through
UNION ALL SELECT facts.id FROM terms CROSS JOIN facts
          ON facts.predicate = terms.id AND facts.value BETWEEN :target AND :through AND facts.kind = {REF}
UNION ALL SELECT id FROM observations WHERE subject BETWEEN :target AND :through
"""
# A template for the condition that the record `record_id` has been taken back. That means voided, retracted, or stopped
# by a merge as the twin (duplicate) of an earlier record. Two other sorts of lapse do not count:
# - A lapse by erasure starts at ERASED_SINCE, so the test of `since` leaves it out.
# - A lapse by amendment has another node as its cause, so the NOT EXISTS leaves it out.
# A twin is the cause of its own lapse. `id != lapse.record` keeps that from being mistaken for an amendment.
_IS_TAKEN_BACK = f"""
EXISTS (SELECT 1 FROM lapses lapse
        WHERE lapse.record = {{record_id}} AND lapse.since > {ERASED_SINCE} AND lapse.until = {NEVER}
          AND NOT EXISTS (SELECT 1 FROM nodes WHERE id = lapse.cause AND id != lapse.record))
"""
# The ids of the versions that the amendment :cause replaces. `previous` is the last earlier amendment that is not taken
# back. If there is one, :cause replaces the versions from `previous` on, since the older ones are replaced already.
# If there is none, :cause replaces all earlier versions.
_AMENDED = f"""
WITH event (root) AS (SELECT amends FROM nodes WHERE id = :cause),
     previous (id) AS (SELECT version.id FROM nodes version
                       WHERE version.amends = (SELECT root FROM event) AND version.id < :cause
                         AND NOT {_IS_TAKEN_BACK.format(record_id="version.id")}
                       ORDER BY version.id DESC LIMIT 1)
SELECT root AS id FROM event WHERE NOT EXISTS (SELECT 1 FROM previous)
UNION ALL SELECT id FROM nodes
          WHERE amends = (SELECT root FROM event) AND id >= coalesce((SELECT id FROM previous), 0) AND id < :cause
"""
# The id of the next amendment of the same event after the amendment ?1, skipping any that is taken back. Rows after the
# position ?2 are ignored. Such rows exist while `settle_range` replays the history, but their turn has not come yet.
_NEXT_AMENDMENT = f"""
SELECT version.id FROM nodes version
WHERE version.amends = (SELECT amends FROM nodes WHERE id = ?1) AND version.id > ?1 AND version.id <= ?2
  AND NOT {_IS_TAKEN_BACK.format(record_id="version.id")}
ORDER BY version.id LIMIT 1
"""
# The ids of the records that an erasure stops. Facts, and links that supersede or resolve, are left out so that erasing
# revives nothing: an erased fact still hides the one before it, and an erased entry still ends what it ended.
_ERASED = f"""
SELECT id FROM nodes WHERE id BETWEEN :target AND :through
UNION ALL SELECT id FROM observations WHERE id BETWEEN :target AND :through
UNION ALL SELECT id FROM links WHERE id BETWEEN :target AND :through AND +predicate NOT IN ({SUPERSEDES}, {RESOLVES})
"""
# The ids of the causes from :first to :last: voids, retractions, erasures of whole records, and amendments.
_CAUSES = """
SELECT id FROM corrections WHERE id BETWEEN :first AND :last
  AND (+act IN ('void', 'retract') OR +act = 'erase' AND field IS NULL)
UNION ALL SELECT id FROM nodes INDEXED BY nodes_by_amends WHERE amends IS NOT NULL AND id BETWEEN :first AND :last
ORDER BY id
"""
# The ids of the records that :cause stopped or brought back at :position, and that are causes themselves.
_AFFECTED_CAUSES = """
SELECT lapse.record FROM lapses lapse
WHERE lapse.cause = :cause AND :position IN (lapse.since, lapse.until)
  AND (EXISTS (SELECT 1 FROM corrections WHERE id = lapse.record AND act IN ('void', 'retract'))
       OR EXISTS (SELECT 1 FROM nodes WHERE id = lapse.record AND amends IS NOT NULL))
"""
# Adds :change, which is 1 or -1, to the tallies for each node that has lapsed because of :cause and nothing else.
# A tally counts the live nodes of one type in one period of about six days. `>>` turns a time into its period's number.
_CHANGE_TALLIES = f"""
INSERT INTO tallies (type, period, count, first, last)
SELECT node.type, node.at >> {PERIOD_BITS} AS period, count(*) * :change, min(node.id), max(node.id)
FROM lapses lapse CROSS JOIN nodes node ON node.id = lapse.record
WHERE lapse.cause = :cause AND lapse.until = {NEVER}
  AND NOT EXISTS (SELECT 1 FROM lapses other
                  WHERE other.record = lapse.record AND other.cause != :cause AND other.until = {NEVER})
GROUP BY node.type, period
ON CONFLICT (type, period) DO UPDATE SET count = count + excluded.count
"""
# Subtracts the node :id from its tally, unless it has lapsed already.
_UNCOUNT = f"""
INSERT INTO tallies (type, period, count, first, last)
SELECT type, at >> {PERIOD_BITS}, -1, id, id FROM nodes
WHERE id = :id AND NOT EXISTS (SELECT 1 FROM lapses WHERE record = :id AND until = {NEVER})
ON CONFLICT (type, period) DO UPDATE SET count = count + excluded.count
"""
# The voids that are in effect on any node which the record :id belongs to or points at.
_VOIDS_OF_OWNERS = f"""
SELECT DISTINCT void.id, void.target, void.through
FROM lapses lapse CROSS JOIN corrections void ON void.id = lapse.cause
WHERE lapse.until = {NEVER} AND +void.act = 'void' AND lapse.record IN (
    SELECT amends FROM nodes WHERE id = :id
    UNION ALL SELECT subject FROM facts WHERE id = :id
    UNION ALL SELECT value FROM facts WHERE id = :id AND kind = {REF}
    UNION ALL SELECT subject FROM observations WHERE id = :id
    UNION ALL SELECT event FROM links WHERE id = :id
    UNION ALL SELECT target FROM links WHERE id = :id
    UNION ALL SELECT amendment FROM links WHERE id = :id
    UNION ALL SELECT amendment FROM corrections WHERE id = :id)
"""


def settle(db: sqlite3.Connection, position: int) -> None:
    """Bring `lapses` up to date for the new cause whose id is `position`.

    If that stops or brings back earlier causes, their effects are withdrawn or applied in turn.
    """
    pending_causes = {position}
    while pending_causes:
        cause = max(pending_causes)  # The latest first, since a cause affects only earlier records.
        pending_causes.remove(cause)
        should_apply = not _is_taken_back(db, cause)
        if not should_apply:
            _reapply_next_amendment(db, cause, position)
        if should_apply == _is_applied(db, cause):  # Its lapses are already as they should be.
            continue
        if should_apply:
            _apply(db, cause, position)
        else:
            _withdraw(db, cause, position)
        affected = db.execute(_AFFECTED_CAUSES, {"cause": cause, "position": position})
        pending_causes.update(record for (record,) in affected)


def _reapply_next_amendment(db: sqlite3.Connection, taken_back: int, position: int) -> None:
    """If `taken_back` is an amendment, hand the versions that it had replaced over to the event's next amendment."""
    next_amendment = scalar(db, _NEXT_AMENDMENT, taken_back, position)
    if next_amendment:
        _withdraw(db, next_amendment, position)
        _apply(db, next_amendment, position)


def settle_range(db: sqlite3.Connection, first: int, last: int) -> None:
    """Work out, in order, the lapses that the records from `first` to `last` bring about.

    This is for records that did not pass through the writer, which calls `settle` as it goes.
    """
    causes = {cause for (cause,) in db.execute(_CAUSES, {"first": first, "last": last})}
    notes = merges.between(db, first, last)
    twins = {note.record for note in notes if note.kind == merges.TWIN}
    latecomers = {note.record for note in notes if note.kind == merges.LATE}  # See `stop_latecomer`.
    for id in sorted(causes | twins | latecomers):
        if id in twins:
            stop_twin(db, id)
        if id in latecomers:
            stop_latecomer(db, id)
        if id in causes:
            settle(db, id)


def stop_twin(db: sqlite3.Connection, id: int) -> None:
    """Stop a twin, which is a merged record that duplicates an earlier one. Its lapse names itself as the cause."""
    _stop(db, id, cause=id)


def stop_latecomer(db: sqlite3.Connection, id: int) -> bool:
    """Stop a merged record if it belongs to a node that is already voided. Return whether the record was stopped.

    That happens when one copy voids a node while another copy adds to that node.
    """
    is_stopped = False
    for cause, target, through in db.execute(_VOIDS_OF_OWNERS, {"id": id}).fetchall():
        parameters = {"id": id, "target": target, "through": through}
        void_covers_record = db.execute(f"SELECT 1 FROM ({_VOIDED}) WHERE id = :id", parameters).fetchone()
        if void_covers_record:
            _stop(db, id, cause=cause)
            is_stopped = True
    return is_stopped


def _stop(db: sqlite3.Connection, id: int, *, cause: int) -> None:
    """Make one record lapse from its own position on, so that it has never counted."""
    db.execute(_UNCOUNT, {"id": id})
    db.execute("INSERT INTO lapses (record, cause, since, until) VALUES (?, ?, ?, ?)", (id, cause, id, NEVER))


def _is_taken_back(db: sqlite3.Connection, cause: int) -> bool:
    condition = _IS_TAKEN_BACK.format(record_id="?1")
    return bool(scalar(db, f"SELECT {condition}", cause))


def _is_applied(db: sqlite3.Connection, cause: int) -> bool:
    return bool(scalar(db, "SELECT 1 FROM lapses WHERE cause = ? AND until = ?", cause, NEVER))


def _apply(db: sqlite3.Connection, cause: int, position: int) -> None:
    """Start a lapse at `position` for each record that `cause` stops."""
    parameters = {"cause": cause, "position": position, "since": position}
    correction = db.execute("SELECT act, target, through FROM corrections WHERE id = ?", (cause,)).fetchone()
    if correction is None:  # A cause that is no correction is an amendment.
        stopped_ids_sql = _AMENDED
    else:
        act, target, through = correction
        parameters.update(target=target, through=through)
        if act == "erase":
            stopped_ids_sql = _ERASED
            parameters["since"] = ERASED_SINCE  # Below every id, so that a read of the past obeys the erasure too.
        else:
            stopped_ids_sql = _VOIDED
    db.execute(
        f"INSERT OR REPLACE INTO lapses (record, cause, since, until)"
        f" SELECT id, :cause, :since, {NEVER} FROM ({stopped_ids_sql}) WHERE id < :position",
        parameters,
    )
    db.execute(_CHANGE_TALLIES, {"cause": cause, "change": -1})


def _withdraw(db: sqlite3.Connection, cause: int, position: int) -> None:
    """End the lapses of `cause` at `position`, so that its records count again."""
    db.execute(_CHANGE_TALLIES, {"cause": cause, "change": +1})  # First, as it skips lapses that have ended.
    db.execute("UPDATE lapses SET until = ? WHERE cause = ? AND until = ?", (position, cause, NEVER))
