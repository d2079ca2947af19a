"""Reads a process as a person wrote it, and reports all that is wrong with it together."""

from __future__ import annotations

import json
from collections.abc import Sequence

from project_memory.model import jsonio
from project_memory.model.errors import Invalid, suggest
from project_memory.model.keys import is_name
from project_memory.model.text import counted, fold, one_line, valid_unicode
from project_memory.model.values import KINDS
from project_memory.processes.definition import VERSION, Process, duration, fact_named
from project_memory.query.syntax import Parser
from project_memory.store.roles import role_key
from project_memory.writing.authority import STEP

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json, JsonObject

_PROCESS = ("name", "version", "description", "owner", "exceptions", "start", "steps", "moves")
_STEP = ("name", "waits_on", "due")
_START = ("to", "roles", "requires", "captures")
_MOVE = ("name", "from", *_START, "exceptions")
_MOST_STEPS, _MOST_MOVES, _SHOWN = 200, 2000, 30


def read_spec(text: str, file: str) -> JsonObject:
    """The spec with every shorthand written out."""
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
    if not reader.problems:
        reader.check_graph(Process("", spec))
    if reader.problems:
        head = f"{file} has {counted(len(reader.problems), 'problem')}, so nothing was stored:"
        more = [f"and {len(reader.problems) - _SHOWN} more"] if reader.problems[_SHOWN:] else []
        raise Invalid("\n".join([head, *reader.problems[:_SHOWN], *more]), "correct it and run the command again")
    return spec


class _Reader:
    def __init__(self) -> None:
        self.problems: list[str] = []
        self.steps: dict[str, str] = {}  # Each step's spelling, by its folded name.

    def process(self, given: Json) -> JsonObject:
        fields = self._object(given, "the process", _PROCESS)
        steps, moves = self._steps(fields.get("steps")), fields.get("moves")
        if not isinstance(moves, list) or not 0 < len(moves) <= _MOST_MOVES:
            self.problems.append(f'"moves" is a list of 1 to {_MOST_MOVES:,} like {{"from": "new", "to": "done"}}')
        if not steps or not isinstance(moves, list):
            return {}
        start = fields.get("start", steps[0].get("name", ""))
        start = {"to": steps[0].get("name", ""), **start} if isinstance(start, dict) else {"to": start}
        owners = self._parties(fields.get("owner"), "the owner")
        if len(owners) > 1 or any(map(fact_named, owners)):
            self.problems.append("the owner is one person or one role")
        return _present(
            description=self._text(fields.get("description", ""), "the description"),
            owner=next(iter(owners), None),
            exceptions=self._parties(fields.get("exceptions"), "the exceptions"),
            start=self._move(start, "the start", _START),
            steps=steps,
            moves=self._moves(moves[:_MOST_MOVES]),
        )

    def _steps(self, given: Json) -> list[JsonObject]:
        if isinstance(given, dict):
            given = [
                {**self._object(step or {}, f"the step {name!r}", _STEP), "name": name} for name, step in given.items()
            ]
        if not isinstance(given, list) or not 0 < len(given) <= _MOST_STEPS:
            self.problems.append(
                f'"steps" names 1 to {_MOST_STEPS} steps, as in {{"new": {{"due": "2 days"}}, "done": {{}}}}'
            )
            return []
        return [self._step({"name": step} if isinstance(step, str) else step, n) for n, step in enumerate(given, 1)]

    def _step(self, given: Json, number: int) -> JsonObject:
        fields = self._object(given, f"step {number}", _STEP)
        name = self._name(fields.get("name"), f"step {number}")
        if name and fold(name) in self.steps:
            self.problems.append(f"the step {name!r} is given twice")
        self.steps[fold(name)] = name
        due = self._text(fields.get("due", ""), f"the due time of {name!r}")
        if due and not (duration(due) or is_name(fact_named(due) or "")):
            self.problems.append(
                f"the step {name!r} is due {due[:40]!r}; write '30 minutes', '4 hours', '2 days' or '1 week'"
            )
        return _present(name=name, waits_on=self._parties(fields.get("waits_on"), f"the step {name!r}"), due=due)

    def _moves(self, given: list[Json]) -> list[JsonObject]:
        """`*` is every step that has another way out, and so is not final."""
        moves = [self._move(move, f"move {number}", _MOVE) for number, move in enumerate(given, 1)]
        left = {source for move in moves for source in move.get("from", ())}
        for move in moves:
            if "*" in move.get("from", ()):
                move["from"] = [step for step in self.steps.values() if step in left and step != move.get("to")]
        return moves

    def _move(self, given: Json, where: str, allowed: Sequence[str]) -> JsonObject:
        fields = self._object(given, where, allowed)
        sources = self._texts(fields.get("from"), where)
        if "from" in allowed and not sources:
            self.problems.append(f'{where} needs "from"')
        return _present(
            **{"from": [source if source == "*" else self._known(source, where) for source in dict.fromkeys(sources)]},
            name=self._name(fields["name"], where) if "name" in fields else None,
            to=self._known(self._text(fields.get("to", ""), where), where),
            roles=self._parties(fields.get("roles"), where),
            requires=[self._condition(text, where) for text in self._texts(fields.get("requires"), where)],
            captures=self._captures(fields.get("captures"), where),
            exceptions=self._parties(fields.get("exceptions"), where),
        )

    def _known(self, step: str, where: str) -> str:
        if not step:
            self.problems.append(f'{where} needs "to"')
        elif fold(step) not in self.steps:
            self.problems.append(f"{where} names the unknown step {step[:60]!r}; {suggest(step, self.steps.values())}")
        return self.steps.get(fold(step), step)

    def _condition(self, text: str, where: str) -> str:
        condition = f"has {text}" if all(map(is_name, text.split("."))) else text
        try:
            Parser(condition).conditions()
        except Invalid as error:
            self.problems.append(f"{where}: {error}")
        return condition

    def _captures(self, given: Json, where: str) -> JsonObject:
        captures = given if isinstance(given, dict) else dict.fromkeys(self._texts(given, where))
        for name, kind in captures.items():
            if not is_name(name) or fold(name) in (STEP, VERSION):
                self.problems.append(f"{where} cannot capture {name[:60]!r}; use a name like unit_price")
            if kind is not None and kind not in KINDS:
                self.problems.append(f"{where} captures {name[:60]} as an unknown type; {suggest(str(kind), KINDS)}")
        return captures

    def _parties(self, given: Json, where: str) -> list[str]:
        parties = [party if fact_named(party) else role_key(party) for party in self._texts(given, where)]
        for party in parties:
            prefix, _, rest = party.partition(":")
            if not (is_name(fact_named(party) or "") or (is_name(prefix) and rest and one_line(party) == party)):
                self.problems.append(f"{where} names {party[:60]!r}; write a role, a key like person:ana, or {{fact}}")
        return list(dict.fromkeys(parties))

    def _name(self, given: Json, where: str) -> str:
        name = self._text(given or "", where)
        if not 0 < len(name) <= 100 or one_line(name) != name or "=" in name or name == "*":
            self.problems.append(f"{where} needs a name of 1 to 100 characters on one line, without =")
        return name

    def _texts(self, given: Json, where: str) -> list[str]:
        return (
            [] if given is None else [self._text(one, where) for one in (given if isinstance(given, list) else [given])]
        )

    def _text(self, given: Json, where: str) -> str:
        if not isinstance(given, str):
            self.problems.append(f"{where} has {jsonio.dumps(given)[:40]} where text belongs")
            return ""
        return valid_unicode(str(given)).strip()

    def _object(self, given: Json, where: str, allowed: Sequence[str]) -> JsonObject:
        if not isinstance(given, dict):
            self.problems.append(f"{where} is not a JSON object")
            return {}
        for name in given:
            if name not in allowed:
                self.problems.append(f"{where} has no field {name[:40]!r}; {suggest(name, allowed)}")
        return {name: value for name, value in given.items() if name in allowed and value is not None}

    def check_graph(self, process: Process) -> None:
        reached, waiting = set(), [process.start.to]
        while waiting:
            if (name := waiting.pop()) not in reached:
                reached.add(name)
                waiting += [move.to for move in process.moves_from(name)]
        for name, step in process.steps.items():
            names = [fold(move.name) for move in process.moves_from(name)]
            if name not in reached:
                self.problems.append(f'the step {name!r} is unreachable from the "start", {process.start.to!r}')
            if len(set(names)) < len(names):
                self.problems.append(f'two moves from {name!r} have one name; give each its own "name"')
            if not names and (step.waits_on or step.due):
                self.problems.append(f"the step {name!r} has no move out of it, so it cannot wait or be due")


def _present(**fields: Json) -> JsonObject:
    return {name: value for name, value in fields.items() if value}
