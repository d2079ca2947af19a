"""Checks random histories against a naive model that shares no code with the product.

Each history is read as of every day, and as it was known at several moments. The model is given a log with one
dictionary for each record that was stored. Its fields are:

    kind        fact, entry, close, retract, amend or void
    id          the record's id in the memory
    position    its index in the log
    target      for a close, retract, amend or void, the dictionary of the record that it acts on
    at, until   days of January 2026, as numbers

Facts and entries also have the fields that they were recorded with.
"""

import json
import random
from collections import namedtuple

import pytest

from support.project import Project

DAYS = range(1, 13)
SUBJECTS = ("host:a", "host:b")
# A kind that is listed more often is drawn more often.
WEIGHTED_KINDS = ["fact"] * 4 + ["entry"] * 2 + ["close", "retract", "amend", "void", "void"]

# Endings sort by their day, and within one day by the order in which they were recorded.
Ending = namedtuple("Ending", ["at", "position", "status"])


def day(number):
    return f"2026-01-{number:02}"


class Model:
    """Answers each question by scanning the whole log."""

    def __init__(self, log):
        self.log = log

    def is_live(self, record):
        """Whether the record counts. A void or a retraction cancels it, unless that has been voided in turn."""
        cancellations = [each for each in self.log if each["kind"] in ("void", "retract") and each["target"] is record]
        return not any(self.is_live(cancellation) for cancellation in cancellations)

    def live(self, kind, **fields):
        """Return the live records of one kind whose fields have the given values, oldest first."""
        of_kind = [record for record in self.log if record["kind"] == kind]
        matching = [record for record in of_kind if all(record[name] == value for name, value in fields.items())]
        return [record for record in matching if self.is_live(record)]

    def values(self, subject, predicate, as_of):
        """Return the sorted values that hold on a day. A host has at most one `os`, and any number of tags."""
        begun = [fact for fact in self.live("fact", subject=subject, predicate=predicate) if fact["at"] <= as_of]
        latest = {}
        for fact in sorted(begun, key=lambda fact: fact["at"]):
            # A tag replaces only an earlier fact with the same value, whereas an `os` replaces any earlier one.
            replacement_key = fact["value"] if predicate == "tag" else "any value"
            latest[replacement_key] = fact
        return sorted(fact["value"] for fact in latest.values() if not self._has_ended(fact, as_of))

    def _has_ended(self, fact, as_of):
        if fact["until"] is not None and fact["until"] < as_of:
            return True
        return any(close["at"] <= as_of for close in self.live("close", target=fact))

    def entries(self, as_of):
        """Return [key, text, status] for each entry that has begun by a day, in order of key."""
        rows = []
        for entry in self.live("entry"):
            version = self._latest_version(entry)
            if version["at"] <= as_of:
                rows.append([entry["key"], version["text"], self._status(entry, as_of)])
        return sorted(rows)

    def _latest_version(self, entry):
        """Return the entry's last live amendment, or else the entry itself."""
        amendments = self.live("amend", target=entry)
        return amendments[-1] if amendments else entry

    def _status(self, entry, as_of):
        """If the entry was both closed and superseded, the earlier ending gives its status."""
        endings = [Ending(close["at"], close["position"], "closed") for close in self.live("close", target=entry)]
        for successor in self.live("entry", supersedes=entry):
            version = self._latest_version(successor)
            endings.append(Ending(version["at"], version["position"], "superseded"))
        past_endings = [ending for ending in endings if ending.at <= as_of]
        return min(past_endings).status if past_endings else "current"


def random_record(rng, log, *kinds):
    """Return a record of one of the kinds, or None if the log has none."""
    candidates = [record for record in log if record["kind"] in kinds]
    return rng.choice(candidates or [None])


def random_step(rng, log):
    """Return a command, and the record to log if the memory stores it.

    If the kind that is drawn needs a target and the log has none yet, the step records a fact.
    """
    at = rng.choice(DAYS)
    kind = rng.choice(WEIGHTED_KINDS)
    if kind == "close" and (target := random_record(rng, log, "fact", "entry")):
        return f"close {target['id']} --at {day(at)}", {"kind": "close", "target": target, "at": at}
    if kind == "retract" and (target := random_record(rng, log, "fact")):
        return f"retract {target['id']} --why x", {"kind": "retract", "target": target}
    if kind == "amend" and (target := random_record(rng, log, "entry")):
        text = f"text{len(log)}"
        line = f"amend {target['key']} {text} --at {day(at)}"
        return line, {"kind": "amend", "target": target, "text": text, "at": at}
    if kind == "void" and (target := random_record(rng, log, "entry", "close", "retract", "amend", "void")):
        write_id = target["id"].partition(".")[0]  # A record's id is WRITE.NUMBER.
        record_or_write = rng.choice([target["id"], f"--write {write_id}"])
        return f"void {record_or_write} --why x", {"kind": "void", "target": target}
    if kind == "entry":
        return entry_step(rng, log, at)
    return fact_step(rng, at)


def entry_step(rng, log, at):
    key = f"decision:d{len(log)}"
    older = random_record(rng, log, "entry") if rng.random() < 0.6 else None
    line = f"record decision first --key {key} --at {day(at)}"
    if older:
        line += f" --supersedes {older['key']}"
    return line, {"kind": "entry", "key": key, "text": "first", "at": at, "supersedes": older}


def fact_step(rng, at):
    subject = rng.choice(SUBJECTS)
    predicate = rng.choice(["os", "tag"])
    value = rng.choice(["p", "q", "r"])
    last_day = min(at + rng.randrange(4), DAYS[-1])
    until = rng.choice([None, None, last_day])
    line = f"record fact {subject} {predicate} {value} --at {day(at)}"
    if until:
        line += f" --until {day(until)}"
    return line, {"kind": "fact", "subject": subject, "predicate": predicate, "value": value, "at": at, "until": until}


def sorted_cell(cell):
    """Return the values in a cell of `list`, which holds None, one value or a list of several."""
    if isinstance(cell, str):
        return [cell]
    return sorted(cell or [])


def check_answers(memory, model, as_of, known_at):
    when = f"--as-of {day(as_of)}"
    if known_at:
        when += f" --known-at {known_at}"

    expected_hosts = {}
    for subject in SUBJECTS:
        systems = model.values(subject, "os", as_of)
        expected_hosts[subject] = (systems[0] if systems else None, model.values(subject, "tag", as_of))
    listed = memory.rows(f"list host --column key --column os --column tag {when}")
    assert [(key, (system, sorted_cell(tags))) for key, system, tags in listed] == list(expected_hosts.items())
    shown = memory.json(f"show host:a {when}")["facts"]
    assert (shown.get("os"), sorted(shown.get("tag", []))) == expected_hosts["host:a"]

    expected_entries = model.entries(as_of)
    entries = memory.json(f"list decision --column key --column text --column status {when}")
    assert (sorted(entries["rows"]), entries["total"]) == (expected_entries, len(expected_entries))


@pytest.mark.parametrize("seed", range(12))
def test_every_as_of_and_known_at_answer_equals_the_models(clock, tmp_path, seed):
    rng = random.Random(seed)
    memory = Project(tmp_path / "p").init()
    memory("define predicate tag --many --type text")
    memory("define predicate os --type text")
    memory.load(*({"record": "entity", "key": key, "at": "2025"} for key in SUBJECTS))

    log = []
    checkpoints = []  # A time just after each step, with the length that the log had then.
    for minute in range(45):
        clock.set(f"2026-07-01T10:{minute:02}:00")
        line, record = random_step(rng, log)
        output = memory.run(f"--json {line}")
        assert output.exit_code in (0, 1), output.err  # A random command may be refused, with exit code 1.
        if '"created": true' in output.out:
            log.append({**record, "id": json.loads(output.out)["id"], "position": len(log)})
        checkpoints.append((f"2026-07-01T10:{minute:02}:30", len(log)))
    assert len({record["kind"] for record in log}) >= 4, "the history is too uniform to show much"

    present = (None, len(log))
    for known_at, log_length in [*rng.sample(checkpoints, 5), present]:
        model = Model(log[:log_length])
        for as_of in DAYS:
            check_answers(memory, model, as_of, known_at)
    assert memory.json("verify")["ok"]
