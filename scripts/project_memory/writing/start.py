"""Creates a memory. It is built under a temporary name and renamed when complete, so nobody sees half of one."""

from __future__ import annotations

import os

from project_memory.files import remove_file
from project_memory.model.drafts import Draft
from project_memory.model.errors import Invalid, Refused
from project_memory.model.text import fold, shell_word
from project_memory.model.vocabulary import PROJECT_KEY
from project_memory.recall import index
from project_memory.store import migrations
from project_memory.store.connection import check_fts5, connect
from project_memory.store.copies import NewFile
from project_memory.store.location import Location
from project_memory.store.memory import Memory
from project_memory.writing.caller import Caller
from project_memory.writing.outcome import Outcome
from project_memory.writing.receipts import Receipt
from project_memory.writing.writer import Writer


class NewMemory:
    """A context manager that gives an empty memory to fill.

    The file is moved to `location` when the `with` block ends. After an exception, or in a dry run, it is discarded.
    """

    def __init__(self, location: Location, *, dry_run: bool = False) -> None:
        self.location = location
        self.dry_run = dry_run

    def __enter__(self) -> Memory:
        check_fts5()
        if failure := self.location.unreachable_error():  # The error to raise, if the folder cannot be reached.
            raise failure
        if self.dry_run:
            from tempfile import mkdtemp  # Slow to load, and only a dry run needs it.

            self._file = NewFile(os.path.join(mkdtemp(), "trial.sqlite"))
        else:
            self.location.make_folder()
            self._file = NewFile(self.location.path)
        temporary_path = self._file.__enter__()  # Creates an empty file under a temporary name.
        try:
            db = connect(temporary_path)
            migrations.migrate(db)
            db.close()
            self._memory = Memory(Location(temporary_path, self.location.reason, self.location.checkout))
            with self._memory.transaction():
                index.rebuild(self._memory.snapshot())
        except BaseException:
            remove_file(temporary_path)
            raise
        return self._memory

    def __exit__(self, *exception: object) -> None:
        self._memory.db.close()
        if self.dry_run:
            remove_file(self._file.partial)
            os.rmdir(os.path.dirname(self._file.partial))
        else:
            self._file.__exit__(*exception)  # Gives the file its real name, or after an exception removes it.


def start(caller: Caller, owner: Draft, project: Draft, *, dry_run: bool = False) -> tuple[Receipt, list[str]]:
    """Create the memory with its owner, or find that it is there already. Return the owner's receipt and warnings."""
    location = caller.location
    key = checked_key_of_person(owner)
    is_in_home_folder = location.project == os.path.realpath(os.path.expanduser("~"))
    if is_in_home_folder and not location.checkout:
        raise Refused("a memory in the home folder is never looked for", "run this in the project's folder")
    if not location.exists:
        project.set(key=PROJECT_KEY, facts={"owner": key})
        try:
            with NewMemory(location, dry_run=dry_run) as memory, Writer(memory, caller, dry_run=dry_run) as writer:
                receipt = writer.receipt(writer.add_owner(owner))
                writer.add(project)
            return receipt, writer.warnings
        except Refused:
            # If the memory exists now, another process has just created it, which is not an error.
            if not location.exists:
                raise
    return _receipt_of_stored_owner(location, key), []  # No warnings.


def checked_key_of_person(owner: Draft) -> str:
    """Return the key of a person's draft. Refuse a draft whose key is not `person:...`, or that has no name."""
    key = (owner.key or "").strip()
    prefix, _, name = key.partition(":")
    if fold(prefix) != "person" or not name:
        raise Invalid(f"the owner's key starts with person:, unlike {key!r}", "use one like person:ana")
    if not (owner.name or "").strip():
        raise Invalid("the owner needs a name")
    return key


def _receipt_of_stored_owner(location: Location, key: str) -> Receipt:
    """Return a receipt for the owner of an existing memory. Refuse if their key is not `key`."""
    with Memory(location) as memory:
        snapshot = memory.snapshot()
        owner_id = snapshot.owner()
        # A memory has no owner if a hook created it to hold a team's records, and then could read none of their files.
        if owner_id is None:
            raise Refused(
                f"the memory at {location.path} was made for a team, whose files are not in this checkout",
                "check out a branch that has them and run this again, or move that memory away to start your own",
            )
        owner = snapshot.node(owner_id)
        if fold(owner.key) != fold(key):
            raise Refused(
                f"there is already a memory at {location.path}, and its owner is {owner.key}",
                f"add another person with: record entity {shell_word(key)} NAME",
            )
        return Receipt(Outcome(owner.key, owner.id, created=False), snapshot.permanent_id(owner.id), owner.evidence)
