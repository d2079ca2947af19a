"""Writes the records that a move, a request or a ruling leaves on a case.

A case is one run of a process, and a move takes it from one step to another. A request asks for an exception to the
process, and a ruling approves or denies that request.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from project_memory.model import values
from project_memory.model.drafts import Draft, LinkDraft, iso_instant
from project_memory.model.records import Node
from project_memory.model.text import fold
from project_memory.model.times import BEGINNING
from project_memory.processes import cases
from project_memory.processes.cases import Case
from project_memory.processes.conditions import party_keys, unmet_requirements
from project_memory.processes.definition import (
    EVENT_WORDS,
    MOVE,
    VERSION_PREDICATE,
    Move,
    Process,
    duration,
    fact_named,
)
from project_memory.query.pending import deadline
from project_memory.store.questions.guarded import STEP
from project_memory.store.snapshot import Snapshot
from project_memory.writing.outcome import Outcome
from project_memory.writing.writer import Writer


class Journal:
    """Writes records on one case. They all get the time and the speaker of the draft `attribution`.

    It does not check permissions. The caller must check that `actor` may do what is recorded.
    """

    def __init__(self, writer: Writer, case: Node, attribution: Draft) -> None:
        self.writer = writer
        self.case = case
        self.attribution = attribution
        self.earlier_events = cases.events_of(writer.snapshot, case)
        last_at = self.earlier_events[-1].at if self.earlier_events else BEGINNING
        self.at = writer.time_in_order(attribution, case.key, last_at)  # Refuses a time before `last_at`.
        self.origin = writer.origin(attribution)
        self.actor = writer.effective_actor(self.origin)  # The person or agent on whose authority the records are made.

    @property
    def snapshot(self) -> Snapshot:
        """The memory as of the time of the records that are being written."""
        return self.writer.snapshot.at(self.at)

    def store_facts(self, process: Process, move: Move, facts: Mapping[str, object]) -> None:
        """Store the facts that were given with a move.

        The facts that the move asks for, in `move.captures`, are written in the process's name. That exempts them from
        the rules that protect a case from changes by hand. Any other facts are written in the ordinary way.
        """
        captured_kinds = {fold(name): kind for name, kind in move.captures.items()}
        for name, value in facts.items():
            if fold(name) not in captured_kinds:
                self._set_fact(name, value)
                continue
            kind_name = captured_kinds[fold(name)]
            kind = values.KINDS.index(kind_name) if kind_name else None  # A kind's code is its place in KINDS.
            with self.writer.as_process(process.name):
                self._set_fact(name, value, kind)

    def unmet_requirements(self, move: Move) -> list[str]:
        """Check a move's requirements against the case, including the facts that this write has just stored."""
        if not move.requires:
            return []
        with self.writer.provisional_shapes():  # Lets the conditions read predicates that are new in this write.
            return unmet_requirements(self.snapshot, self.case, move)

    def enter_step(
        self,
        process: Process,
        step: str,
        *,
        before: Case | None,
        attrs: Mapping[str, object],
        links: Sequence[LinkDraft] = (),
    ) -> Outcome:
        """Put the case at a step, and record the move as an event that has these `attrs` and `links` too.

        `before` is the case as it stood before the move, or None for a new case.
        """
        self._set_position(process, step, before)
        all_attrs: dict[str, object] = {}
        all_links = list(links)
        entered_at = self.at
        if before:
            all_attrs["from"] = before.step
            all_links += _links_resolving_what_waited(before)
            if "migrated_from" in attrs:  # A migration does not restart the time that the step allows.
                entered_at = before.since
        all_attrs.update({"to": step, **attrs, VERSION_PREDICATE: process.version})
        due = self._due_time(process.steps[step].due, entered_at)
        if due is not None:
            all_attrs["due"] = self._due_attribute(due)
        name = self.snapshot.name(self.case.id)
        title = f"{self.case.key} ({name})" if name else self.case.key
        return self.add_event(MOVE, f"{title} is at {step}", all_attrs, all_links, process.waits_on(step))

    def add_event(
        self,
        type: str,
        text: str,
        attrs: Mapping[str, object],
        links: Sequence[LinkDraft],
        waits_on: Sequence[str] = (),
    ) -> Outcome:
        """Record a move, a request or a ruling about the case, under a key such as `refund:1/move-2`."""
        terms = self.snapshot.terms
        # Declare each attribute's kind of value, so that it is not guessed from the first value, such as a step "1".
        for name, value in attrs.items():
            self.writer.ensure_kind(type, name, values.NUMBER if isinstance(value, int) else values.TEXT)
        earlier_of_type = [event for event in self.earlier_events if fold(terms[event.type]) == type]
        key = self.writer.numbered_key(f"{self.case.key}/{EVENT_WORDS[type]}-", len(earlier_of_type) + 1)
        process_name = terms[self.case.type]
        with self.writer.as_process(process_name):
            links = [LinkDraft("about", self.case.key), *links, *self._waiting_links(waits_on)]
            draft = self.attribution.with_same_speaker(
                "event",
                type=type,
                key=key,
                text=text,
                attrs=attrs,
                links=links,
                at=iso_instant(self.at),
                why=self.attribution.why,
            )
            return self.writer.add(draft)

    def _set_fact(self, name: str, value: object, kind: int | None = None) -> None:
        """Record a fact about the case. If the predicate is new, `kind` becomes the kind of value that it holds."""
        self.writer.ensure_kind(self.snapshot.terms[self.case.type], name, kind)
        fact = self.attribution.with_same_speaker(
            "fact", subject=self.case.key, predicate=name, value=value, at=iso_instant(self.at)
        )
        self.writer.add(fact)

    def _set_position(self, process: Process, step: str, before: Case | None) -> None:
        """Record the facts that hold the case's step and version."""
        if before is None:
            sets_version = True
            sets_step = True
        else:
            sets_version = before.process.version != process.version
            only_version_changes = sets_version and before.step == step
            sets_step = not only_version_changes  # Even a move from a step to itself records the step.
        with self.writer.as_process(process.name):
            if sets_step:
                self._set_fact(STEP, step, values.TEXT)
            if sets_version:
                self._set_fact(VERSION_PREDICATE, process.version, values.NUMBER)

    def _due_time(self, step_due: str | None, entered_at: int) -> int | None:
        """Return when a step is due, or None.

        `step_due` is either a duration, which counts from `entered_at`, or a name in braces such as `{deadline}`. The
        name is that of a fact about the case, which holds the date.
        """
        if not step_due:
            return None
        predicate = fact_named(step_due)
        if not predicate:
            # `duration` gives None only for invalid text, which is refused when a process is defined.
            return entered_at + (duration(step_due) or 0)
        snapshot = self.snapshot
        fact = snapshot.fact(self.case.id, snapshot.terms.find(predicate))
        due = None
        if fact and fact.value:
            due = deadline(snapshot, fact.value.kind, fact.value.stored)
        if due is None:
            self.writer.warn(f"{self.case.key} has no date in {predicate}, so this step has no due time")
        return due

    def _due_attribute(self, due: int) -> str | None:
        """Return the text of a move's attribute `due`: an instant, or a day if that attribute already holds dates."""
        kind = self.writer.ensure_kind(MOVE, "due", values.INSTANT)  # If `due` has a kind already, it keeps that one.
        if kind == values.DATE:
            return self.writer.zone.day(due)
        return iso_instant(due)

    def _waiting_links(self, parties: Sequence[str]) -> list[LinkDraft]:
        """Return a `for` link to each party.

        A party such as `{assignee}` means whoever the case's fact `assignee` names. If there is no such fact, warn.
        """
        links = []
        for party in dict.fromkeys(party_keys(self.snapshot, self.case, parties)):
            if missing_fact := fact_named(party):  # The party is still in braces, so `party_keys` found no such fact.
                self.writer.warn(f"{self.case.key} has no {missing_fact}, so it does not wait on {party}")
            else:
                links.append(LinkDraft("for", self.writer.find_or_create_actor(party).key))
        return links


def _links_resolving_what_waited(case: Case) -> list[LinkDraft]:
    """Return the links by which a new move resolves the case's last move and open requests, so they stop pending."""
    waiting_events = [case.last_move] if case.last_move else []
    waiting_events += case.requests_with_outcome("open")
    return [LinkDraft("resolves", event.node.key) for event in waiting_events]
