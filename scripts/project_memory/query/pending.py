"""Finds what is waiting: open actions and questions, and other open events that have a link `for` to someone."""

from __future__ import annotations

from datetime import date, timedelta

from project_memory.model import values
from project_memory.model.records import Node
from project_memory.model.times import NEVER
from project_memory.model.vocabulary import DUE, FIRST_ENTRY, FOR, LAST_ENTRY
from project_memory.store.inforce import root_of
from project_memory.store.reader import id_list
from project_memory.store.roles import roles_of
from project_memory.store.snapshot import Snapshot


class PendingEvent:
    """An open event. `due` is the last instant at which it is not yet overdue, or None if it has no deadline."""

    def __init__(
        self, snapshot: Snapshot, id: int, root: int, type: int, due_kind: int | None, stored_due: int | str | None
    ) -> None:
        self.id = id
        self.root = root
        self.type = type
        self.due = deadline(snapshot, due_kind, stored_due)
        self.is_overdue = self.due is not None and self.due < snapshot.as_of


def deadline(snapshot: Snapshot, kind: int | None, stored: object) -> int | None:
    """Return the last instant that meets a stored `due` value, or None if the value is not a date or an instant."""
    if kind == values.DATE:  # A date includes all of its day.
        next_day = date.fromisoformat(str(stored)) + timedelta(days=1)
        return snapshot.zone.midnight(next_day) - 1  # One microsecond before the next day starts.
    if kind == values.INSTANT and isinstance(stored, int):
        return stored
    return None


def pending(snapshot: Snapshot, party: Node | None = None) -> list[PendingEvent]:
    """Return what is waiting, with the soonest due first, and then the newest.

    With `party`, return only what is for that person or agent, or for a role that they hold.
    """
    actions_and_questions = id_list([snapshot.terms.find("action"), snapshot.terms.find("question")])
    # Selects the events that have a link `for`, whoever it points at.
    for_anyone_sql = (
        f"SELECT {snapshot.latest_version_id('link.event')} FROM links link"
        f" WHERE link.predicate = {FOR} AND {snapshot.live('link.id')}"
    )
    if party:
        candidate_ids_sql = f"{for_anyone_sql} AND link.target IN ({id_list(_ids_with_roles(snapshot, party))})"
    else:
        candidate_ids_sql = f"SELECT id FROM nodes WHERE type IN ({actions_and_questions}) UNION {for_anyone_sql}"
    # Of the entries, only actions and questions wait. A decision, for example, does not, even if it is for someone.
    is_not_an_entry = f"event.type NOT BETWEEN {FIRST_ENTRY} AND {LAST_ENTRY}"
    # An attribute may have several values, and `item = 0` picks the first.
    rows = snapshot.db.execute(
        f"SELECT event.id, {root_of('event')}, event.type, due.kind, due.value FROM nodes event"
        f" LEFT JOIN attributes due ON due.predicate = {DUE} AND due.owner = event.id AND due.item = 0"
        f" WHERE event.id IN ({candidate_ids_sql}) AND {snapshot.event_in_force('event')}"
        f" AND (event.type IN ({actions_and_questions}) OR {is_not_an_entry})"
        " ORDER BY event.at DESC, event.id DESC"
    )
    newest_first = [PendingEvent(snapshot, *row) for row in rows]
    # The sort is stable, so events with the same deadline, or with none, stay newest first.
    return sorted(newest_first, key=lambda item: NEVER if item.due is None else item.due)


def _ids_with_roles(snapshot: Snapshot, party: Node) -> list[int]:
    """Return the party's own id, and the ids of the roles that it holds."""
    ids = [party.id]
    for role_key in roles_of(snapshot, party):
        if role := snapshot.node_with_key(role_key):
            ids.append(role.id)
    return ids


def with_own_first(snapshot: Snapshot, waiting: list[PendingEvent]) -> list[PendingEvent]:
    """In a team's memory, move to the front what waits on the person who types in this copy."""
    if not waiting or not snapshot.has_merged:  # `has_merged` says that writes have come from another copy.
        return waiting
    my_id = snapshot.me()
    if my_id is None:
        return waiting
    own_ids = {item.id for item in pending(snapshot, snapshot.node(my_id))}
    own_items = [item for item in waiting if item.id in own_ids]
    other_items = [item for item in waiting if item.id not in own_ids]
    return own_items + other_items


def waits_on(snapshot: Snapshot, node: Node) -> list[str]:
    """Return the keys of the people or roles that an event is for."""
    return [snapshot.key(link.target) for link in snapshot.links_from(node.root, FOR)]
