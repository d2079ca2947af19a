"""The commands that back up, restore and verify the memory's database file."""

from __future__ import annotations

from project_memory.cli.call import Call, Reply
from project_memory.cli.handover import command_for_person
from project_memory.cli.usage import command
from project_memory.maintenance.backup import back_up_if_due
from project_memory.store import backups
from project_memory.store.memory import restore_command


@command("backup [--to PATH] [--automatic]")
def backup(call: Call) -> Reply:
    """Make a verified copy, in .memory/backups or at PATH. Nothing is ever overwritten.

    --automatic is the daily backup that the hooks start: it is made only when due, and old ones are rotated.

        backup
    """
    if call.has("automatic"):
        # `call.memory` opens the file on first use, which may fail. The lambda delays that until `back_up_if_due`,
        # which reports any failure in the next brief.
        path = back_up_if_due(call.location, open_memory=lambda: call.memory)
    else:
        path = backups.back_up(call.memory, call.path("to"), call.progress_reporter("copying"))
    if path is None:
        return Reply({"path": None, "verified": False}, "no backup is due")
    return Reply({"path": path, "verified": True}, f"backed up to {path}")


@command("restore FILE [--quote WORDS] [--why TEXT]")
def restore_backup(call: Call) -> Reply:
    """As the person, put a backup in the memory's place. The present file is set aside, even if it is damaged.

    restore "$(ls .memory/backups/memory-* | tail -n 1)"
    """
    from project_memory.maintenance.restore import restore

    file = call.required_path("file")
    replaced_file = restore(call.caller, file, quote=call.text("quote"), command=command_for_person(call))
    text = f"restored {file}"
    if replaced_file:
        text += f"; the file it replaced is now {replaced_file}"
    return Reply({"restored": file, "path": call.location.path, "set_aside": replaced_file}, text)


@command("verify [--repair]")
def verify_command(call: Call) -> Reply:
    """Check the file, its references, its triggers and its derived data. --repair rebuilds what is derived.

    verify
    """
    from project_memory.maintenance.verify import REPAIRABLE, repair, verify

    if call.has("repair"):
        repair(call.memory, call.progress_reporter("rebuilding"))
    problems_by_check = verify(call.memory, call.progress_reporter("checking"))
    problems = []
    for check, check_problems in problems_by_check.items():
        problems += [f"{check}: {problem}" for problem in check_problems]
    lines = list(problems) if problems else [f"ok: {', '.join(problems_by_check)}"]
    if any(problems_by_check.get(check) for check in REPAIRABLE):
        lines.append("to rebuild these: verify --repair")
    # "references" is missing if the integrity check failed, since it could not then be checked.
    if problems_by_check["integrity"] or problems_by_check.get("references"):
        remedy = restore_command(call.location) or "there is no backup to restore"
        lines.append(f"records are damaged: {remedy}")
    data = {"ok": not problems, "checks": list(problems_by_check), "problems": problems}
    return Reply(data, "\n".join(lines), exit_code=1 if problems else 0)
