"""The names that a path may use on a type, and the error for any other name."""

from __future__ import annotations

from collections.abc import Sequence

from project_memory.model.errors import Unknown, suggest
from project_memory.model.text import fold
from project_memory.model.vocabulary import FIRST_ENTRY, LAST_ENTRY
from project_memory.query.built_ins import COMMON_BUILT_INS
from project_memory.query.tree import PathStep
from project_memory.store.definitions import definitions
from project_memory.store.shapes import ENTRY_ATTRIBUTES
from project_memory.store.snapshot import Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

ENTRY_LINKS = ("about", "for", "supersedes", "resolves")
_MOST_TYPES_NAMED = 4  # An error names at most this many types.


def is_entry_type(type: int) -> bool:
    return FIRST_ENTRY <= type <= LAST_ENTRY


def predicate_names(snapshot: Snapshot, types: Sequence[int]) -> list[str]:
    """Return the predicates that these types have used, or that are defined for them.

    A use as an observation, or as an attribute of a link, does not count.
    """
    terms, shapes = snapshot.terms, snapshot.shapes
    names = []
    for shape in shapes.all:
        belongs_to_a_link = bool(shape.link_predicate)
        if shape.type in types and not belongs_to_a_link and shape.form != "observation":
            names.append(terms[shape.predicate])
    if any(is_entry_type(type) for type in types):
        names += [*ENTRY_ATTRIBUTES, *ENTRY_LINKS]
    for definition in shapes.predicates.values():
        _scope, _, name = definition["name"].rpartition(".")  # `service.port` defines `port`.
        # `spec` returns the predicate's definition for a type, or {} if it has none for that type.
        applies_to_these_types = any(shapes.spec(type, terms.find(name)) for type in types)
        if applies_to_these_types:
            names.append(name)
    return list(dict.fromkeys(names))


def has_predicate(snapshot: Snapshot, types: Sequence[int], name: str) -> bool:
    return any(fold(predicate) == fold(name) for predicate in predicate_names(snapshot, types))


class States:
    """The derived states in force. A derived state is a label that conditions give to a node, such as "late".

    Each is defined under the name TYPE.STATE.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._definitions: dict[str, JsonObject] | None = None  # Read on first use.

    def of(self, type: int) -> dict[str, JsonObject]:
        """Return the definitions of a type's states, by the state's own name."""
        if self._definitions is None:
            self._definitions = definitions(self._snapshot, "state")
        states = {}
        for definition in self._definitions.values():
            type_name, _, state_name = definition["name"].partition(".")
            if fold(type_name) == fold(self._snapshot.terms[type]):
                states[state_name] = definition
        return states

    def find(self, type: int, name: str) -> JsonObject | None:
        for state_name, definition in self.of(type).items():
            if fold(state_name) == fold(name):
                return definition
        return None


def state_labels(state: JsonObject) -> list[str]:
    """Return the values that a state can have."""
    labels = [label for label, _conditions in state["when"]]
    if state.get("otherwise"):
        labels.append(state["otherwise"])
    return labels


def unknown_step(snapshot: Snapshot, types: Sequence[int], step: PathStep) -> Unknown:
    """Return the error for a step that none of these types has, with what was probably meant."""
    terms = snapshot.terms
    name = step.name
    type_names = " or ".join(terms[type] for type in types[:_MOST_TYPES_NAMED])
    backward_steps = []
    link_by_attribute = {}
    for shape in snapshot.shapes.all:
        if shape.link_predicate:  # The predicate is an attribute of a link.
            if shape.type in types:
                link_by_attribute[terms[shape.predicate]] = terms[shape.link_predicate]
        elif shape.target in types:  # The predicate points at these types, so `^predicate` follows it backwards.
            backward_steps.append(f"^{terms[shape.predicate]}")

    if step.backward:
        return Unknown(f"nothing points at {type_names} with {name!r}", suggest(f"^{name}", backward_steps))
    if name in link_by_attribute:
        link = link_by_attribute[name]
        return Unknown(f"{name} belongs to the link {link}", f"add --each {link}")

    states = States(snapshot)
    valid_names = predicate_names(snapshot, types)
    for type in types:
        valid_names += states.of(type).keys()
    valid_names += [*link_by_attribute, *backward_steps, *COMMON_BUILT_INS]
    # Without spaces, `price-discount` is read as one name.
    if "-" in name and all(part in valid_names or part.isdigit() for part in name.split("-")):
        return Unknown(f"{type_names} has no {name!r}", f"to subtract, write {name.replace('-', ' - ')}")
    return Unknown(f"{type_names} has no {name!r}", suggest(name, valid_names))
