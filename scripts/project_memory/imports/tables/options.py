"""The flags of a table's import."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

FORMS = ("entities", "events", "facts", "links", "observations")


@dataclass(frozen=True)
class TableOptions:
    """The fields are named after their flags, so `key_column` holds --key-column. But `form` holds --as."""

    form: str  # One of FORMS: what the rows become.
    type: str | None = None
    key_column: str | None = None
    at_column: str | None = None
    name_column: str | None = None
    text_column: str | None = None
    # With `each`, the rows that share a key make one event, such as an order. Each row adds one link from this column.
    each: str | None = None
    decimal: str | None = None  # "point" or "comma".
    date_order: str | None = None  # "dmy" or "mdy".
    links: Sequence[tuple[str, str]] = ()  # Pairs of a column and the type of the records that its cells name.
    column_types: Sequence[tuple[str, str]] = ()  # Pairs of a column and the kind of its values.
    create_missing: bool = False  # Whether a cell that names no known record gets a new entity.
    update: bool = False  # Whether a row may change what is already stored under its key.

    @property
    def makes_nodes(self) -> bool:
        """Whether the rows become entities or events. In the other forms, each row is about an existing node."""
        return self.form in ("entities", "events")
