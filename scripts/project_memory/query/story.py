"""Turns records into the lines that `history` and `changes` print. Each line is a JSON object."""

from __future__ import annotations

from collections import namedtuple

from project_memory.model.records import Correction, Fact, Link, Node, Reading, Record
from project_memory.model.times import BEGINNING
from project_memory.model.vocabulary import LAST_INTERNAL_PREDICATE
from project_memory.query.describe import fact_status, origin
from project_memory.store.snapshot import Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

_PAST_TENSE = {
    "close": "closed",
    "retire": "retired",
    "retract": "retracted",
    "void": "voided",
    "confirm": "confirmed",
    "erase": "erased",
}


class TimedRecord(namedtuple("TimedRecord", ["at", "record"])):
    """A record, and when it took effect."""

    __slots__ = ()
    at: int
    record: Record


class Story:
    """The lines for the latest `limit` records, oldest first. A `limit` of 0 keeps every record.

    `total` is how many lines there would be without a limit.
    """

    def __init__(self, snapshot: Snapshot, records: list[TimedRecord], *, limit: int, total: int) -> None:
        in_order = sorted(records, key=lambda timed: (timed.at, timed.record.id))
        latest = in_order[-limit:] if limit else in_order
        self.lines = [story_line(snapshot, timed.record, timed.at) for timed in latest]
        self.total = total
        self.high_volume_counts: dict[str, int] = {}  # The counts of high-volume types, whose records get no lines.
        self.key = ""  # For `history`, the key of the node that the story is about.


def story_line(snapshot: Snapshot, record: Record, at: int) -> JsonObject:
    """Describe a record that took effect at the time `at`.

    The line's "key" and "type" are those of the node that the record is about, such as a fact's subject.
    """
    subject = snapshot.subject_of(record)
    write = snapshot.write_of(record.id)
    return {
        "at": snapshot.zone.iso(at),
        "key": subject.key,
        "type": snapshot.terms[subject.type],
        **_content(snapshot, subject, record),
        **origin(snapshot, record),
        "status": _status(snapshot, subject, record),
        "id": f"{write.uid}.{record.id - write.id}",  # The permanent id: the write's uid, and a place in the write.
        "recorded_at": snapshot.zone.iso(write.date),
    }


def _content(snapshot: Snapshot, subject: Node, record: Record) -> JsonObject:
    """The fields that depend on the record's class. All have `record` and `text`."""
    if isinstance(record, Node):
        return _node_content(snapshot, record)
    if isinstance(record, Reading):  # A fact or an observation.
        return _reading_content(snapshot, subject, record)
    if isinstance(record, Link):
        return {"record": "link", "text": _link_text(snapshot, record)}
    assert isinstance(record, Correction)
    return {
        "record": record.act,
        "text": f"{_PAST_TENSE[record.act]} {_target_text(snapshot, subject, record)}".strip(),
    }


def _node_content(snapshot: Snapshot, node: Node) -> JsonObject:
    if node.is_entity:
        original_name = snapshot.at(BEGINNING).name(node.id)  # An entity's first name holds from the earliest time.
        return {"record": "entity", "text": original_name, "attrs": snapshot.attrs(node)}
    is_first_version = node.id == node.root
    form = "event" if is_first_version else "amend"
    return {"record": form, "text": node.text, "attrs": snapshot.attrs(node)}


def _reading_content(snapshot: Snapshot, subject: Node, reading: Reading) -> JsonObject:
    name = snapshot.terms[reading.predicate].lstrip("_")  # Internal predicates are stored as `_name` and so on.
    is_internal = reading.predicate <= LAST_INTERNAL_PREDICATE
    # The user may have changed the kind of an ordinary predicate, so its present kind is looked up.
    kind = None if is_internal else snapshot.shapes.kind(subject.type, reading.predicate)
    value = snapshot.json_value(reading.value, kind)
    content = {"record": reading.NOUN, "predicate": name, "value": value, "text": f"{name} = {_as_text(value)}"}
    if isinstance(reading, Fact):
        content["until"] = snapshot.zone.iso(reading.until)
        if reading.until:
            content["text"] += f" until {snapshot.zone.until(reading.until)}"
    return content


def _status(snapshot: Snapshot, subject: Node, record: Record) -> str:
    if isinstance(record, Node):
        return snapshot.status_of(record)
    if isinstance(record, Reading) and record.value is None:
        return "erased"
    if not snapshot.is_live(record.id):
        return "voided"
    if isinstance(record, Fact):
        return fact_status(snapshot, subject, record)
    return "current"


def _as_text(value: object) -> str:
    if value is None:
        return "(erased)"
    return str(value).lower() if isinstance(value, bool) else str(value)


def _link_text(snapshot: Snapshot, link: Link) -> str:
    return f"{snapshot.terms[link.predicate]} -> {snapshot.key(link.target)}"


def _target_text(snapshot: Snapshot, subject: Node, correction: Correction) -> str:
    """Return words for what a correction applies to, or "" if that is the node which the line already names."""
    target = snapshot.record(correction.target)
    if isinstance(target, Reading):
        content = _reading_content(snapshot, subject, target)
        return f"{content['predicate']} = {_as_text(content['value'])}"
    if isinstance(target, Link):
        return _link_text(snapshot, target)
    if isinstance(target, Correction):
        return f"the {target.act} {snapshot.permanent_id(target.id)}"
    if isinstance(target, Node):
        return "" if target.id == target.root else f"the amendment {snapshot.permanent_id(target.id)}"
    # No record has the target's id, so it is the id of a whole write.
    return f"the write {snapshot.write_of(correction.target).uid}"
