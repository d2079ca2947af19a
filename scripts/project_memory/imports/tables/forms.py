"""Turns the rows of a table into drafts. There is one public function for each value of --as.

A row is given by its index. A column's `twins` are the later columns with the same header. `plan.uses` notes what each
column was taken to be, for the report.
"""

from __future__ import annotations

from collections import Counter, namedtuple
from collections.abc import Iterator, Mapping, Sequence
from typing import Union

from project_memory.imports.tables.columns import TypedColumn
from project_memory.imports.tables.plan import ColumnPlan
from project_memory.imports.tables.sheet import Column
from project_memory.model import values
from project_memory.model.drafts import Draft, LinkDraft
from project_memory.model.errors import Invalid
from project_memory.model.text import fold
from project_memory.model.values import Untyped

# What one row has under one header: a value, or a list if several columns share the header. `Untyped` is text that the
# writer reads as whichever kind its predicate holds.
RowValue = Union[Untyped, list[Untyped]]


class RowDraft(namedtuple("RowDraft", ["row", "draft"])):
    __slots__ = ()
    row: int  # The index of the draft's row, or of its first row if it has several.
    draft: Draft


def entities(plan: ColumnPlan) -> Iterator[RowDraft]:
    """Yield an entity for each row. Rows with the same key may differ only if they are for different times."""
    columns = _typed_columns(plan, plan.value_columns)
    first_by_key_and_time: dict[tuple[str, str | None], RowDraft] = {}
    for row, key in enumerate(plan.keys):
        draft = Draft(
            "entity",
            key=key,
            type=plan.type,
            at=plan.times[row],
            name=plan.names[row],
            text=plan.texts[row],
            facts=_values_in(row, columns),
        )
        first = first_by_key_and_time.setdefault((fold(key), draft.at), RowDraft(row, draft))
        if (draft.name, draft.text, draft.facts) != (first.draft.name, first.draft.text, first.draft.facts):
            problem = f"{key} has other values on line {plan.sheet.lines[first.row]}"
            plan.sheet.add_problem(row, problem, "keep one of the rows")
        yield RowDraft(row, draft)


def events(plan: ColumnPlan) -> Iterator[RowDraft]:
    """Yield one event for each key, merged from all the rows that have the key.

    With --each, every row also adds one link, such as an order's line item. The columns after the --each column are
    then attributes of that link, and not of the event.
    """
    each = plan.each_column
    if each and each not in plan.value_columns:  # The column already has another use, such as the key.
        raise Invalid(f"{each.header} cannot be both --each and the {plan.uses[each.name]}")
    if each and each.twins:
        raise Invalid(f"several columns are called {each.name}, so it cannot be --each", "use --link instead")
    split_index = plan.value_columns.index(each) + 1 if each else len(plan.value_columns)
    # These are the columns up to and including the --each column, or all the columns if there is no --each.
    clearable_columns = plan.value_columns[:split_index]
    # A time column belongs to the event, even if it stands after the --each column.
    item_columns = [column for column in plan.value_columns[split_index:] if column not in plan.time_columns]
    event_columns = [column for column in plan.value_columns if column is not each and column not in item_columns]

    columns = _typed_columns(plan, event_columns)
    link_names = [name for name, typed in columns.items() if typed.kind == values.REF]
    for name in link_names:
        plan.uses[name] = "link"
    line_items = _LineItems(plan, each, item_columns) if each else None
    time_and_text = {"at": TypedColumn(values.INSTANT, plan.times), "text": TypedColumn(values.TEXT, plan.texts)}

    for rows in _rows_by_key(plan).values():
        attrs = {}
        links: list[LinkDraft] = []
        for name, value in _agreed_values(plan, rows, columns).items():
            if name in link_names:
                links += [LinkDraft(name, str(target)) for target in _as_list(value)]
            else:
                attrs[name] = value
        # The rows must agree on the event's time and text too.
        fields = _agreed_values(plan, rows, time_and_text)
        at = str(fields["at"]) if "at" in fields else _required_time(plan, rows[0])
        text = str(fields["text"]) if "text" in fields else None
        if line_items:
            links += line_items.links(rows)
        # With --update, an empty cell removes the value that the stored event has.
        filled_names = {*attrs, *(link.predicate for link in links)}
        cleared = [column.name for column in clearable_columns if column.name not in filled_names]
        key = plan.keys[rows[0]]
        draft = Draft("event", key=key, type=plan.type, at=at, text=text, attrs=attrs, links=links, cleared=cleared)
        yield RowDraft(rows[0], draft)


class _LineItems:
    """Makes the links for the --each column: one for each row, with the later columns as its attributes."""

    def __init__(self, plan: ColumnPlan, each: Column, attribute_columns: list[Column]) -> None:
        self.sheet = plan.sheet
        self.each = each
        self.attributes = _typed_columns(plan, attribute_columns, via=each.name)
        self.targets = plan.targets(each)
        plan.uses[each.name] = "link, one a row"

    def links(self, rows: list[int]) -> Iterator[LinkDraft]:
        for row in rows:
            attrs = _values_in(row, self.attributes)
            if target := self.targets[row]:
                yield LinkDraft(self.each.name, target, attrs)
            elif attrs and not self.each.cells[row]:  # A cell that is filled but wrong was reported by `plan.targets`.
                self.sheet.add_problem(row, "it has values for a link, but no target", "fill it in")


def _rows_by_key(plan: ColumnPlan) -> dict[str, list[int]]:
    groups: dict[str, list[int]] = {}
    for row, key in enumerate(plan.keys):
        groups.setdefault(fold(key), []).append(row)
    return groups


def _agreed_values(plan: ColumnPlan, rows: list[int], columns: Mapping[str, TypedColumn]) -> dict[str, RowValue]:
    """Merge the rows of one event. Each may leave a cell empty, but two may not fill it differently."""
    first, *others = rows
    merged = _values_in(first, columns)
    if not plan.keys[first]:  # These rows share only the lack of a key, which has been reported already.
        return merged
    for row in others:
        for name, value in _values_in(row, columns).items():
            earlier_value = merged.setdefault(name, value)
            if earlier_value != value and not _has_problem(plan, row):
                problem = f"{plan.keys[row]} has another {name} on line {plan.sheet.lines[first]}"
                hint = "what varies goes after the --each column" if plan.each_column else "for line items, use --each"
                plan.sheet.add_problem(row, problem, hint)
                break
    return merged


def links(plan: ColumnPlan) -> Iterator[RowDraft]:
    """Yield a link for each row, from the event that its key names.

    The first value column that holds keys gives the link's name and target. The other columns become its attributes.
    """
    column = next((column for column in plan.value_columns if plan.is_link(column)), None)
    if column is None:
        raise Invalid("no column holds known keys to link to", "import those first, or name it: --link COLUMN=TYPE")
    drafts = _link_drafts(plan, column)
    return _as_amendments(drafts) if plan.options.update else drafts


def _link_drafts(plan: ColumnPlan, column: Column) -> Iterator[RowDraft]:
    if column.twins:
        raise Invalid(f"several columns are called {column.name}", "give each link a row, or use --as events")
    targets = plan.targets(column)
    attributes = _typed_columns(plan, [other for other in plan.value_columns if other is not column], via=column.name)
    plan.uses[column.name] = "link"
    occurrences = _OccurrenceCounter()
    for row, (key, target) in enumerate(zip(plan.keys, targets)):
        if not column.cells[row]:
            plan.sheet.add_problem(row, f"{column.header} is empty", "every row needs its target")
        if target:
            attrs = _values_in(row, attributes)
            occurrence = occurrences.next_number(key, target, attrs)
            yield RowDraft(
                row, Draft("link", event=key, predicate=column.name, to=target, attrs=attrs, occurrence=occurrence)
            )


def _as_amendments(link_drafts: Iterator[RowDraft]) -> Iterator[RowDraft]:
    """For --update, group the links into one amendment for each event, which replaces its links of that name."""
    first_rows: dict[str, int] = {}
    links_by_event: dict[str, list[LinkDraft]] = {}
    for row, link in link_drafts:
        first_rows.setdefault(link.event, row)
        links_by_event.setdefault(link.event, []).append(LinkDraft(link.predicate, link.to, link.attrs))
    for event, row in first_rows.items():
        yield RowDraft(row, Draft("amend", ref=event, links=links_by_event[event]))


def facts(plan: ColumnPlan) -> Iterator[RowDraft]:
    """Yield a fact for each filled cell. A column called `until` says when the row's facts end."""
    until = plan.sheet.find("until")
    if until is None:
        yield from _drafts_per_cell(plan, "fact", plan.value_columns)
        return
    ends = plan.reader.times(until)
    plan.uses["until"] = "end"
    value_columns = [column for column in plan.value_columns if column is not until]
    for fact in _drafts_per_cell(plan, "fact", value_columns):
        fact.draft.until = ends[fact.row]
        yield fact


def observations(plan: ColumnPlan) -> Iterator[RowDraft]:
    """Yield an observation for each filled cell.

    A row with no time gets the time at which the file was saved. So importing the same file again stores nothing new.
    """
    for observation in _drafts_per_cell(plan, "observation", plan.value_columns):
        observation.draft.at = observation.draft.at or plan.sheet.saved_at
        yield observation


def _drafts_per_cell(plan: ColumnPlan, form: str, value_columns: list[Column]) -> Iterator[RowDraft]:
    """Yield a draft for each filled cell, with its column as the predicate. `form` is "fact" or "observation"."""
    if [column.name for column in value_columns] == ["predicate", "value"]:
        value_columns = _pivoted(plan, *value_columns)
    columns = _typed_columns(plan, value_columns)
    occurrences = _OccurrenceCounter()
    for row, key in enumerate(plan.keys):
        for predicate, cell in _values_in(row, columns).items():
            at = _required_time(plan, row)
            for value in _as_list(cell):
                occurrence = occurrences.next_number(key, predicate, value, at)
                yield RowDraft(
                    row, Draft(form, subject=key, predicate=predicate, value=value, at=at, occurrence=occurrence)
                )


def _pivoted(plan: ColumnPlan, predicate_column: Column, value_column: Column) -> list[Column]:
    """Turn a table with a predicate and a value in each row into one with a column for each predicate."""
    plan.uses["predicate"] = "predicate"
    plan.uses["value"] = "value"
    columns: dict[str, Column] = {}
    for row, predicate in enumerate(predicate_column.cells):
        if not predicate:
            plan.sheet.add_problem(row, "its predicate is missing", "fill it in")
            continue
        if predicate not in columns:
            columns[predicate] = Column(predicate, ["" for _ in value_column.cells])
        columns[predicate].cells[row] = value_column.cells[row]
    return list(columns.values())


class _OccurrenceCounter:
    """Numbers identical rows from 1, so that the second is stored too and not taken for a repeat of the first."""

    def __init__(self) -> None:
        self.seen: Counter[str] = Counter()

    def next_number(self, *content: object) -> int:
        text = repr(content)
        self.seen[text] += 1
        return self.seen[text]


def _typed_columns(plan: ColumnPlan, columns: Sequence[Column], via: str | None = None) -> dict[str, TypedColumn]:
    """Read the columns that are not empty, and return them by name. `via` is the link whose attributes they are."""
    return {column.name: plan.read_values(column, via) for column in columns if not column.is_empty}


def _values_in(row: int, columns: Mapping[str, TypedColumn]) -> dict[str, RowValue]:
    """Return a row's values by column name, without empty cells. A header that several columns share gives a list."""
    row_values: dict[str, RowValue] = {}
    for name, column in columns.items():
        if column.twins:
            cells = [part.cells[row] for part in (column, *column.twins)]
            if filled := [Untyped(cell) for cell in cells if cell is not None]:
                row_values[name] = filled
        elif column.cells[row] is not None:
            row_values[name] = Untyped(column.cells[row])
    return row_values


def _as_list(cell: RowValue) -> list[Untyped]:
    return cell if isinstance(cell, list) else [cell]


def _required_time(plan: ColumnPlan, row: int) -> str | None:
    """Return the row's time. In a table with times, report a row that has none, unless it is reported already."""
    at = plan.times[row]
    if at is None and plan.time_columns and not _has_problem(plan, row):
        plan.sheet.add_problem(row, "its time is missing", "fill it in")
    return at


def _has_problem(plan: ColumnPlan, row: int) -> bool:
    return plan.sheet.lines[row] in plan.sheet.bad_lines()


DRAFTS_BY_FORM = {"entities": entities, "events": events, "facts": facts, "links": links, "observations": observations}
