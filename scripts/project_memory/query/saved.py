"""Checks derived states and recipes before they are stored, and runs recipes.

A derived state is a label that conditions give to a row. A recipe is a saved question, which may have parameters.
"""

from __future__ import annotations

from collections.abc import Sequence

from project_memory.model import values
from project_memory.model.errors import Invalid, Refused, Unknown, suggest
from project_memory.model.keys import check_name
from project_memory.model.times import BEGINNING
from project_memory.query.conditions import time_span
from project_memory.query.names import has_predicate
from project_memory.query.question import Question, Table
from project_memory.query.rows import Rows
from project_memory.query.syntax import Parser
from project_memory.store import refs
from project_memory.store.definitions import definition
from project_memory.store.snapshot import Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

# What stands in for a parameter without a default while a recipe is checked.
_SAMPLES = {"text": "x", "number": "1", "boolean": "true", "date": "today", "instant": "now", "ref": "x"}
_LONGEST_IN_ERROR = 60  # How much of a bad value an error repeats.


def answer(snapshot: Snapshot, question: Question) -> Table:
    """Answer a `list` or an `aggregate`, loading only the module that it needs."""
    if question.verb == "list":
        from project_memory.query.listing import list_rows

        return list_rows(snapshot, question)
    from project_memory.query.aggregation import aggregate

    return aggregate(snapshot, question)


def state_spec(cases: Sequence[str], otherwise: str | None) -> JsonObject:
    """Return a state's definition as it is stored. Each case is `LABEL: CONDITIONS`."""
    when = []
    for case in cases:
        label, colon, conditions = case.partition(":")
        if not (colon and label.strip()):
            raise Invalid(f"the case {case!r} has no label", "write --when 'cancelled: has ^cancels'")
        Parser(conditions).conditions()  # Refuses bad syntax.
        when.append([label.strip(), conditions.strip()])
    return {"when": when, "otherwise": otherwise}


def check_state(snapshot: Snapshot, type: str, name: str) -> list[str]:
    """Compile the state `name`, which has just been defined for `type`, and so refuse it if it is faulty.

    Return the names of the types and predicates that it mentions, but that no record uses yet.
    """
    if snapshot.terms.find(type) not in snapshot.shapes.types():
        return [type]  # The type itself is not in use yet, so there is nothing to compile against.
    rows = Rows(snapshot, Question({"type": type}))
    if has_predicate(snapshot, [rows.type], name):
        raise Refused(f"{type} already has a predicate called {name}", "give the state another name")
    rows.compiler.compile(Parser(name).expression())  # Compiling the state's name fills `unused_names`.
    return list(dict.fromkeys(rows.scope.unused_names))


def recipe_spec(snapshot: Snapshot, declarations: Sequence[str], fields: JsonObject) -> JsonObject:
    """Return a recipe's definition as it is stored. Each declaration is `NAME[:TYPE][=DEFAULT]`."""
    parameters: JsonObject = {}
    for declaration in declarations:
        name_and_kind, has_default, default = declaration.partition("=")
        name, _, kind = name_and_kind.strip().partition(":")
        kind = kind or "text"
        if kind not in values.KINDS:
            raise Invalid(f"unknown type of parameter {kind!r}", suggest(kind, values.KINDS))
        parameters[check_name(name, "parameter")] = {"type": kind, "default": default if has_default else None}
        if has_default:
            _checked_argument(snapshot, name, kind, default)  # Refuses a default of the wrong kind.
    _refuse_undeclared(fields, parameters)
    _try_recipe(snapshot, fields, parameters)
    return {"parameters": parameters, "question": fields}


def recipe_question(snapshot: Snapshot, name: str, given_arguments: dict[str, str]) -> Question:
    """Return the question that a recipe saves, with its parameters set from `given_arguments` or their defaults."""
    recipe = definition(snapshot, "recipe", name)
    declared_parameters = recipe["parameters"]
    for parameter in given_arguments:
        if parameter not in declared_parameters:
            raise Unknown(f"the recipe {name} has no parameter {parameter!r}", suggest(parameter, declared_parameters))
    arguments = {}
    for parameter, spec in declared_parameters.items():
        text = given_arguments.get(parameter, spec["default"])
        if text is None:
            raise Invalid(f"the recipe {name} needs {parameter}", f"add --param {parameter}={spec['type'].upper()}")
        arguments[parameter] = _checked_argument(snapshot, parameter, spec["type"], text)
    return Question(recipe["question"], arguments)


def _refuse_undeclared(fields: JsonObject, parameters: JsonObject) -> None:
    """Refuse a recipe whose flags hold a `{name}` that is not one of its parameters."""
    all_text = " ".join(str(field) for field in fields.values())
    _, *after_braces = all_text.split("{")
    for piece in after_braces:
        name, _, _ = piece.partition("}")
        could_be_a_parameter = name.replace("-", "_").isidentifier()  # A parameter's name may have hyphens.
        if could_be_a_parameter and name not in parameters:
            raise Invalid(f"the recipe uses {{{name}}}, which is not a parameter", f"add --param {name}:TYPE")


def _try_recipe(snapshot: Snapshot, fields: JsonObject, parameters: JsonObject) -> None:
    """Check a recipe's syntax and names, by running it as of the beginning of time, when there are no rows to read."""
    samples = {name: spec["default"] or _SAMPLES[spec["type"]] for name, spec in parameters.items()}
    trial = Question(fields, samples)
    trial.conditions([*trial.where, *trial.having])  # Refuses bad syntax.
    # A value from _SAMPLES could be refused where a real one would not. So if a parameter has no default, drop the
    # `--where` flags that hold a `{parameter}`. `--having`, `--since` and `--until` are never tried.
    uses_a_sample = not all(spec["default"] for spec in parameters.values())
    if uses_a_sample:
        trial.where = [text for text in trial.where if "{" not in text]
    trial.having = []
    trial.since = trial.until = None
    answer(snapshot.at(BEGINNING), trial)


def _checked_argument(snapshot: Snapshot, name: str, kind: str, text: str) -> str:
    """Refuse text that is not of the parameter's kind. Return the text, or for a ref the key that it names."""
    if kind == "ref":
        return snapshot.subject_of(refs.resolve(snapshot, text)).key
    if kind in ("date", "instant"):
        time_span(snapshot, text)  # Refuses what is not a time.
        return text
    kind_code = values.KINDS.index(kind)
    value = values.to_value(values.Untyped(text), kind_code, snapshot.zone, snapshot.now)
    if value is None:
        raise Invalid(f"the parameter {name} is a {kind}, and {text[:_LONGEST_IN_ERROR]!r} is not")
    return text
