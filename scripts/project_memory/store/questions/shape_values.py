"""Reads the values of one `Shape`, which is one way in which a type uses a predicate."""

from __future__ import annotations

from collections.abc import Iterator

from project_memory.model import values
from project_memory.model.values import Value
from project_memory.store.shapes import Shape
from project_memory.store.snapshot import Snapshot


def keys_and_values(snapshot: Snapshot, shape: Shape) -> Iterator[tuple[str, Value]]:
    """Yield (node's key, value) for each live value of the shape. A link's value is a ref to its target."""
    # In these FROM and WHERE clauses, `r` is the row that holds the value, and `n` is the node that it belongs to.
    from_and_where = snapshot.shapes.values_sql(shape)
    if shape.form == "link":
        value_columns = f"{values.REF} AS kind, r.target AS value, NULL AS spelling"
    else:
        value_columns = "r.kind, r.value, r.spelling"
    rows = snapshot.db.execute(f"SELECT n.key, {value_columns} {from_and_where}")
    for key, kind, stored, spelling in rows:
        yield key, Value(kind, stored, spelling)
