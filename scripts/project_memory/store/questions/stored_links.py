"""The links that start or end at a node.

In the SQL, `r` is the table that `select` reads, and a `+` before a column keeps SQLite from using an index on it.
CROSS JOIN makes SQLite join the tables in the order written.
"""

from __future__ import annotations

from project_memory.model.records import Link
from project_memory.model.times import NEVER
from project_memory.store.snapshot import Snapshot


def links_ever_from(snapshot: Snapshot, event: int) -> list[Link]:
    """Return all of an event's links, even those that no longer count."""
    return snapshot.select(Link, "r.event = ?", event)


def links_to(snapshot: Snapshot, target: int, predicate: int) -> list[Link]:
    return snapshot.select(Link, f"r.predicate = ? AND r.target = ? AND {snapshot.live('r.id')}", predicate, target)


def replaced_links_still_live(snapshot: Snapshot, void: int) -> list[tuple[int, int]]:
    """Return (link id, amendment id) for each link that is live after a void, but should have been replaced.

    `void` is the void's id. For example, an event links to A. One amendment changes that link to B, and a second one
    changes it to C. Voiding the first amendment brings the link to A back, since the second voided only the link to B.
    The link to A must then be voided in the name of the second amendment.
    """
    # The records that the void made lapse or brought back. A lapse's `since` and `until` are record ids, and not times.
    changed_ids = "SELECT record FROM lapses WHERE since = ?1 OR until = ?1"
    changed_events = f"""SELECT event FROM links WHERE id IN ({changed_ids})
                         UNION SELECT amends FROM nodes WHERE id IN ({changed_ids}) AND amends IS NOT NULL"""
    # The next three conditions use two aliases from the final SELECT. `link` is a link of a changed event, and
    # `version` is an amendment of that event that was recorded after the link.
    version_is_voided = f"""EXISTS (
        SELECT 1 FROM lapses lapse CROSS JOIN corrections correction ON correction.id = lapse.cause
        WHERE lapse.record = version.id AND lapse.until = {NEVER} AND correction.act = 'void')"""
    version_added_same_predicate = f"""EXISTS (
        SELECT 1 FROM links added
        WHERE added.amendment = version.id AND +added.predicate = link.predicate AND NOT {version_is_voided})"""
    version_removed_same_predicate = f"""EXISTS (
        SELECT 1 FROM corrections removal CROSS JOIN links removed ON removed.id = removal.target
        WHERE removal.amendment = version.id AND removed.predicate = link.predicate
          AND {snapshot.live("removal.id")})"""
    return snapshot.db.execute(
        f"""WITH events (id) AS ({changed_events})
            SELECT link.id, max(version.id) FROM events
            CROSS JOIN links link ON link.event = events.id
            CROSS JOIN nodes version ON version.amends = link.event AND version.id > link.id
            WHERE {snapshot.live("link.id")} AND ({version_added_same_predicate} OR {version_removed_same_predicate})
            GROUP BY link.id""",
        (void,),
    ).fetchall()


def links_between(snapshot: Snapshot, event: int, predicate: int, target: int) -> list[Link]:
    where = f"r.event = ? AND r.predicate = ? AND r.target = ? AND {snapshot.live('r.id')}"
    return snapshot.select(Link, where, event, predicate, target)
