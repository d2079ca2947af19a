"""The changes that a skill goes through. Each also adds an event to the skill's ledger, which is its log."""

from __future__ import annotations

from collections.abc import Sequence

from project_memory.learning import counters
from project_memory.learning.lessons.recording import declare_text_predicates
from project_memory.learning.skills import files, records
from project_memory.learning.skills.content import Procedure
from project_memory.learning.skills.markdown import SkillFile, code
from project_memory.learning.skills.records import FIRST_TURN, LONGEST_NAME, USES, Skill
from project_memory.model import harm
from project_memory.model.drafts import Draft
from project_memory.model.errors import Refused
from project_memory.store.questions.skills import LEDGER_TYPE, SKILL_TYPE
from project_memory.writing import acts
from project_memory.writing.writer import Writer

_LONGEST_SUFFIX = len("-99999")  # Room for the number that `_free_name` may add to a name.


class Curator:
    """Changes skills within one write, and collects a line about each change in `changes`.

    `attribution` says who asked for the changes, in which words and why. It is a draft that is never stored itself.
    """

    def __init__(self, writer: Writer, attribution: Draft | None = None) -> None:
        self.writer = writer
        self.memory = writer.memory
        self.attribution = attribution or Draft(record="")
        self.changes: list[str] = []

    def all(self) -> list[Skill]:
        return records.all_skills(self.memory, self.writer.snapshot)

    def active(self) -> list[Skill]:
        return [skill for skill in self.all() if skill.state == "active"]

    def changeable(self) -> list[Skill]:
        """The skills that the program may patch or archive by itself."""
        return [skill for skill in self.active() if not skill.is_pinned]

    def named(self, name: str) -> Skill:
        return records.named(self.memory, self.writer.snapshot, name)

    def create(self, procedure: Procedure, reason: str) -> Skill:
        """Store a new skill. One with a harmful command waits for a person."""
        procedure.name = self._free_name(procedure.name)
        key = f"skill:{procedure.name}"
        self._add("entity", key=key, type=SKILL_TYPE, name=f"{procedure.name} skill", text=procedure.description)
        self._set_facts(key, state="waiting" if procedure.is_harmful else "active", **_facts_of(procedure))
        # A `Skill` holds the values from when it was read, so `named` reads it again after each change.
        self._start_probation(self.named(procedure.name))
        self._log(self.named(procedure.name), "create", reason, procedure)
        return self.named(procedure.name)

    def patch(self, skill: Skill, procedure: Procedure, reason: str) -> None:
        """Replace a skill's description and steps with the procedure's. The skill keeps its name."""
        procedure.name = skill.name
        if (procedure.body, procedure.description) == (skill.body, skill.description):
            return
        self._add("entity", key=skill.key, text=procedure.description)
        state = "waiting" if procedure.is_harmful and skill.state == "active" else skill.state
        self._set_facts(skill.key, state=state, **_facts_of(procedure))
        self._log(skill, "patch", reason, procedure)

    def replace_step(self, skill: Skill, failed: str, worked: str, session: str) -> None:
        """If one of the skill's steps is the command `failed`, replace it with the command `worked`."""
        # The ". " follows a step's number, as in "2. `npm test`".
        body = skill.body.replace(f". {code(failed)}", f". {code(worked)}")
        if body != skill.body and not harm.is_harmful(worked):
            self._set_facts(skill.key, body=body)
            self._log(skill, "patch", f"{code(failed)} failed in session {session}, and {code(worked)} worked")

    def take_edit(self, skill: Skill, edit: SkillFile) -> None:
        """Store a hand edit of the skill's file, and pin the skill."""
        self._add("entity", key=skill.key, text=edit.description or skill.description)
        self._set_facts(skill.key, body=edit.body, origin="edited", pinned=True)
        if edit.header or skill.header:
            self._set_facts(skill.key, header=edit.header or "\n")  # A fact cannot be empty. "\n" means no header.
        self._log(skill, "edit", "its file was edited by hand, which pins it")

    def pin(self, skill: Skill, *, pinned: bool) -> None:
        if skill.is_pinned != pinned:
            self._require_person(f"{'pin' if pinned else 'unpin'} {skill.name}")
            self._set_facts(skill.key, pinned=pinned)
            self._log(skill, "pin" if pinned else "unpin", "on request")

    def archive(self, skill: Skill, reason: str) -> None:
        if skill.state in ("active", "waiting"):
            if skill.is_pinned:
                self._require_person(f"archive {skill.name}, which is pinned")
            self._set_facts(skill.key, state="archived")
            self._log(skill, "archive", reason)

    def hold(self, skill: Skill, reason: str) -> None:
        """Take a skill out of use until a person accepts it."""
        self._set_facts(skill.key, state="waiting")
        self._log(skill, "hold", reason)

    def restore(self, skill: Skill) -> None:
        """Make a skill active, and count its uses afresh. Only a person can put a harmful command to use."""
        if skill.state == "active":
            return
        if harm.is_harmful(skill.body):
            command = f"skill restore {skill.name}"
            acts.require_person(self.writer.caller, acts.ACTIVATE_HARMFUL_SKILL, self.attribution.quote, command)
        self._require_person(f"restore {skill.name}")
        self._set_facts(skill.key, state="active")
        self._log(skill, "restore", "accepted by a person" if skill.state == "waiting" else "on request")
        self._start_probation(skill)

    def merge(self, survivor: Skill, others: Sequence[Skill], reason: str) -> None:
        """Merge `others` into `survivor`, which keeps its own steps and inherits their uses and lessons."""
        if survivor.state == "merged" or survivor.name in (other.name for other in others):
            raise Refused(
                f"cannot merge into {survivor.name}: it is one of the skills to merge, or was itself merged already",
                "see: skill list",
            )
        others = [other for other in others if other.state != "merged"]
        if not others:
            return
        absorbed = list(survivor.absorbed)
        for other in others:
            if other.is_pinned:
                self._require_person(f"merge {other.name}, which is pinned")
            self._set_facts(other.key, state="merged")
            self._log(other, "merge", f"merged into {survivor.name}: {reason}")
            counters.increase(self.memory.state, USES, survivor.node.id, other.uses)
            absorbed += [other.name, *other.absorbed]
        self._set_facts(survivor.key, absorbed=" ".join(dict.fromkeys(absorbed)))
        names = ", ".join(other.name for other in others)
        self._log(self.named(survivor.name), "merge", f"took in {names}: {reason}")

    def _require_person(self, wording: str) -> None:
        """Refuse an agent's own request unless it quotes a person. The program's automatic changes are exempt.

        `wording` names the change, as in "pin deploy".
        """
        if self.writer.caller.is_restricted:  # The caller is an agent.
            acts.require_person(self.writer.caller, acts.CURATE_SKILL.of(wording), self.attribution.quote)

    def _free_name(self, wanted: str) -> str:
        """The wanted name, or else `wanted-2` and so on."""
        stem = wanted[: LONGEST_NAME - _LONGEST_SUFFIX].rstrip("-")
        name = wanted
        number = 1
        while self.writer.snapshot.node_with_key(f"skill:{name}") or files.is_taken(self.memory.location, name):
            number += 1
            name = f"{stem}-{number}"
        return name

    def _start_probation(self, skill: Skill) -> None:
        """Count the skill's uses, and the turns of conversation, from now. `upkeep` archives an unused skill."""
        self.memory.state.put(FIRST_TURN, str(skill.node.id), counters.turns(self.memory.state))
        self.memory.state.remove(USES, str(skill.node.id))

    def _add(self, record: str, **fields: object) -> None:
        with self.writer.as_program():  # Skills' records are reserved, and only this code may write them.
            self.writer.add(Draft(record, by=self.attribution.by, quote=self.attribution.quote, **fields))

    def _set_facts(self, key: str, **facts: object) -> None:
        text_predicates = [name for name, value in facts.items() if isinstance(value, str)]
        declare_text_predicates(self.writer, SKILL_TYPE, text_predicates)
        for name, value in facts.items():
            self._add("fact", subject=key, predicate=name, value=value)

    def _log(self, skill: Skill, action: str, reason: str, procedure: Procedure | None = None) -> None:
        """Add an entry to the skill's ledger."""
        declare_text_predicates(self.writer, LEDGER_TYPE, ["action", "session", "step"])
        attrs: dict[str, object] = {"action": action, "uses": skill.uses, "turns": skill.turns}
        if procedure:
            attrs.update(session=procedure.sessions, step=[command for command, _ in procedure.steps])
        text = f"{action} {skill.name}: {self.attribution.why or reason}"
        self._add("event", type=LEDGER_TYPE, text=text, attrs=attrs, about=[skill.key])
        self.changes.append(text)


def _facts_of(procedure: Procedure) -> dict[str, object]:
    return {"body": procedure.body, "goals": "\n".join(procedure.goals), "origin": procedure.origin}
