"""Writes the records that turn a stored document into a new text."""

from __future__ import annotations

from collections import namedtuple

from project_memory.documents import positions
from project_memory.documents.blocks import PARAGRAPH, SECTION, Block, Layout, heading
from project_memory.documents.document import (
    DOCUMENT,
    ENDING,
    NEWLINE,
    POSITION,
    SPACING,
    USUAL,
    Document,
    StoredBlock,
    encode_spacing,
    usual_gap,
)
from project_memory.documents.matching import in_order, match
from project_memory.model import values
from project_memory.model.drafts import Draft, iso_instant
from project_memory.model.errors import Refused
from project_memory.model.records import Node
from project_memory.store.questions.documents import highest_key_number
from project_memory.writing.outcome import Outcome
from project_memory.writing.writer import Writer

_FACT_KINDS = {DOCUMENT: values.REF, SECTION: values.REF, POSITION: values.NUMBER, SPACING: values.TEXT}
_KEY_LETTERS = {SECTION: "s", PARAGRAPH: "p"}  # A block's key is like `doc:plan/s2` or `doc:plan/p17`.

# A section that the next blocks may still belong to.
_OpenSection = namedtuple("_OpenSection", ["level", "block"])


class Reviser:
    """Writes one revision. All its records get the time `at`, and the speaker and quote of `attribution`."""

    def __init__(self, writer: Writer, document: Node, attribution: Draft, at: int) -> None:
        self.writer = writer
        self.document = document
        self.attribution = attribution
        self.at = iso_instant(at)
        # The highest number in a key so far, by type. No number is used twice, so a key always means one block.
        self.last_numbers = {type: highest_key_number(writer.snapshot, self._key_stem(type)) for type in _KEY_LETTERS}
        for type in (SECTION, PARAGRAPH):
            for predicate, kind in _FACT_KINDS.items():
                actual_kind = writer.ensure_kind(type, predicate, kind)
                if actual_kind != kind:
                    raise Refused(f"{type}.{predicate} is in use for another kind of value, and a document needs it")

    def add(self, form: str, **fields: object) -> Outcome:
        """Add a draft of this form, such as "fact" or "retire", with this revision's time and speaker."""
        return self.writer.add(self.attribution.with_same_speaker(form, at=self.at, **fields))

    def store(self, old: Document, layout: Layout) -> list[StoredBlock]:
        """Record how `layout` differs from `old`. Return the new blocks, with only their id, key, type and text set."""
        pairs = match(old.blocks, layout.blocks)  # {index of a new block: index of the old one that it continues}
        old_block_by_index = {index: old.blocks[old_index] for index, old_index in pairs.items()}
        unmoved = in_order(pairs)  # The indexes of the new blocks that have kept their order.
        # A position is a number that orders the blocks. An unmoved block keeps its own, and `fill_in` gives the rest.
        kept_positions = [
            old_block_by_index[index].position if index in unmoved else None for index in range(len(layout.blocks))
        ]
        stored = self._store_blocks(layout.blocks, old_block_by_index, positions.fill_in(kept_positions))

        surviving_old_indexes = set(pairs.values())
        for old_index, block in enumerate(old.blocks):
            if old_index not in surviving_old_indexes:
                self.add("retire", ref=block.key)
        if old.ending != layout.ending:  # The white space after the last block.
            self._set_white_space(ENDING, layout.ending)
        if old.newline != layout.newline:
            self._set_white_space(NEWLINE, layout.newline)
        return stored

    def _store_blocks(
        self, blocks: list[Block], old_block_by_index: dict[int, StoredBlock], new_positions: list[int]
    ) -> list[StoredBlock]:
        """Create or update each block. `old_block_by_index` has the stored block that a new one continues, if any."""
        stored_blocks = []
        open_sections: list[_OpenSection] = []  # The outermost first.
        for index, block in enumerate(blocks):
            if block.type == SECTION:
                level = heading(block.text).level
                # A heading closes the sections of its own level and deeper.
                open_sections = [section for section in open_sections if section.level < level]
            parent = open_sections[-1].block if open_sections else None
            old = old_block_by_index.get(index)
            spacing = encode_spacing(block.gap, usual_gap(index))  # A gap is the white space before a block.
            facts = _changed_facts(old, new_positions[index], parent, spacing)
            stored = self._update(old, block, facts, parent) if old else self._create(block, facts)
            stored_blocks.append(stored)
            if block.type == SECTION:
                open_sections.append(_OpenSection(level, stored))
        return stored_blocks

    def _create(self, block: Block, facts: dict[str, object]) -> StoredBlock:
        self.last_numbers[block.type] += 1
        key = f"{self._key_stem(block.type)}{self.last_numbers[block.type]}"
        name = heading(block.text).title if block.type == SECTION else None
        facts = {DOCUMENT: self.document.key, **facts}
        outcome = self.add("entity", key=key, type=block.type, name=name, text=block.text, facts=facts)
        return StoredBlock(outcome.id, outcome.key, block.type, block.text)

    def _update(
        self, old: StoredBlock, block: Block, facts: dict[str, object], parent: StoredBlock | None
    ) -> StoredBlock:
        for predicate, value in facts.items():
            self.add("fact", subject=old.key, predicate=predicate, value=value)
        if old.section and not parent:  # It is no longer under any heading.
            self.add("close", ref=old.key, predicate=SECTION)
        if old.text != block.text:
            self._reword(old, block)
        return StoredBlock(old.id, old.key, block.type, block.text)

    def _reword(self, old: StoredBlock, block: Block) -> None:
        """Give a block its new text, and rename a section whose title has changed."""
        # `describe` reads only the speaker and the time from this draft, so the draft needs no form.
        dated_attribution = self.attribution.with_same_speaker(record="", at=self.at)
        self.writer.describe(self.writer.node(old.key), block.text, dated_attribution)
        if block.type == SECTION:
            title = heading(block.text).title
            if title and title != heading(old.text).title:
                self.add("rename", ref=old.key, name=title)

    def _set_white_space(self, predicate: str, white_space: str) -> None:
        """Record the document's ENDING or NEWLINE. The default for each is a single line feed."""
        self.add("fact", subject=self.document.key, predicate=predicate, value=encode_spacing(white_space, usual="\n"))

    def _key_stem(self, type: str) -> str:
        return f"{self.document.key}/{_KEY_LETTERS[type]}"


def _changed_facts(
    old: StoredBlock | None, position: int, parent: StoredBlock | None, spacing: str
) -> dict[str, object]:
    """Return the facts that put a block in its new place, leaving out those that it has already."""
    facts: dict[str, object] = {}
    if old is None or old.position != position:
        facts[POSITION] = positions.as_number(position)
    if parent and (old is None or old.section != parent.id):
        facts[SECTION] = parent.key
    old_spacing = old.spacing if old else USUAL
    if spacing != old_spacing:
        facts[SPACING] = spacing
    return facts
