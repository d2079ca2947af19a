"""Finds the entries for a skill, a command, an error or a file."""

from __future__ import annotations

from collections.abc import Sequence

from project_memory.learning.lessons import standing
from project_memory.learning.lessons.standing import Trust
from project_memory.store.memory import Memory
from project_memory.store.questions import lessons as questions
from project_memory.store.snapshot import Snapshot

# Hooks run this, so the work is bounded whatever the agent did.
_MOST_PER_SCOPE = 60
_MOST_SKILLS = 20
_LONGEST_LINE = 2000
_MOST_PARTS = 12
_MOST_WORDS = 6


class Occasion:
    """What the agent has just done, for which entries may come up.

    skills        the names of the skills that it used
    command       its shell line, if that failed
    globs         the entries' `--path` values that its call matched
    commands_run  the entries' `--command` values that its call matched
    signatures    those of the errors in the output, whether or not the command failed
    """

    def __init__(
        self,
        *,
        skills: Sequence[str] = (),
        command: str = "",
        globs: Sequence[str] = (),
        commands_run: Sequence[str] = (),
        signatures: Sequence[str] = (),
    ) -> None:
        self.signatures = signatures
        self.skills = skills
        self.command = command
        self.globs = globs
        self.commands_run = commands_run


def lessons_for(memory: Memory, snapshot: Snapshot, occasion: Occasion) -> list[Trust]:
    """Return the trust of each entry whose scope fits the occasion, best first. Those held for review are left out."""
    ids = questions.scoped_to_names(snapshot, "skill", _skill_names(snapshot, occasion.skills), _MOST_PER_SCOPE)
    ids += questions.scoped_to_names(snapshot, "signature", list(occasion.signatures), _MOST_PER_SCOPE)
    for id in questions.scoped_to_names(snapshot, "command", _command_names(occasion.command), _MOST_PER_SCOPE):
        if not occasion.signatures or not _is_for_one_error(snapshot, id):
            ids.append(id)
    ids += questions.scoped_to_names(snapshot, "path", list(occasion.globs), _MOST_PER_SCOPE)
    for id in questions.scoped_to_names(snapshot, "command", list(occasion.commands_run), _MOST_PER_SCOPE):
        if snapshot.type_of(id) != snapshot.terms.find("lesson"):  # A lesson comes up only when its command fails.
            ids.append(id)
    return [trust for trust in standing.trusts(memory, snapshot, ids) if not trust.is_held]


def signatures_in(line: str, output: str, *, has_failed: bool) -> list[str]:
    """The signatures that the errors in an output may have, whichever of the line's programs printed them."""
    if not output:
        return []
    from project_memory.learning.shell import errors
    from project_memory.learning.shell.parsing import parse, through_ssh

    error_lines = errors.complaints(output, has_failed=has_failed)
    parts = through_ssh(parse(line[:_LONGEST_LINE]))[:_MOST_PARTS]
    programs = {part.program for part in parts} or {""}  # Some signatures need no program, so try even without one.
    return sorted({error.signature(program) for error in error_lines for program in programs})


def _is_for_one_error(snapshot: Snapshot, id: int) -> bool:
    """Whether the lesson is for a particular error, and so is no help when its command fails in another way."""
    lesson = snapshot.exact_node(id)
    has_signature = bool(questions.text_attribute(snapshot, lesson, "signature"))
    return has_signature and not questions.text_attribute(snapshot, lesson, "any_error")


def _skill_names(snapshot: Snapshot, skills: Sequence[str]) -> list[str]:
    """The skills' own names, and those of the skills that were merged into them."""
    names = list(skills[:_MOST_SKILLS])
    absorbed = snapshot.terms.find("absorbed")  # The predicate that lists the skills merged into a skill.
    if not absorbed:
        return names
    for name in skills[:_MOST_SKILLS]:
        if skill := snapshot.keyed(f"skill:{name}"):
            names += (snapshot.fact_text(skill.root, absorbed) or "").split()
    return names


def _command_names(line: str) -> list[str]:
    """Return every `--command` value that would match a shell line.

    These are the whole line, and for each part its text, its family and each run of its first words, with and without
    wrappers. So `sudo npm ci` gives `sudo`, `sudo npm`, `npm`, `npm ci`, `npm install` and itself.
    """
    if not line:
        return []
    from project_memory.learning.shell.parsing import parse

    names = {line.strip()}
    for part in parse(line[:_LONGEST_LINE])[:_MOST_PARTS]:
        names.update([part.text, part.family])
        goal_first = [*part.goal.split(), *part.arguments]
        for words in (part.words, part.argv, goal_first):
            names.update(" ".join(words[:length]) for length in range(1, _MOST_WORDS + 1))
    return sorted(names)
