import json

import pytest

from project_memory.model.records import RECORD_CLASSES, WRITE_FIELDS
from project_memory.sync import fields
from support.project import AGENT, Project
from support.samples import fill


@pytest.fixture
def other(tmp_path):
    return Project(tmp_path / "other")


def test_export_import_export_is_byte_identical(memory, other):
    first = fill(memory).spawn("export").out
    assert {json.loads(line).get("record") for line in first.splitlines()} >= {c.NOUN for c in RECORD_CLASSES}
    other("import -", stdin=first)
    assert other.spawn("export").out == first
    assert other.json("verify")["ok"]
    for question in (
        "show MAG",
        "history order:1",
        "run big",
        "catalog",
        "show note:door",
        "list unused",
        "recall wholesaler",
    ):
        assert other(question) == memory(question)
    assert not other.json("import -", stdin=first)["created"]


def test_a_dry_run_of_an_import_says_that_it_is_one(memory, other):
    other("import -", stdin=memory.spawn("export").out)
    memory("record note 'Written later'")
    before = other.dump()
    answer = other.json("import - --dry-run", stdin=memory.spawn("export").out)
    assert (answer["added"], answer["dry_run"]) == (1, True)
    assert other.dump() == before


def test_every_column_of_every_record_table_is_exported(memory):
    exported = {cls.TABLE: {"id", *fields.record_fields(cls)} for cls in RECORD_CLASSES}
    exported["attributes"] = {"owner", *fields.ATTRIBUTE_FIELDS}
    exported["writes"] = {"id", "last", "uid", "recorded_at", "dated_at", *WRITE_FIELDS}
    exported["terms"] = {"id", "name"}
    guarded = memory.sql("SELECT DISTINCT tbl_name FROM sqlite_master WHERE type = 'trigger'")
    assert exported == {table: {row[1] for row in memory.sql(f"PRAGMA table_info({table})")} for (table,) in guarded}


def test_a_memory_travels_to_another_machine_and_back(memory, other):
    other("import -", stdin=memory.spawn("export").out)
    other("record note 'Written on the train'")
    assert memory.json("import -", stdin=other.spawn("export").out)["added"] == 1
    assert memory.spawn("export").out == other.spawn("export").out
    assert memory.keys("train") == ["note:written-on-the-train"]


def test_copies_that_both_moved_on_are_merged(memory, other):
    other("import -", stdin=memory.spawn("export").out)
    memory("record note Here")
    other("record note There")
    other("record note Again")
    assert memory.json("import -", stdin=other.spawn("export").out)["added"] == 2
    assert sorted(memory.rows("list note --column text")) == [["Again"], ["Here"], ["There"]]


def test_an_export_of_another_memory_is_refused(memory, other):
    other.init()
    assert "two different memories" in memory.refused("import -", stdin=other.spawn("export").out)


@pytest.mark.parametrize(
    ("damage", "line"),
    [
        (lambda lines: lines[:-1], 7),
        (lambda lines: [*lines[:5], lines[5][:30]], 6),
        (lambda lines: lines[:3] + lines[4:], 4),
        (lambda lines: [line.replace('"evidence": "direct"', '"evidence": "x"') for line in lines], 3),
        (lambda lines: lines + lines[-1:], 9),
    ],
)
def test_a_damaged_export_stores_nothing_and_names_the_line(memory, other, damage, line):
    broken = "\n".join(damage(memory.spawn("export").out.splitlines()))
    assert f"line {line} of" in other.refused("import -", stdin=broken)


def test_an_export_never_overwrites_and_an_agent_cannot_import_one_alone(memory, other):
    path = memory.json("export --to all.jsonl")["path"]
    assert "never overwritten" in memory.refused("export --to all.jsonl")
    assert "only a person" in other.refused("import", path, env=AGENT)
