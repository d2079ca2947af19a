import re
from pathlib import Path

import pytest

from project_memory.imports.notes.importing import find_notes
from support.docs import run_examples
from support.project import AGENT, ROOT, posix_only

INSTRUCTIONS = """\
# CLAUDE.md

This file provides guidance to Claude Code (claude.ai/code) when working with code in this repository.

@docs/more.md

## Money

- Keep amounts in integer cents,
  never in floats
  - even in the café's tests
- The ledger lives in `ledger/`

Never:

* edit a shipped migration

## Release

Steps:

1. Tag the commit
2. Push the tag

Build it with:

```sh
# not a heading
make dist  <!-- kept -->
```

<!-- a remark for maintainers -->
<!-- project-memory: begin -->
Always read the brief.
<!-- project-memory: end -->
"""
TAKEN = [
    ["convention", "Money: Keep amounts in integer cents, never in floats\n- even in the café's tests"],
    ["note", "Money: The ledger lives in `ledger/`"],
    ["convention", "Money: Never: edit a shipped migration"],
    ["note", "Release: Steps:\n1. Tag the commit\n2. Push the tag"],
    ["note", "Release: Build it with:\n```sh\n# not a heading\nmake dist  <!-- kept -->\n```"],
]
FEEDBACK = """\
---
name: real-database
description: "Integration tests: no mocks"
metadata:
  type: feedback
---

Test against a real database.

**Why:** a mocked test hid a broken migration
"""


def take(project, name, content=None, flags="", **options):
    if content is not None:
        project.file(name, content)
    return project.json(f"import --as notes {flags}", name, **options)


def in_force(project):
    entries = project.sql("SELECT key, type, text FROM v_events ORDER BY row")
    return [[type, text] for key, type, text in entries if project.json("show", key)["status"] == "current"]


def only_key(project):
    return project.sql("SELECT key FROM v_events")[0][0]


def adr(title, status="Accepted", day="2024-03-01", decision="We will."):
    return f"# {title}\n\nDate: {day}\n\n## Status\n\n{status}\n\n## Context\n\nReasons.\n\n## Decision\n\n{decision}\n"


def auto_memory(project, home):
    folder = home / ".claude" / "projects" / re.sub("[^A-Za-z0-9]", "-", str(project.root)) / "memory"
    folder.mkdir(parents=True)
    (folder / "MEMORY.md").write_text("# Memory\n\n- [Real database](real.md) — no mocks\n", encoding="utf-8")
    (folder / "real.md").write_text(FEEDBACK, encoding="utf-8")
    return folder


@pytest.mark.parametrize(
    "saved",
    [
        INSTRUCTIONS.encode(),
        INSTRUCTIONS.replace("\n", "\r\n").encode("utf-8-sig"),
        INSTRUCTIONS.replace("\n", "\r").encode("cp1252"),
        INSTRUCTIONS.replace("\n", "  \n").encode("utf-16"),
        INSTRUCTIONS.replace("## Money", "Money\n-----").replace("\n  ", "\n\t").encode(),
    ],
    ids=["plain", "windows", "old mac", "utf-16", "underlines and tabs"],
)
def test_an_instruction_file_becomes_entries_however_it_was_saved(memory, saved):
    take(memory, "CLAUDE.md", saved)
    assert in_force(memory) == TAKEN
    assert set(memory.sql("SELECT source, evidence FROM v_events")) == {("CLAUDE.md", "imported")}


def test_a_dry_run_lists_the_notes_and_stores_nothing(memory):
    before = memory.dump()
    items = take(memory, "CLAUDE.md", INSTRUCTIONS, "--dry-run")["items"]
    assert memory.dump() == before and items[1].startswith("CLAUDE.md:12: note:money-the-ledger-lives-in-")
    assert take(memory, "CLAUDE.md")["items"] == items


@pytest.mark.parametrize(
    "since",
    [
        "show {}",
        "amend {} 'Indent with tabs'",
        "record convention 'Use spaces' --supersedes {}",
        "close {}",
        "void {} --why unwanted",
    ],
)
def test_importing_again_adds_nothing_whatever_became_of_the_entry(memory, since):
    take(memory, "CLAUDE.md", "- Use tabs\n")
    memory(since.format(only_key(memory)))
    again = take(memory, "CLAUDE.md")
    assert (again["added"], again["repeated"]) == (0, 1)


def test_erasing_a_note_leaves_nothing_of_it_in_its_key(memory):
    take(memory, "CLAUDE.md", "## Pay\n- Ben earns ninety\n")
    key = only_key(memory)
    memory(f"erase {key} --yes --why private")
    assert not memory.files_holding("ninety") and not memory.files_holding(key[-8:])


def test_an_undone_import_can_be_made_again(memory):
    memory("void --why trial --write", take(memory, "CLAUDE.md", INSTRUCTIONS)["write"])
    take(memory, "CLAUDE.md")
    assert in_force(memory) == TAKEN


def test_a_note_is_known_again_when_moved_rewrapped_or_copied(memory):
    take(memory, "CLAUDE.md", "## Style\n- Lines are short\n- Use tabs for indenting\n")
    assert take(memory, "AGENTS.md", "# Other\n* Use tabs\n  for indenting\n* Lines are short")["added"] == 0


def test_the_same_words_under_two_headings_are_two_notes(memory):
    assert take(memory, "CLAUDE.md", "## Go\n- Use tabs\n## Make\n- Use tabs\n")["added"] == 2


def test_numbered_rules_stand_alone_and_renumbering_changes_nothing(memory):
    take(memory, "CLAUDE.md", "## Rules\n1. Tabs\n2. Short lines\n")
    assert in_force(memory) == [["convention", "Rules: Tabs"], ["convention", "Rules: Short lines"]]
    assert take(memory, "CLAUDE.md", "## Rules\n1. Short lines\n2. Tabs\n")["added"] == 0


def test_an_edit_supersedes_and_so_does_going_back(memory):
    for port in (8080, 9090, 8080, 9090):
        assert take(memory, "CLAUDE.md", f"- The API listens on {port}\n")["added"] == 1
        assert take(memory, "CLAUDE.md")["added"] == 0
        assert in_force(memory) == [["note", f"The API listens on {port}"]]


def test_a_removed_note_stays_and_is_mentioned(memory):
    take(memory, "CLAUDE.md", "- Use tabs\n")
    assert "stays in force" in take(memory, "CLAUDE.md", "- Deploys happen on Tuesdays\n")["items"][-1]
    assert len(in_force(memory)) == 2


def test_an_agent_needs_the_persons_words(memory):
    memory.file("CLAUDE.md", INSTRUCTIONS)
    assert "--quote" in memory.refused("import CLAUDE.md --as notes", env=AGENT)
    memory.prompt("please bring in my CLAUDE.md")
    take(memory, "CLAUDE.md", flags="--quote 'bring in my CLAUDE.md'", env=AGENT)
    assert set(memory.sql("SELECT actor, evidence FROM v_events")) == {("person:ana", "imported")}


def test_a_secret_reaches_neither_the_memory_nor_the_report(memory):
    token = "ghp_" + "a1B2c3D4e5" * 4
    report = take(memory, "CLAUDE.md", f"- {token[:40]} is the token\n")
    assert token[4:20].lower() not in str(report).lower() and not memory.files_holding(token[4:20])
    assert take(memory, "CLAUDE.md")["added"] == 0


def test_a_project_gives_its_instruction_files_with_their_scope_and_no_other_markdown(memory):
    for name in ("README.md", "node_modules/x/CLAUDE.md", ".claude/skills/s/SKILL.md", "docs/adr/template.md"):
        memory.file(name, "- Never take this\n")
    memory.file("web/AGENTS.md", "- Use hooks\n")
    memory.file(".claude/rules/sql.md", '---\npaths:\n  - "db/**/*.{sql,py}"\n---\n- Use bound values\n')
    take(memory, ".")
    assert sorted(memory.rows("list convention --column text --column path")) == [
        ["Use bound values", "db/**/*.{sql,py}"],
        ["Use hooks", "web/**"],
    ]


@pytest.mark.parametrize(
    ("before", "after", "path"),
    [("paths: src/**", "paths: lib/**", "lib/**"), ("paths: src/**", "", None), ("", "paths: lib/**", "lib/**")],
)
def test_a_rule_follows_a_change_of_its_files_paths(memory, before, after, path):
    for front_matter in (before, after, after):
        take(memory, memory.file(".claude/rules/sql.md", f"---\nname: sql\n{front_matter}\n---\n- Use bound values\n"))
    assert memory.rows("list convention --column path --where '_status = current'") == [[path]]
    assert len(memory.rows("list convention")) == 2


def test_auto_memory_gives_one_entry_a_file_and_follows_a_rewrite(memory, home):
    folder = auto_memory(memory, home)
    assert take(memory, folder)["added"] == 1
    shown = memory.json("show", only_key(memory))
    assert (shown["type"], shown["why"]) == ("preference", "a mocked test hid a broken migration")
    assert shown["source"].startswith("~/.claude/") and memory.keys("integration") == [shown["key"]]
    take(memory, folder / "real.md", FEEDBACK.replace("Test against a real database.", "Start Postgres in CI."))
    assert in_force(memory) == [["preference", "Start Postgres in CI."]]


def test_find_notes_names_only_what_holds_notes(memory, home):
    memory.file("AGENTS.md", "<!-- project-memory: begin -->\nRead the brief.\n<!-- project-memory: end -->\n")
    memory.file("doc/decisions/README.md", "# Decisions\n\nWe keep them here.\n")
    memory.file("CLAUDE.local.md", b"\x1f\x8b\x08")
    assert find_notes(str(memory.root)) == []
    memory.file("CLAUDE.md", INSTRUCTIONS)
    memory.file("doc/decisions/0001-a.md", adr("A"))
    folder = auto_memory(memory, home)
    assert list(map(Path, find_notes(str(memory.root)))) == [Path("doc/decisions"), folder]


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("Superseded by [2. Postgres](0002-postgres.md)", "Accepted"),
        ("Accepted", "Accepted\n\nSupersedes [1. SQLite](0001-sqlite.md)"),
        ("~~Accepted~~ Superceded by ADR-0002", "Accepted, supersedes ADR 1"),
    ],
)
def test_decision_records_keep_their_dates_and_succession(memory, older, newer):
    memory.file("adr/0001-sqlite.md", adr("1. Use SQLite", older, "2023-01-10"))
    memory.file("adr/0002-postgres.md", adr("ADR-002: Use Postgres", newer))
    take(memory, "adr")
    assert in_force(memory) == [["decision", "Use Postgres. We will."]]
    before = memory.json("show decision:adr-0001-sqlite --as-of 2024-02-29")
    assert (before["status"], before["at"], before["why"]) == ("current", "2023-01-10T00:00:00Z", "Reasons.")
    assert memory.json("show decision:adr-0001-sqlite")["ended"]["by"] == "decision:adr-0002-postgres"
    assert take(memory, "adr")["added"] == 0


@pytest.mark.parametrize(
    "head",
    [
        '---\nstatus: "rejected"\ndate: 2024-03-01\n---\n# Use Kafka\n',
        "# Use Kafka\n\n* Status: rejected\n* Deciders: Ana\n* Date: 1 March 2024\n",
        "# Use Kafka\n\n**Status:** Rejected\n**Date:** 01.03.2024\n",
        "# Use Kafka\n\n| Field | Value |\n|---|---|\n| Status | REJECTED |\n| Date | 2024/03/01 |\n",
        "# Use Kafka\n\n## Status\n\nRejected on 2024-03-01\n",
    ],
)
def test_status_and_date_are_read_from_each_layout(memory, head):
    take(memory, "adr/0007-kafka.md", f"{head}\n## Decision Outcome\n\nToo heavy.\n")
    assert memory.rows("list note --column text --column at:day") == [["Rejected: Use Kafka. Too heavy.", "2024-03-01"]]


def test_a_decision_record_is_followed_through_its_life(memory):
    for content, expected in (
        (adr("Queue", "Proposed"), [["question", "Proposed: Queue. We will."]]),
        (adr("Queue", "Accepted", "2024-04-01"), [["decision", "Queue. We will."]]),
        (adr("Queue", "Accepted", "2024-04-01", "We shall."), [["decision", "Queue. We shall."]]),
        (adr("Queue", "Deprecated", "2025-01-01", "We shall."), []),
    ):
        take(memory, "adr/0001-queue.md", content)
        assert in_force(memory) == expected and take(memory, "adr")["added"] == 0
    assert memory.json("show question:adr-0001-queue")["status"] == "resolved"
    assert memory.json("show decision:adr-0001-queue")["ended"]["at"] == "2025-01-01T00:00:00Z"


def test_an_amended_or_moved_decision_record_adds_nothing(memory):
    take(memory, "adr/0001-queue.md", adr("Queue"))
    memory("amend decision:adr-0001-queue 'In my own words'")
    (memory.root / "adr").rename(memory.root / "decisions")
    assert take(memory, "decisions")["added"] == 0
    assert take(memory, "web/adr/0001-queue.md", adr("Another queue"))["added"] == 1
    assert take(memory, ".")["added"] == 0


def test_a_successor_dated_before_its_predecessor_still_ends_it(memory):
    memory.file("adr/0001-a.md", adr("A", "Superseded by ADR-2", "2024-06-01"))
    take(memory, "adr/0002-b.md", adr("B"))
    take(memory, "adr")
    assert in_force(memory) == [["decision", "B. We will."]]


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("adr/0002-b.md", b"%PDF-1.7", "not text"),
        ("adr/0002-b.md", "word " * 300_000, "larger than the limit"),
        ("adr/0002-b.md", adr("B", decision="word " * 60_000), "adr/0002-b.md: a text of"),
    ],
    ids=["binary", "huge file", "huge text"],
)
def test_one_bad_file_stores_nothing(memory, name, content, problem):
    memory.file("adr/0001-a.md", adr("A"))
    memory.file(name, content)
    assert problem in memory.refused("import adr --as notes")


@pytest.mark.parametrize(("name", "problem"), [("empty.md", "found no notes"), ("table.csv", "not Markdown")])
def test_what_holds_no_notes_is_refused(memory, name, problem):
    assert problem in memory.refused("import --as notes", memory.file(name, ""))


@posix_only
def test_the_manual_runs(memory):
    assert run_examples((ROOT / "docs" / "notes.md").read_text(encoding="utf-8"), memory)
