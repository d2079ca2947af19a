"""Kills `sync` at random moments, and checks what each kill leaves behind."""

import os
import random
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

from project_memory.team import file_format
from support.project import SCRIPT
from support.team import FOLDER, Clone, Team

# The contents that are compared: nodes, facts, and each write with its number of records. Private writes are left
# out, because they include the tombstones that the merge itself writes, whose ids differ in each run.
_RECORDS = """SELECT key, text FROM nodes UNION ALL SELECT subject, value FROM facts
              UNION ALL SELECT uid, last - id FROM writes
              WHERE uid NOT IN (SELECT write FROM write_marks WHERE mark = 'private')"""


class Killing:
    """Prepares a clone in which `sync` has much to do, and kills `sync` in fresh copies of that clone.

    The clone is Ben's. He has unpublished writes, and has pulled an erasure and records whose keys clash with his own.
    """

    def __init__(self, folder, seed=0):
        self.folder = folder
        self.random = random.Random(seed)
        team = Team(folder)
        ana = team.ana
        ana("record note 'Doomed zqsecret' --key note:doomed")
        team.share()
        ben = team.join("ben")
        for number in range(20):
            ana(f"record decision 'Of Ana {number}' --key decision:d{number}")
            ana(f"record entity service:s{number} Service")
            ben(f"record decision 'Of Ben {number}' --key decision:d{number * 3}")
            ben(f"record entity service:s{number} Service")
            ben(f"record preference 'Private {number}'")
        ana("erase note:doomed --why Mistake --yes")
        ana.push()
        ben.pull()
        self._make_unpublished_writes(ben)
        self.template = ben.root

        # Let one sync run to its end, to learn how long it takes and what it should leave.
        self.before = self._records(ben)
        undisturbed = self._copy()
        started = time.monotonic()
        assert self._start_sync(undisturbed).wait() == 0
        self.duration = time.monotonic() - started
        self.after = self._records(undisturbed)
        self.files = [path.name for path in undisturbed.team_files()]
        assert self.before != self.after

    def _make_unpublished_writes(self, ben):
        """Record notes while the team folder is a symbolic link, which makes publishing fail."""
        folder = ben.root / FOLDER
        folder.rename(ben.root / "aside")
        folder.symlink_to("aside")
        for number in range(10):
            assert "not published yet" in ben.run(f"record note 'Pending {number}'").err
        folder.unlink()
        (ben.root / "aside").rename(folder)

    def _copy(self):
        root = self.folder / "victim"
        shutil.rmtree(root, ignore_errors=True)
        shutil.copytree(self.template, root)
        return Clone(root, repository=False)

    def _start_sync(self, clone):
        command = [sys.executable, str(SCRIPT), "sync"]
        return subprocess.Popen(command, cwd=clone.root, stdout=subprocess.DEVNULL, env=os.environ)

    def _records(self, clone):
        with closing(sqlite3.connect(clone.path)) as db:
            return db.execute(_RECORDS).fetchall()

    def kill_once(self):
        """Kill one sync, and check that another finishes the work.

        Return a description of the state that the kill left, or None if `sync` ended before the kill.
        """
        clone = self._copy()
        process = self._start_sync(clone)
        try:
            process.wait(self.random.uniform(0.2, 1) * self.duration)
        except subprocess.TimeoutExpired:
            process.kill()
        # The machine's load changes, so keep adjusting the estimate of how long a sync takes: down after a kill that
        # came too late, and slightly up after any other.
        if process.wait() == 0:
            self.duration *= 0.9
            return None
        self.duration *= 1.02

        was_in_transaction = clone.path.with_name("memory.sqlite-journal").exists()
        records = self._records(clone)
        assert records in (self.before, self.after)
        for path in clone.team_files():
            if path.suffix == ".txt":
                file_format.parse(path.name, path.read_bytes())  # This raises if the file is half-written.
        problems = clone.run("verify").out
        assert problems.startswith(("ok", "erasure: an erasure was interrupted")), problems

        clone("sync")
        assert self._records(clone) == self.after
        assert [path.name for path in clone.team_files()] == self.files
        assert clone.json("verify")["ok"]
        assert not clone.files_holding("zqsecret")
        state = "merged" if records == self.after else "not merged"
        return f"{state}, inside a transaction" if was_in_transaction else state
