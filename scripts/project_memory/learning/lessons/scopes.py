"""Finds the entries for a skill, a command, an error or a file."""

from __future__ import annotations

from collections.abc import Sequence

from project_memory.learning.lessons import standing
from project_memory.learning.lessons.standing import Trust
from project_memory.store.memory import Memory
from project_memory.store.questions import lessons as questions
from project_memory.store.snapshot import Snapshot

# Hooks use this module, so these limits keep it fast whatever the agent did.
_MOST_PER_SCOPE = 60  # Entries.
_MOST_SKILLS = 20
_LONGEST_LINE = 2000  # Characters of a shell line.
_MOST_PARTS = 12  # Commands in a shell line.
_MOST_WORDS = 6  # Leading words of a command.


class Occasion:
    """What the agent has just done, for which entries may come up.

    skills          the names of the skills that it used
    globs           the entries' `--path` values that its call matched
    commands_run    the entries' `--command` values that its call matched
    signatures      the signatures of the errors in the output, whether or not the command failed
    failed_command  its shell line, if that failed
    failure_output  what the failed command printed
    """

    def __init__(
        self,
        *,
        skills: Sequence[str] = (),
        globs: Sequence[str] = (),
        commands_run: Sequence[str] = (),
        signatures: Sequence[str] = (),
        failed_command: str = "",
        failure_output: str = "",
    ) -> None:
        self.signatures = signatures
        self.skills = skills
        self.globs = globs
        self.commands_run = commands_run
        self.failed_command = failed_command
        self.failure_output = failure_output


def lessons_for(memory: Memory, snapshot: Snapshot, occasion: Occasion) -> list[Trust]:
    """Return a `Trust` for each entry whose scope fits the occasion, best first, unless it is held for review."""
    ids = questions.scoped_to_names(snapshot, "skill", _skill_names(snapshot, occasion.skills), _MOST_PER_SCOPE)
    ids += questions.scoped_to_names(snapshot, "signature", list(occasion.signatures), _MOST_PER_SCOPE)
    ids += _for_failed_command(snapshot, occasion)
    ids += questions.scoped_to_names(snapshot, "path", list(occasion.globs), _MOST_PER_SCOPE)
    for id in questions.scoped_to_names(snapshot, "command", list(occasion.commands_run), _MOST_PER_SCOPE):
        # A lesson comes up only when its command fails, and `_for_failed_command` has covered that case.
        if snapshot.type_of(id) != snapshot.terms.find("lesson"):
            ids.append(id)
    return [trust for trust in standing.ranked_trusts(memory, snapshot, ids) if not trust.is_held]


def _for_failed_command(snapshot: Snapshot, occasion: Occasion) -> list[int]:
    """The ids of the entries whose `--command` matches the command that failed.

    If the output names an error, the lessons that are for one particular error are left out. `lessons_for` has already
    found those that fit, by the error's signature.
    """
    ids = questions.scoped_to_names(snapshot, "command", _command_names(occasion.failed_command), _MOST_PER_SCOPE)
    for_any_error = [id for id in ids if not _is_for_one_error(snapshot, id)]
    if for_any_error == ids:  # There is nothing to leave out, so the output need not be read.
        return ids
    from project_memory.learning.shell import errors

    says_what_went_wrong = bool(errors.error_lines(occasion.failure_output, has_failed=True))
    return for_any_error if says_what_went_wrong else ids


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
        if skill := snapshot.node_with_key(f"skill:{name}"):
            names += (snapshot.fact_text(skill.root, absorbed) or "").split()
    return names


def _command_names(line: str) -> list[str]:
    """Return every `--command` value that would match a shell line.

    The whole line is one of them. Each of its commands adds more, as `sudo npm ci` adds these:
    - its text, `sudo npm ci`
    - its family, `npm install`
    - its first words, `sudo` and `sudo npm`
    - its first words without wrappers such as `sudo`, which are `npm` and `npm ci`
    """
    if not line:
        return []
    from project_memory.learning.shell.parsing import parse

    names = {line.strip()}
    for part in parse(line[:_LONGEST_LINE])[:_MOST_PARTS]:
        names.update([part.text, part.family])
        # `part.words` is the command as written, and `part.argv` leaves out its wrappers. In `goal_first`, the
        # subcommand comes straight after the program, so that `git -C web push` matches `git push`.
        goal_first = [*part.goal.split(), *part.arguments]
        for words in (part.words, part.argv, goal_first):
            names.update(" ".join(words[:length]) for length in range(1, _MOST_WORDS + 1))
    return sorted(names)
