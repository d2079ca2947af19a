"""Compiles a condition to SQL. The user's values are always bound as parameters.

Each value is read as the kind that the path leads to: in `minutes > 10`, the 10 is read as a number.

The subject of a condition arrives as a `Reach`: all the routes, or chains of joins, by which a row may have a value.
"""

from __future__ import annotations

from project_memory.model import values
from project_memory.model.errors import Failure, Invalid, Unknown
from project_memory.model.records import Node
from project_memory.model.text import fold
from project_memory.model.times import period_label
from project_memory.model.vocabulary import NAME
from project_memory.query.routes import ANY_KIND, SQL_FALSE, Bindings, Reach, Route, any_of
from project_memory.query.tree import Condition
from project_memory.query.typos import refuse_typo
from project_memory.store import refs
from project_memory.store.inforce import EVERYTHING
from project_memory.store.snapshot import Snapshot

_EQUALITIES = ("=", "!=", "in")
_LONGEST_SEARCH = 1000  # Characters after `~`.
_GLOB_WILDCARDS = "*?["
_MOST_TYPES_TRIED = 8  # For a ref that is written without its type, such as `api` for `service:api`.
_LONGEST_IN_ERROR = 60  # How much of a bad value an error repeats.
_NO_NODE = 0  # An id that nothing has.


class Comparer:
    """Writes the SQL of conditions.

    An unknown or probably misspelt value is refused, unless `is_lenient` is set. Then it simply matches no row.
    """

    def __init__(self, snapshot: Snapshot, bindings: Bindings, *, is_lenient: bool) -> None:
        self.snapshot = snapshot
        self.bindings = bindings
        self.is_lenient = is_lenient
        # For each condition that an index serves, a SELECT of the ids of the rows that may meet it.
        self.index_lookups: list[str] = []

    def condition_sql(self, reach: Reach, condition: Condition) -> str:
        """Return SQL for whether any of a row's values meets the condition, or with `all` whether each does."""
        # In this method, `coalesce(..., 0)` makes a NULL count as false.
        if condition.operator == "has":
            return f"coalesce({reach.exists_sql()}, 0)"
        if condition.operator == "no":
            return f"NOT coalesce({reach.exists_sql()}, 0)"
        if condition.operator in _EQUALITIES and not self.is_lenient:
            for literal in condition.values:
                refuse_typo(self.snapshot, reach, literal)
        tests = self._test_each_route(reach, condition)
        some_pass = any_of([route.any_passes(test) for route, test in tests])
        if not condition.every:  # `every` is the keyword `all`.
            return f"({some_pass})"
        some_fail = any_of([route.any_passes(f"{route.value} IS NOT NULL AND NOT ({test})") for route, test in tests])
        return f"(({some_pass}) AND NOT coalesce({some_fail}, 0))"

    def _test_each_route(self, reach: Reach, condition: Condition) -> list[tuple[Route, str]]:
        """Return each route with the SQL that tests its value.

        The user's value may not suit a route, as "soon" does not suit a route to numbers. It then counts as unequal to
        all of that route's values. If it suits no route at all, that is an error.
        """
        tests = []
        failures = []
        for route in reach.routes:
            try:
                test = self._test_route(reach, route, condition)
            except (Invalid, Unknown) as failure:
                failures.append(failure)
                test = f"{route.value} IS NOT NULL" if condition.operator == "!=" else SQL_FALSE
            tests.append((route, test))
        fits_no_route = len(failures) == len(reach.routes)
        if fits_no_route:
            # Leniency excuses a ref to an unknown record, but not an invalid value.
            is_excused = self.is_lenient and not isinstance(failures[0], Invalid)
            if not is_excused:
                raise failures[0]
        return tests

    def _test_route(self, reach: Reach, route: Route, condition: Condition) -> str:
        operator = condition.operator
        texts = [literal.value for literal in condition.values]  # Only `in` has more than one.
        if route.kind == ANY_KIND:  # The predicate has no values yet.
            return SQL_FALSE
        if operator == "~":
            return self._contains(reach, route, texts[0])
        if route.kind in (values.DATE, values.INSTANT):
            alternatives = " OR ".join(self._compare_time(route, operator, text) for text in texts)
            return f"({alternatives})"
        if operator in _EQUALITIES:
            return self._equals(reach, route, operator, texts)
        if route.kind == values.REF:  # `<` and `>` compare refs by their keys, which is how refs are shown.
            return f"{route.shown} {operator} {self.bindings.bind(texts[0])}"
        return f"{route.value} {operator} {self.bindings.bind(self._stored_form(reach, route, texts[0]))}"

    def _equals(self, reach: Reach, route: Route, operator: str, texts: list[str]) -> str:
        """Return SQL for `=`, `!=` or `in`. If an index can find the matching rows, also add to `index_lookups`."""
        stored_values = [self._stored_form(reach, route, text) for text in texts]
        if route.folded:  # The route has a case-folded form of its value, so case is ignored.
            stored_values = [fold(str(value)) for value in stored_values]
        placeholders = ", ".join(self.bindings.bind(value) for value in stored_values)
        column = route.folded or route.value
        if route.tables:  # The value is reached through joins, and is not in the row itself.
            # The + keeps SQLite from using an index on the column, so that the joins start from the row.
            column = f"+{column}"
        if operator == "!=":
            return f"{column} NOT IN ({placeholders})"
        # With several routes, one route's lookup would miss the rows that match by another.
        if route.find_rows_sql and len(reach.routes) == 1:
            self.index_lookups.append(route.find_rows_sql(placeholders))
        return f"{column} IN ({placeholders})"

    def _contains(self, reach: Reach, route: Route, text: str) -> str:
        """Return SQL for `~`, which looks for text within a value. For a ref, it looks in both the key and the name."""
        if route.kind in (values.INSTANT, values.BOOLEAN):
            raise Invalid(f"~ looks within text, and {reach.text} is not text", "use =, < or >")
        if len(text) > _LONGEST_SEARCH:
            raise Invalid(f"~ looks for at most {_LONGEST_SEARCH:,} characters", "give a shorter part of the text")
        pattern = self.bindings.bind(_glob_containing(text))
        if route.kind != values.REF:
            return f"{route.shown} GLOB {pattern}"
        name_fact = self.snapshot.latest_fact(route.value, str(NAME))
        name = f"(SELECT coalesce(spelling, value) FROM facts WHERE id = {name_fact})"
        return f"({route.shown} GLOB {pattern} OR coalesce({name}, '') GLOB {pattern})"

    def _compare_time(self, route: Route, operator: str, text: str) -> str:
        """Return SQL that compares a time with a whole period: `at > 2026-03` means after the end of March."""
        first_instant, last_instant = time_span(self.snapshot, text)
        bind, zone = self.bindings.bind, self.snapshot.zone
        if route.kind == values.DATE:
            first, last = bind(zone.day(first_instant)), bind(zone.day(last_instant))
        else:
            first, last = bind(first_instant), bind(last_instant)
        if operator in ("=", "in"):
            return f"{route.value} BETWEEN {first} AND {last}"
        if operator == "!=":
            return f"{route.value} NOT BETWEEN {first} AND {last}"
        if operator in ("<", ">="):  # These compare with the period's start, and `>` and `<=` with its end.
            return f"{route.value} {operator} {first}"
        return f"{route.value} {operator} {last}"

    def _stored_form(self, reach: Reach, route: Route, text: str) -> object:
        """Convert the user's text to what the route's value would be in SQL."""
        if route.period:
            return self._period_label(reach, route.period, text)
        if route.kind == values.REF:
            return self._node_id(route, text)
        value = values.to_value(values.Untyped(text), route.kind, self.snapshot.zone, self.snapshot.now)
        if value is None:  # The kind is a number or a boolean, since text always fits and times do not get here.
            example = "19.90, or compare two paths with 'a - b > 0'" if route.kind == values.NUMBER else "true or false"
            raise Invalid(
                f"{reach.text} is a {values.KINDS[route.kind]}, and {text[:_LONGEST_IN_ERROR]!r} is not",
                f"write {example}",
            )
        return value.stored

    def _period_label(self, reach: Reach, unit: str, text: str) -> str:
        """Return the label of the period that `text` lies in, to compare with a path such as `at:month`."""
        zone = self.snapshot.zone
        first, last = time_span(self.snapshot, text)
        label = period_label(zone.local(first).date(), unit)
        if label != period_label(zone.local(last).date(), unit):
            raise Invalid(f"{text!r} is more than one {unit}", f"write one, as in {reach.text} = {label}")
        return label

    def _node_id(self, route: Route, ref: str) -> int:
        """Return the id of the node that the user means by `ref`.

        First try it as a whole key. Then, for each type that the route points at, try it as `TYPE:ref` and as a name.
        Last, try the other ways to refer to a record, such as its id.
        """
        snapshot = self.snapshot
        if node := snapshot.node_with_key(ref):
            return node.root
        for type in route.types[:_MOST_TYPES_TRIED]:
            node = snapshot.node_with_key(f"{snapshot.terms[type]}:{ref}") or refs.find_named(snapshot, ref, type)
            if node:
                return node.root
        try:
            record = refs.resolve(snapshot, ref)
        except Failure:
            if snapshot.last_known_id == EVERYTHING:  # No --known-at was given.
                raise
            # The node may have been recorded after --known-at. That is no error, so look among all the records.
            record = refs.resolve(snapshot.at(snapshot.now, last_known_id=EVERYTHING), ref)
        return record.root if isinstance(record, Node) else _NO_NODE


def time_span(snapshot: Snapshot, text: str) -> tuple[int, int]:
    """Return the first and last instants of a time as the user wrote it, such as `2026-03` or `yesterday`."""
    from project_memory.model.when import parse_time  # Slow to load, and most questions name no time.

    span = parse_time(text, snapshot.zone, snapshot.now)
    return span.first, span.last


def _glob_containing(text: str) -> str:
    """Return `*[Aa][Bb]*` for `ab`. LIKE would not do, since it ignores the case of ASCII letters only."""
    pattern = ""
    for character in text:
        # Brackets match a single character, so a longer form is left out, such as SS for the upper case of ß.
        cases = {case for case in (character, character.lower(), character.upper()) if len(case) == 1}
        if len(cases) > 1 or character in _GLOB_WILDCARDS:
            pattern += f"[{''.join(sorted(cases))}]"
        else:
            pattern += character
    return f"*{pattern}*"
