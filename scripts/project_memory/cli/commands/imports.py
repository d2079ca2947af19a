"""The `import` command. It works out what kind of file it was given, and calls the reader for that kind.

The larger readers are imported only when they are needed.
"""

from __future__ import annotations

import os

from project_memory.cli.call import Call, Reply
from project_memory.cli.commands.record import record_file
from project_memory.cli.guesses import hint_for
from project_memory.cli.inputs import open_text
from project_memory.cli.parser import Grammar
from project_memory.cli.usage import WRITES, command
from project_memory.cli.writes import attribution_of, bulk_reply, writer_for
from project_memory.imports.other_tools.importing import detect_tool, import_from_tool
from project_memory.imports.tables.options import FORMS as TABLE_FORMS
from project_memory.imports.tables.options import TableOptions
from project_memory.imports.tables.sheet import MAX_SHEET_BYTES, Sheet
from project_memory.imports.tables.spellings import DATE_ORDERS, DECIMAL_MARKS
from project_memory.model.decoding import TextFile
from project_memory.model.errors import BadUsage
from project_memory.model.text import counted, one_line
from project_memory.writing.caller import Caller
from project_memory.writing.writer import Writer

_TABLE_FLAGS = (
    "[--type T] [--key-column C] [--at-column C] [--name-column C] [--text-column C] [--link C=TYPE]... "
    "[--create-missing] [--each C] [--update] [--column-type C=KIND]... [--decimal point|comma] "
    "[--date-order dmy|mdy] [--delimiter D] [--header-line N]"
)
# The flags that go with only some values of --as, each with those values.
_FORMS_FOR_FLAG = {"each": ["events"], "name-column": ["entities"], "text-column": ["entities", "events"]}
_DECIMAL_SIGNS = {".": "point", ",": "comma"}  # --decimal takes the sign itself as well as its name.


@command(f"import FILE [--as FORM] {_TABLE_FLAGS}", WRITES)
def import_file(call: Call) -> Reply:
    """Bring in a table, notes, a conversation or an export. Importing again stores nothing twice.

    For CSV and TSV, FORM is entities, events, facts, links or observations, and --dry-run shows the columns' types.
    FORM is notes for Markdown files and folders, and messages for a host's transcript. With no --as, FILE is JSON Lines
    or an export. The export may be from this program, the MCP reference memory server, beads or engram.

        import - --as entities --type customer --dry-run <<< $'id,name,country\\n7,Acme,Chile'
    """
    path = call.required_path("file")
    form = call.text("as")
    known_forms = (*TABLE_FORMS, "notes", "messages")
    if form is not None and form not in known_forms:
        raise BadUsage(f"unknown form {form!r}", hint_for(form, known_forms))
    if form in TABLE_FORMS:
        return _import_table(call, path, form)

    has_table_flag = any(call.has(name) for name in Grammar(_TABLE_FLAGS).flags)
    is_table_without_form = form is None and path.lower().endswith((".csv", ".tsv"))
    if has_table_flag or is_table_without_form:
        raise call.command.error(f"a table needs --as {'|'.join(TABLE_FORMS)}")
    if form == "notes":
        return _import_notes(call, path)
    if form == "messages":
        return _import_messages(call, path)
    if os.path.isdir(path) or path.lower().endswith(".md"):
        raise call.command.error("notes need --as notes")
    return _import_json_lines(call, path)


def _import_notes(call: Call, path: str) -> Reply:
    from project_memory.imports.notes.importing import record_notes

    attribution = attribution_of(call)
    is_preview_by_agent = call.has("dry-run") and bool(call.caller.agent) and not attribution.quote
    if is_preview_by_agent:
        # The agent shows this preview to ask for the person's consent, so it has no words to quote yet. Without a quote
        # the agent would be refused, so the dry run is made as if the person had run it.
        person = Caller(call.location)  # A caller that names no agent is a person.
        writer = Writer(call.memory, person, dry_run=True)
    else:
        writer = writer_for(call)
    with writer:
        lines = record_notes(writer, path, attribution, encoding=call.text("encoding"))
        if is_preview_by_agent:
            writer.warn("to import decisions, conventions or preferences, you will need the person's words in --quote")
    return bulk_reply(call, writer, lines, items=lines)


def _import_messages(call: Call, path: str) -> Reply:
    from project_memory.imports.messages import record_messages

    if call.has("encoding"):
        raise call.command.error("--encoding does not go with a transcript, which its host writes as UTF-8")
    with writer_for(call) as writer:
        lines = record_messages(writer, path)
    return bulk_reply(call, writer, lines, items=lines)


def _import_table(call: Call, path: str, form: str) -> Reply:
    from project_memory.imports.tables.rows import import_table

    file = open_text(call, path, limit=MAX_SHEET_BYTES)
    options = _table_options(call, form)
    header_line = call.number("header-line", default=0) or None  # With None, `Sheet` finds the header by itself.
    sheet = Sheet(file, delimiter=call.text("delimiter"), header_line=header_line)
    attribution = attribution_of(call)
    with writer_for(call) as writer:
        writer.progress = call.progress_reporter("indexing")
        meaning_by_column = import_table(writer, sheet, options, attribution, call.progress_reporter("importing"))
    row_count = len(sheet.lines)
    meanings = ", ".join(f"{name} ({meaning})" for name, meaning in meaning_by_column.items())
    return bulk_reply(
        call, writer, [f"{counted(row_count, 'row')}: {meanings}"], rows=row_count, columns=meaning_by_column
    )


def _table_options(call: Call, form: str) -> TableOptions:
    decimal = call.text("decimal")
    if decimal in _DECIMAL_SIGNS:
        decimal = _DECIMAL_SIGNS[decimal]
    date_order = call.text("date-order")
    is_decimal_valid = decimal is None or decimal in DECIMAL_MARKS
    is_date_order_valid = date_order is None or date_order in DATE_ORDERS
    if not is_decimal_valid or not is_date_order_valid:
        raise call.command.error("--decimal is point or comma, and --date-order is dmy or mdy")
    for flag, forms in _FORMS_FOR_FLAG.items():
        if call.has(flag) and form not in forms:
            raise call.command.error(f"--{flag} goes with --as {' or '.join(forms)}")
    return TableOptions(
        form=form,
        type=call.text("type"),
        key_column=call.text("key-column"),
        at_column=call.text("at-column"),
        name_column=call.text("name-column"),
        text_column=call.text("text-column"),
        each=call.text("each"),
        decimal=decimal,
        date_order=date_order,
        links=call.pairs("link"),
        column_types=call.pairs("column-type"),
        create_missing=call.has("create-missing"),
        update=call.has("update"),
    )


def _import_other_tool(call: Call, file: TextFile, tool: str) -> Reply:
    """Import the export of another memory tool, which `tool` names."""
    attribution = attribution_of(call)
    with writer_for(call) as writer:
        notes_on_skipped = import_from_tool(writer, file, tool, attribution)
    lines = [f"read as the export of {tool}", *map(one_line, notes_on_skipped)]
    return bulk_reply(call, writer, lines, tool=tool, items=notes_on_skipped)


def _import_json_lines(call: Call, path: str) -> Reply:
    """Import this program's own export, another memory tool's export, or else lines as `record --file` takes them."""
    from project_memory.sync.replay import is_export

    file = open_text(call, path)
    if is_export(file):
        return _import_own_export(call, file)
    if tool := detect_tool(file):
        return _import_other_tool(call, file, tool)
    return record_file(call, file)


def _import_own_export(call: Call, file: TextFile) -> Reply:
    from project_memory.maintenance.transfer import import_export

    dry_run = call.has("dry-run")
    imported = import_export(
        call.caller, file, quote=call.text("quote"), dry_run=dry_run, progress=call.progress_reporter("importing")
    )
    warnings = call.warnings + imported.warnings
    verb = "would add" if dry_run else "added"
    lines = [f"{verb} {counted(imported.added, 'record')}, {imported.repeated:,} already there"]
    lines += [f"warning: {warning}" for warning in warnings]
    data = {
        "write": None,
        "created": imported.added > 0,
        "added": imported.added,
        "repeated": imported.repeated,
        "warnings": warnings,
    }
    if dry_run:
        data["dry_run"] = True
    return Reply(data, "\n".join(lines))
