"""Parses the text of one flag: an expression, a sort order, or conditions joined by `and`."""

from __future__ import annotations

from project_memory.model.errors import Invalid, nearest
from project_memory.query.expression_syntax import ExpressionParser
from project_memory.query.scanner import Scanner
from project_memory.query.tree import Condition, Expression, Literal, SortOrder

_OPERATORS = ("!=", "<=", ">=", "=", "<", ">", "~")
_OPERATOR_CHARACTERS = "=!<>~:"  # ":" is no operator, but is read as one so that an error can suggest "=".
_QUANTIFIERS = ("has", "no", "all")
_CLOSING_BRACKETS = {"(": ")", "[": "]"}
# Operators of other languages, each with the one that an error suggests in its place.
_FOREIGN_OPERATORS = {
    "==": "=", "<>": "!=", "=>": ">=", "=<": "<=", "=~": "~", "~=": "~", "!==": "!=", "===": "=", ":": "=", "is": "=",
    "eq": "=", "equals": "=", "ne": "!=", "not": "!=", "like": "~", "contains": "~", "gt": ">", "lt": "<", "after": ">",
    "before": "<", "since": ">=",
}  # fmt: skip
_LONGEST_IN_ERROR = 20  # How much of the unexpected text an error repeats.
_LEAST_SIMILARITY = 0.5  # From 0 to 1: how much a wrong word must resemble a right one for an error to suggest that.
_CONDITION_HINT = "write PATH = V (or != < <= > >= ~), PATH in A,B, has PATH, no PATH, or all PATH OP V"


class Parser:
    """Each public method parses the whole text.

    A `{name}` in a value is replaced from `parameters` after the value has been read, so it cannot change the syntax.
    """

    def __init__(self, text: str, parameters: dict[str, str] | None = None) -> None:
        self._scanner = Scanner(text)
        self._parameters = parameters or {}
        self._expressions = ExpressionParser(self._scanner, self._parameters)

    def expression(self) -> Expression:
        expression = self._expressions.expression()
        self._expect_end("a path looks like customer.country or at:month")
        return expression

    def order(self) -> SortOrder:
        scanner = self._scanner
        if scanner.take("-"):
            raise scanner.error("a sort takes no sign", f"write '{scanner.rest()} desc'")
        expression = self._expressions.expression()
        direction = scanner.rest().lower()
        if direction not in ("", "asc", "desc"):
            hint = f"write '{expression.text}' or '{expression.text} desc'"
            raise scanner.error(f"unexpected {direction[:_LONGEST_IN_ERROR]!r}", hint)
        return SortOrder(expression, descending=direction == "desc")

    def conditions(self) -> list[Condition]:
        conditions = [self._condition()]
        while self._scanner.take_keyword("and"):
            conditions.append(self._condition())
        if self._scanner.take_keyword("or"):
            raise self._scanner.error("there is no 'or'", "write PATH in A,B, or ask twice")
        self._expect_end(_CONDITION_HINT)
        return conditions

    def _expect_end(self, hint: str) -> None:
        if rest := self._scanner.rest():
            raise self._scanner.error(f"unexpected {rest[:_LONGEST_IN_ERROR]!r}", hint)

    def _condition(self) -> Condition:
        quantifier = self._quantifier()
        subject = self._expressions.expression()
        if quantifier in ("has", "no"):
            return Condition(subject, quantifier, [])
        every = quantifier == "all"
        if self._scanner.take_keyword("in"):
            return Condition(subject, "in", self._value_list(), every=every)
        operator = self._operator(subject)
        value = self._value()
        # A value is `exact` if it was quoted or came from a parameter.
        is_bare_null = not value.exact and value.value.lower() == "null"
        if is_bare_null and operator in ("=", "!="):
            instead = "no" if operator == "=" else "has"
            raise self._scanner.error("a missing value is not compared", f"write '{instead} {subject.text}'")
        return Condition(subject, operator, [value], every=every)

    def _quantifier(self) -> str | None:
        """Take `has`, `no` or `all`, unless the word is a predicate's name, as in `no = 5`."""
        scanner = self._scanner
        start = scanner.position
        for word in _QUANTIFIERS:
            if scanner.take_keyword(word):
                if not scanner.rest().startswith((*_OPERATORS, "in ")):
                    return word
                scanner.position = start
        return None

    def _operator(self, subject: Expression) -> str:
        rest = self._scanner.rest()
        after_symbols = rest.lstrip(_OPERATOR_CHARACTERS)
        symbols = rest.removesuffix(after_symbols)  # The operator characters at the start of `rest`.
        if symbols not in _OPERATORS:
            raise self._operator_error(subject, symbols)
        self._scanner.take(symbols)
        return symbols

    def _operator_error(self, subject: Expression, symbols: str) -> Invalid:
        """Return an error that says what was probably meant.

        `symbols` is a wrong operator such as "==". It is empty if a word, or nothing, stands in the operator's place.
        """
        scanner = self._scanner
        rest = scanner.rest()
        if not rest:
            return scanner.error("there is no operator", f"write 'has {subject.text}' or '{subject.text} = VALUE'")
        if not symbols:
            # In `hass owner`, the misspelt `has` was read as the subject, and `owner` stands in the operator's place.
            quantifiers = nearest(subject.text, _QUANTIFIERS, cutoff=_LEAST_SIMILARITY)
            if quantifiers:
                return scanner.error(f"unknown word {subject.text!r}", f"write '{quantifiers[0]} {rest}'")
        wrong_operator = symbols or rest.partition(" ")[0]
        hint = _CONDITION_HINT
        if similar := nearest(wrong_operator, [*_FOREIGN_OPERATORS, *_OPERATORS, "in"], cutoff=_LEAST_SIMILARITY):
            right_operator = _FOREIGN_OPERATORS.get(similar[0], similar[0])
            after_operator = rest.removeprefix(wrong_operator).strip()
            hint = f"write '{subject.text} {right_operator} {after_operator}'"
        return scanner.error(f"unknown operator {wrong_operator[:_LONGEST_IN_ERROR]!r}", hint)

    def _value_list(self) -> list[Literal]:
        """Read `A,B`, `(A,B)` or `[A,B]`."""
        scanner = self._scanner
        opening = scanner.take_one_of(tuple(_CLOSING_BRACKETS))
        closing = _CLOSING_BRACKETS[opening] if opening else ""
        values = [self._value(stop_at="," + closing)]
        while scanner.take(","):
            values.append(self._value(stop_at="," + closing))
        if closing and not scanner.take(closing):
            raise scanner.error(f"a {closing!r} is missing", "write PATH in A,B")
        return values

    def _value(self, *, stop_at: str = "") -> Literal:
        """Read a value. Without quotes, it runs to one of the characters `stop_at`, or to the next condition."""
        scanner = self._scanner
        quoted = scanner.take_quoted()
        if quoted is not None:
            return self._with_parameters(quoted, exact=True)
        rest = scanner.rest()
        ends = [rest.index(character) for character in stop_at if character in rest]
        ends += [_end_of_condition(rest, " and "), _end_of_condition(rest, " or ")]
        unquoted = rest[: min(ends)]
        if not unquoted.strip():
            raise scanner.error("a value is missing", 'for empty text write ""')
        scanner.take(unquoted)
        return self._with_parameters(unquoted.strip(), exact=False)

    def _with_parameters(self, text: str, *, exact: bool) -> Literal:
        """Make a literal of `text`, replacing each `{name}` that is a parameter. Other braces are ordinary text."""
        value, *after_braces = text.split("{")  # "v{n}.0" gives "v" and ["n}.0"].
        for piece in after_braces:
            name, closing_brace, following = piece.partition("}")
            if closing_brace and name in self._parameters:
                value += self._parameters[name] + following
                exact = True
            else:
                value += "{" + piece
        return Literal(value, exact=exact)


def _end_of_condition(text: str, conjunction: str) -> int:
    """Return the place where `conjunction` starts another condition, or the text's length if it does not.

    In `genre = Rock and Roll`, no condition follows the `and`, so it is part of the value.
    """
    place = text.replace(conjunction.upper(), conjunction).find(conjunction)  # Finds " AND " as well as " and ".
    if place >= 0 and _looks_like_condition(text[place + len(conjunction) :]):
        return place
    return len(text)


def _looks_like_condition(text: str) -> bool:
    words = text.split()
    if words and words[0] in _QUANTIFIERS:
        return True
    if len(words) > 1 and words[1] == "in":
        return True
    return any(operator in text for operator in _OPERATORS)
