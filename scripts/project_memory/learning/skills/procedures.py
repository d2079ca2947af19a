"""Notices when the same commands succeed in the same order in several sessions, and makes a skill of them."""

from __future__ import annotations

import re
from dataclasses import dataclass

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

LONGEST = 12  # Goals in one procedure.
_GOALS = "session.goals"  # An area of local state: by session, a time and the outlines of its commands.
_KEPT_GOALS = 200
_KEPT_SESSIONS = 100
_CITED_SESSIONS = 5
_MOST_CONTEXT = 2  # Earlier `cd` or `export` commands that are kept beside a new one.
_LONGEST_NAME = 60
_VERBS_AT_EACH_END = 2
# How far this session and another may move on to the next shared goal, the nearest first.
_STRIDES = ((1, 1), (1, 2), (2, 1), (2, 2))

_VARYING = '"$VALUE"'  # Stands for an argument that differed between the sessions.
_WORD_CHECKSUM = 6
# What every project does, and what an agent needs no skill for.
_ROUTINE = r"git( .*)?|(gh|glab) (pr|mr|issue|auth|api|repo)\b.*|kill|pkill|open"


@dataclass
class Success:
    part: SimpleCommand
    context: list[SimpleCommand]  # The `cd` or `export` that it relied on.
    step: SessionStep

    @property
    def outline(self) -> str:
        """Checksums of its goal and of each argument. Sessions are compared by these, and no text is kept."""
        arguments = _arguments(self.part)
        if len(commands.operands(self.part)) < 2:  # Its one target must be the same, so it is no argument apart.
            return digest(" ".join([self.part.goal, *arguments]))
        return ",".join(digest(word)[:_WORD_CHECKSUM] for word in [self.part.goal, *arguments])

    def instruction(self, outlines: list[str]) -> Instruction:
        """The step as a skill gives it, with only the arguments that all these outlines have."""
        part = self.part
        varying = [
            word
            for word in _arguments(part)
            if not all(digest(word)[:_WORD_CHECKSUM] in outline.split(",") for outline in outlines)
        ]
        command = line_of([part])
        if varying:
            command = " ".join(_VARYING if word in varying else wording.line_from([word]) for word in part.words)
        return Instruction(" && ".join(filter(None, [line_of(self.context), command])))


def _arguments(part: SimpleCommand) -> list[str]:
    return [word for word in part.arguments if word in commands.essential_words(part)]


def _is_same_step(mine: str, theirs: str) -> bool:
    """Whether two outlines have one goal and the same arguments, but for the last of several."""
    *my_start, my_last = mine.split(",")
    *their_start, their_last = theirs.split(",")
    has_shared_argument = len(my_start) > 1
    return my_start == their_start and (my_last == their_last or has_shared_argument)


def successes(steps: list[SessionStep]) -> list[Success]:
    """A goal that is run twice in a row counts once."""
    found: list[Success] = []
    context: list[SimpleCommand] = []
    for step in steps:
        if step.bypasses_a_check:
            continue
        for part in step.succeeded_parts:
            if not commands.changes_shell_state(part):
                if is_step(part):
                    if found and found[-1].part.goal == part.goal:
                        found.pop()
                    found.append(Success(part, context, step))
                context = []
            elif _is_lasting_context(part):
                context = [*(earlier for earlier in context[-_MOST_CONTEXT:] if earlier.text != part.text), part]
    return found


def _is_lasting_context(part: SimpleCommand) -> bool:
    is_elsewhere = part.program in ("cd", "pushd") and not re.match(r"\w", "".join(part.arguments))
    return wording.is_whole_command(part) and not wording.is_one_off(part.text) and not is_elsewhere


def is_step(part: SimpleCommand) -> bool:
    """Whether it can be a step of a procedure. An edit can only if it is a tool's subcommand, such as `cargo fmt`."""
    if commands.is_housekeeping(part) or re.fullmatch(_ROUTINE, part.goal):
        return False
    if wording.is_for_one_task(part) or not wording.is_whole_command(part):
        return False
    if commands.effect_of(part) == "edits":
        return bool(part.subcommand) and not part.is_interpreted
    return True


def notice(curator: Curator, session: str, earlier: list[SessionStep], new: list[SessionStep]) -> None:
    """`earlier` are the last steps of the previous scan, in which a procedure may have begun."""
    memory = curator.memory
    new_steps = set(new)
    mine = successes([*earlier, *new])[-_KEPT_GOALS:]
    added = [success.outline for success in mine if success.step in new_steps]
    if not added:
        return
    others = _store_goals(memory.state, session, added)
    shortest = memory.settings.number("skills.steps")
    others_needed = memory.settings.number("skills.sessions") - 1
    outlines = [success.outline for success in mine]
    start = 0
    while start < len(mine):
        run, sessions = _repeated(outlines, start, others, others_needed, max(LONGEST, shortest))
        if len(run) >= shortest and mine[run[-1]].step in new_steps:
            cited = [*sessions, session][-_CITED_SESSIONS:]
            theirs = [outline for other in sessions for outline in others[other]]
            _keep(curator, _procedure([mine[position] for position in run], theirs, cited))
            start = run[-1]
        start += 1


def _store_goals(state: State, session: str, added: list[str]) -> dict[str, list[str]]:
    """Add to this session's goals, forget the oldest sessions, and return the goals of the others."""
    goals = {}
    stored_at = {}
    for name, value in state.all(_GOALS).items():
        time, *checksums = value.split()
        stored_at[name] = int(time)
        goals[name] = checksums
    own = goals.pop(session, []) + added
    state.put(_GOALS, session, " ".join([str(times.now()), *own[-_KEPT_GOALS:]]))
    oldest_first = sorted(goals, key=lambda name: stored_at[name])
    for name in oldest_first[:-_KEPT_SESSIONS]:
        state.remove(_GOALS, name)
    return goals


def _repeated(
    mine: list[str], start: int, others: dict[str, list[str]], needed: int, most: int
) -> tuple[list[int], list[str]]:
    """The longest run from `start` that enough other sessions share, as positions in `mine`, and those sessions."""
    runs = {}
    for session, theirs in others.items():
        starts = [position for position, goal in enumerate(theirs) if _is_same_step(mine[start], goal)]
        if starts:
            runs[session] = max((_shared(mine, start, theirs, there, most) for there in starts), key=len)
    for run in sorted(runs.values(), key=len, reverse=True):
        sessions = [session for session, other in runs.items() if set(run) <= set(other)]
        if len(sessions) >= needed:
            return run, sessions
    return [], []


def _shared(mine: list[str], here: int, theirs: list[str], there: int, most: int) -> list[int]:
    """The run that starts `here` in my goals and `there` in theirs. A goal that comes again ends it."""
    run = [here]
    while len(run) < most and (following := _next_shared(mine, here, theirs, there)):
        here, there = following
        if any(_is_same_step(mine[position], mine[here]) for position in run):
            break
        run.append(here)
    return run


def _next_shared(mine: list[str], here: int, theirs: list[str], there: int) -> tuple[int, int] | None:
    """The positions of the next goal that both have. Either session may have one other goal before it."""
    for my_stride, their_stride in _STRIDES:
        next_here = here + my_stride
        next_there = there + their_stride
        if next_here < len(mine) and next_there < len(theirs) and _is_same_step(mine[next_here], theirs[next_there]):
            return next_here, next_there
    return None


def _procedure(run: list[Success], theirs: list[str], sessions: list[str]) -> Procedure:
    """`theirs` are the outlines of the other sessions' commands."""
    goals = [success.part.goal for success in run]
    description = f"Runs {', then '.join(goals)}, as they worked in this project. Use it when a task needs these steps."
    steps = []
    for success in run:
        alike = [outline for outline in theirs if _is_same_step(success.outline, outline)]
        steps.append(success.instruction([] if success.outline in alike else alike))
    return Procedure(_name_for(goals), description, goals, steps, "repeated", sessions)


def _name_for(goals: list[str]) -> str:
    """A host may show a model only a skill's name, so the name says what the steps do, as in `build-test-deploy`."""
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


def _keep(curator: Curator, procedure: Procedure) -> None:
    """A longer form of a known procedure patches its skill. What a person or a model has worded is left alone."""
    reason = f"{len(procedure.goals)} goals worked in order in {len(procedure.sessions)} sessions"
    alike = [skill for skill in curator.all() if is_same_scenario(skill.goals, procedure.goals)]
    if not alike:
        if not were_goals_ever_stored(curator.writer.snapshot, "\n".join(procedure.goals)):
            curator.create(procedure, reason)
        return
    goals = set(procedure.goals)
    if procedure.is_harmful or any(set(skill.goals) >= goals for skill in alike):
        return
    automatic = [skill for skill in alike if skill.origin == "repeated" and skill.state == "active"]
    shorter = [skill for skill in automatic if not skill.is_pinned and set(skill.goals) < goals]
    if shorter:
        survivor, *others = sorted(shorter, key=lambda skill: skill.uses, reverse=True)
        curator.patch(survivor, procedure, reason)
        curator.merge(survivor, others, "they are parts of one procedure")
