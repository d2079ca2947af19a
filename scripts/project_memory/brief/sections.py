"""The brief's sections, and the lines that compete for room in them.

The brief has a budget of bytes, so not every line fits. The "essential" lines get room first, and then the "wanted"
ones. Entries that get no line are only named, in the brief's index.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

from project_memory.brief import handoffs
from project_memory.brief.index import listing_command
from project_memory.brief.inventory import Inventory, interleaved
from project_memory.brief.sources import Source, Sources
from project_memory.learning.lessons import standing
from project_memory.model.records import Node
from project_memory.model.text import shell_word
from project_memory.model.vocabulary import DEFINITION, MEMORY, MESSAGE
from project_memory.query.pending import PendingEvent, pending, waits_on, with_own_first
from project_memory.store.definitions import high_volume_types
from project_memory.store.questions import briefing as questions
from project_memory.store.questions.skills import LEDGER_TYPE, SKILL_TYPE

_MOST_WANTED = 8  # The wanted lines include at most this many of one kind, such as lessons.
_NEWEST_DECISIONS = 3  # The wanted lines start with this many decisions.
_MOST_OVERDUE = 30
_MOST_LATEST = 3
_HANDOFF_WIDTHS = (900, 400, 150)  # A handoff is clipped to the first of these that fits.
_TYPES_WITH_INTERNAL_FACTS = ("lesson", SKILL_TYPE, "paragraph", "section")  # Only the program writes their facts.


class Section:
    """One heading of the brief, and the lines under it."""

    def __init__(self, title: str, *, command: str, total: int = 0) -> None:
        self.title = title
        self.heading = f"## {title}"
        self.command = command  # The command that lists all of its records.
        self.total = total  # How many records belong here, whether they are shown or not.
        self.unlisted_count = 0  # How many of them appear neither in `lines` nor in the brief's index.
        self.lines: list[str] = []

    def rendered(self) -> list[str]:
        """The section as it is printed. With nothing to show, it has no heading either."""
        body = list(self.lines)
        if self.unlisted_count > 0:
            body.append(f"({self.unlisted_count:,} more: {self.command})")
        return [self.heading, *body] if body else []


class Line:
    """A line that may get room in a section. `node` is the record that it shows, if there is one.

    Each of the `wordings` is a function that returns a text for the line. The one with the longest text comes first.
    They are functions because making a text takes queries, which are put off until there may be room for the line.
    """

    def __init__(self, section: Section, source: Source, node: Node | None, *wordings: Callable[[], str]) -> None:
        self.section = section
        self.source = source
        self.node = node
        self.wordings = wordings


class Sections:
    """The sections, still empty, and the candidate lines with which `budget.fill` fills them.

    `all` has the sections in the order of printing. The `essential` lines get room first, and then the `wanted` ones.
    """

    def __init__(self, sources: Sources, inventory: Inventory, *, with_handoffs: bool) -> None:
        self.source = sources.project
        self.snapshot = inventory.snapshot
        self.inventory = inventory
        self._pinned_ids = {event.id for event in inventory.pinned}
        self._waiting_by_id = {waiting.id: waiting for waiting in pending(self.snapshot)}
        self._high_volume_types = high_volume_types(self.snapshot)

        self.stopped_work = Section("Where work stopped", command="list handoff")
        self.decisions = self._section_of("Decisions and answers in force", "decision", "answer")
        self.rules = self._section_of("Conventions and preferences", "convention", "preference")
        self.questions = Section("Open questions", command="pending", total=inventory.counts.get("question", 0))
        self.lessons = self._section_of("Lessons", "lesson")
        self.personal = Section("Personal, from other projects", command="")
        self.pending = Section("Pending", command="pending", total=len(self._waiting_by_id) - self.questions.total)
        # Actions are entries, so the brief's index names them. The other pending events count as unlisted until they
        # get a line.
        self.pending.unlisted_count = self.pending.total - inventory.counts.get("action", 0)
        self.latest = Section("Latest", command="changes --since DATE")
        self.high_volume = Section(
            "High-volume events (ask with list or aggregate)", command="catalog", total=len(self._high_volume_types)
        )
        self.all = [
            self.stopped_work, self.decisions, self.rules, self.questions, self.lessons, self.personal, self.pending,
            self.latest, self.high_volume,
        ]  # fmt: skip

        personal_rules, personal_lessons = self._personal(sources.personal)
        overdue = with_own_first(
            self.snapshot, [waiting for waiting in self._waiting_by_id.values() if waiting.is_overdue]
        )
        decisions = self._lines(inventory.of("decision", "answer")[:_MOST_WANTED])
        stopped_work = self._where_work_stopped() if with_handoffs else []
        open_questions, other_pending = self._soonest_due()
        self.essential = [
            *stopped_work,
            *self._lines(inventory.pinned),
            *self._unscoped_rules(),
            *personal_rules,
            *self._waiting_lines(overdue[:_MOST_OVERDUE]),
        ]
        self.wanted = [
            *decisions[:_NEWEST_DECISIONS],
            *self._high_volume(),
            *interleaved(
                decisions[_NEWEST_DECISIONS:], self._best_lessons(), open_questions, other_pending, personal_lessons
            ),
            *self._latest(),
        ]

    def rendered(self) -> list[str]:
        lines = []
        for section in self.all:
            lines += section.rendered()
        return lines

    def _section_of(self, title: str, *types: str) -> Section:
        counts = self.inventory.counts
        command = " and ".join(listing_command(type) for type in types if type in counts)
        return Section(title, command=command, total=sum(counts.get(type, 0) for type in types))

    def _lines(self, events: Iterable[Node]) -> list[Line]:
        return [Line(self._section_for(event), self.source, event, partial(self._text, event)) for event in events]

    def _section_for(self, event: Node) -> Section:
        by_type = {
            "handoff": self.stopped_work,
            "decision": self.decisions,
            "answer": self.decisions,
            "convention": self.rules,
            "preference": self.rules,
            "question": self.questions,
            "lesson": self.lessons,
        }
        type = self.snapshot.terms[event.type]
        if type in by_type:
            return by_type[type]
        return self.pending if event.id in self._waiting_by_id else self.latest

    def _text(self, event: Node) -> str:
        marks = ["pinned"] if event.id in self._pinned_ids else []
        if self.snapshot.terms[event.type] == "lesson":
            marks += standing.trust_of(self.source.memory, self.snapshot, event).marks
        if waiting := self._waiting_by_id.get(event.id):
            if waiting.due is not None:
                due = self.snapshot.zone.short(waiting.due)
                marks.append(f"OVERDUE since {due}" if waiting.is_overdue else f"due {due}")
            marks += [f"for {party}" for party in waits_on(self.snapshot, event)]
        return self.source.line(event, marks)

    def _where_work_stopped(self) -> list[Line]:
        lines = []
        for handoff in handoffs.recent_handoffs(self.source):
            marks = [handoffs.age(self.snapshot, handoff.at)]
            wordings = [partial(self.source.line, handoff, marks, width=width) for width in _HANDOFF_WIDTHS]
            lines.append(Line(self.stopped_work, self.source, handoff, *wordings))
        if unfinished := handoffs.work_without_a_handoff(self.source):
            lines.append(Line(self.stopped_work, self.source, None, lambda: unfinished))  # It shows no record.
        self.stopped_work.total = len(lines)
        return lines

    def _unscoped_rules(self) -> list[Line]:
        """Lines for the conventions and preferences that always apply.

        A rule for a certain path, command or skill is left out, since a hook shows it when that comes up.
        """
        rules = self.inventory.of("convention", "preference")
        scoped = questions.scoped_among(self.snapshot, [rule.id for rule in rules])
        return self._lines(rule for rule in rules if rule.id not in scoped)

    def _best_lessons(self) -> list[Line]:
        best = standing.for_brief(self.source.memory, self.snapshot, _MOST_WANTED) if self.lessons.total else []
        lessons = [self.snapshot.exact_node(trust.entry_id) for trust in best]
        return self._lines(filter(self.inventory.may_be_shown, lessons))

    def _soonest_due(self) -> tuple[list[Line], list[Line]]:
        """Lines for what waits and is not overdue: one list for the questions, and one for all else."""
        question_type = self.snapshot.terms.find("question")
        not_overdue = [waiting for waiting in self._waiting_by_id.values() if not waiting.is_overdue]
        open_questions = [waiting for waiting in not_overdue if waiting.type == question_type]
        others = [waiting for waiting in not_overdue if waiting.type != question_type]
        return self._most_pressing(open_questions), self._most_pressing(others)

    def _most_pressing(self, by_due_date: list[PendingEvent]) -> list[Line]:
        """Lines for the first few pending events.

        The newest is moved to the front, so that what was just recorded is seen. In a team, `with_own_first` then moves
        ahead those that wait on the person who uses this copy.
        """
        newest_id = max((waiting.id for waiting in by_due_date), default=None)
        newest = [waiting for waiting in by_due_date if waiting.id == newest_id]
        older = [waiting for waiting in by_due_date if waiting.id != newest_id]
        return self._waiting_lines(with_own_first(self.snapshot, newest + older)[:_MOST_WANTED])

    def _waiting_lines(self, waiting: list[PendingEvent]) -> list[Line]:
        events = [self.snapshot.exact_node(item.id) for item in waiting]
        return self._lines(filter(self.inventory.may_be_shown, events))

    def _latest(self) -> list[Line]:
        """The last few notes, milestones, ordinary events and changed facts."""
        snapshot = self.snapshot
        ordinary_types = self._ordinary_event_types()
        events = self.inventory.of("note", "milestone")[:_MOST_LATEST]
        for type in ordinary_types:
            events += questions.newest_in_force(snapshot, type, _MOST_LATEST)
        events = [event for event in events if event.id not in self._waiting_by_id]
        # Each key is (time, id), so that of two records with the same time, the one recorded later sorts last.
        lines_by_time = {(event.at, event.id): line for event, line in zip(events, self._lines(events))}

        hidden_subject_types = [MEMORY, DEFINITION, *snapshot.terms.find_all(_TYPES_WITH_INTERNAL_FACTS)]
        facts = questions.latest_changed_facts(snapshot, hidden_subject_types, _MOST_LATEST)
        for fact in facts:
            wording = partial(self.source.items.fact_line, fact)
            lines_by_time[fact.at, fact.id] = Line(self.latest, self.source, None, wording)

        entry_count = sum(self.inventory.counts.get(type, 0) for type in ("note", "milestone"))
        event_count = sum(self.inventory.event_counts[type] for type in ordinary_types)
        self.latest.total = entry_count + event_count + len(facts)
        newest_first = sorted(lines_by_time, reverse=True)
        return [lines_by_time[time_and_id] for time_and_id in newest_first[:_MOST_LATEST]]

    def _ordinary_event_types(self) -> list[int]:
        """The types with events in force, except entries, messages, changes to skills and the high-volume types."""
        terms = self.snapshot.terms
        entry_types = terms.find_all(self.inventory.counts)  # The keys of `counts` are the names of entry types.
        excluded = {*entry_types, MESSAGE, terms.find(LEDGER_TYPE), *self._high_volume_types}
        return [
            type for type in self.inventory.event_types if type not in excluded and self.inventory.event_counts[type]
        ]

    def _high_volume(self) -> list[Line]:
        """A line for each high-volume type, with the number of its events and the date of the latest."""
        snapshot = self.snapshot

        def text(type: int) -> str:
            line = f"- {snapshot.terms[type]}: {snapshot.count(type, is_entity=False):,} events"
            if newest := questions.newest_in_force(snapshot, type, limit=1):
                line += f", the latest on {snapshot.zone.day(newest[0].at)}"
            return line

        return [Line(self.high_volume, self.source, None, partial(text, type)) for type in self._high_volume_types]

    def _personal(self, source: Source | None) -> tuple[list[Line], list[Line]]:
        """The personal memory's preferences, and its best lessons."""
        if source is None:
            return [], []
        snapshot = source.snapshot

        def lines(entries: list[Node]) -> list[Line]:
            new = [entry for entry in entries if not source.is_known_already(entry)]
            return [Line(self.personal, source, entry, partial(source.line, entry)) for entry in new]

        preferences = lines(snapshot.events_in_force([snapshot.terms.find("preference")]))
        lessons = lines(
            [snapshot.exact_node(trust.entry_id) for trust in standing.for_brief(source.memory, snapshot, _MOST_WANTED)]
        )
        self.personal.total = len(preferences) + len(lessons)
        # The brief's index names only the project's entries, so these all count as unlisted until they get a line.
        self.personal.unlisted_count = self.personal.total
        self.personal.command = f"--db {shell_word(source.memory.location.path)} brief"
        return preferences, lessons
