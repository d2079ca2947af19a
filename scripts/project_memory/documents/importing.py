"""Stores a file as the next version of a document, by recording only what differs from the last."""

from __future__ import annotations

import os

from project_memory.documents import changes
from project_memory.documents.blocks import PARAGRAPH, SECTION, Layout, cut, heading
from project_memory.documents.document import (
    DOCUMENT,
    REVISION,
    Document,
    StoredBlock,
    revisions,
)
from project_memory.documents.revising import Reviser
from project_memory.model.decoding import TextFile
from project_memory.model.drafts import Draft
from project_memory.model.errors import Invalid, Refused
from project_memory.model.records import Node
from project_memory.model.text import counted, fold, valid_unicode, words
from project_memory.model.times import BEGINNING, NEVER
from project_memory.model.vocabulary import DEFINITION, MEMORY, PERSON
from project_memory.store import removed
from project_memory.writing.outcome import Outcome
from project_memory.writing.removed import RemovedFilter
from project_memory.writing.writer import Writer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

MAX_DOCUMENT_BYTES = 32 * 1024 * 1024
_MOST_BLOCKS = 200_000
# The most characters of white space between two blocks. A gap is stored as a JSON string, which must fit in one fact.
_WIDEST_GAP = 40_000
_LONGEST_TITLE = 200
_TITLE_BLOCKS = 2  # How many blocks are searched for the title. Front matter may come before it.
# An import that removes over half of a document's blocks gets a warning, unless the document had fewer than this many.
_FEWEST_BLOCKS_TO_WARN = 10


class Manuscript:
    """A file's text, read before the write lock is taken."""

    def __init__(self, file: TextFile) -> None:
        self.name = valid_unicode(file.name)
        self.encoding = file.encoding.name
        self.text = file.read()
        # A UTF-8 file is later given back byte for byte, so its byte-order mark, if it has one, stays in the text.
        if self.encoding == "utf-8":
            self.text = file.encoding.mark.decode() + self.text
        self.is_markdown = os.path.splitext(file.name)[1].lower() not in (".txt", ".text")
        if "\0" in self.text:
            raise Invalid(f"{file.name} holds a NUL, so it is not text", "save it as Markdown or plain text")

    def layout(self, writer: Writer) -> Layout:
        """Cut the text into blocks. Secrets are masked first, since a private key can span paragraphs."""
        text = valid_unicode(self.text)
        layout = cut(writer.redact(text), is_markdown=self.is_markdown)
        if not layout.blocks:
            raise Invalid(f"{self.name} has no text", "to end a document, use 'retire'")
        if len(layout.blocks) > _MOST_BLOCKS:
            raise Invalid(f"{self.name} has more than {_MOST_BLOCKS:,} paragraphs", "import it in parts")
        if max(len(layout.ending), *(len(block.gap) for block in layout.blocks)) > _WIDEST_GAP:
            raise Invalid(f"{self.name} has over {_WIDEST_GAP:,} blank characters in a row", "remove them")
        for block in layout.blocks:
            block.text = writer.clean(block.text)
        if self.encoding != "utf-8":
            writer.warn(f"{self.name} was read as {self.encoding}, and is given back as UTF-8")
        return layout


def import_document(writer: Writer, manuscript: Manuscript, draft: Draft) -> tuple[Outcome, list[JsonObject]]:
    """Store the manuscript as a document's next version. Return the outcome, and the list of changes.

    The draft has the document's `key`, and perhaps a `name`.
    """
    layout = manuscript.layout(writer)
    _leave_out_erased(writer, layout, draft.key or "")
    draft.source = draft.source or manuscript.name
    node = _find_or_create(writer, draft, _title(layout) or manuscript.name)
    earlier_revisions = revisions(writer.snapshot, node)
    last_at = earlier_revisions[-1].at if earlier_revisions else BEGINNING
    at = writer.time_in_order(draft, node.key, last_at)  # Refuses a time in the future, or before `last_at`.
    reviser = Reviser(writer, node, attribution=draft, at=at)
    old = Document(writer.snapshot, node)
    last_id_before = writer.last_id
    blocks = reviser.store(old, layout)
    has_stored_nothing = writer.last_id == last_id_before
    if earlier_revisions and has_stored_nothing:
        # The text is unchanged, so there is no new revision. The write may still have renamed the document.
        return Outcome(node.key, earlier_revisions[-1].id, created=writer.created), []

    block_changes = changes.compare(old.blocks, blocks)
    counts = changes.tally(block_changes)
    number = len(earlier_revisions) + 1
    description = f"revision {number}: {changes.summary(counts) or 'only white space changed'}"
    revision = reviser.add(
        "event",
        type=REVISION,
        key=writer.numbered_key(f"{node.key}/r", number),
        text=f"{node.key}, {description}",
        about=[node.key],
        attrs={"revision": number, "words": _word_count(blocks), **counts},
        why=draft.why,
    )
    if len(old.blocks) >= _FEWEST_BLOCKS_TO_WARN and counts["removed"] > len(old.blocks) / 2:
        writer.warn(f"that removed {counted(counts['removed'], 'block')}; if it is the wrong file, void this write")
    outcome = Outcome(node.key, revision.id, created=True)
    outcome.notes.append(description)
    return outcome, block_changes


def _leave_out_erased(writer: Writer, layout: Layout, key: str) -> None:
    """Remove from the layout each block that was once erased from the document `key`."""
    erased = RemovedFilter(writer)
    first_gap = layout.blocks[0].gap
    kept_blocks = []
    for block in layout.blocks:
        digest = removed.of_block(key, block.text)
        was_erased = erased.count_if_removed(digest)  # Also counts the block, for the warning that `report` gives.
        if not was_erased:
            kept_blocks.append(block)
    layout.blocks = kept_blocks
    if not layout.blocks:
        raise Refused(f"all of this text was erased from {key}, and stays out", "to bring it back, use another key")
    # Keep the white space at the start of the text, even if the first block was left out.
    layout.blocks[0].gap = first_gap
    erased.report()


def _word_count(blocks: list[StoredBlock]) -> int:
    return sum(len(words(block.text)) for block in blocks if block.type == PARAGRAPH)


def _title(layout: Layout) -> str:
    for block in layout.blocks[:_TITLE_BLOCKS]:
        if block.type == SECTION:
            title: str = heading(block.text).title
            return title[:_LONGEST_TITLE]
    return ""


def _find_or_create(writer: Writer, draft: Draft, title: str) -> Node:
    """Return the document's entity, creating it if need be. An existing entity, such as a `book`, keeps its type."""
    key = draft.key or ""
    node = writer.node_with_key(key)
    if node is None:
        writer.add(draft.with_same_speaker("entity", key=key, type=DOCUMENT, name=draft.name or title, at=draft.at))
        return writer.node(key)
    type = writer.snapshot.terms[node.type]
    is_a_block = fold(type) in (SECTION, PARAGRAPH)
    if not node.is_entity or is_a_block or node.type in (DEFINITION, MEMORY, PERSON):
        raise Refused(f"{node.key} is already the key of a {type}", "choose another key")
    if ending := writer.snapshot.ending(node.id, NEVER):  # Looking as of NEVER finds a future retirement too.
        raise Refused(f"{node.key} was retired on {writer.zone.short(ending.at)}", "choose another key")
    if draft.name and draft.name.strip() != writer.snapshot.name(node.id):
        writer.add(draft.with_same_speaker("rename", ref=node.key, name=draft.name, at=draft.at))
    return node
