"""A seeded memory in the shape that a coding team leaves, in a Git repository with the code that it cites.

    python3 tools/bench/team.py NEW_FOLDER ENTRIES

Every entry is a write of its own. Five people record two years of work.
"""

from __future__ import annotations

import argparse
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from bench.harness import ScratchMemory, isolate
from project_memory.model.drafts import parse_draft
from project_memory.model.text import words
from project_memory.store.location import locate
from project_memory.store.memory import Memory
from project_memory.writing.caller import Caller
from project_memory.writing.writer import Writer

Fields = dict[str, object]

PEOPLE = ("person:owner", "person:ana", "person:ben", "person:chen", "person:dara")
GUARDED_COMMANDS = (
    "npm install", "yarn", "git push --force", "git commit --no-verify", "git reset --hard", "pip install",
    "terraform apply", "kubectl delete", "make deploy", "rm -rf",
)  # fmt: skip
PROXY_LESSON = "lesson:push-proxy"  # A lesson for `git push`, whose cited code `build` changes at the end.

_PERCENT_BY_KIND = {
    "decision": 30, "note": 20, "handoff": 15, "lesson": 12, "convention": 8, "action": 5, "question": 4,
    "milestone": 4, "preference": 2,
}  # fmt: skip
_CHANCE_OF_SUPERSEDING = 0.25  # For a decision or convention.
_CHANCE_OF_RESOLVING = 0.9  # A new action or question resolves the oldest open one.
_CHANCE_OF_CITING = 0.4  # For a decision, note or lesson.
_CHANCE_OF_EXPLICIT_KEY = 0.7
_CHANCE_OF_PATH = 0.6  # For a convention.
_REWRITE_EVERY_NTH_FILE = 10
_FUNCTIONS_IN_A_FILE = 20
_LINES_IN_A_FUNCTION = 6  # With the blank line after it.
_SPAN = timedelta(days=730)

_AREAS = words(
    """billing checkout search catalog login shipping refunds reports mailer inventory pricing coupons reviews ledger
    payouts exports webhooks accounts gateway scheduler"""
)
_PARTS = words(
    """cache queue worker schema client parser router index session token template migration validator importer
    dashboard"""
)
_TOPICS = words(
    """timeout retry pagination rounding encoding locking logging batching paging throttling currency timezone
    checksum quota fallback ordering expiry backoff tracing sampling compression signing caching sharding rollback
    replica cursor snapshot locale permission audit latency threshold heartbeat manifest fixture sandbox cookie
    certificate redirect upload thumbnail invoice discount address postcode holiday warehouse carrier voucher"""
)
_TOOLS = words("pytest mypy ruff alembic docker cargo gradle eslint vite psql kafka helm")
_STEERING_PROMPTS = ("Yes, go ahead", "Run the tests again", "Commit that", "Explain the diff to me", "Make it shorter")
# The text of each kind of entry. {0}, {1} and {2} are topics.
_SENTENCES = {
    "decision": "Use {0} for the {1} of the {area} {part}, and keep {2} under {number}",
    "note": "The {area} {part} reads its {0} before {1}, so {2} can lag by {number} ms",
    "handoff": "The {0} of the {area} {part} is done. Next: {1}, then the {2} test that fails in build {number}",
    "lesson": "If the {area} {part} fails on {0}, reset the {1} and set {2} to {number} first",
    "convention": "In the {area} {part}, always put {0} before {1} and never more than {number} of {2}",
    "action": "Move the {0} of the {area} {part} to {1}, with {2} as in ticket {number}",
    "question": "Should the {area} {part} keep {0} when {1} and {2} pass {number}?",
    "milestone": "Release {number} shipped {0}, {1} and {2} for the {area} {part}",
    "preference": "Show {0} and {1} first when reporting on the {area} {part}, with {number} lines of {2}",
}


def source_file(area: str, part: str) -> str:
    return f"src/{area}/{part}.py"


def prompts(count: int) -> list[str]:
    """Return prompts that alternate between a question in the entries' words and a remark such as "Commit that"."""
    rng = random.Random(2)
    texts = []
    for number in range(count):
        if number % 2:
            texts.append(rng.choice(_STEERING_PROMPTS))
        else:
            topic, other = rng.sample(_TOPICS, 2)
            subject = f"{rng.choice(_AREAS)} {rng.choice(_PARTS)}"
            texts.append(f"Why does the {subject} fail on {topic} after we changed the {other}? Please fix it.")
    return texts


def records(entries: int) -> Iterator[Fields]:
    return _History(entries).records()


def as_released(record: Fields) -> Fields:
    """The record without the fields that release 1.0.0 does not know."""
    return {name: value for name, value in record.items() if name not in ("cite", "guard")}


def build(folder: Path, entries: int) -> None:
    """Make the project in a new folder. At the end, a commit rewrites a tenth of its files."""
    folder.mkdir(parents=True)
    files = [folder / source_file(area, part) for area in _AREAS for part in _PARTS]
    for path in files:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(_code(f"{path.parent.name}_{path.stem}"), encoding="utf-8")
    _git(folder, "init", "--initial-branch", "main")
    _commit(folder, "Start")
    # A write searches the tree for copies of what it cites. There are none, so ignoring the code only saves time.
    ignored = folder / ".gitignore"
    ignored.write_text("src/\n", encoding="utf-8")
    _write_each(folder, records(entries))
    _add_learned_lesson(folder)
    ignored.unlink()
    for path in files[::_REWRITE_EVERY_NTH_FILE]:
        path.write_text(path.read_text(encoding="utf-8").replace("total", "amount"), encoding="utf-8")
    _commit(folder, "Rename totals")


def _write_each(folder: Path, records: Iterator[Fields]) -> None:
    """Start a memory and store each record as a write of its own, in this process, which is quicker than `record`."""
    ScratchMemory(folder)  # This runs `init`.
    location = locate(str(folder))
    with Memory(location) as memory:
        memory.db.execute("PRAGMA synchronous = OFF")
        for fields in records:
            with Writer(memory, Caller(location)) as writer:
                writer.add(parse_draft(fields))


def _add_learned_lesson(folder: Path) -> None:
    """Add a lesson with an error's signature, as `learn scan` would, so that the hooks read each command's output."""
    location = locate(str(folder))
    attributes = {"signature": "shell: alembic command not found", "proven_in": "an earlier session"}
    lesson = {"record": "lesson", "text": "Run alembic through uv", "attrs": attributes}
    with Memory(location) as memory, Writer(memory, Caller.learner(location, "agent:claude-code")) as writer:
        writer.add(parse_draft(lesson))


def _code(module: str) -> str:
    function = (
        "def {module}_{number}(rows):\n"
        "    total = start_of_{module}({number})\n"
        "    for row in rows:\n"
        "        total += row.{module}_{number}\n"
        "    return total\n\n"
    )
    return "".join(function.format(module=module, number=number) for number in range(_FUNCTIONS_IN_A_FILE))


def _git(folder: Path, *arguments: str) -> None:
    identity = ["-c", "user.name=Owner", "-c", "user.email=owner@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def _commit(folder: Path, message: str) -> None:
    _git(folder, "add", "src")
    _git(folder, "commit", "--message", message)


class _History:
    """Generates the records of the team's two years. A given number of entries always gives the same texts."""

    def __init__(self, entries: int) -> None:
        self._entries = entries
        self._rng = random.Random(1)
        self._used_keys: set[str] = set()
        # The keys of the entries that a later one could end, by kind. Only explicit keys are known here.
        self._in_force: dict[str, list[str]] = {kind: [] for kind in _PERCENT_BY_KIND}

    def records(self) -> Iterator[Fields]:
        """Yield the people, the random entries from oldest to newest, and last the entries that every history has."""
        start = datetime.now(timezone.utc) - _SPAN
        for person in PEOPLE[1:]:  # `init` has made the first, who is the owner.
            yield {"record": "entity", "key": person, "at": start.isoformat(timespec="seconds")}
        fixed_entries = list(_guards_and_proxy_lesson())
        count = self._entries - len(fixed_entries)
        for number in range(count):
            at = start + _SPAN * number / count
            yield {**self._entry(), "at": at.isoformat(timespec="seconds"), "by": self._rng.choice(PEOPLE)}
        yield from fixed_entries

    def _entry(self) -> Fields:
        rng = self._rng
        (kind,) = rng.choices(list(_PERCENT_BY_KIND), weights=list(_PERCENT_BY_KIND.values()))
        area = rng.choice(_AREAS)
        part = rng.choice(_PARTS)
        topics = rng.sample(_TOPICS, 3)
        text = _SENTENCES[kind].format(*topics, area=area, part=part, number=rng.randint(2, 9999))
        fields = {
            "record": kind,
            "text": text,
            **self._link_to_earlier_entry(kind),
            **self._details(kind, source_file(area, part)),
        }

        key = f"{kind}:{area}-{part}-{topics[0]}"
        wants_key = kind in ("action", "question") or rng.random() < _CHANCE_OF_EXPLICIT_KEY
        if wants_key and kind != "handoff" and key not in self._used_keys:
            fields["key"] = key
            self._used_keys.add(key)
            self._in_force[kind].append(key)
        return fields

    def _link_to_earlier_entry(self, kind: str) -> Fields:
        """Return a field by which a new entry supersedes or resolves an earlier one, or {} if it ends none.

        A handoff needs no such field, since the memory replaces the previous handoff by itself.
        """
        earlier = self._in_force[kind]
        if earlier and kind in ("decision", "convention") and self._rng.random() < _CHANCE_OF_SUPERSEDING:
            return {"supersedes": earlier.pop(self._rng.randrange(len(earlier)))}
        if earlier and kind in ("action", "question") and self._rng.random() < _CHANCE_OF_RESOLVING:
            return {"resolves": earlier.pop(0)}
        return {}

    def _details(self, kind: str, path: str) -> Fields:
        rng = self._rng
        details: Fields = {}
        if kind == "decision":
            details["why"] = "The {} broke the {} twice".format(*rng.sample(_TOPICS, 2))
        if kind == "lesson":
            details["command"] = f"{rng.choice(_TOOLS)} {rng.choice(_AREAS)}"
        if kind == "convention" and rng.random() < _CHANCE_OF_PATH:
            details["path"] = path
        if kind in ("decision", "note", "lesson") and rng.random() < _CHANCE_OF_CITING:
            details["cite"] = _citation(path, rng.randrange(_FUNCTIONS_IN_A_FILE))
        return details


def _citation(path: str, function_index: int) -> str:
    """Return the place of one of the functions that `_code` writes, such as `src/login/cache.py:7-11`."""
    first_line = function_index * _LINES_IN_A_FUNCTION + 1
    blank_line = first_line + _LINES_IN_A_FUNCTION - 1
    return f"{path}:{first_line}-{blank_line - 1}"


def _guards_and_proxy_lesson() -> Iterator[Fields]:
    for command, area in zip(GUARDED_COMMANDS, _AREAS):
        yield {"record": "convention", "text": f"Never run {command}", "command": command, "guard": True}
        generated = f"generated/{area}/**"
        yield {"record": "convention", "text": f"The {area} client is generated", "path": generated, "guard": True}
    cited = _citation(source_file(_AREAS[0], _PARTS[0]), function_index=0)
    text = "A push needs the proxy"
    yield {"record": "lesson", "key": PROXY_LESSON, "text": text, "command": "git push", "cite": cited}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("entries", type=int)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        isolate(Path(home))
        build(options.folder.resolve(), options.entries)


if __name__ == "__main__":
    main()
