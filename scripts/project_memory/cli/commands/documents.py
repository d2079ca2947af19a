"""The commands that keep a document's versions and its comments.

A document is stored as blocks, which are its sections and paragraphs. Each has a key, such as `doc:guide/p1`. A
command's REF may name the whole document or one block.
"""

from __future__ import annotations

import re
import sys

from project_memory.cli import render
from project_memory.cli.call import Call, Reply
from project_memory.cli.inputs import open_text
from project_memory.cli.speakers import speaker_and_evidence
from project_memory.cli.usage import READS, WRITES, command
from project_memory.cli.writes import attribution_of, fields_of, receipt_reply, write, writer_for
from project_memory.documents import changes, comments
from project_memory.documents.document import Document, locate, outline, read
from project_memory.documents.word_diff import word_diff
from project_memory.model.drafts import Draft
from project_memory.model.errors import Invalid
from project_memory.model.keys import shown_key
from project_memory.model.text import clip, counted, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

_DEFAULT_LIMIT = 50
# The most characters that are shown of each sort of text.
_TITLE_LENGTH = 100
_PASSAGE_LENGTH = 200
_COMMENT_LENGTH = 300
_WORD_DIFF_LENGTH = 1000
# Matches any control character, apart from tab and line feed.
_CONTROL_CHARACTERS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f]"


@command("document import FILE --key KEY [--name TITLE] [--at T]", WRITES)
def import_file(call: Call) -> Reply:
    """Read Markdown or plain text as a document's next version. Only what changed is recorded.

    document import - --key doc:guide --at 2026-01-10 <<< $'# Guide\\n\\nInvoices go out monthly.'
    """
    from project_memory.documents.importing import MAX_DOCUMENT_BYTES, Manuscript, import_document

    draft = attribution_of(call)
    draft.key = call.required("key")
    draft.name = call.text("name")
    manuscript = Manuscript(open_text(call, call.required_path("file"), limit=MAX_DOCUMENT_BYTES))
    with writer_for(call) as writer:
        writer.progress = call.progress_reporter("indexing")
        outcome, block_changes = import_document(writer, manuscript, draft)
        receipt = writer.receipt(outcome)
    reply = receipt_reply(call, receipt, writer.warnings, verb="imported")
    reply.data.update(changes=len(block_changes), **changes.tally(block_changes))
    return reply


@command("document show REF [--outline] [--keys]", READS)
def show(call: Call) -> Reply:
    """A document's text exactly as it was imported, or that of one section or paragraph.

    --outline lists the sections. --keys prints each paragraph on one line, after its key. To comment on a
    paragraph, you need that key.

        document show doc:guide --as-of 2026-02-01
        document show doc:guide --keys
    """
    snapshot = call.snapshot()
    part, document_node = locate(snapshot, call.required("ref"))  # `part` may be the whole document.
    document = read(snapshot, document_node)
    blocks = document.require_blocks_under(part)
    data: JsonObject = {"key": part.key, "document": document_node.key, "name": snapshot.name(part.id)}
    if call.has("outline"):
        sections = outline(blocks)
        return Reply({**data, "outline": sections}, "\n".join(map(_section_line, sections)))
    text = document.text() if part.id == document_node.id else document.excerpt(blocks)
    data.update(text=text, blocks=[{"key": block.key, "type": block.type, "text": block.text} for block in blocks])
    if call.has("keys"):
        return Reply(data, "\n".join(f"{block.key}  {one_line(block.text)}" for block in blocks))
    if sys.stdout.isatty():
        text = _safe_for_terminal(text)
    return Reply(data, text, exact=True)  # With `exact`, no line break is added at the end.


@command("document diff REF [--from T] [--to T] [--limit N]", READS)
def diff(call: Call) -> Reply:
    """What changed between two dates. By default, what the latest import changed.

    document diff doc:guide --from 2026-01-01 --to today
    """
    if call.has("to") and call.has("as-of"):
        raise call.command.error("--to and --as-of mean the same here, so give one")
    snapshot = call.snapshot()
    from_time = call.resolve_time("from")
    to_time = call.resolve_time("to")
    if to_time is not None:
        snapshot = snapshot.at(to_time)
    if from_time is not None and from_time > snapshot.as_of:
        raise Invalid("the period ends before it starts", "swap --from and --to")
    part, document_node = locate(snapshot, call.required("ref"))  # `part` may be the whole document.
    new_version = read(snapshot, document_node)
    if from_time is None:
        old_snapshot = changes.before_last_revision(snapshot, document_node)
    else:
        old_snapshot = snapshot.at(from_time)
    old_version = Document(old_snapshot, document_node)  # Unlike `read`, this allows a document with no text yet.
    block_changes = changes.compare(old_version.blocks, new_version.blocks)
    if part.id != document_node.id:
        blocks_in_part = [*old_version.blocks_under(part), *new_version.blocks_under(part)]
        keys_in_part = {block.key for block in blocks_in_part}
        block_changes = [change for change in block_changes if change["key"] in keys_in_part]
    shown_changes = _limited(call, block_changes)
    counts = changes.tally(block_changes)
    if block_changes:
        summary = changes.summary(counts)
    elif part.id == document_node.id and old_version.text() != new_version.text():
        summary = "Only white space changed."
    else:
        summary = "Nothing changed."
    data = {
        "key": part.key,
        "changes": shown_changes,
        "total": len(block_changes),
        "truncated": len(shown_changes) < len(block_changes),
        **counts,
    }
    footer = [*render.truncation_note(len(shown_changes), len(block_changes)), summary]
    # Word diffs are slow to make, so the text is built only if it is to be printed.
    return Reply(data, lambda: "\n".join([*map(_change_line, shown_changes), *footer]))


@command("document comment REF TEXT [--for REF] [--due T] [--key K] [--at T]", WRITES)
def add_comment(call: Call) -> Reply:
    """Comment on a paragraph, a section or a document. By default it waits on the document's first importer.

    document comment doc:guide/p1 'Say what happens on a holiday' --key comment:holiday --for person:ana
    """
    draft = _draft_with_text(call)
    draft.key = call.text("key")
    draft.waits_on = call.text("for")
    draft.due = call.text("due")
    return write(call, lambda writer: comments.comment(writer, call.required("ref"), draft))


@command("document comments REF [--all] [--limit N]", READS)
def list_comments(call: Call) -> Reply:
    """The open comments on a document or a part of it, in reading order. --all adds the resolved ones.

    document comments doc:guide
    """
    snapshot = call.snapshot()
    part, document_node = locate(snapshot, call.required("ref"))  # `part` may be the whole document.
    listed_comments = comments.comments(read(snapshot, document_node), part)
    if not call.has("all"):
        listed_comments = [comment for comment in listed_comments if comment["status"] == "current"]
    shown_comments = _limited(call, listed_comments)
    lines = [*map(_comment_line, shown_comments), *render.truncation_note(len(shown_comments), len(listed_comments))]
    data = {
        "comments": shown_comments,
        "total": len(listed_comments),
        "truncated": len(shown_comments) < len(listed_comments),
    }
    text_if_none = "There are no comments." if call.has("all") else "There are no open comments."
    return Reply(data, "\n".join(lines) or text_if_none)


@command("document resolve COMMENT [TEXT] [--at T]", WRITES)
def resolve(call: Call) -> Reply:
    """Resolve a comment, perhaps with a reply.

    document resolve comment:holiday 'They go out on the next working day'
    """
    draft = _draft_with_text(call)
    return write(call, lambda writer: comments.resolve(writer, call.required("comment"), draft), verb="resolved")


def _draft_with_text(call: Call) -> Draft:
    """Return a draft that holds the call's TEXT, and who says so, why and when."""
    fields = fields_of(call)
    draft_fields = {name: fields.get(name) for name in ("text", "by", "quote", "why", "source", "at")}
    return Draft(record="", **draft_fields)  # The draft only carries these fields, so it has no form (`record`).


def _limited(call: Call, items: list[JsonObject]) -> list[JsonObject]:
    """Return as many of the items as --limit allows. A limit of 0 means all."""
    limit = call.number("limit", default=_DEFAULT_LIMIT)
    return items[:limit] if limit else items


def _safe_for_terminal(text: str) -> str:
    """Replace the control characters, which a terminal would take as commands."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return re.sub(_CONTROL_CHARACTERS, "\N{REPLACEMENT CHARACTER}", text)


def _section_line(section: JsonObject) -> str:
    sizes = f"{counted(section['paragraphs'], 'paragraph')}, {counted(section['words'], 'word')}"
    if not section["key"]:
        return f"(before any heading) ({sizes})"
    indent = "  " * (section["level"] - 1)
    return f"{indent}{section['key']} {clip(section['title'], _TITLE_LENGTH)} ({sizes})"


def _change_line(change: JsonObject) -> str:
    """Describe a change to one block: "edited doc:guide/p2: ..." or "added doc:guide/p3 after doc:guide/p2: ..."."""
    head = f"{change['change']} {change['key']}"
    if change["change"] == "edited":
        text = clip(word_diff(change["before"], change["after"]), _WORD_DIFF_LENGTH)
        if change["moved"]:
            head += ", moved"
    else:
        text = clip(change["after"] or change["before"], _PASSAGE_LENGTH)  # A removed block has only "before".
    if change["moved"] or change["change"] == "added":
        head += f" after {change['follows']}" if change["follows"] else " at the start"
    return f"{head}: {text}"


def _comment_line(comment: JsonObject) -> str:
    """Describe one comment. In its marks, "its text" means the passage that was commented on."""
    is_open = comment["status"] == "current"
    marks = [f"for {party}" for party in comment["for"]] if is_open else [comment["status"]]
    if comment["removed"]:
        marks.append("its text was removed")
    elif comment["edited_since"]:
        marks.append("its text has changed")
    day, _, _ = comment["at"].partition("T")
    line = f"{shown_key(comment['key'])} on {shown_key(comment['on'])} ({day}, {speaker_and_evidence(comment)})"
    line += f" [{', '.join(marks)}]"
    line += f" {clip(comment['text'], _COMMENT_LENGTH)}"
    if comment["resolution"]:
        line += f" Reply: {clip(comment['resolution'], _PASSAGE_LENGTH)}"
    return line
