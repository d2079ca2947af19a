"""Describes a team's conflicts for the page: the sides of each, and the commands that settle it."""

from __future__ import annotations

from project_memory.model.records import Node, Reading, Record
from project_memory.store.questions import conflicts
from project_memory.store.questions.conflicts import Conflict
from project_memory.viewer.origins import Origins
from project_memory.viewer.spans import Spans
from project_memory.viewer.texts import as_text, is_plain, truncate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject


class Conflicts:
    def __init__(self, spans: Spans, origins: Origins) -> None:
        self._spans = spans
        self._snapshot = spans.snapshot
        self._origins = origins

    def all(self) -> list[JsonObject]:
        """Every open conflict, as the page's data."""
        descriptions = []
        for conflict in conflicts.conflicts(self._snapshot):
            # Only a conflict between two amendments has a `hidden` version.
            sides = self._amendment_sides(conflict) if conflict.hidden else self._rival_sides(conflict)
            # In a USAGE conflict, one name is used in two ways, and the detail says how. Other kinds need no detail.
            detail = truncate(conflict.sides[0].detail) if conflict.kind == conflicts.USAGE else ""
            descriptions.append({"kind": conflict.kind, "detail": detail, "sides": sides})
        return descriptions

    def _amendment_sides(self, conflict: Conflict) -> list[JsonObject]:
        """The two sides of an entry that was amended in two copies: the hidden version, and the one that is shown.

        Both have the same key. Rejecting that key brings back the hidden version, and accepting it keeps the shown one.
        """
        assert conflict.hidden is not None
        [side] = conflict.sides  # `sides` has only the version that is shown.
        key = side.node.key
        hidden = self._side(conflict.hidden, key, _choices_for("Bring this back", "reject", key))
        shown = self._side(side.node, key, _choices_for("Keep this one", "accept", key))
        return [{**hidden, "note": "hidden"}, {**shown, "note": "shown"}]

    def _rival_sides(self, conflict: Conflict) -> list[JsonObject]:
        """The sides of any other conflict. The reader can drop one of them, or keep both."""
        keys = [side.node.key for side in conflict.sides]
        descriptions = []
        for side in conflict.sides:
            key = side.node.key
            record = self._snapshot.record(side.record)
            assert record is not None
            if record.id == side.node.root:  # The record is a node's first version, so show the current one.
                record = side.node
            choices = []
            if keys.count(key) == 1:  # If two sides share a key, `review reject KEY` cannot say which to drop.
                choices += _choices_for("Drop this one", "reject", key)
            choices += _choices_for("Keep both", "accept", key)
            descriptions.append(self._side(record, key, choices))
        return descriptions

    def _side(self, record: Record, key: str, choices: list[JsonObject]) -> JsonObject:
        return {
            "key": key,
            "text": truncate(self._text(record)),
            "start": self._spans.start_of(record),
            "said": self._origins.index_of(record),  # Who said so, as an index into the page's origins.
            "choices": choices,
        }

    def _text(self, record: Record) -> str:
        """The text for one side: `predicate = value` for a fact or an observation, or else its node's text or name."""
        snapshot = self._snapshot
        if isinstance(record, Reading):
            return f"{snapshot.terms[record.predicate]} = {as_text(snapshot.json_value(record.value))}"
        node = record if isinstance(record, Node) else snapshot.subject_of(record)
        return node.text or snapshot.name(node.root) or node.key


def _choices_for(purpose: str, verdict: str, key: str) -> list[JsonObject]:
    """A list of the one command `review VERDICT KEY`, labelled with its `purpose`.

    The list is empty if the key would need quoting, since the page offers only commands that work in every shell.
    """
    return [{"purpose": purpose, "words": f"review {verdict} {key}"}] if is_plain(key) else []
