"""A file that cannot be taken waits and is named, and the rest go in."""

import pytest

from project_memory.model import times
from project_memory.model.durations import DAY
from project_memory.team import file_format
from support.team import FOLDER, exchange
from support.team_killing import Killing


def written_by(clone, line):
    before = set(clone.team_files())
    clone(line)
    (path,) = set(clone.team_files()) - before
    return path


def rewrite(clone, path, change):
    """Change a file's write and give it the right checksum, as a faulty program would."""
    write, _ = file_format.parse(path.name, path.read_bytes())
    change(write)
    path.unlink()
    name, content = file_format.render(write, lambda _: "")
    clone.file(f"{FOLDER}/{name}", content)


def reasons(ana, ben):
    ben("record note Sound --key note:sound")
    ben.push()
    counts = ana.sync()
    assert ana.json("show note:sound")["text"] == "Sound"
    assert ana.json("verify")["ok"]
    assert ana.json("brief")["state"] == "ready"
    return [file["reason"] for file in counts["waiting_files"]]


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda text: text.replace(b"Honest", b"Edited"), "edited or damaged"),
        (lambda text: text[:200], "edited or damaged"),
        (lambda text: text.replace(b"version 1", b"version 2"), "newer release"),
        (lambda text: b"\xff" + text, "not UTF-8"),
        (lambda text: b"", "not a team file"),
    ],
)
def test_a_damaged_file_waits(ana, ben, damage, reason):
    path = written_by(ben, "record note Honest")
    path.write_bytes(damage(path.read_bytes()))
    (found,) = reasons(ana, ben)
    assert reason in found


@pytest.mark.parametrize(
    ("line", "fields", "reason"),
    [
        ("record note A", {"text": "x" * 300_000}, "over the limit"),
        ("record note A", {"text": 5}, "not a sound write"),
        ("record note A", {"key": "a\nb"}, "control character"),
        ("record note A", {"is_entity": True}, "not a sound write"),
        ("record note A", {"actor": "0000000000000000.1"}, "has not arrived"),
        ("record fact service:api port 80", {"spelling": '1, "x": 2'}, "not"),
        ("record fact service:api port 80", {"value": 10**30}, "not a sound write"),
        ("record fact service:api port 80", {"predicate": "_spec", "kind": "text", "value": "{}"}, "not sound"),
        ("close decision:rounding", {"act": "drop"}, "not a sound write"),
    ],
)
def test_an_unsound_write_waits(ana, ben, line, fields, reason):
    rewrite(ben, written_by(ben, line), lambda write: write.lines[1].update(fields))
    (found,) = reasons(ana, ben)
    assert reason in found


@pytest.mark.parametrize("value", ["80", "person:ana"])
def test_a_second_file_that_gives_a_record_another_reason_waits(ana, ben, value):
    path = written_by(ben, f"record fact service:api contact {value} --why Agreed")
    exchange(ben, ana)
    rewrite(ben, path, lambda write: write.lines[1].update(why="Made up"))
    (found,) = reasons(ana, ben)
    assert "differs" in found


def test_a_secret_in_a_file_is_masked_on_the_way_in(ana, ben):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "a1B2c3"
    rewrite(ben, written_by(ben, "record note A"), lambda write: write.lines[1].update(text=f"Use {token}"))
    assert reasons(ana, ben) == []
    assert not ana.files_holding(token)


def test_a_file_cannot_erase_a_private_record(ana, ben):
    private = ana.json("record note zqmine --private")["id"]
    path = written_by(ben, "void decision:rounding --why Wrong")
    rewrite(ben, path, lambda write: write.lines[1].update(act="erase", target=private, through=private))
    assert len(reasons(ana, ben)) == 1
    assert ana.files_holding("zqmine")


def test_a_file_waits_for_what_it_needs(ana, ben):
    needed = written_by(ben, "record entity service:web Web")
    ben("record fact service:web port 80")
    content = needed.read_bytes()
    needed.unlink()
    assert ["has not arrived" in reason for reason in reasons(ana, ben)] == [True]
    needed.write_bytes(content)
    exchange(ben, ana)
    assert ana.json("show service:web")["facts"] == {"port": 80}


def test_a_write_dated_a_year_ahead_is_held_back(ana, ben, monkeypatch):
    with monkeypatch.context() as patch:
        ahead = times.now() + 365 * DAY
        patch.setattr(times, "now", lambda: ahead)
        ben("record note 'From next year'")
    (found,) = reasons(ana, ben)
    assert "ahead of this machine's clock" in found
    assert ana.sql("SELECT max(recorded_at) FROM writes")[0][0] <= times.now()


def test_a_killed_sync_loses_nothing(tmp_path):
    killing = Killing(tmp_path)
    states = [killing.kill_once() for _ in range(5)]
    assert any(states)
