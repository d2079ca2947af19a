"""Refuses a condition whose value is probably mistyped, which would otherwise silently give an empty answer."""

from __future__ import annotations

from collections.abc import Sequence

from project_memory.model import values
from project_memory.model.errors import Unknown, join_with_or, nearest, suggest
from project_memory.model.text import fold, without_accents
from project_memory.query.routes import Reach, Route
from project_memory.query.tree import Literal
from project_memory.store.shapes import Shape
from project_memory.store.snapshot import Snapshot

# The table that holds the values of each form of predicate. INDEXED BY makes SQLite use the index of text values.
_TEXT_TABLES = {"attribute": "attributes INDEXED BY attributes_by_text", "fact": "facts", "observation": "observations"}
_MOST_COMPARED = 3000  # How many stored values of one predicate the text is compared with.
_LONGEST_COMPARED = 99  # A stored value with more characters is not compared.
_LEAST_SIMILARITY = 0.8  # From 0 to 1.
_LONGEST_IN_ERROR = 60
_SHORTEST_MISSPELT = 4  # Shorter words are too much alike to tell a typo from another word.
_MOST_SUGGESTED = 3


def refuse_typo(snapshot: Snapshot, reach: Reach, literal: Literal) -> None:
    """Raise `Unknown` for a condition such as `team = paymnets`. There `reach` is `team`, and `literal` is "paymnets".

    A text that some record has is never refused. Any other text is refused in two cases:
    - The path has a closed set of values, as `status` has, and the text is not in that set.
    - The text is unquoted, and much like a value in use.
    """
    # Only stored texts can be checked. The label of a period, such as 2026-03, is a text too, but it is computed.
    if reach.kind != values.TEXT or reach.period:
        return
    text = literal.value
    choices: list[str] = []
    text_shapes: list[Shape] = []
    is_closed_set = True
    for route in reach.routes:
        route_choices = _choices(snapshot, route)
        if not route_choices:
            is_closed_set = False
        choices += route_choices
        text_shapes += [shape for shape in route.shapes if shape.kind == values.TEXT]

    if text in choices or any(_is_stored(snapshot, shape, text) for shape in text_shapes):
        return
    if is_closed_set:
        raise Unknown(f"{reach.text} is never {text[:_LONGEST_IN_ERROR]!r}", suggest(text, choices))
    if literal.exact:  # The text was quoted, or came from a parameter, so it is taken as meant.
        return
    stored_texts = []
    for shape in text_shapes:
        stored_texts += _stored_texts(snapshot, shape)
    if similar := _similar(text, stored_texts):
        hint = f"did you mean {join_with_or(similar[:_MOST_SUGGESTED])}? To ask for exactly this, quote it"
        raise Unknown(f"{reach.text} has never been {text[:_LONGEST_IN_ERROR]!r}", hint)


def _choices(snapshot: Snapshot, route: Route) -> Sequence[str]:
    """Return the closed set of values that a route can have. It is empty if the route can have any value."""
    if route.choices:
        return route.choices
    allowed = []
    for shape in route.shapes:
        allowed += snapshot.shapes.spec(shape.type, shape.predicate, shape.link_predicate).get("allowed", [])
    return allowed


def _similar(text: str, stored: list[str]) -> list[str]:
    """Return the values that differ only in case or accents, or else those that are spelt nearly the same."""
    plain = without_accents(fold(text))
    if same_letters := [value for value in stored if without_accents(fold(value)) == plain]:
        return same_letters
    if len(text) < _SHORTEST_MISSPELT or any(character.isdigit() for character in text):
        return []  # Short words, and codes such as v1.2 and v1.3, are often alike without being typos.
    return nearest(text, stored, cutoff=_LEAST_SIMILARITY)


def _is_stored(snapshot: Snapshot, shape: Shape, text: str) -> bool:
    found = snapshot.scalar(
        f"SELECT 1 FROM {_TEXT_TABLES[shape.form]}"
        f" WHERE predicate = {shape.predicate} AND kind = {values.TEXT} AND value = ?",
        text,
    )
    return bool(found)


def _stored_texts(snapshot: Snapshot, shape: Shape) -> list[str]:
    rows = snapshot.db.execute(
        f"SELECT DISTINCT value FROM {_TEXT_TABLES[shape.form]}"
        f" WHERE predicate = {shape.predicate} AND kind = {values.TEXT} AND length(value) <= {_LONGEST_COMPARED}"
        f" LIMIT {_MOST_COMPARED}"
    )
    return [value for (value,) in rows]
