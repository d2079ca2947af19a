"""The syntax tree of the path language."""

from __future__ import annotations


class Expression:
    """The base class of everything that has a value in a row."""

    text = ""  # The expression as the user wrote it, for the column's heading and for errors.


class PathStep:
    """One step of a path, in one of three forms.

    `customer`           goes forward, to the row's customer
    `^customer`          goes backward, to whatever has the row as its customer
    `^customer[order]`   goes backward, but only to nodes of the type `order`
    """

    def __init__(self, name: str, *, backward: bool = False, of_type: str | None = None) -> None:
        self.name = name
        self.backward = backward
        self.of_type = of_type
        self.at_row_time = False  # With `@then`, facts are read as they were at the row's own time.


class Path(Expression):
    """Steps joined by dots, as in `customer.country`.

    `since` stands for the suffix `@since`, which asks when the last step's fact took its present value.
    """

    def __init__(self, steps: list[PathStep], *, since: bool = False) -> None:
        self.steps = steps
        self.since = since


class Period(Expression):
    """The period that a time falls in. In `at:month`, `of` is the path `at` and `unit` is "month"."""

    def __init__(self, of: Expression, unit: str) -> None:
        self.of = of
        self.unit = unit


class Operation(Expression):
    """Two operands and an operator, as in `price * quantity`.

    The operator is `+`, `-`, `*` or `??`. `a ?? b` gives `a`, or `b` where `a` has no value.
    """

    def __init__(self, operator: str, left: Expression, right: Expression) -> None:
        self.operator = operator
        self.left = left
        self.right = right


class FunctionCall(Expression):
    """A function of all the values that one row reaches, as in `sum(^sale.amount)`. `of` is its argument."""

    def __init__(self, function: str, of: Expression) -> None:
        self.function = function
        self.of = of


class Literal(Expression):
    """A constant. It is `exact` if it was quoted or came from a parameter.

    A condition may refuse a text as a likely typo, if the text is not stored but a similar one is. An `exact` text is
    not refused for that reason.
    """

    def __init__(self, value: str, *, exact: bool = False) -> None:
        self.value = value
        self.exact = exact


class Condition:
    """A test of a row, as in `minutes > 10`.

    `operator` is a comparison such as `>`, or `in`, `~` (contains), `has` (has a value) or `no` (has no value).

    One row may have several values for the subject, here `minutes`. Usually it is enough that one of them passes.
    If the user wrote `all`, then `every` is set, and each value must pass.
    """

    def __init__(self, subject: Expression, operator: str, values: list[Literal], *, every: bool = False) -> None:
        self.subject = subject
        self.operator = operator
        self.values = values
        self.every = every


class SortOrder:
    """One `--sort`, such as `minutes desc`."""

    def __init__(self, expression: Expression, *, descending: bool) -> None:
        self.expression = expression
        self.descending = descending
