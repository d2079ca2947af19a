"""Questions about generated skills."""

from __future__ import annotations

import sqlite3

from project_memory.model.records import Node
from project_memory.store.snapshot import Snapshot

SKILL_TYPE = "learned_skill"
LEDGER_TYPE = "skill_change"  # The type of the events that log each change to a skill.


def was_any_made(db: sqlite3.Connection) -> bool:
    """Whether a skill has ever been generated. The type's name is stored only when it is first used."""
    return db.execute("SELECT 1 FROM terms WHERE name = ?", (SKILL_TYPE,)).fetchone() is not None


def last_change(db: sqlite3.Connection) -> str:
    """Return a stamp for a cache: text that changes with each new fact about a skill, and with any correction."""
    last_correction, last_fact = db.execute(
        """SELECT
            (SELECT max(id) FROM corrections),
            (SELECT max(fact.id) FROM terms term
             CROSS JOIN nodes skill ON skill.type = term.id
             CROSS JOIN facts fact ON fact.subject = skill.id
             WHERE term.name = ?)""",
        (SKILL_TYPE,),
    ).fetchone()
    return f"({last_correction}, {last_fact})"


def skill_entities(snapshot: Snapshot) -> list[Node]:
    """Return the skills that are not voided or retired, in the order in which they were made."""
    where = f"r.type = ? AND {snapshot.is_counted('r', is_entity=True)} ORDER BY r.id"
    return snapshot.select(Node, where, snapshot.terms.find(SKILL_TYPE))


def were_goals_ever_stored(snapshot: Snapshot, goals: str) -> bool:
    """Whether any skill, even a voided one, has had these `goals`: commands such as `git push`, one on each line."""
    sql = "SELECT 1 FROM facts WHERE predicate = ? AND value = ?"
    return bool(snapshot.scalar(sql, snapshot.terms.find("goals"), goals))
