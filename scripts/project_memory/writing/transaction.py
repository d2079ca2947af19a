"""The start and the end of one write: it takes the lock, judges the write as a whole, and stores it or rolls back."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack

from project_memory.model.keys import new_write_id
from project_memory.store import sharing
from project_memory.store.memory import Memory
from project_memory.store.questions.undoing import corrections_after
from project_memory.writing import erasure, overruling, posing, reserved
from project_memory.writing.appender import derive_from
from project_memory.writing.batch import Batch
from project_memory.writing.caller import Caller
from project_memory.writing.stages import Stages

# How many changed pages SQLite keeps in RAM. Beyond that it "spills" them to the file, which locks readers out.
_CACHED_PAGES = 65_536  # 256 MiB, so that even a bulk write locks readers out only at its commit.
_CACHED_PAGES_WHEN_SPILLING = 2000


class WriteTransaction:
    """The database transaction of one write. It holds the write lock from `begin` to `end`.

    With `may_spill_to_disk`, SQLite keeps less in RAM: changed pages and temporary tables go to disk.
    """

    def __init__(self, memory: Memory, caller: Caller, *, dry_run: bool, may_spill_to_disk: bool) -> None:
        self.uid = new_write_id()
        self.erases = False  # Whether this write is an erasure, whose records are tombstones.
        self._memory = memory
        self._caller = caller
        self._dry_run = dry_run
        self._may_spill_to_disk = may_spill_to_disk

    def begin(self) -> Stages:
        """Take the write lock, and return the stages for the write's drafts."""
        memory = self._memory
        memory.release()  # Ends any open read transaction.
        cached_pages = _CACHED_PAGES_WHEN_SPILLING if self._may_spill_to_disk else _CACHED_PAGES
        memory.db.execute(f"PRAGMA cache_spill = {cached_pages}")
        # The pragma above has a side effect: it turns spilling off if the number's lowest byte is 0, as for 65,536.
        # This one turns spilling on again, and keeps the number.
        memory.db.execute("PRAGMA cache_spill = ON")
        memory.db.execute(f"PRAGMA temp_store = {'FILE' if self._may_spill_to_disk else 'MEMORY'}")
        with ExitStack() as stack:
            self._transaction = stack.enter_context(memory.transaction())
            self._stages = Stages(Batch(memory, self._caller))
            self._exit_stack = stack.pop_all()  # Keeps the transaction open until `end`.
        return self._stages

    def end(self, error: object, progress: Callable[[int, int], None] | None) -> None:
        """Commit, unless there was an error, the write is refused, or it is a dry run."""
        self._transaction.keep = not error and not self._dry_run
        with self._exit_stack:  # Leaving this block commits if `keep` is set and nothing raises, or else rolls back.
            if not error:
                self._check_whole_write()
                if not self._dry_run:
                    self._finish(progress)

    def _check_whole_write(self) -> None:
        """Run the checks that look at all the rows of the write, whichever forms of draft added them."""
        self._stages.rules.check_whole_write()
        batch = self._stages.batch
        if self.erases or batch.appender.is_empty:
            return
        reserved.check_write(batch)  # An agent may not write the program's own state.
        posing.check_write(batch)  # Nor may it use a key or a name that poses as something else.
        overruling.list_for_review(batch)  # Refuses nothing, but notes what an agent has overruled, for `review`.

    def _finish(self, progress: Callable[[int, int], None] | None) -> None:
        """Store the write's own row, and update what is derived from the records."""
        batch = self._stages.batch
        appender = batch.appender
        write_id = appender.write_id  # Read now, because `appender.close` moves it on to the next write.
        if appender.is_empty:
            return
        self._mark_for_sharing()
        if self.erases:
            # An erasure records no agent, session or branch, since one of them may be what it erases.
            appender.close(self.uid, batch.now, agent=None, session=None, branch=None)
            tombstones = corrections_after(batch.snapshot, write_id)
            erasure.blank(batch.snapshot, tombstones, progress)
            return
        caller = self._caller
        clean = batch.cleaner.optional  # Redacts a text, and lets None through.
        appender.close(self.uid, batch.now, clean(caller.agent), clean(caller.session), clean(caller.location.branch))
        derive_from(batch.snapshot, write_id, progress, new_index=batch.needs_new_index)

    def _mark_for_sharing(self) -> None:
        """Mark the write as private, or in a shared memory as waiting to be published to the team."""
        memory = self._memory
        if memory.keeps_private:
            sharing.mark(memory.db, self.uid, sharing.PRIVATE)
        elif memory.is_sharing:
            sharing.mark(memory.db, self.uid, sharing.PENDING)
            memory.has_pending = True
