"""Who said a record, and what stands behind it."""

from __future__ import annotations

from collections import namedtuple


class Origin(namedtuple("Origin", ["actor", "evidence", "why", "quote", "source"])):
    """The attribution that is stored with every record. `why`, `quote` and `source` are already redacted."""

    __slots__ = ()
    actor: int  # The id of the entity who said it.
    evidence: str  # One of `vocabulary.EVIDENCE`, such as "verified".
    why: str | None
    quote: str | None  # The person's literal words.
    source: str | None  # Where it was taken from, such as a file's name.
