"""Checks a model's proposals against the steps that they cite, and stores those that hold up."""

from __future__ import annotations

from dataclasses import dataclass, field

from project_memory.learning.activity.steps import SessionStep
from project_memory.learning.capture.scanning import redactor_for
from project_memory.learning.reflection import evidence, packets
from project_memory.learning.reflection.packets import Packet
from project_memory.learning.reflection.proposals import STATEMENT_KINDS, Proposal, parse_proposal
from project_memory.learning.reflection.proposed_lessons import ProposedLessons
from project_memory.learning.reflection.proposed_skills import admit_skill
from project_memory.learning.reflection.proposed_statements import admit_statement
from project_memory.learning.skills import upkeep
from project_memory.learning.skills.curation import Curator
from project_memory.model.drafts import Draft
from project_memory.model.errors import Invalid, Refused, Unknown
from project_memory.model.text import one_line
from project_memory.store.memory import Memory
from project_memory.writing.caller import Caller
from project_memory.writing.writer import Writer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json


@dataclass
class Verdict:
    """What became of the proposals in a model's answer."""

    lessons: list[str] = field(default_factory=list)  # The keys of the lessons that were learned.
    confirmed: list[str] = field(default_factory=list)  # The keys of the known lessons that were confirmed.
    skills: list[str] = field(default_factory=list)  # A description of each change to a skill.
    refused: list[str] = field(default_factory=list)  # The reason for each refusal.
    recorded: list[str] = field(default_factory=list)  # The keys of decisions, conventions, preferences and notes.


def commit(
    memory: Memory, packet: Packet, proposals: list[Json], *, all_or_nothing: bool, dry_run: bool = False
) -> Verdict:
    """Store the proposals that pass their checks, and mark the packet as reflected on.

    With `all_or_nothing`, nothing is stored if any proposal is refused, so that the model can correct it and try again.
    """
    agent = packet.transcript.agent or upkeep.KEEPER  # KEEPER is the key of this program's own actor.
    caller = Caller.learner(memory.location, agent, packet.session)
    writer = Writer(memory, caller, dry_run=dry_run)
    lessons = ProposedLessons(writer, packet)
    refused = []
    recorded = []

    def admit_all(curator: Curator) -> None:
        for number, fields in enumerate(proposals, 1):
            try:
                proposal = parse_proposal(fields)
                cited = _redact_and_check(proposal, packet, writer)
                if proposal.kind == "skill":
                    admit_skill(curator, packet, proposal, cited)
                elif proposal.kind == "lesson":
                    lessons.admit(proposal, cited)
                else:
                    key = admit_statement(writer, proposal)
                    if key:  # There is no key if the memory says this already.
                        recorded.append(key)
            except (Invalid, Refused, Unknown) as problem:
                refused.append(f"proposal {number}: {problem}")
        if all_or_nothing and refused:
            raise Refused("\n".join(["nothing was stored:", *refused]), "correct or drop these, and commit again")
        packets.close(memory, packet)

    no_attribution = Draft(record="")  # An empty draft, which names no speaker, quote or reason.
    # `run_curation` opens the write, runs `admit_all` in it, and then updates the skills' files.
    skill_changes = upkeep.run_curation(memory, writer, attribution=no_attribution, job=admit_all)
    return Verdict(lessons.learned, lessons.confirmed, skill_changes, refused, recorded)


def _redact_and_check(proposal: Proposal, packet: Packet, writer: Writer) -> list[SessionStep]:
    """Redact a proposal in place, check its evidence, and return the steps that it cites. Nothing is stored yet."""
    redactor = redactor_for(writer.memory)
    proposal.text = one_line(redactor.redact(proposal.text))
    proposal.why = one_line(redactor.redact(proposal.why))
    proposal.notes = [one_line(redactor.redact(note)) for note in proposal.notes]
    proposal.command = redactor.redact(proposal.command)

    cited = evidence.cited_steps(packet, proposal.steps)
    if not cited:
        raise Refused("it cites no step", 'give the numbers of its evidence in "steps"')
    if proposal.kind in STATEMENT_KINDS and not proposal.quote:
        raise Refused(f"a {proposal.kind} needs the person's words", 'copy them into "quote"')
    if proposal.quote:
        evidence.check_quote(packet, proposal, cited)
        writer.caller.vouch(proposal.quote)  # The writer will now take the quote as verified.
    # Refuse a proposal that repeats an instruction from a tool's output, which may be a prompt injection.
    evidence.check_repeats_no_order(packet, proposal.wording, proposal.quote)
    if not proposal.quote:
        # A proposal with no quote may name a command that failed only if it also names one that worked.
        evidence.check_offers_no_failure(packet, proposal.wording)
    return cited
