"""The resolve stage: it turns refs into nodes and names into terms, and knows which keys are taken.

A ref is the text by which a draft refers to a node: a key, a name or an id. A node is "buffered" if this write has
added it, but has not yet inserted its row.
"""

from __future__ import annotations

from collections.abc import Callable

from project_memory.model.drafts import Draft
from project_memory.model.errors import Invalid, Refused, Unknown
from project_memory.model.keys import check_name
from project_memory.model.records import Node
from project_memory.model.text import fold, valid_unicode
from project_memory.model.times import BEGINNING
from project_memory.model.vocabulary import ENTRY_TYPES
from project_memory.store import refs
from project_memory.writing.appender import node_row
from project_memory.writing.batch import Batch
from project_memory.writing.origin import Origin

_MOST_CACHED_NODES = 100_000
# Only this many unknown refs get suggestions, since finding near names is too slow to do for every line of a file.
_MISSES_WITH_SUGGESTIONS = 10
_LAST_COUNTED_SUFFIX = 9  # `free_key` tries the suffixes from -2 to this one in turn.
# Stands in for the origin of a node whose id is reserved before its own line is read. It is never stored.
_NO_ORIGIN_YET = Origin(actor=0, evidence="direct", why=None, quote=None, source=None)


def nothing_declared(key: str) -> Draft | None:
    """The default for `Resolver.declared_later`: outside a file, no later line can declare a key."""
    return None


def type_name(draft: Draft) -> str:
    """Return the name of the type of the node that a draft makes, or "" if it makes none.

    An entity that gives no type takes its key's prefix: `service:api` is a `service`.
    """
    if draft.record in ENTRY_TYPES:
        return draft.record
    if draft.type:  # An entry type is put in lower case: `Decision` gives `decision`.
        return fold(draft.type) if fold(draft.type) in ENTRY_TYPES else draft.type
    if draft.record != "entity":
        return ""
    prefix, colon, _ = (draft.key or "").strip().partition(":")
    if not colon:
        raise Invalid(f"the key {prefix[:60]!r} has no prefix to give its type", f"write TYPE:{prefix[:60]}, or --type")
    return prefix


class Resolver:
    """Looks up and caches the nodes and terms of one write.

    A line of a file may refer to a key that only a later line declares. The resolver then reserves an id for that node,
    and `add_node` uses the id when the later line is reached.
    """

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        # Given a key, this returns the draft of the line that declares it in the file being read, or None.
        self.declared_later: Callable[[str], Draft | None] = nothing_declared
        self.reserved: dict[str, Node] = {}  # The nodes that were referred to before their own line, by folded key.
        self._nodes_by_ref: dict[str, Node] = {}
        self._actors_by_ref: dict[str, Node] = {}
        self._type_ids: dict[tuple[str, bool], int] = {}  # By name, and by whether it is a type of entity.
        self._bases_without_free_suffix: set[str] = set()  # The keys for which `free_key` found -2 to -9 all taken.
        self._unknown_ref_count = 0

    def forget(self) -> None:
        """Empty the caches, since a correction or an amendment may have changed what a ref names."""
        self._nodes_by_ref.clear()
        self._actors_by_ref.clear()
        self._type_ids.clear()

    def term(self, name: str, what: str) -> int:
        """Return the id of a name, and store the name if it is new. `what` is "type" or "predicate", for messages."""
        id = self.batch.snapshot.terms.find(name)
        is_internal = name.startswith("_")  # Such as `_name`. A draft may not use one, and `check_name` refuses it.
        if id and not is_internal:
            return id
        check_name(name, what)
        if self.batch.cleaner.text(name) != name:
            raise Invalid(f"the name of a {what} looks like a secret", "choose another name")
        return self.batch.appender.add_term(name)

    def type(self, name: str, *, is_entity: bool) -> int:
        """Return a type's id. A type is for entities or for events, never both."""
        if (name, is_entity) not in self._type_ids:
            type = self.term(name, "type")
            # `shapes` caches which types are for entities, and this write's records may have changed that.
            self.batch.snapshot.shapes.forget_types()
            is_entity_so_far = self.batch.read().shapes.is_entity(type, only_if_used=True)  # None if it is unused.
            if is_entity_so_far is not None and is_entity_so_far != is_entity:
                actual = "entity" if is_entity_so_far else "event"
                wanted = "entity" if is_entity else "event"
                raise Refused(
                    f"{name} is an {actual} type, so it cannot also be an {wanted} type", "choose another name"
                )
            self._type_ids[name, is_entity] = type
        return self._type_ids[name, is_entity]

    def node_with_key(self, key: str) -> Node | None:
        """Return the stored or buffered node that has this key, or None. The key must come from `Cleaner.key`."""
        batch = self.batch
        buffered = batch.appender.buffered_nodes.get(fold(key))
        if buffered:
            return buffered
        if not batch.snapshot.was_key_used(key):  # Most keys are new, and this is much cheaper than the look-up below.
            return None
        return batch.snapshot.node_with_key(key)

    def keyed(self, key: str, *, look_ahead: bool = True) -> Node | None:
        """Return the stored, buffered or reserved node that has this key, or None.

        With `look_ahead`, if a later line of the file declares the key, reserve a node for it and return that.
        """
        try:
            key = self.batch.cleaner.key(key)
        except Invalid:  # The text is not a valid key, so no node can have it as its key.
            return None
        node = self.node_with_key(key) or self.reserved.get(fold(key))
        if node is None and look_ahead:
            declaration = self.declared_later(key)
            if declaration:
                return self.reserve(declaration)
        return node

    def node(self, ref: str) -> Node:
        """Return the node that a key, a name or an id refers to, or raise."""
        node = self._nodes_by_ref.get(ref)
        if node is None:
            if len(self._nodes_by_ref) > _MOST_CACHED_NODES:
                self._nodes_by_ref.clear()
            node = self.keyed(ref) or self._by_name_or_id(valid_unicode(ref))
            if fold(node.key) == fold(ref):  # Only keys are cached, since a second node may come to share a name.
                self._nodes_by_ref[ref] = node
        return node

    def _by_name_or_id(self, ref: str) -> Node:
        snapshot = self.batch.read()
        if record := refs.find(snapshot, ref):
            return refs.as_live_node(snapshot, record, ref)
        self._unknown_ref_count += 1
        if self._unknown_ref_count > _MISSES_WITH_SUGGESTIONS:
            raise Unknown(f"nothing is called {ref[:80]!r}")
        return refs.resolve_node(snapshot, ref)  # The ref is unknown, so this raises an error that suggests near names.

    def actor(self, ref: str) -> Node:
        """Return the entity that a ref names. An unknown key like `system:ci` is created, unless it is a person's."""
        if ref not in self._actors_by_ref:
            type, _, name = ref.strip().partition(":")
            if name and fold(type) != "person" and not self.keyed(ref, look_ahead=False):
                self._create_actor(ref, type)
            actor = self.node(ref)
            if not actor.is_entity:
                raise Refused(f"{actor.key} is an event, so it cannot be an actor")
            self._actors_by_ref[ref] = actor
        return self._actors_by_ref[ref]

    def _create_actor(self, ref: str, type: str) -> None:
        batch = self.batch
        key = batch.cleaner.key(ref)
        type_id = self.type(type, is_entity=True)
        own_id = batch.appender.last_id + 1  # The id that the new entity will get. It is the actor of its own record.
        origin = Origin(actor=own_id, evidence=batch.caller.evidence(quote=None), why=None, quote=None, source=None)
        self.add_node(key, type_id, is_entity=True, at=BEGINNING, origin=origin)

    def reserve(self, draft: Draft) -> Node:
        """Give an id to the node that a draft will make, so that other records can point at it first."""
        batch = self.batch
        key = batch.cleaner.key(draft.key or "")
        is_entity = draft.record == "entity"
        type = self.type(type_name(draft), is_entity=is_entity)
        row = node_row(
            id=batch.appender.next_id(),
            is_entity=is_entity,
            type=type,
            key=key,
            text=None,
            at=batch.at(draft),
            amends=None,
            origin=_NO_ORIGIN_YET,
        )
        node = self.reserved[fold(key)] = Node(row)
        return node

    def add_node(
        self,
        key: str,
        type: int,
        *,
        is_entity: bool,
        at: int,
        origin: Origin,
        text: str | None = None,
        amends: int | None = None,
    ) -> Node:
        """Append a node, under the id that was reserved for its key if there is one."""
        appender = self.batch.appender
        # Usually nothing is reserved, and the key then need not be folded.
        reserved = self.reserved.pop(fold(key), None) if self.reserved else None
        id = reserved.id if reserved else appender.next_id()
        row = node_row(id=id, is_entity=is_entity, type=type, key=key, text=text, at=at, amends=amends, origin=origin)
        return appender.add_node(row)

    def free_key(self, base: str, *, never_used: bool = False) -> str:
        """Return `base`, or else the first free key of `base-2` to `base-9`, or else one with a larger number."""
        if base not in self._bases_without_free_suffix:
            for number in range(1, _LAST_COUNTED_SUFFIX + 1):
                key = base if number == 1 else f"{base}-{number}"
                if self._is_free(key, never_used):
                    return key
            self._bases_without_free_suffix.add(base)
        # Counting on from 10 could mean trying thousands of taken numbers. A number above the newest record's id is
        # probably free, so start there. Adding _LAST_COUNTED_SUFFIX makes sure that the number is at least 10.
        first = self.batch.appender.last_id + _LAST_COUNTED_SUFFIX + 1
        return self.numbered_key(f"{base}-", first, never_used=never_used)

    def numbered_key(self, stem: str, first: int, *, never_used: bool = False) -> str:
        """Return the stem followed by the lowest number, from `first` on, that makes a free key."""
        number = first
        while not self._is_free(f"{stem}{number}", never_used):
            number += 1
        return f"{stem}{number}"

    def _is_free(self, key: str, never_used: bool) -> bool:
        """Whether no node has the key and no later line declares it. With `never_used`, none may ever have had it."""
        if self.keyed(key, look_ahead=False) or self.declared_later(key):
            return False
        return not (never_used and self.batch.snapshot.was_key_used(key))
