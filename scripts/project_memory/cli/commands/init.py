"""The command that starts a memory."""

from __future__ import annotations

import os

from project_memory.cli.call import Call, Reply
from project_memory.cli.handover import command_for_person
from project_memory.cli.usage import WRITES, command
from project_memory.cli.writes import attribution_of, receipt_reply
from project_memory.model.drafts import Draft
from project_memory.model.text import counted
from project_memory.team.arrival import is_unaccepted
from project_memory.team.folder import FOLDER, team_folder
from project_memory.writing import acts
from project_memory.writing.start import checked_key_of_person, start


@command("init --name NAME --key KEY [--project NAME] [--purpose TEXT] [--here]", WRITES)
def init(call: Call) -> Reply:
    """Start a memory, with the person who owns it.

    The memory is made at the root of the repository, or with --here in this folder. If a team already shares a memory
    in .memory-team/, the person joins that one instead.

        init --name Ana --key person:ana --purpose 'Billing for the web shop'
    """
    location = call.location
    attribution = attribution_of(call)
    owner = Draft(
        "entity", key=call.required("key"), name=call.required("name"), quote=attribution.quote, why=attribution.why
    )
    project_name = call.text("project") or os.path.basename(location.project or os.getcwd())
    project = Draft("entity", name=project_name, text=call.text("purpose"))
    came_with_the_repository = is_unaccepted(location)
    if came_with_the_repository:
        return _accept_committed_memory(call, owner, project)
    folder = team_folder(location)
    if folder and folder.exists:
        return _join_team(call, owner, project)
    receipt, warnings = start(call.caller, owner, project, dry_run=call.has("dry-run"))
    # The reply starts with `verb`, and goes on to name the owner.
    reply = receipt_reply(call, receipt, warnings, verb=f"started {location.path} for")
    reply.data["path"] = location.path
    return reply


def _accept_committed_memory(call: Call, person: Draft, project: Draft) -> Reply:
    """Accept a `.memory/` that came with the repository, and so is not trusted until a person says so."""
    from project_memory.team.membership import accept_arrived  # Imported here, since few runs need it.

    key = checked_key_of_person(person)
    if call.has("dry-run"):
        data = {"key": key, "path": call.location.path, "dry_run": True}
        return Reply(data, f"dry run, nothing stored. Would have: accepted {call.location.path} as {key}")
    # If this refuses an agent, the error includes a command that the person can run instead.
    acts.require_person(call.caller, acts.JOIN, person.quote, command_for_person(call))
    receipt = accept_arrived(call.caller, person, project)
    reply = receipt_reply(call, receipt, warnings=[], verb="")  # Only its JSON is kept. The text is replaced below.
    reply.data["path"] = call.location.path
    reply.text = f"accepted {call.location.path} as {receipt.key}"
    return reply


def _join_team(call: Call, person: Draft, project: Draft) -> Reply:
    """Start this clone's memory from the team's files, as the given person."""
    from project_memory.cli.commands.team import sync_details  # Imported here, since few runs need it.
    from project_memory.team.membership import join

    key = checked_key_of_person(person)
    location = call.location
    if call.has("dry-run"):
        data = {"key": key, "path": location.path, "joined": True, "dry_run": True}
        return Reply(data, f"dry run, nothing stored. Would have: joined the memory in {FOLDER}/ as {key}")
    acts.require_person(call.caller, acts.JOIN, person.quote, command_for_person(call))
    receipt, synced = join(call.caller, person, project)
    reply = receipt_reply(call, receipt, warnings=[], verb="")  # Only its JSON is kept. The text is replaced below.
    reply.data.update(path=location.path, joined=True, taken=len(synced.taken), waiting=len(synced.waiting))
    lines = [f"joined the team's memory as {receipt.key}, and took {counted(len(synced.taken), 'file')}"]
    if synced.published:
        lines.append(f"commit {FOLDER}/ with your next change, so that the team knows you")
    reply.text = "\n".join([*lines, *sync_details(synced)])
    return reply
