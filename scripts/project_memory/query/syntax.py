"""Parses the path language: expressions, conditions and sort orders."""

from __future__ import annotations

from project_memory.model.errors import Invalid, nearest, suggest
from project_memory.model.text import is_word_character
from project_memory.model.times import PERIODS
from project_memory.model.values import is_plain_number
from project_memory.model.vocabulary import MAX_NESTING, MAX_STEPS

FUNCTIONS = ("count", "sum", "avg", "min", "max", "distinct")
_OPERATORS = ("!=", "<=", ">=", "=", "<", ">", "~")
_MISTAKEN = {
    "==": "=", "<>": "!=", "=>": ">=", "=<": "<=", "=~": "~", "~=": "~", "!==": "!=", "===": "=", ":": "=", "is": "=",
    "eq": "=", "equals": "=", "ne": "!=", "not": "!=", "like": "~", "contains": "~", "gt": ">", "lt": "<", "after": ">",
    "before": "<", "since": ">=",
}  # fmt: skip
_FORMS = "write PATH = V (or != < <= > >= ~), PATH in A,B, has PATH, no PATH, or all PATH OP V"
_LONGEST = 10_000


class Expression:
    text = ""


class Step:
    def __init__(self, name: str, *, backward: bool = False, of_type: str | None = None) -> None:
        self.name = name
        self.backward = backward
        self.of_type = of_type
        self.then = False


class Path(Expression):
    def __init__(self, steps: list[Step], *, since: bool = False) -> None:
        self.steps = steps
        self.since = since


class Period(Expression):
    def __init__(self, of: Expression, unit: str) -> None:
        self.of = of
        self.unit = unit


class Operation(Expression):
    def __init__(self, operator: str, left: Expression, right: Expression) -> None:
        self.operator = operator
        self.left = left
        self.right = right


class Call(Expression):
    def __init__(self, function: str, of: Expression) -> None:
        self.function = function
        self.of = of


class Literal(Expression):
    """`exact` is true when it was quoted, and so is neither a number nor a slip of the keys."""

    def __init__(self, value: str, *, exact: bool = False) -> None:
        self.value = value
        self.exact = exact


class Condition:
    """`operator` is a comparison, `in`, `has` or `no`."""

    def __init__(self, subject: Expression, operator: str, values: list[Literal], *, every: bool = False) -> None:
        self.subject = subject
        self.operator = operator
        self.values = values
        self.every = every


class Parser:
    """A `{name}` in place of a value takes it from `parameters`, after parsing, so it stays a value."""

    def __init__(self, text: str, parameters: dict[str, str] | None = None) -> None:
        if len(text) > _LONGEST:
            raise Invalid(f"a path or condition has at most {_LONGEST:,} characters")
        self.text = text
        self.parameters = parameters or {}
        self.position = 0
        self.terms = 0

    def expression(self) -> Expression:
        parsed = self._operation(0, 0)
        if self._rest():
            raise self._error(f"unexpected {self._rest()[:20]!r}", "a path looks like customer.country or at:month")
        return parsed

    def order(self) -> tuple[Expression, bool]:
        """An expression, and whether it sorts descending."""
        if self._rest().startswith("-"):
            raise self._error("a sort takes no sign", f"write '{self._rest()[1:]} desc'")
        parsed, direction = self._operation(0, 0), self._rest().lower()
        if direction not in ("", "asc", "desc"):
            raise self._error(f"unexpected {direction[:20]!r}", f"write '{parsed.text}' or '{parsed.text} desc'")
        return parsed, direction == "desc"

    def conditions(self) -> list[Condition]:
        found = [self._condition()]
        while self._keyword("and"):
            found.append(self._condition())
        if self._keyword("or"):
            raise self._error("there is no 'or'", "write PATH in A,B, or ask twice")
        if self._rest():
            raise self._error(f"unexpected {self._rest()[:20]!r}", _FORMS)
        return found

    def _error(self, problem: str, hint: str) -> Invalid:
        return Invalid(f"{problem} in {self.text[:200]!r}", hint)

    def _rest(self) -> str:
        while self.text[self.position : self.position + 1].isspace():
            self.position += 1
        return self.text[self.position :].rstrip()

    def _take(self, symbol: str) -> bool:
        found = self._rest().startswith(symbol)
        self.position += len(symbol) * found
        return found

    def _keyword(self, word: str) -> bool:
        rest = self._rest()
        found = rest[: len(word)].lower() == word and rest[len(word) : len(word) + 1] in (" ", "\t", "(")
        self.position += len(word) * found
        return found

    def _name(self) -> str:
        rest, end = self._rest(), 0
        while end < len(rest) and (
            is_word_character(rest[end])
            or rest[end] == "_"
            or (end and rest[end] == "-" and rest[end + 1 : end + 2].isalnum())
        ):
            end += 1
        if not end:
            found = f"found {rest[:20]!r}" if rest else "the text ends"
            raise self._error(f"a name is expected where {found}", "a path looks like customer.country or ^customer")
        self.position += end
        return rest[:end]

    def _operation(self, level: int, depth: int) -> Expression:
        levels = (("+", "-"), ("*",), ("??",))
        if level == len(levels):
            return self._operand(depth)
        self._rest()
        start, left = self.position, self._operation(level + 1, depth)
        while operator := next((symbol for symbol in levels[level] if self._take(symbol)), None):
            left = Operation(operator, left, self._operation(level + 1, depth))
            left.text = self.text[start : self.position].strip()
        if self._rest().startswith("/"):
            raise self._error("there is no division, since it cannot be exact", "use --avg, or multiply")
        return left

    def _operand(self, depth: int) -> Expression:
        self.terms += 1
        if depth > MAX_NESTING or self.terms > MAX_NESTING * 2:
            raise self._error("too many terms or parentheses", f"nest at most {MAX_NESTING} levels")
        rest, start = self._rest(), self.position
        parsed = self._constant(rest) or self._enclosed(depth) or self._path()
        if self.text[self.position : self.position + 1] == ":" and self.text[self.position + 1 :][:1].isalpha():
            self.position += 1
            if (unit := self._name().lower()) not in PERIODS:
                raise self._error(f"unknown period {unit!r}", suggest(unit, PERIODS))
            parsed.text = self.text[start : self.position].rpartition(":")[0]
            parsed = Period(parsed, unit)
        parsed.text = self.text[start : self.position].strip()
        return parsed

    def _constant(self, rest: str) -> Literal | None:
        if rest[:1] in ("'", '"'):
            return self._quoted()
        if rest[:1] == "{" and (name := rest[1:].partition("}")[0]) in self.parameters:
            self.position += len(name) + 2
            return Literal(self.parameters[name], exact=not is_plain_number(self.parameters[name]))
        end = len(rest) - len(rest[rest[:1] == "-" :].lstrip("0123456789."))
        if is_plain_number(rest[:end]) and not (rest[end : end + 1].isalpha() or rest[end : end + 1] == "_"):
            self.position += end
            return Literal(rest[:end])
        return None

    def _enclosed(self, depth: int) -> Expression | None:
        start, function = self.position, None
        if not self._take("("):
            if self._rest()[:1] == "^":
                return None
            function = self._name().lower()
            if self.text[self.position : self.position + 1] != "(":
                self.position = start
                return None
            if function not in FUNCTIONS:
                period = f"for a period, write at:{function}" if function in PERIODS else suggest(function, FUNCTIONS)
                raise self._error(f"unknown function {function!r}", period)
            self.position += 1
        inner = self._operation(0, depth + 1)
        if not self._take(")"):
            raise self._error("a ')' is missing", "close each parenthesis")
        return Call(function, inner) if function else inner

    def _path(self) -> Path:
        path = Path([])
        while not path.steps or (not path.since and self._take(".")):
            if len(path.steps) == MAX_STEPS:
                raise self._error(f"a path has at most {MAX_STEPS} steps", "ask in two parts")
            backward = self._take("^")
            path.steps.append(Step(self._name(), backward=backward))
            if backward and self._take("["):
                path.steps[-1].of_type = self._name()
                if not self._take("]"):
                    raise self._error("a ']' is missing", "write ^customer[order]")
            while self._take("@"):
                if (when := self._name().lower()) not in ("then", "since"):
                    raise self._error(f"unknown @{when}", suggest(f"@{when}", ("@then", "@since")))
                path.since |= when == "since"
                for step in path.steps:
                    step.then |= when == "then"
        return path

    def _condition(self) -> Condition:
        start = self.position
        word = next((word for word in ("has", "no", "all") if self._keyword(word)), None)
        if word and self._rest().startswith((*_OPERATORS, "in ")):  # A predicate of that name.
            self.position, word = start, None
        subject = self._operation(0, 0)
        if word in ("has", "no"):
            return Condition(subject, word, [])
        operator = "in" if self._keyword("in") else self._operator(subject)
        values = self._list() if operator == "in" else [self._value("")]
        if not values[0].exact and values[0].value.lower() == "null" and operator in ("=", "!="):
            raise self._error(
                "a missing value is not compared", f"write '{'no' if operator == '=' else 'has'} {subject.text}'"
            )
        return Condition(subject, operator, values, every=word == "all")

    def _operator(self, subject: Expression) -> str:
        rest = self._rest()
        given = rest[: len(rest) - len(rest.lstrip("=!<>~:"))] or rest.partition(" ")[0]
        if given in _OPERATORS:
            self.position += len(given)
            return given
        if not rest:
            raise self._error("there is no operator", f"write 'has {subject.text}' or '{subject.text} = VALUE'")
        if keyword := nearest(subject.text, ("has", "no", "all"), cutoff=0.5) if given[0] not in "=!<>~:" else None:
            raise self._error(f"unknown word {subject.text!r}", f"write '{keyword[0]} {rest}'")
        close = nearest(given, [*_MISTAKEN, *_OPERATORS, "in"], cutoff=0.5)
        right = (
            f"write '{subject.text} {_MISTAKEN.get(close[0], close[0])} {rest[len(given) :].strip()}'"
            if close
            else _FORMS
        )
        raise self._error(f"unknown operator {given[:20]!r}", right)

    def _list(self) -> list[Literal]:
        closing = ")" if self._take("(") else "]" if self._take("[") else ""
        values = [self._value("," + closing)]
        while self._take(","):
            values.append(self._value("," + closing))
        if closing and not self._take(closing):
            raise self._error(f"a {closing!r} is missing", "write PATH in A,B")
        return values

    def _value(self, stops: str) -> Literal:
        rest = self._rest()
        if rest[:1] in ("'", '"'):
            value = self._quoted()
        else:
            ends = [rest.find(stop) for stop in stops] + [
                self._next_condition(rest, word) for word in (" and ", " or ")
            ]
            written = rest[: min([end for end in ends if end >= 0], default=len(rest))]
            if not written.strip():
                raise self._error("a value is missing", 'for empty text write ""')
            self.position += len(written)
            value = Literal(written.strip())
        parts = value.value.split("{")
        for index, part in enumerate(parts[1:], 1):
            name, closed, after = part.partition("}")
            value.exact |= bool(closed and name in self.parameters)
            parts[index] = self.parameters[name] + after if closed and name in self.parameters else "{" + part
        value.value = "".join(parts)
        return value

    def _next_condition(self, rest: str, word: str) -> int:
        """Where `and` starts another condition. In `Rock and Roll` it does not."""
        at = rest.replace(word.upper(), word).find(word)
        following = rest[at + len(word) :].split() if at >= 0 else []
        starts = following[:1] in (["has"], ["no"], ["all"]) or following[1:2] == ["in"]
        return at if starts or any(symbol in "".join(following) for symbol in _OPERATORS) else -1

    def _quoted(self) -> Literal:
        """A quote mark inside is doubled."""
        mark, end = self.text[self.position], self.position
        while (end := self.text.find(mark, end + 1)) >= 0 and self.text[end + 1 : end + 2] == mark:
            end += 1
        if end < 0:
            raise self._error(f"the closing {mark} is missing", "to have one inside, double it")
        value = self.text[self.position + 1 : end].replace(mark * 2, mark)
        self.position = end + 1
        return Literal(value, exact=True)
