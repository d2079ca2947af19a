"""Appends writes that were made in another copy. They were authorised there, and are redacted and checked here."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping

from project_memory.model.errors import Invalid
from project_memory.model.text import fold
from project_memory.store import integrity, lapses
from project_memory.store.definitions import definitions
from project_memory.store.questions.undoing import erasures_of_older_records
from project_memory.store.reader import last_id
from project_memory.store.snapshot import Snapshot
from project_memory.writing import erasure
from project_memory.writing.appender import derive_from
from project_memory.writing.cleaner import Cleaner
from project_memory.writing.forms.definitions import spec_text
from project_memory.writing.redaction import names_a_secret
from project_memory.writing.redating import move_writes
from project_memory.writing.stages import Stages


class Copier:
    """Appends whole writes from an export. Get one from `Writer.copier`.

    For each write, add its rows to `appender`, and then call `close`. After the last write, call `finish`.
    """

    def __init__(self, stages: Stages) -> None:
        batch = stages.batch
        self.db = batch.snapshot.db
        self.appender = batch.appender
        self.erases = False  # Whether the new writes erase something that was already here.
        self._batch = batch
        self._resolver = stages.resolver
        self._first_new_id = batch.appender.write_id

    def clean(self, text: str) -> str:
        """Return a text as it may be stored: valid Unicode, with its secrets masked."""
        return self._batch.cleaner.text(text)

    def key(self, key: str) -> str:
        """Return a key as it may be stored."""
        return self._batch.cleaner.key(key)

    def term(self, name: str) -> int:
        """Return the id of a type's or a predicate's name. Unlike a draft, an export may use internal names."""
        # The resolver checks a new name and adds it. "type or predicate" is what its error message calls the name.
        return self._batch.snapshot.terms.find(name) or self._resolver.term(name, "type or predicate")

    def text_value(self, predicate: str, value: str, spelling: str | None) -> str:
        """Return a predicate's text value as it may be stored."""
        return clean_text_value(self._batch.cleaner, predicate, value, spelling)

    def close(self, uid: str, date: int, agent: str | None, session: str | None, branch: str | None) -> None:
        """End one write, whose records have been appended."""
        clean = self._batch.cleaner.optional
        self.appender.close(uid, date, clean(agent), clean(session), clean(branch))

    def redate(self, new_dates: Mapping[int, int]) -> None:
        """Change the dates of stored writes, as the command `redate` did in the other copy.

        `new_dates` maps a write's id to its new date. Call this method before the first `close`.
        """
        move_writes(self._batch.snapshot, new_dates)

    def finish(self) -> None:
        """Check the new writes, and make their corrections and erasures take effect."""
        snapshot = self._batch.snapshot
        last = last_id(self.db)
        if last < self._first_new_id:  # No write was appended.
            return
        if problems := integrity.broken_references(self.db, self._first_new_id):
            raise Invalid(f"the export does not hold together ({problems[0]}), so nothing was stored")
        lapses.settle_range(self.db, self._first_new_id, last)  # Apply the new voids, retractions and amendments.
        add_defined_terms(snapshot, self.term)
        derive_from(snapshot, self._first_new_id)  # Add the new records to the derived tables and the search index.
        self._batch.refresh()
        if erasures := erasures_of_older_records(snapshot, self._first_new_id):
            erasure.blank(snapshot, erasures)  # Remove the erased content from this copy's tables too.
            self.erases = True


def add_defined_terms(snapshot: Snapshot, add_term: Callable[[str], int]) -> None:
    """Call `add_term` for each name in the definitions of predicates and event types.

    Copying a record adds the terms that it uses. That misses a name which was defined but never used.
    """
    for kind in ("predicate", "event-type"):
        for spec in definitions(snapshot, kind).values():
            for part in spec["name"].split("."):  # A predicate may be named with its type, as in `deploy.minutes`.
                add_term(part)


def clean_text_value(cleaner: Cleaner, predicate: str, value: str, spelling: str | None) -> str:
    """Return the text value of a fact, an observation or an attribute, with its secrets masked."""
    if fold(predicate) == "_spec":  # A definition, whose value is JSON.
        spec = json.loads(value)
        masked = cleaner.json(spec)
        return value if masked == spec else spec_text(masked)  # With nothing to mask, keep the exact text.
    if spelling is not None and cleaner.text(spelling) != spelling:
        # An entity's name is stored twice: `spelling` is as it was written, and `value` is in lower case. Here the
        # spelling holds a secret, which might not be recognised in lower case. So mask the spelling, and fold that.
        return fold(cleaner.text(spelling))
    value = cleaner.text(value)
    # Under a predicate such as `password`, the value itself is taken for a secret.
    return cleaner.secret_value(predicate, value) if names_a_secret(predicate) else value
