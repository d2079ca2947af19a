"""Checks a write that came in a file. Anyone may have made the file, so nothing in it is taken on trust.

A line is one record of the write, as a JSON object. Its field "record" holds a noun, such as "fact", which says what
sort of record it is.
"""

from __future__ import annotations

import json
from datetime import date

from project_memory.model import jsonio, values
from project_memory.model.errors import Invalid
from project_memory.model.keys import is_name, is_write_id, split_id
from project_memory.model.records import WRITE_FIELDS
from project_memory.model.text import fold
from project_memory.model.times import BEGINNING
from project_memory.model.vocabulary import ENTITY_TYPES, ENTRY_TYPES, EVENT_TYPES, EVIDENCE
from project_memory.store import merges
from project_memory.store.shapes import ENTRY_ATTRIBUTES
from project_memory.sync import fields, originals
from project_memory.sync.lines import FIELDS_BY_NOUN
from project_memory.sync.originals import Original
from project_memory.team.definitions import check_definition
from project_memory.writing.cleaner import Cleaner
from project_memory.writing.copying import clean_text_value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json, JsonObject

_REQUIRED_BY_NOUN = {
    "node": {"is_entity", "type", "key", "at"},
    "fact": {"subject", "predicate", "kind", "at"},
    "link": {"event", "predicate", "target"},
    "observation": {"subject", "predicate", "kind", "at"},
    "correction": {"act", "target", "through"},
}
_ALWAYS_REQUIRED = {"actor", "evidence"}
# "seen" lists the ids of the earlier changes to the same event that the line's author knew of.
_FIELDS_THAT_ARE_NOT_COLUMNS = {"id", "record", "attributes", "seen"}
_TEXT_FIELDS = ("text", "why", "quote", "source", "spelling")
_INTERNAL_PREDICATES = ("_name", "_text", "_alias", "_spec")
_ACTS = ("close", "retire", "retract", "void", "confirm", "erase")
# The fields that can be erased on their own. Among them, "label" stands for the name of the record's type or predicate.
_ERASABLE_FIELDS = ("text", "key", "why", "quote", "source", "label", *WRITE_FIELDS)
_MOST_ITEMS = 1_000_000  # The limit on an attribute's `place` in its record, and on its `item` within a list.
_LONGEST_CAUSE = 80  # How much of an exception's text is quoted in a message.
_YEARS = range(2, 9999)  # A time in these years can be shown in any zone without overflowing.
# What checking a line raises if a field is missing, or has the wrong type or an impossible value.
_MALFORMED = (KeyError, TypeError, ValueError, AttributeError, OverflowError, RecursionError)


def check(write: Original) -> None:
    """Refuse a write that this program could not have made.

    This looks only at the write itself. `Intake` checks the other records that the write refers to.
    """
    try:
        _require(is_write_id(write.uid) and write.date > 0, "the write's id and date")
        _require(type(write.size) is int and 0 < write.size <= fields.MOST_RECORDS_IN_A_PART, "the count of records")
        _require(all(text is None or isinstance(text, str) for text in write.about.values()), "the agent and branch")
        _require(bool(write.lines), "the records")
        for place, line in write.lines.items():
            _require(0 < place <= write.size, "a record's number")
            _check_line(line)
    except _MALFORMED as error:
        raise Invalid(f"it is not a sound write ({str(error)[:_LONGEST_CAUSE]})") from None


def _require(condition: object, what: str) -> None:
    """Raise unless the condition holds.

    `what` names the part of the file that is wrong, often by its field. If it is "evidence", for example, the user
    reads "it is not a sound write (see evidence)".
    """
    if not condition:
        raise ValueError(f"see {what}")


def _check_line(line: JsonObject) -> None:
    noun = line["record"]
    _require(noun in _REQUIRED_BY_NOUN, "the kind of a record")
    columns = line.keys() - _FIELDS_THAT_ARE_NOT_COLUMNS
    _require(columns.issubset(FIELDS_BY_NOUN[noun]), f"the unknown field of a {noun}")
    required_fields = _REQUIRED_BY_NOUN[noun] | _ALWAYS_REQUIRED
    _require(required_fields.issubset(line), f"the missing field of a {noun}")
    _require(line["evidence"] in EVIDENCE, "evidence")
    # The source IMPLIED marks the tombstones that each copy works out for itself. They are never published.
    _require(line.get("source") != merges.IMPLIED, "source")
    for name in (*_TEXT_FIELDS, "key", "folded", "field"):
        _require(isinstance(line.get(name, ""), str), name)
    for name in fields.TIME_FIELDS:
        if name in line:
            _check_time(line[name])
    if "until" in line:
        _require(fields.read_time(line["until"]) > fields.read_time(line["at"]), "until")
    _require(isinstance(line.get("seen", []), list), "seen")
    referenced_ids = [holder[name] for holder, name in originals.references(line)]
    for id in [*referenced_ids, *line.get("seen", ())]:
        _require(_is_canonical_id(id), "the id of a record")
    _require("attributes" not in line or noun in ("node", "link"), "attributes")
    _check_attributes(line)
    if noun == "node":
        _check_node(line)
    elif noun == "correction":
        _check_correction(line)
    elif noun == "link":
        _require(is_name(line["predicate"]), "the predicate")
    else:
        _check_reading(line)


def _is_canonical_id(text: str) -> bool:
    """Whether the text is a permanent id exactly as this program would write it: `UID.3`, but not `UID.03`."""
    parts = split_id(text)
    if parts is None:
        return False
    uid, place = parts
    return text == f"{uid}.{place}"


def _check_time(text: str) -> None:
    if fields.read_time(text) != BEGINNING:  # BEGINNING stands for an unknown time, which has no year.
        year = int(text[: len("YYYY")])
        _require(year in _YEARS, "a time")


def _check_node(line: JsonObject) -> None:
    type = fold(line["type"])
    _require(is_name(type) and isinstance(line["is_entity"], bool), "the type")
    types_of_the_other_sort = EVENT_TYPES if line["is_entity"] else ENTITY_TYPES
    _require(type not in types_of_the_other_sort, "is_entity")
    _require(not (line["is_entity"] and "amends" in line), "amends")
    # "folded" is the key in the form in which keys are compared. A file gives it only for an erased node, where it is a
    # digest of the old key. For any other node it is worked out from the key.
    is_erased = line["key"].startswith("erased:") and line.get("folded", "").startswith("erased#")
    _require("folded" not in line or is_erased, "folded")


def _check_correction(line: JsonObject) -> None:
    act = line["act"]
    _require(act in _ACTS, "the act")
    needs_a_time = act in ("close", "retire")
    has_a_time = "at" in line
    _require(has_a_time == needs_a_time, "the time of a correction")
    # A correction covers the records from "target" to "through", in one write. Only a void or erasure covers several.
    target_write, first = originals.split(line["target"])
    through_write, last = originals.split(line["through"])
    _require(target_write == through_write and first <= last, "through")
    _require(first == last or act in ("void", "erase"), "through")
    if "field" not in line:
        return
    # An attribute is named by its place in the record: "attr:3" is the attribute at place 3, and "label:3" is its name.
    name, _, place = line["field"].partition(":")
    names_an_attribute = name in ("attr", "label") and _is_attribute_place(place)
    is_erasable = line["field"] in _ERASABLE_FIELDS or names_an_attribute
    if act == "erase":
        _require(is_erasable, "the field")
    else:  # The only other use of "field" is to mark a record as kept in spite of a conflict.
        _require(line["field"] == merges.KEPT_IN_CONFLICT, "the field")


def _is_attribute_place(text: str) -> bool:
    return text.isascii() and text.isdigit() and int(text) < _MOST_ITEMS


def _check_reading(line: JsonObject) -> None:
    """Check a fact or an observation."""
    predicate = line["predicate"]
    if predicate in _INTERNAL_PREDICATES:
        _require(line["record"] == "fact" and line["kind"] == "text", predicate)
    else:
        _require(is_name(predicate), "the predicate")
    _require(line["kind"] in values.KINDS, "the kind of a value")
    if "value" in line:
        _check_value(line)
        if predicate == "_spec":
            jsonio.check_nesting(line["value"])
            _require(isinstance(json.loads(line["value"]), dict), "a definition")


def _check_attributes(line: JsonObject) -> None:
    names_and_items = set()
    for attribute in line.get("attributes", ()):
        _require(attribute.keys() <= set(fields.ATTRIBUTE_FIELDS), "the unknown field of an attribute")
        _require(is_name(attribute["predicate"]), "the name of an attribute")
        for name in ("item", "place"):
            _require(type(attribute[name]) is int and 0 <= attribute[name] < _MOST_ITEMS, name)
        _check_value(attribute)
        name = fold(attribute["predicate"])
        if fold(line.get("type", "")) in ENTRY_TYPES and name in ENTRY_ATTRIBUTES:
            built_in_kind = values.KINDS[ENTRY_ATTRIBUTES[name]]  # An attribute such as `due` has a fixed kind.
            _require(attribute["kind"] == built_in_kind, name)
        names_and_items.add((name, attribute["item"]))
    _require(len(names_and_items) == len(line.get("attributes", ())), "the repeated attribute")


def _check_value(holder: JsonObject) -> None:
    """Check that the value of a fact, observation or attribute is of the kind that it claims."""
    kind = holder["kind"]
    value: Json = holder["value"]
    spelling = holder.get("spelling")
    _require(kind in values.KINDS and (spelling is None or isinstance(spelling, str)), "a value")
    if kind == "number":
        _require(type(value) in (int, float), "a number")
        # The value must be exactly what this program would store for the number as it was written.
        written = repr(value) if spelling is None else spelling
        _require(isinstance(jsonio.loads(written), values.Number), "a number")
        stored = values.number_value(written).stored
        _require(stored == value and type(stored) is type(value), "a number")
    elif kind == "boolean":
        _require(type(value) is int and value in (0, 1), "a boolean")
    elif kind == "date":
        _require(date.fromisoformat(value).isoformat() == value, "a date")
    elif kind == "instant":
        _check_time(value)
    else:
        _require(isinstance(value, str), "a text")


def check_definitions(write: Original, key_of: dict[str, str]) -> None:
    """Refuse a write with a malformed definition. `key_of` maps the id of each definition's entity to its key."""
    for line in write.lines.values():
        if line.get("predicate") == "_spec" and "value" in line:
            check_definition(key_of[line["subject"]], json.loads(line["value"]))


def clean(write: Original, cleaner: Cleaner) -> None:
    """Mask the secrets in a write, and refuse text that is over the limit."""
    write.about = {name: cleaner.optional(text) for name, text in write.about.items()}
    for line in write.lines.values():
        if "key" in line:
            line["key"] = cleaner.key(line["key"])
        for holder in (line, *line.get("attributes", ())):
            if holder.get("kind") == "text" and "value" in holder:
                predicate = holder["predicate"]
                holder["value"] = clean_text_value(cleaner, predicate, holder["value"], holder.get("spelling"))
            for name in _TEXT_FIELDS:
                if name in holder:
                    holder[name] = cleaner.text(holder[name])
