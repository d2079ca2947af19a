"""The commands that share a memory with a team."""

from __future__ import annotations

from project_memory.cli.call import Call, Reply
from project_memory.cli.handover import command_for_person
from project_memory.cli.usage import command
from project_memory.model.errors import Refused
from project_memory.model.text import clip, counted, one_line
from project_memory.store.questions.conflicts import conflicts
from project_memory.team import membership, syncing
from project_memory.team.folder import FOLDER, team_folder
from project_memory.team.membership import Shared
from project_memory.team.repository import Repository
from project_memory.team.syncing import Synced
from project_memory.writing import acts
from project_memory.writing.failures import note_failure

_MOST_NAMED = 20  # How many records or files a reply lists. The rest are only counted.
_TEXT_WIDTH = 80


@command("share [REF...] [--all] [--quote WORDS] [--dry-run]")
def share(call: Call) -> Reply:
    """As the person, share this memory with the team, through files in .memory-team/ that you commit.

    From then on, most new records are published as they are written. Older records are published only if a REF
    names them, or with --all. Preferences, handoffs, messages, automatic lessons, skills, observations and
    high-volume events stay private, even with --all, unless a REF names them.

        share --all --dry-run
        share --all
    """
    dry_run = call.has("dry-run")
    if not dry_run:
        acts.require_person(call.caller, acts.SHARE, call.text("quote"), command_for_person(call))
    shared = membership.share(call.memory, call.values("ref"), everything=call.has("all"), dry_run=dry_run)
    data = {
        "published": len(shared.files),
        "records": shared.records,
        "keys": [node.key for node in shared.nodes],
        "private": dict(shared.private),
        "files": shared.files,
        "warnings": shared.warnings,
    }
    if dry_run:
        data["dry_run"] = True
    return Reply(data, "\n".join(map(one_line, _share_lines(shared, dry_run=dry_run))))


def _share_lines(shared: Shared, *, dry_run: bool) -> list[str]:
    records = counted(shared.records, "record")
    if dry_run:
        lines = [f"dry run, nothing published. Would publish these, with their facts and history, as {records}:"]
    else:
        files = counted(len(shared.files), "file")
        lines = [f"published these, with their facts and history, as {records} in {files}:"]
    # A dry run lists everything, so that the person can check it before it is published.
    listed_nodes = shared.nodes if dry_run else shared.nodes[:_MOST_NAMED]
    lines += [f"- {node.key} {clip(node.text, _TEXT_WIDTH)}" for node in listed_nodes]
    if len(listed_nodes) < len(shared.nodes):
        lines.append(f"- and {len(shared.nodes) - len(listed_nodes):,} more")
    private_counts = ", ".join(f"{type} {count:,}" for type, count in sorted(shared.private.items()))
    lines.append(
        f"stays private: {private_counts}, and any observations" if private_counts else "only observations stay private"
    )
    lines += [f"warning: {warning}" for warning in shared.warnings]
    if not dry_run:
        lines.append(f"sharing is on; commit {FOLDER}/ with your code")
    return lines


@command("sync [--branch] [--quote WORDS] [--automatic]")
def sync(call: Call) -> Reply:
    """Publish what is pending, and take in the team's files from the default branch.

    Hooks do this by themselves, with --automatic. With --branch, a person also takes the files of the branch that is
    checked out. It never fetches: pull first.

        sync
    """
    try:
        synced = _sync_with_team(call)
    except Exception as error:
        if call.has("automatic") and call.location.exists:  # Nobody sees a background run's errors, so leave a note.
            note_failure(call.location, "the background sync", error)
        raise
    conflict_count = len(conflicts(call.memory.snapshot()))
    data = {
        "published": len(synced.published),
        "taken": len(synced.taken),
        "waiting": len(synced.waiting),
        "conflicts": conflict_count,
        "removed": len(synced.removed),
        "waiting_files": [{"file": f"{FOLDER}/{name}", "reason": why} for name, why in synced.waiting.items()],
    }
    summary = f"published {counted(len(synced.published), 'file')}, took {len(synced.taken):,}"
    lines = [
        f"{summary}; {len(synced.waiting):,} waiting, {counted(conflict_count, 'conflict')}",
        *sync_details(synced),
    ]
    if conflict_count:
        lines.append("to settle the conflicts: review")
    return Reply(data, "\n".join(map(one_line, lines)))


def _sync_with_team(call: Call) -> Synced:
    """Sync with the team. If this copy is not sharing yet but the project has team files, turn sharing on first."""
    from_branch = call.has("branch")
    if from_branch:
        acts.require_person(call.caller, acts.TAKE_BRANCH, call.text("quote"), command_for_person(call))
    if call.location.exists and call.memory.is_sharing:
        return syncing.sync(call.memory, from_branch=from_branch)
    folder = team_folder(call.location)
    # The team's files may be in the working tree, or only on the default branch.
    has_team_files = folder is not None and (folder.exists or Repository(folder).merged_names)
    if not has_team_files:
        raise Refused(
            f"this project has no {FOLDER}/, so there is nothing to sync", "to start sharing, see: help share"
        )
    # A person must accept the team's records before the first sync takes them in.
    acts.require_person(call.caller, acts.JOIN, call.text("quote"), command_for_person(call))
    if not call.location.exists:
        membership.start_unattended(call.location)  # Makes an empty memory, which the team's files will fill.
    synced = membership.take_part(call.memory, from_branch=from_branch)
    call.notices.append("sharing is now on in this copy; to stop: config sharing false")
    return synced


def sync_details(synced: Synced) -> list[str]:
    """Return the lines that report a sync's waiting files, its removed files and its warnings."""
    waiting_files = list(synced.waiting.items())
    lines = [f"waiting: {FOLDER}/{name}: {why}" for name, why in waiting_files[:_MOST_NAMED]]
    if len(synced.waiting) > _MOST_NAMED:
        lines.append(f"and {len(synced.waiting) - _MOST_NAMED:,} more, which --json lists")
    if syncing.ONLY_ON_BRANCH in synced.waiting.values():
        lines.append("to take this branch's files now, a person can run: sync --branch")
    if synced.removed:
        lines.append(f"removed {counted(len(synced.removed), 'file')} that held erased text; commit that")
    return lines + [f"warning: {warning}" for warning in synced.warnings]
