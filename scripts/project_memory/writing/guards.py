"""Makes sure that only a person sets, changes or lifts a guard.

Many drafts can do that: an amendment, a close, a superseding entry, a void, or the void of a close. So instead of
examining the draft, the writer compares the guards before and after it is stored.
"""

from __future__ import annotations

from project_memory.model.drafts import Draft
from project_memory.model.errors import Invalid
from project_memory.model.records import Node
from project_memory.model.text import fold
from project_memory.model.vocabulary import ENTRY_TYPES
from project_memory.store.questions.lessons import scopes_of
from project_memory.store.questions.scopes import GUARD, Guard, unended_guards
from project_memory.writing import acts
from project_memory.writing.batch import Batch
from project_memory.writing.outcome import Outcome

_FORMS_THAT_MAY_END_AN_ENTRY = ("amend", "close", "void")
_ENDING_LINKS = ("supersedes", "resolves")


def guards_before(batch: Batch, draft: Draft) -> set[Guard] | None:
    """Return the present guards, or None if the draft cannot change any.

    With None the writer skips the comparison, which saves two queries for each line of an import.
    """
    names_a_guard = draft.guard or any(fold(name) == GUARD for name in draft.attrs)
    has_ever_had_guards = batch.snapshot.terms.find(GUARD)  # The term is stored with the first guard.
    if names_a_guard or (has_ever_had_guards and _may_change_an_entry(draft)):
        return unended_guards(batch.read())
    return None


def check_guards(batch: Batch, draft: Draft, outcome: Outcome, before: set[Guard]) -> bool:
    """Refuse a stored draft if it changed the guards without a person's backing. Return whether it set a new guard."""
    if draft.guard:
        _check_can_be_a_guard(batch, outcome)
    after = unended_guards(batch.read())
    lifted_or_changed_keys = [guard.key for guard in before - after]
    if lifted_or_changed_keys:
        first_key = min(lifted_or_changed_keys)  # The act names one guard. `min` picks the same one every time.
        acts.require_person(batch.caller, acts.LIFT_GUARD.of(first_key), draft.quote)
    elif after - before:
        acts.require_person(batch.caller, acts.SET_GUARD, draft.quote)
    # A guard that was only changed is in `after - before` too, so new guards are told by their keys.
    new_keys = {guard.key for guard in after} - {guard.key for guard in before}
    return bool(new_keys)


def _may_change_an_entry(draft: Draft) -> bool:
    # `draft.record` is the draft's form, such as "amend" or "link", or else an entry's type, such as "decision".
    if draft.record in _FORMS_THAT_MAY_END_AN_ENTRY or draft.update or draft.supersedes or draft.resolves:
        return True
    if draft.record == "link":
        return fold(draft.predicate.strip()) in _ENDING_LINKS
    # Even an entry without links may end another, as a handoff supersedes earlier ones.
    is_entry = draft.record in ENTRY_TYPES or fold(draft.type or "") in ENTRY_TYPES
    return is_entry or any(fold(link.predicate.strip()) in _ENDING_LINKS for link in draft.links)


def _check_can_be_a_guard(batch: Batch, outcome: Outcome) -> None:
    snapshot = batch.read()
    node = snapshot.record(outcome.id)
    if not isinstance(node, Node) or not node.is_entry:
        raise Invalid("only an entry can be a guard", "record a decision or a convention")
    scopes = scopes_of(snapshot, node)
    if "command" not in scopes and "path" not in scopes:
        raise Invalid("a guard needs something to stop", "give --command or --path")
