"""The built-in names, and the limits on input."""

from __future__ import annotations

ENTRY_TYPES = (
    "decision", "convention", "preference", "question", "answer", "lesson", "action", "note", "milestone", "handoff",
)  # fmt: skip
PERSON_ONLY_TYPES = ("decision", "convention", "preference")  # The entries that only a person can make.
EVENT_TYPES = (*ENTRY_TYPES, "message")
ENTITY_TYPES = ("person", "agent", "memory", "definition")

# The names of predicates and types are stored in the table `terms`. The numbers below are the ids that the first
# migration gives to the built-in ones.

# The internal predicates. Their facts hold a node's own details, and are not listed among its other facts.
NAME = 1
ENTITY_TEXT = 2
ALIAS = 3
SPEC = 4  # A definition's JSON.
LAST_INTERNAL_PREDICATE = SPEC  # Every predicate with a higher id is an ordinary one.

# The built-in links and attributes of entries.
SUPERSEDES = 5
RESOLVES = 6
ABOUT = 7
FOR = 8
DUE = 9
PINNED = 10

# The built-in types. The ENTRY_TYPES have the ids from FIRST_ENTRY to LAST_ENTRY.
FIRST_ENTRY = 21
LAST_ENTRY = 30
MESSAGE = 31
PERSON = 32
AGENT = 33
MEMORY = 34
DEFINITION = 35

# The kinds of evidence that a record can rest on. The database stores an index into this tuple.
#   direct      No agent was involved.
#   verified    The record's quote was found in what the person typed.
#   unverified  The quote was not found there.
#   observed    The record is the agent's own, and has no quote.
#   imported    The record came from a file.
EVIDENCE = ("direct", "verified", "unverified", "observed", "imported")
# The kinds that show a person behind the record: they wrote it, or typed the words that it quotes.
BY_A_PERSON = ("direct", "verified")

# When an agent amends an entry without changing its text, the entry keeps its original quote. The quote that asked for
# the amendment is stored on a link of this name.
AMENDED_BY = "amended_by"
# A quote such as "yes" says little by itself, so this attribute holds the agent's message that it answered.
IN_REPLY_TO = "in_reply_to"
PROJECT_KEY = "memory:project"  # The key of the entity that stands for the memory itself.

MAX_TEXT = 256 * 1024  # Bytes in one text.
MAX_LINE = 4 * 1024 * 1024  # Bytes in one line of an input file.
MAX_FILE = 1024 * 1024 * 1024  # Bytes in an input file.
MAX_KEY = 500  # Characters in a key.
MAX_NESTING = 32  # Levels of brackets in JSON or in a query.
MAX_STEPS = 16  # Steps in a query's path. `service.team` has two.
