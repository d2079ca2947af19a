"""`Writer`, through which other packages make one write. A write stores all of its drafts or none."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager

from project_memory.model.drafts import Draft
from project_memory.model.errors import Invalid
from project_memory.model.records import Node
from project_memory.model.text import fold
from project_memory.model.times import Zone
from project_memory.model.vocabulary import ENTRY_TYPES
from project_memory.model.when import Span
from project_memory.store import derived
from project_memory.store.memory import Memory
from project_memory.store.merges import KEPT_IN_CONFLICT
from project_memory.store.questions.repeats import was_key_used_or_erased
from project_memory.store.shapes import NO_LINK
from project_memory.store.snapshot import Snapshot
from project_memory.writing import erasure, guards, receipts
from project_memory.writing.acts import ACCEPT_IN_REVIEW, Act
from project_memory.writing.caller import Caller
from project_memory.writing.forms import definitions, endings, entities, facts, links, roles, verdicts
from project_memory.writing.forms.events import Events
from project_memory.writing.forms.observations import Observations
from project_memory.writing.origin import Origin
from project_memory.writing.outcome import Outcome
from project_memory.writing.resolver import nothing_declared
from project_memory.writing.transaction import WriteTransaction

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject
    from project_memory.writing.copying import Copier

_STORE_BY_FORM = {
    "close": endings.close,
    "retire": endings.retire,
    "rename": entities.rename,
    "retract": verdicts.retract,
    "void": verdicts.void,
    "confirm": verdicts.confirm,
}


class Writer:
    """One write. Add drafts inside a `with` block, which commits at its end unless an exception was raised.

    The writer holds the write lock throughout, so no other process can change what it has read.

    With `may_spill_to_disk`, SQLite writes changed pages to the file before the commit. That saves RAM, but locks
    readers out sooner.
    """

    def __init__(
        self, memory: Memory, caller: Caller, *, dry_run: bool = False, may_spill_to_disk: bool = False
    ) -> None:
        self.memory = memory
        self.caller = caller
        self.dry_run = dry_run
        self._transaction = WriteTransaction(memory, caller, dry_run=dry_run, may_spill_to_disk=may_spill_to_disk)
        self.uid = self._transaction.uid  # The write's permanent id.
        self.added = 0  # How many drafts have stored something.
        self.repeated = 0  # How many drafts only repeated what was stored.
        self.has_set_a_guard = False
        # A caller may set this callback. While the search index is updated, it is called as `progress(done, total)`.
        self.progress: Callable[[int, int], None] | None = None

    def __enter__(self) -> Writer:
        self._stages = self._transaction.begin()
        self._batch = self._stages.batch
        self._events = Events(self._stages)
        self._observations = Observations(self._stages)
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self._transaction.end(error, self.progress)

    def add(self, draft: Draft) -> Outcome:
        """Store a draft, unless it repeats what is stored."""
        if roles.may_name_a_role(draft):
            # Creating the roles that the draft names may store definitions, which count towards this write.
            for definition_outcome in roles.prepare_roles(self._stages, draft):
                self._count_outcome(definition_outcome)
        guards_before = guards.guards_before(self._batch, draft)  # None if the draft cannot affect any guard.
        outcome = self._store(draft)
        if guards_before is not None:
            is_new_guard = guards.check_guards(self._batch, draft, outcome, guards_before)
            if is_new_guard:
                self.has_set_a_guard = True
        self._batch.appender.flush_if_full()
        return self._count_outcome(outcome)

    def _store(self, draft: Draft) -> Outcome:
        stages = self._stages
        form = draft.record  # The field `record` holds the draft's form, such as "fact".
        if form == "event" or form in ENTRY_TYPES:
            return self._events.add(draft)
        if form == "entity":
            return entities.add_entity(stages, draft)
        if form == "fact":
            return facts.add_fact(stages, draft)
        if form == "observation":
            return self._observations.add(draft)
        if form == "link":
            return links.add_link(stages, draft)
        if form == "amend":
            return self._events.amend(draft)
        # The remaining forms can change what a ref names and what is in force, so the caches are emptied afterwards.
        outcome = _STORE_BY_FORM[form](stages, draft)
        stages.forget_refs()
        self._events.repeats.forget()
        return outcome

    def _count_outcome(self, outcome: Outcome) -> Outcome:
        """Count the outcome in `added` or `repeated`, and return it."""
        if outcome.created:
            self.added += 1
        else:
            self.repeated += 1
        return outcome

    def add_owner(self, draft: Draft) -> Outcome:
        """Add the first person of a new memory, who is the actor of their own record."""
        outcome = self.add_me(draft)
        self._batch.owner = self._batch.me
        return outcome

    def add_me(self, draft: Draft) -> Outcome:
        """Add the person who uses this copy of the memory, unless they are stored already."""
        resolver = self._stages.resolver
        # They are the actor of their own record, so their id is needed before that record is added.
        person = resolver.keyed(draft.key or "") or resolver.reserve(draft)
        self._batch.me = person.id
        return self.add(draft)

    def keep_in_conflict(self, id: int, attribution: Draft) -> None:
        """Settle a conflict that a merge found, by confirming that the record `id` stands.

        `attribution` says who decides so, and in which words.
        """
        origin = self.origin(attribution, ACCEPT_IN_REVIEW)
        self._batch.appender.add_correction("confirm", target=id, field=KEPT_IN_CONFLICT, origin=origin)
        self.added += 1

    def define(self, kind: str, name: str, spec: JsonObject, draft: Draft) -> Outcome:
        """Store a version of a definition. `draft` says who defines it, why, and from when."""
        return self._count_outcome(definitions.define(self._stages, kind, name, spec, draft))

    def describe(self, node: Node, text: str, draft: Draft) -> Outcome:
        """Give an entity a new text."""
        return self._count_outcome(entities.describe(self._stages, node, text, draft))

    def erase(self, cuts: Iterable[erasure.Cut], origin: Origin) -> None:
        """Append a tombstone for each cut. The content itself is blanked when the write ends.

        A write that erases must add no other records.
        """
        appender = self._batch.appender
        for cut in list(cuts):  # `cuts` may be an open query, which must finish before anything is inserted.
            appender.add_correction("erase", target=cut.first, through=cut.last, field=cut.field, origin=origin)
            appender.flush_if_full()
            self._transaction.erases = True
            self.added += 1

    def copier(self) -> Copier:
        """Return a `Copier`, which appends writes that were made in another copy. Use it before adding any draft."""
        from project_memory.writing.copying import Copier  # Loaded late, since only importing an export uses it.

        return Copier(self._stages)

    def ensure_kind(self, type: str, predicate: str, kind: int | None, via: str | None = None) -> int | None:
        """Set the kind of value that a predicate of `type` holds, unless it has one. Return the kind that it now has.

        Without this call, the predicate's first value decides its kind. With `kind=None`, the call sets nothing.

        `via` is for an attribute of a link. For the `quantity` on an order's link `item`, pass `type="order"`,
        `predicate="quantity"` and `via="item"`.
        """
        resolver = self._stages.resolver
        type_id = resolver.term(type, "type")
        via_id = resolver.term(via, "predicate") if via else NO_LINK
        slot = self._stages.slots.get(type_id, predicate, via_id)
        if slot.kind is None:
            slot.kind = kind
        return slot.kind

    @contextmanager
    def reading(self, file: str, declared_later: Callable[[str], Draft | None] = nothing_declared) -> Iterator[None]:
        """Treat the drafts added inside the `with` block as lines of `file`.

        A line may refer to a key that only a later line declares. Given such a key, `declared_later` returns the draft
        of that later line, or None.
        """
        resolver = self._stages.resolver
        self._batch.file = file
        resolver.declared_later = declared_later
        try:
            yield
        finally:
            self._batch.file = None
            resolver.declared_later = nothing_declared
        if resolver.reserved:  # An id was reserved for a later line, which never used it.
            missing = next(iter(resolver.reserved.values()))
            raise Invalid(f"{missing.key} is referred to, but its line made no record")

    def as_program(self) -> AbstractContextManager[None]:
        """Treat the drafts added inside the `with` block as the program's own work, even if the caller is an agent.

        They may then write what is reserved for the program, such as generated skills.
        """
        return self._batch.as_program()

    @contextmanager
    def as_process(self, name: str) -> Iterator[None]:
        """Treat the drafts added inside the `with` block as a move of the process `name`.

        The rules that protect that process's cases from ordinary writes do not apply to them.
        """
        outer_process = self._batch.process
        self._batch.process = name
        self._batch.has_process_move = True
        try:
            yield
        finally:
            self._batch.process = outer_process

    @contextmanager
    def provisional_shapes(self) -> Iterator[None]:
        """Let queries inside the `with` block use the predicates that are new in this write.

        A query needs a predicate's shape, which is normally derived only when the write ends. This derives the shapes
        early, and rolls them back afterwards.
        """
        snapshot = self.snapshot
        appender = self._batch.appender
        snapshot.db.execute("SAVEPOINT provisional")
        try:
            derived.derive(snapshot.db, appender.write_id, appender.last_id)
            snapshot.forget_shapes()
            yield
        finally:
            snapshot.db.execute("ROLLBACK TO provisional")
            snapshot.db.execute("RELEASE provisional")

    @property
    def snapshot(self) -> Snapshot:
        """The memory with all that has been added so far."""
        return self._batch.read()

    @property
    def created(self) -> bool:
        """Whether this write has stored anything so far."""
        return self.added > 0

    @property
    def now(self) -> int:
        """The time at which this write is recorded."""
        return self._batch.now

    @property
    def zone(self) -> Zone:
        return self._batch.zone

    @property
    def me(self) -> int | None:
        """The id of the person who uses this copy: the memory's owner, unless the setting `me` names someone else."""
        return self._batch.me or self._batch.owner

    @property
    def last_id(self) -> int:
        """The id of the newest record. It grows whenever a draft stores anything."""
        return self._batch.appender.last_id

    @property
    def warnings(self) -> list[str]:
        warnings = list(self._batch.warnings)
        if secret_kinds := self._batch.cleaner.masked_kinds():
            warnings.append(f"redacted: {', '.join(secret_kinds)}")
        return warnings

    def warn(self, warning: str) -> None:
        self._batch.warn(warning)

    def warn_of_similar(self, outcome: Outcome) -> None:
        """Warn of the entries in force that the new entry in `outcome` may contradict."""
        receipts.warn_of_similar(self._batch, outcome)

    def receipt(self, outcome: Outcome) -> receipts.Receipt:
        write_uid = None if self.dry_run else self.uid
        return receipts.receipt_for(self._batch, outcome, write_uid)

    def clean(self, text: str) -> str:
        """Return text as it would be stored: valid Unicode, with secrets masked. Refuse it if it is too long."""
        return self._batch.cleaner.text(text)

    def redact(self, text: str) -> str:
        """Mask the secrets in a text of any length, before it is cut into records."""
        redactor = self._batch.cleaner.redactor
        return redactor.redact(text) if redactor else text

    def node(self, ref: str) -> Node:
        """Return the entity or event that a key, name or id refers to, or raise."""
        return self._stages.resolver.node(ref)

    def node_with_key(self, key: str) -> Node | None:
        """Return the node with exactly this key, or None. While a file is read, its later lines are searched too."""
        return self._stages.resolver.keyed(key)

    def has_used_key(self, key: str) -> bool:
        """Whether any record has had this key, even one that was voided or erased since."""
        batch = self._batch
        return fold(key) in batch.appender.buffered_nodes or was_key_used_or_erased(batch.snapshot, key)

    def find_or_create_actor(self, ref: str) -> Node:
        """Return the entity that a ref such as `system:ci` names. Create it if it is new, unless it is a person."""
        return self._stages.resolver.actor(ref)

    def entity_type(self, name: str) -> int:
        """Return the id of an entity type, which may be new. Refuse the name of an event type."""
        return self._stages.resolver.type(name, is_entity=True)

    def free_key(self, base: str, *, never_used: bool = False) -> str:
        """Return `base` if no node has that key, or else `base-2` and so on.

        A voided record gives up its key. With `never_used`, such a key is avoided too.
        """
        return self._stages.resolver.free_key(base, never_used=never_used)

    def numbered_key(self, stem: str, first: int) -> str:
        """Return the stem followed by the lowest number, from `first` on, that makes a free key."""
        return self._stages.resolver.numbered_key(stem, first)

    def at(self, draft: Draft) -> int:
        """Return the time that a draft gives, or else now."""
        return self._batch.at(draft)

    def span(self, text: str, *, ahead: bool = False) -> Span:
        """Parse a time in the memory's zone. With `ahead`, "friday" is the coming Friday and not the latest one."""
        return self._batch.span(text, ahead=ahead)

    def time_in_order(self, draft: Draft, key: str, last: int) -> int:
        """Return the time of a draft that is the next event about `key`.

        `last` is the time of the previous event. Refuse a time that is before `last`, or in the future.
        """
        return self._batch.time_in_order(draft, key, last)

    def origin(self, draft: Draft, act: Act | None = None) -> Origin:
        """Return who says a draft and on what evidence. With an `act`, refuse unless a person backs it."""
        return self._stages.attribution.origin(draft, act)

    def effective_actor(self, origin: Origin) -> Node:
        """Return the actor whose permissions apply. An agent that names a person but gives no quote acts as itself."""
        return self._stages.attribution.effective_actor(origin)

    def permission_hint(self, origin: Origin) -> str:
        """Return the hint for refusing an actor who lacks a permission: how to act as someone who has it."""
        return self._stages.attribution.permission_hint(origin)
