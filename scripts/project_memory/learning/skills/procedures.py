"""Notices when the same commands succeed in the same order in several sessions, and makes a skill of them.

A command's "goal" is its program and subcommand, such as `npm test`. A command's "outline" is made of checksums of its
goal and arguments. Outlines are kept in local state, so that sessions can be compared without storing their text.

A "step" is one command of a procedure. A `SessionStep` is something larger: it may hold several commands, its "parts".

A "run" is a series of this session's commands that other sessions also ran, in the same order. It is given as a list of
positions among this session's outlines.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from project_memory.learning.activity.differences import is_cd_elsewhere
from project_memory.learning.activity.steps import SessionStep, line_of
from project_memory.learning.shell import commands, wording
from project_memory.learning.shell.parsing import SimpleCommand
from project_memory.learning.skills.content import Instruction, Procedure, is_same_scenario
from project_memory.learning.skills.curation import Curator
from project_memory.learning.skills.files import digest
from project_memory.model import times
from project_memory.model.text import words
from project_memory.store.questions.skills import were_goals_ever_stored
from project_memory.store.settings import State

MOST_STEPS = 12  # In one procedure.
_OUTLINES = "session.goals"  # An area of local state. It maps each session to the text "TIME OUTLINE OUTLINE ...".
_KEPT_OUTLINES = 200  # For each session.
_KEPT_SESSIONS = 100
_CITED_SESSIONS = 5  # How many sessions a skill names as its evidence.
_MOST_CONTEXT = 2  # How many earlier `cd` or `export` commands are kept when a new one comes.
_LONGEST_NAME = 60
_VERBS_AT_EACH_END = 2  # A long procedure is named after its first and last few steps.
# How far ahead to look for the next shared command. Each pair is (distance in this session, distance in the other).
# A distance of 1 is the very next command, and 2 skips one.
_STRIDES = ((1, 1), (1, 2), (2, 1), (2, 2))

_VARYING = '"$VALUE"'  # Stands for an argument that differed between the sessions.
_CHECKSUM_LENGTH = 6
# Goals that are the same in every project, such as any use of Git, so that an agent needs no skill for them.
_ROUTINE = r"git( .*)?|(gh|glab) (pr|mr|issue|auth|api|repo)\b.*|kill|pkill|open"


@dataclass
class Success:
    """A command that worked, and can be a step of a procedure."""

    part: SimpleCommand
    context: list[SimpleCommand]  # The `cd` or `export` that it relied on.
    step: SessionStep

    @property
    def outline(self) -> str:
        """Checksums of the goal and of each argument, joined by commas.

        A command with fewer than two operands gets a single checksum of all its words, so it matches only exactly.
        """
        goal_and_arguments = [self.part.goal, *_essential_arguments(self.part)]
        if len(commands.operands(self.part)) < 2:
            return digest(" ".join(goal_and_arguments))
        return ",".join(_checksum(word) for word in goal_and_arguments)

    def instruction(self, other_outlines: list[str]) -> Instruction:
        """Return the command as a step of a skill.

        `other_outlines` show how other sessions ran it. An argument that any of them lacks becomes a placeholder.
        """
        part = self.part
        varying = []
        for word in _essential_arguments(part):
            if any(_checksum(word) not in outline.split(",") for outline in other_outlines):
                varying.append(word)
        command = line_of([part])
        if varying:
            command = " ".join(_VARYING if word in varying else wording.line_from([word]) for word in part.words)
        pieces = [line_of(self.context), command]
        return Instruction(" && ".join(piece for piece in pieces if piece))


def _checksum(word: str) -> str:
    return digest(word)[:_CHECKSUM_LENGTH]


def _essential_arguments(part: SimpleCommand) -> list[str]:
    return [word for word in part.arguments if word in commands.essential_words(part)]


def _is_same_step(mine: str, theirs: str) -> bool:
    """Whether two outlines are of the same step. With two or more arguments, the last one may differ."""
    *my_start, my_last = mine.split(",")
    *their_start, their_last = theirs.split(",")
    last_may_differ = len(my_start) > 1  # `my_start` holds the goal and all the arguments but the last.
    return my_start == their_start and (my_last == their_last or last_may_differ)


def successes(steps: list[SessionStep]) -> list[Success]:
    """Return the commands that worked and can be steps. If two in a row have the same goal, keep only the second."""
    found: list[Success] = []
    context: list[SimpleCommand] = []  # The `cd` and `export` commands since the last other command.
    for step in steps:
        if step.bypasses_a_check:  # As with --no-verify.
            continue
        for part in step.succeeded_parts:
            if commands.changes_shell_state(part):
                if _is_lasting_context(part):
                    context = [earlier for earlier in context[-_MOST_CONTEXT:] if earlier.text != part.text]
                    context.append(part)
                continue
            if is_step(part):
                if found and found[-1].part.goal == part.goal:
                    found.pop()
                found.append(Success(part, context, step))
            context = []
    return found


def _is_lasting_context(part: SimpleCommand) -> bool:
    """Whether a `cd` or `export` would work in another session too."""
    return wording.is_whole_command(part) and not wording.is_one_off(part.text) and not is_cd_elsewhere(part)


def is_step(part: SimpleCommand) -> bool:
    """Whether the command can be a step of a procedure.

    A command that edits files can be one only if it is a tool's subcommand, such as `cargo fmt`.
    """
    if commands.is_housekeeping(part) or re.fullmatch(_ROUTINE, part.goal):
        return False
    if wording.is_for_one_task(part) or not wording.is_whole_command(part):
        return False
    if commands.effect_of(part) == "edits":
        return bool(part.subcommand) and not part.is_interpreted
    return True


def learn_procedures(curator: Curator, session: str, earlier: list[SessionStep], new: list[SessionStep]) -> None:
    """Make or extend a skill for each run of commands that ends in the `new` steps and that other sessions share.

    `earlier` are the last steps of the previous scan, in which a run may have begun.
    """
    memory = curator.memory
    new_steps = set(new)
    recent_successes = successes([*earlier, *new])[-_KEPT_OUTLINES:]
    new_outlines = [success.outline for success in recent_successes if success.step in new_steps]
    if not new_outlines:
        return
    outlines_by_session = _store_outlines(memory.state, session, new_outlines)
    fewest_steps = memory.settings.number("skills.steps")
    most_steps = max(MOST_STEPS, fewest_steps)
    others_needed = memory.settings.number("skills.sessions") - 1  # This session is one of them.
    my_outlines = [success.outline for success in recent_successes]
    start = 0
    while start < len(my_outlines):
        run, sessions = _longest_repeated_run(my_outlines, start, outlines_by_session, others_needed, most_steps)
        if len(run) >= fewest_steps and recent_successes[run[-1]].step in new_steps:
            run_successes = [recent_successes[position] for position in run]
            their_outlines = [outline for other in sessions for outline in outlines_by_session[other]]
            cited_sessions = [*sessions, session][-_CITED_SESSIONS:]
            _create_or_extend_skill(curator, _procedure(run_successes, their_outlines, cited_sessions))
            start = run[-1]  # Look for the next run after this one.
        start += 1


def _store_outlines(state: State, session: str, added: list[str]) -> dict[str, list[str]]:
    """Add to this session's stored outlines, forget the oldest sessions, and return the other sessions' outlines."""
    outlines_by_session = {}
    stored_at = {}
    for name, value in state.all(_OUTLINES).items():
        time, *outlines = value.split()
        stored_at[name] = int(time)
        outlines_by_session[name] = outlines
    my_outlines = outlines_by_session.pop(session, []) + added
    state.put(_OUTLINES, session, " ".join([str(times.now()), *my_outlines[-_KEPT_OUTLINES:]]))
    oldest_first = sorted(outlines_by_session, key=lambda name: stored_at[name])
    for name in oldest_first[:-_KEPT_SESSIONS]:
        state.remove(_OUTLINES, name)
    return outlines_by_session


def _longest_repeated_run(
    mine: list[str], start: int, outlines_by_session: dict[str, list[str]], sessions_needed: int, most_steps: int
) -> tuple[list[int], list[str]]:
    """Return the longest run from `start` that enough other sessions share, and those sessions.

    `mine` and `theirs`, here and below, are the outlines of this session and of another.
    """
    runs = {}
    for session, theirs in outlines_by_session.items():
        starts = [position for position, outline in enumerate(theirs) if _is_same_step(mine[start], outline)]
        if starts:
            shared_runs = [_shared_run(mine, start, theirs, their_start, most_steps) for their_start in starts]
            runs[session] = max(shared_runs, key=len)
    for run in sorted(runs.values(), key=len, reverse=True):
        sessions = [session for session, other_run in runs.items() if set(run) <= set(other_run)]
        if len(sessions) >= sessions_needed:
            return run, sessions
    return [], []


def _shared_run(
    mine: list[str], my_position: int, theirs: list[str], their_position: int, most_steps: int
) -> list[int]:
    """Return the run that starts at these two positions. It ends where a step would be repeated."""
    run = [my_position]
    while len(run) < most_steps and (following := _next_shared(mine, my_position, theirs, their_position)):
        my_position, their_position = following
        if any(_is_same_step(mine[position], mine[my_position]) for position in run):
            break
        run.append(my_position)
    return run


def _next_shared(mine: list[str], my_position: int, theirs: list[str], their_position: int) -> tuple[int, int] | None:
    """Return the positions of the next step that both sessions have. Either may have one other step before it."""
    for my_stride, their_stride in _STRIDES:
        my_next = my_position + my_stride
        their_next = their_position + their_stride
        if my_next < len(mine) and their_next < len(theirs) and _is_same_step(mine[my_next], theirs[their_next]):
            return my_next, their_next
    return None


def _procedure(run: list[Success], theirs: list[str], sessions: list[str]) -> Procedure:
    """Make a procedure of a run. `theirs` are the outlines of the other sessions' commands."""
    goals = [success.part.goal for success in run]
    description = f"Runs {', then '.join(goals)}, as they worked in this project. Use it when a task needs these steps."
    steps = []
    for success in run:
        alike = [outline for outline in theirs if _is_same_step(success.outline, outline)]
        if success.outline in alike:  # Another session ran exactly this, so no argument needs a placeholder.
            alike = []
        steps.append(success.instruction(alike))
    return Procedure(_name_for(goals), description, goals, steps, origin="repeated", sessions=sessions)


def _name_for(goals: list[str]) -> str:
    """Name a skill after the last word of each goal, as in `build-test-deploy`. A host may show only the name."""
    verbs: list[str] = []
    for goal in goals:
        last_word = goal.split()[-1]
        without_extension = last_word.rsplit(".", 1)[0]
        verb = "-".join(words(without_extension))
        if verb and verb.isascii() and verb not in verbs:
            verbs.append(verb)
    if len(verbs) > 2 * _VERBS_AT_EACH_END:
        verbs = verbs[:_VERBS_AT_EACH_END] + verbs[-_VERBS_AT_EACH_END:]
    return "-".join(verbs)[:_LONGEST_NAME].strip("-") or "procedure"


def _create_or_extend_skill(curator: Curator, procedure: Procedure) -> None:
    """Create a skill for a new procedure, or add its steps to an existing skill that has only some of them.

    A skill that a person or a model has worded is left alone.
    """
    reason = f"{len(procedure.goals)} goals worked in order in {len(procedure.sessions)} sessions"
    alike = [skill for skill in curator.all() if is_same_scenario(skill.goals, procedure.goals)]
    if not alike:
        # A skill that was voided is not made again.
        if not were_goals_ever_stored(curator.writer.snapshot, "\n".join(procedure.goals)):
            curator.create(procedure, reason)
        return
    goals = set(procedure.goals)
    is_covered_already = any(set(skill.goals) >= goals for skill in alike)
    if procedure.is_harmful or is_covered_already:
        return
    # The origin "repeated" marks a skill that this module made.
    automatic = [skill for skill in alike if skill.origin == "repeated" and skill.state == "active"]
    shorter = [skill for skill in automatic if not skill.is_pinned and set(skill.goals) < goals]
    if shorter:
        survivor, *others = sorted(shorter, key=lambda skill: skill.uses, reverse=True)
        curator.patch(survivor, procedure, reason)
        curator.merge(survivor, others, "they are parts of one procedure")
