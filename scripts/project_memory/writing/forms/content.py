"""Resolves and types the text, time, attributes and links of an event's draft, and compares them with stored ones.

To resolve a name is to look up the record or term that it stands for. To type a value is to read it as the kind of
value that its predicate holds, such as a number or a date.
"""

from __future__ import annotations

from collections.abc import Mapping

from project_memory.model import values
from project_memory.model.drafts import Draft, LinkDraft
from project_memory.model.errors import Refused
from project_memory.model.harm import is_harmful
from project_memory.model.records import Link, Node
from project_memory.model.text import clip
from project_memory.model.values import Value
from project_memory.model.vocabulary import FOR, RESOLVES, SUPERSEDES
from project_memory.store.questions.scopes import GUARD
from project_memory.store.shapes import NO_LINK
from project_memory.writing import reserved
from project_memory.writing.stages import Stages

Attributes = dict[int, list[Value]]  # The values by predicate's id, in the order given.

ENDING_PREDICATES = (SUPERSEDES, RESOLVES)  # A link with one of these predicates ends its target.


class NewLink:
    """A link that has been resolved and typed, and is ready to store or to compare."""

    __slots__ = ("attributes", "predicate", "target")

    def __init__(self, predicate: int, target: Node, attributes: Attributes) -> None:
        self.predicate = predicate
        self.target = target
        self.attributes = attributes

    def identity(self) -> tuple[object, ...]:
        """Return a value that is equal for two links exactly if they say the same."""
        return self.predicate, self.target.root, comparable(self.attributes)


class Content:
    """An event's draft, resolved and typed.

    `text` and `at` are None if the draft gives none. `branch` is passed only for a handoff, and is the default for the
    handoff's attribute of that name.
    """

    def __init__(self, stages: Stages, type: int, draft: Draft, branch: str | None = None) -> None:
        self.draft = draft
        self.type = type
        self.text = stages.cleaner.optional(draft.text)
        self.at = stages.batch.given_time(draft)
        reserved.check_attributes(stages.batch, type, [*draft.attrs, *draft.cleared])
        given = _given_attributes(draft, branch)
        is_agents_lesson = stages.batch.caller.agent and stages.batch.snapshot.terms[type] == "lesson"
        if is_agents_lesson and _advises_harm(draft):
            given["held"] = True  # A held lesson is not given to agents until a person accepts it.
        self.attributes = _typed_attributes(stages, type, given)
        self.attributes.update(stages.citing.read_citations(type, draft))
        self.links = _typed_links(stages, type, draft)
        self.cleared: set[int] = set()  # The predicates of a table row's empty cells.
        for name in draft.cleared:
            if predicate := stages.batch.snapshot.terms.find(name):
                self.cleared.add(predicate)
                self.attributes.setdefault(predicate, [])  # An attribute without values removes the stored one.


def _advises_harm(lesson: Draft) -> bool:
    """Whether a lesson's text or its advice contains a harmful command.

    The advice is normally in `why`. A lesson that was learned from a transcript has its advice in the attribute
    `works`, and its `why` only tells what failed.
    """
    advice = lesson.attrs.get("works") or lesson.why or ""
    return is_harmful(f"{lesson.text or ''}\n{advice}")


def _given_attributes(draft: Draft, branch: str | None) -> dict[str, object]:
    """Return the draft's `attrs`, together with the attributes that have flags of their own, such as `--due`."""
    given = dict(draft.attrs)
    flagged = (
        ("due", draft.due),
        ("keywords", draft.keywords),
        ("skill", draft.skill),
        ("command", draft.command),
        ("path", draft.path),
        ("session", draft.session),
        ("pinned", draft.pin),
        (GUARD, draft.guard),
    )
    for name, value in flagged:
        if value:
            given[name] = value
    if branch:
        given.setdefault("branch", branch)
    return given


def _typed_attributes(stages: Stages, type: int, given: Mapping[str, object], via: int = NO_LINK) -> Attributes:
    """Return the given attributes of an event, each read as the kind of value that its predicate holds.

    For the attributes of a link, `type` is its event's type and `via` is the link's predicate.
    """
    typed: Attributes = {}
    for name, given_value in given.items():
        slot = stages.slots.get(type, name, via)
        if isinstance(given_value, list):
            items = [slot.value(item) for item in given_value]
        else:
            items = [slot.value(given_value)]
        if slot.predicate in typed:  # Two names differ only in case, such as `Tag` and `tag`.
            typed[slot.predicate] += items
        else:
            typed[slot.predicate] = items
    return typed


def _typed_links(stages: Stages, type: int, draft: Draft) -> list[NewLink]:
    """Return the draft's `links`, followed by those from flags. `--about X --about X` gives only one link."""
    links = [typed_link(stages, type, link) for link in draft.links]
    if not (draft.about or draft.supersedes or draft.resolves or draft.waits_on):
        return links
    flagged = [LinkDraft("about", ref) for ref in draft.about]
    flagged += [LinkDraft("supersedes", ref) for ref in draft.supersedes]
    flagged += [LinkDraft("resolves", ref) for ref in draft.resolves]
    if draft.waits_on:
        flagged.append(LinkDraft("for", draft.waits_on))
    typed = [typed_link(stages, type, link) for link in flagged]
    distinct = {link.identity(): link for link in typed}
    return [*links, *distinct.values()]


def typed_link(stages: Stages, type: int, link: LinkDraft) -> NewLink:
    """Resolve and type a link that starts at an event of this type."""
    slot = stages.slots.get(type, link.predicate)
    target = stages.resolver.node(link.to)
    if slot.kind is None:  # This is the predicate's first use, which decides its kind.
        slot.kind = values.REF
    if slot.kind != values.REF:
        raise Refused(f"{slot.name} holds {values.KINDS[slot.kind]} values, so it cannot be a link", "rename it")
    if slot.predicate in ENDING_PREDICATES and target.is_entity:
        # The predicate is the message's verb, as in "... is an entity, which nothing supersedes".
        raise Refused(f"{target.key} is an entity, which nothing {link.predicate}", "use 'retire' or a new fact")
    if slot.predicate == FOR and not target.is_entity:
        raise Refused(f"{target.key} is an event, so nothing can wait on it", "name a person, agent or role")
    attributes = _typed_attributes(stages, type, link.attrs, slot.predicate) if link.attrs else {}
    return NewLink(slot.predicate, target, attributes)


def stored_attributes(stages: Stages, owner: int, type: int, via: int = NO_LINK) -> Attributes:
    """Return the stored attributes of the event or link whose id is `owner`.

    Each value is converted to its predicate's present kind, which `define predicate` may have changed since. For a
    link, `type` is its event's type and `via` is its predicate.
    """
    snapshot = stages.batch.read()
    attributes = snapshot.attributes(owner)
    for predicate, items in attributes.items():
        kind = stages.slots.get(type, snapshot.terms[predicate], via).kind
        if kind is not None:
            attributes[predicate] = [values.retyped(value, kind, snapshot.zone) or value for value in items]
    return attributes


def as_new_link(stages: Stages, event: Node, link: Link) -> NewLink:
    """Return a stored link in the form in which it can be compared with new ones."""
    attributes = stored_attributes(stages, link.id, event.type, link.predicate)
    return NewLink(link.predicate, stages.batch.snapshot.node(link.target), attributes)


def comparable(attributes: Attributes) -> frozenset[object]:
    """Return attributes in a form that ignores spelling, so that 19.9 equals 19.90, and 2 equals 2.0."""
    triples = set()
    for predicate, items in attributes.items():
        for place, value in enumerate(items):
            stored = value.stored
            if isinstance(stored, float) and stored.is_integer():
                stored = int(stored)
            triples.add((predicate, place, stored))
    return frozenset(triples)


def differences(stages: Stages, event: Node, content: Content, *, with_quote: bool) -> list[str]:
    """Describe each field in which the stored event differs from the draft, as in "text is 'Old text'".

    Only the fields that the draft gives are compared. The quote is compared only if `with_quote` is set. For links, see
    `LinkDifference`.
    """
    snapshot = stages.batch.read()
    draft = content.draft
    descriptions = []
    if content.text not in (None, event.text):
        descriptions.append(f"text is {clip(event.text, 80)!r}")
    if content.at not in (None, event.at):
        descriptions.append(f"at is {snapshot.zone.iso(event.at)}")
    if stages.cleaner.optional(draft.why) not in (None, event.why):
        descriptions.append(f"why is {clip(event.why or '', 80)!r}")
    if with_quote and stages.cleaner.optional(draft.quote) not in (None, event.quote):
        descriptions.append(f"quote is {clip(event.quote or '', 80)!r}")
    stored = stored_attributes(stages, event.id, event.type) if content.attributes else {}
    for predicate, given in content.attributes.items():
        stored_values = stored.get(predicate, [])
        if [value.stored for value in given] != [value.stored for value in stored_values]:
            shown = ", ".join(clip(str(snapshot.json_value(value)), 40) for value in stored_values)
            descriptions.append(f"{snapshot.terms[predicate]} is {shown or 'not set'}")
    return descriptions


class LinkDifference:
    """How a stored event's links differ from a draft's, among the predicates that the draft mentions."""

    def __init__(self, stages: Stages, event: Node, content: Content) -> None:
        self.missing: list[NewLink] = []  # Given, and not stored.
        self.extra: list[Link] = []  # Stored, and not given.
        mentioned_predicates = content.cleared | {link.predicate for link in content.links}
        if not mentioned_predicates:
            return
        unmatched_by_identity: dict[tuple[object, ...], list[Link]] = {}
        for stored in stages.batch.read().links_from(event.root):
            if stored.predicate in mentioned_predicates:
                identity = as_new_link(stages, event, stored).identity()
                unmatched_by_identity.setdefault(identity, []).append(stored)
        for given in content.links:
            if equal_links := unmatched_by_identity.get(given.identity()):
                equal_links.pop()  # Each stored link matches only one given link.
            else:
                self.missing.append(given)
        for links in unmatched_by_identity.values():
            self.extra += links
