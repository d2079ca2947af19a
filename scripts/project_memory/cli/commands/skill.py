"""The commands that show and curate the skills that the program has generated from past sessions."""

from __future__ import annotations

from collections.abc import Callable

from project_memory.cli.call import Call, Reply
from project_memory.cli.usage import CURATES, READS, command
from project_memory.cli.writes import attribution_of, changes_reply, writer_for
from project_memory.learning.skills import copies, files, records, upkeep
from project_memory.learning.skills.curation import Curator
from project_memory.model.text import clip, counted, one_line

# How many characters are shown of a skill's description, and of each piece of evidence in its ledger.
_DESCRIPTION_LENGTH = 160
_EVIDENCE_LENGTH = 200

_REASON_FOR_LEDGER = "on request"  # The reason that a skill's ledger gives for `skill archive` and `skill merge`.


@command("skill list", READS)
def skill_list(call: Call) -> Reply:
    """The generated skills, with their state and use.

    Hand-written skills are not listed, and no `skill` command touches them.

        skill list
    """
    skills = records.listing(call.memory, call.snapshot())
    lines = []
    for skill in skills:
        labels = [skill["state"]]
        if skill["pinned"]:
            labels.append("pinned")
        labels.append(f"used in {skill['uses']} of {counted(skill['turns'], 'turn')}")
        lines.append(f"{skill['name']} ({', '.join(labels)}) {clip(skill['description'], _DESCRIPTION_LENGTH)}")
    return Reply({"skills": skills}, "\n".join(lines) or "No skill has been generated yet.")


@command("skill show NAME", READS)
def skill_show(call: Call) -> Reply:
    """A generated skill's SKILL.md, even if it is archived.

    --as-of shows the version that it had at that time.

        skill show build-test-deploy
    """
    skill = records.named(call.memory, call.snapshot(), call.required("name"))
    # A skill may have a copy in each host's folder. A copy's `text` is empty if its file has been deleted.
    paths = [copy.file for copy in copies.written_copies(call.memory, skill) if copy.text]
    lines = [one_line(line) for line in skill.text.split("\n")]  # `one_line` also removes control characters.
    return Reply({**skill.summary(), "text": skill.text, "files": paths}, "\n".join(lines))


@command("skill ledger NAME", READS)
def skill_ledger(call: Call) -> Reply:
    """The evidence and numbers behind every change to a generated skill.

    The oldest change comes first.

        skill ledger build-test-deploy
    """
    changes = records.ledger(call.memory, call.snapshot(), call.required("name"))
    lines = []
    for change in changes:
        author_and_usage = f"{change['by']}; used in {change.get('uses')} of {change.get('turns')} turns"
        day, _, _ = change["at"].partition("T")
        lines.append(one_line(f"{day} {change['text']} ({author_and_usage})"))
        lines += [f"  session: {clip(session, _EVIDENCE_LENGTH)}" for session in change["sessions"]]
        lines += [f"  step: {clip(step, _EVIDENCE_LENGTH)}" for step in change["steps"]]
        if change["quote"]:
            lines.append(f"  quote: {clip(change['quote'], _EVIDENCE_LENGTH)}")
    return Reply({"name": call.required("name"), "ledger": changes}, "\n".join(lines))


def _curate(call: Call, job: Callable[[Curator], object]) -> Reply:
    """Run a job that changes generated skills as one write, update their files, and reply with what changed."""
    changes = upkeep.run_curation(call.memory, writer_for(call), attribution_of(call), job)
    lines = [one_line(change) for change in changes]
    return changes_reply(call, {"changes": changes}, lines or ["nothing changed"])


@command("skill pin NAME [--unpin]", CURATES)
def skill_pin(call: Call) -> Reply:
    """Exempt a generated skill from being archived or patched automatically.

    --unpin ends the exemption.

        skill pin build-test-deploy
    """
    name = call.required("name")
    pinned = not call.has("unpin")
    return _curate(call, lambda curator: curator.pin(curator.named(name), pinned=pinned))


@command("skill archive NAME", CURATES)
def skill_archive(call: Call) -> Reply:
    """Remove a generated skill's files.

    It stays searchable, and can be restored.

        skill archive build-test-deploy --why 'CI does this now'
    """
    return _curate(call, lambda curator: curator.archive(curator.named(call.required("name")), _REASON_FOR_LEDGER))


@command("skill restore NAME", CURATES)
def skill_restore(call: Call) -> Reply:
    """Bring back an archived or merged skill.

    Its probation starts again.

        skill restore build-test-deploy
    """
    return _curate(call, lambda curator: curator.restore(curator.named(call.required("name"))))


@command("skill merge NAME... --into SURVIVOR", CURATES)
def skill_merge(call: Call) -> Reply:
    """Fold generated skills into another, in one write.

    The survivor keeps its own steps, and inherits the uses and lessons of the others.

        skill merge migrate-seed-smoke --into build-test-deploy
    """

    def merge(curator: Curator) -> None:
        skills_to_merge = [curator.named(name) for name in dict.fromkeys(call.values("name"))]
        curator.merge(curator.named(call.required("into")), skills_to_merge, _REASON_FOR_LEDGER)

    return _curate(call, merge)


@command("skill clean", CURATES)
def skill_clean(call: Call) -> Reply:
    """Remove every generated file, by archiving every generated skill.

    A hand edit is stored first, so `skill restore` loses nothing.

        skill clean
    """
    paths = [folder.file for folder in files.generated(call.location)]  # Listed now, before they are removed.

    def clean(curator: Curator) -> None:
        for skill in curator.all():
            if skill.state == "active":
                curator.archive(skill, "all generated files were removed")

    reply = _curate(call, clean)
    reply.data["files"] = paths
    return reply
