"""The schema that the records imply: which types exist, and how each type uses each predicate.

Nobody has to declare a schema. Instead, the table `shapes` has a row for each way in which a predicate has been used,
such as "a service has the fact `port`, which is a number". Types and predicates are given as term ids.

An attribute may belong to a link instead of a node, as `quantity` belongs to an order's link `product`. The shape's
`link_predicate` is then `product`. The table and the methods below call it `via`.
"""

from __future__ import annotations

from project_memory.model import values
from project_memory.model.errors import Unknown, suggest
from project_memory.model.text import fold
from project_memory.model.vocabulary import ALIAS, ENTITY_TYPES, EVENT_TYPES, FIRST_ENTRY, LAST_ENTRY
from project_memory.store.definitions import definitions
from project_memory.store.reader import RecordReader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject
    from project_memory.model.records import Row

# The built-in attributes of entries, each with the kind of value that it holds.
ENTRY_ATTRIBUTES = {
    "due": values.INSTANT, "pinned": values.BOOLEAN, "keywords": values.TEXT, "skill": values.TEXT,
    "command": values.TEXT, "path": values.TEXT, "branch": values.TEXT,
}  # fmt: skip
NO_LINK = 0  # The `link_predicate` of a predicate that is used on a node itself.
# Words that users mistake for types, as in `list facts`. They get a hint of their own.
_NOT_TYPES = ("fact", "facts", "entity", "entities", "event", "events", "link", "links")

# All shapes, in the order of first use. Attributes that were first used together keep their written order.
_ALL_SHAPES = """
SELECT type, via, predicate, role, kind, target, first, several, decimals, digits
FROM shapes
ORDER BY first, (SELECT place FROM attributes WHERE predicate = shapes.predicate AND owner = shapes.first)
"""


class Shape:
    """One way in which a type has used a predicate."""

    type: int
    link_predicate: int  # For an attribute of a link, the link's predicate.
    predicate: int
    form: str  # One of attribute, link, fact and observation. The table calls this column `role`.
    kind: int  # The kind of value, such as `values.NUMBER`.
    target: int  # For a ref, the type that it points at.
    first_record_id: int  # The id of the first record that used the predicate in this way.
    several: bool  # Whether one record has had several values.
    decimals: int  # For numbers, the most digits after the point.
    digits: int  # For numbers, the most digits before the point.

    def __init__(self, row: Row) -> None:
        (
            self.type,
            self.link_predicate,
            self.predicate,
            self.form,
            self.kind,
            self.target,
            self.first_record_id,
            several,
            self.decimals,
            self.digits,
        ) = row
        self.several = bool(several)


class Shapes:
    """All the shapes of a memory. `predicates` has what `define predicate` has declared, by folded name."""

    def __init__(self, reader: RecordReader, predicates: dict[str, JsonObject]) -> None:
        self.reader = reader
        self.predicates = predicates
        self.all = [Shape(row) for row in reader.db.execute(_ALL_SHAPES)]
        self._by_use: dict[tuple[int, int, int], list[Shape]] = {}  # By type, via and predicate.
        for shape in self.all:
            self._by_use.setdefault((shape.type, shape.link_predicate, shape.predicate), []).append(shape)
        self._is_entity: dict[int, bool | None] = {}  # A cache, by type.

    def of(self, type: int, predicate: int, via: int = NO_LINK) -> list[Shape]:
        return self._by_use.get((type, via, predicate), [])

    def spec(self, type: int, predicate: int, via: int = NO_LINK) -> JsonObject:
        """Return the most specific definition of a predicate, or {}.

        For example, the definition named `service.port` wins over the definition named `port`.
        """
        if not self.predicates:
            return {}
        terms = self.reader.terms
        type_name = fold(terms[type])
        name = fold(terms[predicate])
        candidates = [f"{type_name}.{name}", name]
        if via:
            candidates.insert(0, f"{type_name}.{fold(terms[via])}.{name}")
        for candidate in candidates:
            if candidate in self.predicates:
                return self.predicates[candidate]
        return {}

    def kind(self, type: int, predicate: int, via: int = NO_LINK, *, only_if_used: bool = False) -> int | None:
        """Return the kind of value that a predicate holds on a type, or None if it has none yet.

        A built-in or defined kind comes first. Otherwise the live values decide. If there are none, the values that
        were voided decide, unless `only_if_used` is set.
        """
        is_on_entry = FIRST_ENTRY <= type <= LAST_ENTRY and not via
        if is_on_entry and self.reader.terms[predicate] in ENTRY_ATTRIBUTES:
            return ENTRY_ATTRIBUTES[self.reader.terms[predicate]]
        if defined := self.spec(type, predicate, via).get("type"):
            return values.KINDS.index(defined)
        shapes = self.of(type, predicate, via)
        all_kinds = {shape.kind for shape in shapes}
        if len(all_kinds) == 1 and not only_if_used:  # The usual case, which needs no query.
            return shapes[0].kind

        live_kinds = {shape.kind for shape in shapes if self.is_used(shape)}
        if len(live_kinds) > 1:  # A merge can cause this. Any value can be shown as text, even a ref, by its key.
            return values.TEXT
        if live_kinds:
            return live_kinds.pop()
        if only_if_used or not shapes:
            return None

        # The predicate has had several kinds, and no value is live. If one of those kinds is ref, keep the kind that
        # was used first. Otherwise use text.
        return shapes[0].kind if values.REF in all_kinds else values.TEXT

    def many_predicates(self, type: int) -> list[int]:
        """Return the predicates that may hold several values at once on this type. They always include ALIAS."""
        # A definition is named `port` or `service.port`, so the last part is the predicate's name.
        names = [name.split(".")[-1] for name, spec in self.predicates.items() if spec.get("many")]
        candidates = set(self.reader.terms.find_all(names))
        return [ALIAS, *(predicate for predicate in candidates if self.spec(type, predicate).get("many"))]

    def values_sql(self, shape: Shape) -> str:
        """Return the FROM and WHERE clauses that select the live values of a shape.

        The caller's SELECT can use `r` for the link, fact, observation or attribute, and `n` for the node that has it.
        docs/architecture.md explains the `+` and CROSS JOIN.
        """
        live = self.reader.live
        where = f"r.predicate = {shape.predicate} AND +n.type = {shape.type}"
        if shape.form == "link":
            return f"FROM links r CROSS JOIN nodes n ON n.id = r.event WHERE {where} AND {live('r.id')}"
        where += f" AND +r.kind = {shape.kind}"
        if shape.form in ("fact", "observation"):
            table = f"{shape.form}s"
            return (
                f"FROM {table} r CROSS JOIN nodes n ON n.id = r.subject"
                f" WHERE {where} AND r.value IS NOT NULL AND {live('r.id')}"
            )
        if shape.link_predicate:
            return (
                f"FROM attributes r CROSS JOIN links link ON link.id = r.owner"
                f" AND +link.predicate = {shape.link_predicate}"
                f" CROSS JOIN nodes n ON n.id = link.event WHERE {where} AND {live('r.owner')}"
            )
        return f"FROM attributes r CROSS JOIN nodes n ON n.id = r.owner WHERE {where} AND {live('r.owner')}"

    def is_used(self, shape: Shape) -> bool:
        """Whether any value of this shape still counts."""
        if self.reader.is_live(shape.first_record_id):
            return True
        return bool(self.reader.scalar(f"SELECT 1 {self.values_sql(shape)} LIMIT 1"))

    def types(self) -> list[int]:
        """The built-in types, and every other that has been used or defined."""
        names = [*EVENT_TYPES, *ENTITY_TYPES, *definitions(self.reader, "event-type")]
        # The table `tallies` counts the nodes of each type, so it lists the types that have been used.
        used = [type for (type,) in self.reader.db.execute("SELECT DISTINCT type FROM tallies")]
        return sorted({*self.reader.terms.find_all(names), *used})

    def find_type(self, name: str) -> int:
        """Return the term id of the type called `name`, or raise Unknown."""
        terms = self.reader.terms
        types = self.types()
        if terms.find(name) in types:
            return terms.find(name)
        if fold(name) in _NOT_TYPES:
            hint = "ask by the type that has them, such as 'list person'; 'catalog' shows the types"
        else:
            hint = suggest(name, [*(terms[type] for type in types), "observation"])
        raise Unknown(f"unknown type {name[:60]!r}", hint)

    def forget_types(self) -> None:
        """Empty the cache that `is_entity` keeps."""
        self._is_entity.clear()

    def is_entity(self, type: int, *, only_if_used: bool = False) -> bool | None:
        """Return True for a type of entity, and False for a type of event.

        A type that is neither built in nor defined goes by its live nodes. If it has none, its voided nodes decide, or
        with `only_if_used` the answer is None.
        """
        if type not in self._is_entity:
            self._is_entity[type] = self._is_entity_now(type)
        if self._is_entity[type] is None and not only_if_used:
            return bool(self.reader.scalar("SELECT is_entity FROM nodes WHERE type = ? LIMIT 1", type))
        return self._is_entity[type]

    def _is_entity_now(self, type: int) -> bool | None:
        """Like `is_entity` with `only_if_used`, but without the cache."""
        name = fold(self.reader.terms[type])
        if name in ENTITY_TYPES:
            return True
        if name in EVENT_TYPES:
            return False
        is_entity = self.reader.scalar(
            f"SELECT n.is_entity FROM nodes n WHERE n.type = ? AND {self.reader.live('n.id')} LIMIT 1", type
        )
        if is_entity is not None:
            return bool(is_entity)
        if name in definitions(self.reader, "event-type"):
            return False
        return None
