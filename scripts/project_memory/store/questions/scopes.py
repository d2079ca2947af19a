"""Questions about where entries apply, and which of them are guards.

A node is an entry if the id of its type is between FIRST_ENTRY and LAST_ENTRY.
"""

from __future__ import annotations

from collections import namedtuple

from project_memory.model.records import Node
from project_memory.model.times import NEVER
from project_memory.model.vocabulary import FIRST_ENTRY, LAST_ENTRY
from project_memory.store.inforce import root_of
from project_memory.store.reader import id_list
from project_memory.store.snapshot import Snapshot

GUARD = "guard"  # The attribute that `--guard` sets.

# One place where an entry applies. `entry` is the entry's id, and `name` is "path", "command" or "signature". `value`
# is the path or command, or the signature that identifies an error.
Scope = namedtuple("Scope", ["entry", "name", "value", "is_of_lesson", "is_guarded"])
# An entry that stops the commands or edits in its scope. `id` is that of its latest version. `ends_at` is None, unless
# the entry is to end at a time in the future.
Guard = namedtuple("Guard", ["id", "key", "ends_at"])


def unended_scopes(snapshot: Snapshot) -> list[Scope]:
    """Return the scopes of all the entries that are in force, or will be."""
    scope_predicates = id_list(snapshot.terms.find(name) for name in ("path", "command", "signature"))
    is_lesson = f"entry.type = {snapshot.terms.find('lesson')}"
    rows = snapshot.db.execute(
        f"""SELECT entry.id, term.name, CAST(scope.value AS TEXT), {is_lesson}, {_is_guard(snapshot)}
        FROM terms term
        CROSS JOIN attributes scope ON scope.predicate = term.id
        CROSS JOIN nodes entry ON entry.id = scope.owner
        WHERE term.id IN ({scope_predicates}) AND {_is_unended_entry(snapshot)}"""
    )
    return [Scope(*row) for row in rows]


def unended_guards(snapshot: Snapshot) -> set[Guard]:
    """Return the guards that are in force, or will be."""
    # `at=NEVER` asks for an entry's endings at any time. These entries have not ended, so all such endings lie ahead.
    future_endings = snapshot.endings(root_of("entry"), at=NEVER)
    # The join finds the entries that have the attribute GUARD, and `_is_guard` then checks that its value is true.
    rows = snapshot.db.execute(
        f"""SELECT entry.id, entry.key, (SELECT min(at) FROM ({future_endings}))
        FROM attributes attribute CROSS JOIN nodes entry ON entry.id = attribute.owner
        WHERE attribute.predicate = {snapshot.terms.find(GUARD)}
          AND {_is_guard(snapshot)} AND {_is_unended_entry(snapshot)}"""
    )
    return {Guard(*row) for row in rows}


def is_guard(snapshot: Snapshot, node: Node) -> bool:
    # The term GUARD is stored with the first guard, so a memory that lacks the term has no guards.
    if not node.is_entry or not snapshot.terms.find(GUARD):
        return False
    return bool(snapshot.scalar(f"SELECT {_is_guard(snapshot)} FROM nodes entry WHERE entry.id = ?", node.id))


def in_force_among(snapshot: Snapshot, ids: list[int]) -> list[Node]:
    """Return the events with these ids that are in force, last recorded first."""
    return snapshot.select(Node, f"r.id IN ({id_list(ids)}) AND {snapshot.event_in_force('r')} ORDER BY r.id DESC")


def entries_with_paths(snapshot: Snapshot, globs: list[str]) -> list[int]:
    """Return the ids of the entries, in force or not, that have any of these globs as a `--path`."""
    sql = f"""SELECT entry.id FROM attributes scope CROSS JOIN nodes entry ON entry.id = scope.owner
        WHERE scope.predicate = ? AND CAST(scope.value AS TEXT) = ?
          AND +entry.type BETWEEN {FIRST_ENTRY} AND {LAST_ENTRY}"""
    path_predicate = snapshot.terms.find("path")
    ids = []
    for glob in globs:
        ids += [id for (id,) in snapshot.db.execute(sql, (path_predicate, glob))]
    return ids


def paths_ever_scoped(snapshot: Snapshot) -> list[str]:
    """Return every value that the attribute `path` has had, whether or not its record is still in force."""
    sql = "SELECT DISTINCT CAST(value AS TEXT) FROM attributes WHERE predicate = ?"
    return [path for (path,) in snapshot.db.execute(sql, (snapshot.terms.find("path"),))]


def _is_unended_entry(snapshot: Snapshot) -> str:
    """SQL: `entry` is the latest version of an entry that has not ended."""
    return f"""+entry.type BETWEEN {FIRST_ENTRY} AND {LAST_ENTRY} AND {snapshot.live("entry.id")}
        AND NOT EXISTS ({snapshot.endings(root_of("entry"))})"""


def _is_guard(snapshot: Snapshot) -> str:
    """SQL: `entry` was given `--guard`.

    The flag is stored as the boolean 1, or as the text 'true' in a memory that already used this attribute for text.
    """
    return f"""EXISTS (SELECT 1 FROM attributes flag
        WHERE flag.predicate = {snapshot.terms.find(GUARD)} AND flag.owner = entry.id AND flag.value IN (1, 'true'))"""
