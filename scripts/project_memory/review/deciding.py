"""Carries out decisions on what waits in review."""

from __future__ import annotations

from project_memory.model.drafts import Draft
from project_memory.model.errors import Unknown, suggest
from project_memory.model.records import Node
from project_memory.model.text import fold, shell_word
from project_memory.review.findings import ReviewItem, Survey
from project_memory.review.queue import waiting_items
from project_memory.review.reasons import REASONS
from project_memory.review.rulings import Ruling
from project_memory.review.vocabulary import STALE
from project_memory.store.snapshot import Snapshot
from project_memory.writing import acts
from project_memory.writing.authority import belongs_to_a_person
from project_memory.writing.writer import Writer


def decide(writer: Writer, attribution: Draft, refs: list[str], *, accept: bool) -> list[Ruling]:
    """Accept or reject the items that `refs` name.

    `attribution` is a draft that carries only `by`, `quote` and `why`: who decided, in which words, and why.
    Accepting needs a person, except that an agent may accept its own stale entries.
    """
    survey = Survey(writer.memory, writer.snapshot)
    waiting = waiting_items(survey)
    # A record that waits for several reasons has an item for each. Keep the first, which is the most pressing.
    items_by_key: dict[str, ReviewItem] = {}
    for waiting_item in waiting:
        items_by_key.setdefault(fold(waiting_item.key), waiting_item)
    refs_by_key = {fold(ref): ref for ref in refs}

    if accept:
        stale_by_key = {fold(item.key): item for item in waiting if item.reason == STALE}
        are_own_stale_entries = all(
            key in stale_by_key and _is_agents_own(writer, stale_by_key[key]) for key in refs_by_key
        )
        if are_own_stale_entries and not attribution.quote:  # With a quote, it is the person who accepts.
            items_by_key = stale_by_key  # Settle only the staleness. Any other reason still waits for a person.
        else:
            command = " ".join(["review accept", *map(shell_word, refs)])
            acts.require_person(writer.caller, acts.ACCEPT_IN_REVIEW, attribution.quote, command)

    rulings = []
    for key, ref in refs_by_key.items():
        item = items_by_key.get(key) or _unlisted_lesson(survey.snapshot, ref)
        if not item:
            keys = [other.key for other in items_by_key.values()]
            raise Unknown(f"{ref[:80]} is not waiting for review", suggest(ref, keys))
        reason = REASONS[item.reason]
        action = reason.accept if accept else reason.reject
        ruling = Ruling(item, writer, attribution, survey)
        action(ruling)
        rulings.append(ruling)
    return rulings


def _is_agents_own(writer: Writer, item: ReviewItem) -> bool:
    """Whether the calling agent is the entry's author, and the entry is not a person's.

    An entry is "backed by" a person if its evidence says that one stated or confirmed it. It "belongs to" a person
    because of what it is, such as a decision or a convention, whatever its evidence.
    """
    snapshot = writer.snapshot
    entry = snapshot.record(item.id)
    if not writer.caller.agent or not isinstance(entry, Node):
        return False
    is_its_author = fold(snapshot.key(entry.actor)) == fold(writer.caller.agent)
    return is_its_author and not snapshot.is_backed_by_a_person(entry) and not belongs_to_a_person(snapshot, entry)


def _unlisted_lesson(snapshot: Snapshot, key: str) -> ReviewItem | None:
    """Return an item for a lesson that is not waiting, so that it can be accepted or rejected like an unproven one."""
    node = snapshot.node_with_key(key)
    if node and snapshot.terms[node.type] == "lesson":
        return ReviewItem(node.id, node.key, node.text, detail="", reason="unproven")
    return None
