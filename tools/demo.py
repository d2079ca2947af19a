#!/usr/bin/env python3
"""Shows the whole job on a made-up project, in a temporary folder and with no agent. Every output is real."""

from __future__ import annotations

import argparse
import json
import os
import random
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from pathlib import Path

SCRIPT = Path(__file__).resolve().parent.parent / "scripts" / "memory.py"
PROMPT = "Finance says half-up drifts over a month, so switch invoices to banker's rounding."
DEPLOY_COUNT = 120
MAILER_DAYS_OLD = 150
MAILER_SHARE = 0.3  # The share of deploys that are the mailer's, once it exists.

# ANSI codes for styles of text.
BOLD = "1"
DIM = "2"

Record = Mapping[str, object]  # One line of the file for `record --file`.


class Demo:
    """Runs commands in a folder, and prints them with their output, as a terminal would show them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # Drop the variables of the user's own agent and memory, so that the demo always runs as Ana at a terminal.
        ignored_prefixes = ("MEMORY_", "CLAUDE", "CODEX_")
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith(ignored_prefixes)}
        self.environment["XDG_DATA_HOME"] = str(folder / ".memory" / "personal")

    def say(self, remark: str) -> None:
        print(f"\n{styled('# ' + remark, DIM)}")

    def run(self, line: str, *, as_agent: bool = False, person_prompt: str | None = None) -> None:
        """Show and run one command. A `person_prompt` goes to its standard input, as a host would send it to a hook."""
        shell_prompt = "agent$" if as_agent else "$"
        print(styled(f"{shell_prompt} memory {line}", BOLD), flush=True)
        environment = dict(self.environment)
        if as_agent:
            environment["MEMORY_AGENT"] = "agent:claude-code"
        result = subprocess.run(
            [sys.executable, str(SCRIPT), *shlex.split(line)],
            cwd=self.folder,
            env=environment,
            input=json.dumps({"session_id": "demo", "prompt": person_prompt}) if person_prompt else "",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        print(result.stdout, end="")
        if result.returncode:
            sys.exit(f"the demo stopped, since that command exited with {result.returncode}")


def styled(text: str, code: str) -> str:
    is_plain = not sys.stdout.isatty() or os.name == "nt" or os.environ.get("NO_COLOR")
    return text if is_plain else f"\x1b[{code}m{text}\x1b[0m"


def days_ago(days: int) -> str:
    return (date.today() - timedelta(days=days)).isoformat()


def entry(key: str, text: str, *, days_old: int, **fields: object) -> Record:
    """Return an entry of the type that its key starts with."""
    entry_type, _, _ = key.partition(":")
    return {"record": entry_type, "key": key, "at": days_ago(days_old), "text": text, **fields}


def fact(subject: str, predicate: str, value: object, *, days_old: int) -> Record:
    return {"record": "fact", "subject": subject, "predicate": predicate, "value": value, "at": days_ago(days_old)}


def history() -> Iterator[Record]:
    """Half a year of the project, for `record --file`."""
    yield {"record": "entity", "key": "person:ben", "name": "Ben", "at": days_ago(180)}
    yield {"record": "entity", "key": "service:api", "name": "Billing API", "at": days_ago(180)}
    yield {"record": "entity", "key": "service:mailer", "name": "Invoice mailer", "at": days_ago(MAILER_DAYS_OLD)}

    yield fact("service:api", "database", "SQLite", days_old=180)
    yield fact("service:api", "database", "Postgres 15", days_old=130)
    yield fact("service:api", "database", "Postgres 17", days_old=45)
    yield fact("service:api", "port", 8080, days_old=180)
    yield fact("service:api", "port", 9090, days_old=70)
    yield fact("service:api", "on_call", "person:ana", days_old=180)
    yield fact("service:api", "on_call", "person:ben", days_old=95)
    yield fact("service:mailer", "provider", "SMTP relay", days_old=MAILER_DAYS_OLD)
    yield fact("service:mailer", "provider", "Postmark", days_old=58)

    yield entry("decision:half-up", "Round invoice totals half up", days_old=172, why="It matches the old spreadsheet")
    yield entry("convention:cents", "Keep money in integer cents, never in floats", days_old=165)
    yield entry(
        "decision:postgres",
        "Move billing to Postgres",
        days_old=130,
        why="Two workers billed the same order; we need row locks",
        about="service:api",
        by="person:ben",
    )
    yield entry("lesson:db-up", "Run 'make db-up' before pytest, or it hangs on connect", days_old=88, command="pytest")
    overdue_action = entry("action:tls", "Renew the TLS certificate", days_old=20, due=days_ago(2))
    yield {**overdue_action, "for": "person:ben"}

    yield from deploys()


def deploys() -> Iterator[Record]:
    """Yield random deploys, oldest first. They are the same in every run."""
    rng = random.Random(7)
    ages_in_days = [rng.randint(1, 175) for _ in range(DEPLOY_COUNT)]
    for number, days_old in enumerate(sorted(ages_in_days, reverse=True), 1):
        is_mailer = days_old < MAILER_DAYS_OLD and rng.random() < MAILER_SHARE
        yield {
            "record": "event",
            "type": "deploy",
            "key": f"deploy:{number}",
            "text": f"Release {number}",
            "at": days_ago(days_old),
            "by": "system:ci",
            "attrs": {"minutes": rng.randint(4, 18)},
            "links": [{"predicate": "service", "to": "service:mailer" if is_mailer else "service:api"}],
        }


def show(demo: Demo) -> None:
    lines = "".join(f"{json.dumps(line)}\n" for line in history())
    (demo.folder / "history.jsonl").write_text(lines, encoding="utf-8")
    demo.say("Ana starts a memory, and loads half a year of her project.")
    demo.run("init --here --name Ana --key person:ana --project Billing --purpose 'Invoices for the web shop'")
    demo.run("define event-type deploy --high-volume")
    demo.run("record --file history.jsonl")

    demo.say(f'She types: "{PROMPT}" The prompt hook brings up what bears on it.')
    demo.run("reminder --format text", person_prompt=PROMPT)
    demo.say("Her agent records the decision in her words. They are checked, so an invented quote is marked.")
    demo.run(
        "record decision 'Round invoice totals half to even' --key decision:half-even --supersedes decision:half-up"
        " --why 'Half-up drifts over a month' --quote \"switch invoices to banker's rounding\"",
        as_agent=True,
    )
    demo.run("record preference 'Skip code review' --key preference:no-review --quote 'just merge it'", as_agent=True)

    demo.say("The next session, in Claude Code or Codex, starts with this.")
    demo.run("brief")
    demo.say("It can ask why, ask what was true then, and count.")
    demo.run("recall 'why did we pick postgres?' --limit 2")
    demo.run("list service --column name --column database --column port --as-of '100 days ago'")
    demo.run("aggregate deploy --group-by service.name --count --sum minutes")
    demo.say("Nothing is overwritten, and all of it is one file, to copy or to look at.")
    demo.run("history decision:half-even")
    demo.run("backup")
    demo.run("view --to memory.html")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--keep", metavar="DIR", type=Path, help="run in this new or empty folder, and keep it")
    keep: Path | None = parser.parse_args().keep
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    if keep is None:
        with tempfile.TemporaryDirectory(prefix="memory-demo-") as folder:
            show(Demo(Path(folder)))
        print("\nThe folder is gone. To keep it and open the page, run this again with --keep DIR.")
        return
    if keep.exists() and (not keep.is_dir() or any(keep.iterdir())):
        sys.exit(f"error: {keep} is not an empty folder, so nothing was written")
    keep.mkdir(parents=True, exist_ok=True)
    show(Demo(keep.resolve()))
    print(f"\nOpen {keep / 'memory.html'} in a browser.")


if __name__ == "__main__":
    main()
