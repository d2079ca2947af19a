"""Questions about lessons and conventions: their evidence, their scores and their scopes.

A lesson that was learned from a session has attributes such as `works`, the shell line that worked, and `signature`,
which identifies the error that it fixes. In the SQL, `entry` is the lesson or other entry in question.

`r` is the table that `select` reads. A `+` before a column keeps SQLite from using an index on it, and CROSS JOIN fixes
the order of a join.
"""

from __future__ import annotations

from collections import namedtuple

from project_memory.model import values
from project_memory.model.records import Node
from project_memory.model.vocabulary import FIRST_ENTRY, LAST_ENTRY
from project_memory.store.inforce import root_of
from project_memory.store.reader import id_list
from project_memory.store.snapshot import Snapshot

# Local state is the table `state`, whose rows are (area, name, value). In these four areas, the name is the id of a
# lesson's first version, and the value is a count.
WINS = "lesson.wins"  # How often following the lesson has worked.
LOSSES = "lesson.losses"  # How often following it has failed.
STREAK = "lesson.streak"  # The losses since the last win.
RECURRENCES = "lesson.recurrences"  # In how many sessions the lesson's error has appeared, if in more than one.

# The area for the lessons that an earlier release learned. The name is the id of a lesson's version. The value is "1"
# if this release's rules would refuse the lesson, and "0" if they would accept it.
OUTDATED = "lesson.outdated"


# What speaks for and against one lesson.
TrackRecord = namedtuple(
    "TrackRecord",
    [
        "id",
        "is_stated",  # A person is behind the lesson. Entries of other types always count as stated.
        "is_confirmed",  # A second session has learned the same lesson.
        "is_proven",  # The lesson was seen to work in a session.
        "is_harmful",  # The lesson has the attribute `held`, which the writer sets if an agent's advice is harmful.
        "wins",
        "losses",
        "streak",
        "recurrences",
        "is_outdated",  # OUTDATED says that this release would refuse the lesson.
        "is_unjudged",  # An earlier release learned the lesson, and OUTDATED has no verdict on it yet.
    ],
)


def track_records(snapshot: Snapshot, ids: list[int]) -> list[TrackRecord]:
    """Return the track record of each of these entries."""
    verdict = f"(SELECT value FROM state WHERE area = '{OUTDATED}' AND name = CAST(entry.id AS TEXT))"
    # A lesson from an earlier release has the attribute `works`, but has neither `signature` nor `session`.
    is_from_earlier_release = f"""{_has_attribute(snapshot, "works")} AND NOT {_has_attribute(snapshot, "signature")}
        AND NOT {_has_attribute(snapshot, "session")}"""
    rows = snapshot.db.execute(
        f"""SELECT entry.id,
            (entry.type != {snapshot.terms.find("lesson")} OR {snapshot.backed_by_a_person("entry")}) AS is_stated,
            {_is_confirmed(snapshot)} AS is_confirmed,
            {_has_attribute(snapshot, "proven_in")} AS is_proven,
            {_has_attribute(snapshot, "held")} AS is_harmful,
            {_score(WINS)} AS wins,
            {_score(LOSSES)} AS losses,
            {_score(STREAK)} AS streak,
            {_score(RECURRENCES)} AS recurrences,
            ({verdict} IS '1') AS is_outdated,
            ({is_from_earlier_release} AND {verdict} IS NULL) AS is_unjudged
        FROM nodes entry WHERE entry.id IN ({id_list(ids)})"""
    )
    return [TrackRecord(*row) for row in rows]


def newest_stated_for_brief(snapshot: Snapshot, limit: int) -> list[int]:
    """Return the ids of the newest lessons that a person stated or confirmed, among those that suit the brief."""
    rows = snapshot.db.execute(
        f"""SELECT entry.id FROM nodes entry
        WHERE {snapshot.backed_by_a_person("entry")} AND {_is_for_the_brief(snapshot)}
        ORDER BY entry.at DESC LIMIT ?""",
        (limit,),
    )
    return [id for (id,) in rows]


def best_evidenced_for_brief(snapshot: Snapshot, limit: int) -> list[int]:
    """Return the ids of the lessons for the brief that have the best evidence.

    The candidates are up to `limit` from each of four groups: the latest to be proven, the latest to be confirmed,
    those with the most wins, and those whose error has recurred most.
    """
    proven_in = snapshot.terms.find("proven_in")
    confirmed_in = snapshot.terms.find("confirmed_in")
    if not proven_in and not confirmed_in:  # No lesson has ever been proven or confirmed.
        return []
    rows = snapshot.db.execute(
        f"""WITH proven AS (SELECT owner FROM attributes WHERE predicate = :proven_in ORDER BY owner DESC LIMIT :limit),
        confirmed AS (SELECT subject AS root FROM facts WHERE predicate = :confirmed_in ORDER BY +id DESC LIMIT :limit),
        winning AS (
            SELECT CAST(name AS INTEGER) AS root FROM state WHERE area = :wins
            ORDER BY CAST(value AS INTEGER) DESC LIMIT :limit
        ),
        recurring AS (
            SELECT CAST(name AS INTEGER) AS root FROM state WHERE area = '{RECURRENCES}'
            ORDER BY CAST(value AS INTEGER) DESC LIMIT :limit
        )
        SELECT owner FROM proven
        UNION ALL SELECT {snapshot.latest_version_id("root")} FROM confirmed
        UNION ALL SELECT {snapshot.latest_version_id("root")} FROM recurring
        UNION ALL SELECT {snapshot.latest_version_id("root")} FROM winning""",
        {"proven_in": proven_in, "confirmed_in": confirmed_in, "wins": WINS, "limit": limit},
    )
    ids = [id for (id,) in rows if id is not None]
    # The + applies to the condition's first column, `entry.type`. It makes SQLite search by id, and not by type.
    rows = snapshot.db.execute(
        f"SELECT entry.id FROM nodes entry WHERE entry.id IN ({id_list(ids)}) AND +{_is_for_the_brief(snapshot)}"
    )
    return [id for (id,) in rows]


def scoped_to_names(snapshot: Snapshot, scope: str, names: list[str], limit: int) -> list[int]:
    """Return the ids of the newest entries in force that are scoped to one of the names.

    `scope` is the attribute to look in: "skill", "command", "path" or "signature".
    """
    if not names:
        return []
    placeholders = ", ".join("?" for _ in names)
    rows = snapshot.db.execute(
        f"""SELECT entry.id
        FROM attributes scope INDEXED BY attributes_by_text CROSS JOIN nodes entry ON entry.id = scope.owner
        WHERE scope.predicate = {snapshot.terms.find(scope)} AND scope.kind = {values.TEXT}
            AND scope.value IN ({placeholders})
            AND +entry.type BETWEEN {FIRST_ENTRY} AND {LAST_ENTRY} AND {snapshot.event_in_force("entry")}
        ORDER BY +scope.owner DESC LIMIT {limit}""",
        names,
    )
    return [id for (id,) in rows]


def scopes_of(snapshot: Snapshot, node: Node) -> dict[str, str]:
    """An entry's skill, command and path, if it has them. Several values are joined by spaces."""
    rows = snapshot.db.execute(
        """SELECT term.name, group_concat(scope.value, ' ')
        FROM terms term CROSS JOIN attributes scope ON scope.predicate = term.id AND scope.owner = ?
        WHERE term.name IN ('skill', 'command', 'path') GROUP BY term.id""",
        (node.id,),
    )
    return dict(rows)


def text_attribute(snapshot: Snapshot, node: Node, name: str) -> str:
    """Return the value of a node's attribute as text, or "" if the node has no such attribute."""
    sql = "SELECT value FROM attributes WHERE predicate = ? AND owner = ?"
    return str(snapshot.scalar(sql, snapshot.terms.find(name), node.id) or "")


def text_attributes(snapshot: Snapshot, node: Node, name: str) -> list[str]:
    """Return all the values of a node's attribute as text."""
    values_by_predicate = snapshot.attributes(node.id)
    return [str(value.stored) for value in values_by_predicate.get(snapshot.terms.find(name), [])]


def lesson_signatures(snapshot: Snapshot) -> list[tuple[int, str]]:
    """Return (lesson id, signature) for each error signature of each lesson, in force or not."""
    return _lessons_with(snapshot, "signature")


def working_lines(snapshot: Snapshot) -> list[tuple[int, str]]:
    """Return (lesson id, shell line) for each lesson that names a line which works, in force or not, oldest first."""
    return _lessons_with(snapshot, "works")


def _lessons_with(snapshot: Snapshot, attribute: str) -> list[tuple[int, str]]:
    rows = snapshot.db.execute(
        """SELECT attribute.owner, attribute.value
        FROM attributes attribute CROSS JOIN nodes entry ON entry.id = attribute.owner
        WHERE attribute.predicate = ? AND entry.type = ? ORDER BY attribute.owner""",
        (snapshot.terms.find(attribute), snapshot.terms.find("lesson")),
    )
    return [(id, str(value)) for id, value in rows]


def every_lesson(snapshot: Snapshot) -> list[Node]:
    """Every version of every lesson, in force or not, newest first. Erased ones have no text, and are left out."""
    return snapshot.select(Node, "r.type = ? AND r.text IS NOT NULL ORDER BY r.id DESC", snapshot.terms.find("lesson"))


def _is_for_the_brief(snapshot: Snapshot) -> str:
    """SQL condition: `entry` is a lesson in force that suits the brief.

    A lesson that is scoped to a skill or a path does not suit it, unless it is scoped to a command as well.
    """
    for_command = _has_attribute(snapshot, "command")
    for_skill = _has_attribute(snapshot, "skill")
    for_path = _has_attribute(snapshot, "path")
    return f"""entry.type = {snapshot.terms.find("lesson")} AND {snapshot.event_in_force("entry")}
        AND ({for_command} OR NOT ({for_skill} OR {for_path}))"""


def _has_attribute(snapshot: Snapshot, name: str) -> str:
    """SQL: `entry` has the attribute."""
    return f"EXISTS (SELECT 1 FROM attributes WHERE predicate = {snapshot.terms.find(name)} AND owner = entry.id)"


def _is_confirmed(snapshot: Snapshot) -> str:
    """SQL: a second session has found what the lesson `entry` says."""
    return f"""EXISTS (SELECT 1 FROM facts fact INDEXED BY facts_by_subject
        WHERE fact.subject = {root_of("entry")} AND fact.predicate = {snapshot.terms.find("confirmed_in")}
            AND fact.at <= {snapshot.as_of} AND {snapshot.live("fact.id")})"""


def _score(area: str) -> str:
    """SQL: the number that an area of local state has for the lesson `entry`, or 0."""
    return f"""coalesce((SELECT CAST(value AS INTEGER) FROM state
        WHERE area = '{area}' AND name = CAST({root_of("entry")} AS TEXT)), 0)"""
