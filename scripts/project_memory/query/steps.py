"""Writes the join for one step of a path: to a link, attribute or fact, or backwards to the nodes that point here.

A `Shape` says how a type has stored a predicate, such as "a service has the fact `port`, which is a number". The shapes
decide which table a step must join. docs/architecture.md explains the `+` and CROSS JOIN in the SQL.

A route's `find_rows_sql` is only for speed: it follows the route in reverse. For the path `service.port`, it is given
SQL for some ports, and returns a SELECT that uses indexes to find the rows whose service has one of those ports.
"""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Callable, Sequence

from project_memory.model import values
from project_memory.model.times import BEGINNING
from project_memory.model.vocabulary import ALIAS, NAME
from project_memory.query.routes import Bindings, CrossedLink, Route
from project_memory.store.derived import UNBOUNDED_DECIMALS
from project_memory.store.inforce import comparable_value_sql, root_of
from project_memory.store.reader import id_list
from project_memory.store.shapes import Shape
from project_memory.store.snapshot import Snapshot

# The keys by which a step groups its shapes. Each group gets one route.
#   form       "link", "attribute" or "fact"
#   kind       the kind of value, such as text or number
#   many       whether the predicate is defined to hold several values at once
#   is_entity  whether the nodes that point here are entities
_ForwardGroup = namedtuple("_ForwardGroup", "form kind many")
_BackwardGroup = namedtuple("_BackwardGroup", "form is_entity many")

_ITEM_BITS = 22  # Enough bits for the column `item`, which numbers the values of one attribute from 0.
_ATTRIBUTE_INDEXES = {values.TEXT: "attributes_by_text", values.REF: "attributes_by_ref"}


class Steps:
    """Each method takes `start`, a route that ends at a node, and returns longer routes. `start` is left unchanged.

    `start.value` is SQL for that node's id. `at` is SQL for the moment at which facts are read, or None for the
    snapshot's own moment.
    """

    def __init__(self, snapshot: Snapshot, bindings: Bindings) -> None:
        self.snapshot = snapshot
        self.shapes = snapshot.shapes
        self.bindings = bindings
        self.in_bulk = False  # Whether the statement reads all the rows of a type.

    def with_node(self, start: Route) -> Route:
        """Join the latest version of the node at the route's end, so that its columns can be read."""
        if start.node:
            return start
        route = start.copy()
        route.node = self.bindings.alias()
        route.join(f"nodes {route.node}", f"{route.node}.id = {self._latest_version(start)}")
        return route

    def of_types(self, start: Route, types: Sequence[int]) -> Route:
        """Narrow a route to the nodes of these types."""
        if set(types) == set(start.types):
            return start
        route = self.with_node(start).copy()
        route.conditions.append(f"+{route.node}.type IN ({id_list(types)})")
        route.types = types
        return route

    def forward(self, start: Route, predicate: int, at: str | None) -> list[Route]:
        """Follow a predicate, with one route for each group of its shapes on the types at `start`."""
        shapes_by_group = self._forward_groups(start.types, predicate)
        forms = [group.form for group in shapes_by_group]
        routes = []
        for group, shapes in shapes_by_group.items():
            group_start = start
            if forms.count(group.form) > 1:  # Another route reads the same table, so each keeps to its own types.
                group_start = self.of_types(start, sorted({shape.type for shape in shapes}))
            if group.form == "fact":
                routes.append(self.fact(group_start, predicate, group.kind, shapes, at, many=group.many))
                continue
            if group.form == "link":
                route = self._link(group_start, predicate, shapes)
            else:
                route = self._attribute(group_start, self._latest_version(group_start), predicate, group.kind, shapes)
            if "fact" in forms:
                # A fact about an event overrules its link or attribute, so those count only where there is no fact.
                overruling_fact = self.snapshot.latest_fact(group_start.value, str(predicate), at=at)
                route.conditions.append(f"{overruling_fact} IS NULL")
            if "link" in forms and "attribute" in forms:  # One event may then have both, which makes two values.
                route.has_several = True
            routes.append(route)
        return routes

    def link_attribute(self, start: Route, predicate: int) -> list[Route]:
        """Read an attribute of the link that was just crossed. There is no route if it has no such attribute."""
        link = start.link
        if link is None:
            return []
        shapes = []
        for type in link.event_types:
            shapes += self.shapes.of(type, predicate, via=link.predicate)
        if not shapes:
            return []
        kind = self.shapes.kind(shapes[0].type, predicate, link.predicate)
        assert kind is not None
        return [self._attribute(start, f"{link.alias}.id", predicate, kind, shapes)]

    def fact(
        self, start: Route, predicate: int, kind: int, shapes: Sequence[Shape], at: str | None, *, many: bool
    ) -> Route:
        """Read the fact in force, or with `many` all of them. `shapes` is empty for a built-in fact, such as `name`."""
        snapshot = self.snapshot
        fact = self.bindings.alias()
        route = start.extended(f"{fact}.value", kind)
        if many:
            holds = snapshot.holds(fact, many=True, at=at)
            route.join(
                f"facts {fact} INDEXED BY facts_by_subject",
                f"{fact}.subject = {start.value} AND {fact}.predicate = {predicate} AND {holds}",
            )
            route.has_several = route.is_list = True
        else:
            latest = snapshot.latest_fact(start.value, str(predicate), at=at)
            route.join(f"facts {fact}", f"{fact}.id = {latest} AND {snapshot.unended(fact, at)}")
        self.read_value(route, fact, shapes)
        route.identity = f"{fact}.id"
        route.since = self._since(fact, many=many)
        if predicate in (NAME, ALIAS):  # A name's `value` is folded for look-up, and `spelling` has it as written.
            route.value = f"coalesce({fact}.spelling, {fact}.value)"
        elif shapes and not self._is_retyped(shapes, kind):
            subjects = f"SELECT subject FROM facts WHERE predicate = {predicate}"
            route.find_rows_sql = index_lookup(start, subjects, value_column="value")
        return route

    def backward(self, start: Route, shapes: Sequence[Shape], at: str | None) -> list[Route]:
        """Go to the nodes that point here. `shapes` say which types do so, all with the same predicate."""
        types_by_group: dict[_BackwardGroup, set[int]] = {}
        for shape in shapes:
            is_entity = bool(self.shapes.is_entity(shape.type))
            group = _BackwardGroup(shape.form, is_entity, self._holds_many(shape.type, shape.predicate))
            types_by_group.setdefault(group, set()).add(shape.type)
        predicate = shapes[0].predicate
        return [self._backward(start, predicate, group, types, at) for group, types in types_by_group.items()]

    def read_value(self, route: Route, alias: str, shapes: Sequence[Shape]) -> None:
        """End `route` at the value of the fact, attribute or observation `alias`, read as the route's kind."""
        route.value = f"{alias}.value"
        route.is_column = True
        route.shapes = shapes
        route.types = sorted({shape.target for shape in shapes if shape.target})
        route.decimals = max((shape.decimals for shape in shapes), default=0)
        route.digits = max((shape.digits for shape in shapes), default=0)
        if self._is_retyped(shapes, route.kind):
            # Convert the values that were stored as another kind. query/functions.py defines `retyped` for SQL.
            converted = f"retyped({alias}.kind, {alias}.value, {alias}.spelling, {route.kind})"
            if route.kind == values.TEXT:  # A ref that is read as text gives its node's key.
                key = f"(SELECT key FROM nodes WHERE id = {alias}.value)"
                converted = f"CASE {alias}.kind WHEN {values.REF} THEN {key} ELSE {converted} END"
                route.types = []
            route.value = f"CASE {alias}.kind WHEN {route.kind} THEN {alias}.value ELSE {converted} END"
            route.decimals = UNBOUNDED_DECIMALS  # The shapes do not know how many decimals a converted number has.
        if route.kind == values.NUMBER:  # A number is printed as it was written: 19.90, and not 19.9.
            route.spelled = f"CASE WHEN {route.value} IS NOT NULL THEN coalesce({alias}.spelling, {alias}.value) END"

    def _forward_groups(self, types: Sequence[int], predicate: int) -> dict[_ForwardGroup, list[Shape]]:
        """Group the shapes that a predicate has on these types, so that one join can read each group."""
        shapes_by_group: dict[_ForwardGroup, list[Shape]] = {}
        for type in types:
            kind = self.shapes.kind(type, predicate)
            for shape in self.shapes.of(type, predicate):
                if shape.form != "observation":
                    many = shape.form == "fact" and self._holds_many(type, predicate)
                    shapes_by_group.setdefault(_ForwardGroup(shape.form, kind, many), []).append(shape)
        return shapes_by_group

    def _link(self, start: Route, predicate: int, shapes: Sequence[Shape]) -> Route:
        link = self.bindings.alias()
        live = self.snapshot.live_in_bulk(f"{link}.id") if self.in_bulk else self.snapshot.live(f"{link}.id")
        route = start.extended(f"{link}.target", values.REF)
        route.join(
            f"links {link} INDEXED BY links_by_event",
            f"{link}.event = {start.value} AND {link}.predicate = {predicate} AND {live}",
        )
        route.types = sorted({shape.target for shape in shapes})
        route.has_several = start.has_several or any(shape.several for shape in shapes)
        route.link = CrossedLink(link, start.types, predicate)
        route.identity = f"{link}.id"
        route.is_column = True
        events = f"SELECT event FROM links WHERE predicate = {predicate}"
        route.find_rows_sql = index_lookup(start, events, value_column="target")
        return route

    def _attribute(self, start: Route, owner: str, predicate: int, kind: int, shapes: Sequence[Shape]) -> Route:
        """Read an attribute. `owner` is SQL for the id of the event's version, or of the link, that has it."""
        attribute = self.bindings.alias()
        route = start.extended(f"{attribute}.value", kind)
        route.join(f"attributes {attribute}", f"{attribute}.predicate = {predicate} AND {attribute}.owner = {owner}")
        if any(shape.several for shape in shapes):
            route.has_several = True
        else:  # `item = 0` completes the primary key, which tells SQLite that there is at most one row.
            route.conditions.append(f"{attribute}.item = 0")
        self.read_value(route, attribute, shapes)
        # An attribute has no id, so one number is made of its owner's id and its place in the list.
        route.identity = f"({attribute}.owner << {_ITEM_BITS}) + {attribute}.item"
        belongs_to_a_link = bool(shapes[0].link_predicate)
        if kind in _ATTRIBUTE_INDEXES and not belongs_to_a_link and not self._is_retyped(shapes, kind):
            owners = (
                f"SELECT {root_of('event')} FROM attributes attribute INDEXED BY {_ATTRIBUTE_INDEXES[kind]}"
                f" CROSS JOIN nodes event ON event.id = attribute.owner"
                f" WHERE attribute.predicate = {predicate} AND attribute.kind = {kind}"
            )
            route.find_rows_sql = index_lookup(start, owners, value_column="attribute.value")
        return route

    def _backward(self, start: Route, predicate: int, group: _BackwardGroup, types: set[int], at: str | None) -> Route:
        """Return the route to the nodes of `types` that point at `start` by the shapes of one group."""
        snapshot = self.snapshot
        pointer = self.bindings.alias()  # The link, fact or attribute that points here.
        node = self.bindings.alias()  # The node that it belongs to.
        route = start.extended(root_of(node), values.REF)
        route.node = node
        route.types = sorted(types)
        route.has_several = True
        route.is_backward = True
        route.is_list = True

        has_predicate = f"{pointer}.predicate = {predicate}"
        refers_here = f"{has_predicate} AND {pointer}.value = {start.value} AND {pointer}.kind = {values.REF}"
        if group.form == "link":
            route.join(
                f"links {pointer} INDEXED BY links_by_target",
                f"{has_predicate} AND {pointer}.target = {start.value} AND {snapshot.live(f'{pointer}.id')}",
            )
            route.link = CrossedLink(pointer, route.types, predicate)
            owner = snapshot.latest_version_id(f"{pointer}.event")
        elif group.form == "fact":
            holds = snapshot.holds(pointer, many=group.many, at=at)
            route.join(f"facts {pointer} INDEXED BY facts_by_value", f"{refers_here} AND {holds}")
            owner = snapshot.latest_version_id(f"{pointer}.subject")
        else:
            route.join(f"attributes {pointer} INDEXED BY attributes_by_ref", refers_here)
            owner = f"{pointer}.owner"

        is_counted = snapshot.is_counted(node, is_entity=group.is_entity)  # It has begun, and is not voided or retired.
        route.join(f"nodes {node}", f"{node}.id = {owner} AND +{node}.type IN ({id_list(types)}) AND {is_counted}")
        if at and not group.is_entity:  # When the path is read at another moment, later events do not count.
            route.conditions.append(f"{node}.at <= {at}")
        return route

    def _since(self, fact: str, *, many: bool) -> str:
        """Return SQL for the time since which the fact's value has held without a break.

        Suppose that a port was set to 80 in March, 90 in April, 80 in May and 80 again in June. A run of 80s starts at
        each 80 that does not directly follow another: in March and in May. The SQL calls such a fact `run_start`, and
        takes the later one, May. If that fact has no time, the result is NULL.
        """
        snapshot = self.snapshot
        just_before = "run_start.at - 1"
        # With `many`, each value has a history of its own.
        same_value = comparable_value_sql("run_start") if many else None
        previous_id = snapshot.latest_fact("run_start.subject", "run_start.predicate", value=same_value, at=just_before)
        follows_an_equal_fact = (
            f"SELECT 1 FROM facts previous WHERE previous.id = {previous_id}"
            f" AND previous.value = run_start.value AND {snapshot.unended('previous', just_before)}"
        )
        return (
            f"(SELECT nullif(max(run_start.at), {BEGINNING}) FROM facts run_start INDEXED BY facts_by_subject"
            f" WHERE run_start.subject = {fact}.subject AND run_start.predicate = {fact}.predicate"
            f" AND run_start.at <= {fact}.at AND run_start.value = {fact}.value"
            f" AND {snapshot.live('run_start.id')} AND NOT EXISTS ({follows_an_equal_fact}))"
        )

    def _latest_version(self, route: Route) -> str:
        """SQL for the id of the latest version of the node at a route's end. An entity has only one version."""
        if route.node:
            return f"{route.node}.id"
        if all(self.shapes.is_entity(type) for type in route.types):
            return route.value
        return self.snapshot.latest_version_id(route.value)

    def _holds_many(self, type: int, predicate: int) -> bool:
        return bool(self.shapes.spec(type, predicate).get("many"))

    def _is_retyped(self, shapes: Sequence[Shape], kind: int) -> bool:
        """Whether some values were stored as another kind than they are now read as."""
        return any(shape.kind != kind and self.shapes.is_used(shape) for shape in shapes)


def index_lookup(start: Route, select_nodes: str, *, value_column: str) -> Callable[[str], str] | None:
    """Return the `Route.find_rows_sql` for a step from `start`, or None if `start` has none.

    It lets a condition be worked backwards through the indexes. For `customer.country = Spain`, this step finds the
    customers whose country is Spain, and hands their ids to `start`, which finds the orders of those customers.
    `select_nodes` is the SELECT of the customers' ids, ending in a WHERE clause, and `value_column` is their country.
    """
    find_rows_reaching_nodes = start.find_rows_sql
    if find_rows_reaching_nodes is None:
        return None

    def find_rows_sql(values_sql: str) -> str:
        return find_rows_reaching_nodes(f"{select_nodes} AND {value_column} IN ({values_sql})")

    return find_rows_sql
