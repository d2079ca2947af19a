"""Starting to share, and joining a team's memory."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from project_memory.model.drafts import Draft
from project_memory.model.errors import Refused
from project_memory.model.records import Node
from project_memory.model.vocabulary import PERSON, PROJECT_KEY
from project_memory.store import refs, sharing
from project_memory.store.location import Location
from project_memory.store.memory import Memory
from project_memory.store.questions import merging
from project_memory.store.snapshot import Snapshot
from project_memory.team import arrival, syncing
from project_memory.team.policy import Choice
from project_memory.team.publishing import Publisher
from project_memory.team.repository import Repository
from project_memory.team.syncing import Synced
from project_memory.writing.caller import Caller
from project_memory.writing.receipts import Receipt
from project_memory.writing.start import NewMemory
from project_memory.writing.writer import Writer


@dataclass
class Shared:
    """What `share` published, or would publish in a dry run."""

    records: int = 0
    # The entities and events that are published now, or of which a version, fact or link is published now.
    nodes: list[Node] = field(default_factory=list)
    private: Counter[str] = field(default_factory=Counter)  # How many nodes of each type stay private.
    files: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def share(memory: Memory, named: Sequence[str], *, everything: bool, dry_run: bool) -> Shared:
    """Turn sharing on, and publish the records whose refs are `named`.

    With `everything`, also publish all the records that are not of a private kind.

    The caller must have checked that a person asked for this.
    """
    repository = Repository(syncing.folder_of(memory))
    with memory.transaction() as transaction:
        transaction.keep = not dry_run
        snapshot = memory.snapshot()
        # `choice` collects the records to publish. With `brings_along`, it adds the records that those refer to.
        choice = Choice(snapshot, brings_along=True)
        ids = [refs.resolve(snapshot, ref).id for ref in named]
        choice.add_project()
        if everything:
            choice.add_writes(merging.writes_from(memory.db, first=0))
        for ref, id in zip(named, ids):
            _add_named(choice, ref, id)
        result = _summary(choice)
        if dry_run:
            return result
        _turn_on(memory)
        publisher = Publisher(memory, repository, choice)
        publisher.publish()
        # A requested record may have been published before, on another branch. If its file is not here, write it again.
        publisher.supply(_requested_permanent_ids(choice, ids, everything=everything))
        publisher.settle()  # Resolves any clash between the published keys and those of teammates.
        result.files = publisher.written
    return result


def _add_named(choice: Choice, ref: str, id: int) -> None:
    """Choose a record that was named to `share`, or refuse if it cannot be published."""
    snapshot = choice.snapshot
    choice.add_named(id)
    record = snapshot.record(id)
    names_one_version = isinstance(record, Node) and ref == snapshot.permanent_id(id)
    if names_one_version:  # A key names a whole event, but a permanent id names one of its versions.
        choice.add_version(id)
        # While this version was private, the first `add_named` had to skip the later ones. Now it can choose them.
        choice.add_named(id)
    root = record.root if isinstance(record, Node) else id
    if not choice.is_published(root):
        # A blocker is a private record on which this one depends.
        blocker = snapshot.record(choice.blockers[root]) if root in choice.blockers else None
        if blocker is None:
            raise Refused(f"{ref} cannot be shared on its own, so nothing was shared")
        key = snapshot.subject_of(blocker).key
        raise Refused(f"{ref} depends on {key}, which is private, so nothing was shared", f"name {key} before it")


def _requested_permanent_ids(choice: Choice, ids: list[int], *, everything: bool) -> list[str]:
    """Return the permanent ids of the records that `share` was asked for, with their versions, facts and links."""
    db = choice.snapshot.db
    permanent_ids = []
    if everything:
        writes = merging.writes_from(db, first=0)
        for write in writes:
            # A permanent id is a write's uid and the record's place in that write. Only published records are listed.
            permanent_ids += [f"{write.uid}.{place}" for place in choice.shared.places(write.uid)]
        return permanent_ids
    for id in ids:
        record = choice.snapshot.record(id)
        root = record.root if isinstance(record, Node) else id
        permanent_ids += [choice.ids.permanent(part) for part in (root, *merging.parts_of(db, root))]
    return permanent_ids


def _summary(choice: Choice) -> Shared:
    snapshot = choice.snapshot
    nodes = {}
    for id in sorted(choice.chosen_ids):
        record = snapshot.record(id)
        if record is None:
            continue
        subject = snapshot.subject_of(record)
        if choice.is_published(subject.root):
            nodes[subject.root] = subject
    result = Shared(records=len(choice.chosen_ids), nodes=list(nodes.values()), warnings=syncing.held_warnings(choice))
    for id, type in merging.roots_and_types(snapshot):
        published_self_or_twin = choice.stand_in(id, before=snapshot.last_known_id)
        if not published_self_or_twin:
            result.private[snapshot.terms[type]] += 1
    return result


def _turn_on(memory: Memory) -> None:
    syncing.pin_me_setting(memory)  # Notes who uses this copy, since a merge may give the memory another owner.
    memory.state.put("setting", "sharing", "true")
    memory.state.put(sharing.TEAM, sharing.HAS_MERGED, "true")
    memory.settings.overrides["sharing"] = "true"  # The settings were loaded before this change, so update them too.


def start_unattended(location: Location) -> None:
    """Make an empty memory with sharing on, in a clone where no person has joined yet. Its first sync fills it."""
    try:
        with NewMemory(location) as memory, memory.transaction():
            memory.state.put(sharing.TEAM, sharing.UNATTENDED, "true")
            _turn_on(memory)
    except Refused:
        if not location.exists:  # If it does exist, another process has just made it, which is as good.
            raise


def take_part(memory: Memory, *, from_branch: bool = False) -> Synced:
    """Turn sharing on and sync. What the memory held before stays private."""
    with memory.transaction():
        _turn_on(memory)
    # If the default branch has no team files, sharing itself is still in a pull request, so take this branch's files.
    is_only_proposed = not Repository(syncing.folder_of(memory)).merged_names
    return syncing.sync(memory, from_branch=from_branch or is_only_proposed)


def join(caller: Caller, person: Draft, project: Draft) -> tuple[Receipt, Synced]:
    """Take in the team's records, and make `person` the one who types in this copy.

    The drafts `person` and `project` are stored only if the team's memory lacks them.
    """
    location = caller.location
    if not location.exists:
        start_unattended(location)
    with Memory(location) as memory:
        synced = take_part(memory)
        receipt = _set_me(memory, caller, person, project)
        synced.published += syncing.publish_pending(memory).published
    return receipt, synced


def accept_arrived(caller: Caller, person: Draft, project: Draft) -> Receipt:
    """Accept a `.memory/` that came with a clone, after resetting the settings that could run code or leak data."""
    with Memory(caller.location) as memory, memory.transaction():
        for name in ("reflector", "reflector.model", "redact", "sharing"):
            memory.state.remove("setting", name)
    with Memory(caller.location) as memory:  # Settings are read on opening, so open it again to drop the old ones.
        receipt = _set_me(memory, caller, person, project)
    arrival.accept(caller.location)
    return receipt


def _set_me(memory: Memory, caller: Caller, person: Draft, project: Draft) -> Receipt:
    """Make `person` the one who types in this copy. Add the project too, if the memory has none."""
    with Writer(memory, caller) as writer:
        receipt = writer.receipt(writer.add_me(_draft_for_person(writer.snapshot, person)))
        if writer.snapshot.project() is None:
            project.set(key=PROJECT_KEY, facts={"owner": receipt.key})
            writer.add(project)
        memory.state.put("setting", "me", receipt.key)
        memory.state.remove(sharing.TEAM, sharing.UNATTENDED)
    return receipt


def _draft_for_person(snapshot: Snapshot, person: Draft) -> Draft:
    """Return the draft to store. If the memory has this person already, give only the key, so as not to rename them."""
    known_person = snapshot.node_with_key(person.key or "")
    if known_person is None:
        return person
    if known_person.type != PERSON:
        raise Refused(f"{known_person.key} is not a person", "choose another key")
    return Draft("entity", key=known_person.key)
