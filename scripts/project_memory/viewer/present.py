"""The page's data about the present. It stays the same when the reader moves the page's date slider.

It covers the state of cited code and of branches, the standing of lessons, the skills, and the review queue.
"""

from __future__ import annotations

from project_memory.branches.labels import Branches
from project_memory.branches.stretches import MERGED
from project_memory.learning.lessons import standing
from project_memory.learning.skills import records as skills
from project_memory.model.records import Node, Write
from project_memory.review import queue
from project_memory.review.findings import ReviewItem, Survey
from project_memory.review.vocabulary import STALE
from project_memory.store.memory import Memory
from project_memory.store.questions.skills import SKILL_TYPE
from project_memory.viewer.spans import Spans
from project_memory.viewer.texts import is_plain, truncate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

MOST_IN_REVIEW = 200


class Present:
    """Describes the present state of things, as fields of the page's data."""

    def __init__(self, memory: Memory, spans: Spans) -> None:
        self._memory = memory
        self._spans = spans
        self._snapshot = spans.snapshot
        self._survey = Survey(memory, spans.snapshot)
        self._branches = Branches(memory).catch_up()  # Brings the branches' state up to date with Git.

    def of_entry(self, entry: Node, write: Write) -> JsonObject:
        """The fields that say what has become of an entry's cited code and its branch. `write` stored the entry."""
        fields: JsonObject = {}
        report = self._survey.checker.report(entry)  # Compares the code that the entry names with the working tree.
        if report.places:
            fields["citations"] = [
                {"place": place.path if place.is_whole_file else str(place), "state": place.state}
                for place in report.places
            ]
        if report.gone_paths or report.renamed_paths:
            gone = [f"{path} is gone" for path in report.gone_paths]
            renamed = [f"{old} is now {new}" for old, new in report.renamed_paths.items()]
            fields["pathNotes"] = gone + renamed
        # This early return only saves the query in `unmerged_branch_of`. An entry that was never amended has just one
        # write. If that write's branch has been merged, there is no branch to report.
        was_never_amended = entry.id == entry.root
        if was_never_amended and self._branches.fate_of(write) == MERGED:
            return fields
        if unmerged_branch := self._branches.unmerged_branch_of(self._snapshot, entry):
            fields["branch"] = unmerged_branch.label
        return fields

    def review(self) -> JsonObject:
        """The fields for the review queue, and for the entries that are stale."""
        findings = queue.waiting_items(self._survey)  # A record is listed once for each reason to review it.
        self._survey.checker.save()  # Keeps the checks of cited code for the next command.
        stale = [{"key": item.key, "detail": truncate(item.detail)} for item in findings if item.reason == STALE]
        items = queue.one_item_per_record(findings)
        return {
            "review": [self._describe_review_item(item) for item in items[:MOST_IN_REVIEW]],
            "moreReview": max(0, len(items) - MOST_IN_REVIEW),
            "stale": stale,
        }

    def learning(self, lesson_ids: list[int]) -> JsonObject:
        """The fields for the standing of these lessons, and for all the generated skills."""
        trusts = standing.ranked_trusts(self._memory, self._snapshot, lesson_ids)
        return {
            "standings": [self._describe_standing(trust) for trust in trusts],
            "skillType": SKILL_TYPE,
            "skills": [self._describe_skill(skill) for skill in skills.listing(self._memory, self._snapshot)],
        }

    def _describe_review_item(self, item: ReviewItem) -> JsonObject:
        """One item of the review queue.

        `key` is the key of the record whose card opens when the item is clicked.
        `ref` is the REF for the command `review accept REF`. It is None for a key that would need quoting in a shell,
        and the page then offers no command.
        """
        record = self._snapshot.record(item.id)
        assert record is not None
        return {
            "key": self._snapshot.subject_of(record).key,
            "ref": item.key if is_plain(item.key) else None,
            "start": self._spans.start_of(record),
            "reason": item.reason,
            "text": truncate(item.text),
            "detail": truncate(item.detail),
        }

    def _describe_standing(self, trust: standing.Trust) -> JsonObject:
        marks = [trust.standing]
        if trust.is_held:
            marks.append("held")
        if trust.is_failing:
            marks.append("failing")
        return {"key": self._snapshot.key(trust.entry_id), "marks": marks, "wins": trust.wins, "losses": trust.losses}

    def _describe_skill(self, skill: JsonObject) -> JsonObject:
        """One skill, with its `ledger` of changes. `isPlain` says that its name can go in a command unquoted."""
        copied_fields = {name: skill[name] for name in ("key", "name", "state", "pinned", "uses", "turns")}
        changes = skills.ledger(self._memory, self._snapshot, skill["name"])
        return {
            **copied_fields,
            "description": truncate(skill["description"]),
            "ledger": [_describe_change(change) for change in changes],
            "isPlain": is_plain(skill["name"]),
        }


def _describe_change(change: JsonObject) -> JsonObject:
    day, _, _ = change["at"].partition("T")
    return {"at": day, "text": truncate(change["text"]), "by": change["by"], "steps": change["steps"]}
