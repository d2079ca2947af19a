"""The `erase` command, which previews an erasure, or with --yes carries it out."""

from __future__ import annotations

from project_memory.cli.call import Call, Reply
from project_memory.cli.handover import command_for_person
from project_memory.cli.usage import command
from project_memory.maintenance import copies
from project_memory.maintenance.choosing import Request
from project_memory.maintenance.erase import Erased, act_of_erasing, erase, files_holding, finish, preview
from project_memory.maintenance.own_files import FilesInReach
from project_memory.model.drafts import Draft
from project_memory.model.text import clip, counted
from project_memory.model.times import NEVER
from project_memory.query import story
from project_memory.store.sharing import has_files

_MOST_LISTED = 30
_TEXT_LENGTH = 100  # How many characters of each record's text the preview shows.


@command(
    "erase [REF] [--field F] [--matching TEXT] [--type T] [--until T] [--all] [--why W] [--yes] [--finish] "
    "[--by REF] [--quote WORDS] [--dry-run]"
)
def erase_command(call: Call) -> Reply:
    """As the person, remove content for good, from the memory and its backups.

    Say what to erase with exactly one of REF, --matching, --type and --all. --field narrows REF to one field, and
    --type needs --until. Without --yes it only lists what would go. --finish completes an erasure that was interrupted.

        erase --matching 'Auditors expect it' --why 'Confidential'
    """
    if call.has("finish"):
        return _erased_reply(call, finish(call.memory))
    request = _request(call)
    if call.has("dry-run") or not call.has("yes"):
        return _preview_reply(call, request)
    why = call.text("why") or ""
    if not why.strip():
        raise call.command.error("--why is needed")
    # This draft only carries who asked for the erasure, why, and in which words.
    attribution = Draft("erase", by=call.text("by"), why=why, quote=call.text("quote"))
    erased = erase(
        call.memory,
        call.caller,
        request,
        attribution,
        command=command_for_person(call),
        progress=call.progress_reporter("erasing"),
    )
    return _erased_reply(call, erased)


def _request(call: Call) -> Request:
    """Check that the flags make sense together, and return what they ask to erase."""
    selectors = [name for name in ("ref", "matching", "type", "all") if call.has(name)]
    has_empty_value = any(call.text(name) == "" for name in ("ref", "matching", "type", "field"))
    if len(selectors) != 1 or has_empty_value:
        raise call.command.error("give one of REF, --matching, --type and --all")
    has_field_without_ref = call.has("field") and not call.has("ref")
    has_only_one_of_type_and_until = call.has("type") != call.has("until")
    if has_field_without_ref or has_only_one_of_type_and_until:
        raise call.command.error("--field goes with REF, and --type with --until")
    until = call.resolve_time("until")
    return Request(
        ref=call.text("ref"),
        field=call.text("field"),
        matching=call.text("matching"),
        type=call.text("type"),
        until=NEVER if until is None else until,
        everything=call.has("all"),
    )


def _preview_reply(call: Call, request: Request) -> Reply:
    """List the records and files that the request would erase, and change nothing."""
    selection = preview(call.memory, request)
    snapshot = selection.snapshot
    count = selection.count()
    records = []
    for selected in selection.first_records(_MOST_LISTED):
        summary = story.story_line(snapshot, selected.record, snapshot.now)
        records.append({"key": summary["key"], "id": summary["id"], "text": summary["text"], "fields": selected.fields})
    # The memory's folders hold the program's files, such as backups, and perhaps files that the user put there.
    nearby_files = FilesInReach(call.location)
    # Scratch files are deleted too, but are not listed.
    program_files = [path for path in nearby_files.program_files if not copies.is_scratch(call.location, path)]
    user_files_to_delete = files_holding(selection, request, nearby_files.user_files)
    user_files_to_keep = [path for path in nearby_files.user_files if path not in user_files_to_delete]
    unreachable = copies.out_of_reach(call.memory)  # Backups and exports that were made to other places.

    heading = f"would erase {counted(count, 'record')}"
    if len(records) == _MOST_LISTED:
        heading += f", of which the first {_MOST_LISTED} are"
    lines = [heading]
    for record in records:
        fields = ", ".join(record["fields"]) or "whole"  # With no fields listed, the whole record is erased.
        lines.append(f"  {record['key']} ({fields}) {clip(record['text'], _TEXT_LENGTH)}")
    for path in program_files:
        lines.append(f"would erase the same in {path}" if copies.is_backup(path) else f"would delete {path}")
    lines += [f"would delete {path}, which holds this content" for path in user_files_to_delete]
    lines += [f"would keep {path}, in which this content was not found" for path in user_files_to_keep]
    lines += [f"cannot reach {path}" for path in unreachable]
    lines += _notes_on_shared_copies(call)
    lines.append("nothing was erased; to do it, add --yes")
    if call.caller.agent:
        phrase = act_of_erasing(selection, request).phrase(call.caller)
        lines.append(f'first show the person this list, and if they agree, have them reply "{phrase}"')
    data = {
        "erased": False,
        "count": count,
        "records": records,
        "files": program_files + user_files_to_delete,
        "kept": user_files_to_keep,
        "unreachable": unreachable,
    }
    return Reply(data, "\n".join(lines))


def _erased_reply(call: Call, erased: Erased) -> Reply:
    unreachable = copies.out_of_reach(call.memory)
    lines = [f"erased {counted(erased.records, 'record')}, and checked {counted(len(erased.backups), 'backup')}"]
    lines += [f"deleted {path}" for path in erased.deleted]
    lines += [f"kept {path}, in which the content was not found" for path in erased.kept]
    lines += [f"warning: {warning}" for warning in erased.warnings]
    lines += [f"cannot reach {path}: remove it yourself" for path in unreachable]
    lines.append("the hosts' own transcripts are not touched")
    lines += _notes_on_shared_copies(call)
    data = {
        "erased": True,
        "count": erased.records,
        "write": erased.write,
        "backups": erased.backups,
        "deleted": erased.deleted,
        "kept": erased.kept,
        "warnings": erased.warnings,
        "unreachable": unreachable,
    }
    return Reply(data, "\n".join(lines))


def _notes_on_shared_copies(call: Call) -> list[str]:
    """Say what becomes of erased content that was shared with a team. Say nothing if the memory has no team files."""
    if not has_files(call.memory.db):
        return []
    if not call.memory.is_sharing:
        return ["sharing is off, so what was shared stays in .memory-team/, in Git's history and with the team"]
    return [
        "what was shared leaves .memory-team/ too, and the team's copies once you commit and merge that",
        "Git's history still holds it: change any secret that was committed",
    ]
