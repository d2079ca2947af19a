"""Makes lessons of the fixes that a session found, and keeps the score of those already held."""

from __future__ import annotations

from dataclasses import dataclass

from project_memory.learning import counters
from project_memory.learning.activity.episodes import Fix, has_edits
from project_memory.learning.activity.failures import failure_of
from project_memory.learning.activity.steps import SessionStep
from project_memory.learning.lessons import forms, recording, recurrence, standing
from project_memory.learning.lessons.drafting import Wording
from project_memory.learning.shell import commands, errors
from project_memory.learning.shell.parsing import SimpleCommand, parse
from project_memory.model import harm
from project_memory.model.drafts import Draft
from project_memory.model.records import Node
from project_memory.model.text import words
from project_memory.store.questions import lessons as questions
from project_memory.store.questions.lessons import LOSSES, RECURRENCES, STREAK, WINS, text_attribute
from project_memory.writing.writer import Writer

_MOST_ADVICE = 2  # Ways out of one error that a lesson gives.
_MOST_SIGNATURES = 12
_MOST_GOALS = 6


@dataclass
class Known:
    """A lesson that has a working command. `root` is the id of its first version."""

    root: int
    goals: list[str]
    works: list[SimpleCommand]
    needs: str
    signatures: list[str]
    advice: list[str]


class CommandLessons:
    """The lessons that came from fixes, as one session's steps add to them and test them."""

    def __init__(self, writer: Writer, session: str, project: str) -> None:
        self.writer = writer
        self.session = session
        self.project = project
        self.learned: list[str] = []
        self.confirmed: list[str] = []
        # Rejected lessons are here too, so as not to be learned again.
        snapshot = writer.snapshot
        roots = dict.fromkeys(snapshot.exact_node(id).root for id, _ in questions.working_lines(snapshot))
        self._known = [self._read(root) for root in roots]

    def learn(self, fix: Fix) -> None:
        """Store the fix as a lesson, or merge it into the lesson for its error."""
        wording = Wording(fix, self.project)
        if fix.remedy.is_for_any_error:
            recurrence.note(self.writer.memory.state, fix.failure, self.session, signature=fix.signature)
        same_advice = [known for known in self._known if _gives(known, wording)]
        same_error = [known for known in self._known if fix.signature in known.signatures]
        for known in same_advice:
            if lesson := self._in_force(known):
                self._repeat(known, lesson, wording)
                return
        if same_advice:
            return
        first_session = self.session
        if fix.remedy.is_tentative:
            state = self.writer.memory.state
            first_session = recurrence.first_session_with(state, _outline(fix), self.session)
            if first_session == self.session:
                return
        for known in same_error:
            if lesson := self._in_force(known):
                self._merge(known, lesson, wording)
                return
        self._add(wording, first_session)

    def score(self, step: SessionStep, earlier: list[SessionStep]) -> None:
        """A lesson wins when its change is made and the command works. It loses when the command fails all the same."""
        done = step.commands + [part for before in earlier for part in before.succeeded_parts]
        tried = [step.main_part] if step.outcome == "failed" and step.main_part else step.succeeded_parts
        for known in self._known:
            if any(_follows(known, part, done) for part in tried) and (lesson := self._in_force(known)):
                self._count(known, lesson, step, earlier)

    def count_recurrences(self) -> None:
        """Note for each lesson in how many sessions its errors have appeared."""
        state = self.writer.memory.state
        for known in self._known:
            sessions = {session for sign in known.signatures for session in recurrence.sessions_with(state, sign)}
            if len(sessions) > max(counters.read(state, RECURRENCES, known.root), 1):
                state.put(RECURRENCES, str(known.root), len(sessions))

    def _add(self, wording: Wording, first_session: str, replaced: Node | None = None) -> None:
        key = self.writer.free_key(wording.key, never_used=True)
        attrs = {**recording.evidence_of(wording.fix, first_session), **wording.attributes}
        recording.expect_text(self.writer, "lesson", "signature", "kind", "advice", "fails", "needs", "host")
        draft = Draft("lesson", key=key, text=wording.text, command=wording.fix.goal, attrs=attrs)
        draft.supersedes = [replaced.key] if replaced else []
        self.learned.append(recording.add_lesson(self.writer, draft))
        lesson = self.writer.node(key)
        recording.confirm(self.writer, lesson, self.session)
        self._known.append(self._read(lesson.root))

    def _repeat(self, known: Known, lesson: Node, wording: Wording) -> None:
        """The same change worked again, perhaps for another command or for an error that is worded differently."""
        if recording.confirm(self.writer, lesson, self.session):
            self.confirmed.append(lesson.key)
        if not known.advice or self._trust(lesson).standing == "stated":
            return
        fix = wording.fix
        amendment = Draft("amend", ref=lesson.key, attrs={})
        if fix.signature not in known.signatures and len(known.signatures) < _MOST_SIGNATURES:
            known.signatures.append(fix.signature)
            amendment.attrs = {"signature": known.signatures}
        if fix.goal not in known.goals and len(known.goals) < _MOST_GOALS:
            joint = ". The same goes for" if len(known.goals) == 1 else ","
            known.goals.append(fix.goal)
            amendment.text = f"{lesson.text}{joint} `{fix.goal}`"
            amendment.attrs = {**amendment.attrs, "command": known.goals}
            if fails := wording.attributes.get("fails"):
                forms_before = questions.text_attributes(self.writer.snapshot, lesson, "fails")
                amendment.attrs = {**amendment.attrs, "fails": list(dict.fromkeys([*forms_before, fails]))}
        if amendment.attrs:
            self.writer.add(amendment)

    def _merge(self, known: Known, lesson: Node, wording: Wording) -> None:
        """Another change ended the same error. It replaces advice that is failing or held, and joins any other."""
        trust = self._trust(lesson)
        if trust.standing == "stated" or harm.is_harmful(f"{wording.advice}\n{wording.fix.works}"):
            return
        if trust.is_failing or trust.is_held:
            self._add(wording, self.session, replaced=lesson)
        elif known.advice and len(known.advice) < _MOST_ADVICE:
            known.advice.append(wording.advice)
            text = lesson.text.replace(known.advice[0], f"{known.advice[0]}; or {wording.advice}", 1)
            self.writer.add(Draft("amend", ref=lesson.key, text=text, attrs={"advice": known.advice}))

    def _read(self, root: int) -> Known:
        snapshot = self.writer.snapshot
        lesson = snapshot.node(root)
        signatures = questions.text_attributes(snapshot, lesson, "signature")
        goals = questions.text_attributes(snapshot, lesson, "command")
        if not signatures and (error := text_attribute(snapshot, lesson, "error")):
            signatures = [errors.parse_error_line(error).signature(_program_of(goals[0]) if goals else "")]
        works = parse(text_attribute(snapshot, lesson, "works"))
        needs = text_attribute(snapshot, lesson, "needs")
        return Known(root, goals, works, needs, signatures, questions.text_attributes(snapshot, lesson, "advice"))

    def _in_force(self, known: Known) -> Node | None:
        """The latest version of the lesson, if it is in force."""
        snapshot = self.writer.snapshot
        lesson = snapshot.node(known.root)
        return lesson if snapshot.status_of(lesson) == "current" else None

    def _trust(self, lesson: Node) -> standing.Trust:
        return standing.trust_of(self.writer.memory, self.writer.snapshot, lesson)

    def _count(self, known: Known, lesson: Node, step: SessionStep, earlier: list[SessionStep]) -> None:
        state = self.writer.memory.state
        if step.outcome == "ok":
            counters.increase(state, WINS, lesson.root)
            state.remove(STREAK, str(lesson.root))
        elif _is_setback(known, step, earlier):
            counters.increase(state, LOSSES, lesson.root)
            counters.increase(state, STREAK, lesson.root, self._weight_of_loss(lesson))

    def _weight_of_loss(self, lesson: Node) -> int:
        """A lesson whose only evidence is from this same session is failing after one loss."""
        is_only_proven = self._trust(lesson).standing == "proven"
        if is_only_proven and text_attribute(self.writer.snapshot, lesson, "proven_in") == self.session:
            return self.writer.memory.settings.number("lessons.losses")
        return 1


def _gives(known: Known, wording: Wording) -> bool:
    """Whether a lesson already gives this advice. One that a model or an earlier release worded has only its line."""
    fix = wording.fix
    if known.advice:
        is_same_program = _program_of(fix.goal) in map(_program_of, known.goals)
        return _has_advice(known, wording) and (is_same_program or fix.signature in known.signatures)
    return _essences(known.works) == _essences(parse(fix.works))


def _has_advice(known: Known, wording: Wording) -> bool:
    """However it is punctuated, as in `--tag=x` and `--tag x`."""
    return any(words(advice) == words(wording.advice) for advice in known.advice)


def _program_of(goal: str) -> str:
    return goal.partition(" ")[0]


def _outline(fix: Fix) -> str:
    """What two sessions' fixes share if they are the same, however their flags were spelt."""
    return " ".join([fix.goal, fix.remedy.topic, *words(fix.remedy.advice)])


def _essences(parts: list[SimpleCommand]) -> list[list[str]]:
    return [commands.essential_words(part) for part in parts]


def _follows(known: Known, part: SimpleCommand, done: list[SimpleCommand]) -> bool:
    """Whether a command was run as the lesson says. `done` are the commands of its line and those before it."""
    if not known.works:
        return False
    *set_up, command = known.works
    if known.needs:
        is_in_scope = part.family == command.family or part.program in known.goals
        return is_in_scope and forms.has_change(done if set_up else [part], known.needs)
    if known.advice or commands.essential_words(part) != commands.essential_words(command):
        return False
    return all(essence in _essences(done) for essence in _essences(set_up))


def _is_setback(known: Known, step: SessionStep, earlier: list[SessionStep]) -> bool:
    """Its own error counts against a lesson. Another does only if no edit or check explains it."""
    failure = failure_of(step)
    if not failure:
        return False
    if failure.signature in known.signatures:
        return True
    is_for_whole_program = failure.command.goal not in known.goals
    return not (is_for_whole_program or has_edits(earlier) or commands.is_check(failure.command))


def lasting(fixes: list[Fix], steps: list[SessionStep]) -> list[Fix]:
    """The fixes without those whose line failed again later in the steps, and did not recover."""
    return [fix for fix in fixes if _lasts(fix, steps[steps.index(fix.success) + 1 :])]


def _lasts(fix: Fix, later: list[SessionStep]) -> bool:
    if fix.failure.was_refused_outright or fix.remedy.is_for_any_error:
        return True
    worked = commands.essential_words(parse(fix.works)[-1])
    for position, step in reversed(list(enumerate(later))):
        is_rerun = (
            step.main_part
            and commands.essential_words(step.main_part) == worked
            and step.left_sandbox == fix.success.left_sandbox
        )
        if is_rerun and step.outcome in ("ok", "failed"):
            return step.outcome == "ok" or (has_edits(later[:position]) and not fix.failure.recurs_in(step))
    return True
