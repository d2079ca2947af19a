"""Reads the knowledge graph of the MCP reference memory server. It has no times, so its records are undated.

Each of the graph's entities becomes an entity here, and each of its observations becomes a note about that entity. A
relation becomes a fact, whose predicate may hold many values at once.
"""

from __future__ import annotations

from project_memory.imports.other_tools.intake import ToolImport, digest, list_of, text_of
from project_memory.model.errors import Invalid
from project_memory.model.keys import is_name, key_from, snake_case
from project_memory.model.text import fold
from project_memory.model.vocabulary import ENTITY_TYPES, EVENT_TYPES, NAME
from project_memory.store.questions import fact_versions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json

_DEFAULT_TYPE = "thing"  # For an entity that has no usable type, or that only a relation mentions.


def is_graph_line(item: Json) -> bool:
    return item.get("type") in ("entity", "relation") and ("entityType" in item or "relationType" in item)


class Graph:
    """Stores the lines of one graph. Pass all entities to `add` before any relation, since relations give no types."""

    def __init__(self, intake: ToolImport) -> None:
        self.intake = intake
        self._keys_by_name: dict[str, str] = {}

    def add(self, item: Json) -> None:
        kind = text_of(item, "type", required=True)
        if kind == "entity":
            self._add_entity(item)
        elif kind == "relation":
            self._add_relation(item)
        else:
            raise Invalid(f"unknown type {kind[:40]!r}", "a line of this file is an entity or a relation")

    def _add_entity(self, item: Json) -> None:
        name = text_of(item, "name", required=True)
        key = self._find_or_add_entity(name, text_of(item, "entityType"))
        if not key:  # The entity was voided or erased.
            return
        for observation in list_of(item, "observations"):
            if not isinstance(observation, str):
                raise Invalid("an observation is text")
            text = self.intake.writer.clean(f"{name}: {observation}")
            self.intake.store_event("note", f"{key_from('note', text)}-{digest(text)}", at=None, text=text, about=[key])

    def _add_relation(self, item: Json) -> None:
        subject = self._find_or_add_entity(text_of(item, "from", required=True), _DEFAULT_TYPE)
        target = self._find_or_add_entity(text_of(item, "to", required=True), _DEFAULT_TYPE)
        predicate = snake_case(text_of(item, "relationType", required=True))
        if not (subject and target):
            return
        writer = self.intake.writer
        type = writer.snapshot.terms[writer.node(subject).type]
        kind_of_value = writer.ensure_kind(type, predicate, kind=None)  # With `kind=None`, nothing is set.
        is_new_predicate = kind_of_value is None
        if is_new_predicate:
            writer.define("predicate", f"{type}.{predicate}", {"type": "ref", "many": True}, self.intake.attribution)
        # The graph gives no time. `from_table` makes such a fact hold from an unknown start, and not from now.
        self.intake.write("fact", subject=subject, predicate=predicate, value=target, from_table=True)

    def _find_or_add_entity(self, name: str, given_type: str) -> str:
        """Return the key of the entity with this name, and store the entity if it is new.

        Return "" if the entity was voided or erased.
        """
        if name in self._keys_by_name:
            return self._keys_by_name[name]
        writer = self.intake.writer
        clean_name = writer.clean(name)
        key = key_from(_type_for(given_type), clean_name)
        key_holder = writer.node_with_key(key)
        if key_holder and fold(clean_name) not in self._folded_names(key_holder.key):
            key = f"{key}-{digest(clean_name)}"  # Two different names have given the same key.
        if writer.node_with_key(key):
            writer.repeated += 1  # The receipt counts the entity as already there.
        elif not writer.has_used_key(key):  # A key that was used, but names nothing now, was voided or erased.
            self.intake.write("entity", key=key, name=name, from_table=True)
        self._keys_by_name[name] = key if writer.node_with_key(key) else ""
        return self._keys_by_name[name]

    def _folded_names(self, key: str) -> list[str]:
        """Return every name that an entity has had, folded, so that one that was renamed is still recognised."""
        writer = self.intake.writer
        name_facts = fact_versions.live_facts(writer.snapshot, writer.node(key), NAME)
        return [str(fact.value.stored) for fact in name_facts if fact.value]  # A name is stored case-folded.


def _type_for(given_type: str) -> str:
    """Return the entity type for one of the graph's types.

    A built-in type has a special meaning in the memory, so `decision` becomes `decision_topic`. The exception is
    `person`, which means the same in the graph and in the memory.
    """
    type = snake_case(given_type)
    if not is_name(type):
        return _DEFAULT_TYPE
    if type in (*EVENT_TYPES, *ENTITY_TYPES) and type != "person":
        return f"{type}_topic"
    return type
