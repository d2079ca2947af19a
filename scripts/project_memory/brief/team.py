"""The brief's notices about a team's memory: conflicts, teammates' new records, and files not yet taken in."""

from __future__ import annotations

from project_memory.brief.sources import Source
from project_memory.model.keys import without_digest
from project_memory.model.records import Fact, Node, Record, Write
from project_memory.model.text import clip, counted
from project_memory.model.vocabulary import LAST_INTERNAL_PREDICATE, PERSON
from project_memory.store import sharing
from project_memory.store.questions.undoing import write_named
from project_memory.store.snapshot import Snapshot

_MOST_KEYS = 4
_MOST_ACTORS = 4
_MOST_RECORDS_OF_A_WRITE = 50
_KEY_WIDTH = 60


def team_notices(source: Source) -> list[str]:
    snapshot = source.snapshot
    state = source.memory.state.all(sharing.TEAM)
    found = []
    if source.conflicts:
        keys = _listed([snapshot.key(root) for root in source.conflicts])
        found.append(f"in CONFLICT after a merge, so ask before relying on them: {keys}; see: review")
    # The other notices are about the present, so a brief made with --as-of or --known-at leaves them out.
    if snapshot.is_dated or not source.memory.is_sharing:
        return found
    if news := _news(snapshot, state.get(sharing.NEWS, "").split()):
        found.append(f"new from the team: {news}")
    if count := int(state.get(sharing.HELD_BACK) or 0):
        found.append(f"{counted(count, 'team file')} waiting, since something is wrong or missing; see: sync")
    if count := int(state.get(sharing.ON_BRANCH) or 0):
        found.append(f"{counted(count, 'team file')} waiting on this branch, unread until it is merged")
    was_built_by_hooks = bool(state.get(sharing.UNATTENDED))  # A hook made this copy from the team's files.
    if was_built_by_hooks and snapshot.me() is None:  # `me` is the person who works in this copy.
        found.append("no person has joined in this clone, so a person's words need --by person:KEY")
    return found


def _news(snapshot: Snapshot, uids: list[str]) -> str:
    """Who added or changed what in the writes with these permanent ids, as in `person:ana (decision:db, note:ci)`."""
    keys_by_actor: dict[int, list[str]] = {}
    for uid in reversed(uids):  # Newest first.
        write = write_named(snapshot, uid)
        if write is None:
            continue
        for record in _first_records_of(snapshot, write):
            if _is_newsworthy(snapshot, record):
                keys_by_actor.setdefault(record.actor, []).append(snapshot.subject_of(record).key)
    parts = []
    for actor, keys in list(keys_by_actor.items())[:_MOST_ACTORS]:
        actor_key = clip(snapshot.key(actor), _KEY_WIDTH)
        distinct_keys = list(dict.fromkeys(keys))
        parts.append(f"{actor_key} ({_listed(distinct_keys)})")
    if len(keys_by_actor) > _MOST_ACTORS:
        parts.append(f"and {len(keys_by_actor) - _MOST_ACTORS} more")
    return ", ".join(parts)


def _first_records_of(snapshot: Snapshot, write: Write) -> list[Record]:
    """Return the first few records of a write. Their ids follow the write's own id, up to `write.last`."""
    last_id = min(write.last, write.id + _MOST_RECORDS_OF_A_WRITE)
    records = [snapshot.record(id) for id in range(write.id + 1, last_id + 1)]
    return [record for record in records if record is not None]


def _is_newsworthy(snapshot: Snapshot, record: Record) -> bool:
    """Whether a teammate's record is worth a mention. Bookkeeping and personal preferences are not."""
    if isinstance(record, Fact) and record.predicate <= LAST_INTERNAL_PREDICATE:
        return False  # The internal predicates only name and describe an entity.
    # When an agent first writes, it creates an entity for itself. That entity is its own author.
    if isinstance(record, Node) and record.actor == record.id and record.type != PERSON:
        return False
    if not snapshot.is_live(record.id):
        return False
    subject = snapshot.subject_of(record)
    return not snapshot.is_erased(subject) and snapshot.terms[subject.type] != "preference"


def _listed(keys: list[str]) -> str:
    listed = ", ".join(clip(without_digest(key), _KEY_WIDTH) for key in keys[:_MOST_KEYS])
    return f"{listed} and more" if len(keys) > _MOST_KEYS else listed
