"""The export's format, shared by the code that writes it and the code that reads it.

An export is JSON Lines: a header, each write followed by its records, and a closing count. A record's line has the
columns of its table under their own names. Row numbers are replaced by permanent ids and terms by their names, so the
same memory gives the same bytes wherever it is.
"""

from __future__ import annotations

from datetime import datetime, timedelta

from project_memory.model.records import ATTRIBUTE_COLUMNS, Record
from project_memory.model.times import BEGINNING

FORMAT = "project-memory"
VERSION = 1
# The version of an export from a memory that has merged other copies' writes. Its closing line has notes on the merges.
MERGED_VERSION = 2
# A file may leave out some of a write's records, such as the private ones. A team's file then states the size of the
# whole write, and an export states how many records are absent. Neither number may be higher than this.
MOST_RECORDS_IN_A_PART = 10_000_000

# The fields of a line, by what they hold: a record's id, the name of a type or predicate, or a time.
ID_FIELDS = ("amends", "subject", "event", "target", "through", "amendment", "actor")
TERM_FIELDS = ("type", "predicate")
TIME_FIELDS = ("at", "until")
# An attribute is written inside its owner's line, so it needs no field `owner`.
ATTRIBUTE_FIELDS = tuple(name for name in ATTRIBUTE_COLUMNS if name != "owner")

_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)


def record_fields(cls: type[Record]) -> list[str]:
    """Return the columns of a table of records, apart from `id`."""
    return [name for name in cls.names() if name != "id"]


def time_text(instant: int) -> str:
    if instant == BEGINNING:  # BEGINNING is the start of a record whose real start is unknown.
        return "unknown"
    return (_EPOCH + instant * _MICROSECOND).isoformat() + "Z"


def read_time(text: str) -> int:
    if text == "unknown":
        return BEGINNING
    return (datetime.fromisoformat(text.removesuffix("Z")) - _EPOCH) // _MICROSECOND
