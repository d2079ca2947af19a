"""Makes lessons of the fixes that a session found, and counts the wins and losses of the stored lessons.

A lesson wins when its advice is followed and the command works, and loses when the command fails all the same. Its
streak is the number of losses since its last win.
"""

from __future__ import annotations

from dataclasses import dataclass

from project_memory.learning import counters
from project_memory.learning.activity.episodes import Fix, has_edits
from project_memory.learning.activity.failures import failure_of
from project_memory.learning.activity.steps import SessionStep
from project_memory.learning.lessons import forms, recording, recurrence, standing
from project_memory.learning.lessons.drafting import LessonWording
from project_memory.learning.shell import commands, errors
from project_memory.learning.shell.parsing import SimpleCommand, parse
from project_memory.model import harm
from project_memory.model.drafts import Draft
from project_memory.model.records import Node
from project_memory.model.text import words
from project_memory.store.questions import lessons as questions
from project_memory.store.questions.lessons import LOSSES, RECURRENCES, STREAK, WINS, text_attribute
from project_memory.writing.writer import Writer

_MOST_ADVICE = 2  # How many alternative remedies one lesson may give.
_MOST_SIGNATURES = 12  # How many errors one lesson may be for.
_MOST_GOALS = 6  # How many commands one lesson may be for.


@dataclass
class StoredLesson:
    """The attributes of a stored lesson that has a working command."""

    root: int  # The id of its first version.
    goals: list[str]  # The commands that it is for, such as "npm test".
    works: list[SimpleCommand]  # The line that worked: any set-up, and then the command itself.
    needs: str  # The words that a command must have to follow the advice, if any.
    signatures: list[str]  # The signatures of the errors that it is for.
    advice: list[str]  # Its alternative remedies, in words. Empty if a model or an earlier release worded the lesson.


class CommandLessons:
    """Updates the lessons about commands from one session, which ran in the folder `project`.

    `learned` and `confirmed` collect the keys of the lessons that the session added and confirmed.
    """

    def __init__(self, writer: Writer, session: str, project: str) -> None:
        self.writer = writer
        self.session = session
        self.project = project
        self.learned: list[str] = []
        self.confirmed: list[str] = []
        snapshot = writer.snapshot
        # Read every lesson that has a `works` attribute. Rejected ones are included, so that none is learned again.
        roots = dict.fromkeys(snapshot.exact_node(id).root for id, _ in questions.working_lines(snapshot))
        self._stored = [self._read(root) for root in roots]

    def learn(self, fix: Fix) -> None:
        """Store the fix as a lesson, or merge it into the lesson for its error."""
        wording = LessonWording(fix, self.project)
        if fix.remedy.is_for_any_error:
            # The scan has counted this failure under its error's signature, which differs each time. So that repeats
            # add up, also count it under the fix's signature, which names only the command: "npm test fails".
            recurrence.note(self.writer.memory.state, fix.failure, self.session, signature=fix.signature)
        same_advice = [stored for stored in self._stored if _gives_same_advice(stored, wording)]
        same_error = [stored for stored in self._stored if fix.signature in stored.signatures]
        for stored in same_advice:
            if lesson := self._in_force(stored):
                self._confirm_and_extend(stored, lesson, wording)
                return
        if same_advice:
            return  # Only lessons that are out of force give this advice. Do not learn it again.
        first_session = self.session
        if fix.remedy.is_tentative:
            state = self.writer.memory.state
            first_session = recurrence.note_tentative_fix(state, _identity_of(fix), self.session)
            if first_session == self.session:
                return  # A tentative fix may be chance, so it is stored only once a second session finds it.
        for stored in same_error:
            if lesson := self._in_force(stored):
                self._merge(stored, lesson, wording)
                return
        self._add(wording, first_session)

    def score(self, step: SessionStep, earlier: list[SessionStep]) -> None:
        """Count a win or a loss for each lesson whose advice the step follows. `earlier` are the steps before it."""
        commands_so_far = step.commands + [part for before in earlier for part in before.succeeded_parts]
        parts_to_score = step.succeeded_parts
        if step.outcome == "failed" and step.main_part:  # A line's failure is blamed on its main part.
            parts_to_score = [step.main_part]
        for stored in self._stored:
            is_followed = any(_follows_advice(stored, part, commands_so_far) for part in parts_to_score)
            if is_followed and (lesson := self._in_force(stored)):
                self._count_win_or_loss(stored, lesson, step, earlier)

    def count_recurrences(self) -> None:
        """Note for each lesson in how many sessions its errors have appeared."""
        state = self.writer.memory.state
        for stored in self._stored:
            sessions: set[str] = set()
            for signature in stored.signatures:
                sessions.update(recurrence.sessions_with(state, signature))
            if len(sessions) > 1 and len(sessions) > counters.read(state, RECURRENCES, stored.root):
                state.put(RECURRENCES, str(stored.root), len(sessions))

    def _add(self, wording: LessonWording, first_session: str, replaced: Node | None = None) -> None:
        """Store a new lesson. `first_session` is the session in which its fix first worked."""
        key = self.writer.free_key(wording.key, never_used=True)
        attrs = {**recording.evidence_of(wording.fix, first_session), **wording.attributes}
        text_predicates = ["signature", "kind", "advice", "fails", "needs", "host"]
        recording.declare_text_predicates(self.writer, "lesson", text_predicates)
        draft = Draft("lesson", key=key, text=wording.text, command=wording.fix.goal, attrs=attrs)
        draft.supersedes = [replaced.key] if replaced else []
        self.learned.append(recording.add_lesson(self.writer, draft))
        lesson = self.writer.node(key)
        # If the fix first worked in another session, this session confirms it. Otherwise `confirm` does nothing.
        recording.confirm(self.writer, lesson, self.session)
        self._stored.append(self._read(lesson.root))

    def _confirm_and_extend(self, stored: StoredLesson, lesson: Node, wording: LessonWording) -> None:
        """Confirm a lesson whose advice has worked again, and add the fix's error and command to it if they are new."""
        if recording.confirm(self.writer, lesson, self.session):
            self.confirmed.append(lesson.key)
        if not stored.advice:
            return  # A model or an earlier release worded the lesson, so its text is left alone.
        if self._trust(lesson).standing == "stated":
            return  # A person's own words are never amended.
        fix = wording.fix
        amendment = Draft("amend", ref=lesson.key, attrs={})
        if fix.signature not in stored.signatures and len(stored.signatures) < _MOST_SIGNATURES:
            stored.signatures.append(fix.signature)
            amendment.attrs = {"signature": stored.signatures}
        if fix.goal not in stored.goals and len(stored.goals) < _MOST_GOALS:
            # The second goal adds ". The same goes for `npm test`", and each later one adds ", `npm run build`".
            separator = ". The same goes for" if len(stored.goals) == 1 else ","
            stored.goals.append(fix.goal)
            amendment.text = f"{lesson.text}{separator} `{fix.goal}`"
            amendment.attrs = {**amendment.attrs, "command": stored.goals}
            if fails := wording.attributes.get("fails"):  # The words that mark the failing form of the command.
                forms_before = questions.text_attributes(self.writer.snapshot, lesson, "fails")
                amendment.attrs = {**amendment.attrs, "fails": list(dict.fromkeys([*forms_before, fails]))}
        if amendment.attrs:
            self.writer.add(amendment)

    def _merge(self, stored: StoredLesson, lesson: Node, wording: LessonWording) -> None:
        """Add a second remedy to the lesson for the same error.

        If that lesson keeps failing, or is held for a person's review, the new remedy replaces it instead. Nothing
        changes if a person stated the lesson, or if the new remedy is harmful.
        """
        trust = self._trust(lesson)
        if trust.standing == "stated" or harm.is_harmful(f"{wording.advice}\n{wording.fix.works}"):
            return
        if trust.is_failing or trust.is_held:
            self._add(wording, self.session, replaced=lesson)
        elif stored.advice and len(stored.advice) < _MOST_ADVICE:
            stored.advice.append(wording.advice)
            text = lesson.text.replace(stored.advice[0], f"{stored.advice[0]}; or {wording.advice}", 1)
            self.writer.add(Draft("amend", ref=lesson.key, text=text, attrs={"advice": stored.advice}))

    def _read(self, root: int) -> StoredLesson:
        snapshot = self.writer.snapshot
        lesson = snapshot.node(root)
        signatures = questions.text_attributes(snapshot, lesson, "signature")
        goals = questions.text_attributes(snapshot, lesson, "command")
        if not signatures and (error := text_attribute(snapshot, lesson, "error")):
            # A lesson that was stored without a signature gets one from its error line.
            program = _program_of(goals[0]) if goals else ""
            signatures = [errors.parse_error_line(error).signature(program)]
        works = parse(text_attribute(snapshot, lesson, "works"))
        needs = text_attribute(snapshot, lesson, "needs")
        advice = questions.text_attributes(snapshot, lesson, "advice")
        return StoredLesson(root, goals, works, needs, signatures, advice)

    def _in_force(self, stored: StoredLesson) -> Node | None:
        """The latest version of the lesson, if it is in force."""
        snapshot = self.writer.snapshot
        lesson = snapshot.node(stored.root)
        return lesson if snapshot.status_of(lesson) == "current" else None

    def _trust(self, lesson: Node) -> standing.Trust:
        return standing.trust_of(self.writer.memory, self.writer.snapshot, lesson)

    def _count_win_or_loss(
        self, stored: StoredLesson, lesson: Node, step: SessionStep, earlier: list[SessionStep]
    ) -> None:
        state = self.writer.memory.state
        if step.outcome == "ok":
            counters.increase(state, WINS, lesson.root)
            state.remove(STREAK, str(lesson.root))
        elif _is_setback(stored, step, earlier):
            counters.increase(state, LOSSES, lesson.root)
            counters.increase(state, STREAK, lesson.root, self._weight_of_loss(lesson))

    def _weight_of_loss(self, lesson: Node) -> int:
        """Return how much a loss adds to the lesson's streak.

        A lesson is failing once its streak reaches the setting `lessons.losses`. A loss usually adds 1. But if the
        lesson has worked in no session but this one, a single loss is enough to make it failing.
        """
        is_unconfirmed = self._trust(lesson).standing == "proven"  # It worked once, and no other session confirmed it.
        if is_unconfirmed and text_attribute(self.writer.snapshot, lesson, "proven_in") == self.session:
            return self.writer.memory.settings.number("lessons.losses")
        return 1


def _gives_same_advice(stored: StoredLesson, wording: LessonWording) -> bool:
    """Whether a stored lesson gives this advice already. If it has no `advice`, the working lines are compared."""
    fix = wording.fix
    if stored.advice:
        is_same_program = any(_program_of(goal) == _program_of(fix.goal) for goal in stored.goals)
        return _has_advice(stored, wording) and (is_same_program or fix.signature in stored.signatures)
    return _essential_words_of_each(stored.works) == _essential_words_of_each(parse(fix.works))


def _has_advice(stored: StoredLesson, wording: LessonWording) -> bool:
    """Whether the lesson has advice in the same words, whatever the punctuation: `--tag=x` equals `--tag x`."""
    return any(words(advice) == words(wording.advice) for advice in stored.advice)


def _program_of(goal: str) -> str:
    return goal.partition(" ")[0]


def _identity_of(fix: Fix) -> str:
    """Return a text that is equal for the same fix in two sessions, however its flags were punctuated."""
    return " ".join([fix.goal, fix.remedy.topic, *words(fix.remedy.advice)])


def _essential_words_of_each(parts: list[SimpleCommand]) -> list[list[str]]:
    return [commands.essential_words(part) for part in parts]


def _follows_advice(stored: StoredLesson, part: SimpleCommand, commands_so_far: list[SimpleCommand]) -> bool:
    """Whether `part` was run as the lesson says. `commands_so_far` are those of its line and of the earlier steps."""
    if not stored.works:
        return False
    *set_up, command = stored.works
    if stored.needs:
        # A goal may be a bare program, such as "git". The lesson is then for all of that program's commands.
        is_in_scope = part.family == command.family or part.program in stored.goals
        where_to_look = commands_so_far if set_up else [part]  # The set-up may have been run in an earlier step.
        return is_in_scope and forms.has_needed_words(where_to_look, stored.needs)
    if stored.advice:
        # Advice such as "leave out `--fast`" has no `needs`, so there are no words to look for in the command.
        return False
    # The lesson has only its working line, so that whole line must have been run.
    if commands.essential_words(part) != commands.essential_words(command):
        return False
    already_run = _essential_words_of_each(commands_so_far)
    return all(set_up_words in already_run for set_up_words in _essential_words_of_each(set_up))


def _is_setback(stored: StoredLesson, step: SessionStep, earlier: list[SessionStep]) -> bool:
    """Whether the step's failure counts against a lesson that it followed.

    The lesson's own error always counts. Another error counts only if the command is one of the lesson's goals, is not
    a test or a linter, and has no edit before it that could be the cause.
    """
    failure = failure_of(step)
    if not failure:
        return False
    if failure.signature in stored.signatures:
        return True
    if failure.command.goal not in stored.goals:
        return False
    return not has_edits(earlier) and not commands.is_check(failure.command)


def lasting_fixes(fixes: list[Fix], steps: list[SessionStep]) -> list[Fix]:
    """Return the fixes, except those whose working line failed again later and did not recover."""
    lasting = []
    for fix in fixes:
        later_steps = steps[steps.index(fix.success) + 1 :]
        if _lasts(fix, later_steps):
            lasting.append(fix)
    return lasting


def _lasts(fix: Fix, later: list[SessionStep]) -> bool:
    """Whether the fix still stands after the `later` steps. The last rerun of its command decides."""
    # A fix always stands if it is for a missing program or wrong usage, or for a command whose error differs each time.
    if fix.failure.was_refused_outright or fix.remedy.is_for_any_error:
        return True
    working_words = commands.essential_words(parse(fix.works)[-1])
    for position, step in reversed(list(enumerate(later))):
        is_same_command = step.main_part and commands.essential_words(step.main_part) == working_words
        # A run inside the host's sandbox says nothing about a fix that worked outside it, and the reverse.
        is_on_same_side_of_sandbox = step.left_sandbox == fix.success.left_sandbox
        if not (is_same_command and is_on_same_side_of_sandbox):
            continue
        if step.outcome == "ok":
            return True
        if step.outcome == "failed":  # A different error after an edit is no fault of the fix.
            return has_edits(later[:position]) and not fix.failure.recurs_in(step)
    return True
