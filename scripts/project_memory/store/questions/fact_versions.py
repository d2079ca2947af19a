"""The facts that a subject has had for a predicate. Lists are in the order in which the facts start."""

from __future__ import annotations

from project_memory.model.records import Fact, Node
from project_memory.model.values import Value
from project_memory.model.vocabulary import LAST_INTERNAL_PREDICATE
from project_memory.store.inforce import comparable_value
from project_memory.store.snapshot import Snapshot


def _live_facts(snapshot: Snapshot, subject: Node, predicate: int, condition: str, *parameters: object) -> list[Fact]:
    """Return the subject's facts of the predicate that were not taken back, and that meet the SQL `condition`."""
    where = f"r.subject = ? AND r.predicate = ? AND {snapshot.live('r.id')} AND {condition} ORDER BY r.at, r.id"
    return snapshot.select(Fact, where, subject.root, predicate, *parameters)


def live_facts(snapshot: Snapshot, subject: Node, predicate: int) -> list[Fact]:
    """Return all the live facts, whether past, present or future."""
    return _live_facts(snapshot, subject, predicate, "TRUE")


def imported(snapshot: Snapshot, subject: Node, predicate: int) -> list[Fact]:
    """Return the live facts that came from a file."""
    return _live_facts(snapshot, subject, predicate, "r.source IS NOT NULL")


def started_by(snapshot: Snapshot, subject: Node, predicate: int, at: int) -> list[Fact]:
    """Return the live facts that start at or before the time `at`."""
    return _live_facts(snapshot, subject, predicate, "r.at <= ?", at)


def starting_after(snapshot: Snapshot, subject: Node, predicate: int, at: int) -> list[Fact]:
    return _live_facts(snapshot, subject, predicate, "r.at > ?", at)


def with_period(snapshot: Snapshot, subject: Node, predicate: int, at: int, until: int | None) -> list[Fact]:
    """Return the live facts that have exactly this start and end."""
    return _live_facts(snapshot, subject, predicate, "r.at = ? AND r.until IS ?", at, until)


def ever_recorded(snapshot: Snapshot, subject: Node, predicate: int) -> list[Fact]:
    """Return all the facts, even those that were voided or retracted, in the order of recording."""
    return snapshot.select(Fact, "r.subject = ? AND r.predicate = ? ORDER BY r.id", subject.root, predicate)


def held_at(snapshot: Snapshot, subject: Node, predicate: int, at: int, value: Value | None = None) -> Fact | None:
    """Return the fact in force at a time. For a predicate that holds many values, `value` says which."""
    parameters: list[object] = [subject.root, predicate, at]  # In the SQL, these are ?1, ?2 and ?3.
    if value is None:
        latest_id = snapshot.latest_fact(subject_id="?1", predicate_id="?2", at="?3")
    else:
        latest_id = snapshot.latest_fact(subject_id="?1", predicate_id="?2", at="?3", value="?4")
        parameters.append(comparable_value(value))
    found = snapshot.select(Fact, f"r.id = {latest_id} AND {snapshot.unended('r', at='?3')}", *parameters)
    return found[0] if found else None


def predicates_ever_used(snapshot: Snapshot, subject: Node) -> list[str]:
    rows = snapshot.db.execute("SELECT DISTINCT predicate FROM facts WHERE subject = ?", (subject.root,))
    return [snapshot.terms[predicate] for (predicate,) in rows]


def had_facts_before(snapshot: Snapshot, subject: Node, id: int) -> bool:
    """Whether any fact but a name, text or alias was recorded for the subject before the record `id`."""
    # Names, texts and aliases have internal predicates, whose ids are the lowest.
    sql = "SELECT 1 FROM facts WHERE subject = ? AND predicate > ? AND +id < ?"
    return bool(snapshot.scalar(sql, subject.root, LAST_INTERNAL_PREDICATE, id))


def any_value_replaced(snapshot: Snapshot, type: int, predicate: int) -> bool:
    """Whether some node of this type has had more than one value for the predicate."""
    found = snapshot.scalar(
        f"""SELECT 1 FROM facts fact CROSS JOIN nodes node ON node.id = fact.subject
            WHERE fact.predicate = ? AND +node.type = ? AND {snapshot.live("fact.id")}
            GROUP BY fact.subject HAVING count(DISTINCT fact.value) > 1""",
        predicate,
        type,
    )
    return bool(found)
