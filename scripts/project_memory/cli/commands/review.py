"""The commands with which a person reviews what is in doubt."""

from __future__ import annotations

from project_memory.citations.checker import Checker
from project_memory.cli.call import Call, Reply
from project_memory.cli.usage import CURATES, READS, command
from project_memory.cli.writes import attribution_of, changes_reply, writer_for
from project_memory.learning.skills import upkeep
from project_memory.learning.skills.curation import Curator
from project_memory.model.text import clip, one_line
from project_memory.review import deciding, queue
from project_memory.review.rulings import Ruling
from project_memory.review.tally import Tally

_DEFAULT_LIMIT = 20
# How many characters of an item's text and of its detail are shown.
_TEXT_LENGTH = 200
_DETAIL_LENGTH = 160


@command("review [--limit N]", READS)
def review_list(call: Call) -> Reply:
    """What needs a person, most useful first.

    It lists harmful commands that are held back, failing lessons, unverified quotes, unproven lessons and near
    duplicates. It also lists entries whose cited code has changed or whose files are gone.

        review
    """
    snapshot = call.snapshot()
    tally = Tally(call.memory, Checker(call.memory, snapshot))
    findings = tally.renew(snapshot)  # Also updates the cached count that the brief shows.
    items = queue.one_item_per_record(findings)  # A record that waits for several reasons is listed once.
    limit = call.number("limit", default=_DEFAULT_LIMIT) or len(items)  # 0 means all.
    shown_items = items[:limit]
    hidden_count = len(items) - len(shown_items)

    lines = [
        one_line(f"{item.key} [{item.reason}] {clip(item.text, _TEXT_LENGTH)} ({clip(item.detail, _DETAIL_LENGTH)})")
        for item in shown_items
    ]
    if hidden_count:
        lines.append(f"({hidden_count:,} more: review --limit 0)")
    lines.append("Decide with: review accept KEY... or review reject KEY..." if items else "Nothing needs review.")
    items_as_json = [
        {"key": item.key, "reason": item.reason, "text": item.text, "detail": item.detail} for item in shown_items
    ]
    return Reply({"items": items_as_json, "total": len(items), "truncated": hidden_count > 0}, "\n".join(lines))


def _decide(call: Call, *, accept: bool) -> Reply:
    """Accept or reject the review items that the call names."""
    rulings: list[Ruling] = []

    def decide(curator: Curator) -> None:
        rulings.extend(deciding.decide(curator.writer, curator.attribution, call.values("ref"), accept=accept))

    # A ruling may change a generated skill, so it is made through `upkeep`, which keeps the skills' files in step.
    upkeep.run_curation(call.memory, writer_for(call), attribution_of(call), decide)
    verb = "accepted" if accept else "rejected"
    if not call.has("dry-run"):
        tally = Tally(call.memory, Checker(call.memory, call.snapshot()))
        tally.forget({ruling.item.id for ruling in rulings})  # The brief must no longer count these items as waiting.
    lines = [one_line("; ".join([f"{verb} {ruling.item.key}", *ruling.notes])) for ruling in rulings]
    return changes_reply(call, {verb: [ruling.item.key for ruling in rulings]}, lines)


@command("review accept REF...", CURATES)
def review_accept(call: Call) -> Reply:
    """As the person, vouch for items of the review, or keep them as they are.

    A lesson then counts as stated by you, a quote is confirmed, and a held skill becomes active. A stale entry cites
    its code as it now is. An agent may accept its own stale entries, once it has read the code.

        review accept lesson:staging-vpn
    """
    return _decide(call, accept=True)


@command("review reject REF...", CURATES)
def review_reject(call: Call) -> Reply:
    """Take items of the review out of force. A rejected lesson is not learned again.

    What was wrong is voided, and what is failing, stale or a duplicate is closed.

        review reject lesson:retry-twice --why 'It only hid a race'
    """
    return _decide(call, accept=False)
