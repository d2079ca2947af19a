"""Takes in what was done to the skills' files by hand, and archives the skills that are not used.

A new skill is on probation for `skills.probation` turns, and is archived if none of them uses it.
"""

from __future__ import annotations

import os
from collections.abc import Callable

from project_memory.learning import counters
from project_memory.learning.skills import copies, earlier, records, schedule
from project_memory.learning.skills.curation import Curator
from project_memory.learning.skills.markdown import parse_skill_file
from project_memory.learning.skills.records import Skill
from project_memory.model.drafts import Draft
from project_memory.model.text import counted
from project_memory.model.times import NEVER
from project_memory.model.vocabulary import MAX_TEXT
from project_memory.store.memory import Memory
from project_memory.writing.caller import Caller
from project_memory.writing.writer import Writer

KEEPER = "agent:project-memory"  # The actor of changes that no agent or person asked for.
_LONGEST_EDIT = MAX_TEXT // 4  # In characters. MAX_TEXT is in bytes, and a character may take four.


def run_curation(memory: Memory, writer: Writer, attribution: Draft, job: Callable[[Curator], object]) -> list[str]:
    """Run `job` in a write, and return a line for each change that it made to the skills.

    Hand edits are taken in before the job, and the skills' files are written after it. `attribution` is a draft that
    carries only who asked, in which words and why.
    """
    if not writer.dry_run:
        take_in(memory)
    with writer:
        curator = Curator(writer, attribution)
        job(curator)
    if not writer.dry_run:
        publish(memory)
    return curator.changes


def take_in(memory: Memory) -> None:
    """Store what was done to the skills' files by hand.

    An edited file becomes the skill's new version. That also pins the skill, so that from then on it changes only at a
    person's request. If a file was deleted, its skill is archived.
    """
    snapshot = memory.snapshot()
    # A file written before the last erasure may hold erased text. `has_new_edit` uses this count to ignore such files.
    erasures = copies.erasure_count(snapshot)
    skills = [skill for skill in records.all_skills(memory, snapshot) if skill.has_files]
    # A skill may have a folder for each host. A folder's `text` is empty if its file has been deleted.
    folders = [folder for skill in skills for folder in copies.written_copies(memory, skill)]
    if not any(folder.is_edited or not folder.text for folder in folders):
        return
    with Writer(memory, Caller.learner(memory.location, KEEPER)) as writer:
        curator = Curator(writer)
        for skill in skills:
            _take_in_skill(curator, skill, erasures)


def _take_in_skill(curator: Curator, skill: Skill, erasures: str) -> None:
    memory = curator.memory
    folders = copies.written_copies(memory, skill)
    edited = [
        folder for folder in folders if folder.text.strip() and copies.has_new_edit(memory, skill, folder, erasures)
    ]
    if edited:
        for folder in sorted(edited, key=lambda folder: os.path.getmtime(folder.file)):  # The newest edit wins.
            curator.take_edit(skill, parse_skill_file(folder.text[:_LONGEST_EDIT]))
        copies.note_taken_in(memory, skill, edited)
    elif any(not folder.text for folder in folders):
        curator.archive(skill, "its file was deleted by hand")


def publish(memory: Memory) -> None:
    """Write the skills' files. If a host's sandbox forbids that, a hook writes them later, from outside the sandbox."""
    try:
        copies.sync(memory)
    except OSError as error:
        memory.notices.append(f"{error.filename} could not be written, and will be when the next session starts")


def run_upkeep(memory: Memory) -> None:
    """Take in hand edits, retire outdated and unused skills, write the files, and note when upkeep is next due.

    The hook for a session's start calls this when `schedule.is_upkeep_due`.
    """
    take_in(memory)
    probation = memory.settings.number("skills.probation")
    with Writer(memory, Caller.learner(memory.location, KEEPER)) as writer:
        curator = Curator(writer)
        earlier.hold_outdated(curator)  # If an earlier release made a skill that is now outdated, send it to review.
        _archive_unused(curator, probation)
        _archive_excess(curator, probation, memory.settings.number("skills.capacity"))
        # Upkeep is next due when the first probation runs out. If every skill has been used, that is NEVER.
        unused = [skill for skill in curator.changeable() if not skill.uses]
        turns_left = min((probation - skill.turns for skill in unused), default=NEVER)
    copies.sync(memory)
    with memory.transaction():
        schedule.note_upkeep(memory, next_turn=counters.turns(memory.state) + turns_left)


def _archive_unused(curator: Curator, probation: int) -> None:
    for skill in curator.changeable():
        if not skill.uses and skill.turns >= probation:
            curator.archive(skill, f"unused in {counted(skill.turns, 'turn')} (probation {probation})")


def _archive_excess(curator: Curator, probation: int, capacity: int) -> None:
    """Archive the least used skills until no more than `capacity` are active. Those on probation are archived last."""
    excess = len(curator.active()) - capacity
    if excess <= 0:
        return
    candidates = sorted(curator.changeable(), key=lambda skill: (skill.turns < probation, skill.rate))
    for skill in candidates[:excess]:
        curator.archive(skill, f"used in {skill.uses} of {counted(skill.turns, 'turn')} (capacity {capacity})")
