"""The functions that carry out a person's ruling on an item in review, such as `confirm`, `close` and `withdraw`.

`review.reasons` says, for each reason that an item can wait, which function accepts it and which rejects it.
"""

from __future__ import annotations

from project_memory.citations import named
from project_memory.citations.citation import GONE
from project_memory.model.drafts import Draft
from project_memory.model.records import Fact, Node
from project_memory.review.findings import ReviewItem, Survey
from project_memory.review.vocabulary import KEPT
from project_memory.store.memory import Memory
from project_memory.store.questions.lessons import STREAK
from project_memory.store.questions.overruled import unsettled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.learning.skills.curation import Curator
    from project_memory.writing.writer import Writer


class Ruling:
    """A decision on one item, with what is needed to carry it out.

    `attribution` is a draft that carries only who decided (`by`), in which words (`quote`) and `why`. `notes` collects
    remarks for the command's reply.
    """

    def __init__(self, item: ReviewItem, writer: Writer, attribution: Draft, survey: Survey) -> None:
        self.item = item
        self.writer = writer
        self.attribution = attribution
        self.survey = survey
        self.notes: list[str] = []


def confirm(ruling: Ruling) -> None:
    """Vouch for the record. If it is a lesson, also forget how many times in a row its advice has failed."""
    _add_correction(ruling, "confirm", outcome="accepted")
    record = ruling.writer.snapshot.record(ruling.item.id)
    if isinstance(record, Node):
        ruling.writer.memory.state.remove(STREAK, str(record.root))


def keep(ruling: Ruling) -> None:
    """Leave the record as it is, and stop listing it for the item's reason, such as "duplicate"."""
    ruling.writer.memory.state.put(KEPT, _kept_state_name(ruling.item), value=1)  # The value is never read.


def cite_anew(ruling: Ruling) -> None:
    """Accept a stale entry: cite its code as it now is, and stop marking it for the paths that are gone."""
    entry = ruling.writer.snapshot.exact_node(ruling.item.id)
    checker = ruling.survey.checker
    report = checker.report(entry)
    for path in report.gone_paths:
        ruling.writer.memory.state.put(named.ACCEPTED, named.acceptance_name(entry.root, path), value=1)
    if not report.has_stale_citation:
        return
    citations = []
    for place in report.places:
        if place.state == GONE:
            ruling.notes.append(f"no longer cites {place}")
        else:
            citation = place.path if place.is_whole_file else str(place)  # "db.py", or else "db.py:10-14".
            citations.append(checker.tree.absolute(citation))
            ruling.notes.append(f"cites {citation}")
    if not citations:
        citations = [""]  # An empty citation removes the old ones, whereas an empty list would keep them.
    attribution = ruling.attribution
    ruling.writer.add(Draft("amend", ref=entry.key, cite=citations, by=attribution.by, quote=attribution.quote))


def without_kept(memory: Memory, items: list[ReviewItem]) -> list[ReviewItem]:
    """Return the items, without those that `keep` has taken off the list."""
    kept = memory.state.all(KEPT)
    return [item for item in items if _kept_state_name(item) not in kept]


def close(ruling: Ruling) -> None:
    """End an entry that was right once, and no longer is."""
    _add_correction(ruling, "close", outcome="rejected")


def withdraw(ruling: Ruling) -> None:
    """Take back a record that was never right: retract a fact, and void any other record.

    The item may be the newest of several changes by an agent, such as the second of two amendments to a person's
    decision. The earlier changes are then voided too, so that the person's decision comes back.
    """
    snapshot = ruling.writer.snapshot
    earlier_change_ids: set[int] = set()
    # `unsettled` gives the records that an agent took out of force without consent, and that await review.
    for overruled in unsettled(snapshot):
        newest_change, *earlier_changes = overruled.causes
        if newest_change.id == ruling.item.id:
            earlier_change_ids.update(change.id for change in earlier_changes)
    is_fact = isinstance(snapshot.record(ruling.item.id), Fact)
    _add_correction(ruling, "retract" if is_fact else "void", outcome="rejected")
    for id in sorted(earlier_change_ids, reverse=True):
        _add_correction(ruling, "void", outcome="rejected", ref=snapshot.permanent_id(id))


def release_held(ruling: Ruling) -> None:
    """Release a skill or lesson that was held for review, so that agents can use it."""
    if _is_skill(ruling.item):
        curator = _curator(ruling)
        curator.restore(curator.named(ruling.item.key))
    else:
        confirm(ruling)


def discard_held(ruling: Ruling) -> None:
    """Reject what was held for review: archive it if it is a skill, and void it if it is a lesson."""
    if _is_skill(ruling.item):
        curator = _curator(ruling)
        curator.archive(curator.named(ruling.item.key), "rejected in review")
    else:
        withdraw(ruling)


def _curator(ruling: Ruling) -> Curator:
    # Imported here because it is slow to load, and the brief uses this module.
    from project_memory.learning.skills.curation import Curator

    return Curator(ruling.writer, ruling.attribution)


def _is_skill(item: ReviewItem) -> bool:
    return item.key.startswith("skill:")


def _kept_state_name(item: ReviewItem) -> str:
    return f"{item.reason} {item.id}"


def _add_correction(ruling: Ruling, act: str, outcome: str, ref: str | None = None) -> None:
    """Write a correction whose `act` is "void", for example. It applies to `ref`, which by default is the item.

    If the person gave no reason, one is made from `outcome`, as in "rejected in review (stale)".
    """
    why = ruling.attribution.why or f"{outcome} in review ({ruling.item.reason})"
    ruling.writer.add(
        Draft(act, ref=ref or ruling.item.key, by=ruling.attribution.by, quote=ruling.attribution.quote, why=why)
    )
