"""Drafts: records that have been asked for, but not yet checked or stored.

Flags, JSON lines, table rows and MCP calls all become a `Draft`. Its form, such as "fact" or "close", says which sort
of record it asks for, and is kept in the field `record`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from project_memory.model.errors import Invalid, suggest
from project_memory.model.times import Zone
from project_memory.model.values import Number
from project_memory.model.vocabulary import ENTRY_TYPES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json

_ORIGIN_FIELDS = "by why quote source"
_EVENT_FIELDS = (
    "text at attrs links facts session about supersedes resolves for due keywords pin skill command path cite guard"
)


class _Form:
    """The fields that one form of draft needs, and all that it may have. Each argument is a space-separated list."""

    def __init__(self, *, needs: str, may_have: str = "") -> None:
        self.needed = needs.split()
        self.allowed = frozenset(f"record {needs} {may_have} {_ORIGIN_FIELDS}".split())


_FORMS = {
    "entity": _Form(needs="key", may_have="name type text alias facts at"),
    "fact": _Form(needs="subject predicate value", may_have="at until"),
    "event": _Form(needs="type", may_have=f"key {_EVENT_FIELDS}"),
    "link": _Form(needs="event predicate to", may_have="attrs"),
    "observation": _Form(needs="subject predicate value", may_have="at"),
    "close": _Form(needs="ref", may_have="predicate value at"),
    "retire": _Form(needs="ref", may_have="at"),
    "rename": _Form(needs="ref name", may_have="at"),
    "retract": _Form(needs="ref why", may_have="predicate value"),
    "void": _Form(needs="why", may_have="ref write"),
    "amend": _Form(needs="ref", may_have=f"unpin unguard {_EVENT_FIELDS}"),
    "confirm": _Form(needs="ref"),
    # Each type of entry, such as "decision" or "note", is a form of its own.
    **dict.fromkeys(ENTRY_TYPES, _Form(needs="text", may_have=f"key {_EVENT_FIELDS}")),
}
# Maps a synonym to the field that it stands for. A synonym is used only if the form has no field of that name. For
# example, "subject" is read as "ref" in a "close", but not in a "fact", which has a "subject" of its own.
_SYNONYMS = {"subject": "ref", "key": "ref", "ref": "to", "target": "to", "aliases": "alias", "paths": "path"}
# The commonest fields that hold text. `parse_draft` takes a string in one of them without further checks.
_TEXT_FIELDS = frozenset(("record", "key", "type", "name", "text", "at", "by", "why", "subject", "predicate"))
_LIST_FIELDS = ("about", "supersedes", "resolves", "alias", "path", "cite")
_LINK_FIELDS = frozenset(("predicate", "to", "attrs"))


class Draft:
    """A record that is to be written. The class attributes are its fields, with their defaults.

    The fields are named after the command-line flags, except that `--for` is `waits_on`. Setting a field that is not
    listed here raises TypeError, which catches misspellings.
    """

    record = ""  # The form. It is empty in a draft that only carries `by`, `why`, `at` and the like for other drafts.
    key: str | None = None
    type: str | None = None
    name: str | None = None
    text: str | None = None
    at: str | None = None
    until: str | None = None
    by: str | None = None
    why: str | None = None
    quote: str | None = None
    source: str | None = None
    ref: str | None = None  # The key, id or name of the record to correct.
    write: str | None = None  # The id of a whole write to void.
    subject = ""
    event = ""  # Where a link starts.
    predicate = ""
    to = ""  # What a link points at.
    value: object = None
    facts: Mapping[str, object] = {}
    attrs: Mapping[str, object] = {}
    links: Sequence[LinkDraft] = ()
    alias: Sequence[str] = ()
    about: Sequence[str] = ()
    supersedes: Sequence[str] = ()
    resolves: Sequence[str] = ()
    path: Sequence[str] = ()
    cite: Sequence[str] = ()
    waits_on: str | None = None
    due: str | None = None
    keywords: str | None = None
    skill: str | None = None
    command: str | None = None
    session: str | None = None
    pin = False
    unpin = False
    guard = False
    unguard = False

    from_notes = False  # Whether the draft was imported from a file of notes.

    # Whether the draft is a row of an imported table. A row describes its record completely. If the row has no time,
    # the record holds from an unknown start instead of from now.
    from_table = False
    cleared: Sequence[str] = ()  # The names of the row's empty cells.
    update = False  # Whether to amend a stored event that has the same key but other content, instead of refusing.
    occurrence = 1  # Numbers a table's identical rows as 1, 2 and so on, so that each is stored as a record of its own.

    def __init__(self, record: str, **fields: object) -> None:
        self.__dict__["record"] = record  # Skips the check in `__setattr__`, for speed.
        if fields:
            self.set(**fields)

    def __setattr__(self, name: str, value: object) -> None:
        self.set(**{name: value})

    def set(self, **fields: object) -> None:
        """Set several fields at once."""
        if not _FIELDS.issuperset(fields):
            unknown_names = sorted(fields.keys() - _FIELDS)
            raise TypeError(f"a draft has no field {unknown_names[0]!r}")
        self.__dict__.update(fields)

    def fill_from(self, defaults: Draft) -> None:
        """Fill each field that has not been set on this draft with its value in `defaults`, unless that is empty."""
        for name, value in vars(defaults).items():
            if value:
                self.__dict__.setdefault(name, value)

    def with_same_speaker(self, record: str, **fields: object) -> Draft:
        """Return a new draft of the form `record`, with `fields`, that is attributed to the same speaker as this one.

        Only `by`, `quote` and `source` are copied, and `fields` may override them. A command that writes several
        records uses this to credit them all alike, as in `draft.with_same_speaker("rename", ref=key, name=name)`.
        """
        draft = Draft(record, by=self.by, quote=self.quote, source=self.source)
        draft.set(**fields)
        return draft


# The names of a draft's fields: the public attributes of the class, other than its methods.
_FIELDS = frozenset(name for name, default in vars(Draft).items() if not name.startswith("_") and not callable(default))


def iso_instant(instant: int) -> str | None:
    """Format an instant as ISO text in UTC, which can be a draft's `at` without losing any precision."""
    return Zone("UTC").iso(instant)


class LinkDraft:
    """A link that is given with its event."""

    __slots__ = ("attrs", "predicate", "to")

    def __init__(self, predicate: str, to: str, attrs: Mapping[str, object] | None = None) -> None:
        self.predicate = predicate
        self.to = to
        self.attrs = attrs or {}


def parse_draft(fields: Json) -> Draft:
    """Make a draft from a parsed JSON object, checking each field's name and type. A null counts as left out."""
    if not isinstance(fields, dict):
        raise Invalid("a record is a JSON object", 'write it as {"record": "note", "text": "..."}')
    form = fields.get("record")
    if not isinstance(form, str) or form not in _FORMS:
        problem = "the field 'record' is missing" if form is None else f"unknown record {str(form)[:40]!r}"
        raise Invalid(problem, suggest(str(form or ""), _FORMS))
    allowed = _FORMS[form].allowed
    draft = Draft(form)
    # Fields go straight into the draft's dictionary. Their names are checked below, and a second check in
    # `Draft.__setattr__` would slow a large import.
    draft_fields = vars(draft)
    for name, value in fields.items():
        if name not in allowed:
            meant_name = _SYNONYMS.get(name)
            can_use_synonym = meant_name in allowed and meant_name not in fields
            if not can_use_synonym:
                raise Invalid(f"a {form} has no field {name[:40]!r}", suggest(name, allowed))
            name = meant_name
        if type(value) is str and name in _TEXT_FIELDS:  # `isinstance` would also let in `Number`, a subclass of str.
            draft_fields[name] = value
        elif value is not None:
            attribute = "waits_on" if name == "for" else name
            draft_fields[attribute] = _checked_field(name, value)
    for name in _FORMS[form].needed:
        must_have_text = name != "value"  # A value may be a boolean, or even empty text.
        if name not in draft_fields or (must_have_text and not draft_fields[name].strip()):
            raise Invalid(f"a {form} needs the field {name!r}")
    return draft


def _checked_field(name: str, value: Json) -> object:
    """Check that a field's JSON value has the right type, and return it in the form that `Draft` holds."""
    if name in _LIST_FIELDS:
        items = value if isinstance(value, list) else [value]
        return [_checked_string(name, item) for item in items]
    if name in ("attrs", "facts"):
        return _checked_values(name, value)
    if name == "links":
        if not isinstance(value, list):
            raise Invalid("'links' is a list", 'write [{"predicate": "customer", "to": "customer:7"}]')
        return [_checked_link(link) for link in value]
    if name in ("pin", "unpin", "guard", "unguard"):
        if not isinstance(value, bool):
            raise Invalid(f"{name!r} is true or false")
        return value
    if name == "value":
        return _checked_scalar(name, value)
    if name == "keywords" and isinstance(value, list):
        return " ".join(_checked_string(name, word) for word in value)
    if name == "session" and isinstance(value, Number):  # A session's id may be given without quotes, as in 12.
        return str(value)
    return _checked_string(name, value)


def _checked_string(name: str, value: Json) -> str:
    if not isinstance(value, str) or isinstance(value, Number):  # A JSON number is parsed as `Number`, a kind of str.
        raise Invalid(f"{name!r} is text", "put it in double quotes")
    return value


def _checked_scalar(name: str, value: Json) -> object:
    if value is None or isinstance(value, (dict, list)):
        raise Invalid(f"a value of {name[:40]!r} is text, a number or a boolean")
    return value


def _checked_values(field: str, values: Json) -> dict[str, object]:
    """Check the object under "attrs" or "facts", whose values are scalars or lists of them. Nulls are dropped."""
    if not isinstance(values, dict):
        raise Invalid(f"{field!r} is an object", 'write {"name": "value"}')
    checked: dict[str, object] = {}
    for name, value in values.items():
        if isinstance(value, str):  # Text or a `Number`, which needs no check.
            checked[name] = value
        elif isinstance(value, list):
            checked[name] = [_checked_scalar(name, item) for item in value]
        elif value is not None:
            checked[name] = _checked_scalar(name, value)
    return checked


def _checked_link(link: Json) -> LinkDraft:
    if not isinstance(link, dict) or "predicate" not in link or "to" not in link:
        raise Invalid("a link needs 'predicate' and 'to'", 'write {"predicate": "customer", "to": "customer:7"}')
    if not _LINK_FIELDS.issuperset(link):
        extra = next(name for name in link if name not in _LINK_FIELDS)
        raise Invalid(f"a link has no field {extra[:40]!r}", "its own values go under 'attrs'")
    # `isinstance` would also let in `Number`, a subclass of str.
    if type(link["predicate"]) is not str or type(link["to"]) is not str:
        raise Invalid("a link's 'predicate' and 'to' are text", "put them in double quotes")
    attrs = link.get("attrs")
    if attrs is not None:
        attrs = _checked_values("attrs", attrs)
    return LinkDraft(link["predicate"], link["to"], attrs)
