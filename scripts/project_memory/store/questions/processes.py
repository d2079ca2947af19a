"""Questions about processes and their cases. A case is an entity that moves through a process's steps.

In the SQL, `r` is the table that `select` reads. `value IS NOT NULL` leaves out the facts that were erased.
"""

from __future__ import annotations

from collections import namedtuple

from project_memory.model.records import Fact, Node
from project_memory.model.vocabulary import ABOUT, DEFINITION, SPEC
from project_memory.store.snapshot import Snapshot

# Where a case stands: its node's `id`, the name of its `step`, and the `version` of the process that it follows.
CasePosition = namedtuple("CasePosition", ["id", "step", "version"])


def definitions_under(snapshot: Snapshot, key_prefix: str) -> list[Node]:
    """Return the definitions whose keys start with this prefix, including retired ones."""
    where = f"r.type = {DEFINITION} AND r.key LIKE ? AND {snapshot.live('r.id')}"
    return snapshot.select(Node, where, f"{key_prefix}%")


def spec_facts(snapshot: Snapshot, definition: Node) -> list[Fact]:
    """Return a definition's versions, in force or not, oldest first. Each is a fact whose value is JSON."""
    where = f"r.subject = ? AND r.predicate = {SPEC} AND r.value IS NOT NULL AND {snapshot.live('r.id')} ORDER BY r.id"
    return snapshot.select(Fact, where, definition.id)


def case_positions(snapshot: Snapshot, type: str, *, step_predicate: str, version_predicate: str) -> list[CasePosition]:
    """Return the position of each case of a type: each entity that has facts for both a step and a version."""
    # These two are SQL expressions, which give the id of an entity's latest fact for the step and for the version.
    latest_step = snapshot.latest_fact("entity.id", str(snapshot.terms.find(step_predicate)))
    latest_version = snapshot.latest_fact("entity.id", str(snapshot.terms.find(version_predicate)))
    rows = snapshot.db.execute(
        f"""SELECT entity.id, step.value, version.value FROM nodes entity
            CROSS JOIN facts step ON step.id = {latest_step}
            CROSS JOIN facts version ON version.id = {latest_version}
            WHERE entity.type = ? AND {snapshot.is_counted("entity", is_entity=True)}
              AND step.value IS NOT NULL AND version.value IS NOT NULL""",
        (snapshot.terms.find(type),),
    )
    return [CasePosition(*row) for row in rows]


def keys_about(snapshot: Snapshot, node: Node, *, limit: int) -> list[str]:
    """Return the keys of the entities whose `about` fact has ever named this node."""
    sql = "SELECT subject FROM facts WHERE predicate = ? AND value = ? LIMIT ?"
    rows = snapshot.db.execute(sql, (ABOUT, node.root, limit)).fetchall()
    return [snapshot.key(subject) for (subject,) in rows]
