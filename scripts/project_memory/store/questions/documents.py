"""Questions about documents, their blocks and the comments on them. Types and predicates are given as term ids.

A block is a paragraph or a section. It is an entity, and one of its facts points at its document. The argument
`document_predicate` is that fact's predicate.

For `+` and CROSS JOIN, see "Reading the SQL" in docs/architecture.md.
"""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Iterable

from project_memory.model.records import Node
from project_memory.model.text import fold
from project_memory.model.vocabulary import ABOUT
from project_memory.store.inforce import root_of
from project_memory.store.reader import id_list
from project_memory.store.snapshot import Snapshot

_MOST_KEY_DIGITS = 9

# One fact of a block. `id`, `key` and `type` are the block's own, and `value` is in its stored form.
BlockFact = namedtuple("BlockFact", ["id", "key", "type", "predicate", "value"])
# `comment` is the id of a comment's latest version. `target` is the id of the document or block that was commented on.
CommentLink = namedtuple("CommentLink", ["comment", "target"])


def block_facts(
    snapshot: Snapshot, document: Node, *, document_predicate: int, types: Iterable[int], predicates: Iterable[int]
) -> Iterable[BlockFact]:
    """Return the facts in force of a document's blocks. Each of the `predicates` must hold one value at a time."""
    rows = snapshot.db.execute(
        f"""SELECT block.id, block.key, block.type, fact.predicate, fact.value
            FROM facts membership INDEXED BY facts_by_value
            CROSS JOIN nodes block ON block.id = membership.subject
            CROSS JOIN facts fact INDEXED BY facts_by_subject ON fact.subject = block.id
            WHERE membership.predicate = ? AND membership.value = ? AND +block.type IN ({id_list(types)})
              AND {snapshot.holds("membership", many=False)} AND {snapshot.is_counted("block", is_entity=True)}
              AND +fact.predicate IN ({id_list(predicates)}) AND fact.value IS NOT NULL
              AND {snapshot.holds("fact", many=False)}""",
        (document_predicate, document.id),
    )
    return map(BlockFact._make, rows)


def comment_links(
    snapshot: Snapshot, document: Node, *, document_predicate: int, comment_type: int
) -> list[CommentLink]:
    """Return the comments on a document, and on every block that has ever been in it."""
    rows = snapshot.db.execute(
        f"""SELECT comment.id, link.target
            FROM nodes comment CROSS JOIN links link ON link.event = {root_of("comment")}
            WHERE comment.type = :comment_type AND link.predicate = {ABOUT}
              AND {snapshot.is_counted("comment", is_entity=False)} AND {snapshot.live("link.id")}
              AND (link.target = :document OR EXISTS (
                  SELECT 1 FROM facts WHERE subject = link.target AND predicate = :part_of AND +value = :document))""",
        {"comment_type": comment_type, "document": document.id, "part_of": document_predicate},
    )
    return [CommentLink(*row) for row in rows]


def is_entity_in_force(snapshot: Snapshot, entity: Node) -> bool:
    return bool(
        snapshot.scalar(f"SELECT {snapshot.is_counted('n', is_entity=True)} FROM nodes n WHERE n.id = ?", entity.id)
    )


def highest_key_number(snapshot: Snapshot, stem: str) -> int:
    """Return the highest number that has ever followed `stem` in a key, or 0. For `c:` and the key `c:12`, it is 12."""
    # `coalesce(folded, key)` is the case-folded key. BETWEEN selects the keys in which a digit follows the stem, since
    # ':' comes right after '9'. CAST reads the digits after the stem, and ignores whatever follows them.
    highest = snapshot.scalar(
        f"""SELECT max(CAST(substr(coalesce(folded, key), length(?1) + 1, {_MOST_KEY_DIGITS}) AS INTEGER)) FROM nodes
            WHERE coalesce(folded, key) BETWEEN ?1 || '0' AND ?1 || ':'""",
        fold(stem),
    )
    return int(highest or 0)
