"""Answers `list`: chooses the columns and the order, and reads one page of rows.

In the SQL, `n` is the row's node or observation. A `Reach` is a compiled expression, such as a column. If it has
several values for a row, its `table_sql` gives them as a table with the column `v`.
"""

from __future__ import annotations

from project_memory.citations.citation import CITED_CODE_ATTRIBUTE
from project_memory.model.text import fold
from project_memory.model.vocabulary import EVIDENCE
from project_memory.query.names import is_entry_type
from project_memory.query.question import Page, Question, Table
from project_memory.query.routes import Reach
from project_memory.query.rows import Rows
from project_memory.query.tree import SortOrder
from project_memory.store.reader import id_list
from project_memory.store.snapshot import Snapshot

_MOST_DEFAULT_COLUMNS = 14
_TEXT_SAMPLE = 200  # This many events of a type are sampled, to see whether it needs a text column by default.


def list_rows(snapshot: Snapshot, question: Question) -> Table:
    rows = Rows(snapshot, question)
    defaults = [] if question.columns else _default_columns(rows)
    names = question.columns or defaults[:_MOST_DEFAULT_COLUMNS]
    columns = [rows.compiler.compile(question.parser(name).expression()) for name in names]
    order_by = _order_by(rows, question)
    rows.check_single_values()
    total = _total(rows)
    page = question.page()

    cells = ", ".join(_cell_sql(column) for column in columns)
    found = rows.run(f"SELECT {cells} {_narrow_to_page(rows, order_by, page)}")

    table = rows.table([column.text for column in columns], [column.kind for column in columns], found, total)
    table.offset = page.offset
    _unwrap_single_values(table, columns)
    if left_out := defaults[_MOST_DEFAULT_COLUMNS:]:
        table.notes.append(f"more columns, by --column: {', '.join(left_out)}")
    return table


def _total(rows: Rows) -> int:
    if rows.is_filtered or rows.are_observations:
        return rows.count(rows.from_where(in_bulk=True))
    return rows.snapshot.count(rows.type, is_entity=rows.is_entity)


def _narrow_to_page(rows: Rows, order_by: str, page: Page) -> str:
    """Narrow `rows` to one page, and return the SQL that reads the page: all that follows `SELECT columns`.

    The page's ids are found first, by a query of their own, so that columns are worked out only for its rows.
    """
    source = f"{rows.from_where()} {order_by} {page.sql}"
    if rows.are_observations or not page.limit:  # Only nodes can be narrowed by id, and a limit of 0 means all rows.
        return source
    # With --each, one node makes several rows, of which some may be on other pages. So fetch each row's identity too:
    # a number that tells it from all other rows. `rows.identity` is the SQL for that number.
    node_id_sql = rows.scope.row.value
    page_rows = rows.run(f"SELECT {node_id_sql}, {rows.identity} {source}")
    node_ids = {node_id for node_id, _identity in page_rows}
    identities = [identity for _node_id, identity in page_rows]
    # From here on, `rows.from_where()` reads only these nodes.
    rows.candidate_ids_sql = f"SELECT id FROM nodes WHERE id IN ({id_list(node_ids)})"
    # The unary + keeps SQLite from using an index for the identities, so that it starts from the page's nodes.
    return f"{rows.from_where()} AND +{rows.identity} IN ({id_list(identities)}) {order_by}"


def _cell_sql(column: Reach) -> str:
    """Return SQL for a column's cell. The SQL function `gather` makes one list of several values."""
    if column.has_several:
        return f"(SELECT gather(v) FROM {column.table_sql(column.for_printing)})"
    return column.scalar_sql(column.for_printing)


def _unwrap_single_values(table: Table, columns: list[Reach]) -> None:
    """Show a list of one value as that value, except in a column that is always a list."""
    for row in table.rows:
        for place, column in enumerate(columns):
            cell = row[place]
            if isinstance(cell, list) and len(cell) == 1 and not column.is_list:
                row[place] = cell[0]


def _order_by(rows: Rows, question: Question) -> str:
    """Return the ORDER BY clause. Without `--sort`, entities are ordered by key, and other rows newest first."""
    terms = [_sort_term(rows, question.parser(text).order()) for text in question.sort]
    if not terms and not rows.is_entity:
        terms.append("n.at DESC")
    if not rows.are_observations:
        terms.append("n.key")
    terms.append(rows.identity)  # Breaks any remaining ties, so that pages never overlap.
    return f"ORDER BY {', '.join(terms)}"


def _sort_term(rows: Rows, order: SortOrder) -> str:
    """Return one term of the ORDER BY. A row with several values sorts by the value that would come first."""
    reach = rows.compiler.compile(order.expression)
    if reach.has_several:
        extreme = "max" if order.descending else "min"
        value = f"(SELECT {extreme}(v) FROM {reach.table_sql(reach.for_sorting)})"
    else:
        value = reach.scalar_sql(reach.for_sorting)
    direction = "DESC" if order.descending else "ASC"
    return f"{value} {direction} NULLS LAST"


def _default_columns(rows: Rows) -> list[str]:
    if rows.are_observations:
        return ["subject", "predicate", "value", "at", "by"]
    built_ins = _default_built_ins(rows)
    predicates = [name for name in _used_predicates(rows) if name != CITED_CODE_ATTRIBUTE]
    if is_entry_type(rows.type):
        # A predicate may have a built-in's name, such as `status`. The built-in is then written `_status`.
        predicate_names = {fold(predicate) for predicate in predicates}
        built_ins = [f"_{name}" if name in predicate_names else name for name in built_ins]
    states = rows.scope.states.of(rows.type)  # The type's derived states, such as `late`, by name.
    return list(dict.fromkeys([*built_ins, *states, *predicates]))


def _default_built_ins(rows: Rows) -> list[str]:
    snapshot = rows.snapshot
    if rows.is_entity:
        return ["key", "name"]
    if is_entry_type(rows.type):
        unverified = EVIDENCE.index("unverified")
        has_unverified = snapshot.scalar("SELECT 1 FROM nodes WHERE type = ? AND evidence = ?", rows.type, unverified)
        if has_unverified:
            return ["key", "at", "by", "status", "evidence", "text"]
        return ["key", "at", "by", "status", "text"]
    sample = f"SELECT text FROM nodes WHERE type = ? LIMIT {_TEXT_SAMPLE}"
    if snapshot.scalar(f"SELECT 1 FROM ({sample}) WHERE text IS NOT NULL", rows.type):
        return ["key", "at", "text"]
    return ["key", "at"]


def _used_predicates(rows: Rows) -> list[str]:
    """Return the type's own predicates, and the attributes of the link that `--each` names."""
    snapshot, each = rows.snapshot, rows.scope.each
    each_link = snapshot.terms.find(each.name) if each else None
    names = []
    for shape in snapshot.shapes.all:
        if shape.type != rows.type or shape.form == "observation":
            continue
        # A shape says how a type has used a predicate. For an attribute of a link, `link_predicate` names that link.
        is_of_another_link = shape.link_predicate and shape.link_predicate != each_link
        # With --known-at, the predicate may first have been used after that time.
        is_recorded_yet = shape.first_record_id <= snapshot.last_known_id
        if is_recorded_yet and not is_of_another_link:
            names.append(snapshot.terms[shape.predicate])
    return names
