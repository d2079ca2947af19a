"""Builds the reminder, which is the text that is added to a prompt.

It has a fixed line, the lessons of any skill that the prompt names, and the few records that bear on the prompt.
"""

from __future__ import annotations

from project_memory.brief.injection import Injection
from project_memory.brief.sources import Source, Sources
from project_memory.hosts.prompts import skills_typed
from project_memory.learning.lessons import standing
from project_memory.model.records import Node
from project_memory.recall import index
from project_memory.recall.offers import JudgedRecord, choose_offers, judge
from project_memory.recall.requests import Request
from project_memory.store.memory import Memory
from project_memory.store.snapshot import Snapshot

LINE = "Project memory: check its index for this task; record what the person decides."
_BEFORE_RECORDS = " These stored records may bear on this prompt:"
# This is appended to LINE, so "its" refers to the project memory.
_REQUEST_TO_REFLECT = " Something said lately may be worth keeping: when this task is done, run its `learn prepare`."
_MOST_RECORDS = 3
_TEXT_WIDTH = 220


class Reminder:
    """Works out the `text` to add to a prompt, and the `shown_ids` of the records in it.

    The argument `shown` lists, by their shown ids, the records that the agent has already seen. They are not repeated.
    """

    def __init__(
        self,
        memory: Memory,
        snapshot: Snapshot,
        prompt: str,
        shown: set[str],
        host: str = "",
        *,
        asks_to_reflect: bool = False,
    ) -> None:
        # `judged` and `outcomes` are kept for `reminder --explain`.
        self.judged: list[JudgedRecord] = []  # Every record that was weighed against the prompt.
        self.outcomes: dict[JudgedRecord, str] = {}  # For each that scored high enough: "offered", or why it was not.

        head = (LINE + _REQUEST_TO_REFLECT) if asks_to_reflect else LINE
        injection = Injection(head + _BEFORE_RECORDS, memory.settings.number("reminder.budget"), shown)
        self._injection = injection
        with Sources(memory, snapshot, host) as sources:
            if skills := skills_typed(prompt):
                # Imported here because few prompts name a skill.
                from project_memory.brief.lessons import add_scoped
                from project_memory.learning.lessons.scopes import Occasion

                add_scoped(injection, sources, Occasion(skills=skills))
            if prompt:
                for source in sources.all:
                    self._add_offers(source, Request(prompt))
        self.text = "\n".join([head + _BEFORE_RECORDS, *injection.lines]) if injection.lines else head
        self.shown_ids = injection.added_ids

    def _add_offers(self, source: Source, request: Request) -> None:
        if not index.is_current(source.snapshot.db):  # A hook has no time to rebuild the search index.
            return
        judged = judge(source.snapshot, request)
        self.judged += judged
        judged_by_id = {record.node.id: record for record in judged}
        for hit in choose_offers(source.snapshot, judged):
            # If the record that matched has been replaced, `hit.node` is its replacement. If it is a question that has
            # been answered, the answer is offered.
            matched = hit.candidate.node
            to_offer = hit.answers[0] if hit.answers else hit.node
            outcome = self._offer(source, to_offer)
            if to_offer.root != matched.root:
                outcome += f", as {to_offer.key}"
            self.outcomes[judged_by_id[matched.id]] = outcome

    def _offer(self, source: Source, node: Node) -> str:
        """Add a record if it may be added, and say what became of it."""
        injection = self._injection
        if source.is_known_already(node):  # For example, the host has loaded it from an instruction file.
            return "the agent has it from elsewhere, or it is not meant for this person"
        if not injection.is_new(source, node):
            return "already shown in this context"
        if not standing.may_be_offered(source.memory, source.snapshot, node):
            return "not trusted enough to be offered unasked"
        if len(injection.lines) >= _MOST_RECORDS:
            return "no room was left"
        was_added = injection.add(source.line(node, width=_TEXT_WIDTH), source.shown_id(node))
        return "offered" if was_added else "no room was left"
