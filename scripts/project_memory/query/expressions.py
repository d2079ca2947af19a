"""Compiles expressions and derived states into routes, which are chains of SQL joins that end in a value.

The SQL functions `exact`, `exact_sum`, `mean`, `approximate`, `unscaled` and `period` are defined in `functions`.
"""

from __future__ import annotations

from project_memory.model import values
from project_memory.model.errors import Invalid
from project_memory.query.conditions import Comparer
from project_memory.query.names import state_labels
from project_memory.query.paths import MOST_ROUTES, Paths, Scope
from project_memory.query.routes import ANY_KIND, Bindings, Reach, Route, fits_a_float
from project_memory.query.steps import Steps
from project_memory.query.syntax import Parser
from project_memory.query.tree import Condition, Expression, FunctionCall, Literal, Operation, Path, Period
from project_memory.store.derived import UNBOUNDED_DECIMALS
from project_memory.store.snapshot import Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

_MOST_NESTED_STATES = 5
_DIGITS_OF_A_COUNT = 9  # The most that a count is assumed to have, when it is used in arithmetic.


class Compiler:
    def __init__(self, snapshot: Snapshot, bindings: Bindings, scope: Scope) -> None:
        self.snapshot = snapshot
        self.bindings = bindings
        self.scope = scope
        self.steps = Steps(snapshot, bindings)
        self.paths = Paths(self.steps, scope, self._state)
        self.comparer = Comparer(snapshot, bindings, is_lenient=scope.is_lenient)
        # The expressions that need one value in each row but might have several. `Rows.check_single_values` tests them.
        self.must_be_single: list[Reach] = []

    def compile(self, expression: Expression) -> Reach:
        routes = self._routes(expression)
        if len(routes) > MOST_ROUTES:
            raise Invalid(f"{expression.text} branches over too many types", "narrow a step, as in ^customer[order]")
        return Reach(expression.text, routes)

    def compile_single(self, expression: Expression, *, numeric: bool = False) -> Reach:
        """Compile an expression that must have at most one value in each row."""
        reach = self.compile(expression)
        if numeric:
            reach = _only_numbers(reach)
        if reach.has_several:
            self.must_be_single.append(reach)
        return reach

    def compile_condition(self, condition: Condition) -> str:
        """Return SQL for whether a row meets the condition."""
        return self.comparer.condition_sql(self.compile(condition.subject), condition)

    def _routes(self, expression: Expression) -> list[Route]:
        if isinstance(expression, Path):
            return self.paths.follow(expression)
        if isinstance(expression, Literal):
            return [self._literal(expression)]
        if isinstance(expression, Period):
            return [_period(route, expression) for route in self.compile(expression.of).routes]
        if isinstance(expression, FunctionCall):
            return [self._function_call(expression)]
        assert isinstance(expression, Operation)
        if expression.operator == "??":
            return self._with_fallback(expression)
        return [self._arithmetic(expression)]

    def _literal(self, literal: Literal) -> Route:
        bind = self.bindings.bind
        if literal.exact:  # It was quoted or came from a parameter, so it is text. Any other literal is a number.
            route = Route(bind(literal.value), values.TEXT)
            route.choices = [literal.value]
            return route
        route = Route(bind(values.number_value(literal.value).stored), values.NUMBER)
        route.spelled = bind(literal.value)
        whole, _, fraction = literal.value.lstrip("-").partition(".")
        route.digits = len(whole)
        route.decimals = len(fraction)
        return route

    def _with_fallback(self, operation: Operation) -> list[Route]:
        """Compile `a ?? b`: the routes of `a`, and those of `b` for the rows where `a` has no value."""
        preferred = self.compile(operation.left)
        fallback = self.compile(operation.right)
        routes = list(preferred.routes)
        for route in fallback.routes:
            guarded = route.copy()
            has_no_preferred_value = f"NOT coalesce({preferred.exists_sql()}, 0)"  # `coalesce` turns NULL into false.
            # The new condition goes first, because `Route.is_empty` looks for `SQL_FALSE` as the last condition.
            guarded.conditions.insert(0, has_no_preferred_value)
            routes.append(guarded)
        return routes

    def _arithmetic(self, operation: Operation) -> Route:
        """Compile `+`, `-` or `*`, with SQLite's floats if they are exact enough, or else with Python's decimals."""
        left = self.compile_single(operation.left, numeric=True)
        right = self.compile_single(operation.right, numeric=True)
        operator = operation.operator
        if operator == "*":
            digits = left.digits + right.digits
            decimals = left.decimals + right.decimals
        else:
            digits = max(left.digits, right.digits) + 1  # One more for a carry.
            decimals = max(left.decimals, right.decimals)
        if fits_a_float(digits, decimals):
            left_sql = left.scalar_sql(left.for_comparing)
            right_sql = right.scalar_sql(right.for_comparing)
            route = _rounded_float(f"({left_sql} {operator} {right_sql})", decimals)
        else:  # The printed form has a number's exact digits.
            left_sql = left.scalar_sql(left.for_printing)
            right_sql = right.scalar_sql(right.for_printing)
            route = _exact_decimal(f"exact('{operator}', {left_sql}, {right_sql})")
        route.digits = digits
        return route

    def _function_call(self, call: FunctionCall) -> Route:
        """Compile a function of all the values that one row reaches, as in `sum(^sale.amount)`.

        `Reach.table_sql` gives those values in the column `v`. The sum and the count of no values are 0.
        """
        argument = self.compile(call.of)
        if call.function in ("count", "distinct"):
            count = "count(*)" if call.function == "count" else "count(DISTINCT v)"
            route = Route(f"(SELECT {count} FROM {argument.table_sql(argument.for_comparing)})", values.NUMBER)
            route.digits = _DIGITS_OF_A_COUNT
            return route
        if call.function in ("min", "max"):
            # Refs sort by their keys, so the least or greatest is text. Mixed kinds are taken as text too.
            kind = values.TEXT if argument.kind in (values.REF, ANY_KIND) else argument.kind
            route = Route(f"(SELECT {call.function}(v) FROM {argument.table_sql(argument.for_sorting)})", kind)
            route.digits = argument.digits
            route.decimals = argument.decimals
            return route
        numbers = _only_numbers(argument)
        if call.function == "sum":
            return _exact_decimal(
                f"coalesce((SELECT exact_sum(v) FROM {numbers.table_sql(numbers.for_printing)}), '0')"
            )
        return _exact_decimal(f"(SELECT mean(exact_sum(v), count(v)) FROM {numbers.table_sql(numbers.for_printing)})")

    def _state(self, start: Route, state: JsonObject, at: str | None) -> Route:
        """Compile a derived state of the node at `start`. Its value is the label of the first case that holds.

        `at` is SQL for the moment at which facts are read, or None for the snapshot's own moment.
        """
        name, enclosing = state["name"], self.scope.enclosing_states
        if name in enclosing or len(enclosing) >= _MOST_NESTED_STATES:
            raise Invalid(f"the state {name} depends on itself, or on too many others", "define it again")
        start = self.steps.with_node(start)
        state_compiler = Compiler(self.snapshot, self.bindings, self._scope_of_state(start, name, at))
        cases = []
        for label, text in state["when"]:
            tests = [state_compiler.compile_condition(condition) for condition in Parser(text).conditions()]
            cases.append(f"WHEN {' AND '.join(tests)} THEN {self.bindings.bind(label)}")
        if state_compiler.must_be_single:
            operand = state_compiler.must_be_single[0].text
            raise Invalid(f"the state {name} calculates with {operand}, which has several values", "use sum()")
        otherwise = self.bindings.bind(state.get("otherwise"))
        route = start.extended(f"CASE {' '.join(cases)} ELSE {otherwise} END", values.TEXT)
        route.choices = state_labels(state)
        route.identity = start.value  # Two nodes that are in the same state count as two values.
        return route

    def _scope_of_state(self, start: Route, name: str, at: str | None) -> Scope:
        """Return a scope whose paths start at the state's node.

        The scope is lenient: an unknown name is no error, since a state may be defined before any record uses the name.
        """
        row = Route(start.value, values.REF)
        row.node = start.node
        row.types = start.types
        scope = Scope(row, self.scope.states, is_lenient=True)
        scope.at = at
        scope.unused_names = self.scope.unused_names  # Share the list, so that it gets the state's unknown names too.
        scope.enclosing_states = (*self.scope.enclosing_states, name)
        return scope


def _only_numbers(reach: Reach) -> Reach:
    """Return the reach without the routes that lead to anything but numbers. Refuse it if none is left."""
    routes = [route for route in reach.routes if route.kind in (values.NUMBER, ANY_KIND)]
    if not routes:
        kind = values.KINDS[reach.routes[0].kind]
        hint = "put spaces around a minus, and to retype a predicate use 'define predicate NAME --type number'"
        raise Invalid(f"{reach.text} is {kind}, and a number is needed", hint)
    return Reach(reach.text, routes)


def _period(time: Route, period: Period) -> Route:
    """Given a route that ends in a time, return one that ends in the label of that time's period, such as 2026-03."""
    if time.kind not in (values.DATE, values.INSTANT, ANY_KIND):
        raise Invalid(f"{period.of.text} is {values.KINDS[time.kind]}, which has no {period.unit}", "try at:month")
    route = time.extended(f"period({time.value}, '{period.unit}')", values.TEXT)
    route.period = period.unit
    route.identity = time.identity
    return route


def _rounded_float(sql: str, decimals: int) -> Route:
    """Return a route to a float result, rounded to the decimals that the exact result has."""
    if not decimals:
        return Route(sql, values.NUMBER)
    scale = 10**decimals
    route = Route(f"(round({sql} * {scale}) / {scale})", values.NUMBER)
    route.spelled = f"unscaled(CAST(round({sql} * {scale}) AS INTEGER), {decimals})"
    route.decimals = decimals
    return route


def _exact_decimal(sql: str) -> Route:
    """Return a route to a number that `sql` gives as text. That text is printed, but comparisons use a float."""
    route = Route(f"approximate({sql})", values.NUMBER)
    route.spelled = sql
    route.decimals = UNBOUNDED_DECIMALS
    return route
