"""The result of giving a draft to the writer, from which its receipt is made."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json


class Outcome:
    """The result of adding one draft."""

    def __init__(self, key: str, id: int, created: bool) -> None:
        self.key = key  # The node's key. A fact, link or correction gives the key of the node that it is about.
        self.id = id  # The id of the record that the draft made, or that it repeats.
        self.created = created  # False if the draft only repeated what was stored.
        self.replaced: list[Json] = []  # The old values, or the keys of the superseded entries.
        self.notes: list[str] = []  # Remarks for the receipt, such as "version 2".
