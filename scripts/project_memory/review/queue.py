"""Lists what waits for a person. The brief's hook runs this, so it must not import the slow-loading writer."""

from __future__ import annotations

from project_memory.review.findings import ReviewItem, Survey
from project_memory.review.reasons import REASONS
from project_memory.review.rulings import without_kept
from project_memory.review.vocabulary import STALE


def waiting_items(survey: Survey) -> list[ReviewItem]:
    """Return what waits for review, in the order of `REASONS` and then newest first.

    A record that waits for two reasons has two items. Items that a person has chosen to keep are left out.
    """
    found = []
    for name, reason in REASONS.items():
        for finding in sorted(reason.find(survey), key=lambda finding: finding.id, reverse=True):
            found.append(ReviewItem(finding.id, finding.key, finding.text, finding.detail, reason=name))
    return without_kept(survey.memory, found)


def one_item_per_record(waiting: list[ReviewItem]) -> list[ReviewItem]:
    """Keep only each record's first item, which has its most pressing reason.

    If the record is stale as well, the stale item's detail is put in front of the first item's detail.
    """
    by_key: dict[str, ReviewItem] = {}
    for item in waiting:
        if item.key not in by_key:
            by_key[item.key] = item
        elif item.reason == STALE:
            first_item = by_key[item.key]
            first_item.detail = f"{item.detail}; {first_item.detail}"
    return list(by_key.values())
