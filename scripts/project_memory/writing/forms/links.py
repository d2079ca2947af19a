"""Stores links: those given on their own, and those given with an event."""

from __future__ import annotations

from collections.abc import Callable

from project_memory.model.drafts import Draft, LinkDraft
from project_memory.model.errors import Refused
from project_memory.model.records import Link, Node
from project_memory.model.text import shell_word
from project_memory.model.vocabulary import SUPERSEDES
from project_memory.store.questions.stored_links import links_between, links_to
from project_memory.store.snapshot import Snapshot
from project_memory.writing import acts
from project_memory.writing.acts import Act
from project_memory.writing.authority import act_of_linking, belongs_to_a_person
from project_memory.writing.batch import Batch
from project_memory.writing.forms.content import ENDING_PREDICATES, NewLink, as_new_link, typed_link
from project_memory.writing.origin import Origin
from project_memory.writing.outcome import Outcome
from project_memory.writing.stages import Stages


def add_link(stages: Stages, draft: Draft) -> Outcome:
    """Store a link from an existing event, unless an equal one exists."""
    batch = stages.batch
    event = stages.resolver.node(draft.event)
    if event.is_entity:
        raise Refused(
            f"{event.key} is an entity, and a link starts at an event",
            f"use a fact: record fact {shell_word(event.key)} {shell_word(draft.predicate)} {shell_word(draft.to)}",
        )
    link = typed_link(stages, event.type, LinkDraft(draft.predicate, draft.to, draft.attrs))

    links_to_target = links_between(batch.read(), event.root, link.predicate, link.target.root)
    equal_links = [
        stored for stored in links_to_target if as_new_link(stages, event, stored).identity() == link.identity()
    ]
    # A table may repeat a row, and each repeat makes a link. `occurrence` is 2 for the second such row, and so on.
    # For any other draft it is 1. So the second such row is new unless two equal links are stored already.
    if len(equal_links) >= draft.occurrence:
        return Outcome(event.key, equal_links[0].id, created=False)
    if draft.from_table:
        older_links = [stored for stored in links_to_target if batch.is_from_earlier_write(stored.id)]
        was_linked_with_other_attributes = any(stored not in equal_links for stored in older_links)
        if was_linked_with_other_attributes:
            _check_changed_row(batch, event, link, draft, older_links)

    origin = stages.attribution.origin(draft, act_of_adding(batch, event, [link]))
    link_id = stages.appender.last_id + 1  # The id that `store` will give it.
    outcome = Outcome(event.key, link_id, created=True)
    store(stages, event, [link], origin, outcome)
    return outcome


def _check_changed_row(batch: Batch, event: Node, link: NewLink, draft: Draft, older_links: list[Link]) -> None:
    """Warn that a table's row links two nodes which already have a link, but with different attributes.

    If one of the older links came from the same file, the row has been edited since then, so refuse it.
    """
    target = link.target.key
    batch.warn(f"{event.key} now has several links to {target}; to replace changed rows, use --update")
    if any(stored.source == draft.source for stored in older_links):
        raise Refused(f"{event.key} has a link to {target} with other values", "pass --update to amend it")


def act_of_adding(batch: Batch, event: Node, links: list[NewLink]) -> Act | None:
    """Return the act of adding these links to a stored event, or None if that needs no person."""
    if links and belongs_to_a_person(batch.read(), event):
        return acts.CHANGE_FACTS.of(event.key)
    return act_of_links(batch, links)


def act_of_links(batch: Batch, links: list[NewLink]) -> Act | None:
    """Return the act of the first link that needs a person, such as a link that ends a decision, or else None."""
    for link in links:
        if link.predicate in ENDING_PREDICATES:  # These are `supersedes` and `resolves`.
            act = act_of_linking(batch.read(), link.predicate, link.target)
            if act:
                return act
    return None


def store(
    stages: Stages, event: Node, links: list[NewLink], origin: Origin, outcome: Outcome, amendment: int | None = None
) -> None:
    """Append an event's links, and note in `outcome` what they end.

    `amendment` is the id of the event's new version, if the links come with an amendment.
    """
    appender = stages.appender
    for link in links:
        if link.predicate in ENDING_PREDICATES:
            check_can_end(stages.batch.read(), event, link.predicate, link.target)
            _report_ending(stages.batch, event, link, outcome)
        id = appender.add_link(
            event=event.root, predicate=link.predicate, target=link.target.root, amendment=amendment, origin=origin
        )
        if link.attributes:
            appender.add_attributes(id, link.attributes)


def check_can_end(snapshot: Snapshot, event: Node, predicate: int, target: Node) -> None:
    """Refuse to let `event` end `target` if `target` is later, or if the two would end each other in a circle."""
    zone = snapshot.zone
    if event.at < target.at:
        raise Refused(
            f"{target.key} dates from {zone.short(target.at)}, so it cannot end on {zone.short(event.at)}",
            "give a later --at, or amend its time",
        )
    if _leads_to(snapshot, predicate, start=target.root, end=event.root):
        raise Refused(f"{event.key} cannot end {target.key}, since that would end {event.key} itself")


def _leads_to(snapshot: Snapshot, predicate: int, start: int, end: int) -> bool:
    """Whether a chain of links of this predicate leads from the node `start` to the node `end`.

    Two searches take turns: one forward from `start`, and one backward from `end`. Either would find the answer alone,
    but one may be much shorter. So both stop as soon as one has nothing left to visit.
    """
    forward = _Search(start, lambda id: [link.target for link in snapshot.links_from(id, predicate)])
    backward = _Search(end, lambda id: [link.event for link in links_to(snapshot, id, predicate)])
    while forward.to_visit and backward.to_visit:
        backward.step()
        if backward.to_visit:
            forward.step()
    return end in forward.found or start in backward.found


class _Search:
    """A depth-first search over the ids of nodes, which advances one node at a time."""

    def __init__(self, start: int, neighbours: Callable[[int], list[int]]) -> None:
        self.found = {start}
        self.to_visit = [start]
        self._neighbours = neighbours

    def step(self) -> None:
        new = set(self._neighbours(self.to_visit.pop())) - self.found
        self.found |= new
        self.to_visit += new


def _report_ending(batch: Batch, event: Node, link: NewLink, outcome: Outcome) -> None:
    """Note in `outcome` that the link ends its target, or warn if the target had already ended."""
    snapshot = batch.read()
    key = link.target.key
    if ending := snapshot.ending(link.target.root, event.at):
        warning = f"{key} was already {ending.status} on {snapshot.zone.day(ending.at)}"
        ended_by = snapshot.record(ending.record)
        if isinstance(ended_by, Node):
            warning += f" by {ended_by.key}, which stays in force"
        batch.warn(warning)
    elif link.predicate == SUPERSEDES:
        outcome.replaced.append(key)
    else:
        outcome.notes.append(f"resolves {key}")
