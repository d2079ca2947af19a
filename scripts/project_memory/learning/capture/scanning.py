"""Reads the new part of a transcript, and stores the lessons and skills that it shows.

A bookmark says how far a transcript has been read. It is saved in the same write as the findings, so nothing is counted
twice if a scan is killed. The bookmark also lists the steps that are "carried over": those that the next scan must read
again, such as a failure that has not been fixed yet.
"""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from itertools import islice

from project_memory import hosts
from project_memory.hosts.paths import file_of
from project_memory.hosts.transcript import Transcript
from project_memory.learning import counters
from project_memory.learning.activity.episodes import WINDOW, Episodes, Fix
from project_memory.learning.activity.steps import SessionStep, StepReader
from project_memory.learning.capture import agenda, bookmarks, unknown_lines
from project_memory.learning.capture.conversation import Conversation
from project_memory.learning.capture.recurring_errors import recurring_failures
from project_memory.learning.lessons import earlier as old_release_lessons
from project_memory.learning.lessons import recurrence
from project_memory.learning.lessons.fixes import CommandLessons, lasting_fixes
from project_memory.learning.skills import earlier as old_release_skills
from project_memory.learning.skills import procedures, upkeep
from project_memory.learning.skills.curation import Curator
from project_memory.learning.skills.records import USES
from project_memory.store.memory import Memory
from project_memory.writing.caller import Caller
from project_memory.writing.redaction import Redactor
from project_memory.writing.writer import Writer

_STEPS_PER_WRITE = 1000
_LOCK_TIMEOUT = 600.0  # Seconds.
_NANOSECONDS_PER_MICROSECOND = 1000


@dataclass
class Report:
    """What a scan read and found. `lessons` and `confirmed` are lessons' keys, and `skills` describes each change."""

    transcripts: int = 0
    bytes: int = 0
    steps: int = 0
    unknown_lines: int = 0
    lessons: list[str] = field(default_factory=list)
    confirmed: list[str] = field(default_factory=list)
    skills: list[str] = field(default_factory=list)


def redactor_for(memory: Memory) -> Redactor:
    """Return a redactor that works even if the `redact` setting is off, since nobody chose to store a transcript."""
    return Redactor(memory.settings.text("redact.patterns"))


def session_of(transcript: Transcript) -> str:
    return transcript.session or os.path.basename(transcript.path)


def scan_transcript(memory: Memory, caller: Caller, path: str) -> Report:
    return scan_all(memory, caller, [path])


def scan_all(memory: Memory, caller: Caller, paths: list[str], *, is_past: bool = False) -> Report:
    """Scan the transcripts, after waiting for any scan that is running.

    With `is_past` they are of past sessions, whose turns do not count towards any skill's usage.
    """
    report = Report()
    memory.release()  # End any open read, which would block other writers while this waits.
    with bookmarks.exclusive(memory.location, "scan", wait=_LOCK_TIMEOUT):
        upkeep.take_in(memory)  # Stores any changes that were made to the skills' files by hand.
        for path in paths:
            report.transcripts += 1
            memory.release()
            has_more = True
            while has_more:
                has_more = Scan(memory, caller, path, report, is_past=is_past).run()
        upkeep.publish(memory)  # Writes the skills' files.
    return report


class Scan:
    """Reads up to `_STEPS_PER_WRITE` steps of a transcript with no lock on the memory, and stores what they show.

    In the methods, `new` are those steps, and `earlier` are the steps that the last scan carried over.
    """

    def __init__(self, memory: Memory, caller: Caller, path: str, report: Report, *, is_past: bool) -> None:
        self.memory = memory
        self.report = report
        self.is_past = is_past
        self.bookmark = bookmarks.bookmark_for(memory, path)
        self.transcript = hosts.open_transcript(path, self.bookmark.position)
        self.session = session_of(self.transcript)
        # Whoever starts the scan, what it finds was observed in an agent's work, and no person has stated it.
        agent = self.transcript.agent or caller.agent or upkeep.KEEPER
        self.caller = Caller.learner(caller.location, agent, self.session)
        # A "look" is a shell line that changes nothing, such as `cat`. Looks are read, but not counted in the report.
        self.reader = StepReader(redactor_for(memory), with_looks=True)
        self.episodes = Episodes()
        self.conversation = Conversation(memory, self.transcript, self.bookmark.key)

    def run(self) -> bool:
        """Read and store the next steps, and return whether there may be more."""
        earlier = self._reread_carried()
        new = list(islice(self.reader.read(self.conversation.items()), _STEPS_PER_WRITE))
        if self.transcript.position == self.bookmark.position:  # The transcript has no new lines.
            return False
        for step in new:
            self.episodes.add(step)
        notable_turn_offset = self.conversation.last_turn_worth_a_look()
        fixes = lasting_fixes(self.episodes.fixes, new)
        with Writer(self.memory, self.caller) as writer:
            self._update_lessons(writer, fixes, earlier, new)
            self._update_skills(Curator(writer), fixes, earlier, new)
            self._move_bookmark([*earlier, *new])
            self.conversation.store(writer, self.reader.redactor)
            self._note_material(notable_turn_offset)
            self._note_unknown_lines()
        self.report.steps += len([step for step in new if step.kind != "look"])
        return len(new) == _STEPS_PER_WRITE

    def _reread_carried(self) -> list[SessionStep]:
        """Read again the steps that the last scan carried over, to reopen its episodes, and return them."""
        earlier = list(self.reader.read(self.transcript.items_at(self.bookmark.carried)))
        for step in earlier:
            self.episodes.add(step)
        # The last scan has already stored the fixes and failures of these steps.
        self.episodes.fixes.clear()
        self.episodes.failures.clear()
        return earlier

    def _update_lessons(
        self, writer: Writer, fixes: list[Fix], earlier: list[SessionStep], new: list[SessionStep]
    ) -> None:
        # Note which of the lessons that an older release made are outdated.
        old_release_lessons.note_verdicts(self.memory, writer.snapshot)
        for failure in self.episodes.failures:
            recurrence.note(self.memory.state, failure, self.session)
        lessons = CommandLessons(writer, self.session, self.transcript.cwd)
        steps_so_far = list(earlier)
        for step in new:
            for fix in fixes:
                if fix.success is step:
                    lessons.learn(fix)
            lessons.score(step, steps_so_far[-WINDOW:])  # Counts a win or a loss for each lesson that the step follows.
            steps_so_far.append(step)
        if self.episodes.failures or fixes:
            lessons.count_recurrences()
            recurrence.forget_rare(self.memory.state)
        self.report.lessons += lessons.learned
        self.report.confirmed += lessons.confirmed

    def _update_skills(
        self, curator: Curator, fixes: list[Fix], earlier: list[SessionStep], new: list[SessionStep]
    ) -> None:
        if not self.is_past:
            self._count_uses(curator, new)
        for fix in fixes:
            for skill in curator.changeable():
                curator.replace_step(skill, failed=fix.false_starts[0], worked=fix.works, session=self.session)
        old_release_skills.hold_outdated(curator)  # Sends to review the skills that today's rules would not make.
        procedures.learn_procedures(curator, self.session, earlier, new)
        self.report.skills += curator.changes

    def _count_uses(self, curator: Curator, new: list[SessionStep]) -> None:
        """Count the person's turns, and each skill's uses. A skill counts once in a turn, however often it is used."""
        state = self.memory.state
        used_this_turn = self.bookmark.used  # It is changed in place, and saved with the bookmark.
        id_by_name = {}  # If a skill was merged into another, a use of its name counts for that other skill.
        for skill in curator.active():
            for name in (skill.name, *skill.absorbed):
                id_by_name[name] = skill.node.id
        counters.add_turns(state, len([step for step in new if step.kind == "say"]))
        for step in new:
            if step.kind == "say":  # A message from the person, which starts a turn.
                used_this_turn.clear()
            for name in step.skills:
                if name in id_by_name and id_by_name[name] not in used_this_turn:
                    counters.increase(state, USES, id_by_name[name])
                    used_this_turn.append(id_by_name[name])

    def _move_bookmark(self, steps: list[SessionStep]) -> None:
        bookmark = self.bookmark
        self.report.bytes += self.transcript.position - bookmark.position
        bookmark.position = self.transcript.position
        bookmark.carried = self._offsets_to_carry(steps)
        # `reflected` says how far the transcript has been reflected on. Another process may have moved it meanwhile.
        bookmark.reflected = bookmarks.bookmark_for(self.memory, bookmark.path).reflected
        bookmark.save(self.memory)

    def _offsets_to_carry(self, steps: list[SessionStep]) -> list[int]:
        """Return the offsets of the transcript's lines that the next scan must read again.

        Those lines hold:
        - the steps of the episodes that are still open;
        - the last few successes and edits, which may turn out to be the start of a procedure;
        - the tool calls whose results have not arrived yet.
        """
        successes_and_edits = [step for step in steps[-WINDOW:] if step.succeeded_parts or step.changes_files]
        needed = self.episodes.unfinished() + successes_and_edits[-procedures.MOST_STEPS :]
        offsets = {offset for step in needed for offset in step.offsets}
        offsets.update(call.offset for call in self.reader.pending_calls.values())
        return sorted(offsets)

    def _note_material(self, notable_turn_offset: int | None) -> None:
        """Queue the transcript for reflection, if it has a notable turn or a recurring error not yet reflected on."""
        failed_steps = recurring_failures(self.memory, self.session, self.episodes.failures)
        offsets = [step.offsets[-1] for step in failed_steps]
        if notable_turn_offset is not None:
            offsets.append(notable_turn_offset)
        if offsets and max(offsets) >= self.bookmark.reflected:
            written_at = os.stat(file_of(self.bookmark.path)).st_mtime_ns // _NANOSECONDS_PER_MICROSECOND
            agenda.note_material(self.memory, self.bookmark.key, offset=max(offsets), written_at=written_at)

    def _note_unknown_lines(self) -> None:
        """Note which lines and tool calls could not be read, which may mean that a host has changed its format."""
        transcript = self.transcript
        unknown_lines.note_calls(
            self.memory.state, self.session, made=transcript.calls_made, read=transcript.calls_understood
        )
        if line_count := self.transcript.unknown_lines:
            self.report.unknown_lines += line_count
            unknown_lines.add(self.memory.state, self.session, line_count)
        elif not self.is_past:
            unknown_lines.note_understood(self.memory.state, self.session)
