"""The records at one moment, as known at one moment, with their values as users see them."""

from __future__ import annotations

import sqlite3

from project_memory.model import values
from project_memory.model.records import Fact, Link, Node
from project_memory.model.times import Zone
from project_memory.model.values import Value
from project_memory.model.vocabulary import LAST_INTERNAL_PREDICATE, NAME, PROJECT_KEY
from project_memory.store.definitions import definitions
from project_memory.store.inforce import EVERYTHING, PERIOD_BITS
from project_memory.store.reader import RecordReader, id_list
from project_memory.store.settings import State
from project_memory.store.shapes import NO_LINK, Shapes
from project_memory.store.sharing import HAS_MERGED, TEAM, UNATTENDED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json


class Snapshot(RecordReader):
    """One consistent read. Features ask it, and the functions in `store/questions`, about the records.

    It shows what was true at the instant `as_of`, going by the records up to `last_known_id`. `now` is the real
    present. The methods that build SQL conditions, such as `holds` and `is_counted`, come from `InForce`.
    """

    def __init__(self, db: sqlite3.Connection, zone: Zone, as_of: int, last_known_id: int, now: int) -> None:
        super().__init__(db, as_of, last_known_id)
        self.zone = zone
        self.now = now
        self.is_dated = False  # Whether the user gave --as-of or --known-at.
        self._shapes: Shapes | None = None
        self._has_merged: bool | None = None

    def at(self, as_of: int, last_known_id: int | None = None) -> Snapshot:
        """Return a snapshot of the instant `as_of`, which shares this one's connection and caches.

        If `last_known_id` is given, the new snapshot sees only the records up to that id.
        """
        other = Snapshot.__new__(Snapshot)  # A shallow copy, without importing `copy`.
        vars(other).update(vars(self))
        other.as_of = as_of
        if last_known_id is not None:
            other.last_known_id = last_known_id
            other.forget_shapes()
        return other

    @property
    def shapes(self) -> Shapes:
        if self._shapes is None:
            # Today's definitions of predicates apply to the past too.
            self._shapes = Shapes(self, definitions(self.at(self.now), "predicate"))
        return self._shapes

    def forget_shapes(self) -> None:
        """Drop the cached shapes, so that they are read again when they are next needed."""
        self._shapes = None

    def facts_in_force(self, subject: Node, predicate: int | None = None) -> list[Fact]:
        """Return the subject's facts in force, without erased ones.

        If no `predicate` is given, return the facts of all predicates but the internal ones, such as the name.
        """
        many_valued_predicates = id_list(self.shapes.many_predicates(subject.type))
        # `select` calls its table `r`. The + keeps SQLite off the index on predicates: the one on subjects is faster.
        if predicate is None:
            has_predicate = f"+r.predicate > {LAST_INTERNAL_PREDICATE}"
        else:
            has_predicate = f"+r.predicate = {predicate}"
        is_in_force = (
            f"CASE WHEN r.predicate IN ({many_valued_predicates}) THEN {self.holds('r', many=True)}"
            f" ELSE {self.holds('r', many=False)} END"
        )
        where = f"r.subject = ? AND {has_predicate} AND r.value IS NOT NULL AND {is_in_force}"
        facts = self.select(Fact, f"{where} ORDER BY r.predicate, r.at, r.id", subject.root)
        if predicate is None and self.has_merged:
            # Each copy gives its predicates other ids. Sort by name, so that teammates see the same order.
            facts.sort(key=lambda fact: self.terms[fact.predicate].casefold())
        return facts

    def fact_text(self, subject: int, predicate: int) -> str | None:
        fact = self.fact(subject, predicate)
        return str(self.json_value(fact.value)) if fact else None

    def name(self, entity: int) -> str:
        return self.fact_text(entity, NAME) or ""

    def attrs(self, owner: Node | Link) -> dict[str, Json]:
        """Return the attributes of an event's version or of a link, by name, in the form that JSON output has."""
        if isinstance(owner, Node):
            type = owner.type
            link_predicate = NO_LINK
        else:
            type = self.node(owner.event).type
            link_predicate = owner.predicate
        by_name = {}
        for predicate, stored_values in self.attributes(owner.id).items():
            kind = self.shapes.kind(type, predicate, link_predicate)
            items = [self.json_value(value, kind) for value in stored_values]
            by_name[self.terms[predicate]] = items if len(items) > 1 else items[0]
        return by_name

    def facts(self, subject: Node) -> dict[str, Json]:
        """Return the values of the subject's facts in force, by name, in the form that JSON output has."""
        by_name: dict[str, Json] = {}
        many_valued_predicates = self.shapes.many_predicates(subject.type)
        for fact in self.facts_in_force(subject):
            name = self.terms[fact.predicate]
            value = self.json_value(fact.value, self.shapes.kind(subject.type, fact.predicate))
            if fact.predicate in many_valued_predicates:
                by_name.setdefault(name, []).append(value)
            else:
                by_name[name] = value
        return by_name

    def json_value(self, value: Value | None, kind: int | None = None) -> Json:
        """Convert a stored value to the form that JSON output has.

        `kind` is the kind that its predicate holds now. A value that was stored as another kind is converted if it
        fits.
        """
        if value is None:
            return None
        if kind is not None:
            value = values.retyped(value, kind, self.zone) or value
        if value.kind == values.REF:
            return self.key(int(value.stored))
        if value.kind == values.INSTANT:
            return self.zone.iso(int(value.stored))
        if value.kind == values.BOOLEAN:
            return bool(value.stored)
        if value.kind == values.DATE:
            return str(value.stored)
        text = values.spelled(*value)
        return values.Number(text) if value.kind == values.NUMBER else text

    def project(self) -> Node | None:
        """The entity that stands for the memory itself."""
        return self.node_with_key(PROJECT_KEY)

    def owner(self) -> int | None:
        """The id of the person whom the memory belongs to."""
        project = self.project()
        if project is None:
            return None
        fact = self.fact(project.id, self.terms.find("owner"))
        if fact is None or fact.value is None:
            return None
        return int(fact.value.stored)

    def me(self) -> int | None:
        """Return the id of the person who types in this copy: the one that the setting `me` names, or else the owner.

        Return None if the copy is "unattended": the hooks built it from the team's files, and nobody has joined the
        team in it yet.
        """
        state = State(self.db)
        if key := state.get("setting", "me"):
            # The setting is today's, so look its key up today, even in a snapshot of the past.
            person = self.at(self.now, last_known_id=EVERYTHING).node_with_key(key)
            return person.id if person else None
        return None if state.get(TEAM, UNATTENDED) else self.owner()

    @property
    def has_merged(self) -> bool:
        """Whether this copy has ever shared its records with a team, or merged the writes of another copy."""
        if self._has_merged is None:
            self._has_merged = bool(State(self.db).get(TEAM, HAS_MERGED))
        return self._has_merged

    def count(self, type: int, *, is_entity: bool) -> int:
        """Return how many nodes of a type `list` would show."""
        count_sql = f"SELECT count(*) FROM nodes n WHERE n.type = ? AND {self.is_counted('n', is_entity=is_entity)}"
        # The shortcut below works only for events, and only if the snapshot sees every record.
        if is_entity or self.last_known_id != EVERYTHING:
            return int(self.scalar(count_sql, type))
        # The table `tallies` has the number of live events in each period of about six days, so only the period that
        # holds `as_of` has to be counted row by row.
        period = self.as_of >> PERIOD_BITS
        period_start = period << PERIOD_BITS
        in_earlier_periods = self.scalar("SELECT total(count) FROM tallies WHERE type = ? AND period < ?", type, period)
        in_this_period = self.scalar(f"{count_sql} AND n.at >= ?", type, period_start)
        return int(in_earlier_periods + in_this_period)
