"""Reads generated skills from the memory.

A skill is an entity with facts. Each change to it also leaves an event, and those events are called its ledger.
"""

from __future__ import annotations

import re

from project_memory.learning import counters
from project_memory.learning.skills.markdown import SkillFile, render_skill_file
from project_memory.model.errors import Unknown, suggest
from project_memory.model.records import Node
from project_memory.model.vocabulary import ABOUT, ENTITY_TEXT
from project_memory.store.memory import Memory
from project_memory.store.questions.skills import LEDGER_TYPE, skill_entities
from project_memory.store.snapshot import Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

# The names of two counters that local state keeps for each skill. A turn is one prompt from a person.
USES = "skill.uses"  # In how many turns the skill was used.
FIRST_TURN = "skill.born"  # How many turns there had been when the skill was made or restored.

LONGEST_NAME = 64


class Skill:
    """A generated skill as it now stands.

    state    "active", "waiting" (for a person), "archived" or "merged"
    origin   "repeated" (the same commands worked in several sessions), "proposed" (by a model) or "edited" (by hand)
    goals    its commands without their arguments, such as `git push`
    turns    how many turns there have been since it was made or restored
    uses     how many turns used it
    """

    def __init__(self, memory: Memory, snapshot: Snapshot, node: Node) -> None:
        facts = snapshot.facts(node)
        self.node = node
        self.key = node.key
        _, _, self.name = node.key.partition(":")  # The key is `skill:NAME`.
        self.description = snapshot.fact_text(node.id, ENTITY_TEXT) or ""
        self.body: str = facts.get("body", "")
        self.header: str = facts.get("header", "")  # Front matter that a person has added.
        self.state: str = facts.get("state", "archived")
        self.origin: str = facts.get("origin", "")
        self.goals: list[str] = facts.get("goals", "").splitlines()
        self.absorbed: list[str] = facts.get("absorbed", "").split()  # The names of skills merged into it.
        self.is_pinned = bool(facts.get("pinned"))  # A pinned skill changes only at a person's request.
        self.uses = counters.read(memory.state, USES, node.id)
        self.turns = counters.turns(memory.state) - counters.read(memory.state, FIRST_TURN, node.id)

    @property
    def rate(self) -> float:
        """The share of turns in which the skill was used.

        A skill takes over the uses of those that are merged into it, so the share could exceed 1 if it were not capped.
        """
        return min(1.0, self.uses / max(self.turns, 1))

    @property
    def has_files(self) -> bool:
        """Whether it is to be written out as a SKILL.md for the hosts."""
        return self.state == "active" and bool(self.body) and bool(self.description) and is_name(self.name)

    @property
    def text(self) -> str:
        """The content of the skill's SKILL.md."""
        return render_skill_file(self.name, SkillFile(self.description, self.header, self.body))

    def summary(self) -> JsonObject:
        return {
            "name": self.name,
            "key": self.key,
            "description": self.description,
            "state": self.state,
            "origin": self.origin,
            "goals": self.goals,
            "uses": self.uses,
            "turns": self.turns,
            "rate": round(self.rate, 3),
            "pinned": self.is_pinned,
        }


def is_name(name: str) -> bool:
    """Whether it is a valid name for a skill: lower-case words joined by hyphens, as in `build-test`."""
    return len(name) <= LONGEST_NAME and bool(re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name))


def all_skills(memory: Memory, snapshot: Snapshot) -> list[Skill]:
    return [Skill(memory, snapshot, node) for node in skill_entities(snapshot)]


def named(memory: Memory, snapshot: Snapshot, name: str) -> Skill:
    """Return the skill with this name or key, or raise `Unknown`."""
    skills = {skill.name: skill for skill in all_skills(memory, snapshot)}
    name = name.strip().removeprefix("skill:")
    if name not in skills:
        raise Unknown(f"no generated skill is called {name[:70]!r}", suggest(name, skills))
    return skills[name]


def listing(memory: Memory, snapshot: Snapshot) -> list[JsonObject]:
    """Return a summary of every skill: the active ones first, and then by how much they are used."""
    skills = sorted(all_skills(memory, snapshot), key=lambda skill: (skill.state != "active", -skill.rate, skill.name))
    return [skill.summary() for skill in skills]


def ledger(memory: Memory, snapshot: Snapshot, name: str) -> list[JsonObject]:
    """Every change to a skill, oldest first, with its evidence and numbers."""
    events = snapshot.events_linking(named(memory, snapshot, name).node.id, ABOUT)
    return [_ledger_entry(snapshot, event) for event in reversed(events) if snapshot.terms[event.type] == LEDGER_TYPE]


def _ledger_entry(snapshot: Snapshot, event: Node) -> JsonObject:
    attributes = snapshot.attributes(event.id)

    def all_of(name: str) -> list[object]:
        return [value.stored for value in attributes.get(snapshot.terms.find(name), [])]

    def first_of(name: str) -> object:
        return next(iter(all_of(name)), None)

    return {
        "at": snapshot.zone.iso(event.at),
        "by": snapshot.key(event.actor),
        "text": event.text,
        "quote": event.quote,
        "action": first_of("action"),
        "uses": first_of("uses"),
        "turns": first_of("turns"),
        "sessions": all_of("session"),
        "steps": all_of("step"),
    }
