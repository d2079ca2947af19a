"""Random histories, read at every pair of times, against a naive model that shares no code with the product."""

import random

import pytest

from support.project import Project

DAYS = range(1, 13)
SUBJECTS = ("host:a", "host:b")


def day(number):
    return f"2026-01-{number:02}"


class Model:
    """A log of dictionaries, scanned in full for every answer."""

    def __init__(self, log):
        self.log = log

    def is_voided(self, record):
        causes = [c for c in self.log if c["is"] in ("void", "retract") and c["of"] is record]
        return any(not self.is_voided(cause) for cause in causes)

    def standing(self, what, **fields):
        found = [r for r in self.log if r["is"] == what and all(r[k] is v or r[k] == v for k, v in fields.items())]
        return [record for record in found if not self.is_voided(record)]

    def values(self, subject, predicate, at):
        facts = [f for f in self.standing("fact", subject=subject, predicate=predicate) if f["at"] <= at]
        latest = {}
        for fact in sorted(facts, key=lambda fact: fact["at"]):
            latest[fact["value"] if predicate == "tag" else None] = fact
        ended = [
            f for f in facts if (f["until"] or 99) < at or any(c["at"] <= at for c in self.standing("close", of=f))
        ]
        return sorted(fact["value"] for fact in latest.values() if fact not in ended)

    def version(self, entry):
        version = dict(entry)
        for amendment in self.standing("amend", of=entry)[-1:]:
            version.update(text=amendment["text"], at=amendment["at"])
        return version

    def entries(self, at):
        rows = []
        for entry in self.standing("entry"):
            endings = [(c["at"], c["id_order"], "closed") for c in self.standing("close", of=entry)]
            successors = map(self.version, self.standing("entry", supersedes=entry))
            endings += [(s["at"], self.last_order(s), "superseded") for s in successors]
            ended = min((ending for ending in endings if ending[0] <= at), default=(0, 0, "current"))
            version = self.version(entry)
            rows += [[entry["key"], version["text"], ended[2]]] if version["at"] <= at else []
        return sorted(rows)

    def last_order(self, version):
        entry = next(r for r in self.log if r["is"] == "entry" and r["key"] == version["key"])
        return max(record["id_order"] for record in (entry, *self.standing("amend", of=entry)))


def step(rng, log):
    """A command, and what the model should note if it is accepted."""
    of = lambda *kinds: rng.choice([r for r in log if r["is"] in kinds] or [None])  # noqa: E731
    at, move = (
        rng.choice(DAYS),
        rng.choice(["fact"] * 4 + ["entry"] * 2 + ["close", "retract", "amend", "void", "void"]),
    )
    if move == "close" and (target := of("fact", "entry")):
        return f"close {target['id']} --at {day(at)}", {"is": "close", "of": target, "at": at}
    if move == "retract" and (target := of("fact")):
        return f"retract {target['id']} --why x", {"is": "retract", "of": target}
    if move == "amend" and (target := of("entry")):
        text = f"text{len(log)}"
        return f"amend {target['key']} {text} --at {day(at)}", {"is": "amend", "of": target, "text": text, "at": at}
    if move == "void" and (target := of("entry", "close", "retract", "amend", "void")):
        how = rng.choice([target["id"], f"--write {target['id'].split('.')[0]}"])
        return f"void {how} --why x", {"is": "void", "of": target}
    if move == "entry":
        key, older = f"decision:d{len(log)}", of("entry") if rng.random() < 0.6 else None
        line = f"record decision first --key {key} --at {day(at)}" + (f" --supersedes {older['key']}" if older else "")
        return line, {"is": "entry", "key": key, "text": "first", "at": at, "supersedes": older}
    fact = {"subject": rng.choice(SUBJECTS), "predicate": rng.choice(["os", "tag"]), "value": rng.choice("pqr")}
    until = rng.choice([None, None, min(at + rng.randrange(4), 12)])
    line = f"record fact {' '.join(fact.values())} --at {day(at)}" + (f" --until {day(until)}" if until else "")
    return line, {"is": "fact", **fact, "at": at, "until": until}


@pytest.mark.parametrize("seed", range(12))
def test_every_as_of_and_known_at_answer_equals_the_models(clock, tmp_path, seed):
    rng, memory, log, moments = random.Random(seed), Project(tmp_path / "p").init(), [], []
    memory("define predicate tag --many --type text")
    memory("define predicate os --type text")
    memory.load(*({"record": "entity", "key": key, "at": "2025"} for key in SUBJECTS))
    for minute in range(45):
        clock.set(f"2026-07-01T10:{minute:02}:00")
        line, record = step(rng, log)
        output = memory.run(f"--json {line}")
        assert output.exit_code in (0, 1), output.err
        if '"created": true' in output.out:
            log.append({**record, "id": output.out.split('"id": "')[1].split('"')[0], "id_order": len(log)})
        moments.append((f"2026-07-01T10:{minute:02}:30", len(log)))
    assert len({record["is"] for record in log}) >= 4

    for known_at, size in [*rng.sample(moments, 5), (None, len(log))]:
        model = Model(log[:size])
        for at in DAYS:
            when = f"--as-of {day(at)}" + (f" --known-at {known_at}" if known_at else "")
            facts = [[s, (model.values(s, "os", at) or [None])[0], model.values(s, "tag", at)] for s in SUBJECTS]
            listed = memory.rows(f"list host --column key --column os --column tag {when}")
            assert [
                [key, os, sorted([tags] if isinstance(tags, str) else tags or [])] for key, os, tags in listed
            ] == facts
            shown = memory.json(f"show host:a {when}")["facts"]
            assert [shown.get("os"), sorted(shown.get("tag", []))] == facts[0][1:]
            entries = memory.json(f"list decision --column key --column text --column status {when}")
            assert (sorted(entries["rows"]), entries["total"]) == (model.entries(at), len(model.entries(at)))
    assert memory.json("verify")["ok"]
