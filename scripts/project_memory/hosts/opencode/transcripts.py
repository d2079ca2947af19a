"""Finds and reads OpenCode's transcripts, which are all in one SQLite file.

A session has messages, and a message has parts, each of which is a piece of text or a tool call. A position in a
transcript is the number of the session's parts that come before it. An item's `offset` is the position of its part.

The file also holds accounts and credentials. It is opened read-only, and SQLite is told to refuse to read any table but
`session`, `message` and `part`.
"""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import datetime, timezone
from pathlib import Path

from project_memory.hosts import events, transcript
from project_memory.hosts.interface import Host
from project_memory.hosts.paths import database_session_of, file_of, in_database
from project_memory.hosts.transcript import Transcript, TranscriptItem, Transcripts, is_under, person_message

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json

_SESSION_TABLES = ("session", "message", "part")
# Selects `limit` parts of a session from position `start` on, each with its message. Both `data` columns hold JSON.
_SELECT_PARTS = """
    SELECT part.id, part.time_created, part.data AS part, message.data AS message,
           message.id = (SELECT id FROM message WHERE session_id = :session ORDER BY rowid DESC LIMIT 1)
               AS is_in_latest_message
    FROM part JOIN message ON message.id = part.message_id
    WHERE part.session_id = :session ORDER BY part.rowid LIMIT :limit OFFSET :start
"""
_PARTS_AT_A_TIME = 200
_BEFORE_OUR_LESSONS = "\n\n<project-memory>\n"  # plugin.js puts this between a tool's output and our lessons.
# What translating a part may raise if the part is not shaped as expected.
_WRONG_SHAPE = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError)


class OpenCodeTranscripts(Transcripts):
    def __init__(self, host: Host, database: str) -> None:
        super().__init__(host)
        self._database = database

    def open(self, path: str, position: int) -> OpenCodeTranscript | None:
        session = database_session_of(path)
        if not session:
            return None
        statement = "SELECT id, parent_id, directory, time_created FROM session WHERE id = :session"
        rows = _select_if_possible(file_of(path), statement, session=session)
        return OpenCodeTranscript(path, position, self.host, rows[0]) if rows else None

    def size(self, path: str) -> int:
        statement = "SELECT count(id) AS parts FROM part WHERE session_id = :session"
        rows = _select_if_possible(file_of(path), statement, session=database_session_of(path))
        return int(rows[0]["parts"]) if rows else 0

    def of_session(self, session: str) -> str | None:
        path = in_database(self._database, session)
        return path if self.open(path, position=0) else None

    def possibly_in(self, roots: list[str]) -> list[str]:
        sessions = _select_if_possible(self._database, "SELECT id, directory FROM session")
        return [in_database(self._database, row["id"]) for row in sessions if is_under(row["directory"], roots)]


class OpenCodeTranscript(Transcript):
    """One session's transcript. A subagent has a session of its own, from which only the tool calls are read."""

    def __init__(self, path: str, position: int, host: Host, session: sqlite3.Row) -> None:
        super().__init__(path, position, host.agent)
        self._host = host
        self._is_subagent = bool(session["parent_id"])
        self.session = session["id"]
        self.cwd = session["directory"]
        self.started = _iso_time(session["time_created"])

    def __iter__(self) -> Iterator[TranscriptItem]:
        while rows := self._parts(self.position, limit=_PARTS_AT_A_TIME):
            for row in rows:
                if _is_being_written(row):
                    return
                items = self._parse(row, self.position)
                self.position += 1
                if items is None:
                    self.unknown_lines += 1
                else:
                    yield from items

    def items_at(self, offsets: Iterable[int]) -> Iterator[TranscriptItem]:
        for offset in offsets:
            for row in self._parts(offset, limit=1):
                yield from self._parse(row, offset) or []

    def _parts(self, start: int, limit: int) -> list[sqlite3.Row]:
        return _select(file_of(self.path), _SELECT_PARTS, session=self.session, start=start, limit=limit)

    def _parse(self, row: sqlite3.Row, offset: int) -> list[TranscriptItem] | None:
        """A part's items, or None if its shape is unknown."""
        try:
            items = self._items_in(row["id"], json.loads(row["part"]), json.loads(row["message"]))
            at = _iso_time(row["time_created"])
        except _WRONG_SHAPE:
            return None
        for item in items:
            item.at = at
            item.offset = offset
        return items

    def _items_in(self, part_id: str, part: Json, message: Json) -> list[TranscriptItem]:
        if part["type"] == "tool":
            return self._call_items(part_id, part)
        # A `synthetic` part is text that OpenCode or a plugin has added.
        if part["type"] != "text" or part.get("synthetic") or self._is_subagent:
            return []
        if message["role"] == "user":
            return person_message(part_id, part["text"])
        text = part["text"].strip()
        is_summary = message.get("summary") is True  # A summary is written for a compaction, not for the person.
        return [TranscriptItem(transcript.AGENT, part_id, text)] if text and not is_summary else []

    def _call_items(self, part_id: str, part: Json) -> list[TranscriptItem]:
        state = part["state"]
        call = self._host.tool_call(part["tool"], state["input"])
        self.count_call(call, state["input"])
        if state["status"] != "completed":
            outcome = transcript.REJECTED
        elif call.kind == events.SHELL_COMMAND:
            outcome = transcript.outcome_of(state["metadata"].get("exit"))
        else:
            outcome = transcript.OK
        text = str(state.get("output") or state.get("error") or "")
        output, _, _our_lessons = text.partition(_BEFORE_OUR_LESSONS)
        return [
            TranscriptItem(transcript.CALL, part_id, call=call),
            TranscriptItem(transcript.RESULT, part_id, output, outcome=outcome),
        ]


def _is_being_written(row: sqlite3.Row) -> bool:
    """Whether OpenCode is still changing this part: a tool call that has not ended, or text that is streaming in.

    Parts of earlier messages count as finished. Otherwise a part that a crash cut short would block reading for ever.
    """
    if not row["is_in_latest_message"]:
        return False
    try:
        part = json.loads(row["part"])
        if part["type"] == "tool":
            return part["state"]["status"] in ("pending", "running")
        return bool(part["type"] == "text" and "time" in part and "end" not in part["time"])
    except _WRONG_SHAPE:
        return False


def _iso_time(milliseconds: int) -> str:
    return datetime.fromtimestamp(milliseconds / 1000, timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def _select(database: str, statement: str, **parameters: object) -> list[sqlite3.Row]:
    with closing(sqlite3.connect(f"{Path(database).absolute().as_uri()}?mode=ro", uri=True)) as db:
        db.row_factory = sqlite3.Row
        db.set_authorizer(_allow_only_session_tables)
        return db.execute(statement, parameters).fetchall()


def _select_if_possible(database: str, statement: str, **parameters: object) -> list[sqlite3.Row]:
    """Like `_select`, but return no rows if the file is missing or does not have the tables that we expect."""
    if not os.path.isfile(database):
        return []
    try:
        return _select(database, statement, **parameters)
    except sqlite3.DatabaseError:
        return []


def _allow_only_session_tables(action: int, table: str | None, *_: str | None) -> int:
    """SQLite calls this authorizer for each action of a statement, such as reading a column of `table`."""
    if action == sqlite3.SQLITE_READ and table not in _SESSION_TABLES:
        return sqlite3.SQLITE_DENY
    return sqlite3.SQLITE_OK
