"""The `redate` command, which corrects the dates of writes that were made under a wrong clock."""

from __future__ import annotations

from project_memory.cli.call import Call, Reply
from project_memory.cli.handover import command_for_person
from project_memory.cli.usage import command
from project_memory.maintenance.redate import Plan, Request, plan, redate
from project_memory.model import times
from project_memory.model.text import counted
from project_memory.model.when import parse_time
from project_memory.writing import acts

_MOST_LISTED = 10


@command("redate [WRITE] [--through WRITE] [--to T] [--yes] [--quote WORDS]")
def redate_command(call: Call) -> Reply:
    """As the person, mend the dates of writes that were made under a wrong clock. Set the clock right first.

    With no WRITE, it mends the writes that `doctor` reports as misdated. --to says when the first of the writes was
    really made. Without --yes, it only shows the new dates.

        redate
    """
    if call.has("through") and not call.has("write"):
        raise call.command.error("--through goes with WRITE")
    to_text = call.text("to")
    true_time = None if to_text is None else parse_time(to_text, call.memory.zone, times.now())
    request = Request(first=call.text("write"), through=call.text("through"), to=true_time)
    if not call.has("yes"):
        return _reply(plan(call.memory.snapshot(), request), call.memory.zone)
    acts.require_person(call.caller, acts.REDATE, call.text("quote"), command_for_person(call))
    return _reply(redate(call.memory, request), call.memory.zone)


def _reply(redating: Plan, zone: times.Zone) -> Reply:
    """Describe the new dates. Each of `redating.moves` is one write with the date that it is moved to.

    `redating.doubtful` has the times that stay as they are, but may have been worked out from the wrong clock.
    """
    was_applied = redating.backup is not None  # A backup is made only when dates are really changed.
    data = {
        "redated": was_applied,
        "writes": [
            {"write": move.write.uid, "from": zone.iso(move.write.date), "to": zone.iso(move.date)}
            for move in redating.moves
        ],
        "check": [{"key": doubtful.key, "time": zone.iso(doubtful.time)} for doubtful in redating.doubtful],
        "backup": redating.backup,
    }
    if not redating.moves:
        return Reply(data, "no write is seen to be misdated; to move one all the same: redate WRITE --to T")
    verb = "redated" if was_applied else "would redate"
    lines = [f"{verb} {counted(len(redating.moves), 'write')}"]
    for move in redating.moves[:_MOST_LISTED]:
        lines.append(f"  {move.write.uid} from {zone.short(move.write.date)} to {zone.short(move.date)}")
    if len(redating.moves) > _MOST_LISTED:
        lines.append(f"  and {len(redating.moves) - _MOST_LISTED:,} more")
    if redating.doubtful:
        lines.append("these times are not moved; check them, since a word such as 'tomorrow' relied on the wrong clock")
        lines += [f"  {doubtful.key} {zone.short(doubtful.time)}" for doubtful in redating.doubtful]
    if was_applied:
        lines.append(f"the old dates are in {redating.backup}")
    else:
        lines.append("nothing was changed; to do it, add --yes")
    return Reply(data, "\n".join(lines))
