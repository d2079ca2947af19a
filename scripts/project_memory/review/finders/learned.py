"""Finds the lessons and skills that are not trusted enough to be used freely."""

from __future__ import annotations

from collections.abc import Iterator

from project_memory.learning.skills.records import all_skills
from project_memory.review.findings import Finding, Survey

# The two reasons for which a skill or a lesson is held, which means kept out of use until a person accepts it.
_HARMFUL = "it destroys something or runs a download"
_OUTDATED = "earlier rules made it, and today's would not"  # An older release of this program learned it.


def held_skills(survey: Survey) -> Iterator[Finding]:
    for skill in all_skills(survey.memory, survey.snapshot):
        if skill.state == "waiting":
            # Imported here because it is slow to load, and the brief uses this module.
            from project_memory.learning.skills.earlier import is_outdated

            cause = _OUTDATED if is_outdated(skill) else _HARMFUL
            yield Finding(skill.node.id, skill.key, skill.description, f"{cause}; see: skill show {skill.name}")


def held_lessons(survey: Survey) -> Iterator[Finding]:
    for lesson, trust in survey.lessons:
        if trust.is_held:
            yield Finding.of(lesson, _OUTDATED if trust.is_outdated else _HARMFUL)


def held(survey: Survey) -> list[Finding]:
    """Return the skills and lessons that are kept out of use until a person accepts them."""
    return [*held_skills(survey), *held_lessons(survey)]


def failing(survey: Survey) -> Iterator[Finding]:
    for lesson, trust in survey.lessons:
        if trust.is_failing:
            yield Finding.of(lesson, f"it has failed lately (wins {trust.wins}, losses {trust.losses})")


def unproven(survey: Survey) -> Iterator[Finding]:
    for lesson, trust in survey.lessons:
        if trust.standing == "unproven":
            yield Finding.of(lesson, "no person said it, and no episode proved it")
