"""Follows a path step by step, deciding what each name means for the types that have been reached.

Each step turns routes, which are chains of SQL joins, into longer routes. One name may mean different things for
different types, so one route may branch into several. `steps` writes the joins themselves.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from project_memory.model import values
from project_memory.model.errors import Invalid, Unknown, suggest
from project_memory.model.text import fold
from project_memory.query.built_ins import BUILT_INS, built_in, record_column
from project_memory.query.names import ENTRY_LINKS, States, has_predicate, unknown_step
from project_memory.query.routes import ANY_KIND, SQL_FALSE, Route
from project_memory.query.steps import Steps
from project_memory.query.tree import Path, PathStep
from project_memory.store.shapes import Shape

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

MOST_ROUTES = 48  # An expression that branches into more routes is refused.
_OBSERVATION_STEPS = ("subject", "predicate", "value", "at", "by", "why", "quote", "source", "evidence")


class Each:
    """The link that `--each` names.

    `--each item` gives a row for each `item` link of an event. `name` is then "item", and `route` leads from such a row
    to the target of its link.
    """

    def __init__(self, name: str, route: Route) -> None:
        self.name = name
        self.route = route


class Scope:
    """Where paths start, and how they are read. A question has one scope, and each derived state has its own."""

    def __init__(self, row: Route, states: States, *, is_lenient: bool) -> None:
        self.row = row  # The route to the row itself. An observation is no node, so its route has no types.
        self.states = states
        self.is_lenient = is_lenient  # Whether a name that nothing uses yet is a missing value, and not an error.
        self.unused_names: list[str] = []  # The names that `is_lenient` has let through.
        self.at: str | None = None  # SQL for the moment at which facts are read, if it is not the snapshot's.
        self.each: Each | None = None
        self.observed_predicates: list[int] = []  # For observations, those named in `--where 'predicate = ...'`.
        self.enclosing_states: tuple[str, ...] = ()  # The states that are being compiled, outermost first.


class Paths:
    """Turns paths into routes.

    `compile_state` returns the route to a derived state, given the route to a node, the state's definition and the
    moment. It is passed in from `expressions`, since a state's conditions are expressions in turn.
    """

    def __init__(
        self, steps: Steps, scope: Scope, compile_state: Callable[[Route, JsonObject, str | None], Route]
    ) -> None:
        self.snapshot = steps.snapshot
        self.steps = steps
        self.scope = scope
        self._compile_state = compile_state

    def follow(self, path: Path) -> list[Route]:
        return self.follow_rest(path, self.first_step(path.steps[0]))

    def first_step(self, step: PathStep) -> list[Route]:
        row, each = self.scope.row, self.scope.each
        is_observation = not row.types
        if is_observation:
            return self._observation_step(step)
        if each and not step.backward:  # With `--each item`, a path may start at `item` or at an attribute of it.
            if fold(step.name) == each.name:
                return [each.route]
            if routes := self.steps.link_attribute(each.route, self.snapshot.terms.find(step.name)):
                return routes
        return self._step([row], step)

    def follow_rest(self, path: Path, routes: list[Route]) -> list[Route]:
        """Follow a path from its second step on. `routes` are where its first step has led."""
        for previous, step in zip(path.steps, path.steps[1:]):
            routes_to_nodes = [route for route in routes if route.kind in (values.REF, ANY_KIND)]
            if not routes_to_nodes:
                raise _not_a_node(previous, routes[0].kind, step)
            # The routes could multiply with each step, so cut the list. Keep one too many, so that the check against
            # MOST_ROUTES still refuses the path.
            routes = self._step(routes_to_nodes, step)[: MOST_ROUTES + 1]
        if not path.since:  # A path that ends in `@since` asks since when a fact has had its value.
            return routes
        since_routes = [route.extended(route.since, values.INSTANT) for route in routes if route.since]
        if not since_routes:
            raise Invalid(f"{path.text} needs a fact, and {path.steps[-1].name} is not one", "an event has 'at'")
        return since_routes

    def _step(self, starts: list[Route], step: PathStep) -> list[Route]:
        """Take one step from each route. Raise `Unknown` if no type has the name, unless the scope is lenient."""
        # `at` is SQL for the moment at which facts are read, or None for the snapshot's moment.
        at = f"{self.scope.row.node}.at" if step.at_row_time else self.scope.at
        routes = []
        for start in starts:
            if step.backward:
                routes += self._backward(start, step, at)
            else:
                routes += self._forward(start, fold(step.name), at)
        if routes:
            return routes
        types: set[int] = set()
        for start in starts:
            types.update(start.types)
        # If there are no types, an earlier step had no values, and so this step's name cannot be checked.
        if types:
            if not self.scope.is_lenient:
                raise unknown_step(self.snapshot, sorted(types), step)
            self.scope.unused_names.append(f"^{step.name}" if step.backward else step.name)
        return [self._no_values(starts[0], step.name)]

    def _forward(self, start: Route, name: str, at: str | None) -> list[Route]:
        """Take a step that is not backwards.

        For each type, the name has the first of these meanings that fits:

        1. a derived state of the type;
        2. a predicate of the type;
        3. a built-in, such as `status`. Users write `_status` to reach it past a predicate of the same name.

        If none fits for any type, the name may be an attribute of the link that led here.
        """
        steps = self.steps
        routes = []
        types_with_predicate = []
        other_types = []
        for type in start.types:
            if state := self.scope.states.find(type, name):
                routes.append(self._compile_state(steps.of_types(start, [type]), state, at))
            elif has_predicate(self.snapshot, [type], name):
                types_with_predicate.append(type)
            else:
                other_types.append(type)

        predicate = self.snapshot.terms.find(name)
        if types_with_predicate:
            # The types for which the name is a derived state have their routes already, and must be kept out.
            # `other_types` need not be kept out, since their nodes have no values for the predicate.
            some_have_a_state = bool(routes)
            predicate_start = steps.of_types(start, types_with_predicate) if some_have_a_state else start
            routes += steps.forward(predicate_start, predicate, at) or [self._no_values(start, name)]
        built_in_name = name.lstrip("_")
        if other_types and built_in_name in BUILT_INS:
            routes += built_in(steps, steps.of_types(start, other_types), built_in_name, at)
        return routes or steps.link_attribute(start, predicate)

    def _backward(self, start: Route, step: PathStep, at: str | None) -> list[Route]:
        """Take the step `^name`. Return no routes if it cannot lead to the types at `start`."""
        snapshot = self.snapshot
        ref_shapes = self._uses_as_a_ref(snapshot.terms.find(step.name))
        if step.of_type:  # The step is `^name[type]`, which goes back only to nodes of that type.
            source_types = self._named_type(step.of_type)
            ref_shapes = [shape for shape in ref_shapes if shape.type in source_types]
        if shapes_pointing_here := [shape for shape in ref_shapes if shape.target in start.types]:
            return self.steps.backward(start, shapes_pointing_here, at)

        # Nothing points at these types yet. Below, [] makes `_step` treat the name as unknown.
        may_point_anywhere = fold(step.name) in ENTRY_LINKS  # Such as `about`.
        if ref_shapes and not may_point_anywhere:  # The predicate points only at other types.
            return []
        if not step.of_type:  # With `[type]`, `source_types` was set above. Without it, any type may be the source.
            source_types = snapshot.shapes.types()
        if has_predicate(snapshot, source_types, step.name):  # The step is valid, and only lacks values so far.
            return [self._no_values(start, step.name)]
        return []

    def _uses_as_a_ref(self, predicate: int) -> list[Shape]:
        """Return the shapes in which a node's own link, fact or attribute of this name points at another node."""
        shapes = []
        for shape in self.snapshot.shapes.all:
            if shape.predicate == predicate and shape.kind == values.REF:
                belongs_to_a_link = bool(shape.link_predicate)
                if not belongs_to_a_link and shape.form != "observation":
                    shapes.append(shape)
        return shapes

    def _named_type(self, name: str) -> list[int]:
        """Return the id of the type in `^predicate[type]`, in a list. In a lenient scope, an unknown type gives []."""
        if self.scope.is_lenient and not self.snapshot.terms.find(name):
            return []
        return [self.snapshot.shapes.find_type(name)]

    def _no_values(self, start: Route, name: str) -> Route:
        """Return a route that never has a value, for a predicate that has not been used yet."""
        route = start.extended("NULL", self._expected_kind(start.types, name))
        route.conditions.append(SQL_FALSE)
        route.since = "NULL"  # The predicate may turn out to be a fact, so `@since` must not be refused.
        return route

    def _expected_kind(self, types: Sequence[int], name: str) -> int:
        """Return the kind of value that an unused predicate is defined to have, or `ANY_KIND` if that is unknown."""
        if predicate := self.snapshot.terms.find(name):
            for type in types:
                kind = self.snapshot.shapes.kind(type, predicate)
                if kind is not None:
                    return kind
        return values.REF if fold(name) in ENTRY_LINKS else ANY_KIND

    def _observation_step(self, step: PathStep) -> list[Route]:
        """Take the first step from a row that is an observation."""
        terms, row = self.snapshot.terms, self.scope.row
        name = fold(step.name).lstrip("_")  # As on a node, a built-in such as `at` may be written `_at`.
        shapes = [shape for shape in self.snapshot.shapes.all if shape.form == "observation"]
        if step.backward or name not in _OBSERVATION_STEPS:
            if any(shape.predicate == terms.find(name) for shape in shapes):
                hint = f"write value, with --where 'predicate = {name}'"
            else:
                hint = suggest(name, _OBSERVATION_STEPS)
            raise Unknown(f"an observation has no {step.name!r}", hint)
        if name == "subject":
            route = Route(f"{row.node}.subject", values.REF)
            route.types = sorted({shape.type for shape in shapes})
            return [route]
        if name == "predicate":
            route = Route(f"(SELECT name FROM terms WHERE id = {row.node}.predicate)", values.TEXT)
            route.choices = [terms[shape.predicate] for shape in shapes]
            return [route]
        if name == "value":
            requested_shapes = [shape for shape in shapes if shape.predicate in self.scope.observed_predicates]
            return self._observed_value(requested_shapes or shapes) or [self._no_values(row, name)]
        return [record_column(self.snapshot, row, name)]

    def _observed_value(self, shapes: list[Shape]) -> list[Route]:
        """Return a route for each kind of value that these observations have."""
        shapes_by_kind: dict[int, list[Shape]] = {}
        for shape in shapes:
            # `shape.kind` is the kind in which the values were stored. The user may have changed the kind since.
            kind = self.snapshot.shapes.kind(shape.type, shape.predicate)
            if kind is None:
                kind = shape.kind
            shapes_by_kind.setdefault(kind, []).append(shape)
        observation = str(self.scope.row.node)
        routes = []
        for kind, shapes_of_kind in shapes_by_kind.items():
            route = Route(f"{observation}.value", kind)
            self.steps.read_value(route, observation, shapes_of_kind)
            if len(shapes_by_kind) > 1:  # Keep each route to the observations of its own kind.
                pairs = ", ".join(f"({shape.predicate}, {shape.kind})" for shape in shapes_of_kind)
                route.conditions.append(f"({observation}.predicate, {observation}.kind) IN (VALUES {pairs})")
            routes.append(route)
        return routes


def _not_a_node(previous: PathStep, kind: int, step: PathStep) -> Invalid:
    """Return the error for a step that follows a plain value, as in `minutes.name`."""
    hint = "end the path there"
    if kind in (values.DATE, values.INSTANT):
        hint = f"for a period, write {previous.name}:{step.name}"
    return Invalid(f"{previous.name} is {values.KINDS[kind]}, so it has no {step.name}", hint)
