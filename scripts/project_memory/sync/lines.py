"""Converts between database rows and lines. A line is one record as a JSON object, as fields.py describes."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from project_memory.model import values
from project_memory.model.records import ATTRIBUTE_COLUMNS, RECORD_CLASSES
from project_memory.model.text import fold
from project_memory.model.vocabulary import EVIDENCE
from project_memory.store.reader import Terms
from project_memory.sync import fields

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3

    from project_memory.model.jsonio import Json, JsonObject
    from project_memory.writing.appender import Appender

    Converters = dict[str, Callable[[Json], Json]]

# A noun is the sort of a record, such as "fact". A line has it in the field "record".
CLASS_BY_NOUN = {cls.NOUN: cls for cls in RECORD_CLASSES}
FIELDS_BY_NOUN = {cls.NOUN: fields.record_fields(cls) for cls in RECORD_CLASSES}
# Selects the attributes of a range of records. The index on `attributes` starts with the predicate, so SQLite cannot
# search it by owner alone. The join with `terms` supplies every possible predicate, and so lets SQLite use the index.
_ATTRIBUTES_SQL = f"""
    SELECT attribute.owner, {", ".join(f"attribute.{name}" for name in fields.ATTRIBUTE_FIELDS)}
    FROM terms term CROSS JOIN attributes attribute ON attribute.predicate = term.id AND attribute.owner BETWEEN ? AND ?
    ORDER BY attribute.owner, attribute.place, attribute.item
"""


class LineReader:
    """Reads records as lines, just as they are stored."""

    def __init__(self, db: sqlite3.Connection, permanent_id: Callable[[int], str]) -> None:
        self.db = db
        self._permanent_id = permanent_id
        term_names = Terms(db).names
        self._converters: Converters = {
            **dict.fromkeys(fields.ID_FIELDS, permanent_id),
            **dict.fromkeys(fields.TERM_FIELDS, lambda term: term_names[term]),
            **dict.fromkeys(fields.TIME_FIELDS, fields.time_text),
            "evidence": lambda code: EVIDENCE[code],
            "kind": lambda code: values.KINDS[code],
            "is_entity": bool,
        }

    def lines(self, first: int, last: int) -> dict[int, JsonObject]:
        """Return {id: line} for the records with the ids `first` to `last`, in no particular order."""
        lines = {}
        for noun, cls in CLASS_BY_NOUN.items():
            names = FIELDS_BY_NOUN[noun]
            sql = f"SELECT {cls.columns('r')} FROM {cls.TABLE} r WHERE r.id BETWEEN ? AND ?"
            for id, *cells in self.db.execute(sql, (first, last)).fetchall():
                lines[id] = {"id": self._permanent_id(id), "record": noun, **self._converted(names, cells)}
        for owner, *cells in self.db.execute(_ATTRIBUTES_SQL, (first, last)).fetchall():
            lines[owner].setdefault("attributes", []).append(self._converted(fields.ATTRIBUTE_FIELDS, cells))
        return lines

    def _converted(self, names: Sequence[str], cells: Sequence[Json]) -> JsonObject:
        """Convert a row's cells into the fields of a line. Nulls are left out."""
        converters = self._converters
        line = {}
        for name, cell in zip(names, cells):
            if cell is not None:
                line[name] = converters[name](cell) if name in converters else cell
        if "value" in line:
            if line["kind"] == "ref":
                line["value"] = self._permanent_id(line["value"])
            elif line["kind"] == "instant":
                line["value"] = fields.time_text(line["value"])
        # "folded" is the key without case. It is left out if `RowWriter` can work it out from the key.
        if "folded" in line and line["folded"] == fold(line["key"]):
            del line["folded"]
        return line


class RowWriter:
    """Appends lines to the database as rows, through the appender `out`.

    `local_id` turns a permanent id into the record's id in this copy. `term` turns a name into its term's id.
    `cleaners` has a function for each field whose text needs cleaning. `text_value(predicate, value, spelling)` cleans
    a value of the kind text.
    """

    def __init__(
        self,
        out: Appender,
        *,
        local_id: Callable[[str], int],
        term: Callable[[str], int],
        cleaners: Converters | None = None,
        text_value: Callable[[str, str, str | None], str] | None = None,
    ) -> None:
        self.out = out
        self._local_id = local_id
        self._text_value = text_value
        self._converters: Converters = {
            **dict.fromkeys(fields.ID_FIELDS, local_id),
            **dict.fromkeys(fields.TERM_FIELDS, term),
            **dict.fromkeys(fields.TIME_FIELDS, fields.read_time),
            **dict.fromkeys(("item", "place", "is_entity"), int),
            "evidence": EVIDENCE.index,
            "kind": values.KINDS.index,
            **(cleaners or {}),
        }

    def add(self, id: int, line: JsonObject) -> None:
        """Append a line as the row `id`.

        The line must have no field "id". It is changed in place: its "record" and "attributes" are removed.
        """
        out = self.out
        # The caller chose the id, and not `out.next_id()`, so the appender must be told that it has been given out.
        out.last_id = id
        noun = line.pop("record")
        attributes = line.pop("attributes", ())
        names = FIELDS_BY_NOUN[noun]
        cells = self._cells(line, names)
        out.rows[CLASS_BY_NOUN[noun]].append((id, *[cells.get(name) for name in names]))
        for attribute in attributes:
            cells = self._cells(attribute, fields.ATTRIBUTE_FIELDS)
            cells["owner"] = id
            out.attributes.append(tuple([cells.get(name) for name in ATTRIBUTE_COLUMNS]))
        out.flush_if_full()

    def _cells(self, line: JsonObject, names: Sequence[str]) -> JsonObject:
        """Convert a line's fields into the cells that this copy stores. Refuse a field that is not in `names`."""
        if unknown := line.keys() - names:
            raise ValueError(f"unknown field {min(unknown)}")
        converters = self._converters
        cells = {name: converters[name](field) if name in converters else field for name, field in line.items()}
        if "value" in line:
            cells["value"] = self._stored_value(line)
        if "key" in cells and fold(cells["key"]) != cells["key"]:
            cells["folded"] = fold(cells["key"])
        return cells

    def _stored_value(self, line: JsonObject) -> Json:
        kind = line["kind"]
        value = line["value"]
        json_types = (int, float) if kind in ("number", "boolean") else (str,)
        if not isinstance(value, json_types):
            raise TypeError(f"the value is not a {kind}")
        if kind == "ref":
            return self._local_id(line["value"])
        if kind == "instant":
            return fields.read_time(line["value"])
        if kind == "text" and self._text_value:
            return self._text_value(line["predicate"], line["value"], line.get("spelling"))
        return value
