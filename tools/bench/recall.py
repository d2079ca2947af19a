#!/usr/bin/env python3
"""Measures recall on conversations and on bug reports, beside plain porter + bm25, and the prompt hook's offers.

    python tools/bench/recall.py [--locomo FILE.json] [--bugs FILE.csv]

FILE.csv has its duplicates beside it, in FILE-combined.csv. The score is the mean share of a question's relevant
records among the first five and the first ten.
"""

from __future__ import annotations

import argparse
import csv
import json
import re
import sqlite3
import sys
import tempfile
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from bench.harness import ScratchMemory, isolate
from project_memory.brief.reminder import Reminder
from project_memory.recall.english import STOP_WORDS
from project_memory.store.location import Location
from project_memory.store.memory import Memory

Record = dict[str, Any]
_DEPTHS = (5, 10)  # How many of the first results are scored.
_MOST_RESULTS = max(_DEPTHS)
_ADVERSARIAL_CATEGORY = 5  # LoCoMo's questions in this category have no answer in the conversation.


class Question(NamedTuple):
    text: str
    relevant_keys: set[str]
    own_key: str | None = None  # The record that the question was taken from, which is left out of the results.


class Task(NamedTuple):
    """The records of one memory, and the questions to ask it."""

    records: list[Record]
    questions: list[Question]


class Baseline:
    """Plain full-text search, with SQLite's Porter stemmer and its bm25 ranking."""

    def __init__(self, records: list[Record]) -> None:
        self.db = sqlite3.connect(":memory:")
        self.db.execute("CREATE VIRTUAL TABLE texts USING fts5(key UNINDEXED, text, tokenize='porter unicode61')")
        rows = [(record["key"], record["text"]) for record in records if "text" in record]
        self.db.executemany("INSERT INTO texts VALUES (?, ?)", rows)

    def search(self, query: str, limit: int) -> list[str]:
        words = re.findall(r"[^\W_]+", query.lower())  # Runs of letters and digits.
        quoted_words = [f'"{word}"' for word in words if word not in STOP_WORDS]
        if not quoted_words:
            return []
        sql = "SELECT key FROM texts WHERE texts MATCH ? ORDER BY rank LIMIT ?"
        return [key for (key,) in self.db.execute(sql, (" OR ".join(quoted_words), limit))]


def conversations(path: Path) -> Iterator[Task]:
    """Yield a task for each conversation in LoCoMo's file: to find the turns that answer each question."""
    for sample in json.loads(path.read_text(encoding="utf-8")):
        records = _conversation_records(sample["conversation"])
        keys = {record["key"] for record in records}
        questions = []
        for item in sample["qa"]:
            if item["category"] == _ADVERSARIAL_CATEGORY:
                continue
            turn_ids = " ".join(item["evidence"]).replace(";", " ").split()  # One string may hold several ids.
            relevant_keys = {f"message:{id}" for id in turn_ids} & keys
            if relevant_keys:
                questions.append(Question(item["question"], relevant_keys))
        yield Task(records, questions)


def _conversation_records(conversation: dict[str, Any]) -> list[Record]:
    """Return an entity for each speaker, and a message for each turn."""
    names = (conversation["speaker_a"], conversation["speaker_b"])
    records = [{"record": "entity", "key": f"person:{name}", "name": name} for name in names]
    sessions = [field for field in conversation if re.fullmatch(r"session_\d+", field)]
    for session in sessions:
        at = datetime.strptime(conversation[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").isoformat()
        for turn in conversation[session]:
            image_caption = turn.get("blip_caption", "")
            message = {
                "record": "event",
                "type": "message",
                "key": f"message:{turn['dia_id']}",
                "session": session,
                "at": at,
                "text": f"{turn['text']} {image_caption}",
                "by": f"person:{turn['speaker']}",
            }
            records.append(message)
    return records


def bug_reports(path: Path) -> Iterator[Task]:
    """Yield one task: given the summary of a bug report, to find its duplicates among all the reports."""
    with open(path, encoding="utf-8", newline="") as file:
        reports = {row["Issue id"]: row for row in csv.DictReader(file)}
    duplicates: dict[str, set[str]] = {}  # The keys of each report's duplicates, by the report's id.
    with open(path.with_name(f"{path.stem}-combined.csv"), encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            id = row["Issue id"]
            for other_id in re.findall(r"\d+", row["Duplicate id"]):
                if id not in reports or other_id not in reports:
                    continue
                if reports[id]["Summary"] != reports[other_id]["Summary"]:  # An identical summary would be too easy.
                    duplicates.setdefault(id, set()).add(f"note:{other_id}")
                    duplicates.setdefault(other_id, set()).add(f"note:{id}")
    records = [
        {"record": "note", "key": f"note:{id}", "text": f"{report['Summary']}\n{report['Description']}"}
        for id, report in reports.items()
    ]
    questions = [Question(reports[id]["Summary"], keys, own_key=f"note:{id}") for id, keys in duplicates.items()]
    yield Task(records, questions)


def measure(name: str, tasks: Iterator[Task], folder: Path) -> None:
    """Ask each question of `recall` and of the baseline, and print the mean share of relevant records found."""
    shares_by_label: dict[str, list[float]] = {}  # A label is a method and a depth, such as "recall R@5".
    question_count = 0
    for number, task in enumerate(tasks):
        memory = ScratchMemory(folder / f"{name}-{number}")
        memory.load(task.records)
        baseline = Baseline(task.records)
        question_count += len(task.questions)
        for question in task.questions:
            limit = _MOST_RESULTS + 1 if question.own_key else _MOST_RESULTS
            hits = memory.run("recall", "--limit", str(limit), "--", question.text)["results"]
            keys_by_method = {"recall": [hit["key"] for hit in hits], "baseline": baseline.search(question.text, limit)}
            for method, keys in keys_by_method.items():
                for depth in _DEPTHS:
                    shares_by_label.setdefault(f"{method} R@{depth}", []).append(_share_found(question, keys, depth))
    scores = [f"{label} {100 * sum(shares) / len(shares):.1f}" for label, shares in shares_by_label.items()]
    print(f"{name} ({question_count} questions): {', '.join(scores)}")


def _share_found(question: Question, ranked_keys: list[str], depth: int) -> float:
    """Return the share of the question's relevant records that are among the first `depth` results."""
    other_keys = [key for key in ranked_keys if key != question.own_key]
    found_keys = question.relevant_keys.intersection(other_keys[:depth])
    return len(found_keys) / len(question.relevant_keys)


def offer_rates(path: Path, folder: Path, *, cues: bool = True, beside: Sequence[Record] = ()) -> tuple[float, float]:
    """Run the prompt hook's reminder on a labelled set of entries and prompts, and return two shares.

    The first is of the prompts that have a right entry: how many are offered one. The second is of the other prompts:
    how many are offered anything. With `cues`, entries get their cues as keywords. `beside` are unrelated records to
    load as well.
    """
    labelled = json.loads(path.read_text(encoding="utf-8"))
    for entry in labelled["entries"]:
        entry_cues = entry.pop("cues", "")
        if cues and entry_cues:
            entry["keywords"] = f"{entry['keywords']}, {entry_cues}" if "keywords" in entry else entry_cues
    scratch = ScratchMemory(Path(tempfile.mkdtemp(dir=folder)))
    scratch.load([*labelled["entries"], *beside])
    got_a_right_offer = []
    got_a_false_offer = []
    with Memory(Location(str(scratch.path), reason="a benchmark")) as memory:
        for case in labelled["prompts"]:
            already_shown: set[str] = set()
            text = Reminder(memory, memory.snapshot(), case["prompt"], already_shown).text
            # Each offer is a line that starts with "- KEY".
            offered_keys = {line.split()[1] for line in text.splitlines() if line.startswith("- ")}
            right_keys = case["right"]
            if right_keys:
                got_a_right_offer.append(any(key in offered_keys for key in right_keys))
            else:
                got_a_false_offer.append(bool(offered_keys))
    return fmean(got_a_right_offer), fmean(got_a_false_offer)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--locomo", type=Path)
    parser.add_argument("--bugs", type=Path)
    parser.add_argument(
        "--prompts", type=Path, nargs="*", default=sorted(Path(__file__).parent.glob("sets/reminder-*"))
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        isolate(folder)
        if options.locomo:
            measure("conversations", conversations(options.locomo), folder)
        if options.bugs:
            measure("bug reports", bug_reports(options.bugs), folder)
        for path in options.prompts:
            rates = {"no cues": offer_rates(path, folder, cues=False), "cues": offer_rates(path, folder)}
            if options.bugs:
                reports = next(bug_reports(options.bugs)).records
                rates["cues, beside the bug reports"] = offer_rates(path, folder, beside=reports)
            for variant, (right_rate, false_rate) in rates.items():
                print(f"{path.stem}, {variant}: {right_rate:.0%} right offers, {false_rate:.0%} false offers")


if __name__ == "__main__":
    main()
