"""Adds to a `Selection` the records and fields that a request to erase names.

A selected field is the name of a column, or one of these:

    attr:N    The record's attribute at position N.
    label     The name of the record's type or predicate.
    label:N   The name of the record's attribute at position N.

In the table `nodes`, `amends` is the id of an event's first version. It is NULL in that first version itself.
"""

from __future__ import annotations

from dataclasses import dataclass

from project_memory.maintenance.parts import add_parts
from project_memory.maintenance.selection import PARTS_OF_A_NODE, Selection
from project_memory.model import values
from project_memory.model.errors import Invalid, Refused, Unknown, suggest
from project_memory.model.records import RECORD_CLASSES, WRITE_FIELDS, Node, Record
from project_memory.model.text import fold, words
from project_memory.model.times import NEVER
from project_memory.model.vocabulary import ALIAS, ENTITY_TEXT, NAME, PROJECT_KEY
from project_memory.store import refs
from project_memory.store.reader import id_list
from project_memory.store.snapshot import Snapshot
from project_memory.writing.appender import LAST_BUILT_IN_TERM
from project_memory.writing.erasure import ERASED_KEY_PREFIX, is_generated

_ORIGIN_FIELDS = ("why", "quote", "source")
_ENTITY_FIELDS = {"name": NAME, "text": ENTITY_TEXT, "alias": ALIAS}  # Stored as facts of these predicates.
# For each table, the column that holds the record's type or predicate.
_TERM_COLUMNS = {"nodes": "type", "facts": "predicate", "links": "predicate", "observations": "predicate"}
_SHORTEST_MATCH = 3
# A slug is a text as a key spells it, such as "use-postgres". A very short slug would match unrelated keys.
_SHORTEST_SLUG = 6
_NO_PREDICATE = 0  # No term has this id.


@dataclass(frozen=True)
class Request:
    """What to erase. Exactly one of `ref`, `matching`, `type` and `everything` is given.

    `field` narrows `ref` to one field of the record, and `until` narrows `type` to the records up to that time.
    """

    ref: str | None = None
    field: str | None = None
    matching: str | None = None
    type: str | None = None
    until: int = NEVER
    everything: bool = False


def choose(selection: Selection, request: Request) -> None:
    """Select the records that the request names, and also any record that exists only as a part of one of them."""
    if request.ref:
        _choose_record(selection, refs.resolve(selection.snapshot, request.ref), request.field)
    elif request.matching:
        _choose_matching(selection, request.matching)
    elif request.everything:
        _choose_everything(selection)
    else:
        assert request.type is not None
        _choose_type(selection, request.type, request.until)
    if not request.everything:
        add_parts(selection)


def _choose_type(selection: Selection, type_name: str, until: int) -> None:
    """Choose all the observations, or all the nodes of a type, whose time is not after `until`."""
    if fold(type_name) == "observation":
        selection.add("SELECT id FROM observations WHERE at <= ?", until)
        return
    latest_version = selection.snapshot.latest_version_id("root.id")  # SQL for the id of the node's latest version.
    selection.add(
        f"""SELECT id FROM nodes root
            WHERE type = ? AND amends IS NULL AND (SELECT at FROM nodes WHERE id = {latest_version}) <= ?""",
        selection.snapshot.shapes.find_type(type_name),
        until,
    )


def _choose_record(selection: Selection, record: Record, field: str | None) -> None:
    if isinstance(record, Node):
        if field:
            _choose_field(selection, record, field)
        elif record.root in selection.protected:  # The project and its owners are protected.
            raise Refused(f"the memory needs {record.key}", "erase its name or a fact with --field, or use --all")
        else:
            selection.add_ids([record.root])
    elif field is None or field == "value":
        selection.add_ids([record.id])
    elif field in _ORIGIN_FIELDS:
        selection.add_ids([record.id], field)
    else:
        raise Unknown(f"a {record.NOUN} has no field {field!r}", suggest(field, ("value", *_ORIGIN_FIELDS)))


def _choose_field(selection: Selection, node: Node, field: str) -> None:
    """Choose a field in every version of a node. It may be a column of the node, a predicate, or both."""
    snapshot = selection.snapshot
    versions_sql = f"SELECT id FROM nodes WHERE id = {node.root} OR amends = {node.root}"
    has_values = _choose_values(selection, node, _predicate_named(snapshot, node, field), versions_sql)
    is_column = field in (*_ORIGIN_FIELDS, "key") or (field == "text" and not node.is_entity)
    if is_column:
        selection.add(versions_sql, field=field)
    elif not has_values and field not in _ENTITY_FIELDS:
        field_names = ["text", "key", *_ORIGIN_FIELDS, *snapshot.attrs(node), *snapshot.facts(node)]
        raise Unknown(f"{node.key} has no field {field!r}", suggest(field, field_names))

    # The node's facts and links may have been recorded with the same reason, quote or source.
    if field in _ORIGIN_FIELDS:
        has_same_words = f"{field} IN (SELECT {field} FROM nodes WHERE id IN ({versions_sql}))"
        for table, node_column in PARTS_OF_A_NODE.items():
            selection.add(
                f"SELECT id FROM {table} WHERE {node_column} = ? AND {has_same_words}", node.root, field=field
            )
        # An amendment may have made corrections too, as when it replaced a link.
        selection.add(
            f"SELECT id FROM corrections WHERE amendment IN ({versions_sql}) AND {field} IS NOT NULL", field=field
        )
    if field == "text":  # A key that was generated from the text repeats its words, so the key must go too.
        first_version = snapshot.exact_node(node.root)
        if is_generated(first_version.key, snapshot.terms[node.type], first_version.text):
            selection.add(versions_sql, field="key")


def _predicate_named(snapshot: Snapshot, node: Node, field: str) -> int:
    """Return the predicate that a field's name stands for, or _NO_PREDICATE."""
    if node.is_entity and field in _ENTITY_FIELDS:
        return _ENTITY_FIELDS[field]
    if field.startswith("_"):  # An internal predicate, such as `_spec`, cannot be named.
        return _NO_PREDICATE
    return snapshot.terms.find(field)


def _choose_values(selection: Selection, node: Node, predicate: int, versions_sql: str) -> bool:
    """Choose a node's facts, observations, links and attributes of one predicate. Return True if there were any."""
    changes_before = selection.db.total_changes  # The selection is a table, so SQLite counts what is added to it.
    for table, node_column in PARTS_OF_A_NODE.items():
        selection.add(f"SELECT id FROM {table} WHERE {node_column} = ? AND predicate = ?", node.root, predicate)
    attributes = selection.db.execute(
        f"SELECT owner, place FROM attributes WHERE predicate = ? AND owner IN ({versions_sql})", (predicate,)
    ).fetchall()
    for version, place in attributes:
        selection.add_ids([version], field=f"attr:{place}")
    return selection.db.total_changes > changes_before


def _choose_matching(selection: Selection, text: str) -> None:
    """Choose whatever contains the text.

    A record is erased whole if its key, text or a value contains it. If only its reason, quote or source does, just
    that field is.
    """
    needle = _comparable(text)
    if len(needle) < _SHORTEST_MATCH:
        raise Invalid("--matching needs at least three characters", "name the record instead")
    slug = "-".join(words(text))  # The text as a generated key would spell it.

    def holds(stored: object) -> bool:
        return stored is not None and needle in _comparable(str(stored))

    def holds_slug(key: str) -> bool:
        return len(slug) >= _SHORTEST_SLUG and slug in fold(key)

    selection.db.create_function("holds", 1, holds)  # Each takes one argument.
    selection.db.create_function("holds_slug", 1, holds_slug)
    # Refs and instants are stored as numbers that nobody wrote, so they are not searched.
    in_value = f"kind NOT IN ({values.REF}, {values.INSTANT}) AND holds(value)"
    # `spelling` is the value as it was written. Here and below, IS NOT NULL saves a call into Python for most rows.
    in_value_or_spelling = f"({in_value}) OR (spelling IS NOT NULL AND holds(spelling))"
    in_key = f"(holds(key) OR holds_slug(key)) AND key NOT GLOB '{ERASED_KEY_PREFIX}*' AND key != '{PROJECT_KEY}'"

    # Erasing a node whole leaves a digest of its key, so a key that matches is also selected as a field.
    selection.add(f"SELECT id FROM nodes WHERE {in_key}", field="key")
    # A match in any version selects the first version, coalesce(amends, id), and so the whole event.
    selection.add(f"SELECT coalesce(amends, id) FROM nodes WHERE {in_key}")
    selection.add("SELECT coalesce(amends, id) FROM nodes WHERE text IS NOT NULL AND holds(text)")
    # An attribute's `owner` is a version of an event, or a link.
    selection.add(
        f"""SELECT coalesce((SELECT amends FROM nodes WHERE id = owner), owner) FROM attributes
            WHERE {in_value_or_spelling}"""
    )
    selection.add(f"SELECT id FROM facts WHERE {in_value_or_spelling}")
    selection.add(f"SELECT id FROM observations WHERE {in_value_or_spelling}")
    for cls in RECORD_CLASSES:
        for field in _ORIGIN_FIELDS:
            selection.add(f"SELECT id FROM {cls.TABLE} WHERE {field} IS NOT NULL AND holds({field})", field=field)
    for field in WRITE_FIELDS:
        selection.add(f"SELECT id FROM writes WHERE holds({field})", field=field)
    for term, name in _user_defined_terms(selection).items():
        if holds(name):
            _choose_label(selection, term)


def _comparable(text: str) -> str:
    return fold(" ".join(text.split()))


def _choose_everything(selection: Selection) -> None:
    """Choose all the content. The project and its owners stay, but lose their reasons, quotes and sources."""
    for cls in RECORD_CLASSES:
        selection.add(f"SELECT id FROM {cls.TABLE}")  # With no `field`, `add` skips the protected records.
    # Erasing a node whole leaves a digest of its key. Selecting the key as a field removes that digest too.
    selection.add(f"SELECT id FROM nodes WHERE id NOT IN ({id_list(selection.protected)})", field="key")
    for field in _ORIGIN_FIELDS:
        selection.add_ids(selection.protected, field)
    for field in WRITE_FIELDS:
        selection.add(f"SELECT id FROM writes WHERE {field} IS NOT NULL", field=field)
    for term in _user_defined_terms(selection):
        _choose_label(selection, term)


def _user_defined_terms(selection: Selection) -> dict[int, str]:
    """The names of the types and predicates that are not built in, by id."""
    return dict(selection.db.execute("SELECT id, name FROM terms WHERE id > ?", (LAST_BUILT_IN_TERM,)))


def _choose_label(selection: Selection, term: int) -> None:
    """Choose the name of a type or predicate.

    A tombstone can point only at a record. So this selects the field "label" of the first record that uses the name, or
    "label:N" if only attributes use it.
    """
    first_uses = []
    for table, column in _TERM_COLUMNS.items():
        if first_use := selection.snapshot.scalar(f"SELECT min(id) FROM {table} WHERE {column} = ?", term):
            first_uses.append(first_use)
    if first_uses:
        selection.add_ids([min(first_uses)], field="label")
        return
    attribute = selection.db.execute(
        "SELECT owner, place FROM attributes WHERE predicate = ? LIMIT 1", (term,)
    ).fetchone()
    if attribute:
        owner, place = attribute
        selection.add_ids([owner], field=f"label:{place}")
