"""Stores the rows of a table: all of them, or none."""

from __future__ import annotations

from collections.abc import Callable

from project_memory.imports.tables.forms import DRAFTS_BY_FORM, RowDraft
from project_memory.imports.tables.options import TableOptions
from project_memory.imports.tables.plan import ColumnPlan
from project_memory.imports.tables.sheet import Sheet
from project_memory.model.drafts import Draft
from project_memory.model.errors import Failure
from project_memory.model.text import fold
from project_memory.writing.writer import Writer

_DRAFTS_BETWEEN_PROGRESS = 1000


def import_table(
    writer: Writer,
    sheet: Sheet,
    options: TableOptions,
    attribution: Draft,
    progress: Callable[[int, int], None] | None = None,
) -> dict[str, str]:
    """Store the sheet's rows, and return what each column was taken to be, by the column's name.

    `attribution` gives the actor, quote, reason and source of every row.
    """
    source = attribution.source or sheet.name
    # This draft is never stored, so it needs no form. It only carries the fields that every row gets.
    attribution = Draft(record="", by=attribution.by, quote=attribution.quote, why=attribution.why, source=source)
    drafts_by_key: dict[str, Draft] = {}  # The writer looks here when a row refers to a later one.
    with writer.reading(sheet.name, declared_later=lambda key: drafts_by_key.get(fold(key))):
        plan = ColumnPlan(writer, sheet, options, attribution)
        if not sheet.lines or not plan.type:  # There are no rows, or none with a usable key.
            sheet.problems.raise_if_any()
            return plan.uses
        drafts = list(DRAFTS_BY_FORM[options.form](plan))
        drafts_by_key.update((fold(draft.key), draft) for _, draft in drafts if draft.key)
        _add_all(plan, drafts, attribution, progress)
        sheet.problems.raise_if_any()
    plan.removed.report()  # Warns of what was left out because it had been erased or retracted.
    for warning in sheet.warnings:
        writer.warn(warning)
    return {column.name: plan.uses.get(column.name, "empty") for column in sheet.columns}


def _add_all(
    plan: ColumnPlan, drafts: list[RowDraft], attribution: Draft, progress: Callable[[int, int], None] | None
) -> None:
    """Add the drafts of all rows that have no problem yet.

    Go on after a failure, so that the failures of all rows are reported together.
    """
    sheet = plan.sheet
    bad_lines = sheet.bad_lines()
    for done, (row, draft) in enumerate(drafts):
        draft.set(by=attribution.by, quote=attribution.quote, why=attribution.why, source=attribution.source)
        draft.set(from_table=True, update=plan.options.update)
        line = sheet.lines[row]  # `row` is the row's index, and `line` is its line number in the file.
        has_usable_key = bool(plan.keys[row])
        if line not in bad_lines and has_usable_key:
            try:
                # An import must not bring back what was erased or retracted. This takes any such values out of the
                # draft, and is false if the whole draft has to stay out.
                if plan.removed.strip_and_admit(draft):
                    plan.writer.add(draft)
            except Failure as failure:
                sheet.problems.add(line, failure)
        if progress and done % _DRAFTS_BETWEEN_PROGRESS == 0:
            progress(done, len(drafts))
