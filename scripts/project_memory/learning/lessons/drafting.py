"""Turns a fix into a lesson: its one line of text, its key, and the attributes by which it is found.

A `Fix` has a `failure`, and the `remedy` that ended it. `generalised` takes one-off paths and names out of a text.
"""

from __future__ import annotations

from dataclasses import dataclass

from project_memory.learning.activity.episodes import Fix
from project_memory.learning.activity.remedies import SANDBOX
from project_memory.learning.shell import errors
from project_memory.learning.shell.wording import generalised, line_from
from project_memory.model.text import words

_LONGEST_SLUG = 60


@dataclass
class LessonWording:
    """The text, key and attributes of the lesson for a fix. `project` is the folder in which the session ran."""

    fix: Fix
    project: str

    @property
    def advice(self) -> str:
        return generalised(self.fix.remedy.advice, self.project)

    @property
    def subject(self) -> str:
        """The command that the lesson is about, such as "git push"."""
        return self.fix.remedy.subject or self.fix.goal

    @property
    def text(self) -> str:
        """The lesson's sentence, in the form: When `git push` on build-server says "MESSAGE", ADVICE."""
        failure = self.fix.failure
        machine = failure.command.host  # This is empty unless the command ran over ssh.
        place = f" on {machine}" if machine else ""
        symptom = f'says "{failure.error.message}"'
        if self.fix.remedy.is_for_any_error or not failure.error.message:
            symptom = "fails"
        return f"When `{self.subject}`{place} {symptom}, {self.advice}"

    @property
    def key(self) -> str:
        """A key that names the command and the remedy, such as "lesson:pytest-not-on-path".

        The key must speak for itself, since the brief's index shows nothing else of a lesson.
        """
        slug = "-".join(words(f"{self.subject} {generalised(self.fix.remedy.topic, self.project)}"))
        if len(slug) > _LONGEST_SLUG:
            slug = slug[:_LONGEST_SLUG].rpartition("-")[0]  # Cut at the end of a word.
        return f"lesson:{slug or 'command'}"

    @property
    def attributes(self) -> dict[str, object]:
        """The attributes by which the lesson is found later.

        `fails` is the form of command that failed, such as "npm test". `needs` has the words of the change that made it
        work, such as "CI=1".
        """
        failure = self.fix.failure
        remedy = self.fix.remedy
        is_sandbox_problem = remedy.topic == SANDBOX  # The command worked once it ran outside the host's sandbox.
        attributes = {
            "signature": self.fix.signature,
            "kind": errors.ENVIRONMENT if is_sandbox_problem else failure.error.kind,
            "advice": self.advice,
            "fails": generalised(line_from(remedy.fails), self.project),
            "needs": generalised(line_from(remedy.needs), self.project),
            "any_error": remedy.is_for_any_error or not failure.error.message,
            "in_sandbox": is_sandbox_problem,
            "host": failure.command.host,
        }
        return {name: value for name, value in attributes.items() if value}
