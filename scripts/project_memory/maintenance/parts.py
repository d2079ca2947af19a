"""The entities and events that exist only as parts of another record, and so are erased with it."""

from __future__ import annotations

from project_memory.documents.blocks import PARAGRAPH, SECTION
from project_memory.documents.comments import COMMENT, RESOLUTION
from project_memory.documents.document import DOCUMENT, REVISION
from project_memory.maintenance.selection import Selection
from project_memory.model.values import REF
from project_memory.model.vocabulary import ABOUT, RESOLVES
from project_memory.processes.definition import EVENT_WORDS
from project_memory.store.questions.skills import LEDGER_TYPE
from project_memory.store.reader import id_list
from project_memory.store.snapshot import Snapshot

# An event of one of these types is a part of the node that its `about` link points at. The keys of EVENT_WORDS are the
# types of the events on a process's case.
_DEPENDENT_EVENT_TYPES = (REVISION, COMMENT, LEDGER_TYPE, *EVENT_WORDS)
_IDS_AT_A_TIME = 5000


def add_parts(selection: Selection) -> None:
    """Add to the selection the parts of every record that is erased whole.

    A part may have parts of its own, as a document's paragraph has comments.
    """
    ids_to_expand: list[int] = []
    for cut in selection.cuts():
        if cut.field is None:  # The cut erases whole records.
            ids_to_expand += range(cut.first, cut.last + 1)
    seen_ids = set(ids_to_expand)
    while ids_to_expand:
        owner_ids_sql = id_list(ids_to_expand[-_IDS_AT_A_TIME:])
        del ids_to_expand[-_IDS_AT_A_TIME:]
        for query in _queries_for_parts(selection.snapshot, owner_ids_sql):
            parts = {id for (id,) in selection.db.execute(query)} - seen_ids
            selection.add_ids(parts)
            seen_ids |= parts
            ids_to_expand += parts


def _queries_for_parts(snapshot: Snapshot, owner_ids_sql: str) -> list[str]:
    """Return SQL queries for the ids of the direct parts of some nodes, whose ids are listed in `owner_ids_sql`.

    Those nodes are called owners below. docs/architecture.md explains the `+` and CROSS JOIN.
    """
    terms = snapshot.terms

    def has_type_sql(*names: str) -> str:
        return f"+part.type IN ({id_list(terms.find_all(names))})"

    def events_linking_sql(predicate: int, *types: str) -> str:
        """Select the events of these types that have a link with this predicate to an owner."""
        return f"""SELECT part.id FROM links CROSS JOIN nodes part ON part.id = links.event
                   WHERE links.predicate = {predicate} AND links.target IN ({owner_ids_sql})
                     AND {has_type_sql(*types)}"""

    def blocks_in_sql(predicate: str) -> str:
        """Select the sections and paragraphs whose fact with this predicate points at an owner."""
        return f"""SELECT part.id FROM facts fact CROSS JOIN nodes part ON part.id = fact.subject
                   WHERE fact.predicate = {terms.find(predicate)} AND fact.kind = {REF}
                     AND fact.value IN ({owner_ids_sql}) AND {has_type_sql(SECTION, PARAGRAPH)}"""

    # A long message is stored in pieces, with keys such as message:ab12, message:ab12-2 and message:ab12-3.
    # BETWEEN finds the keys that go on with a hyphen and a digit, since ":" is the character after "9".
    # `coalesce(folded, key)` is the key in lower case. A piece must also have the first piece's source and time.
    later_pieces_sql = f"""
        SELECT part.id FROM nodes first CROSS JOIN nodes part
            ON coalesce(part.folded, part.key) BETWEEN first.key || '-0' AND first.key || '-:'
        WHERE first.id IN ({owner_ids_sql}) AND +first.type = {terms.find("message")}
          AND +part.type = first.type AND part.source = first.source AND +part.at = first.at"""
    return [
        events_linking_sql(ABOUT, *_DEPENDENT_EVENT_TYPES),
        events_linking_sql(RESOLVES, RESOLUTION),
        # DOCUMENT and SECTION name types, and also the predicates that put a block in a document or a section.
        blocks_in_sql(DOCUMENT),
        # A block that has moved to another section is no longer a part of this one, so its fact must still hold.
        # `many=False` says that a block is in only one section at a time.
        f"{blocks_in_sql(SECTION)} AND {snapshot.holds('fact', many=False)}",
        later_pieces_sql,
    ]
