"""The flags of a table's import."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

FORMS = ("entities", "events", "facts", "links", "observations")


@dataclass(frozen=True)
class TableOptions:
    """Each field holds the flag of the same name, such as --key-column. `form` is --as."""

    form: str  # One of FORMS: what the rows become.
    type: str | None = None
    key_column: str | None = None
    at_column: str | None = None
    name_column: str | None = None
    text_column: str | None = None
    each: str | None = None  # A column that gives an event one link per row, such as the items of an order.
    decimal: str | None = None
    date_order: str | None = None
    links: Sequence[tuple[str, str]] = ()  # A column, and the type of the records that it names.
    column_types: Sequence[tuple[str, str]] = ()  # A column, and the kind of its values.
    create_missing: bool = False
    update: bool = False

    @property
    def makes_nodes(self) -> bool:
        """Whether the keys name new entities or events, rather than known ones that the rows are about."""
        return self.form in ("entities", "events")
