"""Reads each given value as the kind of value that its predicate holds, such as a number. This is a write's type stage.

A predicate's kind comes from its definition, or else from its first value.
"""

from __future__ import annotations

from project_memory.model import values
from project_memory.model.errors import Refused, Unknown, suggest
from project_memory.model.text import clip, fold
from project_memory.model.values import Untyped, Value
from project_memory.model.vocabulary import DUE, FIRST_ENTRY, LAST_ENTRY
from project_memory.store.definitions import definitions
from project_memory.store.shapes import NO_LINK
from project_memory.writing.batch import Batch
from project_memory.writing.redaction import names_a_secret
from project_memory.writing.resolver import Resolver

_KIND_PHRASES = {
    values.TEXT: "text",
    values.NUMBER: "a number",
    values.BOOLEAN: "a boolean",
    values.DATE: "a date",
    values.INSTANT: "an instant",
    values.REF: "a ref",
}
_MOST_CACHED_VALUES = 2000
_LONGEST_GUESSED_REF = 200  # A longer first value is taken as text, without checking whether it is a key.


class Slot:
    """A predicate on one type, such as `service.port`.

    A slot can also be an attribute of the type's links. In `order.item.quantity`, the type is `order`, and `via` is the
    link's predicate, `item`. For any other slot, `via` is NO_LINK, which is 0.
    """

    def __init__(self, batch: Batch, resolver: Resolver, type: int, name: str, via: int) -> None:
        self.batch = batch
        self.resolver = resolver
        self.predicate = resolver.term(name, "predicate")
        terms = batch.snapshot.terms
        shapes = batch.snapshot.shapes
        self.name = ".".join(terms[term] for term in (type, via, self.predicate) if term != NO_LINK)
        is_new_on_type = not via and not shapes.of(type, self.predicate)
        if is_new_on_type and fold(self.name) in definitions(batch.snapshot, "state"):
            raise Refused(f"{self.name} is a derived state, so it cannot be set", "use another name")
        spec = shapes.spec(type, self.predicate, via)
        self.kind = shapes.kind(type, self.predicate, via, only_if_used=True)  # None until its first value.
        self.many = bool(spec.get("many"))  # Whether the predicate holds several values at once.
        self.allowed: list[str] = spec.get("allowed", [])  # If empty, any value of the right kind is allowed.
        is_on_an_entry = FIRST_ENTRY <= type <= LAST_ENTRY and not via
        self.is_deadline = is_on_an_entry and self.predicate == DUE
        self.is_secret = names_a_secret(name)
        self._cached: dict[tuple[object, object], Value] = {}

    def value(self, given: object) -> Value:
        """Return the value to store. Refuse one of another kind, or one that is not allowed."""
        cache_key = (type(given), given)  # Values can be equal yet be read differently, as "1" and Number("1") are.
        value = self._cached.get(cache_key)
        if value is None:
            value = self.typed(given)
            if self.allowed:
                self._check_allowed(value)
            # A ref is not cached, since the node that a name stands for can change during the write.
            if len(self._cached) < _MOST_CACHED_VALUES and value.kind != values.REF:
                self._cached[cache_key] = value
        return value

    def typed(self, given: object) -> Value:
        """Return a value of this slot's kind, whether or not it is among those allowed."""
        # A fast path for bulk loads.
        if type(given) is values.Number and self.kind == values.NUMBER and not self.is_secret:
            return values.number_value(given)
        batch = self.batch
        cleaned = self._cleaned(given)
        if self.kind is None:
            self.kind = self._kind_of_first(cleaned)
        if self.is_deadline and isinstance(cleaned, str):  # A deadline of "friday" lasts to the end of that day.
            last_instant = batch.span(cleaned, ahead=True).last
            return Value(values.INSTANT, last_instant, spelling=str(cleaned))
        if self.kind != values.REF:
            value = values.to_value(cleaned, self.kind, batch.zone, batch.now)
            if value is not None:
                return value
        elif type(given) in (str, Untyped):  # Not `isinstance`, since a Number is a str too, and is never a ref.
            return self._ref(str(given))  # Not `cleaned`, since the resolver cleans a key in its own way.
        raise self._wrong_kind(cleaned, self.kind)

    def _ref(self, ref: str) -> Value:
        try:
            node = self.resolver.node(ref)
        except Unknown as error:
            raise Unknown(f"{self.name} is a ref, and {error.message}", error.hint) from None
        return Value(values.REF, node.root, spelling=None)

    def _wrong_kind(self, given: object, kind: int) -> Refused:
        shown = repr(clip(str(given), 60))
        if type(given) is str:  # A JSON string, and not a Number or the Untyped text of a command line.
            shown = f"the string {shown}"
        if kind == values.TEXT:
            hint = "put it in double quotes"
        else:
            suggested_kind = "instant" if values.guess_kind(given, self.batch.zone) == values.INSTANT else "text"
            hint = f"correct the value, or retype it with: define predicate {self.name} --type {suggested_kind}"
        return Refused(f"{self.name} is {_KIND_PHRASES[kind]}, and {shown} is not", hint)

    def _cleaned(self, given: object) -> object:
        """Return the value with its secrets masked.

        Unchanged text keeps its class: str, Number or Untyped. A Number is masked only if the predicate's name says
        that it holds a secret.
        """
        if not isinstance(given, str):
            return given
        cleaner = self.batch.cleaner
        text = given if isinstance(given, values.Number) else cleaner.text(given)
        if self.is_secret:
            text = cleaner.secret_value(self.batch.snapshot.terms[self.predicate], text)
        return given if text == given else Untyped(text)

    def _kind_of_first(self, given: object) -> int:
        """Guess the kind from the first value. Text that is a node's key is a ref."""
        kind = values.guess_kind(given, self.batch.zone)
        if kind != values.TEXT or not isinstance(given, str) or len(given) > _LONGEST_GUESSED_REF:
            return kind
        # In an import, a later line of the file may declare the key. Looking ahead for that takes a pass over the whole
        # file, so it is done only for text like `service:api`, and not for "Note: see below" or "https://example.org".
        prefix, _, rest = given.partition(":")
        looks_like_a_key = prefix.replace("-", "_").isidentifier() and rest != "" and not rest.startswith((" ", "/"))
        return values.REF if self.resolver.keyed(given, look_ahead=looks_like_a_key) else kind

    def _check_allowed(self, value: Value) -> None:
        if not any(self.typed(Untyped(choice)).stored == value.stored for choice in self.allowed):
            text = str(self.batch.read().json_value(value))
            raise Refused(f"{clip(text, 60)!r} is not an allowed value of {self.name}", suggest(text, self.allowed))


class Slots:
    """The slots that one write has used."""

    def __init__(self, batch: Batch, resolver: Resolver) -> None:
        self.batch = batch
        self.resolver = resolver
        self._slots: dict[tuple[int, str, int], Slot] = {}  # By type, predicate's name and `via`.

    def get(self, type: int, name: str, via: int = NO_LINK) -> Slot:
        """Return the slot of the predicate `name` on a type. Names that differ only in case share a slot."""
        slot = self._slots.get((type, name, via))
        if slot is None:
            stored_name = self.batch.snapshot.terms[self.resolver.term(name, "predicate")]
            slot = self._slots.get((type, stored_name, via))
            if slot is None:
                slot = Slot(self.batch, self.resolver, type, stored_name, via)
            self._slots[type, name, via] = slot
            self._slots[type, stored_name, via] = slot
        return slot

    def reload(self) -> None:
        """Make the slots anew, after a definition has changed.

        If neither a definition nor a stored value gives a new slot its kind, it keeps the old slot's kind.
        """
        self.batch.read().forget_shapes()
        for (type, name, via), old in self._slots.items():
            new = Slot(self.batch, self.resolver, type, name, via)
            if new.kind is None:
                new.kind = old.kind
            self._slots[type, name, via] = new
