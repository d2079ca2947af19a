"""Parses one expression of the path language, by recursive descent.

In this grammar, square brackets mark what is optional:

    expression  operands, joined by + or -, by * (binds tighter), or by ?? (binds tightest)
    operand     (constant | "(" expression ")" | function "(" expression ")" | path) [":" period]
    path        steps, joined by "."
    step        (name | "^" name ["[" type "]"]) ["@then"] ["@since"]
"""

from __future__ import annotations

from project_memory.model.errors import suggest
from project_memory.model.times import PERIODS
from project_memory.model.values import is_plain_number
from project_memory.model.vocabulary import MAX_NESTING, MAX_STEPS
from project_memory.query.scanner import Scanner
from project_memory.query.tree import Expression, FunctionCall, Literal, Operation, Path, PathStep, Period

_FUNCTIONS = ("count", "sum", "avg", "min", "max", "distinct")
_OPERATORS_BY_PRECEDENCE = (("+", "-"), ("*",), ("??",))  # The loosest first.
_MOST_OPERANDS = MAX_NESTING * 2  # A chain such as a + b + c also makes the tree deeper, so its length is limited too.


class ExpressionParser:
    """Reads an expression from `scanner`.

    Some methods, such as `_number`, return None if something else comes next. They then leave the scanner where it was.
    """

    def __init__(self, scanner: Scanner, parameters: dict[str, str]) -> None:
        self.scanner = scanner
        self.parameters = parameters  # The value that each `{name}` in the expression stands for.
        self._operands_read = 0
        self._open_parentheses = 0

    def expression(self, precedence: int = 0) -> Expression:
        """Read operands that are joined by operators of at least this precedence, and stop at anything else.

        `precedence` is an index into `_OPERATORS_BY_PRECEDENCE`. Past the last level, only a single operand is left.
        """
        if precedence == len(_OPERATORS_BY_PRECEDENCE):
            return self._operand()
        scanner = self.scanner
        start = scanner.position
        left = self.expression(precedence + 1)
        while operator := scanner.take_one_of(_OPERATORS_BY_PRECEDENCE[precedence]):
            right = self.expression(precedence + 1)
            left = Operation(operator, left, right)
            left.text = scanner.text_since(start)
        if scanner.rest().startswith("/"):
            raise scanner.error("there is no division, since it cannot be exact", "use --avg, or multiply")
        return left

    def _operand(self) -> Expression:
        scanner = self.scanner
        self._operands_read += 1
        if self._open_parentheses > MAX_NESTING or self._operands_read > _MOST_OPERANDS:
            raise scanner.error("too many terms or parentheses", f"nest at most {MAX_NESTING} levels")
        start = scanner.position
        operand = self._constant() or self._parenthesised() or self._function_call() or self._path()
        operand.text = scanner.text_since(start)
        if scanner.peek() == ":" and scanner.peek(1).isalpha():  # A unit of time follows, as in `at:month`.
            scanner.take(":")
            operand = Period(operand, self._period_unit())
            operand.text = scanner.text_since(start)
        return operand

    def _period_unit(self) -> str:
        unit = self.scanner.take_name().lower()
        if unit not in PERIODS:
            raise self.scanner.error(f"unknown period {unit!r}", suggest(unit, PERIODS))
        return unit

    def _constant(self) -> Literal | None:
        """Read quoted text, a `{parameter}` or a number.

        A literal with `exact` set is text, such as a quoted '42'. Any other literal is a number.
        """
        quoted = self.scanner.take_quoted()
        if quoted is not None:
            return Literal(quoted, exact=True)
        for name, value in self.parameters.items():
            if self.scanner.take("{" + name + "}"):
                return Literal(value, exact=not is_plain_number(value))
        return self._number()

    def _number(self) -> Literal | None:
        rest = self.scanner.rest()
        following = rest.removeprefix("-").lstrip("0123456789.")  # What comes after the sign and the digits.
        number = rest.removesuffix(following)
        starts_a_name = following[:1].isalpha() or following.startswith("_")  # As in 2fa.
        if starts_a_name or not is_plain_number(number):
            return None
        self.scanner.take(number)
        return Literal(number)

    def _parenthesised(self) -> Expression | None:
        if not self.scanner.take("("):
            return None
        return self._up_to_closing_parenthesis()

    def _function_call(self) -> FunctionCall | None:
        scanner = self.scanner
        if scanner.rest().startswith("^"):  # This starts a path, as in `^customer`. `take_name` would raise on the ^.
            return None
        start = scanner.position
        name = scanner.take_name().lower()
        if scanner.peek() != "(":
            scanner.position = start  # The name starts a path.
            return None
        if name not in _FUNCTIONS:
            hint = f"for a period, write at:{name}" if name in PERIODS else suggest(name, _FUNCTIONS)
            raise scanner.error(f"unknown function {name!r}", hint)
        scanner.take("(")
        return FunctionCall(name, self._up_to_closing_parenthesis())

    def _up_to_closing_parenthesis(self) -> Expression:
        self._open_parentheses += 1
        inner = self.expression()
        self._open_parentheses -= 1
        if not self.scanner.take(")"):
            raise self.scanner.error("a ')' is missing", "close each parenthesis")
        return inner

    def _path(self) -> Path:
        path = Path([])
        while True:
            if len(path.steps) == MAX_STEPS:
                raise self.scanner.error(f"a path has at most {MAX_STEPS} steps", "ask in two parts")
            path.steps.append(self._step())
            while self.scanner.take("@"):
                self._apply_time_suffix(path)
            if path.since or not self.scanner.take("."):  # No step may follow `@since`.
                return path

    def _step(self) -> PathStep:
        scanner = self.scanner
        if not scanner.take("^"):
            return PathStep(scanner.take_name())
        step = PathStep(scanner.take_name(), backward=True)
        if scanner.take("["):
            step.of_type = scanner.take_name()
            if not scanner.take("]"):
                raise scanner.error("a ']' is missing", "write ^customer[order]")
        return step

    def _apply_time_suffix(self, path: Path) -> None:
        """Read the word after an `@`. `@then` applies to all the steps before it."""
        word = self.scanner.take_name().lower()
        if word == "since":
            path.since = True
        elif word == "then":
            for step in path.steps:
                step.at_row_time = True
        else:
            raise self.scanner.error(f"unknown @{word}", suggest(f"@{word}", ("@then", "@since")))
