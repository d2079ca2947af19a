"""Admits a proposed lesson: as a new one, in place of another, or as the confirmation of one that is known."""

from __future__ import annotations

from project_memory.learning.activity.episodes import Fix
from project_memory.learning.activity.steps import SessionStep
from project_memory.learning.lessons import recording, standing
from project_memory.learning.lessons.likeness import NEAR_LIKENESS, likeness, subject_words
from project_memory.learning.lessons.recording import LONGEST_EVIDENCE
from project_memory.learning.lessons.standing import Trust
from project_memory.learning.reflection.packets import Packet
from project_memory.learning.reflection.proposals import Proposal
from project_memory.model.drafts import Draft
from project_memory.model.errors import Refused, Unknown
from project_memory.model.records import Node
from project_memory.model.text import clip, words
from project_memory.store.questions.lessons import every_lesson
from project_memory.writing.writer import Writer


class ProposedLessons:
    """Stores the lessons proposed for one packet. `learned` and `confirmed` collect their keys."""

    def __init__(self, writer: Writer, packet: Packet) -> None:
        self.writer = writer
        self.packet = packet
        self.learned: list[str] = []
        self.confirmed: list[str] = []

    def admit(self, proposal: Proposal, cited: list[SessionStep]) -> None:
        """Confirm the lesson that says the same, or else store a new one. `cited` has the steps given as evidence."""
        same_lesson = self._in_force(proposal.confirms) if proposal.confirms else self._find_same(proposal)
        if same_lesson and not self._is_newly_stated(same_lesson, proposal):
            if recording.confirm(self.writer, same_lesson, self.packet.session):
                self.confirmed.append(same_lesson.key)
            return
        # A known lesson gets this far only if the proposal restates it in the person's words, and so replaces it.
        replaced = same_lesson
        if not replaced and proposal.supersedes:
            replaced = self._in_force(proposal.supersedes)
        fix = self._cited_fix(proposal, cited)
        draft = self._draft(proposal, cited, fix)
        if replaced:
            self._check_may_replace(replaced, proposal, fix)
            draft.supersedes = [replaced.key]
        self.learned.append(recording.add_lesson(self.writer, draft))

    def _is_newly_stated(self, lesson: Node, proposal: Proposal) -> bool:
        """Whether the proposal quotes the person for a lesson that no person had stated until now."""
        return bool(proposal.quote) and bool(proposal.text) and self._trust(lesson).standing != "stated"

    def _check_may_replace(self, lesson: Node, proposal: Proposal, fix: Fix | None) -> None:
        """Refuse to replace a lesson by one with weaker evidence.

        A proposal with a quote may replace any lesson. A proposal with a fix may replace a lesson that no person
        stated. A proposal with neither may replace only a lesson that is unproven, held or failing.
        """
        if proposal.quote:
            return
        trust = self._trust(lesson)
        is_proven = trust.is_offered  # A lesson is offered unless it is unproven, held or failing.
        if trust.standing == "stated" or (is_proven and not fix):
            raise Refused(f"{lesson.key} has better evidence than this", "quote the person, or propose it as new")

    def _cited_fix(self, proposal: Proposal, cited: list[SessionStep]) -> Fix | None:
        """Return the fix that proves the proposal, or None.

        The proposal must cite the step at which the fix worked, and its text must contain the shell line that worked.
        """
        for fix in self.packet.fixes:
            if fix.success in cited and fix.works in proposal.text:  # `success` is the step, and `works` the line.
                return fix
        return None

    def _draft(self, proposal: Proposal, cited: list[SessionStep], fix: Fix | None) -> Draft:
        attrs: dict[str, object] = {"session": self.packet.session}
        # Keep the cited steps as evidence, except the person's turns, whose kind is "say".
        steps = [clip(f"{step.outcome}: {step.text}", LONGEST_EVIDENCE) for step in cited if step.kind != "say"]
        if steps:
            attrs["step"] = steps
        if fix:
            attrs.update(recording.evidence_of(fix, self.packet.session))
        draft = Draft("lesson", text=proposal.text, quote=proposal.quote or None, attrs=attrs, skill=proposal.skill)
        draft.why = proposal.why or None
        if proposal.command:
            draft.command = proposal.command
        elif fix:
            draft.command = fix.goal
        if proposal.path:
            draft.path = [proposal.path]
        return draft

    def _find_same(self, proposal: Proposal) -> Node | None:
        """Return the lesson in force with the same words, or None.

        If the proposal is only similar to a lesson, `_check_similar` may refuse it.
        """
        snapshot = self.writer.snapshot
        subject = subject_words(proposal.text)
        similar_lessons = [
            lesson
            for lesson in every_lesson(snapshot)
            if likeness(subject, subject_words(lesson.text)) >= NEAR_LIKENESS
        ]
        for lesson in similar_lessons:
            if snapshot.status_of(lesson) == "current" and words(lesson.text) == words(proposal.text):
                return lesson
        for lesson in similar_lessons:
            self._check_similar(lesson, proposal)
        return None

    def _check_similar(self, lesson: Node, proposal: Proposal) -> None:
        """Refuse a proposal that resembles `lesson`, unless there are grounds for storing it anyway.

        If the lesson was rejected, the proposal needs a new quote. If it is in force, the proposal must say that it is
        new, or which lesson it supersedes.
        """
        status = self.writer.snapshot.status_of(lesson)
        has_new_quote = bool(proposal.quote) and proposal.quote != lesson.quote
        if status in ("voided", "closed") and not has_new_quote:
            raise Refused(f"{lesson.key} said nearly the same, and was rejected")
        if status == "current" and not proposal.new and not proposal.supersedes:
            raise Refused(
                f"it is close to {lesson.key} ({clip(lesson.text, 100)})",
                f'add "confirms": "{lesson.key}", "supersedes": "{lesson.key}" or "new": true',
            )

    def _in_force(self, key: str) -> Node:
        snapshot = self.writer.snapshot
        lesson = snapshot.node_with_key(key)
        if not lesson or snapshot.terms[lesson.type] != "lesson" or snapshot.status_of(lesson) != "current":
            raise Unknown(f"{clip(key, 80)} is not a lesson in force")
        return lesson

    def _trust(self, lesson: Node) -> Trust:
        return standing.trust_of(self.writer.memory, self.writer.snapshot, lesson)
