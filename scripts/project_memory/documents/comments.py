"""Comments on a document or a part of one. Each waits on someone until it is resolved."""

from __future__ import annotations

from project_memory.documents.document import DOCUMENT, Document, locate, revisions
from project_memory.model.drafts import Draft, iso_instant
from project_memory.model.errors import Invalid, Refused
from project_memory.model.records import Node
from project_memory.model.text import fold, shell_word
from project_memory.model.vocabulary import ABOUT, ENTITY_TEXT, PERSON
from project_memory.query.describe import summary
from project_memory.query.pending import waits_on
from project_memory.store.questions.documents import comment_links, is_entity_in_force
from project_memory.store.snapshot import Snapshot
from project_memory.writing.outcome import Outcome
from project_memory.writing.writer import Writer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

COMMENT = "comment"
RESOLUTION = "comment-resolution"


def comment(writer: Writer, ref: str, draft: Draft) -> Outcome:
    """Add a comment on the document or block `ref`.

    The draft must have `text`, and may have `key`, `due` and `waits_on`. Without `waits_on`, the comment waits on the
    document's author.
    """
    snapshot = writer.snapshot
    if not draft.text or not draft.text.strip():
        raise Invalid("a comment needs text")
    node, document = locate(snapshot, ref)
    at = writer.at(draft)
    if not is_entity_in_force(snapshot.at(at), node):
        raise Refused(
            f"{node.key} is not in the text on {snapshot.zone.short(at)}", f"see: history {shell_word(node.key)}"
        )
    if draft.key is None:  # Repeating an open comment adds nothing, unless the repeat is given a key of its own.
        repeated = _open_comment_with_text(snapshot, node, writer.clean(draft.text))
        if repeated:
            return Outcome(repeated.key, repeated.id, created=False)

    addressee = draft.waits_on or _author(snapshot, document)
    event = draft.with_same_speaker(
        "event", type=COMMENT, text=draft.text, at=draft.at, why=draft.why, about=[node.key], waits_on=addressee
    )
    event.key = draft.key or _next_key(writer)
    if draft.due:
        deadline = writer.span(draft.due, ahead=True).last  # For "friday", the end of the coming Friday.
        event.attrs = {"due": iso_instant(deadline)}
    outcome = writer.add(event)
    outcome.notes.append(f"on {node.key}, for {writer.node(addressee).key}")
    return outcome


def _next_key(writer: Writer) -> str:
    count = writer.snapshot.count(writer.snapshot.terms.find(COMMENT), is_entity=False)
    return writer.numbered_key(f"{COMMENT}:", first=count + 1)


def _open_comment_with_text(snapshot: Snapshot, node: Node, text: str) -> Node | None:
    for event in snapshot.events_linking(node.id, ABOUT):
        if _is_comment(snapshot, event) and event.text == text and not snapshot.ending(event.root):
            return event
    return None


def _author(snapshot: Snapshot, document: Node) -> str:
    """Return the key of the person who first imported a document.

    If no person did, return the key of the memory's owner. If there is no owner either, return the importer's key.
    """
    first_import = revisions(snapshot, document)[0]
    importer = snapshot.node(first_import.actor)
    if importer.type == PERSON:
        return snapshot.key(importer.id)
    return snapshot.key(snapshot.owner() or importer.id)


def _is_comment(snapshot: Snapshot, node: Node) -> bool:
    return not node.is_entity and fold(snapshot.terms[node.type]) == COMMENT


def resolve(writer: Writer, ref: str, draft: Draft) -> Outcome:
    """Resolve a comment. The draft's `text`, if it has one, is the reply."""
    snapshot = writer.snapshot
    node = writer.node(ref)
    if not _is_comment(snapshot, node):
        raise Refused(f"{node.key} is not a comment", "to see the keys of comments, run: document comments KEY")
    if ending := snapshot.ending(node.root):  # The comment is already resolved or closed.
        return Outcome(node.key, ending.record, created=False)
    key = writer.numbered_key(f"{node.key}/resolution-", first=1)
    event = draft.with_same_speaker(
        "event", type=RESOLUTION, key=key, text=draft.text, at=draft.at, why=draft.why, resolves=[node.key]
    )
    return Outcome(node.key, writer.add(event).id, created=True)


def comments(document: Document, node: Node) -> list[JsonObject]:
    """Return the comments on `node`, which is the document or a part of it, in reading order.

    For the whole document, the comments on removed blocks are included, and come last.
    """
    snapshot = document.snapshot
    terms = snapshot.terms
    target_ids = [block.id for block in document.require_blocks_under(node)]
    links = comment_links(
        snapshot, document.node, document_predicate=terms.find(DOCUMENT), comment_type=terms.find(COMMENT)
    )
    is_whole_document = node.id == document.node.id
    if is_whole_document:
        target_ids.insert(0, node.id)
    reading_order = {target: place for place, target in enumerate(target_ids)}
    after_all = len(reading_order)
    wanted_links = [link for link in links if is_whole_document or link.target in reading_order]
    wanted_links.sort(key=lambda link: (reading_order.get(link.target, after_all), link.comment, link.target))
    return [
        _describe(snapshot, snapshot.exact_node(link.comment), link.target, is_removed=link.target not in reading_order)
        for link in wanted_links
    ]


def _describe(snapshot: Snapshot, node: Node, target: int, *, is_removed: bool) -> JsonObject:
    """Return the comment `node` as JSON. `target` is the id of the block or document that it is on."""
    passage = snapshot.fact_text(target, ENTITY_TEXT)
    last_id_when_commented = snapshot.write_of(node.root).last
    snapshot_when_commented = snapshot.at(node.at, last_known_id=last_id_when_commented)
    return {
        **summary(snapshot, node),
        "on": snapshot.key(target),
        "for": waits_on(snapshot, node),
        "passage": passage,
        "edited_since": snapshot_when_commented.fact_text(target, ENTITY_TEXT) != passage,
        "removed": is_removed,
        "resolution": _resolution(snapshot, node),
    }


def _resolution(snapshot: Snapshot, node: Node) -> str | None:
    """Return the reply that resolved a comment, or else the reason that was given for ending it."""
    ending = snapshot.ending(node.root)
    if ending is None:
        return None
    cause = snapshot.record(ending.record)
    if isinstance(cause, Node) and cause.text:
        return cause.text
    return cause.why if cause else None
