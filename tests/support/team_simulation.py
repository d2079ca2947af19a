"""Runs five clones through real Git with random work, and checks that they end up agreeing with the model.

The model is in team_model.py. In every list that is drawn from, a choice that is repeated is drawn more often.
"""

import random
import subprocess
from datetime import datetime, timedelta, timezone
from types import SimpleNamespace
from unittest import mock

from project_memory.model import keys, times
from project_memory.model.durations import DAY, SECOND
from support.project import AGENT, git
from support.team import FOLDER, Team
from support.team_model import Model, Operation

TEAMMATES = ("ben", "cat", "dev", "eve")
CANARY = "zqcanary"  # Every private text contains this word, which must never reach Git.
EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
START = 1_781_524_800 * SECOND  # Noon on 15 June 2026.
MAX_SKEW = 20 * 60 * SECOND  # How far a clone's clock may be ahead or behind.
LIST_DECISIONS = "list decision --column key --column text --column status --column by --column at --limit 0"
LIST_SERVICES = "list service --column key --column port --limit 0"


def iso(instant):
    return (EPOCH + timedelta(microseconds=instant)).isoformat()


class Simulation:
    def __init__(self, folder, seed, steps=30, extra_erasures=0):
        """Each of `extra_erasures` is one more chance, at each step, for the clone to erase a record."""
        self.folder = folder
        self.random = random.Random(seed)
        # This stands in for the module `os` in model/keys.py, so that a seed always gives the same ids.
        self.seeded_os = SimpleNamespace(urandom=random.Random(f"ids {seed}").randbytes)
        self.steps = steps
        self.extra_erasures = extra_erasures
        self.instant = START
        self.skew = 0  # The error in the clock of the clone that is at work.
        self.operations = []
        self.last_number = 0  # Numbers make words and ports unique.
        self.erased_words = []
        self.log = []

    def now(self):
        self.instant += 1000
        return self.instant + self.skew

    def run(self):
        with mock.patch.object(times, "now", self.now), mock.patch.object(keys, "os", self.seeded_os):
            self._set_up()
            for _ in range(self.steps):
                self.instant += self.random.randrange(1, 300) * SECOND
                clone = self.random.choice(self.clones)
                self.skew = clone.skew
                self._step(clone)
            self._converge()
            self._check()

    def _set_up(self):
        self.team = Team(self.folder)
        ana = self.team.ana
        # No step touches service:fixed, so `port` remains a known predicate even if all other services are erased.
        ana.load({"record": "entity", "key": "service:fixed", "facts": {"port": 0}})
        self._write(ana, "entity", "record entity service:s0 Service", key="service:s0")
        self._write(ana, "decision", "record decision First --key decision:k0", key="decision:k0", value="First")
        ana(f"record preference '{CANARY} before sharing'")
        self.team.share()
        self.clones = [ana, *map(self.team.join, TEAMMATES)]
        for clone in self.clones:
            clone.skew = self.random.randrange(-MAX_SKEW, MAX_SKEW)
            clone.branch = "main"

    def _step(self, clone):
        """Have the clone make up to two random writes, perhaps erase, and then use Git or sync."""
        writers = [self._write_decision] * 4 + [self._write_service] * 3 + [self._correct] * 3 + [self._write_private]
        for _ in range(self.random.randrange(3)):
            write = self.random.choice(writers)
            write(clone)
        for _ in range(self.extra_erasures):
            self._maybe_erase(clone)
        exchange = self.random.choice([self._land, self._land, self._pull, self._pull, self._start_branch, self._sync])
        exchange(clone)

    def _unique_word(self):
        self.last_number += 1
        return f"word{self.last_number}x"

    def _model_of(self, clone):
        """Return a model of only those operations that have reached this clone."""
        write_ids = {uid for (uid,) in clone.sql("SELECT uid FROM writes")}
        # A record's id is WRITE.NUMBER.
        return Model([operation for operation in self.operations if operation.id.partition(".")[0] in write_ids])

    def _write(self, clone, act, line, *, key=None, value=None, target=None):
        """Run a command, and note its `Operation` if it stored anything.

        The clone may refuse the command, for example because the key is taken. Any other error fails the test.
        """
        output = clone.run(f"--json {line}")
        self.log.append(f"{clone.root.name}: {line} -> {output.out or output.err}".strip())
        if output.exit_code:
            assert '"refused"' in output.err, output.err
            return
        assert not output.err, output.err
        # After a write from a clock that was ahead, `recorded_at` is too late, and `dated_at` has the true time.
        uid, date = clone.sql("SELECT uid, coalesce(dated_at, recorded_at) FROM writes ORDER BY id DESC LIMIT 1")[0]
        if '"created": true' in output.out or act == "erase":
            first_record_id = f"{uid}.1"
            self.operations.append(Operation(date, first_record_id, act, key, value, target))

    def _write_decision(self, clone):
        live = self._model_of(clone).live_nodes("decision")
        kind = self.random.choice(["new", "new", "supersede", "amend", "amend"]) if live else "new"
        text = self._unique_word()
        if kind == "amend":
            target = self.random.choice(live)
            self._write(clone, "amend", f"amend {target} {text}", value=text, target=target)
        elif kind == "supersede":
            target = self.random.choice(live)
            line = f"record decision {text} --key decision:{text} --supersedes {target}"
            self._write(clone, "decision", line, key=f"decision:{text}", value=text, target=target)
        else:
            # There are few keys, so clones often use the same one. If both take the usual text too, they make twins.
            name = f"k{self.random.randrange(5)}"
            key = f"decision:{name}"
            text = self.random.choice([text, f"Usual-{name}"])
            self._write(clone, "decision", f"record decision {text} --key {key}", key=key, value=text)

    def _write_service(self, clone):
        live = self._model_of(clone).live_nodes("entity")
        if live and self.random.random() < 0.6:
            target = self.random.choice(live)
            self.last_number += 1
            port = self.last_number
            self._write(clone, "fact", f"record fact {target} port {port}", value=port, target=target)
        else:
            key = f"service:s{self.random.randrange(4)}"
            self._write(clone, "entity", f"record entity {key} Service", key=key)

    def _correct(self, clone):
        model = self._model_of(clone)
        decisions = model.live_nodes("decision")
        nodes = decisions + model.live_nodes("entity")
        facts = [each.id for each in model.applied if each.act == "fact" and model.node_id_of[each.target] in nodes]
        voids = [each.id for each in model.applied if each.act == "void" and not model.is_void(each.id)]
        choices = [("void", nodes), ("close", decisions), ("retract", facts), ("void", voids), ("erase", nodes)]
        verb, targets = self.random.choice(choices)
        if not targets:
            return
        target = self.random.choice(targets)
        if verb == "erase":
            self._erase(clone, model, target)
        else:
            act = "void" if verb == "retract" else verb  # To the model, retracting a fact is the same as voiding it.
            self._write(clone, act, f"{verb} {target} --why Wrong", target=target)

    def _maybe_erase(self, clone):
        model = self._model_of(clone)
        nodes = model.live_nodes("decision") + model.live_nodes("entity")
        if nodes and self.random.random() < 0.25:
            self._erase(clone, model, self.random.choice(nodes))

    def _erase(self, clone, model, target):
        # Only a text from `_unique_word` is sure to be in no other record, and so must vanish from every file.
        self.erased_words += [text for text in model.texts[target] if text and text.startswith("word")]
        self._write(clone, "erase", f"erase {target} --why Mistake --yes", target=model.group_of(target))

    def _write_private(self, clone):
        """Write the canary where it must not be published: in a private record, and in the id of a session."""
        secret = f"{CANARY}{self._unique_word()}"
        services = self._model_of(clone).live_nodes("entity")
        lines = [f"record preference {secret}", f"record note {secret} --private", f"record handoff {secret}"]
        if services:
            service = services[0]
            lines += [f"record fact {service} remark {secret} --private", f"record observation {service} seen {secret}"]
        clone(self.random.choice(lines))
        agents_line = self.random.choice([f"record lesson {secret}", "record milestone Reached"])
        clone(agents_line, env={**AGENT, "CLAUDE_CODE_SESSION_ID": secret})

    def _git(self, clone, *arguments):
        self.log.append(f"{clone.root.name}: git {' '.join(arguments)}")
        try:
            return git(clone.root, *arguments)
        except subprocess.CalledProcessError as error:
            raise AssertionError(f"git {arguments} failed: {error.stdout}{error.stderr}") from None

    def _sync(self, clone):
        flags = self.random.choice([[], [], ["--branch"]])
        report = clone("sync", *flags)
        self.log.append(f"{clone.root.name}: {report}")

    def _start_branch(self, clone):
        clone.commit()
        if clone.branch == "main":
            self._push_main(clone)
        else:
            self._land(clone, may_stay=False)
        clone.branch = self._unique_word()
        self._git(clone, "checkout", "-q", "-b", clone.branch)

    def _pull(self, clone):
        clone.commit()
        self._git(clone, "pull", "-q", "--no-edit", self.random.choice(["--rebase", "--no-rebase"]), "origin", "main")
        self._sync(clone)

    def _push_main(self, clone):
        self._git(clone, "pull", "-q", "--no-edit", self.random.choice(["--rebase", "--no-rebase"]), "origin", "main")
        self._git(clone, "push", "-q", "origin", "main")

    def _land(self, clone, may_stay=True):
        """Bring the clone's commits to main on the remote.

        With `may_stay`, the clone may go back to its branch afterwards. Only then may it cherry-pick, which lands just
        the last commit and leaves the others for later.
        """
        clone.commit()
        if clone.branch == "main":
            self._push_main(clone)
            return
        ways = ["merge", "squash", "rebase"]
        if may_stay:
            ways.append("cherry-pick")
        way = self.random.choice(ways)
        self._git(clone, "fetch", "-q")
        if way == "rebase":
            self._git(clone, "rebase", "-q", "origin/main")
        self._git(clone, "checkout", "-q", "-B", "main", "origin/main")
        if way == "cherry-pick":
            self._git(clone, "cherry-pick", "--allow-empty", "--keep-redundant-commits", clone.branch)
        elif way == "squash":
            self._git(clone, "merge", "-q", "--squash", clone.branch)
            clone.commit()
        else:
            self._git(clone, "merge", "-q", "--no-edit", clone.branch)
        self._git(clone, "push", "-q", "origin", "main")
        if way == "cherry-pick" or (may_stay and self.random.random() < 0.5):
            self._git(clone, "checkout", "-q", clone.branch)
        else:
            clone.branch = "main"

    def _converge(self):
        """Bring all the work to every clone, and to a new clone that joins only now."""
        self.instant += DAY  # This is later than any clone's skewed clock has been.
        self.skew = 0
        for clone in self.clones:
            self._land(clone, may_stay=False)
        for clone in self.clones:
            self._git(clone, "pull", "-q", "--ff-only", "origin", "main")
            counts = clone.json("sync")
            assert counts["waiting"] == 0, counts
            if counts["removed"]:  # The sync removed files that held erased records, which is a change to push.
                self._land(clone)
        self.clones.append(self.team.join("new"))

    def _check_answers(self, as_of, known_at=None):
        """Check that all clones list the same decisions and services, and that the model agrees."""
        flags = f"--as-of {iso(as_of)}"
        if known_at:
            flags += f" --known-at {iso(known_at)}"
        answers = [
            (clone.rows(f"{LIST_DECISIONS} {flags}"), clone.rows(f"{LIST_SERVICES} {flags}")) for clone in self.clones
        ]
        assert all(answer == answers[0] for answer in answers), (flags, answers)
        decisions, services = answers[0]
        model = Model(self.operations, known_at)
        found = sorted((text, status == "current") for _key, text, status, _by, _at in decisions)
        assert found == model.decisions(as_of), (flags, found, model.decisions(as_of))
        ports = sorted(port or 0 for key, port in services if key != "service:fixed")
        assert ports == model.ports(as_of), (flags, ports, model.ports(as_of))

    def _check(self):
        end = self.instant
        dates = [operation.date for operation in self.operations]
        self._check_answers(as_of=end)
        self._check_answers(as_of=self.random.choice(dates))
        self._check_answers(as_of=end, known_at=self.random.choice(dates))
        self._check_answers(as_of=self.random.choice(dates), known_at=self.random.choice(dates))

        conflicts = [clone.conflicts() for clone in self.clones]
        assert all(each == conflicts[0] for each in conflicts), conflicts
        self.conflict_count = len(conflicts[0])
        for clone in self.clones:
            verified = clone.run("verify")
            assert verified.exit_code == 0, f"{clone.root.name}: {verified.out}{verified.err}"
            assert CANARY.encode() not in clone.git_objects()
            for word in self.erased_words:
                assert not clone.files_holding(word), (clone.root.name, word)
        published_text = self.clones[-1].team_text()  # The clone that joined last has the remote's final files.
        assert not [word for word in self.erased_words if word in published_text], FOLDER
