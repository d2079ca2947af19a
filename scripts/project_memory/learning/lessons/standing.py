"""How far a lesson can be trusted, and so where it may be shown and in what order.

A lesson has one of four standings:

    stated      A person said it.
    confirmed   A second session found the same.
    proven      One session showed the failure and then the fix.
    unproven    None of these is so.

The standing is worked out from the records. How often a lesson has worked or failed is counted in local state.
"""

from __future__ import annotations

from project_memory.model.records import Node
from project_memory.store.memory import Memory
from project_memory.store.questions import lessons as questions
from project_memory.store.questions.lessons import TrackRecord
from project_memory.store.questions.scopes import is_guard
from project_memory.store.questions.skills import LEDGER_TYPE, SKILL_TYPE
from project_memory.store.snapshot import Snapshot

_CANDIDATES = 16  # How many lessons are considered for the brief, for each kind of evidence.


class Trust:
    """How far one lesson is trusted. An amended lesson has several versions, and `entry_id` is the id of this one.

    Each time that its advice is followed, the lesson gets a win if the advice worked, and a loss if not. After
    `most_losses` losses in a row, the lesson `is_failing`. `recurrences` counts the sessions that had its error.

    A lesson `is_outdated` if an earlier release learned it, and today's rules would not have. An outdated lesson, or
    one whose command is harmful, `is_held` until a person accepts it.
    """

    def __init__(self, record: TrackRecord, most_losses: int, *, is_outdated: bool) -> None:
        self.entry_id: int = record.id
        self.standing = _standing(record)
        self.wins: int = record.wins
        self.losses: int = record.losses
        self.recurrences: int = record.recurrences
        self.is_outdated = is_outdated
        self.is_held = bool(record.is_harmful or is_outdated) and not record.is_stated
        self.is_failing: bool = record.streak >= most_losses

    @property
    def is_offered(self) -> bool:
        """Whether the lesson may be shown even when nothing in its scope has come up, as in the brief."""
        if self.standing == "stated":
            return True
        return self.standing != "unproven" and not self.is_held and not self.is_failing

    @property
    def rank(self) -> tuple[bool, bool, int, float, int]:
        """A sort key, in which higher is better. The id comes last, so that the newer lesson wins a tie."""
        # One win and one loss are assumed, so that an untried lesson's rate is a half.
        win_rate = (self.wins + 1) / (self.wins + self.losses + 2)
        return self.standing == "stated", self.is_offered, self.recurrences, win_rate, self.entry_id

    @property
    def marks(self) -> list[str]:
        """The labels that it is shown with."""
        marks = []
        if self.standing == "unproven":
            marks.append("UNPROVEN: the agent's guess")
        elif self.standing != "stated":
            marks.append(self.standing)
        if self.is_failing:
            marks.append("FAILING lately")
        if self.is_held:
            marks.append("HELD for review")
        return marks


def _standing(record: TrackRecord) -> str:
    if record.is_stated:
        return "stated"
    if record.is_confirmed:
        return "confirmed"
    if record.is_proven:
        return "proven"
    return "unproven"


def ranked_trusts(memory: Memory, snapshot: Snapshot, ids: list[int]) -> list[Trust]:
    """Return the trust of each of these entries, best first. An entry that is no lesson counts as stated."""
    if not ids:
        return []
    most_losses = memory.settings.number("lessons.losses")
    records = questions.track_records(snapshot, ids)
    found = [Trust(record, most_losses, is_outdated=_is_outdated(snapshot, record)) for record in records]
    return sorted(found, key=lambda trust: trust.rank, reverse=True)


def _is_outdated(snapshot: Snapshot, record: TrackRecord) -> bool:
    """Return the stored verdict on whether the lesson is outdated, or work it out if no scan has stored one yet."""
    needs_judging = record.is_unjudged and not record.is_stated  # A lesson that a person stated is never held.
    if not needs_judging:
        return bool(record.is_outdated)
    from project_memory.learning.lessons import earlier  # Imported here because it is slow to load, and seldom needed.

    return earlier.is_outdated(snapshot, record.id)


def trust_of(memory: Memory, snapshot: Snapshot, node: Node) -> Trust:
    return ranked_trusts(memory, snapshot, [node.id])[0]


def standing_of(memory: Memory, snapshot: Snapshot, node: Node) -> str:
    return trust_of(memory, snapshot, node).standing


def may_be_offered(memory: Memory, snapshot: Snapshot, node: Node) -> bool:
    """Whether a record may be shown unasked.

    A lesson must be trusted enough. Skills and their ledger entries are never shown, since the host lists skills
    itself.
    """
    type = snapshot.terms[node.type]
    if type == "lesson":
        return trust_of(memory, snapshot, node).is_offered
    return type not in (SKILL_TYPE, LEDGER_TYPE)


def for_brief(memory: Memory, snapshot: Snapshot, limit: int) -> list[Trust]:
    """Return the best lessons for the brief. The newest lesson that may be offered is always one of them.

    A lesson for a skill or a path is left out, since it comes up when that skill or path is used. Only the newest and
    the most successful lessons are ranked, so that this stays fast in a large memory.
    """
    ids = questions.newest_stated_for_brief(snapshot, limit)
    ids += questions.best_evidenced_for_brief(snapshot, _CANDIDATES)
    offered = [trust for trust in ranked_trusts(memory, snapshot, ids) if trust.is_offered]
    return with_newest(offered, limit)


def with_newest(ranked: list[Trust], limit: int) -> list[Trust]:
    """The first `limit` lessons, with the newest moved up to the middle if it ranks lower.

    A new lesson has had no chance to win, and one at the end would be the first to be cut for lack of room.
    """
    if not ranked:
        return []
    newest = max(ranked, key=lambda trust: trust.entry_id)
    place = min(ranked.index(newest), limit // 2)
    chosen = [trust for trust in ranked if trust is not newest]
    chosen.insert(place, newest)
    return chosen[:limit]


def scope_marks(snapshot: Snapshot, node: Node) -> list[str]:
    """Return the labels that say where an entry applies. A guard's labels start with GUARD."""
    if not node.is_entry:
        return []
    marks = [f"{scope} {values}" for scope, values in questions.scopes_of(snapshot, node).items()]
    return ["GUARD", *marks] if marks and is_guard(snapshot, node) else marks
