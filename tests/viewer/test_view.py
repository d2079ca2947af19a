"""The command: where the page goes, and what it must never hold or overwrite."""

import os
import sqlite3
import stat
import time
import zipfile
from contextlib import closing

import pytest

from project_memory.viewer import cards
from support.docs import run_examples
from support.project import ROOT, posix_only


@posix_only
def test_the_page_is_private_and_goes_to_the_browser(memory, tmp_path):
    browser, opened = tmp_path / "browser", tmp_path / "opened"
    browser.write_text(f'#!/bin/sh\necho "$1" > "{opened}.new" && mv "{opened}.new" "{opened}"\n')
    browser.chmod(0o755)
    assert not memory.json("view --to other.html", env={"BROWSER": str(browser)})["opened"]
    assert memory.spawn("view", env={"BROWSER": str(browser)}).out.startswith("opening ")
    page = memory.root / ".memory" / "view.html"
    assert stat.S_IMODE(page.stat().st_mode) == 0o600
    for _ in range(600):
        time.sleep(0 if opened.exists() else 0.1)
    assert opened.read_text().strip() == page.as_uri()


def test_to_replaces_only_an_earlier_page(memory):
    memory("view --to page.html")
    memory("record note 'A later note'")
    memory("view --to page.html")
    assert b"A later note" in (memory.root / "page.html").read_bytes()
    mine = memory.file("index.html", "<h1>Mine</h1>")
    for taken in (mine, memory.path, memory.root):
        assert "is not a page" in memory.refused("view --to", taken)
    assert mine.read_text() == "<h1>Mine</h1>"


@pytest.mark.parametrize(
    ("flags", "problem"), [("--to missing/page.html", "no folder"), ("--to page.html --as-of spring", "cannot read")]
)
def test_bad_input_writes_nothing(memory, flags, problem):
    assert problem in memory.refused(f"view {flags}")
    assert sorted(os.listdir(memory.root)) == [".git", ".memory"]


def test_mistakes_and_erased_text_are_not_in_the_page(memory):
    memory("record note 'voided-word' --key note:a")
    memory("void note:a --why wrong")
    memory("record note 'erased-word' --key note:b")
    memory("record note 'kept-word' --supersedes note:b")
    memory("erase note:b --yes --why private")
    memory("view --to page.html")
    page = (memory.root / "page.html").read_text(encoding="utf-8")
    assert [word in page for word in ("kept-word", "voided-word", "erased-word")] == [True, False, False]


def test_erase_deletes_the_page(memory):
    memory("record note 'erased-word' --key note:b")
    memory("view --to .memory/view.html")
    memory("erase note:b --yes --why private")
    assert not memory.files_holding("erased-word")


def test_writers_are_not_kept_waiting_and_do_not_change_the_read(memory, monkeypatch):
    memory("record decision 'The first'")
    read = cards.Cards.event

    def interrupted(self, node):
        with closing(sqlite3.connect(memory.path, timeout=0, isolation_level=None)) as db:
            db.execute("BEGIN EXCLUSIVE")
        memory("record note 'Written meanwhile'")
        return read(self, node)

    monkeypatch.setattr(cards.Cards, "event", interrupted)
    memory("view --to page.html")
    assert memory.keys("meanwhile") and b"Written meanwhile" not in (memory.root / "page.html").read_bytes()


def test_what_is_erased_during_the_read_is_left_out(memory, monkeypatch):
    memory("record note 'erased-word' --key note:b")
    read = cards.Cards.event

    def interrupted(self, node):
        memory("erase note:b --yes --why private")
        return read(self, node)

    monkeypatch.setattr(cards.Cards, "event", interrupted)
    memory("view --to page.html")
    assert b"erased-word" not in (memory.root / "page.html").read_bytes()


def test_it_works_from_a_zip(memory, tmp_path):
    with zipfile.ZipFile(tmp_path / "memory.pyz", "w") as archive:
        archive.write(ROOT / "scripts" / "memory.py", "__main__.py")
        for folder, prefix in ((ROOT / "scripts", ""), (ROOT / "migrations", "project_memory/migrations/")):
            for path in folder.rglob("*.*"):
                if "__pycache__" not in path.parts:
                    archive.write(path, prefix + path.relative_to(folder).as_posix())
    assert memory.spawn("view --to page.html", script=tmp_path / "memory.pyz").err == ""
    assert b"function factChart" in (memory.root / "page.html").read_bytes()


@posix_only
def test_the_manual_runs(memory):
    assert run_examples((ROOT / "docs" / "viewer.md").read_text(encoding="utf-8"), memory)
