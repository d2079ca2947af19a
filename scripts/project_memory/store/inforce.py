"""Builds the SQL that says which records are in force. Every reader takes its conditions from here.

The methods return pieces of SQL, and their string arguments are SQL too. An argument whose name ends in `_id` is an
expression, such as "n.id" or "?1". One named `fact`, `node`, `event` or `record` is the alias of a table, such as "n".
Never pass a user's text as an argument, nor an alias that the method's own subquery declares, such as `its_fact`.

For `+` and CROSS JOIN, see "Reading the SQL" in docs/architecture.md.
"""

from __future__ import annotations

from project_memory.model import values
from project_memory.model.times import NEVER
from project_memory.model.vocabulary import BY_A_PERSON, EVIDENCE, LAST_INTERNAL_PREDICATE, RESOLVES, SUPERSEDES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.values import Stored, Value

# A "lapse" is a row which says that a record no longer counts. It applies while `since <= last_known_id < until`, where
# all three are record ids. A lapse that was never undone has `until` = NEVER.
#
# EVERYTHING is the `last_known_id` that includes every record. It must be below NEVER, or no lapse would apply.
EVERYTHING = NEVER - 1
# The `since` of a lapse that an erasure caused. It is below every id, so that a read of the past obeys the erasure too.
ERASED_SINCE = 0
PERIOD_BITS = 39  # The `tallies` table counts nodes by `at >> PERIOD_BITS`, in periods of about six days.


class InForce:
    """SQL conditions for one point of view, which has two coordinates.

    `as_of` is the instant that is asked about: what was true then?

    `last_known_id` marks the last record to take into account. Ids follow the order of recording, so a lower one gives
    the memory as it stood earlier, before later records and corrections. Normally it is EVERYTHING.
    """

    def __init__(self, as_of: int, last_known_id: int) -> None:
        self.as_of = as_of
        self.last_known_id = last_known_id

    def recorded(self, record_id: str) -> str:
        """SQL condition: the record is not later than the last known one."""
        if self.last_known_id == EVERYTHING:
            return "1"  # Always true.
        return f"+{record_id} <= {self.last_known_id}"

    def live(self, record_id: str, *, erased_too: bool = False) -> str:
        """SQL condition: the record is known, and is not voided, retracted, amended or erased.

        With `erased_too`, an erased record passes.
        """
        lapses = f"SELECT 1 FROM lapses its_lapse WHERE its_lapse.record = {record_id} AND {self._applies('its_lapse')}"
        if erased_too:
            lapses += f" AND its_lapse.since > {ERASED_SINCE}"
        return f"{self.recorded(record_id)} AND NOT EXISTS ({lapses})"

    def live_in_bulk(self, record_id: str) -> str:
        """The same as `live`, for a scan: the lapses are gathered once instead of looked up for each row."""
        lapsed_ids = f"SELECT lapse.record FROM lapses lapse WHERE {self._applies('lapse')}"
        return f"{self.recorded(record_id)} AND {record_id} NOT IN ({lapsed_ids})"

    def _applies(self, lapse: str) -> str:
        """SQL condition: the lapse has begun and not ended. Its `since` and `until` are ids, and not times."""
        return f"{lapse}.since <= {self.last_known_id} AND {lapse}.until > {self.last_known_id}"

    def latest_version_id(self, root_id: str) -> str:
        """SQL expression: the id of an event's latest version, given the id of its first.

        An erased amendment can still be the latest version. A voided one cannot.
        """
        is_live = self.live("its_version.id", erased_too=True)
        is_amendment = f"its_version.amends = {root_id}"
        latest_amendment_id = f"SELECT max(its_version.id) FROM nodes its_version WHERE {is_amendment} AND {is_live}"
        return f"coalesce(({latest_amendment_id}), {root_id})"

    def latest_fact(
        self, subject_id: str, predicate_id: str, *, value: str | None = None, at: str | None = None
    ) -> str:
        """SQL expression: the id of the latest live fact that has started by `at`, even if it has ended since.

        `at` is `as_of` by default.

        With `value`, only the facts that have that value are considered. Give it in the form of `comparable_value_sql`.
        """
        value_filter = f" AND {comparable_value_sql('its_fact')} IS {value}" if value else ""
        return (
            f"(SELECT its_fact.id FROM facts its_fact INDEXED BY facts_by_subject"
            f" WHERE its_fact.subject = {subject_id} AND its_fact.predicate = {predicate_id}"
            f" AND its_fact.at <= {at or self.as_of}{value_filter} AND {self.live('its_fact.id')}"
            f" ORDER BY its_fact.at DESC, its_fact.id DESC LIMIT 1)"
        )

    def unended(self, fact: str, at: str | None = None) -> str:
        """SQL condition: the fact has not reached its own `until`, and has not been closed."""
        moment = at or self.as_of
        closings = self._closings(f"{fact}.id", moment)
        return f"coalesce({fact}.until, {NEVER}) > {moment} AND NOT EXISTS ({closings})"

    def holds(self, fact: str, *, many: bool, at: str | None = None) -> str:
        """SQL condition: the fact is in force.

        `many` says that the predicate holds several values at once. The fact is then replaced only by a later fact with
        the same value.
        """
        value = comparable_value_sql(fact) if many else None
        latest_id = self.latest_fact(f"{fact}.subject", f"{fact}.predicate", value=value, at=at)
        return f"{fact}.id = {latest_id} AND {self.unended(fact, at)}"

    def _closings(self, target_id: str | None, at: str | int) -> str:
        """SQL query: the corrections that have closed or retired `target_id` by `at`. None stands for any target."""
        condition = "closer.act IN ('close', 'retire')"
        if target_id:
            condition = f"closer.target = {target_id} AND +closer.act IN ('close', 'retire')"
        status = "CASE closer.act WHEN 'close' THEN 'closed' ELSE 'retired' END"
        return (
            f"SELECT closer.target, closer.at, {status} AS status, closer.id FROM corrections closer"
            f" WHERE {condition} AND closer.at <= {at} AND {self.live('closer.id')}"
        )

    def _successors(self, target_id: str | None, at: int) -> str:
        """SQL query: the events that have superseded or resolved `target_id` by `at`. None stands for any target."""
        condition = f"end_link.predicate IN ({SUPERSEDES}, {RESOLVES})"
        if target_id:
            condition += f" AND end_link.target = {target_id}"
        status = f"CASE end_link.predicate WHEN {SUPERSEDES} THEN 'superseded' ELSE 'resolved' END"
        next_event_id = self.latest_version_id("end_link.event")
        return (
            f"SELECT end_link.target, next_event.at, {status}, next_event.id"
            f" FROM links end_link CROSS JOIN nodes next_event ON next_event.id = {next_event_id}"
            f" WHERE {condition} AND next_event.at <= {at} AND {self.live('end_link.id')}"
        )

    def endings(self, root_id: str | None = None, at: int | None = None) -> str:
        """SQL query: a node's endings up to the time `at`, which is `as_of` by default.

        Without `root_id`, the query gives the endings of all nodes. Each row has the id of the `target` that ended, the
        time `at`, the new `status`, and the `id` of the correction or event that caused the ending.
        """
        moment = self.as_of if at is None else at
        return f"{self._closings(root_id, moment)} UNION ALL {self._successors(root_id, moment)}"

    def status(self, root_id: str) -> str:
        """SQL expression: the status that a node's first ending gave it, or 'current'."""
        return f"coalesce((SELECT status FROM ({self.endings(root_id)}) ORDER BY at, id LIMIT 1), 'current')"

    def begun(self, node: str) -> str:
        """SQL condition: the node's time has come.

        An entity has also begun once any of its facts has. Internal facts, such as its name, do not count. Their
        predicates have the ids up to LAST_INTERNAL_PREDICATE.
        """
        started_facts = (
            f"SELECT 1 FROM facts its_fact INDEXED BY facts_by_subject"
            f" WHERE its_fact.subject = {node}.id AND its_fact.predicate > {LAST_INTERNAL_PREDICATE}"
            f" AND its_fact.at <= {self.as_of} AND {self.live('its_fact.id')}"
        )
        return f"({node}.at <= {self.as_of} OR ({node}.is_entity AND EXISTS ({started_facts})))"

    def is_counted(self, node: str, *, is_entity: bool, in_bulk: bool = False) -> str:
        """SQL condition: `list` and `aggregate` include the node.

        It must be live and have begun. An entity must also not be retired, but a superseded or closed event counts.
        """
        is_live = self.live_in_bulk(f"{node}.id") if in_bulk else self.live(f"{node}.id")
        if not is_entity:
            return f"{node}.at <= {self.as_of} AND {is_live}"
        retirements = self._closings(f"{node}.id", self.as_of)
        return f"{self.begun(node)} AND {is_live} AND NOT EXISTS ({retirements})"

    def event_in_force(self, event: str) -> str:
        """SQL condition: the event is live, has happened, and has not been closed, superseded or resolved."""
        return f"{self.is_counted(event, is_entity=False)} AND NOT EXISTS ({self.endings(root_of(event))})"

    def backed_by_a_person(self, record: str) -> str:
        """SQL condition: a person wrote the record, typed the words that it quotes, or has confirmed it."""
        # The column `evidence` holds an index into EVIDENCE.
        evidence_codes = ", ".join(str(EVIDENCE.index(evidence)) for evidence in BY_A_PERSON)
        confirmed_ids = (
            f"SELECT confirmation.target FROM corrections confirmation"
            f" WHERE confirmation.act = 'confirm' AND {self.live('confirmation.id')}"
        )
        return f"({record}.evidence IN ({evidence_codes}) OR {record}.id IN ({confirmed_ids}))"


def root_of(node: str) -> str:
    """SQL expression: the id of a node's first version."""
    return f"coalesce({node}.amends, {node}.id)"


def comparable_value_sql(fact: str) -> str:
    """SQL expression: a fact's value, in the form that tells whether two facts have the same value.

    Text and numbers are compared as they were written, so that the answer stays the same if the predicate is given
    another kind.
    """
    written = f"CAST(coalesce({fact}.spelling, {fact}.value) AS TEXT)"
    return f"CASE WHEN {fact}.kind IN ({values.TEXT}, {values.NUMBER}) THEN {written} ELSE {fact}.value END"


def comparable_value(value: Value) -> Stored:
    """Return what `comparable_value_sql` gives for a fact that has this value, for use as a bound parameter."""
    if value.kind in (values.TEXT, values.NUMBER):
        return values.spelled(*value)
    return value.stored
