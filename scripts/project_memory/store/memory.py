"""Opens a memory's file, upgrades it if need be, and gives out snapshots to read and transactions to write."""

from __future__ import annotations

import errno
import os
import sqlite3

from project_memory import invocation
from project_memory.model import times
from project_memory.model.durations import DAY, HOUR
from project_memory.model.errors import Busy, Damaged, Failure, Invalid, MemoryGone, NoMemory, ReadOnly
from project_memory.model.times import Zone
from project_memory.store import clock, migrations
from project_memory.store.connection import (
    APPLICATION_ID,
    LOCK_TIMEOUT,
    RETRY_HINT,
    Transaction,
    connect,
    explain,
    file_identity,
    is_read_only,
    scalar,
)
from project_memory.store.copies import copy_file, fresh_name
from project_memory.store.inforce import EVERYTHING
from project_memory.store.location import Location
from project_memory.store.reader import last_id
from project_memory.store.settings import Settings, State
from project_memory.store.snapshot import Snapshot

_LONGEST_LOCK_TIMEOUT = 3600.0  # In seconds.


class Memory:
    """An open memory. Opening applies the migrations that the file lacks.

    `lock_timeout` is how many seconds to wait for another process. It overrides the environment variable MEMORY_WAIT.
    Only hooks pass it, so it also marks the caller as a hook.

    A hook has no time to make a backup. It therefore applies only additive migrations, which do not need one.
    """

    def __init__(
        self,
        location: Location,
        *,
        tz: str | None = None,
        lock_timeout: float | None = None,
    ) -> None:
        self.location = location
        self.notices: list[str] = []  # What to tell the user beside the command's own answer.
        self.keeps_private = False  # Whether this process's writes must not be published to the team.
        self.has_pending = False  # Whether this process has written something that is still to be published.
        self.write_refusal: Failure | None = None  # If the memory is read-only, the error that a write raises.
        if not location.exists:
            raise _missing_memory_error(location)
        is_hook = lock_timeout is not None
        if lock_timeout is None:
            lock_timeout = _lock_timeout_from_environment()
        self._identity_when_opened = file_identity(location.path)
        self.db = connect(location.path, lock_timeout=lock_timeout)
        try:
            self._check_and_upgrade_format(only_additive=is_hook)
            self.db.execute("PRAGMA query_only = ON")  # A `Transaction` turns this off while it writes.
            self.state = State(self.db)
            self.settings = Settings(self.state.all("setting"))
            self.notices += self.settings.problems
            self.zone = self._choose_zone(tz or os.environ.get("MEMORY_TZ"), is_hook=is_hook)
        except BaseException:
            self.db.close()
            raise

    def __enter__(self) -> Memory:
        return self

    def __exit__(self, *_: object) -> None:
        self.db.close()

    def _choose_zone(self, given: str | None, *, is_hook: bool) -> Zone:
        """Return the zone that was `given` by --tz or MEMORY_TZ, or else the one in the settings.

        An unknown zone is an error only if it was given to a command. In a hook, or from the settings, it is replaced
        by the system's zone, with a notice.
        """
        try:
            return Zone(given or self.settings.text("timezone"))
        except Invalid as unknown:
            if given and not is_hook:
                raise
            fix = "correct --tz or MEMORY_TZ" if given else "install tzdata, or run: config timezone --unset"
            self.notices.append(f"{unknown.message}, so times are in the system's zone; {fix}")
            return Zone()

    def _check_and_upgrade_format(self, *, only_additive: bool) -> None:
        file_format = migrations.file_format(self.db)
        if not file_format or scalar(self.db, "PRAGMA application_id") != APPLICATION_ID:
            raise Damaged(f"{self.location.path} is empty or is not a memory, and was left as it is")
        available = migrations.available()  # A format's number is the count of migrations that have been applied.
        if file_format > len(available):
            self.write_refusal = ReadOnly(
                f"this memory has format {file_format} from a newer release, so this one (format {len(available)}) "
                "opens it read-only",
                "update project-memory to write to it",
            )
            self.notices.append(str(self.write_refusal))
        elif missing_migrations := available[file_format:]:
            if only_additive and not all(migrations.is_additive(name) for name in missing_migrations):
                raise Failure("the memory needs an upgrade that takes a backup first", "run 'doctor' to apply it")
            self._upgrade()

    def _upgrade(self) -> None:
        try:
            migrations.migrate(self.db, self._back_up_before_upgrade)
        except sqlite3.OperationalError as error:
            if not is_read_only(error):
                raise
            self.write_refusal = explain(error, self.location.path)
            self._switch_to_upgraded_copy()

    def _back_up_before_upgrade(self) -> str:
        path = fresh_name(self.location.make_folder("backups"), "before-upgrade-")
        copy_file(self.location.path, path)
        return path

    def _switch_to_upgraded_copy(self) -> None:
        """Upgrade a copy in RAM and read from that, because the file cannot be written, as in a sandbox."""
        copy = connect(":memory:")
        self.db.backup(copy)
        self.db.close()
        self.db = copy
        migrations.migrate(self.db)

    @property
    def is_sharing(self) -> bool:
        return self.settings.flag("sharing")

    def transaction(self) -> Transaction:
        if self.write_refusal:
            raise self.write_refusal
        return Transaction(self.db, self._check_not_replaced)

    def _check_not_replaced(self) -> None:
        if file_identity(self.location.path) != self._identity_when_opened:
            raise Busy("the memory was replaced meanwhile, as by a restore, and nothing was saved", RETRY_HINT)

    def now(self) -> int:
        """Return the present: the clock's time, unless the dates of the writes show that the clock is behind."""
        return clock.Present(self.db).now

    def snapshot(self, as_of: int | None = None, known_at: int | None = None) -> Snapshot:
        """Start a consistent read, which holds a shared lock until `release` or the next transaction.

        It shows what was true at the instant `as_of`, going by what had been recorded by the instant `known_at`.
        """
        if not self.db.in_transaction:
            self.db.execute("BEGIN")
        now = self.now()
        if as_of is not None:
            moment = as_of
        elif known_at is not None:
            moment = known_at
        else:
            moment = now
        last_known_id = EVERYTHING if known_at is None else clock.last_id_at(self.db, known_at)
        snapshot = Snapshot(self.db, self.zone, moment, last_known_id, now)
        snapshot.is_dated = as_of is not None or known_at is not None
        return snapshot

    def is_backup_due(self) -> bool:
        """Whether to make the daily backup.

        It is due if the last backup is at least a day old and records have been added since. After a failed attempt,
        the next attempt waits for an hour.
        """
        if self.write_refusal or self.settings.number("backup.keep") == 0:
            return False
        daily = self.state.all("daily")  # Written by `backups.back_up_daily`.
        last_backed_up_id = daily.get("last")
        has_changed = str(last_id(self.db)) != last_backed_up_id
        time_since_backup = times.age(int(daily.get("made", 0)))
        time_since_attempt = times.age(int(daily.get("tried", 0)))
        return has_changed and time_since_backup >= DAY and time_since_attempt >= HOUR

    def release(self) -> None:
        """End the read that `snapshot` started, so that writers can commit."""
        if self.db.in_transaction:
            self.db.execute("ROLLBACK")


def _lock_timeout_from_environment() -> float:
    try:
        return min(_LONGEST_LOCK_TIMEOUT, float(os.environ.get("MEMORY_WAIT") or LOCK_TIMEOUT))
    except ValueError:
        raise Invalid("MEMORY_WAIT must be a number of seconds") from None


def _missing_memory_error(location: Location) -> Failure:
    if unreachable := location.unreachable_error():
        return unreachable
    if restore := restore_command(location):
        return MemoryGone(
            f"the memory at {location.path} is gone, but it has a backup", f"the person can run: {restore}"
        )
    return NoMemory(f"there is no memory at {location.path}", "start one with: init --name NAME --key person:KEY")


def restore_command(location: Location) -> str | None:
    """The shell line that restores the newest backup, if there is one."""
    backup = location.newest_backup()
    if backup is None:
        return None
    return f"{invocation.command()} restore {invocation.shell_path(backup)}"


def as_failure(error: Exception, location: Location | None) -> Failure:
    """Convert any exception to a Failure. If the file is damaged, the hint names the newest backup."""
    if isinstance(error, Failure):
        failure = error
    elif isinstance(error, sqlite3.Error):
        failure = explain(error, location.path if location else "the memory")
    elif isinstance(error, OSError):
        is_denied = error.errno in (errno.EPERM, errno.EACCES, errno.EROFS)
        hint = "allow access to that path" if is_denied else ""
        failure = Failure(f"{error.filename or 'a file'}: {error.strerror or error}", hint)
    else:
        failure = Failure(f"unexpected {type(error).__name__}: {error}", "this is a bug in project-memory; report it")
    if isinstance(failure, Damaged) and location and not failure.hint:
        restore = restore_command(location)
        failure.hint = f"to use the newest backup, the person can run: {restore}" if restore else "no backup was found"
    return failure
