"""Keeps the derived tables, which hold nothing that could not be worked out from the records.

- `shapes` says how each type has used each predicate. See store/shapes.py.
- `tallies` counts the nodes of each type, in periods of about six days.
- `lapses` says which records have stopped counting. See store/lapses.py.
- `folded_terms` has the case-folded form of each term that is not ASCII.

The statements here read the records with the ids from :first to :last. Both `+` and NOT INDEXED keep SQLite from using
an index that would be slower than reading that range.
"""

from __future__ import annotations

import sqlite3

from project_memory.model.text import fold
from project_memory.model.times import NEVER
from project_memory.model.values import NUMBER, REF
from project_memory.model.vocabulary import LAST_INTERNAL_PREDICATE
from project_memory.store import lapses
from project_memory.store.inforce import PERIOD_BITS
from project_memory.store.shapes import NO_LINK

TABLES = ("lapses", "shapes", "tallies", "folded_terms")
UNBOUNDED_DECIMALS = 99  # Stands for "any number of decimals". A number with an exponent, such as 1e-7, is given this.

# In the SQL expressions below, `r` is a fact, an observation or an attribute.

# The type of the node that `r` points at, or 0 if the value of `r` is not a ref.
_TARGET_TYPE = f"CASE r.kind WHEN {REF} THEN (SELECT type FROM nodes WHERE id = r.value) ELSE 0 END"
# The most digits after the point that any number in a group of the GROUP BY has. `spelling` is the number as it was
# written. It is NULL if SQLite prints `value` in just that way. A NULL matches neither LIKE nor NOT LIKE.
_MOST_DECIMALS = f"""
max(CASE WHEN r.kind != {NUMBER} OR typeof(r.value) = 'integer' THEN 0
         WHEN r.spelling LIKE '%e%' THEN {UNBOUNDED_DECIMALS}
         WHEN r.spelling NOT LIKE '%.%' THEN 0
         ELSE length(coalesce(r.spelling, r.value)) - instr(coalesce(r.spelling, r.value), '.') END)
"""
_LARGEST_NUMBER = f"max(CASE r.kind WHEN {NUMBER} THEN abs(r.value) END)"
# The most digits before the point that any number in the group has, or 0 if the group has no numbers.
_MOST_DIGITS = f"coalesce(length(CAST({_LARGEST_NUMBER} AS INTEGER)), 0)"


def _reading_shapes(form: str) -> str:
    """Return the SELECT for the shapes of the new readings of one `form`, which is "fact" or "observation".

    Internal predicates, such as a node's name, get no shape. They have the ids up to LAST_INTERNAL_PREDICATE.

    The column `via` matters only for the attribute of a link, where it is that link's predicate. In every other shape
    it is NO_LINK.
    """
    table = f"{form}s"
    return f"""
    SELECT node.type, {NO_LINK} AS via, r.predicate, '{form}' AS role, r.kind, {_TARGET_TYPE} AS target_type,
           min(r.id) AS first, 0 AS several, {_MOST_DECIMALS} AS decimals, {_MOST_DIGITS} AS digits
    FROM {table} r CROSS JOIN nodes node ON node.id = r.subject
    WHERE r.id BETWEEN :first AND :last AND +r.predicate > {LAST_INTERNAL_PREDICATE} AND r.value IS NOT NULL
    GROUP BY node.type, r.predicate, r.kind, target_type
    """


# The shapes of the new links. `several` is true if some event has more than one link of the predicate.
_LINK_SHAPES = f"""
SELECT source.type, {NO_LINK} AS via, link.predicate, 'link' AS role, {REF} AS kind, destination.type AS target_type,
       min(link.id) AS first,
       max(EXISTS (SELECT 1 FROM links earlier INDEXED BY links_by_event
                   WHERE earlier.event = link.event AND earlier.predicate = link.predicate
                     AND earlier.id < link.id)) AS several,
       0 AS decimals, 0 AS digits
FROM links link
CROSS JOIN nodes source ON source.id = link.event
CROSS JOIN nodes destination ON destination.id = link.target
WHERE link.id BETWEEN :first AND :last
GROUP BY source.type, link.predicate, destination.type
"""
# The shapes of the new attributes, whose owner is an event or a link. `item` numbers the values of a list from 0.
# The primary key of `attributes` starts with the predicate, so joining from `terms` lets SQLite search by that key.
_ATTRIBUTE_SHAPES = f"""
SELECT node.type, coalesce(link.predicate, {NO_LINK}) AS via, r.predicate, 'attribute' AS role, r.kind,
       {_TARGET_TYPE} AS target_type, min(r.owner) AS first, max(r.item) > 0 AS several,
       {_MOST_DECIMALS} AS decimals, {_MOST_DIGITS} AS digits
FROM terms term
CROSS JOIN attributes r ON r.predicate = term.id
LEFT JOIN links link ON link.id = r.owner
CROSS JOIN nodes node ON node.id = coalesce(link.event, r.owner)
WHERE r.owner BETWEEN :first AND :last
GROUP BY node.type, via, r.predicate, r.kind, target_type
"""
_ADD_SHAPES = """
INSERT INTO shapes (type, via, predicate, role, kind, target, first, several, decimals, digits)
{select}
ON CONFLICT (type, via, predicate, role, kind, target) DO UPDATE
SET several = max(several, excluded.several),
    decimals = max(decimals, excluded.decimals),
    digits = max(digits, excluded.digits)
"""
# Counts the new nodes by type and period. Shifting a time right by PERIOD_BITS gives the number of its period.
_ADD_TALLIES = f"""
INSERT INTO tallies (type, period, count, first, last)
SELECT type, at >> {PERIOD_BITS} AS period, count(*), min(id), max(id)
FROM nodes NOT INDEXED WHERE id BETWEEN :first AND :last
GROUP BY type, period
ON CONFLICT (type, period) DO UPDATE
SET count = count + excluded.count, first = min(first, excluded.first), last = max(last, excluded.last)
"""


def derive(db: sqlite3.Connection, first: int, last: int) -> None:
    """Add the records from `first` to `last` to the derived tables. A record that is added twice counts twice."""
    ids = {"first": first, "last": last}
    for select in (_reading_shapes("fact"), _reading_shapes("observation"), _LINK_SHAPES, _ATTRIBUTE_SHAPES):
        db.execute(_ADD_SHAPES.format(select=select), ids)
    db.execute(_ADD_TALLIES, ids)
    _fold_new_terms(db)


def _fold_new_terms(db: sqlite3.Connection) -> None:
    """Store the folded form of each new non-ASCII term. The SQL views need it, since SQLite's lower() is ASCII-only."""
    terms = db.execute("SELECT id, name FROM terms WHERE id NOT IN (SELECT term FROM folded_terms)").fetchall()
    rows = [(id, fold(name)) for id, name in terms if not name.isascii()]
    db.executemany("INSERT INTO folded_terms (term, folded) VALUES (?, ?)", rows)


def rebuild(db: sqlite3.Connection) -> None:
    """Empty the derived tables and fill them again from all the records. The search index is left alone."""
    for table in TABLES:
        db.execute(f"DELETE FROM {table}")
    derive(db, first=0, last=NEVER)  # NEVER is higher than any id.
    lapses.settle_range(db, first=0, last=NEVER)
