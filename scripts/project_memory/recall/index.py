"""The search index: derived from the records, appended to with them, and rebuilt when `tokens.VERSION` changes.

It has a tier for each sort of record, so that no amount of routine events can crowd out a decision. A tier is an FTS5
table `search_TIER`, whose rowids are the ids of records. The table `search_words` counts how many records of each tier
hold each token.

The index holds every version ever written, and readers filter by time.

docs/architecture.md explains the `+` and CROSS JOIN in the SQL.
"""

from __future__ import annotations

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator

from project_memory.citations.citation import CITED_CODE_ATTRIBUTE
from project_memory.model import values
from project_memory.model.errors import Busy, ReadOnly
from project_memory.model.vocabulary import DEFINITION, FIRST_ENTRY, LAST_ENTRY, LAST_INTERNAL_PREDICATE, MESSAGE
from project_memory.recall import tokens
from project_memory.store.connection import explain
from project_memory.store.definitions import high_volume_types
from project_memory.store.memory import Memory
from project_memory.store.reader import last_id
from project_memory.store.settings import State
from project_memory.store.snapshot import Snapshot

# What each tier holds:
#   entries  decisions, lessons and the other entries
#   details  entities, facts and links
#   events   the events that belong in no other tier
#   routine  messages and high-volume events
TIERS = ("entries", "details", "events", "routine")
# The rows of `search_words` with these two words hold each tier's total number of records and of tokens. The leading
# space keeps the words apart from real tokens.
RECORDS = " records"
TOKENS = " tokens"
UNSEARCHED_ATTRIBUTES = ("session", "branch", CITED_CODE_ATTRIBUTE)
_BATCH = 20_000  # Ids that are read at a time.
_MOST_UNSTORED_COUNTS = 100_000  # A tier's counts are written out once it has this many distinct tokens in RAM.
_CHARACTERS_COMPARED_WITH_KEY = 2000  # How much of a text `_words_only_in_key` reads.


def is_current(db: sqlite3.Connection) -> bool:
    return State(db).get("index", "version") == str(tokens.VERSION)


def ensure_current(memory: Memory) -> None:
    """Rebuild an outdated index. If the file cannot be written, build one that lasts as long as this process."""
    if is_current(memory.db):
        return
    try:
        with memory.transaction():
            if not is_current(memory.db):  # Another process may have rebuilt it while this one waited for the lock.
                rebuild(memory.snapshot())
        return
    except sqlite3.OperationalError as error:
        failure = explain(error, path="")  # Only its class matters here, so its message needs no path.
        if not isinstance(failure, (ReadOnly, Busy)):
            raise
    except ReadOnly:
        pass
    _build_temporary(memory)  # The file is read-only, or another process is writing to it.


def _build_temporary(memory: Memory) -> None:
    """Build an index in RAM. SQLite looks in the schema `temp` first, so these tables hide the outdated ones."""
    memory.db.execute("PRAGMA temp_store = MEMORY")
    memory.db.execute("PRAGMA query_only = OFF")
    create(memory.db, "temp")
    add(memory.snapshot(), first=0, last=last_id(memory.db))
    memory.db.execute("COMMIT")  # Ends the transaction that `snapshot` began. A rollback would undo the rows.
    memory.db.execute("PRAGMA query_only = ON")


def create(db: sqlite3.Connection, schema: str = "main") -> None:
    """Create the index's tables empty, in place of any that exist. The FTS5 tables keep no copy of the text."""
    for tier in TIERS:
        db.execute(f"DROP TABLE IF EXISTS {schema}.search_{tier}")
        db.execute(
            f"CREATE VIRTUAL TABLE {schema}.search_{tier} USING fts5(tokens, content='', columnsize=0, tokenize=ascii)"
        )
    db.execute(f"DROP TABLE IF EXISTS {schema}.search_words")
    counts = ", ".join(f"{tier} INTEGER NOT NULL DEFAULT 0" for tier in TIERS)
    db.execute(f"CREATE TABLE {schema}.search_words (word TEXT PRIMARY KEY, {counts}) WITHOUT ROWID")


def rebuild(snapshot: Snapshot, progress: Callable[[int, int], None] | None = None) -> None:
    create(snapshot.db)
    add(snapshot, first=0, last=last_id(snapshot.db), progress=progress)
    State(snapshot.db).put("index", "version", tokens.VERSION)


def tier_of(type: int, *, is_entity: bool, routine: set[int]) -> str:
    """Return the tier of a node. `routine` has the types of messages and high-volume events, from `low_tier_types`."""
    if FIRST_ENTRY <= type <= LAST_ENTRY:
        return "entries"
    if is_entity:
        return "details"
    return "routine" if type in routine else "events"


def low_tier_types(snapshot: Snapshot) -> set[int]:
    """Return the types whose events go in the tier `routine`."""
    return {MESSAGE, *high_volume_types(snapshot)}


def add(snapshot: Snapshot, first: int, last: int, progress: Callable[[int, int], None] | None = None) -> None:
    """Index the records with ids from `first` to `last`. It calls `progress(done, total)` after each batch."""
    routine = low_tier_types(snapshot)
    writers = {name: _TierWriter(snapshot.db, name) for name in TIERS}
    for start in range(first, last + 1, _BATCH):
        end = min(last, start + _BATCH - 1)
        for tier, id, text in _node_and_link_texts(snapshot, start, end, routine):
            writers[tier].add(id, text)
        for id, text in _fact_texts(snapshot, start, end):
            writers["details"].add(id, text)
        for writer in writers.values():
            writer.store_rows()
            if end == last or len(writer.counts) > _MOST_UNSTORED_COUNTS:
                writer.store_counts()
        if progress:
            progress(start - first, last - first)


def remove(snapshot: Snapshot, first: int, last: int) -> None:
    """Take the records with ids from `first` to `last` out of the index. They must not have changed since `add`."""
    routine = low_tier_types(snapshot)
    writers = {name: _TierWriter(snapshot.db, name) for name in TIERS}
    for start in range(first, last + 1, _BATCH):
        end = min(last, start + _BATCH - 1)
        texts = [*_node_and_link_texts(snapshot, start, end, routine)]
        texts += [("details", id, text) for id, text in _fact_texts(snapshot, start, end)]
        for tier, id, text in texts:
            row_tokens = tokens.tokens(text)
            if not row_tokens:
                continue
            if tier in ("events", "routine"):
                # The type may have become high-volume, or ceased to be, since `add`. So check which tier has the row.
                tier = "events" if writers["events"].has(id, row_tokens[0]) else "routine"
            writers[tier].remove(id, row_tokens)
    for writer in writers.values():
        changed_words = [(word,) for word in writer.counts]
        writer.store_counts()
        is_in_no_tier = f"{' + '.join(TIERS)} = 0"  # entries + details + events + routine = 0
        snapshot.db.executemany(f"DELETE FROM search_words WHERE word = ? AND {is_in_no_tier}", changed_words)


class _TierWriter:
    """Collects one tier's new rows and the changes to its counts, until the `store_` methods write them."""

    def __init__(self, db: sqlite3.Connection, name: str) -> None:
        self.db = db
        self.name = name
        self.rows: list[tuple[int, str]] = []
        self.counts: Counter[str] = Counter()

    def add(self, id: int, text: str) -> None:
        if row_tokens := tokens.tokens(text):
            self.rows.append((id, " ".join(row_tokens)))
            self.counts.update(set(row_tokens))
            self.counts[RECORDS] += 1
            self.counts[TOKENS] += len(row_tokens)

    def has(self, id: int, token: str) -> bool:
        table = f"search_{self.name}"
        sql = f"SELECT 1 FROM {table} WHERE {table} MATCH ? AND rowid = ?"
        return self.db.execute(sql, (f'"{token}"', id)).fetchone() is not None

    def remove(self, id: int, row_tokens: list[str]) -> None:
        """Delete a row with FTS5's `delete` command, which must be given exactly the tokens that the row had."""
        table = f"search_{self.name}"
        self.db.execute(
            f"INSERT INTO {table} ({table}, rowid, tokens) VALUES ('delete', ?, ?)", (id, " ".join(row_tokens))
        )
        self.counts.subtract(set(row_tokens))
        self.counts[RECORDS] -= 1
        self.counts[TOKENS] -= len(row_tokens)

    def store_rows(self) -> None:
        if self.rows:
            self.db.executemany(f"INSERT INTO search_{self.name} (rowid, tokens) VALUES (?, ?)", sorted(self.rows))
            self.rows.clear()

    def store_counts(self) -> None:
        if self.counts:
            self.db.executemany(
                f"INSERT INTO search_words (word, {self.name}) VALUES (?, ?)"
                f" ON CONFLICT (word) DO UPDATE SET {self.name} = {self.name} + excluded.{self.name}",
                sorted(self.counts.items()),
            )
            self.counts.clear()


def _node_and_link_texts(
    snapshot: Snapshot, first: int, last: int, routine: set[int]
) -> Iterator[tuple[str, int, str]]:
    """The tier, id and searchable text of each node in a range of ids, and of each link that has text."""
    attributes = _attribute_texts(snapshot, first, last)
    for id, is_entity, type, key, text, why, quote in snapshot.db.execute(
        "SELECT id, is_entity, type, key, text, why, quote FROM nodes WHERE id BETWEEN ? AND ?", (first, last)
    ):
        tier = tier_of(type, is_entity=is_entity, routine=routine)
        is_key_searched = tier in ("entries", "details") and type != DEFINITION
        key_words = _words_only_in_key(key, text or "") if is_key_searched else ""
        attribute_text = attributes.pop(id, "")  # It starts with a line break, unless it is empty.
        yield tier, id, f"{text or ''}\n{why or ''}\n{quote or ''}{attribute_text}\n{key_words}"
    for link, text in attributes.items():  # The loop above popped the nodes' attributes, so only links' are left.
        yield "details", link, text


def _attribute_texts(snapshot: Snapshot, first: int, last: int) -> dict[int, str]:
    """Map the id of each node or link in a range to its searchable text attributes, one on each line."""
    texts: dict[int, str] = {}
    # The primary key of `attributes` starts with the predicate. The join from `terms` lets SQLite use that key.
    for owner, text in snapshot.db.execute(
        "SELECT attribute.owner, attribute.value FROM terms term CROSS JOIN attributes attribute"
        " ON attribute.predicate = term.id AND attribute.owner BETWEEN ? AND ?"
        f" AND +attribute.kind = {values.TEXT} WHERE term.name NOT IN {UNSEARCHED_ATTRIBUTES}",
        (first, last),
    ):
        texts[owner] = f"{texts.get(owner, '')}\n{text}"
    return texts


def _fact_texts(snapshot: Snapshot, first: int, last: int) -> Iterator[tuple[int, str]]:
    """Yield the id and searchable text of each fact in a range of ids, except erased ones and those of definitions."""
    for id, predicate, kind, value, spelling, why, quote in snapshot.db.execute(
        "SELECT fact.id, fact.predicate, fact.kind, fact.value, fact.spelling, fact.why, fact.quote FROM facts fact"
        " CROSS JOIN nodes subject ON subject.id = fact.subject"
        f" WHERE fact.id BETWEEN ? AND ? AND fact.value IS NOT NULL AND +subject.type != {DEFINITION}",
        (first, last),
    ):
        is_internal = predicate <= LAST_INTERNAL_PREDICATE  # Such as `_name`. Those predicates have the lowest ids.
        name = "" if is_internal else snapshot.terms[predicate]
        text = "" if kind in (values.REF, values.INSTANT) else values.spelled(kind, value, spelling)
        yield id, f"{name} {text}\n{why or ''}\n{quote or ''}"


def _words_only_in_key(key: str, text: str) -> str:
    """Return the words of a key that the text lacks. Most keys are made from the text, and no word may count twice."""
    if key.startswith("erased:"):  # The placeholder for a key that was erased.
        return ""
    in_text = set(tokens.plain_words(text[:_CHARACTERS_COMPARED_WITH_KEY]))
    _, _, name = key.partition(":")  # What follows a prefix such as "decision:". Empty if the key has no colon.
    return " ".join(word for word in tokens.plain_words(name or key) if word not in in_text)
