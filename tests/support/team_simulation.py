"""Runs five clones through real Git with random work, and checks that they end up agreeing with the model."""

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

NAMES = ("ben", "cat", "dev", "eve")
CANARY = "zqcanary"
EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
START = 1_781_524_800 * SECOND
MOST_SKEW = 20 * 60 * SECOND
DECISIONS = "list decision --column key --column text --column status --column by --column at --limit 0"
SERVICES = "list service --column key --column port --limit 0"


def iso(instant):
    return (EPOCH + timedelta(microseconds=instant)).isoformat()


class Simulation:
    def __init__(self, folder, seed, steps=30, extra_erasures=0):
        """Each of `extra_erasures` is one more chance, at each step, for the clone to erase a record."""
        self.folder = folder
        self.random = random.Random(seed)
        self.id_source = SimpleNamespace(urandom=random.Random(f"ids {seed}").randbytes)
        self.steps = steps
        self.extra_erasures = extra_erasures
        self.instant = START
        self.skew = 0
        self.operations = []
        self.count = 0
        self.erased_words = []
        self.log = []

    def now(self):
        self.instant += 1000
        return self.instant + self.skew

    def run(self):
        with mock.patch.object(times, "now", self.now), mock.patch.object(keys, "os", self.id_source):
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
        # Nothing touches this one, so that `port` can be asked for even when all else is erased.
        ana.load({"record": "entity", "key": "service:fixed", "facts": {"port": 0}})
        self._write(ana, "entity", "record entity service:s0 Service", key="service:s0")
        self._write(ana, "decision", "record decision First --key decision:k0", key="decision:k0", value="First")
        ana(f"record preference '{CANARY} before sharing'")
        self.team.share()
        self.clones = [ana, *map(self.team.join, NAMES)]
        for clone in self.clones:
            clone.skew = self.random.randrange(-MOST_SKEW, MOST_SKEW)
            clone.branch = "main"

    def _step(self, clone):
        for _ in range(self.random.randrange(3)):
            self.random.choice([self._decide] * 4 + [self._describe] * 3 + [self._correct] * 3 + [self._hide])(clone)
        for _ in range(self.extra_erasures):
            self._maybe_erase(clone)
        self.random.choice([self._land, self._land, self._pull, self._pull, self._branch, self._sync])(clone)

    def _unique(self):
        self.count += 1
        return f"word{self.count}x"

    def _view(self, clone):
        """The model of what this clone has."""
        writes = {uid for (uid,) in clone.sql("SELECT uid FROM writes")}
        return Model([operation for operation in self.operations if operation.id.partition(".")[0] in writes])

    def _write(self, clone, act, line, *, key=None, value=None, target=None):
        """A clone may refuse what it can see is wrong, such as a key that is taken."""
        output = clone.run(f"--json {line}")
        self.log.append(f"{clone.root.name}: {line} -> {output.out or output.err}".strip())
        if output.exit_code:
            assert '"refused"' in output.err, output.err
            return
        assert not output.err, output.err
        uid, date = clone.sql("SELECT uid, coalesce(dated_at, recorded_at) FROM writes ORDER BY id DESC LIMIT 1")[0]
        if '"created": true' in output.out or act == "erase":
            self.operations.append(Operation(date, f"{uid}.1", act, key, value, target))

    def _decide(self, clone):
        live = self._view(clone).live_nodes("decision")
        kind = self.random.choice(["new", "new", "supersede", "amend", "amend"]) if live else "new"
        text = self._unique()
        if kind == "amend":
            target = self.random.choice(live)
            self._write(clone, "amend", f"amend {target} {text}", value=text, target=target)
        elif kind == "supersede":
            target = self.random.choice(live)
            line = f"record decision {text} --key decision:{text} --supersedes {target}"
            self._write(clone, "decision", line, key=f"decision:{text}", value=text, target=target)
        else:
            key = f"decision:k{self.random.randrange(5)}"
            text = self.random.choice([text, f"Usual-{key[-2:]}"])
            self._write(clone, "decision", f"record decision {text} --key {key}", key=key, value=text)

    def _describe(self, clone):
        live = self._view(clone).live_nodes("entity")
        if live and self.random.random() < 0.6:
            target = self.random.choice(live)
            self.count += 1
            self._write(clone, "fact", f"record fact {target} port {self.count}", value=self.count, target=target)
        else:
            key = f"service:s{self.random.randrange(4)}"
            self._write(clone, "entity", f"record entity {key} Service", key=key)

    def _correct(self, clone):
        view = self._view(clone)
        decisions = view.live_nodes("decision")
        nodes = decisions + view.live_nodes("entity")
        facts = [each.id for each in view.done if each.act == "fact" and view.same_as[each.target] in nodes]
        voids = [each.id for each in view.done if each.act == "void" and not view.is_void(each.id)]
        choices = [("void", nodes), ("close", decisions), ("retract", facts), ("void", voids), ("erase", nodes)]
        verb, targets = self.random.choice(choices)
        if not targets:
            return
        target = self.random.choice(targets)
        if verb == "erase":
            self._erase(clone, view, target)
        else:
            self._write(clone, "close" if verb == "close" else "void", f"{verb} {target} --why Wrong", target=target)

    def _maybe_erase(self, clone):
        view = self._view(clone)
        nodes = view.live_nodes("decision") + view.live_nodes("entity")
        if nodes and self.random.random() < 0.25:
            self._erase(clone, view, self.random.choice(nodes))

    def _erase(self, clone, view, target):
        self.erased_words += [text for text in view.texts[target] if text and text.startswith("word")]
        self._write(clone, "erase", f"erase {target} --why Mistake --yes", target=view.group_of(target))

    def _hide(self, clone):
        secret = f"{CANARY}{self._unique()}"
        services = self._view(clone).live_nodes("entity")
        lines = [f"record preference {secret}", f"record note {secret} --private", f"record handoff {secret}"]
        for service in services[:1]:
            lines += [f"record fact {service} remark {secret} --private", f"record observation {service} seen {secret}"]
        clone(self.random.choice(lines))
        session = {**AGENT, "CLAUDE_CODE_SESSION_ID": secret}
        clone(f"record {self.random.choice(['lesson ' + secret, 'milestone Reached'])}", env=session)

    def _git(self, clone, *arguments):
        self.log.append(f"{clone.root.name}: git {' '.join(arguments)}")
        try:
            return git(clone.root, *arguments)
        except subprocess.CalledProcessError as error:
            raise AssertionError(f"git {arguments} failed: {error.stdout}{error.stderr}") from None

    def _sync(self, clone):
        self.log.append(f"{clone.root.name}: {clone('sync', *self.random.choice([[], [], ['--branch']]))}")

    def _branch(self, clone):
        clone.commit()
        if clone.branch == "main":
            self._push_main(clone)
        else:
            self._land(clone, stay=False)
        clone.branch = self._unique()
        self._git(clone, "checkout", "-q", "-b", clone.branch)

    def _pull(self, clone):
        clone.commit()
        self._git(clone, "pull", "-q", "--no-edit", self.random.choice(["--rebase", "--no-rebase"]), "origin", "main")
        self._sync(clone)

    def _push_main(self, clone):
        self._git(clone, "pull", "-q", "--no-edit", self.random.choice(["--rebase", "--no-rebase"]), "origin", "main")
        self._git(clone, "push", "-q", "origin", "main")

    def _land(self, clone, stay=True):
        """With `stay`, work may go on from the branch, and only its last commit may be taken."""
        clone.commit()
        if clone.branch == "main":
            self._push_main(clone)
            return
        way = self.random.choice(["merge", "squash", "rebase", *(["cherry-pick"] if stay else [])])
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
        if way == "cherry-pick" or (stay and self.random.random() < 0.5):
            self._git(clone, "checkout", "-q", clone.branch)
        else:
            clone.branch = "main"

    def _converge(self):
        self.instant += DAY
        self.skew = 0
        for clone in self.clones:
            self._land(clone, stay=False)
        for clone in self.clones:
            self._git(clone, "pull", "-q", "--ff-only", "origin", "main")
            counts = clone.json("sync")
            assert counts["waiting"] == 0, counts
            if counts["removed"]:
                self._land(clone)
        self.clones.append(self.team.join("new"))

    def _check(self):
        dates = [operation.date for operation in self.operations]
        moments = [(self.instant, None)]
        moments += [(self.random.choice(dates), None), (self.instant, self.random.choice(dates))]
        moments.append((self.random.choice(dates), self.random.choice(dates)))
        for as_of, known_at in moments:
            flags = f"--as-of {iso(as_of)}" + (f" --known-at {iso(known_at)}" if known_at else "")
            answers = [(each.rows(f"{DECISIONS} {flags}"), each.rows(f"{SERVICES} {flags}")) for each in self.clones]
            assert all(answer == answers[0] for answer in answers), (flags, answers)
            decisions, services = answers[0]
            model = Model(self.operations, known_at)
            found = sorted((text, status == "current") for _, text, status, _, _ in decisions)
            assert found == model.decisions(as_of), (flags, found, model.decisions(as_of))
            ports = sorted(port or 0 for key, port in services if key != "service:fixed")
            assert ports == model.ports(as_of), (flags, ports, model.ports(as_of))

        conflicts = [clone.conflicts() for clone in self.clones]
        assert all(each == conflicts[0] for each in conflicts), conflicts
        self.conflict_count = len(conflicts[0])
        for clone in self.clones:
            verified = clone.run("verify")
            assert verified.exit_code == 0, f"{clone.root.name}: {verified.out}{verified.err}"
            assert CANARY.encode() not in clone.git_objects()
            for word in self.erased_words:
                assert not clone.files_holding(word), (clone.root.name, word)
        remaining = self.clones[-1].team_text()
        assert not [word for word in self.erased_words if word in remaining], FOLDER
