"""Reads a stored document as it is in one snapshot.

Each block (a section's heading or a paragraph) is an entity, whose text changes like any entity's. Its facts say which
`document` and `section` it is in and at what `position`. The fact `spacing` holds the white space before it, where that
is not the usual blank line.
"""

from __future__ import annotations

import json

from project_memory.documents.blocks import BOM, PARAGRAPH, SECTION, Block, Layout, heading
from project_memory.documents.positions import UNITS_PER_POSITION
from project_memory.model.errors import Refused, Unknown
from project_memory.model.records import Node
from project_memory.model.text import shell_word, words
from project_memory.model.vocabulary import ABOUT, ENTITY_TEXT
from project_memory.store import refs
from project_memory.store.questions.documents import block_facts
from project_memory.store.snapshot import Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

DOCUMENT = "document"  # The type of a document, and the predicate that puts a block in one.
POSITION = "position"
SPACING = "spacing"
ENDING = "final_spacing"  # A document's fact: the white space after its last block.
NEWLINE = "line_ends"  # A document's fact: the characters that end its lines.
REVISION = "document-revision"  # The type of the event that each import leaves.
USUAL = "usual"  # The value of a white-space fact that has gone back to the default.


class StoredBlock(Block):
    """A block with the id and key of its entity."""

    def __init__(self, id: int, key: str, type: str, text: str = "") -> None:
        super().__init__(type, text, gap="")
        self.id = id
        self.key = key
        self.position: int | None = None  # The fact `position`, multiplied by UNITS_PER_POSITION.
        self.section: int | None = None  # The id of the section that it is directly under.
        self.spacing = USUAL  # The stored form of `gap`, the white space before the block. See `encode_spacing`.


class Document:
    """A document's blocks in reading order, and the white space that is needed to give its text back."""

    def __init__(self, snapshot: Snapshot, node: Node) -> None:
        self.snapshot = snapshot
        self.node = node
        self.key = node.key
        self.blocks = _read_blocks(snapshot, node)
        self.ending = decode_spacing(snapshot.fact_text(node.id, snapshot.terms.find(ENDING)), usual="\n")
        self.newline = decode_spacing(snapshot.fact_text(node.id, snapshot.terms.find(NEWLINE)), usual="\n")

    def text(self) -> str:
        return Layout(self.blocks, self.ending, self.newline).text()

    def blocks_under(self, node: Node) -> list[StoredBlock]:
        """Return the blocks that `node` stands for: the whole document, one paragraph, or a section and its content."""
        if node.id == self.node.id:
            return self.blocks
        ids_inside = {node.id}
        for block in self.blocks:  # A section comes before its content, so one pass finds nested sections too.
            if block.section in ids_inside:
                ids_inside.add(block.id)
        return [block for block in self.blocks if block.id in ids_inside]

    def require_blocks_under(self, node: Node) -> list[StoredBlock]:
        """Return what `blocks_under` does, but raise if `node` is a block that is not in this version."""
        found = self.blocks_under(node)
        if not found and node.id != self.node.id:
            moment = self.snapshot.zone.short(self.snapshot.as_of)
            raise Unknown(f"{node.key} is not in {self.key} on {moment}", f"see: history {shell_word(node.key)}")
        return found

    def excerpt(self, blocks: list[StoredBlock]) -> str:
        """Return the text of some blocks, without the white space before the first."""
        first, *rest = blocks
        return Layout([Block(first.type, first.text, gap=""), *rest], ending="\n", newline=self.newline).text()


def outline(blocks: list[StoredBlock]) -> list[JsonObject]:
    """List each section, with the number of paragraphs and words between its heading and the next."""
    sections: list[JsonObject] = []
    for block in blocks:
        if block.type == SECTION:
            level, title = heading(block.text)
            sections.append({"key": block.key, "level": level, "title": title, "paragraphs": 0, "words": 0})
            continue
        if not sections:  # Text before any heading.
            sections.append({"key": None, "level": 0, "title": "", "paragraphs": 0, "words": 0})
        sections[-1]["paragraphs"] += 1
        sections[-1]["words"] += len(words(block.text))
    return sections


def usual_gap(index: int) -> str:
    """Return the default white space before a block: none for the first, and one blank line for the others."""
    return "" if index == 0 else "\n\n"


def encode_spacing(white_space: str, usual: str) -> str:
    """Return white space as a fact's value: USUAL, or else a JSON string, since blank text cannot be stored."""
    return USUAL if white_space == usual else json.dumps(white_space)


def decode_spacing(spacing: str | None, usual: str) -> str:
    """Undo `encode_spacing`. Anyone can record a fact, so a value that is not encoded white space gives `usual`."""
    if not spacing or not spacing.startswith('"'):
        return usual
    try:
        white_space: str = json.loads(spacing)
    except ValueError:
        return usual
    is_blank = not white_space.removeprefix(BOM).strip()  # The first block's gap may hold the file's byte order mark.
    return white_space if is_blank else usual


def revisions(snapshot: Snapshot, document: Node) -> list[Node]:
    """Return the document's revisions up to the snapshot's time, oldest first. Each import leaves one such event."""
    type = snapshot.terms.find(REVISION)
    return [event for event in reversed(snapshot.events_linking(document.id, ABOUT)) if event.type == type]


def locate(snapshot: Snapshot, ref: str) -> tuple[Node, Node]:
    """Return two nodes: the document or block that a ref names, and the whole document."""
    node = refs.resolve_node(snapshot, ref)
    document = node
    # The snapshot may be from before the block or the document was imported. So look them up in the present, or at the
    # snapshot's own time if that lies in the future.
    latest = snapshot.at(max(snapshot.now, snapshot.as_of))
    if snapshot.terms[node.type] in (SECTION, PARAGRAPH):
        membership = latest.fact(node.id, snapshot.terms.find(DOCUMENT))
        if membership:
            document_key = str(snapshot.json_value(membership.value))
            document = refs.resolve_node(snapshot, document_key)
    if not revisions(latest, document):
        raise Refused(
            f"{node.key} is not a document or a part of one", "bring one in with: document import FILE --key KEY"
        )
    return node, document


def read(snapshot: Snapshot, document: Node) -> Document:
    """Return the document as of the snapshot. Raise `Unknown` if it had not been imported by then."""
    if not revisions(snapshot, document):
        first = revisions(snapshot.at(snapshot.now), document)[0]
        raise Unknown(
            f"{document.key} did not exist yet on {snapshot.zone.short(snapshot.as_of)}",
            f"it dates from {snapshot.zone.short(first.at)}",
        )
    return Document(snapshot, document)


def _read_blocks(snapshot: Snapshot, document: Node) -> list[StoredBlock]:
    """Return a document's blocks in reading order."""
    terms = snapshot.terms
    position_predicate = terms.find(POSITION)
    section_predicate = terms.find(SECTION)  # The predicate has the same name as the type.
    spacing_predicate = terms.find(SPACING)
    facts = block_facts(
        snapshot,
        document,
        document_predicate=terms.find(DOCUMENT),
        types=[terms.find(SECTION), terms.find(PARAGRAPH)],
        predicates=[ENTITY_TEXT, position_predicate, section_predicate, spacing_predicate],
    )
    by_id: dict[int, StoredBlock] = {}
    for fact in facts:  # `id`, `key` and `type` are those of the fact's block.
        if fact.id not in by_id:
            by_id[fact.id] = StoredBlock(fact.id, fact.key, terms[fact.type].lower())
        block = by_id[fact.id]
        if fact.predicate == ENTITY_TEXT:
            block.text = str(fact.value)
        elif fact.predicate == position_predicate and isinstance(fact.value, (int, float)):
            block.position = round(fact.value * UNITS_PER_POSITION)
        elif fact.predicate == section_predicate:
            block.section = fact.value
        elif fact.predicate == spacing_predicate:
            block.spacing = fact.value
    blocks = [block for block in by_id.values() if block.text]
    # A block that was recorded by hand may have no position, and then goes last.
    blocks.sort(key=lambda block: (block.position is None, block.position or 0, block.id))
    for index, block in enumerate(blocks):
        block.gap = decode_spacing(block.spacing, usual_gap(index))
    return blocks
