"""Reads the JSON that defines a process, expands its shorthands, and reports all its problems together.

The smallest definition looks like this: {"steps": ["asked", "paid"], "moves": [{"from": "asked", "to": "paid"}]}.
`definition.py` says what each field means.
"""

from __future__ import annotations

import json
from collections.abc import Sequence

from project_memory.model import jsonio
from project_memory.model.errors import Invalid, suggest
from project_memory.model.keys import is_name
from project_memory.model.text import counted, fold, one_line, valid_unicode
from project_memory.model.values import KINDS
from project_memory.processes.definition import QUOTED_LENGTH, VERSION_PREDICATE, Process, duration, fact_named
from project_memory.query.syntax import Parser
from project_memory.store.questions.guarded import STEP
from project_memory.store.roles import role_key

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json, JsonObject

_PROCESS_FIELDS = ("name", "version", "description", "owner", "exceptions", "start", "steps", "moves")
_STEP_FIELDS = ("name", "waits_on", "due")
_START_FIELDS = ("to", "roles", "requires", "captures")
_MOVE_FIELDS = ("name", "from", *_START_FIELDS, "exceptions")
_MOST_STEPS = 200
_MOST_MOVES = 2000
_LONGEST_NAME = 100
_PROBLEMS_SHOWN = 30
_ANY_STEP = "*"  # In a move's "from", this stands for every step that is not final.


def read_spec(text: str, file: str) -> JsonObject:
    """Return the spec with every shorthand written out, or raise with all its problems. `file` is used in messages."""
    jsonio.check_nesting(text)
    try:
        given = jsonio.DECODER.decode(text)
    except json.JSONDecodeError as error:
        where = f"at line {error.lineno}, column {error.colno}"
        raise Invalid(f"{file} is not valid JSON: {error.msg} {where}", "see: define process --help") from None
    except ValueError as error:
        raise Invalid(f"{file} is not valid JSON: {error}") from None
    reader = _Reader()
    spec = reader.process(given)
    problems = reader.problems
    if not problems:  # Only a spec whose parts are all valid can be checked as a whole.
        problems = _graph_problems(Process(name="", spec=spec))
    if problems:
        raise Invalid(_problems_message(file, problems), "correct it and run the command again")
    return spec


def _default_start(steps: list[JsonObject], moves: list[Json]) -> str:
    """Return the step at which cases start if the spec does not say: the first that no move leads to.

    If every step has a move that leads to it, return the first step in the list. That is only a last resort, because a
    tool may have sorted the list.
    """
    destinations = set()
    for move in moves:
        if isinstance(move, dict) and move.get("to") != move.get("from"):  # A move from a step to itself is ignored.
            destinations.add(fold(str(move.get("to"))))
    names = [str(step.get("name", "")) for step in steps]
    for name in names:
        if fold(name) not in destinations:
            return name
    return names[0]


class _Reader:
    """Reads a definition part by part, and collects what is wrong in `problems` instead of raising.

    Each method takes the JSON value that was `given` for one part, and returns that part in its full form. `where`
    names the part in messages, such as "move 2".
    """

    def __init__(self) -> None:
        self.problems: list[str] = []
        self.step_names: dict[str, str] = {}  # Each step's name as it was written, by its case-folded name.

    def process(self, given: Json) -> JsonObject:
        fields = self._object(given, "the process", _PROCESS_FIELDS)
        steps = self._steps(fields.get("steps"))
        moves = fields.get("moves")
        if not isinstance(moves, list) or not 0 < len(moves) <= _MOST_MOVES:
            self.problems.append(f'"moves" is a list of 1 to {_MOST_MOVES:,} like {{"from": "new", "to": "done"}}')
        if not steps or not isinstance(moves, list):  # The problem has been noted, and nothing more can be checked.
            return {}
        return _without_empty_fields(
            {
                "description": self._text(fields.get("description", ""), "the description"),
                "owner": self._owner(fields.get("owner")),
                "exceptions": self._parties(fields.get("exceptions"), "the exceptions"),
                "start": self._start(fields.get("start", {}), default_step=_default_start(steps, moves)),
                "steps": steps,
                "moves": self._moves(moves[:_MOST_MOVES]),
            }
        )

    def _owner(self, given: Json) -> str | None:
        owners = self._parties(given, "the owner")
        names_a_fact = any(fact_named(owner) for owner in owners)  # Such as `{assignee}`.
        if len(owners) > 1 or names_a_fact:
            self.problems.append("the owner is one person or one role")
        return owners[0] if owners else None

    def _start(self, given: Json, *, default_step: str) -> JsonObject:
        """Read the start, which is a step's name or a move. A move without "to" leads to `default_step`."""
        move = {"to": default_step, **given} if isinstance(given, dict) else {"to": given}
        return self._move(move, "the start", _START_FIELDS)

    def _steps(self, given: Json) -> list[JsonObject]:
        """Read the steps, which are a list, or an object whose keys are their names."""
        if isinstance(given, dict):
            given = [self._named_step(name, step) for name, step in given.items()]
        if not isinstance(given, list) or not 0 < len(given) <= _MOST_STEPS:
            self.problems.append(
                f'"steps" names 1 to {_MOST_STEPS} steps, as in {{"new": {{"due": "2 days"}}, "done": {{}}}}'
            )
            return []
        return [self._step(step, f"step {number}") for number, step in enumerate(given, 1)]

    def _named_step(self, name: str, given: Json) -> JsonObject:
        fields = self._object(given or {}, f"the step {name!r}", _STEP_FIELDS)
        return {**fields, "name": name}

    def _step(self, given: Json, where: str) -> JsonObject:
        if isinstance(given, str):
            given = {"name": given}
        fields = self._object(given, where, _STEP_FIELDS)
        name = self._name(fields.get("name"), where)
        if name and fold(name) in self.step_names:
            self.problems.append(f"the step {name!r} is given twice")
        self.step_names[fold(name)] = name
        due = self._text(fields.get("due", ""), f"the due time of {name!r}")
        is_valid_due = bool(duration(due)) or _is_fact_reference(due)
        if due and not is_valid_due:
            examples = "'30 minutes', '4 hours', '2 days' or '1 week'"
            self.problems.append(f"the step {name!r} is due {due[:QUOTED_LENGTH]!r}; write {examples}")
        waits_on = self._parties(fields.get("waits_on"), f"the step {name!r}")
        return _without_empty_fields({"name": name, "waits_on": waits_on, "due": due})

    def _moves(self, given: list[Json]) -> list[JsonObject]:
        """Read the moves. A "from" of "*" becomes a list of all steps except the final ones and the move's "to"."""
        moves = [self._move(move, f"move {number}", _MOVE_FIELDS) for number, move in enumerate(given, 1)]
        sources: set[str] = set()  # A step is final if no move names it under "from".
        for move in moves:
            sources.update(move.get("from", ()))
        non_final_steps = [step for step in self.step_names.values() if step in sources]
        for move in moves:
            if _ANY_STEP in move.get("from", ()):
                move["from"] = [step for step in non_final_steps if step != move.get("to")]
        return moves

    def _move(self, given: Json, where: str, allowed_fields: Sequence[str]) -> JsonObject:
        fields = self._object(given, where, allowed_fields)
        sources = dict.fromkeys(self._texts(fields.get("from"), where))  # In order, and without repeats.
        if "from" in allowed_fields and not sources:  # The start is the one move that has no "from".
            self.problems.append(f'{where} needs "from"')
        return _without_empty_fields(
            {
                "from": [source if source == _ANY_STEP else self._known_step(source, where) for source in sources],
                "name": self._name(fields["name"], where) if "name" in fields else None,
                "to": self._known_step(self._text(fields.get("to", ""), where), where),
                "roles": self._parties(fields.get("roles"), where),
                "requires": [self._condition(text, where) for text in self._texts(fields.get("requires"), where)],
                "captures": self._captures(fields.get("captures"), where),
                "exceptions": self._parties(fields.get("exceptions"), where),
            }
        )

    def _known_step(self, step: str, where: str) -> str:
        """Check that a move names a step that exists, and return the step's name as "steps" spells it."""
        if not step:
            self.problems.append(f'{where} needs "to"')
        elif fold(step) not in self.step_names:
            hint = suggest(step, self.step_names.values())
            self.problems.append(f"{where} names the unknown step {step[:QUOTED_LENGTH]!r}; {hint}")
        return self.step_names.get(fold(step), step)

    def _condition(self, text: str, where: str) -> str:
        """Read one of a move's requirements. A bare path, such as `receipt`, is short for `has receipt`."""
        is_bare_path = all(is_name(part) for part in text.split("."))
        condition = f"has {text}" if is_bare_path else text
        try:
            Parser(condition).conditions()  # Parsed only to check its syntax.
        except Invalid as error:
            self.problems.append(f"{where}: {error}")
        return condition

    def _captures(self, given: Json, where: str) -> JsonObject:
        """Read the facts that a move captures: an object such as {"amount": "number"}, or only a list of names."""
        captures = given if isinstance(given, dict) else dict.fromkeys(self._texts(given, where))
        for name, kind in captures.items():
            is_reserved = fold(name) in (STEP, VERSION_PREDICATE)  # These facts hold a case's step and version.
            if not is_name(name) or is_reserved:
                self.problems.append(f"{where} cannot capture {name[:QUOTED_LENGTH]!r}; use a name like unit_price")
            if kind is not None and kind not in KINDS:
                hint = suggest(str(kind), KINDS)
                self.problems.append(f"{where} captures {name[:QUOTED_LENGTH]} as an unknown type; {hint}")
        return captures

    def _parties(self, given: Json, where: str) -> list[str]:
        """Read a list of parties. Each is a role, an actor such as `person:ana`, or a reference such as `{assignee}`.

        A reference stands for whoever the case's fact of that name holds. A bare name, `clerk`, means `role:clerk`.
        """
        parties = [party if fact_named(party) else role_key(party) for party in self._texts(given, where)]
        for party in parties:
            if not _is_fact_reference(party) and not _is_key(party):
                hint = "write a role, a key like person:ana, or {fact}"
                self.problems.append(f"{where} names {party[:QUOTED_LENGTH]!r}; {hint}")
        return list(dict.fromkeys(parties))

    def _name(self, given: Json, where: str) -> str:
        name = self._text(given or "", where)
        if not _is_valid_name(name):
            self.problems.append(f"{where} needs a name of 1 to {_LONGEST_NAME} characters on one line, without =")
        return name

    def _texts(self, given: Json, where: str) -> list[str]:
        """Read a list of strings. A single string counts as a list of one, and None as an empty list."""
        if given is None:
            return []
        if not isinstance(given, list):
            given = [given]
        return [self._text(item, where) for item in given]

    def _text(self, given: Json, where: str) -> str:
        if not isinstance(given, str):
            self.problems.append(f"{where} has {jsonio.dumps(given)[:QUOTED_LENGTH]} where text belongs")
            return ""
        return valid_unicode(str(given)).strip()

    def _object(self, given: Json, where: str, allowed_fields: Sequence[str]) -> JsonObject:
        """Read a JSON object, and return those of its fields that are allowed and not null."""
        if not isinstance(given, dict):
            self.problems.append(f"{where} is not a JSON object")
            return {}
        for name in given:
            if name not in allowed_fields:
                self.problems.append(f"{where} has no field {name[:QUOTED_LENGTH]!r}; {suggest(name, allowed_fields)}")
        return {name: value for name, value in given.items() if name in allowed_fields and value is not None}


def _graph_problems(process: Process) -> list[str]:
    """Find the problems that show only in how the steps and moves fit together, such as an unreachable step."""
    problems = []
    reachable = _reachable_steps(process)
    for name, step in process.steps.items():
        move_names = [fold(move.name) for move in process.moves_from(name)]
        if name not in reachable:
            problems.append(f'the step {name!r} is unreachable from the "start", {process.start.to!r}')
        if len(set(move_names)) < len(move_names):
            problems.append(f'two moves from {name!r} have one name; give each its own "name"')
        if process.is_final(name) and (step.waits_on or step.due):
            problems.append(f"the step {name!r} has no move out of it, so it cannot wait or be due")
    return problems


def _reachable_steps(process: Process) -> set[str]:
    reached = set()
    to_visit = [process.start.to]
    while to_visit:
        step = to_visit.pop()
        if step not in reached:
            reached.add(step)
            to_visit += [move.to for move in process.moves_from(step)]
    return reached


def _problems_message(file: str, problems: list[str]) -> str:
    lines = [f"{file} has {counted(len(problems), 'problem')}, so nothing was stored:", *problems[:_PROBLEMS_SHOWN]]
    if len(problems) > _PROBLEMS_SHOWN:
        lines.append(f"and {len(problems) - _PROBLEMS_SHOWN} more")
    return "\n".join(lines)


def _is_valid_name(name: str) -> bool:
    """Whether a step or a move may have this name. One with "=" could not be given in `--map OLD=NEW`."""
    if not name or len(name) > _LONGEST_NAME:
        return False
    is_one_line = one_line(name) == name
    return is_one_line and "=" not in name and name != _ANY_STEP


def _is_fact_reference(text: str) -> bool:
    """Whether the text is a valid name in braces, such as `{assignee}`."""
    return is_name(fact_named(text) or "")


def _is_key(text: str) -> bool:
    """Whether the text has the form of a key, such as `person:ana`."""
    prefix, _, rest = text.partition(":")
    return is_name(prefix) and rest != "" and one_line(text) == text


def _without_empty_fields(fields: JsonObject) -> JsonObject:
    return {name: value for name, value in fields.items() if value}
