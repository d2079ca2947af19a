"""Finds the record that a correction is about."""

from __future__ import annotations

from project_memory.model import values
from project_memory.model.drafts import Draft
from project_memory.model.errors import Ambiguous, Refused, Unknown, suggest
from project_memory.model.keys import split_id
from project_memory.model.records import Fact, Node, Record
from project_memory.model.text import clip, fold, shell_word
from project_memory.model.values import Value
from project_memory.model.vocabulary import ALIAS, ENTITY_TEXT, LAST_INTERNAL_PREDICATE, NAME
from project_memory.store import refs
from project_memory.store.questions import fact_versions
from project_memory.store.snapshot import Snapshot
from project_memory.writing.forms.facts import name_value, text_value
from project_memory.writing.stages import Stages

_BUILT_IN_PREDICATES = {"name": NAME, "text": ENTITY_TEXT, "alias": ALIAS}
_MOST_LISTED = 10


def record_named(stages: Stages, draft: Draft) -> Record:
    """Return the record that the draft's ref names. An event's key names its first version, which stands for all."""
    snapshot = stages.batch.read()
    ref = draft.ref or ""
    # Try the ref as a key first. In an import, do not look ahead for a key that only a later line declares.
    record = stages.resolver.keyed(ref, look_ahead=False) or refs.resolve(snapshot, ref)
    is_an_id = bool(split_id(ref.strip()))  # An id names one particular version.
    if isinstance(record, Node) and not is_an_id:
        return snapshot.record(record.root) or record
    return record


class FactSearch:
    """Finds the one fact that a draft names by subject and predicate, and perhaps by value."""

    def __init__(self, stages: Stages, draft: Draft, at: int) -> None:
        self.draft = draft
        self.at = at
        self.subject = stages.resolver.node(draft.ref or "")
        self.snapshot = stages.batch.read()
        self.predicate = _predicate_named(self.snapshot, self.subject, draft.predicate)
        self.value = None if draft.value is None else self._typed_value(stages)
        all_facts = fact_versions.live_facts(self.snapshot, self.subject, self.predicate)
        unerased_facts = [fact for fact in all_facts if fact.value]
        # The next two lists hold only facts that match the draft. A live fact may be past, present or future.
        self.live_facts = self._matching(unerased_facts)
        self.facts_in_force = self._matching(self.snapshot.at(at).facts_in_force(self.subject, self.predicate))

    def fact_to_close(self) -> Fact:
        """Return the fact in force. Failing that, return the last to have ended, so that `close` can say it ended."""
        if self.facts_in_force:
            return self._only_one(self.facts_in_force)
        started = [fact for fact in self.live_facts if fact.at <= self.at]
        return self._only_one(started[-1:])

    def fact_to_retract(self) -> Fact:
        """Return the fact in force.

        If the draft gives a value that is not in force, return a fact with that value from another time. Failing
        that, return the last one that is already retracted, so that retracting it twice is no error.
        """
        if self.facts_in_force or self.value is None:
            return self._only_one(self.facts_in_force)
        if self.live_facts:
            return self._only_one(self.live_facts)
        ever_recorded = self._matching(fact_versions.ever_recorded(self.snapshot, self.subject, self.predicate))
        return self._only_one(ever_recorded[-1:])

    def _typed_value(self, stages: Stages) -> Value:
        given = self.draft.value
        if self.predicate == ENTITY_TEXT:
            return text_value(str(given))
        if self.predicate in (NAME, ALIAS):
            return name_value(str(given))
        return stages.slots.get(self.subject.type, self.draft.predicate).typed(given)

    def _matching(self, facts: list[Fact]) -> list[Fact]:
        """Return the facts that have the draft's value, or all of them if it gives none."""
        if self.value is None:
            return facts
        matches = []
        for fact in facts:
            # The predicate may have been given another kind since the fact was stored, so convert the fact's value.
            stored_value = values.retyped(fact.value, self.value.kind, self.snapshot.zone) if fact.value else None
            if stored_value and stored_value.stored == self.value.stored:
                matches.append(fact)
        return matches

    def _only_one(self, matches: list[Fact]) -> Fact:
        """Return the single match. If there are several or none, raise an error that lists the candidates."""
        if len(matches) == 1:
            return matches[0]
        what = f"{self.subject.key} {self.draft.predicate}"
        if self.draft.value is not None:
            what += f" {clip(str(self.draft.value), 60)}"
        if matches:
            raise Ambiguous(f"{what} could be: {self._describe(matches)}", "give the value or the id")
        if self.live_facts:
            hint = f"there is {self._describe(self.live_facts)}; give the value or the id"
        else:
            hint = f"see: history {shell_word(self.subject.key)}"
        raise Refused(f"{what} is not in force on {self.snapshot.zone.short(self.at)}", hint)

    def _describe(self, facts: list[Fact]) -> str:
        snapshot = self.snapshot
        described = []
        for fact in facts[-_MOST_LISTED:]:
            value = clip(str(snapshot.json_value(fact.value)), 40)
            described.append(f"{value} from {snapshot.zone.short(fact.at)} ({snapshot.permanent_id(fact.id)})")
        return "; ".join(described)


def _predicate_named(snapshot: Snapshot, subject: Node, name: str) -> int:
    """Return the id of the subject's predicate. A user's own `name`, `text` or `alias` hides the built-in one."""
    used_names = fact_versions.predicates_ever_used(snapshot, subject)
    predicate = snapshot.terms.find(name)
    is_users_own = predicate > LAST_INTERNAL_PREDICATE  # Internal predicates have the lowest ids.
    if is_users_own and any(fold(name) == fold(used_name) for used_name in used_names):
        return predicate
    if fold(name) in _BUILT_IN_PREDICATES:
        return _BUILT_IN_PREDICATES[fold(name)]
    shown_names = [used_name.lstrip("_") for used_name in used_names]  # The built-in `_name` is shown as `name`.
    raise Unknown(f"{subject.key} has no fact {name!r}", suggest(name, shown_names))
