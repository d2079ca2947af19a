"""Publishes this copy's pending writes, and takes in teammates' files. Each of the two is one transaction.

A stamp is a text that changes whenever the default branch or the team's folder does. The stamp of the last sync is kept
in local state, so that a session can tell whether there is anything new.
"""

from __future__ import annotations

import os
from dataclasses import dataclass, field

from project_memory.maintenance import erase
from project_memory.maintenance.merging import merge_writes
from project_memory.model.errors import Refused
from project_memory.model.records import Correction, Node
from project_memory.store import sharing
from project_memory.store.memory import Memory
from project_memory.store.questions import merging
from project_memory.store.reader import last_id
from project_memory.sync import merge, originals
from project_memory.sync.originals import Original
from project_memory.team.folder import TeamFolder, team_folder
from project_memory.team.intake import Intake
from project_memory.team.policy import Choice
from project_memory.team.publishing import Publisher
from project_memory.team.repository import Repository

ONLY_ON_BRANCH = "it is not on the default branch yet"
_MOST_NEWS = 500  # How many newly taken writes are remembered for the next brief.
# The limits of a quick sync, which a hook runs while a session waits for it.
_QUICK_FILES = 1500
QUICK_RECORDS = 5000
_QUICK_ERASURE_BYTES = 16 * 1024 * 1024  # The largest database to erase from, since an erasure rewrites the file.


class TooLong(Exception):
    """A quick sync found more work than a session should wait for."""


@dataclass
class Synced:
    """What a sync did, by the names of team files. `waiting` gives the reason for each file that was not taken in."""

    published: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    taken: list[str] = field(default_factory=list)
    waiting: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def folder_of(memory: Memory) -> TeamFolder:
    folder = team_folder(memory.location)
    if folder is None:
        raise Refused("only a project's own memory, in its .memory folder, can be shared", "leave out --db")
    return folder


def publish_pending(memory: Memory) -> Synced:
    """Publish the writes that this copy has made since it last published."""
    folder = folder_of(memory)
    result = Synced()
    with memory.transaction():
        was_current = memory.state.get(sharing.TEAM, sharing.STAMP) == folder.stamp()
        _publish(memory, Repository(folder), result)
        if was_current:  # This copy's own new files are no reason for the next session to sync.
            memory.state.put(sharing.TEAM, sharing.STAMP, folder.stamp())
    return result


def sync(memory: Memory, *, from_branch: bool = False, quick: bool = False) -> Synced:
    """Publish what is pending, take in the files that have arrived, and replace the files that hold erased content.

    With `from_branch`, the working tree's files are taken too. With `quick`, too much work raises `TooLong`.
    """
    folder = folder_of(memory)
    stamp = folder.stamp()  # Read it first, so that a file which arrives during this sync is left for the next one.
    repository = Repository(folder)
    result = Synced()
    with memory.transaction():
        repository.remove_partial_files()
        _publish(memory, repository, result)

    known_names = sharing.file_names(memory.db)
    offered_names = (repository.merged_names | repository.checked_out_names) if from_branch else repository.merged_names
    arrived = sorted(offered_names - known_names)
    if quick and len(arrived) > _QUICK_FILES:
        raise TooLong
    intake = Intake(memory)
    intake.read(repository.read(arrived))
    with memory.transaction():
        _take_in(memory, intake, quick=quick)  # This may move files from `intake.accepted` to `intake.waiting`.
        result.taken = sorted(intake.accepted)
        only_on_branch = sorted(repository.checked_out_names - offered_names - known_names)
        result.waiting = dict(sorted(intake.waiting.items()))
        for name in only_on_branch:
            result.waiting[name] = ONLY_ON_BRANCH
        state = memory.state
        state.put(sharing.TEAM, sharing.ON_BRANCH, len(only_on_branch))
        state.put(sharing.TEAM, sharing.HELD_BACK, len(intake.waiting))
        # A file that is dated in the future cannot be taken in yet, so note when to try again.
        state.put(sharing.TEAM, sharing.RETRY_AT, intake.retry_at or "")

    if memory.location.has_unfinished_erasure:
        if quick and os.path.getsize(memory.location.path) > _QUICK_ERASURE_BYTES:
            raise TooLong
        erase.finish(memory)
    with memory.transaction():
        # The choice is empty, because this publisher only replaces the files that hold erased content.
        publisher = Publisher(memory, repository, Choice(memory.snapshot()))
        publisher.remove_erased(has_just_erased=False)
        result.published += publisher.written
        result.removed += publisher.removed
        memory.state.put(sharing.TEAM, sharing.STAMP, stamp)
    return result


def _publish(memory: Memory, repository: Repository, result: Synced) -> None:
    pending_uids = sharing.marked(memory.db, sharing.PENDING)
    if not pending_uids:
        return
    snapshot = memory.snapshot()
    writes = []
    for uid in pending_uids:
        if write := merging.write_with_uid(memory.db, uid):
            writes.append(write)
    writes.sort(key=lambda write: write.id)
    has_erased = bool(writes) and snapshot.erasure_count(after=writes[0].id) > 0
    if has_erased:
        # An erasure can change which records are twins. Settling that may renumber rows, so the writes are read again.
        merge.settle_erased(snapshot)
        writes = [write for write in merging.writes_from(memory.db, first=0) if write.uid in pending_uids]
    choice = Choice(snapshot)
    choice.add_writes(writes)
    result.warnings += held_warnings(choice)
    publisher = Publisher(memory, repository, choice)
    publisher.publish()
    if has_erased:
        publisher.remove_erased(has_just_erased=True)
    publisher.settle()  # Settles clashes between keys in the same way as the other copies will.
    sharing.clear_pending(memory.db)
    result.published += publisher.written
    result.removed += publisher.removed


def held_warnings(choice: Choice) -> list[str]:
    """Return warnings about the records that would have been published, had they not depended on a private one."""
    snapshot = choice.snapshot
    warnings = []
    for id, blocker_id in choice.blockers.items():  # A blocker is the private record that the record `id` depends on.
        record = snapshot.record(id)
        blocker = snapshot.record(blocker_id)
        if record is None or blocker is None:
            continue
        # A record stays in `blockers` even if a later attempt to choose it succeeds.
        was_chosen_after_all = id in choice.chosen_ids
        if was_chosen_after_all or isinstance(record, Correction):
            continue
        subject = snapshot.subject_of(record)
        blocking_node = snapshot.subject_of(blocker)
        is_part_of_a_private_node = blocking_node.root == subject.root and choice.is_private_kind(subject.root)
        if is_part_of_a_private_node:  # For example, nobody expects the facts of a private entity to be published.
            continue
        follows_private_amendment = isinstance(blocker, Node) and blocker.id != blocker.root
        if follows_private_amendment:
            name = snapshot.permanent_id(blocker_id)
            warnings.append(f"this change to {subject.key} follows a private one, so it stays here; see: share {name}")
        else:
            key = blocking_node.key
            warnings.append(f"{key} is not shared, so the records that refer to it stay here too; see: share {key}")
    return list(dict.fromkeys(warnings))


def _take_in(memory: Memory, intake: Intake, *, quick: bool) -> None:
    if not intake.accepted:
        return
    intake.check_against_memory()
    writes = intake.new_writes()
    if quick and writes and _is_too_long_for_quick(memory, writes):
        raise TooLong
    intake.note_taken()
    if not writes:
        return
    pin_me_setting(memory)
    has_erased = merge_writes(memory, writes, spare_private=True)
    if has_erased:
        memory.location.mark_erasure_unfinished()
    earlier_news = memory.state.get(sharing.TEAM, sharing.NEWS) or ""
    news = earlier_news.split() + [write.uid for write in writes]
    memory.state.put(sharing.TEAM, sharing.NEWS, " ".join(news[-_MOST_NEWS:]))


def _is_too_long_for_quick(memory: Memory, writes: list[Original]) -> bool:
    next_id = last_id(memory.db) + 1
    # A merge keeps writes in the order of their dates, so the records dated after an arriving write are stored again.
    displaced_count = next_id - merge.first_displaced(memory.snapshot(), writes)
    arrived_count = sum(len(write.lines) for write in writes)
    if displaced_count + arrived_count > QUICK_RECORDS:
        return True
    # An arriving tombstone causes an erasure, which rewrites the whole database file.
    for write in writes:
        if any(originals.is_tombstone(line) for line in write.lines.values()):
            return os.path.getsize(memory.location.path) > _QUICK_ERASURE_BYTES
    return False


def pin_me_setting(memory: Memory) -> None:
    """Store the setting `me`, which names the person who uses this copy.

    Without that setting, the person is taken to be the memory's owner, and a merge may change who that is.
    """
    snapshot = memory.snapshot()
    if "me" not in memory.settings.overrides and (me := snapshot.me()):
        memory.state.put("setting", "me", snapshot.key(me))
        memory.settings.overrides["me"] = snapshot.key(me)
