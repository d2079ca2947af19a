"""Keeps the copies of each skill, one in each host's folder, in line with its records.

Here a "copy" is one folder with a generated SKILL.md, and not a clone's memory.
"""

from __future__ import annotations

from project_memory.learning.skills import files
from project_memory.learning.skills.files import Folder
from project_memory.learning.skills.records import Skill, all_skills
from project_memory.store.memory import Memory
from project_memory.store.snapshot import Snapshot

# Local state is divided into areas. These two areas have a value for each skill's id.
# Which copies exist, as their positions in the list from `files.folders_for`. "02" means the first and the third.
_WRITTEN = "skill.written"
# The hand edits that were last stored in the memory, each given by its `_edit_id`.
_TAKEN_IN = "skill.edits"


def erasure_count(snapshot: Snapshot) -> str:
    """Return the number of erasures so far, as text, which is how `Folder.erasures` has it."""
    return str(snapshot.erasure_count())


def written_copies(memory: Memory, skill: Skill) -> list[Folder]:
    """The copies that were there after the last `sync`."""
    positions = memory.state.get(_WRITTEN, str(skill.node.id)) or ""
    folders = files.folders_for(memory.location, skill.name)
    return [folder for position, folder in enumerate(folders) if str(position) in positions]


def sync(memory: Memory) -> None:
    """Make the generated files match the records. If one cannot be changed, do the rest and raise its `OSError`.

    A file that a person has edited or deleted is left as it is, for `upkeep` to record. But after an erasure an edited
    file is rewritten, since nothing can tell whether it holds erased text.
    """
    snapshot = memory.snapshot()
    skills = {snapshot.permanent_id(skill.node.id): skill for skill in all_skills(memory, snapshot) if skill.has_files}
    problems: list[OSError] = []
    _remove_others(memory, skills, problems)
    positions = {str(skill.node.id): _write_copies(memory, snapshot, skill, problems) for skill in skills.values()}
    _note_written(memory, positions)
    if problems:
        raise problems[0]


def has_new_edit(memory: Memory, skill: Skill, folder: Folder, current_erasures: str) -> bool:
    """Whether the copy has a hand edit that is not yet in the memory.

    A file from before the last erasure does not count, since it may hold erased text.
    """
    if not folder.is_edited or folder.erasures != current_erasures:
        return False
    taken_in = memory.state.get(_TAKEN_IN, str(skill.node.id)) or ""
    return _edit_id(folder) not in taken_in.split()


def note_taken_in(memory: Memory, skill: Skill, folders: list[Folder]) -> None:
    """Record that the hand edits in these folders are now stored in the memory."""
    memory.state.put(_TAKEN_IN, str(skill.node.id), " ".join(_edit_id(folder) for folder in folders))


def _edit_id(folder: Folder) -> str:
    """Identify a hand edit by the digests of the generated text and of the edited text."""
    return f"{folder.digest}-{files.digest(folder.text)}"


def _remove_others(memory: Memory, skills: dict[str, Skill], problems: list[OSError]) -> None:
    """Remove the generated folders that are not copies of these skills, which are given by permanent id."""
    for folder in files.generated(memory.location):
        skill = skills.get(folder.skill_id)
        if skill and skill.name == folder.name:
            continue
        try:
            folder.remove()
        except OSError as error:
            problems.append(error)


def _write_copies(memory: Memory, snapshot: Snapshot, skill: Skill, problems: list[OSError]) -> str:
    """Write a skill's copies, except those changed by hand. Add any errors to `problems`.

    Return the positions of the copies, such as "02", for `_WRITTEN`. Those that were changed by hand are included.
    """
    current_erasures = erasure_count(snapshot)
    deleted_by_hand = [folder.path for folder in written_copies(memory, skill) if not folder.text]
    positions = ""
    for position, folder in enumerate(files.folders_for(memory.location, skill.name)):
        if folder.is_foreign:  # It holds files that this program did not generate.
            continue
        is_changed_by_hand = folder.path in deleted_by_hand or has_new_edit(memory, skill, folder, current_erasures)
        try:
            if not is_changed_by_hand:
                folder.write(snapshot.permanent_id(skill.node.id), skill.text, current_erasures)
        except OSError as error:
            problems.append(error)
        else:
            positions += str(position)
    return positions


def _note_written(memory: Memory, positions: dict[str, str]) -> None:
    """Store which copies each skill has, by the skill's id. Nothing is written if that is unchanged."""
    before = memory.state.all(_WRITTEN)
    memory.release()  # End the read, so that a write can start.
    if positions == before:
        return
    with memory.transaction():
        for id in before:
            memory.state.remove(_WRITTEN, id)
        for id, digits in positions.items():
            memory.state.put(_WRITTEN, id, digits)
