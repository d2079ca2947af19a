"""Admits a proposed skill: as a new one if the person asked for it, or as a patch of one that is known."""

from __future__ import annotations

import re

from project_memory.learning.activity.steps import SessionStep
from project_memory.learning.capture.scanning import redactor_for
from project_memory.learning.reflection.evidence import cited_steps
from project_memory.learning.reflection.packets import Packet
from project_memory.learning.reflection.proposals import Proposal
from project_memory.learning.skills.content import Instruction, Pitfall, Procedure, is_same_scenario
from project_memory.learning.skills.curation import Curator
from project_memory.learning.skills.records import LONGEST_NAME, Skill, is_name
from project_memory.model.drafts import Draft
from project_memory.model.errors import Invalid, Refused
from project_memory.model.text import clip

_COMMAND_IN_CODE = r"`([^`]+ [^`]+)`"  # Markdown code of more than one word.


def admit_skill(curator: Curator, packet: Packet, proposal: Proposal, cited: list[SessionStep]) -> None:
    """Create the proposed skill, or patch the one that it resembles. `cited` are the steps that the proposal cites."""
    holds_a_secret = redactor_for(curator.memory).redact(proposal.name) != proposal.name
    if not is_name(proposal.name) or holds_a_secret:
        raise Invalid(f"a skill's name has up to {LONGEST_NAME} lower-case letters, digits and single hyphens")
    steps_by_agent = [step for step in cited if step.kind != "say"]  # A "say" step is a turn of the person.
    procedure = _procedure(packet, proposal, steps_by_agent)
    similar_skills = _similar_skills(curator, procedure)
    if not proposal.quote:
        _check_only_rewords(procedure, similar_skills)
    # The curator copies this draft's quote to each record that it writes. The draft itself is never stored, so its
    # `record`, which would be a form such as "event", is empty.
    curator.attribution = Draft(record="", quote=proposal.quote or None)
    reason = "the person asked to keep it" if proposal.quote else "reworded on reflection"
    if not similar_skills:
        curator.create(procedure, reason)
        return
    patched, *others = similar_skills
    curator.patch(patched, procedure, reason)
    curator.merge(patched, [skill for skill in others if not skill.is_pinned], "they cover the same scenario")
    if patched.state == "archived" and not procedure.is_harmful:
        curator.restore(curator.named(patched.name))  # The skill is read again, since `patch` has changed it.


def _similar_skills(curator: Curator, procedure: Procedure) -> list[Skill]:
    """Return the skill that has the procedure's name, or else the skills that have much the same goals."""
    unmerged = [skill for skill in curator.all() if skill.state != "merged"]
    if same_name := [skill for skill in unmerged if skill.name == procedure.name]:
        return same_name
    return [skill for skill in unmerged if is_same_scenario(skill.goals, procedure.goals)]


def _check_only_rewords(procedure: Procedure, similar_skills: list[Skill]) -> None:
    """Refuse a proposal that the person did not ask for, unless it rewords a skill that is not pinned or archived."""
    # The goals are compared again, because `similar_skills` may hold a skill that shares only the procedure's name.
    if not any(is_same_scenario(skill.goals, procedure.goals) for skill in similar_skills):
        raise Refused("a new skill needs the person's request", "quote it, or wait until the steps work again")
    patched = similar_skills[0]
    if patched.is_pinned or patched.state == "archived":
        raise Refused(f"{patched.name} is pinned or archived", "it changes only at the person's request")


def _procedure(packet: Packet, proposal: Proposal, steps: list[SessionStep]) -> Procedure:
    """Build the skill's content. Its commands are copied from the steps, and never from what the model wrote."""
    if not steps or any(not step.succeeded_parts or step.bypasses_a_check for step in steps):
        raise Refused("a procedure is made only of commands that worked", 'cite a failed one under "pitfalls"')
    notes = proposal.notes or ["" for _ in steps]
    if len(notes) != len(steps):
        raise Invalid('"notes" has one text for each command, which may be empty')
    run_or_said = " ".join([step.text for step in steps] + packet.turns)
    for command in re.findall(_COMMAND_IN_CODE, proposal.wording):
        if command not in run_or_said:
            raise Refused(f"{clip(command, 60)!r} is not among the commands that worked", "leave it out")
    # A step has no main part if all that it does is something like `cd` or `mkdir`. Its last part stands in then.
    goals = [(step.main_part or step.acting_parts[-1]).goal for step in steps]
    return Procedure(
        name=proposal.name,
        description=proposal.text,
        goals=list(dict.fromkeys(goals)),
        steps=[Instruction(step.text, note) for step, note in zip(steps, notes)],
        origin="proposed",
        sessions=[packet.session],
        pitfalls=[_pitfall(failed, steps) for failed in cited_steps(packet, proposal.pitfalls)],
    )


def _pitfall(failed: SessionStep, worked: list[SessionStep]) -> Pitfall:
    """Pair a failure with the first later step that did the same job."""
    if failed.outcome == "failed" and failed.main_part:
        for step in worked:
            is_later = step.offsets > failed.offsets  # Offsets are positions in the transcript.
            if is_later and any(part.family == failed.main_part.family for part in step.succeeded_parts):
                return Pitfall(failed.text, step.text)
    raise Refused(f"{clip(failed.text, 60)!r} is not a failure that one of the steps replaced")
